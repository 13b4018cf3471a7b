package settings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/lazy"
)

// Event is a known peak on one resource. A volume is given IOPS or throughput for it, a burstable instance unlimited
// credits, and an Auto Scaling group a higher minimum.
type Event struct {
	// Resource is an instance's or a volume's id, or asg/NAME.
	Resource string    `yaml:"resource" json:"resource"`
	From     time.Time `yaml:"from" json:"from"`
	Until    time.Time `yaml:"until" json:"until"`
	// Lead is how early the change is made. Left out, it is 6h for a volume and 1h for the rest.
	Lead            Duration `yaml:"lead,omitempty" json:"lead,omitempty"`
	IOPS            int      `yaml:"iops,omitempty" json:"iops,omitempty"`
	ThroughputMiBps int      `yaml:"throughput_mibps,omitempty" json:"throughput_mibps,omitempty"`
	// Minimum is a group's raised minimum size.
	Minimum int `yaml:"minimum,omitempty" json:"minimum,omitempty"`
}

var warmable = lazy.Regexp(`^((i|vol)-[0-9a-f]{8,17}|asg/.+)$`)

func (e Event) onVolume() bool { return strings.HasPrefix(e.Resource, "vol-") }
func (e Event) onGroup() bool  { return strings.HasPrefix(e.Resource, "asg/") }

// RaiseAt is when the change is due. A volume needs hours, since it performs in full only once it has optimized.
func (e Event) RaiseAt() time.Time {
	lead := time.Hour
	if e.onVolume() {
		lead = 6 * time.Hour
	}
	return e.From.Add(-cmp.Or(time.Duration(e.Lead), lead))
}

// String has everything that tells one event from another.
func (e Event) String() string {
	from, until := e.RaiseAt().UTC().Format(time.RFC3339), e.Until.UTC().Format(time.RFC3339)
	return fmt.Sprintf("%s from %s until %s (%d IOPS, %d MiB/s, minimum %d)",
		e.Resource, from, until, e.IOPS, e.ThroughputMiBps, e.Minimum)
}

// Validate checks an event that comes from somewhere other than the settings.
func (e Event) Validate() error {
	c := checker{errorf: func(path, format string, args ...any) error {
		return fmt.Errorf("%s: %s", strings.TrimPrefix(path, "."), fmt.Sprintf(format, args...))
	}}
	e.check(&c, "")
	return c.err
}

func (e Event) check(c *checker, path string) {
	c.require(warmable().MatchString(e.Resource), path+".resource",
		"%.80q cannot be pre-warmed; name an instance, a volume or asg/NAME", e.Resource)
	c.require(!e.From.IsZero(), path+".from",
		"is missing; give the time at which the event begins, as in 2026-11-27T08:00:00Z")
	c.require(e.From.Before(e.Until), path+".until",
		"must be given, and later than from (%s)", e.From.Format(time.RFC3339))
	c.require(e.Lead >= 0, path+".lead", "%v is out of range; use a duration such as 2h", e.Lead)
	atLeast(c, path+".iops", e.IOPS, 0)
	atLeast(c, path+".throughput_mibps", e.ThroughputMiBps, 0)
	atLeast(c, path+".minimum", e.Minimum, 0)
	c.require(e.onVolume() == (e.IOPS > 0 || e.ThroughputMiBps > 0), path+".iops",
		"a volume needs iops or throughput_mibps, and nothing else takes them")
	c.require(e.onGroup() == (e.Minimum > 0), path+".minimum", "a group needs a minimum, and nothing else takes one")
}

func (e Event) overlaps(other Event) bool {
	return e.Resource == other.Resource && other.Until.After(e.RaiseAt()) && e.Until.After(other.RaiseAt())
}

func checkEvents(c *checker, events []Event) {
	for i, e := range events {
		e.check(c, item("prewarm", i))
		if j := slices.IndexFunc(events[:i], e.overlaps); j >= 0 {
			c.require(false, item("prewarm", i)+".from",
				"with its lead, this overlaps %s on the same resource; join the two", item("prewarm", j))
			return
		}
	}
}

// minimumRights let a group's minimum be raised. The same call changes its template's version, and IAM cannot tell
// the two apart.
func (s *Settings) minimumRights(stack Stack) []Statement {
	if !s.Enables(PreWarm) {
		return nil
	}
	return []Statement{allow("SetMinimum", anyGroup(stack), "autoscaling:UpdateAutoScalingGroup").when(enrolled())}
}
