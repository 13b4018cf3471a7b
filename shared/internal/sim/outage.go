package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/settings"
)

// Outage is the time for which burstguard had one resource out of service. None of it counts as throttling, and a
// stopped instance costs nothing, so a run's other figures mislead without it.
type Outage struct {
	Resource resource.ID `json:"resource"`
	// Minutes run from each drain or stop until the resource was back. A database's are those in which it was down.
	Minutes int `json:"minutes"`
	// Failed means that a change was taken back, or had to page somebody.
	Failed bool `json:"failed"`
	// Left is how the resource stands at the end of the run, unless it is back or its change is on schedule.
	Left Left `json:"left,omitempty"`
}

// Left completes "burstguard left it …".
type Left string

// The ways to be left.
const (
	LeftStopped      Left = "stopped"
	LeftDrained      Left = "out of its load balancer"
	LeftOutOfService Left = "out of service"
)

// outages lists what was left out first, then what failed, and the longest of each first.
func (r *Result) outages() []Outage {
	found := []Outage{}
	for _, c := range r.Casefiles {
		outage, wasOut := r.outageOf(c)
		if !wasOut {
			continue
		}
		i := slices.IndexFunc(found, func(o Outage) bool { return o.Resource == c.Resource })
		if i < 0 {
			i, found = len(found), append(found, Outage{Resource: c.Resource})
		}
		sum := &found[i]
		sum.Minutes += outage.Minutes
		sum.Failed, sum.Left = sum.Failed || outage.Failed, outage.Left // the latest case knows how it stands
		if c.Resource.Kind() == resource.KindDatabase {
			sum.Minutes = r.Usage[c.Resource].StoppedMinutes
		}
	}
	slices.SortStableFunc(found, func(a, b Outage) int {
		return cmp.Or(b.gravity()-a.gravity(), b.Minutes-a.Minutes)
	})
	return found
}

func (o Outage) gravity() int {
	switch {
	case o.Left != "":
		return 2
	case o.Failed:
		return 1
	}
	return 0
}

func (r *Result) outageOf(c *casefile.Case) (Outage, bool) {
	p, kind := c.Progress, c.Resource.Kind()
	// The budget and the sweep stop an instance with no intent to start it.
	forGood := c.Plan.After.Config.Stopped || c.Action == settings.Delete
	since := cmp.Or(p.OutAt, p.DownAt)
	if forGood {
		since = r.firstCall("ec2:StopInstances", c.Resource, c.OpenedAt)
	}
	i := slices.IndexFunc(r.Instances, func(in account.Instance) bool { return in.ID == c.Resource })
	// An instance that has been terminated was evacuated or unused, or a person ended it.
	if since.IsZero() || (i < 0 && kind != resource.KindDatabase) {
		return Outage{}, false
	}
	outage, until := Outage{Resource: c.Resource, Failed: c.WentBack() || p.Paged}, r.End
	if forGood {
		p.BackAt = r.firstCall("ec2:StartInstances", c.Resource, since)
	}
	switch {
	case !p.BackAt.IsZero():
		until = p.BackAt
	case c.State.Open() && !c.Stuck(r.End) && !forGood:
	case i >= 0 && r.Instances[i].State != resource.Running:
		outage.Left = LeftStopped
	case i >= 0 && len(p.Drained) > 0 && len(r.Instances[i].TargetGroups) < len(p.Drained)+len(p.InService):
		outage.Left = LeftDrained
	case forGood: // a person has started it
		until = since.Add(time.Duration(r.Usage[c.Resource].StoppedMinutes) * time.Minute)
	case c.State.Open():
		outage.Left = LeftOutOfService
	default:
		until = c.EnteredAt()
	}
	outage.Minutes = int(until.Sub(since).Round(time.Minute).Minutes())
	return outage, true
}

// firstCall is when burstguard first made a call with success, from some time on. It is zero if it never did.
func (r *Result) firstCall(action string, id resource.ID, from time.Time) time.Time {
	for _, call := range r.Calls {
		if call.Action == action && call.Resource == id && call.Error == "" && !call.At.Before(from) {
			return call.At
		}
	}
	return time.Time{}
}
