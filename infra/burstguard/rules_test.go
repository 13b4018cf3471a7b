package burstguard_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"quamina.net/go/quamina"

	"github.com/burstguard/burstguard/infra/burstguard"
	"github.com/burstguard/burstguard/internal/cfntest"
	"github.com/burstguard/burstguard/shared/settings"
)

const samples = "../../events"

var (
	toTriage = []string{target.ARN("sqs", target.EventQueue())}
	toPatrol = []string{target.ARN("lambda", "function:"+functionName(settings.PatrolFunction))}
)

type rule struct {
	EventPattern       json.RawMessage
	ScheduleExpression string
	Targets            []struct{ Arn string }
}

// router returns a function that gives the targets to which the synthesized rules send an event.
func router(t *testing.T) func(event []byte) []string {
	withSpot := settings.Default()
	withSpot.Spot = &settings.Spot{}
	matcher, err := quamina.New()
	if err != nil {
		t.Fatal(err)
	}
	for _, resource := range synthesize(t, newStack(t), burstguard.Props{Settings: withSpot}).OfType("AWS::Events::Rule") {
		if r := cfntest.Properties[rule](t, resource); r.EventPattern != nil {
			if err := matcher.AddPattern(&r, string(r.EventPattern)); err != nil {
				t.Fatalf("pattern of %s: %v", resource.Name, err)
			}
		}
	}
	return func(event []byte) []string {
		matches, err := matcher.MatchesForEvent(event)
		if err != nil {
			t.Fatal(err)
		}
		var targets []string
		for _, match := range matches {
			for _, to := range match.(*rule).Targets {
				targets = append(targets, to.Arn)
			}
		}
		return targets
	}
}

// meantFor goes by a sample's name. Other envelopes, and the schedule's own event, come through no pattern.
func meantFor(path string) []string {
	switch name := filepath.Base(path); {
	case name == "eventbridge-ok.json", name == "patrol-schedule.json":
		return nil
	case filepath.Base(filepath.Dir(path)) == "manual", strings.HasPrefix(name, "eventbridge-"):
		return toTriage
	case strings.HasPrefix(name, "spot-"):
		return []string{target.ARN("lambda", "function:"+functionName(settings.SpotFunction))}
	case strings.HasPrefix(name, "patrol-"):
		return toPatrol
	}
	return nil
}

// onTheBus returns a sample's events, turning put-events entries into what EventBridge makes of them.
func onTheBus(t *testing.T, path string) [][]byte {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var entries []struct{ Source, DetailType, Detail string }
	if json.Unmarshal(content, &entries) != nil {
		return [][]byte{content}
	}
	var events [][]byte
	for _, entry := range entries {
		event, err := json.Marshal(map[string]any{"source": entry.Source, "detail-type": entry.DetailType, "detail": json.RawMessage(entry.Detail)})
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		events = append(events, event)
	}
	return events
}

func TestRulesRouteEverySample(t *testing.T) {
	route := router(t)
	paths, err := filepath.Glob(filepath.Join(samples, "*", "*.json"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no samples in %s: %v", samples, err)
	}
	for _, path := range paths {
		for _, event := range onTheBus(t, path) {
			if got, want := route(event), meantFor(path); !slices.Equal(got, want) {
				t.Errorf("%s goes to %v, want %v", path, got, want)
			}
		}
	}
}

func TestRulesTellNeighbouringEventsApart(t *testing.T) {
	route := router(t)
	for _, test := range []struct {
		source, detailType, detail string
		want                       []string
	}{
		{"aws.cloudwatch", "CloudWatch Alarm Configuration Change", `{"state": {"value": "ALARM"}}`, nil},
		{"aws.cloudwatch", "CloudWatch Alarm State Change", `{"state": {"value": "INSUFFICIENT_DATA"}}`, nil},
		{"someone.else", "CloudWatch Alarm State Change", `{"state": {"value": "ALARM"}}`, nil},
		{"aws.ec2", "EC2 Instance State-change Notification", `{"state": "terminated"}`, toPatrol},
		{"aws.ec2", "EC2 Instance State-change Notification", `{"state": "stopping"}`, nil},
		{"aws.ec2", "EBS Volume Notification", `{"event": "createVolume"}`, toPatrol},
		{"aws.ec2", "EBS Volume Notification", `{"event": "attachVolume"}`, toPatrol},
		{"aws.ec2", "EBS Volume Notification", `{"event": "deleteVolume"}`, toPatrol},
		{"aws.ec2", "EBS Snapshot Notification", `{"event": "createSnapshot"}`, nil},
		{"aws.ec2", "AWS API Call via CloudTrail", `{"errorCode": "Server.InsufficientInstanceCapacity"}`, nil},
		{"aws.ec2", "AWS API Call via CloudTrail", `{"eventName": "RunInstances"}`, nil},
		{"aws.tag", "Tag Change on Resource", `{"service": "ec2", "resource-type": "volume", "changed-tag-keys": ["Name", "burstguard:mode"]}`, toPatrol},
		{"aws.tag", "Tag Change on Resource", `{"service": "ec2", "resource-type": "instance", "changed-tag-keys": ["burstguard:recovering"]}`, nil},
		{"aws.tag", "Tag Change on Resource", `{"service": "ec2", "resource-type": "snapshot", "changed-tag-keys": ["burstguard:mode"]}`, nil},
	} {
		event := `{"source": "` + test.source + `", "detail-type": "` + test.detailType + `", "detail": ` + test.detail + `}`
		if got := route([]byte(event)); !slices.Equal(got, test.want) {
			t.Errorf("%s goes to %v, want %v", event, got, test.want)
		}
	}
}

func TestPatrolRunsEveryFiveMinutes(t *testing.T) {
	got := cfntest.Properties[rule](t, byDefault(t).Find(t, "AWS::Events::Rule", "burstguard-schedule"))
	if got.ScheduleExpression != "rate(5 minutes)" || len(got.Targets) != 1 || got.Targets[0].Arn != toPatrol[0] {
		t.Errorf("the schedule is %+v", got)
	}
}
