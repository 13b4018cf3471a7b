package catalog_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/corpustest"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

func spec(kind resource.VolumeType, size resource.GiB, iops resource.IOPS, throughput resource.MiBps) resource.VolumeSpec {
	return resource.VolumeSpec{Type: kind, Size: size, IOPS: iops, Throughput: throughput}
}

func near(got, want float64) bool { return math.Abs(got-want) <= want*1e-3 }

func TestCheckSpec(t *testing.T) {
	for _, c := range []struct {
		spec    resource.VolumeSpec
		outpost bool
		refusal string
	}{
		{spec("gp3", 1, 3000, 125), false, ""},
		{spec("gp3", 8, 4000, 1000), false, ""},
		{spec("gp3", 8, 4001, 125), false, "3000 to 4000 IOPS"},
		{spec("gp3", 100, 3000, 751), false, "125 to 750 MiB/s"},
		{spec("gp3", 100, 3000, 0), false, "125 to 750 MiB/s"},
		{spec("gp3", 160, 80_000, 2000), false, ""},
		{spec("gp3", 160, 80_000, 2001), false, "125 to 2000 MiB/s"},
		{spec("gp3", 160, 16_001, 125), true, "3000 to 16000 IOPS"},
		{spec("gp3", 65_537, 3000, 125), false, "1 to 65536 GiB"},
		{spec("io1", 100, 5001, 0), false, "100 to 5000 IOPS"},
		{spec("io1", 3, 100, 0), false, "4 to 16384 GiB"},
		{spec("io2", 256, 256_000, 0), false, ""},
		{spec("io2", 1000, 256_001, 0), false, "100 to 256000 IOPS"},
		{spec("gp2", 100, 0, 0), false, ""},
	} {
		err := catalog.CheckSpec(c.spec, c.outpost)
		if (err == nil) != (c.refusal == "") || (err != nil && !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%s: %v, want %q", c.spec, err, c.refusal)
		}
	}
}

func TestVolumeLimitsAndPrices(t *testing.T) {
	for _, c := range []struct {
		spec resource.VolumeSpec
		// Baseline and peak IOPS, baseline and peak MiB/s, and dollars a month.
		want [5]float64
	}{
		{spec("gp2", 20, 0, 0), [5]float64{100, 3000, 128, 128, 2}},
		{spec("gp2", 171, 0, 0), [5]float64{513, 3000, 250, 250, 17.1}},
		{spec("gp2", 6000, 0, 0), [5]float64{16_000, 16_000, 250, 250, 600}},
		{spec("gp3", 100, 3000, 125), [5]float64{3000, 3000, 125, 125, 8}},
		{spec("gp3", 100, 5000, 250), [5]float64{5000, 5000, 250, 250, 23}},
		{spec("io1", 100, 1000, 0), [5]float64{1000, 1000, 250, 250, 77.5}},
		{spec("io1", 1000, 32_000, 0), [5]float64{32_000, 32_000, 500, 500, 2205}},
		{spec("io1", 2000, 64_000, 0), [5]float64{64_000, 64_000, 1000, 1000, 4410}},
		{spec("io2", 1000, 100_000, 0), [5]float64{100_000, 100_000, 4000, 4000, 125 + 2080 + 1472 + 1152}},
		{spec("st1", 2048, 0, 0), [5]float64{0, 0, 80, 500, 92.16}},
		{spec("sc1", 3200, 0, 0), [5]float64{0, 0, 37.5, 250, 48}},
		{spec(resource.Magnetic, 100, 0, 0), [5]float64{0, 0, 0, 0, 5}},
	} {
		l := catalog.LimitsOfVolume(c.spec)
		got := []float64{l.IOPS.Refill, l.IOPS.Peak, l.Bytes.Refill / (1 << 20), l.Bytes.Peak / (1 << 20), float64(catalog.FallbackPrices().Monthly(c.spec))}
		if !slices.EqualFunc(got, c.want[:], near) {
			t.Errorf("%s: %v, want %v", c.spec, got, c.want)
		}
	}
}

