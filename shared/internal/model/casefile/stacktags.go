package casefile

import (
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// StackTags are the tags that CloudFormation has set, or nil if there are none.
func StackTags(tags resource.Tags) resource.Tags {
	var own resource.Tags
	for key, value := range tags {
		if !strings.HasPrefix(key, "aws:cloudformation:") {
			continue
		}
		if own == nil {
			own = resource.Tags{}
		}
		own[key] = value
	}
	return own
}
