package scenario

import (
	"cmp"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/billing"
	"github.com/burstguard/burstguard/shared/internal/sim/physics"
)

func (c *checker) instance(at string, in *Instance, since Duration) {
	c.declare(at, in.ID, resource.KindInstance, in.Tags, since)
	if in.Group != "" {
		c.since[resource.GroupID(in.Group)] = 0
	}
	c.applicationMetrics(at+".metrics", in.Metrics)
	t := c.instanceType(at+".type", in.Type)
	oneOf(c, at+".state", in.State, resource.Running, resource.Stopped)
	oneOf(c, at+".credit_mode", in.CreditMode, resource.Standard, resource.Unlimited)
	oneOf(c, at+".platform", in.Platform, billing.Platforms()...)
	oneOf(c, at+".weighting", in.Weighting, resource.WeightDefault, resource.WeightNetwork, resource.WeightEBS)
	if cpu := physics.NewCPU(t); in.CreditBalance != nil && cpu.Burstable() {
		c.between(at+".credit_balance", *in.CreditBalance, 0, cpu.Cap()+cpu.LaunchCredits())
	}
	wantsOptimized := in.EBSOptimized != nil && *in.EBSOptimized
	wantsWeighting := cmp.Or(in.Weighting, resource.WeightDefault) != resource.WeightDefault
	for _, feature := range []struct {
		key, name         string
		wanted, supported bool
	}{
		{"credit_balance", "CPU credits", in.CreditBalance != nil, t.Burstable},
		{"ena", "way to start without ENA", in.ENA != nil && !*in.ENA, t.ENA != resource.Required},
		{"ebs_optimized", "EBS optimization", wantsOptimized, t.EBSOptimized != resource.Unsupported},
		{"ena_express", "ENA Express", in.ENAExpress, t.ENAExpress},
		{"instance_store_root", "instance store", in.InstanceStoreRoot, t.InstanceStore},
		{"weighting", "bandwidth weighting", wantsWeighting, len(t.Weightings) > 0},
		{"tpm", "NitroTPM", in.TPM, t.TPM},
		{"hibernation", "hibernation", in.Hibernation, t.Hibernation},
		{"platform", "Windows", in.Platform.Windows(), slices.Contains(t.Architectures, resource.X86)},
	} {
		if feature.wanted && !feature.supported {
			c.fail(at+"."+feature.key, "%s has no %s; remove the key or choose another type", in.Type, feature.name)
		}
	}
	c.surplus(at, in.CreditSurplus, t, in.CreditMode)
	c.placement(at, in, t)
	c.hardware(at, in, t)
	c.percent(at+".ebs_io_balance", in.EBSIOBalance)
	c.percent(at+".ebs_byte_balance", in.EBSByteBalance)
	c.between(at+".packet_allowance", in.PacketAllowance, 0, 1e10)
	c.between(at+".connection_allowance", in.ConnectionAllowance, 0, 1e10)
	c.patterns(at+".fails_status_checks_on", in.FailsStatusChecksOn)
	c.load(at+".load", in.Load.curves(), in.Load.Texture)
}

func (c *checker) surplus(at string, owed float64, t resource.InstanceType, mode resource.CreditMode) {
	if owed == 0 {
		return
	}
	if !t.Burstable || cmp.Or(mode, physics.DefaultCreditMode(t.Name)) != resource.Unlimited {
		c.fail(at+".credit_surplus", "only a burstable type in unlimited mode owes credits; remove the key")
	}
	c.between(at+".credit_surplus", owed, 0, physics.NewCPU(t).Cap())
}

func (c *checker) placement(at string, in *Instance, t resource.InstanceType) {
	if in.PlacementGroup == "" {
		if in.PlacementStrategy != "" {
			c.fail(at+".placement_strategy", "needs a placement_group; name one")
		}
		return
	}
	strategy := cmp.Or(in.PlacementStrategy, c.groups[in.PlacementGroup])
	c.placementGroup(at, ".placement_group", ".placement_strategy", PlacementGroup{in.PlacementGroup, strategy})
	strategy = c.groups[in.PlacementGroup]
	if !slices.Contains(t.Placements, strategy) {
		c.fail(at+".placement_group", "%s cannot join a %s group; set placement_strategy to one of %v",
			in.Type, strategy, t.Placements)
	}
}

