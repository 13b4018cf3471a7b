package scan

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Alike reports whether two findings say the same of members of one group, or of their volumes.
func (f Finding) Alike(other Finding) bool { return f.Group != "" && f.likeness() == other.likeness() }

// likeness is what the findings that are told together have in common.
type likeness struct {
	place        Place
	group        resource.ID
	resourceKind resource.Kind
	kind         Kind
	topic        Topic
	tier         Tier
}

func (f Finding) likeness() likeness {
	return likeness{f.Place, f.Group, f.Resource.Kind(), f.Kind, f.Topic, f.Tier()}
}

// Cluster is findings that are alike, in the report's order. A finding that is like no other is a cluster of one.
type Cluster []Finding

// Clusters gathers the findings that are alike, at the position of the first.
func Clusters(findings []Finding) []Cluster {
	var clusters []Cluster
	position := map[likeness]int{}
	for _, f := range findings {
		if i, seen := position[f.likeness()]; seen && f.Group != "" {
			clusters[i] = append(clusters[i], f)
			continue
		}
		position[f.likeness()] = len(clusters)
		clusters = append(clusters, Cluster{f})
	}
	return clusters
}

// TrueUSD is MonthlyUSD under commitments and a discount.
func (c Cluster) TrueUSD() (total resource.USD) {
	for _, f := range c {
		total += f.TrueUSD()
	}
	return total.Cents()
}

// MonthlyUSD is what the next steps would save together, or if negative add.
func (c Cluster) MonthlyUSD() (total resource.USD) {
	for _, f := range c {
		total += f.MonthlyUSD
	}
	return total.Cents()
}

// CostUSD is the monthly cost that the findings are about.
func (c Cluster) CostUSD() (total resource.USD) {
	for _, f := range c {
		total += f.CostUSD
	}
	return total.Cents()
}

// GroupSum is one cluster of findings on an Auto Scaling group's members, or on their volumes.
type GroupSum struct {
	Group      resource.ID   `json:"group"`
	Kind       Kind          `json:"kind"`
	Topic      Topic         `json:"topic,omitempty"`
	Resources  []resource.ID `json:"resources"`
	MonthlyUSD resource.USD  `json:"monthly_usd"`
	// BitesAt is the soonest of them.
	BitesAt time.Time `json:"bites_at,omitzero"`
	Place
}

func sumGroups(findings []Finding) []GroupSum {
	sums := []GroupSum{}
	for _, cluster := range Clusters(findings) {
		first := cluster[0]
		if first.Group == "" {
			continue
		}
		sum := GroupSum{
			Group: first.Group, Kind: first.Kind, Topic: first.Topic,
			MonthlyUSD: cluster.MonthlyUSD(), BitesAt: first.BitesAt, Place: first.Place,
		}
		for _, f := range cluster {
			sum.Resources = append(sum.Resources, f.Resource)
		}
		sums = append(sums, sum)
	}
	return sums
}

// TeamSum is one team's share of a report. The team is empty for whatever has none, such as a quota.
type TeamSum struct {
	Team string `json:"team"`
	// Instances are those that run.
	Instances int `json:"instances"`
	Findings  int `json:"findings"`
	RunsOut   int `json:"runs_out"`
	// FixesUSD adds up each resource's dearest fix, and SavingUSD its largest saving.
	FixesUSD  resource.USD `json:"monthly_fixes_usd"`
	SavingUSD resource.USD `json:"monthly_saving_usd"`
	// TrueSavingUSD is SavingUSD under commitments and a discount.
	TrueSavingUSD resource.USD `json:"true_monthly_saving_usd"`
}

// sumTeams puts first the team with the most that runs out, and then the one with the most to save.
func sumTeams(findings []Finding, instancesOf map[string]int) []TeamSum {
	findingsOf := map[string][]Finding{}
	for team := range instancesOf {
		findingsOf[team] = nil
	}
	for _, f := range findings {
		findingsOf[f.Team] = append(findingsOf[f.Team], f)
	}
	sums := []TeamSum{}
	for _, team := range slices.Sorted(maps.Keys(findingsOf)) {
		own := findingsOf[team]
		sum := TeamSum{Team: team, Instances: instancesOf[team], Findings: len(own), SavingUSD: saving(own)}
		sum.TrueSavingUSD = sumLargest(own, Finding.TrueUSD)
		sum.FixesUSD = sumLargest(own, func(f Finding) resource.USD { return -f.MonthlyUSD })
		for _, f := range own {
			if f.Tier() == RunsOut {
				sum.RunsOut++
			}
		}
		sums = append(sums, sum)
	}
	slices.SortStableFunc(sums, func(a, b TeamSum) int {
		return cmp.Or(cmp.Compare(b.RunsOut, a.RunsOut), cmp.Compare(b.SavingUSD, a.SavingUSD))
	})
	return sums
}

// saving counts a resource once, since it cannot be both shrunk and deleted.
func saving(findings []Finding) resource.USD {
	return sumLargest(findings, func(f Finding) resource.USD { return f.MonthlyUSD })
}

// sumLargest adds up each resource's largest amount above zero.
func sumLargest(findings []Finding, amount func(Finding) resource.USD) (total resource.USD) {
	type located struct {
		Place
		resource.ID
	}
	largest := map[located]resource.USD{}
	for _, f := range findings {
		if key := (located{f.Place, f.Resource}); amount(f) > largest[key] {
			total = total + amount(f) - largest[key]
			largest[key] = amount(f)
		}
	}
	return total.Cents()
}
