package trigger

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

func viaSNS(message string) string {
	return `{"Type": "Notification", "MessageId": "n1", "TopicArn": "t", "Message": ` + strconv.Quote(message) + `}`
}

func viaSQS(body string) string {
	return `{"Records": [{"eventSource": "aws:sqs", "messageId": "q1", "body": ` + strconv.Quote(body) + `}]}`
}

func manual(detailType, detail string) string {
	detail = strings.NewReplacer("$I", `"resource": "`+instance+`"`, "$V", `"resource": "`+volume+`"`).Replace(detail)
	return fmt.Sprintf(`{"id": "e1", "source": "burstguard.manual", "detail-type": %q, "detail": %s}`, detailType, detail)
}

func alarmOn(queries string) string {
	return `{"accountId": "123456789012", "alarmData": {"state": {"value": "ALARM"}, "configuration": {"metrics": [` + queries + `]}}}`
}

func withDimensions(dimensions string) string {
	return `{"metricStat": {"metric": {"name": "M", "dimensions": {` + dimensions + `}}}}`
}

func only(t *testing.T, payload string) Trigger {
	t.Helper()
	got, err := Decode([]byte(payload))
	if err != nil || len(got) != 1 {
		t.Fatalf("%s: got %+v, %v", payload, got, err)
	}
	return got[0]
}

func TestEnvelopesChangeNothing(t *testing.T) {
	event := string(read(t, samples+"/lambda/eventbridge-cpu-credits.json"))
	want := only(t, event)
	for _, payload := range []string{
		viaSQS(event), viaSNS(event), viaSQS(viaSNS(event)), "[" + event + "]", `{"Entries": [` + event + `]}`,
		`{"Messages": [{"MessageId": "m", "Body": ` + strconv.Quote(event) + `}]}`,
	} {
		if diff := cmp.Diff(want, only(t, payload)); diff != "" {
			t.Errorf("%.50s: %s", payload, diff)
		}
	}
}

func TestKindsAndResources(t *testing.T) {
	for payload, want := range map[string]string{
		alarmOn(withDimensions(`"InstanceId": "i-12345678", "VolumeId": "vol-12345678"`)):                                                       "alarm ALARM vol-12345678 i-12345678",
		alarmOn(withDimensions(`"AutoScalingGroupName": "web"`)):                                                                                "alarm ALARM asg/web",
		alarmOn(withDimensions(`"NatGatewayId": "nat-12345678", "VpnId": "vpn-12345678"`)):                                                      "alarm ALARM nat-12345678 vpn-12345678",
		alarmOn(withDimensions(`"InstanceId": "vol-12345678", "VolumeId": "*", "Id": "i-12345678"`)):                                            "alarm ALARM",
		alarmOn(`{"accountId": "999999999999", ` + withDimensions(`"InstanceId": "i-12345678"`)[1:]):                                            "alarm ALARM",
		alarmOn(`{"expression": "select avg(M) from \"AWS/EC2\" where InstanceId = 'i-12345678'"}`):                                             "alarm ALARM i-12345678",
		alarmOn(`{"expression": "SELECT AVG(M) FROM \"AWS/EC2\" WHERE InstanceId != 'i-12345678'"}`):                                            "alarm ALARM",
		`{"NewStateValue": "ALARM", "AlarmContributorAttributes": {"InstanceId": "i-12345678", "AutoScalingGroupName": "Other"}}`:               "alarm ALARM i-12345678",
		`{"NewStateValue": "ALARM", "AlarmRule": "ALARM(a) OR ALARM(b)", "TriggeringChildren": [{"Arn": "arn:aws-cn:cloudwatch:r:1:alarm:b"}]}`: "alarm ALARM b",
		`{"alarmData": {"state": {"value": "ALARM", "reasonData": "by hand"}, "configuration": {"alarmRule": "ALARM(a) OR ALARM(b)"}}}`:         "alarm ALARM a b",
		`{"alarmData": {"state": {"value": "ALARM", "actionsSuppressedBy": "Alarm"}}}`:                                                          "alarm ALARM muted",
		`{"alarmData": {"state": {"value": "ALARM"}, "muteDetail": null, "previousState": {"actionsSuppressedBy": "Alarm"}}}`:                   "alarm ALARM",

		`{"source": "aws.tag", "detail-type": "Tag Change on Resource", "resources": ["arn:aws-us-gov:ec2:r:1:volume/vol-12345678"]}`: "change vol-12345678",
		`{"source": "aws.tag", "detail-type": "Tag Change on Resource", "resources": ["arn:aws:ec2:r:1:snapshot/snap-12345678"]}`:     "ignored",
		`{"source": "impostor", "detail-type": "CloudWatch Alarm State Change", "detail": {"state": {"value": "ALARM"}}}`:             "ignored",
		`{"Type": "SubscriptionConfirmation", "TopicArn": "t", "Message": "Confirm"}`:                                                 "ignored",
		`{"Records": [{"eventSource": "aws:s3"}]}`:          "ignored",
		`{"Service": "Amazon S3", "Event": "s3:TestEvent"}`: "ignored",
		`{"Type": "notification", "TopicArn": "t", "Message": {"NewStateValue": "OK", "StateChangeTime": "2026-03-02 11:05:00Z"}}`: "alarm OK",
		viaSNS("[prod] a test message"):                 "ignored",
		viaSQS("AWS Budget Notification March 2, 2026"): "ignored",
	} {
		got := only(t, payload)
		if brief(got) != want || (got.Kind == Ignored && got.Reason == "") {
			t.Errorf("%s:\n got %+v\nwant %s", payload, got, want)
		}
		if firing := strings.HasPrefix(want, "alarm ALARM") && !strings.HasSuffix(want, "muted"); got.Firing() != firing {
			t.Errorf("%s: Firing is not %v", payload, firing)
		}
	}
}