func (c *checker) placementGroup(at, nameKey, strategyKey string, group PlacementGroup) {
	if group.Name == "" {
		c.fail(at+nameKey, "is missing; name the group")
	}
	oneOf(c, at+strategyKey, group.Strategy, resource.Cluster, resource.Spread, resource.Partition)
	strategy := cmp.Or(group.Strategy, resource.Cluster)
	if earlier, known := c.groups[group.Name]; known && earlier != strategy {
		c.fail(at+strategyKey, "the group %s is already a %s group; give it one strategy", group.Name, earlier)
	}
	c.groups[group.Name] = strategy
}

func (c *checker) volume(at string, v *Volume) {
	c.declare(at, v.ID, resource.KindVolume, v.Tags, 0)
	if refusal := physics.CheckSpec(v.Spec()); refusal != nil {
		c.fail(at+"."+string(refusal.Field), "%s", refusal.Reason)
	} else if _, bursts := physics.NewVolume(v.Spec()).Balance(); v.BurstBalance != nil && !bursts {
		c.fail(at+".burst_balance", "a %s volume has no bucket; remove the key", v.Spec())
	}
	c.percent(at+".burst_balance", v.BurstBalance)
	if v.AttachedTo != "" {
		c.refer(at+".attached_to", v.AttachedTo, 0, resource.KindInstance)
	}
	if v.Root && (v.AttachedTo == "" || v.Type.HDD()) {
		c.fail(at+".root", "a root volume is attached and is not st1 or sc1; set attached_to or remove the key")
	}
	if v.KMSKey != "" {
		c.name(at+".kms_key", v.KMSKey, keyName(), new([]string))
	}
	if v.MultiAttach && !v.Type.Provisioned() {
		c.fail(at+".multi_attach", "only io1 and io2 have Multi-Attach; remove the key or change the type")
	}
	load := &v.Load
	c.load(at+".load", load.curves(), load.Texture)
	if len(load.IOPS.Steps) > 0 && len(load.Throughput.Steps) > 0 {
		c.fail(at+".load", "has both iops and throughput_mibps; give one, and io_kib for the size of a request")
	}
	if load.IOKiB != 0 {
		c.between(at+".load.io_kib", load.IOKiB, 0.5, 1<<20)
	}
	c.between(at+".load.burstiness", load.Burstiness, 0, 1)
	c.percent(at+".load.read_pct", load.ReadPct)
}

// held checks the resources that have no behaviour.
func (c *checker) held(s *Scenario) {
	for i, snapshot := range s.Snapshots {
		at := item("snapshots", i)
		c.declare(at, snapshot.ID, resource.KindSnapshot, snapshot.Tags, 0)
		c.between(at+".size_gib", float64(snapshot.Size), 0, 65536)
		if snapshot.Volume != "" && snapshot.Volume.Kind() != resource.KindVolume { // copies carry ids such as vol-ffff
			c.wellFormed(at+".volume", snapshot.Volume, resource.KindVolume)
		}
	}
	for i, image := range s.Images {
		at := item("images", i)
		c.declare(at, image.ID, resource.KindImage, image.Tags, 0)
		oneOf(c, at+".state", image.State, ImageAvailable, ImageDisabled)
		for j, snapshot := range image.Snapshots {
			c.refer(item(at+".snapshots", j), snapshot, 0, resource.KindSnapshot)
		}
	}
	for i, address := range s.Addresses {
		at := item("addresses", i)
		c.declare(at, address.ID, resource.KindAddress, address.Tags, 0)
		if address.AttachedTo != "" {
			c.refer(at+".attached_to", address.AttachedTo, 0, resource.KindInstance)
		}
	}
	for i, quota := range s.Quotas {
		at := item("quotas", i)
		if quota.Service == "" || quota.Code == "" {
			c.fail(at, "needs a service and a code, as in {service: ec2, code: L-1216C47A, value: 64}")
		}
		c.between(at+".value", quota.Value, 0, 1e12)
		oneOf(c, at+".answer", quota.Answer, AnswerApprove, AnswerDeny, AnswerPending)
		c.between(at+".grant", quota.Grant, 0, 1e12)
		c.between(at+".answer_after", time.Duration(quota.AnswerAfter).Hours(), 0, 1e5)
		if quota.Requested != 0 && !(quota.Requested > quota.Value) {
			c.fail(at+".requested", "must be above the quota's value")
		}
		for j, step := range quota.Usage {
			if c.between(item(at+".usage", j)+".value", step.Value, 0, 1e12); j > 0 && step.At <= quota.Usage[j-1].At {
				c.fail(item(at+".usage", j)+".at", "must be later than the step before")
			}
		}
	}
	c.between("open_quota_requests", float64(s.OpenQuotaRequests), 0, 1000)
}
