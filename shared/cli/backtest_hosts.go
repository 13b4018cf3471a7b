package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/input/series"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/backtest"
)

// readSeries fills in the hosts of each flag that names files.
func (f *backtestFlags) readSeries(a *app) error {
	column := f.column
	for _, s := range f.named() {
		if len(s.paths) != len(distinct(s.paths)) {
			return badInput("--%s names a file twice, which would double the load", s.name)
		}
		hosts, warnings, err := backtest.Read(s.paths, series.Options{
			Column: cmp.Or(s.column, column), Prefer: s.prefer, Quantity: s.quantity,
			Unit: *s.unit, UnitGiven: f.given(s.name + "-unit"), Host: f.host,
		}, f.Gaps)
		f.warn(a, warnings...)
		if err != nil {
			return err
		}
		s.hosts = hosts
		column = "" // --column applies to the first series only
	}
	return nil
}

// named lists the flags that name files.
func (f *backtestFlags) named() []*seriesFlag {
	return slices.DeleteFunc(slices.Clone(f.series), func(s *seriesFlag) bool { return len(s.paths) == 0 })
}

func (f *backtestFlags) warn(a *app, warnings ...string) {
	f.warnings = append(f.warnings, warnings...)
	for _, warning := range warnings {
		a.warn("%s", warning)
	}
}

// hostsToReplay is the host that --host names, or else all in the series that has the most.
func (f *backtestFlags) hostsToReplay() ([]string, error) {
	most := slices.MaxFunc(f.named(), func(a, b *seriesFlag) int { return len(a.hosts) - len(b.hosts) })
	for _, s := range f.named() {
		if f.host != "" && series.IsHost(s.hosts[0].Host, f.host) {
			most = s
			break
		}
	}
	var names []string
	for _, h := range most.hosts {
		names = append(names, h.Host)
	}
	if !f.given("host") {
		return names, nil
	}
	if slices.Contains(names, f.host) {
		return []string{f.host}, nil
	}
	alike := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !series.IsHost(name, f.host) })
	switch {
	case len(alike) == 1:
		return alike, nil
	case names[0] == "":
		return nil, badInput("--host: %s does not name its host; leave the flag out", most.paths[0])
	}
	return nil, badInput("--host: %.60q is not one host of %s, which has %s", f.host, most.paths[0], someOf(names))
}

func someOf(names []string) string {
	const most = 20
	text := strings.Trim(fmt.Sprintf("%.60q", names[:min(len(names), most)]), "[]")
	if len(names) > most {
		text += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return text
}

// demandOf finds a host's series. If only one host is replayed, a lone series that names no other host is its own.
func (f *backtestFlags) demandOf(s *seriesFlag, host string, alone bool) (backtest.Demand, error) {
	if at := slices.IndexFunc(s.hosts, func(h backtest.HostDemand) bool { return h.Host == host }); at >= 0 {
		return s.hosts[at].Demand, nil
	}
	lone := s.hosts[0]
	namesNoHost := lone.Host == "" || resource.ID(lone.Host).Kind() == resource.KindVolume
	if alone && len(s.hosts) == 1 && (namesNoHost || !f.given("host")) {
		return lone.Demand, nil
	}
	return backtest.Demand{}, badInput(
		"--%s: %s has no series for the host %.60q; export the same hosts in every file, or choose one with --host",
		s.name, s.paths[0], host)
}

// replay runs the backtest for each host.
func (f *backtestFlags) replay() (*backtest.Fleet, error) {
	hosts, err := f.hostsToReplay()
	if err != nil {
		return nil, err
	}
	fleet := &backtest.Fleet{Warnings: f.warnings}
	for _, host := range hosts {
		for _, s := range f.named() {
			if *s.into, err = f.demandOf(s, host, len(hosts) == 1); err != nil {
				return nil, err
			}
		}
		result, err := backtest.Run(f.Input)
		if err != nil && len(hosts) > 1 {
			return nil, badInput("%.60q: %w", host, err)
		} else if err != nil {
			return nil, inputError{err}
		}
		if slices.ContainsFunc(f.named(), func(s *seriesFlag) bool { return s.unit.PerPeriod() }) {
			result.Notes = append(result.Notes,
				"a value per period is taken to be the statistic Sum; an Average understates the load")
		}
		fleet.Add(host, result)
	}
	return fleet, nil
}
