package selftest

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/settings"
)

// simulatedIdentifiers are written apart from the redactor's own patterns.
var simulatedIdentifiers = regexp.MustCompile(
	account.Number + `|0fee|0a1b2c|arn:|test2345|sandbox-admin|\d+\.\d+\.\d+\.\d+`)

func wantNoIdentifiers(t *testing.T, r Report) {
	t.Helper()
	r.Build = ""
	encoded, err := json.Marshal(r)
	if found := simulatedIdentifiers.Find(encoded); err != nil || found != nil {
		t.Errorf("the report has %q, %v: %s", found, err, encoded)
	}
}

func TestIdentifiersAreTakenOutAndCausesStay(t *testing.T) {
	site := Site{Stack: settings.Stack{Name: "acme-prod"}, Caller: "assumed-role/Sandbox/jo.doe"}
	for text, want := range map[string]string{
		"User: arn:aws:sts::111122223333:assumed-role/A/b is not authorized": "User: [arn] is not authorized",
		"Encoded authorization failure message: Zm9v-YmFy": "Encoded authorization failure message: " +
			"[token]",
		"i-0123456789abcdef0 and vol-01234567 in subnet-0123456789abcdef0": "[i] and [vol] in [subnet]",
		"account 111122223333":                                  "account [account]",
		`Post "https://ec2.proxy.acme.com/": dial 10.1.2.3:443`: "Post [name]: dial [address]:443",
		"lookup proxy.acme.example, 2001:db8::1":                "lookup [host], [address]",
		"RequestID: 01234567-89ab-cdef-0123-456789abcdef":       "RequestID: [id]",
		"asg/burstguard-selftest-abcd2345-group of a@b.example": "[name] of [email]",
		"the table acme-prod-ledger, as jo.doe":                 "the table [name], as [name]",
		"ec2:ModifyVolume isn't a t3.micro's":                   "ec2:ModifyVolume isn't a t3.micro's",
	} {
		if got := site.redactor()(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAReportOfDenialsHasNoIdentifiers(t *testing.T) {
	b := newSandbox(t, everything, lowConcurrency)
	ready := b.ready()
	b.SetPolicy(operator, []settings.Statement{{
		Actions: []string{"ec2:Describe*", "ec2:Create*", "ec2:RunInstances"}, Resources: []string{"*"},
	}})
	report, _ := b.site.Run(t.Context(), ready, testRun)
	wantNoIdentifiers(t, report)
	if got := report.outcome(stepGroup); !strings.Contains(got.Reason, "ec2:DeleteLaunchTemplateVersions") {
		t.Errorf("%+v does not name the missing right", got)
	}
}
