package efssim

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/efs"
	"github.com/aws/aws-sdk-go-v2/service/efs/types"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
)

const (
	codeBadRequest = "BadRequest"
	pageSize       = 100
)

// client is EFS as one function's role sees it.
type client struct {
	account *account.Account
	gate    account.Gate
	all     *[]*fileSystem
}

func (c client) find(id resource.ID) (*fileSystem, error) {
	for _, f := range *c.all {
		if f.ID == id && !f.Deleted() {
			return f, nil
		}
	}
	return nil, account.Refuse("FileSystemNotFound", "File system '%s' does not exist.", id)
}

func (c client) DescribeFileSystems(
	ctx context.Context, in *efs.DescribeFileSystemsInput, _ ...func(*efs.Options),
) (*efs.DescribeFileSystemsOutput, error) {
	id := resource.ID(aws.ToString(in.FileSystemId))
	request := account.Request{Action: "elasticfilesystem:DescribeFileSystems", Resource: id}
	return account.Serve(ctx, c.gate, request, func() (*efs.DescribeFileSystemsOutput, error) {
		listed := slices.DeleteFunc(slices.Clone(*c.all), (*fileSystem).Deleted)
		if id != "" {
			f, err := c.find(id)
			if err != nil {
				return nil, err
			}
			listed = []*fileSystem{f}
		}
		page, next, err := account.Page(listed, pageSize, in.MaxItems, in.Marker, codeBadRequest)
		out := &efs.DescribeFileSystemsOutput{Marker: in.Marker, NextMarker: next}
		for _, f := range page {
			out.FileSystems = append(out.FileSystems, f.description())
		}
		return out, err
	})
}

func (f *fileSystem) description() types.FileSystemDescription {
	const bytesPerGiB = bytesPerMiB * mibPerGiB
	standard, cold := int64(f.sizeGiB*bytesPerGiB), int64(f.scenario.Cold*bytesPerGiB)
	d := types.FileSystemDescription{
		FileSystemId: new(string(f.ID)), FileSystemArn: new(arnOf(f.ID)), OwnerId: new(account.Number),
		LifeCycleState: f.state, ThroughputMode: types.ThroughputMode(f.asked.Mode),
		PerformanceMode: types.PerformanceModeGeneralPurpose,
		SizeInBytes:     &types.FileSystemSize{Value: standard + cold, ValueInStandard: &standard, ValueInIA: &cold},
	}
	if f.scenario.MaxIO {
		d.PerformanceMode = types.PerformanceModeMaxIo
	}
	if f.asked.Mode == resource.Provisioned {
		d.ProvisionedThroughputInMibps = new(f.asked.MiBps)
	}
	tags := f.Tags()
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		d.Tags = append(d.Tags, types.Tag{Key: &key, Value: new(tags[key])})
	}
	return d
}

func (c client) UpdateFileSystem(
	ctx context.Context, in *efs.UpdateFileSystemInput, _ ...func(*efs.Options),
) (*efs.UpdateFileSystemOutput, error) {
	id := resource.ID(aws.ToString(in.FileSystemId))
	to := resource.FileSystemSpec{
		Mode: resource.ThroughputMode(in.ThroughputMode), MiBps: aws.ToFloat64(in.ProvisionedThroughputInMibps),
	}
	request := account.Request{
		Action: "elasticfilesystem:UpdateFileSystem", Resource: id, Change: true, Detail: to.String(),
	}
	return account.Serve(ctx, c.gate, request, func() (*efs.UpdateFileSystemOutput, error) {
		f, err := c.find(id)
		if err != nil {
			return nil, err
		}
		to.Mode = cmp.Or(to.Mode, f.asked.Mode)
		if err := f.Configure(to.Config()); err != nil {
			return nil, err
		}
		return &efs.UpdateFileSystemOutput{FileSystemId: in.FileSystemId, LifeCycleState: f.state}, nil
	})
}

func (c client) TagResource(
	ctx context.Context, in *efs.TagResourceInput, _ ...func(*efs.Options),
) (*efs.TagResourceOutput, error) {
	id := resource.ID(aws.ToString(in.ResourceId))
	request := account.Request{Action: "elasticfilesystem:TagResource", Resource: id, Change: true}
	for _, tag := range in.Tags {
		request.TagKeys = append(request.TagKeys, aws.ToString(tag.Key))
	}
	request.Detail = strings.Join(request.TagKeys, ",")
	return account.Serve(ctx, c.gate, request, func() (*efs.TagResourceOutput, error) {
		if _, err := c.find(id); err != nil {
			return nil, err
		}
		for _, tag := range in.Tags {
			if err := c.account.Tag(id, aws.ToString(tag.Key), aws.ToString(tag.Value)); err != nil {
				return nil, account.Refuse(codeBadRequest, "%v", err)
			}
		}
		return &efs.TagResourceOutput{}, nil
	})
}
