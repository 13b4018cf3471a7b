package plan

import (
	"cmp"
	"fmt"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Order plans a change that a person chose. The parts of a volume's target that are zero stay as good as they are.
// Whether the change is safe is for the guards to say; the error is for an order that means nothing.
func Order(in Input, id resource.ID, action settings.Action, target resource.Config) (casefile.Plan, error) {
	var p casefile.Plan
	volume, isVolume := in.Volume(id)
	switch {
	case action == settings.ModifyVolume && isVolume:
		p = in.orderVolume(volume, target.Volume)
	case action == settings.Unlimited && in.Instance != nil && in.Type.Burstable:
		p = in.unlimitedAsAsked()
	case action == settings.Unlimited && in.Instance != nil:
		return p, fmt.Errorf("%s is not a burstable type, so it has no credit mode", in.Instance.Type)
	case action == settings.Resize && in.Instance != nil && target.Type != "":
		var err error
		p, err = in.orderResize(target.Type)
		if err != nil {
			return p, err
		}
	default:
		return p, fmt.Errorf("no finding calls for %s, and the event names no target", action)
	}
	if p.After.Config == p.Before.Config {
		return p, fmt.Errorf("it is already %s", p.Before.Config)
	}
	in.disclosePrices(&p)
	return p, nil
}

func (in Input) orderResize(name resource.TypeName) (casefile.Plan, error) {
	spec, known := in.spec(name)
	if !known {
		return casefile.Plan{}, fmt.Errorf("EC2 has no type %s in this region", name)
	}
	if _, priced := in.Prices.Hourly(name); !priced {
		return casefile.Plan{}, fmt.Errorf("%s has no known price, so the budget cannot be checked", name)
	}
	s := in.search(in.demand(diagnose.Reading{}))
	p := casefile.Plan{
		Action: settings.Resize, Before: s.option(in.Instance.Config()), After: s.option(s.configAs(&spec)),
	}
	p.Summary = fmt.Sprintf("resize to %s as asked, %s", p.After.Config, priceChange(p.Before, p.After))
	if reason := s.demand.shortfall(&spec, in.Instance.Weighting); reason != "" {
		p.Notes = append(p.Notes, fmt.Sprintf("%s %s", name, reason))
	}
	if s.demand.tooSmall(&spec) {
		p.Notes = append(p.Notes, fmt.Sprintf("%s has fewer vCPUs or less memory than the metrics can vouch for", name))
	}
	s.caveats(&p)
	return p, nil
}

func (in Input) orderVolume(volume resource.Volume, target resource.VolumeSpec) casefile.Plan {
	options, from := in.volumeOptions(volume), volume.Spec
	options.instanceMax = ioRates{}
	kind, size := cmp.Or(target.Type, from.Type), cmp.Or(target.Size, from.Size)
	if target.Type == "" && !kind.Provisioned() && (target.Size == 0 || target.IOPS > 0 || target.Throughput > 0) {
		kind = resource.GP3
	}
	spec := resource.VolumeSpec{Type: kind, Size: size}
	want := ioRates{float64(target.IOPS), target.Throughput.BytesPerSecond()}
	switch {
	case kind == resource.GP3:
		spec = options.gp3(want, size)
		spec.IOPS, spec.Throughput = cmp.Or(target.IOPS, spec.IOPS), cmp.Or(target.Throughput, spec.Throughput)
	case kind.Provisioned():
		spec = options.provisioned(kind, want, size)
		spec.IOPS = cmp.Or(target.IOPS, spec.IOPS)
	}
	p := casefile.Plan{Action: settings.ModifyVolume, Before: options.option(from), After: options.option(spec)}
	p.Summary = fmt.Sprintf("change to %s as asked, with no downtime, %s", spec, priceChange(p.Before, p.After))
	return p
}

// Undo is the plan that takes a change back. A volume keeps any growth.
func Undo(done casefile.Plan, landed resource.Config) casefile.Plan {
	p := casefile.Plan{Action: done.Action, Before: done.After, After: done.Before, Members: done.Members}
	for _, target := range done.Targets() {
		if target.Config == landed {
			p.Before = target
		}
	}
	p.Before.Lost, p.Before.StrandedUSD = "", 0
	p.After.Config.Volume.Size = landed.Volume.Size
	p.After.Config.Database.Storage.Size = landed.Database.Storage.Size
	if p.After.Config.Stopped != landed.Stopped {
		p.Summary = "start it again, " + priceChange(p.Before, p.After)
		return p
	}
	p.Summary = fmt.Sprintf("go back to %s, %s", p.After.Config, priceChange(p.Before, p.After))
	return p
}
