package patrol

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/family/ec2"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

// outageCache is patrol's own copy of the outages, by which it pages on time while the ledger fails.
type outageCache struct {
	open map[resource.ID]casefile.Outage
	// unsaved are the changes that the ledger has yet to take. The zero Outage is one that has ended.
	unsaved map[resource.ID]casefile.Outage
}

func (c *outageCache) set(id resource.ID, outage casefile.Outage) {
	if c.open[id] != outage {
		c.unsaved[id] = outage
	}
	apply(c.open, c.unsaved)
}

func apply(outages, changes map[resource.ID]casefile.Outage) {
	maps.Copy(outages, changes)
	maps.DeleteFunc(outages, func(_ resource.ID, outage casefile.Outage) bool { return outage == casefile.Outage{} })
}

// outageRound is one round's look at what burstguard has taken out of service. It works from the ledger or from
// EC2's listing, whichever can be read.
type outageRound struct {
	Patrol
	// listed are the enrolled and the recovering instances. It is nil if EC2 could not list them.
	listed map[resource.ID]resource.Instance
}

// keepOutages pages about every resource that is overdue, repeats the page while it is out, and sends the all-clear.
func (p Patrol) keepOutages(ctx context.Context, listed map[resource.ID]resource.Instance) error {
	round, cache := outageRound{p, listed}, &p.memory.outages
	suspects := map[resource.ID]casefile.ID{}
	fleet, ledgerErr := p.Ledger.Fleet(ctx)
	if ledgerErr == nil {
		clear(cache.open)
		maps.Copy(cache.open, fleet.Outages)
		apply(cache.open, cache.unsaved)
		for subject, lock := range fleet.Locks {
			if lock.Stop {
				suspects[subject] = lock.Case
			}
		}
	}
	for id := range listed {
		if mark, marked := round.mark(id); marked && suspects[id] == "" {
			suspects[id] = mark.Case
		}
	}
	for _, id := range slices.Sorted(maps.Keys(suspects)) {
		if _, known := cache.open[id]; !known {
			cache.set(id, round.discover(ctx, id, suspects[id]))
		}
	}
	var err error
	for _, id := range slices.Sorted(maps.Keys(cache.open)) {
		outage, open := cache.open[id]
		if !open { // an overlapping round has ended it
			continue
		}
		outage, failed := round.follow(ctx, id, outage)
		cache.set(id, outage)
		err = errors.Join(err, failed)
	}
	if ledgerErr != nil {
		return err // the rest of the round reports that
	}
	return errors.Join(err, p.saveOutages(ctx))
}

func (p Patrol) saveOutages(ctx context.Context) error {
	unsaved := p.memory.outages.unsaved
	if len(unsaved) == 0 {
		return nil
	}
	err := p.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		fleet, err := tx.Fleet()
		if err != nil {
			return err
		}
		for id, outage := range unsaved {
			fleet.SetOutage(id, outage)
		}
		apply(fleet.Outages, nil)
		return nil
	})
	if err == nil {
		clear(unsaved)
	}
	return err
}

func (o outageRound) mark(id resource.ID) (ec2.Mark, bool) {
	_, marked := o.listed[id].Tags[settings.TagRecovering]
	mark := ec2.MarkOf(o.listed[id], o.Stack)
	return mark, marked && mark.IsFor(o.Stack)
}

// discover returns the outage of an instance in mid-change, or the zero Outage if it is still on time.
func (o outageRound) discover(ctx context.Context, id resource.ID, caseID casefile.ID) casefile.Outage {
	now := o.Now()
	mark, marked := o.mark(id)
	c, err := runner.CaseOf(ctx, o.Account.Account, caseID)
	switch {
	case err == nil && c.Overdue(now) && !o.recoveredByTag(c):
		return casefile.Outage{Case: c.ID, Since: c.OutSince()}
	case err == nil || !marked || !mark.WasRunning:
	case mark.At.IsZero() && o.listed[id].State != resource.Running: // the tag has no time, so the clock starts here
		return casefile.Outage{Case: caseID, Since: now}
	case !mark.At.IsZero() && !now.Before(casefile.PageDueAt(mark.At)):
		return casefile.Outage{Case: caseID, Since: mark.At}
	}
	return casefile.Outage{}
}

