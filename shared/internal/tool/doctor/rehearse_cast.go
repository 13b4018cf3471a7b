package doctor

import (
	"context"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/cleanup/assets"
	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

var sweptKinds = []resource.Kind{
	resource.KindVolume, resource.KindSnapshot, resource.KindImage, resource.KindAddress, resource.KindInterface,
	resource.KindNATGateway, resource.KindInstance,
}

// Rehearsable reports whether any function changes resources of that kind.
func Rehearsable(kind resource.Kind) bool {
	return slices.Contains(settings.StepFunctions(), settings.Function(kind)) || slices.Contains(sweptKinds, kind)
}

// cast gives each function its resources.
func (r *rehearsing) cast(ctx context.Context) {
	if len(r.named) == 0 {
		r.castEnrolled(ctx)
		r.castSwept(ctx)
		return
	}
	for _, id := range r.named {
		kind := id.Kind()
		fixed := slices.Contains(settings.StepFunctions(), settings.Function(kind))
		if fixed {
			r.give(id, settings.Function(kind))
		}
		if kind == resource.KindInstance && r.deployed.Names(settings.Evacuate) {
			r.give(id, settings.SpotFunction)
		}
		if !fixed || r.deployed.Sweep.Deletes(settings.ZombieKind(kind)) {
			r.give(id, settings.SweepFunction, settings.CleanupFunction)
		}
	}
}

func (r *rehearsing) give(id resource.ID, functions ...settings.Function) {
	for _, function := range functions {
		r.parts[function] = append(r.parts[function], id)
	}
}

// listed records a listing that failed, so that the rest can go on.
func (r *rehearsing) listed(function settings.Function, err error) {
	if err != nil {
		r.results = append(r.results, attempt{function, rehearsal.Result{
			Outcome: rehearsal.Unknown, Why: "its resources could not be listed: " + awserr.Cause(err),
			Fix: "use credentials with the stack's Viewer policy, or name the resources",
		}})
	}
}

func (r *rehearsing) castEnrolled(ctx context.Context) {
	enrolled := func(id resource.ID, tags resource.Tags) {
		if _, tagged := tags[settings.TagMode]; tagged {
			r.give(id, settings.Function(id.Kind()))
		}
	}
	instances, err := r.Account.EC2.InstancesTagged(ctx, settings.TagMode)
	r.listed(settings.InstanceFunction, err)
	for _, instance := range instances {
		enrolled(instance.ID, instance.Tags)
		if instance.Spot() && r.deployed.Names(settings.Evacuate) {
			r.give(instance.ID, settings.SpotFunction)
		}
	}
	volumes, err := r.Account.EC2.VolumesTagged(ctx, settings.TagMode)
	r.listed(settings.VolumeFunction, err)
	for _, volume := range volumes {
		enrolled(volume.ID, volume.Tags)
	}
	groups, err := r.Account.ASG.Groups(ctx)
	r.listed(settings.GroupFunction, err)
	for _, group := range groups {
		enrolled(group.ID, group.Tags)
	}
	for _, family := range r.Account.Standalone {
		kind := family.Kinds()[0]
		if !Rehearsable(kind) {
			continue
		}
		subjects, err := family.List(ctx)
		r.listed(settings.Function(kind), err)
		for _, o := range subjects {
			enrolled(o.Subject, o.Tags(o.Subject))
		}
	}
	r.give(resource.QuotaID("ec2", "L-1216C47A"), settings.QuotaFunction) // every account has the vCPU quota
}

// castSwept takes all that a sweep has marked. Of a kind with no mark it takes one example, since sweeps need no
// enrolment and an account may have a great many.
func (r *rehearsing) castSwept(ctx context.Context) {
	client, sweep := assets.New(r.Account.AWS), r.deployed.Sweep
	for _, kind := range sweptKinds {
		deletes := sweep.Deletes(settings.ZombieKind(kind))
		ofImages := kind == resource.KindSnapshot && sweep.Deletes(settings.ZombieImage)
		if !deletes && !ofImages && !sweep.ExpiresBackups(settings.ZombieKind(kind)) {
			continue
		}
		var ids []resource.ID
		marked := assets.Where{Filter: "tag-key", Values: []string{settings.TagDeleteAfter}}
		err := client.EachAsset(ctx, kind, marked, func(a resource.Asset) { ids = append(ids, a.ID) })
		if err == nil && len(ids) == 0 && (deletes || ofImages) {
			ids, err = exampleOf(ctx, client, kind, sweep)
		}
		r.listed(settings.SweepFunction, err)
		for _, id := range ids {
			r.give(id, settings.SweepFunction, settings.CleanupFunction)
		}
	}
}

// exampleOf finds at most one resource that is not kept, on the first page of its kind.
func exampleOf(
	ctx context.Context, client assets.Client, kind resource.Kind, sweep settings.Sweep,
) ([]resource.ID, error) {
	page, _, err := client.AssetPage(ctx, kind, assets.Where{}, "")
	for _, asset := range page {
		if _, kept := sweep.Keeps(asset.Tags); !kept {
			return []resource.ID{asset.ID}, nil
		}
	}
	return nil, err
}
