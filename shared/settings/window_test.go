package settings

import (
	"strings"
	"testing"
	"time"
)

func at(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestNextFit(t *testing.T) {
	// Times are UTC, and 2026-03-02 is a Monday. Clocks jump on 8 March in New York and on 29 March in Berlin.
	for _, c := range []struct {
		name, windows, now string
		minutes            int
		want               string
	}{
		{"no windows", "", "2026-03-02 12:00", 30, ""},
		{"always", "Sun 02:00-03:00|Always", "2026-03-02 12:00", 9999, "2026-03-02 12:00"},
		{"daily", "02:00-04:00", "2026-03-02 12:00", 30, "2026-03-03 02:00"},
		{"exactly enough left", "02:00-04:00", "2026-03-02 03:30", 30, "2026-03-02 03:30"},
		{"too little left", "02:00-04:00", "2026-03-02 03:31", 30, "2026-03-03 02:00"},
		{"closing time is outside", "02:00-04:00", "2026-03-02 04:00", 0, "2026-03-03 02:00"},
		{"never long enough", "02:00-04:00", "2026-03-02 00:00", 121, ""},
		{"overnight from Friday", "Mon-Fri 22:00-02:00", "2026-03-07 01:00", 30, "2026-03-07 01:00"},
		{"not overnight from Sunday", "Mon-Fri 22:00-02:00", "2026-03-02 01:00", 30, "2026-03-02 22:00"},
		{"days wrap", "friday-MON 02:00-04:00", "2026-03-03 00:00", 30, "2026-03-06 02:00"},
		{"touching", "03:00-04:00|02:00-03:00", "2026-03-02 00:00", 120, "2026-03-02 02:00"},
		{"a minute apart", "03:01-04:00|02:00-03:00", "2026-03-02 00:00", 90, ""},
		{"one inside another", "02:00-06:00|03:00-04:00|06:00-07:00", "2026-03-02 00:00", 300, "2026-03-02 02:00"},
		{"touching at midnight", "Sat,Sun 00:00-24:00 UTC", "2026-03-07 23:50", 600, "2026-03-07 23:50"},
		{"the zone's own day", "Mon 08:00-09:00 Pacific/Auckland", "2026-03-01 00:00", 30, "2026-03-01 19:00"},
		{"winter", "Sun 02:00-04:00 Europe/Berlin", "2026-03-02 00:00", 30, "2026-03-08 01:00"},
		{"summer", "Sun 02:00-04:00 Europe/Berlin", "2026-04-01 00:00", 30, "2026-04-05 00:00"},
		{"opens in the skipped hour, east", "Sun 02:30-04:00 Europe/Berlin", "2026-03-28 00:00", 60, "2026-03-29 01:00"},
		{"opens in the skipped hour, west", "Sun 02:00-04:00 America/New_York", "2026-03-07 00:00", 30, "2026-03-08 07:00"},
		{"shortened by the skipped hour", "Sun 02:00-04:00 America/New_York", "2026-03-07 00:00", 90, "2026-03-15 06:00"},
		{"closes in the skipped hour", "Sun 01:00-02:30 Europe/Berlin", "2026-03-28 00:00", 90, "2026-04-04 23:00"},
		{"wholly skipped", "Sun 02:10-02:50 Europe/Berlin", "2026-03-28 00:00", 10, "2026-04-05 00:10"},
		{"lengthened by the repeated hour", "Sun 01:00-04:00 Europe/Berlin", "2026-10-24 00:00", 240, "2026-10-24 23:00"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var windows []Window
			for _, text := range strings.FieldsFunc(c.windows, func(r rune) bool { return r == '|' }) {
				window, err := ParseWindow(text)
				if err != nil {
					t.Fatal(err)
				}
				windows = append(windows, window)
			}
			got, ok := NextFit(windows, at(t, c.now), time.Duration(c.minutes)*time.Minute)
			if ok != (c.want != "") || (ok && !got.Equal(at(t, c.want))) {
				t.Errorf("got %v, %v; want %q", got, ok, c.want)
			}
		})
	}
}

func TestParseWindowRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"": "not a window", "Sun": "not a window", "Sun 2-4": "not a window",
		"02:00-02:00": "two different times", "24:00-02:00": "two different times", "02:60-04:00": "two different times",
		"02:00-25:00": "two different times", "Su 02:00-04:00": "not a day", "Mon, 02:00-04:00": "not a day",
		"02:00-04:00 Mars/Olympus": "not a time zone", "02:00-04:00 Local": "not a time zone",
	} {
		if _, err := ParseWindow(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
