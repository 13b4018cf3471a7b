package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"quamina.net/go/quamina"

	"github.com/burstguard/burstguard/internal/cfntest"
	"github.com/burstguard/burstguard/shared/settings"
)

func (r release) load(t *testing.T, name string, values map[string]string) cfntest.Template {
	t.Helper()
	template, err := cfntest.LoadWith(filepath.Join(string(r), name+".template.json"), target, values)
	check(t, err)
	return template
}

func (r release) checkHubPages(t *testing.T) {
	hub := r.load(t, "hub", map[string]string{"OrganizationId": "o-a1b2c3d4e5", "CodeBucketPrefix": "acme"})
	matcher, err := quamina.New()
	check(t, err)
	for _, resource := range hub.OfType("AWS::Events::Rule") {
		rule := cfntest.Properties[struct {
			EventPattern json.RawMessage
			Targets      []struct{ Arn string }
		}](t, resource)
		hub.Find(t, "AWS::SNS::Topic", rule.Targets[0].Arn)
		check(t, matcher.AddPattern(resource.LogicalID, string(rule.EventPattern)))
	}
	alarm := func(from, to string) string {
		return fmt.Sprintf(`{"source": "aws.cloudwatch", "detail-type": "CloudWatch Alarm State Change",
			"detail": {"previousState": {"value": %q}, "state": {"value": %q}}}`, from, to)
	}
	for event, want := range map[string]int{
		`{"source": "burstguard", "detail-type": "Page"}`:              1,
		`{"source": "burstguard", "detail-type": "Case State Change"}`: 0,
		alarm("OK", "ALARM"): 1, alarm("ALARM", "OK"): 1, alarm("INSUFFICIENT_DATA", "OK"): 0,
	} {
		if matches, err := matcher.MatchesForEvent([]byte(event)); err != nil || len(matches) != want {
			t.Errorf("%s is published %d times (%v), want %d", event, len(matches), err, want)
		}
	}
}

func (r release) checkButtons(t *testing.T) {
	for wanted, want := range map[string]int{"false": 0, "true": 2} {
		template := r.deploy(t, map[string]string{
			"SlackWorkspace": "T0123ABCD", "SlackChannel": "C0123ABCD", "ChatApprovals": wanted,
		})
		channel := cfntest.Properties[struct {
			GuardrailPolicies, CustomizationResourceArns []string
		}](t, template.OfType("AWS::Chatbot::SlackChannelConfiguration")[0])
		if len(template.OfType("AWS::Chatbot::CustomAction")) != want || len(channel.CustomizationResourceArns) != want {
			t.Errorf("with ChatApprovals %s the channel has %+v", wanted, channel)
		}
		mentioned := slices.ContainsFunc(template, func(r cfntest.Resource) bool {
			return strings.Contains(string(r.Properties), target.ApprovalQueue()) ||
				strings.Contains(string(r.Properties), "ChatApprover")
		})
		if mentioned != (want > 0) {
			t.Errorf("with ChatApprovals %s the queue or its policy is mentioned: %t", wanted, mentioned)
		}
	}
}

func (r release) checkScanRole(t *testing.T) {
	const trusted = "arn:aws-us-gov:iam::210987654321:role/sre"
	everywhere := target
	everywhere.Region = "*"
	want := []settings.Statement{{Actions: settings.ScanRights(), Resources: []string{"*"}}}
	for _, level := range []struct {
		access string
		adds   []settings.Statement
	}{
		{"scan", nil},
		{"view", settings.ViewerRights(everywhere)},
		{"approve", settings.CommandRights(everywhere)},
		{"rehearse", settings.RehearseRights(everywhere)},
	} {
		want = append(want, level.adds...)
		template := r.load(t, "scan-role", map[string]string{"TrustedPrincipal": trusted, "Access": level.access})
		policies := cfntest.Properties[cfntest.Role](t, template.Find(t, "AWS::IAM::Role", "guard-scan")).Policies
		for _, resource := range template.OfType("AWS::IAM::RolePolicy") {
			policies = append(policies, cfntest.Properties[cfntest.Policy](t, resource))
		}
		var granted, declared []string
		size := 0
		for _, policy := range policies {
			for _, s := range policy.PolicyDocument.Statement {
				granted = append(granted, pairs(s.Action, s.Resource)...)
				encoded, err := json.Marshal(s)
				check(t, err)
				size += len(encoded)
			}
		}
		for _, s := range want {
			declared = append(declared, pairs(s.Actions, s.Resources)...)
		}
		slices.Sort(granted)
		slices.Sort(declared)
		if !slices.Equal(slices.Compact(granted), slices.Compact(declared)) || size > 10_240 {
			t.Errorf("%s grants, in %d characters:\n%v\nwant\n%v", level.access, size, granted, declared)
		}
	}
	for id, condition := range map[string]string{"": "map[]", "acme": "map[StringEquals:map[sts:ExternalId:[acme]]]"} {
		role := r.load(t, "scan-role", map[string]string{"TrustedPrincipal": trusted, "ExternalId": id})[0]
		trust := cfntest.Properties[struct {
			AssumeRolePolicyDocument struct{ Statement []cfntest.Statement }
		}](t, role).AssumeRolePolicyDocument.Statement
		if len(trust) != 1 || string(trust[0].Principal) != `{"AWS":"`+trusted+`"}` ||
			fmt.Sprint(trust[0].Condition) != condition {
			t.Errorf("with the external ID %q the role is %s", id, role.Properties)
		}
	}
}

func pairs(actions, resources []string) (all []string) {
	for _, action := range actions {
		for _, resource := range resources {
			all = append(all, action+" on "+resource)
		}
	}
	return all
}
