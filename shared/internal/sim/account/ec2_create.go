package account

import (
	"cmp"
	"context"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/physics"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// What a person makes from nothing, through the SDK: instances from a public image, empty volumes and templates.

// publicImageParameters is where AWS publishes the ids of Amazon Linux.
const publicImageParameters = "/aws/service/ami-amazon-linux-latest/"

// publicImage belongs to no account, so no listing has it.
const publicImage = "ami-0a2023a2023a20230"

// GetParameter knows only the public parameters of Amazon Linux.
func (c *client) GetParameter(
	ctx context.Context, in *ssm.GetParameterInput, _ ...func(*ssm.Options),
) (*ssm.GetParameterOutput, error) {
	return call(ctx, c, &request{action: "ssm:GetParameter"}, func() (*ssm.GetParameterOutput, error) {
		if !strings.HasPrefix(aws.ToString(in.Name), publicImageParameters) {
			return nil, &ssmtypes.ParameterNotFound{}
		}
		return &ssm.GetParameterOutput{Parameter: &ssmtypes.Parameter{Name: in.Name, Value: new(publicImage)}}, nil
	})
}

// DescribeRegions knows the one region that is simulated.
func (c *client) DescribeRegions(
	ctx context.Context, _ *ec2.DescribeRegionsInput, _ ...func(*ec2.Options),
) (*ec2.DescribeRegionsOutput, error) {
	return call(ctx, c, &request{action: "ec2:DescribeRegions"}, func() (*ec2.DescribeRegionsOutput, error) {
		return &ec2.DescribeRegionsOutput{Regions: []ec2types.Region{{RegionName: new(Region)}}}, nil
	})
}

// bootScript is what user data does to an instance. The account runs no shell, so it goes by three of the script's
// variables.
type bootScript struct {
	busyCPUs      int           // BUSY_CPUS
	failsOn       string        // FAILS_ON, a type on which it fails its status checks
	shutdownAfter time.Duration // SHUTDOWN_MINUTES, from each boot
}

func readBootScript(userData *string) (bootScript, error) {
	text, err := base64.StdEncoding.DecodeString(aws.ToString(userData))
	if err != nil {
		return bootScript{}, refuse(codeInvalidValue, "Invalid BASE64 encoding of user data.")
	}
	var script bootScript
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		number, _ := strconv.Atoi(value) // anything else is no load and no timer
		switch name {
		case "BUSY_CPUS":
			script.busyCPUs = number
		case "FAILS_ON":
			script.failsOn = value
		case "SHUTDOWN_MINUTES":
			script.shutdownAfter = time.Duration(number) * time.Minute
		}
	}
	return script, nil
}

// instance is one that runs the script, and starts with no credits.
func (s bootScript) instance(kind resource.InstanceType) *scenario.Instance {
	spec := &scenario.Instance{Type: kind.Name, Image: publicImage, CreditBalance: new(0.0)}
	if s.busyCPUs > 0 {
		percent := min(100, 100*float64(s.busyCPUs)/float64(kind.VCPUs))
		spec.Load.CPU.Steps = []scenario.Step{{Value: percent}}
	}
	if s.failsOn != "" {
		spec.FailsStatusChecksOn = scenario.Patterns{s.failsOn}
	}
	return spec
}

// shutDownAfter ends an instance once it has been up for that long.
func (a *Account) shutDownAfter(in *instance, uptime time.Duration, end func(*instance)) {
	switch {
	case in.state.Gone():
	case in.state == resource.Running && a.now.Sub(in.launchedAt) >= uptime:
		end(in)
	default:
		a.After(time.Minute, func() { a.shutDownAfter(in, uptime, end) })
	}
}

