// Package ec2 is the pure half of the family of instances: their rules and their guards.
package ec2

import (
	"maps"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Rules diagnose and plan an instance together with its volumes, since a volume's I/O also passes the instance's
// limits. They also read the gateways that an instance's traffic passes.
type Rules struct{}

// Kinds implements family.Rules.
func (Rules) Kinds() []resource.Kind {
	return []resource.Kind{resource.KindInstance, resource.KindVolume, resource.KindNATGateway, resource.KindVPN}
}

// Alarms implements family.Rules.
func (Rules) Alarms(
	o diagnose.Observation, t diagnose.Thresholds, watched func(resource.ID) bool,
) []resource.AlarmRule {
	var rules []resource.AlarmRule
	if o.Instance != nil && watched(o.Subject) {
		rules = t.InstanceAlarms(*o.Instance, o.Type, o.Volumes)
	}
	for _, volume := range o.Volumes {
		if watched(volume.ID) {
			rules = append(rules, t.VolumeAlarms(volume)...)
		}
	}
	diagnose.BoundByInstance(rules, o)
	diagnose.AddExceededChecks(rules, o)
	return rules
}

// Probes implements family.Rules.
func (Rules) Probes(o diagnose.Observation) (history, recent []resource.Probe) {
	if o.Instance != nil && !o.InUse() {
		return nil, nil
	}
	return diagnose.Probes(o, o.Agent)
}

// Diagnose implements family.Rules.
func (Rules) Diagnose(o diagnose.Observation) diagnose.Diagnosis { return diagnose.Diagnose(o) }

// Plan implements family.Rules.
func (Rules) Plan(in plan.Input, r diagnose.Reading) plan.Result { return plan.For(in, r) }

// Order implements family.Rules.
func (Rules) Order(in plan.Input, id resource.ID, a settings.Action, target resource.Config) (casefile.Plan, error) {
	p, err := plan.Order(in, id, a, target)
	if err == nil {
		plan.WarnOfUnusable(in, &p)
	}
	return p, err
}

// Downsize implements family.Rules.
func (Rules) Downsize(in plan.Input, id resource.ID) plan.Reduction { return plan.Downsize(in, id) }

// AddEdits implements family.Rules.
func (Rules) AddEdits(p *casefile.Plan, in plan.Input, id resource.ID) {
	volume, _ := in.Volume(id)
	tags, code := in.Tags(id), in.Settings.Code
	// A volume that is declared inside its instance often has none of the code's tags.
	instanceTags := in.Tags(in.Subject)
	inherits := id.Kind() == resource.KindVolume && guard.ManagedBy(tags, code) == ""
	if inherits && guard.ManagedBy(instanceTags, code) != "" {
		tags = maps.Clone(instanceTags)
		delete(tags, "aws:cloudformation:logical-id") // it names the instance
	}
	plan.AddEdits(p, id, tags, volume.Device, code, Places())
}

// Verify implements family.Rules.
func (Rules) Verify(o diagnose.Observation, c *casefile.Case, since time.Time) (diagnose.Effect, string) {
	return diagnose.Verify(o, c, since)
}
