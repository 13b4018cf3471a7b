package history

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/burstguard/burstguard/shared/internal/aws/metrics"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

const (
	twoWeeks = 14 * resource.Day
	instance = resource.ID("i-1")
)

var (
	noon    = time.Date(2026, time.March, 10, 12, 0, 0, 0, time.UTC)
	errDown = errors.New("the service is down")
)

// cloud is a CloudWatch whose datapoints are a function of its seed.
type cloud struct {
	metrics.API
	seed uint64
	now  time.Time
	// unruly series come and go, have gaps, arrive late and change while they are new.
	unruly bool
	// broken is a resource whose series cannot be given whole.
	broken string
	down   bool

	series, datapoints int
}

func (c *cloud) roll(stream uint64, n int64) uint64 {
	return rand.NewPCG(c.seed^stream, uint64(n)*0x9e3779b97f4a7c15).Uint64()
}

func (c *cloud) value(stream uint64, at time.Time) (float64, bool) {
	n, age := at.Unix()/periodSeconds, c.now.Sub(at)
	value := float64(c.roll(stream, n)) / 3e17
	if !c.unruly {
		return value, true
	}
	const block = 240 // periods in which a series behaves alike
	switch c.roll(stream+1, n/block) % 8 {
	case 0, 1:
		return 0, false
	case 2:
		value = 0
	case 3: // cut off, and sent all at once at the end
		return value, c.now.Unix()/periodSeconds/block > n/block
	}
	if lateness := time.Duration(c.roll(stream+2, n) % uint64(settlesAfter)); age < lateness {
		return value / 2, n%2 == 0
	}
	return value, c.roll(stream+3, n)%20 > 0
}

func (c *cloud) GetMetricData(
	_ context.Context, in *cloudwatch.GetMetricDataInput, _ ...func(*cloudwatch.Options),
) (*cloudwatch.GetMetricDataOutput, error) {
	if c.down {
		return nil, errDown
	}
	out := &cloudwatch.GetMetricDataOutput{}
	for _, q := range in.MetricDataQueries {
		id, hash := aws.ToString(q.MetricStat.Metric.Dimensions[0].Value), fnv.New64a()
		_, _ = fmt.Fprint(hash, id, *q.MetricStat.Metric.MetricName, *q.MetricStat.Stat)
		result := types.MetricDataResult{Id: q.Id, StatusCode: types.StatusCodeComplete}
		if id == c.broken {
			result.StatusCode = types.StatusCodeInternalError
		}
		c.series++
		for at := *in.StartTime; at.Before(*in.EndTime); at = at.Add(resource.BasicPeriod) {
			c.datapoints++
			if value, present := c.value(hash.Sum64(), at); present {
				result.Timestamps, result.Values = append(result.Timestamps, at), append(result.Values, value)
			}
		}
		out.MetricDataResults = append(out.MetricDataResults, result)
	}
	return out, nil
}

// table counts what is written, and can fail or let a rival in before a write.
type table struct {
	ledger.Memory
	noReads, noWrites bool
	rival             func()
	calls, kilobytes  int
}

func (t *table) List(ctx context.Context, partition string) ([]ledger.Item, error) {
	if t.calls++; t.noReads {
		return nil, errDown
	}
	return t.Memory.List(ctx, partition)
}

func (t *table) Commit(ctx context.Context, items ...ledger.Item) error {
	if t.calls++; t.noWrites {
		return errDown
	}
	if rival := t.rival; rival != nil {
		t.rival = nil
		rival()
	}
	for _, item := range items {
		t.kilobytes += len(item.Body)/1024 + 1
	}
	return t.Memory.Commit(ctx, items...)
}

type fixture struct {
	*testing.T
	cloud *cloud
	table *table
}

func newFixture(t *testing.T) fixture { return fixture{t, &cloud{now: noon}, &table{}} }

func (f fixture) read(requests ...Request) ([]resource.Series, []error) {
	r := Reader{Source: metrics.Reader{API: f.cloud}, Table: f.table, Log: slog.New(slog.DiscardHandler)}
	return r.ReadEach(f.Context(), requests, f.cloud.now.Add(-twoWeeks), f.cloud.now)
}

