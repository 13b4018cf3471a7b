package rdssim

import (
	"cmp"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/physics"
)

// Every engine has the same two versions.
const version, nextVersion = "16.3", "16.4"

const zone = account.Region + "a"

// number is nil for zero, which RDS leaves out.
func number[T ~int](n T) *int32 {
	if n == 0 {
		return nil
	}
	return new(int32(n)) //nolint:gosec // sizes and rates are far below the limit
}

func licenceOf(engine physics.Engine) string {
	switch e := editions[engine]; {
	case e.licence == included:
		return "license-included"
	case e.licence == ownLicence:
		return "bring-your-own-license"
	case e.name == "PostgreSQL" || e.name == "Aurora PostgreSQL":
		return "postgresql-license"
	}
	return "general-public-license"
}

func (c client) describe(d *database) types.DBInstance {
	given, storage := d.scenario, d.spec.Storage
	out := types.DBInstance{
		DBInstanceIdentifier: new(given.Name), DBInstanceArn: new(arnOf(d.ID)),
		DBInstanceStatus: new(string(d.status())),
		Engine:           new(string(d.engine)), EngineVersion: new(version), LicenseModel: new(licenceOf(d.engine)),
		DBInstanceClass: new(string(d.spec.Class)), MultiAZ: new(given.MultiAZ), AvailabilityZone: new(zone),
		StorageType: new(string(storage.Type)), AllocatedStorage: number(storage.Size), Iops: number(storage.IOPS),
		StorageThroughput:     cmp.Or(number(storage.Throughput), new(int32(0))),
		MaxAllocatedStorage:   number(given.MaxSize),
		InstanceCreateTime:    new(d.start.Add(-365 * resource.Day)),
		BackupRetentionPeriod: new(int32(0)), PreferredMaintenanceWindow: new(string(d.maintenanceWindow())),
		PendingModifiedValues: d.pendingValues(), TagList: d.tagList(),
	}
	if d.upgraded {
		out.EngineVersion = new(nextVersion)
	}
	if given.BackupWindow != "" {
		out.BackupRetentionPeriod, out.PreferredBackupWindow = new(int32(7)), new(string(given.BackupWindow))
	}
	parameters := "default." + string(d.engine)
	if given.CustomParameterGroup {
		parameters = given.Name
	}
	out.DBParameterGroups = []types.DBParameterGroupStatus{
		{DBParameterGroupName: &parameters, ParameterApplyStatus: new("in-sync")},
	}
	if given.AdditionalVolume {
		out.AdditionalStorageVolumes = []types.AdditionalStorageVolumeOutput{
			{VolumeName: new("rdsdbdata2"), StorageType: new(string(resource.GP3)), AllocatedStorage: number(200)},
		}
	}
	if d.optimizing() {
		out.StorageOperationStatus = new("Optimizing")
		out.StorageOperationPercentProgress = new(int32(100 * d.progress()))
	} else if d.initializing() {
		out.StorageOperationStatus = new("Initializing")
	}
	c.describeRelatives(d, &out)
	return out
}

func (c client) describeRelatives(d *database, out *types.DBInstance) {
	if d.scenario.Cluster != "" {
		out.DBClusterIdentifier = new(d.scenario.Cluster)
	}
	if d.scenario.ReplicaOf != "" {
		out.ReadReplicaSourceDBInstanceIdentifier = new(d.scenario.ReplicaOf)
	}
	for _, other := range *c.all {
		if other.scenario.ReplicaOf == d.scenario.Name && !other.Deleted() {
			out.ReadReplicaDBInstanceIdentifiers = append(out.ReadReplicaDBInstanceIdentifiers, other.scenario.Name)
		}
	}
}

// pendingValues has what is on its way, as well as what waits for the window. RDS sends it even when it is empty.
func (d *database) pendingValues() *types.PendingModifiedValues {
	pending, from, to := &types.PendingModifiedValues{}, d.spec, *cmp.Or(d.landing, d.queued, &d.spec)
	if d.upgradePending {
		pending.EngineVersion = new(nextVersion)
	}
	if to.Class != from.Class {
		pending.DBInstanceClass = new(string(to.Class))
	}
	if to.Storage.Type != from.Storage.Type {
		pending.StorageType = new(string(to.Storage.Type))
	}
	if to.Storage.Size != from.Storage.Size {
		pending.AllocatedStorage = number(to.Storage.Size)
	}
	if to.Storage.IOPS != from.Storage.IOPS {
		pending.Iops = number(to.Storage.IOPS)
	}
	if to.Storage.Throughput != from.Storage.Throughput {
		pending.StorageThroughput = number(to.Storage.Throughput)
	}
	return pending
}

func (d *database) tagList() []types.Tag {
	var list []types.Tag
	tags := d.Tags()
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		list = append(list, types.Tag{Key: &key, Value: new(tags[key])})
	}
	return list
}
