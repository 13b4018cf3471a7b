// Package compare runs a scenario with and without burstguard, and says what differed and for whom.
package compare

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/settings"
)

// Comparison is two runs of one scenario. Its JSON is a public format, in which no list is null.
type Comparison struct {
	Without *sim.Result `json:"without"`
	With    *sim.Result `json:"with"`
	// Total's cost is the bill, with burstguard's own. That of a team is at list prices.
	Total Pair   `json:"total"`
	Teams []Team `json:"teams"`
	// Balances hold the run without burstguard to what AWS recorded, worst first.
	Balances  []Balance         `json:"balances"`
	Estimates []Estimate        `json:"estimated"`
	Unread    []scenario.Unread `json:"unread"`
}

// Figures are what a run came to. Minutes are summed over resources.
type Figures struct {
	ThrottledMinutes int          `json:"throttled_minutes"`
	Cost             resource.USD `json:"cost_usd"`
	Stops            int          `json:"stops"`
	Pages            int          `json:"pages"`
}

// Pair is the figures of both runs.
type Pair struct {
	Without Figures `json:"without"`
	With    Figures `json:"with"`
}

// Team is the resources that carry one team's tag, or are part of one that does. Name is empty for the rest.
type Team struct {
	Name string `json:"team"`
	Pair
}

// Run plays the scenario twice, first without burstguard. Begin is called before each run.
func Run(ctx context.Context, s *scenario.Scenario, options sim.Options, begin func(with bool)) (*Comparison, error) {
	c := &Comparison{Teams: []Team{}, Unread: []scenario.Unread{}, Estimates: estimates(s)}
	var without, with map[string]Figures
	var err error
	begin(false)
	options.Without = true
	if c.Without, without, err = play(ctx, s, options); err != nil {
		return nil, err
	}
	begin(true)
	options.Without = false
	if c.With, with, err = play(ctx, s, options); err != nil {
		return nil, err
	}
	c.Total = Pair{total(c.Without, without), total(c.With, with)}
	names := slices.Concat(slices.Collect(maps.Keys(without)), slices.Collect(maps.Keys(with)))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		c.Teams = append(c.Teams, Team{name, Pair{without[name], with[name]}})
	}
	slices.SortStableFunc(c.Teams, func(a, b Team) int {
		return b.Without.ThrottledMinutes - a.Without.ThrottledMinutes
	})
	c.Balances = balances(s, c.Without)
	if s.Capture != nil {
		c.Unread = append(c.Unread, s.Capture.Unread...)
	}
	return c, nil
}

func play(ctx context.Context, s *scenario.Scenario, options sim.Options) (*sim.Result, map[string]Figures, error) {
	w, err := sim.NewWorld(s, options)
	if err != nil {
		return nil, nil, err
	}
	if err := w.AdvanceTo(ctx, s.EndTime()); err != nil {
		return nil, nil, err
	}
	result, err := w.Result(ctx)
	if err != nil {
		return nil, nil, err
	}
	teamOf, teams := teamFinder(s, w), map[string]Figures{}
	for _, id := range slices.Sorted(maps.Keys(result.Usage)) { // in order, so that sums do not vary
		used, team := result.Usage[id], teamOf(id)
		teams[team] = teams[team].plus(Figures{
			ThrottledMinutes: used.ThrottledMinutes, Cost: used.Cost, Stops: used.Stops,
		})
	}
	for _, notice := range result.Notices {
		if notice.Urgent && !notify.IsAllClear(notice.Text) {
			team := teamOf(notice.Resource)
			teams[team] = teams[team].plus(Figures{Pages: 1})
		}
	}
	return result, teams, nil
}

// teamFinder lets a volume go by its instance, an instance by its group, and a group by its first members.
func teamFinder(s *scenario.Scenario, w *sim.World) func(resource.ID) string {
	notices := cmp.Or(s.Settings, settings.Default()).Notices
	ofMembers := map[resource.ID]string{}
	for i := range s.Instances {
		if in := &s.Instances[i]; in.Group != "" {
			group := resource.GroupID(in.Group)
			ofMembers[group] = cmp.Or(ofMembers[group], notices.Team(in.Tags))
		}
	}
	return func(id resource.ID) (team string) {
		for id != "" && team == "" {
			tags, partOf := w.Origin(id)
			team, id = cmp.Or(notices.Team(tags), ofMembers[id]), partOf
		}
		return team
	}
}

func (f Figures) plus(other Figures) Figures {
	return Figures{
		f.ThrottledMinutes + other.ThrottledMinutes, f.Cost + other.Cost, f.Stops + other.Stops, f.Pages + other.Pages,
	}
}

func total(result *sim.Result, teams map[string]Figures) (sum Figures) {
	for _, figures := range teams {
		sum = sum.plus(figures)
	}
	sum.Cost = result.Cost + result.OwnCost
	return sum
}

// Estimate is a load of which a limit hid a part.
type Estimate struct {
	Resource resource.ID `json:"resource"`
	Load     string      `json:"load"`
	Minutes  int         `json:"minutes"`
}

func estimates(s *scenario.Scenario) []Estimate {
	found := []Estimate{}
	add := func(id resource.ID, loads map[string]scenario.Curve) {
		for _, name := range slices.Sorted(maps.Keys(loads)) {
			if hidden := time.Duration(loads[name].Estimated); hidden > 0 {
				found = append(found, Estimate{id, name, int(hidden.Minutes())})
			}
		}
	}
	type loads = map[string]scenario.Curve
	for i := range s.Instances {
		l := &s.Instances[i].Load
		add(s.Instances[i].ID, loads{
			"cpu_pct": l.CPU, "network_in_gbps": l.NetworkIn, "network_out_gbps": l.NetworkOut,
		})
	}
	for i := range s.Volumes {
		l := &s.Volumes[i].Load
		add(s.Volumes[i].ID, loads{"iops": l.IOPS, "throughput_mibps": l.Throughput})
	}
	for i := range s.Databases {
		l := &s.Databases[i].Load
		add(s.Databases[i].ID(), loads{
			"cpu_pct": l.CPU, "iops": l.IOPS, "network_in_gbps": l.NetworkIn, "network_out_gbps": l.NetworkOut,
		})
	}
	for i := range s.FileSystems {
		l := &s.FileSystems[i].Load
		add(s.FileSystems[i].ID, loads{"read_mibps": l.Read, "write_mibps": l.Write})
	}
	return found
}
