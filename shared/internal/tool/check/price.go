package check

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/family/efs"
	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

const builtInRegion = "us-east-1"

// licensed matches the engines whose licence can cost more than the machine.
var licensed = regexp.MustCompile(`sqlserver|oracle|db2`)

// market is what a resource can be, and at what price.
type market struct {
	plan.Market
	// database is nil for the built-in prices.
	database *rds.Prices
	// fileSystem has a size only if it was read from the account.
	fileSystem efs.FileSystem
}

func builtInMarket() *market {
	m := &market{fileSystem: efs.FileSystem{Prices: efs.FallbackPrices()}}
	m.Types, m.Prices = typetable.All(), typetable.Prices()
	for _, t := range m.Types {
		m.Offered = append(m.Offered, t.Name)
	}
	return m
}

// hardware is zero for a type that is not known.
func (m *market) hardware(name resource.TypeName) resource.InstanceType {
	byName := func(t resource.InstanceType, name resource.TypeName) int { return cmp.Compare(t.Name, name) }
	if i, found := slices.BinarySearchFunc(m.Types, name, byName); found {
		return m.Types[i]
	}
	t, _ := typetable.Find(name)
	return t
}

func (m *market) databasePrices(d iac.Database) rds.Prices {
	if m.database != nil {
		return *m.database
	}
	return rds.FallbackPrices(rds.Engine(d.Engine), d.MultiAZ && !d.InCluster)
}

func (m *market) fileSystemAs(spec resource.FileSystemSpec) efs.FileSystem {
	f := m.fileSystem
	f.Spec = spec
	return f
}

// price is a month of a resource.
type price struct {
	usd resource.USD
	// known is false if its main part has no price, and partial if some other has none.
	known, partial bool
	// unlicensed means that it is not known for want of a licence's price, and serves only to rank alternatives.
	unlicensed bool
}

// settled reports whether all that prices and limits a volume is known.
func settled(v resource.VolumeSpec) bool {
	return v.Type != "" && v.Size > 0 && (!v.Type.Provisioned() || v.IOPS > 0) &&
		(v.Type != resource.GP3 || v.Throughput > 0)
}

func (m *market) volumePrice(v resource.VolumeSpec) price {
	return price{usd: m.Prices.Monthly(v), known: settled(v) && m.Prices.EBS.GiB[v.Type] > 0}
}

func (m *market) instancePrice(name resource.TypeName) price {
	hourly, known := m.Prices.Hourly(name)
	return price{usd: hourly * resource.HoursPerMonth, known: known}
}

func (p price) plus(part price) price {
	if part.known {
		p.usd += part.usd
	}
	p.partial = p.partial || !part.known
	return p
}

// members is how many instances make up a group's capacity, if all are of its first type.
func members(g iac.Group, capacity int) float64 {
	if len(g.Overrides) == 0 {
		return float64(capacity)
	}
	return math.Ceil(float64(capacity) / float64(max(g.Overrides[0].Weight, 1)))
}

// typeOf is the EC2 type of an instance or of a group's members, or the one behind a database's class.
func typeOf(p *iac.Properties) resource.TypeName {
	if len(p.Group.Overrides) > 0 {
		return p.Group.Overrides[0].Type
	}
	return cmp.Or(p.Type, p.Config.Database.Class.InstanceType())
}

// price is at list prices, without surplus credits.
func (s *subject) price(p *iac.Properties) price {
	m := s.market
	switch {
	case p == nil || p.Stopped:
		return price{known: true}
	case s.Kind == resource.KindInstance:
		return m.instancePrice(p.Type)
	case s.Kind == resource.KindVolume:
		return m.volumePrice(p.Volume)
	case s.Kind == resource.KindGroup:
		each := m.instancePrice(typeOf(p))
		for _, v := range p.Group.Volumes {
			each = each.plus(m.volumePrice(v.Volume))
		}
		each.usd *= resource.USD(members(p.Group, p.Group.Desired))
		each.known = each.known && (p.Group.Desired > 0 || !s.sizeUnknown)
		return each
	case s.Kind == resource.KindDatabase:
		prices, storage := m.databasePrices(p.Database), p.Config.Database.Storage
		hourly := prices.Hourly(m.hardware(typeOf(p)))
		class := price{usd: hourly * resource.HoursPerMonth, known: hourly > 0}
		if class.known && prices.Fallback && licensed.MatchString(p.Database.Engine) {
			class.known, class.unlicensed = false, true
		}
		return class.plus(price{usd: prices.Storage(rds.Engine(p.Database.Engine), storage), known: settled(storage)})
	}
	use := cmp.Or(s.usage, &usage{})
	known := p.FileSystem.Mode == resource.Bursting || p.FileSystem.MiBps > 0 ||
		(p.FileSystem.Mode == resource.Elastic && s.usage != nil)
	usd := m.fileSystemAs(p.FileSystem).ThroughputUSD(use.loads[bytesAxis], use.reading)
	return price{usd: usd, known: known, partial: true}
}

