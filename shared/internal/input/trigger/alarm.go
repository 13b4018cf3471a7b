package trigger

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/lazy"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// alarm is a state change as EventBridge and the Lambda action give it. The SNS form is converted to it.
type alarm struct {
	AlarmName string
	State     struct {
		Value                          State
		Timestamp, ActionsSuppressedBy string
		ReasonData                     json.RawMessage
	}
	Configuration struct {
		AlarmRule string
		Metrics   []query
	}
	AlarmContributor struct{ Attributes dimensions }
	MuteDetail       json.RawMessage

	arn        string
	sentAt     string
	triggering []child
}

type child struct{ ARN string }

func decodeAlarmEvent(t Trigger, e event) (Trigger, error) {
	var a alarm
	if err := e.detail(&a); err != nil {
		return t, err
	}
	a.sentAt = e.Time
	if len(e.Resources) > 0 {
		a.arn = e.Resources[0]
	}
	return a.finish(t)
}

func decodeAlarmAction(body []byte) (Trigger, error) {
	var action struct {
		AlarmARN, AccountID, Region, Time string
		AlarmData                         *alarm
	}
	if err := unmarshal(body, &action); err != nil {
		return Trigger{}, fmt.Errorf("alarm action: %w", err)
	}
	a := action.AlarmData
	if a == nil {
		return Trigger{}, errors.New("the alarm action has no alarmData")
	}
	a.arn, a.sentAt = action.AlarmARN, action.Time
	return a.finish(Trigger{Account: action.AccountID, Region: action.Region})
}

// decodeAlarmNotification leaves Region alone, because SNS gives a display name there.
func decodeAlarmNotification(body []byte, id string) (Trigger, error) {
	var n struct {
		AlarmName, AlarmARN, AWSAccountID, StateChangeTime, AlarmRule, ActionsSuppressedBy string

		NewStateValue              State
		AlarmContributorAttributes dimensions
		TriggeringChildren         []child
		Trigger                    struct {
			MetricName, Namespace string
			Dimensions            dimensions
			Metrics               []query
		}
	}
	if err := unmarshal(body, &n); err != nil {
		return Trigger{}, fmt.Errorf("alarm notification: %w", err)
	}
	a := alarm{AlarmName: n.AlarmName, arn: n.AlarmARN, triggering: n.TriggeringChildren}
	a.State.Value, a.State.Timestamp = n.NewStateValue, n.StateChangeTime
	a.State.ActionsSuppressedBy = n.ActionsSuppressedBy
	a.AlarmContributor.Attributes = n.AlarmContributorAttributes
	a.Configuration.AlarmRule = n.AlarmRule
	var single query
	single.MetricStat.Metric = metric{
		Namespace: n.Trigger.Namespace, Name: n.Trigger.MetricName, Dimensions: n.Trigger.Dimensions,
	}
	a.Configuration.Metrics = append([]query{single}, n.Trigger.Metrics...)
	return a.finish(Trigger{ID: id, Account: n.AWSAccountID})
}

var regionCode = lazy.Regexp(`^[a-z]+(-[a-z]+)+-\d+$`)

func isAccountID(text string) bool { return len(text) == 12 && strings.Trim(text, "0123456789") == "" }

func (a *alarm) finish(t Trigger) (Trigger, error) {
	if !slices.Contains([]State{StateAlarm, StateOK, StateInsufficientData}, a.State.Value) {
		return t, fmt.Errorf("the alarm's state is %.60q; expected ALARM, OK or INSUFFICIENT_DATA", a.State.Value)
	}
	var err error
	if t.Time, err = firstTime(a.State.Timestamp, a.sentAt); err != nil {
		return t, fmt.Errorf("the alarm's timestamp: %w", err)
	}
	t.Kind, t.Name, t.State = Alarm, cmp.Or(a.AlarmName, alarmName(a.arn)), a.State.Value
	t.Muted = present(a.MuteDetail) || a.State.ActionsSuppressedBy != ""
	home := parseARN(a.arn)
	if t.Region == "" && regionCode().MatchString(home.region) {
		t.Region = home.region
	}
	if !isAccountID(t.Account) {
		t.Account = cmp.Or(home.account, t.Account)
	}
	t.addContributor(a.AlarmContributor.Attributes)
	t.addQueries(a.Configuration.Metrics)
	t.Children = a.children()
	if len(t.Children)+len(t.Resources) == 0 {
		t.Reason = "the alarm names no instance, volume, Auto Scaling group, NAT gateway or VPN"
		for _, kind := range resource.StandaloneKinds() {
			t.Reason += ", nor " + kind.Noun
		}
	}
	return t, nil
}

func (a *alarm) children() []string {
	// reasonData is free-form after SetAlarmState, so any that cannot be read only means falling back to the rule.
	var reason struct{ TriggeringAlarms []child }
	if json.Unmarshal(unquote(a.State.ReasonData), &reason) != nil {
		reason.TriggeringAlarms = nil
	}
	var names []string
	for _, c := range slices.Concat(a.triggering, reason.TriggeringAlarms) {
		names = addName(names, c.ARN)
	}
	if len(names) == 0 {
		return RuleChildren(a.Configuration.AlarmRule)
	}
	return names
}
