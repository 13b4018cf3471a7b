package tfsource

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/family/asg"
	"github.com/burstguard/burstguard/shared/internal/family/ebs"
	"github.com/burstguard/burstguard/shared/internal/family/ec2"
	"github.com/burstguard/burstguard/shared/internal/family/efs"
	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/model/property"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// inlineVolume splits the address of a volume that its instance describes.
var inlineVolume = regexp.MustCompile(`^(.*aws_instance\..*)\.(root_block_device|ebs_block_device)(\[.*\])?$`)

// state finds the deployed resources.
type state struct {
	all  []iac.Resource
	byID map[resource.ID]*iac.Resource
}

func newState(deployment iac.Deployment) state {
	s := state{all: deployment.Resources, byID: map[resource.ID]*iac.Resource{}}
	for i, r := range s.all {
		if r.ID != "" {
			s.byID[r.ID] = &s.all[i]
		}
	}
	return s
}

func (s state) addresses() []string {
	var all []string
	for _, r := range s.all {
		all = append(all, string(r.Address), string(properties(&r).Group.Template))
	}
	return all
}

// properties are those that are deployed, if a plan shows them.
func properties(r *iac.Resource) *iac.Properties { return cmp.Or(r.Before, r.After, &iac.Properties{}) }

// resourceType is the type in an address, such as aws_instance.
func resourceType(address string) string {
	names := strings.Split(instanceKey.ReplaceAllString(address, ""), ".")
	return names[max(len(names)-2, 0)]
}

// jobs says what each fix asks of the source.
func (s state) jobs(fixes []iac.Fix) []*job {
	var jobs []*job
	for _, fix := range fixes {
		j := &job{fix: fix, arguments: map[property.Setting]setting{}}
		jobs = append(jobs, j)
		if r := s.byID[fix.Resource]; r != nil {
			j.forResource(r)
			continue
		}
		id := resource.GroupID(fix.Tags[resource.GroupTag])
		group := s.byID[id]
		switch {
		case group == nil:
			j.refuse("it is not in the state",
				"pass the state of the configuration that manages it, or name only the cases of this one")
		case slices.ContainsFunc(fixes, func(f iac.Fix) bool { return f.Resource == id && supersedes(f, fix) }):
			j.address = string(group.Address)
		default:
			j.fix.After.Device = cmp.Or(fix.After.Device, fix.Device)
			j.forTemplate(group)
		}
	}
	return jobs
}

// supersedes reports whether a group's fix is the cure for which a member's was first aid.
func supersedes(group, member iac.Fix) bool {
	if member.Resource.Kind() == resource.KindVolume {
		return group.Before.Volume != group.After.Volume
	}
	return group.Before.Type != group.After.Type || group.Before.CreditMode != group.After.CreditMode
}

func (j *job) forResource(r *iac.Resource) {
	j.address = string(r.Address)
	before, after := j.fix.Before, j.fix.After
	switch j.fix.Resource.Kind() {
	case resource.KindInstance:
		if kind := resourceType(j.address); kind != ec2.InstancePlace().Terraform.Type {
			j.refuse("an edit of an "+kind+" replaces its instance", "make the change when you next replace it")
		}
		j.in(ec2.InstancePlace()).wantInstance()
		if crossesArchitectures(before.Type, after.Type) {
			j.settings[0].replaces = true
		}
	case resource.KindVolume:
		j.forVolume(r)
	case resource.KindDatabase:
		where := rds.InstancePlace()
		if aurora := rds.AuroraInstancePlace(); resourceType(j.address) == aurora.Terraform.Type {
			where = aurora
		}
		j.engine = cmp.Or(properties(r).Database.Engine, "mysql")
		j.in(where).wantDatabase(j.engine)
	case resource.KindFileSystem:
		j.in(efs.FileSystemPlace()).wantFileSystem()
	case resource.KindGroup:
		if before.Size != after.Size {
			j.in(asg.GroupPlace()).wantGroupSize()
		}
		if before.Size = after.Size; before != after {
			j.forTemplate(r)
		}
	default:
		j.refuse("patch does not edit this kind of resource", "`burstguard show` prints the change")
	}
}

func (j *job) forVolume(r *iac.Resource) {
	where := j.in(ebs.VolumePlace())
	if parts := inlineVolume.FindStringSubmatch(j.address); parts != nil {
		j.address, where = parts[1], j.in(ebs.RootDevicePlace())
		if parts[2] != string(where.spelling.Block) {
			where = j.in(ebs.BlockDevicePlace())
			where.device = cmp.Or(properties(r).Device, strings.Trim(parts[3], `[]"`))
		}
	}
	where.wantVolume(j.fix.Before.Volume, j.fix.After.Volume)
}

func (j *job) forTemplate(r *iac.Resource) {
	group, before, after := properties(r).Group, j.fix.Before, j.fix.After
	j.group, j.address = r, cmp.Or(string(group.Template), string(r.Address))
	switch {
	case group.Template == "":
		j.refuse("the group's launch template is not in the state", "patch the configuration that manages the template")
	case resourceType(j.address) == asg.ConfigurationPlace().Terraform.Type:
		j.refuse("any edit replaces a launch configuration", "move the group to a launch template")
	case len(group.Overrides) > 0 && before.Type != after.Type:
		j.refuse("the group's mixed instances policy overrides the template's type",
			fmt.Sprintf("put %s in the policy's overrides", after.Type))
	}
	j.in(asg.TemplatePlace()).wantInstance()
	if before.Volume == after.Volume {
		return
	}
	where := j.in(asg.TemplateDevicePlace())
	where.device = after.Device
	if where.device == "" && len(group.Volumes) == 1 && group.Volumes[0].Volume.Size == before.Volume.Size {
		where.device = group.Volumes[0].Device
	}
	if where.device == "" {
		j.refuse("the cases do not say which of the template's devices the volume is",
			fmt.Sprintf("set its block_device_mappings to %s", after.Volume))
	}
	where.wantVolume(before.Volume, after.Volume)
}
