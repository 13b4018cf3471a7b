package cloudformation

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// plan is how one fix is written.
type plan struct {
	fix         iac.Fix
	declaration *declaration
	edits       []edit
	// editors are those that made the edits.
	editors    []editor
	operations []operation
	// effects are all that the operations change, wanted or not.
	effects   []effect
	refusals  []iac.Refusal
	reminders []iac.Note
}

// Patch writes fixes into the templates under dir, and returns those that are not CloudFormation's. It names files by
// their paths from dir. A volume from a block device mapping has no tags of its stack: it is found through its
// instance's.
func Patch(dir string, fixes []iac.Fix) (iac.Patch, []iac.Fix, error) {
	ours, others := partition(fixes)
	if len(ours) == 0 {
		return iac.Patch{}, others, nil
	}
	src, err := findSources(dir)
	if err != nil {
		return iac.Patch{}, nil, err
	}
	given := map[resource.ID]iac.Fix{}
	for _, fix := range fixes {
		given[fix.Resource] = fix
	}
	var plans []*plan
	for _, fix := range ours {
		found, err := src.candidates(fix)
		if err != nil {
			return iac.Patch{}, nil, err
		}
		if len(found) == 1 && fix.Resource.Kind() == resource.KindVolume {
			found = found[0].declarersOf(cmp.Or(fix.Device, fix.After.Device))
		}
		if own := given[fix.Resource]; len(found) == 0 && !inStack(own.Tags) {
			others = append(others, own) // something else has attached it to the stack's instance
			continue
		}
		p := &plan{fix: fix}
		if p.locate(src, found) {
			p.prepare()
		}
		plans = append(plans, p)
	}
	refuseShared(src, plans)
	var patch iac.Patch
	var operations []operation
	for _, p := range plans {
		operations = append(operations, p.operations...)
		patch.Refusals = append(patch.Refusals, p.refusals...)
		patch.Reminders = append(patch.Reminders, p.reminders...)
	}
	if patch.Splices, err = splices(operations); err != nil {
		return iac.Patch{}, nil, err
	}
	for i := range patch.Splices {
		patch.Splices[i].File = src.relative(patch.Splices[i].File)
	}
	for i := range patch.Refusals {
		patch.Refusals[i].Source.File = src.relative(patch.Refusals[i].Source.File)
	}
	return patch, others, nil
}

func inStack(tags resource.Tags) bool {
	return tags[stackNameTag] != "" || tags[stackIDTag] != "" || tags[logicalIDTag] != ""
}

// partition finds the fixes with a stack's tags. A volume that has none takes its instance's.
func partition(fixes []iac.Fix) (ours, others []iac.Fix) {
	tags := map[resource.ID]resource.Tags{}
	for _, fix := range fixes {
		tags[fix.Resource] = fix.Tags
		if fix.InstanceTags != nil {
			tags[fix.Instance] = fix.InstanceTags
		}
	}
	for _, fix := range fixes {
		if fix.Tags[logicalIDTag] == "" && fix.Instance != "" && inStack(tags[fix.Instance]) {
			fix.Tags = tags[fix.Instance]
		}
		if inStack(fix.Tags) {
			ours = append(ours, fix)
		} else {
			others = append(others, fix)
		}
	}
	return ours, others
}

func (p *plan) locate(src *sources, found []*declaration) bool {
	id := p.fix.Tags[logicalIDTag]
	stackName, _ := stackOf(p.fix.Tags)
	switch {
	case len(found) == 1:
		p.declaration = found[0]
	case len(found) > 1:
		var places []string
		for _, d := range found {
			places = append(places, src.place(d))
		}
		p.refuse(fmt.Sprintf("stack %q may come from any of %s", stackName, strings.Join(places, ", ")),
			"Give --dir a folder that holds only that stack's template, or name the template after the stack.")
	case id == "" && p.fix.Resource.Kind() == resource.KindVolume:
		p.refuse(fmt.Sprintf("the volume comes with an instance of stack %q, and adding it to that instance's "+
			"BlockDeviceMappings would replace the instance", stackName),
			"Leave the template as it is: deployments keep the fix until something replaces the instance.")
	default:
		p.refuse(fmt.Sprintf("no template under %s declares %q of stack %q", src.dir, id, stackName),
			"Give --dir the folder of that stack's template. For a CDK app, run `cdk synth` first.")
	}
	if len(src.templates)+len(src.assemblies)+len(src.broken) == 0 {
		p.refusals[0].Elsewhere = true
	}
	return p.declaration != nil
}