// look reads through the history, compares that with a plain read, and returns the datapoints asked for each series.
func (f fixture) look(requests ...Request) int {
	f.Helper()
	var probes []resource.Probe
	for _, request := range requests {
		probes = append(probes, request.Probes...)
	}
	plain := *f.cloud
	want, wantErrs := metrics.Reader{API: &plain}.ReadEach(
		f.Context(), probes, plain.now.Add(-twoWeeks), plain.now, resource.BasicPeriod)
	f.cloud.series, f.cloud.datapoints = 0, 0
	got, errs := f.read(requests...)
	sameBits := func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }
	for i, probe := range probes {
		if got[i].Start != want[i].Start || got[i].Period != want[i].Period ||
			!slices.EqualFunc(got[i].Values, want[i].Values, sameBits) || (errs[i] == nil) != (wantErrs[i] == nil) {
			f.Fatalf("at %v, %v has %d values from %v and the error %v; a plain read has %d from %v and %v", plain.now,
				probe, len(got[i].Values), got[i].Start, errs[i], len(want[i].Values), want[i].Start, wantErrs[i])
		}
	}
	return f.cloud.datapoints / max(len(probes), 1)
}

func (f fixture) items() []ledger.Item {
	items, _ := f.table.Memory.List(f.Context(), Partition(instance))
	return items
}

func (f fixture) overwrite(item ledger.Item, body []byte) {
	f.Helper()
	item.Body = body
	if err := f.table.Memory.Commit(f.Context(), item); err != nil {
		f.Fatal(err)
	}
}

func (f fixture) pass(d time.Duration) { f.cloud.now = f.cloud.now.Add(d) }

func requestOf(subject resource.ID, series int) Request {
	request := Request{Subject: subject}
	for n := range series {
		probe := resource.Probe{Resource: resource.ID(fmt.Sprint("vol-", n/2)), Metric: resource.VolumeReadOps}
		if n%2 == 1 {
			probe.Metric = resource.BurstBalance
		}
		request.Probes = append(request.Probes, probe)
	}
	return request
}

func laterFormat(body []byte) []byte {
	content := slices.Clone(body[:len(body)-checksumBytes])
	content[1] = format + 1
	return seal(content)
}

func TestLooksSeeTheSameSeriesWithAndWithoutHistory(t *testing.T) {
	looks, short := 0, 0
	for seed := range uint64(25) {
		f, dice := newFixture(t), rand.New(rand.NewPCG(seed, 0))
		f.cloud.seed, f.cloud.unruly = seed, true
		request, older := requestOf(instance, 4), []byte{}
		for range 40 {
			steps := []time.Duration{time.Hour, 6 * time.Hour, resource.Day, resource.Day, 3 * resource.Day}
			f.pass(time.Duration(dice.Int64N(int64(steps[dice.IntN(len(steps))]))))
			f.cloud.broken, f.cloud.down, f.table.noReads, f.table.noWrites = "", false, false, false
			var item ledger.Item
			if items := f.items(); len(items) > 0 {
				item = items[dice.IntN(len(items))]
			}
			switch event := dice.IntN(30); {
			case event == 0:
				request = requestOf(instance, 1+dice.IntN(6))
				slices.Reverse(request.Probes)
			case event == 1:
				f.cloud.broken = "vol-0"
			case event == 2:
				f.cloud.down = true
			case event == 3:
				f.table.noReads = true
			case event == 4:
				f.table.noWrites = true
			case event == 5:
				f.pass(time.Duration(dice.Int64N(int64(20 * resource.Day))))
			case event == 6:
				f.table.rival = func() { f.read(requestOf(instance, 3)) }
			case len(item.Body) == 0:
			case event == 7:
				f.overwrite(item, item.Body[:dice.IntN(len(item.Body))])
			case event == 8:
				body := slices.Clone(item.Body)
				body[dice.IntN(len(body))] ^= 1 << dice.IntN(8)
				f.overwrite(item, body)
			case event == 9: // restored from a backup, and perhaps under another key
				f.overwrite(item, older)
			case event < 14:
				older = item.Body
			}
			if looks++; f.look(request, requestOf("i-2", 1)) < int(periodsIn(twoWeeks/2)) {
				short++
			}
		}
	}
	if short < looks/2 {
		t.Errorf("only %d of %d looks were spared half of their reading", short, looks)
	}
}

func TestADailyLookReadsADayAndAMonthCostsUnderACent(t *testing.T) {
	const usdPerKilobyte = 0.625 / 1e6
	f, request := newFixture(t), requestOf(instance, 19) // a t3.large with two gp3 volumes
	f.read(request)
	for day := range 30 {
		f.pass(resource.Day)
		f.cloud.series, f.cloud.datapoints = 0, 0
		f.read(request)
		if want := 19 * int(periodsIn(resource.Day+settlesAfter)); f.cloud.datapoints != want || f.cloud.series != 19 {
			t.Fatalf("day %d read %d datapoints of %d series, want %d of 19", day, f.cloud.datapoints, f.cloud.series, want)
		}
	}
	cost := float64(f.table.kilobytes) * usdPerKilobyte
	if t.Logf("%d KB written, for $%.4f", f.table.kilobytes, cost); cost > 0.01 {
		t.Error("want under a cent")
	}
}

