package selftest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/efs"
	efstypes "github.com/aws/aws-sdk-go-v2/service/efs/types"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	rdstypes "github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/aws/sdkvalue"
	rdsfamily "github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	rootDevice    = "/dev/xvda"
	latestVersion = "$Latest"
)

// machine is an instance to launch, by itself or from a template. It has standard credits and a gp2 root volume.
type machine struct {
	kind             resource.TypeName
	busyCPUs         int
	failsOn          resource.TypeName
	public           bool
	tags, volumeTags resource.Tags
}

func (t *task) name() string { return string(t.id) + "-" + string(t.step) }

// sweepable are the tags that everything is created with.
func (t *task) sweepable() resource.Tags {
	return resource.Tags{TagRun: string(t.id), TagStep: string(t.step), "Name": t.name()}
}

// kept also keeps the run's own sweeps off a resource.
func (t *task) kept() resource.Tags {
	tags := t.sweepable()
	tags[settings.TagKeep] = "selftest"
	return tags
}

// enrolled also lets the stack change it.
func (t *task) enrolled() resource.Tags {
	tags := t.kept()
	tags[settings.TagMode] = string(settings.Auto)
	return tags
}

func tagged(kind ec2types.ResourceType, tags resource.Tags) ec2types.TagSpecification {
	return ec2types.TagSpecification{ResourceType: kind, Tags: ec2api.TagList(tags)}
}

func (t *task) createInstance(m machine) (resource.ID, error) {
	reply, err := t.assets.Restores.RunInstances(t.ctx, &ec2.RunInstancesInput{
		ImageId:                           &t.image,
		InstanceType:                      ec2types.InstanceType(m.kind),
		MinCount:                          new(int32(1)),
		MaxCount:                          new(int32(1)),
		UserData:                          m.userData(),
		InstanceInitiatedShutdownBehavior: ec2types.ShutdownBehaviorTerminate,
		CreditSpecification:               &ec2types.CreditSpecificationRequest{CpuCredits: new("standard")},
		NetworkInterfaces: []ec2types.InstanceNetworkInterfaceSpecification{{
			DeviceIndex: new(int32(0)), SubnetId: &t.subnet, AssociatePublicIpAddress: &m.public,
			DeleteOnTermination: new(true),
		}},
		BlockDeviceMappings: []ec2types.BlockDeviceMapping{{
			DeviceName: new(rootDevice),
			Ebs: &ec2types.EbsBlockDevice{
				VolumeType: ec2types.VolumeTypeGp2, VolumeSize: new(int32(rootGiB)), DeleteOnTermination: new(true),
			},
		}},
		TagSpecifications: []ec2types.TagSpecification{
			tagged(ec2types.ResourceTypeInstance, m.tags),
			tagged(ec2types.ResourceTypeVolume, m.volumeTags),
			tagged(ec2types.ResourceTypeNetworkInterface, m.volumeTags),
		},
	})
	if err != nil {
		return "", fmt.Errorf("launching an instance: %w", err)
	}
	if len(reply.Instances) == 0 {
		return "", errors.New("EC2 accepted the launch and named no instance")
	}
	return resource.ID(aws.ToString(reply.Instances[0].InstanceId)), nil
}

// launch returns an instance once it has passed its status checks, by when its user data has run.
func (t *task) launch(m machine) (resource.ID, error) {
	id, err := t.createInstance(m)
	if err != nil {
		return "", err
	}
	return id, t.awaitHealthy(id)
}

func (t *task) awaitHealthy(id resource.ID) error {
	return t.await("the instance to pass its status checks", func() (bool, error) {
		health, err := t.ec2.StatusChecks(t.ctx, id)
		return health == resource.Healthy, err
	})
}

func (t *task) rootVolume(instance resource.ID) (id resource.ID, err error) {
	err = t.await("the root volume to be listed", func() (bool, error) {
		volumes, err := t.ec2.VolumesOf(t.ctx, instance)
		if len(volumes) > 0 {
			id = volumes[0].ID
		}
		return id != "", err
	})
	return id, err
}

func (t *task) createVolume() (resource.ID, error) {
	reply, err := t.assets.Restores.CreateVolume(t.ctx, &ec2.CreateVolumeInput{
		AvailabilityZone:  &t.zone,
		VolumeType:        ec2types.VolumeTypeGp2,
		Size:              new(int32(spareGiB)),
		TagSpecifications: []ec2types.TagSpecification{tagged(ec2types.ResourceTypeVolume, t.sweepable())},
	})
	if err != nil {
		return "", fmt.Errorf("creating a volume: %w", err)
	}
	return resource.ID(aws.ToString(reply.VolumeId)), nil
}

