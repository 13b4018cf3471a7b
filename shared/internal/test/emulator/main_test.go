package emulator

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/burstguard/burstguard/internal/awstest"
	"github.com/burstguard/burstguard/internal/cfntest"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	moduleRoot   = "../../../.."
	settingsYAML = "mode: auto\nwindows: [always]\nsweep: {mode: auto, grace: 2s}\nspot: {checkpoint_document: save}\n" +
		"actions: {modify-database: auto, resize-database: auto}\n"
)

// stack is in the account that moto plays.
var stack = settings.Stack{Name: settings.DefaultName, Partition: "aws", Region: "us-east-1", Account: "123456789012"}

// workDir holds the binaries and the cloud assembly, which all tests share.
var workDir string

func TestMain(m *testing.M) {
	awstest.Isolate()
	var err error
	if workDir, err = os.MkdirTemp("", "burstguard-emulator"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(workDir)
	defer func() { stopMoto() }()
	m.Run()
}

func needEmulators(t *testing.T) {
	t.Helper()
	if os.Getenv("BURSTGUARD_EMULATOR") != "1" {
		t.Skip(`needs emulators: run "make tools emulator"`)
	}
}

// deployed returns the synthesized stack, or skips the test if the emulator tests are off.
func deployed(t *testing.T) cfntest.Template {
	t.Helper()
	needEmulators(t)
	template, err := synthesize()
	if err != nil {
		t.Fatal(err)
	}
	return template
}

func assemblyDir() string { return filepath.Join(workDir, "cdk.out") }

// synthesize runs the real CDK app on binaries built for this machine, so that bundles, environment, roles, table
// and state machine all come from the template.
var synthesize = sync.OnceValues(func() (cfntest.Template, error) {
	binaries, settingsFile := filepath.Join(workDir, "binaries"), filepath.Join(workDir, settings.FileName)
	for _, function := range settings.Functions() {
		name := string(function)
		if err := runGo(nil, "build", "-tags=lambda.norpc", "-ldflags=-s -w", "-o", filepath.Join(binaries, name, "bootstrap"), "./functions/"+name); err != nil {
			return nil, err
		}
	}
	if err := os.WriteFile(settingsFile, []byte(settingsYAML), 0o600); err != nil {
		return nil, err
	}
	context, err := json.Marshal(map[string]string{"binaries": binaries, "settings": settingsFile, "aws:cdk:enable-asset-metadata": "true"})
	if err != nil {
		return nil, err
	}
	if err := runGo([]string{"CDK_OUTDIR=" + assemblyDir(), "CDK_CONTEXT_JSON=" + string(context), "CDK_VALIDATION=false"}, "run", "./infra"); err != nil {
		return nil, err
	}
	return cfntest.Load(filepath.Join(assemblyDir(), stack.Name+".template.json"), stack)
})

func runGo(env []string, args ...string) error {
	command := exec.Command("go", args...)
	command.Dir, command.Env = moduleRoot, append(os.Environ(), append(env, "CGO_ENABLED=0")...)
	if out, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, out)
	}
	return nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func encode[T any](t *testing.T, value T) []byte {
	t.Helper()
	encoded, err := json.Marshal(value)
	check(t, err)
	return encoded
}
