package tfsource

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/hashicorp/hcl/v2"

	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// patcher tries edits on copies of the source, and keeps those that change what the fixes ask and nothing else.
type patcher struct {
	state    state
	original *evaluation
	jobs     []*job
}

// effect is an argument that an edit changed.
type effect struct {
	argumentID
	by *job
	// setting is what the edit was for, and at is where it was made.
	setting setting
	at      hcl.Range
	// intended means that the argument is the setting's own.
	intended bool
}

// Patch works out how to write fixes into the source, which it leaves as it is. The deployment tells the address of
// each resource. A fix is written whole or refused. The files of the splices start with the source's directory.
func (s *Source) Patch(deployment iac.Deployment, fixes []iac.Fix) (iac.Patch, error) {
	p := patcher{state: newState(deployment)}
	p.original = evaluate(s, p.state.addresses())
	if p.original.snapshot(); p.original.cycle != nil {
		return iac.Patch{}, p.original.cycle
	}
	p.jobs = p.state.jobs(fixes)
	for _, j := range p.jobs {
		p.respectLaterChoices(j)
		p.screen(j)
	}
	// Refusing one fix can take away what excused another's effects, so the rest are then written afresh.
	for {
		accepted := len(p.accepted())
		edited := p.writeAll()
		if len(p.accepted()) == accepted {
			return p.result(edited.source), nil
		}
	}
}

func (p *patcher) accepted() []*job {
	return slices.DeleteFunc(slices.Clone(p.jobs), func(j *job) bool { return j.refusal != nil })
}

func (p *patcher) writeAll() *evaluation {
	current := p.original
	var effects []effect
	for _, j := range p.accepted() {
		if edited, made := p.write(current, j); j.refusal == nil {
			current, effects = edited, append(effects, made...)
		}
	}
	p.judge(current, effects)
	return current
}

// write makes each of a job's settings hold in turn, since one may decide where the next comes from.
func (p *patcher) write(current *evaluation, j *job) (*evaluation, []effect) {
	var effects []effect
	for _, s := range j.settings {
		if s.holds(current) {
			continue
		}
		if _, exists := current.resources[s.address]; !exists {
			j.refuse("another edit changes its key, which would replace it",
				"give it a key that does not depend on its size")
			return nil, nil
		}
		trace := s.trace(current)
		edited, chosen := p.choose(current, trace)
		if edited == nil {
			j.refusal = trace.deadEnd
			j.refusal.at = p.unedited(current, j.refusal.at)
			return nil, nil
		}
		own := s.siteIn(edited.resources[s.address]).id
		for _, id := range current.snapshot().changes(edited.snapshot()) {
			effects = append(effects, effect{id, j, s, p.unedited(current, chosen.at), id == own})
		}
		current = edited
	}
	return current, effects
}

// unedited moves the start of a range to the line that it had before the edits, which are not on disk.
func (p *patcher) unedited(current *evaluation, at hcl.Range) hcl.Range {
	edited := current.source.files[at.Filename]
	if edited == nil {
		return at
	}
	text := string(edited.text)
	for _, back := range udiff.Lines(text, string(p.original.source.files[at.Filename].text)) {
		if back.End <= at.Start.Byte {
			at.Start.Line += strings.Count(back.New, "\n") - strings.Count(text[back.Start:back.End], "\n")
		}
	}
	return at
}

// choose takes the first option that works and changes nothing unasked, or else the first that works.
func (p *patcher) choose(current *evaluation, t *tracer) (best *evaluation, chosen option) {
	for _, o := range t.options {
		source, err := current.source.with(o.splice)
		if err != nil {
			t.block(o.at, "the file would not parse after the edit", "set "+t.setting.String()+" by hand")
			continue
		}
		edited := evaluate(source, current.deployed)
		if _, exists := edited.resources[t.setting.address]; !exists {
			t.block(o.at, t.setting.name()+" is part of the resource's key, so an edit would replace the resource",
				"key it by a name, with a moved block, and then run patch again")
		}
		if !t.setting.holds(edited) {
			continue
		}
		asked := p.asked(edited)
		unasked := func(id argumentID) bool { return !asked[id] && !isOwnTag(id, t.setting) }
		if !slices.ContainsFunc(current.snapshot().changes(edited.snapshot()), unasked) {
			return edited, o
		}
		if best == nil {
			best, chosen = edited, o
		}
	}
	t.block(current.resources[t.setting.address].whole, t.setting.name()+" is computed",
		"change the expression so that it gives "+t.setting.String())
	return best, chosen
}

// asked is the arguments that are as an accepted fix wants them.
func (p *patcher) asked(e *evaluation) map[argumentID]bool {
	asked := map[argumentID]bool{}
	for _, j := range p.accepted() {
		for _, s := range j.settings {
			if s.holds(e) {
				asked[s.siteIn(e.resources[s.address]).id] = true
			}
		}
	}
	return asked
}

// isOwnTag reports whether an argument is the tags of the setting's resource, which may well repeat its size.
func isOwnTag(id argumentID, s setting) bool {
	return id.address == s.address && strings.HasSuffix(id.path, "tags")
}

// with returns a copy of the source with one edit, which every name of the same file shows.
func (s *Source) with(edit iac.Splice) (*Source, error) {
	old := s.files[edit.File].text
	text := slices.Concat(old[:edit.Start], []byte(edit.Text), old[edit.End:])
	edited := *s
	edited.files = maps.Clone(s.files)
	target, _ := RealName(s.dir, s.path(edit.File))
	var err error
	for name, f := range s.files {
		if !bytes.Equal(f.text, old) {
			continue
		}
		if other, _ := RealName(s.dir, s.path(name)); other != target {
			continue
		}
		if edited.files[name], err = s.parse(name, text); err != nil {
			return nil, err
		}
	}
	edited.root, err = edited.loadModule(".", "", nil)
	return &edited, err
}

func (p *patcher) result(edited *Source) iac.Patch {
	var patch iac.Patch
	source, spliced := p.original.source, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(source.files)) {
		old, text := source.files[name].text, edited.files[name].text
		if bytes.Equal(old, text) {
			continue
		}
		if target, _ := RealName(source.dir, source.path(name)); !spliced[target] {
			spliced[target] = true
			rewrite := iac.Splice{File: source.path(name), End: len(old), Text: string(text)}
			patch.Splices = append(patch.Splices, rewrite)
		}
	}
	for _, j := range p.jobs {
		address := iac.Address(j.address)
		if j.refusal == nil {
			for _, reminder := range j.reminders {
				if note := (iac.Note{Address: address, Reason: reminder}); !slices.Contains(patch.Reminders, note) {
					patch.Reminders = append(patch.Reminders, note)
				}
			}
			continue
		}
		at := source.Locate(address)
		if source.files[j.refusal.at.Filename] != nil {
			at = source.location(j.refusal.at)
		}
		patch.Refusals = append(patch.Refusals, iac.Refusal{
			Resource: j.fix.Resource, Address: address, Source: at,
			Reason: j.refusal.reason, Instead: j.refusal.instead,
		})
	}
	return patch
}

// list words names, and counts those that would make a message too long.
func list(names []string) string {
	const most = 20
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
