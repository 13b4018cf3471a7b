package burstguard

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"

	"github.com/burstguard/burstguard/infra/internal/policy"
	"github.com/burstguard/burstguard/shared/settings"
)

func (b *Burstguard) addOperatorPolicies() {
	b.ViewerPolicy = b.newOperatorPolicy("Viewer",
		"read burstguard's diagnoses, cases and audit trail", settings.ViewerRights(b.stack))
	b.ApproverPolicy = b.newOperatorPolicy("Approver",
		"also approve, reject, undo, pause and resume", settings.ApproverRights(b.stack))
	b.RehearserPolicy = b.newOperatorPolicy("Rehearser",
		"who is a viewer invoke the functions, for doctor --rehearse", settings.RehearseRights(b.stack))
}

// newOperatorPolicy has the region in its name, because IAM's names span the account.
func (b *Burstguard) newOperatorPolicy(id, purpose string, rights []settings.Statement) awsiam.ManagedPolicy {
	managed := awsiam.NewManagedPolicy(b.Construct, &id, &awsiam.ManagedPolicyProps{
		ManagedPolicyName: new(b.stack.Name + "-" + b.stack.Region + "-" + id),
		Description:       new("Lets a person " + purpose + "."),
	})
	for _, right := range rights {
		managed.AddStatements(policy.Statement(right))
	}
	suppress(managed,
		readsTakeNoResource(), auditStreams(), teamTopics(),
		wildcard(`/:role\/.*\*$/`, "doctor simulates the stack's own roles, whose names CloudFormation chooses."),
	)
	return managed
}
