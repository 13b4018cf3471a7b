package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
	"github.com/burstguard/burstguard/shared/settings"
)

// alternative is another configuration, and what it adds to a month at list prices.
type alternative struct {
	found bool
	words string
	added price
}

func (a alternative) String() string {
	switch {
	case !a.found:
		return "no single change that burstguard knows carries this; spread the load over more resources"
	case !a.added.known:
		return "use " + a.words + " (price unknown)"
	}
	return fmt.Sprintf("use %s (%s)", a.words, monthly(a.added.usd))
}

// adviceKey is all that an alternative depends on.
type adviceKey struct {
	kind     resource.Kind
	config   resource.Config
	database iac.Database
	members  float64
	market   *market
	part     part
	// Either the load is known, or else it is steady at these rates.
	usage *usage
	rates [axes]float64
}

// steadily is two weeks at the given rates.
func steadily(rates [axes]float64) *usage {
	use := &usage{}
	for i, rate := range rates {
		if rate > 0 {
			use.loads[i] = bucket.Load{{Duration: 14 * resource.Day, Rate: rate}}
		}
	}
	return use
}

// cheapest finds the cheapest change to one part, with no bucket of credits, that carries a load or else steady rates.
func (c *checker) cheapest(s *subject, changed part, use *usage, rates [axes]float64) alternative {
	from := *s.After
	from.Type = cmp.Or(from.Type, typeOf(&from))
	if len(from.Group.Overrides) > 0 {
		from.Type, from.Group.Desired = typeOf(&from), int(members(from.Group, from.Group.Desired))
		from.Group.Overrides = nil
	}
	from.Device, from.Stopped = "", false
	key := adviceKey{s.Kind, from.Config, from.Database, float64(from.Group.Desired), s.market, changed, use, rates}
	if known, found := c.advice[key]; found {
		return known
	}
	if use == nil {
		use = steadily(rates)
	}
	priced := subject{Resource: s.Resource, market: s.market, usage: use}
	var best alternative
	for _, config := range c.candidates(s, &from, changed, use) {
		to := from
		to.Config = config
		before, after := priced.price(&from), priced.price(&to)
		added := price{usd: after.usd - before.usd, known: before.known}
		if (!after.known && !after.unlicensed) || (best.found && added.usd >= best.added.usd) {
			continue
		}
		limits := slices.DeleteFunc(s.limits(&to), func(l limit) bool { return l.part != changed })
		if covers(limits, changed, use, s.Kind) && run(limits, use).throttled == 0 {
			best = alternative{found: true, words: config.String(), added: added}
		}
	}
	c.advice[key] = best
	return best
}

// covers keeps a type from winning because AWS states no EBS limit for it.
func covers(limits []limit, changed part, use *usage, kind resource.Kind) bool {
	needsEBS := use.loads[iopsAxis].Peak() > 0 || use.loads[bytesAxis].Peak() > 0
	hasEBS := slices.ContainsFunc(limits, func(l limit) bool { return l.axis == bytesAxis })
	return changed == storage || kind == resource.KindDatabase || !needsEBS || hasEBS
}

func (c *checker) candidates(s *subject, from *iac.Properties, changed part, use *usage) []resource.Config {
	iops, bytes := use.loads[iopsAxis].Peak(), use.loads[bytesAxis].Peak()
	var found []plan.Candidate
	switch {
	case s.Kind == resource.KindFileSystem:
		provisioned := s.market.fileSystem.ProvisionedFor(use.loads[bytesAxis])
		return []resource.Config{provisioned.Config(), resource.FileSystemSpec{Mode: resource.Elastic}.Config()}
	case s.Kind == resource.KindDatabase && changed == storage:
		return storageCandidates(s, from, use)
	case s.Kind == resource.KindDatabase:
		return classCandidates(s, from)
	case s.Kind == resource.KindVolume:
		found = plan.VolumeCandidates(s.market.Prices, c.Settings, from.Volume, iops, bytes)
	default:
		if t := s.market.hardware(from.Type); t.VCPUs > 0 {
			found = plan.TypeCandidates(s.market.Market, c.Settings, t, architecture(t), use.loads[cpuAxis])
		}
	}
	var configs []resource.Config
	for _, candidate := range found {
		if _, burstable := bucket.CPUFor(string(candidate.Config.Type)); candidate.Objection == "" && !burstable {
			configs = append(configs, candidate.Config)
		}
	}
	return configs
}

func architecture(t resource.InstanceType) resource.Architecture {
	if slices.Contains(t.Architectures, resource.Arm) {
		return resource.Arm
	}
	return resource.X86
}

func storageCandidates(s *subject, from *iac.Properties, use *usage) []resource.Config {
	spec, engine := from.Config.Database, rds.Engine(from.Database.Engine)
	database := rds.Database{
		Engine: engine, Spec: resource.DatabaseSpec{Storage: spec.Storage},
		Market: rds.Market{Prices: s.market.databasePrices(from.Database)},
	}
	demand := rds.Demand{
		IOPS: use.loads[iopsAxis], Bytes: use.loads[bytesAxis],
		Binding: []settings.Limit{settings.VolumeBurst, settings.VolumeIOPS, settings.VolumeThroughput},
	}
	const smallestGP3 = 20
	spec.Storage = engine.IncludedGP3(max(spec.Storage.Size, smallestGP3))
	configs := []resource.Config{spec.Config()}
	for _, option := range database.StorageOptions(demand, settings.Floor{}) {
		spec.Storage = option.Config.Database.Storage
		configs = append(configs, spec.Config())
	}
	return configs
}

// classCandidates are the fixed classes of the same architecture with no less memory, the newest first.
func classCandidates(s *subject, from *iac.Properties) []resource.Config {
	const leastVCPUs = 2 // RDS has no fixed class below large
	spec, present := from.Config.Database, s.market.hardware(typeOf(from))
	var configs []resource.Config
	for _, t := range slices.Backward(s.market.Types) {
		alike := architecture(t) == architecture(present) && t.Memory >= present.Memory && t.VCPUs >= leastVCPUs
		// Aurora has only the memory-optimized ones.
		sold := t.Name[0] == 'r' || (t.Name[0] == 'm' && !rds.Engine(from.Database.Engine).Aurora())
		if alike && sold && !t.Xen() && !t.Metal() && !t.Name.Flex() {
			spec.Class = resource.DatabaseClass("db." + t.Name)
			configs = append(configs, spec.Config())
		}
	}
	return configs
}
