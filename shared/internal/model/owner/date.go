package owner

import (
	"strconv"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/lazy"
)

// dayEnds is how long after its start in UTC a day is over in every time zone.
const dayEnds = 36 * time.Hour

var (
	yearFirst = lazy.Regexp(`^(20\d\d)[-/.]?(\d\d)[-/.]?(\d\d)`)
	unixTime  = lazy.Regexp(`^1\d{9}$`)
	anyYear   = lazy.Regexp(`\b20\d\d\b`)
)

// endOf is the latest time that a value can mean. A date in another order, such as 06/07/2031, lasts its whole year.
func endOf(value string) (time.Time, bool) {
	value = strings.TrimSpace(value)
	if !strings.Contains(value, "20") && !strings.HasPrefix(value, "1") { // most tags need no regular expression
		return time.Time{}, false
	}
	if parts := yearFirst().FindStringSubmatch(value); parts != nil {
		if day, err := time.Parse(time.DateOnly, strings.Join(parts[1:], "-")); err == nil {
			return day.Add(dayEnds), true
		}
	}
	if unixTime().MatchString(value) {
		seconds, err := strconv.ParseInt(value, 10, 64)
		return time.Unix(seconds, 0), err == nil
	}
	year, err := time.Parse("2006", anyYear().FindString(value))
	return year.AddDate(1, 0, -1).Add(dayEnds), err == nil
}

// isFutureDate reports whether a value is a date that has not passed.
func isFutureDate(value string, now time.Time) bool {
	end, dated := endOf(value)
	return dated && !now.After(end)
}

// lapsed reports whether a tag such as keep-until names a day that is over. Any other form of date never lapses.
func lapsed(name, value string, now time.Time) bool {
	if !strings.HasSuffix(name, "until") && !strings.HasSuffix(name, "till") {
		return false
	}
	day, err := time.Parse(time.DateOnly, value[:min(len(value), len(time.DateOnly))])
	return err == nil && now.Sub(day) > dayEnds
}
