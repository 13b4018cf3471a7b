package settings

import (
	"strings"
	"testing"
)

func TestAPolicyIsNotMissedInSilenceOverCase(t *testing.T) {
	const strict = "mode: auto\npolicies:\n  - {tags: {env: 'prod*'}, actions: {resize: off}}\n"
	for _, c := range []struct {
		settings, mode, key, value string
		resize                     Mode
		told                       bool
	}{
		{strict, "auto", "env", "prod", Off, false},
		{strict, "auto", "env", "dev", Auto, false},
		{strict, "auto", "env", "Production", Observe, true},
		{strict, "auto", "Env", "prod", Observe, true},
		{strict, "off", "Env", "prod", Off, false},
		{strict + "  - {tags: {Env: 'PROD*'}, actions: {resize: approve}}", "auto", "Env", "PROD", Approve, false},
	} {
		terms := parsed(t, c.settings).TermsFor(map[string]string{TagMode: c.mode, c.key: c.value})
		if terms.ModeFor(Resize) != c.resize || strings.Contains(terms.TagProblem, "policies[0]") != c.told {
			t.Errorf("%+v: got %s, %q", c, terms.ModeFor(Resize), terms.TagProblem)
		}
	}
}
