package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/family/quota/quotaapi"
	"github.com/burstguard/burstguard/shared/internal/input/trigger"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/admin"
	"github.com/burstguard/burstguard/shared/internal/tool/doctor"
)

// doctorResult is doctor's result. It is healthy only if every check was made and none found a problem.
type doctorResult struct {
	stackID
	Healthy bool           `json:"healthy"`
	Checks  []doctor.Check `json:"checks"`
}

func (a *app) doctor() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [--rehearse [RESOURCE…]]",
		Short: "Check the deployment, its rights, alarms, trail and dead letters",
		Long: "Check that the stack can do its job. " +
			"The exit code is 1 if a check finds a problem or cannot be made.\n" +
			"With --rehearse, each function instead tries its calls as dry runs, on the resources or on all\n" +
			"that are enrolled. That changes nothing, and the exit code is 1 on a denial.",
		Example: `  burstguard doctor
  burstguard doctor --send-event --settings burstguard.yaml --json
  burstguard doctor --rehearse i-0123456789abcdef0 asg/web
  burstguard doctor --profiles prod,staging --regions all`,
		Args: rehearsalArgs,
	}
	asJSON := jsonFlag(cmd)
	timeout := durationFlag(cmd, "timeout", eventTimeout, "how long to wait for that event's result")
	loaded := settingsFlag(cmd, "settings `file` that should be the deployed one")
	send := cmd.Flags().Bool("send-event", false, "also send a dry-run event through the whole stack")
	rehearse := cmd.Flags().Bool("rehearse", false, "have each function try its calls under its own role")
	newDoctor := func(conn *connection) *doctor.Doctor {
		d := &doctor.Doctor{Account: a.reader(conn, nil), Admin: conn.admin, Ledger: conn.ledger, Hint: conn.route.hint}
		if cmd.Flags().Changed("settings") {
			d.Expected = *loaded
		}
		return d
	}
	examine := func(ctx context.Context, conn *connection, starting func(string)) (doctorResult, error) {
		d := newDoctor(conn)
		if d.Absent(ctx) {
			return doctorResult{}, noStackError{conn.stack}
		}
		checks := d.Examine(ctx, starting)
		if *send {
			starting("event")
			check := conn.probe(ctx, *timeout)
			check.Name = "event"
			checks = append(checks, check)
		}
		return newDoctorResult(conn, checks), ctx.Err()
	}
	quietly := func(string) {}
	a.online(cmd, func(ctx context.Context, conn *connection, args []string) error {
		if *rehearse {
			return a.rehearseOne(ctx, conn, args, *asJSON)
		}
		result, err := examine(ctx, conn, func(name string) {
			if a.interactive {
				a.tell("Checking %s…", name)
			}
		})
		if _, noStack := errors.AsType[noStackError](err); noStack && *asJSON { // a script expects every check
			return errors.Join(err, report.JSON(a.out, newDoctorResult(conn, newDoctor(conn).Examine(ctx, quietly))))
		}
		if err != nil {
			return err
		}
		return errors.Join(emit(a, *asJSON, result, result.print), result.err())
	})
	a.fanOut(cmd, func(ctx context.Context, f *scope) error {
		if *rehearse {
			return a.rehearseMany(ctx, f, *asJSON)
		}
		all := visit(ctx, f, stacksAtOnce, func(ctx context.Context, conn *connection) (doctorResult, error) {
			return examine(ctx, conn, quietly)
		})
		failures := []error{emitStacks(a, *asJSON, all, doctorResult.print)}
		for _, one := range all {
			if one.err == nil && !one.value.Healthy {
				failures = append(failures, fmt.Errorf("%s: %w", one.place, one.value.err()))
			}
		}
		return errors.Join(failures...)
	})
	return a.withRehearsalPolicy(cmd)
}

func newDoctorResult(conn *connection, checks []doctor.Check) doctorResult {
	result := doctorResult{stackID: conn.stackID(), Checks: checks}
	result.Healthy = result.count(doctor.Problem)+result.count(doctor.Unknown) == 0
	return result
}

func (c doctorResult) err() error {
	if c.Healthy {
		return nil
	}
	return fmt.Errorf("%s, and %s that could not be made",
		report.Count(c.count(doctor.Problem), "problem"), report.Count(c.count(doctor.Unknown), "check"))
}

// probe asks, as a dry run, for one more vCPU of quota. Every account has that quota, so the event opens a case and
// passes through the state machine even with nothing enrolled.
func (conn *connection) probe(ctx context.Context, timeout time.Duration) doctor.Check {
	const service, code = "ec2", "L-1216C47A"
	q, err := quotaapi.New(conn.aws).Quota(ctx, resource.QuotaID(service, code))
	if err != nil {
		return doctor.Unread("the vCPU quota, which the event is about", err)
	}
	began := conn.now()
	detail := fmt.Sprintf(`{"service": %q, "code": %q, "value": %.0f, "dry_run": true}`, service, code, q.Value+1)
	event := admin.ManualEvent{DetailType: trigger.DetailRequestQuota, Detail: detail}
	d, err := conn.deliver(ctx, event, true, timeout)
	switch {
	case errors.Is(err, errTimedOut):
		return doctor.Check{
			Status:  doctor.Problem,
			Summary: err.Error(),
			Next:    "mend the other checks; then read /aws/lambda/" + conn.stack.Name + "-triage and -quota",
		}
	case err != nil:
		return doctor.Unread("the dry-run event", err)
	case d.Case == nil:
		return doctor.Check{
			Status:  doctor.Unknown,
			Summary: "it reached triage and went no further: " + d.Answer,
			Next:    "mend that cause, and send it again",
		}
	case d.Case.Unsent():
		return doctor.Check{
			Status:  doctor.Problem,
			Summary: fmt.Sprintf("case %s ran, but its notice or audit entry could not be written", d.Case.ID),
			Next:    "read /aws/lambda/" + conn.stack.Name + "-quota",
		}
	}
	summary := fmt.Sprintf("a dry run passed the bus, triage and the state machine in %.0f s, "+
		"and case %s sent its notice", conn.now().Sub(began).Seconds(), d.Case.ID)
	return doctor.Check{Status: doctor.Fine, Summary: summary}
}

func (c doctorResult) count(status doctor.Status) int {
	return len(filter(c.Checks, func(check doctor.Check) bool { return check.Status == status }))
}

func (c doctorResult) print(p *report.Printer) {
	styles := map[doctor.Status]report.Style{
		doctor.Warning: report.Wary,
		doctor.Unknown: report.Wary,
		doctor.Problem: report.Bad,
	}
	p.Heading("%s", c.title())
	table := report.NewTable("CHECK", "STATUS", "FOUND")
	for _, check := range c.Checks {
		table.Add(styles[check.Status], check.Name, string(check.Status), check.Summary)
		if check.Next != "" {
			table.Add(report.Plain, "", "", "Next: "+check.Next)
		}
	}
	p.Table(table)
}
