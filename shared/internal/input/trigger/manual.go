package trigger

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/input/typo"
	"github.com/burstguard/burstguard/shared/internal/model/lazy"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// The source and detail types of manual events.
const (
	ManualSource       = "burstguard.manual"
	DetailRemediate    = "Remediate"
	DetailSweep        = "Sweep"
	DetailRequestQuota = "Request Quota"
	DetailPrewarm      = "Prewarm"
)

// remedies lists the actions that Remediate takes for each kind of resource. A target implies the first.
var remedies = map[resource.Kind][]settings.Action{
	resource.KindInstance:   {settings.Resize, settings.Unlimited, settings.RightSize, settings.StepDown},
	resource.KindVolume:     {settings.ModifyVolume, settings.RightSize, settings.StepDown},
	resource.KindGroup:      {settings.UpdateTemplate, settings.RefreshGroup},
	resource.KindNATGateway: nil,
	resource.KindVPN:        nil,
}

func remediesFor(kind resource.Kind) (actions []settings.Action, remediable bool) {
	if !kind.IsStandalone() {
		actions, remediable = remedies[kind]
		return actions, remediable
	}
	if own := settings.ActionsOn(string(kind)); len(own) > 0 {
		return append(own, settings.RightSize, settings.StepDown), true
	}
	return nil, true
}

var (
	serviceCode = lazy.Regexp(`^[a-zA-Z][a-zA-Z0-9-]{1,63}$`)
	quotaCode   = lazy.Regexp(`^L-[0-9A-Z]{8}$`)
)

// decodeManual is strict because a misspelt key would otherwise widen or change what a person asked for.
func decodeManual(t Trigger, e event) (Trigger, error) {
	t.DryRun = true
	detail := []byte("{}")
	if present(e.Detail) {
		detail = e.Detail
	}
	var err error
	switch e.Type {
	case DetailRemediate:
		t.Kind = Remediate
		err = t.readRemediate(detail)
	case DetailSweep:
		t.Kind = Sweep
		err = unmarshalStrict(detail, fields{"dry_run": &t.DryRun})
	case DetailRequestQuota:
		t.Kind = RequestQuota
		err = t.readQuotaRequest(detail)
	case DetailPrewarm:
		t.Kind = Prewarm
		err = t.readPrewarm(detail)
	default:
		return t, fmt.Errorf("not a detail type of %s; %s", ManualSource,
			typo.Choices(e.Type, []string{DetailRemediate, DetailSweep, DetailRequestQuota, DetailPrewarm}))
	}
	if err != nil {
		return t, fmt.Errorf("detail: %w", err)
	}
	return t, nil
}

func (t *Trigger) readRemediate(detail []byte) error {
	var name string
	var target json.RawMessage
	keys := fields{"resource": &name, "action": &t.Action, "target": &target, "dry_run": &t.DryRun}
	if err := unmarshalStrict(detail, keys); err != nil {
		return err
	}
	if err := t.Target.readFor(resource.ID(name), target); err != nil {
		return err
	}
	if name == "" {
		return errors.New(`resource is missing; write {"resource": "i-0123456789abcdef0"}`)
	}
	id, err := resource.ParseID(name)
	if err != nil {
		return fmt.Errorf("resource: %w", err)
	}
	t.Resources = []resource.ID{id}
	actions, remediable := remediesFor(id.Kind())
	switch hasTarget := t.Target != (Target{}); {
	case !remediable:
		return fmt.Errorf("resource: %s has no limit to fix; name %s, or send %s",
			id, resource.OrStandalone("an instance", "a volume", "asg/NAME"), DetailSweep)
	case t.Action == "" && !hasTarget:
		return nil
	case len(actions) == 0:
		return fmt.Errorf("%s only gets advice; leave out action and target", id)
	case t.Action != "" && !slices.Contains(actions, t.Action):
		return fmt.Errorf("action %.60q does not fit the %s %s; %s",
			t.Action, id.Kind(), id, typo.Choices(t.Action, actions))
	case !hasTarget:
		return nil
	case t.Action == settings.Unlimited || t.Action == settings.RefreshGroup || t.Action.Lowers():
		return fmt.Errorf("action %s takes no target; leave it out", t.Action)
	case !id.Kind().IsStandalone() && (id.Kind() == resource.KindVolume) != (t.Target.InstanceType == ""):
		return fmt.Errorf(`the target does not fit the %s %s; `+
			`an instance or group takes one like "m5.large", a volume one like "gp3"`, id.Kind(), id)
	}
	if t.Target.Standalone.Database.Class != "" {
		t.Action = cmp.Or(t.Action, settings.ResizeDatabase)
	}
	t.Action = cmp.Or(t.Action, actions[0])
	return nil
}

func (t *Trigger) readQuotaRequest(detail []byte) error {
	keys := fields{"service": &t.Service, "code": &t.Code, "value": &t.Value, "dry_run": &t.DryRun}
	switch err := unmarshalStrict(detail, keys); {
	case err != nil:
		return err
	case !serviceCode().MatchString(t.Service):
		return fmt.Errorf("service is %.60q; give a service code such as ec2", t.Service)
	case !quotaCode().MatchString(t.Code):
		return fmt.Errorf("code is %.60q; give a quota code such as L-1216C47A", t.Code)
	case t.Value <= 0:
		return errors.New("value must be the quota to ask for, a number above zero")
	}
	return nil
}

func (t *Trigger) readPrewarm(detail []byte) error {
	var e settings.Event
	var from, until string
	err := unmarshalStrict(detail, fields{
		"resource": &e.Resource, "from": &from, "until": &until, "lead": &e.Lead, "dry_run": &t.DryRun,
		"iops": &e.IOPS, "throughput_mibps": &e.ThroughputMiBps, "minimum": &e.Minimum,
	})
	if err != nil {
		return err
	}
	if e.From, err = firstTime(from); err != nil {
		return fmt.Errorf("from: %w", err)
	}
	if e.Until, err = firstTime(until); err != nil {
		return fmt.Errorf("until: %w", err)
	}
	t.Event, t.Resources = &e, []resource.ID{resource.ID(e.Resource)}
	return e.Validate()
}