// recoveredByTag reports whether a recovery has done the work of a case that cannot run. It removes the tag last.
func (o outageRound) recoveredByTag(c *casefile.Case) bool {
	return c.Operation() == settings.Resize && runner.Stalled(c, o.Now()) && o.untaggedAndUp(c.Resource)
}

// untaggedAndUp is also true of an instance that has left the listing, since with the tag it would be there.
func (o outageRound) untaggedAndUp(id resource.ID) bool {
	_, marked := o.mark(id)
	instance, found := o.listed[id]
	return o.listed != nil && !marked && (!found || instance.State == resource.Running)
}

// unlistedInstance reports whether an instance has been terminated, or has lost all of burstguard's tags.
func (o outageRound) unlistedInstance(id resource.ID) bool {
	_, found := o.listed[id]
	return id.Kind() == resource.KindInstance && o.listed != nil && !found
}

// follow sends the page or the all-clear that is due, and returns the outage as it then stands.
func (o outageRound) follow(ctx context.Context, id resource.ID, outage casefile.Outage) (casefile.Outage, error) {
	now := o.Now()
	mark, marked := o.mark(id)
	byHand := runner.WayBack{Region: o.Stack.Region, Stopped: o.listed[id].State == resource.Stopped}
	outage.Tagged = outage.Tagged || marked
	c, err := runner.CaseOf(ctx, o.Account.Account, outage.Case)
	trouble, due := o.troubleWithoutCase(id, err), !now.Before(casefile.PageDueAt(outage.Since))
	switch {
	case err == nil && c.OutSince().IsZero() && c.OwesNotice(casefile.OutageKey(id)):
		return outage, nil
	case err == nil && c.OutSince().IsZero() && c.Progress.LeftTo != "" && c.Progress.BackAt.IsZero():
		byHand.Drained = c.Progress.Drained
		how := []string{"it may still be out of service. " + howItEnded(c)}
		return o.endWith(ctx, notify.Closed, id, outage, append(how, byHand.Lines(id, "")...))
	case err == nil && c.OutSince().IsZero():
		return o.end(ctx, id, outage, howItEnded(c))
	case err == nil && o.recoveredByTag(c), err != nil && outage.Tagged && o.untaggedAndUp(id):
		return o.end(ctx, id, outage, o.howItStands(id))
	case errors.Is(err, ledger.ErrNoCase) && o.unlistedInstance(id): // nothing else could ever end it
		return o.end(ctx, id, outage, o.howItStands(id))
	case err == nil:
		trouble, due = o.troubleOf(c), c.Overdue(now)
		byHand.Drained = c.Progress.Drained
		byHand.Stopped = byHand.Stopped || (o.listed == nil && trouble.Subject == runner.SubjectWillNotStart)
	case byHand.Stopped: // the tag does not say whether one that runs has been registered again
		byHand.Drained = mark.Targets
	}
	if !outage.PagedAt.IsZero() {
		due = now.Sub(outage.PagedAt) >= casefile.RepeatPage
	}
	if !due {
		return outage, nil
	}
	if !outage.Paging && outage.PagedAt.IsZero() {
		outage.Paging = true
		o.memory.outages.set(id, outage)
		if err := o.saveOutages(ctx); err != nil { // the page cannot wait for the ledger
			o.Log.WarnContext(ctx, "paging before the outage is on record", "resource", id, "error", err)
		}
	}
	if err := o.Notify(ctx, runner.OutagePage(id, outage.Case, trouble, now.Sub(outage.Since), byHand)); err != nil {
		return outage, err
	}
	outage.PagedAt = now.Truncate(time.Minute)
	return outage, nil
}

// end keeps an outage open until its all-clear has gone out.
func (o outageRound) end(
	ctx context.Context, id resource.ID, outage casefile.Outage, how string,
) (casefile.Outage, error) {
	return o.endWith(ctx, notify.AllClear, id, outage, []string{how})
}

// pageEnder is notify.AllClear or notify.Closed.
type pageEnder func(key casefile.PageKey, id resource.ID, subject string, lines ...string) casefile.Notice

