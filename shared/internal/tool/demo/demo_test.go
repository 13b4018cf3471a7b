package demo

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/internal/awstest"
	"github.com/burstguard/burstguard/shared/internal/output/report"
)

func TestMain(m *testing.M) {
	awstest.Isolate()
	m.Run()
}

// The fleet's descriptions promise these stories, so a change to the loop that alters one must be noticed.
func TestEachStoryGoesAsDescribed(t *testing.T) {
	d, err := Run(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	checkReadme(t, d)
	want := map[string][]string{
		"web":      {"cpu-credits unlimited resolved", "cpu-surplus resize resolved"},
		"database": {"volume-burst modify-volume resolved"},
		"batch":    {"volume-burst modify-volume resolved"},
		"search":   {"instance-ebs-throughput resize resolved"},
		"builds":   nil,
		"orders":   {"volume-burst modify-database resolved"},
	}
	if len(d.Stories) != len(want) {
		t.Fatalf("there are %d stories", len(d.Stories))
	}
	for _, s := range d.Stories {
		var got []string
		for _, c := range s.Cases {
			got = append(got, fmt.Sprint(c.Limit, " ", c.Action, " ", c.State))
		}
		if !slices.Equal(got, want[s.Name]) {
			t.Errorf("%s has the cases %q, want %q", s.Name, got, want[s.Name])
		}
		if healthy := s.Name == "builds"; healthy != (s.Without.ThrottledMinutes == 0) || s.With.ThrottledMinutes*10 > s.Without.ThrottledMinutes {
			t.Errorf("%s is throttled for %d minutes without and %d with", s.Name, s.Without.ThrottledMinutes, s.With.ThrottledMinutes)
		}
		if s.Name == "web" && !strings.HasSuffix(s.Cases[0].Finding.Summary, " h if the present 91% CPU lasts") {
			t.Errorf("the forecast leaves out the present load: %s", s.Cases[0].Finding.Summary)
		}
		if s.Name == "batch" && (s.With.RunMinutes == 0 || s.Without.RunMinutes-s.With.RunMinutes < 120) {
			t.Errorf("the job takes %g minutes without and %g with", s.Without.RunMinutes, s.With.RunMinutes)
		}
	}
}

func checkReadme(t *testing.T, d *Demo) {
	readme, err := os.ReadFile("../../../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	var printed strings.Builder
	d.tellSum(report.New(&printed, false))
	if _, table, _ := strings.Cut(printed.String(), "\n"); !strings.Contains(strings.ReplaceAll(string(readme), "\r", ""), table) {
		t.Errorf("README.md lacks the table that the demo prints:\n%s", table)
	}
}
