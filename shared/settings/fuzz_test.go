package settings

import (
	"strings"
	"testing"
	"time"
)

// Whatever is accepted must reach the functions unchanged, and they get it through Marshal.
func FuzzParse(f *testing.F) {
	f.Add(elaborate)
	f.Add(`{"windows": ["Mon-Fri 22:00-02:00 Europe/Berlin"], "step_down_after": "1d12h", "limits": {"monthly_usd": 1.5}}`)
	f.Add("policies: [{tags: {a: b}, run_time: 1.5h, windows: []}]\nfreezes: [{from: 2026-03-02, until: 2026-03-03T01:00:00+01:00}]")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse("f.yaml", []byte(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "f.yaml:") {
				t.Errorf("the error names no file: %v", err)
			}
			return
		}
		s.TermsFor(map[string]string{TagMode: "auto", "a": "b"})
		s.Frozen(time.Unix(0, 0), time.Hour)
		written, err := s.Marshal()
		if err != nil {
			t.Fatal(err)
		}
		if again, err := Parse("again.yaml", written); err != nil || again.Validate() != nil || again.Hash() != s.Hash() {
			t.Errorf("these settings do not read back the same (%v):\n%s", err, written)
		}
	})
}
