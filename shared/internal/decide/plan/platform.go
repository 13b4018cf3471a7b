package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// platformChoice is what a search knows of the CPU makers and hypervisors that an instance can run on.
type platformChoice struct {
	trust guard.Trust
	// previousTarget was decided earlier. It stays a candidate on any platform, and the guard checks it.
	previousTarget resource.TypeName
	// forSaving means that no limit presses, so a type is of use only if it is cheaper.
	forSaving bool
	// settled means that burstguard chose the present type, so another platform has already been passed over.
	settled bool

	// These are what the instance has been rolled back from.
	unfitFamilies []string
	unfitMakers   []resource.Maker
	unfitNitro    bool
}

// OnAnyPlatform is the settings for a report that changes nothing, and so recommends the cheapest type of any maker.
func OnAnyPlatform(s *settings.Settings) *settings.Settings {
	open := *s
	open.InstanceTypes.AnyCPUMaker, open.InstanceTypes.XenToNitroUnchecked = true, true
	return &open
}

func (in Input) platformChoice() platformChoice {
	record, ofGroup := in.typeRecord()
	unchecked := guard.TrustUnchecked(in.Settings.InstanceTypes, record.Changes)
	choice := platformChoice{
		trust:          unchecked,
		previousTarget: in.PreviousTarget.Type,
		forSaving:      !slices.ContainsFunc(in.Diagnosis, pressesInstance),
		unfitFamilies:  record.Unfit,
		settled: slices.ContainsFunc(record.Changes, func(c casefile.Change) bool {
			return c.Before.Type != c.After.Type && c.After.Type == in.Instance.Type
		}),
	}
	hasAlarm := !ofGroup && in.Instance.Tags[settings.TagHealthAlarm] != ""
	checked := in.Instance.State == resource.Running && (hasAlarm || in.Instance.HealthChecked)
	if backtest := in.Instance.ID == ""; backtest || checked {
		choice.trust = guard.FullTrust()
	}
	for _, family := range record.Unfit {
		if maker := resource.MakerOf(family); maker != in.Instance.Type.Maker() && !unchecked.RanOn(maker) {
			choice.unfitMakers = append(choice.unfitMakers, maker)
		}
		leftXen := func(t resource.InstanceType) bool { return t.Name.Family() == family && in.Type.LeavesXen(&t) }
		choice.unfitNitro = choice.unfitNitro || slices.ContainsFunc(in.Types, leftXen)
	}
	return choice
}

// typeRecord is the record of whatever decides the instance's type: its group, if it stands for one, or else itself.
func (in Input) typeRecord() (record *casefile.Record, ofGroup bool) {
	for id, record := range in.Records {
		if id.Kind() == resource.KindGroup && record != nil {
			return record, true
		}
	}
	return in.Record(in.Instance.ID), in.Instance.Group() != ""
}

func pressesInstance(r diagnose.Reading) bool {
	return r.Resource.Kind() == resource.KindInstance && (r.Binds() || r.Status == casefile.Draining)
}

// failedBefore takes one rollback from a maker, or from Nitro, to stand for all its families: each try is two stops.
func (c platformChoice) failedBefore(t *resource.InstanceType) bool {
	if len(c.unfitFamilies) == 0 { // the others follow from these
		return false
	}
	return slices.Contains(c.unfitFamilies, t.Name.Family()) ||
		slices.Contains(c.unfitFamilies, string(t.Name)) || // a group that failed within its own family names the type
		slices.Contains(c.unfitMakers, t.Name.Maker()) ||
		(c.unfitNitro && !t.Xen())
}

// candidates lists the compatible configurations that may run unattended, cheapest first. If none of them would do, it
// lists those on other platforms too, and the guard asks a person.
func (s search) candidates() []*typeCandidate {
	all := s.compatible()
	trusted := slices.DeleteFunc(slices.Clone(all), func(c *typeCandidate) bool {
		return c.spec.Name != s.platform.previousTarget && !s.platform.trust.Covers(&s.current, c.spec)
	})
	if len(trusted) == len(all) || (s.platform.forSaving && s.platform.settled) || s.anyWouldDo(trusted) {
		return trusted
	}
	return all
}

// anyWouldDo reports whether a candidate holds at a price that the case could accept.
func (s search) anyWouldDo(candidates []*typeCandidate) bool {
	before := s.option(s.instance.Config())
	most := before.TrueWorstUSD() + resource.USD(s.settings.Limits.PerChangeUSD)
	if s.platform.forSaving { // any saving will do, since one too small for a stop may grow, and then needs nobody
		most = before.TrueUSD() - leastOnlineSaving
	}
	for _, c := range candidates {
		if c.hourly*resource.HoursPerMonth > most {
			break
		}
		if s.demand.shortfall(c.spec, c.config.Weighting) != "" {
			continue
		}
		if option := s.option(c.config); option.WeighedUSD() <= most && !s.overBudget(before, option) {
			return true
		}
	}
	return false
}

// onAnotherPlatform is the cheapest type that beats the best option, and lost only because nothing would check it.
func (s search) onAnotherPlatform(best casefile.Option) (casefile.Option, bool) {
	doubted := func(t *resource.InstanceType) bool { return s.admits(t) && !s.platform.trust.Covers(&s.current, t) }
	for _, c := range s.ranked(s.current.Name, doubted) {
		if c.hourly*resource.HoursPerMonth >= best.WeighedUSD() {
			break
		}
		config := s.configAs(c.spec)
		if s.demand.shortfall(c.spec, config.Weighting) != "" {
			continue
		}
		if option := s.option(config); option.WeighedUSD() < best.WeighedUSD() {
			option.Lost = "holds and is cheaper, but " + s.platform.trust.Doubt(&s.current, c.spec)
			return option, true
		}
	}
	return casefile.Option{}, false
}

// PlatformNotes name each change of CPU maker or hypervisor among a plan's targets, and what it can break.
func (m Market) PlatformNotes(from resource.InstanceType, p casefile.Plan) []string {
	var newMaker, toNitro, notes []string
	var maker resource.Maker
	for i, target := range p.Targets() {
		to, known := m.spec(target.Config.Type)
		name := string(to.Name)
		if i > 0 {
			name += " (next in line)"
		}
		if known && from.ChangesMaker(&to) {
			newMaker, maker = append(newMaker, name), to.Name.Maker()
		}
		if known && from.LeavesXen(&to) {
			toNitro = append(toNitro, name)
		}
	}
	if len(newMaker) > 0 {
		notes = append(notes, fmt.Sprintf("on %s the processor's maker changes from %[2]s to %[3]s; "+
			"software built or licensed for %[2]s may not run",
			strings.Join(newMaker, " or "), from.Name.Maker(), maker))
	}
	if len(toNitro) > 0 {
		notes = append(notes, fmt.Sprintf("on %s the hypervisor changes from Xen to Nitro, "+
			"which needs NVMe drivers and renames disks; a volume mounted by its device name may not come back",
			strings.Join(toNitro, " or ")))
	}
	return notes
}
