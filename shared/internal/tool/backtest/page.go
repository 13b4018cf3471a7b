package backtest

import (
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/replay"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/html"
)

// Page draws the replay on the present setup and on the one recommended.
func (r *Result) Page() html.Page {
	page := html.Page{
		Subject: fmt.Sprintf("backtest of %s over %s from %s",
			r.Current.Config(), resource.Span(r.work.length), html.Clock(r.Start)),
		Headline: r.headline(),
	}
	add := func(name string, o Option, buckets []html.Bucket) {
		page.Figures = append(page.Figures, html.Figure{
			Value: o.Config().String(),
			Label: fmt.Sprintf("%s: %s a month, throttled for %s", name, o.MonthlyUSD, o.throttledTime()),
		})
		title := fmt.Sprintf("On the %s setup, %s", name, o.Config())
		page.Sections = append(page.Sections, html.Section{Title: title, Buckets: buckets})
	}
	current, recommended := r.trace(r.Current), r.trace(r.Recommended)
	var before, after []html.Bucket
	for i, limit := range allLimits {
		hasDemand := len(current[i].Trace) > 1
		if hasDemand && (r.alwaysDrawn(limit.meter) || strained(current[i]) || strained(recommended[i])) {
			before = append(before, r.draw(limit.meter, current[i]))
			after = append(after, r.draw(limit.meter, recommended[i]))
		}
	}
	add("current", r.Current, before)
	if r.Recommended.Config() != r.Current.Config() {
		add("recommended", r.Recommended, after)
	}
	page.Sections = append(page.Sections, html.Section{Title: "Options and prices", Body: r.printOptions})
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

// trace replays an option again, this time keeping what passed each limit.
func (r *Result) trace(o Option) []replay.Outcome {
	outcomes := r.test.runLimits(o.Config(), true)
	if o.CreditMode == resource.Unlimited {
		cpu := &outcomes[0]
		cpu.Bucket, cpu.Trace = r.test.unlimited(o.Config()).CPU.Bucket(), r.test.withBalance(o.Config(), cpu.Trace)
	}
	return outcomes
}

// alwaysDrawn picks one limit of each demand. The other limits on I/O are drawn if either setup strains them.
func (r *Result) alwaysDrawn(meter html.Meter) bool {
	io := html.VolumeIOPS
	if r.test.Volume.Type.HDD() {
		io = html.VolumeBytes
	} else if r.test.Volume.Type == "" {
		io = html.InstanceIOPS
	}
	return slices.Contains([]html.Meter{html.CPU, io, html.NetworkIn, html.NetworkOut}, meter)
}

// strained reports whether the demand reached a limit's peak, or drew on its bucket.
func strained(o replay.Outcome) bool {
	const drawnOn = 0.95
	return o.Peak > 0 && slices.ContainsFunc(o.Trace, func(step replay.Step) bool {
		return step.Served*replay.Tolerance >= o.Peak || (o.Bursts() && step.Level < o.Capacity*drawnOn)
	})
}

func (r *Result) draw(meter html.Meter, o replay.Outcome) html.Bucket {
	var level, wanted, served []resource.Point
	at := r.Start
	for i, step := range o.Trace {
		end := at.Add(min(step.Duration, r.End.Sub(at)))
		if o.Bursts() {
			level = append(level, resource.Point{At: end, Value: 100 * step.Level / o.Capacity})
		}
		if i > 0 {
			for _, edge := range []time.Time{at, end} {
				wanted = append(wanted, resource.Point{At: edge, Value: max(step.Wanted, 0)})
				served = append(served, resource.Point{At: edge, Value: step.Served})
			}
		}
		at = end
		if !at.Before(r.End) {
			break
		}
	}
	return html.Bucket{
		Meter: meter, From: r.Start, Until: r.End, Type: ec2Name(r.test.Type.Name), VCPUs: r.test.Type.VCPUs,
		Level: []html.Line{{Name: "level", Role: html.Actual, Points: level}},
		Rate: append(html.Demand(wanted, served), html.Line{Name: "served", Role: html.Actual, Points: served},
			html.Sustained([]resource.Point{{At: r.Start, Value: o.Refill}}, r.End)),
	}
}
