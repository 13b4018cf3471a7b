package scenario

import (
	"reflect"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/settings"
)

const partlyTagged = `
duration: 1d
enroll: approve
settings: {mode: auto, actions: {right-size: auto}}
instances:
- {id: i-00000001, type: t3.large, credit_balance: 0, credit_surplus: 30, load: {cpu_pct: [{at: 1h, value: 9}]}}
- {id: i-00000002, type: t2.micro, ena: false, tags: {"burstguard:mode": auto}, load: {cpu_pct: 5}}
- {id: i-00000003, type: m5.large, group: web}
volumes:
- {id: vol-00000002, type: gp2, size_gib: 8, attached_to: i-00000002}
- {id: vol-00000003, type: gp2, size_gib: 8, attached_to: i-00000003}
groups: [{name: web, tags: {"burstguard:mode": "off"}, template_tags: {}}]
reservations: [{type: m5.large, until: 30d}, {type: m5.large, until: 2027-01-01}]
`

func TestMarshalIsReadBack(t *testing.T) {
	want, err := Parse("a.yaml", []byte(partlyTagged))
	if err != nil {
		t.Fatal(err)
	}
	text, err := want.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	got, err := Parse("a.yaml", text)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("this reads back differently (%v):\n%s", err, text)
	}
}

func TestEnrollFillsInModesAndRespectsOff(t *testing.T) {
	s, err := Parse("a.yaml", []byte(partlyTagged))
	if err != nil {
		t.Fatal(err)
	}
	var modes []string
	enrolled := s.Enrolled()
	for i := range enrolled.Instances {
		modes = append(modes, enrolled.Instances[i].Tags[settings.TagMode])
	}
	for i := range enrolled.Volumes {
		modes = append(modes, enrolled.Volumes[i].Tags[settings.TagMode])
	}
	if got := strings.Join(modes, " "); got != "approve auto off approve off" || s.Instances[0].Tags != nil {
		t.Errorf("the modes are %s, and the original has %v", got, s.Instances[0].Tags)
	}
}

func TestTheKeysOfACaptureAreChecked(t *testing.T) {
	for text, want := range map[string]string{
		"enroll: always": "enroll: unknown value",
		"instances: [{id: i-00000001, type: m5.large, credit_surplus: 1}]":    "only a burstable type",
		"instances: [{id: i-00000001, type: t3.micro, credit_surplus: 9999}]": "allowed: 0 to 288",
		"capture: {recorded: [{resource: i-00000001, bucket: quota}]}":        "bucket: unknown value",
	} {
		_, err := Parse("a.yaml", []byte("duration: 1d\n"+text))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}
