// Package rdschange has the steps that change a database's storage or its class.
package rdschange

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/engine/cover"
	"github.com/burstguard/burstguard/shared/internal/engine/handler"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/family/rds/rdsread"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	stepAwaitStorage casefile.Step = "await-storage"
	stepAwaitClass   casefile.Step = "await-class"
	stepWatchHealth  casefile.Step = "watch-health"
	stepGoBack       casefile.Step = "go-back"
	stepAwaitBack    casefile.Step = "await-back"

	// stalePatience is how long RDS may go on showing a database as available, with its old values, after a change.
	stalePatience = 15 * time.Minute
)

type run struct {
	*runner.Run
	RDS *rdsread.Reader
	// read is what the guards last read in this turn.
	read rds.Surroundings
}

// Operations are the changes that the database function makes.
func Operations() runner.Operations[*run] {
	return runner.Operations[*run]{
		settings.ModifyDatabase: {
			casefile.FirstStep: setStorage, stepAwaitStorage: awaitStorage, runner.StepOptimize: awaitOptimized,
			runner.StepVerify: (*run).Verify,
		},
		settings.ResizeDatabase: {
			casefile.FirstStep: setClass, stepAwaitClass: awaitClass, stepWatchHealth: watchHealth,
			stepGoBack: goBack, stepAwaitBack: awaitBack, runner.StepVerify: (*run).Verify,
		},
	}
}

// NewHandler returns the database function.
func NewHandler(a *observe.Account) handler.Handler {
	cover.Connect(a)
	reader := rdsread.New(a)
	a.Families = append(a.Families, reader)
	script := rehearsal.Standalone(rdsread.New, "RDS", "rds:ModifyDBInstance")
	return rehearsal.Handler(a, script, runner.Runner[*run]{
		Account:    a,
		Operations: Operations(),
		NewChanger: func(r *runner.Run) *run { return &run{Run: r, RDS: reader} },
	}.Handle)
}

// ReadFacts implements runner.Changer.
func (r *run) ReadFacts(facts *guard.Facts) error {
	d, err := r.readWithMarket(r.Case.Resource)
	if err != nil {
		return err
	}
	if r.Case.Stops() { // a change of storage does this before it names its target
		r.followGrowth(d)
	}
	if r.NeedsPricing() && r.Case.Plan.Before.Config.Database.Class == d.Spec.Class {
		facts.Pricing = &guard.Pricing{List: d.Market.Prices.Hourly(d.Type), MovesMade: facts.Fleet.MovesMade}
		if facts.Pricing.Quote, err = r.RDS.Quote(r.Ctx, d, facts.Fleet); err != nil {
			return err
		}
	}
	s := rds.Surroundings{Database: d}
	if s.Maintenance, err = r.RDS.Maintenance(r.Ctx, d); err != nil {
		return err
	}
	if s.BlueGreen, err = r.RDS.BlueGreen(r.Ctx, d); err != nil {
		return err
	}
	if s.ReplicaSet, err = r.readReplicas(d); err != nil {
		return err
	}
	switch {
	case !r.Case.Stops():
		err = r.readStorageHistory(&s)
	case r.Settings.Enables(settings.ResizeDatabase): // the right to read alarms comes with the action
		facts.Health, err = r.ReadHealth(d.Tags())
	}
	r.read = s
	facts.Tags, facts.Config, facts.Resource = d.Tags(), d.Config(), s
	return err
}

func (r *run) readWithMarket(id resource.ID) (rds.Database, error) {
	d, err := r.RDS.Read(r.Ctx, id)
	if err != nil {
		return d, err
	}
	return r.RDS.WithMarket(r.Ctx, d)
}

func (r *run) readReplicas(d rds.Database) ([]rds.Replica, error) {
	var replicas []rds.Replica
	for _, id := range d.Replicas {
		replica, err := r.readWithMarket(id)
		if errors.Is(err, observe.ErrGone) {
			continue
		} else if err != nil {
			return nil, err
		}
		record, err := r.Ledger.Record(r.Ctx, id)
		if err != nil {
			return nil, err
		}
		replicas = append(replicas, rds.Replica{Database: replica, Record: record})
	}
	return replicas, nil
}

// HeldBack implements runner.Changer. Once a change only has to wait, it opens the cases that raise its replicas, which
// pass their own guards.
func (r *run) HeldBack(verdict casefile.Verdict) {
	waitsForReplicas := slices.ContainsFunc(r.Case.Verdicts, func(v casefile.Verdict) bool {
		return v.Rule == rds.ReplicasRule && v.Ruling == casefile.Wait
	})
	if verdict.Ruling != casefile.Wait || !waitsForReplicas || r.Case.DryRun {
		return
	}
	for _, c := range r.read.CatchUps(r.Facts) {
		r.OnSave = append(r.OnSave, func(tx *ledger.Tx) error {
			_, err := runner.Open(r.Account, tx, c)
			return err
		})
	}
}

// current reads the database in mid-change. If it is gone, that ends the case.
func (r *run) current() (d rds.Database, exists bool, err error) {
	d, exists, err = r.RDS.Database(r.Ctx, r.Case.Resource)
	if err == nil && !exists {
		r.Finish(casefile.Expired, "the database was deleted before the change could be verified")
	}
	return d, exists, err
}

// tookEffect reads whether RDS has made or accepted the change that a test looks for.
func (r *run) tookEffect(shows func(rds.Database) bool) func(time.Time) (bool, error) {
	return func(at time.Time) (bool, error) {
		d, exists, err := r.RDS.Database(r.Ctx, r.Case.Resource)
		switch {
		case err != nil || !exists:
			return false, err
		case shows(d):
			return true, nil
		case d.State == rds.Modifying && len(d.Pending.Settings) == 0 && r.Now.Sub(at) < stalePatience:
			return false, errors.New("the database is being modified, and does not yet show whose change that is")
		}
		return false, nil
	}
}

// notMade ends a case whose change RDS accepted, and then put off or dropped.
func (r *run) notMade(d rds.Database, scheduled bool) error {
	if scheduled {
		r.Finish(casefile.Ineffective, fmt.Sprintf(
			"nothing has changed yet: RDS has scheduled the change for its maintenance window, %s UTC",
			d.MaintenanceWindow))
		return nil
	}
	r.Finish(casefile.Failed, fmt.Sprintf("RDS accepted the change, but it is %s; its events say why", d.Spec))
	return nil
}

// poll waits longer as a step goes on.
func (r *run) poll(longest time.Duration) error {
	return r.Wait(min(max(r.TimeInStep()/4, runner.SettleDelay), longest))
}