func (o outageRound) endWith(
	ctx context.Context, word pageEnder, id resource.ID, outage casefile.Outage, lines []string,
) (casefile.Outage, error) {
	if outage.PagedAt.IsZero() && !outage.Paging {
		return casefile.Outage{}, nil
	}
	if outage.Case != "" {
		lines = append(lines, "Details: burstguard show "+string(outage.Case))
	}
	if err := o.Notify(ctx, word(casefile.OutageKey(id), id, "", lines...)); err != nil {
		return outage, err
	}
	return casefile.Outage{}, nil
}

func howItEnded(c *casefile.Case) string {
	p := c.Progress
	if p.BackAt.IsZero() || p.OutAt.IsZero() {
		return "burstguard has nothing more to bring back: " + c.Reason
	}
	lasted := resource.Span(p.BackAt.Sub(p.OutAt))
	seen := fmt.Sprintf("it was seen in service again %s after the change began", lasted)
	switch {
	case c.WentBack():
	case !p.LandedAt.IsZero() && c.Operation().Resizes():
		return seen + ", and the change has been made. The case says: " + c.Reason
	case c.Operation() == settings.ResizeDatabase: // RDS put the change off, or dropped it
		return seen + ". The case says: " + c.Reason
	}
	how := fmt.Sprintf("burstguard has put it back, %s after it left service. ", lasted)
	if c.Finding.Binds() && p.LandedAt.IsZero() {
		how = "the outage is over, but it has had no fix and may be throttled again. " + how
	}
	return how + "It does not try that change again unasked. The case says: " + c.Reason
}

func (o outageRound) howItStands(id resource.ID) string {
	if instance, found := o.listed[id]; found {
		return fmt.Sprintf("it is running again, as %s", instance.Type)
	}
	return "it has been terminated, or no longer has any of burstguard's tags"
}

const subjectDown = "is still down"

func (o outageRound) troubleOf(c *casefile.Case) casefile.Trouble {
	stalled := runner.Stalled(c, o.Now())
	if c.Progress.Trouble.Subject != "" && !stalled {
		return c.Progress.Trouble
	}
	text := fmt.Sprintf("burstguard set out to %s, and %s.", c.Plan.Summary, o.describe(c.Resource))
	for _, target := range c.Progress.Drained {
		text += fmt.Sprintf(" It was taken out of %s, port %d.", target.Group, target.Port)
	}
	if stalled {
		// A family's function is named after its kind.
		text += fmt.Sprintf(" The case is not being run: the %s function, Step Functions or the ledger is failing.",
			c.Resource.Kind())
	}
	return casefile.Trouble{Subject: subjectDown, Text: text}
}

func (o outageRound) troubleWithoutCase(id resource.ID, err error) casefile.Trouble {
	mark, _ := o.mark(id)
	text := fmt.Sprintf("burstguard began a change, and %s.", o.describe(id))
	for _, target := range mark.Targets {
		text += fmt.Sprintf(" It belongs in %s, port %d.", target.Group, target.Port)
	}
	if mark.Incomplete {
		text += " It was in more target groups, which CloudTrail's DeregisterTargets events name."
	}
	if runner.LedgerFailed(err) {
		text += " The ledger cannot be read, so burstguard is recovering it from its tag alone. " + o.byHand(id, mark)
	}
	return casefile.Trouble{Subject: subjectDown, Text: text}
}

// byHand says what a recovery from the tag leaves to a person: it stops nothing, and has nowhere to record an error.
func (o outageRound) byHand(id resource.ID, mark ec2.Mark) string {
	switch instance := o.listed[id]; {
	case instance.State != resource.Running:
		return "Its starts are failing, and the log of the instance function has AWS's reason."
	case instance.Type != mark.Type:
		return fmt.Sprintf("That never stops it: if its checks, targets or health alarm fail, put it back to %s.",
			mark.Type)
	}
	return "Check its status checks, targets and health alarm."
}

func (o outageRound) describe(id resource.ID) string {
	switch instance, found := o.listed[id]; {
	case !found:
		return "it has not been seen back in service"
	case instance.State == resource.Running:
		return fmt.Sprintf("the instance runs as %s but has not been seen back in service", instance.Type)
	default:
		return fmt.Sprintf("the instance is %s, as %s", instance.State, instance.Type)
	}
}
