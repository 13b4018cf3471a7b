package tfsource

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/property"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// job is one fix, as the settings that the source must have.
type job struct {
	fix iac.Fix
	// address is the resource that is edited, which for a group may be its launch template.
	address   string
	settings  []setting
	reminders []string
	// arguments say where each setting stands in the places that are edited, whether it is edited or not.
	arguments map[property.Setting]setting
	// engine is a database's.
	engine string
	// group is the one that launches from the template at address.
	group   *iac.Resource
	refusal *obstacle
}

func (j *job) refuse(reason, instead string) {
	if j.refusal == nil {
		j.refusal = &obstacle{reason: reason, instead: instead}
	}
}

// place adds a job's settings in one place of its resource.
type place struct {
	*job
	spelling property.Spelling
	device   string
}

func (j *job) in(p property.Place) place { return place{job: j, spelling: p.Terraform} }

func (p place) want(name property.Setting, s setting) {
	s.address, s.path, s.device = p.address, p.spelling.Path(name).Steps(), p.device
	s.of, s.replaces = name, p.spelling.Replaces(name)
	for other := range p.spelling.Names {
		p.arguments[other] = setting{address: p.address, path: p.spelling.Path(other).Steps(), device: p.device}
	}
	if len(s.path) > 0 {
		p.settings = append(p.settings, s)
	} else if !s.value.IsNull() {
		p.reminders = append(p.reminders, p.spelling.Type+" cannot set the "+string(name)+
			", so a deployment leaves it alone and a replacement loses it")
	}
}

func textOrNull[T ~string](value T) cty.Value {
	if value == "" {
		return null
	}
	return cty.StringVal(string(value))
}

func numberOrNull[T ~int | ~float64](value T) cty.Value {
	if value == 0 {
		return null
	}
	return cty.NumberFloatVal(float64(value))
}

func wantChanged[T ~string](p place, name property.Setting, before, after T) {
	if before != after {
		p.want(name, setting{value: textOrNull(after), was: string(before)})
	}
}

var burstable = regexp.MustCompile(`^t\d`)

func (p place) wantInstance() {
	before, after := p.fix.Before, p.fix.After
	if after.Type != "" {
		wantChanged(p, property.InstanceType, before.Type, after.Type)
	}
	if before.Type != after.Type && after.Type != "" && !burstable.MatchString(string(after.Type)) {
		p.want(property.CreditMode, setting{value: null})
	} else if after.CreditMode != "" {
		wantChanged(p, property.CreditMode, before.CreditMode, after.CreditMode)
	}
	wantChanged(p, property.Weighting, before.Weighting, after.Weighting)
	wantChanged(p, property.PlacementGroup, before.PlacementGroup, after.PlacementGroup)
}

// crossesArchitectures reports whether two types are known to have no architecture in common.
func crossesArchitectures(a, b resource.TypeName) bool {
	first, knownFirst := typetable.Find(a)
	second, knownSecond := typetable.Find(b)
	return knownFirst && knownSecond && !slices.ContainsFunc(first.Architectures, func(one resource.Architecture) bool {
		return slices.Contains(second.Architectures, one)
	})
}

// What gp3 includes, and what it includes on a database whose storage RDS stripes.
var (
	plainGP3   = resource.VolumeSpec{IOPS: 3000, Throughput: 125}
	stripedGP3 = resource.VolumeSpec{IOPS: 12_000, Throughput: 500}
)

// wantVolume states the type, IOPS and throughput together, since each is valid only with the others.
func (p place) wantVolume(before, after resource.VolumeSpec) {
	p.wantStorage(before, after, after.IOPS == plainGP3.IOPS, after.Throughput == plainGP3.Throughput)
}

func (p place) wantStorage(before, after resource.VolumeSpec, iopsIncluded, throughputIncluded bool) {
	if before == after || after.Type == "" {
		return
	}
	if p.device != "" {
		p.want(property.Device, setting{value: cty.StringVal(p.device)})
	}
	isGP3 := after.Type == resource.GP3
	if !after.Type.Provisioned() {
		after.IOPS = 0
	}
	if !isGP3 {
		after.Throughput = 0
	}
	p.want(property.VolumeType, setting{value: textOrNull(after.Type), was: string(before.Type)})
	if before.Size != after.Size && after.Size > 0 {
		p.want(property.Size, setting{value: numberOrNull(after.Size)})
	}
	p.want(property.IOPS, setting{value: numberOrNull(after.IOPS), implied: isGP3 && iopsIncluded})
	p.want(property.Throughput, setting{value: numberOrNull(after.Throughput), implied: isGP3 && throughputIncluded})
}

func (p place) wantDatabase(engine string) {
	before, after := p.fix.Before.Database, p.fix.After.Database
	if after.Class != "" {
		wantChanged(p, property.InstanceType, before.Class, after.Class)
	}
	if before.Storage == after.Storage {
		return
	}
	storage, included := after.Storage, stripedGP3
	stripedFrom := resource.GiB(400)
	if strings.Contains(engine, "oracle") {
		stripedFrom = 200
	}
	isSQLServer := strings.Contains(engine, "sqlserver")
	if isSQLServer || storage.Size < stripedFrom {
		included = plainGP3
	}
	// The provider takes IOPS and throughput together or not at all.
	implied := storage.IOPS == included.IOPS && storage.Throughput == included.Throughput
	if storage.Type == resource.GP3 && implied && included == plainGP3 && !isSQLServer {
		storage.IOPS, storage.Throughput = 0, 0 // RDS rejects both at this size
	}
	p.wantStorage(before.Storage, storage, implied, implied)
}

func (p place) wantFileSystem() {
	before, after := p.fix.Before.FileSystem, p.fix.After.FileSystem
	p.want(property.ThroughputMode, setting{
		value: textOrNull(after.Mode), was: string(before.Mode), implied: after.Mode == resource.Bursting,
	})
	p.want(property.Throughput, setting{value: numberOrNull(after.MiBps)})
}

func (p place) wantGroupSize() {
	before, after := p.fix.Before.Size, p.fix.After.Size
	least := cty.NumberIntVal(int64(after.Min))
	p.want(property.MinSize, setting{value: least})
	if before.Max != after.Max {
		p.want(property.MaxSize, setting{value: cty.NumberIntVal(int64(after.Max))})
	}
	p.want(property.DesiredCapacity, setting{value: least, atLeast: true, implied: true})
}
