package efssim

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/efs"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// CreateFileSystem makes an empty one, which is available at once.
func (c client) CreateFileSystem(
	ctx context.Context, in *efs.CreateFileSystemInput, _ ...func(*efs.Options),
) (*efs.CreateFileSystemOutput, error) {
	request := account.Request{Action: "elasticfilesystem:CreateFileSystem", Change: true}
	return account.Serve(ctx, c.gate, request, func() (*efs.CreateFileSystemOutput, error) {
		spec := &scenario.FileSystem{
			ID: c.gate.NewID("fs"), Mode: resource.ThroughputMode(in.ThroughputMode),
			Provisioned: aws.ToFloat64(in.ProvisionedThroughputInMibps), Tags: resource.Tags{},
		}
		for _, tag := range in.Tags {
			spec.Tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
		f := newFileSystem(c.account, spec, c.account.Now())
		*c.all = append(*c.all, f)
		c.gate.Add(f)
		return &efs.CreateFileSystemOutput{FileSystemId: new(string(f.ID)), LifeCycleState: f.state}, nil
	})
}

func (c client) DeleteFileSystem(
	ctx context.Context, in *efs.DeleteFileSystemInput, _ ...func(*efs.Options),
) (*efs.DeleteFileSystemOutput, error) {
	id := resource.ID(aws.ToString(in.FileSystemId))
	request := account.Request{Action: "elasticfilesystem:DeleteFileSystem", Resource: id, Change: true}
	return account.Serve(ctx, c.gate, request, func() (*efs.DeleteFileSystemOutput, error) {
		if _, err := c.find(id); err != nil {
			return nil, err
		}
		return &efs.DeleteFileSystemOutput{}, c.account.DeleteStandalone(id)
	})
}
