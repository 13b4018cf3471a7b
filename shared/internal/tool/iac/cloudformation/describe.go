package cloudformation

import (
	"fmt"
	"math"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/property"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// The types of resource that are read.
const (
	instanceType            = "AWS::EC2::Instance"
	volumeType              = "AWS::EC2::Volume"
	attachmentType          = "AWS::EC2::VolumeAttachment"
	launchTemplateType      = "AWS::EC2::LaunchTemplate"
	launchConfigurationType = "AWS::AutoScaling::LaunchConfiguration"
	groupType               = "AWS::AutoScaling::AutoScalingGroup"
	databaseType            = "AWS::RDS::DBInstance"
	clusterType             = "AWS::RDS::DBCluster"
	fileSystemType          = "AWS::EFS::FileSystem"
)

// plainName is the shape of a type, a mode, an engine or a device. Any other text is not repeated.
var plainName = regexp.MustCompile(`^[\w./-]{1,64}$`)

// description is the resources of some stacks, as if all were created.
type description struct {
	resources             []*described
	unknowns, assumptions []iac.Note
	noted                 map[iac.Note]bool
	sharedIDs             map[string]bool
	attachedTo            map[*declaration]*declaration
	// clusters are the Multi-AZ DB clusters, of which only a change is noticed.
	clusters map[iac.Address]digest
}

// described is a resource and what declares it: for a volume in a block device mapping, that is its instance.
type described struct {
	iac.Resource
	declaration *declaration
	all         *description
}

func describe(l *loader, sharedIDs map[string]bool) *description {
	all := &description{
		noted: map[iac.Note]bool{}, sharedIDs: sharedIDs, attachedTo: map[*declaration]*declaration{},
		clusters: map[iac.Address]digest{},
	}
	var enabled []*declaration
	for _, s := range l.stacks {
		for _, d := range s.declarations {
			if !d.disabled() {
				enabled = append(enabled, d)
			}
		}
		for _, note := range s.unreadParts {
			note.Address = all.address(s, string(note.Address))
			all.note(&all.unknowns, note)
		}
	}
	devices := all.findAttachments(enabled)
	for _, d := range enabled {
		switch d.kind {
		case instanceType:
			all.add(d, resource.KindInstance).readInstance()
		case volumeType:
			all.add(d, resource.KindVolume).readVolume(devices[d])
		case groupType:
			all.add(d, resource.KindGroup).readGroup()
		case databaseType:
			all.add(d, resource.KindDatabase).readDatabase()
		case fileSystemType:
			all.add(d, resource.KindFileSystem).readFileSystem()
		case clusterType:
			if !clusterNames.in(d.properties(), property.InstanceType).absent() {
				all.clusters[all.address(d.stack, d.id)] = d.properties().digest()
				all.note(&all.unknowns, iac.Note{Address: all.address(d.stack, d.id),
					Reason: "the instances of a Multi-AZ DB cluster are not checked or priced"})
			}
		}
	}
	return all
}

// findAttachments records the instance of each volume, and returns the devices.
func (all *description) findAttachments(declarations []*declaration) map[*declaration]value {
	devices := map[*declaration]value{}
	attach := func(attachment value, instance *declaration) {
		if volume := attachment.field("VolumeId").target; volume != nil && instance != nil {
			all.attachedTo[volume], devices[volume] = instance, attachment.field("Device")
		}
	}
	for _, d := range declarations {
		switch d.kind {
		case attachmentType:
			attach(d.properties(), d.properties().field("InstanceId").target)
		case instanceType:
			for _, attachment := range d.properties().field("Volumes").list() {
				attach(attachment, d)
			}
		}
	}
	return devices
}

func (all *description) address(s *stack, id string) iac.Address {
	if all.sharedIDs[id] {
		return iac.Address(path.Join(s.name, id))
	}
	return iac.Address(id)
}

func (all *description) note(list *[]iac.Note, note iac.Note) {
	if !all.noted[note] {
		all.noted[note] = true
		*list = append(*list, note)
	}
}

func (all *description) add(d *declaration, kind resource.Kind) *described {
	r := &described{declaration: d, all: all, Resource: iac.Resource{
		Address: all.address(d.stack, d.id), Kind: kind, Action: iac.Create, Stack: d.stack.name,
		Region: d.stack.region, After: &iac.Properties{}, Source: d.key.location(),
	}}
	all.resources = append(all.resources, r)
	if why := d.condition().unknown; why != "" {
		r.unknown("its Condition is unknown, and it is counted as if that held: %s", why)
	}
	for rule, reason := range d.body.get("Metadata").get("burstguard").get("ignore").entries {
		if r.Silenced == nil {
			r.Silenced = map[string]string{}
		}
		r.Silenced[rule.text] = strings.TrimSpace(reason.text)
	}
	for _, tag := range append(d.properties().field("Tags").list(), d.properties().field("FileSystemTags").list()...) {
		key, text := tag.field("Key"), tag.field("Value")
		if key.node == nil || text.node == nil || key.secret || text.secret {
			continue
		}
		if r.After.Tags == nil {
			r.After.Tags = resource.Tags{}
		}
		r.After.Tags[key.text()] = text.text()
	}
	return r
}

func (r *described) unknown(format string, args ...any) {
	r.all.note(&r.all.unknowns, iac.Note{Address: r.Address, Reason: fmt.Sprintf(format, args...)})
}

func (r *described) assume(format string, args ...any) {
	r.all.note(&r.all.assumptions, iac.Note{Address: r.Address, Reason: fmt.Sprintf(format, args...)})
}

// settled reports whether a value is set and may be shown. It notes one that is unknown.
func (r *described) settled(v value, property string) bool {
	switch {
	case v.unknown != "":
		r.unknown("%s is unknown: %s", property, v.unknown)
	case v.secret:
		r.unknown("%s comes from a NoEcho parameter, whose value is never shown: use a plain parameter", property)
	default:
		return !v.absent()
	}
	return false
}

// name is a property that names something. It is empty if it is not set or unknown.
func (r *described) name(v value, property string) string {
	if !r.settled(v, property) {
		return ""
	}
	if !plainName.MatchString(v.text()) {
		r.unknown("%s is not a valid name: correct the template or its parameters", property)
		return ""
	}
	return v.text()
}

// required is name for a property that has no default.
func (r *described) required(v value, property string) string {
	if v.absent() {
		r.unknown("%s is not set: set it in the template", property)
	}
	return r.name(v, property)
}

// number is zero if the property is not set or unknown.
func (r *described) number(v value, property string) float64 {
	if !r.settled(v, property) {
		return 0
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(v.text()), 64)
	if err != nil || math.IsNaN(number) || number < 0 || number > math.MaxInt32 {
		r.unknown("%s is not a valid number: correct the template or its parameters", property)
		return 0
	}
	return number
}

func (r *described) flag(v value, property string) bool {
	return r.settled(v, property) && (strings.EqualFold(v.text(), "true") || strings.EqualFold(v.text(), "yes"))
}

// firstSet is the first of the values that is set, whether or not it is known.
func firstSet(values ...value) value {
	for _, v := range values {
		if !v.absent() {
			return v
		}
	}
	return value{}
}

// resolve finds the resource of a type that a value refers to: by Ref or GetAtt, or by the name that it is given.
func resolve(v value, kind, nameProperty string) *declaration {
	if v.target != nil && v.target.kind == kind {
		return v.target
	}
	if v.text() == "" {
		return nil
	}
	s := v.stack
	if s.byName == nil {
		s.byName = map[string]map[string]*declaration{}
	}
	if s.byName[kind] == nil {
		s.byName[kind] = map[string]*declaration{}
		for _, d := range s.declarations {
			if d.kind == kind && !d.disabled() {
				s.byName[kind][d.properties().field(nameProperty).text()] = d
			}
		}
	}
	return s.byName[kind][v.text()]
}
