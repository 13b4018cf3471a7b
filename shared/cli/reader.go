package cli

import (
	"context"
	"log/slog"
	"time"

	"github.com/burstguard/burstguard/shared/internal/admin"
	"github.com/burstguard/burstguard/shared/internal/ledger"
	"github.com/burstguard/burstguard/shared/internal/observe"
	"github.com/burstguard/burstguard/shared/internal/plan"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// reader is the account for a command that only reads. It writes its caches to its ledger, so it gets one in memory.
func (a *app) reader(conn *connection, s *settings.Settings) *observe.Account {
	return &observe.Account{
		Settings: s, Stack: conn.stack, Cloud: conn.clients, Ledger: ledger.New(&ledger.Memory{}),
		Now: func() time.Time { return conn.now().UTC() }, Log: slog.New(warnings{a}),
	}
}

// measure diagnoses a resource in the light of the stack's record of it, if there is a stack.
func (a *app) measure(ctx context.Context, conn *connection, account *observe.Account, id resource.ID) (plan.Input, error) {
	located, err := account.Locate(ctx, id)
	if err != nil {
		return plan.Input{}, err
	}
	if err := copyRecords(ctx, conn.ledger, account.Ledger, located.Resources()); err != nil && !admin.Missing(err) {
		a.warn("going on without the stack's record of earlier changes: %v", err)
	}
	return account.Diagnose(ctx, located)
}

func copyRecords(ctx context.Context, from, to *ledger.Ledger, ids []resource.ID) error {
	for _, id := range ids {
		record, err := from.Record(ctx, id)
		if err != nil {
			return err
		}
		err = to.Update(ctx, func(tx *ledger.Tx) error {
			copied, err := tx.Record(id)
			if err == nil {
				*copied = *record
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// warnings shows a workflow's log records as the command's own warnings.
type warnings struct{ *app }

func (w warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (w warnings) WithAttrs([]slog.Attr) slog.Handler               { return w }
func (w warnings) WithGroup(string) slog.Handler                    { return w }

func (w warnings) Handle(_ context.Context, record slog.Record) error {
	text := record.Message
	for attr := range record.Attrs {
		text += ": " + attr.Value.String()
	}
	w.warn("%s", text)
	return nil
}
