// Package observe reads an account on behalf of every workflow: it finds the family of a resource, and has it located,
// measured and diagnosed.
package observe

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/alarms"
	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/aws/metrics"
	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/aws/prices"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/family"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/internal/store/audit"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

// ErrGone means that a resource does not exist, or is terminated.
var ErrGone = errors.New("no such resource")

// Deps are all that an Account touches.
type Deps struct {
	Settings *settings.Settings
	Stack    settings.Stack
	AWS      connect.Source
	Ledger   *ledger.Ledger
	pace.Clock
	Log     *slog.Logger
	Version string
	// Function is empty for the command line.
	Function settings.Function
	// Installation is the id of the CloudFormation stack. It tells this one from an earlier one with the same ledger.
	Installation string
}

// Account is one stack's view of its account. It keeps warm caches, so it is not for concurrent use.
type Account struct {
	Deps
	// Families are those that the program links.
	Families  []family.Family
	Metrics   metrics.Reader
	Alarms    alarms.Client
	PriceList prices.Client
	Notices   notify.Sender
	Audit     audit.Trail
	Paces     pace.Shares

	hash, text string
	prices     Cache[catalog.Prices]
	seen       map[resource.ID]seenTags
}

// New connects an account, which has no families yet.
func New(deps Deps) *Account {
	now := deps.Now
	deps.Now = func() time.Time { return now().UTC() }
	deps.Ledger.Backoff = func(ctx context.Context, nth int) { deps.Delay(ctx, ledger.Delay(nth, now())) }
	paces := pace.SharesOf(deps.Function, deps.Clock)
	var channels settings.Channels
	if deps.Settings != nil { // doctor starts with none
		channels = deps.Settings.Channels
	}
	return &Account{
		Deps:      deps,
		Metrics:   metrics.New(deps.AWS, deps.Clock, paces),
		Alarms:    alarms.New(deps.AWS),
		PriceList: prices.New(deps.AWS),
		Notices:   notify.NewSender(deps.AWS, deps.Stack, channels),
		Audit:     audit.NewTrail(deps.AWS, deps.Stack),
		Paces:     paces,
	}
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

// Watched reports whether burstguard looks at one of an observation's resources. A volume with no tag of its own
// is watched along with its instance, and a gateway, which cannot be enrolled, whenever an alarm names it.
func (a *Account) Watched(o diagnose.Observation, id resource.ID) bool {
	if kind := id.Kind(); o.Standalone == nil && kind != resource.KindInstance && kind != resource.KindVolume {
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
