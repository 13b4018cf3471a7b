package history

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// An item's body is
//
//	marker, format, segments…, CRC-32C of all that comes before
//
// and a later format must keep the marker, the format and the checksum where they are. A segment is its name's
// length, its name, the four periods of its two spans, its runs' length and its runs. A run is a count, with a flag in
// the lowest bit, and then that many values or, with the flag, one value that repeats. Numbers are varints, and values
// are the eight bytes of a float64, so that nothing is rounded.
const (
	// marker is no valid UTF-8, which has the ledger store the body as binary.
	marker = 0xff
	format = 1

	headerBytes, checksumBytes, valueBytes = 2, 4, 8
	// shortestRepeat is the least number of equal values that are worth a run of their own.
	shortestRepeat = 3
)

var (
	errDamaged     = errors.New("it is damaged")
	errLaterFormat = errors.New("it has a later format")

	// castagnoli is made on first use, to keep it out of every cold start.
	castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })
)

// period numbers the five-minute periods from the Unix epoch.
type period int64

const periodSeconds = int64(resource.BasicPeriod / time.Second)

func periodOf(t time.Time) period { return period(t.Unix() / periodSeconds) }

func periodsIn(d time.Duration) period { return period(d / resource.BasicPeriod) }

func (p period) start() time.Time { return time.Unix(int64(p)*periodSeconds, 0).UTC() }

// span is the periods from one up to, but without, another.
type span struct{ from, until period }

func spanOf(s resource.Series) span {
	if len(s.Values) == 0 {
		return span{}
	}
	from := periodOf(s.Start)
	return span{from, from + period(len(s.Values))}
}

func (s span) empty() bool { return s.until <= s.from }

func (s span) length() int { return int(max(s.until-s.from, 0)) }

func (s span) within(bounds span) span {
	return span{max(s.from, bounds.from), min(s.until, bounds.until)}
}

// with is the least span that holds both.
func (s span) with(other span) span {
	switch {
	case other.empty():
		return s
	case s.empty():
		return other
	}
	return span{min(s.from, other.from), max(s.until, other.until)}
}

// segment is all that CloudWatch had of one series over a span. It is true by itself, whoever wrote it and when.
type segment struct {
	name   string
	covers span
	// filled is the part of covers that the runs give values for. The rest had no datapoint.
	filled span
	runs   []byte
}

// nameOf identifies a probe's series as CloudWatch does.
func nameOf(probe resource.Probe) string {
	parts := []string{probe.Metric.Namespace, probe.Metric.Name, string(probe.Metric.Statistic)}
	dimensions := probe.AllDimensions()
	if len(dimensions) > 1 { // they are a set, which ListMetrics and a watch give in different orders
		byName := func(a, b resource.Dimension) int { return strings.Compare(a.Name, b.Name) }
		dimensions = slices.SortedFunc(slices.Values(dimensions), byName)
	}
	for _, d := range dimensions {
		parts = append(parts, d.Name, d.Value)
	}
	return strings.Join(parts, "\x00")
}

func newSegment(name string, series resource.Series, covers span) segment {
	s := segment{name: name, covers: covers}
	whole := spanOf(series)
	if part := whole.within(covers); !part.empty() {
		s.filled = part
		s.runs = packRuns(series.Values[part.from-whole.from:][:part.length()])
	}
	return s
}

func packRuns(values []float64) []byte {
	runs := make([]byte, 0, valueBytes*len(values)+binary.MaxVarintLen32)
	packed := 0
	for i := 0; i < len(values); {
		end := i + 1
		for end < len(values) && math.Float64bits(values[end]) == math.Float64bits(values[i]) {
			end++
		}
		if end-i >= shortestRepeat {
			runs = appendVaried(runs, values[packed:i])
			runs = binary.AppendUvarint(runs, uint64(end-i)<<1|1)
			runs = binary.LittleEndian.AppendUint64(runs, math.Float64bits(values[i]))
			packed = end
		}
		i = end
	}
	return appendVaried(runs, values[packed:])
}