func TestManualEventsAsJSON(t *testing.T) {
	for payload, want := range map[string]string{
		manual("Sweep", "null"):               `{"kind":"sweep","id":"e1","dry_run":true}`,
		manual("Sweep", `{"dry_run": false}`): `{"kind":"sweep","id":"e1","dry_run":false}`,
		manual("Request Quota", `{"service": "ec2", "code": "L-1216C47A", "value": 256}`): `"dry_run":true,"service":"ec2","code":"L-1216C47A","value":256}`,
		manual("Remediate", `{$I, "target": "M5.large"}`):                                 `"action":"resize","target":"m5.large"}`,
		manual("Remediate", `{$V, "target": "gp3"}`):                                      `"action":"modify-volume","target":"gp3"}`,
		manual("Remediate", `{$V, "target": {"iops": 4000}}`):                             `"target":{"iops":4000}}`,
	} {
		trigger := only(t, payload)
		data, err := json.Marshal(trigger)
		if err != nil || !strings.HasSuffix(string(data), want) {
			t.Errorf("got %s, %v; want %s", data, err, want)
		}
		var back Trigger
		if err := json.Unmarshal(data, &back); err != nil || !cmp.Equal(trigger, back) {
			t.Errorf("%s came back as %+v, %v", data, back, err)
		}
	}
}

