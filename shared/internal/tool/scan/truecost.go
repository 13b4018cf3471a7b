package scan

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// TrueCost is what commitments and a discount make of a finding's saving. It is zero where they change nothing.
type TrueCost struct {
	// TrueMonthlyUSD is what the next step would take off the bill, or if negative add.
	TrueMonthlyUSD *resource.USD `json:"true_monthly_usd,omitempty"`
	// CommitmentEndsAt is when that figure stops holding.
	CommitmentEndsAt time.Time `json:"commitment_ends_at,omitzero"`
	// CoverUnknown says why no saving is claimed.
	CoverUnknown string `json:"cover_unknown,omitempty"`
}

// TrueUSD is what the next step would take off the bill, or if negative add.
func (f Finding) TrueUSD() resource.USD {
	if f.TrueMonthlyUSD != nil {
		return *f.TrueMonthlyUSD
	}
	return f.MonthlyUSD
}

// price gives a finding the saving of its plan. Later findings are priced as if it had been followed.
func (s *scanner) price(f *Finding, p casefile.Plan) {
	f.MonthlyUSD = (p.Before.MonthlyUSD - p.After.MonthlyUSD).Cents()
	if actual := (0 - casefile.TrueChangeUSD(p.Before, p.After)).Cents(); actual != f.MonthlyUSD {
		f.TrueMonthlyUSD = &actual
	}
	if p.Cover == nil {
		return
	}
	f.CommitmentEndsAt, f.CoverUnknown = p.Cover.EndsAt, p.Cover.Unknown
	if len(p.Cover.From) > 0 {
		s.Assumed.Add(f.Resource, commitment.Move{From: p.Cover.From, To: p.After.BilledType()})
	}
}

// priceRemoval gives a finding the saving of no longer paying a list price, and returns that in words.
func (s *scanner) priceRemoval(f *Finding, list resource.USD, relief casefile.Relief, cover *casefile.Cover) string {
	p := casefile.Plan{Before: casefile.Option{MonthlyUSD: list, Relief: relief}, Cover: cover}
	s.price(f, p)
	return casefile.PriceChange(p.Before, p.After)
}

// coverNotes are what a finding has to say of commitments.
func coverNotes(cover *casefile.Cover) []string {
	if note := cover.Note(); note != "" {
		return []string{note}
	}
	return nil
}
