// Package all lists the families, for the programs that look at every kind of resource: triage, patrol and the
// command line.
package all

import (
	"github.com/burstguard/burstguard/shared/internal/aws/elbapi"
	"github.com/burstguard/burstguard/shared/internal/engine/cover"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/family"
	"github.com/burstguard/burstguard/shared/internal/family/asg/asgread"
	"github.com/burstguard/burstguard/shared/internal/family/cache/cacheread"
	"github.com/burstguard/burstguard/shared/internal/family/ec2/ec2read"
	"github.com/burstguard/burstguard/shared/internal/family/efs/efsread"
	"github.com/burstguard/burstguard/shared/internal/family/quota/quotaread"
	"github.com/burstguard/burstguard/shared/internal/family/rds/rdsread"
	"github.com/burstguard/burstguard/shared/internal/family/search/searchread"
)

// Account is an account with every family.
type Account struct {
	*observe.Account
	EC2    *ec2read.Reader
	ASG    *asgread.Reader
	Quotas *quotaread.Reader
	// Standalone are the families whose resources have no instance.
	Standalone []family.Standalone
}

// Connect adds every family to an account.
func Connect(a *observe.Account) *Account {
	cover.Connect(a)
	instances := ec2read.Connect(a)
	instances.FindTargets = elbapi.New(a.AWS).TargetsOf

	standalone := []family.Standalone{
		efsread.New(a), rdsread.New(a), searchread.New(a, instances.Type), cacheread.New(a, instances.Type),
	}
	for _, f := range standalone {
		a.Families = append(a.Families, f)
	}
	return &Account{a, instances, asgread.New(a), quotaread.New(a, instances), standalone}
}
