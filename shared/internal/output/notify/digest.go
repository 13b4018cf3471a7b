package notify

import (
	"fmt"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
)

const (
	// MaxDigestEntries of maxEntryRunes keep a digest readable, and well inside an SNS message.
	MaxDigestEntries = 25
	maxEntryRunes    = 200
	maxNameRunes     = 40
)

// Digest is a team's routine notices of a day. more counts those that there was no room for.
func Digest(team string, notices []casefile.Notice, more int) casefile.Notice {
	count := updates(len(notices) + more)
	lines := append([]string{"Daily digest: " + count + ". Nothing to do."}, entries(notices, more)...)
	if team != "" {
		count += " for " + Clip(team, maxNameRunes)
	}
	digest := About("", "daily digest: "+count+", nothing to do", lines...)
	digest.Labels.Team, digest.Routine = team, true
	return digest
}

// WeeklySummary is the routine notices of one resource that had to wait for its week to pass. There is at least one.
func WeeklySummary(notices []casefile.Notice, more int) casefile.Notice {
	last := notices[len(notices)-1]
	if len(notices) == 1 && more == 0 {
		return last
	}
	count := updates(len(notices) + more)
	lines := append([]string{count + " in the last week. Nothing to do."}, entries(notices, more)...)
	summary := About(last.Resource, "had "+count+" this week, nothing to do", lines...)
	summary.Labels, summary.Routine = last.Labels, true
	return summary
}

func updates(count int) string {
	if count == 1 {
		return "1 routine update"
	}
	return fmt.Sprintf("%d routine updates", count)
}

func entries(notices []casefile.Notice, more int) []string {
	var lines []string
	for _, notice := range notices {
		first, _, _ := strings.Cut(notice.Text, "\n")
		first = strings.TrimSuffix(first, " "+request(casefile.WantNothing))
		name := Verbatim(Clip(notice.Labels.Name, maxNameRunes))
		entry := "- " + Clip(named(first, notice.Resource, name), maxEntryRunes)
		if notice.Case != "" {
			entry += " burstguard show " + string(notice.Case)
		}
		lines = append(lines, entry)
	}
	if more > 0 {
		lines = append(lines, fmt.Sprintf("And %d more: burstguard cases", more))
	}
	return lines
}
