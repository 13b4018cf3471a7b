package efs

import (
	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Served is the metered bytes per second of a file system's history, and the share of them that is reads.
func Served(o diagnose.Observation) (load bucket.Load, reading float64) {
	return o.Signal(meteredBytes).History.Load(), readingShare(o)
}

// Limit is the bucket that metered bytes pass through.
func (f FileSystem) Limit() bucket.Bucket {
	if f.bursts() {
		return f.burstBucket()
	}
	return bucket.Ceiling(f.ceiling(resource.Series{}))
}

// ThroughputUSD is what a month of its throughput costs under a load, of which a share is reads.
func (f FileSystem) ThroughputUSD(load bucket.Load, reading float64) resource.USD {
	return f.throughputUSD(f.Spec, demand{usual: wholeDaysMean(load), reading: reading})
}

// ProvisionedFor is the provisioned throughput that carries a load with headroom.
func (f FileSystem) ProvisionedFor(load bucket.Load) resource.FileSystemSpec {
	return f.provisionedFor(demand{load: load}, 0)
}
