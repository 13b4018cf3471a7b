package cli

import (
	"context"
	"fmt"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/family/all"
	"github.com/burstguard/burstguard/shared/internal/family/asg"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/settings"
)

// membership is the Auto Scaling group of an instance that is explained.
type membership struct {
	ID resource.ID `json:"id"`
	// The template is left out if the group has none, or could not be read.
	TemplateID   string `json:"template_id,omitempty"`
	TemplateName string `json:"template_name,omitempty"`

	// group is nil if it could not be read.
	group *resource.Group
}

// membershipOf returns nil for anything but a member. The diagnosis needs no group, so failing to read it only warns.
func (a *app) membershipOf(ctx context.Context, account *all.Account, instance *resource.Instance) *membership {
	if instance == nil || instance.Group() == "" {
		return nil
	}
	m := &membership{ID: instance.Group()}
	group, err := account.ASG.Group(ctx, m.ID)
	if err != nil {
		a.warn("going on without the launch template of %s: %s", m.ID, awserr.Cause(err))
		return m
	}
	m.TemplateID, m.TemplateName, m.group = group.Template.ID, group.Template.Name, &group
	return m
}

// template names what the group launches its members from.
func (m *membership) template() string {
	if m.group != nil && m.TemplateID == "" {
		return "the launch configuration of " + string(m.ID)
	}
	return "the launch template of " + string(m.ID)
}

func (m *membership) print(p *report.Printer) {
	from := m.template()
	if m.TemplateID != "" {
		from += ", " + report.Named(m.TemplateID, m.TemplateName)
	}
	p.Say("The instance is a member of a group, so a fix to it is lost when it is replaced. New members come from %s.",
		from)
}

// addTemplate says what a member's plan means for its template. Code describes the template and not the member, so
// the edits are the template's too.
func (m *membership) addTemplate(proposed *proposal, in plan.Input) {
	own := &proposed.Plan
	if own.After.Config == (resource.Config{}) {
		return
	}
	if own.Action == settings.Resize {
		own.Notes = append(own.Notes, "a member is never stopped: make this change in "+m.template())
	}
	if m.group == nil {
		proposed.Template = "make the same change in " + m.template()
		plan.AddEdits(own, m.ID, in.Instance.Tags, "", in.Settings.Code, asg.Places())
		return
	}
	launches := m.group.Template.Type
	outdated := m.TemplateID != "" && !m.group.Mixed && launches != in.Instance.Type
	if outdated && proposed.Resource == in.Instance.ID {
		proposed.Template = fmt.Sprintf("%s now launches %s, so replace this member before you change it",
			m.template(), launches)
		return
	}
	forGroup, differs := plan.ForGroup(in, proposed.Resource, *own, *m.group)
	if !differs {
		proposed.Template = m.template() + " already gives new members this"
		return
	}
	proposed.Template = fmt.Sprintf("in %s, which wants %s: %s",
		m.template(), report.Count(m.group.Desired, "instance"), forGroup.Summary)
	if forGroup.Action != casefile.Advise { // otherwise an edit to the template alone would not do
		plan.AddGroupEdits(&forGroup, in, *m.group, asg.Places())
		own.ManagedBy, own.Edits = forGroup.ManagedBy, forGroup.Edits
	}
}
