package cli

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/input/textfile"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
	"github.com/burstguard/burstguard/shared/internal/tool/iac/cloudformation"
	"github.com/burstguard/burstguard/shared/internal/tool/iac/terraform"
	"github.com/burstguard/burstguard/shared/internal/tool/iac/tfsource"
)

const howToMakeTemplate = "a deployed stack's template comes from: " +
	"aws cloudformation get-template --stack-name NAME --query TemplateBody"

// deploymentFlags say what a plan or a template does not say of itself.
type deploymentFlags struct {
	dir, before, region string
	parameters          []string
	parametersFile      string
}

// readDeployment tells Terraform from CloudFormation by the content, and reports whether it was a template.
func (a *app) readDeployment(path string, flags deploymentFlags) (d iac.Deployment, template bool, err error) {
	var data []byte
	info, statErr := os.Stat(path)
	switch {
	case path == "-":
		data, err = iac.ReadAll(a.stdin, terraform.MaxMiB)
	case statErr == nil && info.Size() > terraform.MaxMiB<<20 && hasTemplateExtension(path):
		// Left unread, it goes to the reader of templates, which refuses it by its size.
	case statErr == nil && info.IsDir():
		if !cloudformation.IsAssembly(path) {
			err = errors.New("this folder is not the output of `cdk synth`; name the cdk.out that it writes, " +
				"or a template")
		}
	default:
		data, err = iac.ReadFile(path, terraform.MaxMiB)
	}
	if err != nil {
		return d, false, &textfile.Error{File: path, Err: fmt.Errorf("%w; for Terraform, %s", err, terraform.HowToMake)}
	}
	unread := data == nil && path != "-"
	if template = unread || isTemplate(path, data); template {
		d, err = readTemplate(path, data, flags)
	} else {
		d, err = a.readPlan(path, data, flags)
	}
	relative := map[string]string{"": ""}
	for i := range d.Resources {
		file := &d.Resources[i].Source.File
		if _, known := relative[*file]; !known {
			relative[*file] = inRepository(*file)
		}
		*file = relative[*file]
	}
	return d, template, err
}

func isTemplate(path string, data []byte) bool {
	if len(data) <= cloudformation.MaxBytes && cloudformation.IsTemplate(data) {
		return true
	}
	// One that is too large to parse is told by its keys, so that the error is about templates.
	tooLarge := len(data) > cloudformation.MaxBytes && bytes.Contains(data, []byte(`"Resources"`))
	return !terraform.Recognizes(data) && (hasTemplateExtension(path) || tooLarge)
}

func hasTemplateExtension(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".template"}, strings.ToLower(filepath.Ext(path)))
}

func readTemplate(path string, data []byte, flags deploymentFlags) (d iac.Deployment, err error) {
	options := cloudformation.Options{Region: flags.region, Before: flags.before, Parameters: map[string]string{}}
	if flags.parametersFile != "" {
		given, err := cloudformation.ReadParameters(flags.parametersFile)
		if err != nil {
			return d, inputError{err}
		}
		maps.Copy(options.Parameters, given)
	}
	for _, pair := range flags.parameters {
		name, value, found := strings.Cut(pair, "=")
		if !found {
			return d, badInput("--parameter takes NAME=VALUE") // the text may be a secret
		}
		options.Parameters[name] = value
	}
	if data == nil {
		d, err = cloudformation.Read(path, options)
	} else {
		d, err = cloudformation.ReadBytes(path, data, options)
	}
	if err == nil {
		return d, nil
	}
	if _, notText := textfile.Decode(data, terraform.MaxMiB); data != nil && notText != nil {
		return d, badInput("%s is not text, so it is no template; %s", path, howToMakeTemplate)
	}
	return d, inputError{err}
}

func (a *app) readPlan(path string, data []byte, flags deploymentFlags) (iac.Deployment, error) {
	d, err := terraform.Parse(data)
	if err != nil {
		return d, &textfile.Error{File: path, Err: err}
	}
	if flags.before != "" || flags.parametersFile != "" || len(flags.parameters) > 0 {
		return d, badInput("--before, --parameter and --parameters are for templates; a plan already has those values")
	}
	source, err := a.sourceOfPlan(path, flags.dir)
	if err != nil || source == nil {
		return d, err
	}
	for i := range d.Resources {
		r := &d.Resources[i]
		r.Source, r.Silenced = source.Locate(r.Address), source.Silenced(r.Address)
	}
	return d, nil
}

// sourceOfPlan returns nil if no folder is named and none is found.
func (a *app) sourceOfPlan(plan, dir string) (*tfsource.Source, error) {
	if dir != "" {
		source, err := tfsource.Load(dir)
		if err != nil {
			return nil, badInput("--dir: %w", err)
		}
		return source, nil
	}
	for _, guess := range distinct([]string{filepath.Dir(plan), "."}) {
		source, err := tfsource.Load(guess)
		if err == nil {
			return source, nil
		}
		if !errors.Is(err, tfsource.ErrNoSource) {
			a.warn("going on without the lines and comments of the source in %s: %v", guess, err)
		}
	}
	return nil, nil
}

// inRepository spells a path from the root of its git repository, or else from the current folder if it is below that.
func inRepository(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil || path == "-" {
		return path
	}
	root, _ := os.Getwd() // without it, the path stays as it is
	for dir := filepath.Dir(absolute); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			root = dir
			break
		}
	}
	if relative, err := filepath.Rel(root, absolute); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return path
}
