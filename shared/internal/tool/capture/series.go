package capture

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/settings"
)

// seriesFile is one of the files beside a scenario.
type seriesFile struct {
	// path is relative to the scenario.
	path, column string
	values       samples
	// estimated marks the periods in which a limit hid the demand.
	estimated []bool
	// isLevel is for a recorded balance, whose samples do not hold.
	isLevel bool
	// stride is how many periods a row stands for.
	stride int
}

// row is a line of a series file.
type row struct {
	period    int
	value     float64
	estimated bool
}

func (c *Capture) newFile(id resource.ID, column string, values samples) *seriesFile {
	name := strings.ReplaceAll(string(c.names.id(id)), "/", "-") + "." + column + ".csv"
	file := &seriesFile{
		path: path.Join(seriesFolder, name), column: column, values: values,
		estimated: make([]bool, len(values)), stride: 1,
	}
	c.files = append(c.files, file)
	return file
}

// curve is a load as the scenario states it: nothing, a number, or a file.
func (c *Capture) curve(id resource.ID, column string, d demand) scenario.Curve {
	estimated, hiddenFor := make([]bool, len(d.served)), 0
	values := d.served.each(func(i int, served float64) float64 {
		if d.factor == nil || d.factor[i] == 1 || !(served > 0) {
			return rounded(max(served, 0))
		}
		estimated[i] = true
		hiddenFor++
		return rounded(served * d.factor[i])
	}).filled()
	switch least, most := slices.Min(values), slices.Max(values); {
	case most == 0:
		return scenario.Curve{}
	case least == most && hiddenFor == 0:
		return scenario.Constant(most)
	}
	file := c.newFile(id, column, values)
	file.estimated = estimated
	return scenario.Curve{CSV: file.path, Estimated: timeOf(hiddenFor)}
}

// record keeps a bucket's level for the comparison with the model, if the simulator traces that bucket.
func (c *Capture) record(r readings, id resource.ID, name settings.Limit, level samples) {
	ofClass := name == settings.InstanceEBSIOPS || name == settings.InstanceEBSThroughput
	// A young member's bucket began at its launch, and the simulated one does not.
	if r.young[id] || (ofClass && id.Kind() == resource.KindDatabase) {
		return
	}
	level = level.each(func(_ int, percent float64) float64 { return rounded(max(percent, 0)) })
	file := c.newFile(id, "recorded-"+string(name), level)
	file.column, file.isLevel = "level_pct", true
	c.out.Capture.Recorded = append(c.out.Capture.Recorded, scenario.Recorded{
		Resource: c.names.id(id), Bucket: name, From: timeOf(slices.IndexFunc(level, present)),
		Level: scenario.Curve{CSV: file.path},
	})
}

// rows leaves out a value that repeats the last: always in a load, and in a level for up to an hour.
func (f *seriesFile) rows() []row {
	const periodsPerHour = int(time.Hour / period)
	var rows []row
	for i := slices.IndexFunc(f.values, present); i < len(f.values); i += f.stride {
		next := row{period: i, value: f.values[i], estimated: f.estimated[i]}
		if end := min(i+f.stride, len(f.values)); f.stride > 1 && !f.isLevel {
			next.value = rounded(f.values[i:end].sum() / float64(end-i))
			next.estimated = slices.Contains(f.estimated[i:end], true)
		}
		if len(rows) > 0 {
			last := rows[len(rows)-1]
			same := last.value == next.value && last.estimated == next.estimated
			if missing(next.value) || (same && (!f.isLevel || i-last.period < periodsPerHour)) {
				continue
			}
		}
		rows = append(rows, next)
	}
	return rows
}

func (f *seriesFile) csv(start time.Time) []byte {
	var out bytes.Buffer
	marked := slices.Contains(f.estimated, true)
	out.WriteString("time," + f.column)
	if marked {
		out.WriteString(",source")
	}
	for _, r := range f.rows() {
		at := start.Add(time.Duration(timeOf(r.period))).Format(time.RFC3339)
		out.WriteString("\n" + at + "," + strconv.FormatFloat(r.value, 'f', -1, 64))
		if r.estimated {
			out.WriteString(",estimated")
		} else if marked {
			out.WriteString(",measured")
		}
	}
	out.WriteString("\n")
	return out.Bytes()
}

// thin coarsens series until a scenario can hold them all. The loads that met a limit go last.
func (c *Capture) thin(mostRows int) {
	const longestStride = 96
	total := 0
	for _, f := range c.files {
		total += len(f.rows())
	}
	before := total
	for _, metLimit := range []bool{false, true} {
		for stride := 3; stride <= longestStride && total > mostRows; stride *= 2 {
			for _, f := range c.files {
				if total > mostRows && slices.Contains(f.estimated, true) == metLimit {
					total -= len(f.rows())
					f.stride = stride
					total += len(f.rows())
				}
			}
		}
	}
	if total < before {
		c.lacks("five-minute detail", fmt.Sprintf("some series are averaged over longer periods, to fit the limit "+
			"of %d samples; use fewer days, or name the resources to capture", mostRows))
	}
}

// Estimated counts the loads in which a limit hid demand.
func (c *Capture) Estimated() (loads int) {
	for _, f := range c.files {
		if slices.Contains(f.estimated, true) {
			loads++
		}
	}
	return loads
}
