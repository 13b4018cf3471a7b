package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/input/typo"
	"github.com/burstguard/burstguard/shared/internal/model/lazy"
)

// TagMetric names the application's own metric, as NAMESPACE NAME [STATISTIC] higher|lower DIMENSION=VALUE….
// Spaces part the words, since RDS and EFS allow no comma, brace or quote in a tag.
const TagMetric = "burstguard:metric"

// IDPlaceholder stands, in a dimension's value, for the resource as AWS's own metrics name it.
const IDPlaceholder = "@id"

// Direction is the way in which a metric improves.
type Direction string

// The directions.
const (
	Higher Direction = "higher"
	Lower  Direction = "lower"
)

// Metric is an application's own CloudWatch metric, such as records a second or latency.
type Metric struct {
	// Namespace is the metric's in CloudWatch, in the same case.
	Namespace string `yaml:"namespace"`
	// Name is the metric's in CloudWatch, in the same case.
	Name string `yaml:"name"`
	// Dimensions are all that the series has. In a value, @id stands for the resource's id.
	Dimensions map[string]string `yaml:"dimensions,omitempty"`
	// Statistic is Average, Sum, Minimum, Maximum, SampleCount or a percentile such as p99. Left out, it is Average.
	Statistic string `yaml:"statistic,omitempty"`
	// Better says whether a higher or a lower value is good.
	Better Direction `yaml:"better"`
}

const defaultStatistic = "Average"

var metricStatistic = lazy.Regexp(`^(Average|Sum|Minimum|Maximum|SampleCount|p(100|\d{1,2}(\.\d{1,10})?))$`)

// MetricFor returns the metric that a resource's tag names, or else the last matching policy that has one. It is nil
// if there is none. The error explains a tag that cannot be understood.
func (s *Settings) MetricFor(tags map[string]string) (*Metric, error) {
	if text, tagged := tags[TagMetric]; tagged {
		metric, err := parseMetric(text)
		if err != nil {
			return nil, fmt.Errorf("the tag %s is not understood: %w. Its form is %s", TagMetric, err, metricForm)
		}
		return metric, nil
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if _, misspelt := typo.Of(key, TagMetric); misspelt {
			return nil, fmt.Errorf("the tag %q looks like %s misspelt; correct its key", key, TagMetric)
		}
	}
	for _, policy := range slices.Backward(s.Policies) {
		if policy.Metric != nil && policy.selects(tags) {
			metric := *policy.Metric
			metric.Statistic = cmp.Or(metric.Statistic, defaultStatistic)
			return &metric, nil
		}
	}
	return nil, nil
}

const metricForm = `NAMESPACE NAME [STATISTIC] higher|lower [DIMENSION=VALUE ...], ` +
	`as in "Shop Latency p99 lower InstanceId=` + IDPlaceholder + `"`

func parseMetric(text string) (*Metric, error) {
	words := strings.Fields(text)
	if len(words) > 2 && slices.Contains([]Direction{Higher, Lower}, Direction(strings.ToLower(words[2]))) {
		words = slices.Insert(words, 2, defaultStatistic)
	}
	if len(words) < 4 {
		return nil, errors.New("write the namespace, the name, and whether higher or lower is better")
	}
	m := &Metric{
		Namespace: words[0], Name: words[1], Statistic: words[2], Better: Direction(words[3]),
		Dimensions: map[string]string{},
	}
	c := checker{respell: true, errorf: func(path, format string, args ...any) error {
		return fmt.Errorf("%s: %s", strings.TrimPrefix(path, "."), fmt.Sprintf(format, args...))
	}}
	for _, word := range words[4:] {
		name, value, paired := strings.Cut(word, "=")
		_, repeated := m.Dimensions[name]
		c.require(paired, "dimensions", "%q is not NAME=VALUE", word)
		c.require(!repeated, "dimensions", "%q is given twice", name)
		m.Dimensions[name] = value
	}
	m.check(&c, "")
	return m, c.err
}

func (m *Metric) check(c *checker, path string) {
	const mostDimensions, longestName, longestValue = 30, 255, 1024
	if m == nil {
		return
	}
	c.metricText(path+".namespace", m.Namespace, longestName)
	c.metricText(path+".name", m.Name, longestName)
	c.require(m.Statistic == "" || metricStatistic().MatchString(m.Statistic), path+".statistic",
		"%.60q is not a statistic; use Average, Sum, Minimum, Maximum, SampleCount or a percentile such as p99",
		m.Statistic)
	c.require(m.Better != "", path+".better", "is missing; say whether higher or lower is better")
	oneOf(c, path+".better", &m.Better, Higher, Lower)
	c.require(len(m.Dimensions) <= mostDimensions, path+".dimensions", "CloudWatch allows %d", mostDimensions)
	for _, name := range slices.Sorted(maps.Keys(m.Dimensions)) {
		at, value := path+".dimensions."+name, m.Dimensions[name]
		c.metricText(path+".dimensions", name, longestName)
		c.metricText(at, value, longestValue)
		c.require(!strings.Contains(value, "{id}"), at, "write %q for the resource's id", IDPlaceholder)
	}
}

// metricText holds a name or a value to what CloudWatch accepts.
func (c *checker) metricText(path, text string, longest int) {
	unprintable := func(r rune) bool { return r < ' ' || r > '~' }
	c.require(strings.TrimSpace(text) != "", path, "is missing or empty; spell it as CloudWatch does")
	c.require(len(text) <= longest && !strings.ContainsFunc(text, unprintable), path,
		"%.60q cannot be in CloudWatch, which takes up to %d printable ASCII characters", text, longest)
}
