package sim

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/command"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// play does what a timeline entry says. What cannot be done depends on how the run has gone, so it is a warning.
func (w *World) play(e *scenario.Entry) {
	warn := func(err error) {
		if err != nil {
			text := fmt.Sprintf("the timeline entry at %s had no effect: %v", e.At, err)
			w.warnings = append(w.warnings, Warning{At: w.Now(), Text: text})
		}
	}
	switch {
	case e.Attach != "":
		warn(w.Attach(e.Attach, resource.ID(e.To)))
	case e.Detach != "":
		warn(w.Detach(e.Detach))
	case e.Configure != "":
		config, _ := e.Config() // the scenario's check has read it
		warn(w.Configure(e.Configure, config))
	case e.Delete.Kind().IsStandalone():
		warn(w.DeleteStandalone(e.Delete))
	case e.Delete != "":
		warn(w.Delete(e.Delete))
	case e.Tag != "":
		warn(w.Tag(e.Tag, e.Key, e.Value))
	case e.Untag != "":
		warn(w.Untag(e.Untag, e.Key))
	case e.Launch != nil:
		w.Launch(e.Launch)
	case e.Stop != "":
		warn(w.Stop(e.Stop))
	case e.Start != "":
		warn(w.Start(e.Start))
	case e.Terminate != "":
		warn(w.Terminate(e.Terminate))
	case e.SetType != "":
		w.SetType(e.SetType, resource.TypeName(e.To), warn)
	case e.SetCreditMode != "":
		warn(w.SetCreditMode(e.SetCreditMode, resource.CreditMode(e.To)))
	case e.SetVolume != "":
		warn(w.SetVolume(e.SetVolume, e.VolumeSpec()))
	case e.Interrupt != "":
		warn(w.Interrupt(e.Interrupt))
	case e.Rebalance != "":
		warn(w.RecommendRebalance(e.Rebalance))
	case e.Mute != "":
		w.Mute(e.Mute, time.Duration(e.For))
	case !w.options.Without:
		warn(w.operate(e))
	}
}

// operate plays the entries that need a deployed stack.
func (w *World) operate(e *scenario.Entry) error {
	switch {
	case e.Approve != "":
		return w.answer(command.Approve, e.Approve)
	case e.Reject != "":
		return w.answer(command.Reject, e.Reject)
	case e.Undo != "":
		return w.undo(e.Undo)
	case e.Pause != nil && *e.Pause:
		w.SendCommand(command.Command{Verb: command.Pause})
	case e.Pause != nil:
		w.SendCommand(command.Command{Verb: command.Resume})
	case e.BudgetAlert != "":
		w.Notify(w.BudgetAlert(e.BudgetAlert))
	case e.Settings != nil:
		w.Deploy(e.Settings)
	case e.Event != nil:
		event := w.NewEvent("", "")
		if err := json.Unmarshal(e.Event, &event); err != nil {
			return fmt.Errorf("EventBridge would not take the event: %w", err)
		}
		w.PutEvent(event)
	}
	return nil
}

func (w *World) answer(verb command.Verb, id resource.ID) error {
	cases, err := w.Cases(w.ctx)
	if err != nil {
		return err
	}
	cases = slices.DeleteFunc(cases, func(c *casefile.Case) bool {
		takesOver := verb == command.Reject && c.Stuck(w.Now())
		return c.Resource != id || (c.State != casefile.AwaitingApproval && !takesOver)
	})
	if len(cases) == 0 && verb == command.Reject {
		return fmt.Errorf("nothing on %s awaits approval, or is stuck and can be taken over", id)
	}
	if len(cases) == 0 {
		return fmt.Errorf("nothing on %s awaits approval", id)
	}
	for _, c := range cases {
		w.SendCommand(command.Command{Verb: verb, Case: c.ID, Plan: c.PlanHash()})
	}
	return nil
}

// undo takes back the latest change that is still in place.
func (w *World) undo(id resource.ID) error {
	cases, err := w.Cases(w.ctx)
	if err != nil {
		return err
	}
	cases = slices.DeleteFunc(cases, func(c *casefile.Case) bool {
		inPlace := c.State == casefile.Verifying || c.State == casefile.Resolved || c.State == casefile.Ineffective
		unverified := c.State == casefile.Expired && c.Undoable()
		return c.Resource != id || (!inPlace && !unverified)
	})
	if len(cases) == 0 {
		return fmt.Errorf("%s has no change to undo", id)
	}
	latest := slices.MaxFunc(cases, func(a, b *casefile.Case) int { return a.OpenedAt.Compare(b.OpenedAt) })
	w.SendCommand(command.Command{Verb: command.Undo, Case: latest.ID, Plan: latest.PlanHash()})
	return nil
}
