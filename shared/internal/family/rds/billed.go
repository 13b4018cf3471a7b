package rds

import (
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/commitment"
)

// Billed is what the database counts as against reservations. A member of a cluster counts by itself.
func (d Database) Billed() commitment.Use {
	product := string(d.Engine)
	switch {
	case !strings.Contains(product, "oracle"):
	case d.Licence == "license-included":
		product = strings.TrimSuffix(product, "-cdb") + "(li)"
	default:
		product = strings.TrimSuffix(product, "-cdb") + "(byol)"
	}
	return commitment.DatabaseUse(d.Spec.Class, product, d.MultiAZ && d.Cluster == "")
}
