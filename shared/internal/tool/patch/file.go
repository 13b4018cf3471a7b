package patch

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"

	"github.com/burstguard/burstguard/shared/internal/tool/iac"
	"github.com/burstguard/burstguard/shared/internal/tool/iac/tfsource"
)

// File is one file's text without and with the fixes.
type File struct {
	// Name is its path from the directory, with slashes. It is that of a link's target, since git patches no link.
	Name          string
	Before, After []byte
	path          string
}

func splice(dir string, splices []iac.Splice) ([]File, error) {
	byName := map[string][]iac.Splice{}
	for _, s := range splices {
		name, inside := tfsource.RealName(dir, s.File)
		if !inside {
			return nil, fmt.Errorf("%s leads out of %s; pass a --dir that holds the file itself", s.File, dir)
		}
		byName[name] = append(byName[name], s)
	}
	var files []File
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		f := File{Name: filepath.ToSlash(name), path: filepath.Join(dir, name)}
		var err error
		if f.Before, err = os.ReadFile(f.path); err != nil {
			return nil, err
		}
		slices.SortStableFunc(byName[name], func(a, b iac.Splice) int {
			return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
		})
		done := 0
		for _, s := range byName[name] {
			if s.Start < done || s.End > len(f.Before) {
				return nil, fmt.Errorf("%s: two edits overlap, or the file has just changed; "+
					"patch one case at a time", f.path)
			}
			f.After, done = slices.Concat(f.After, f.Before[done:s.Start], []byte(s.Text)), s.End
		}
		if f.After = append(f.After, f.Before[done:]...); !bytes.Equal(f.Before, f.After) {
			files = append(files, f)
		}
	}
	return files, nil
}

// Diff is the changes as a unified diff. It has no "diff --git" lines, with which git would take the paths to be from
// the top of the repository and not from the directory in which it runs.
func (r Result) Diff() string {
	var diff strings.Builder
	for _, f := range r.Files {
		diff.WriteString(udiff.Unified(label("a/"+f.Name), label("b/"+f.Name), string(f.Before), string(f.After)))
	}
	return diff.String()
}

// label writes a path as git does in a diff's header.
func label(path string) string {
	switch {
	case strings.ContainsAny(path, `"\`) || strings.ContainsFunc(path, unicode.IsControl):
		return strconv.Quote(path)
	case strings.Contains(path, " "):
		return path + "\t"
	}
	return path
}
