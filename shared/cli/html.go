package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/html"
	"github.com/burstguard/burstguard/shared/internal/output/report"
)

// pageFile is the --html flag. It is checked as it is parsed, so that a typo wastes no run and overwrites no file.
type pageFile string

func htmlFlag(cmd *cobra.Command) *pageFile {
	file := new(pageFile)
	cmd.Flags().Var(file, "html", "also write a self-contained page of charts to this `file`")
	return file
}

func (f *pageFile) String() string { return string(*f) }
func (f *pageFile) Type() string   { return "file" }
func (f *pageFile) wanted() bool   { return *f != "" }

func (f *pageFile) Set(path string) error {
	existing, err := os.Stat(path)
	folder, errFolder := os.Stat(filepath.Dir(path))
	isPage := strings.HasPrefix(strings.ToLower(filepath.Ext(path)), ".htm")
	switch {
	case path == "" || strings.HasPrefix(path, "-"):
		return errors.New("name the file to write, as in --html page.html")
	case err == nil && existing.IsDir():
		return errors.New("that is a folder; name a file in it")
	case errFolder != nil || !folder.IsDir():
		return fmt.Errorf("there is no folder %s", filepath.Dir(path))
	case err == nil && existing.Size() > 0 && !isPage:
		return errors.New("that file exists and its name does not end in .html, so it is not replaced")
	}
	*f = pageFile(path)
	return nil
}

// emitWithPage is emit, and also writes the --html page. The page comes first, since a closed pipe ends the process.
func emitWithPage[T any](
	a *app, asJSON bool, value T, text func(*report.Printer), file *pageFile, draw func() html.Page,
) error {
	if !file.wanted() {
		return emit(a, asJSON, value, text)
	}
	page, err := draw().HTML()
	if err == nil {
		err = os.WriteFile(file.String(), page, 0o666)
	}
	if err != nil {
		return errors.Join(emit(a, asJSON, value, text), fmt.Errorf("writing the page: %w", err))
	}
	defer a.tell("Wrote %s", file)
	return emit(a, asJSON, value, text)
}

// mostCharted keeps the page of a large fleet quick to open.
const mostCharted = 25

// titled is a resource's id, after its name if it has one.
func titled(id resource.ID, tags resource.Tags) string {
	if name := tags["Name"]; name != "" {
		return fmt.Sprintf("%s (%s)", name, id)
	}
	return string(id)
}

func priceFigure(plan casefile.Plan) html.Figure {
	price := plan.After.Price() + " a month"
	if plan.Assumes != "" {
		price += fmt.Sprintf(" %s and at most %s", plan.Assumes, plan.After.TrueWorstUSD())
	}
	return html.Figure{
		Value: plan.After.Config.String(),
		Label: fmt.Sprintf("%s, against %s before", price, plan.Before.Price()),
	}
}
