package commitment

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

var now = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

var largePrices = map[string]resource.USD{"m5": 0.096, "m6a": 0.0864, "g5": 0.5, "x1": 1, "db.m6i": 0.171}

func list(u Usage) resource.USD {
	family, size := split(u.Type)
	price := largePrices[family]
	if u.Platform == resource.Windows {
		price += 2 * 0.046
	}
	return price * resource.USD(factor(size)/4)
}

func linux(name resource.TypeName, count float64) Use {
	return Use{Usage{Type: name, Zone: "a", Platform: resource.Linux}, count}
}

func on(platform resource.Platform, tenancy string, use Use) Use {
	use.Platform, use.Tenancy = platform, tenancy
	return use
}

func zonal(use Use) []Reservation    { return []Reservation{{Use: use}} }
func regional(use Use) []Reservation { return []Reservation{{Use: Use{use.regional(), use.Count}}} }

func savingsPlan(kind PlanKind, hourly resource.USD) []SavingsPlan {
	rates := Rates{"m5.large": 0.070, "m5.xlarge": 0.140, "m6a.large": 0.063, "x1.large": 0.70}
	return []SavingsPlan{{Kind: kind, Family: "m5", Hourly: hourly, Rates: map[Usage]Rates{{Platform: resource.Linux}: rates}}}
}

func near(t *testing.T, what string, got, want resource.USD) {
	t.Helper()
	if math.Abs(float64(got-want)) > 5e-6 {
		t.Errorf("%s is %.6f, want %.6f", what, float64(got), float64(want))
	}
}

// trueChange is what a planner would take a move to add each hour.
func trueChange(q *Quote, to resource.TypeName) resource.USD {
	return q.list(to) - q.Covered(to) - q.list(q.Type()) + q.Covered(q.Type())
}

