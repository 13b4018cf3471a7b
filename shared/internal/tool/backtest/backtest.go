// Package backtest replays recorded demand through an instance's and a volume's buckets, and finds the cheapest
// configuration that would have carried it.
//
// Its answer can differ from the planner's. It keeps no headroom, starts from a given balance, takes a batch run's work
// as it was recorded, and puts the limits on I/O in series, so that a throttled volume spares its instance's buckets.
package backtest

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/decide/replay"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Input is a setup and its demand. It needs a type or a volume, and at least one demand.
type Input struct {
	Type resource.InstanceType
	// CreditMode is empty for the family's default.
	CreditMode resource.CreditMode
	// StartBalance is in credits, and nil for a full bucket. On T2, what is over the cap is launch credits.
	StartBalance *float64
	Volume       resource.VolumeSpec
	// Database is nil for EC2.
	Database *Database

	CPU, NetworkIn, NetworkOut, IOPS, Throughput Demand
	// IOKiB is the size of a request where the series do not give it. Zero takes a usual size.
	IOKiB float64
	// Queued makes unmet demand wait, as a batch job's does. An option then holds if no run takes over RunTime.
	Queued  bool
	RunTime time.Duration

	Gaps Gaps
	Pricing
	Settings *settings.Settings
}

// Option is one configuration and how it fared.
type Option struct {
	Type       resource.TypeName   `json:"type"`
	CreditMode resource.CreditMode `json:"credit_mode"`
	Volume     resource.VolumeSpec `json:"volume,omitzero"`
	// ThrottledMinutes had demand unmet, or waiting, at any limit.
	ThrottledMinutes float64                    `json:"throttled_minutes"`
	ThrottledBy      map[settings.Limit]float64 `json:"throttled_by"`
	FirstThrottle    time.Time                  `json:"first_throttle,omitzero"`
	// MonthlyUSD is the instance, the volume and SurplusUSD, which counts the debt left at the end.
	MonthlyUSD resource.USD `json:"monthly_usd"`
	SurplusUSD resource.USD `json:"surplus_usd"`
	NeedsStop  bool         `json:"needs_stop"`
	// RunMinutes is a batch job's longest run, and RunUSD the cost of the replay over the number of runs.
	RunMinutes float64      `json:"run_minutes,omitempty"`
	RunUSD     resource.USD `json:"run_usd,omitempty"`
	// Lost says why it is not the one recommended.
	Lost string `json:"lost,omitempty"`

	throttled replay.Intervals
	// delay is what options are judged by: the time throttled, or a batch job's longest run.
	delay time.Duration
	// unpublished means that AWS publishes no figure for a limit that the demand goes through.
	unpublished bool
}

// Config is what the option sets up.
func (o Option) Config() resource.Config {
	return resource.Config{Type: o.Type, CreditMode: o.CreditMode, Volume: o.Volume}
}

// Result is a backtest's answer. Its JSON is a public format, in which no list is null.
type Result struct {
	Start       time.Time `json:"start"`
	End         time.Time `json:"end"`
	Current     Option    `json:"current"`
	Recommended Option    `json:"recommended"`
	// Holds is false if nothing carries the load, and Recommended is only what comes closest.
	Holds   bool     `json:"holds"`
	Options []Option `json:"options"`
	Notes   []string `json:"notes"`
	// StoppedMinutes are the gaps that were taken as stops.
	StoppedMinutes float64 `json:"stopped_minutes,omitempty"`
	// Warnings are those of reading the series, for the caller to fill in.
	Warnings []string `json:"warnings,omitempty"`

	work *workload
	test *backtest
}

type backtest struct {
	Input
	work   *workload
	market plan.Market
}

