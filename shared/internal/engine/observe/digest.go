package observe

import (
	"context"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

// heldShare is the most of an invocation that goes to held notices. The rest stay due.
const heldShare = 20 * time.Second

// SendHeld sends each batch of held notices as one message. One that fails stays due, and holds up nothing else.
func (a *Account) SendHeld(ctx context.Context, due []ledger.BatchID) {
	deadline := a.Now().Add(heldShare)
	for _, id := range due {
		if !a.Now().Before(deadline) {
			return
		}
		if err := a.sendBatch(ctx, id); err != nil {
			a.Log.ErrorContext(ctx, "could not send held notices", "batch", id, "error", err)
		}
	}
}

func (a *Account) sendBatch(ctx context.Context, id ledger.BatchID) error {
	batch, err := a.Ledger.Batch(ctx, id)
	if err != nil || len(batch.Notices) == 0 {
		return err
	}
	first := batch.Notices[0]
	notices, more := a.stillNews(ctx, batch.Notices)
	var nextTurn time.Duration
	switch {
	case len(notices) == 0:
	case first.Digest:
		err = a.send(ctx, notify.Digest(first.Notice.Labels.Team, notices, more))
	default:
		nextTurn = casefile.RoutineSpacing
		err = a.send(ctx, notify.WeeklySummary(notices, more))
	}
	if err != nil {
		return err
	}
	if !first.Digest {
		a.setTurn(ctx, first.Notice.Resource, nextTurn)
	}
	return a.Ledger.MarkSent(ctx, batch, a.Now())
}

// stillNews has one notice for each case, as it stands now, and counts those that one message has no room for. It
// leaves out a case that has since needed a person, who has been told, and advice that a change has overtaken.
func (a *Account) stillNews(ctx context.Context, held []casefile.HeldNotice) (notices []casefile.Notice, more int) {
	for _, notice := range latestOfEachCase(held) {
		if len(notices) == notify.MaxDigestEntries {
			more++
		} else if notice = a.upToDate(ctx, notice); notice.Routine {
			notices = append(notices, notice)
		}
	}
	return notices, more
}

// latestOfEachCase puts the notices of no case first, since no command would show one that there is no room for.
func latestOfEachCase(held []casefile.HeldNotice) []casefile.Notice {
	var caseless, ofCases []casefile.Notice
	position := map[casefile.ID]int{}
	for _, entry := range held {
		notice := entry.Notice
		switch i, known := position[notice.Case]; {
		case notice.Case == "":
			caseless = append(caseless, notice)
		case known:
			ofCases[i] = notice
		default:
			position[notice.Case] = len(ofCases)
			ofCases = append(ofCases, notice)
		}
	}
	return slices.Concat(caseless, ofCases)
}

// upToDate words a case's notice afresh, or leaves it empty if it is overtaken. If the case cannot be read, the notice
// stands as it was written.
func (a *Account) upToDate(ctx context.Context, notice casefile.Notice) casefile.Notice {
	if notice.Case == "" {
		return notice
	}
	c, err := a.Ledger.Case(ctx, notice.Case)
	if err != nil {
		return notice
	}
	if c.State == casefile.Advised || c.State == casefile.Refused {
		if record, err := a.Ledger.Record(ctx, c.Resource); err == nil && record.Overtakes(c) {
			return casefile.Notice{}
		}
	}
	fresh := notify.OfCaseAt(c, a.Now())
	fresh.Labels = notice.Labels
	return fresh
}