func TestFrequentLooksWriteTwiceADay(t *testing.T) {
	f := newFixture(t)
	for range 25 {
		f.read(requestOf(instance, 1))
		f.pass(time.Hour)
	}
	if writes := f.table.calls - 25; writes != 3 {
		t.Errorf("%d writes, want the first and two more", writes)
	}
}

func TestManyVolumesAreSpreadOverItems(t *testing.T) {
	f, request := newFixture(t), requestOf(instance, 150)
	f.read(request)
	for _, item := range f.items() {
		if len(item.Body) > maxBodyBytes+headerBytes+checksumBytes || !item.ExpiresAt.Equal(noon.Add(life)) {
			t.Errorf("%s has %d bytes and expires at %v", item.Sort, len(item.Body), item.ExpiresAt)
		}
	}
	if got, want := f.look(request), int(periodsIn(settlesAfter)); got != want {
		t.Errorf("the next look read %d datapoints of each series, want %d", got, want)
	}
}

func TestDamageIsRebuiltByTheNextLook(t *testing.T) {
	f, request := newFixture(t), requestOf(instance, 2)
	f.look(request)
	f.overwrite(f.items()[0], []byte(`{"format":1}`))
	if first, second := f.look(request), f.look(request); first != 4032 || second != 36 {
		t.Errorf("the looks read %d and %d datapoints of each series, want 4032 and 36", first, second)
	}
}

func TestALaterFormatIsLeftAloneUntilItExpires(t *testing.T) {
	f, request := newFixture(t), requestOf(instance, 2)
	f.look(request)
	later := laterFormat(f.items()[0].Body)
	f.overwrite(f.items()[0], later)
	if f.look(request) != 4032 || !slices.Equal(f.items()[0].Body, later) {
		t.Error("a later format was used or overwritten")
	}
	f.pass(life + time.Hour)
	if f.look(request); f.look(request) != 36 {
		t.Error("an expired item still stands in the way")
	}
}

func TestAHistoryFromAClockThatIsAheadIsPassedOver(t *testing.T) {
	f, request := newFixture(t), requestOf(instance, 2)
	f.look(request)
	f.pass(resource.Day)
	f.look(request)
	f.pass(-12 * time.Hour)
	if got, want := f.look(request), int(periodsIn(12*time.Hour+settlesAfter)); got != want {
		t.Errorf("read %d datapoints of each series, want the %d since the base", got, want)
	}
}

func TestATableThatIsDownIsAskedOnce(t *testing.T) {
	f := newFixture(t)
	f.table.noReads = true
	if f.look(requestOf(instance, 1), requestOf("i-2", 1)); f.table.calls != 1 {
		t.Errorf("%d calls, want 1", f.table.calls)
	}
}

// FuzzDecode seals its input, so that it gets past the checksum.
func FuzzDecode(f *testing.F) {
	series := resource.Series{Start: noon, Period: resource.BasicPeriod, Values: []float64{1, 2, 2, 2, math.NaN(), 3}}
	body := encode([]segment{newSegment("name", series, spanOf(series))})
	for end := range len(body) - checksumBytes + 1 {
		f.Add(body[:end])
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		segments, err := decode(seal(slices.Clone(content)))
		if err != nil && len(segments) > 0 {
			t.Errorf("%d segments came with the error %v", len(segments), err)
		}
		for _, s := range segments {
			s.copyTo(make([]float64, 10), s.filled.from, span{s.filled.from, s.filled.from + 10})
		}
	})
}

func TestTheOrderOfDimensionsDoesNotMakeAnotherSeries(t *testing.T) {
	id, image := instance.Dimension(), resource.Dimension{Name: "ImageId", Value: "ami-1"}
	listed := resource.Probe{Resource: instance, Metric: resource.MemoryUsed, Dimensions: []resource.Dimension{id, image}}
	sorted := listed
	sorted.Dimensions = []resource.Dimension{image, id}
	if nameOf(listed) != nameOf(sorted) || listed.Dimensions[0] != id {
		t.Errorf("the names are %q and %q, and the probe has %v", nameOf(listed), nameOf(sorted), listed.Dimensions)
	}
}
