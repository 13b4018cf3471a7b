package ec2change

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/family/ec2"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// listedWhenTerminated is about how long EC2 goes on describing an instance that has been terminated.
const listedWhenTerminated = time.Hour

// errUnseen fails a step, so that it is tried again.
var errUnseen = errors.New("EC2 does not list the instance, and has not reported it terminated")

// ReadInstance reads the case's instance. EC2 can briefly omit a live one, so it counts as gone only if it is listed
// as terminated, or has been missing for as long as EC2 lists terminated instances.
func (r *Run) ReadInstance() (resource.Instance, resource.InstanceType, error) {
	instance, spec, err := r.EC2.Instance(r.Ctx, r.Case.Resource)
	if errors.Is(err, observe.ErrGone) && r.TimeInStep() < listedWhenTerminated {
		if found, again := r.EC2.Instances(r.Ctx, r.Case.Resource); len(found) == 0 || !found[0].State.Gone() {
			err = errors.Join(errUnseen, again)
		}
	}
	return instance, spec, err
}

// ReadFacts implements runner.Changer. It reads no more than the operation's guards need.
func (r *Run) ReadFacts(facts *guard.Facts) error {
	instance, spec, err := r.ReadInstance()
	if err != nil {
		return err
	}
	own := &ec2.InstanceFacts{Instance: instance}
	facts.Tags, facts.Config, facts.Resource = instance.Tags, instance.Config(), own
	facts.Stopped = instance.State == resource.Stopped
	if r.NeedsPricing() && r.Case.Plan.Before.BilledType() == instance.Type {
		prices, err := r.EC2.PricesOf(r.Ctx, instance, facts.Fleet)
		if err != nil {
			return err
		}
		facts.Pricing = facts.PricingOf(prices)
	}
	switch r.Case.Operation() {
	case settings.BudgetStop:
		facts.Config = instance.PowerConfig()
		own.Types = map[resource.TypeName]resource.InstanceType{spec.Name: spec}
		return r.readForStop(facts, own)
	case settings.Resize:
		return r.readForResize(facts, own, spec)
	}
	return nil
}

func (r *Run) readForResize(facts *guard.Facts, own *ec2.InstanceFacts, spec resource.InstanceType) (err error) {
	if err := r.EC2.ReadTypes(r.Ctx, own, spec, r.Case.Plan, own.Zone); err != nil {
		return err
	}
	if facts.Health, err = r.ReadHealth(own.Tags); err != nil {
		return err
	}
	if err := r.readForStop(facts, own); err != nil {
		return err
	}
	return r.readQuotas(own)
}

func (r *Run) readForStop(common *guard.Facts, facts *ec2.InstanceFacts) (err error) {
	if group := r.Case.Plan.After.Config.PlacementGroup; group != facts.PlacementGroup && group != "" {
		if facts.TargetPlacement, err = r.EC2.PlacementStrategy(r.Ctx, group); err != nil {
			return err
		}
	}
	if facts.StopProtected, err = r.EC2.StopProtected(r.Ctx, facts.ID); err != nil {
		return err
	}
	if common.Targets, err = r.ELB.TargetsOf(r.Ctx, facts.ID, "*"); err != nil {
		return err
	}
	facts.Keys, err = r.readKeys(facts.ID)
	return err
}

func (r *Run) readKeys(id resource.ID) ([]resource.Key, error) {
	volumes, err := r.EC2.VolumesOf(r.Ctx, id)
	if err != nil {
		return nil, err
	}
	var keys []resource.Key
	for _, volume := range volumes {
		known := slices.ContainsFunc(keys, func(key resource.Key) bool { return key.ARN == volume.KMSKey })
		if volume.KMSKey == "" || known {
			continue
		}
		key, err := r.KMS.Key(r.Ctx, volume.KMSKey)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// readQuotas reads the vCPU quota of each class that the instance may start in, and what other instances use of it.
// A quota that AWS will not tell is left out, for the guard to judge as unknown.
func (r *Run) readQuotas(facts *ec2.InstanceFacts) error {
	facts.Quotas = map[catalog.QuotaCode]ec2.Quota{}
	for _, name := range slices.Sorted(maps.Keys(facts.Types)) {
		code, counted := catalog.VCPUQuota(name)
		if _, read := facts.Quotas[code]; read || !counted {
			continue
		}
		found, err := r.Quotas.Quota(r.Ctx, resource.QuotaID("ec2", string(code)))
		switch {
		case err == nil:
			record, err := r.Ledger.Record(r.Ctx, found.ID)
			if err != nil {
				return err
			}
			facts.Quotas[code] = ec2.Quota{Quota: found, Record: record}
		case awserr.Transient(err) && facts.Grows(r.Case.Plan.After.Config.Type):
			return err
		}
	}
	running, err := r.EC2.RunningInstances(r.Ctx)
	if err != nil {
		return err
	}
	// An instance that another case has stopped needs its vCPUs back.
	marked, err := r.EC2.InstancesTagged(r.Ctx, settings.TagRecovering)
	if err != nil {
		return err
	}
	for _, other := range marked {
		counted := slices.ContainsFunc(running, func(i resource.Instance) bool { return i.ID == other.ID })
		if !other.State.Gone() && !counted {
			running = append(running, other)
		}
	}
	for _, other := range running {
		code, _ := catalog.VCPUQuota(other.Type)
		quota, wanted := facts.Quotas[code]
		if !wanted || other.ID == facts.ID || other.Lifecycle != "" || other.Tenancy == "host" {
			continue
		}
		spec, err := r.EC2.Type(r.Ctx, other.Type)
		if err != nil {
			return err
		}
		quota.UsedByOthers += spec.VCPUs
		facts.Quotas[code] = quota
	}
	return nil
}
