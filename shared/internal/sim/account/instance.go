package account

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/billing"
	"github.com/burstguard/burstguard/shared/internal/sim/physics"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// AWS publishes none of these three.
const (
	defaultNetworkBucket = scenario.Duration(time.Hour)
	packetsPerVCPU       = 250_000
	connectionsPerVCPU   = 65_000
)

const imageID = "ami-0123456789abcdef0"

type instance struct {
	id    resource.ID
	spec  *scenario.Instance
	first resource.InstanceType // the type that its loads and image are made for
	index int
	tags  resource.Tags

	kind resource.InstanceType
	// formerType is reported until formerUntil.
	formerType  resource.TypeName
	formerUntil time.Time
	// hour is an hour of it as it is billed.
	hour billing.Use

	state       resource.RunState
	stateSince  time.Time
	stateReason string
	launchedAt  time.Time
	publicIP    string
	elasticIP   bool

	// mode outlives a move to a type with no credits, as in EC2.
	mode         resource.CreditMode
	modeGiven    bool
	ena          bool
	ebsOptimized bool
	weighting    resource.Weighting
	placement    string
	cpuOptions   scenario.CPUOptions

	group         *group
	launchedFrom  *version
	registrations []*registration
	past          past[instance]

	volumes []*volume
	disks   []*physics.Volume // of volumes, in the same order
	cpu     *physics.CPU
	ebs     *physics.EBS
	network *physics.Network

	cpuDemand, memory, netIn, netOut, packets, connections demand

	series instanceSeries
	usage  usage
}

func (a *Account) addInstance(spec *scenario.Instance) *instance {
	kind, _ := typetable.Find(spec.Type)
	in := &instance{
		id:           spec.ID,
		spec:         spec,
		first:        kind,
		index:        len(a.instances),
		tags:         copyTags(spec.Tags),
		state:        cmp.Or(spec.State, resource.Running),
		mode:         spec.CreditMode,
		modeGiven:    spec.CreditMode != "",
		ena:          spec.ENA == nil || *spec.ENA,
		ebsOptimized: kind.EBSOptimized == resource.Default,
		weighting:    cmp.Or(spec.Weighting, resource.WeightDefault),
		placement:    spec.PlacementGroup,
		launchedAt:   a.createdAt(spec.Age),
		cpuOptions:   spec.CPUOptions,
	}
	// An instance that starts the scenario running has already passed its status checks.
	in.stateSince = a.now.Add(-checksTake)
	if spec.EBSOptimized != nil {
		in.ebsOptimized = *spec.EBSOptimized
	}
	if spec.Group != "" {
		in.tags[resource.GroupTag] = spec.Group
	}
	attached := func(address scenario.Address) bool { return address.AttachedTo == in.id }
	in.elasticIP = slices.ContainsFunc(a.scenario.Addresses, attached)
	if in.elasticIP || (spec.PublicIP && in.state == resource.Running) {
		in.publicIP = a.newAddress()
	}
	a.addPlacementGroup(scenario.PlacementGroup{Name: spec.PlacementGroup, Strategy: spec.PlacementStrategy})
	a.applyType(in, kind)
	in.cpu.SetBalance(in.cpu.Cap())
	if spec.CreditBalance != nil {
		in.cpu.SetBalance(*spec.CreditBalance)
		in.cpu.SetMode(in.mode)
	}
	in.cpu.Owe(spec.CreditSurplus)
	if spec.EBSIOBalance != nil {
		in.ebs.SetIOBalance(*spec.EBSIOBalance)
	}
	if spec.EBSByteBalance != nil {
		in.ebs.SetByteBalance(*spec.EBSByteBalance)
	}
	if in.launchedAt.After(a.lastLaunch[spec.Image]) {
		a.lastLaunch[spec.Image] = in.launchedAt
	}
	a.addDemands(in)
	a.instances = append(a.instances, in)
	a.instancesByID[in.id] = in
	return in
}

// createdAt is when a resource of that age was made, which is no later than its history begins.
func (a *Account) createdAt(age scenario.Duration) time.Time {
	return slices.MinFunc([]time.Time{a.start.Time().Add(-time.Duration(age)), a.now}, time.Time.Compare)
}

