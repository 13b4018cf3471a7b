package scenario

import (
	"cmp"

	"github.com/burstguard/burstguard/shared/internal/input/series"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// FileSystem is an EFS file system. The fields with JSON names also describe it at the end of a run.
type FileSystem struct {
	ID resource.ID `yaml:"id" json:"id"`
	// Size is what it holds in the Standard class, and Cold what it holds in Infrequent Access.
	Size float64 `yaml:"size_gib" json:"size_gib"`
	Cold float64 `yaml:"cold_gib" json:"cold_gib,omitempty"`
	// Mode is empty for bursting.
	Mode        resource.ThroughputMode `yaml:"throughput_mode" json:"throughput_mode"`
	Provisioned float64                 `yaml:"provisioned_mibps" json:"provisioned_mibps,omitempty"`
	MaxIO       bool                    `yaml:"max_io" json:"max_io,omitempty"`
	// BurstBalance is in percent. Nil is full.
	BurstBalance *float64 `yaml:"burst_balance" json:"burst_balance,omitempty"`
	// LockedFor is what is left of the 24 hours since it was provisioned.
	LockedFor Duration       `yaml:"locked_for" json:"-"`
	Tags      resource.Tags  `yaml:"tags" json:"tags"`
	Load      FileSystemLoad `yaml:"load" json:"-"`
}

// FileSystemLoad is the demand on a file system, in the bytes that its clients move.
type FileSystemLoad struct {
	Read  Curve `yaml:"read_mibps"`
	Write Curve `yaml:"write_mibps"`
	// IOKiB is the size of an operation. Under 32 counts as 32.
	IOKiB   float64 `yaml:"io_kib"`
	Texture `yaml:",inline"`
}

// Spec is the file system's throughput at the start.
func (f *FileSystem) Spec() resource.FileSystemSpec {
	return resource.FileSystemSpec{Mode: cmp.Or(f.Mode, resource.Bursting), MiBps: f.Provisioned}
}

func (f *FileSystem) id() resource.ID { return f.ID }

func (*FileSystem) metrics() []string {
	return []string{
		"BurstCreditBalance", "PermittedThroughput", "MeteredIOBytes",
		"DataReadIOBytes", "DataWriteIOBytes", "MetadataIOBytes",
	}
}

func (f *FileSystem) check(c *checker, at string) {
	const mostGiB, mostMiBps, mostKiB = 1e9, 1e6, 1024
	c.declare(at, f.ID, resource.KindFileSystem, f.Tags, 0)
	c.between(at+".size_gib", f.Size, 0, mostGiB)
	c.between(at+".cold_gib", f.Cold, 0, mostGiB)
	oneOf(c, at+".throughput_mode", f.Mode, resource.Bursting, resource.Provisioned, resource.Elastic)
	if err := f.Spec().Validate(); err != nil {
		c.fail(at, "%v", err)
	}
	if f.MaxIO && f.Mode == resource.Elastic {
		c.fail(at+".max_io", "a Max I/O file system cannot be elastic; remove one of the two")
	}
	c.percent(at+".burst_balance", f.BurstBalance)
	if f.LockedFor < 0 || f.LockedFor > Duration(resource.Day) || (f.LockedFor > 0 && f.Mode != resource.Provisioned) {
		c.fail(at+".locked_for", "is at most 24h, and only for provisioned mode")
	}
	if f.Load.IOKiB != 0 {
		c.between(at+".load.io_kib", f.Load.IOKiB, 1, mostKiB)
	}
	c.load(at+".load", []namedCurve{
		{"read_mibps", &f.Load.Read, mostMiBps, series.Throughput, series.MiBps},
		{"write_mibps", &f.Load.Write, mostMiBps, series.Throughput, series.MiBps},
	}, f.Load.Texture)
}
