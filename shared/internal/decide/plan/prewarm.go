package plan

import (
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// PreWarm plans for an event on an instance or a volume. It never lowers anything; the error says why
// there is nothing to do.
func PreWarm(in Input, event settings.Event) (casefile.Plan, error) {
	var p casefile.Plan
	volume, isVolume := in.Volume(resource.ID(event.Resource))
	want := ioRates{float64(event.IOPS), resource.MiBps(event.ThroughputMiBps).BytesPerSecond()}
	switch {
	case isVolume && provides(volume.Spec, want):
		return p, fmt.Errorf("it is already %s", volume.Spec)
	case isVolume:
		options := volumeOptions{volume: volume, prices: in.Prices}
		spec := options.spec(volume.Spec.Type, want, volume.Spec.Size)
		if !provides(spec, want) {
			return p, fmt.Errorf("the most that it can be given at its size is %s; ask for no more, or grow it", spec)
		}
		p = casefile.Plan{
			Action: settings.ModifyVolume, Before: options.option(volume.Spec), After: options.option(spec),
		}
		p.Summary = volumeSummary(p)
		if instanceMax := in.volumeOptions(volume).instanceMax; want.within(instanceMax) != want {
			p.Notes = append(p.Notes, fmt.Sprintf("%s cannot use all of that", in.Instance.Type))
		}
	case !in.Type.Burstable:
		return p, fmt.Errorf("%s is not a burstable type, so it has no credit mode", in.Instance.Type)
	case in.Instance.CreditMode == resource.Unlimited:
		return p, fmt.Errorf("it is already %s", in.Instance.Config())
	default:
		p = in.unlimitedAsAsked()
		p.Summary = fmt.Sprintf("switch to unlimited credits with no downtime, adding at most %s a month", p.AddedUSD())
	}
	return in.forEvent(p, event), nil
}

// PreWarmGroup plans a higher minimum, priced as members of one type.
func PreWarmGroup(
	prices catalog.Prices, group resource.Group, like resource.TypeName, event settings.Event,
) (casefile.Plan, error) {
	hourly, priced := prices.Hourly(like)
	switch {
	case event.Minimum <= group.Min:
		return casefile.Plan{}, fmt.Errorf("its minimum is already %d", group.Min)
	case event.Minimum > group.Max:
		return casefile.Plan{}, fmt.Errorf("a minimum of %d is above its maximum of %d, which burstguard never raises",
			event.Minimum, group.Max)
	case !priced:
		return casefile.Plan{}, fmt.Errorf("its members' type %q has no known price, so the budget cannot be checked",
			like)
	}
	option := func(least int) casefile.Option {
		monthly := (hourly * resource.HoursPerMonth * resource.USD(max(least, group.Desired))).Cents()
		config := resource.Config{Size: resource.GroupSize{Min: least, Max: group.Max}}
		relief := casefile.Relief{DiscountPct: prices.DiscountPct}
		return casefile.Option{Config: config, MonthlyUSD: monthly, WorstCaseUSD: monthly, Relief: relief}
	}
	p := casefile.Plan{Action: casefile.SetMinimum, Before: option(group.Min), After: option(event.Minimum)}
	p.Summary = fmt.Sprintf("raise the minimum from %d to %d, %s",
		group.Min, event.Minimum, priceChange(p.Before, p.After))
	p.Notes = []string{"afterwards only the minimum is put back, and the group's own policies scale it in"}
	return Input{Market: Market{Prices: prices}}.forEvent(p, event), nil
}

// forEvent has the budget hold only what the event costs.
func (in Input) forEvent(p casefile.Plan, event settings.Event) casefile.Plan {
	p.EventUSD = EventUSD(p, event)
	p.Summary += fmt.Sprintf(", from %s until %s, which comes to at most %s",
		event.RaiseAt().UTC().Format(time.RFC3339), event.Until.UTC().Format(time.RFC3339), p.EventUSD)
	in.disclosePrices(&p)
	return p
}

// LoadFits reports whether the last hour's load, if there was any, would have done on the configuration
// from before an event.
func LoadFits(in Input, id resource.ID, before resource.Config) bool {
	in = in.between(in.Now.Add(-time.Hour), in.Now)
	return in.Instance == nil || in.Use(id).Covered() == 0 || in.sustains(id, before)
}

// Continues reports whether an event asks for the same as one that is in place, for longer and with no gap.
func Continues(held, next settings.Event) bool {
	same := held.Resource == next.Resource && held.IOPS == next.IOPS && held.ThroughputMiBps == next.ThroughputMiBps &&
		held.Minimum == next.Minimum
	return same && !next.RaiseAt().After(held.Until) && next.Until.After(held.Until)
}

// EventUSD is the most that a plan costs over an event, where that is less than a month of it.
func EventUSD(p casefile.Plan, event settings.Event) resource.USD {
	p.EventUSD = 0
	share := min(event.Until.Sub(event.RaiseAt()).Hours()/resource.HoursPerMonth, 1)
	return max((p.AddedUSD() * resource.USD(share)).Cents(), 0.01)
}
