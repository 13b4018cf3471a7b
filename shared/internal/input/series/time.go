package series

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const clockPattern = `(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9})\d*)?)? *([AP]M)?` + // the time of day
	` *(?:Z|UTC|GMT)? *(?:([-+]\d\d?):?(\d\d)?)?(?: UTC)?` // its zone

var (
	clockOnly = regexp.MustCompile(`(?i)^` + clockPattern + `$`)
	// dateAndClock takes a weekday, three parts of a date in any order, and a clock.
	dateAndClock = regexp.MustCompile(`(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?` +
		`(\d{1,4}|[a-z]{3,9})([-/. ]) ?(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ] ?(\d{1,4})` +
		`(?:(?:T|,? +(?:at )?)` + clockPattern + `)?$`)
	epochNumber = regexp.MustCompile(`^[1-3]\d{9}(?:\d{3}){0,3}(?:[.,]\d+)?$`)

	withoutMarks = strings.NewReplacer(".", "", ",", "")
)

// stamp is a time whose day and month may still need swapping.
type stamp struct {
	year, month, day int
	// ambiguous means that the date was written like 01/02/2026, and is held month first.
	ambiguous bool
	// clock is the time since the day's midnight in UTC.
	clock time.Duration
}

func (s stamp) time(dayFirst bool) (time.Time, bool) {
	if s.ambiguous && dayFirst {
		s.month, s.day = s.day, s.month
	}
	date := time.Date(s.year, time.Month(s.month), s.day, 0, 0, 0, 0, time.UTC)
	exists := int(date.Month()) == s.month && date.Day() == s.day
	return date.Add(s.clock), exists && s.year >= 1970 && s.year < 2200
}

func stampOf(t time.Time) stamp {
	t = t.UTC()
	return stamp{year: t.Year(), month: int(t.Month()), day: t.Day(), clock: t.Sub(t.Truncate(24 * time.Hour))}
}

func parseStamp(text string) (stamp, bool) {
	if len(text) < len("1/2/26") || len(text) > longestValue {
		return stamp{}, false
	}
	if epochNumber.MatchString(text) {
		// Ten digits are seconds; any more are their fraction, whether the unit is milli-, micro- or nanoseconds.
		seconds, _ := strconv.ParseInt(text[:10], 10, 64)
		digits := withoutMarks.Replace(text[10:])
		return stampOf(time.Unix(seconds, 0).Add(fraction(digits))), true
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "20060102T150405Z0700", "20060102T150405"} {
		if t, err := time.Parse(layout, text); err == nil {
			return stampOf(t), true
		}
	}
	parts := dateAndClock.FindStringSubmatch(text)
	if parts == nil {
		return stamp{}, false
	}
	s, dated := parseDate(parts[1], parts[2], parts[3], parts[4])
	clock, timed := parseClock(parts[5:])
	s.clock = clock
	return s, dated && timed
}

func parseDate(first, separator, second, third string) (stamp, bool) {
	year := number(third)
	if len(third) == 2 {
		year += 2000
	}
	switch {
	case monthNamed(first) > 0:
		return stamp{year: year, month: monthNamed(first), day: number(second)}, true
	case number(first) == 0:
		return stamp{}, false
	case len(first) == 4:
		return stamp{year: number(first), month: cmp.Or(monthNamed(second), number(second)), day: number(third)}, true
	case monthNamed(second) > 0:
		return stamp{year: year, month: monthNamed(second), day: number(first)}, true
	case separator == ".":
		return stamp{year: year, month: number(second), day: number(first)}, len(third) == 2 || len(third) == 4
	}
	// A year of two digits is taken only after slashes, since 26-03-02 could as well start with its year.
	endsInYear := len(third) == 4 || (len(third) == 2 && separator == "/")
	return stamp{year: year, month: number(first), day: number(second), ambiguous: true}, endsInYear
}

func parseClock(parts []string) (time.Duration, bool) {
	hour, minute, second := number(parts[0]), number(parts[1]), number(parts[2])
	valid := minute < 60 && second < 60 && (hour < 24 || hour+minute+second == 24)
	if half := strings.ToUpper(parts[4]); half != "" {
		valid = valid && hour <= 12
		hour %= 12
		if half == "PM" {
			hour += 12
		}
	}
	offset := 60*number(strings.TrimLeft(parts[5], "+-")) + number(parts[6])
	valid = valid && offset <= 14*60
	if strings.HasPrefix(parts[5], "-") {
		offset = -offset
	}
	return time.Duration((hour*60+minute-offset)*60+second)*time.Second + fraction(parts[3]), valid
}

// number is zero for a part that is absent or a word.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func fraction(digits string) time.Duration { return time.Duration(number((digits + "000000000")[:9])) }

func monthNamed(name string) int {
	for month := time.January; month <= time.December; month++ {
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(month.String()), strings.ToLower(name)) {
			return int(month)
		}
	}
	return 0
}

// times returns a point with no value for each sample. It decides for the whole column whether days or months come
// first, and refuses to guess.
func (r *reader) times(samples []sample) ([]resource.Point, error) {
	points := make([]resource.Point, len(samples))
	var dayFirst, monthFirst, unclear *sample
	for i := range samples {
		s, ok := parseStamp(samples[i].when)
		if at, exists := s.time(false); exists && !s.ambiguous {
			points[i].At = at
		}
		switch {
		case !ok:
			return nil, r.notATime(samples[i])
		case !s.ambiguous || s.month == s.day:
		case s.month > 12:
			dayFirst = cmp.Or(dayFirst, &samples[i])
		case s.day > 12:
			monthFirst = cmp.Or(monthFirst, &samples[i])
		default:
			unclear = cmp.Or(unclear, &samples[i])
		}
	}
	switch {
	case dayFirst != nil && monthFirst != nil:
		return nil, r.errorf(dayFirst.line,
			"%q has the day first, but %q on line %d has the month first; write dates as 2026-03-02",
			dayFirst.when, monthFirst.when, monthFirst.line)
	case dayFirst == nil && monthFirst == nil && unclear != nil:
		return nil, r.errorf(unclear.line,
			"%q is ambiguous: the day or the month may come first; write dates as 2026-03-02", unclear.when)
	}
	// The rest are parsed again, since a million stamps are too large to keep.
	for i := range points {
		if !points[i].At.IsZero() {
			continue
		}
		s, _ := parseStamp(samples[i].when)
		at, exists := s.time(dayFirst != nil)
		if !exists {
			return nil, r.notATime(samples[i])
		}
		points[i].At = at
	}
	return points, nil
}

const timeForms = "2026-03-02T15:04:05Z, 2026-03-02 15:04 (UTC), or whole epoch seconds or milliseconds"

// A spreadsheet counts days, from 1900 or from 1904: these are about the years 2009 to 2036.
var (
	serialDate  = regexp.MustCompile(`^4\d{4}(?:[.,]\d+)?$`)
	serialInRow = regexp.MustCompile(`^(4\d{4}(?:[.,]\d+)?)[,;|\t]`)
)

func (r *reader) notATime(s sample) error {
	if serialDate.MatchString(s.when) {
		return r.errorf(s.line, "%.60q looks like a spreadsheet's serial date, which may count from 1900 or 1904; "+
			"format the column as yyyy-mm-dd hh:mm:ss and save it again", s.when)
	}
	return r.errorf(s.line, "%.60q is not a time; write %s", s.when, timeForms)
}