func (a *Account) addDemands(in *instance) {
	const bytesPerGbpsMinute = 60 * 1e9 / 8
	load := &in.spec.Load
	in.cpuDemand = a.newDemand(in.id, "cpu", &load.CPU, load.Texture, float64(in.first.VCPUs)/100)
	in.memory = a.newDemand(in.id, "memory", &load.Memory, scenario.Texture{}, 1)
	in.netIn = a.newDemand(in.id, "in", &load.NetworkIn, load.Texture, bytesPerGbpsMinute)
	in.netOut = a.newDemand(in.id, "out", &load.NetworkOut, load.Texture, bytesPerGbpsMinute)
	in.packets = a.newDemand(in.id, "packets", &load.Packets, load.Texture, 60)
	in.connections = a.newDemand(in.id, "connections", &load.Connections, load.Texture, 1)
}

// applyType gives an instance a type, with no CPU credits and its other buckets full.
func (a *Account) applyType(in *instance, kind resource.InstanceType) {
	in.kind, in.hour = kind, hourOf(kind, in.platform(), in.spec.Tenancy)
	if kind.Burstable && !in.modeGiven {
		in.mode = physics.DefaultCreditMode(kind.Name)
	}
	if !slices.Contains(kind.Weightings, in.weighting) {
		in.weighting = resource.WeightDefault
	}
	if in.cpuOptions.VCPUs() > kind.VCPUs {
		in.cpuOptions = scenario.CPUOptions{}
	}
	enabled := kind
	enabled.VCPUs = cmp.Or(in.cpuOptions.VCPUs(), kind.VCPUs)
	in.cpu = physics.NewCPU(enabled)
	in.cpu.SetMode(in.mode)
	in.ebs, in.network = physics.NewEBS(kind, in.weighting), a.newNetwork(in)
	a.openSeries(in)
}

func (a *Account) newNetwork(in *instance) *physics.Network {
	spec, firstVCPUs := in.spec, float64(in.first.VCPUs)
	growth := float64(in.kind.VCPUs) / firstVCPUs
	path := physics.Path{
		Weighting:     in.weighting,
		BucketSeconds: time.Duration(cmp.Or(spec.NetworkBucket, defaultNetworkBucket)).Seconds(),
		Cluster:       a.strategyOf(in.placement) == resource.Cluster,
		ENAExpress:    spec.ENAExpress,
		Gateway:       spec.Load.Gateway,
		Packets:       growth * cmp.Or(spec.PacketAllowance, packetsPerVCPU*firstVCPUs),
		Connections:   growth * cmp.Or(spec.ConnectionAllowance, connectionsPerVCPU*firstVCPUs),
	}
	if spec.Load.Flow {
		path.Flows = 1
	}
	return physics.NewNetwork(in.kind, path)
}

// newAddress draws on a range that is reserved for benchmarks.
func (a *Account) newAddress() string {
	a.serial++
	return fmt.Sprintf("198.18.%d.%d", a.serial/250%250, 1+a.serial%250)
}

func (in *instance) platform() resource.Platform { return cmp.Or(in.spec.Platform, resource.Linux) }

func (in *instance) architecture() resource.Architecture {
	if slices.Contains(in.first.Architectures, resource.Arm) {
		return resource.Arm
	}
	return resource.X86
}

func (in *instance) bootMode() string {
	if in.spec.BootMode != "" {
		return in.spec.BootMode
	}
	if slices.Contains(in.first.BootModes, "legacy-bios") {
		return "legacy-bios"
	}
	return "uefi"
}

// terminatedLingers is how long a terminated instance is still described.
const terminatedLingers = time.Hour

func (a *Account) visible(in *instance) bool {
	return in.state != resource.Terminated || a.now.Sub(in.stateSince) < terminatedLingers
}

func (a *Account) findInstance(id string) (*instance, error) {
	if in := a.instancesByID[resource.ID(id)]; in != nil && a.visible(in) {
		return in, nil
	}
	if parsed, err := resource.ParseID(id); err != nil || parsed.Kind() != resource.KindInstance {
		return nil, refuse("InvalidInstanceID.Malformed", "Invalid id: %q", id)
	}
	return nil, noSuchInstance(id)
}

func noSuchInstance(id string) error {
	return refuse("InvalidInstanceID.NotFound", "The instance ID '%s' does not exist", id)
}

func (a *Account) findStopped(id *string) (*instance, error) {
	in, err := a.findInstance(aws.ToString(id))
	if err == nil && in.state != resource.Stopped {
		return nil, refuse(codeInstanceState, "The instance '%s' is not in the 'stopped' state.", in.id)
	}
	return in, err
}
