package cloud

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"

	"github.com/burstguard/burstguard/shared/internal/resource"
)

// Key describes a KMS key. That KMS refuses to is itself an answer.
func (c Clients) Key(ctx context.Context, arn string) (resource.Key, error) {
	reply, err := c.KMS.DescribeKey(ctx, &kms.DescribeKeyInput{KeyId: &arn})
	switch {
	case err != nil && Transient(err):
		return resource.Key{}, fmt.Errorf("reading key %s: %w", arn, err)
	case err != nil:
		return resource.Key{ARN: arn, Unreadable: Cause(err)}, nil
	}
	key := orZero(reply.KeyMetadata)
	return resource.Key{ARN: arn, AWSManaged: key.KeyManager == types.KeyManagerTypeAws, Enabled: key.KeyState == types.KeyStateEnabled}, nil
}
