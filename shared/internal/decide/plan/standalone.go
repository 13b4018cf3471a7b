package plan

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/property"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Sizer is a standalone resource that can give capacity back. With it, Downsize keeps to the same evidence and the
// same waits as for an instance.
type Sizer interface {
	// RightSized is the cheapest setting that holds under all the input's history, if it beats the present one. It goes
	// no lower than original, which is zero for a resource that no fix has raised.
	RightSized(in Input, original resource.Config) (casefile.Plan, bool)
}

func (in Input) rightSizedStandalone(original resource.Config) (casefile.Plan, bool) {
	if sizer, sizes := in.Standalone.(Sizer); sizes {
		return sizer.RightSized(in, original)
	}
	return casefile.Plan{}, false
}

// Advice is a plan that only tells a person something.
func Advice(before casefile.Option, format string, args ...any) Result {
	return advice(before, format, args...)
}

// Watching is the answer that it is not yet time for a plan, and when to ask again.
func Watching(before casefile.Option, again time.Duration, format string, args ...any) Result {
	return watching(before, again, format, args...)
}

// PriceChange words what a change does to the monthly bill.
func PriceChange(before, after casefile.Option) string { return priceChange(before, after) }

// Difference is a setting before and after a change, as code writes it. It is empty where code must not name it.
type Difference struct {
	Setting       property.Setting
	Before, After string
}

// AddStandaloneEdits is AddEdits for a standalone subject, which code describes in that place.
func AddStandaloneEdits(p *casefile.Plan, in Input, place property.Place, differences ...Difference) {
	change := changeIn(place)
	remove := func(comments []string, name string) []string {
		if name == "" {
			return comments
		}
		return append(comments, "Remove "+name+".")
	}
	for _, d := range differences {
		switch set := assign(place, d.Setting, d.After); {
		case d.Before == d.After:
		case d.After == "":
			change.cfnComments = remove(change.cfnComments, set.cloudFormation)
			change.tfComments = remove(change.tfComments, set.terraform)
		default:
			change.properties = append(change.properties, set)
		}
	}
	change.addTo(p, in.Subject, in.Tags(in.Subject), in.Settings.Code)
}
