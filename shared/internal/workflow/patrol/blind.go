package patrol

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// blindPatience lets a brief fault pass untold.
	blindPatience = 30 * time.Minute
	blindReminder = resource.Day

	readMetrics = "GetMetricData"
)

// need is something without which burstguard cannot watch.
type need struct {
	// task follows "unable to", and loss says what does not happen meanwhile.
	task, loss string
	// calls is the prefix of the IAM actions behind it.
	calls string
}

var (
	metricsNeed = need{"read CloudWatch's metrics",
		"Throttling is neither diagnosed nor fixed, and gets no page. Quotas may run out unseen.",
		"cloudwatch:" + readMetrics}
	// Every round makes these calls, so one that does not fail on them shows that they work.
	roundNeeds = []need{
		{"use its ledger", "No case can open or go on, so throttling is not fixed and gets no page.", "dynamodb:"},
		{"list instances", "Instances and volumes are neither diagnosed nor fixed.", "ec2:DescribeInstances"},
		{"list volumes", "Instances and volumes are neither diagnosed nor fixed.", "ec2:DescribeVolumes"},
		{"read CloudWatch's alarms", "No alarm is answered, so throttling is not fixed.", "cloudwatch:DescribeAlarms"},
	}
)

// blindness is how a need has been failing. It is kept in memory, since the ledger may be what fails.
type blindness struct{ since, toldAt time.Time }

// tellIfBlind tells people what patrol has been unable to do, and why, given a round's error. It sends notices, and
// leaves paging to the stack's own alarms, which also work when patrol does not.
func (p Patrol) tellIfBlind(ctx context.Context, failed error) error {
	if pace.OutOfTime(ctx) {
		return nil
	}
	var errs []error
	for _, n := range roundNeeds {
		cause := awserr.Among(failed, n.calls)
		// A round that ended early on another need may not have come to this one.
		if cause != nil || failed == nil || p.memory.blind[n].toldAt.IsZero() {
			errs = append(errs, p.follow(ctx, n, cause))
		}
	}
	// Most rounds read no metric, so a failure is followed up until a read works. A worker's failure is only text.
	if _, suspected := p.memory.blind[metricsNeed]; suspected {
		errs = append(errs, p.follow(ctx, metricsNeed, p.tryMetrics(ctx)))
	} else if failed != nil && strings.Contains(failed.Error(), readMetrics) {
		p.suspect(metricsNeed)
	}
	return errors.Join(errs...)
}

// tryMetrics reads one metric, to tell a failure of CloudWatch from one of a single request.
func (p Patrol) tryMetrics(ctx context.Context) error {
	function := resource.Dimension{Name: "FunctionName", Value: p.Stack.Name + "-" + string(settings.PatrolFunction)}
	own := resource.Probe{
		Metric:     resource.Metric{Namespace: "AWS/Lambda", Name: "Invocations", Statistic: resource.Sum},
		Dimensions: []resource.Dimension{function},
	}
	_, err := p.Metrics.Read(ctx, []resource.Probe{own}, p.Now().Add(-roundEvery), p.Now(), resource.BasicPeriod)
	return err
}

func (p Patrol) suspect(n need) {
	if _, suspected := p.memory.blind[n]; !suspected {
		p.memory.blind[n] = blindness{since: p.Now()}
	}
}

// follow takes in how a need has just fared, and sends the notice that is due, if any.
func (p Patrol) follow(ctx context.Context, n need, cause error) error {
	if cause == nil {
		return p.recovered(ctx, n)
	}
	p.suspect(n)
	now, state := p.Now(), p.memory.blind[n]
	if now.Sub(state.since) < blindPatience || now.Sub(state.toldAt) < blindReminder {
		return nil
	}
	err := p.Notify(ctx, notify.About("", "blind: unable to "+n.task,
		fmt.Sprintf("burstguard is blind: it has been unable to %s for at least %s. Please check on it.",
			n.task, resource.Span(now.Sub(state.since))),
		"Cause: "+awserr.Failed(cause),
		n.loss+" Watch your resources by other means until this ends. burstguard then catches up by itself.",
		"Look for an outage in AWS Health. To find a right that a policy denies: burstguard doctor"))
	if err == nil {
		p.memory.blind[n] = blindness{since: state.since, toldAt: now}
	}
	return err
}

func (p Patrol) recovered(ctx context.Context, n need) error {
	if state := p.memory.blind[n]; !state.toldAt.IsZero() {
		err := p.Notify(ctx, notify.About("", "able to "+n.task+" again",
			fmt.Sprintf("burstguard can %s again, after at least %s, and is catching up.",
				n.task, resource.Span(p.Now().Sub(state.since))),
			"Any events that failed meanwhile are in the queue "+p.Stack.DeadLetterQueue()+". "+
				"Delete them to clear its alarm."))
		if err != nil {
			return err
		}
	}
	delete(p.memory.blind, n)
	return nil
}
