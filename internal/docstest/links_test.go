package docstest

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	repository = os.DirFS("../..")
	notOurs    = []string{".git", ".tools", "bin", "cdk.out", "dist", "node_modules", "vendor"}

	fence       = regexp.MustCompile("(?ms)^```.*?^```")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ ([^\r\n]+)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	// mention is a page's path from the root, but not the end of a longer path or of an address.
	mention = regexp.MustCompile(`(?:[^\w/]|\.\./)(docs/[\w/-]+\.md(?:#[\w-]+)?)`)
)

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, page := range files(t, ".", ".md") {
		for _, target := range links(t, page) {
			if strings.HasPrefix(target, "#") {
				target = path.Base(page) + target
			}
			if err := resolve(t, path.Join(path.Dir(page), target)); err != nil {
				t.Errorf("%s links to %s: %v", page, target, err)
			}
		}
	}
}

func TestEveryPageThatTheSourceNamesExists(t *testing.T) {
	for _, source := range files(t, ".", ".go", ".yaml", ".yml", ".sh") {
		for _, match := range mention.FindAllStringSubmatch(read(t, source), -1) {
			if err := resolve(t, match[1]); err != nil {
				t.Errorf("%s names %s: %v", source, match[1], err)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	listed := links(t, "README.md")
	for _, page := range files(t, "docs", ".md") {
		if !slices.Contains(listed, page) {
			t.Errorf("README.md does not link to %s", page)
		}
	}
}

// resolve finds a path from the root, and the heading that follows any #.
func resolve(t *testing.T, target string) error {
	file, anchor, _ := strings.Cut(target, "#")
	if _, err := fs.Stat(repository, file); err != nil {
		return err
	}
	if anchor != "" && !slices.Contains(anchors(t, file), anchor) {
		return errors.New("it has no such heading")
	}
	return nil
}

// files are those under a folder that have one of the extensions, apart from what tools and builds leave there.
func files(t *testing.T, folder string, extensions ...string) (found []string) {
	err := fs.WalkDir(repository, folder, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains(notOurs, entry.Name()):
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains(extensions, path.Ext(name)):
			found = append(found, name)
		}
		return nil
	})
	if err != nil || len(found) == 0 {
		t.Fatalf("found no %v under %s: %v", extensions, folder, err)
	}
	return found
}

func read(t *testing.T, file string) string {
	text, err := fs.ReadFile(repository, file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// prose is a page without its blocks of code.
func prose(t *testing.T, page string) string { return fence.ReplaceAllString(read(t, page), "") }

// links are a page's relative ones.
func links(t *testing.T, page string) (targets []string) {
	for _, match := range link.FindAllStringSubmatch(prose(t, page), -1) {
		if !strings.Contains(match[1], "://") {
			targets = append(targets, match[1])
		}
	}
	return targets
}

// anchors are those that GitHub gives a page's headings.
func anchors(t *testing.T, page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}
