package resource

import "time"

// Point is one sample of a series.
type Point struct {
	At    time.Time
	Value float64
}
