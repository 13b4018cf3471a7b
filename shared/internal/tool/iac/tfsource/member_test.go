package tfsource

import (
	"fmt"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

func TestAMembersFixGoesToItsLaunchTemplate(t *testing.T) {
	source, err := Load(writeFiles(t, map[string]string{"main.tf": `
resource "aws_launch_template" "t" { instance_type = "t3.small" }
resource "aws_autoscaling_group" "a" {
  launch_template { version = 3 }
}
`}))
	if err != nil {
		t.Fatal(err)
	}
	state := iac.Deployment{Resources: []iac.Resource{{
		Address: "aws_autoscaling_group.a", ID: "asg/a",
		After: &iac.Properties{Group: iac.Group{Template: "aws_launch_template.t"}},
	}}}
	member, disk := typeFix("i-1", "t3.large"), volumeFix("vol-1", "", gp2, gp3)
	member.Tags = resource.Tags{resource.GroupTag: "a"}
	disk.Tags, disk.Device = member.Tags, "/dev/sdf"
	for want, fixes := range map[string][]iac.Fix{
		`"t3.large"`:                        {member},
		`"/dev/sdf"`:                        {disk},
		`"m5.large"`:                        {member, typeFix("asg/a", "m5.large")},
		"point it at the new one":           {member},
		"check that --var-file is what you": {member},
	} {
		patch, err := source.Patch(state, fixes)
		if got := fmt.Sprint(patch); err != nil || len(patch.Refusals) > 0 || !strings.Contains(got, want) {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	}
}
