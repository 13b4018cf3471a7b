package iac

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/property"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Written gives a setting as the source has it. It is empty for one that is left out or computed.
type Written func(property.Setting) string

func (w Written) number(setting property.Setting) float64 {
	number, _ := strconv.ParseFloat(w(setting), 64) // anything else counts as left out
	return number
}

// Since is how the choices that were made in the source since a fix bear on writing it.
type Since struct {
	// Leave are the settings in which the source has gone as far as the fix, and Notes say so.
	Leave []property.Setting
	Notes []string
	// Reason is set if writing the fix would take something away, and Instead is then what to do.
	Reason, Instead string
}

func (s *Since) leave(has, fix any, settings ...property.Setting) {
	s.Leave = append(s.Leave, settings...)
	s.Notes = append(s.Notes, fmt.Sprintf("the source has %v, which does no less than the fix (%v), and is left so",
		has, fix))
}

func (s *Since) refuse(has, fix, both any) {
	s.Reason = fmt.Sprintf("the source has changed since to %v, and the fix (%v) has less in some respect", has, fix)
	s.Instead = fmt.Sprintf("to keep both, write %v by hand", both)
}

// Against compares a fix with the source as it is now. The engine is empty for anything but a database.
func (f Fix) Against(written Written, engine string) Since {
	var since Since
	f.compareType(&since, written)
	f.compareStorage(&since, written, engine)
	f.compareFileSystem(&since, written)
	before, after := f.Before.Size, f.After.Size
	if least := int(written.number(property.MinSize)); after.Min > before.Min && least > after.Min {
		since.leave(fmt.Sprint("a minimum of ", least), after.Min, property.MinSize, property.DesiredCapacity)
	}
	if most := int(written.number(property.MaxSize)); after.Max > before.Max && most > after.Max {
		since.leave(fmt.Sprint("a maximum of ", most), after.Max, property.MaxSize)
	}
	return since
}

// passedThrough reports whether the resource has had such a configuration, which is then nobody's later choice.
func (f Fix) passedThrough(is func(resource.Config) bool) bool {
	return is(f.Before) || is(f.After) || slices.ContainsFunc(f.Between, is)
}

func machineOf(c resource.Config) resource.TypeName {
	return cmp.Or(c.Type, c.Database.Class.InstanceType())
}

func (f Fix) compareType(since *Since, written Written) {
	text := written(property.InstanceType)
	name := resource.TypeName(text)
	if f.Resource.Kind() == resource.KindDatabase {
		name = resource.DatabaseClass(text).InstanceType()
	}
	changed := machineOf(f.Before) != machineOf(f.After) || f.Before.CreditMode != f.After.CreditMode
	has, known := typetable.Find(name)
	if !changed || !known || f.passedThrough(func(c resource.Config) bool { return machineOf(c) == name }) {
		return
	}
	fixed, fixKnown := typetable.Find(machineOf(f.After))
	fix := cmp.Or(string(f.After.Database.Class), string(f.After.Type))
	_, burstable := bucket.CPUFor(string(name))
	switch {
	case machineOf(f.Before) == machineOf(f.After) && !burstable:
		since.leave(text, f.After.CreditMode, property.CreditMode)
	case machineOf(f.Before) == machineOf(f.After) || !fixKnown:
	case !exceeds(fixed, has):
		since.leave(text, fix, property.InstanceType, property.CreditMode)
	case exceeds(has, fixed):
		since.refuse(text, fix, "a type with the CPU, memory and bandwidth of both")
	}
}

// exceeds reports whether a type has more of anything than another. Like sizes differ a little in bandwidth.
func exceeds(a, b resource.InstanceType) bool {
	const notable = 1.25
	x, y := catalog.LimitsOfInstance(a, ""), catalog.LimitsOfInstance(b, "")
	return a.Memory > b.Memory || a.VCPUs > b.VCPUs || sustainedVCPUs(a) > sustainedVCPUs(b) ||
		x.EBSIOPS.Refill > y.EBSIOPS.Refill*notable || x.EBSBytes.Refill > y.EBSBytes.Refill*notable ||
		x.Network.Refill > y.Network.Refill*notable
}

