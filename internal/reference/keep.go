// Package reference keeps the generated parts of docs/reference current. Each part is rendered by a test named
// TestTheReference…, in whichever package can see its source. Such a test fails on a stale page, and rewrites the
// page under `make docs`.
package reference

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Keep holds the text between the markers <!--generated:PART--> and <!--/generated--> of a page to want.
func Keep(t *testing.T, page, part, want string) {
	t.Helper()
	path := filepath.Join(root(t), "docs", "reference", page)
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	opening, closing := "<!--generated:"+part+"-->", "<!--/generated-->"
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	before, rest, _ := strings.Cut(text, opening)
	got, after, found := strings.Cut(rest, closing)
	if !found {
		t.Fatalf("%s lacks the markers %s and %s", page, opening, closing)
	}
	want = "\n\n" + strings.TrimSpace(strings.ReplaceAll(want, "\n\n\n\n", "\n\n")) + "\n\n"
	switch {
	case got == want:
	case os.Getenv("BURSTGUARD_WRITE_DOCS") == "":
		t.Errorf("docs/reference/%s is not current; run make docs:\n%s", page, cmp.Diff(got, want))
	default:
		if err := os.WriteFile(path, []byte(before+opening+want+closing+after), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// root is the folder that holds go.mod.
func root(t *testing.T) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatalf("found no go.mod above the test's folder: %v", err)
	return ""
}

// Codes lists words as code, with a conjunction before the last.
func Codes[T ~string](words []T, conjunction string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "`" + string(word) + "`"
	}
	return List(quoted, conjunction)
}

// List joins items with commas, and a conjunction before the last.
func List(items []string, conjunction string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}
