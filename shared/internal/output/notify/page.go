package notify

import (
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// KeyLabel begins the line that has a page's key, by which a reader of mail or chat matches it with its all-clear.
const KeyLabel = "Page key: "

const (
	allClearLabel = "all clear: "
	closedLabel   = "page closed: "
	runbookLine   = "\nSee docs/guides/answering-a-page.md.\n"
)

// Page is a notice that wakes somebody. It takes lines as About does. Whoever sends one owes an AllClear with its key.
func Page(key casefile.PageKey, id resource.ID, subject string, lines ...string) casefile.Notice {
	notice := About(id, subject, lines...)
	notice.Text += runbookLine + KeyLabel + oneLine(string(key))
	notice.Urgent, notice.Key = true, key
	return notice
}

// AllClear ends the page with the key. It goes to the topic that pages, so that whoever was woken gets it.
func AllClear(key casefile.PageKey, id resource.ID, subject string, lines ...string) casefile.Notice {
	return endOfPage(allClearLabel, key, id, subject, lines)
}

// Closed is AllClear for a page whose trouble may go on. A pager takes it alike, but it does not say "all clear".
func Closed(key casefile.PageKey, id resource.ID, subject string, lines ...string) casefile.Notice {
	return endOfPage(closedLabel, key, id, subject, lines)
}

func endOfPage(label string, key casefile.PageKey, id resource.ID, subject string, lines []string) casefile.Notice {
	if len(lines) == 0 {
		lines = []string{"the page has ended."}
	}
	lines = append([]string{label + lines[0]}, lines[1:]...)
	subject += " (" + strings.TrimSuffix(label, ": ") + ")"
	notice := About(id, strings.TrimSpace(subject), lines...)
	notice.Text += "\n" + KeyLabel + oneLine(string(key))
	notice.Urgent, notice.AllClear, notice.Key = true, true, key
	return notice
}

// IsAllClear tells an all-clear from a page by its text, which is all that a topic's subscriber has. A name may say
// "all clear" too, but only a page points to the runbook.
func IsAllClear(text string) bool {
	labelled := strings.Contains(text, allClearLabel) || strings.Contains(text, closedLabel)
	return labelled && !strings.Contains(text, runbookLine)
}
