package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// nearMiss describes a policy that would select the tags but for their case. Whether it was meant to cannot be told,
// and it may be what forbids a stop. A twin policy in the resource's own spelling settles the matter.
func (s *Settings) nearMiss(tags map[string]string) string {
	for i, policy := range s.Policies {
		if policy.selects(tags) || !policy.selectsInAnyCase(tags) {
			continue
		}
		if !slices.ContainsFunc(s.Policies, func(twin Policy) bool {
			return twin.selects(tags) && maps.Equal(lowered(twin.Tags), lowered(policy.Tags))
		}) {
			return fmt.Sprintf("its tags match policies[%d] only if case is ignored, which means observe; spell the tags as the policy does", i)
		}
	}
	return ""
}

func (p Policy) selectsInAnyCase(tags map[string]string) bool {
	for wanted, pattern := range p.Tags {
		found := false
		for key, value := range tags {
			found = found || (strings.EqualFold(key, wanted) && wildcard(strings.ToLower(pattern), strings.ToLower(value)))
		}
		if !found {
			return false
		}
	}
	return true
}

func lowered(tags map[string]string) map[string]string {
	lower := make(map[string]string, len(tags))
	for key, value := range tags {
		lower[strings.ToLower(key)] = strings.ToLower(value)
	}
	return lower
}
