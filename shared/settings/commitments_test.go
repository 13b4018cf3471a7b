package settings

import (
	"strings"
	"testing"
)

func TestBadCommitmentsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"discount_pct: 100":                                "discount_pct",
		"reservations: [{type: m5, count: 1}]":             "not one type",
		"reservations: [{type: m5.large}]":                 "count",
		"reservations: [{type: db.m5.large, count: 1}]":    "engine",
		"savings_plans: [{kind: instance, hourly_usd: 1}]": "family",
		"savings_plans: [{kind: compute}]":                 "hourly_usd",
		"protected_families: [m5.large]":                   "not a family",
	} {
		_, err := Parse("burstguard.yaml", []byte("commitments: {"+text+"}"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
