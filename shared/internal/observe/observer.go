// Package observe reads an account on behalf of every workflow: resources, their metrics and the market.
package observe

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/catalog"
	"github.com/burstguard/burstguard/shared/internal/cloud"
	"github.com/burstguard/burstguard/shared/internal/diagnose"
	"github.com/burstguard/burstguard/shared/internal/ledger"
	"github.com/burstguard/burstguard/shared/internal/notify"
	"github.com/burstguard/burstguard/shared/internal/plan"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// ErrGone means that a resource does not exist, or is terminated.
var ErrGone = errors.New("no such resource")

// Account is one stack's view of its account. It keeps warm caches, so it is not for concurrent use.
type Account struct {
	Settings *settings.Settings
	Stack    settings.Stack
	Cloud    cloud.Clients
	Ledger   *ledger.Ledger
	Now      func() time.Time
	Log      *slog.Logger
	Version  string
	// AuditAt is the earliest that a quota audit can be due, which spares most patrols a read of the ledger.
	AuditAt time.Time
	// Installation tells this stack from an earlier one with the same ledger, and NoteAt is when patrol next records it.
	Installation string
	NoteAt       time.Time

	hash      string
	types     cache[[]resource.InstanceType]
	offerings cache[[]resource.TypeName]
	prices    cache[catalog.Prices]
}

// SettingsHash identifies the settings, which never change under an Account.
func (a *Account) SettingsHash() string {
	if a.hash == "" {
		a.hash = a.Settings.Hash()
	}
	return a.hash
}

// Tell sends a notice.
func (a *Account) Tell(ctx context.Context, notice casefile.Notice) error {
	return notify.Send(ctx, a.Cloud, a.Stack, notice)
}

// Instance reads one instance with its credit mode.
func (a *Account) Instance(ctx context.Context, id resource.ID) (resource.Instance, resource.InstanceType, error) {
	found, err := a.Cloud.Instances(ctx, id)
	if err == nil && len(found) == 0 { // EC2 can lose sight of one for a moment, and an order or a notice comes only once
		found, err = a.Cloud.Instances(ctx, id)
	}
	if err != nil {
		return resource.Instance{}, resource.InstanceType{}, err
	}
	if len(found) == 0 || found[0].State.Gone() {
		return resource.Instance{}, resource.InstanceType{}, fmt.Errorf("%w: %s", ErrGone, id)
	}
	instance := found[0]
	spec, err := a.Type(ctx, instance.Type)
	if err == nil && spec.Burstable {
		instance.CreditMode, err = a.Cloud.CreditMode(ctx, id)
	}
	if err == nil && instance.PlacementGroup != "" {
		instance.PlacementStrategy, err = a.Cloud.PlacementStrategy(ctx, instance.PlacementGroup)
	}
	return instance, spec, err
}

// Volume reads one volume.
func (a *Account) Volume(ctx context.Context, id resource.ID) (resource.Volume, error) {
	found, err := a.Cloud.Volumes(ctx, id)
	if err != nil {
		return resource.Volume{}, err
	}
	if len(found) == 0 {
		return resource.Volume{}, fmt.Errorf("%w: %s", ErrGone, id)
	}
	return found[0], nil
}

// Locate reads a resource together with its instance and that instance's other volumes, but no metrics.
func (a *Account) Locate(ctx context.Context, id resource.ID) (diagnose.Observation, error) {
	o := diagnose.Observation{Now: a.Now(), Subject: id}
	if id.Kind() == resource.KindVolume {
		volume, err := a.Volume(ctx, id)
		if o.Volumes = []resource.Volume{volume}; err != nil || volume.AttachedTo == "" {
			return o, err
		}
		o.Subject = volume.AttachedTo
	}
	if id.Kind() == resource.KindGroup {
		_, err := a.Group(ctx, id)
		return o, err
	}
	if o.Subject.Kind() != resource.KindInstance {
		return o, nil
	}
	instance, spec, err := a.Instance(ctx, o.Subject)
	if err != nil {
		return o, err
	}
	o.Instance, o.Type, o.WorkloadStated = &instance, spec, a.Settings.TermsFor(instance.Tags).WorkloadStated
	o.Volumes, err = a.Cloud.VolumesOf(ctx, o.Subject)
	return o, err
}