// refuse reports a part of the fix that is not written.
func (p *plan) refuse(reason, instead string) {
	refusal := iac.Refusal{
		Resource: p.fix.Resource, Address: iac.Address(p.fix.Tags[logicalIDTag]), Reason: reason, Instead: instead,
	}
	if p.declaration != nil {
		refusal.Address, refusal.Source = iac.Address(p.declaration.id), p.declaration.key.location()
	}
	p.refusals = append(p.refusals, refusal)
}

// abandon refuses all the edits, since some without the others may not deploy.
func (p *plan) abandon(reason, instead string) {
	p.refuse(reason, instead)
	p.edits, p.operations, p.effects, p.reminders = nil, nil, nil, nil
}

func (p *plan) remind(format string, args ...any) {
	note := iac.Note{Address: iac.Address(p.declaration.id), Reason: fmt.Sprintf(format, args...)}
	if !slices.Contains(p.reminders, note) {
		p.reminders = append(p.reminders, note)
	}
}

func (p *plan) prepare() {
	p.planEdits()
	p.edits = slices.DeleteFunc(p.edits, func(e edit) bool { return says(e.current(), e.after) })
	if len(p.edits) > 0 {
		p.confirmStack()
	}
	var notes []string
	if len(p.edits) > 0 {
		notes = p.respectLaterChoices()
	}
	if len(p.edits) == 0 {
		p.reminders = nil
	}
	for _, note := range notes {
		p.remind("%s", note)
	}
	if len(p.edits) == 0 {
		return
	}
	if p.declaration.generated() {
		p.refuseGenerated()
		return
	}
	for _, e := range p.edits {
		if why := p.write(e); why != nil {
			p.abandon(why.reason, cmp.Or(why.instead, p.byHand()))
			return
		}
	}
	if err := p.try(); err != nil {
		p.abandon("the template is written in a way that cannot be edited safely: "+err.Error(), p.byHand())
	}
}

// byHand tells a person to make the edits.
func (p *plan) byHand() string {
	var parts []string
	for _, e := range p.edits {
		if e.after == "" {
			parts = append(parts, fmt.Sprintf("remove %s of %s", e.path(), e.target.id))
		} else {
			parts = append(parts, fmt.Sprintf("set %s of %s to %s", e.path(), e.target.id, e.after))
		}
	}
	return "By hand, " + strings.Join(parts, ", and ") + "."
}

// obstacle is why an edit cannot be written. If it says nothing to do instead, that is to edit by hand.
type obstacle struct{ reason, instead string }

// write adds the operations for one edit.
func (p *plan) write(e edit) *obstacle {
	if e.after != "" && !plainName.MatchString(e.after) {
		return &obstacle{"the case's value for " + e.path() + " is not a valid one", "Check the cases."}
	}
	container := value{node: e.target.body, stack: e.target.stack}
	steps := append([]step{{key: "Properties"}}, e.steps...)
	for i, s := range steps {
		next, last := container.follow(s), i == len(steps)-1
		written := container.node.get(s.key)
		function, _ := written.function()
		switch {
		case container.node.file == nil || container.node.is(listNode) != (s.device != ""):
			return &obstacle{reason: "the block that holds " + e.path() + " is computed or malformed"}
		case function != "" && next.absent(), function == "Fn::If" && last && e.after == "":
			return &obstacle{reason: fmt.Sprintf("whether %s is set is computed by %s", e.path(), function)}
		case last && e.after == "":
			p.operations = append(p.operations, operation{kind: removal, node: container.node, steps: steps[i:]})
			return nil
		case next.absent():
			if written != nil { // a key with no value
				p.operations = append(p.operations, operation{kind: removal, node: container.node, steps: steps[i:]})
			}
			p.operations = append(p.operations,
				operation{kind: insertion, node: container.node, steps: steps[i:], text: e.after, numeric: e.numeric})
			return nil
		case last:
			return p.writeLiteral(e, next)
		case next.node == nil:
			return &obstacle{reason: e.path() + " is computed: " + next.unknown}
		}
		container = next
	}
	return nil
}

