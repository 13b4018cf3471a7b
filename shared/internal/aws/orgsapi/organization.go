// Package orgsapi tells whether an account is in an organization, where others' commitments may cover it.
package orgsapi

import (
	"context"
	"fmt"

	sdk "github.com/aws/aws-sdk-go-v2/service/organizations"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/connect"
)

// API is the part of the Organizations API that burstguard calls.
type API interface {
	DescribeOrganization(context.Context, *sdk.DescribeOrganizationInput,
		...func(*sdk.Options)) (*sdk.DescribeOrganizationOutput, error)
}

// Client makes that call.
type Client struct{ API API }

// New connects a client.
func New(source connect.Source) Client { return Client{connect.Client[API](source, sdk.NewFromConfig)} }

// InOrganization reports whether the account shares its bill with others.
func (c Client) InOrganization(ctx context.Context) (bool, error) {
	_, err := c.API.DescribeOrganization(ctx, &sdk.DescribeOrganizationInput{})
	switch {
	case awserr.HasCode(err, "AWSOrganizationsNotInUseException"):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("asking whether the account is in an organisation: %w", err)
	}
	return true, nil
}
