package terraform

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/property"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

const rootFromImage = "the type and size of its root volume come from the AMI, so that volume is not priced"

// device is a volume that is described inside an instance, a launch template or a launch configuration.
type device struct {
	block
	name string
	// suffix follows the instance's address.
	suffix string
	// maybeRoot means that what it leaves out may come from the AMI.
	maybeRoot bool
}

func (d device) mayBeRoot() bool { return d.maybeRoot }

func devicesOf(b block) []device {
	var devices []device
	for _, root := range b.blocks("root_block_device") {
		devices = append(devices, device{root, root.text("device_name"), ".root_block_device", true})
	}
	for i, ebs := range b.blocks("ebs_block_device") {
		name := ebs.text("device_name")
		key := cmp.Or(name, fmt.Sprint(i))
		devices = append(devices, device{ebs, name, fmt.Sprintf(".ebs_block_device[%q]", key), false})
	}
	for _, mapping := range b.blocks("block_device_mappings") {
		if ebs := mapping.first("ebs"); ebs.values != nil {
			name := mapping.text("device_name")
			usualRoot := name == "/dev/xvda" || name == "/dev/sda1"
			devices = append(devices, device{ebs, name, fmt.Sprintf(".block_device_mappings[%q]", name), usualRoot})
		}
	}
	return devices
}

func (r *reader) deviceSpec(address string, d device) resource.VolumeSpec {
	return r.volumeSpec(address, d.block, deviceNames, d.maybeRoot)
}

func (r *reader) volumeSpec(address string, b block, n names, maybeRoot bool) resource.VolumeSpec {
	typeName, sizeName := n.of(property.VolumeType), n.of(property.Size)
	iops, throughput := n.of(property.IOPS), n.of(property.Throughput)
	spec := resource.VolumeSpec{Type: resource.VolumeType(b.text(typeName)), Size: resource.GiB(b.number(sizeName))}
	switch {
	case spec.Type != "":
	case b.isComputed(typeName):
		r.unknownUntilApply(address, typeName)
	case maybeRoot:
		r.unknown(address, typeName+" comes from the AMI")
	default:
		spec.Type = resource.GP2
		r.assume(address, typeName+" is taken to be gp2, the default")
	}
	if spec.Size == 0 {
		r.unknown(address, sizeName+" comes from an AMI or a snapshot, or is not known until the apply")
	}
	// State has gp2's baseline as its iops, and a change to gp3 carries that figure over.
	if spec.Type.Provisioned() {
		spec.IOPS = resource.IOPS(b.number(iops))
	}
	if spec.Type == resource.GP3 {
		spec.IOPS = max(spec.IOPS, catalog.GP3FreeIOPS)
		spec.Throughput = max(resource.MiBps(b.number(throughput)), catalog.GP3FreeThroughput)
	}
	if spec.Type.Provisioned() && (spec.IOPS == 0 || b.isComputed(iops)) {
		spec.IOPS = 0
		r.unknownUntilApply(address, iops)
	}
	if spec.Type == resource.GP3 && b.isComputed(throughput) {
		spec.Throughput = 0
		r.unknownUntilApply(address, throughput)
	}
	for _, name := range []string{iops, throughput} {
		if spec.Type == resource.GP3 && b.isUnknown(name) && !b.isComputed(name) {
			r.assume(address, name+" is left to AWS, and taken to be what gp3 includes")
		}
	}
	return spec
}

func (r *reader) findAttachments() {
	for _, o := range r.objects {
		for _, s := range []side{before, after} {
			b := o.on(s)
			if o.Type == instanceType && s == before {
				r.attachListedVolumes(o)
			}
			if o.Type != attachmentType || b.values == nil {
				continue
			}
			volume, instance := r.linked(o, b, volumeType, "volume_id"), r.linked(o, b, instanceType, "instance_id")
			if volume != nil && instance != nil {
				r.attached[s][volume] = attachment{iac.Address(instance.address), b.text("device_name")}
			} else if s == after {
				r.unknown(o.address, "the file does not tell which of its volumes and instances this joins")
			}
		}
	}
}

// attachListedVolumes takes an attachment from the instance's own list, which has every volume once it is deployed.
func (r *reader) attachListedVolumes(instance *object) {
	for _, d := range devicesOf(instance.before) {
		if volume := r.standalone(d); volume != nil {
			r.attached[before][volume] = attachment{iac.Address(instance.address), d.name}
		}
	}
}

// standalone is the aws_ebs_volume that an instance's device really is, if any.
func (r *reader) standalone(d device) *object {
	return r.byLiveName[liveName{volumeType, d.text("volume_id")}]
}

func (r *reader) volume(o *object, s side) *iac.Properties {
	at := r.attached[s][o]
	p := &iac.Properties{Tags: o.on(s).tags(), AttachedTo: at.instance}
	p.Volume, p.Device = r.volumeSpec(o.address, o.on(s), volumeNames, false), at.device
	return p
}

// inlineVolumes are an instance's own volumes on one side, by the suffix of their address.
func (r *reader) inlineVolumes(o *object, s side) map[string]device {
	devices := devicesOf(o.on(s))
	if template := r.templateOfInstance(o, s); template != nil && s == after && o.after.isUnknown("id") {
		for _, d := range devicesOf(template.after) {
			overrides := func(own device) bool { return own.name == d.name || (own.maybeRoot && d.maybeRoot) }
			if !slices.ContainsFunc(devices, overrides) {
				devices = append(devices, d)
			}
		}
	}
	bySuffix := map[string]device{}
	for _, d := range devices {
		if r.standalone(d) == nil {
			bySuffix[d.suffix] = d
		}
	}
	return bySuffix
}

func (r *reader) emitInlineVolumes(o *object, instance *iac.Properties) {
	was, will := r.inlineVolumes(o, before), r.inlineVolumes(o, after)
	hasRoot := slices.ContainsFunc(slices.Collect(maps.Values(will)), device.mayBeRoot)
	if o.after.values != nil && !hasRoot {
		r.unknown(o.address, rootFromImage)
		instance.RootUnknown = true
		// A replacement gets a root volume again, so the old one's price is no saving.
		delete(was, ".root_block_device")
	}
	all := maps.Clone(was)
	maps.Copy(all, will)
	for _, suffix := range slices.Sorted(maps.Keys(all)) {
		volume := &object{
			identity: o.identity, address: o.address + suffix, module: o.module, action: o.action, code: o.code,
			before: was[suffix].block, after: will[suffix].block,
		}
		r.emit(volume, resource.KindVolume, resource.ID(was[suffix].text("volume_id")),
			func(v *object, s side) *iac.Properties {
				d := all[suffix]
				d.block = v.on(s)
				p := &iac.Properties{Tags: d.tags(), AttachedTo: iac.Address(o.address)}
				p.Volume, p.Device = r.deviceSpec(v.address, d), cmp.Or(d.name, was[suffix].name)
				return p
			})
		emitted := &r.out.Resources[len(r.out.Resources)-1]
		emitted.Region = r.region(o)
		switch {
		case emitted.Before == nil:
			emitted.Action = iac.Create
		case emitted.After == nil:
			emitted.Action = iac.Delete
		case o.action == iac.Update && emitted.Before.Volume == emitted.After.Volume:
			emitted.Action = iac.Keep
		}
	}
}
