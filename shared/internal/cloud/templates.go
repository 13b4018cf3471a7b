package cloud

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/catalog"
	"github.com/burstguard/burstguard/shared/internal/resource"
)

// Template fills in the template that a group names.
func (c Clients) Template(ctx context.Context, t resource.Template) (resource.Template, error) {
	reply, err := c.Templates.DescribeLaunchTemplates(ctx, &ec2.DescribeLaunchTemplatesInput{LaunchTemplateIds: []string{t.ID}})
	if err != nil {
		return t, fmt.Errorf("reading launch template %s: %w", t.ID, err)
	}
	for _, template := range reply.LaunchTemplates {
		t.Name, t.Tags = aws.ToString(template.LaunchTemplateName), tags(template.Tags)
	}
	version, err := c.templateVersion(ctx, t.ID, string(t.Choice))
	if err != nil {
		return t, err
	}
	data := orZero(version.LaunchTemplateData)
	t.Version, t.Type, t.Volumes = aws.ToInt64(version.VersionNumber), resource.TypeName(data.InstanceType), map[string]resource.VolumeSpec{}
	// A template keeps its credit mode when it moves to a type that has none.
	if cpu, burstable := catalog.Credits(t.Type, resource.Linux); burstable {
		t.CreditMode = resource.CreditMode(cmp.Or(aws.ToString(orZero(data.CreditSpecification).CpuCredits), string(cpu.DefaultMode)))
	}
	for _, mapping := range data.BlockDeviceMappings {
		if ebs := mapping.Ebs; ebs != nil && ebs.VolumeType != "" {
			spec := volumeSpec(ebs.VolumeType, ebs.VolumeSize, ebs.Iops, ebs.Throughput)
			if spec.Type == resource.GP3 {
				spec.IOPS, spec.Throughput = cmp.Or(spec.IOPS, catalog.GP3FreeIOPS), cmp.Or(spec.Throughput, catalog.GP3FreeThroughput)
			}
			t.Volumes[aws.ToString(mapping.DeviceName)] = spec
		}
	}
	return t, nil
}

func (c Clients) templateVersion(ctx context.Context, id, version string) (types.LaunchTemplateVersion, error) {
	reply, err := c.Templates.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: &id, Versions: []string{version}})
	if err != nil {
		return types.LaunchTemplateVersion{}, fmt.Errorf("reading version %s of launch template %s: %w", version, id, err)
	}
	if len(reply.LaunchTemplateVersions) == 0 {
		return types.LaunchTemplateVersion{}, fmt.Errorf("launch template %s has no version %s", id, version)
	}
	return reply.LaunchTemplateVersions[0], nil
}

// AddVersion adds a version that differs from the template's in its type, its credit mode and one volume. The label
// is its description and makes the call idempotent.
func (c Clients) AddVersion(ctx context.Context, t resource.Template, config resource.Config, label string) (RequestID, error) {
	source := strconv.FormatInt(t.Version, 10)
	data := &types.RequestLaunchTemplateData{InstanceType: types.InstanceType(config.Type)}
	if config.CreditMode != "" {
		data.CreditSpecification = &types.CreditSpecificationRequest{CpuCredits: aws.String(string(config.CreditMode))}
	}
	// Every mapping is sent again: a list replaces the source's, and those that are inherited lose their snapshots.
	version, err := c.templateVersion(ctx, t.ID, source)
	if err != nil {
		return "", err
	}
	for _, mapping := range orZero(version.LaunchTemplateData).BlockDeviceMappings {
		data.BlockDeviceMappings = append(data.BlockDeviceMappings, remapped(mapping, config))
	}
	reply, err := c.Templates.CreateLaunchTemplateVersion(ctx, &ec2.CreateLaunchTemplateVersionInput{
		LaunchTemplateId: &t.ID, SourceVersion: &source, LaunchTemplateData: data, VersionDescription: &label, ClientToken: &label,
	}, once)
	return requestID(orZero(reply).ResultMetadata), err
}

func remapped(in types.LaunchTemplateBlockDeviceMapping, config resource.Config) types.LaunchTemplateBlockDeviceMappingRequest {
	out := types.LaunchTemplateBlockDeviceMappingRequest{DeviceName: in.DeviceName, NoDevice: in.NoDevice, VirtualName: in.VirtualName}
	if in.Ebs == nil {
		return out
	}
	// The conversion stops compiling if the SDK ever gives the two types different fields.
	ebs := types.LaunchTemplateEbsBlockDeviceRequest(*in.Ebs)
	if spec := config.Volume; aws.ToString(in.DeviceName) == config.Device {
		ebs.VolumeType, ebs.VolumeSize = types.VolumeType(spec.Type), positive(spec.Size)
		ebs.Iops, ebs.Throughput = positive(spec.IOPS), positive(spec.Throughput)
	}
	out.Ebs = &ebs
	return out
}

// VersionLabelled returns the number of the version that AddVersion made with a label, or nothing.
func (c Clients) VersionLabelled(ctx context.Context, id, label string) (string, error) {
	var number string
	pages := ec2.NewDescribeLaunchTemplateVersionsPaginator(c.Templates, &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: &id, MaxResults: aws.Int32(200)})
	err := eachPage(ctx, pages, func(page *ec2.DescribeLaunchTemplateVersionsOutput) {
		for _, version := range page.LaunchTemplateVersions {
			if aws.ToString(version.VersionDescription) == label {
				number = strconv.FormatInt(aws.ToInt64(version.VersionNumber), 10)
			}
		}
	})
	if err != nil {
		return "", fmt.Errorf("listing the versions of launch template %s: %w", id, err)
	}
	return number, nil
}

// SetDefaultVersion moves a template's default.
func (c Clients) SetDefaultVersion(ctx context.Context, id, version string) (RequestID, error) {
	reply, err := c.Templates.ModifyLaunchTemplate(ctx, &ec2.ModifyLaunchTemplateInput{LaunchTemplateId: &id, DefaultVersion: &version}, once)
	return requestID(orZero(reply).ResultMetadata), err
}
