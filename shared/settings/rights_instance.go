package settings

import (
	"slices"
	"strings"
)

// recoveryRights hold in every mode, so that no change of mode can strand an instance. Those on the instance itself
// follow the recovering tag.
func (s *Settings) recoveryRights(stack Stack) []Statement {
	instances := anyInstance(stack)
	rights := []Statement{
		{
			Sid: "Recover", Resources: instances, Conditions: []Condition{recovering()},
			Actions: []string{"ec2:StartInstances", "ec2:ModifyInstanceCreditSpecification", "ec2:ModifyInstanceNetworkPerformanceOptions"},
		},
		{
			Sid: "SetType", Actions: []string{"ec2:ModifyInstanceAttribute"}, Resources: instances,
			Conditions: []Condition{recovering(), present("ec2:Attribute/InstanceType")},
		},
		{Sid: "StartLicensed", Actions: []string{"ec2:StartInstances"}, Resources: companions(stack)},
		{Sid: "Unmark", Actions: []string{"ec2:DeleteTags"}, Resources: instances, Conditions: onlyTag(TagRecovering)},
		s.putBack(),
		{
			Sid: "UseKeys", Actions: []string{"kms:CreateGrant"}, Resources: s.OptIns.KMSKeys,
			Conditions: []Condition{{Bool, "kms:GrantIsForAWSResource", []string{"true"}}},
		},
	}
	if slices.ContainsFunc(s.Policies, func(p Policy) bool { return p.PlacementGroup != "" }) {
		place := []string{"ec2:ModifyInstancePlacement"}
		rights = append(rights,
			Statement{Sid: "Place", Actions: place, Resources: instances, Conditions: []Condition{recovering()}},
			// Any group, because the way back is to whichever group the instance was in.
			Statement{Sid: "PlaceInGroup", Actions: place, Resources: []string{stack.ARN("ec2", "placement-group/*")}})
	}
	return optedIn(rights)
}

func (s *Settings) instanceRights(stack Stack) []Statement {
	instances := anyInstance(stack)
	var rights []Statement
	if s.Enables(Unlimited) {
		rights = append(rights, Statement{
			Sid: "SetCredits", Actions: []string{"ec2:ModifyInstanceCreditSpecification"}, Resources: instances, Conditions: []Condition{enrolled()},
		})
	}
	if !s.Enables(Resize) {
		return rights
	}
	rights = append(rights,
		Statement{Sid: "Mark", Actions: []string{"ec2:CreateTags"}, Resources: instances, Conditions: append(onlyTag(TagRecovering), enrolled())},
		Statement{Sid: "Stop", Actions: []string{"ec2:StopInstances"}, Resources: instances, Conditions: []Condition{enrolled(), recovering()}},
		s.drain())
	return optedIn(rights)
}

func (s *Settings) drain() Statement {
	return Statement{Sid: "Drain", Actions: []string{"elasticloadbalancing:DeregisterTargets"}, Resources: s.OptIns.TargetGroups}
}

func (s *Settings) putBack() Statement {
	return Statement{Sid: "PutBack", Actions: []string{"elasticloadbalancing:RegisterTargets"}, Resources: s.OptIns.TargetGroups}
}

func (s *Settings) vetoRights(stack Stack) []Statement {
	if !s.Enables(Resize) && !s.Enables(BudgetStop) {
		return nil
	}
	var documents []string
	for _, policy := range s.Policies {
		documents = append(documents, policy.VetoDocument)
	}
	return runDocuments(stack, "Veto", documents...)
}

// documentARN leaves the account out for AWS's own documents, whose prefixes nobody else may use.
func documentARN(stack Stack, document string) string {
	begins := func(prefix string) bool { return strings.HasPrefix(strings.ToLower(document), prefix) }
	if begins("arn:") {
		return document
	}
	if slices.ContainsFunc([]string{"aws", "amazon", "amzn"}, begins) {
		stack.Account = ""
	}
	return stack.ARN("ssm", "document/"+document)
}

// runDocuments lets the documents, by name or ARN, be run on enrolled instances. It passes over empty names.
func runDocuments(stack Stack, purpose string, documents ...string) []Statement {
	var arns []string
	for _, document := range documents {
		if arn := documentARN(stack, document); document != "" && !slices.Contains(arns, arn) {
			arns = append(arns, arn)
		}
	}
	if len(arns) == 0 {
		return nil
	}
	return []Statement{
		{Sid: purpose + "Documents", Actions: []string{"ssm:SendCommand"}, Resources: arns},
		{Sid: purpose + "Instances", Actions: []string{"ssm:SendCommand"}, Resources: anyInstance(stack), Conditions: []Condition{enrolled()}},
	}
}