func describe(kind resource.Kind, p *iac.Properties) string {
	if p == nil {
		return ""
	}
	config := p.Config
	config.Device, config.PlacementGroup = "", ""
	switch {
	case kind == resource.KindGroup:
		config.Type = cmp.Or(typeOf(p), "unknown")
		return fmt.Sprintf("%.0f × %s", members(p.Group, p.Group.Desired), config)
	case kind == resource.KindVolume && config.Volume.Size == 0:
		return string(cmp.Or(config.Volume.Type, "unknown"))
	case kind == resource.KindDatabase && !settled(config.Database.Storage):
		config.Database.Storage = resource.VolumeSpec{}
	}
	return cmp.Or(config.String(), "unknown")
}

func (c *checker) addPrice(s *subject) {
	before, after := s.price(s.Before), s.price(s.After)
	if p := s.After; p != nil {
		storage := p.Config.Database.Storage
		r := Resource{
			Address: s.Address, Kind: s.Kind, StorageType: storage.Type, Size: cmp.Or(p.Volume.Size, storage.Size),
			Type: cmp.Or(string(p.Config.Database.Class), string(typeOf(p)), string(p.Volume.Type),
				string(p.FileSystem.Mode)),
		}
		if after.known && (after.usd > 0 || !after.partial) {
			r.MonthlyUSD = new(after.usd.Cents())
		}
		c.report.Resources = append(c.report.Resources, r)
		c.qualifyPrice(s, after)
	}
	if s.Action == iac.Keep || s.Action == iac.Forget {
		return
	}
	change := Change{
		Address: s.Address, Action: s.Action, Before: describe(s.Kind, s.Before), After: describe(s.Kind, s.After),
		surplus: plusSurplus(s.Before, s.After),
	}
	// A part that is priced on only one side would look like a saving, or like a new cost.
	alike := s.Before == nil || s.After == nil || before.partial == after.partial
	if before.known && after.known && alike {
		change.MonthlyUSD = new((after.usd - before.usd).Cents())
		c.report.MonthlyUSDChange += after.usd - before.usd
	} else {
		c.report.unpriced++
		if !before.known || !alike {
			c.unknown(s.Address, "its prices before and after cannot be compared, so the cost change leaves it out")
		}
	}
	if s.Action != iac.Update || change.Before != change.After || before != after {
		c.report.Changes = append(c.report.Changes, change)
	}
}

