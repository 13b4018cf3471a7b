package series

import (
	"bytes"
	"encoding/json"
)

// The limits keep a refusal quick and small, whatever the shape of the file.
const (
	maxMiB     = 32
	maxColumns = 1000
	// maxRows holds ten years of five-minute samples.
	maxRows     = 1_100_000
	maxCells    = 4_000_000
	maxRowBytes = 256 << 10
	// longestValue is more than any time or number takes.
	longestValue = 100

	maxJSONObjects = 200_000
	maxJSONValues  = 1_200_000
	maxJSONLines   = 2 * maxJSONValues
)

// limit is the most times that a character may occur.
type limit struct {
	mark rune
	most int
	of   string
}

var (
	tableLimits = []limit{{'\n', maxRows, "lines"}}
	jsonLimits  = []limit{
		{'{', maxJSONObjects, "datapoints"},
		{',', maxJSONValues, "values"},
		{'\n', maxJSONLines, "lines"},
	}
)

// checkSize counts characters, so that nothing is built from a file that is too large.
func (r *reader) checkSize(data []byte, limits ...limit) error {
	for _, l := range limits {
		if bytes.Count(data, []byte(string(l.mark))) > l.most {
			return r.tooMany(l.most, l.of)
		}
	}
	return nil
}

func (r *reader) tooMany(most int, of string) error {
	return r.errorf(0, "more than the limit of %d %s; export fewer metrics, a shorter time or a longer period",
		most, of)
}

// checkLists counts the items that would each become a datapoint or a result, whatever they are.
func (r *reader) checkLists(data []byte) error {
	var file struct {
		MetricDataResults, Datapoints []struct{}
		Data                          struct{ Result []struct{} }
	}
	_ = json.Unmarshal(data, decodeTarget(data, &file, &file.Datapoints)) // readJSON reports any error
	if len(file.MetricDataResults)+len(file.Datapoints)+len(file.Data.Result) > maxJSONObjects {
		return r.tooMany(maxJSONObjects, "datapoints")
	}
	return nil
}
