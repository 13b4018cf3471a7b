package linktest

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/settings"
)

const (
	module   = "github.com/burstguard/burstguard/"
	services = "github.com/aws/aws-sdk-go-v2/service/"
)

// linked lists every package in a function's executable.
func linked(t *testing.T, function settings.Function) []string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module+"functions/"+string(function)).Output()
	if err != nil {
		t.Fatalf("listing the packages of %s: %v", function, err)
	}
	packages := strings.Fields(string(out))
	if !slices.Contains(packages, "github.com/aws/aws-lambda-go/lambda") {
		t.Fatalf("%s links no Lambda runtime: %v", function, packages)
	}
	return packages
}

func TestAFunctionLinksNoServiceThatItNeverCalls(t *testing.T) {
	sweepsOnly := []string{"route53", "rbin", "cloudformation"}
	for function, unused := range map[settings.Function][]string{
		settings.VolumeFunction:   append([]string{"autoscaling", "elasticloadbalancingv2", "ssm", "kms"}, sweepsOnly...),
		settings.InstanceFunction: append([]string{"autoscaling", "sqs", "sfn"}, sweepsOnly...),
		settings.GroupFunction:    append([]string{"ssm", "kms", "servicequotas"}, sweepsOnly...),
		settings.QuotaFunction:    append([]string{"ssm", "kms"}, sweepsOnly...),
		settings.TriageFunction:   append([]string{"ssm", "kms"}, sweepsOnly...),
		settings.PatrolFunction:   append([]string{"ssm", "kms"}, sweepsOnly...),
		settings.DeliverFunction:  {"ec2", "autoscaling", "sfn", "ssm", "kms"},
		settings.SpotFunction:     append([]string{"costexplorer", "organizations", "savingsplans"}, sweepsOnly...),
		settings.SweepFunction:    {"ssm", "kms", "servicequotas"},
		settings.CleanupFunction:  {"ssm", "kms", "servicequotas"},
	} {
		packages := linked(t, function)
		for _, service := range unused {
			if slices.Contains(packages, services+service) {
				t.Errorf("%s links %s", function, service)
			}
		}
	}
}

func TestNoFunctionLinksWhatOnlyTheCommandLineNeeds(t *testing.T) {
	for _, function := range append(settings.Functions(), settings.DeliverFunction) {
		for _, name := range linked(t, function) {
			for _, folder := range []string{"sim", "tool/", "test/", "output/html"} {
				if strings.HasPrefix(name, module+"shared/internal/"+folder) {
					t.Errorf("%s links %s", function, name)
				}
			}
		}
	}
}

// The command line holds the simulator, so no simulation can reach a pager.
func TestOnlyDeliverCanReadASecretOrReachAPager(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module+"cmd/burstguard").Output()
	if err != nil {
		t.Fatal(err)
	}
	programs := map[string][]string{"the command line": strings.Fields(string(out))}
	for _, function := range append(settings.Functions(), settings.DeliverFunction) {
		programs[string(function)] = linked(t, function)
	}
	for program, packages := range programs {
		for _, name := range []string{services + "secretsmanager", module + "shared/internal/output/pager"} {
			if got := slices.Contains(packages, name); got != (program == string(settings.DeliverFunction)) {
				t.Errorf("%s links %s: %t", program, name, got)
			}
		}
	}
}

func TestNoFunctionLinksTheParsersOfTerraform(t *testing.T) {
	for _, function := range append(settings.Functions(), settings.DeliverFunction) {
		for _, name := range linked(t, function) {
			if strings.HasPrefix(name, "github.com/hashicorp/") || strings.HasPrefix(name, "github.com/zclconf/") {
				t.Errorf("%s links %s", function, name)
			}
		}
	}
}
