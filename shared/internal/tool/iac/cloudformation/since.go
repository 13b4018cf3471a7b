package cloudformation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/property"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// written is a setting as the template has it, in the places that the plan edits.
func (p *plan) written(setting property.Setting) string {
	for _, e := range p.editors {
		if at := e.edit(setting, "", ""); len(at.steps) > 0 && !at.current().secret {
			return strings.ToLower(at.current().text())
		}
	}
	return ""
}

// respectLaterChoices keeps the plan from lowering what the template has raised since the fix.
func (p *plan) respectLaterChoices() (notes []string) {
	var engine string
	if p.declaration.kind == databaseType {
		engine = cmp.Or(strings.ToLower(inherited(p.declaration, "Engine").text()), "mysql")
	}
	since := p.fix.Against(p.written, engine)
	if since.Reason != "" {
		p.abandon(since.Reason, since.Instead)
		return nil
	}
	// A stack may override a parameter, and so not have what the template seems to say. Writing then refuses.
	overridden := func(e edit) bool {
		v := e.current()
		return (v.parameter != nil || v.chosen) && e.before != "" && !says(v, e.before)
	}
	if slices.ContainsFunc(p.edits, overridden) {
		return nil
	}
	left := func(e edit) bool { return slices.Contains(since.Leave, e.setting) }
	p.edits = slices.DeleteFunc(p.edits, left)
	return since.Notes
}

// confirmStack deals with a template that only its logical id ties to the fix, since ids repeat across stacks.
func (p *plan) confirmStack() {
	d := p.declaration
	stackName, _ := stackOf(p.fix.Tags)
	if stackName == "" || d.stack.mayBeNamed(stackName) || d.isNamed(p.fix) {
		return
	}
	size := p.written(property.Size)
	sizeOf := func(c resource.Config) string { return numberText(cmp.Or(c.Volume.Size, c.Database.Storage.Size)) }
	if was := sizeOf(p.fix.Before); size != "" && was != "" && size != was && size != sizeOf(p.fix.After) {
		p.abandon(fmt.Sprintf("the fix is of %s GiB in stack %q, and this %s has another size, so it may be another "+
			"stack's", was, stackName, d.id),
			"If this is that stack's template, name the file or its folder after the stack.")
		return
	}
	p.remind("This is taken to be the template of stack %q, by the logical id alone.", stackName)
}
