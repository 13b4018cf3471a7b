package catalog

import (
	"math"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

func TestBuiltInPricesAddTheLicence(t *testing.T) {
	for _, test := range []struct {
		platform resource.Platform
		name     resource.TypeName
		want     resource.USD
	}{
		{resource.Linux, "m5.xlarge", 0.192},
		{resource.WindowsBYOL, "m5.xlarge", 0.192},
		{resource.RedHatBYOL, "m5.xlarge", 0.192},
		{resource.Windows, "m5.xlarge", 0.376},
		{resource.Windows, "t3.large", 0.1108},
		{"Windows with SQL Server Web", "m5.xlarge", 0.192 + 4*0.063},
		{"Windows with SQL Server Standard", "m5.xlarge", 0.192 + 4*0.166},
		{"Windows with SQL Server Enterprise", "m5.xlarge", 0.192 + 4*0.421},
		{"SQL Server Standard", "m5.large", 0.096 + 4*0.12},
	} {
		if got, _ := FallbackPricesOn(test.platform).Hourly(test.name); math.Abs(float64(got-test.want)) > 1e-9 {
			t.Errorf("%s on %s costs %.4f, want %.4f", test.name, test.platform, float64(got), float64(test.want))
		}
	}
}
