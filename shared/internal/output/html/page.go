// Package html writes a command's result as one self-contained HTML page, with no script and no link. Names and
// tags reach it only as escaped text; the charts' own SVG holds nothing but numbers, units and times.
// It avoids text/template and html/template, which would double the size of the command line.
package html

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
)

// Page is what a command has to show.
type Page struct {
	// Subject says what was run on what, and Headline what came of it.
	Subject, Headline string
	Lead              string
	Figures           []Figure
	Sections          []Section
}

// Figure is one of the few numbers under the headline.
type Figure struct{ Value, Label string }

// Section is about one resource or one topic. All of it is optional.
type Section struct {
	Title, Lead string
	Buckets     []Bucket
	// Moments are numbered in each of the section's charts, and listed under them.
	Moments []Moment
	// Body and Details print the rest as they would for a terminal. Details are folded away at first.
	Body, Details func(*report.Printer)
}

// Moment is something that happened at one time.
type Moment struct {
	At   time.Time
	Text string
}

// Moments gives each case's fix or, if it changed nothing, its opening, in order of time.
func Moments(cases ...*casefile.Case) []Moment {
	var moments []Moment
	for _, c := range cases {
		found := fmt.Sprintf("Found %s; the case is %s, with no change in place.", c.Limit, c.State)
		moment := Moment{c.OpenedAt, found}
		if landed := c.Progress.LandedAt; !landed.IsZero() {
			did := fmt.Sprint("Changed to ", c.Progress.Set)
			if c.Progress.Set == (resource.Config{}) {
				did = fmt.Sprint("Done: ", c.Action)
			}
			moment = Moment{landed, fmt.Sprintf("%s (%s). Downtime: %s.", did, c.State, cmp.Or(c.Downtime(), "none"))}
		}
		moments = append(moments, moment)
	}
	slices.SortStableFunc(moments, func(a, b Moment) int { return a.At.Compare(b.At) })
	return moments
}

// Clock formats a time for a page, whose footer says that times are UTC.
func Clock(t time.Time) string { return t.UTC().Format("2 Jan 2006 15:04") }
