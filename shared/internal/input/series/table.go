package series

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	timeHeader = regexp.MustCompile(`(?i)time|date|^label$`)
	summaryRow = regexp.MustCompile(
		`(?i)^(#|(grand |sub)?totals?\b|sum\b|average\b|avg\b|mean\b|median\b|min(imum)?\b|max(imum)?\b|count\b)`)
)

// table is the layout of a CSV file. Its body is read twice and never held, since it may have millions of cells.
type table struct {
	// above is all that precedes the header: titles, and the console's Id, StatusCode and Full label rows.
	above  []row
	header row
	// first is the first row with a good sample.
	first row
	// timeAt is the time's column. With clockApart it holds the date, and the next one the time of day.
	timeAt     int
	clockApart bool

	// length counts the body's rows, and numeric says of each column whether it holds a number in any.
	length  int
	numeric []bool
	// indexed means that the first column is the unnamed index that pandas and R put there.
	indexed bool
}

func (r *reader) readTable(data []byte) ([]sample, error) {
	rows, err := r.detectDelimiter(data)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, r.errorf(0,
			"the file is empty; it needs rows of a time and a value, such as 2026-03-02T15:00:00Z,12.5")
	}
	first := slices.IndexFunc(rows, func(r row) bool { return r.timeCell() >= 0 })
	if first < 0 {
		return nil, r.noSamples(rows)
	}
	t := layOut(rows, first)
	if err := r.survey(data, t); err != nil {
		return nil, err
	}
	columns, words := t.columns()
	if len(columns) == 0 {
		return nil, r.errorf(rows[first].line, "no column holds values; each row needs a time and a number")
	}
	chosen, err := r.choose(columns, t.header.line)
	if err != nil {
		return nil, err
	}
	valueAt := columns[chosen].number - 1
	if status, ok := t.consoleRow("StatusCode"); ok {
		r.warnIncomplete(status.line, status.cell(valueAt))
	}
	r.describe(columns[chosen], t.around(valueAt, words)...)
	return r.samples(data, t, valueAt, words)
}

// noSamples says why no row holds a time and a number.
func (r *reader) noSamples(rows []row) error {
	for _, row := range rows {
		text := strings.Join(row.cells, ",")
		if _, isTime := parseStamp(text); isTime {
			return r.errorf(row.line,
				"%.60q has a time and no value; check the export's columns, time range and dimensions", text)
		}
		// With no sample to go by, the delimiter is unknown.
		if serial := serialInRow.FindStringSubmatch(text); serial != nil {
			return r.notATime(sample{line: row.line, when: serial[1]})
		}
	}
	hasFigures := func(row row) bool { return startsWithDigit(row.cell(0)) || slices.ContainsFunc(row.cells, isNumber) }
	if !slices.ContainsFunc(rows, hasFigures) {
		return r.errorf(rows[len(rows)-1].line,
			"there are only headers or words, so no row has both a time and a number; check the export's time range")
	}
	example := rows[min(1, len(rows)-1)]
	return r.errorf(example.line,
		"no row has both a time and a number (this one is %.80q); separate them with a comma, and write times as %s",
		strings.Join(example.cells, ","), timeForms)
}

// layOut finds the header above the first good sample. Bad rows between the two stay in the body, to be reported.
func layOut(rows []row, first int) *table {
	t := &table{first: rows[first], timeAt: rows[first].timeCell()}
	timeCell, nextCell := t.first.cell(t.timeAt), t.first.cell(t.timeAt+1)
	t.clockApart = clockOnly.MatchString(nextCell) && !strings.Contains(timeCell, ":")
	header := -1
	for i, r := range rows[:first] {
		when := r.cell(t.timeAt)
		if _, isTime := parseStamp(when); isTime || startsWithDigit(when) || len(r.cells) < 2 {
			continue
		}
		if header < 0 || timeHeader.MatchString(when) || !timeHeader.MatchString(rows[header].cell(t.timeAt)) {
			header = i
		}
	}
	if header >= 0 {
		t.above, t.header = rows[:header], rows[header]
	}
	firstHeading := strings.ToLower(t.header.cell(0))
	t.indexed = len(t.header.cells) >= 3 && slices.Contains([]string{"", "#", "index"}, firstHeading)
	t.numeric = make([]bool, len(t.header.cells))
	return t
}

