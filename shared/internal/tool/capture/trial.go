package capture

import (
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/settings"
)

// trial lets burstguard do what a team that trusts it would. Under the defaults it would only observe.
const trial = `
mode: auto
windows: ["Sun 02:00-04:00 UTC"]
actions: {right-size: observe, modify-database: auto}
rights:
  target_groups: ["arn:aws:elasticloadbalancing:*:*:targetgroup/*"]
  kms_keys: ["arn:aws:kms:*:*:key/*"]
  launch_templates: ["arn:aws:ec2:*:*:launch-template/*"]
`

// TrialSettings are those of a capture that is given none.
func TrialSettings() *settings.Settings {
	s, err := settings.Parse("trial", []byte(trial))
	if err != nil {
		panic("the built-in settings are invalid: " + err.Error())
	}
	return s
}

func (c *Capture) enrolment() settings.Mode {
	switch {
	case c.options.Enroll != nil:
		return *c.options.Enroll
	case c.names.anyEnrolled:
		return ""
	}
	return settings.Auto
}

// declareChecks adds the health alarms that tags name and the documents that policies do, as ones that pass. Without
// them every stop that they guard would be refused.
func (c *Capture) declareChecks() {
	declare := func(id resource.ID, tags resource.Tags) {
		const longestName = 255
		name := tags[settings.TagHealthAlarm]
		taken := slices.ContainsFunc(c.out.Alarms, func(a scenario.Alarm) bool { return a.Name == name })
		if name != "" && len(name) <= longestName && !taken {
			c.out.Alarms = append(c.out.Alarms, scenario.Alarm{Name: name, HealthOf: id})
		}
	}
	for _, g := range c.out.Groups {
		declare(resource.GroupID(g.Name), g.Tags)
	}
	for i := range c.out.Instances {
		declare(c.out.Instances[i].ID, c.out.Instances[i].Tags)
	}
	for _, policy := range c.out.Settings.Policies {
		name := policy.VetoDocument
		taken := slices.ContainsFunc(c.out.Documents, func(d scenario.Document) bool { return d.Name == name })
		alone := scenario.Scenario{Documents: []scenario.Document{{Name: name}}}
		if name != "" && !taken && c.fits("the veto document "+name, alone) {
			c.out.Documents = append(c.out.Documents, alone.Documents...)
		}
	}
}
