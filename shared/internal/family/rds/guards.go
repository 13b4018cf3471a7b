package rds

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/owner"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// cooldownSpan lies between two changes of class, and flapResizes within a week need a person.
	cooldownSpan = 2 * time.Hour
	flapResizes  = 3
	// changeMargin allows for RDS starting its 24 hours a little after the record does.
	changeMargin = 5 * time.Minute
)

// Surroundings are a database, with its market, and all else that is read of it just before a change.
type Surroundings struct {
	Database
	ReplicaSet []Replica
	// Maintenance names the maintenance that RDS has waiting for it, and BlueGreen the deployment that it is part of.
	Maintenance []string
	BlueGreen   string
	// Autoscaled and Modified are when RDS's events say that its storage was changed, by autoscaling or by a call.
	Autoscaled, Modified []time.Time
	// FreeStorage is the last day of its free bytes. It is read only if it autoscales.
	FreeStorage resource.Series
}

type facts struct {
	guard.Facts
	DB Surroundings
}

func (f facts) target() resource.DatabaseSpec { return f.Case.Plan.After.Config.Database }

// asked reports whether a person named this very target.
func (f facts) asked() bool { return f.Case.Ordered && f.Case.Origin == casefile.FromManual }

type rule = guard.Rule[facts]

var (
	commonRules = []rule{
		{"database-kind", changeable}, {"service-managed", managed}, {"pending-change", nothingPending},
		{"modification", idle}, {"backup-window", outsideBackup}, {ReplicasRule, replicasFirst},
	}
	storageRules = []rule{
		{"storage-rules", validStorage}, {"never-slower", neverSlower}, {"changes-a-day", changesLeft},
		{"storage-autoscaling", roomToAutoscale},
	}
	classRules = []rule{
		{"class-rules", validClass}, {"window", facts.CheckWindow}, {"cooldown", cooldown}, {"licence", licence},
		{"code", code}, {"health-alarm", facts.CheckHealthAlarm}, {"database-outage", noOtherOutage},
	}
)

// Check implements guard.ResourceFacts.
func (s Surroundings) Check(common guard.Facts) []casefile.Verdict {
	switch common.Case.Operation() {
	case settings.ModifyDatabase:
		return guard.Judge(facts{common, s}, slices.Concat(commonRules, storageRules))
	case settings.ResizeDatabase:
		return guard.Judge(facts{common, s}, slices.Concat(commonRules, classRules))
	}
	return guard.Unsupported(common)
}

// CheckShared implements guard.ResourceFacts.
func (Surroundings) CheckShared(common guard.Facts) []casefile.Verdict {
	return guard.FleetLimits(common)
}

func advise(format string, args ...any) casefile.Verdict {
	return guard.Verdict(casefile.AdviseOnly, format, args...)
}

func changeable(f facts) casefile.Verdict {
	switch db := f.DB; {
	case db.NotJudged() != "":
		return advise("%s", db.NotJudged())
	case db.onlyAdvised() != "":
		return advise("%s", db.onlyAdvised())
	case db.State == StorageFull:
		return advise("its storage is full, and has to be grown first")
	case db.BlueGreen != "":
		return advise("it is part of the blue/green deployment %s; make the change on its green side", db.BlueGreen)
	case len(db.Maintenance) > 0:
		return advise("RDS has maintenance waiting for it (%s), which a change could set off; apply that first",
			strings.Join(db.Maintenance, ", "))
	}
	return guard.Pass
}

func managed(f facts) casefile.Verdict {
	if controller, owned := owner.ControllerOf(f.Tags); owned {
		return advise("%s owns the database; make the change there", controller.Name)
	}
	return guard.Pass
}

// nothingPending is needed because ApplyImmediately applies all that is pending, whoever asked for it.
func nothingPending(f facts) casefile.Verdict {
	if pending := f.DB.Pending.Settings; len(pending) > 0 && f.DB.State.Serving() {
		return guard.WaitUntil(f.Now.Add(time.Hour),
			"a change of %s is scheduled for its maintenance window, %s UTC, and any change now would apply that too",
			strings.Join(pending, ", "), f.DB.MaintenanceWindow)
	}
	return guard.Pass
}

func idle(f facts) casefile.Verdict {
	switch {
	case f.DB.State != Available:
		return guard.WaitUntil(f.Now.Add(guard.LongRetry), "the database's state is %s", f.DB.State)
	case f.DB.StorageBusy:
		return guard.WaitUntil(f.Now.Add(guard.LongRetry), "its storage is still being optimized or initialized")
	}
	return guard.Pass
}

func outsideBackup(f facts) casefile.Verdict {
	from, until, _ := strings.Cut(f.DB.BackupWindow, "-")
	opens, errFrom := time.Parse("15:04", from)
	closes, errUntil := time.Parse("15:04", until)
	if errFrom != nil || errUntil != nil {
		return guard.Pass
	}
	sinceMidnight := func(t time.Time) time.Duration { return t.Sub(t.Truncate(resource.Day)) }
	ahead := func(a, b time.Time) time.Duration {
		return (sinceMidnight(b) - sinceMidnight(a) + resource.Day) % resource.Day
	}
	if ahead(opens, f.Now) < ahead(opens, closes) {
		return guard.WaitUntil(f.Now.Add(ahead(f.Now, closes)), "its backup window is open until %s UTC", until)
	}
	return guard.Pass
}

