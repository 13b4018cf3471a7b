package backtest

import (
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/picture"
	"github.com/burstguard/burstguard/shared/internal/resource"
)

// Page draws the replay on the present setup and on the one recommended.
func (r *Result) Page() picture.Page {
	page := picture.Page{
		Subject:  fmt.Sprintf("backtest of %s over %s from %s", r.Current.Config(), resource.Span(r.work.length), picture.Clock(r.Start)),
		Headline: r.headline(),
	}
	add := func(name string, o Option, buckets []picture.Bucket) {
		page.Figures = append(page.Figures, picture.Figure{
			Value: o.Config().String(), Label: fmt.Sprintf("%s: %s a month, throttled for %s", name, o.MonthlyUSD, o.throttledTime()),
		})
		page.Sections = append(page.Sections, picture.Section{Title: fmt.Sprintf("On the %s setup, %s", name, o.Config()), Buckets: buckets})
	}
	current, recommended := r.trails(r.Current), r.trails(r.Recommended)
	var before, after []picture.Bucket
	for i, g := range current {
		// The first limit of a stream is always drawn, and the others if either setup leaned on them.
		if g.leads || g.pressed() || recommended[i].pressed() {
			before, after = append(before, r.draw(g)), append(after, r.draw(recommended[i]))
		}
	}
	if add("current", r.Current, before); r.Recommended.Config() != r.Current.Config() {
		add("recommended", r.Recommended, after)
	}
	page.Sections = append(page.Sections, picture.Section{Title: "Options and prices", Body: r.printOptions})
	return page
}

func (r *Result) headline() string {
	now := fmt.Sprintf("%s is never throttled", r.Current.Config())
	if r.Current.ThrottledMinutes > 0 {
		now = fmt.Sprintf("%s is throttled for %s", r.Current.Config(), r.Current.throttledTime())
	}
	switch change := (r.Recommended.MonthlyUSD - r.Current.MonthlyUSD).Cents(); {
	case !r.Holds:
		return now + ", and nothing allowed carries this load"
	case r.Recommended.Config() == r.Current.Config():
		return now + ", and can stay as it is"
	case change < 0:
		return fmt.Sprintf("%s; %s carries the load for %s a month less", now, r.Recommended.Config(), -change)
	default:
		return fmt.Sprintf("%s; %s carries the load for %s a month more", now, r.Recommended.Config(), change)
	}
}

// metered is a gate after a replay, with its trail.
type metered struct {
	*gate
	meter picture.Meter
	leads bool
}

// trails replays an option again, this time keeping what passed each gate.
func (r *Result) trails(o Option) []metered {
	all, volumeMeter := r.test.gates(o.Config()), picture.VolumeIOPS
	if r.test.Volume.Type.HDD() {
		volumeMeter = picture.VolumeBytes
	} else if r.test.Volume.Type == "" {
		volumeMeter = picture.InstanceIOPS
	}
	var kept []metered
	for _, s := range []struct {
		stream stream
		gates  []*gate
		meters []picture.Meter
	}{
		{r.work.cpu, []*gate{all.cpu}, []picture.Meter{picture.CPU}},
		{r.work.io, all.io, []picture.Meter{picture.VolumeIOPS, picture.VolumeBytes, picture.InstanceIOPS, picture.InstanceBytes}},
		{r.work.networkIn, []*gate{all.inbound}, []picture.Meter{picture.NetworkIn}},
		{r.work.networkOut, []*gate{all.outbound}, []picture.Meter{picture.NetworkOut}},
	} {
		if len(s.stream) == 0 {
			continue
		}
		for i, g := range s.gates {
			g.trail = []passage{{level: g.level}}
			kept = append(kept, metered{g, s.meters[i], len(s.gates) == 1 || s.meters[i] == volumeMeter})
		}
		pour(s.stream, r.test.Queued, s.gates...)
	}
	if model, burstable := bucket.CPUFor(string(o.Type)); burstable && o.CreditMode == resource.Unlimited && all.cpu.trail != nil {
		all.cpu.Bucket, all.cpu.trail = model.Bucket(), onCredit(all.cpu.trail, model, r.test.startCredits(o.Config()))
	}
	return kept
}

// onCredit gives an unlimited CPU's trail its balance, which held nothing back and so was not part of the replay.
func onCredit(trail []passage, model bucket.CPU, credits bucket.Credits) []passage {
	var levelled []passage
	pass := func(step passage, lasts time.Duration) {
		credits, _ = model.Step(credits, bucket.Unlimited, step.served, lasts)
		step.lasts, step.level = lasts, credits.Earned*bucket.TokensPerCredit
		levelled = append(levelled, step)
	}
	for _, step := range trail {
		if left, drains := model.Bucket().TimeToEmpty(credits.Earned*bucket.TokensPerCredit, step.served); drains && left > 0 && left < step.lasts {
			pass(step, left)
			step.lasts -= left
		}
		pass(step, step.lasts)
	}
	return levelled
}

func (g metered) pressed() bool {
	const drawnOn = 0.95
	return g.Peak > 0 && slices.ContainsFunc(g.trail, func(p passage) bool {
		return p.served*slack >= g.Peak || (g.Bursts() && p.level < g.Capacity*drawnOn)
	})
}

func (r *Result) draw(g metered) picture.Bucket {
	var level, wanted, served []resource.Point
	at := r.Start
	for i, step := range g.trail {
		end := at.Add(min(step.lasts, r.End.Sub(at)))
		if g.Bursts() {
			level = append(level, resource.Point{At: end, Value: 100 * step.level / g.Capacity})
		}
		if i > 0 {
			wanted = append(wanted, resource.Point{At: at, Value: step.wanted}, resource.Point{At: end, Value: step.wanted})
			served = append(served, resource.Point{At: at, Value: step.served}, resource.Point{At: end, Value: step.served})
		}
		if at = end; !at.Before(r.End) {
			break
		}
	}
	return picture.Bucket{
		Meter: g.meter, From: r.Start, Until: r.End, Type: r.test.Type.Name, VCPUs: r.test.Type.VCPUs,
		Level: []picture.Line{{Name: "level", Role: picture.Actual, Points: level}},
		Rate: append(picture.Demand(wanted, served), picture.Line{Name: "served", Role: picture.Actual, Points: served},
			picture.Sustained([]resource.Point{{At: r.Start, Value: g.Refill}}, r.End)),
	}
}
