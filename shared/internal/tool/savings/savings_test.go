package savings

import (
	"encoding/csv"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// month is exactly AWS's 730 hours, so that a tenth of it costs a tenth.
var month = Period{time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC), time.Date(2026, 3, 1, 730, 0, 0, 0, time.UTC)}

func tenth(n int) time.Time { return month.From.Add(time.Duration(n) * 73 * time.Hour) }

func option(name resource.TypeName, usd resource.USD) casefile.Option {
	return casefile.Option{Config: resource.Config{Type: name}, MonthlyUSD: usd}
}

func change(id casefile.ID, at int, before, after casefile.Option, edits ...func(*casefile.Case)) *casefile.Case {
	c := &casefile.Case{
		ID: id, Resource: "i-1", Action: settings.Resize, State: casefile.Resolved, OpenedAt: tenth(at),
		Plan: casefile.Plan{Before: before, After: after}, Progress: casefile.Progress{LandedAt: tenth(at), Set: after.Config},
	}
	for _, edit := range edits {
		edit(c)
	}
	return c
}

func deletion(at int, usd resource.USD, edits ...func(*casefile.Case)) *casefile.Case {
	return change("d", at, casefile.Option{MonthlyUSD: usd}, casefile.Option{}, append(edits, func(c *casefile.Case) {
		c.Action, c.Progress.LandedAt = settings.Delete, time.Time{}
	})...)
}

func TestWhatAChangeCostsOrSaves(t *testing.T) {
	small, medium, large := option("t3.large", 60), option("m5.large", 100), option("m5.xlarge", 200)
	up := change("a", 2, small, medium)
	for name, c := range map[string]struct {
		cases        []*casefile.Case
		remembered   casefile.Change
		changes      int
		spent, saved resource.USD
	}{
		"from when it landed":   {cases: []*casefile.Case{up}, changes: 1, spent: 32},
		"from an earlier month": {cases: []*casefile.Case{change("a", -30, medium, small)}, saved: 40},
		"in a later month":      {cases: []*casefile.Case{change("a", 11, medium, small)}},
		"never landed":          {cases: []*casefile.Case{change("a", 2, small, large, func(c *casefile.Case) { c.Progress = casefile.Progress{} })}},
		"on a fallback": {cases: []*casefile.Case{change("a", 0, small, medium, func(c *casefile.Case) {
			c.Plan.Fallbacks, c.Progress.Set = []casefile.Option{large}, large.Config
		})}, changes: 1, spent: 140},
		"until it is undone": {cases: []*casefile.Case{up, change("b", 7, medium, small, func(c *casefile.Case) {
			c.Origin, c.Follows = casefile.FromUndo, "a"
		})}, changes: 2, spent: 20},
		"until somebody puts it back": {cases: []*casefile.Case{up}, remembered: casefile.Change{Case: "a", RevertedAt: tenth(3)}, changes: 1, spent: 4},
		"until the resource goes":     {cases: []*casefile.Case{up}, remembered: casefile.Change{Case: "a", EndedAt: tenth(4)}, changes: 1, spent: 8},
		"a step part of the way down": {cases: []*casefile.Case{change("a", 0, small, large), change("b", 5, large, medium)}, changes: 2, spent: 140, saved: 50},
		"a step all the way down, priced under another load": {
			cases: []*casefile.Case{up, change("b", 4, medium, large), change("c", 5, large, option("t3.large", 55))}, changes: 3, spent: 12 + 10,
		},
		"a deletion":                    {cases: []*casefile.Case{deletion(5, 8)}, changes: 1, saved: 4},
		"a deletion ends earlier fixes": {cases: []*casefile.Case{up, deletion(5, 100)}, changes: 2, spent: 12, saved: 50},
		"a refused deletion":            {cases: []*casefile.Case{deletion(5, 8, func(c *casefile.Case) { c.State = casefile.Refused })}},
		"our own backup's deletion": {
			cases: []*casefile.Case{deletion(5, 8, func(c *casefile.Case) { c.Tags = resource.Tags{settings.TagBackupOf: "vol-1"} })}, changes: 1,
		},
	} {
		got := Tally(Fixes(c.cases, []*casefile.Record{{Changes: []casefile.Change{c.remembered}}}), month, "", 2)
		net := c.saved - c.spent - 2
		if want := (Sum{c.changes, c.spent, c.saved, net, c.spent, c.saved, net}); got.Sum != want {
			t.Errorf("%s: got %+v, want %+v", name, got.Sum, want)
		}
	}
}

func TestNamesAndTagsStayTextInCSV(t *testing.T) {
	for value, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "\t=1": "' =1", "a;=1": "a;'=1", "＝1": "'＝1",
		"web-1, \"blue\"": "web-1, \"blue\"", "a\r\n=1": "a\uFFFD =1",
	} {
		c := change("a", 0, option("m5.large", 100), option("t3.large", 60), func(c *casefile.Case) { c.Tags = resource.Tags{"Name": value, "Team": value} })
		var out strings.Builder
		if err := Tally(Fixes([]*casefile.Case{c}, nil), month, "team", 0).WriteCSV(&out); err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
		if err != nil || rows[1][2] != want || rows[1][5] != want || rows[1][11] != "-40.00" {
			t.Errorf("%q: got %q, %v; want %q twice, and a number", value, rows, err, want)
		}
	}
}
