package settings_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/settings"
)

func TestTheLargestOperatorPolicyFitsIAM(t *testing.T) {
	const maxManagedPolicy = 6144
	longest := settings.Stack{Name: strings.Repeat("n", 40), Partition: "aws-us-gov", Region: "ap-southeast-1", Account: "123456789012"}
	size := len(`{"Version":"2012-10-17","Statement":[]}`)
	for _, right := range settings.ApproverRights(longest) {
		encoded, err := json.Marshal(right) // which is a little longer than IAM's own grammar
		if err != nil {
			t.Fatal(err)
		}
		size += len(encoded)
	}
	if t.Logf("%d characters", size); size > maxManagedPolicy {
		t.Errorf("a managed policy takes at most %d", maxManagedPolicy)
	}
}

func TestDoctorMaySimulateRolesWhoseNamesCloudFormationCut(t *testing.T) {
	long := stack
	long.Name = "burstguard-production-payments"
	for _, role := range []string{"burstguard-production-pay-BurstguardInstanceRole1A2-AbCdEf123456", "StackSet-burstguard-produ-BurstguardInstanceRole1A2-AbCdEf123456"} {
		if !slices.ContainsFunc(settings.ViewerRights(long), func(s settings.Statement) bool {
			return slices.Contains(s.Actions, "iam:SimulatePrincipalPolicy") && settings.Listed(s.Resources, "arn:aws:iam::123456789012:role/"+role)
		}) {
			t.Errorf("a viewer may not simulate %s", role)
		}
	}
}
