// Package series reads a metric's history from the files that CloudWatch, the AWS CLI, Prometheus and spreadsheets
// write.
package series

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/input/textfile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Series is one metric's samples.
type Series struct {
	// Points are in order of time, in UTC, one for each time. There is at least one.
	Points []resource.Point
	// Warnings say what was chosen, merged or left out. Each starts with the file's name.
	Warnings []string
}

// Options say which series is wanted.
type Options struct {
	// Column is a header, label or query id, a part of one, or a number from 1. In CSV the time column counts too.
	Column string
	// Prefer holds parts of a header, in any case. Without Column, the header with the most of them is read.
	Prefer []string
	// Quantity and Unit, if set, are what the series is read as. A file that says otherwise gets a warning.
	Quantity Quantity
	Unit     Unit
	// UnitGiven means that the user named the unit, so that none is guessed.
	UnitGiven bool
	// Host, if set, has ReadParts leave out the other hosts of a file that has this one, and their flaws with them.
	Host string
	// Added means that another file will be added to this one, so that it may hold one side of a disk's load.
	Added bool
}

// Error is the type of every error that a file can cause.
type Error = textfile.Error

// Read reads CSV, TSV, or the JSON of get-metric-data, get-metric-statistics or query_range, of at most 32 MiB. A time
// with no zone is UTC, a blank value is a gap, and of several values for one time the largest is kept.
func Read(path string, opts Options) (Series, error) {
	data, err := textfile.ReadExport(path, maxMiB)
	if err != nil {
		return Series{}, err
	}
	return parse(path, data, opts)
}

// sample is a time and a value as the file spells them.
type sample struct {
	line        int
	when, value string
	// labels holds the row's words, such as an instance's id, which tell apart several series in one column.
	labels string
}

func (s sample) words() string { return strings.TrimSpace(strings.Replace(s.labels, hostMark, " ", 1)) }

// column is a series that the file offers.
type column struct {
	number  int
	label   string
	aliases []string
	source
}

// reader holds what is known of one file.
type reader struct {
	name     string
	opts     Options
	warnings []string
	// delimiter is zero for JSON.
	delimiter rune
	about     description
	// byHost means that a table's column of hosts splits its rows.
	byHost, prometheus bool
	// sides means that the series being read is one side of a disk's load, and that the file has more.
	sides bool
}

// jsonStart looks past a pasted comment or code fence, so that the error is about JSON rather than CSV.
var jsonStart = regexp.MustCompile(`^\s*((//|#|\x60{3}).*\s+)*(\{|\[\s*[\[\]{])`)

// contents are the series that a file offers.
type contents struct {
	columns []column
	// line is that of the labels.
	line int
	// each describes and visits some of the columns, one after another.
	each func(chosen []column, visit func(column, []sample) error) error
}

func (r *reader) open(data []byte) (contents, error) {
	read, limits := r.readTable, tableLimits
	if start := bytes.TrimSpace(data); jsonStart.Match(start[:min(len(start), 4096)]) {
		read, limits = r.readJSON, jsonLimits
	}
	if err := r.checkSize(data, limits...); err != nil {
		return contents{}, err
	}
	return read(data)
}

func parse(name string, data []byte, opts Options) (Series, error) {
	r := &reader{name: name, opts: opts}
	file, err := r.open(data)
	if err != nil {
		return Series{}, err
	}
	chosen, err := r.choose(file.columns, file.line)
	if err != nil {
		return Series{}, err
	}
	var points []resource.Point
	err = file.each(file.columns[chosen:chosen+1], func(_ column, samples []sample) (err error) {
		points, err = r.series(samples)
		return err
	})
	if err != nil {
		return Series{}, err
	}
	r.convertRatios([]Part{{Points: points}})
	return Series{Points: points, Warnings: r.warnings}, nil
}

// series reads the samples of the column that was last described.
func (r *reader) series(samples []sample) ([]resource.Point, error) {
	inPercent := slices.ContainsFunc(samples, func(s sample) bool { return strings.HasSuffix(s.value, "%") })
	if inPercent && r.opts.Unit == Ratio {
		return nil, r.errorf(0, "the values end in %%, so they are no ratios; leave out the unit")
	}
	points, err := r.points(samples)
	if err == nil {
		r.checkMeaning(points, inPercent)
	}
	return points, err
}

func (r *reader) noValues() error {
	return r.errorf(0, "the series has no values; check the export's time range, period and dimensions")
}

func (r *reader) errorf(line int, format string, args ...any) error {
	return &Error{File: r.name, Line: line, Err: fmt.Errorf(format, args...)}
}

func (r *reader) warnf(line int, format string, args ...any) {
	if warning := r.errorf(line, format, args...).Error(); !slices.Contains(r.warnings, warning) {
		r.warnings = append(r.warnings, warning)
	}
}

