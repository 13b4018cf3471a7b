package settings

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/lazy"
)

// longestPhrase bounds the text of a duration or a window.
const longestPhrase = 200

var (
	durationSyntax = lazy.Regexp(`^(?:(?:\d+(?:\.\d+)?|\.\d+) *[smhdSHD] *)+$`)
	durationPart   = lazy.Regexp(`([\d.]+) *([smhd])`)
)

// ParseDuration reads a span such as 90s, 1.5h, 14d or 1d12h. Only zero may go without a unit, and M is refused
// because it may mean months.
func ParseDuration(text string) (Duration, error) {
	text = strings.TrimSpace(text)
	if text == "0" {
		return 0, nil
	}
	if len(text) > longestPhrase || !durationSyntax().MatchString(text) {
		return 0, fmt.Errorf("%.60q is not a duration: write a number of zero or more and a unit (s, m, h or d), "+
			"as in 90m, 14d or 1d12h", text)
	}
	var total int64
	for _, part := range durationPart().FindAllStringSubmatch(strings.ToLower(text), -1) {
		unit, times := part[2], int64(1)
		if unit == "d" {
			unit, times = "h", 24
		}
		span, err := time.ParseDuration(part[1] + unit)
		if err != nil || int64(span) > (math.MaxInt64-total)/times {
			return 0, fmt.Errorf("%.60q is too long a duration: the most is %dd", text, math.MaxInt64/day)
		}
		total += int64(span) * times
	}
	return Duration(total), nil
}

// String writes the duration as ParseDuration reads it, largest unit first.
func (d Duration) String() string {
	if d <= 0 {
		return time.Duration(d).String()
	}
	var text strings.Builder
	rest := time.Duration(d)
	for _, unit := range []struct {
		name string
		span time.Duration
	}{{"d", day}, {"h", time.Hour}, {"m", time.Minute}} {
		if rest >= unit.span {
			fmt.Fprintf(&text, "%d%s", rest/unit.span, unit.name)
			rest %= unit.span
		}
	}
	if rest > 0 {
		seconds := fmt.Sprintf("%d.%09d", rest/time.Second, rest%time.Second)
		text.WriteString(strings.TrimSuffix(strings.TrimRight(seconds, "0"), ".") + "s")
	}
	return text.String()
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDuration(string(text))
	return err
}
