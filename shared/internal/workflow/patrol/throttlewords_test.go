package patrol

import (
	"os"
	"strings"
	"testing"
)

// Whoever is woken searches the runbook for the words of the page's subject.
func TestTheRunbookHasEveryCause(t *testing.T) {
	runbook, err := os.ReadFile("../../../../docs/guides/answering-a-page.md")
	if err != nil {
		t.Fatal(err)
	}
	for cause, words := range causeWords {
		if !strings.Contains(string(runbook), words.because) {
			t.Errorf("the runbook does not say what to do about %s: %q", cause, words.because)
		}
	}
}
