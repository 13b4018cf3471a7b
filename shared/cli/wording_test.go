package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestHelpAndErrorsSuggestWhatWorks(t *testing.T) {
	o, dir := newOperator(t, untagged, 0), t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	o.run(exitOK, "--help", "database or file system")
	wantText(t, new(app).enroll().Long, "asg/NAME", "db/NAME", "fs-")
	o.run(exitOK, "pause --help", "a pause never asks")
	o.run(exitBadInput, "explain web-1", "expected one like "+idExamples())
	if examples := idExamples(); strings.Contains(examples, "asg/") || !strings.Contains(examples, "cache/NAME") {
		t.Errorf("explain suggests %s", examples)
	}
	write("main.tf", "")
	o.run(exitBadInput, "patch --dir "+dir+" --cases "+write("cases.json", "[]")+" --state "+write("state.json", ""),
		"terraform show -json > state.json")
	o.run(exitOK, "check "+write("stack.yaml", `Resources:
  Web:
    Type: AWS::EC2::Instance
    Properties: {InstanceType: t3.large, CreditSpecification: {CPUCredits: standard.}}
`), "CPUCredits is neither standard nor unlimited")
}