func TestTheChangeInTheBill(t *testing.T) {
	one, two, big := linux("m5.large", 1), linux("m5.large", 2), linux("m5.xlarge", 1)
	windows, dedicated := on(resource.Windows, "", one), on(resource.Linux, "dedicated", one)
	elsewhere := one
	elsewhere.Zone = "b"
	single, multi := DatabaseUse("db.m6i.large", "postgres", false), DatabaseUse("db.m6i.large", "postgresql", true)
	sqlServer := DatabaseUse("db.m6i.large", "sqlserver-se(li)", false)
	for name, test := range map[string]struct {
		pool Pool
		from Use
		to   resource.TypeName
		want resource.USD
	}{
		"no commitment":            {Pool{}, one, "m6a.large", -0.0096},
		"leaving a family":         {Pool{Reservations: regional(one)}, one, "m6a.large", 0.0864},
		"a neighbour inherits":     {Pool{Running: []Use{one}, Reservations: regional(one)}, one, "m6a.large", -0.0096},
		"growing, regional":        {Pool{Reservations: regional(one)}, one, "m5.xlarge", 0.096},
		"growing, zonal":           {Pool{Reservations: zonal(one)}, one, "m5.xlarge", 0.192},
		"zonal in another zone":    {Pool{Reservations: zonal(elsewhere)}, one, "m6a.large", -0.0096},
		"growing on Windows":       {Pool{Reservations: regional(windows)}, windows, "m5.xlarge", 0.376},
		"growing, dedicated":       {Pool{Reservations: regional(dedicated)}, dedicated, "m5.xlarge", 0.192},
		"growing a g5":             {Pool{Reservations: regional(linux("g5.xlarge", 1))}, linux("g5.xlarge", 1), "g5.2xlarge", 2},
		"another platform's":       {Pool{Reservations: regional(windows)}, one, "m6a.large", -0.0096},
		"shrinking when reserved":  {Pool{Reservations: regional(big)}, big, "m5.large", 0},
		"two small cover one big":  {Pool{Reservations: regional(two)}, one, "m5.xlarge", 0},
		"an unused reservation":    {Pool{Reservations: regional(linux("m6a.large", 1))}, one, "m6a.large", -0.096},
		"compute, full, away":      {Pool{Plans: savingsPlan(ComputePlan, 0.070)}, one, "m6a.large", 0},
		"compute, full, up":        {Pool{Plans: savingsPlan(ComputePlan, 0.070)}, one, "m5.xlarge", 0.096},
		"compute, spare, away":     {Pool{Plans: savingsPlan(ComputePlan, 0.100)}, one, "m6a.large", 0},
		"compute, spare, up":       {Pool{Plans: savingsPlan(ComputePlan, 0.100)}, one, "m5.xlarge", 0.05486},
		"instance plan, away":      {Pool{Plans: savingsPlan(InstancePlan, 0.070)}, one, "m6a.large", 0.0864},
		"instance plan, up":        {Pool{Plans: savingsPlan(InstancePlan, 0.070)}, one, "m5.xlarge", 0.096},
		"leaving a protected one":  {Pool{Running: []Use{two}, Protected: []string{"m5"}}, one, "m6a.large", 0.0864},
		"growing a protected one":  {Pool{Protected: []string{"m5"}}, one, "m5.xlarge", 0.096},
		"others reserve it":        {Pool{Coverage: Coverage{Reserved: map[resource.TypeName]float64{"m5.large": 1}}}, one, "m6a.large", 0.0864},
		"others cover only half":   {Pool{Running: []Use{one}, Coverage: Coverage{Planned: map[string]resource.USD{"m5": 0.096}}}, one, "m6a.large", -0.0096},
		"coverage is its own":      {Pool{Running: []Use{one}, Reservations: regional(one), Coverage: Coverage{Reserved: map[resource.TypeName]float64{"m5.large": 1}}}, one, "m6a.large", -0.0096},
		"Multi-AZ, half reserved":  {Pool{Reservations: regional(single)}, multi, "db.m6i.xlarge", 0.342},
		"Multi-AZ covers a double": {Pool{Reservations: regional(multi)}, single, "db.m6i.xlarge", 0},
		"SQL Server does not flex": {Pool{Reservations: regional(sqlServer)}, sqlServer, "db.m6i.xlarge", 0.342},
	} {
		t.Run(name, func(t *testing.T) {
			test.pool.List, test.pool.Running = list, append(test.pool.Running, test.from)
			near(t, "the change", test.pool.At(now).Change(Move{[]Use{test.from}, test.to}.Uses()...), test.want)
			near(t, "the quote", trueChange(NewOutlook(test.pool, nil, now).Quote(1, true, test.from), test.to), test.want)
		})
	}
}

func TestAWSsOwnExample(t *testing.T) {
	pool := Pool{Running: []Use{linux("x1.large", 4)}, Plans: savingsPlan(ComputePlan, 2), List: list}
	near(t, "the On-Demand remainder", pool.At(now).Hourly(), 1.142857)
}

func TestAPlanGoesToTheLargestDiscountFirst(t *testing.T) {
	pool := Pool{Running: []Use{linux("m5.large", 1), linux("x1.large", 1)}, Plans: savingsPlan(ComputePlan, 0.7), List: list}
	near(t, "the On-Demand remainder", pool.At(now).Hourly(), 0.096)
}

func TestAMoveCountsOnNothingThatAPlannedOneTakesOrFrees(t *testing.T) {
	one := linux("m5.large", 1)
	away := Move{[]Use{one}, "m6a.large"}.Uses()
	for name, test := range map[string]struct {
		reserved []Reservation
		want     resource.USD
	}{
		"the unused reservation":  {regional(linux("m6a.large", 1)), -0.0096},
		"the uncovered neighbour": {regional(one), 0.0864},
	} {
		pool := Pool{Running: []Use{linux("m5.large", 2)}, Reservations: test.reserved, List: list}
		near(t, name, trueChange(NewOutlook(pool, away, now).Quote(1, true, one), "m6a.large"), test.want)
	}
	other := linux("m6a.large", 1)
	pool := Pool{Running: []Use{one, other}, Reservations: regional(one), List: list}
	near(t, "a reservation not yet freed", trueChange(NewOutlook(pool, away, now).Quote(1, true, other), "m5.large"), 0.0096)
}

