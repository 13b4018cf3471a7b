package capture

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/aws/kmsapi"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// host is an instance that is in the scenario.
type host struct {
	resource.Instance
	kind resource.InstanceType
	// at is its place in the scenario's list.
	at    int
	disks []disk
	// memory is the agent's series, if it reports one.
	memory *resource.Probe
}

// disk is an attached volume that is in the scenario.
type disk struct {
	resource.Volume
	at int
}

func (c *Capture) describe(ctx context.Context, f *fleet) {
	hosts := c.describeInstances(ctx, f.instances)
	c.describeVolumes(ctx, f.volumes, hosts)
	c.findAgents(ctx, hosts)
	c.describeGroups(ctx, f.groups, hosts)
	c.describeTargets(ctx, hosts)
	for _, h := range hosts {
		if c.out.Instances[h.at].Group == "" {
			c.subjects = append(c.subjects, subject{h.probes(), func(r readings) { c.fillHost(h, r) }})
		}
	}
	c.describeDatabases(f.databases)
	c.describeFileSystems(f.fileSystems)
	c.describeCommitments(ctx, hosts)
	c.declareChecks()
}

func (c *Capture) describeInstances(ctx context.Context, instances []resource.Instance) []*host {
	ec2 := ec2api.New(c.account.AWS)
	var burstable []resource.ID
	strategies := map[string]resource.PlacementStrategy{}
	for _, in := range instances {
		if kind, _ := typetable.Find(in.Type); kind.Burstable {
			burstable = append(burstable, in.ID)
		}
		if in.PlacementGroup != "" {
			strategies[in.PlacementGroup] = ""
		}
	}
	modes, err := ec2.CreditModes(ctx, burstable...)
	c.failed("credit modes, so each family's default is assumed", err)
	eachOf(ctx, c, "placement groups", slices.Sorted(maps.Keys(strategies)), func(name string) (err error) {
		strategies[name], err = ec2.PlacementStrategy(ctx, name)
		return err
	})
	var hosts, stoppable []*host
	for _, in := range instances {
		in.CreditMode, in.PlacementStrategy = modes[in.ID], strategies[in.PlacementGroup]
		kind, _ := typetable.Find(in.Type)
		out := c.instance(in, kind)
		if !c.fits(string(out.ID), scenario.Scenario{Instances: []scenario.Instance{out}}) {
			continue
		}
		h := &host{Instance: in, kind: kind, at: len(c.out.Instances)}
		hosts, c.out.Instances = append(hosts, h), append(c.out.Instances, out)
		if out.Group == "" && !out.Spot {
			stoppable = append(stoppable, h)
		}
	}
	eachOf(ctx, c, "stop protection", stoppable, func(h *host) (err error) {
		c.out.Instances[h.at].StopProtection, err = ec2.StopProtected(ctx, h.ID)
		return err
	})
	return hosts
}

// instance leaves out any feature that the simulator's table denies the type, rather than lose the instance.
func (c *Capture) instance(in resource.Instance, kind resource.InstanceType) scenario.Instance {
	out := scenario.Instance{
		ID: c.names.id(in.ID), Type: in.Type, CreditMode: in.CreditMode, Tags: c.names.tags(in.Tags),
		Spot: in.Spot(), PublicIP: in.AutoPublicIP, DetailedMonitoring: in.DetailedMonitoring,
		InstanceStoreRoot: in.InstanceStoreRoot && kind.InstanceStore, ENAExpress: in.ENAExpress && kind.ENAExpress,
		TPM: in.TPM && kind.TPM, Hibernation: in.Hibernation && kind.Hibernation, Weighting: in.Weighting,
		CapacityReservation: in.CapacityReservation != "", Operator: c.names.name(in.Operator),
		Age: c.age(in.StartedAt),
	}
	delete(out.Tags, resource.GroupTag) // the simulator writes it
	if in.State == resource.Stopped || in.State == resource.Stopping {
		out.State = resource.Stopped
	} else if in.Group() != "" { // a simulated group would replace a stopped member, such as one of a warm pool
		out.Group = c.names.name(in.Group().GroupName())
	}
	if in.Platform != resource.Linux {
		out.Platform = in.Platform
	}
	if !in.ENA && kind.ENA != resource.Required {
		out.ENA = new(false)
	}
	if kind.EBSOptimized != resource.Default && kind.EBSOptimized != resource.Unsupported {
		out.EBSOptimized = new(in.EBSOptimized)
	}
	if tenancy := scenario.Tenancy(in.Tenancy); tenancy != scenario.TenancyDefault {
		out.Tenancy = tenancy
	}
	if slices.Contains(kind.BootModes, in.BootMode) {
		out.BootMode = in.BootMode
	}
	if in.Interfaces > 1 {
		out.Interfaces = min(in.Interfaces, kind.MaxInterfaces)
	}
	if in.Marketplace { // which other types its seller allows cannot be read
		out.Marketplace = scenario.Patterns{string(in.Type)}
	}
	if in.VCPUs > 0 && in.VCPUs < kind.VCPUs {
		out.CPUOptions = scenario.CPUOptions{Cores: in.VCPUs, Threads: 1}
	}
	if slices.Contains(kind.Placements, in.PlacementStrategy) {
		out.PlacementGroup, out.PlacementStrategy = c.names.name(in.PlacementGroup), in.PlacementStrategy
	}
	return out
}

