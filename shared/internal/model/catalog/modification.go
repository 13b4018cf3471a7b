package catalog

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// ModificationTakes is how long a modified volume needs to reach its new performance. AWS gives about six hours for a
// full TiB, and minutes for a small volume.
func ModificationTakes(size resource.GiB) time.Duration {
	const perGiB, least = 6 * time.Hour / 1024, 5 * time.Minute
	return max(time.Duration(size)*perGiB, least)
}
