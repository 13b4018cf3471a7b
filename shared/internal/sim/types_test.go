package sim_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

func resizeAsAsked(t *testing.T, from, to resource.TypeName) simtest.Outcome {
	t.Helper()
	return simtest.Run(t, `
duration: 3h
settings: {mode: auto, windows: [always]}
instances: [{id: i-0a1b2c3d4e5f60001, type: `+string(from)+`, tags: {"burstguard:mode": auto}}]
timeline:
  - at: 1h
    event:
      source: burstguard.manual
      detail-type: Remediate
      detail: {resource: i-0a1b2c3d4e5f60001, action: resize, target: `+string(to)+`, dry_run: false}
`)
}

func TestAGPUTypeHasItsFactsAndItsPrice(t *testing.T) {
	o := resizeAsAsked(t, "g5.xlarge", "g5.2xlarge")
	if len(o.Casefiles) != 1 || o.Casefiles[0].Plan.After.MonthlyUSD.Cents() != 884.76 {
		t.Fatalf("want one case at g5.2xlarge's price:\n%s", o.Story())
	}
	if !strings.Contains(o.Cases[0].Reason, "instance-store") {
		t.Errorf("its local disks should bar the stop:\n%s", o.Story())
	}
}

func TestAnUncommonTypeIsResizedWithinItsFamily(t *testing.T) {
	o := resizeAsAsked(t, "x8g.large", "x8g.xlarge")
	if got := o.Instance("i-0a1b2c3d4e5f60001").Type; got != "x8g.xlarge" {
		t.Errorf("it is a %s:\n%s", got, o.Story())
	}
}

const managedVolume = `
duration: 8h
settings: {mode: auto}
instances: [{id: i-0a1b2c3d4e5f60001, type: m6i.xlarge, tags: {"burstguard:mode": auto}}]
volumes:
  - id: vol-0a1b2c3d4e5f60001
    type: gp2
    size_gib: 100
    attached_to: i-0a1b2c3d4e5f60001
    tags: {"burstguard:mode": auto, ManagedBy: terraform}
    load: {iops: 2000, io_kib: 16}
`

func TestACaseSaysWhatPatchNeeds(t *testing.T) {
	o := simtest.Run(t, managedVolume)
	var listed []struct {
		ID, Subject, Device string
		Before, After       resource.Config
		Tags                resource.Tags
		InPlace             bool `json:"in_place"`
	}
	if err := json.Unmarshal(must(json.Marshal(o.Cases)), &listed); err != nil || len(listed) == 0 {
		t.Fatalf("%v:\n%s", err, o.Story())
	}
	c := listed[0]
	if c.Before.Volume.Type != resource.GP2 || c.After.Volume.Type != resource.GP3 || !c.InPlace {
		t.Errorf("want a gp2 that is now a gp3: %+v", c)
	}
	if c.Subject != "i-0a1b2c3d4e5f60001" || !strings.HasPrefix(c.Device, "/dev/") || c.Tags["ManagedBy"] == "" {
		t.Errorf("want its instance, device and tags: %+v", c)
	}
	o.WantNotice("burstguard patch " + c.ID + " --dir . --state state.json")
}

func TestAFixThatWasPutBackIsNotInPlaceAndItsNoticeGivesTheCommand(t *testing.T) {
	o := simtest.Run(t, managedVolume+"timeline: [{at: 4h, set_volume: vol-0a1b2c3d4e5f60001, to: gp2}]")
	first := o.Cases[0]
	if first.InPlace {
		t.Errorf("%s is still in place:\n%s", first.ID, o.Story())
	}
	if text := o.WantNotice("put it back").Text; !strings.Contains(text, "burstguard patch "+string(first.ID)) {
		t.Errorf("no command in:\n%s", text)
	}
}
