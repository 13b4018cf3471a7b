package backtest

import (
	"fmt"
	"math"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/html"
	"github.com/burstguard/burstguard/shared/internal/output/report"
)

// Fleet is the answer for many hosts of one setup. Its JSON is a public format, in which no list is null.
type Fleet struct {
	Hosts    []HostResult `json:"hosts"`
	Total    Total        `json:"total"`
	Warnings []string     `json:"warnings,omitempty"`
}

// HostResult is what a backtest of that host alone gives.
type HostResult struct {
	Host string `json:"host"`
	*Result
}

// Total adds up the hosts. Holds is true if it is for all.
type Total struct {
	Hosts       int  `json:"hosts"`
	Current     Sum  `json:"current"`
	Recommended Sum  `json:"recommended"`
	Holds       bool `json:"holds"`
}

// Sum is of one option of each host.
type Sum struct {
	ThrottledMinutes float64      `json:"throttled_minutes"`
	MonthlyUSD       resource.USD `json:"monthly_usd"`
	SurplusUSD       resource.USD `json:"surplus_usd"`
}

func (s *Sum) add(o Option) {
	s.ThrottledMinutes = math.Round((s.ThrottledMinutes+o.ThrottledMinutes)*100) / 100
	s.MonthlyUSD = (s.MonthlyUSD + o.MonthlyUSD).Cents()
	s.SurplusUSD = (s.SurplusUSD + o.SurplusUSD).Cents()
}

// Add counts a host's result.
func (f *Fleet) Add(host string, r *Result) {
	f.Total.Holds = r.Holds && (f.Total.Holds || len(f.Hosts) == 0)
	f.Hosts = append(f.Hosts, HostResult{host, r})
	f.Total.Hosts++
	f.Total.Current.add(r.Current)
	f.Total.Recommended.add(r.Recommended)
}

func (f *Fleet) subject() string {
	return fmt.Sprintf("%s as %s", report.Count(len(f.Hosts), "host"), f.Hosts[0].Current.Config())
}

// Print lays the hosts out for people, one to a row.
func (f *Fleet) Print(p *report.Printer) {
	p.Heading("Backtest of %s", f.subject())
	f.printHosts(p)
}

func (f *Fleet) printHosts(p *report.Printer) {
	table := report.NewTable("HOST", ">THROTTLED", ">A MONTH", ">THEN", "RECOMMENDED")
	add := func(style report.Style, name string, throttled float64, now, then resource.USD, advice string) {
		table.Add(style, name, Option{ThrottledMinutes: throttled}.throttledTime(), now.String(), then.String(), advice)
	}
	for _, h := range f.Hosts {
		advice := h.Recommended.Config().String()
		if h.Recommended.Config() == h.Current.Config() {
			advice = "stay as it is"
		}
		if !h.Holds {
			advice += " (the closest)"
		}
		add(report.Plain, h.Host, h.Current.ThrottledMinutes, h.Current.MonthlyUSD, h.Recommended.MonthlyUSD, advice)
	}
	now := f.Total.Current
	add(report.Good, "total", now.ThrottledMinutes, now.MonthlyUSD, f.Total.Recommended.MonthlyUSD, "")
	p.Table(table)
	p.Gap()
	for _, note := range f.Hosts[0].Notes {
		lacks := func(h HostResult) bool { return !slices.Contains(h.Notes, note) }
		if !slices.ContainsFunc(f.Hosts, lacks) {
			p.Field("Note", "%s", note)
		}
	}
	p.Field("Note", "every host is replayed on the same setup; --host shows one with its options and its own notes")
}

// Page is the table of hosts. Only a host's own page has charts.
func (f *Fleet) Page() html.Page {
	return html.Page{
		Subject: "backtest of " + f.subject(),
		Headline: fmt.Sprintf("They cost %s a month as they are, and %s as recommended",
			f.Total.Current.MonthlyUSD, f.Total.Recommended.MonthlyUSD),
		Sections: []html.Section{{Title: "Hosts", Body: f.printHosts}},
	}
}