func TestAnInstanceThatIsNotCountedIsAdded(t *testing.T) {
	one := linux("m5.large", 1)
	pool := Pool{Running: []Use{one}, Reservations: regional(one), List: list}
	near(t, "the change", trueChange(NewOutlook(pool, nil, now).Quote(1, false, one), "m6a.large"), -0.0096)
}

func TestEnds(t *testing.T) {
	one := linux("m5.large", 1)
	quote := func(reserved Use, left time.Duration) *Quote {
		pool := Pool{Running: []Use{one}, Reservations: regional(reserved), List: list}
		pool.Reservations[0].End = now.Add(left)
		return NewOutlook(pool, nil, now).Quote(1, true, one)
	}
	end, covered := quote(one, 90*resource.Day).NextEnd("m6a.large")
	if !end.Equal(now.Add(90 * resource.Day)) {
		t.Errorf("it ends at %s", end)
	}
	near(t, "what is covered after the end", covered, 0)
	near(t, "leaving after the end", trueChange(quote(one, 0), "m6a.large"), -0.0096)
	near(t, "leaving just before it", trueChange(quote(one, resource.Day), "m6a.large"), 0.0864)
	near(t, "moving onto one about to end", trueChange(quote(linux("m6a.large", 1), resource.Day), "m6a.large"), -0.0096)
}

func BenchmarkAThousandCandidatesInALargePool(b *testing.B) {
	pool := Pool{List: func(u Usage) resource.USD { return resource.USD(len(u.Type)) / 100 }}
	var names []resource.TypeName
	for i := range 1000 {
		names = append(names, resource.TypeName(fmt.Sprintf("f%d.%dxlarge", i/10, i%10+2)))
		for _, zone := range []string{"a", "b", "c"} {
			pool.Running = append(pool.Running, Use{Usage{Type: names[i], Zone: zone, Platform: resource.Linux}, 34})
		}
		pool.Reservations = append(pool.Reservations, regional(linux(names[i], 40))...)
	}
	for range 10 {
		pool.Plans = append(pool.Plans, SavingsPlan{Kind: ComputePlan, Hourly: 200, DiscountPct: 27})
	}
	outlook := NewOutlook(pool, nil, now)
	for b.Loop() {
		q := outlook.Quote(1, true, pool.Running[0])
		for _, name := range names {
			q.Covered(name)
		}
	}
}

func TestAnEndRaisesTheWeighedPrice(t *testing.T) {
	one, large := linux("m5.large", 1), linux("m6a.2xlarge", 1)
	const whole = 4 * 0.0864
	for days, want := range map[int]Rise{
		3:   {}, // it is not counted on at all
		10:  {whole, whole},
		45:  {whole, whole * 8 / 13},
		90:  {whole, whole * 2 / 13},
		100: {},
	} {
		pool := Pool{Running: []Use{one}, Reservations: zonal(large), List: list}
		pool.Reservations[0].End = now.AddDate(0, 0, days)
		q := NewOutlook(pool, nil, now).Quote(1, true, one)
		near(t, fmt.Sprintf("the most with %d days left", days), q.Rise(large.Type).Most, want.Most)
		near(t, fmt.Sprintf("the mean with %d days left", days), q.Rise(large.Type).Mean, want.Mean)
		near(t, "the rise of another type", q.Rise("m6a.large").Most, 0)
	}
}

func TestWhatIsRestingKeepsItsClaim(t *testing.T) {
	one, resting := linux("m5.large", 1), linux("m6a.xlarge", 1)
	for reserved, want := range map[float64]resource.USD{1: 0.1728 - 0.096, 2: -0.096} {
		pool := Pool{Running: []Use{one}, Resting: []Use{resting}, Reservations: zonal(linux(resting.Type, reserved)), List: list}
		q := NewOutlook(pool, nil, now).Quote(1, true, one)
		near(t, "the planned change", trueChange(q, resting.Type), want)
		near(t, "the reported change", trueChange(q.Present(), resting.Type), want)
	}
}
