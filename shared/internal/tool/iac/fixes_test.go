package iac

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReadFixesGivesTheNetEffect(t *testing.T) {
	change := func(state, before, after, more string) string {
		return fmt.Sprintf(`{"resource": "i-1", "state": %q, "before": {"type": %q}, "after": {"type": %q}%s}`,
			state, before, after, more)
	}
	const standing, over = `, "in_place": true`, `, "in_place": false`
	for name, test := range map[string]struct {
		cases []string
		want  string
	}{
		"two steps":   {[]string{change("resolved", "a", "b", over), change("verifying", "b", "c", standing)}, "a to c"},
		"undone":      {[]string{change("resolved", "a", "b", ""), change("resolved", "b", "a", "")}, ""},
		"put back":    {[]string{change("resolved", "a", "b", over)}, ""},
		"made again":  {[]string{change("resolved", "a", "b", over), change("resolved", "a", "b", standing)}, "a to b"},
		"never made":  {[]string{change("advised", "a", "b", ""), change("expired", "a", "b", "")}, ""},
		"rolled back": {[]string{change("rolled-back", "a", "b", "")}, ""},
		"untested":    {[]string{change("expired", "a", "b", standing)}, "a to b"},
	} {
		file := filepath.Join(t.TempDir(), "cases.json")
		if err := os.WriteFile(file, []byte("["+strings.Join(test.cases, ",")+"]"), 0o600); err != nil {
			t.Fatal(err)
		}
		fixes, err := ReadFixes(file)
		var got string
		for _, fix := range fixes {
			got += fmt.Sprint(fix.Before, " to ", fix.After)
		}
		if err != nil || got != test.want {
			t.Errorf("%s: got %q (%v), want %q", name, got, err, test.want)
		}
	}
}
