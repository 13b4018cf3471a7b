package patrol

import (
	"context"

	"github.com/burstguard/burstguard/shared/internal/aws/alarms"
	"github.com/burstguard/burstguard/shared/internal/input/trigger"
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
