package iac

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// FixesFrom returns the net effect of the cases that landed and were not taken back. A group has a Fix for each device.
func FixesFrom(cases []*casefile.Case) []Fix {
	return netEffect(slices.DeleteFunc(slices.Clone(cases), func(c *casefile.Case) bool { return !landed(c) }))
}

// NamedFixes is FixesFrom for the cases or resources that a person names. A case that is named by its id counts even
// if it was only advised or still waits, since making the change in code is a way to follow it. So does a fix
// that a deployment has put back, whether it is named by its id or by its resource.
func NamedFixes(all, inPlace []*casefile.Case, names []string) ([]Fix, error) {
	var chosen []*casefile.Case
	for _, name := range names {
		i := slices.IndexFunc(all, func(c *casefile.Case) bool { return string(c.ID) == name })
		if i >= 0 {
			c := all[i]
			switch {
			case c.WentBack():
				return nil, fmt.Errorf("case %s was tried and taken back, so it does not belong in the code", name)
			case len(netEffect(all[i:i+1])) == 0:
				return nil, fmt.Errorf("case %s (%s) changes nothing that code describes", name, c.Action)
			}
			chosen = append(chosen, c)
			continue
		}
		other := func(c *casefile.Case) bool { return string(c.Resource) != name || !landed(c) }
		own := slices.DeleteFunc(slices.Clone(inPlace), other)
		if len(own) == 0 {
			own = slices.DeleteFunc(slices.Clone(all), other)
		}
		if len(netEffect(own)) == 0 {
			return nil, fmt.Errorf("%q is neither a case nor a resource with a fix; "+
				"`burstguard cases` lists them", name)
		}
		chosen = append(chosen, own...)
	}
	unnamed := func(c *casefile.Case) bool { return !slices.Contains(chosen, c) }
	return netEffect(slices.DeleteFunc(slices.Clone(all), unnamed)), nil
}

// InPlace drops the cases of the resources whose last change the ledger knows to have been put back or to have ended,
// which a case does not say of itself.
func InPlace(cases []*casefile.Case, records []*casefile.Record) []*casefile.Case {
	gone := map[casefile.ID]bool{}
	for _, record := range records {
		allEnded := true
		for _, change := range slices.Backward(record.Changes) {
			// An earlier change also ends when a later one builds on it.
			over := change.Undo || !change.RevertedAt.IsZero()
			allEnded = allEnded && (over || !change.EndedAt.IsZero())
			gone[change.Case] = over || allEnded
		}
	}
	return slices.DeleteFunc(slices.Clone(cases), func(c *casefile.Case) bool { return gone[c.ID] })
}

func landed(c *casefile.Case) bool {
	if c.DryRun || c.WentBack() || c.State == casefile.Failed {
		return false
	}
	return !c.Progress.LandedAt.IsZero()
}

func netEffect(cases []*casefile.Case) []Fix {
	type subject struct {
		id     resource.ID
		device string
	}
	cases = slices.Clone(cases)
	if !slices.ContainsFunc(cases, func(c *casefile.Case) bool { return c.Progress.LandedAt.IsZero() }) {
		slices.SortStableFunc(cases, func(a, b *casefile.Case) int {
			return a.Progress.LandedAt.Compare(b.Progress.LandedAt)
		})
	}
	var fixes []Fix
	index := map[subject]int{}
	for _, c := range cases {
		before, after := c.Plan.Before.Config, c.Plan.After.Config
		if !c.Progress.LandedAt.IsZero() && c.Progress.Set != (resource.Config{}) {
			after = c.Progress.Set // it may be a fallback
		}
		if after == (resource.Config{}) {
			continue
		}
		key := subject{c.Resource, after.Device}
		if _, seen := index[key]; !seen {
			index[key] = len(fixes)
			fixes = append(fixes, Fix{Resource: c.Resource})
		}
		fix := &fixes[index[key]]
		if len(fix.Cases) > 0 {
			fix.Between = append(fix.Between, fix.After)
		}
		fix.follow(before, after)
		fix.Cases = append(fix.Cases, string(c.ID))
		if c.Tags != nil {
			fix.Tags = c.Tags
		}
		if c.Resource.Kind() == resource.KindVolume && c.Subject.Kind() == resource.KindInstance {
			fix.Instance, fix.Device = c.Subject, cmp.Or(c.Device, fix.Device)
			if c.SubjectTags != nil {
				fix.InstanceTags = c.SubjectTags
			}
		}
	}
	return slices.DeleteFunc(fixes, func(f Fix) bool { return f.Before == f.After })
}

// follow adds a later change. A quota and a stop are left out, since code describes neither.
func (f *Fix) follow(before, after resource.Config) {
	from, to := &f.Before, &f.After
	chain(&from.Type, &to.Type, before.Type, after.Type)
	chain(&from.CreditMode, &to.CreditMode, before.CreditMode, after.CreditMode)
	chain(&from.Weighting, &to.Weighting, before.Weighting, after.Weighting)
	chain(&from.PlacementGroup, &to.PlacementGroup, before.PlacementGroup, after.PlacementGroup)
	chain(&from.Volume, &to.Volume, before.Volume, after.Volume)
	chain(&from.Size, &to.Size, before.Size, after.Size)
	chain(&from.FileSystem, &to.FileSystem, before.FileSystem, after.FileSystem)
	chain(&from.Database.Class, &to.Database.Class, before.Database.Class, after.Database.Class)
	chain(&from.Database.Storage, &to.Database.Storage, before.Database.Storage, after.Database.Storage)
	from.Device, to.Device = after.Device, after.Device
}

// chain extends the change of one setting. It starts afresh if somebody else has changed the setting in between.
func chain[T comparable](from, to *T, before, after T) {
	var unset T
	if before == unset && after == unset {
		return
	}
	if *to != before {
		*from = before
	}
	*to = after
}
