// Package compare runs a scenario with and without burstguard, and says what differed and for whom.
package compare

import (
	"cmp"
	"context"
	"maps"
	"slices"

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
	// High is the run with burstguard again, under a high guess at the estimated demand. RunHigh sets it.
	High *Figures `json:"with_high_demand,omitempty"`
	// Withheld is the throttling that is left on resources that burstguard may not change by itself.
	Withheld []Withheld `json:"withheld"`
	// TeamOf has the team of each resource of the run with burstguard.
	TeamOf func(resource.ID) string `json:"-"`
}

// Figures are what a run came to. Minutes are summed over resources.
type Figures struct {
	ThrottledMinutes int          `json:"throttled_minutes"`
	Cost             resource.USD `json:"cost_usd"`
	Stops            int          `json:"stops"`
	Pages            int          `json:"pages"`
	// DownMinutes are those for which burstguard had a resource out of service.
	DownMinutes int `json:"down_minutes"`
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
	begin(false)
	options.Without = true
	alone, err := play(ctx, s, options)
	if err != nil {
		return nil, err
	}
	begin(true)
	options.Without = false
	guarded, err := play(ctx, s, options)
	if err != nil {
		return nil, err
	}
	c.Without, c.With, c.TeamOf, c.Withheld = alone.result, guarded.result, guarded.teamOf, guarded.withheld
	c.Total = Pair{alone.total(), guarded.total()}
	without, with := alone.teams, guarded.teams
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

// played is one run.
type played struct {
	result   *sim.Result
	teams    map[string]Figures
	teamOf   func(resource.ID) string
	withheld []Withheld
}

func play(ctx context.Context, s *scenario.Scenario, options sim.Options) (*played, error) {
	w, err := sim.NewWorld(s, options)
	if err != nil {
		return nil, err
	}
	if err := w.AdvanceTo(ctx, s.EndTime()); err != nil {
		return nil, err
	}
	result, err := w.Result(ctx)
	if err != nil {
		return nil, err
	}
	teamOf, teams := teamFinder(s, w), map[string]Figures{}
	for _, id := range slices.Sorted(maps.Keys(result.Usage)) { // in order, so that sums do not vary
		used, team := result.Usage[id], teamOf(id)
		teams[team] = teams[team].plus(Figures{
			ThrottledMinutes: used.ThrottledMinutes, Cost: used.Cost, Stops: used.Stops,
		})
	}
	for _, outage := range result.Outages {
		team := teamOf(outage.Resource)
		teams[team] = teams[team].plus(Figures{DownMinutes: outage.Minutes})
	}
	for _, notice := range result.Notices {
		if notice.Urgent && !notify.IsAllClear(notice.Text) {
			team := teamOf(notice.Resource)
			teams[team] = teams[team].plus(Figures{Pages: 1})
		}
	}
	return &played{result, teams, teamOf, withheld(s, w, result)}, nil
}

// Withheld is the throttling on the resources that are in one mode short of auto.
type Withheld struct {
	// Mode is empty for those that are not enrolled.
	Mode    settings.Mode `json:"mode"`
	Minutes int           `json:"throttled_minutes"`
}

func withheld(s *scenario.Scenario, w *sim.World, result *sim.Result) []Withheld {
	given, minutes := cmp.Or(s.Settings, settings.Default()), map[settings.Mode]int{}
	for id, used := range result.Usage {
		var mode settings.Mode
		if tags, _ := w.Origin(id); tags[settings.TagMode] != "" {
			mode = given.TermsFor(tags).Mode
		}
		minutes[mode] += used.ThrottledMinutes
	}
	all := []Withheld{}
	for _, mode := range []settings.Mode{"", settings.Off, settings.Observe, settings.Approve} {
		if minutes[mode] > 0 {
			all = append(all, Withheld{mode, minutes[mode]})
		}
	}
	return all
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
		f.DownMinutes + other.DownMinutes,
	}
}

func (p *played) total() (sum Figures) {
	for _, figures := range p.teams {
		sum = sum.plus(figures)
	}
	sum.Cost = p.result.Cost + p.result.OwnCost
	return sum
}
