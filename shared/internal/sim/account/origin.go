package account

import (
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/billing"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// Origin is a resource's tags, even once it is gone, and what it began as a part of: a volume's instance, or an
// instance's group.
func (a *Account) Origin(id resource.ID) (tags resource.Tags, partOf resource.ID) {
	if v := a.volumesByID[id]; v != nil {
		return v.tags, v.spec.AttachedTo
	}
	in := a.instancesByID[id]
	switch {
	case in == nil:
		return a.tagsByID[id], ""
	case in.spec.Group == "":
		return in.tags, ""
	}
	return in.tags, resource.GroupID(in.spec.Group)
}

// HourOf is an hour of an instance at the simulated account's list price.
func HourOf(kind resource.InstanceType, platform resource.Platform, tenancy scenario.Tenancy) billing.Use {
	return hourOf(kind, platform, tenancy)
}
