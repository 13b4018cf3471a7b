package yamlfile

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// maxWhole is the point past which a float64 no longer holds every whole number.
const maxWhole = 1 << 53

var (
	// decimal leaves out NaN, infinities and hexadecimal, and makes 010 ten rather than YAML's eight.
	decimal = regexp.MustCompile(`^[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	truths  = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}
)

func decodeScalar(node *yaml.Node, out reflect.Value) error {
	number, isNumber := parseNumber(node.Value)
	whole := isNumber && number == math.Trunc(number)
	switch {
	case out.Kind() == reflect.String:
		if node.Kind != yaml.ScalarNode {
			return expected("a single value", node)
		}
		out.SetString(node.Value)
	case out.Kind() == reflect.Bool:
		truth, ok := truths[strings.ToLower(node.Value)]
		if !ok {
			return expected("true or false", node)
		}
		out.SetBool(truth)
	case out.CanFloat():
		if !isNumber {
			return expected("a plain number such as 80 or 2.5", node)
		}
		out.SetFloat(number)
	case !out.CanInt() && !out.CanUint():
		return fmt.Errorf("a %s cannot be read from a file", out.Kind())
	case !whole:
		return expected("a whole number", node)
	case math.Abs(number) < maxWhole && out.CanInt() && !out.OverflowInt(int64(number)):
		out.SetInt(int64(number))
	case number >= 0 && number < maxWhole && out.CanUint() && !out.OverflowUint(uint64(number)):
		out.SetUint(uint64(number))
	default:
		return fmt.Errorf("%s is out of range; use a smaller number, of zero or more", describe(node))
	}
	return nil
}

func parseNumber(text string) (float64, bool) {
	text = strings.TrimSpace(text)
	number, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	return number, err == nil && decimal.MatchString(text)
}

var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05 Z07:00", "2006-01-02T15:04:05",
	"2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly,
}

func decodeTime(node *yaml.Node, out *time.Time) error {
	text := strings.TrimSuffix(strings.ToUpper(strings.TrimSpace(node.Value)), " UTC")
	for _, layout := range timeLayouts {
		if parsed, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			*out = parsed.UTC()
			return nil
		}
	}
	return expected("a time such as 2026-03-02T15:04:05Z or a date such as 2026-03-02", node)
}