func validStorage(f facts) casefile.Verdict {
	from, to := f.DB.Spec.Storage, f.target().Storage
	switch err := f.DB.checkStorage(to); {
	case err != nil:
		return guard.Refuse("%v", err)
	case f.DB.lowersBelow(to, f.Terms().Floor):
		return guard.Refuse("%s is below the policy's floor; choose another target or lower the floor", to)
	case to.Size > from.Size && !f.asked():
		return guard.Refuse("storage never shrinks, so it is grown only when a Remediate event names the size")
	case mayRestart(from, to):
		return f.Ask("a change from %s to %s can restart the database", from.Type, to.Type)
	}
	return guard.Pass
}

func neverSlower(f facts) casefile.Verdict {
	to := f.target().Storage
	switch slower := f.DB.Engine.slower(to, f.DB.Spec.Storage); {
	case slower == "" || f.Undoing() || f.Case.Action == settings.StepDown:
		return guard.Pass
	case f.asked():
		return f.Ask("%s is slower: it %s", to, slower)
	default:
		return guard.Refuse("%s is slower: it %s", to, slower)
	}
}

// storageChanges are the times of all that count against RDS's allowance, the oldest first.
func (f facts) storageChanges() []time.Time {
	var ours []time.Time
	for _, change := range f.Record.Changes {
		if change.Before.Database.Storage != change.After.Database.Storage {
			ours = append(ours, change.At)
		}
	}
	within := func(times []time.Time) []time.Time { return casefile.Within(times, f.Now, resource.Day+changeMargin) }
	made := slices.Concat(within(f.DB.Autoscaled), within(ours))
	for _, at := range within(f.DB.Modified) {
		// RDS's event of one of our changes comes shortly before we record it.
		if !slices.ContainsFunc(ours, func(own time.Time) bool { return own.Sub(at).Abs() < guard.LongRetry }) {
			made = append(made, at)
		}
	}
	slices.SortFunc(made, time.Time.Compare)
	return made
}

// changesLeft keeps to RDS's allowance, and leaves the last of it to storage autoscaling, without which a disk fills.
func changesLeft(f facts) casefile.Verdict {
	made := f.storageChanges()
	allowed, kept := ChangesPerDay, ""
	if f.DB.Autoscales() {
		allowed, kept = ChangesPerDay-1, ", of which one is left for storage autoscaling"
	}
	if len(made) < allowed {
		return guard.Pass
	}
	return guard.WaitUntil(made[len(made)-allowed].Add(resource.Day+changeMargin),
		"its storage has been changed %d times in 24 hours, and RDS allows %d%s", len(made), ChangesPerDay, kept)
}

// validClass lets only an undo lower memory, since that returns to what the owner chose, and a reduction that gives
// back what was taken to use a reservation.
func validClass(f facts) casefile.Verdict {
	if f.Undoing() {
		return guard.Pass
	}
	terms := ClassTerms{Floor: f.Terms().Floor, Permits: f.Settings.InstanceTypes.Permits}
	if f.Case.Action.Lowers() {
		terms.KeptMemory = f.DB.keptMemory(f.Record, terms.Floor)
	}
	for _, target := range f.Case.Plan.Targets() {
		class := target.Config.Database.Class
		if why := f.DB.barred(TypeOf(f.DB.Market.Types, class), terms); why != "" {
			return guard.Refuse("%s %s; choose another class, or make the change by hand", class, why)
		}
	}
	return guard.Pass
}

func cooldown(f facts) casefile.Verdict {
	if f.Begun() || f.Undoing() {
		return guard.Pass
	}
	if count := len(casefile.Within(f.Record.Stops, f.Now, week)); count >= flapResizes && !f.Approved() {
		return f.Ask("its class has been changed %d times in %s", count, resource.Span(week))
	}
	if recent := casefile.Within(f.Record.Stops, f.Now, cooldownSpan); len(recent) > 0 {
		return guard.WaitUntil(recent[len(recent)-1].Add(cooldownSpan),
			"its class was changed less than %s ago", resource.Span(cooldownSpan))
	}
	return guard.Pass
}

func licence(f facts) casefile.Verdict {
	moreCores := slices.ContainsFunc(f.Case.Plan.Targets(), func(o casefile.Option) bool {
		return TypeOf(f.DB.Market.Types, o.Config.Database.Class).VCPUs > f.DB.Type.VCPUs
	})
	if moreCores && f.DB.Licence == "bring-your-own-license" {
		return f.Ask("it runs under your own licence, which may not cover more vCPUs")
	}
	return guard.Pass
}

func code(f facts) casefile.Verdict {
	return f.CodeCeiling(guard.ManagedBy(f.Tags, f.Settings.Code),
		"%s manages the database, and its next deployment would restart it to put the class back")
}

func noOtherOutage(f facts) casefile.Verdict {
	for _, id := range slices.Sorted(maps.Keys(f.Fleet.Outages)) {
		if id.Kind() == resource.KindDatabase && f.Fleet.Outages[id].Case != f.Case.ID {
			return guard.WaitUntil(f.Now.Add(guard.LongRetry), "no database is resized until %s is back in service", id)
		}
	}
	return guard.Pass
}
