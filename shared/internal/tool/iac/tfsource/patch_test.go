package tfsource

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

func volume(kind resource.VolumeType, iops resource.IOPS, throughput resource.MiBps) resource.VolumeSpec {
	return resource.VolumeSpec{Type: kind, Size: 100, IOPS: iops, Throughput: throughput}
}

func volumeFix(id resource.ID, device string, before, after resource.VolumeSpec) iac.Fix {
	return iac.Fix{
		Resource: id,
		Before:   resource.Config{Volume: before, Device: device}, After: resource.Config{Volume: after, Device: device},
	}
}

func typeFix(id resource.ID, to resource.TypeName) iac.Fix {
	return iac.Fix{Resource: id, Before: resource.Config{Type: "t3.micro"}, After: resource.Config{Type: to}}
}

var (
	gp2, gp3  = volume(resource.GP2, 0, 0), volume(resource.GP3, 4000, 250)
	testFixes = map[string]iac.Fix{
		"large": typeFix("i-", "t3.large"), "m5": typeFix("i-", "m5.large"), "arm": typeFix("i-", "t4g.large"),
		"unlimited": {
			Resource: "i-", Before: resource.Config{CreditMode: "standard"}, After: resource.Config{CreditMode: "unlimited"},
		},
		"gp3": volumeFix("vol-", "", gp2, gp3), "gp2": volumeFix("vol-", "", gp3, gp2),
		"plain-gp3":   volumeFix("vol-", "", gp2, volume(resource.GP3, 3000, 125)),
		"group-large": typeFix("asg/", "t3.large"), "group-gp3": volumeFix("asg/", "/dev/sdf", gp2, gp3),
		"group-min": {
			Resource: "asg/",
			Before:   resource.Config{Size: resource.GroupSize{Min: 1, Max: 9}},
			After:    resource.Config{Size: resource.GroupSize{Min: 4, Max: 9}},
		},
		"db-gp3": {
			Resource: "db/",
			Before:   resource.DatabaseSpec{Class: "db.t3.large", Storage: volume(resource.IO1, 1000, 0)}.Config(),
			After:    resource.DatabaseSpec{Class: "db.m6i.large", Storage: volume(resource.GP3, 3000, 125)}.Config(),
		},
		"elastic": {
			Resource: "fs-", Before: resource.FileSystemSpec{Mode: resource.Provisioned, MiBps: 10}.Config(),
			After: resource.FileSystemSpec{Mode: resource.Elastic}.Config(),
		},
	}
)

// side keeps the lines of a fixture's file that are there before (-) or after (+) the patch.
func side(text, keep, drop, newline string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, drop) {
			kept.WriteString(strings.TrimPrefix(line, keep))
		}
	}
	return strings.ReplaceAll(kept.String(), "\n", newline)
}

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// A fixture starts with lines of `fix NAME ADDRESS`, `group ADDRESS`, `env ENTRY`, `var-file NAME`, `refused TEXT` and
// `error TEXT`. Every group launches from aws_launch_template.t.
func TestFixtures(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no fixtures")
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for name, newline := range map[string]string{"LF": "\n", "CRLF": "\r\n"} {
			t.Run(filepath.Base(path)+"/"+name, func(t *testing.T) {
				before, after := map[string]string{}, map[string]string{}
				for _, f := range archive.Files {
					before[f.Name], after[f.Name] = side(string(f.Data), "-", "+", newline), side(string(f.Data), "+", "-", newline)
				}
				runFixture(t, string(archive.Comment), before, after)
				runFixture(t, string(archive.Comment), after, after) // a second run finds nothing to do
			})
		}
	}
}

func runFixture(t *testing.T, script string, before, want map[string]string) {
	t.Helper()
	var deployment iac.Deployment
	var fixes []iac.Fix
	given := map[string][]string{}
	deploy := func(address string, id resource.ID) {
		deployment.Resources = append(deployment.Resources, iac.Resource{Address: iac.Address(address), ID: id})
		if id.Kind() == resource.KindGroup {
			group := iac.Group{Template: "aws_launch_template.t"}
			deployment.Resources[len(deployment.Resources)-1].After = &iac.Properties{Group: group}
		}
	}
	for line := range strings.Lines(script) {
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		given[verb] = append(given[verb], rest)
		switch name, address, _ := strings.Cut(rest, " "); verb {
		case "fix":
			fix := testFixes[name]
			fix.Resource += resource.ID(address)
			fixes = append(fixes, fix)
			sameResource := func(other iac.Fix) bool { return other.Resource == fix.Resource }
			if address != "absent" && !slices.ContainsFunc(fixes[:len(fixes)-1], sameResource) {
				deploy(address, fix.Resource)
			}
		case "group":
			deploy(rest, resource.GroupID(rest))
		}
	}
	var patch iac.Patch
	dir := writeFiles(t, before)
	source, err := Load(dir)
	if err == nil {
		err = source.SetVariables(given["env"], given["var-file"])
	}
	if err == nil {
		patch, err = source.Patch(deployment, fixes)
	}
	if wanted := given["error"]; (err != nil) != (wanted != nil) || (err != nil && !strings.Contains(err.Error(), wanted[0])) {
		t.Fatalf("got the error %v, want %q", err, wanted)
	}
	got := maps.Clone(before)
	for _, s := range patch.Splices {
		name := filepath.ToSlash(s.File[len(dir)+1:])
		got[name] = got[name][:s.Start] + s.Text + got[name][s.End:]
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the source (-want +got):\n%s", diff)
	}
	if len(patch.Refusals) != len(given["refused"]) {
		t.Fatalf("got the refusals %+v, want %q", patch.Refusals, given["refused"])
	}
	for i, refusal := range patch.Refusals {
		if !strings.Contains(refusal.Reason, given["refused"][i]) || refusal.Instead == "" {
			t.Errorf("got the refusal %+v, want %q", refusal, given["refused"][i])
		}
	}
}

func TestLocateAndSilenced(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"main.tf": `# burstguard:ignore cost agreed with finance
module "web" { source = "./web" }
module "far" { source = "example/far/aws" }
`,
		"web/main.tf": `# burstguard:ignore quota too far above

resource "aws_instance" "app" {
  instance_type = "t3.micro" // burstguard:ignore burst-bucket idle all day
  user_data     = "# burstguard:ignore reverts-fix in a string"
  # burstguard:ignore slower-than-before
}
`,
		".terraform/modules/modules.json": `{"Modules": [{"Key": "far", "Dir": ".terraform/modules/far"}]}`,
		".terraform/modules/far/main.tf":  `resource "aws_instance" "app" {}`,
	})
	source, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	const app = `module.web["a.b]"].aws_instance.app[0].root_block_device`
	for address, want := range map[iac.Address]iac.Location{
		app:                           {File: filepath.Join(dir, "web", "main.tf"), Line: 3},
		"module.far.aws_instance.app": {File: filepath.Join(dir, "main.tf"), Line: 3},
		"aws_instance.absent":         {},
	} {
		if got := source.Locate(address); got != want {
			t.Errorf("%s is at %v, want %v", address, got, want)
		}
	}
	want := map[string]string{"cost": "agreed with finance", "burst-bucket": "idle all day"}
	if diff := cmp.Diff(want, source.Silenced(app)); diff != "" {
		t.Error(diff)
	}
}
