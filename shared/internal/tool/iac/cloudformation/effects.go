package cloudformation

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// effect is a property that has another value once a plan is written. Evaluating the patched template finds every
// way of sharing a literal alike: parameters, mappings, conditions, anchors, loops and nested stacks.
type effect struct {
	target *declaration
	path   string
	// text is empty for what is removed, or is no scalar.
	text string
	// lost says why a value that was known no longer is, such as a mapping that lacks the new type.
	lost string
}

// try applies the plan in memory, and records its effects.
func (p *plan) try() error {
	made, err := splices(p.operations)
	if err != nil {
		return err
	}
	before, after := p.declaration.stack.loader, newLoader(nil)
	for _, s := range before.stacks {
		if after.files[s.file.path] != nil {
			continue
		}
		if after.files[s.file.path], err = parseTemplate(s.file.path, apply(s.file, made)); err != nil {
			return errors.New("it would no longer parse")
		}
	}
	top := before.stacks[0]
	after.load(after.files[top.file.path], top.environment, nil)
	sameStack := func(a, b *stack) bool { return a.name == b.name && len(a.declarations) == len(b.declarations) }
	if after.err != nil || !slices.EqualFunc(before.stacks, after.stacks, sameStack) {
		return errors.New("it would declare other resources")
	}
	patched := map[*declaration]*declaration{}
	for i, s := range before.stacks {
		for j, d := range s.declarations {
			patched[d] = after.stacks[i].declarations[j]
			if d.condition() != patched[d].condition() || d.id != patched[d].id {
				p.effects = append(p.effects, effect{target: d, path: "Condition"})
			}
			if s.children[d] == nil { // a nested stack's own resources tell what its parameters change
				p.diff(d, "", d.properties(), patched[d].properties())
			}
		}
	}
	for _, e := range p.edits {
		if e.target = patched[e.target]; !says(e.current(), e.after) {
			return fmt.Errorf("%s would not change", e.path())
		}
	}
	return nil
}

// apply takes splices that are in order.
func apply(file *document, all []iac.Splice) []byte {
	var patched bytes.Buffer
	done := 0
	for _, splice := range all {
		if splice.File == file.path {
			patched.Write(file.data[done:splice.Start])
			patched.WriteString(splice.Text)
			done = splice.End
		}
	}
	patched.Write(file.data[done:])
	return patched.Bytes()
}

func (p *plan) diff(d *declaration, path string, before, after value) {
	if before.digest() == after.digest() {
		return
	}
	found := len(p.effects)
	if after.node != nil {
		steps := map[step]bool{}
		for _, v := range []value{before, after} {
			for key := range v.node.entries {
				steps[step{key: key.text}] = true
			}
			for _, item := range v.list() {
				if device := item.field("DeviceName").text(); device != "" {
					steps[step{device: device}] = true
				}
			}
		}
		byName := func(a, b step) int { return strings.Compare(a.String(), b.String()) }
		for _, s := range slices.SortedFunc(maps.Keys(steps), byName) {
			p.diff(d, path+s.String(), before.follow(s), after.follow(s))
		}
	}
	if len(p.effects) == found {
		made := effect{target: d, path: strings.TrimPrefix(path, "."), text: after.text()}
		if after.unknown != before.unknown {
			made.lost = after.unknown
		}
		p.effects = append(p.effects, made)
	}
}

// refuseShared abandons each plan that changes what no fix asks for, until all that are left agree.
func refuseShared(src *sources, plans []*plan) {
	for again := true; again; {
		again = false
		asked := askedFor(plans)
		for _, p := range plans {
			if others := asked.exceededBy(src, p); len(others) > 0 {
				p.abandon("the edit would also change "+strings.Join(others, ", "),
					"Give the resource a value or a launch template of its own. "+p.byHand())
				again = true
			}
		}
	}
}

type propertyOf struct {
	target *declaration
	path   string
}

// requests holds the values that fixes ask for, and the instance or the group for which each does.
type requests map[propertyOf][]request

type request struct {
	text  string
	owner *declaration
}

func askedFor(plans []*plan) requests {
	asked := requests{}
	for _, p := range plans {
		for _, e := range p.edits {
			key := propertyOf{e.target, e.path()}
			asked[key] = append(asked[key], request{e.after, p.declaration})
		}
	}
	return asked
}

// exceededBy names what a plan changes without being asked to.
func (asked requests) exceededBy(src *sources, p *plan) []string {
	var others []string
	for _, e := range p.effects {
		ownTags := e.path == "Tags" && e.target == p.declaration
		if ownTags || strings.HasSuffix(e.path, "].DeviceName") && p.adds(e) {
			continue
		}
		wanted := asked[propertyOf{e.target, e.path}]
		if len(wanted) == 0 || slices.ContainsFunc(wanted, func(r request) bool { return r.text != e.text }) {
			other := e.path + " of " + src.place(e.target)
			if e.lost != "" {
				other += " (" + e.lost + ")"
			}
			others = append(others, other)
			continue
		}
		for _, user := range e.target.launchers() {
			if !slices.ContainsFunc(wanted, func(r request) bool { return r.owner == user }) {
				others = append(others, src.place(user)+", which launches from "+e.target.id+" too")
			}
		}
	}
	slices.Sort(others)
	return slices.Compact(others)
}

// adds reports whether an effect is the name of a block device mapping that an edit is in.
func (p *plan) adds(name effect) bool {
	return slices.ContainsFunc(p.edits, func(e edit) bool {
		return slices.Contains(e.steps, step{device: name.text})
	})
}

// launchers are the resources that use a launch template. A new version replaces an instance among them.
func (d *declaration) launchers() []*declaration {
	if d.kind != launchTemplateType {
		return nil
	}
	var users []*declaration
	for _, s := range d.stack.loader.stacks {
		for _, other := range s.declarations {
			uses := launchTemplate(groupSpecification(other.properties())) == d
			if other.kind != nestedStackType {
				s.references(other.body.get("Properties"), func(name string, _ *node) {
					id, _, _ := strings.Cut(name, ".")
					uses = uses || (s.byID[id] == d && launchingTypes.MatchString(other.kind))
				})
			}
			if uses {
				users = append(users, other)
			}
		}
	}
	return users
}

// launchingTypes are those that launch instances, unlike a policy that merely names a launch template.
var launchingTypes = regexp.MustCompile(`::(AutoScalingGroup|Instance|\w*Fleet|Nodegroup|ComputeEnvironment)$`)
