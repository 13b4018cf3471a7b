package triage

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/family/asg"
	"github.com/burstguard/burstguard/shared/internal/input/trigger"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

// poolEvery keeps each of a group's members from reading the metrics of all the others.
const poolEvery = 30 * time.Minute

// groupOf reads a member's group, once in a run of looks.
func (t Triage) groupOf(ctx context.Context, member *resource.Instance) (group resource.Group, err error) {
	group, read := t.groups[member.Group()]
	if read {
		return group, nil
	}
	group, err = t.ASG.Group(ctx, member.Group())
	if err == nil {
		t.groups[member.Group()] = group
	}
	return group, err
}

// openGroupCase opens the group's case for a member's finding, so that new members are launched without the trouble.
func (t Triage) openGroupCase(
	ctx context.Context, in observe.Examined, reading diagnose.Reading, own plan.Result, origin casefile.Origin,
) error {
	needsStop := plan.NeedsStop(reading)
	if !needsStop && (!own.Ready || own.Plan.Action == casefile.Advise) {
		return nil
	}
	group, err := t.groupOf(ctx, in.Instance)
	if errors.Is(err, observe.ErrGone) || group.Tags[settings.TagMode] == string(settings.Off) {
		return nil
	}
	if err != nil {
		return err
	}
	if template := group.Template; template.ID != "" && !group.Mixed && template.Type != in.Instance.Type {
		return nil // the member is a leftover of an older version, and says nothing of what is launched now
	}
	if due, err := t.watchGroup(ctx, group.ID, reading, needsStop); !due || err != nil {
		return err
	}
	if needsStop {
		if err := t.asGroup(ctx, &in, group, diagnose.HistorySpan); err != nil {
			return err
		}
		own = in.Plan(reading)
		if !own.Ready {
			return nil
		}
	}
	c, differs := t.groupCase(in, newCase(in, reading.Resource, reading.Finding, own.Plan, origin), group)
	if !differs {
		return nil
	}
	if err := t.openOnGroup(ctx, c, group); err != nil {
		return err
	}
	return t.openNextBestOfGroup(ctx, in, reading, c, group)
}

// asGroup gives a member that has its market the whole group's load, and the prices of changing all members together.
func (t Triage) asGroup(ctx context.Context, in *observe.Examined, group resource.Group, span time.Duration) error {
	err := t.ASG.Pool(ctx, &in.Observation, group, span)
	if err == nil {
		in.Prices, err = t.EC2.PricesOfGroup(ctx, group, *in.Instance, nil)
	}
	return err
}

// openOnGroup opens a change to a group's template, with a refresh of its members where that is allowed.
func (t Triage) openOnGroup(ctx context.Context, c *casefile.Case, group resource.Group) error {
	if t.mayRefresh(c.Plan, group) {
		c.Plan, c.Action = plan.WithInstanceRefresh(c.Plan), settings.RefreshGroup
	}
	return t.open(ctx, c, group.Tags)
}

// watchGroup puts the group on patrol's list, so that its budget is freed once it is gone, and reports whether it is
// time to plan for it.
func (t Triage) watchGroup(
	ctx context.Context, id resource.ID, reading diagnose.Reading, pooling bool,
) (due bool, err error) {
	err = t.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		record, err := tx.Record(id)
		if err != nil {
			return err
		}
		topic := "pooled for " + string(reading.Limit)
		due = !t.Now().Before(record.SuppressedUntil[topic])
		if due && pooling {
			record.Suppress(topic, t.Now(), poolEvery)
		}
		watch, err := tx.Watch(id)
		if err == nil && (watch.Retired || watch.LookAt.IsZero()) {
			watch.Retired, watch.LookAt = false, t.Now().Add(forecastEvery)
		}
		return err
	})
	return due, err
}

// groupCase turns a member's case into its group's.
func (t Triage) groupCase(in observe.Examined, c *casefile.Case, group resource.Group) (*casefile.Case, bool) {
	p, differs := plan.ForGroup(in.Input, c.Resource, c.Plan, group)
	plan.AddGroupEdits(&p, in.Input, group, asg.Places())
	c.Resource, c.Subject, c.Device, c.SubjectTags = group.ID, group.ID, "", nil
	c.Action, c.Plan, c.Follows = p.Action, p, ""
	return c, differs
}

// mayRefresh is only for a change of type, since members get every other fix online.
func (t Triage) mayRefresh(p casefile.Plan, group resource.Group) bool {
	changesType := p.Action == settings.UpdateTemplate && p.After.Config.Type != p.Before.Config.Type
	return changesType && t.Settings.Refreshes() && group.Template.Choice.Pinned() &&
		t.Settings.TermsFor(group.Tags).ModeFor(settings.RefreshGroup).Changes()
}

// requestedOfGroup answers a manual event on a group by way of one of its members.
func (t Triage) requestedOfGroup(ctx context.Context, event trigger.Trigger) (*casefile.Case, string, error) {
	group, err := t.ASG.Group(ctx, event.Resources[0])
	if err != nil {
		return nil, "", err
	}
	if len(group.Members) == 0 {
		return nil, "the group has no members to plan from", nil
	}
	if event.Target.Volume != (resource.VolumeSpec{}) {
		return nil, "a group's target is an instance type; its volumes follow the fixes made to its members'", nil
	}
	in, err := t.examineOnRequest(ctx, group.Members[0].ID)
	if err == nil {
		err = t.asGroup(ctx, &in, group, diagnose.HistorySpan)
	}
	if err != nil {
		return nil, "", err
	}
	asked := event.Action
	event.Resources, event.Action = []resource.ID{in.Subject}, ""
	if event.Target.InstanceType != "" {
		event.Action = settings.Resize
	}
	c, whyNot := manualCase(in, event)
	if c == nil {
		return nil, whyNot, nil
	}
	c, differs := t.groupCase(in, c, group)
	if !differs {
		return nil, fmt.Sprintf("the group already launches %s", group.Config("")), nil
	}
	refresh := asked == settings.RefreshGroup || (asked == "" && t.mayRefresh(c.Plan, group))
	if c.Action == settings.UpdateTemplate && refresh {
		c.Plan, c.Action = plan.WithInstanceRefresh(c.Plan), settings.RefreshGroup
	}
	return c, "", nil
}
