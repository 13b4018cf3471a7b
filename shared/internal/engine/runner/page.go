package runner

import (
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
)

// Page wakes somebody, once for each case. The next change of its kind then waits for a person.
func (r *Run) Page(kind casefile.PageKind, subject, text string) {
	if r.Case.Progress.Paged {
		return
	}
	r.CountPage(text)
	r.QueuePage(kind, subject, text)
}

// QueuePage adds a page to the outbox, and records it as open. Patrol sends the all-clear once what the kind stands
// for is over, unless the case has done so with ClearPage.
func (r *Run) QueuePage(kind casefile.PageKind, subject string, lines ...string) {
	c, key := r.Case, casefile.CaseKey(kind, r.Case.ID)
	c.Outbox = append(c.Outbox, notify.Page(key, c.Resource, subject, append(lines, DetailsLine(c.ID))...))
	r.UpdateRecords(func(_ *casefile.Record, fleet *casefile.Fleet) {
		fleet.SetPage(key, casefile.OpenPage{Kind: kind, Resource: c.Resource, Case: c.ID, SentAt: r.Now})
	})
}

// ClearPage adds the all-clear of the case's page of that kind to the outbox.
func (r *Run) ClearPage(kind casefile.PageKind, subject, text string) {
	c, key := r.Case, casefile.CaseKey(kind, r.Case.ID)
	c.Outbox = append(c.Outbox, notify.AllClear(key, c.Resource, subject, text, DetailsLine(c.ID)))
	r.UpdateRecords(func(_ *casefile.Record, fleet *casefile.Fleet) { delete(fleet.Pages, key) })
}

// Warn tells people of trouble that can wait for the morning, once for each case and subject.
func (r *Run) Warn(subject string, lines ...string) {
	c, note := r.Case, "told people that it "+subject
	if slices.ContainsFunc(c.History, func(entry casefile.Entry) bool { return entry.Text == note }) {
		return
	}
	r.Note("%s", note)
	c.Outbox = append(c.Outbox, notify.About(c.Resource, subject, append(lines, DetailsLine(c.ID))...))
}

// adoptOutagePage records a page that the execution sent while it could not run its case, so that patrol ends it.
func (r *Run) adoptOutagePage() {
	drained := r.Input.Drained
	if drained == nil || drained.PagedAt.IsZero() {
		return
	}
	r.UpdateRecords(func(_ *casefile.Record, fleet *casefile.Fleet) {
		if outage := fleet.Outages[drained.Instance]; outage.PagedAt.IsZero() {
			outage.Case, outage.Since, outage.PagedAt = r.Case.ID, drained.Since, drained.PagedAt
			fleet.SetOutage(drained.Instance, outage)
		}
	})
}

// DetailsLine tells the reader of a page where to find the case.
func DetailsLine(id casefile.ID) string { return "Details: burstguard show " + string(id) }

// TakeOverLine tells the reader of a repeating page how to end it.
func TakeOverLine(id casefile.ID) string {
	return "To take it over and end the pages: burstguard reject " + string(id)
}

// CountPage records that the case has paged somebody.
func (r *Run) CountPage(text string) {
	c := r.Case
	c.Progress.Paged = true
	r.Note("paged: %s", text)
	if c.Operation() != casefile.SetMinimum { // the group still needs its next pre-warm
		r.UpdateRecords(func(record *casefile.Record, _ *casefile.Fleet) { record.CountPage(c, text, r.Now) })
	}
}

// NoteOutage records what keeps the resource out of service. That holds back every other drain and stop, and patrol
// pages once it is overdue.
func (r *Run) NoteOutage(trouble casefile.Trouble) {
	r.recordOutage(trouble, func(*casefile.Outage) {})
}

// PageOutage is NoteOutage with a page at once. Patrol repeats the page, and sends the all-clear once BackAt is set
// or the case has ended.
func (r *Run) PageOutage(trouble casefile.Trouble) {
	c, first := r.Case, !r.Case.Progress.Paged
	r.recordOutage(trouble, func(outage *casefile.Outage) {
		if first {
			outage.PagedAt = r.Now
		}
	})
	if first {
		r.CountPage(trouble.Text)
		byHand := WayBack{r.Stack.Region, trouble.Subject == SubjectWillNotStart, c.Progress.Drained}
		c.Outbox = append(c.Outbox, OutagePage(c.Resource, c.ID, trouble, r.Now.Sub(c.OutSince()), byHand))
	}
}

func (r *Run) recordOutage(trouble casefile.Trouble, change func(*casefile.Outage)) {
	c := r.Case
	r.LeaveService()
	c.Progress.Trouble = trouble
	c.Move(r.Now, c.State, trouble.Text)
	r.UpdateRecords(func(_ *casefile.Record, fleet *casefile.Fleet) {
		outage := fleet.Outages[c.Resource]
		outage.Case, outage.Since = c.ID, c.Progress.OutAt
		outage.Contained = trouble.Subject == SubjectUnconfirmed
		change(&outage)
		fleet.SetOutage(c.Resource, outage)
	})
}