func (p *plan) writeLiteral(e edit, v value) *obstacle {
	var override, deploy string
	if v.parameter != nil && v.parameter.stack.parent == nil {
		override = fmt.Sprintf("--parameter-overrides %s=%s", v.parameter.name, e.after)
		deploy = "If nothing else uses the parameter, deploy with " + override
	}
	differs := e.before != "" && !says(v, e.before)
	switch {
	case v.unknown != "" && override != "":
		return &obstacle{fmt.Sprintf("%s is parameter %s, which has no default", e.path(), v.parameter.name), deploy}
	case v.unknown != "":
		reason, _, _ := strings.Cut(v.unknown, ": ")
		return &obstacle{reason: e.path() + " is computed: " + reason}
	case v.secret:
		return &obstacle{reason: e.path() + " comes from a NoEcho parameter, which a diff would show"}
	case v.node.file == nil || !v.node.is(scalarNode):
		return &obstacle{reason: e.path() + " is computed from other values"}
	case differs && override != "":
		return &obstacle{fmt.Sprintf("the stack does not use the Default of parameter %s, since %s was %s",
			v.parameter.name, e.path(), e.before), deploy}
	case differs && v.chosen:
		return &obstacle{reason: fmt.Sprintf("with default parameters %s is not %s, as it was before the fix, so "+
			"the stack uses another branch or entry", e.path(), e.before)}
	case differs:
		return &obstacle{reason: fmt.Sprintf("%s is neither %s, as before the fix, nor %s: the template has "+
			"changed since", e.path(), e.before, e.after)}
	}
	if v.parameter != nil {
		if why := p.admit(v.parameter, e); why != nil {
			return why
		}
	}
	p.operations = append(p.operations, operation{kind: replacement, node: v.node, text: e.after})
	if override != "" {
		p.remind("A stack keeps its parameter values whatever the Default says: deploy with %s", override)
	}
	if v.chosen {
		p.remind("%s was followed with the parameters at their defaults: see that the stack uses line %d.",
			e.path(), v.node.line)
	}
	return nil
}

// admit makes a parameter's constraints allow its new default.
func (p *plan) admit(target *parameter, e edit) *obstacle {
	forbids := func(constraint string) *obstacle {
		return &obstacle{
			reason:  fmt.Sprintf("the %s of parameter %s forbids %s", constraint, target.name, e.after),
			instead: "Widen " + constraint + ", and patch again.",
		}
	}
	if pattern := target.body.get("AllowedPattern"); pattern != nil {
		if allowed, err := regexp.Compile("^(?:" + pattern.text + ")$"); err == nil && !allowed.MatchString(e.after) {
			return forbids("AllowedPattern")
		}
	}
	number, _ := strconv.ParseFloat(e.after, 64)
	if most, err := strconv.ParseFloat(target.body.get("MaxValue").literal(), 64); err == nil && number > most {
		return forbids("MaxValue")
	}
	if least, err := strconv.ParseFloat(target.body.get("MinValue").literal(), 64); err == nil && number < least {
		return forbids("MinValue")
	}
	if !target.allows(e.after) {
		p.operations = append(p.operations,
			operation{kind: insertion, node: target.body.get("AllowedValues"), text: e.after, numeric: e.numeric})
	}
	return nil
}
