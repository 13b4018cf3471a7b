package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	watchAgain = 15 * time.Minute
	// adviceAgain is for what can only ever end in advice, which is not worth the metric reads of a close watch.
	adviceAgain = 8 * time.Hour
)

// forInstanceLimit answers a limit of the instance itself, which nothing online lifts.
func (in Input) forInstanceLimit(r diagnose.Reading) Result {
	d := in.demand(r)
	s := in.search(d)
	binding := d.of(r.Limit)
	if r.Limit == settings.CPUCredits { // unlimited is switched off or refused, so only a fixed type lifts it
		binding = &d.cpu
		binding.demand(r.Wanted)
	}
	before := s.option(in.Instance.Config())
	var batch *job
	if in.isBatch(r.Resource) {
		var instead *Result
		batch, instead = in.job(r, before, settings.Resize)
		if instead != nil {
			return *instead
		}
		binding.job = batch
	}
	if r.Limit == settings.CPUCeiling && r.Pressed && (batch == nil || batch.soFar > 0) {
		s.pricing = bucket.Load{{Duration: resource.Day, Rate: r.Wanted}}
	}
	holding, lost := s.cheapest()
	if len(holding) == 0 {
		result := advice(before, "%s", s.whyNoneHolds())
		result.Plan.Others = lost
		return result
	}
	p := s.resize(in.previousFirst(s, holding), lost, holding[0].WeighedUSD()*fallbackPremium)
	p.Summary = fmt.Sprintf("resize to %s, the cheapest that carries the load, %s",
		p.After.Config, priceChange(p.Before, p.After))
	if p.After.Config.Type == in.Instance.Type {
		p.Summary = fmt.Sprintf("stop and reweight the bandwidth as %s, %s",
			p.After.Config, priceChange(p.Before, p.After))
	}
	if len(r.ForVolumes) > 0 {
		in.tieToRaises(&p, r.ForVolumes)
	}
	if r.Estimated {
		p.Notes = append(p.Notes, "the size of the network bucket is an estimate")
	}
	if batch != nil {
		batch.describe(&p, func(config resource.Config) bucket.Bucket { return in.limitOf(config, r.Limit) })
	}
	if !r.Lasting && !in.Forced && batch == nil {
		return notWorthAStop(r, p)
	}
	return Result{Plan: p, Ready: true}
}

// notWorthAStop keeps watching a limit that has not bound for long. One that is met day after day gets advice.
func notWorthAStop(r diagnose.Reading, p casefile.Plan) Result {
	again := watchAgain
	if r.FillsAnyCPU() {
		again = adviceAgain
	}
	if r.Recurring == "" {
		p.Summary = "it has not gone on long enough to be worth a stop; if it does, " + p.Summary
		return Result{Plan: p, Again: again}
	}
	p.Action, p.Fallbacks, p.Others = casefile.Advise, nil, slices.Concat(p.Fallbacks, p.Others)
	p.Summary = fmt.Sprintf("leave it as it is: %s, but too briefly each day to be worth a stop; "+
		"if those times matter, %s", r.Recurring, p.Summary)
	return Result{Plan: p, Ready: true, CanWait: true, Again: again}
}

// tieToRaises leaves a resize that only makes room for volumes as advice, unless they can then be raised.
func (in Input) tieToRaises(p *casefile.Plan, volumes []resource.ID) {
	obstacle := in.whyResizeGainsNothing(*p, volumes)
	if obstacle == "" {
		p.Notes = append(p.Notes, "the volumes are raised after the resize, which costs more on top")
		return
	}
	p.Action, p.Fallbacks = casefile.Advise, nil
	p.Summary = fmt.Sprintf("a larger type alone would gain nothing, and burstguard cannot raise the volumes (%s); "+
		"if you do, %s", obstacle, p.Summary)
}

// whyNoneHolds tells a load that is too large for any type from one whose types the settings bar.
func (s search) whyNoneHolds() string {
	const tooLarge = "no compatible type carries this load; spread it over more instances"
	if allowed := s.settings.InstanceTypes; slices.Contains(allowed.Allow, "*") && len(allowed.Deny) == 0 {
		return tooLarge
	}
	anyType := *s.settings
	anyType.InstanceTypes.Allow, anyType.InstanceTypes.Deny = []string{"*"}, nil
	s.settings = &anyType
	if holding, _ := s.cheapest(); len(holding) > 0 {
		return fmt.Sprintf("no type that instance_types allows carries this load; %s would", holding[0].Config)
	}
	return tooLarge
}

// previousFirst keeps an earlier choice that still holds, so that an approval does not lapse over a few cents.
func (in Input) previousFirst(s search, holding []casefile.Option) []casefile.Option {
	spec, known := in.spec(in.PreviousTarget.Type)
	if !known || s.demand.tooSmall(&spec) || s.demand.shortfall(&spec, in.PreviousTarget.Weighting) != "" {
		return holding
	}
	isPrevious := func(o casefile.Option) bool { return o.Config == in.PreviousTarget }
	others := slices.DeleteFunc(slices.Clone(holding), isPrevious)
	return append([]casefile.Option{s.option(in.PreviousTarget)}, others...)
}

func (m Market) spec(name resource.TypeName) (resource.InstanceType, bool) {
	i := slices.IndexFunc(m.Types, func(t resource.InstanceType) bool { return t.Name == name })
	if i < 0 {
		return resource.InstanceType{}, false
	}
	return m.Types[i], true
}

func (m Market) limitOf(config resource.Config, limit settings.Limit) bucket.Bucket {
	spec, _ := m.spec(config.Type)
	limits := catalog.LimitsOfInstance(spec, config.Weighting)
	switch limit {
	case settings.InstanceEBSIOPS:
		return limits.EBSIOPS
	case settings.InstanceEBSThroughput:
		return limits.EBSBytes
	case settings.NetworkIn, settings.NetworkOut:
		return limits.Network
	}
	if cpu, ok := bucket.CPUFor(string(config.Type)); ok && config.CreditMode == resource.Standard {
		return cpu.Bucket()
	}
	return limits.CPU
}
