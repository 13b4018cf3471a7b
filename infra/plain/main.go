// Command plain writes burstguard as CloudFormation templates that need no CDK, with the function zips that they
// name, for StackSets and Terraform. docs/guides/organisation.md says how to deploy them.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"

	"github.com/burstguard/burstguard/infra/burstguard"
	"github.com/burstguard/burstguard/infra/internal/run"
	"github.com/burstguard/burstguard/shared/settings"
)

type options struct {
	settings, name, binaries, out string
}

func main() {
	var o options
	flag.StringVar(&o.settings, "settings", "", "the settings file (default "+settings.FileName+", if it exists)")
	flag.StringVar(&o.name, "name", "", "starts the name of each resource (default "+settings.DefaultName+")")
	flag.StringVar(&o.binaries, "binaries", "", "a directory of prebuilt functions (default: compile them)")
	flag.StringVar(&o.out, "out", "dist", "the directory to write to")
	flag.Parse()
	if flag.NArg() > 0 {
		run.Exit(run.BadInput{Err: fmt.Errorf("%q is not a flag; name the settings with -settings", flag.Arg(0))})
	}
	run.Exit(write(o))
}

func write(o options) error {
	loaded, err := run.Settings(o.settings)
	props := burstguard.Props{Settings: loaded, Name: cmp.Or(o.name, settings.DefaultName), Binaries: o.binaries}
	if err := cmp.Or(err, props.Validate()); err != nil {
		return run.BadInput{Err: err}
	}
	for _, warning := range cmp.Or(loaded, settings.Default()).Warnings() { // no CDK CLI is here to show them
		fmt.Fprintln(os.Stderr, "warning:", warning)
	}
	assembly, err := os.MkdirTemp("", "burstguard-plain")
	if err != nil {
		return err
	}
	defer os.RemoveAll(assembly)

	app := awscdk.NewApp(&awscdk.AppProps{
		Outdir:             &assembly,
		AnalyticsReporting: new(false),
		Context:            &map[string]any{"@aws-cdk/core:validateAgainstDefaultRules": true},
	})
	member := newStack(app, "burstguard", run.Description)
	if err := addMember(member, props, o.out); err != nil {
		return err
	}
	hub := newStack(app, "hub", "burstguard: the code bucket and central event bus of an organisation, in one region")
	addHub(hub)
	scanRole := newStack(app, "scan-role", "burstguard: the role that the command line assumes in each account")
	addScanRole(scanRole, props.Name)
	if err := run.Synth(app); err != nil {
		return err
	}
	for _, stack := range []awscdk.Stack{member, hub, scanRole} {
		if err := copyTemplate(stack, assembly, o.out); err != nil {
			return err
		}
	}
	return nil
}

// newStack has a synthesizer that refuses assets, so nothing in the template can depend on a CDK bootstrap.
func newStack(app awscdk.App, id, description string) awscdk.Stack {
	stack := awscdk.NewStack(app, &id, &awscdk.StackProps{
		Description: &description,
		Synthesizer: awscdk.NewBootstraplessSynthesizer(nil),
	})
	awscdk.Aspects_Of(stack).Add(cdknag.NewAwsSolutionsChecks(nil), nil)
	return stack
}

// copyTemplate fails on an error annotation, such as cdk-nag's, as the CDK command line would.
func copyTemplate(stack awscdk.Stack, assembly, out string) error {
	var findings []error
	for _, child := range *stack.Node().FindAll(constructs.ConstructOrder_PREORDER) {
		for _, entry := range *child.Node().Metadata() {
			if *entry.Type == "aws:cdk:error" {
				findings = append(findings, fmt.Errorf("%s: %v", *child.Node().Path(), entry.Data))
			}
		}
	}
	template, err := os.ReadFile(filepath.Join(assembly, *stack.TemplateFile()))
	if err := errors.Join(append(findings, err)...); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, *stack.TemplateFile()), template, 0o644)
}