func TestMalformed(t *testing.T) {
	for payload, want := range map[string]string{
		"": "empty", "null": "null", "42": "must be an object", "{\n\"a\": }": "not valid JSON at line 2",
		viaSQS("hello"):                                      "record 1: not valid JSON",
		viaSNS(`{"AlarmName": "cut sh`):                      "SNS message: not valid JSON",
		`{"Records": 1}`:                                     "must be a list",
		`{"detail-type": "Remediate"}`:                       "needs both source and detail-type",
		`{"alarmData": null}`:                                "no alarmData",
		`{"alarmData": {"state": "ALARM"}}`:                  "must be an object",
		`{"NewStateValue": "PANIC"}`:                         "expected ALARM, OK or INSUFFICIENT_DATA",
		`{"NewStateValue": "OK", "StateChangeTime": "noon"}`: `"noon" is not a time`,
		`{"source": "aws.cloudwatch", "detail-type": "CloudWatch Alarm State Change"}`: "no detail",
		strings.Repeat("[", 20) + strings.Repeat("]", 20):                              "more than 8 envelopes",
		strings.Repeat(" ", 6<<20+1):                                                   "limit of 6 MiB",

		manual("remediate", `{$I}`):                                              "did you mean Remediate?",
		manual("Remediate", `{}`):                                                "resource is missing",
		manual("Remediate", `[]`):                                                "must be an object",
		manual("Remediate", `{"resource": "web-1"}`):                             "not a resource id",
		manual("Remediate", `{"resource": "snap-12345678"}`):                     "no limit to fix",
		manual("Remediate", `{$I, "dryrun": false}`):                             "did you mean dry_run?",
		manual("Remediate", `{$I, "DRY_RUN": false}`):                            "unknown key",
		manual("Remediate", `{$I, "dry_run": "false"}`):                          "true or false",
		manual("Remediate", `{$I, "dry_run": null}`):                             "is null",
		manual("Remediate", `{$I, "dry_run": true, "dry_run": false}`):           "appears twice",
		manual("Remediate", `{$V, "action": "resize"}`):                          "does not fit the volume",
		manual("Remediate", `{$I, "action": "delete"}`):                          "does not fit the instance",
		manual("Remediate", `{$I, "target": "gp3"}`):                             "target does not fit",
		manual("Remediate", `{$V, "target": "m5.large"}`):                        "target does not fit",
		manual("Remediate", `{$I, "action": "unlimited", "target": "m5.large"}`): "takes no target",
		manual("Remediate", `{$V, "target": "gp4"}`):                             "volume types",
		manual("Remediate", `{$V, "target": {"iops": 1.5}}`):                     "whole number",
		manual("Remediate", `{$V, "target": {"iops": -1}}`):                      "above zero",
		manual("Remediate", `{$V, "target": {"type": "gp2", "iops": 1}}`):        "no iops to set",
		manual("Sweep", `{$V}`):                                                  "unknown key",
		manual("Request Quota", `{"service": "ec2", "code": "vcpus"}`):           "quota code",
		manual("Request Quota", `{"service": "ec2", "code": "L-1216C47A"}`):      "above zero",
	} {
		if got, err := Decode([]byte(payload)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.150s:\n got %+v, %v\nwant %s", payload, got, err, want)
		}
	}
}

func TestSplit(t *testing.T) {
	batch := `{"Records": [
		{"messageId": "a", "eventSource": "aws:sqs", "eventSourceARN": "q", "body": "{", "attributes": {"SenderId": "me", "SentTimestamp": "1500"}},
		{"messageId": "b", "eventSource": "aws:sqs", "body": "{}"}]}`
	want := []Message{{ID: "a", QueueARN: "q", SenderID: "me", SentAt: time.UnixMilli(1500), Body: []byte("{")}, {ID: "b", Body: []byte("{}")}}
	if diff := cmp.Diff(want, Split([]byte(batch))); diff != "" {
		t.Error(diff)
	}
	for _, payload := range [][]byte{[]byte("{"), []byte(`{"Records": []}`), read(t, samples+"/lambda/sns.json")} {
		if diff := cmp.Diff([]Message{{Body: payload}}, Split(payload)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestRuleChildren(t *testing.T) {
	for rule, want := range map[string][]string{
		`TRUE`: nil,
		`(ALARM(a) OR ALARM( "b c" )) AND NOT OK(a) AND INSUFFICIENT_DATA(d)`: {"a", "b c", "d"},
		`ALARM("cpu (high), OK(x)") OR ALARM("say \"hi\"")`:                   {"cpu (high), OK(x)", `say "hi"`},
		`ALARM("arn:aws:cloudwatch:us-east-1:123456789012:alarm:a:b")`:        {"a:b"},
		`AT_LEAST(50%, NOT OK, (a, "b, c", d)) OR ALARM(e)`:                   {"a", "b, c", "d", "e"},
	} {
		if got := RuleChildren(rule); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", rule, got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	paths, _ := filepath.Glob(samples + "/*/*.json")
	for _, path := range paths {
		f.Add(read(f, path))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		for _, message := range Split(payload) {
			triggers, err := Decode(message.Body)
			if (err == nil) == (len(triggers) == 0) {
				t.Fatalf("got %+v, %v", triggers, err)
			}
			for _, trigger := range triggers {
				if _, err := json.Marshal(trigger); err != nil || trigger.Kind == "" || (trigger.Kind == Ignored && trigger.Reason == "") {
					t.Fatalf("got %+v, %v", trigger, err)
				}
				for _, id := range trigger.Resources {
					if _, err := resource.ParseID(string(id)); err != nil {
						t.Fatal(err)
					}
				}
			}
		}
	})
}