// Run replays the demand on the present setup and on its alternatives. Every error is a fault in the input.
func Run(in Input) (*Result, error) {
	if err := in.check(); err != nil {
		return nil, err
	}
	b := &backtest{Input: in, work: newWorkload(in), market: in.market()}
	current := resource.Config{Type: in.Type.Name, Volume: in.Volume}
	if model, burstable := in.creditsOf(in.Type.Name); burstable {
		current.CreditMode = cmp.Or(in.CreditMode, resource.CreditMode(model.DefaultMode))
	}
	if !b.Queued {
		b.RunTime = 0
	}
	r := &Result{Start: b.work.start, End: b.work.start.Add(b.work.length), work: b.work, test: b}
	r.StoppedMinutes = minutes(b.work.stops.Total())
	r.Current = b.replay(current)
	r.Recommended, r.Options = b.search(current)
	r.Holds = r.Recommended.delay <= b.RunTime
	r.Notes = b.notes(r)
	return r, nil
}

func (in Input) check() error {
	demands := in.demands()
	if len(demands) == 0 {
		return errors.New("there is no series to replay")
	}
	if err := checkOverlap(demands...); err != nil {
		return err
	}
	if model, burstable := in.creditsOf(in.Type.Name); burstable && in.StartBalance != nil {
		most := model.Cap() + model.LaunchCredits
		if !(*in.StartBalance >= 0 && *in.StartBalance <= most*replay.Tolerance) {
			return fmt.Errorf("a %s holds 0 to %.6g credits, so its start balance cannot be %g",
				in.Type.Name, most, *in.StartBalance)
		}
	}
	if in.Database != nil {
		return in.Database.check(in)
	}
	return cmp.Or(in.checkPrices(), checkVolume(in.Volume))
}

func checkOverlap(demands ...Demand) error {
	for _, a := range demands {
		for _, b := range demands {
			if !a.End.After(b.Points[0].At) {
				return fmt.Errorf("one series ends at %s and another starts at %s; export them for the same time",
					stamp(a.End), stamp(b.Points[0].At))
			}
		}
	}
	return nil
}

func checkVolume(v resource.VolumeSpec) error {
	const smallestHDD, largest = 125, 16_384
	least := resource.GiB(1)
	switch {
	case v.Type == "":
		return nil
	case v.Type.Provisioned():
		return catalog.CheckSpec(v, false)
	case v.Type.HDD():
		least = smallestHDD
	}
	if v.Size < least || v.Size > largest {
		return fmt.Errorf("%s takes %d to %d GiB, not %d", v.Type, least, largest, v.Size)
	}
	return nil
}

func (b *backtest) notes(r *Result) []string {
	var notes []string
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(!r.Holds, "nothing compatible and allowed carries this load; the recommendation is what comes closest")
	notes = append(notes, b.priceNotes(r)...)
	note(len(b.work.stops) > 0, "gaps are taken as stops (%d, of %s in all), in which only storage is paid for",
		len(b.work.stops), resource.Span(b.work.stops.Total()))
	note(true, "the series is taken as the demand, with no headroom; one recorded while throttled understates it")
	note(r.Recommended.NeedsStop,
		"a change of type needs a stop, and another T type is replayed with no earned credits")
	note(b.Type.Name != "" && !b.CPU.known(), "with no CPU series, the CPU is taken as idle")
	note(b.NetworkIn.known() || b.NetworkOut.known(),
		"network figures are estimates: AWS publishes no size for these buckets")
	note(b.IOPS.known() != b.Throughput.known(), "each I/O is taken to be %g KiB", b.ioBytes()/1024)
	note(r.Current.unpublished, "AWS publishes no EBS or network figure for %s, so the replay puts no such limit on it",
		b.Type.Name)
	note(b.Type.Name.Flex(), "%s is replayed with all of its CPU, of which it is sure of only %.0f%%",
		b.Type.Name, catalog.FlexBaseline*100)
	note(b.Queued, "runs in the series: %d; an option holds if the longest takes at most %s",
		len(b.work.runs), resource.Span(b.RunTime))
	note(b.work.length < resource.Day, "monthly figures are scaled up from only %s of demand",
		resource.Span(b.work.length))
	if b.Database != nil {
		return append(notes, b.Database.notes(r)...)
	}
	change := casefile.Plan{After: casefile.Option{Config: r.Recommended.Config()}}
	return append(notes, b.market.PlatformNotes(b.Type, change)...)
}
