package account

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// What is true now, with no rights, faults or staleness in the way.

// InstanceNow leaves out the usage, and reports false for an instance that is gone.
func (a *Account) InstanceNow(id resource.ID) (Instance, bool) {
	in := a.instancesByID[id]
	if in == nil || in.state.Gone() {
		return Instance{}, false
	}
	return Instance{
		Instance:        a.instanceNow(in),
		PublicIPAddress: in.publicIP,
		TargetGroups:    in.targetGroupNames(),
	}, true
}

// HostOf is the instance that a volume, an address or an interface is attached to, or empty.
func (a *Account) HostOf(id resource.ID) resource.ID {
	if v := a.volumesByID[id]; v != nil {
		return v.hostID()
	}
	if s := a.assetsByID[id]; s != nil {
		return s.hostID()
	}
	return ""
}

// TagNow is one tag of any resource, launch templates included, or empty.
func (a *Account) TagNow(id resource.ID, key string) string { return a.tagsOf(id)[key] }

// MonthlyPrice is the list price of a resource without what is billed by use, and zero once it is gone.
func (a *Account) MonthlyPrice(id resource.ID) resource.USD {
	if in := a.instancesByID[id]; in != nil && !in.state.Gone() {
		return in.hour.Hourly * resource.HoursPerMonth
	}
	if v := a.volumesByID[id]; v != nil && !v.deleted {
		return v.monthly
	}
	if r, err := a.findResource(id); err == nil {
		return r.MonthlyPrice()
	}
	return 0
}

// ModificationFailed reports whether a volume's latest modification began at that time, and has since failed.
func (a *Account) ModificationFailed(id resource.ID, began time.Time) bool {
	v := a.volumesByID[id]
	return v != nil && v.latest != nil && v.latest.startedAt.Equal(began) && v.latest.state == resource.ModificationFailed
}
