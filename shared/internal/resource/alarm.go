package resource

import "time"

// AlarmRule is what an alarm watches: the sum of its probes, against a threshold.
type AlarmRule struct {
	Name        string
	Description string
	Probes      []Probe
	// Increase watches how much a cumulative counter grew, not its value.
	Increase bool
	Period   time.Duration
	// The alarm fires when Breaches of the last Periods datapoints are past the threshold.
	Breaches, Periods int
	Below             bool
	Threshold         float64
}

// Alarm is a CloudWatch alarm as last read.
type Alarm struct {
	Name        string
	Description string
	Firing      bool
	// Disabled means that somebody switched its actions off, or a composite's are suppressed.
	Disabled  bool
	Threshold float64
	Resources []ID
	// Rule is a composite alarm's expression.
	Rule string
}
