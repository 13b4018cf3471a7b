package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/family/efs"
	"github.com/burstguard/burstguard/shared/internal/family/rds/rdsread"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
	"github.com/burstguard/burstguard/shared/settings"
)

func (c *checker) inAccount(s *subject) bool {
	return s.Region == "" || s.Region == c.Account.Stack.Region
}

// readAccount gives each subject the region's prices, and each that changes its own history. A history that was
// already throttled understates the load.
func (c *checker) readAccount(ctx context.Context) {
	regional := builtInMarket()
	regional.Prices = c.Account.Prices(ctx, resource.Linux)
	if regional.Prices.Fallback {
		regional = builtInMarket()
		c.assume(Whole, "the Price List could not be read, so prices are built-in us-east-1 ones")
	}
	c.assume(Whole, "prices are On-Demand, and for Linux unless the instance's history was read")
	c.findDeployed(ctx)
	databases := map[iac.Database]*market{}
	for _, s := range c.subjects {
		if !c.inAccount(s) {
			c.unknown(s.Address, "it is in %s, so its quotas and history were not read; run again with --region %[1]s",
				s.Region)
			continue
		}
		s.market = regional
		if s.After == nil {
			continue
		}
		if s.Kind == resource.KindDatabase {
			if databases[s.After.Database] == nil {
				databases[s.After.Database] = c.databaseMarket(ctx, s)
			}
			s.market = databases[s.After.Database]
		}
		if !s.changes() {
			continue
		}
		if err := c.readHistory(ctx, s); err != nil {
			c.unknown(s.Address, "its history was not replayed: %s", awserr.Cause(err))
		}
	}
}

// changes reports whether something that exists gets another configuration.
func (s *subject) changes() bool {
	return s.Before != nil && s.After != nil &&
		(s.Before.Config != s.After.Config || !slices.Equal(s.Before.Group.Overrides, s.After.Group.Overrides) ||
			s.After.Group.Max < s.Before.Group.Desired)
}

func (c *checker) databaseMarket(ctx context.Context, s *subject) *market {
	p := s.After
	database := databaseOf(p)
	database.Type = s.market.hardware(typeOf(p))
	database, err := rdsread.New(c.Account.Account).WithMarket(ctx, database)
	if err != nil || database.Market.Prices.GiB == nil {
		return s.market // the report says that its price is an estimate
	}
	m := *s.market
	m.database = &database.Market.Prices
	return &m
}

func (c *checker) readHistory(ctx context.Context, s *subject) error {
	if s.ID == "" {
		return errors.New("the file does not give its id")
	}
	use := &usage{}
	id, read := s.ID, c.Account.Examine
	if s.Kind == resource.KindGroup {
		read = c.examineGroup
	}
	in, err := read(ctx, id)
	if err != nil {
		return err
	}
	m := *s.market
	switch s.Kind {
	case resource.KindVolume:
		use.loads[iopsAxis], use.loads[bytesAxis] = in.VolumeIOPS(id).History.Load(), in.VolumeBytes(id).History.Load()
	case resource.KindFileSystem:
		if err := in.LoadPricing(ctx); err != nil {
			return err
		}
		m.fileSystem = efs.Of(in.Observation)
		use.loads[bytesAxis], use.reading = efs.Served(in.Observation)
	case resource.KindDatabase:
		for limit, on := range map[settings.Limit]axis{
			settings.CPUCeiling: cpuAxis, settings.VolumeIOPS: iopsAxis, settings.VolumeThroughput: bytesAxis,
			settings.NetworkIn: inboundAxis, settings.NetworkOut: outboundAxis,
		} {
			use.loads[on] = in.Gauge(limit).Use.History.Load()
		}
	default:
		s.running = in.Instance
		inbound, outbound := in.Network()
		for on, signal := range []diagnose.Signal{in.CPU(), in.EBSIOPS(), in.EBSBytes(), inbound, outbound} {
			use.loads[on] = signal.History.Load().Scaled(s.shareOfEachMember())
		}
		if prices := c.Account.Prices(ctx, in.Instance.Platform); !prices.Fallback {
			m.Prices = prices
		}
	}
	s.market = &m
	if use.length() == 0 {
		return errors.New("CloudWatch has no metrics of it")
	}
	use.origin = "its own last " + resource.Span(use.length())
	s.usage = use
	return nil
}

// shareOfEachMember is how much more each member carries in a group that can no longer be as large as it is.
func (s *subject) shareOfEachMember() float64 {
	if most := s.After.Group.Max; most > 0 && most < s.Before.Group.Desired {
		return float64(s.Before.Group.Desired) / float64(most)
	}
	return 1
}

// examineGroup has one member stand for all.
func (c *checker) examineGroup(ctx context.Context, id resource.ID) (observe.Examined, error) {
	group, err := c.Account.ASG.Group(ctx, id)
	if err != nil {
		return observe.Examined{}, err
	}
	i := slices.IndexFunc(group.Members, func(m resource.Member) bool { return m.InService })
	if i < 0 {
		return observe.Examined{}, fmt.Errorf("%s has no member in service", id)
	}
	in, err := c.Account.Examine(ctx, group.Members[i].ID)
	if err != nil {
		return in, err
	}
	err = c.Account.ASG.Pool(ctx, &in.Observation, group, diagnose.HistorySpan)
	return in, err
}
