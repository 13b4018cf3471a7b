package patrol

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

// standing reports whether this stack is winding down, and how its rounds stand. It ends an earlier installation's
// uninstall, whose ledger this one has adopted.
func (p Patrol) standing(ctx context.Context) (leaving bool, rounds casefile.Rounds, err error) {
	var adopted bool
	err = p.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		fleet, err := tx.Fleet()
		if err != nil {
			return err
		}
		adopted = fleet.Uninstall != nil && fleet.Uninstall.Installation != p.Installation
		if adopted {
			fleet.EndUninstall()
		}
		leaving, rounds = fleet.Uninstall != nil, fleet.Rounds
		return nil
	})
	if err == nil && adopted {
		const text = "This stack has adopted the ledger of one that was uninstalled, and is at work."
		err = p.Notify(ctx, notify.About("", "is installed again", text))
	}
	return leaving, rounds, err
}

// recordDeployment stores the settings and the build for the command line to read. It runs once an hour and after a
// cold start, and writes only what is new. In a small fleet it also notes which fixes have ended.
func (p Patrol) recordDeployment(ctx context.Context, small bool) error {
	if p.Now().Before(p.memory.noteAt) || pace.OutOfTime(ctx) {
		return nil
	}
	err := p.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		d, err := tx.Deployment()
		if err == nil {
			d.Settings, d.Build, d.Rehearsal = p.SettingsText(), p.Version, rehearsal.Format
			d.See(p.Installation, p.Now())
		}
		return err
	})
	if err != nil && !errors.Is(err, ledger.ErrFormat) {
		return err
	}
	p.memory.noteAt = p.Now().Add(time.Hour)
	if !small {
		return nil
	}
	// A failure here affects only reports, so it is no reason to page anybody.
	if err := p.noteEndings(ctx); err != nil {
		p.Log.WarnContext(ctx, "could not check which fixes are still in place", "error", err)
	}
	return nil
}

// Owns tells patrol's alarms from somebody's own under the same prefix.
func Owns(alarm resource.Alarm) bool { return strings.Contains(alarm.Description, ownership) }
