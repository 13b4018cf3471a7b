package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/tool/check"
)

func withRootVolume(name, volume string) string {
	return `{"instance_type": "` + name + `", "root_block_device": [{"volume_type": "gp3", ` + volume + `}]}`
}

func TestCheckKeepsUnchangedResourcesOutOfTheGate(t *testing.T) {
	o := newOperator(t, "duration: 1h", 0)
	plan := planFile(t, planned("aws_instance.old", "no-op", smallInstance, smallInstance))
	result := wantChecked(t, o.run(exitOK, "check --json --fail-on warning "+plan), "aws_instance.old burst-bucket warning")
	if !result.Findings[0].Unchanged {
		t.Errorf("%+v is not marked", result.Findings[0])
	}
	o.run(exitOK, "check "+plan, "0 warnings", "Warnings on unchanged resources (1)")
	o.run(exitFailure, "check --load aws_instance.old:cpu_pct=60 "+plan)
	o.run(exitFailure, "check --fail-on warning "+checkedFile(t, "state.json", `{"version": 4, "resources": [
		{"type": "aws_instance", "name": "a", "instances": [{"attributes": `+smallInstance+`}]}]}`))
	template := checkedFile(t, "t.yaml", "Resources: {A: {Type: AWS::EC2::Volume, Properties: {Size: 10}}}")
	o.run(exitFailure, "check --fail-on warning "+template)
	o.run(exitOK, "check --fail-on warning --before "+template+" "+template)
}

func TestCheckJudgesAMachineTogetherWithItsVolumes(t *testing.T) {
	o := newOperator(t, "duration: 1h", 0)
	plain := withRootVolume("m5.large", `"volume_size": 100`)
	o.run(exitFailure, "check --load aws_instance.w:iops=9000 "+planFile(t, planned("aws_instance.w", "create", "null", plain)),
		"1 error", "its volumes together reach at most 3000 IOPS", "for its volume, use gp3", "m5.large cannot keep that up")

	cure := planned("aws_instance.w", "update", withRootVolume("t3.large", `"volume_size": 100`), plain)
	wantChecked(t, o.run(exitOK, "check --json "+planFile(t, cure)))

	large := withRootVolume("m5.large", `"volume_size": 500, "iops": 16000, "throughput": 1000`)
	wantChecked(t, o.run(exitOK, "check --json "+planFile(t, planned("aws_instance.w", "create", "null", large)),
		"lower them to 3600 IOPS and 125 MiB/s in all"), "aws_instance.w over-instance-limit warning")

	const database = `{"engine": "mysql", "instance_class": "db.m6i.large", "allocated_storage": 2000, "storage_type": %q}`
	o.run(exitOK, "check "+planFile(t, planned("aws_db_instance.d", "update", fmt.Sprintf(database, "gp2"), fmt.Sprintf(database, "gp3"))),
		"only its bursts are slower", "use gp3 2000 GiB, 12000 IOPS, 1000 MiB/s (+$40.00 a month)")
}

func TestCheckPricesAMonthOfSurplusWithoutTheFirstBucket(t *testing.T) {
	o := newOperator(t, "duration: 1h", 0)
	const medium = `{"instance_type": "t3.medium", "credit_specification": [{"cpu_credits": %q}]}`
	standard, unlimited := fmt.Sprintf(medium, "standard"), fmt.Sprintf(medium, "unlimited")
	plan := planFile(t, planned("aws_instance.a", "update", standard, unlimited))
	// It spends 864 credits a day and earns 576, which leaves 4.8 vCPU-hours at $0.05.
	o.run(exitOK, "check --load aws_instance.a:cpu_pct=60,hours=12 "+plan, "$7.30 a month", "plus any surplus credits")
}

func TestCheckSaysWhatItCannotJudge(t *testing.T) {
	o := newOperator(t, "duration: 1h", 0)
	for want, change := range map[string]string{
		"engine and licence": planned("aws_db_instance.a", "create", "null",
			`{"engine": "sqlserver-se", "instance_class": "db.m6i.large", "allocated_storage": 100, "storage_type": "gp3"}`),
		"Multi-AZ DB cluster": planned("aws_rds_cluster.a", "create", "null", `{"db_cluster_instance_class": "db.m6gd.large"}`),
	} {
		wantChecked(t, o.run(exitOK, "check --json --cost-threshold 10 "+planFile(t, change), want), "(all) cost warning")
	}
	cluster := checkedFile(t, "t.yaml", "Resources: {A: {Type: AWS::RDS::DBCluster, Properties: {DBClusterInstanceClass: db.m6gd.large}}}")
	o.run(exitOK, "check "+cluster, "Multi-AZ DB cluster", "1 change of unknown price")

	plan := planFile(t, planned("aws_ebs_volume.a", "create", "null", `{"type": "gp3", "size": 8, "iops": 16000}`),
		planned("aws_ebs_volume.b", "create", "null", `{"type": "gp3", "size": 8}, "after_unknown": {"iops": true}`))
	o.run(exitOK, "check "+plan, "EBS would refuse it", "iops is left to AWS")
	o.run(exitBadInput, "check --load aws_ebs_volume.typo:iops=1 "+plan, "no resource has the address")
}