// runPublicImage is RunInstances for Amazon Linux.
func (c *client) runPublicImage(in *ec2.RunInstancesInput, tags resource.Tags) (*ec2.RunInstancesOutput, error) {
	script, err := readBootScript(in.UserData)
	if err != nil {
		return nil, err
	}
	volumeTags, err := c.tagsAtCreation("ec2:RunInstances", in.TagSpecifications, resource.KindVolume)
	kind, known := c.market.Find(resource.TypeName(in.InstanceType))
	switch {
	case err != nil:
		return nil, err
	case !known:
		return nil, refuse(codeInvalidValue, "Invalid value '%s' for InstanceType.", in.InstanceType)
	case aws.ToInt32(in.MaxCount) != 1 || len(in.NetworkInterfaces) != 1 || len(in.BlockDeviceMappings) != 1:
		return nil, notModelled("launching other than one instance, with one interface and one volume")
	}
	if err := c.whyNoVCPUs(kind); err != nil {
		return nil, err
	}
	spec := script.instance(kind)
	spec.ID, spec.Tags = c.newResourceID("i"), tags
	spec.PublicIP = aws.ToBool(in.NetworkInterfaces[0].AssociatePublicIpAddress)
	if in.CreditSpecification != nil {
		spec.CreditMode = resource.CreditMode(aws.ToString(in.CreditSpecification.CpuCredits))
	}
	c.Launch(spec)
	launched := c.instancesByID[spec.ID]
	root := copyAs[ec2types.LaunchTemplateBlockDeviceMapping](in.BlockDeviceMappings[0])
	c.launchVolume(launched, root, nil, volumeTags)
	c.saveForStaleReads(spec.ID, c.now)
	if script.shutdownAfter > 0 {
		end := c.stop
		if in.InstanceInitiatedShutdownBehavior == ec2types.ShutdownBehaviorTerminate {
			end = c.terminate
		}
		c.shutDownAfter(launched, script.shutdownAfter, end)
	}
	return &ec2.RunInstancesOutput{Instances: []ec2types.Instance{c.describeInstance(launched)}}, nil
}

// createEmptyVolume is CreateVolume with no snapshot.
func (c *client) createEmptyVolume(in *ec2.CreateVolumeInput, tags resource.Tags) (*ec2.CreateVolumeOutput, error) {
	spec := &scenario.Volume{
		Type:       cmp.Or(resource.VolumeType(in.VolumeType), resource.GP2),
		Size:       resource.GiB(aws.ToInt32(in.Size)),
		IOPS:       resource.IOPS(aws.ToInt32(in.Iops)),
		Throughput: resource.MiBps(aws.ToInt32(in.Throughput)),
		Tags:       tags,
	}
	if refusal := physics.CheckSpec(spec.Spec()); refusal != nil {
		return nil, refuse(codeInvalidValue, "%s", refusal.Reason)
	}
	if aws.ToString(in.AvailabilityZone) != Zone {
		return nil, refuse(codeInvalidValue, "A volume needs the zone %s.", Zone)
	}
	v := c.volumeFrom(&asset{}, spec)
	return &ec2.CreateVolumeOutput{VolumeId: new(string(v.id)), State: ec2types.VolumeStateCreating}, nil
}

func (c *client) CreateLaunchTemplate(
	ctx context.Context, in *ec2.CreateLaunchTemplateInput, _ ...func(*ec2.Options),
) (*ec2.CreateLaunchTemplateOutput, error) {
	name := aws.ToString(in.LaunchTemplateName)
	r := &request{action: "ec2:CreateLaunchTemplate", arns: []string{templateARN("*")}, change: true, detail: name}
	return call(ctx, c, r, func() (*ec2.CreateLaunchTemplateOutput, error) {
		tags, err := c.tagsAtCreation(r.action, in.TagSpecifications, "launch-template")
		if err != nil {
			return nil, err
		}
		if _, err := c.findTemplate(nil, &name); err == nil {
			return nil, refuse("InvalidLaunchTemplateName.AlreadyExistsException", "The name '%s' is in use.", name)
		}
		t := &template{id: c.newResourceID("lt"), name: name}
		t.defaultVersion = &version{
			template: t, number: 1, createdAt: c.now, createdBy: iamARN("root"),
			data: copyAs[ec2types.ResponseLaunchTemplateData](in.LaunchTemplateData),
		}
		t.versions = []*version{t.defaultVersion}
		c.templates = append(c.templates, t)
		c.tagsByID[t.id] = tags
		return &ec2.CreateLaunchTemplateOutput{LaunchTemplate: new(c.describeTemplate(t))}, nil
	})
}

// DeleteLaunchTemplate does not ask who uses the template.
func (c *client) DeleteLaunchTemplate(
	ctx context.Context, in *ec2.DeleteLaunchTemplateInput, _ ...func(*ec2.Options),
) (*ec2.DeleteLaunchTemplateOutput, error) {
	r, t, err := c.templateChange("ec2:DeleteLaunchTemplate", in.LaunchTemplateId, in.LaunchTemplateName, "", in.DryRun)
	return call(ctx, c, r, func() (*ec2.DeleteLaunchTemplateOutput, error) {
		if err != nil {
			return nil, err
		}
		c.templates = slices.DeleteFunc(c.templates, func(other *template) bool { return other == t })
		delete(c.tagsByID, t.id)
		return &ec2.DeleteLaunchTemplateOutput{}, nil
	})
}