// Measure adds the ledger's records and the metrics to what Locate found.
func (a *Account) Measure(ctx context.Context, o *diagnose.Observation) error {
	if err := a.remember(ctx, o); err != nil {
		return err
	}
	var agent []resource.Probe
	if o.Instance != nil {
		if o.Instance.State != resource.Running {
			return nil
		}
		var err error
		// The agent only adds evidence, so a diagnosis goes on without it.
		if agent, err = a.Cloud.AgentProbes(ctx, o.Subject, diagnose.AgentMetrics()...); err != nil {
			a.Log.WarnContext(ctx, "going on without the agent's metrics", "error", err)
		}
	}
	var history, recent diagnose.Samples
	var err error
	history.Probes, recent.Probes = diagnose.Probes(*o, agent)
	if history.Series, err = a.Cloud.Metrics(ctx, history.Probes, o.Now.Add(-diagnose.HistorySpan), o.Now, resource.BasicPeriod); err != nil {
		return err
	}
	if recent.Series, err = a.Cloud.Metrics(ctx, recent.Probes, o.Now.Add(-diagnose.RecentSpan), o.Now, resource.DetailedPeriod); err != nil {
		return err
	}
	o.Signals = diagnose.Signals(history, recent)
	return nil
}

func (a *Account) remember(ctx context.Context, o *diagnose.Observation) error {
	o.Records = map[resource.ID]*casefile.Record{}
	for _, id := range o.Resources() {
		record, err := a.Ledger.Record(ctx, id)
		if err != nil {
			return err
		}
		o.Records[id] = record
	}
	for _, change := range o.Record(o.Subject).Changes {
		if !change.Resized() {
			continue
		}
		before, err := a.Type(ctx, change.Before.Type)
		if err != nil {
			return err
		}
		o.Resizes = append(o.Resizes, diagnose.Resize{At: change.At, VCPUsBefore: before.VCPUs, WasBurstable: before.Burstable})
	}
	return nil
}

// Examine locates, measures and diagnoses a resource. The result has no market yet: see Shop.
func (a *Account) Examine(ctx context.Context, id resource.ID) (plan.Input, error) {
	o, err := a.Locate(ctx, id)
	if err != nil {
		return plan.Input{}, err
	}
	return a.Diagnose(ctx, o)
}

// Diagnose measures and diagnoses what Locate found.
func (a *Account) Diagnose(ctx context.Context, o diagnose.Observation) (plan.Input, error) {
	if err := a.Measure(ctx, &o); err != nil {
		return plan.Input{}, err
	}
	return plan.Input{Observation: o, Diagnosis: diagnose.Diagnose(o), Settings: a.Settings}, nil
}

// Watched reports whether burstguard looks at one of an observation's resources. A volume with no tag of its own
// is watched along with its instance, and a gateway, which cannot be enrolled, whenever an alarm names it.
func (a *Account) Watched(o diagnose.Observation, id resource.ID) bool {
	if !slices.Contains([]resource.Kind{resource.KindInstance, resource.KindVolume}, id.Kind()) {
		return true
	}
	tags := o.Tags(id)
	if _, tagged := tags[settings.TagMode]; !tagged && o.Instance != nil && id != o.Instance.ID {
		tags = o.Instance.Tags
	}
	return a.Settings.TermsFor(tags).Mode != settings.Off
}

// WatchesAny reports whether any of an observation's resources is watched.
func (a *Account) WatchesAny(o diagnose.Observation) bool {
	return slices.ContainsFunc(o.Resources(), func(id resource.ID) bool { return a.Watched(o, id) })
}