// createTemplate gives the template the machine's tags. Its members are not enrolled.
func (t *task) createTemplate(m machine) (string, error) {
	data := &ec2types.RequestLaunchTemplateData{
		ImageId:             &t.image,
		InstanceType:        ec2types.InstanceType(m.kind),
		UserData:            m.userData(),
		CreditSpecification: &ec2types.CreditSpecificationRequest{CpuCredits: new("standard")},
		NetworkInterfaces: []ec2types.LaunchTemplateInstanceNetworkInterfaceSpecificationRequest{{
			DeviceIndex: new(int32(0)), AssociatePublicIpAddress: new(false), DeleteOnTermination: new(true),
		}},
		BlockDeviceMappings: []ec2types.LaunchTemplateBlockDeviceMappingRequest{{
			DeviceName: new(rootDevice),
			Ebs: &ec2types.LaunchTemplateEbsBlockDeviceRequest{
				VolumeType: ec2types.VolumeTypeGp2, VolumeSize: new(int32(rootGiB)), DeleteOnTermination: new(true),
			},
		}},
		TagSpecifications: []ec2types.LaunchTemplateTagSpecificationRequest{
			{ResourceType: ec2types.ResourceTypeInstance, Tags: ec2api.TagList(t.kept())},
			{ResourceType: ec2types.ResourceTypeVolume, Tags: ec2api.TagList(t.kept())},
			{ResourceType: ec2types.ResourceTypeNetworkInterface, Tags: ec2api.TagList(t.kept())},
		},
	}
	reply, err := t.templateAPI.CreateLaunchTemplate(t.ctx, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: new(t.name()),
		LaunchTemplateData: data,
		TagSpecifications:  []ec2types.TagSpecification{tagged(ec2types.ResourceTypeLaunchTemplate, m.tags)},
	})
	if err != nil {
		return "", fmt.Errorf("creating a launch template: %w", err)
	}
	return aws.ToString(sdkvalue.OrZero(reply.LaunchTemplate).LaunchTemplateId), nil
}

// createGroup makes a group of one. A group would replace a member that shuts itself down, so it starts empty, and
// gets its member only once it is scheduled to empty again.
func (t *task) createGroup(template string, tags resource.Tags) (resource.ID, error) {
	name, none := new(t.name()), new(int32(0))
	input := &autoscaling.CreateAutoScalingGroupInput{
		AutoScalingGroupName:   name,
		MinSize:                none,
		MaxSize:                new(int32(1)),
		VPCZoneIdentifier:      &t.subnet,
		HealthCheckGracePeriod: new(int32(300)),
		LaunchTemplate: &scalingtypes.LaunchTemplateSpecification{
			LaunchTemplateId: &template, Version: new(latestVersion),
		},
	}
	for _, tag := range ec2api.TagList(tags) {
		input.Tags = append(input.Tags, scalingtypes.Tag{Key: tag.Key, Value: tag.Value, PropagateAtLaunch: new(true)})
	}
	if _, err := t.groupAPI.CreateAutoScalingGroup(t.ctx, input); err != nil {
		return "", fmt.Errorf("creating a group: %w", err)
	}
	_, err := t.groupAPI.PutScheduledUpdateGroupAction(t.ctx, &autoscaling.PutScheduledUpdateGroupActionInput{
		AutoScalingGroupName: name,
		ScheduledActionName:  new("backstop"),
		StartTime:            new(t.Now().Add(backstop).UTC().Truncate(time.Second)),
		MinSize:              none,
		MaxSize:              none,
		DesiredCapacity:      none,
	})
	if err != nil {
		return "", fmt.Errorf("scheduling the group's end: %w", err)
	}
	id := resource.GroupID(*name)
	if _, err := t.scaling.SetMinimum(t.ctx, id, 1); err != nil {
		return "", fmt.Errorf("giving the group a member: %w", err)
	}
	return id, nil
}

const databaseEngine rdsfamily.Engine = "postgres"

// createDatabase makes one that nobody can log in to, and that leaves no backup.
func (t *task) createDatabase() (resource.ID, error) {
	input := &rds.CreateDBInstanceInput{
		DBInstanceIdentifier:  new(t.name()),
		Engine:                new(string(databaseEngine)),
		DBInstanceClass:       new(string(databaseClass)),
		StorageType:           new(string(resource.GP2)),
		AllocatedStorage:      new(int32(databaseGiB)),
		MasterUsername:        new("selftest"),
		MasterUserPassword:    new(rand.Text()),
		BackupRetentionPeriod: new(int32(0)),
		PubliclyAccessible:    new(false),
	}
	for _, tag := range ec2api.TagList(t.enrolled()) {
		input.Tags = append(input.Tags, rdstypes.Tag{Key: tag.Key, Value: tag.Value})
	}
	if _, err := t.databaseAPI.CreateDBInstance(t.ctx, input); err != nil {
		return "", fmt.Errorf("creating a database: %w", err)
	}
	return resource.DatabaseID(t.name()), nil
}

func (t *task) createFileSystem() (resource.ID, error) {
	input := &efs.CreateFileSystemInput{
		CreationToken:  new(t.name()),
		ThroughputMode: efstypes.ThroughputModeElastic,
		Encrypted:      new(true),
		Backup:         new(false),
	}
	for _, tag := range ec2api.TagList(t.enrolled()) {
		input.Tags = append(input.Tags, efstypes.Tag{Key: tag.Key, Value: tag.Value})
	}
	reply, err := t.fileSystemAPI.CreateFileSystem(t.ctx, input)
	if err != nil {
		return "", fmt.Errorf("creating a file system: %w", err)
	}
	return resource.ID(aws.ToString(reply.FileSystemId)), nil
}
