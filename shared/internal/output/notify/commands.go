package notify

import (
	"regexp"
	"strings"
	"sync"

	"github.com/burstguard/burstguard/shared/settings"
)

// The parts of a command line in a notice. Nothing that they match can be markup, or mean anything to a shell.
const (
	caseID     = `\d{8}-[0-9a-f]+`
	resourceID = `[a-z]+-[0-9a-f]{8,17}|[a-z]+/[\w.-]*\w`
	flagValue  = `[A-Za-z0-9](?:[\w/=:,.-]*\w)?`
	flag       = `--(?:yes|json)\b|--[a-z][a-z-]*(?: ` + flagValue + `)?`
	argument   = `(?: (?:` + caseID + `|` + resourceID + `|` + flag + `))`

	ownCommand = `burstguard (?:approve|reject|undo|show|restore|explain|enroll)` + argument + `+` +
		`|burstguard (?:status|cases|pause|resume|scan|report|doctor|audit)\b` + argument + `*`
	awsCommand = `\baws [a-z0-9]+ (?:wait )?[a-z]+(?:-[a-z]+)+(?: (?:` + flag + `))+`
)

var (
	anyCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(ownCommand + `|` + awsCommand) })
	// quotedCommand also takes the quotes that inert has made of a command's backticks.
	quotedCommand = sync.OnceValue(func() *regexp.Regexp {
		command := anyCommand().String()
		return regexp.MustCompile(`'(` + command + `)'|(` + command + `)`)
	})
)

// mayHaveCommand spares most text the expressions, which are slow.
func mayHaveCommand(text string) bool {
	return strings.Contains(text, "burstguard ") || strings.Contains(text, "aws ")
}

func hasCommand(text string) bool { return mayHaveCommand(text) && anyCommand().MatchString(text) }

// completeCommands adds the flags without which a command would reach the reader's own default region or stack.
func completeCommands(text string, stack settings.Stack) string {
	if !mayHaveCommand(text) {
		return text
	}
	return anyCommand().ReplaceAllStringFunc(text, func(command string) string {
		if !strings.Contains(command, " --region") {
			command += " --region " + stack.Region
		}
		needsStack := strings.HasPrefix(command, "burstguard ") && stack.Name != settings.DefaultName
		if needsStack && !strings.Contains(command, " --stack ") {
			command += " --stack " + stack.Name
		}
		return command
	})
}

// commandsAsCode makes each command in inert text one piece of code, which chat lets people copy whole.
func commandsAsCode(text string) string {
	if !mayHaveCommand(text) {
		return text
	}
	return quotedCommand().ReplaceAllString(text, "`$1$2`")
}
