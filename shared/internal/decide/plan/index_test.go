package plan

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

func listedMarket() Market {
	list := catalog.FallbackPrices()
	m := Market{Types: typetable.All(), Prices: catalog.Prices{Instances: map[resource.TypeName]resource.USD{}}}
	for _, t := range m.Types {
		m.Offered = append(m.Offered, t.Name)
		m.Prices.Instances[t.Name], _ = list.Hourly(t.Name)
	}
	slices.Sort(m.Offered)
	return m
}

// busyInstance has run for two days at a share of its CPU.
func busyInstance(name resource.TypeName, percent float64) diagnose.Observation {
	const id = "i-0123456789abcdef0"
	spec, _ := typetable.Find(name)
	use := resource.Series{
		Start: time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC), Period: resource.BasicPeriod,
		Values: slices.Repeat([]float64{percent}, 2*288),
	}
	return diagnose.Observation{
		Now: use.End(), Subject: id, Type: spec,
		Instance: &resource.Instance{
			ID: id, Type: name, State: resource.Running, CreditMode: resource.Unlimited,
			Architecture: resource.X86, Platform: resource.Linux, ENA: true,
		},
		Signals: map[diagnose.SignalKey]diagnose.Signal{
			{Resource: id, Metric: resource.CPUUtilization}: {History: use},
		},
	}
}

func optionsFor(in Input) []casefile.Option {
	s := in.search(in.demand(diagnose.Reading{}))
	var options []casefile.Option
	for _, c := range s.compatible() {
		option := s.option(c.config)
		option.Lost = s.demand.shortfall(c.spec, c.config.Weighting)
		options = append(options, option)
	}
	return options
}

func TestAnIndexAndAMemoChangeNoSearch(t *testing.T) {
	for name, change := range map[string]func(*Input){
		"nothing":       func(*Input) {},
		"a discount":    func(in *Input) { in.Prices.DiscountPct = 12 },
		"a licence":     func(in *Input) { in.Prices.Licensed = resource.Windows },
		"fewer offered": func(in *Input) { in.Offered = in.Offered[:len(in.Offered)/2] },
		"fewer types":   func(in *Input) { in.Types = in.Types[len(in.Types)/2:] },
		"other metrics": func(in *Input) { in.Signals = busyInstance("t3.large", 95).Signals },
		"another type":  func(in *Input) { in.Observation = busyInstance("t3.xlarge", 60) },
		"a past resize": func(in *Input) { in.Resizes = []diagnose.Resize{{At: in.Now, VCPUsBefore: 4}} },
		"new prices": func(in *Input) {
			in.Prices.Instances = maps.Clone(in.Prices.Instances)
			in.Prices.Instances["m5.xlarge"] = 0.001
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := Input{Observation: busyInstance("t3.large", 60), Market: listedMarket(), Memo: &Memo{}}
			in.Settings, in.Index = settings.Default(), NewIndex(in.Market)
			optionsFor(in)
			change(&in)
			got := optionsFor(in)
			in.Index, in.Memo = nil, nil
			if diff := cmp.Diff(optionsFor(in), got); diff != "" || len(got) == 0 {
				t.Errorf("%d options (-without +with):\n%s", len(got), diff)
			}
		})
	}
}

func TestAnIndexIsKeptUntilItsMarketChanges(t *testing.T) {
	m := listedMarket()
	m.Index = NewIndex(m)
	if NewIndex(m) != m.Index {
		t.Error("the same market was indexed again")
	}
	m.Offered = m.Offered[1:]
	if NewIndex(m) == m.Index {
		t.Error("the index outlived its market")
	}
}

func TestAscendingAnswersAsItsBudgetDoesAndAsksLess(t *testing.T) {
	const questions = 1000
	budget := func(before, after casefile.Option) bool {
		added := after.TrueWorstUSD() - before.TrueWorstUSD()
		return added <= 20 || (after.Config.CreditMode == resource.Unlimited && added <= 60)
	}
	asked := 0
	fits := Ascending(func(before, after casefile.Option) bool {
		asked++
		return budget(before, after)
	})
	random := rand.New(rand.NewPCG(1, 2))
	for i := range questions {
		before := casefile.Option{Config: resource.Config{Type: "t3.large"}, WorstCaseUSD: resource.USD(i / 250 * 10)}
		after := casefile.Option{Config: resource.Config{Type: "m5.large"}}
		after.WorstCaseUSD = resource.USD(random.IntN(200))
		if i%10 == 0 {
			after.Config = resource.Config{Type: "t3.xlarge", CreditMode: resource.Unlimited}
		}
		if got := fits(before, after); got != budget(before, after) {
			t.Fatalf("from %s to %s at %s fits: %t", before.WorstCaseUSD, after.Config, after.WorstCaseUSD, got)
		}
	}
	if asked > questions/2 {
		t.Errorf("the budget was asked %d times of %d", asked, questions)
	}
}
