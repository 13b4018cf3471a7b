package observe

import (
	"context"

	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Prices are the region's list prices for a platform, or the fallback table if they cannot be read.
func (a *Account) Prices(ctx context.Context, platform resource.Platform) catalog.Prices {
	read := func(ctx context.Context) (catalog.Prices, error) {
		return a.PriceList.Read(ctx, a.Stack.Region, platform)
	}
	fallback := func() catalog.Prices { return catalog.FallbackPricesOn(platform) }
	prices := a.prices.GetPrices(ctx, a, string(platform), read, fallback)
	prices.DiscountPct = a.DiscountPct()
	return prices
}

// GetPrices is Get for one service's list prices. If they cannot be read, the fallback stands in for a while.
func (c *Cache[T]) GetPrices(
	ctx context.Context, a *Account, name string, read func(context.Context) (T, error), fallback func() T,
) T {
	name = "prices/" + name
	prices, err := c.Get(ctx, a, name, PriceLife, func() (T, error) {
		ctx, cancel := context.WithTimeout(ctx, priceTimeout)
		defer cancel()
		return read(ctx)
	})
	if err != nil {
		a.Log.WarnContext(ctx, "using fallback prices", "error", err)
		prices = fallback()
		c.put(name, cached[T]{prices, a.Now().Add(RetryAfter - PriceLife)})
	}
	return prices
}
