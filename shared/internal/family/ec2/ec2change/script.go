package ec2change

import (
	"context"
	"slices"
	"sync"

	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Cast is what a rehearsal has read of a batch of instances.
type Cast struct {
	Clients
	instances []resource.Instance
	// These are read once, and only if some instance needs them.
	targetGroups func() (map[resource.ID][]string, error)
	volumes      func() ([]resource.Volume, error)
	keys         map[string]resource.Key
}

// ReadCast reads a batch of instances for a rehearsal.
func ReadCast(ctx context.Context, a *observe.Account, ids []resource.ID) (*Cast, error) {
	c := &Cast{Clients: Connect(a), keys: map[string]resource.Key{}}
	c.targetGroups = sync.OnceValues(func() (map[resource.ID][]string, error) { return c.ELB.Memberships(ctx) })
	c.volumes = sync.OnceValues(func() ([]resource.Volume, error) { return c.EC2.VolumesOf(ctx, ids...) })
	var err error
	c.instances, err = c.EC2.Instances(ctx, ids...)
	return c, err
}

// Instance returns one of the batch.
func (c *Cast) Instance(id resource.ID) (resource.Instance, error) {
	for _, instance := range c.instances {
		if instance.ID == id && !instance.State.Gone() {
			return instance, nil
		}
	}
	return resource.Instance{}, observe.Gone(id)
}

// RehearseDrain checks that each of the instance's target groups is opted in. Unlike a case, it registers nothing,
// since that would put back a target that somebody has just taken out.
func (c *Cast) RehearseDrain(t *rehearsal.Trial) error {
	calls := []string{"elasticloadbalancing:DeregisterTargets", "elasticloadbalancing:RegisterTargets"}
	groups, err := c.targetGroups()
	for _, arn := range groups[t.ID] {
		if t.OptedIn("target_groups", t.Settings.OptIns.TargetGroups, arn, calls...) {
			t.NoDryRun("Elastic Load Balancing", calls...)
		}
	}
	return err
}

// script is the instance function's part in doctor --rehearse.
func script(ctx context.Context, a *observe.Account, ids []resource.ID) (func(*rehearsal.Trial) error, error) {
	cast, err := ReadCast(ctx, a, ids)
	return cast.rehearse, err
}

func (c *Cast) rehearse(t *rehearsal.Trial) error {
	instance, err := c.Instance(t.ID)
	if err != nil {
		return err
	}
	_, burstable := catalog.Credits(instance.Type, instance.Platform)
	if burstable && t.Wants(settings.Unlimited, instance.Tags) {
		t.Tried("ec2:ModifyInstanceCreditSpecification", c.EC2.RehearseSetCreditMode(t.Ctx, t.ID, resource.Unlimited))
	}
	if instance.Group() != "" || instance.Spot() {
		t.Off(settings.Resize, "a Spot instance or a group's member is never stopped")
		return nil
	}
	forBudget := t.Settings.Budget.MayStop(instance.Tags) && t.Wants(settings.BudgetStop, instance.Tags)
	if forBudget {
		t.Tried("ec2:StopInstances", c.EC2.RehearseStop(t.Ctx, t.ID))
		t.Tried("ec2:StartInstances", c.EC2.RehearseStart(t.Ctx, t.ID))
	}
	resizes := t.Wants(settings.Resize, instance.Tags)
	if !resizes && !forBudget {
		return nil
	}
	if t.Settings.TermsFor(instance.Tags).VetoDocument != "" {
		t.NoDryRun("Systems Manager", "ssm:SendCommand")
	}
	if resizes {
		c.rehearseResize(t, instance)
		if err := c.RehearseDrain(t); err != nil {
			return err
		}
	}
	return c.rehearseKeys(t)
}

func (c *Cast) rehearseResize(t *rehearsal.Trial, instance resource.Instance) {
	ctx, id := t.Ctx, t.ID
	t.Tried("ec2:CreateTags", c.EC2.RehearseTag(ctx, id, resource.Tags{settings.TagRecovering: "rehearsal"}))
	t.Tried("ec2:DeleteTags", c.EC2.RehearseUntag(ctx, id, settings.TagRecovering))
	marked := func(call string, try func() error) {
		t.TriedOnceTagged(settings.TagRecovering, instance.Tags, call, try)
	}
	marked("ec2:StopInstances", func() error { return c.EC2.RehearseStop(ctx, id) })
	marked("ec2:ModifyInstanceAttribute", func() error { return c.EC2.RehearseSetType(ctx, id, instance.Type) })
	marked("ec2:ModifyInstanceCreditSpecification", func() error {
		return c.EC2.RehearseSetCreditMode(ctx, id, resource.Standard)
	})
	marked("ec2:ModifyInstanceNetworkPerformanceOptions", func() error {
		return c.EC2.RehearseSetWeighting(ctx, id, instance.Weighting)
	})
	marked("ec2:StartInstances", func() error { return c.EC2.RehearseStart(ctx, id) })
	if t.Settings.TermsFor(instance.Tags).PlacementGroup != "" {
		t.NoDryRun("this call", "ec2:ModifyInstancePlacement")
	}
}

// rehearseKeys describes the keys that a start needs.
func (c *Cast) rehearseKeys(t *rehearsal.Trial) error {
	const grant = "kms:CreateGrant"
	volumes, err := c.volumes()
	if err != nil {
		return err
	}
	unneeded := func(v resource.Volume) bool { return v.AttachedTo != t.ID || v.KMSKey == "" }
	for _, volume := range slices.DeleteFunc(slices.Clone(volumes), unneeded) {
		key, read := c.keys[volume.KMSKey]
		if !read {
			if key, err = c.KMS.Key(t.Ctx, volume.KMSKey); err != nil {
				return err
			}
			c.keys[volume.KMSKey] = key
		}
		if key.AWSManaged || !t.OptedIn("kms_keys", t.Settings.OptIns.KMSKeys, key.ARN, grant) {
			continue
		}
		switch {
		case key.Unreadable != "":
			t.Deny("kms:DescribeKey", key.ARN+" cannot be described", "let the key's policy admit the function's role")
		case !key.Enabled:
			t.Deny(grant, key.ARN+" is not enabled", "enable the key")
		default:
			t.Unproved(grant, "only a real start tests the key's policy; the key is listed, readable and enabled")
		}
	}
	return nil
}
