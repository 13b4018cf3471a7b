package terraform

import (
	"cmp"

	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/model/property"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

func (r *reader) database(o *object, s side) *iac.Properties {
	b := o.on(s)
	var source block
	if primary := r.linked(o, b, databaseType, "replicate_source_db"); primary != nil {
		source = primary.on(s)
	}
	engine := cmp.Or(b.text("engine"), source.text("engine"))
	p := &iac.Properties{Tags: b.tags(), Database: iac.Database{
		Engine: engine, MultiAZ: b.flag("multi_az"),
		InCluster: o.Type == clusterInstanceType || rds.Engine(engine).Aurora(),
	}}
	spec := resource.DatabaseSpec{Class: resource.DatabaseClass(b.text(databaseNames.of(property.InstanceType)))}
	if spec.Class == "" {
		r.unknownUntilApply(o.address, databaseNames.of(property.InstanceType))
	}
	if b.isComputed("multi_az") {
		r.unknownUntilApply(o.address, "multi_az")
	}
	if !p.Database.InCluster {
		spec.Storage = r.databaseStorage(o.address, b, source, rds.Engine(engine))
	}
	p.Config = spec.Config()
	return p
}

// databaseStorage takes what a replica leaves out from its source.
func (r *reader) databaseStorage(address string, b, source block, engine rds.Engine) resource.VolumeSpec {
	storageType, size := databaseNames.of(property.VolumeType), databaseNames.of(property.Size)
	iops, throughput := databaseNames.of(property.IOPS), databaseNames.of(property.Throughput)
	number := func(name string) float64 { return cmp.Or(b.number(name), source.number(name)) }
	spec := resource.VolumeSpec{
		Type: resource.VolumeType(cmp.Or(b.text(storageType), source.text(storageType))),
		Size: resource.GiB(number(size)), IOPS: resource.IOPS(number(iops)),
	}
	if spec.Size == 0 {
		r.unknown(address, size+" comes from a source or a snapshot, or is not known until the apply")
	}
	for _, name := range []string{storageType, iops, throughput} {
		if b.isComputed(name) {
			r.unknownUntilApply(address, name)
			return resource.VolumeSpec{Size: spec.Size}
		}
	}
	if spec.Type == "" {
		spec.Type = resource.GP2
		if spec.IOPS > 0 {
			spec.Type = resource.IO1
		}
		r.assume(address, storageType+" is taken to be "+string(spec.Type)+", the default")
	}
	if !spec.Type.Provisioned() {
		spec.IOPS = 0
	}
	if spec.Type == resource.GP3 {
		included := engine.IncludedGP3(spec.Size)
		spec.IOPS = max(spec.IOPS, included.IOPS)
		spec.Throughput = max(resource.MiBps(number(throughput)), included.Throughput)
	}
	return spec
}

func (r *reader) fileSystem(o *object, s side) *iac.Properties {
	mode, amount := fileSystemNames.of(property.ThroughputMode), fileSystemNames.of(property.Throughput)
	b := o.on(s)
	spec := resource.FileSystemSpec{Mode: cmp.Or(resource.ThroughputMode(b.text(mode)), resource.Bursting)}
	if b.isUnknown(mode) {
		spec.Mode = ""
		r.unknownUntilApply(o.address, mode)
	}
	if spec.Mode == resource.Provisioned {
		if spec.MiBps = b.number(amount); spec.MiBps == 0 {
			r.unknownUntilApply(o.address, amount)
		}
	}
	return &iac.Properties{Config: spec.Config(), Tags: b.tags()}
}

// noteCluster lists a Multi-AZ DB cluster. Aurora's has no class, and its instances are resources of their own.
func (r *reader) noteCluster(o *object) {
	class := clusterNames.of(property.InstanceType)
	if o.before.text(class) == "" && o.after.text(class) == "" && !o.after.isComputed(class) {
		return
	}
	r.unknown(o.address, "the instances of a Multi-AZ DB cluster are not checked or priced")
	if o.action != iac.Keep && o.action != iac.Forget {
		r.out.Unpriced++
	}
}
