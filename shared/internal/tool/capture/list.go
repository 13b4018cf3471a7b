package capture

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/family/asg/asgapi"
	"github.com/burstguard/burstguard/shared/internal/family/efs"
	"github.com/burstguard/burstguard/shared/internal/family/efs/efsapi"
	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/family/rds/rdsapi"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// fleet is the account's resources, under their real names.
type fleet struct {
	instances   []resource.Instance
	volumes     []resource.Volume
	groups      []resource.Group
	databases   []rds.Database
	fileSystems []efs.FileSystem
}

func (f *fleet) count() int {
	return len(f.instances) + len(f.volumes) + len(f.databases) + len(f.fileSystems)
}

// Kinds are those of the resources that can be named.
func Kinds() []resource.Kind {
	return []resource.Kind{
		resource.KindInstance, resource.KindVolume, resource.KindGroup, resource.KindDatabase, resource.KindFileSystem,
	}
}

func (c *Capture) list(ctx context.Context) (*fleet, error) {
	f, source := &fleet{}, c.account.AWS
	ec2, compute := ec2api.New(source), []resource.Kind{resource.KindInstance, resource.KindVolume, resource.KindGroup}
	var firstErr error
	unlisted := map[resource.Kind]bool{}
	read := func(what string, kind resource.Kind, neededBy []resource.Kind, list func() error) {
		needs := func(id resource.ID) bool { return slices.Contains(neededBy, id.Kind()) }
		if ctx.Err() != nil || (len(c.options.Only) > 0 && !slices.ContainsFunc(c.options.Only, needs)) {
			return
		}
		c.options.Progress(what)
		err := list()
		unlisted[kind], firstErr = c.failed(what, err), cmp.Or(firstErr, err)
	}
	read("instances", resource.KindInstance, compute, func() (err error) {
		f.instances, err = ec2.InstancesTagged(ctx)
		return err
	})
	read("volumes", resource.KindVolume, compute, func() (err error) {
		f.volumes, err = ec2.VolumesTagged(ctx)
		return err
	})
	read("Auto Scaling groups", resource.KindGroup, compute, func() (err error) {
		f.groups, err = asgapi.New(source).Groups(ctx)
		return err
	})
	read("databases", resource.KindDatabase, []resource.Kind{resource.KindDatabase}, func() (err error) {
		f.databases, err = rdsapi.New(source).Databases(ctx)
		return err
	})
	read("file systems", resource.KindFileSystem, []resource.Kind{resource.KindFileSystem}, func() (err error) {
		f.fileSystems, err = efsapi.New(source).FileSystems(ctx)
		return err
	})
	f.instances = slices.DeleteFunc(f.instances, func(in resource.Instance) bool { return in.State.Gone() })
	f.sort()
	for _, id := range c.options.Only {
		if !f.has(id) && !unlisted[id.Kind()] {
			return nil, refuse("there is no %s in %s; check the id, --region and --profile", id, c.account.Region)
		}
	}
	if len(c.options.Only) > 0 {
		f.keepOnly(c.options.Only)
	}
	if f.count() == 0 && firstErr != nil && (unlisted[resource.KindInstance] || len(c.options.Only) > 0) {
		return nil, c.nothingRead(firstErr)
	}
	return f, nil
}

func (c *Capture) nothingRead(err error) error {
	const text = "nothing could be captured; capture --policy prints the rights that it needs"
	if c.options.Anonymise {
		return fmt.Errorf("%s: %s", text, c.cause(err))
	}
	return fmt.Errorf("%s: %w", text, err)
}

// sort makes the same account give the same files.
func (f *fleet) sort() {
	slices.SortFunc(f.instances, func(a, b resource.Instance) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(f.volumes, func(a, b resource.Volume) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(f.groups, func(a, b resource.Group) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(f.databases, func(a, b rds.Database) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(f.fileSystems, func(a, b efs.FileSystem) int { return cmp.Compare(a.ID, b.ID) })
}

func (f *fleet) has(id resource.ID) bool {
	return slices.ContainsFunc(f.instances, func(in resource.Instance) bool { return in.ID == id }) ||
		slices.ContainsFunc(f.volumes, func(v resource.Volume) bool { return v.ID == id }) ||
		slices.ContainsFunc(f.groups, func(g resource.Group) bool { return g.ID == id }) ||
		slices.ContainsFunc(f.databases, func(d rds.Database) bool { return d.ID == id }) ||
		slices.ContainsFunc(f.fileSystems, func(s efs.FileSystem) bool { return s.ID == id })
}

// keepOnly also keeps what shares a limit or a fix with the named resources.
func (f *fleet) keepOnly(named []resource.ID) {
	kept := map[resource.ID]bool{}
	for _, id := range named {
		kept[id] = true
	}
	for _, v := range f.volumes {
		if kept[v.ID] && v.AttachedTo != "" {
			kept[v.AttachedTo] = true
		}
	}
	for _, in := range f.instances {
		if kept[in.ID] && in.Group() != "" {
			kept[in.Group()] = true
		}
	}
	for _, in := range f.instances {
		kept[in.ID] = kept[in.ID] || kept[in.Group()]
	}
	f.instances = slices.DeleteFunc(f.instances, func(in resource.Instance) bool { return !kept[in.ID] })
	f.volumes = slices.DeleteFunc(f.volumes, func(v resource.Volume) bool { return !kept[v.ID] && !kept[v.AttachedTo] })
	f.groups = slices.DeleteFunc(f.groups, func(g resource.Group) bool { return !kept[g.ID] })
	f.databases = slices.DeleteFunc(f.databases, func(d rds.Database) bool { return !kept[d.ID] })
	f.fileSystems = slices.DeleteFunc(f.fileSystems, func(s efs.FileSystem) bool { return !kept[s.ID] })
}

// reason is the cause in the error of a scenario's check, without the key or the advice to its author.
func reason(err error) string {
	parts := strings.SplitN(err.Error(), ": ", 3)
	cause, _, _ := strings.Cut(parts[len(parts)-1], "; ")
	return cause
}

// eachOf makes a paced call for each item. It gives up after a few failures in a row, since the rest would fail too.
func eachOf[T any](ctx context.Context, c *Capture, what string, items []T, call func(T) error) {
	const mostInARow = 3
	if len(items) > 0 {
		c.options.Progress(what)
	}
	inARow := 0
	for _, item := range items {
		if ctx.Err() != nil || inARow == mostInARow {
			return
		}
		c.paces.Calls.Wait(ctx, 1)
		if inARow++; !c.failed(what, call(item)) {
			inARow = 0
		}
	}
}
