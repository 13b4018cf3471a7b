package scan

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const (
	gpuWindow  = 7 * resource.Day
	gpuBusyPct = 5
	// gpuEvidence is the least data that shows a GPU to be idle. It outlasts a weekend.
	gpuEvidence = 3 * resource.Day
)

// gpuUse has a series for each GPU. Its maximum is taken, so that one short job counts as use.
var gpuUse = resource.Metric{
	Namespace: resource.AgentNamespace,
	Name:      "nvidia_smi_utilization_gpu",
	Statistic: resource.Maximum,
}

// idleGPUs finds the instances on which the CloudWatch agent saw no GPU at work.
func (s *scanner) idleGPUs(ctx context.Context) {
	if len(s.instances) == 0 {
		return
	}
	byInstance, err := s.gpuActivity(ctx)
	if err != nil {
		s.report.unread("the use of GPUs", err)
	}
	mayBeInUse := func(a resource.Activity) bool {
		return !a.BusyUntil.IsZero() || time.Duration(a.Hours)*time.Hour < gpuEvidence
	}
	for _, instance := range s.instances {
		gpus := byInstance[instance.ID]
		if len(gpus) == 0 || slices.ContainsFunc(gpus, mayBeInUse) {
			continue
		}
		finding := Finding{
			Resource: instance.ID, Kind: Advice, Topic: IdleGPU,
			Reason: fmt.Sprintf("no GPU of this %s reached %d%% in the %s that the agent reported of the last week",
				instance.Type, gpuBusyPct, resource.Span(time.Duration(gpus[0].Hours)*time.Hour)),
			Next: "stop it, or move its work to a type with no GPU",
		}
		if cost := s.listPrice(ctx, instance.Type, instance.Platform); cost > 0 && onDemand(instance) {
			relief, cover := s.Assets.ReliefOfStop(ctx, instance)
			saving := s.priceRemoval(&finding, cost, relief, cover)
			finding.Next = withNotes("stop it, "+saving+", or move its work to a type with no GPU", coverNotes(cover))
		}
		s.report.add(finding)
	}
}

func (s *scanner) gpuActivity(ctx context.Context) (map[resource.ID][]resource.Activity, error) {
	probes, err := s.Metrics.AgentProbes(ctx, "", gpuUse)
	if err != nil {
		return nil, err
	}
	thresholds := make([]resource.Threshold, len(probes))
	for i, probe := range probes {
		thresholds[i] = resource.Threshold{Probe: probe, Level: gpuBusyPct}
	}
	answers, err := s.Metrics.Activity(ctx, thresholds, s.Now().Add(-gpuWindow), s.Now())
	byInstance := map[resource.ID][]resource.Activity{}
	for i, answer := range answers {
		byInstance[probes[i].Resource] = append(byInstance[probes[i].Resource], answer)
	}
	return byInstance, err
}
