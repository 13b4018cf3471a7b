package savings

import (
	"testing"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

func TestAMoveToAFixedTypeEndsAllOfFirstAidsSurplus(t *testing.T) {
	t3 := func(mode resource.CreditMode, usd resource.USD) casefile.Option {
		return casefile.Option{Config: resource.Config{Type: "t3.large", CreditMode: mode}, MonthlyUSD: usd}
	}
	for _, laterForecast := range []resource.USD{75, 100, 130} {
		got := Tally(Fixes([]*casefile.Case{
			change("a", 0, t3(resource.Standard, 60), t3(resource.Unlimited, 100)),
			change("b", 5, t3(resource.Unlimited, laterForecast), option("m5.large", 70)),
		}, nil), month, "", 0)
		// Half a month at $40 more than at first, and half at $10 more.
		if got.NetUSD != -25 || got.TrueNetUSD != -25 {
			t.Errorf("with a later forecast of %s: %+v", laterForecast, got.Sum)
		}
	}
}
