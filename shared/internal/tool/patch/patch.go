// Package patch writes fixes back into Terraform and CloudFormation source, as a diff or in place.
package patch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/tool/iac"
	"github.com/burstguard/burstguard/shared/internal/tool/iac/cloudformation"
	"github.com/burstguard/burstguard/shared/internal/tool/iac/terraform"
	"github.com/burstguard/burstguard/shared/internal/tool/iac/tfsource"
)

// Options say where the source is, and what Terraform is given when it runs there.
type Options struct {
	Dir string
	// State is the output of `terraform show -json`. If it is empty, a terraform.tfstate in Dir stands in.
	State    string
	VarFiles []string
	// Environ is the environment, for its TF_VAR_ entries.
	Environ []string
}

// Result is the files as they would be with the fixes, and what is left to a person.
type Result struct {
	Files     []File
	Refusals  []iac.Refusal
	Reminders []iac.Note
}

// Plan works out the new text of each file, and writes nothing. Every error is a fault in the input.
func Plan(opts Options, fixes []iac.Fix) (Result, error) {
	if info, err := os.Stat(opts.Dir); err != nil || !info.IsDir() {
		return Result{}, fmt.Errorf("--dir: %s is not a directory; name the one that holds the source", opts.Dir)
	}
	source, err := tfsource.Load(opts.Dir)
	isTerraform := !errors.Is(err, tfsource.ErrNoSource)
	if err != nil && (isTerraform || opts.State != "") {
		return Result{}, err
	}
	var result Result
	var managed []iac.Fix
	if isTerraform {
		managed, fixes = volumesInState(opts, fixes)
	}
	patch, fixes, err := cloudformation.Patch(opts.Dir, fixes)
	fixes = append(fixes, managed...)
	if err == nil {
		err = result.add(opts.Dir, under(opts.Dir, patch), cloudformation.Reparse)
	}
	if err != nil {
		return Result{}, err
	}
	if !isTerraform {
		result.refuseUnclaimed(opts.Dir, fixes)
		return result, nil
	}
	if len(fixes) == 0 && opts.State == "" {
		return result, nil
	}
	patch, err = patchTerraform(source, opts, fixes)
	if err == nil {
		err = result.add(opts.Dir, patch, tfsource.Reparse)
	}
	return result, err
}

// under turns a patch's paths from dir into paths from the working directory.
func under(dir string, patch iac.Patch) iac.Patch {
	for i, s := range patch.Splices {
		patch.Splices[i].File = filepath.Join(dir, s.File)
	}
	for i, r := range patch.Refusals {
		if r.Source.File != "" {
			patch.Refusals[i].Source.File = filepath.Join(dir, r.Source.File)
		}
	}
	return patch
}

// volumesInState sets apart the volumes that Terraform has attached to an instance of a CloudFormation stack.
func volumesInState(opts Options, fixes []iac.Fix) (managed, others []iac.Fix) {
	onStackInstance := func(fix iac.Fix) bool { return fix.InstanceTags != nil }
	if !slices.ContainsFunc(fixes, onStackInstance) {
		return nil, fixes
	}
	state, _ := readState(opts) // patchTerraform reports a failure, if any fix needs the state
	for _, fix := range fixes {
		same := func(r iac.Resource) bool { return r.ID == fix.Resource }
		if onStackInstance(fix) && slices.ContainsFunc(state.Resources, same) {
			managed = append(managed, fix)
		} else {
			others = append(others, fix)
		}
	}
	return managed, others
}

func readState(opts Options) (iac.Deployment, error) {
	state := opts.State
	if state == "" {
		state = filepath.Join(opts.Dir, "terraform.tfstate")
		if _, err := os.Stat(state); err != nil {
			return iac.Deployment{}, errors.New("only the state tells which block a resource comes from: " +
				"run `terraform show -json > state.json`, and pass --state state.json")
		}
	}
	return terraform.Read(state)
}

func patchTerraform(source *tfsource.Source, opts Options, fixes []iac.Fix) (iac.Patch, error) {
	deployment, err := readState(opts)
	if err != nil {
		return iac.Patch{}, err
	}
	if err := source.SetVariables(opts.Environ, opts.VarFiles); err != nil {
		return iac.Patch{}, err
	}
	return source.Patch(deployment, fixes)
}

func (r *Result) refuseUnclaimed(dir string, fixes []iac.Fix) {
	for _, fix := range fixes {
		r.Refusals = append(r.Refusals, iac.Refusal{
			Resource: fix.Resource, Elsewhere: true,
			Reason:  "it has no tag of a CloudFormation stack, and " + dir + " has no Terraform file",
			Instead: "pass the --dir of the code that manages it, or name only the cases of this code",
		})
	}
}

// add applies a patch in memory. It fails if a file would no longer parse.
func (r *Result) add(dir string, patch iac.Patch, reparse func(path string, text []byte) error) error {
	r.Refusals, r.Reminders = append(r.Refusals, patch.Refusals...), append(r.Reminders, patch.Reminders...)
	files, err := splice(dir, patch.Splices)
	if err != nil {
		return err
	}
	for _, f := range files {
		if err := reparse(f.path, f.After); err != nil {
			return fmt.Errorf("nothing was changed, since a file would not parse after the edit: %w", err)
		}
	}
	r.Files = append(r.Files, files...)
	return nil
}