// LeaveService starts the clock by which patrol pages, unless it is running.
func (r *Run) LeaveService() {
	p := &r.Case.Progress
	p.OutAt = r.Case.OutSince()
	if p.OutAt.IsZero() {
		p.OutAt = r.Now
	}
	p.BackAt = time.Time{}
}

// BackInService stops that clock. If it ran out, the next change of the kind waits for a person. The case cannot tell
// whether patrol paged meanwhile, or a recovery had the instance back long ago.
func (r *Run) BackInService() {
	c := r.Case
	if c.Overdue(r.Now) && !c.Progress.Paged {
		text := "the case did not see the instance back in service for " + resource.Span(r.Now.Sub(c.OutSince()))
		r.Note("%s", text)
		r.UpdateRecords(func(record *casefile.Record, _ *casefile.Fleet) { record.CountOverdue(c, text, r.Now) })
	}
	c.Progress.BackAt, c.Progress.Trouble = r.Now, casefile.Trouble{}
}

// OutagePage words the first page about an outage, and each repeat.
func OutagePage(
	id resource.ID, c casefile.ID, trouble casefile.Trouble, lasted time.Duration, byHand WayBack,
) casefile.Notice {
	lines := []string{trouble.Text}
	if lasted >= time.Minute {
		ago := resource.Span(lasted.Truncate(time.Minute))
		lines = append(lines, outageAge(id, trouble, ago))
	}
	lines = append(lines, "burstguard keeps trying, and repeats this page every hour until the all-clear.")
	lines = append(lines, byHand.Lines(id, trouble.Text)...)
	if c != "" {
		lines = append(lines, DetailsLine(c), TakeOverLine(c))
	}
	return notify.Page(casefile.OutageKey(id), id, trouble.Subject, lines...)
}

// tellIfSetAside tells a person that a change is still needed, has kept failing, and now waits for them. One cause
// often fails a whole fleet's changes, so there is one such notice a day for each kind of change. It is patrol that
// pages, if the resource is throttled meanwhile.
func (r *Run) tellIfSetAside() {
	c, kind := r.Case, r.Case.ChangeKind()
	asked := slices.ContainsFunc(c.Verdicts, func(v casefile.Verdict) bool {
		return v.Rule == guard.SetbackRule && v.Ruling == casefile.NeedsApproval
	})
	if !asked {
		return
	}
	setback := r.Facts.Record.Setbacks[kind]
	if setback.Paged || !setback.KeepsFailing() {
		return
	}
	news := r.Now.Sub(r.Facts.Fleet.SetAsidePagedAt[kind]) >= resource.Day
	if news {
		c.Outbox = append(c.Outbox, notify.About(c.Resource, "is set aside",
			fmt.Sprintf("%s has failed %d times in a row, so burstguard does not try it again unasked: %s",
				kind, setback.Failures, setback.Reason),
			"Still needed: "+c.Plan.Summary,
			"Once the cause is removed: burstguard approve "+string(c.ID),
			"Any others that wait for you: burstguard status"))
	}
	r.UpdateRecords(func(record *casefile.Record, fleet *casefile.Fleet) {
		if stored, found := record.Setbacks[kind]; found {
			stored.Paged = true
			record.Setbacks[kind] = stored
		}
		if news {
			fleet.NoteSetAsidePage(kind, r.Now)
		}
	})
}

const (
	// TargetPatience is how long a target may take to become healthy.
	TargetPatience = 10 * time.Minute
	// UncheckedPatience is how long the checks may be unreadable before somebody is asked to look instead.
	UncheckedPatience = 15 * time.Minute

	// SubjectWillNotStart is the subject of a page about an instance that starts on no type.
	SubjectWillNotStart = "is stopped and will not start"
	// SubjectUnconfirmed is the subject of a page about checks that cannot be read.
	SubjectUnconfirmed = "could not be checked"
)

// outageAge claims no more than is known. RDS chooses when in a change a database is down, and a case whose calls fail
// cannot see whether its resource is back.
func outageAge(id resource.ID, trouble casefile.Trouble, ago string) string {
	unseen := "burstguard's change began " + ago + " ago, and it has not been seen back in service since."
	switch isDatabase := id.Kind() == resource.KindDatabase; {
	case isDatabase && trouble.Subject == SubjectStuck:
		return unseen + " Its state is not known, and it may be serving."
	case isDatabase, trouble.Subject == SubjectStuck, trouble.Subject == SubjectUnconfirmed:
		return unseen
	}
	return "burstguard's change took it out of service " + ago + " ago."
}
