package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Lambda's provided runtime has no zone database

	"github.com/burstguard/burstguard/shared/internal/model/lazy"
)

// Window is a recurring period in which a stop may run: "always", or days, hours and a zone, as in
// "Sun 02:00-04:00 Europe/Berlin", "Mon-Fri 22:00-02:00" or "Sat,Sun 00:00-24:00 UTC". Without days it is daily,
// and without a zone UTC. The days are those on which it opens.
type Window struct {
	text          string
	days          [7]bool
	opens, closes int // minutes after midnight; closes may be on the next day
	zone          *time.Location
}

const (
	always        = "always"
	minutesPerDay = 24 * 60
)

var (
	windowSyntax = lazy.Regexp(`^(?:([A-Za-z][A-Za-z, -]*?)\s+)?` + // days
		`(\d{1,2}):(\d\d)\s*[-–]\s*(\d{1,2}):(\d\d)` + // hours
		`(?:\s+(\S+))?$`) // zone
	weekdays = []string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}
)

// ParseWindow reads a window.
func ParseWindow(text string) (Window, error) {
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, always) {
		return Window{text: always}, nil
	}
	parts := windowSyntax().FindStringSubmatch(text[:min(len(text), longestPhrase)])
	if parts == nil || len(text) > longestPhrase {
		return Window{}, fmt.Errorf(
			`%.80q is not a window: write always, or one like "Sun 02:00-04:00 Europe/Berlin"`, text)
	}
	w := Window{text: text, opens: minuteOfDay(parts[2], parts[3]), closes: minuteOfDay(parts[4], parts[5])}
	if w.opens < 0 || w.opens == minutesPerDay || w.closes < 0 || w.opens == w.closes {
		return Window{}, fmt.Errorf("window %q needs two different times from 00:00 to 24:00", text)
	}
	if w.closes < w.opens {
		w.closes += minutesPerDay
	}
	var err error
	if w.days, err = parseDays(parts[1]); err != nil {
		return Window{}, fmt.Errorf("window %q: %w", text, err)
	}
	zone := parts[6]
	if w.zone, err = time.LoadLocation(zone); err != nil || zone == "Local" {
		return Window{}, fmt.Errorf(
			"window %q: %q is not a time zone; use a name such as UTC or Europe/Berlin", text, zone)
	}
	return w, nil
}

func minuteOfDay(hours, minutes string) int {
	h, _ := strconv.Atoi(hours)
	m, _ := strconv.Atoi(minutes)
	if m > 59 || h*60+m > minutesPerDay {
		return -1
	}
	return h*60 + m
}

func parseDays(text string) (days [7]bool, err error) {
	if text == "" || strings.EqualFold(text, "daily") {
		text = "Sun-Sat"
	}
	for span := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		first, last := weekday(from), weekday(to)
		if first < 0 || last < 0 {
			return days, fmt.Errorf(
				"%q is not a day: use Mon, Tue, Wed, Thu, Fri, Sat, Sun, a range such as Mon-Fri, or daily", span)
		}
		for d := first; d != last; d = (d + 1) % 7 {
			days[d] = true
		}
		days[last] = true
	}
	return days, nil
}

func weekday(name string) int {
	name = strings.ToLower(strings.TrimSpace(name))
	return slices.IndexFunc(weekdays, func(full string) bool { return len(name) >= 3 && strings.HasPrefix(full, name) })
}

func (w Window) String() string { return w.text }

// MarshalText implements encoding.TextMarshaler.
func (w Window) MarshalText() ([]byte, error) { return []byte(w.text), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (w *Window) UnmarshalText(text []byte) (err error) {
	*w, err = ParseWindow(string(text))
	return err
}

// NextFit returns the earliest time, from now on, at which work of that length fits wholly inside the windows.
// Windows that touch count as one. It reports false if none in the next two weeks is long enough.
func NextFit(windows []Window, now time.Time, length time.Duration) (time.Time, bool) {
	type opening struct{ from, until time.Time }
	var openings []opening
	for _, w := range windows {
		if w.text == always {
			return now, true
		}
		if w.zone == nil {
			continue
		}
		year, month, today := now.In(w.zone).Date()
		for d := today - 1; d <= today+15; d++ {
			if w.days[time.Date(year, month, d, 12, 0, 0, 0, w.zone).Weekday()] {
				from, until := w.instant(year, month, d, w.opens), w.instant(year, month, d, w.closes)
				openings = append(openings, opening{from, until})
			}
		}
	}
	slices.SortFunc(openings, func(a, b opening) int { return a.from.Compare(b.from) })
	start, end := now, now
	for _, o := range openings {
		if o.from.After(end) {
			start = o.from
		}
		if o.until.After(end) {
			end = o.until
		}
		if end.After(start) && end.Sub(start) >= length {
			return start.UTC(), true
		}
	}
	return time.Time{}, false
}

// instant is when the zone's clocks reach a minute of a day. For a minute that daylight saving skips, time.Date may
// land on either side of the jump, outside the window, so the jump itself is used.
func (w Window) instant(year int, month time.Month, day, minute int) time.Time {
	at := time.Date(year, month, day, 0, minute, 0, 0, w.zone)
	_, offset := at.Zone()
	shown, asked := at.Add(time.Duration(offset)*time.Second), time.Date(year, month, day, 0, minute, 0, 0, time.UTC)
	switch offsetBegan, offsetEnds := at.ZoneBounds(); {
	case shown.Before(asked):
		return offsetEnds
	case shown.After(asked):
		return offsetBegan
	}
	return at
}