func appendVaried(runs []byte, values []float64) []byte {
	if len(values) > 0 {
		runs = binary.AppendUvarint(runs, uint64(len(values))<<1)
	}
	for _, value := range values {
		runs = binary.LittleEndian.AppendUint64(runs, math.Float64bits(value))
	}
	return runs
}

// eachRun visits the runs with their spans, and reports whether they fill the segment exactly. A run that repeats has
// the bytes of one value.
func (s segment) eachRun(visit func(run span, values []byte)) bool {
	in := cursor{rest: s.runs}
	at := s.filled.from
	for len(in.rest) > 0 {
		header := in.number()
		count, stored := header>>1, header>>1
		if header&1 == 1 {
			stored = 1
		}
		if count > uint64(s.filled.until-at) {
			return false
		}
		values := in.bytes(stored * valueBytes)
		if in.failed {
			return false
		}
		visit(span{at, at + period(count)}, values)
		at += period(count)
	}
	return at == s.filled.until
}

// copyTo writes the segment's values of a span into the series' values, which begin at origin.
func (s segment) copyTo(values []float64, origin period, wanted span) {
	s.eachRun(func(run span, stored []byte) {
		part := run.within(wanted)
		if part.empty() {
			return
		}
		into := values[part.from-origin:][:part.length()]
		if len(stored) == valueBytes {
			value := math.Float64frombits(binary.LittleEndian.Uint64(stored))
			for i := range into {
				into[i] = value
			}
			return
		}
		stored = stored[(part.from-run.from)*valueBytes:]
		for i := 0; i < len(into) && len(stored) >= valueBytes; i++ { // the second test spares two checks of bounds
			into[i] = math.Float64frombits(binary.LittleEndian.Uint64(stored))
			stored = stored[valueBytes:]
		}
	})
}

// size is the most that the segment adds to a body.
func (s segment) size() int { return len(s.name) + len(s.runs) + 6*binary.MaxVarintLen32 }

func encode(segments []segment) []byte {
	size := headerBytes + checksumBytes
	for _, s := range segments {
		size += s.size()
	}
	body := append(make([]byte, 0, size), marker, format)
	for _, s := range segments {
		body = append(binary.AppendUvarint(body, uint64(len(s.name))), s.name...)
		for _, p := range []period{s.covers.from, s.covers.until, s.filled.from, s.filled.until} {
			body = binary.AppendUvarint(body, uint64(p))
		}
		body = append(binary.AppendUvarint(body, uint64(len(s.runs))), s.runs...)
	}
	return seal(body)
}

func seal(content []byte) []byte {
	return binary.LittleEndian.AppendUint32(content, crc32.Checksum(content, castagnoli()))
}

// decode returns a body's segments, which share its bytes.
func decode(body []byte) ([]segment, error) {
	if len(body) < headerBytes+checksumBytes {
		return nil, errDamaged
	}
	content, checksum := body[:len(body)-checksumBytes], body[len(body)-checksumBytes:]
	switch {
	case content[0] != marker || crc32.Checksum(content, castagnoli()) != binary.LittleEndian.Uint32(checksum):
		return nil, errDamaged
	case content[1] > format:
		return nil, errLaterFormat
	case content[1] < format:
		return nil, errDamaged
	}
	var segments []segment
	in := cursor{rest: content[headerBytes:]}
	for len(in.rest) > 0 {
		var s segment
		s.name = string(in.bytes(in.number()))
		s.covers = in.span()
		s.filled = in.span()
		s.runs = in.bytes(in.number())
		if in.failed || !s.eachRun(func(span, []byte) {}) {
			return nil, errDamaged
		}
		segments = append(segments, s)
	}
	return segments, nil
}

// cursor reads a body. After a failure it has nothing left.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) fail() { c.rest, c.failed = nil, true }

// number takes no more than 32 bits, so that no sum or product of two overflows.
func (c *cursor) number() uint64 {
	n, size := binary.Uvarint(c.rest)
	if size <= 0 || n > math.MaxUint32 {
		c.fail()
		return 0
	}
	c.rest = c.rest[size:]
	return n
}

func (c *cursor) bytes(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.fail()
		return nil
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) span() span {
	s := span{period(c.number()), period(c.number())}
	if s.until < s.from {
		c.fail()
	}
	return s
}
