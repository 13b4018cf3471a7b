// Package observe reads an account on behalf of every workflow: resources, their metrics and the market.
package observe

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/catalog"
	"github.com/burstguard/burstguard/shared/internal/cloud"
	"github.com/burstguard/burstguard/shared/internal/diagnose"
	"github.com/burstguard/burstguard/shared/internal/ledger"
	"github.com/burstguard/burstguard/shared/internal/notify"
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
	// Sleep is nil where no time passes during an invocation, and then nothing keeps to its pace.
	Sleep func(context.Context, time.Duration)
	Paces Paces
	// AuditAt is the earliest that a quota audit can be due, which spares most patrols a read of the ledger.
	AuditAt time.Time
	// Installation tells this stack from an earlier one with the same ledger, and NoteAt is when patrol next records it.
	Installation string
	NoteAt       time.Time

	hash, text string
	types      cache[[]resource.InstanceType]
	offerings  cache[[]resource.TypeName]
	prices     cache[catalog.Prices]
	placements cache[resource.PlacementStrategy]
}

// SettingsHash identifies the settings, which never change under an Account.
func (a *Account) SettingsHash() string {
	if a.hash == "" {
		a.hash = a.Settings.Hash()
	}
	return a.hash
}

// SettingsText is the settings as YAML.
func (a *Account) SettingsText() string {
	if a.text == "" {
		data, _ := a.Settings.Marshal() // no field has a type that can fail to marshal
		a.text = string(data)
	}
	return a.text
}

// Tell sends a notice.
func (a *Account) Tell(ctx context.Context, notice casefile.Notice) error {
	return notify.Send(ctx, a.Cloud, a.Stack, notice)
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
