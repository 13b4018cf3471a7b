package terraform

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// The resource types that are read.
const (
	instanceType        = "aws_instance"
	spotRequestType     = "aws_spot_instance_request"
	volumeType          = "aws_ebs_volume"
	attachmentType      = "aws_volume_attachment"
	templateType        = "aws_launch_template"
	launchConfigType    = "aws_launch_configuration"
	groupType           = "aws_autoscaling_group"
	databaseType        = "aws_db_instance"
	clusterInstanceType = "aws_rds_cluster_instance"
	clusterType         = "aws_rds_cluster"
	fileSystemType      = "aws_efs_file_system"
)

var readTypes = []string{
	instanceType, spotRequestType, volumeType, attachmentType, templateType, launchConfigType, groupType,
	databaseType, clusterInstanceType, clusterType, fileSystemType,
}

// identity is how every format names an instance of a resource.
type identity struct {
	Mode  tfjson.ResourceMode `json:"mode"`
	Type  string              `json:"type"`
	Name  string              `json:"name"`
	Index json.RawMessage     `json:"index"`
}

func (id identity) isRead() bool {
	return id.Mode != tfjson.DataResourceMode && slices.Contains(readTypes, id.Type)
}

// key is the index as an address spells it.
func (id identity) key() string {
	var text string
	switch {
	case len(id.Index) == 0 || string(id.Index) == "null":
		return ""
	case json.Unmarshal(id.Index, &text) == nil:
		return fmt.Sprintf("[%q]", text)
	}
	return "[" + string(id.Index) + "]"
}

// fullAddress splits an address into its module, type, name and key.
var fullAddress = regexp.MustCompile(
	`^((?:module\.[^.\[]+(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?\.)*)([^.]+)\.([^.\[]+)(?:\[(.+)\])?$`)

// completedBy takes from a resource's own address what a flat state says nowhere else. Version 0.12 is the other way
// round: its addresses lack the module and the key.
func (id identity) completedBy(address string) (whole identity, module string) {
	parts := fullAddress.FindStringSubmatch(address)
	if parts == nil {
		return id, ""
	}
	id.Type, id.Name = cmp.Or(id.Type, parts[2]), parts[3]
	if parts[4] != "" {
		id.Index = json.RawMessage(parts[4])
	}
	return id, strings.TrimSuffix(parts[1], ".")
}

type resourceChange struct {
	identity
	Address         string `json:"address"`
	PreviousAddress string `json:"previous_address"`
	Module          string `json:"module_address"`
	Deposed         string `json:"deposed"`
	Change          struct {
		Actions      tfjson.Actions  `json:"actions"`
		Before       json.RawMessage `json:"before"`
		After        json.RawMessage `json:"after"`
		AfterUnknown json.RawMessage `json:"after_unknown"`
	} `json:"change"`
}

type stateValues struct {
	Root stateModule `json:"root_module"`
}

type stateModule struct {
	Address   string `json:"address"`
	Resources []struct {
		identity
		Address string          `json:"address"`
		Deposed string          `json:"deposed_key"`
		Values  json.RawMessage `json:"values"`
	} `json:"resources"`
	Children []stateModule `json:"child_modules"`
}

type rawResource struct {
	identity
	Module    string `json:"module"`
	Instances []struct {
		Index      json.RawMessage `json:"index_key"`
		Deposed    string          `json:"deposed"`
		Attributes json.RawMessage `json:"attributes"`
	} `json:"instances"`
}

// object is one instance of a resource, before and after the plan.
type object struct {
	identity
	address, module string
	action          iac.Action
	// The values of a side on which it does not exist are nil.
	before, after block
	code          *tfjson.ConfigResource
}

// side is one of the two states that a plan describes.
type side bool

const (
	before side = false
	after  side = true
)

func (o *object) on(s side) block {
	if s == after {
		return o.after
	}
	return o.before
}

func within(module, address string) string {
	if module == "" {
		return address
	}
	return module + "." + address
}

func withDeposed(address, key string) string {
	if key == "" {
		return address
	}
	return address + " (deposed " + key + ")"
}

