package report

import (
	"fmt"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// BesideList is a true amount, with the one at list prices if that differs.
func BesideList(actual, list resource.USD) string {
	if actual.Cents() == list.Cents() {
		return list.String()
	}
	return fmt.Sprintf("%s (list %s)", actual, list)
}
