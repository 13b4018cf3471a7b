package loop

import (
	"slices"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

const web resource.ID = "asg/web"

const (
	addVersion   = "ec2:CreateLaunchTemplateVersion"
	pinVersion   = "autoscaling:UpdateAutoScalingGroup"
	startRefresh = "autoscaling:StartInstanceRefresh"
)

// anyMaker lets a group with no health alarm go to the cheapest type.
const anyMaker = "instance_types: {any_cpu_maker: true}, "

func overpayingGroup(group, member string) string {
	return `
history: 4d
groups: [{name: web, tags: $AUTO, template_tags: $AUTO, ` + group + `}]
instances:
  - {id: $I1, type: t3.large, group: web, tags: $AUTO, load: {cpu_pct: 90}, ` + member + `}
  - {id: $I2, type: t3.large, group: web, tags: $AUTO, load: {cpu_pct: 90}, ` + member + `}
`
}

const launchRights = `rights: {launch_templates: ["arn:aws:ec2:*:*:launch-template/*"], pass_roles: ["arn:aws:iam::*:role/*"]}`

func typesOf(o simtest.Outcome) []resource.TypeName {
	var names []resource.TypeName
	for _, instance := range o.Instances {
		names = append(names, instance.Type)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func TestAGroupIsCuredThroughItsTemplateAndIsNotFixedUntilItsMembersAre(t *testing.T) {
	for follows, calls := range map[string][]string{
		"latest":  {"ec2:CreateTags", addVersion},
		"default": {"ec2:CreateTags", addVersion, "ec2:ModifyLaunchTemplate"},
		"pinned":  {pinVersion, "ec2:CreateTags", addVersion, pinVersion},
	} {
		t.Run(follows, func(t *testing.T) {
			w := simtest.Start(t, "duration: 12h\nsettings: {mode: auto, "+anyMaker+launchRights+"}"+overpayingGroup("follows: "+follows, "")+
				"timeline: [{at: 3h, terminate: $I1}, {at: 5h, terminate: $I2}]")
			c := w.Until(4*time.Hour+30*time.Minute).WantCases(web, "cpu-surplus update-template verifying")[0]
			wantText(t, c.Plan.Summary, "launch new members as m5a.large", "saving $83.")
			o := w.Finish()
			o.WantCases(web, "cpu-surplus update-template resolved")
			o.WantCases(i1)
			wantCalls(t, o, append(calls, "ec2:DeleteTags")...)
			want(t, "the members' only type", typesOf(o)[0], "m5a.large")
		})
	}
}

func TestMembersGetFirstAidAndTheTemplateFollows(t *testing.T) {
	o := simtest.Run(t, "duration: 8h"+anyTime+`
instances: [{id: $I1, type: t3.large, credit_mode: standard, credit_balance: 200, group: web, tags: $AUTO, load: {cpu_pct: 90}}]
volumes: [{id: $V1, type: gp2, size_gib: 100, attached_to: $I1, root: true, tags: $AUTO, load: {iops: [{at: 3h, value: 2000}]}}]
timeline: [{at: 7h, terminate: $I1}]`)
	o.WantCases(i1, "cpu-credits unlimited resolved")
	o.WantCases(web, "cpu-credits update-template resolved", "volume-burst update-template resolved")
	want(t, "the replacement's credit mode", o.Instances[0].CreditMode, resource.Unlimited)
	want(t, "the replacement's volume", o.Volumes[0].Spec(), resource.VolumeSpec{Type: resource.GP3, Size: 100, IOPS: 3000, Throughput: 128})
}

func TestTerminatedMembersCountTowardsTheCure(t *testing.T) {
	// No member lives long enough to have overpaid by itself.
	w := simtest.Start(t, "duration: 3d\nsettings: {"+anyMaker+"mode: auto}\n"+
		"instances: [{id: $I1, type: t3.large, credit_balance: 0, group: web, tags: $AUTO, load: {cpu_pct: 90}}]")
	for hours := 12; hours < 72; hours += 12 {
		if err := w.Terminate(w.Until(time.Duration(hours) * time.Hour).Instances[0].ID); err != nil {
			t.Fatal(err)
		}
	}
	o := w.Finish()
	want(t, "the last member's type", o.Instances[0].Type, "m5a.large")
	wantCalls(t, o, "ec2:CreateTags", addVersion, "ec2:DeleteTags")
}

func TestARefreshReplacesTheMembersOrRollsBack(t *testing.T) {
	const settings = "duration: 6h\nsettings: {mode: auto, windows: [always], actions: {refresh-group: auto}, " + anyMaker + launchRights + "}"
	o := simtest.Run(t, settings+overpayingGroup("follows: pinned, role: web", ""))
	o.WantCases(web, "cpu-surplus refresh-group resolved")
	wantCalls(t, o, pinVersion, "ec2:CreateTags", addVersion, startRefresh, "ec2:DeleteTags")
	want(t, "the members' only type", slices.Equal(typesOf(o), []resource.TypeName{"m5a.large"}), true)

	o = simtest.Run(t, settings+overpayingGroup("follows: pinned", `fails_status_checks_on: ["m*"]`))
	o.WantCases(web, "cpu-surplus refresh-group rolled-back")
	want(t, "the members' only type", slices.Equal(typesOf(o), []resource.TypeName{"t3.large"}), true)
}

func TestAGroupThatCannotBeChangedGetsAdvice(t *testing.T) {
	for name, test := range map[string]struct {
		scenario string
		state    casefile.State
		says     string
	}{
		"a mixed policy": {overpayingGroup("mixed_instances: true", ""), casefile.Advised, "mixed instances policy"},
		"a launch configuration": {
			"groups: [{name: web, launch_configuration: true}]" + overpaying("group: web, tags: $AUTO"), casefile.Advised, "launch configuration",
		},
		"pinned with no opt-in": {overpayingGroup("follows: pinned", ""), casefile.Advised, "rights.launch_templates"},
		"EKS": {
			"groups: [{name: web, tags: {\"burstguard:mode\": auto, \"eks:nodegroup-name\": a}}]" + overpaying("group: web, tags: $AUTO"),
			casefile.Advised, "node group",
		},
		"a shared template": {
			"groups: [{name: web, template: base}, {name: api, template: base}]\nhistory: 4d\ninstances:\n" +
				"  - {id: $I1, type: t3.large, group: web, tags: $AUTO, load: {cpu_pct: 90}}\n  - {id: $I2, type: t3.large, group: api}\n",
			casefile.Refused, "would also change api",
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := simtest.Run(t, "duration: 3h"+anyTime+test.scenario)
			want(t, "cases", len(o.Cases), 1)
			want(t, "state", o.Cases[0].State, test.state)
			wantText(t, o.Cases[0].Reason, test.says)
			o.WantUntouched()
		})
	}
}

func TestAGroupTakesManualEventsAndUndo(t *testing.T) {
	o := simtest.Run(t, "duration: 4h\nhistory: 1h"+anyTime+`
instances: [{id: $I1, type: m5.large, group: web, tags: $AUTO}]
timeline: [`+remediate("1m", "resource: asg/web, target: m5.xlarge")+`, {at: 1h, undo: asg/web}, {at: 3h, terminate: $I1}]`)
	want(t, "versions added", len(o.Made("ec2:CreateLaunchTemplateVersion")), 2)
	want(t, "the replacement's type", o.Instances[0].Type, "m5.large")
}
