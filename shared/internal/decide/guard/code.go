package guard

import (
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// CloudFormationTag is on every resource of a stack.
const CloudFormationTag = "aws:cloudformation:stack-name"

// ManagedBy names the infrastructure as code that a resource's tags show, or nothing.
func ManagedBy(tags resource.Tags, code settings.Code) string {
	switch {
	case tags[CloudFormationTag] != "":
		return "the CloudFormation stack " + tags[CloudFormationTag]
	case code.Terraform(tags):
		return casefile.ManagedByTerraform
	}
	return ""
}

// CodeCeiling holds a change of type to what the settings allow of a resource that code manages. why has a %s for the
// manager.
func (f Facts) CodeCeiling(manager, why string) casefile.Verdict {
	switch {
	case manager == "" || f.Settings.Code.Resize == settings.Auto || f.Undoing():
		return Pass
	case f.Settings.Code.Resize == settings.Approve:
		return f.Ask(why, manager)
	default:
		return Verdict(casefile.AdviseOnly, why, manager)
	}
}
