package patch

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// resize saves files, and plans to change "micro" to "large" in each.
func resize(t *testing.T, dir string, files map[string]string) Result {
	t.Helper()
	var splices []iac.Splice
	for name, text := range files {
		path, start := filepath.Join(dir, name), strings.Index(text, "micro")
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, []byte(text), 0o640))
		splices = append(splices, iac.Splice{File: path, Start: start, End: start + len("micro"), Text: "large"})
	}
	edited, err := splice(dir, splices)
	check(t, err)
	return Result{Files: edited}
}

func wantText(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s has %q (%v), want %q", path, got, err, want)
	}
}

func TestGitAppliesTheDiff(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not on PATH")
	}
	files := map[string]string{
		"crlf.tf":              "a\r\nmicro\r\nb\r\n",
		"unended.tf":           "a\nmicro",
		"unended context.tf":   "micro\na",
		"my module/größe.tf":   "\ufeffmicro\n",
		`with "quotes".tf`:     "micro\n",
		"far below the top.tf": strings.Repeat("a\n", 20) + "\tmicro\n" + strings.Repeat("b\n", 20),
	}
	repository := t.TempDir()
	dir := filepath.Join(repository, "infra")
	diff := resize(t, dir, files).Diff()
	for _, args := range [][]string{{"init", repository}, {"apply"}} {
		git := exec.Command("git", args...)
		git.Dir, git.Stdin, git.Env = dir, strings.NewReader(diff), []string{"GIT_CONFIG_NOSYSTEM=1"}
		if output, err := git.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s\n%s", git, err, output, diff)
		}
	}
	for name, text := range files {
		wantText(t, filepath.Join(dir, name), strings.Replace(text, "micro", "large", 1))
	}
}

func TestWriteKeepsModesAndLinks(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link.tf"), filepath.Join(dir, "target")
	check(t, os.Symlink("target", link))
	result := resize(t, dir, map[string]string{"link.tf": "micro"})
	check(t, os.Chmod(target, 0o750))
	check(t, result.Write())
	wantText(t, target, "large")
	if info, err := os.Stat(target); err != nil || info.Mode() != 0o750 {
		t.Errorf("the mode is lost: %v, %v", info, err)
	}
	if _, err := os.Readlink(link); err != nil {
		t.Error(err)
	}
}

func TestWriteChangesNothingIfAFileHasChanged(t *testing.T) {
	dir := t.TempDir()
	result := resize(t, dir, map[string]string{"a.tf": "micro", "b.tf": "micro"})
	check(t, os.WriteFile(filepath.Join(dir, "b.tf"), []byte("nano"), 0o600))
	if result.Write() == nil {
		t.Error("it wrote over somebody's edit")
	}
	wantText(t, filepath.Join(dir, "a.tf"), "micro")
	if left, _ := os.ReadDir(dir); len(left) != 2 {
		t.Errorf("the directory has %v", left)
	}
}

func TestWriteRestoresFilesAfterAFailedRename(t *testing.T) {
	dir := t.TempDir()
	result := resize(t, dir, map[string]string{"a.tf": "micro", "b.tf": "micro"})
	err := result.write(func(from, to string) error {
		if filepath.Base(to) == "b.tf" {
			wantText(t, filepath.Join(dir, "a.tf"), "large")
			return os.ErrPermission
		}
		return os.Rename(from, to)
	})
	if !errors.Is(err, os.ErrPermission) {
		t.Errorf("got the error %v", err)
	}
	wantText(t, filepath.Join(dir, "a.tf"), "micro")
	if left, _ := os.ReadDir(dir); len(left) != 2 {
		t.Errorf("the directory has %v", left)
	}
}
