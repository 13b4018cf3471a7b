package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Patterns match instance types, with * as a wildcard.
type Patterns []string

// Match reports whether any pattern matches the type.
func (p Patterns) Match(name resource.TypeName) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		matched, _ := path.Match(pattern, string(name)) // Validate refuses a malformed pattern
		return matched
	})
}

// Alarm is one of the user's own alarms: on one metric of a resource, or a composite of earlier ones.
type Alarm struct {
	Name     string      `yaml:"name"`
	Resource resource.ID `yaml:"resource"`
	Metric   string      `yaml:"metric"`
	// Statistic is empty for Average.
	Statistic string `yaml:"statistic"`
	// Period is zero for five minutes.
	Period Duration `yaml:"period"`
	// Periods is zero for one. Datapoints of them must breach, and by default all.
	Periods    int      `yaml:"evaluation_periods"`
	Datapoints int      `yaml:"datapoints_to_alarm"`
	Below      *float64 `yaml:"below"`
	Above      *float64 `yaml:"above"`
	// TreatMissingData is empty for missing.
	TreatMissingData string `yaml:"treat_missing_data"`
	// ActionsEnabled is nil for true.
	ActionsEnabled *bool `yaml:"actions_enabled"`

	// HealthOf makes it an alarm on an instance's or a group's application, with no metric.
	HealthOf resource.ID `yaml:"health_of"`

	AnyOf []string `yaml:"any_of"`
	AllOf []string `yaml:"all_of"`
}

// Composite reports whether the alarm is made of others.
func (a *Alarm) Composite() bool { return len(a.AnyOf)+len(a.AllOf) > 0 }

// Fault makes calls fail.
type Fault struct {
	// Action is an IAM action, with * as a wildcard, and Error an error code.
	Action string `yaml:"action"`
	Error  string `yaml:"error"`
	// Times is how many calls fail. Zero is all.
	Times    int         `yaml:"times"`
	Resource resource.ID `yaml:"resource"`
	// InstanceType is a pattern for the type that the instance has, or that the call gives it.
	InstanceType string   `yaml:"instance_type"`
	From         Duration `yaml:"from"`
	Until        Duration `yaml:"until"`
	// Accepted lets the call succeed and the change fail.
	Accepted bool `yaml:"accepted"`
}

// AcceptedFaultActions are the calls whose success does not prove that the change happens.
var AcceptedFaultActions = []string{
	"ec2:StartInstances",
	"ec2:ModifyVolume",
	"ec2:ModifyInstanceCreditSpecification",
	"ec2:CreateSnapshot",
	"ec2:CreateImage",
}

// Entry is one thing that a person does. It has a time and exactly one verb.
type Entry struct {
	At Duration `yaml:"at"`

	// Attach and SetType go with To, Tag with Key and Value, and Untag with Key.
	Attach    resource.ID `yaml:"attach"`
	Detach    resource.ID `yaml:"detach"`
	Tag       resource.ID `yaml:"tag"`
	Untag     resource.ID `yaml:"untag"`
	Delete    resource.ID `yaml:"delete"`
	Launch    *Instance   `yaml:"launch"`
	Stop      resource.ID `yaml:"stop"`
	Start     resource.ID `yaml:"start"`
	Terminate resource.ID `yaml:"terminate"`
	SetType   resource.ID `yaml:"set_type"`

	// SetCreditMode and SetVolume go with To, and act as a deployment would.
	SetCreditMode resource.ID `yaml:"set_credit_mode"`
	SetVolume     resource.ID `yaml:"set_volume"`

	// Configure changes a file system or a database to As, which is written like a manual event's target.
	Configure resource.ID `yaml:"configure"`
	// Interrupt and Rebalance are EC2's notices to a Spot instance.
	Interrupt   resource.ID `yaml:"interrupt"`
	Rebalance   resource.ID `yaml:"rebalance"`
	BudgetAlert AlertType   `yaml:"budget_alert"`

	// Approve, Reject and Undo name a resource.
	Approve resource.ID `yaml:"approve"`
	Reject  resource.ID `yaml:"reject"`
	Undo    resource.ID `yaml:"undo"`
	// Pause resumes if it is false.
	Pause *bool `yaml:"pause"`
	// Event has source, detail-type and detail.
	Event Event `yaml:"event"`
	// Mute names an alarm or a resource, and For says how long.
	Mute string `yaml:"mute"`
	// Settings redeploys the stack with new ones.
	Settings *settings.Settings `yaml:"settings"`

	To    string   `yaml:"to"`
	As    Target   `yaml:"as"`
	Key   string   `yaml:"key"`
	Value string   `yaml:"value"`
	For   Duration `yaml:"for"`

	IOPS       resource.IOPS  `yaml:"iops"`
	Throughput resource.MiBps `yaml:"throughput_mibps"`
}

// VolumeSpec is what SetVolume asks for. It has no size, and a figure that is left out is zero.
func (e *Entry) VolumeSpec() resource.VolumeSpec {
	return resource.VolumeSpec{Type: resource.VolumeType(e.To), IOPS: e.IOPS, Throughput: e.Throughput}
}

// AlertType says what went over a budget's threshold.
type AlertType string

// The types of budget alert.
const (
	AlertActual     AlertType = "actual"
	AlertForecasted AlertType = "forecasted"
)

// Event is an EventBridge event as JSON. The bus fills in its id, time, account and region if they are missing.
type Event []byte

// UnmarshalYAML implements yaml.Unmarshaler.
func (e *Event) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return errors.New("expected an event such as {source: burstguard.manual, detail-type: Sweep, detail: {}}")
	}
	var fields map[string]any
	err := node.Decode(&fields)
	if err == nil {
		*e, err = json.Marshal(fields)
	}
	if err != nil {
		return fmt.Errorf("the event cannot be written as JSON; use text for its keys and finite numbers: %w", err)
	}
	return nil
}
