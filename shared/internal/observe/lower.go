package observe

import (
	"context"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/diagnose"
	"github.com/burstguard/burstguard/shared/internal/plan"
	"github.com/burstguard/burstguard/shared/internal/resource"
)

// Reductions says what each of a diagnosed subject's resources could give back, in the order of ids. The two months
// of metrics are read only if the last two weeks leave something to give.
func (a *Account) Reductions(ctx context.Context, in plan.Input, ids ...resource.ID) ([]plan.Reduction, error) {
	if err := a.Shop(ctx, &in); err != nil {
		return nil, err
	}
	reductions := make([]plan.Reduction, len(ids))
	for i, id := range ids {
		reductions[i] = plan.Lower(in, id)
	}
	if !slices.ContainsFunc(reductions, func(r plan.Reduction) bool { return r.Purpose != "" }) {
		return reductions, nil
	}
	// A failure here must not pass for an instance with no agent, whose memory a step-down takes on trust.
	memory, err := a.Cloud.AgentProbes(ctx, in.Subject, resource.MemoryUsed)
	if err != nil {
		return nil, err
	}
	long := diagnose.Samples{Probes: diagnose.LongProbes(in.Observation, memory)}
	if long.Series, err = a.Cloud.Metrics(ctx, long.Probes, in.Now.Add(-diagnose.LongSpan), in.Now, resource.BasicPeriod); err != nil {
		return nil, err
	}
	in.Signals = diagnose.Signals(long, diagnose.Samples{})
	for i, id := range ids {
		if reductions[i].Purpose != "" {
			reductions[i] = plan.Lower(in, id)
		}
	}
	return reductions, nil
}