// age is at the scenario's start, in whole hours.
func (c *Capture) age(since time.Time) scenario.Duration {
	if since.IsZero() {
		return 0
	}
	return scenario.Duration(max(c.from.Sub(since), 0).Truncate(time.Hour))
}

// rootDevices are where AWS's images put the root volume.
var rootDevices = []string{"/dev/xvda", "/dev/sda1"}

func (c *Capture) describeVolumes(ctx context.Context, volumes []resource.Volume, hosts []*host) {
	byID := map[resource.ID]*host{}
	for _, h := range hosts {
		byID[h.ID] = h
	}
	keys, rooted := c.describeKeys(ctx, volumes), map[resource.ID]bool{}
	for _, v := range volumes {
		out := scenario.Volume{
			ID: c.names.id(v.ID), Type: v.Spec.Type, Size: v.Spec.Size,
			IOPS: v.Spec.IOPS, Throughput: v.Spec.Throughput,
			Age: c.age(v.CreatedAt), Tags: c.names.tags(v.Tags), KMSKey: keys[v.KMSKey], MultiAttach: v.MultiAttach,
			Operator: c.names.name(v.Operator),
		}
		h := byID[v.AttachedTo]
		if v.AttachedTo != "" && h == nil { // by itself it would pass for a zombie
			c.lacks(string(out.ID), "left out with its instance")
			continue
		}
		if !c.fits(string(out.ID), scenario.Scenario{Volumes: []scenario.Volume{out}}) {
			continue
		}
		if h != nil {
			out.AttachedTo = c.names.id(h.ID)
			out.Root = slices.Contains(rootDevices, v.Device) && !v.Spec.Type.HDD() && !rooted[h.ID]
			rooted[h.ID] = rooted[h.ID] || out.Root
			h.disks = append(h.disks, disk{v, len(c.out.Volumes)})
		}
		c.out.Volumes = append(c.out.Volumes, out)
	}
}

// describeKeys gives the scenario's name of each key. One that cannot be read counts as a customer's.
func (c *Capture) describeKeys(ctx context.Context, volumes []resource.Volume) map[string]string {
	keys := map[string]string{}
	for _, v := range volumes {
		if v.KMSKey != "" {
			keys[v.KMSKey] = c.names.name(v.KMSKey[strings.LastIndexAny(v.KMSKey, ":/")+1:])
		}
	}
	eachOf(ctx, c, "KMS keys", slices.Sorted(maps.Keys(keys)), func(arn string) error {
		key, err := kmsapi.New(c.account.AWS).Key(ctx, arn)
		switch {
		case err != nil:
		case key.Unreadable != "":
			c.lacks("the key "+keys[arn], "kms:DescribeKey was refused, so it counts as customer managed")
		case key.AWSManaged:
			keys[arn] = scenario.ManagedKey
		case !key.Enabled:
			c.out.Keys = append(c.out.Keys, scenario.Key{Name: keys[arn], Enabled: new(false)})
		}
		return err
	})
	return keys
}

func (c *Capture) findAgents(ctx context.Context, hosts []*host) {
	if len(hosts) == 0 {
		return
	}
	probes, err := c.metrics.AgentProbes(ctx, "", resource.MemoryUsed)
	c.failed("the CloudWatch agent's memory metrics", err)
	found := map[resource.ID]*resource.Probe{}
	for i, probe := range probes {
		found[probe.Resource] = cmp.Or(found[probe.Resource], &probes[i])
	}
	for _, h := range hosts {
		h.memory = found[h.ID]
	}
}