func (t *table) inBody(r row) bool {
	if r.line >= t.first.line {
		return true
	}
	return r.line > t.header.line && (startsWithDigit(r.cell(t.timeAt)) || slices.ContainsFunc(r.cells, isNumber))
}

// isSummary recognises totals, comments, notes and the repeated headers of joined files.
func (t *table) isSummary(r row) bool {
	when := r.cell(t.timeAt)
	if startsWithDigit(when) {
		return false
	}
	if _, isTime := parseStamp(when); isTime {
		return false
	}
	return !slices.ContainsFunc(r.cells, isNumber) || summaryRow.MatchString(cmp.Or(r.cells...))
}

// survey goes through the body to learn what its columns hold.
func (r *reader) survey(data []byte, t *table) error {
	var summaries, firstSummary int
	var tooWide error
	err := r.eachRow(data, r.delimiter, func(row row) bool {
		switch {
		case !t.inBody(row):
		case t.isSummary(row):
			summaries++
			firstSummary = cmp.Or(firstSummary, row.line)
		default:
			t.note(row)
			tooWide = r.checkWidth(t, row)
		}
		return tooWide == nil
	})
	if summaries > 0 {
		r.warnf(firstSummary, "rows of totals or text, with no time, are left out (%d in all)", summaries)
	}
	return cmp.Or(err, tooWide)
}

func (t *table) note(r row) {
	t.length++
	for i, cell := range r.cells {
		if i == len(t.numeric) {
			t.numeric = append(t.numeric, false)
		}
		t.numeric[i] = t.numeric[i] || (i != t.timeAt && isNumber(cell))
	}
	if t.indexed {
		_, err := strconv.Atoi(r.cell(0))
		t.indexed = err == nil
	}
}

// checkWidth catches 12,5 in a comma-separated file, which would otherwise be read as 12.
func (r *reader) checkWidth(t *table, row row) error {
	width := len(t.header.cells)
	if width > 0 && len(row.cells) > width && slices.ContainsFunc(row.cells[width:], isNumber) {
		return r.errorf(row.line,
			"the row has %d cells but the header on line %d has %d; name every column, and write decimals with a point",
			len(row.cells), t.header.line, width)
	}
	return nil
}

// columns returns the columns that hold numbers, and the indexes of those that hold only words.
func (t *table) columns() (columns []column, words []int) {
	for i, numeric := range t.numeric {
		switch {
		case i == t.timeAt || (t.clockApart && i == t.timeAt+1) || (t.indexed && i == 0):
		case numeric:
			c := column{number: i + 1, label: t.header.cell(i)}
			for _, name := range []string{"Id", "Full label"} {
				if r, ok := t.consoleRow(name); ok {
					c.aliases = append(c.aliases, r.cell(i))
				}
			}
			columns = append(columns, c)
		default:
			words = append(words, i)
		}
	}
	return columns, words
}

func (t *table) consoleRow(name string) (row, bool) {
	if i := slices.IndexFunc(t.above, func(r row) bool { return r.cell(0) == name }); i >= 0 {
		return t.above[i], true
	}
	return row{}, false
}

func (r *reader) samples(data []byte, t *table, valueAt int, words []int) ([]sample, error) {
	samples := make([]sample, 0, t.length)
	err := r.eachRow(data, r.delimiter, func(row row) bool {
		if t.inBody(row) && !t.isSummary(row) {
			s := t.sample(row, valueAt, words)
			if last := len(samples) - 1; last >= 0 && samples[last].labels == s.labels {
				s.labels = samples[last].labels // one copy serves them all
			}
			samples = append(samples, s)
		}
		return true
	})
	return samples, err
}

func (t *table) sample(r row, valueAt int, words []int) sample {
	s := sample{line: r.line, when: r.cell(t.timeAt), value: r.cell(valueAt)}
	if t.clockApart {
		s.when += " " + r.cell(t.timeAt+1)
	}
	var labels []string
	for _, at := range words {
		if at >= len(r.cells) {
			break
		}
		labels = append(labels, r.cells[at])
	}
	s.labels = strings.TrimSpace(strings.Join(labels, " "))
	return s
}

// around is the text that may say what a column holds: the words in the first row, and the titles above the header.
func (t *table) around(valueAt int, words []int) []string {
	var text []string
	for _, at := range words {
		text = append(text, t.first.cell(at))
	}
	for _, r := range t.above {
		if len(r.cells) > 2 {
			text = append(text, r.cell(valueAt))
		} else {
			text = append(text, r.cells...)
		}
	}
	return text
}