func sustainedVCPUs(t resource.InstanceType) float64 {
	if credits, burstable := bucket.CPUFor(string(t.Name)); burstable {
		return credits.Baseline() * float64(t.VCPUs)
	}
	return float64(t.VCPUs)
}

func storageOf(c resource.Config) resource.VolumeSpec { return cmp.Or(c.Volume, c.Database.Storage) }

// sustained is the baseline of a volume, or with an engine that of a database's storage.
func sustained(spec resource.VolumeSpec, engine string) (resource.IOPS, resource.MiBps) {
	limits := catalog.LimitsOfVolume(spec)
	if engine != "" {
		limits = rds.Engine(engine).StorageLimits(spec)
	}
	mibps := limits.Bytes.Refill / resource.MiBps(1).BytesPerSecond()
	return resource.IOPS(limits.IOPS.Refill), resource.MiBps(math.Round(mibps))
}

// WithTheBestOf raises storage to the size and the baselines of another, as far as its type lets them be chosen.
func WithTheBestOf(spec, other resource.VolumeSpec, engine string) resource.VolumeSpec {
	iops, throughput := sustained(other, engine)
	spec.Size = max(spec.Size, other.Size)
	if spec.Type.Provisioned() {
		spec.IOPS = max(spec.IOPS, iops)
	}
	if spec.Type == resource.GP3 {
		spec.Throughput = max(spec.Throughput, throughput)
		spec.IOPS = max(spec.IOPS, resource.IOPS(spec.Throughput*catalog.GP3IOPSPerMiBps))
	}
	return spec
}

// storage takes a type or a size that the source leaves out from the storage as it was.
func (w Written) storage(was resource.VolumeSpec, engine string) resource.VolumeSpec {
	spec := resource.VolumeSpec{
		Type: cmp.Or(resource.VolumeType(w(property.VolumeType)), was.Type),
		Size: cmp.Or(resource.GiB(w.number(property.Size)), was.Size),
	}
	if spec.Type.Provisioned() {
		spec.IOPS = resource.IOPS(w.number(property.IOPS))
	}
	if spec.Type == resource.GP3 {
		included := resource.VolumeSpec{IOPS: catalog.GP3FreeIOPS, Throughput: catalog.GP3FreeThroughput}
		if engine != "" {
			included = rds.Engine(engine).IncludedGP3(spec.Size)
		}
		spec.IOPS = max(spec.IOPS, included.IOPS)
		spec.Throughput = max(resource.MiBps(w.number(property.Throughput)), included.Throughput)
	}
	return spec
}

func (f Fix) compareStorage(since *Since, written Written, engine string) {
	before, fixed := storageOf(f.Before), storageOf(f.After)
	has := written.storage(before, engine)
	if before == fixed || f.passedThrough(func(c resource.Config) bool { return storageOf(c) == has }) {
		return
	}
	result := fixed
	if before.Size == fixed.Size {
		result.Size = has.Size // the size is then not written
	}
	iops, throughput := sustained(has, engine)
	fixedIOPS, fixedThroughput := sustained(fixed, engine)
	resultIOPS, resultThroughput := sustained(result, engine)
	switch {
	case iops >= fixedIOPS && throughput >= fixedThroughput:
		since.leave(has, fixed, property.VolumeType, property.Size, property.IOPS, property.Throughput)
	case iops > resultIOPS || throughput > resultThroughput || has.Size > result.Size:
		since.refuse(has, fixed, WithTheBestOf(fixed, has, engine))
	}
}

func (f Fix) compareFileSystem(since *Since, written Written) {
	fixed := f.After.FileSystem
	has := resource.FileSystemSpec{Mode: resource.ThroughputMode(written(property.ThroughputMode))}
	if has.Mode == resource.Provisioned {
		has.MiBps = written.number(property.Throughput)
	}
	if f.Before.FileSystem == fixed || f.passedThrough(func(c resource.Config) bool { return c.FileSystem == has }) {
		return
	}
	if has.Mode == resource.Elastic || (fixed.Mode != resource.Elastic && has.MiBps > fixed.MiBps) {
		since.leave(has.Config(), fixed.Config(), property.ThroughputMode, property.Throughput)
	}
}
