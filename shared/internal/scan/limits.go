package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/diagnose"
	"github.com/burstguard/burstguard/shared/internal/observe"
	"github.com/burstguard/burstguard/shared/internal/plan"
	"github.com/burstguard/burstguard/shared/internal/resource"
)

// limits diagnoses every running instance with its volumes.
func limits(ctx context.Context, account *observe.Account, report *Report) {
	instances, err := account.Cloud.RunningInstances(ctx)
	if err != nil {
		report.unread("instances", err)
	}
	for _, instance := range instances {
		if err := limitsOf(ctx, account, instance.ID, report); err != nil && !errors.Is(err, observe.ErrGone) {
			report.unread("the limits of "+string(instance.ID), err)
		}
	}
}

func limitsOf(ctx context.Context, account *observe.Account, id resource.ID, report *Report) error {
	in, err := account.Examine(ctx, id)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(in.Diagnosis, func(r diagnose.Reading) bool { return r.Status != casefile.Unknown }) {
		return errors.New(in.Diagnosis.Summary())
	}
	for _, reading := range in.Diagnosis {
		if !reading.Actionable() {
			continue
		}
		if err := account.Shop(ctx, &in); err != nil {
			return err
		}
		p := plan.For(in, reading).Plan
		finding := Finding{Resource: reading.Resource, Kind: Advice, Reason: fmt.Sprintf("%s: %s", reading.Limit, reading.Summary), Next: p.Summary}
		if reading.Binds() {
			finding.Kind, finding.BitesAt = Limit, cmp.Or(reading.EmptyAt, in.Now)
		}
		if p.After.Config != (resource.Config{}) {
			finding.MonthlyUSD = (p.Before.MonthlyUSD - p.After.MonthlyUSD).Cents()
		}
		report.Findings = append(report.Findings, finding)
	}
	return nil
}
