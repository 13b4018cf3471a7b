package cloudformation

import (
	"strings"

	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/model/property"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// maxReplicaDepth is more than the levels of cascading replicas that RDS allows.
const maxReplicaDepth = 8

// inherited is a property of a database, or else that of the database that it replicates.
func inherited(d *declaration, name string) value {
	for range maxReplicaDepth {
		v, source := d.properties().field(name), d.properties().field("SourceDBInstanceIdentifier")
		if !v.absent() || source.absent() || (source.node != nil && source.text() == "") {
			return v
		}
		if d = resolve(source, databaseType, "DBInstanceIdentifier"); d == nil {
			break
		}
	}
	return unknownf("it is that of the replica's source, which is not in this template: set it on the replica")
}

func (r *described) readDatabase() {
	d, own := r.declaration, r.declaration.properties()
	spec, database := &r.After.Config.Database, &r.After.Database
	class := databaseNames.of(property.InstanceType)
	spec.Class = resource.DatabaseClass(r.required(own.field(class), class))
	engine := inherited(d, "Engine")
	if cluster := resolve(own.field("DBClusterIdentifier"), clusterType, "DBClusterIdentifier"); cluster != nil {
		engine = firstSet(engine, cluster.properties().field("Engine"))
	}
	database.Engine = strings.ToLower(r.required(engine, "Engine"))
	database.MultiAZ = r.flag(own.field("MultiAZ"), "MultiAZ")
	database.InCluster = !own.field("DBClusterIdentifier").absent() || strings.HasPrefix(database.Engine, "aurora")
	if !database.InCluster {
		r.readDatabaseStorage()
	}
}

func (r *described) readDatabaseStorage() {
	d, storage := r.declaration, &r.After.Config.Database.Storage
	sizeName, typeName := databaseNames.of(property.Size), databaseNames.of(property.VolumeType)
	iopsName, throughputName := databaseNames.of(property.IOPS), databaseNames.of(property.Throughput)
	size, kind, iops := inherited(d, sizeName), inherited(d, typeName), inherited(d, iopsName)
	if d.properties().field(sizeName).absent() && size.node != nil {
		r.assume("a replica with no AllocatedStorage has its source's storage")
	}
	if size.absent() {
		r.unknown("AllocatedStorage is not set, so it is the snapshot's: set it in the template")
	}
	storage.Size = resource.GiB(r.number(size, sizeName))
	storage.Type = resource.VolumeType(strings.ToLower(r.name(kind, typeName)))
	switch {
	case kind.absent() && !iops.absent() && iops.text() != "0":
		storage.Type = resource.IO1
		r.assume("StorageType is not set: io1, since Iops is")
	case kind.absent():
		storage.Type = resource.GP3
		r.assume("StorageType is not set: gp3, as CloudFormation's reference says; an older database may have gp2")
	}
	if storage.Type.Provisioned() {
		storage.IOPS = resource.IOPS(r.number(iops, iopsName))
	}
	if storage.Type != resource.GP3 {
		return
	}
	included, throughput := rds.Engine(r.After.Database.Engine).IncludedGP3(storage.Size), inherited(d, throughputName)
	storage.Throughput = resource.MiBps(r.number(throughput, throughputName))
	if iops.unknown == "" && !iops.secret {
		storage.IOPS = max(storage.IOPS, included.IOPS)
	}
	if throughput.unknown == "" && !throughput.secret {
		storage.Throughput = max(storage.Throughput, included.Throughput)
	}
}

func (r *described) readFileSystem() {
	own, spec := r.declaration.properties(), &r.After.FileSystem
	mode, amount := fileSystemNames.of(property.ThroughputMode), fileSystemNames.of(property.Throughput)
	spec.Mode = resource.ThroughputMode(r.name(own.field(mode), mode))
	if own.field(mode).absent() {
		spec.Mode = resource.Bursting
		r.assume("ThroughputMode is not set: bursting, CloudFormation's default")
	}
	if spec.Mode == resource.Provisioned {
		if own.field(amount).absent() {
			r.unknown("%s is not set: set it in the template", amount)
		}
		spec.MiBps = r.number(own.field(amount), amount)
	}
}
