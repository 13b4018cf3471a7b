package cli

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/tool/capture"
	"github.com/burstguard/burstguard/shared/settings"
)

// enrolment is the --enroll flag: a mode, "tagged" for none, or empty if it was not given.
type enrolment string

const onlyTagged enrolment = "tagged"

func enrollFlag(cmd *cobra.Command) *enrolment {
	e := new(enrolment)
	choiceFlag(cmd, e, "enroll", "simulate untagged resources in this mode, or only those tagged",
		enrolment(settings.Observe), enrolment(settings.Approve), enrolment(settings.Auto), onlyTagged)
	return e
}

func (e enrolment) or(otherwise settings.Mode) settings.Mode {
	switch e {
	case "":
		return otherwise
	case onlyTagged:
		return ""
	}
	return settings.Mode(e)
}

// captured is the result of capture.
type captured struct {
	// Scenario is the file that was written, and empty after a dry run.
	Scenario  string         `json:"scenario"`
	Start     time.Time      `json:"start"`
	End       time.Time      `json:"end"`
	Resources map[string]int `json:"resources"`
	capture.Bill
	Estimated int               `json:"estimated_loads"`
	Unread    []scenario.Unread `json:"unread"`
}

func (a *app) capture() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capture --out DIR [RESOURCE…]",
		Short: "Turn an account into a scenario, to see what burstguard would have done",
		Long: "Write DIR/scenario.yaml and its series from one region, or from the named resources. It only reads,\n" +
			"and needs no deployed stack and no tags. AWS charges $0.01 for each 1,000 metrics that it reads.",
		Example: `  burstguard capture --out fleet
  burstguard simulate fleet/scenario.yaml --compare --html fleet.html
  burstguard capture --out bug --days 3 --anonymise i-0123456789abcdef0 db/orders
  burstguard capture --policy > capture-policy.json`,
	}
	var options capture.Options
	flags := cmd.Flags()
	dir := flags.String("out", "", "`folder` to write to; nothing in it is replaced")
	flags.IntVar(&options.Days, "days", 14, "days of metrics, at most 63")
	flags.BoolVar(&options.Anonymise, "anonymise", false, "replace ids, names and tags, for a bug report")
	flags.BoolVar(&options.Anonymise, "anonymize", false, "")
	_ = flags.MarkHidden("anonymize") // it fails only for a flag that does not exist
	dryRun := flags.Bool("dry-run", false, "list the account and print what its metrics would cost, and write nothing")
	asJSON, enroll := jsonFlag(cmd), enrollFlag(cmd)
	loaded := settingsFlag(cmd, "settings `file` to put in the scenario; if left out, auto mode with a weekly window")
	a.online(cmd, func(ctx context.Context, conn *connection, _ []string) error {
		if flagText(cmd, "settings") != "" {
			options.Settings = *loaded
		}
		if *enroll != "" {
			options.Enroll = new(enroll.or(""))
		}
		if *dryRun {
			*dir = ""
		}
		return a.runCapture(ctx, conn, options, *dir, *asJSON)
	})
	connected := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if *dir == "" && !*dryRun {
			return badInput("capture needs a folder to write to, as in --out fleet")
		}
		if options.Only, err = captureIDs(args); err != nil {
			return err
		}
		if err = capture.CheckDays(options.Days); err == nil && *dir != "" {
			err = capture.CheckFolder(*dir)
		}
		if err == nil {
			err = connected(cmd, args)
		}
		if _, refused := errors.AsType[capture.InputError](err); refused {
			return inputError{err}
		}
		return err
	}
	return a.withPolicy(cmd, "print the read-only IAM policy that a capture needs, and read nothing", capture.Rights)
}

