package emulator

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/internal/cfntest"
	"github.com/burstguard/burstguard/shared/settings"
)

// job is what interpreter/run.js reads.
type job struct {
	Definition json.RawMessage   `json:"definition"`
	Input      json.RawMessage   `json:"input"`
	Endpoints  map[string]string `json:"endpoints"`
	KeepWaits  bool              `json:"keepWaits"`
}

func newJob(t *testing.T, input string, endpoint func(settings.Function) string) job {
	template := deployed(t)
	machine := template.Find(t, "AWS::StepFunctions::StateMachine", stack.StateMachine())
	j := job{
		Definition: json.RawMessage(cfntest.Properties[struct{ DefinitionString string }](t, machine).DefinitionString),
		Input:      json.RawMessage(input),
		Endpoints:  map[string]string{},
	}
	for _, function := range settings.MachineFunctions() {
		j.Endpoints[template.Find(t, "AWS::Lambda::Function", functionName(function)).ARN] = endpoint(function)
	}
	return j
}

// run returns the execution's output.
func (j job) run(ctx context.Context) (string, error) {
	input, err := json.Marshal(j)
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, "node", "interpreter/run.js")
	command.Stdin, command.Stderr = bytes.NewReader(input), &stderr
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("execution failed: %w: %s", err, &stderr)
	}
	return strings.TrimSpace(string(output)), nil
}

// scripted runs the state machine on functions that give the answers in turn, and returns what they were sent.
func scripted(t *testing.T, input string, answers ...string) (steps []string, output string, err error) {
	received := make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		payload, err := io.ReadAll(r.Body)
		if err != nil {
			t.Error(err)
		}
		answer := answers[min(len(received), len(answers)-1)]
		received <- r.URL.Path + " " + string(payload)
		fmt.Fprint(w, answer)
	}))
	defer server.Close()
	j := newJob(t, input, func(function settings.Function) string { return server.URL + "/" + string(function) })
	j.KeepWaits = true
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	output, err = j.run(ctx)
	for len(received) > 0 {
		steps = append(steps, <-received)
	}
	return steps, output, err
}

func TestTheStateMachineStepsUntilDone(t *testing.T) {
	for _, function := range settings.MachineFunctions() {
		state := func(rest string) string { return `{"function":"` + string(function) + `"` + rest + `}` }
		states := []string{state(`,"case":"c"`), state(`,"wait_seconds":1`), state(`,"done":false,"wait_seconds":0`), state(`,"done":true`)}
		steps, output, err := scripted(t, states[0], states[1:]...)
		check(t, err)
		var want []string
		for _, sent := range states[:3] {
			want = append(want, "/"+string(function)+" "+sent)
		}
		if !slices.Equal(steps, want) || output != states[3] {
			t.Errorf("steps %q ended in %s, want %q and %s", steps, output, want, states[3])
		}
	}
}

func TestTheStateMachineRetriesFiveTimesThenFails(t *testing.T) {
	steps, _, err := scripted(t, `{"function":"instance"}`, `{"errorMessage":"throttled"}`)
	if len(steps) != 6 || err == nil || !strings.Contains(err.Error(), "throttled") {
		t.Errorf("%d calls ended in %v, want 6 and the function's error", len(steps), err)
	}
}

func TestTheStateMachineCallsNothingForAnUnknownFunction(t *testing.T) {
	steps, _, err := scripted(t, `{"function":"triage"}`, `{"done":true}`)
	if len(steps) != 0 || err == nil || !strings.Contains(err.Error(), "does not have") {
		t.Errorf("steps %q ended in %v, want none and a failure", steps, err)
	}
}
