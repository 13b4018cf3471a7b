package diagnose

import (
	"cmp"

	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Lowered reports whether a change takes capacity away and adds none at the limit, so that it is no fix.
func Lowered(limit settings.Limit, was, now resource.Config) bool {
	size := cmp.Or(
		compareTypes(now.Type, was.Type),
		compareTypes(now.Database.Class.InstanceType(), was.Database.Class.InstanceType()))
	storage := cmp.Or(
		compareVolumes(limit, now.Volume, was.Volume),
		compareVolumes(limit, now.Database.Storage, was.Database.Storage))
	switch {
	case now.FileSystem.ProvisionsLess(was.FileSystem):
		return true
	case now.Type == was.Type && was.CreditMode == resource.Unlimited && now.CreditMode == resource.Standard:
		return true
	case limit == settings.VolumeBurst, limit == settings.VolumeIOPS, limit == settings.VolumeThroughput:
		return cmp.Or(storage, size) < 0
	}
	return cmp.Or(size, storage) < 0
}

// compareTypes orders types by size. It is zero if either is not known.
func compareTypes(a, b resource.TypeName) int {
	first, second := catalog.RelativeSize(a), catalog.RelativeSize(b)
	if first == 0 || second == 0 {
		return 0
	}
	return cmp.Compare(first, second)
}

// compareVolumes orders volumes by the rate that they sustain at the limit, and then by their other rate.
func compareVolumes(limit settings.Limit, a, b resource.VolumeSpec) int {
	first, second := catalog.LimitsOfVolume(a), catalog.LimitsOfVolume(b)
	iops := cmp.Compare(first.IOPS.Refill, second.IOPS.Refill)
	bytes := cmp.Compare(first.Bytes.Refill, second.Bytes.Refill)
	if limit == settings.VolumeThroughput || limit == settings.InstanceEBSThroughput || a.Type.HDD() || b.Type.HDD() {
		return cmp.Or(bytes, iops)
	}
	return cmp.Or(iops, bytes)
}
