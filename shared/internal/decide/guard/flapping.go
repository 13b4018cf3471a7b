package guard

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// FlapSpan is the time within which a return to a configuration is flapping.
const FlapSpan = 7 * resource.Day

// LeftLately returns the resize by which an instance left a configuration within FlapSpan, if there is one.
func LeftLately(record *casefile.Record, config resource.Config, now time.Time) (casefile.Change, bool) {
	for _, change := range record.Changes {
		if change.Action == settings.Resize && change.Before == config && now.Sub(change.At) < FlapSpan {
			return change, true
		}
	}
	return casefile.Change{}, false
}
