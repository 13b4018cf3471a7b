package owner

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Marks are tags in which this package reads the same owners and requests as in the given ones. They are made of its
// own vocabulary alone, and so say nothing else of the resource.
func Marks(tags resource.Tags, now time.Time) resource.Tags {
	marks, folded := resource.Tags{}, fold(tags)
	for _, o := range table() {
		for _, sign := range o.patterns {
			if alone := (parsedOwner{o.Owner, [][]pattern{sign}}); alone.claims(folded) == "" {
				continue
			}
			for _, p := range sign {
				value := strings.ReplaceAll(p.value, "*", "x")
				if value == "" {
					value = "x"
				}
				marks[strings.ReplaceAll(p.key, "*", "x")] = value
			}
			break
		}
	}
	if claim, found := credited(tags); found {
		words := slices.Sorted(maps.Keys(provisioners))
		credits := func(word string) bool { return provisioners[word] == claim.Name }
		marks["provisioner"] = words[slices.IndexFunc(words, credits)]
	}
	if _, kept := Keep(tags, now); kept {
		marks["keep"] = "true"
	}
	if _, kept := KeepRunning(tags); kept {
		marks["always-on"] = "true"
	}
	return marks
}
