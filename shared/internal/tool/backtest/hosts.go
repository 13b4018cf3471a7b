package backtest

import (
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/input/series"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// HostDemand is one host's demand of one kind. Host is empty if its file does not name it.
type HostDemand struct {
	Host string
	Demand

	sides []series.Side
}

// Read reads files as the demand of each host in them, in the unit that the options name. A host's reads and writes
// are added, as are its series in several files. Errors are series.Errors.
func Read(paths []string, options series.Options, gaps Gaps) (hosts []HostDemand, warnings []string, err error) {
	options.Added = len(paths) > 1
	for i, path := range paths {
		inFile, said, err := readFile(path, options, gaps)
		warnings = append(warnings, said...)
		if err != nil {
			return nil, warnings, err
		}
		if i == 0 {
			hosts = inFile
		} else if err := addFile(hosts, inFile, options.Host); err != nil {
			err = fmt.Errorf("it cannot be added to %s: %w", paths[0], err)
			return nil, warnings, &series.Error{File: path, Err: err}
		}
	}
	oneSided := func(h HostDemand) bool { return len(h.sides) == 1 && h.sides[0] != "" }
	if at := slices.IndexFunc(hosts, oneSided); at >= 0 && len(hosts) > 1 {
		warnings = append(warnings, fmt.Sprintf("%s: %.60q has only its %s, so its load is understated",
			paths[0], hosts[at].Host, hosts[at].sides[0]))
	}
	return hosts, warnings, nil
}

func readFile(path string, options series.Options, gaps Gaps) (hosts []HostDemand, warnings []string, err error) {
	parts, warnings, err := series.ReadParts(path, options)
	if err != nil {
		return nil, nil, err
	}
	severalHosts := slices.ContainsFunc(parts, func(p series.Part) bool { return p.Host != parts[0].Host })
	for _, part := range parts {
		name := path
		if severalHosts {
			name = fmt.Sprintf("%s (%.60s)", path, part.Host)
		}
		demand, said, err := demandOf(name, part.Points, options.Unit, gaps)
		warnings = append(warnings, said...)
		if err != nil {
			return nil, warnings, err
		}
		more := HostDemand{part.Host, demand, []series.Side{part.Side}}
		if at := indexOfHost(hosts, part.Host); at < 0 {
			hosts = append(hosts, more)
		} else if err := hosts[at].add(more); err != nil {
			return nil, warnings, &series.Error{File: name, Err: err}
		}
	}
	return hosts, warnings, nil
}

func indexOfHost(hosts []HostDemand, name string) int {
	return slices.IndexFunc(hosts, func(h HostDemand) bool { return h.Host == name })
}

// addFile pairs hosts by name. Two files of one series each are taken to be of one host, whatever they call it,
// unless only one of them is of the host that was asked for.
func addFile(hosts, more []HostDemand, asked string) error {
	isAsked := func(h HostDemand) bool { return asked != "" && series.IsHost(h.Host, asked) }
	named := hosts[0].Host != "" && more[0].Host != ""
	if named && isAsked(hosts[0]) != isAsked(more[0]) {
		return fmt.Errorf("only one of them has the host %.60q; export it in both", asked)
	}
	if len(hosts) != len(more) {
		return fmt.Errorf("it has %d hosts, and that has %d; export the same hosts in both", len(more), len(hosts))
	}
	if len(hosts) == 1 {
		return hosts[0].add(more[0])
	}
	for _, h := range more {
		at := indexOfHost(hosts, h.Host)
		if at < 0 {
			return fmt.Errorf("that has no host %.60q; export the same hosts in both", h.Host)
		}
		if err := hosts[at].add(h); err != nil {
			return err
		}
	}
	return nil
}

func (h *HostDemand) add(more HostDemand) error {
	for _, side := range more.sides {
		if side != "" && slices.Contains(h.sides, side) {
			return fmt.Errorf("both series hold %s; give the reads once and the writes once", side)
		}
	}
	if err := checkOverlap(h.Demand, more.Demand); err != nil {
		return err
	}
	h.Demand, h.sides = h.plus(more.Demand), slices.Concat(h.sides, more.sides)
	return nil
}

// plus is the sum of two demands, each of whose values holds until its own next.
func (d Demand) plus(other Demand) Demand {
	sum := Demand{End: slices.MaxFunc([]time.Time{d.End, other.End}, time.Time.Compare)}
	times := []time.Time{d.End, other.End}
	for _, point := range slices.Concat(d.Points, other.Points) {
		times = append(times, point.At)
	}
	slices.SortFunc(times, time.Time.Compare)
	for _, at := range slices.CompactFunc(times, time.Time.Equal) {
		if at.Before(sum.End) {
			sum.Points = append(sum.Points, resource.Point{At: at, Value: d.at(at) + other.at(at)})
		}
	}
	sum.recorded = slices.Concat(d.recorded, other.recorded)
	return sum
}
