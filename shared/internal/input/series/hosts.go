package series

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/input/textfile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const (
	maxHosts = 1000
	// maxWarnings keeps a flaw that every host shares from burying the result.
	maxWarnings = 20
)

// Side is the half of a disk's load that a series holds. It is empty for all of it.
type Side string

// The sides.
const (
	Reads  Side = "reads"
	Writes Side = "writes"
)

// Part is one host's series, or one side of it.
type Part struct {
	// Host is empty if the file does not name it.
	Host string
	Side Side
	// Points are as those of a Series.
	Points []resource.Point
}

// ReadParts is Read for a file that may hold many hosts, and a disk's reads apart from its writes. It returns at least
// one part, in the order of the file.
func ReadParts(path string, opts Options) (parts []Part, warnings []string, err error) {
	data, err := textfile.ReadExport(path, maxMiB)
	if err != nil {
		return nil, nil, err
	}
	return parseParts(path, data, opts)
}

func parseParts(name string, data []byte, opts Options) ([]Part, []string, error) {
	r := &reader{name: name, opts: opts, byHost: true}
	file, err := r.open(data)
	if err != nil {
		return nil, nil, err
	}
	chosen, err := r.chooseParts(file)
	if err != nil {
		return nil, nil, err
	}
	var parts []Part
	err = file.each(chosen, func(c column, samples []sample) error {
		groups, err := r.split(c, samples)
		if err != nil {
			return err
		}
		several := len(chosen)*len(groups) > 1
		for _, g := range groups {
			unwanted, said := opts.Host != "" && !IsHost(g.host, opts.Host), len(r.warnings)
			if several && !unwanted && !slices.ContainsFunc(g.samples, func(s sample) bool { return !r.isGap(s) }) {
				r.warnf(0, "%.60q has no values, and is left out", strings.TrimSpace(g.host+" "+string(g.side)))
				continue
			}
			r.sides = several && g.side != ""
			points, err := r.series(g.samples)
			if unwanted {
				r.warnings = r.warnings[:said]
			}
			if err == nil {
				parts = append(parts, Part{g.host, g.side, points})
			} else if !unwanted {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	unwanted := func(p Part) bool { return opts.Host != "" && !IsHost(p.Host, opts.Host) }
	if opts.Host != "" && !slices.ContainsFunc(parts, func(p Part) bool { return !unwanted(p) }) {
		opts.Host = ""
		return parseParts(name, data, opts)
	}
	if len(parts) == 0 {
		return nil, nil, r.noValues()
	}
	r.convertRatios(parts) // the other hosts still tell a ratio from an idle host's percentage
	parts = slices.DeleteFunc(parts, unwanted)
	if more := len(r.warnings) - maxWarnings; more > 0 {
		r.warnings = r.warnings[:maxWarnings]
		r.warnf(0, "%d more warnings are not shown", more)
	}
	return parts, r.warnings, nil
}

// IsHost reports whether a name is the one asked for, in any case, and with or without its port.
func IsHost(name, asked string) bool {
	withoutPort, _, _ := strings.Cut(name, ":")
	return strings.EqualFold(name, asked) || strings.EqualFold(withoutPort, asked)
}

// chooseParts returns the columns that fit equally well, if they differ only in their hosts and sides. Otherwise it
// chooses one.
func (r *reader) chooseParts(file contents) ([]column, error) {
	tied := r.bestFitting(file.columns)
	seen, fit := map[source]bool{}, true
	for i := range tied {
		c := &tied[i]
		c.side = r.sideIn(c.withoutHost())
		fit = fit && r.opts.Quantity.fits(wordsOf(c.withoutHost()))
		c.host = r.hostIn(*c)
		seen[c.source] = true
	}
	unclear := func(c column) bool {
		// A host's whole load cannot stand beside a side of it, and a side needs the other.
		sided := seen[source{c.host, Reads}] || seen[source{c.host, Writes}]
		unnamed := c.host == "" && (len(tied) != 2 || !seen[source{"", Reads}] || !seen[source{"", Writes}])
		return unnamed || (c.side == "" && sided)
	}
	if fit && len(tied) > 1 && len(seen) == len(tied) && !slices.ContainsFunc(tied, unclear) {
		if !r.prometheus && slices.ContainsFunc(tied, func(c column) bool { return c.host != tied[0].host }) {
			r.warnf(file.line, "the columns %s are read as the series of several hosts", list(tied))
		}
		return tied, nil
	}
	chosen, err := r.choose(file.columns, file.line)
	if err != nil {
		return nil, err
	}
	c := file.columns[chosen]
	c.side = r.sideIn(c.withoutHost())
	if len(file.columns) > 1 || resourceID.MatchString(c.label) {
		c.host = r.hostIn(c)
	}
	return []column{c}, nil
}

// bestFitting lists the columns that share the highest score. If Column names none of them, it is empty.
func (r *reader) bestFitting(columns []column) []column {
	var best []column
	top := 0
	if strings.TrimSpace(r.opts.Column) != "" {
		top = 1
	}
	for _, c := range columns {
		switch score := r.score(c); {
		case score > top:
			best, top = []column{c}, score
		case score == top:
			best = append(best, c)
		}
	}
	return best
}

// source is whose load a series is, and which side of it.
type source struct {
	host string
	side Side
}

var (
	resourceID = regexp.MustCompile(`\b(?:i|vol)-[0-9a-f]{8,17}\b`)
	// hostHeader heads a column, or names a label, that tells hosts apart.
	hostHeader = regexp.MustCompile(
		`(?i)^(?:host|instance|server|node|machine|vm|resource|volume|db[ _-]?instance)` +
			`(?:[ _-]?(?:name|id|identifier))?$`)
	// metricWord is a word of a label that tells of the metric, and so is no part of a host's name.
	metricWord = regexp.MustCompile(`(?i)^(?:` +
		`cpu|cpuutili[sz]ation|utili[sz]ation|util|usage|used|load|percent|pct|%|ratio|value\d*|m\d+|e\d+|-|` +
		`average|avg|mean|median|max(?:imum)?|min(?:imum)?|sum|total|samplecount|count|p\d\d?|` +
		`user|usr|system|sys|nice|irq|softirq|guest|cores?|` +
		`(?:volume|ebs|disk)?(?:reads?|writes?|written)?(?:i?ops|bytes|throughput)?(?:/s)?|` +
		`net|network(?:in|out)?|in|out|rx|tx|received|transmitted|sent|[gmk]i?b(?:ps|/s)?` +
		`)$`)
)

// hostIn is the resource's id in a column's names, or else what its label says besides the metric.
func (r *reader) hostIn(c column) string {
	if r.prometheus {
		return c.host
	}
	if id := resourceID.FindString(strings.Join(c.names(), " ")); id != "" {
		return id
	}
	fields := strings.FieldsFunc(c.label, func(r rune) bool { return strings.ContainsRune(" _()[]{}", r) })
	separator := "_"
	if strings.Contains(c.label, " ") {
		separator = " "
	}
	return strings.Join(slices.DeleteFunc(fields, metricWord.MatchString), separator)
}

// withoutHost is the label less the host's name, which may be any word.
func (c column) withoutHost() string {
	if c.host == "" {
		return c.label
	}
	return strings.Replace(c.label, c.host, "", 1)
}

func (r *reader) sideIn(label string) Side {
	if r.opts.Quantity != IOPS && r.opts.Quantity != Throughput {
		return ""
	}
	said := wordsOf(label)
	reads := said.first([]string{"read", "reads"}) != ""
	writes := said.first([]string{"write", "writes", "written"}) != ""
	switch {
	case reads && !writes:
		return Reads
	case writes && !reads:
		return Writes
	}
	return ""
}

// group is the samples of one source.
type group struct {
	source
	samples []sample
}

// split sorts a column's samples by the host and the side that their rows name.
func (r *reader) split(c column, samples []sample) ([]*group, error) {
	if !slices.ContainsFunc(samples, func(s sample) bool { return s.labels != samples[0].labels }) {
		g := &group{c.source, samples}
		if len(samples) > 0 {
			g.source = r.sourceOf(c, samples[0])
		}
		return []*group{g}, nil
	}
	var groups []*group
	bySource, byLabels := map[source]*group{}, map[string]*group{}
	for _, s := range samples {
		g := byLabels[s.labels]
		if g == nil {
			from := r.sourceOf(c, s)
			if bySource[from] == nil {
				bySource[from] = &group{source: from}
				groups = append(groups, bySource[from])
			}
			g = bySource[from]
			byLabels[s.labels] = g
		}
		if len(groups) > 2*maxHosts {
			return nil, r.tooMany(maxHosts, "hosts")
		}
		g.samples = append(g.samples, s)
	}
	for _, g := range groups {
		if g.host == "" && slices.ContainsFunc(groups, func(other *group) bool { return other.host != "" }) {
			return nil, r.errorf(g.samples[0].line,
				"the row names no host, as others do; fill it in, or remove the row")
		}
	}
	return groups, nil
}

// hostMark ends the host's name in a sample's labels.
const hostMark = "\t"

func (r *reader) sourceOf(c column, s sample) source {
	host, rest, named := strings.Cut(s.labels, hostMark)
	if !named {
		host, rest = c.host, s.labels
	}
	return source{host, cmp.Or(c.side, r.sideIn(rest))}
}
