package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/settings"
)

// stackStatus is what holds a stack back and what it has under way.
type stackStatus struct {
	stackID
	// The halts are null unless they are in force.
	Paused      *casefile.Halt `json:"paused"`
	Breaker     *casefile.Halt `json:"breaker"`
	Storm       *casefile.Halt `json:"storm"`
	BudgetAlert *casefile.Halt `json:"budget_alert"`
	SweepHalted *casefile.Halt `json:"sweep_halted"`
	// Outages are the resources that burstguard has not brought back, by id. They hold back every drain and stop.
	Outages map[resource.ID]casefile.Outage `json:"outages,omitempty"`
	// BudgetUSD is known only from a settings file, since the ledger does not hold it.
	BudgetUSD       *resource.USD `json:"budget_usd,omitempty"`
	BudgetUsedUSD   resource.USD  `json:"budget_used_usd"`
	PolicyBudgets   policyBudgets `json:"policy_budgets,omitempty"`
	ChangesLastHour int           `json:"changes_last_hour"`
	Open            []openCase    `json:"open"`
	// Patrol is left out while each round does all its work itself, and in time.
	Patrol *patrolStatus `json:"patrol,omitempty"`

	// names are the Name tags of the resources that have a case.
	names map[resource.ID]string
	route route
}

type openCase struct {
	ID       casefile.ID     `json:"id"`
	Resource resource.ID     `json:"resource"`
	Name     string          `json:"name,omitempty"`
	Action   settings.Action `json:"action"`
	State    casefile.State  `json:"state"`
	Reason   string          `json:"reason"`
	Since    time.Time       `json:"since"`
	// DownSince is set from a stop until the instance is seen to be healthy again.
	DownSince time.Time          `json:"down_since,omitzero"`
	Drained   []resource.Target  `json:"drained"`
	BlockedBy []casefile.Verdict `json:"blocked_by"`

	title string
}

func (a *app) status() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what is paused, stopped, drained, waiting or blocked, and why",
		Example: `  burstguard status
  burstguard status --settings burstguard.yaml --json
  burstguard status --profiles prod,staging --regions all`,
		Args: cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	loaded := settingsFlag(cmd, "the stack's settings `file`, to show the budget's limit")
	read := func(ctx context.Context, conn *connection) (*stackStatus, error) {
		s, err := conn.status(ctx)
		if err == nil && cmd.Flags().Changed("settings") {
			s.BudgetUSD = new(resource.USD((*loaded).Limits.MonthlyUSD))
			s.PolicyBudgets.addLimits(*loaded)
		}
		return s, err
	}
	a.online(cmd, func(ctx context.Context, conn *connection, _ []string) error {
		s, err := read(ctx, conn)
		if err != nil {
			return err
		}
		return emit(a, *asJSON, s, s.print)
	})
	return a.fanOut(cmd, func(ctx context.Context, f *scope) error {
		return emitStacks(a, *asJSON, visit(ctx, f, stacksAtOnce, read), (*stackStatus).print)
	})
}

func (conn *connection) status(ctx context.Context) (*stackStatus, error) {
	fleet, err := conn.ledger.Fleet(ctx)
	if err != nil {
		return nil, err
	}
	cases, err := conn.ledger.OpenCases(ctx)
	if err != nil {
		return nil, err
	}
	s := &stackStatus{
		stackID:         conn.stackID(),
		Paused:          fleet.Paused,
		Breaker:         fleet.Tripped,
		Storm:           fleet.Storm,
		SweepHalted:     fleet.SweepHalted,
		Outages:         fleet.Outages,
		BudgetUsedUSD:   fleet.UsedUSD(conn.now()),
		PolicyBudgets:   usedByPolicies(fleet, conn.now()),
		ChangesLastHour: len(casefile.Within(fleet.Begun, conn.now(), time.Hour)),
		Open:            []openCase{},
		names:           map[resource.ID]string{},
		route:           conn.route,
	}
	s.BudgetAlert, _ = fleet.BudgetHold(conn.now())
	for _, c := range cases {
		s.names[c.Resource] = cmp.Or(c.Tags["Name"], s.names[c.Resource])
		s.Open = append(s.Open, newOpenCase(c))
	}
	for id, outage := range s.Outages {
		if s.names[id] != "" || outage.Case == "" {
			continue
		}
		if c, err := conn.ledger.Case(ctx, outage.Case); err == nil { // the id will do without a name
			s.names[id] = c.Tags["Name"]
		}
	}
	s.Patrol, err = conn.patrolStatus(ctx, fleet.Rounds)
	return s, err
}

