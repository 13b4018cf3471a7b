package owner

import (
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/lazy"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const stopping = `(stop|shutdown|shutoff|poweroff|powerdown|turnoff|switchoff|halt|hibernate|suspend)`

// Like the vocabulary of keeping, these are matched against text with its words run together.
var (
	stopProhibition = lazy.Regexp(never + interposedWords + stopping + `|(not|never)(to)?be(stopped|shutdown)`)
	// runRequest is a key or a value that says "leave it on": AlwaysOn, no-shutdown, 24x7, StopProtection.
	runRequest = whole(filler + `((always|keep|keepit|leave|stay|must)(on|up|run|running)|24x7|` +
		`(no|` + exemption + `)(api|auto)?` + stopping + `|(auto)?` + stopping + exemption + `)` + filler)
	// stopPermission is a key that allows a stop, and so forbids one with a value of no.
	stopPermission = whole(`(auto|can|may|allow|safeto|okto)` + stopping + `|stoppable`)
)

// KeepRunning finds a tag with which a person asks that an instance not be stopped, and returns it as written. A copy
// of such a tag on a volume or an image asks for nothing.
func KeepRunning(tags resource.Tags) (string, bool) {
	return first(tags, func(key, value string) bool {
		name, answer := squash(unprefixed(key)), squash(value)
		switch {
		case stopProhibition().MatchString(name), runRequest().MatchString(name):
			return !isNo(value)
		case stopPermission().MatchString(name):
			return isNo(value) || slices.Contains(optOuts, answer)
		}
		return stopProhibition().MatchString(answer) || runRequest().MatchString(answer)
	})
}