func captureIDs(args []string) ([]resource.ID, error) {
	var ids []resource.ID
	for _, arg := range distinct(args) {
		id, err := resource.ParseID(arg)
		if err != nil {
			return nil, inputError{err}
		}
		if !slices.Contains(capture.Kinds(), id.Kind()) {
			return nil, badInput("%s cannot be captured; name one of these kinds: %s", id, report.Join(capture.Kinds()))
		}
		if id.Kind() == resource.KindDatabase {
			id = resource.DatabaseID(id.DatabaseName())
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// runCapture is a dry run if dir is empty.
func (a *app) runCapture(
	ctx context.Context, conn *connection, options capture.Options, dir string, asJSON bool,
) error {
	var draft *capture.Draft
	if dir != "" {
		var err error
		if draft, err = capture.NewDraft(dir); err != nil {
			return err
		}
		defer draft.Close()
	}
	whose := "account " + conn.stack.Account
	if options.Anonymise {
		whose = "the account"
	}
	a.tell("Capturing %s in %s. Nothing is changed.", whose, conn.stack.Region)
	options.Readers, options.Progress = conn.readers, func(step string) { a.tell("Reading %s…", step) }
	// Whoever waits looks at the context next.
	clock := pace.Clock{Now: conn.now, Sleep: func(ctx context.Context, d time.Duration) { _ = conn.sleep(ctx, d) }}
	c, err := capture.Begin(ctx, capture.Account{AWS: conn.aws, Region: conn.stack.Region, Clock: clock}, options)
	if err != nil {
		return err
	}
	s := c.Scenario()
	result := captured{Start: s.StartTime(), End: s.EndTime(), Bill: c.Bill(), Resources: map[string]int{
		"instance": len(s.Instances), "volume": len(s.Volumes), "group": len(s.Groups),
		"target-group": len(s.TargetGroups), "database": len(s.Databases), "file-system": len(s.FileSystems),
		"reservation": len(s.Reservations), "savings-plan": len(s.SavingsPlans),
	}}
	if draft != nil {
		a.tell("Reading %s will cost at most %s.", report.Count(result.Metrics, "metric"), result.Cost)
		if err = c.Read(ctx); err == nil {
			err = c.Write(ctx, draft)
		}
		if err != nil {
			return err
		}
		result.Scenario = filepath.Join(dir, capture.FileName)
	}
	result.Estimated, result.Unread = c.Estimated(), append([]scenario.Unread{}, s.Capture.Unread...)
	return emit(a, asJSON, result, func(p *report.Printer) { printCaptured(p, result, s, options.Settings == nil) })
}

func printCaptured(p *report.Printer, result captured, s *scenario.Scenario, trial bool) {
	var found []string
	for _, kind := range []string{
		"instance", "volume", "group", "target-group", "database", "file-system", "reservation", "savings-plan",
	} {
		if count := result.Resources[kind]; count > 0 {
			found = append(found, report.Count(count, strings.ReplaceAll(kind, "-", " ")))
		}
	}
	if len(found) == 0 {
		found = []string{"nothing; check --region and --profile"}
	}
	did := "Captured"
	if result.Scenario == "" {
		did = "Would capture"
	}
	p.Heading("%s %s from %s", did, s.Duration, p.Clock(result.Start))
	p.Field("Resources", "%s", strings.Join(found, ", "))
	p.Field("Reads", "%s, for at most %s", report.Count(result.Metrics, "metric"), result.Cost)
	if result.Estimated > 0 {
		p.Field("Estimated", "a limit hid a part of %s, which is estimated and marked so",
			report.Count(result.Estimated, "load"))
	}
	if trial {
		p.Field("Settings", "auto mode, with stops on Sundays from 02:00 to 04:00 UTC; --settings gives your own")
	}
	p.Field("Enrolled", "%s", enrolledText(s))
	printUnread(p, result.Unread)
	if result.Scenario != "" {
		p.Gap()
		p.Field("Next", "see what burstguard would have done:")
		p.Code("burstguard simulate " + shellWord(result.Scenario) + " --compare")
	}
}

func enrolledText(s *scenario.Scenario) string {
	if s.Enroll == "" {
		return "only what has a burstguard:mode tag; --enroll auto adds the rest"
	}
	return "everything, as if tagged " + string(s.Enroll) + " unless it has a mode tag of its own"
}

func printUnread(p *report.Printer, unread []scenario.Unread) {
	const most = 20
	if len(unread) == 0 {
		return
	}
	p.Heading("Not captured")
	for _, u := range unread[:min(len(unread), most)] {
		p.Say("%s: %s", u.What, u.Cause)
	}
	if len(unread) > most {
		p.Say("The scenario lists %d more, under capture.unread.", len(unread)-most)
	}
}
