package burstguard

import (
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"
)

// wildcard excuses one shape of resource from cdk-nag's rule against wildcards.
func wildcard(finding, reason string) *cdknag.NagPackSuppression {
	return &cdknag.NagPackSuppression{Id: new("AwsSolutions-IAM5"), Reason: &reason, AppliesTo: &[]any{&cdknag.RegexAppliesTo{Regex: &finding}}}
}

func readsTakeNoResource() *cdknag.NagPackSuppression {
	return wildcard(`/^Resource::\*$/`, "Describe, list and price calls take no resource, and conditions scope a launch from a template.")
}

func auditStreams() *cdknag.NagPackSuppression {
	return wildcard(`/\/audit:\*$/`, "The audit trail has a log stream for each day.")
}
