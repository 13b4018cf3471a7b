package series

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

var (
	blanks    = []string{"", "-", "--", "–", "—", "na", "n/a", "#n/a", "null", "none"}
	nonFinite = []string{"nan", "inf", "infinity"}
	// A number has digits in groups of three or none, then a fraction and an exponent.
	withPoint = regexp.MustCompile(`^[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:[, ']\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?$`)
	withComma = regexp.MustCompile(`^[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:[. ']\d{3})+)(?:,\d+)?|,\d+)(?:[eE][-+]?\d+)?$`)

	typography = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", "'", "−", "-")
	fromPoint  = strings.NewReplacer(",", "", " ", "", "'", "")
	fromComma  = strings.NewReplacer(".", "", " ", "", "'", "", ",", ".")
)

func isBlank(cell string) bool { return slices.Contains(blanks, strings.ToLower(cell)) }

func withoutPercent(cell string) string { return strings.TrimSpace(strings.TrimSuffix(cell, "%")) }

// notations reports with which decimal marks the text is a number.
func notations(text string) (point, comma bool) {
	if text == "" || len(text) > longestValue {
		return false, false
	}
	if strings.Trim(text, "0123456789") == "" { // the usual case, for which the patterns are slow
		return true, true
	}
	return withPoint.MatchString(text), withComma.MatchString(text)
}

// isNumber counts NaN and the infinities, so that they are refused by name rather than taken for words.
func isNumber(cell string) bool {
	cell = withoutPercent(cell)
	point, comma := notations(cell)
	return point || comma || slices.Contains(nonFinite, strings.ToLower(strings.TrimLeft(cell, "+-")))
}

// fillValues gives each point the value of its sample.
func (r *reader) fillValues(points []resource.Point, samples []sample) error {
	normal, err := r.notation(samples)
	if err != nil {
		return err
	}
	for i, s := range samples {
		value, err := strconv.ParseFloat(normal.Replace(withoutPercent(s.value)), 64)
		switch {
		case err != nil:
			return r.errorf(s.line, "%.40q is too large a number; correct it or leave it blank", s.value)
		case value < 0:
			return r.errorf(s.line, "%.40q is negative, which no load can be; correct it or leave it blank", s.value)
		}
		points[i].Value = max(value, 0) // not -0
	}
	return nil
}

// notation decides whether the decimal mark is a point or a comma. It looks at the whole column, since 1,234 alone may
// be either. The replacer that it returns turns a value into what ParseFloat reads.
func (r *reader) notation(samples []sample) (*strings.Replacer, error) {
	var firstPoint, firstComma, unclear *sample
	for i := range samples {
		s, text := &samples[i], withoutPercent(samples[i].value)
		switch point, comma := notations(text); {
		case !point && !comma:
			return nil, r.errorf(s.line,
				"%.40q is not a finite number; write one like 12.5, with no unit, or leave it blank", s.value)
		case !comma:
			firstPoint = cmp.Or(firstPoint, s)
		case !point:
			firstComma = cmp.Or(firstComma, s)
		case strings.ContainsAny(text, ".,") && (unclear == nil || strings.Contains(text, ",")):
			unclear = s
		}
	}
	switch {
	case firstPoint != nil && firstComma != nil:
		return nil, r.errorf(firstComma.line,
			"%.40q has a decimal comma, but %.40q on line %d has a decimal point; use one mark throughout",
			firstComma.value, firstPoint.value, firstPoint.line)
	case firstComma != nil:
		return fromComma, nil
	case firstPoint != nil || unclear == nil:
		return fromPoint, nil
	}
	// Spreadsheets separate with semicolons where the decimal mark is a comma.
	switch comma := strings.Contains(unclear.value, ","); {
	case !comma && r.delimiter != ';':
		return fromPoint, nil
	case comma && r.delimiter == ';':
		r.warnf(unclear.line, "the comma in %q is read as a decimal mark, not as a thousands separator", unclear.value)
		return fromComma, nil
	}
	return nil, r.errorf(unclear.line, "%q is ambiguous: its mark may separate decimals or thousands; "+
		"save the file comma-separated, with decimal points and no thousands separators", unclear.value)
}
