package resource

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Units. Volume limits are binary (MiB/s) while instance limits are decimal (MB/s), so they never share a type.
type (
	// USD is US dollars.
	USD float64
	// GiB is a volume's size.
	GiB int
	// MiB is an amount of memory.
	MiB int
	// IOPS is I/O operations per second.
	IOPS int
	// MiBps is a volume's throughput.
	MiBps int
	// MBps is an instance's EBS throughput.
	MBps float64
	// Gbps is network bandwidth in one direction.
	Gbps float64
)

// Calendar spans. AWS bills a month as 730 hours.
const (
	Day           = 24 * time.Hour
	HoursPerMonth = 730
	Month         = HoursPerMonth * time.Hour
)

// BytesPerSecond converts to the unit of CloudWatch's byte counts.
func (t MiBps) BytesPerSecond() float64 { return float64(t) * (1 << 20) }

// BytesPerSecond converts to the unit of CloudWatch's byte counts.
func (t MBps) BytesPerSecond() float64 { return float64(t) * 1e6 }

// BytesPerSecond converts to the unit of CloudWatch's byte counts.
func (b Gbps) BytesPerSecond() float64 { return float64(b) * 1e9 / 8 }

// Cents rounds to whole cents.
func (u USD) Cents() USD { return USD(math.Round(float64(u)*100)/100) + 0 } // adding zero turns -0 into 0

func (u USD) String() string {
	if u.Cents() < 0 {
		return fmt.Sprintf("-$%.2f", float64(-u))
	}
	return fmt.Sprintf("$%.2f", math.Abs(float64(u)))
}

// Span words a duration for people, to the precision that a forecast deserves.
func Span(d time.Duration) string {
	switch {
	case d < 90*time.Minute:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 2*Day:
		return withDecimals(d.Hours(), 1) + " h"
	default:
		return withDecimals(d.Hours()/24, 1) + " days"
	}
}

// Figure words a measurement to so many significant digits. It has no exponent, and keeps every whole digit.
func Figure(value float64, digits int) string {
	const mostDecimals = 4
	if value == 0 || math.IsNaN(value) || math.IsInf(value, 0) {
		return withDecimals(value, 0)
	}
	wholeDigits := int(math.Floor(math.Log10(math.Abs(value)))) + 1
	return withDecimals(value, min(max(digits-wholeDigits, 0), mostDecimals))
}

// Words gives a bandwidth in a unit that suits its size.
func (b Gbps) Words() string {
	switch {
	case b == 0 || b >= 0.01 || math.IsNaN(float64(b)):
		return Figure(float64(b), 3) + " Gbps"
	case b >= 0.001:
		return Figure(float64(b)*1e3, 3) + " Mbps"
	}
	return Figure(float64(b)*1e6, 3) + " kbps"
}

// withDecimals rounds to at most so many decimals, and leaves out zeros at the end.
func withDecimals(value float64, decimals int) string {
	text := strconv.FormatFloat(value, 'f', decimals, 64)
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

// BesideList words a true amount, with the one at list prices if that differs.
func (u USD) BesideList(list USD) string {
	if u.Cents() == list.Cents() {
		return list.String()
	}
	return fmt.Sprintf("%s (list %s)", u, list)
}
