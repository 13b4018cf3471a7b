package casefile

// Trend is what an application's own metric did.
type Trend string

// The trends.
const (
	TrendBetter    Trend = "better"
	TrendWorse     Trend = "worse"
	TrendUnchanged Trend = "unchanged"
	TrendUnknown   Trend = "unknown"
)

// Application compares an application's own metric before and after something: a bucket's emptying, or a change.
type Application struct {
	// Metric is its namespace and name. It is empty if its tag is not understood.
	Metric  string `json:"metric,omitempty"`
	Trend   Trend  `json:"trend"`
	Summary string `json:"summary"`
	// Before and After are medians, and nil if the trend is unknown. A sum is per second.
	Before *float64 `json:"before,omitempty"`
	After  *float64 `json:"after,omitempty"`
}

// ApplicationSuffers reports whether the application got worse after the change, or stayed as it was when throttled.
func (c *Case) ApplicationSuffers() bool {
	app := c.Application
	return app != nil && (app.Trend == TrendWorse || (app.Trend == TrendUnchanged && c.Finding.Status == Throttled))
}
