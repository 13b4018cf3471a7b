package backtest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/decide/replay"
	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// ClassPrefix turns the name of an EC2 type into that of a DB instance class.
const ClassPrefix = "db."

// Database makes a backtest one of RDS. The input's type is then named as a class, and its volume is the storage.
type Database struct {
	Engine  rds.Engine
	MultiAZ bool
}

func (d Database) prices() rds.Prices { return rds.FallbackPrices(d.Engine, d.MultiAZ) }

// ec2Name is a type's own name, or that of the type behind a class.
func ec2Name(name resource.TypeName) resource.TypeName {
	return resource.DatabaseClass(name).InstanceType()
}

// creditsOf is the credit model of a type or a class, at its price for surplus.
func (in Input) creditsOf(name resource.TypeName) (bucket.CPU, bool) {
	if in.Database == nil {
		return bucket.CPUFor(string(name))
	}
	model, unlimited, burstable := rds.Credits(resource.DatabaseClass(name))
	model.SurplusUSD, model.DefaultMode = float64(in.Database.prices().Surplus), bucket.Standard
	if unlimited {
		model.DefaultMode = bucket.Unlimited
	}
	return model, burstable
}

func (in Input) volumeLimits(spec resource.VolumeSpec) catalog.VolumeLimits {
	if in.Database == nil {
		return catalog.LimitsOfVolume(spec)
	}
	return in.Database.Engine.StorageLimits(spec)
}

// listPrice is a month of a configuration, without surplus.
func (b *backtest) listPrice(config resource.Config) resource.USD {
	if b.Database == nil {
		return replay.ListPrice(b.market.Prices, config)
	}
	hardware, _ := typetable.Find(ec2Name(config.Type))
	prices := b.Database.prices()
	return prices.Hourly(hardware)*resource.HoursPerMonth + prices.Storage(b.Database.Engine, config.Volume)
}

// isClass reports whether RDS has a class of the type, with a built-in price. Only its T classes go below large.
func (d Database) isClass(t resource.InstanceType) bool {
	_, size, _ := strings.Cut(string(t.Name), ".")
	tooSmall := size == "nano" || (size == "medium" && !t.Burstable)
	return d.prices().Hourly(t) > 0 && !tooSmall && !t.Metal()
}

func (d Database) check(in Input) error {
	hardware, _ := typetable.Find(ec2Name(in.Type.Name))
	model, burstable := in.creditsOf(in.Type.Name)
	switch {
	case !d.Engine.Known():
		return fmt.Errorf("the engine %.40q is not known; name one as RDS does, such as postgres", d.Engine)
	case !d.isClass(hardware):
		return fmt.Errorf("the built-in price table has no %s; try the nearest size of db.t3 or db.m6i", in.Type.Name)
	case burstable && in.CreditMode != "" && in.CreditMode != resource.CreditMode(model.DefaultMode):
		return fmt.Errorf("%s is always in %s mode; leave out the credit mode", in.Type.Name, model.DefaultMode)
	case in.Volume.Type == "":
		return nil
	}
	return d.checkStorage(in.Volume)
}

func (d Database) checkStorage(v resource.VolumeSpec) error {
	const smallest, largest = 20, 65_536
	included := d.Engine.IncludedGP3(v.Size)
	switch {
	case d.Engine.Aurora():
		return errors.New("the storage of Aurora has no type or size; leave them out")
	case v.Type.HDD():
		return fmt.Errorf("RDS has no %s; use gp2, gp3, io1 or io2", v.Type)
	case v.Size < smallest || v.Size > largest:
		return fmt.Errorf("RDS takes %d to %d GiB, not %d", smallest, largest, v.Size)
	case v.Type.Provisioned() && v.IOPS <= 0:
		return fmt.Errorf("%s cannot have %d IOPS", v.Type, v.IOPS)
	case v.Type != resource.GP3:
		return nil
	case !d.Engine.Adjustable(v) && v != included:
		return fmt.Errorf("%s on %d GiB of gp3 has a fixed %d IOPS and %d MiB/s; leave them out",
			d.Engine, v.Size, included.IOPS, included.Throughput)
	case v.IOPS < included.IOPS || v.Throughput < included.Throughput:
		return fmt.Errorf("%s on %d GiB of gp3 has at least %d IOPS and %d MiB/s",
			d.Engine, v.Size, included.IOPS, included.Throughput)
	}
	return nil
}

// classCandidates are the current classes of the same architecture with no less memory, the cheapest first.
func (b *backtest) classCandidates() []plan.Candidate {
	var candidates []plan.Candidate
	for _, t := range b.market.Types {
		name := ClassPrefix + t.Name
		alike := slices.Contains(t.Architectures, b.architecture()) && !t.Xen() && t.Memory >= b.Type.Memory
		if name == b.Type.Name || !alike || !b.Database.isClass(t) {
			continue
		}
		candidate := plan.Candidate{Config: resource.Config{Type: name}}
		if !b.Settings.InstanceTypes.Permits(string(t.Name)) {
			candidate.Objection = "is not allowed by instance_types"
		}
		candidates = append(candidates, candidate)
	}
	// Of two at one price the newer comes first, and its name sorts later.
	slices.SortFunc(candidates, func(x, y plan.Candidate) int {
		byPrice := cmp.Compare(b.listPrice(x.Config), b.listPrice(y.Config))
		return cmp.Or(byPrice, cmp.Compare(y.Config.Type, x.Config.Type))
	})
	return candidates
}

// storageCandidates are the planner's own options for these peak rates.
func (b *backtest) storageCandidates(iops, bytes float64) []plan.Candidate {
	database := rds.Database{
		Engine: b.Database.Engine, Spec: resource.DatabaseSpec{Storage: b.Volume},
		Market: rds.Market{Prices: b.Database.prices()},
	}
	demand := rds.Demand{
		IOPS:    bucket.Load{{Duration: resource.Day, Rate: iops}},
		Bytes:   bucket.Load{{Duration: resource.Day, Rate: bytes}},
		Binding: []settings.Limit{settings.VolumeBurst, settings.VolumeIOPS, settings.VolumeThroughput},
	}
	var candidates []plan.Candidate
	for _, option := range database.StorageOptions(demand, settings.Floor{}) {
		storage := resource.Config{Volume: option.Config.Database.Storage}
		candidates = append(candidates, plan.Candidate{Config: storage, Objection: option.Lost})
	}
	return candidates
}

func (d Database) notes(r *Result) []string {
	deployment := "Single-AZ"
	if d.MultiAZ {
		deployment = "Multi-AZ"
	}
	notes := []string{
		fmt.Sprintf("prices are estimates from built-in ones for %s MySQL in us-east-1, with no licence; "+
			"burstguard explain has the live ones", deployment),
		"a class has the limits of the EC2 type that it is named after, and none with less memory is tried",
	}
	if r.Recommended.NeedsStop {
		notes = append(notes, fmt.Sprintf("check that RDS offers %s for %s; the change comes %s",
			r.Recommended.Type, d.Engine, rds.Database{MultiAZ: d.MultiAZ}.Downtime()))
	}
	if r.Recommended.Volume != r.Current.Volume {
		notes = append(notes, "provisioned storage is sized as the planner sizes it, 20% above the peak")
	}
	return notes
}