// collect gathers the changes, and then what only the state lists, as it does after -target.
func (r *reader) collect() error {
	moved := map[string]bool{}
	for _, c := range r.doc.ResourceChanges {
		if !c.isRead() {
			continue
		}
		o, err := r.changed(c)
		if err != nil {
			return err
		}
		r.add(o)
		moved[c.PreviousAddress] = true
	}
	keep := func(id identity, module, deposed string, values json.RawMessage) error {
		address := withDeposed(within(module, id.Type+"."+id.Name+id.key()), deposed)
		if !id.isRead() || r.byAddress[address] != nil || moved[address] {
			return nil
		}
		decoded, err := decodeAttributes(values)
		if err != nil {
			return malformed(address)
		}
		state := block{values: decoded}
		r.add(&object{
			identity: id, address: address, module: module, action: iac.Keep, before: state, after: state,
			code: r.codeOf(module, id),
		})
		return nil
	}
	modules := []stateModule{r.doc.PriorState.Values.Root, r.doc.Values.Root}
	for i := 0; i < len(modules); i++ {
		modules = append(modules, modules[i].Children...)
		for _, s := range modules[i].Resources {
			id, module := s.completedBy(s.Address)
			if err := keep(id, cmp.Or(modules[i].Address, module), s.Deposed, s.Values); err != nil {
				return err
			}
		}
	}
	for _, raw := range r.doc.Resources {
		for _, instance := range raw.Instances {
			raw.Index = instance.Index
			if err := keep(raw.identity, raw.Module, instance.Deposed, instance.Attributes); err != nil {
				return err
			}
		}
	}
	return nil
}

func malformed(address string) error {
	return fmt.Errorf("the values of %.200s are not as Terraform writes them", address)
}

func (r *reader) changed(c resourceChange) (*object, error) {
	o := &object{
		identity: c.identity, address: withDeposed(c.Address, c.Deposed), module: c.Module,
		code: r.codeOf(c.Module, c.identity),
	}
	var known bool
	if o.action, known = actionOf(c.Change.Actions); !known {
		return nil, fmt.Errorf("%.200s has actions that this version does not know", o.address)
	}
	var errBefore, errAfter, errUnknown error
	o.before.values, errBefore = decodeAttributes(c.Change.Before)
	o.after.values, errAfter = decodeAttributes(c.Change.After)
	if string(c.Change.AfterUnknown) != "false" {
		o.after.unknown, errUnknown = decodeAttributes(c.Change.AfterUnknown)
	}
	if cmp.Or(errBefore, errAfter, errUnknown) != nil {
		return nil, malformed(o.address)
	}
	if o.code != nil {
		o.after.code = o.code.Expressions
	}
	switch {
	case o.action == iac.Forget:
		o.after = o.before
	case o.action == iac.Create:
		o.before = block{} // what is forgotten first keeps running, so nothing is saved
	case o.action == iac.Keep && o.before.values == nil:
		o.before = o.after
	}
	return o, nil
}

func actionOf(actions tfjson.Actions) (action iac.Action, known bool) {
	switch {
	case actions.NoOp(), actions.Read():
		return iac.Keep, true
	case actions.Update():
		return iac.Update, true
	case actions.Delete():
		return iac.Delete, true
	case actions.Forget():
		return iac.Forget, true
	case actions.DestroyBeforeCreate():
		return iac.DeleteAndCreate, true
	case actions.CreateBeforeDestroy():
		return iac.CreateAndDelete, true
	}
	return iac.Create, slices.Contains(actions, tfjson.ActionCreate)
}

// liveName is an id or a name by which one resource refers to another of a type.
type liveName struct{ resourceType, name string }

func (r *reader) add(o *object) {
	r.objects = append(r.objects, o)
	r.byAddress[o.address] = o
	if strings.HasSuffix(o.address, ")") {
		return // nothing refers to a deposed object
	}
	unkeyed := within(o.module, o.Type+"."+o.Name)
	r.byBlock[unkeyed] = append(r.byBlock[unkeyed], o)
	for _, b := range []block{o.before, o.after} {
		for _, attribute := range []string{"id", "name", "identifier", "arn"} {
			if name := b.text(attribute); name != "" {
				r.byLiveName[liveName{o.Type, name}] = o
			}
		}
	}
}
