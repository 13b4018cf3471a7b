package docstest

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"
)

// It reads the source, since a synthesis needs Node and takes many seconds.
func TestTheGuideNamesEveryParameterOfThePlainTemplates(t *testing.T) {
	declared := regexp.MustCompile(`(optional|required|toggle|optIn|subscribe|NewCfnParameter)\(stack, (?:new\()?"(\w+)"`)
	guide, err := fs.ReadFile(repository, "docs/guides/organisation.md")
	if err != nil {
		t.Fatal(err)
	}
	found := 0
	for _, path := range files(t, "infra/plain", ".go") {
		source, err := fs.ReadFile(repository, path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range declared.FindAllStringSubmatch(string(source), -1) {
			found++
			name := match[2]
			if match[1] == "subscribe" {
				name += "Email"
			}
			if !strings.Contains(string(guide), "`"+name+"`") && !strings.Contains(string(guide), name+"=") {
				t.Errorf("the guide does not name the parameter %s of %s", name, path)
			}
		}
	}
	if found < 17 {
		t.Errorf("found only %d parameters", found)
	}
}
