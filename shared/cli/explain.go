package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/html"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/settings"
)

// explanation is the diagnosis of an instance and its volumes, and the answer to each finding that calls for one.
type explanation struct {
	Resource resource.ID        `json:"resource"`
	Time     time.Time          `json:"time"`
	Summary  string             `json:"summary"`
	Findings []casefile.Finding `json:"findings"`
	Plans    []proposal         `json:"plans"`
	// Group is set for a member of an Auto Scaling group, and for its volumes.
	Group *membership `json:"group,omitempty"`
	// Applications are left out unless a tag or a policy names the application's own metric.
	Applications []applicationEffect `json:"applications,omitempty"`

	measured html.Measurement
}

type proposal struct {
	Resource resource.ID    `json:"resource"`
	Limit    settings.Limit `json:"limit"`
	// Ready is false while a stack would keep watching.
	Ready bool `json:"ready"`
	// Template says what the plan of a group's member means for the launch template.
	Template string `json:"template,omitempty"`
	casefile.Plan
}

// diagnosable lists, for messages, the kinds of resource that have limits.
func diagnosable() string { return resource.OrStandalone("an instance", "a volume") }

func (a *app) explain() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain RESOURCE",
		Short: "Name the limit that binds a resource, and price the fixes",
		Long: "Diagnose " + diagnosable() + " from its CloudWatch metrics,\n" +
			"and plan the cheapest fix for each limit that binds. An instance is read with all its volumes.\n" +
			"It only reads, and needs no deployed stack and no tag.",
		Example: `  burstguard explain i-0123456789abcdef0 --html limits.html
  burstguard explain vol-0123456789abcdef0 --profile prod --region eu-west-1 --json`,
		Args: cobra.MatchAll(oneArg("a resource id"), func(_ *cobra.Command, args []string) error {
			id, err := resource.ParseID(args[0])
			switch id.Kind() {
			case resource.KindGroup:
				return fmt.Errorf("%s is a group; name one of its members", id)
			case resource.KindQuota:
				return fmt.Errorf("%s is a quota; use scan or quota plan", id)
			case resource.KindSnapshot, resource.KindImage, resource.KindAddress, resource.KindInterface:
				return fmt.Errorf("%s has no limits to diagnose; name %s", id, diagnosable())
			}
			return err
		}),
	}
	asJSON, page := jsonFlag(cmd), htmlFlag(cmd)
	loaded := settingsFlag(cmd, "settings `file` to plan under; the defaults if left out")
	return a.online(cmd, func(ctx context.Context, conn *connection, args []string) error {
		e, err := a.examine(ctx, conn, *loaded, resource.ID(args[0]))
		if errors.Is(err, observe.ErrGone) {
			return fmt.Errorf("%w in account %s and region %s; check --region and --profile",
				err, conn.stack.Account, conn.stack.Region)
		} else if err != nil {
			return err
		}
		return emitWithPage(a, *asJSON, e, e.print, page, e.page)
	})
}

func (a *app) examine(
	ctx context.Context, conn *connection, s *settings.Settings, id resource.ID,
) (*explanation, error) {
	account := a.reader(conn, s)
	in, err := a.measure(ctx, conn, account, id)
	if err != nil {
		return nil, err
	}
	e := &explanation{
		Resource: id,
		Time:     in.Now,
		Summary:  in.Diagnosis.Summary(),
		Findings: in.Diagnosis.Findings(),
		Plans:    []proposal{},
		Group:    a.membershipOf(ctx, account, in.Instance),
		measured: html.Measurement{Observation: in.Observation, Diagnosis: in.Diagnosis},
	}
	e.addApplications(ctx, account.Account)
	for _, reading := range in.Diagnosis {
		if !reading.Actionable() {
			continue
		}
		if err := in.LoadPricing(ctx); err != nil {
			return nil, err
		}
		result := in.Plan(reading)
		proposed := proposal{Resource: reading.Resource, Limit: reading.Limit, Ready: result.Ready, Plan: result.Plan}
		if e.Group != nil {
			e.Group.addTemplate(&proposed, in.Input)
		} else {
			in.Family.AddEdits(&proposed.Plan, in.Input, reading.Resource)
		}
		e.Plans = append(e.Plans, proposed)
	}
	return e, nil
}

func (e *explanation) print(p *report.Printer) {
	p.Heading("%s at %s", report.Named(e.Resource, e.measured.Tags(e.Resource)["Name"]), p.Clock(e.Time))
	p.Say("%s", e.Summary)
	if e.Group != nil {
		e.Group.print(p)
	}
	e.printApplications(p)
	p.Heading("Limits, the most pressing first")
	p.Findings(e.Findings)
	for _, f := range e.Findings {
		if pressing(f) {
			p.Heading("%s on %s", f.Limit, f.Resource)
			for _, b := range e.measured.Finding(f) {
				b.Print(p)
			}
			e.printAnswer(p, f)
		}
	}
}

func pressing(f casefile.Finding) bool { return f.Actionable() || f.Status == casefile.Draining }

func (e *explanation) printAnswer(p *report.Printer, f casefile.Finding) {
	p.Finding(f)
	for _, proposed := range e.Plans {
		if proposed.Resource == f.Resource && proposed.Limit == f.Limit {
			p.Plan(proposed.Plan)
			if proposed.Template != "" {
				p.Field("Template", "%s", proposed.Template)
			}
			if !proposed.Ready {
				p.Field("For now", "a deployed stack would keep watching, and open no case")
			}
		}
	}
}