func TestWeightingMovesBaselineAndAddsNone(t *testing.T) {
	weighable, _ := typetable.Find("m8i.large")
	plain := catalog.LimitsOfInstance(weighable, "")
	network, ebs := catalog.LimitsOfInstance(weighable, resource.WeightNetwork), catalog.LimitsOfInstance(weighable, resource.WeightEBS)
	if !near(network.Network.Refill, plain.Network.Refill*1.25) || !near(ebs.EBSBytes.Refill, plain.EBSBytes.Refill*1.25) {
		t.Errorf("the favoured sides are %v and %v, want a quarter more than in %v", network.Network, ebs.EBSBytes, plain)
	}
	for _, l := range []catalog.InstanceLimits{network, ebs} {
		if !near(l.Network.Refill+l.EBSBytes.Refill, plain.Network.Refill+plain.EBSBytes.Refill) || l.EBSIOPS != plain.EBSIOPS {
			t.Errorf("%v changes the total or the IOPS of %v", l, plain)
		}
	}
	if fixed, _ := typetable.Find("m5.large"); catalog.LimitsOfInstance(fixed, resource.WeightNetwork) != catalog.LimitsOfInstance(fixed, "") {
		t.Error("a weighting changed a type that has none")
	}
	if flat, _ := typetable.Find("m8i.48xlarge"); catalog.LimitsOfInstance(flat, resource.WeightEBS).Network.Bursts() {
		t.Error("a weighting gave a bucket to a link that cannot burst")
	}
}

func TestInstanceBuckets(t *testing.T) {
	t3, _ := typetable.Find("t3.large")
	if got, want := catalog.LimitsOfInstance(t3, "").EBSIOPS, (bucket.Bucket{Capacity: 11_700 * 1800, Refill: 4000, Peak: 15_700}); got != want {
		t.Errorf("t3.large has %v, want %v", got, want)
	}
	if t2, _ := typetable.Find("t2.medium"); catalog.LimitsOfInstance(t2, "").EBSIOPS != (bucket.Bucket{}) {
		t.Error("t2.medium has an EBS limit that AWS does not state")
	}
	if cpu, _ := catalog.Credits("t3.large", "Windows with SQL Server Web"); cpu.SurplusUSD != 0.096 {
		t.Errorf("surplus on Windows costs %v", cpu.SurplusUSD)
	}
	for name, want := range map[resource.TypeName]resource.Gbps{"m6i.4xlarge": 5, "m6i.32xlarge": 25} {
		if kind, _ := typetable.Find(name); catalog.GatewayCap(kind) != want {
			t.Errorf("%s sends %v through a gateway, want %v", name, catalog.GatewayCap(kind), want)
		}
	}
}

func TestHourly(t *testing.T) {
	for name, want := range map[resource.TypeName]float64{
		"t3.nano": 0.0052, "t2.small": 0.023, "m5.12xlarge": 2.304, "m5.metal": 0, "x9z.large": 0, "m5": 0, "": 0,
	} {
		if got, known := catalog.FallbackPrices().Hourly(name); !near(float64(got), want) || known != (want > 0) {
			t.Errorf("%q costs %v (known: %v), want %v", name, float64(got), known, want)
		}
	}
	live := catalog.Prices{Instances: map[resource.TypeName]resource.USD{"m5.large": 0.2}}
	if _, known := live.Hourly("m5.xlarge"); known {
		t.Error("live prices were filled in from the fallback table")
	}
}

func TestFallbackPricesMatchTheCorpus(t *testing.T) {
	listed := corpustest.Prices(t)
	for _, kind := range typetable.All() {
		got, _ := catalog.FallbackPrices().Hourly(kind.Name)
		if want := listed[kind.Name]; math.Abs(float64(got-want)) > float64(want)*0.006 {
			t.Errorf("%s costs %v, want %v", kind.Name, float64(got), float64(want))
		}
	}
}

func TestTypeTableMatchesTheCorpus(t *testing.T) {
	compared := 0
	for _, want := range corpustest.Types(t) {
		compared++
		if got, _ := typetable.Find(want.Name); !reflect.DeepEqual(inOrder(got), inOrder(want)) {
			t.Errorf("the table has\n%+v, want\n%+v", got, want)
		}
	}
	if compared != len(typetable.Every()) {
		t.Errorf("compared %d of %d types", compared, len(typetable.Every()))
	}
}

func inOrder(t resource.InstanceType) resource.InstanceType {
	t.Architectures, t.Placements = slices.Sorted(slices.Values(t.Architectures)), slices.Sorted(slices.Values(t.Placements))
	t.BootModes, t.Weightings = slices.Sorted(slices.Values(t.BootModes)), slices.Sorted(slices.Values(t.Weightings))
	t.Virtualizations = slices.Sorted(slices.Values(t.Virtualizations))
	return t
}
