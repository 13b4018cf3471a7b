package patrol

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/family/quota"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	auditEvery = 6 * time.Hour
	// auditRetry is how soon an audit that never finished is made again.
	auditRetry = 30 * time.Minute
	// People hear of a quota once it has been unknown in this many audits in a row.
	unreadAudits = 2
)

// auditQuotas forecasts every watched quota, if that is due, and opens a case for each that is pressed.
func (p Patrol) auditQuotas(ctx context.Context) error {
	if p.Now().Before(p.memory.auditAt) || p.Settings.QuotaMode() == settings.Off || pace.OutOfTime(ctx) {
		return nil
	}
	log, err := p.claimAudit(ctx)
	if log == nil || err != nil {
		return err
	}
	began, standings := p.Now(), p.Quotas.Read(ctx, quota.Watched(p.Settings.Quotas), nil)
	peaks, unread := map[resource.ID][]casefile.Peak{}, map[resource.ID]int{}
	var news []string
	blind := p.blindToUsage(ctx, standings)
	for _, standing := range standings {
		id := standing.ID
		if standing.Err == nil {
			peaks[id] = standing.Peaks
			err = errors.Join(err, p.AnswerQuota(ctx, standing, casefile.FromPatrol))
			continue
		}
		p.Log.WarnContext(ctx, "a quota is unknown", "resource", id, "error", standing.Err)
		peaks[id], unread[id] = log.Peaks[id], log.Unread[id]+1
		if blind && awserr.Among(standing.Err, metricsNeed.calls) != nil { // that has a notice of its own
			unread[id] = min(unread[id], unreadAudits-1)
		}
		if unread[id] == unreadAudits {
			news = append(news, fmt.Sprintf("%s: %s", id, awserr.Cause(standing.Err)))
		}
	}
	if len(news) > 0 {
		const advice = "These quotas are unknown, and may be running out. " +
			"Mend the cause, or list them under quotas.ignore."
		lines := append([]string{advice}, news...)
		err = errors.Join(err, p.Notify(ctx, notify.About("", "quotas could not be read", lines...)))
	}
	if err != nil {
		return err
	}
	return p.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		stored, err := tx.UsageLog()
		if err != nil {
			return err
		}
		stored.AuditAt = began.Add(auditEvery - time.Minute)
		stored.Peaks, stored.Unread = peaks, unread
		if !missesMetric(unread) {
			stored.MeasuredAt = began
		}
		return nil
	})
}

// blindToUsage reports whether quotas are unknown because no metric at all can be read.
func (p Patrol) blindToUsage(ctx context.Context, standings []quota.Standing) bool {
	unmeasured := func(s quota.Standing) bool { return awserr.Among(s.Err, metricsNeed.calls) != nil }
	if !slices.ContainsFunc(standings, unmeasured) || p.tryMetrics(ctx) == nil {
		return false
	}
	p.suspect(metricsNeed)
	return true
}

func missesMetric(unread map[resource.ID]int) bool {
	for id := range unread {
		covered, _ := quota.Find(id)
		if _, metered := covered.Probe(); metered {
			return true
		}
	}
	return false
}

// claimAudit returns the log if an audit is due, and keeps other invocations from making the same one.
func (p Patrol) claimAudit(ctx context.Context) (claimed *casefile.UsageLog, err error) {
	next := p.Now().Add(auditRetry)
	err = p.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		claimed = nil
		log, err := tx.UsageLog()
		switch {
		case err != nil:
		case p.Now().Before(log.AuditAt):
			next = log.AuditAt
		default:
			claimed, log.AuditAt = log, next
		}
		return err
	})
	if errors.Is(err, ledger.ErrFormat) {
		p.Log.WarnContext(ctx, "leaving the quota audit to a later version")
		err = nil
	}
	if err == nil {
		p.memory.auditAt = next
	}
	return claimed, err
}
