package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/tool/selftest"
	"github.com/burstguard/burstguard/shared/settings"
)

const selftestLine = "selftest --account " + account.Number

// newSandbox has the settings and the rights that the plan prints. Reports go to a directory of the test's own.
func newSandbox(t *testing.T, rest string) *operator {
	plan := selftest.NewPlan(selftest.Options{})
	deployed := strings.ReplaceAll(strings.TrimSpace(plan.Settings), "\n", "\n  ")
	o := newOperator(t, "duration: 1d\nsettings:\n  "+deployed+"\n"+rest, 6*time.Minute)
	o.aws.own = []settings.Statement{{Actions: plan.Rights, Resources: []string{"*"}}}
	t.Chdir(t.TempDir())
	return o
}

func TestSelftestAsksAndThenWritesItsReport(t *testing.T) {
	o := newSandbox(t, "")
	o.reply = "y\n"
	printed := o.run(0, selftestLine, "takes at most 85 minutes", "Go ahead and run the self-test?",
		"rollback: passed", "Assumptions failed: 0", "The cleanup left 0 resources")
	files, _ := filepath.Glob("selftest-*.json")
	if len(files) != 1 {
		t.Fatalf("the reports are %q", files)
	}
	saved, err := os.ReadFile(files[0])
	if err != nil || decoded[selftest.Report](t, string(saved)).Count(selftest.Held) == 0 {
		t.Errorf("the report is %s, %v", saved, err)
	}
	if strings.Contains(printed+string(saved), account.Number) {
		t.Error("the report names the account")
	}
}

func TestSelftestMakesNothingUnlessAllIsAgreed(t *testing.T) {
	for _, test := range []struct {
		scenario, reply, line string
		code                  int
		want                  string
	}{
		{"", "", selftestLine, 2, "pass --yes"},
		{"", "n\n", selftestLine, 1, "nothing was sent"},
		{"", "", "selftest --yes --account 999999999999", 2, "these credentials are for " + account.Number},
		{"", "", "selftest --yes --cleanup --account 999999999999", 2, "these credentials are for"},
		{"", "", selftestLine + " --yes --report absent/report.json", 2, "--report"},
		{"", "", selftestLine + " --yes --report earlier.json", 2, "file exists"},
		{"", "", selftestLine + " --yes --databases", 1, "modify-database"},
		{"instances: [{id: $I1, type: t3.micro}]", "", selftestLine + " --yes", 1, "did not make ($I1)"},
	} {
		t.Run(test.want, func(t *testing.T) {
			o := newSandbox(t, test.scenario)
			o.reply = test.reply
			if err := os.WriteFile("earlier.json", []byte("{}"), 0o600); err != nil {
				t.Fatal(err)
			}
			o.run(test.code, test.line, test.want)
			if len(o.Changes()) > 0 || o.aws.events > 0 {
				t.Errorf("it called %v and sent %d events", o.Changes(), o.aws.events)
			}
		})
	}
}

func TestSelftestCleanupFinishesWhatARunCouldNot(t *testing.T) {
	o := newSandbox(t, "")
	o.AddFault(scenario.Fault{Action: "ec2:DeleteSnapshot", Error: "UnauthorizedOperation"})
	o.run(1, selftestLine+" --yes", "is left", "ec2:DeleteSnapshot", "--cleanup")
	o.run(1, selftestLine+" --cleanup --yes", "Removed 0 resources, and left 2")
	o.ClearFaults()
	o.run(2, selftestLine+" --cleanup", "Removes", "pass --yes")
	done := decoded[selftestCleanup](t, o.run(0, selftestLine+" --cleanup --yes --json"))
	if left := o.Summary().Snapshots; len(done.Removed) != 2 || len(left) > 0 {
		t.Errorf("it removed %v and left %v", done.Removed, left)
	}
	o.run(0, selftestLine+" --cleanup", "Removed 0 resources, and left 0")
}

func TestSelftestCleanupNamesWhatItSpares(t *testing.T) {
	o := newSandbox(t, `
volumes:
  - {id: $V1, type: gp2, size_gib: 5, tags: {"selftest:run": nightly-ci}}
  - {id: $V2, type: gp2, size_gib: 5, tags: {"selftest:run": burstguard-selftest-abcd2345}}
  - {id: vol-0a1b2c3d4e5f69999, type: gp2, size_gib: 5}
file_systems: [{id: fs-0a1b2c3d4e5f60001, size_gib: 100, tags: {"selftest:run": ""}}]`)
	o.run(0, selftestLine+" --cleanup --yes", "Removed 1 resource, and left 0",
		"Spared 2 resources with the tag selftest:run", `fs-0a1b2c3d4e5f60001: the tag's value is ""`,
		`$V1: the tag's value is "nightly-ci", and a self-test's begins with burstguard-selftest-`)
	done := decoded[selftestCleanup](t, o.run(0, selftestLine+" --cleanup --json"))
	if len(done.Spared) != 2 || len(done.Removed) != 0 {
		t.Errorf("a second cleanup gave %+v", done)
	}
}