// qualifyPrice says what a resource's price leaves out, and where it is only that of something like it.
func (c *checker) qualifyPrice(s *subject, after price) {
	p, builtIn := s.After, s.market.Prices.Fallback
	switch {
	case s.Kind == resource.KindFileSystem:
		builtIn = s.market.fileSystem.Prices.Fallback
		c.unknown(s.Address, "what it stores, and what elastic throughput moves, is billed by use and not in the file")
	case after.unlicensed:
		c.unknown(s.Address, "there is no built-in price for its engine and licence; --account reads one")
	case !after.known && p.Config.Database.Class != "":
		c.unknown(s.Address, "there is no price for the class %.40s", p.Config.Database.Class)
	case !after.known && typeOf(p) != "" && !s.sizeUnknown:
		c.unknown(s.Address, "there is no price for the type %.40s", typeOf(p))
	case !after.known && settled(p.Volume):
		c.unknown(s.Address, "there is no price for the volume type %.40s", p.Volume.Type)
	case !after.known && !c.explained[s.Address]:
		c.unknown(s.Address, "the file does not settle what prices it")
	}
	for _, volume := range append(slices.Clone(p.Group.Volumes), p.Config) {
		if err := catalog.CheckSpec(volume.Volume, false); err != nil && settled(volume.Volume) {
			c.unknown(s.Address, "EBS would refuse it, so its price and limits mean little: %v", err)
		}
	}
	if !after.known {
		return
	}
	if after.partial && !p.Database.InCluster && s.Kind != resource.KindFileSystem && !c.explained[s.Address] {
		c.unknown(s.Address, "the file does not settle its storage, which its price leaves out")
	}
	if s.Kind == resource.KindDatabase {
		builtIn = s.market.databasePrices(p.Database).Fallback
		if builtIn {
			c.assume(s.Address, "its price is an estimate from MySQL's in us-east-1")
		}
		if p.Database.InCluster {
			c.unknown(s.Address, "its storage and I/O are the cluster's, and are not priced")
		}
	}
	if builtIn && s.Region != "" && s.Region != builtInRegion {
		c.assume(s.Address, "it is in %s, and priced as in %s; --account has the region's prices",
			s.Region, builtInRegion)
	}
	if p.Stopped {
		c.assume(s.Address, "it is stopped, so only its volumes are priced")
	}
	if p.Spot {
		c.assume(s.Address, "Spot is priced as On-Demand, which is the most that it can cost")
	}
	if p.Dedicated {
		c.assume(s.Address, "dedicated tenancy is priced as shared, which costs less")
	}
	if len(p.Group.Overrides) > 1 {
		c.noteMixedPrice(s)
	}
}

func (c *checker) checkCost() {
	r := c.report
	r.MonthlyUSDChange = r.MonthlyUSDChange.Cents()
	if c.Account == nil && len(c.subjects) > 0 {
		c.assume(Whole, "prices are built-in us-east-1 On-Demand prices for Linux; Windows and licences cost more")
	}
	if c.MaxIncrease == nil {
		return
	}
	increase := *cmp.Or(r.TrueMonthlyUSDChange, &r.MonthlyUSDChange)
	if increase <= *c.MaxIncrease {
		if r.unpriced > 0 {
			r.Findings = append(r.Findings, Finding{
				Rule: Cost, Severity: Warning, Address: Whole, topic: "unpriced",
				Reason: fmt.Sprintf("the threshold of %s was judged without %s of unknown price",
					*c.MaxIncrease, report.Count(r.unpriced, "change")),
				Fix: "settle the values that are listed as unknown, or price those changes by hand",
			})
		}
		return
	}
	f := Finding{Rule: Cost, Severity: Error, Address: Whole, Reason: fmt.Sprintf(
		"the change adds %s a month, which is over the threshold of %s", increase, *c.MaxIncrease)}
	f.Fix = fmt.Sprintf("save %s a month, or raise --cost-threshold", increase-*c.MaxIncrease)
	added := func(change Change) resource.USD { return *cmp.Or(change.MonthlyUSD, new(resource.USD)) }
	if len(r.Changes) > 0 {
		dearest := slices.MaxFunc(r.Changes, func(a, b Change) int { return cmp.Compare(added(a), added(b)) })
		f.Fix += fmt.Sprintf("; %s adds the most, %s", dearest.Address, added(dearest))
		source := c.byAddress[dearest.Address].Source
		f.File, f.Line = source.File, source.Line
	}
	r.Findings = append(r.Findings, f)
}

// plusSurplus qualifies the price of turning on unlimited credits, which list prices leave out.
func plusSurplus(from, to *iac.Properties) string {
	if from != nil && to != nil && to.CreditMode == resource.Unlimited && from.CreditMode != resource.Unlimited {
		return ", plus any surplus credits"
	}
	return ""
}

// monthly words a change of price.
func monthly(change resource.USD) string {
	switch change = change.Cents(); {
	case change > 0:
		return "+" + change.String() + " a month"
	case change < 0:
		return change.String() + " a month"
	}
	return "at the same price"
}
