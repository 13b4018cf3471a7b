package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/internal/reference"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Name() == "help" || cmd.Name() == "completion" {
			return
		}
		if !strings.Contains(cmd.Example, cmd.CommandPath()+" ") && !strings.Contains(cmd.Example+"\n", cmd.CommandPath()+"\n") {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit((&app{}).root())
}

func TestTheReferenceHasEveryCommand(t *testing.T) {
	root := (&app{}).root()
	var text string
	for _, group := range root.Groups() {
		text += "\n" + group.Title + "\n\n"
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				text += synopses(cmd)
			}
		}
	}
	reference.Keep(t, "command-line.md", "commands", text)
}

var flagInUsage = regexp.MustCompile(`(?m)^ {2}(?:-\w, | {4})(--[\w-]+)`)

// synopses has a line for a command, or for each of its subcommands.
func synopses(cmd *cobra.Command) (text string) {
	for _, sub := range cmd.Commands() {
		text += synopses(sub)
	}
	if cmd.HasSubCommands() || cmd.Hidden {
		return text
	}
	describedOnce := strings.Fields("--json --profile --region --stack --profiles --accounts --role --external-id")
	use := strings.TrimPrefix(cmd.Parent().CommandPath()+" "+cmd.Use, "burstguard ")
	var flags []string
	for _, match := range flagInUsage.FindAllStringSubmatch(cmd.LocalFlags().FlagUsages(), -1) {
		if flag := match[1]; !slices.Contains(describedOnce, flag) && !strings.Contains(use, flag) {
			flags = append(flags, flag)
		}
	}
	text = fmt.Sprintf("- **`%s`**: %s.", use, cmd.Short)
	if len(flags) > 0 {
		text += " `" + strings.Join(flags, " ") + "`"
	}
	return text + "\n"
}
