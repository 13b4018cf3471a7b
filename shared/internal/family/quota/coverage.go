// Package quota knows which quotas to watch, when each will run out, and how much to ask for. It makes no calls.
package quota

import (
	"maps"
	"slices"
	"sync"

	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Source is the listing by which a quota's usage is counted.
type Source string

// The sources. A quota with none has only its metric.
const (
	Instances   Source = "instances"
	Volumes     Source = "volumes"
	Snapshots   Source = "snapshots"
	Addresses   Source = "addresses"
	Interfaces  Source = "network interfaces"
	NATGateways Source = "NAT gateways"
	Balancers   Source = "load balancers"
)

// Covered is a quota that is watched without being named in the settings.
type Covered struct {
	ID resource.ID
	// Unit follows an amount in a sentence.
	Unit   string
	Source Source
	// Class is the Class dimension of a vCPU quota's usage metric.
	Class string
}

// The quotas that are neither a vCPU class nor a volume type's.
const (
	SnapshotCount       resource.ID = "quota/ebs/L-309BACF6"
	AddressCount        resource.ID = "quota/ec2/L-0263D0A3"
	InterfaceCount      resource.ID = "quota/vpc/L-DF5E4CA3"
	NATGatewaysPerZone  resource.ID = "quota/vpc/L-FE5A380F"
	ApplicationBalancer resource.ID = "quota/elasticloadbalancing/L-53DA6B97"
	NetworkBalancer     resource.ID = "quota/elasticloadbalancing/L-69A177A2"
	LambdaConcurrency   resource.ID = "quota/lambda/L-B99A9384"
)

// Source: the pages on quotas in the EC2 Instance Types guide and the EBS User Guide, as of 2026.
var (
	vcpuClasses = []struct{ name, onDemand, spot string }{
		{"Standard", "L-1216C47A", "L-34B43A08"},
		{"F", "L-74FC7D96", "L-88CF9481"},
		{"G", "L-DB2E81BA", "L-3819A6DF"},
		{"P", "L-417A185B", "L-7212CCBC"},
		{"X", "L-7295265B", "L-E3A00192"},
		{"Inf", "L-1945791B", "L-B5D1601B"},
		{"DL", "L-6E869C2A", "L-85EED4F7"},
		{"Trn", "L-2C3B7624", "L-6B0D517C"},
		{"HPC", "L-F7808C92", ""},
		{"HighMem", "L-43DA4232", ""},
	}
	storageCodes = map[resource.VolumeType]string{
		resource.GP2: "L-D18FCD1D", resource.GP3: "L-7A658B76", resource.IO1: "L-FD252861", resource.IO2: "L-09BD8365",
		resource.ST1: "L-82ACEF56", resource.SC1: "L-17AF77E8", resource.Magnetic: "L-9CF3C2EB",
	}
	iopsCodes = map[resource.VolumeType]string{resource.IO1: "L-B3A130E6", resource.IO2: "L-8D977E7E"}
)

// coverage lists every covered quota. Classic Load Balancers, Dedicated Hosts and volumes being modified have none.
var coverage = sync.OnceValue(func() []Covered {
	var all []Covered
	addVCPUs := func(code, unit, class string) {
		all = append(all, Covered{ID: resource.QuotaID("ec2", code), Unit: unit, Source: Instances, Class: class})
	}
	addEBS := func(code, unit string) {
		all = append(all, Covered{ID: resource.QuotaID("ebs", code), Unit: unit, Source: Volumes})
	}
	for _, class := range vcpuClasses {
		title := class.name
		if title == "G" { // only the usage metric leaves VT out
			title = "G and VT"
		}
		addVCPUs(class.onDemand, title+" On-Demand vCPUs", class.name+"/OnDemand")
		if class.spot != "" {
			addVCPUs(class.spot, title+" Spot vCPUs", class.name+"/Spot")
		}
	}
	for _, t := range slices.Sorted(maps.Keys(storageCodes)) {
		addEBS(storageCodes[t], "TiB of "+string(t))
		if code, bought := iopsCodes[t]; bought {
			addEBS(code, string(t)+" IOPS")
		}
	}
	return append(all,
		Covered{ID: SnapshotCount, Unit: "snapshots", Source: Snapshots},
		Covered{ID: AddressCount, Unit: "Elastic IPs", Source: Addresses},
		Covered{ID: InterfaceCount, Unit: "network interfaces", Source: Interfaces},
		Covered{ID: NATGatewaysPerZone, Unit: "NAT gateways in one zone", Source: NATGateways},
		Covered{ID: ApplicationBalancer, Unit: "Application Load Balancers", Source: Balancers},
		Covered{ID: NetworkBalancer, Unit: "Network Load Balancers", Source: Balancers},
		Covered{ID: LambdaConcurrency, Unit: "concurrent Lambda executions"})
})

// Find returns a quota's row of the coverage table, if it has one.
func Find(id resource.ID) (Covered, bool) {
	return find(func(c Covered) bool { return c.ID == id })
}

// OfClass returns the quota behind the Class dimension of a vCPU usage metric.
func OfClass(class string) (Covered, bool) {
	return find(func(c Covered) bool { return c.Class == class && class != "" })
}

func find(matches func(Covered) bool) (Covered, bool) {
	if i := slices.IndexFunc(coverage(), matches); i >= 0 {
		return coverage()[i], true
	}
	return Covered{}, false
}

// CountedBy lists the quotas of one source.
func CountedBy(source Source) []resource.ID {
	var ids []resource.ID
	for _, c := range coverage() {
		if c.Source == source {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// Probe is the quota's usage metric, if it is known without asking Service Quotas.
func (c Covered) Probe() (resource.Probe, bool) {
	if c.ID == LambdaConcurrency {
		metric := resource.Metric{Namespace: "AWS/Lambda", Name: "ConcurrentExecutions", Statistic: resource.Maximum}
		return resource.Probe{Resource: c.ID, Metric: metric}, true
	}
	if c.Class == "" {
		return resource.Probe{}, false
	}
	probe := resource.Probe{Resource: c.ID, Metric: resource.Metric{
		Namespace: settings.UsageNamespace, Name: settings.UsageMetric, Statistic: resource.Maximum,
	}}
	dimensions := settings.VCPUDimensions(c.Class)
	for _, name := range slices.Sorted(maps.Keys(dimensions)) {
		probe.Dimensions = append(probe.Dimensions, resource.Dimension{Name: name, Value: dimensions[name]})
	}
	return probe, true
}

// Named turns the settings' names into ids.
func Named(names []settings.QuotaName) []resource.ID {
	var ids []resource.ID
	for _, name := range names {
		ids = append(ids, resource.ID("quota/"+name))
	}
	return ids
}

func nameOf(id resource.ID) settings.QuotaName {
	service, code := id.Quota()
	return settings.QuotaName(service + "/" + code)
}

// Watched lists the covered quotas and those that the settings add, less those that they ignore.
func Watched(s settings.Quotas) []resource.ID {
	var ids []resource.ID
	for _, c := range coverage() {
		ids = append(ids, c.ID)
	}
	for _, id := range Named(s.Watch) {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return slices.DeleteFunc(ids, func(id resource.ID) bool { return slices.Contains(s.Ignore, nameOf(id)) })
}

// Amounts are quantities by quota, each in its quota's unit.
type Amounts map[resource.ID]float64

// AddInstances adds the vCPUs of some instances. A type that no vCPU quota counts adds nothing.
func (a Amounts) AddInstances(t resource.InstanceType, count float64, spot bool) {
	onDemand, _ := catalog.VCPUQuota(t.Name)
	for _, class := range vcpuClasses {
		code := class.onDemand
		if spot {
			code = class.spot
		}
		if class.onDemand == string(onDemand) && code != "" {
			a[resource.QuotaID("ec2", code)] += count * float64(t.VCPUs)
		}
	}
}

// AddVolumes adds the storage of some volumes, and their IOPS where those have a quota.
func (a Amounts) AddVolumes(spec resource.VolumeSpec, count float64) {
	if code, known := storageCodes[spec.Type]; known {
		a[resource.QuotaID("ebs", code)] += count * float64(spec.Size) / 1024
	}
	if code, known := iopsCodes[spec.Type]; known {
		a[resource.QuotaID("ebs", code)] += count * float64(spec.IOPS)
	}
}
