package scenario

import "github.com/burstguard/burstguard/shared/internal/series"

// readSteps puts a series file's first point at the scenario's start, whatever its date.
func readSteps(path string) (steps []Step, warnings []string, err error) {
	read, err := series.Read(path, series.Options{})
	if err != nil {
		return nil, nil, err
	}
	steps = make([]Step, len(read.Points))
	for i, point := range read.Points {
		steps[i] = Step{At: Duration(point.At.Sub(read.Points[0].At)), Value: point.Value}
	}
	return steps, read.Warnings, nil
}
