// Package ec2read is the half of the family of instances that reads AWS. It locates volumes too, with their instance.
package ec2read

import (
	"context"

	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/family/ec2"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// TargetFinder lists an instance's places in the target groups that match any of the patterns.
type TargetFinder func(ctx context.Context, id resource.ID, patterns ...string) ([]resource.Target, error)

// Reader is the family, with EC2's own calls.
type Reader struct {
	ec2.Rules
	ec2api.Client
	account *observe.Account
	// FindTargets is nil in a function that plans no change of type, which then needs no load balancing SDK.
	FindTargets TargetFinder

	types      observe.Cache[[]resource.InstanceType]
	offerings  observe.Cache[[]resource.TypeName]
	placements observe.Cache[resource.PlacementStrategy]
	indexes    map[marketKey]*plan.Index
}

// Connect adds the family to an account.
func Connect(account *observe.Account) *Reader {
	reader := &Reader{Client: ec2api.New(account.AWS), account: account}
	account.Families = append(account.Families, reader)
	return reader
}

// LoadHistory tells how many vCPUs older percentages of CPU refer to.
func (r *Reader) LoadHistory(ctx context.Context, o *diagnose.Observation) error {
	for _, change := range o.Record(o.Subject).Changes {
		if !change.Resized() {
			continue
		}
		before, err := r.Type(ctx, change.Before.Type)
		if err != nil {
			return err
		}
		resize := diagnose.Resize{At: change.At, VCPUsBefore: before.VCPUs, WasBurstable: before.Burstable}
		o.Resizes = append(o.Resizes, resize)
	}
	return nil
}

// LongProbes implements family.Reader.
func (r *Reader) LongProbes(ctx context.Context, o diagnose.Observation) ([]resource.Probe, error) {
	// A failure here must not pass for an instance with no agent, whose memory a step-down takes on trust.
	memory, err := r.account.Metrics.AgentProbes(ctx, o.Subject, resource.MemoryUsed)
	return diagnose.LongProbes(o, memory), err
}
