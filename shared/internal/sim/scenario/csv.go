package scenario

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/input/series"
)

// reading is a series file, and what it is read as.
type reading struct {
	path     string
	quantity series.Quantity
	unit     series.Unit
}

// seriesFiles reads the series that a scenario names, each once.
type seriesFiles struct {
	beside   string
	read     map[reading][]Step
	steps    int
	warnings []string
}

func (f *seriesFiles) stepsOf(curve namedCurve) ([]Step, error) {
	r := reading{curve.curve.CSV, curve.quantity, curve.unit}
	if !filepath.IsAbs(r.path) {
		r.path = filepath.Join(f.beside, r.path)
	}
	steps, known := f.read[r]
	if !known {
		var err error
		if steps, err = f.load(r, curve.curve.Estimated > 0); err != nil {
			return nil, err
		}
		f.read[r] = steps
	}
	f.steps += len(steps)
	if f.steps > maxSeriesSteps {
		return nil, fmt.Errorf("the loads' series hold more than the limit of %d samples together; "+
			"use fewer, or shorter ones", maxSeriesSteps)
	}
	return steps, nil
}

// load puts a file's first point at the scenario's start, whatever its date.
func (f *seriesFiles) load(r reading, estimated bool) ([]Step, error) {
	read, err := series.Read(r.path, series.Options{Quantity: r.quantity, Unit: r.unit})
	if err != nil {
		return nil, err
	}
	steps := make([]Step, len(read.Points))
	for i, point := range read.Points {
		steps[i] = Step{At: Duration(point.At.Sub(read.Points[0].At)), Value: point.Value}
	}
	f.warnings = append(f.warnings, read.Warnings...)
	// In a recording this is more often an error of measurement than demand.
	over := func(step Step) bool { return step.Value > 100 }
	if r.quantity == series.CPU && !estimated && slices.ContainsFunc(steps, over) {
		f.warnings = append(f.warnings,
			r.path+": values over 100% count as demand that the instance cannot serve; backtest would clamp them")
	}
	return steps, nil
}
