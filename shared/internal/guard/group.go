package guard

import (
	"strings"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// GroupFacts describe an Auto Scaling group whose template is about to be changed.
type GroupFacts struct {
	resource.Group
	TemplateARN string
	// Followers are other groups that the change would reach.
	Followers []string
	// Member stands for the instances that the template launches. It is nil for an empty group.
	Member *InstanceFacts
}

var (
	groupRules   = []rule{{"template", template}, {"shared-template", sharedTemplate}, {"target-fits", fitsMembers}}
	refreshRules = []rule{{"refresh", refreshable}, {"health-alarm", healthAlarm}, {"infrastructure-as-code", managedByCode}, {"window", window}}
)

func template(f Facts) casefile.Verdict {
	t := f.Group.Template
	switch owner, owned := OwnerOf(f.Tags); {
	case owned:
		return verdict(casefile.AdviseOnly, "%s owns the group; %s", owner.Name, owner.TypeAdvice)
	case t.ID == "" || f.Group.Mixed:
		return refuse("the group does not take its type from a launch template; change it by hand")
	case !f.Settings.TermsFor(t.Tags).Mode.Changes():
		return verdict(casefile.AdviseOnly, "the launch template %s needs its own %s tag of approve or auto", t.Name, settings.TagMode)
	case t.Choice.Pinned() && !settings.Listed(f.Settings.OptIns.LaunchTemplates, f.Group.TemplateARN):
		return verdict(casefile.AdviseOnly, "the group is pinned to version %s, and moving it needs %s in rights.launch_templates", t.Choice, f.Group.TemplateARN)
	case f.Settings.TermsFor(t.Tags).Mode == settings.Approve:
		return f.ask("the launch template %s is in approve mode", t.Name)
	}
	return pass
}

func sharedTemplate(f Facts) casefile.Verdict {
	if others := f.Group.Followers; len(others) > 0 {
		return refuse("a new version of %s would also change %s; pin those groups, or give this one its own template",
			f.Group.Template.Name, strings.Join(others, ", "))
	}
	return pass
}

func fitsMembers(f Facts) casefile.Verdict {
	after := f.Case.Plan.After.Config
	switch {
	case after.Type == f.Config.Type:
		return pass
	case f.Group.Member == nil:
		return f.ask("the group has no member by which to tell whether its image runs on %s", after.Type)
	}
	if reason := TypeBelowFloor(f.Group.Member.Types[after.Type], f.Terms().Floor); reason != "" {
		return refuse("%s %s; choose another target or lower the floor", after.Type, reason)
	}
	member := *f.Group.Member
	member.Zone, member.PlacementGroup, member.Weighting = "every zone of the group", "", ""
	f.Instance = &member
	return targetsFit(f)
}

func refreshable(f Facts) casefile.Verdict {
	switch {
	case !f.Settings.Refreshes():
		return verdict(casefile.AdviseOnly, "%s has to be named under actions, with the template in rights.launch_templates", settings.RefreshGroup)
	case !f.Group.Template.Choice.Pinned():
		return refuse("a refresh cannot roll back while the group follows %s; pin it to a version", f.Group.Template.Choice)
	}
	return pass
}
