package terraform

import (
	"cmp"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/property"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// reader turns one document into a deployment.
type reader struct {
	doc        *document
	objects    []*object
	byAddress  map[string]*object
	byBlock    map[string][]*object
	byLiveName map[liveName]*object
	scopes     map[string]*scope
	// attached has the attachments of standalone volumes.
	attached map[side]map[*object]attachment
	noted    map[iac.Note]bool
	// quiet drops notes while the side before the change is read.
	quiet bool
	out   iac.Deployment
}

type attachment struct {
	instance iac.Address
	device   string
}

func newReader(doc *document) *reader {
	return &reader{
		doc: doc, byAddress: map[string]*object{}, byBlock: map[string][]*object{},
		byLiveName: map[liveName]*object{}, scopes: map[string]*scope{}, noted: map[iac.Note]bool{},
		attached: map[side]map[*object]attachment{before: {}, after: {}},
	}
}

func (r *reader) note(list *[]iac.Note, address, reason string) {
	if note := (iac.Note{Address: iac.Address(address), Reason: reason}); !r.quiet && !r.noted[note] {
		r.noted[note] = true
		*list = append(*list, note)
	}
}

func (r *reader) unknown(address, reason string) { r.note(&r.out.Unknowns, address, reason) }
func (r *reader) assume(address, reason string)  { r.note(&r.out.Assumptions, address, reason) }

func (r *reader) unknownUntilApply(address, attribute string) {
	r.unknown(address, attribute+" is not known until the apply")
}

func (r *reader) deployment() iac.Deployment {
	r.findAttachments()
	for _, o := range r.objects {
		switch id := o.before.text("id"); o.Type {
		case instanceType, spotRequestType:
			r.emit(o, resource.KindInstance, resource.ID(cmp.Or(o.before.text("spot_instance_id"), id)), r.instance)
			r.emitInlineVolumes(o, r.out.Resources[len(r.out.Resources)-1].After)
		case volumeType:
			r.emit(o, resource.KindVolume, resource.ID(id), r.volume)
		case groupType:
			r.emit(o, resource.KindGroup, named(resource.GroupID, cmp.Or(o.before.text("name"), id)), r.group)
		case databaseType, clusterInstanceType:
			r.emit(o, resource.KindDatabase, named(resource.DatabaseID, o.before.text("identifier")), r.database)
		case clusterType:
			r.noteCluster(o)
		case fileSystemType:
			r.emit(o, resource.KindFileSystem, resource.ID(id), r.fileSystem)
		}
	}
	r.noteDrift()
	shown := r.doc.Values.Root
	r.out.IsState = len(r.doc.Resources)+len(shown.Resources)+len(shown.Children) > 0
	slices.SortStableFunc(r.out.Resources, func(a, b iac.Resource) int { return a.Address.Compare(b.Address) })
	return r.out
}

func named(id func(string) resource.ID, name string) resource.ID {
	if name == "" {
		return ""
	}
	return id(name)
}

func (r *reader) emit(o *object, kind resource.Kind, id resource.ID, read func(*object, side) *iac.Properties) {
	out := iac.Resource{Address: iac.Address(o.address), Kind: kind, Action: o.action, ID: id, Region: r.region(o)}
	if o.before.values != nil {
		r.quiet = true
		out.Before = read(o, before)
		r.quiet = false
	}
	if o.after.values != nil {
		out.After = read(o, after)
	}
	// A group changes with its template, though the plan leaves the group itself alone.
	if out.Action == iac.Keep && out.Before != nil && out.After != nil && kind == resource.KindGroup &&
		(out.Before.Config != out.After.Config || !slices.Equal(out.Before.Group.Volumes, out.After.Group.Volumes)) {
		out.Action = iac.Update
	}
	r.out.Resources = append(r.out.Resources, out)
}

// sized are the attributes whose drift may be one of burstguard's fixes.
var sized = []string{
	instanceNames.of(property.InstanceType), "cpu_credits", deviceNames.of(property.VolumeType),
	volumeNames.of(property.VolumeType), volumeNames.of(property.Size),
	volumeNames.of(property.IOPS), volumeNames.of(property.Throughput),
	databaseNames.of(property.InstanceType), databaseNames.of(property.VolumeType),
	databaseNames.of(property.Throughput),
	fileSystemNames.of(property.ThroughputMode), fileSystemNames.of(property.Throughput),
}

// noteDrift says where the plan takes back a change that was made outside Terraform.
func (r *reader) noteDrift() {
	for _, drift := range r.doc.ResourceDrift {
		o := r.byAddress[drift.Address]
		if o == nil || o.action == iac.Keep {
			continue
		}
		values, err := decodeAttributes(drift.Change.Before)
		if err != nil {
			continue // drift only adds a note
		}
		recorded := block{values: values}
		r.noteUndone(o, recorded, o.before, o.after)
		for _, name := range []string{"credit_specification", "root_block_device"} {
			r.noteUndone(o, recorded.first(name), o.before.first(name), o.after.first(name))
		}
	}
}

func (r *reader) noteUndone(o *object, recorded, live, planned block) {
	same := func(a, b block, name string) bool {
		return a.text(name) == b.text(name) && a.number(name) == b.number(name)
	}
	for _, name := range sized {
		if planned.has(name) && live.has(name) && !same(recorded, live, name) && !same(live, planned, name) {
			r.assume(o.address, "the plan undoes a change to "+name+" that was made outside Terraform; "+
				"--cases or --account tells whether it was one of burstguard's fixes")
		}
	}
}
