package rds

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/property"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Order implements family.Rules.
func (Rules) Order(in plan.Input, _ resource.ID, a settings.Action, target resource.Config) (casefile.Plan, error) {
	d, asked := Of(in.Observation), target.Database
	if why := d.NotJudged(); why != "" {
		return casefile.Plan{}, errors.New(why)
	}
	var p casefile.Plan
	var err error
	switch demand := served(in.Observation); {
	case asked == resource.DatabaseSpec{}:
		err = fmt.Errorf("no finding calls for %s, and the event names no target", a)
	case (a == settings.ResizeDatabase) != (asked.Class != ""):
		err = fmt.Errorf("%s changes the class, and %s the storage", settings.ResizeDatabase, settings.ModifyDatabase)
	case asked.Class != "":
		p, err = d.orderedClass(asked.Class, demand)
	default:
		p, err = d.orderedStorage(asked.Storage, demand)
	}
	if err != nil {
		return casefile.Plan{}, err
	}
	d.finish(&p)
	return p, nil
}

func (d Database) orderedClass(class resource.DatabaseClass, demand Demand) (casefile.Plan, error) {
	t, prices := TypeOf(d.Market.Types, class), d.Market.Prices
	switch {
	case class == d.Spec.Class:
		return casefile.Plan{}, fmt.Errorf("it already is %s", class)
	case t.VCPUs == 0:
		return casefile.Plan{}, fmt.Errorf("burstguard does not know the limits of the class %s", class)
	case d.notSold(d.withClass(class)):
		return casefile.Plan{}, fmt.Errorf("RDS does not offer %s for its version, storage and deployment", class)
	case prices.Hourly(t) == 0 || prices.Hourly(d.Type) == 0:
		return casefile.Plan{}, errors.New("the price of one of the two is not known, so the budget cannot be checked")
	}
	p := d.resize(d.Option(d.Spec, demand), d.Option(d.withClass(class), demand))
	if reason := d.shortfall(t, demand); reason != "" && len(demand.CPU) > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("%s %s", class, reason))
	}
	return p, nil
}

// orderedStorage fills in what a person left out, so that it is as fast as now where it can be.
func (d Database) orderedStorage(asked resource.VolumeSpec, demand Demand) (casefile.Plan, error) {
	from, has := d.Spec.Storage, d.Engine.StorageLimits(d.Spec.Storage)
	kind := cmp.Or(asked.Type, from.Type)
	throughput := asked.Throughput
	if throughput == 0 && (kind == resource.GP3 || kind != from.Type) {
		throughput = resource.MiBps(has.Bytes.Peak / mib)
	}
	to := d.Engine.provision(
		kind, cmp.Or(asked.Size, from.Size), cmp.Or(asked.IOPS, resource.IOPS(has.IOPS.Peak)), throughput)
	to.IOPS, to.Throughput = cmp.Or(asked.IOPS, to.IOPS), cmp.Or(asked.Throughput, to.Throughput)
	switch err := d.checkStorage(to); {
	case to == from:
		return casefile.Plan{}, fmt.Errorf("it already has %s", to)
	case err != nil && d.onlyAdvised() == "":
		return casefile.Plan{}, err
	case to.Type == from.Type && to.IOPS > from.IOPS && to.IOPS < grown(from.IOPS):
		return casefile.Plan{}, fmt.Errorf("IOPS rise by at least %d%%, so to %d", leastGrowthPct, grown(from.IOPS))
	case d.notSold(d.withStorage(to)):
		return casefile.Plan{}, fmt.Errorf("RDS does not offer %s with its class and engine version", to.Type)
	}
	return d.storageChange(d.Option(d.Spec, demand), d.Option(d.withStorage(to), demand)), nil
}

// AddEdits implements family.Rules.
func (Rules) AddEdits(p *casefile.Plan, in plan.Input, _ resource.ID) {
	d, from, to := Of(in.Observation), p.Before.Config.Database, p.After.Config.Database
	if to == (resource.DatabaseSpec{}) {
		return
	}
	place := InstancePlace()
	switch {
	case d.Engine.Aurora():
		place = AuroraInstancePlace()
	case d.Cluster != "":
		place = ClusterPlace()
	}
	edit := func(setting property.Setting, was, is string) plan.Difference {
		return plan.Difference{Setting: setting, Before: was, After: is}
	}
	// RDS refuses IOPS and throughput where they are fixed, so the code must not name them there.
	chosen := func(s resource.VolumeSpec, figure int) string {
		if figure == 0 || !d.Engine.Adjustable(s) {
			return ""
		}
		return strconv.Itoa(figure)
	}
	was, is := from.Storage, to.Storage
	plan.AddStandaloneEdits(p, in, place,
		edit(property.InstanceType, string(from.Class), string(to.Class)),
		edit(property.VolumeType, string(was.Type), string(is.Type)),
		edit(property.Size, strconv.Itoa(int(was.Size)), strconv.Itoa(int(is.Size))),
		edit(property.IOPS, chosen(was, int(was.IOPS)), chosen(is, int(is.IOPS))),
		edit(property.Throughput, chosen(was, int(was.Throughput)), chosen(is, int(is.Throughput))))
}
