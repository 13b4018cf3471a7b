package account

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/organizations/types"
)

const managementAccount = "210987654321"

func (c *client) DescribeOrganization(
	ctx context.Context, _ *organizations.DescribeOrganizationInput, _ ...func(*organizations.Options),
) (*organizations.DescribeOrganizationOutput, error) {
	r := &request{action: "organizations:DescribeOrganization"}
	return call(ctx, c, r, func() (*organizations.DescribeOrganizationOutput, error) {
		if !c.scenario.InOrganization() {
			return nil, &types.AWSOrganizationsNotInUseException{
				Message: new("Your account is not a member of an organization."),
			}
		}
		return &organizations.DescribeOrganizationOutput{Organization: &types.Organization{
			Id: new("o-0123456789"), FeatureSet: types.OrganizationFeatureSetAll,
			MasterAccountId: new(managementAccount),
		}}, nil
	})
}
