package tfsource

import (
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// screen refuses what can be told before any edit, and adds the reminders.
func (p *patcher) screen(j *job) {
	for _, s := range j.settings {
		resource, exists := p.original.resources[s.address]
		if !exists {
			p.refuseMissing(j, s.address)
			return
		}
		if s.holds(p.original) {
			continue
		}
		if s.replaces {
			j.refuse("an edit of "+s.name()+" would replace the resource",
				"add "+s.path[0]+" to ignore_changes in its lifecycle block, which keeps the fix")
			if p.ignores(resource, s.path[0]) {
				j.refusal, j.settings = nil, slices.DeleteFunc(slices.Clone(j.settings), setting.isReplacing)
			}
			continue
		}
		if says := text(s.siteIn(resource).value()); says != "" && s.was != "" && says != s.was {
			j.reminders = append(j.reminders, fmt.Sprintf("%s was %s before the fix, but not in this source; "+
				"check that --var-file is what you pass to terraform plan", s.name(), s.was))
		}
	}
	edits := slices.ContainsFunc(j.settings, func(s setting) bool { return !s.holds(p.original) })
	if j.group != nil && edits && p.isPinned(j.group) {
		j.reminders = append(j.reminders,
			fmt.Sprintf("%s names a version of this template by number; point it at the new one", j.group.Address))
	}
}

func (s setting) isReplacing() bool { return s.replaces }

// ignores reports whether a resource's ignore_changes has the whole of an argument or a block.
func (p *patcher) ignores(resource placed, name string) bool {
	for _, lifecycle := range resource.nested("lifecycle") {
		a := lifecycle.attributes["ignore_changes"]
		if a == nil {
			continue
		}
		for _, reference := range a.expr.Variables() {
			if root := reference.RootName(); len(reference) == 1 && (root == name || root == "all") {
				return true
			}
		}
		quoted, _ := entries(lifecycle.argument("ignore_changes"))
		if slices.ContainsFunc(quoted, func(e entry) bool { return text(e.value) == name }) {
			return true
		}
	}
	return false
}

func (p *patcher) refuseMissing(j *job, address string) {
	blocks := p.original.source.blocksTo(iac.Address(address))
	for call, resource := range p.original.resources {
		if resource.kind == "module" && strings.HasPrefix(address, call+".") {
			j.refuse(call+" is not installed", "run `terraform init` in the directory")
		}
	}
	if len(blocks) > 0 && blocks[len(blocks)-1].kind == "resource" {
		j.refuse("with these variables the source has no such instance", "pass --var-file as you do to terraform plan")
	}
	j.refuse("it is in the state but not in the source", "pass the --dir that the state belongs to")
}

// isPinned reports whether a group's source names its template's version by number.
func (p *patcher) isPinned(group *iac.Resource) bool {
	resource, exists := p.original.resources[string(group.Address)]
	return exists && slices.ContainsFunc(resource.nested("launch_template"), func(template placed) bool {
		_, isNumber := whole(template.argument("version"))
		return isNumber
	})
}

// judge refuses the jobs whose edits do more than the fixes ask, or less.
func (p *patcher) judge(final *evaluation, effects []effect) {
	asked, accepted := p.asked(final), p.accepted()
	before, after := p.original.snapshot(), final.snapshot()
	for _, j := range accepted {
		var unasked []effect
		edited := false
		for _, e := range effects {
			edited = edited || e.by == j
			if e.by == j && !e.intended && !asked[e.argumentID] && !isOwnTag(e.argumentID, e.setting) &&
				before[e.argumentID] != after[e.argumentID] {
				unasked = append(unasked, e)
			}
		}
		if len(unasked) > 0 {
			j.refusal = governs(unasked)
		}
		if others := p.otherGroups(j, accepted); edited && len(others) > 0 {
			j.refuse("the launch template also governs "+list(others), "give the group a template of its own")
		}
	}
	if len(p.accepted()) < len(accepted) {
		return
	}
	for _, j := range accepted {
		for _, s := range j.settings {
			if !s.holds(final) {
				j.refuse("another fix needs a different value where "+s.name()+" is set",
					"give the resource a value of its own: "+s.String())
			}
		}
	}
}

// governs words the effects that no fix asked for. It names arguments, but never their values.
func governs(effects []effect) *obstacle {
	first := effects[0]
	var others, own []string
	for _, e := range effects {
		switch {
		case e.path == failedValidation:
			reason := "the validation of " + e.address + " rejects the new value"
			return &obstacle{e.at, reason, "allow " + e.setting.String()}
		case e.address == e.setting.address:
			own = append(own, e.path)
		case !slices.Contains(others, e.address):
			others = append(others, e.address)
		}
	}
	reason := "the value of " + first.setting.name() + " also governs " + list(others)
	if len(others) == 0 {
		reason = "an edit of " + first.setting.name() + " would also change " + list(own) +
			", which may replace the resource"
	}
	instead := "give it a value of its own, such as an entry in a map, with " + first.setting.String()
	return &obstacle{first.at, reason, instead}
}

// otherGroups lists those that follow a job's launch template and do not get the same fix.
func (p *patcher) otherGroups(j *job, accepted []*job) []string {
	var others []string
	for i := range p.state.all {
		group := &p.state.all[i]
		if j.group == nil || string(properties(group).Group.Template) != j.address || p.isPinned(group) {
			continue
		}
		same := func(other *job) bool { return other.group == group && other.fix.After == j.fix.After }
		if !slices.ContainsFunc(accepted, same) {
			others = append(others, string(group.Address))
		}
	}
	return others
}