func newOpenCase(c *casefile.Case) openCase {
	open := openCase{
		ID: c.ID, Resource: c.Resource, Action: c.Action, State: c.State, Reason: c.Reason, Since: c.EnteredAt(),
		Name: c.Tags["Name"], title: report.CaseTitle(c),
		Drained: append([]resource.Target{}, c.Progress.Drained...), BlockedBy: []casefile.Verdict{},
	}
	if c.Progress.DowntimeSeconds == 0 && c.State != casefile.Verifying && c.Progress.BackAt.IsZero() {
		open.DownSince = c.Progress.DownAt
	}
	for _, verdict := range c.Verdicts {
		if runner.NotBegun(c) && verdict.Ruling != casefile.Pass {
			open.BlockedBy = append(open.BlockedBy, verdict)
		}
	}
	return open
}

func (s *stackStatus) print(p *report.Printer) {
	p.Heading("%s", s.title())
	s.printHalts(p)
	limit := ""
	if s.BudgetUSD != nil {
		limit = fmt.Sprintf(" of %s", *s.BudgetUSD)
	}
	p.Field("Budget", "%s%s a month is held by fixes in place", s.BudgetUsedUSD, limit)
	s.PolicyBudgets.print(p)
	p.Field("Last hour", "%s begun", report.Count(s.ChangesLastHour, "change"))
	s.Patrol.print(p)
	p.Field("Open", "%s", report.Count(len(s.Open), "case"))
	for _, c := range s.Open {
		c.print(p, s.route)
	}
}

func (s *stackStatus) printHalts(p *report.Printer) {
	halt := func(label string, h *casefile.Halt, otherwise, effect string) {
		if h == nil {
			p.Field(label, "%s", otherwise)
			return
		}
		text := "since " + p.Clock(h.At)
		if h.By != "" {
			text += " by " + h.By
		}
		if h.Reason != "" {
			text += ": " + h.Reason
		}
		p.Field(label, "%s; %s", text, effect)
	}
	resume := "`" + s.route.hint("burstguard resume") + "`"
	halt("Paused", s.Paused, "no", "only recovery runs until "+resume)
	halt("Breaker", s.Breaker, "not tripped", "it is tripped until "+resume)
	halt("Storm", s.Storm, "no", "stops are held back while so much of the fleet alarms")
	if s.BudgetAlert != nil {
		halt("Over budget", s.BudgetAlert, "", "fixes that add cost wait until the month ends, or "+resume)
	}
	if s.SweepHalted != nil {
		halt("Sweep halt", s.SweepHalted, "",
			"nothing is marked or deleted until "+resume+" with no other halt in force")
	}
	for _, id := range slices.Sorted(maps.Keys(s.Outages)) {
		p.Field("Not back", "%s, out of service since %s", report.Named(id, s.names[id]), p.Clock(s.Outages[id].Since))
	}
}

func (c openCase) printDisruption(p *report.Printer) {
	p.Field("Since", "%s: %s", p.Clock(c.Since), c.Reason)
	if !c.DownSince.IsZero() {
		p.Field("Stopped", "at %s, and not seen healthy since", p.Clock(c.DownSince))
	}
	for _, target := range c.Drained {
		p.Field("Drained", "port %d of %s", target.Port, target.Group)
	}
}

func (c openCase) print(p *report.Printer, r route) {
	p.Heading("Case %s", c.title)
	c.printDisruption(p)
	for _, verdict := range c.BlockedBy {
		until := ""
		if !verdict.Until.IsZero() {
			until = " until " + p.Clock(verdict.Until)
		}
		p.Field("Blocked", "by the %s guard%s: %s", verdict.Rule, until, verdict.Reason)
	}
	if c.State == casefile.AwaitingApproval {
		p.Field("Next", "approve or reject it:")
		p.Code(r.hint("burstguard approve "+string(c.ID)) + "\n" + r.hint("burstguard reject "+string(c.ID)))
	}
}
