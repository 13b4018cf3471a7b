package compare

import (
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// HighFactor is a high guess at hidden demand, as a multiple of its estimate. That of a CPU is all of it.
const HighFactor = 2

const cpuLoad = "cpu_pct"

// Estimate is a load of which a limit hid a part.
type Estimate struct {
	Resource resource.ID `json:"resource"`
	Load     string      `json:"load"`
	Minutes  int         `json:"minutes"`
}

// load is one of a scenario's demands that can meet a limit.
type load struct {
	resource resource.ID
	name     string
	curve    *scenario.Curve
}

func loadsOf(s *scenario.Scenario) []load {
	var all []load
	for i := range s.Instances {
		id, l := s.Instances[i].ID, &s.Instances[i].Load
		all = append(all, load{id, cpuLoad, &l.CPU},
			load{id, "network_in_gbps", &l.NetworkIn}, load{id, "network_out_gbps", &l.NetworkOut})
	}
	for i := range s.Volumes {
		id, l := s.Volumes[i].ID, &s.Volumes[i].Load
		all = append(all, load{id, "iops", &l.IOPS}, load{id, "throughput_mibps", &l.Throughput})
	}
	for i := range s.Databases {
		id, l := s.Databases[i].ID(), &s.Databases[i].Load
		all = append(all, load{id, cpuLoad, &l.CPU}, load{id, "iops", &l.IOPS},
			load{id, "network_in_gbps", &l.NetworkIn}, load{id, "network_out_gbps", &l.NetworkOut})
	}
	for i := range s.FileSystems {
		id, l := s.FileSystems[i].ID, &s.FileSystems[i].Load
		all = append(all, load{id, "read_mibps", &l.Read}, load{id, "write_mibps", &l.Write})
	}
	return all
}

// Idle reports whether nothing is asked of any resource of the kinds that a capture holds.
func Idle(s *scenario.Scenario) bool {
	return !slices.ContainsFunc(loadsOf(s), func(l load) bool { return len(l.curve.Steps) > 0 })
}

func estimates(s *scenario.Scenario) []Estimate {
	found := []Estimate{}
	for _, l := range loadsOf(s) {
		if hidden := time.Duration(l.curve.Estimated); hidden > 0 {
			found = append(found, Estimate{l.resource, l.name, int(hidden.Minutes())})
		}
	}
	return found
}

// RunHigh shows how much the answer depends on the estimates. Dir is the scenario's folder.
func (c *Comparison) RunHigh(ctx context.Context, s *scenario.Scenario, dir string, options sim.Options) error {
	high := *s
	high.Instances, high.Volumes = slices.Clone(s.Instances), slices.Clone(s.Volumes)
	high.Databases, high.FileSystems = slices.Clone(s.Databases), slices.Clone(s.FileSystems)
	for _, l := range loadsOf(&high) {
		if l.curve.Estimated == 0 {
			continue
		}
		if err := l.raise(dir); err != nil {
			return fmt.Errorf("reading which rows of %s are estimates: %w", l.curve.CSV, err)
		}
	}
	options.Without, options.Setups = false, false
	run, err := play(ctx, &high, options)
	if err == nil {
		c.High = new(run.total())
	}
	return err
}

// raise leaves alone only the steps that the series marks as measured.
func (l load) raise(dir string) error {
	measured, err := measuredSteps(dir, l.curve)
	l.curve.Steps = slices.Clone(l.curve.Steps)
	for i := range l.curve.Steps {
		switch value := &l.curve.Steps[i].Value; {
		case measured[i] || *value == 0:
		case l.name == cpuLoad && *value < 100:
			*value = 100
		default:
			*value *= HighFactor
		}
	}
	return err
}

// measuredSteps is empty for a series that is not laid out as a capture's, with a row for each step.
func measuredSteps(dir string, curve *scenario.Curve) (map[int]bool, error) {
	measured, path := map[int]bool{}, curve.CSV
	if path == "" {
		return measured, nil
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if rows, err := csv.NewReader(file).ReadAll(); err == nil && len(rows) == len(curve.Steps)+1 {
		for i, row := range rows[1:] {
			measured[i] = slices.Contains(row, "measured")
		}
	}
	return measured, nil
}