func (r *reader) points(samples []sample) ([]resource.Point, error) {
	total, firstBlank := len(samples), 0
	if i := slices.IndexFunc(samples, r.isGap); i >= 0 {
		firstBlank = samples[i].line
	}
	samples = slices.DeleteFunc(samples, r.isGap)
	if len(samples) == 0 {
		return nil, r.noValues()
	}
	if blanks := total - len(samples); blanks > 0 {
		r.warnf(firstBlank, "rows with no value are left out as gaps (%d in all)", blanks)
	}
	points, err := r.times(samples)
	if err != nil {
		return nil, err
	}
	if err := r.fillValues(points, samples); err != nil {
		return nil, err
	}
	return r.merge(samples, points)
}

// byTime sorts points together with their samples, in place. Those of one time stay in the order of their lines.
type byTime struct {
	points  []resource.Point
	samples []sample
}

func (b byTime) Len() int { return len(b.points) }

func (b byTime) Less(i, j int) bool {
	return cmp.Or(b.points[i].At.Compare(b.points[j].At), b.samples[i].line-b.samples[j].line) < 0
}

func (b byTime) Swap(i, j int) {
	b.points[i], b.points[j] = b.points[j], b.points[i]
	b.samples[i], b.samples[j] = b.samples[j], b.samples[i]
}

// merge sorts the points, and keeps the largest for each time. It reuses both lists.
func (r *reader) merge(samples []sample, points []resource.Point) ([]resource.Point, error) {
	sort.Sort(byTime{points, samples})
	merged := points[:1]
	var repeatLine int
	var repeatAt time.Time
	for i := 1; i < len(points); i++ {
		point, last := points[i], &merged[len(merged)-1]
		if !point.At.Equal(last.At) {
			merged = append(merged, point)
			continue
		}
		this, other := samples[i], samples[i-1]
		if this.labels != other.labels && this.labels != "" && other.labels != "" {
			return nil, r.errorf(this.line,
				"%s has a value for %.60q and, on line %d, one for %.60q; keep the rows of one series, "+
					"or for backtest head a column of hosts with \"host\"",
				this.when, this.words(), other.line, other.words())
		}
		if repeatAt.IsZero() {
			repeatLine, repeatAt = this.line, point.At
		}
		last.Value = max(last.Value, point.Value)
	}
	if dropped := len(points) - len(merged); dropped > 0 {
		r.warnf(repeatLine, "the time %s is repeated; the largest value for each time is kept (%d dropped in all)",
			repeatAt.Format(time.RFC3339), dropped)
	}
	return merged, nil
}

// choose returns the index of the column to read. The line is that of the labels.
func (r *reader) choose(columns []column, line int) (int, error) {
	want, best := strings.TrimSpace(r.opts.Column), highest(columns, r.score)
	switch {
	case want != "" && best < 0:
		return 0, r.errorf(line, "%q does not pick one column; use a name or number from: %s", want, list(columns))
	case want != "":
		return best, nil
	case len(columns) == 1:
		return 0, nil
	case best < 0 && r.prometheus:
		return 0, r.errorf(line, "there are several series; add them up in the query, as with sum by (instance), "+
			"or choose by a label or a number: %s", list(columns))
	case best < 0:
		return 0, r.errorf(line,
			"there are several columns of values; choose one by name or number, or remove the others: %s",
			list(columns))
	}
	r.warnf(line, "reading %q, of %d columns of values", columns[best].label, len(columns))
	return best, nil
}

// score says how well a column fits the one that is named, or else the preferences.
func (r *reader) score(c column) (matches int) {
	if want := strings.TrimSpace(r.opts.Column); want != "" {
		return c.fit(want)
	}
	c.label = c.withoutHost()
	for _, fragment := range r.opts.Prefer {
		if c.contains(fragment) {
			matches++
		}
	}
	return matches
}

// fit ranks a whole name over a number, and a number over a part of a name.
func (c column) fit(want string) int {
	number, err := strconv.Atoi(want)
	switch {
	case slices.ContainsFunc(c.names(), func(name string) bool { return strings.EqualFold(name, want) }):
		return 3
	case err == nil && number == c.number:
		return 2
	case err != nil && c.contains(want):
		return 1
	}
	return 0
}

func (c column) names() []string { return append([]string{c.label}, c.aliases...) }

func (c column) contains(fragment string) bool {
	return strings.Contains(strings.ToLower(strings.Join(c.names(), "\n")), strings.ToLower(fragment))
}

// highest returns the one column that scores above zero and above all others, or -1.
func highest(columns []column, score func(column) int) int {
	best, top := -1, 0
	for i, c := range columns {
		if s := score(c); s > top {
			best, top = i, s
		} else if s == top {
			best = -1
		}
	}
	return best
}

func list(columns []column) string {
	const most = 30
	var items []string
	for _, c := range columns[:min(len(columns), most)] {
		items = append(items, fmt.Sprintf("%d %.80q", c.number, c.label))
	}
	if len(columns) > most {
		items = append(items, fmt.Sprintf("and %d more", len(columns)-most))
	}
	return strings.Join(items, ", ")
}
