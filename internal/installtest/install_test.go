package installtest

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/internal/cfntest"
	"github.com/burstguard/burstguard/shared/settings"
)

var target = settings.Stack{Name: settings.DefaultName, Partition: "aws", Region: "eu-west-1", Account: "123456789012"}

// wantDemo runs the program in an empty directory.
func wantDemo(t *testing.T, program, version string) {
	t.Helper()
	if got := run(t, t.TempDir(), program, "--version"); !strings.Contains(got, version) {
		t.Errorf("the version is %q, want %s", got, version)
	}
	if got := run(t, t.TempDir(), program, "demo"); !strings.Contains(got, "THROTTLED") || !strings.Contains(got, "gp3") {
		t.Errorf("the demo printed:\n%s", got)
	}
}

// wantBundle checks that Lambda could start the bundle, and that it knows its version and settings.
func wantBundle(t *testing.T, function string, bundle fs.FS, version string) {
	t.Helper()
	binary, err := fs.ReadFile(bundle, "bootstrap")
	check(t, err)
	program, err := elf.NewFile(bytes.NewReader(binary))
	check(t, err)
	if program.Machine != elf.EM_AARCH64 || program.Section(".interp") != nil || !bytes.Contains(binary, []byte(version)) {
		t.Errorf("%s is for %v, want a static arm64 build of %s", function, program.Machine, version)
	}
	content, err := fs.ReadFile(bundle, settings.FileName)
	check(t, err)
	bundled, err := settings.Parse(settings.FileName, content)
	check(t, err)
	if bundled.Mode != settings.Approve {
		t.Errorf("%s has the mode %s", function, bundled.Mode)
	}
}

func functionsOf(t *testing.T, path string, parameters map[string]string) cfntest.Template {
	t.Helper()
	template, err := cfntest.LoadWith(path, target, parameters)
	check(t, err)
	functions := template.OfType("AWS::Lambda::Function")
	if len(functions) != len(settings.Functions()) {
		t.Fatalf("%s has %d functions, want %v", path, len(functions), settings.Functions())
	}
	return functions
}

func TestFromGit(t *testing.T) {
	skipUnlessAsked(t)
	commit := publish(t)

	t.Run("go install runs the demo", func(t *testing.T) {
		bin := t.TempDir()
		t.Setenv("GOBIN", bin)
		run(t, t.TempDir(), "go", "install", module+"/cmd/burstguard@"+commit)
		wantDemo(t, filepath.Join(bin, "burstguard"), commit)
	})

	t.Run("another CDK app synthesizes", func(t *testing.T) {
		app := t.TempDir()
		check(t, os.CopyFS(app, os.DirFS("testdata/app")))
		run(t, app, "go", "mod", "init", "example.com/platform")
		run(t, app, "go", "get", module+"/infra/burstguard@"+commit)
		run(t, app, "go", "run", ".")
		assembly := filepath.Join(app, "cdk.out")
		for _, function := range functionsOf(t, filepath.Join(assembly, "Platform.template.json"), nil) {
			wantBundle(t, function.Name, os.DirFS(filepath.Join(assembly, function.Metadata.AssetPath)), commit)
		}
	})
}

func TestFromARelease(t *testing.T) {
	skipUnlessAsked(t)
	const version = "v0.0.0-installtest"
	dist, mine := t.TempDir(), filepath.Join(t.TempDir(), "mine.yaml")
	check(t, os.WriteFile(mine, []byte("mode: approve\n"), 0o600))
	run(t, checkout, "make", "dist", "DIST="+dist, "BIN="+t.TempDir(), "SETTINGS="+mine, "VERSION="+version, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)

	name, unpacked := "burstguard_"+runtime.GOOS+"_"+runtime.GOARCH, t.TempDir()
	run(t, unpacked, "tar", "-xzf", filepath.Join(dist, name+".tar.gz"))
	wantDemo(t, filepath.Join(unpacked, name, "burstguard"), version)
	for _, licence := range []string{"LICENSE", "NOTICE", "licences/github.com/hashicorp/hcl/v2/LICENSE"} {
		_, err := os.Stat(filepath.Join(unpacked, name, licence))
		check(t, err)
	}

	files := []string{name + ".tar.gz", "burstguard.template.json", "hub.template.json"}
	for _, function := range functionsOf(t, filepath.Join(dist, "burstguard.template.json"), map[string]string{"CodeBucketPrefix": "acme"}) {
		key := cfntest.Properties[struct{ Code struct{ S3Key string } }](t, function).Code.S3Key
		bundle, err := zip.OpenReader(filepath.Join(dist, key))
		check(t, err)
		wantBundle(t, function.Name, bundle, version)
		check(t, bundle.Close())
		files = append(files, key)
	}
	sums, err := os.ReadFile(filepath.Join(dist, "SHA256SUMS"))
	check(t, err)
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(dist, file))
		check(t, err)
		if !bytes.Contains(sums, fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(content), file)) {
			t.Errorf("SHA256SUMS has no right line for %s", file)
		}
	}
}
