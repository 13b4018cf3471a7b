package action

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

var standIns = map[string]string{
	"burstguard": `#!/bin/sh
printf '[%s]' "$@" >>"$RUNNER_TEMP/calls"
if [ -n "$CAUSE" ]; then echo "$CAUSE" >&2; else printf '<!-- burstguard-check -->\nthe %s report\n' "$3"; fi
exit "$STATUS"
`,
	"gh": `#!/bin/sh
echo "$*" >>"$RUNNER_TEMP/gh-calls"
[ -z "$DENIED" ] || exit 1
case "$*" in
*--paginate*) printf '%s' "$COMMENTS" ;;
*) for last; do :; done; cat "${last#body=@}" >"$RUNNER_TEMP/comment" ;;
esac
`,
}

type run struct {
	dir, log string
	status   int
}

// check runs the script with the stand-ins, in an environment that has none of the contributor's credentials.
func check(t *testing.T, env ...string) run {
	t.Helper()
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("the script needs bash")
	}
	dir := t.TempDir()
	for name, script := range standIns {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.CommandContext(t.Context(), "bash", "check.sh")
	cmd.Env = append([]string{
		"PATH=" + dir + ":" + os.Getenv("PATH"), "HOME=" + dir, "RUNNER_TEMP=" + dir,
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=http://127.0.0.1:9",
		"AWS_ACCESS_KEY_ID=testing", "AWS_SECRET_ACCESS_KEY=testing",
		"CDK_DISABLE_CLI_TELEMETRY=true", "CDK_DISABLE_VERSION_CHECK=true",
		"GITHUB_OUTPUT=" + dir + "/output", "GITHUB_STEP_SUMMARY=" + dir + "/summary", "GITHUB_REPOSITORY=o/r",
		"CHECK_FILE=plan.json", "CHECK_FAIL_ON=error", "CHECK_ARGUMENTS=", "CHECK_COMMENT=true", "PULL_REQUEST=7",
		"STATUS=0",
	}, env...)
	log, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return run{dir, string(log), cmd.ProcessState.ExitCode()}
}

// file is empty if the run did not write it.
func (r run) file(name string) string {
	content, _ := os.ReadFile(filepath.Join(r.dir, name))
	return string(content)
}

func TestFindingsAreToldFromErrors(t *testing.T) {
	for name, c := range map[string]struct {
		env             []string
		status          int
		result, summary string
	}{
		"passed":      {nil, 0, "passed", "the markdown report"},
		"findings":    {[]string{"STATUS=1"}, 1, "findings", "the markdown report"},
		"bad input":   {[]string{"STATUS=2", "CAUSE=::notice::a binary plan"}, 2, "error", "could not check"},
		"denied call": {[]string{"STATUS=1", "CAUSE=denied"}, 2, "error", "could not check"},
	} {
		t.Run(name, func(t *testing.T) {
			r := check(t, c.env...)
			if r.status != c.status || !strings.HasPrefix(r.file("output"), "result="+c.result+"\n") {
				t.Errorf("exit %d with %q:\n%s", r.status, r.file("output"), r.log)
			}
			if !strings.Contains(r.file("summary"), c.summary) || !strings.Contains(r.file("comment"), c.summary) {
				t.Errorf("the summary is %q, and the comment %q", r.file("summary"), r.file("comment"))
			}
			_, path, _ := strings.Cut(strings.TrimSpace(r.file("output")), "sarif=")
			sarif := r.file(strings.TrimPrefix(path, r.dir))
			if strings.Contains(sarif, "the sarif report") == (c.result == "error") {
				t.Errorf("the SARIF at %q is %q", path, sarif)
			}
			if strings.HasPrefix(r.log, "::notice::") {
				t.Errorf("the file's text became a workflow command:\n%s", r.log)
			}
		})
	}
}

func TestOneCommentIsKept(t *testing.T) {
	for comments, want := range map[string]string{
		"": "POST repos/o/r/issues/7/comments", "41\n42\n": "PATCH repos/o/r/issues/comments/41 ",
	} {
		r := check(t, "COMMENTS="+comments)
		if calls := r.file("gh-calls"); !strings.Contains(calls, want) || strings.Count(calls, "--method") != 1 {
			t.Errorf("want only %s:\n%s", want, calls)
		}
		if got := r.file("comment"); got != "<!-- burstguard-check -->\nthe markdown report\n" {
			t.Errorf("the comment is %q", got)
		}
	}
}

func TestTheCommentIsOptional(t *testing.T) {
	for _, env := range []string{"CHECK_COMMENT=false", "PULL_REQUEST="} {
		if r := check(t, env); r.status != 0 || r.file("gh-calls") != "" {
			t.Errorf("%s: exit %d after %q", env, r.status, r.file("gh-calls"))
		}
	}
	r := check(t, "DENIED=1")
	if r.status != 0 || !strings.Contains(r.log, "::warning") || strings.Contains(r.file("gh-calls"), "POST") {
		t.Errorf("with a read-only token, exit %d:\n%s", r.status, r.log)
	}
	if r := check(t, "CHECK_COMMENT=yes"); r.status != 2 {
		t.Errorf("with a bad input, exit %d", r.status)
	}
}

func TestInputsStayText(t *testing.T) {
	r := check(t, "CHECK_FILE=-my $(echo plan) *", "CHECK_ARGUMENTS=--cases\n\nmy $HOME.json\n")
	want := "[check][--format][sarif][--fail-on][error][--cases][my $HOME.json][--][-my $(echo plan) *]"
	if !strings.HasPrefix(r.file("calls"), want) {
		t.Errorf("called with %s", r.file("calls"))
	}
}

func TestNothingIsInterpolatedIntoAShell(t *testing.T) {
	var action struct {
		Runs struct{ Steps []struct{ Run string } }
	}
	if err := yaml.Unmarshal([]byte(run{dir: "../.."}.file("action.yml")), &action); err != nil {
		t.Fatal(err)
	}
	if len(action.Runs.Steps) == 0 {
		t.Fatal("the action has no steps")
	}
	for _, step := range action.Runs.Steps {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("pass it through env: %s", step.Run)
		}
	}
}
