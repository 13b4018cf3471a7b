package installtest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/internal/awstest"
)

const (
	module   = "github.com/burstguard/burstguard"
	checkout = "../.."
)

func TestMain(m *testing.M) {
	awstest.Isolate()
	os.Exit(m.Run())
}

func skipUnlessAsked(t *testing.T) {
	t.Helper()
	if os.Getenv("BURSTGUARD_INSTALL") != "1" {
		t.Skip(`takes minutes: run "make installs"`)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run returns a program's standard output.
func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.Command(program, args...)
	command.Dir, command.Stderr = dir, &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// publish commits the working tree to a repository of its own, and makes that what the module's URL leads to.
// Every other module comes from the cache, so that nothing after the download uses the network. It returns the commit.
func publish(t *testing.T) string {
	t.Helper()
	run(t, checkout, "go", "mod", "download")
	origin, cache := t.TempDir(), run(t, checkout, "go", "env", "GOMODCACHE")
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": filepath.Join(t.TempDir(), "gitconfig"), "GIT_CONFIG_NOSYSTEM": "1", "GIT_ALLOW_PROTOCOL": "file",
		"GOPRIVATE": module, "GOPROXY": "file://" + filepath.Join(cache, "cache", "download"), "GOSUMDB": "off", "GOWORK": "off", "CGO_ENABLED": "0",
	} {
		t.Setenv(name, value)
	}
	run(t, origin, "git", "config", "--global", "url.file://"+origin+".insteadOf", "https://"+module)
	run(t, origin, "git", "init", "--quiet")
	run(t, checkout, "git", "--git-dir", filepath.Join(origin, ".git"), "--work-tree", ".", "add", "--all")
	run(t, origin, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message", "Publish")
	commit := run(t, origin, "git", "rev-parse", "HEAD")[:12]
	t.Cleanup(func() { forget(t, cache, commit) })
	return commit
}

// forget takes the commit out of the module cache. A cache of the test's own would mean compiling every dependency again.
func forget(t *testing.T, cache, commit string) {
	glob := func(pattern string) []string {
		paths, err := filepath.Glob(filepath.Join(cache, pattern))
		check(t, err)
		return paths
	}
	// The list of versions and the clone are rebuilt when they are next needed.
	paths := append(glob(module+"@*-"+commit), glob("cache/download/"+module+"/@v/*-"+commit+".*")...)
	paths = append(paths, glob("cache/download/"+module+"/@v/list")...)
	for _, info := range glob("cache/vcs/*.info") {
		if url, err := os.ReadFile(info); err == nil && bytes.HasSuffix(url, []byte("https://"+module)) {
			paths = append(paths, info, strings.TrimSuffix(info, ".info"))
		}
	}
	for _, path := range paths {
		run(t, cache, "chmod", "-R", "u+w", path)
		check(t, os.RemoveAll(path))
	}
}