func TestCheckPricesGP3StorageThatNamesNoRates(t *testing.T) {
	template := checkedFile(t, "t.yaml", `Resources: {A: {Type: AWS::RDS::DBInstance,
  Properties: {Engine: mysql, DBInstanceClass: db.t3.medium, AllocatedStorage: 100}}}`)
	if got := decoded[check.Report](t, checkOutput(t, "--json", template)).MonthlyUSDChange; got != 61.14 {
		t.Errorf("it costs %s, want $49.64 and $11.50", got)
	}
}

func TestCheckJudgesEveryTypeOfAMixedGroup(t *testing.T) {
	o := newOperator(t, "duration: 1h", 0)
	plan := planFile(t, planned("aws_autoscaling_group.a", "create", "null", `{"min_size": 2, "max_size": 2,
		"mixed_instances_policy": [{"launch_template": [{"override": [{"instance_type": "m5.large"}, {"instance_type": "t2.large"}]}]}]}`))
	o.run(exitOK, "check "+plan, "t2.large sustains 30% CPU", "$135.49 to $140.16")
	o.run(exitFailure, "check --load *:cpu_pct=60 "+plan, "on t2.large, under the given load")
}

func TestCheckFindsATemplatesGroupsAndMappedVolumes(t *testing.T) {
	o := newOperator(t, `
duration: 1h
history: 2d
groups: [{name: web, tags: {"aws:cloudformation:stack-name": shop, "aws:cloudformation:logical-id": Group}}]
instances:
  - {id: $I1, type: m5.large, tags: {"aws:cloudformation:stack-name": shop, "aws:cloudformation:logical-id": Host}}
  - {id: $I2, type: m5.large, group: web, load: {cpu_pct: 90}}
volumes: [{id: $V1, type: gp3, size_gib: 100, attached_to: $I1, root: true, load: {iops: 1500}}]`, 0)
	template := checkedFile(t, "shop.yaml", `Resources:
  Host:
    Type: AWS::EC2::Instance
    Properties: {InstanceType: m5.large, BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeType: gp2}}]}
  Launch: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {InstanceType: t2.large}}}
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties: {MinSize: 1, MaxSize: 1, LaunchTemplate: {LaunchTemplateId: !Ref Launch}}
`)
	replays := decoded[check.Report](t, o.run(exitFailure, "check --json --account --template-stack shop "+template)).Replays
	if len(replays) != 2 || replays[0].ThrottledHours == 0 || replays[1].ThrottledHours == 0 {
		t.Errorf("the replays are %+v", replays)
	}
}

func TestCheckKeepsALargeEstateReadable(t *testing.T) {
	var changes []string
	for i := range 300 {
		address := fmt.Sprintf("aws_ebs_volume.v[%d]", i)
		changes = append(changes, planned(address, "create", "null", fmt.Sprintf(`{"type": "gp2", "size": %d}`, i+1)))
	}
	plan := planFile(t, changes...)
	for _, format := range []string{"text", "markdown"} {
		output := checkOutput(t, "--format", format, plan)
		if lines := strings.Count(output, "\n"); lines > 250 || !strings.Contains(output, "280 more") {
			t.Errorf("%s has %d lines: %.1000s", format, lines, output)
		}
	}
	if third := decoded[check.Report](t, checkOutput(t, "--json", plan)).Findings[2]; third.Address != "aws_ebs_volume.v[2]" {
		t.Errorf("the third finding is on %s", third.Address)
	}
}

func TestCheckSpeaksOfTemplatesWhenOneIsUnreadable(t *testing.T) {
	o := newOperator(t, "duration: 1h", 0)
	o.run(exitBadInput, "check "+checkedFile(t, "t.yaml", "\x1f\x8b\x08\x00\x00\x01"), "get-template")
	large := `{"Resources": {}, "Description": "` + strings.Repeat("a", 17<<20) + `"}`
	o.run(exitBadInput, "check "+checkedFile(t, "t.json", large), "the limit for a template")
}
