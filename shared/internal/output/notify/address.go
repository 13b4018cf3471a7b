package notify

import (
	"fmt"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// leastNameRunes of a name stay in a subject, however much else it has to say.
	leastNameRunes = 20
	// maxLabelRunes keep a name from pushing what is wrong off a phone's screen.
	maxLabelRunes = 60
)

// Label is a name or a tag as a line of a notice has it: of limited length, and never taken for a command.
func Label(text string) string {
	return Verbatim(Clip(strings.TrimSpace(oneLine(text)), maxLabelRunes))
}

// Address makes a notice ready for a reader who has nothing else at hand: it names the resource, says where it is and
// whose, and completes the commands. It is done at sending, so that stored notices of any version get it.
func Address(notice casefile.Notice, stack settings.Stack) casefile.Notice {
	id, labels, text := notice.Resource, notice.Labels, notice.Text
	aboutOne := id != "" && strings.HasPrefix(text, oneLine(string(id)))
	if aboutOne && !hasCommand(text) {
		text += detailsLine(id)
	}
	text = completeCommands(text, stack)
	if !aboutOne && notice.Urgent {
		notice.Text = afterFirstLine(text, whereLine(labels, stack))
		return notice
	}
	if !aboutOne {
		notice.Text = text + "\n" + whereLine(labels, stack)
		return notice
	}
	facts := []string{whereLine(labels, stack)}
	switch {
	case labels.ManagedBy != "":
		facts = append(facts, "Infrastructure code: managed by "+Verbatim(labels.ManagedBy))
	case id.Kind() != resource.KindQuota:
		facts = append(facts, "Infrastructure code: none found")
	}
	notice.Text = named(afterFirstLine(text, facts...), id, Label(labels.Name))
	room := maxSubject - len(stack.Name+": "+notice.Subject+" ()")
	notice.Subject = named(notice.Subject, id, Clip(labels.Name, max(room, leastNameRunes)))
	return notice
}

// detailsLine is the command for a notice that offers no other.
func detailsLine(id resource.ID) string {
	if kind := id.Kind(); kind == resource.KindInstance || kind == resource.KindVolume || kind.IsStandalone() {
		return "\nDetails: burstguard explain " + string(id)
	}
	return "\nDetails: burstguard status"
}

func whereLine(labels casefile.Labels, stack settings.Stack) string {
	var parts []string
	add := func(what, value string) {
		if value != "" {
			parts = append(parts, what+" "+Label(value))
		}
	}
	add("team", labels.Team)
	add("environment", labels.Environment)
	add("account", stack.Account)
	add("region", stack.Region)
	add("group", labels.Group)
	return "Where: " + strings.Join(parts, ", ")
}

// named puts the name before the id with which a text begins.
func named(text string, id resource.ID, name string) string {
	shownID := oneLine(string(id))
	rest, begins := strings.CutPrefix(text, shownID)
	name = strings.TrimSpace(oneLine(name))
	if !begins || name == "" {
		return text
	}
	return fmt.Sprintf("%s (%s)%s", name, shownID, rest)
}

func afterFirstLine(text string, lines ...string) string {
	first, rest, more := strings.Cut(text, "\n")
	text = first + "\n" + joinLines(lines)
	if more {
		text += "\n" + rest
	}
	return text
}

// Clip ends an overlong text with dots, in ASCII since that is all that a subject may have.
func Clip(text string, most int) string {
	const dots = "..."
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-len(dots)]) + dots
	}
	return text
}
