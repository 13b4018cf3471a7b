package patrol

import (
	"context"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/aws/alarms"
	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/input/trigger"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// pins tell which of patrol's alarms the user has built on: a composite alarm or a mute rule names them. Each list is
// read at its first use.
type pins struct {
	alarms alarms.Client
	// children are the alarms that composites name.
	children                map[string]bool
	askedForRules, haveRule bool
}

// hold reports whether an alarm has to stay, however far its limit is.
func (p *pins) hold(ctx context.Context, alarm string) (bool, error) {
	if p.children == nil {
		composites, err := p.alarms.Composites(ctx)
		if err != nil {
			return false, err
		}
		p.children = map[string]bool{}
		for _, composite := range composites {
			for _, child := range trigger.RuleChildren(composite.Rule) {
				p.children[child] = true
			}
		}
	}
	if p.children[alarm] {
		return true, nil
	}
	if haveRule, err := p.anyMuteRule(ctx); !haveRule || err != nil {
		return false, err
	}
	return p.alarms.HasMuteRule(ctx, alarm)
}

// anyMuteRule reports whether the account has a mute rule that is in force or scheduled.
func (p *pins) anyMuteRule(ctx context.Context) (bool, error) {
	if !p.askedForRules {
		haveRule, err := p.alarms.HasMuteRule(ctx, "")
		if err != nil {
			return false, err
		}
		p.askedForRules, p.haveRule = true, haveRule
	}
	return p.haveRule, nil
}

// respectMutes sees to it that a new alarm does not get round a mute. A muted resource is given none. If there are mute
// rules, any other gets its alarm now, ahead of the look, since CloudWatch tells only of an alarm that exists whether a
// rule covers it. Without them the look need not wait.
func (c *checks) respectMutes(ctx context.Context, d *checkDue) error {
	for _, rule := range d.bare {
		i := slices.Index(d.is.Alarmed, rule.Name)
		if i < 0 {
			continue
		}
		haveRule, err := c.pins.anyMuteRule(ctx)
		if err != nil {
			return err
		}
		switch muted, err := c.mutes.isMuted(ctx, rule.Probes[0].Resource); {
		case err != nil:
			return err
		case muted:
			d.is.Alarmed = slices.Delete(d.is.Alarmed, i, i+1)
		case haveRule && d.near && !pace.OutOfTime(ctx):
			if err := c.makeAlarm(ctx, c.asKept(rule)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *checks) makeAlarm(ctx context.Context, rule resource.AlarmRule) error {
	c.Paces.Alarms.Wait(ctx, 1)
	if err := c.Alarms.Put(ctx, rule, false); err != nil {
		return err
	}
	c.made = append(c.made, resource.Alarm{
		Name: rule.Name, Description: rule.Description, Threshold: rule.Threshold,
		Resources: []resource.ID{rule.Probes[0].Resource},
	})
	return nil
}
