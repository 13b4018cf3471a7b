package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/enroll"
	"github.com/burstguard/burstguard/shared/settings"
)

func (a *app) enroll() *cobra.Command {
	request := enroll.Request{Mode: settings.Observe}
	var tags tagFilter
	cmd := &cobra.Command{
		Use:     "enroll (RESOURCE... | --tag KEY=VALUE)",
		Aliases: []string{"enrol"},
		Short:   "Tag instances, volumes or groups for burstguard to watch",
		Long: "Set the tag " + settings.TagMode + ", with your own rights. " +
			"An instance brings its volumes, and a group its launch\n" +
			"template and members. It shows every tag first, and needs no deployed stack.\n" +
			"Without --mode, a resource that is in approve or auto stays so." + enrollHelp,
		Example: `  burstguard enroll i-0123456789abcdef0
  burstguard enroll --tag team=web --tag env=prod --mode approve
  burstguard enroll asg/web vol-0123456789abcdef0 --mode auto --yes
  burstguard enroll i-0123456789abcdef0 --mode off`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 && len(tags) == 0 {
				return fmt.Errorf("enroll needs the id of %s, or asg/NAME, or --tag", diagnosable())
			}
			if len(args) > 0 && len(tags) > 0 {
				return errors.New("give resources or --tag, not both")
			}
			for _, arg := range distinct(args) {
				id, err := resource.ParseID(arg)
				if err != nil {
					return err
				}
				if !enrollable(id.Kind()) {
					choices := resource.OrStandalone("an instance", "a volume", "asg/NAME")
					return fmt.Errorf("%s cannot be enrolled; name %s", id, choices)
				}
				request.IDs = append(request.IDs, id)
			}
			return nil
		},
	}
	asJSON, yes := jsonFlag(cmd), yesFlag(cmd)
	choiceFlag(cmd, &request.Mode, "mode", "the tag's value",
		settings.Observe, settings.Approve, settings.Auto, settings.Off)
	noVolumes := cmd.Flags().Bool("no-volumes", false, "leave the tags of attached volumes as they are")
	tags = tagFlag(cmd, "enrol whatever has this tag")
	dryRun := cmd.Flags().Bool("dry-run", false, "show the preview, and tag nothing")
	loaded := settingsFlag(cmd, "settings `file` whose terraform_tags mark what Terraform manages")
	return a.online(cmd, func(ctx context.Context, conn *connection, _ []string) error {
		request.Volumes, request.MayLower, request.Code = !*noVolumes, cmd.Flags().Changed("mode"), (*loaded).Code
		if len(tags) > 0 {
			request.Matches = tags.matches
		}
		request.Families = a.reader(conn, settings.Default()).Standalone
		items, err := enroll.Plan(ctx, conn.aws, request)
		if errors.Is(err, enroll.ErrNotFound) {
			return badInput("%v (%s, %s), so nothing was tagged", err, conn.stack.Account, conn.stack.Region)
		} else if err != nil {
			return err
		}
		if len(items) == 0 && len(tags) > 0 {
			return badInput("nothing that can be enrolled has %s in account %s, %s; case counts in keys and values",
				tags, conn.stack.Account, conn.stack.Region)
		}
		printEnrolment(report.New(a.stderr, false), conn.stack, items, request.Mode)
		if *dryRun {
			return emit(a, *asJSON, items, func(p *report.Printer) {
				p.Say("This was a dry run, so nothing was tagged.")
			})
		}
		changes := len(filter(items, enroll.Item.Changes))
		if changes > 0 && !*yes {
			if err := a.confirm("tag them"); err != nil {
				return err
			}
		}
		if changes > 0 || *yes {
			if err := enroll.Apply(ctx, conn.aws, conn.admin, items, request); err != nil {
				return fmt.Errorf("%w\nsome tags may have been written; the same command sets the rest", err)
			}
		}
		return emit(a, *asJSON, items, func(p *report.Printer) {
			p.Say("Tagged %s %s=%s, and left %d unchanged.",
				report.Count(changes, "resource"), settings.TagMode, request.Mode, len(items)-changes)
			if request.Mode.Changes() {
				p.Say("The stricter of this tag and the stack's settings wins.")
			}
		})
	})
}

func enrollable(kind resource.Kind) bool {
	inEC2 := []resource.Kind{resource.KindInstance, resource.KindVolume, resource.KindGroup}
	return kind.IsStandalone() || slices.Contains(inEC2, kind)
}
