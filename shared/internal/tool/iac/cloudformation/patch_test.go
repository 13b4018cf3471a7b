package cloudformation_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
	"github.com/burstguard/burstguard/shared/internal/tool/iac/cloudformation"
)

func fix(id resource.ID, logicalID string, before, after resource.Config) iac.Fix {
	return iac.Fix{Resource: id, Before: before, After: after, Tags: resource.Tags{
		"aws:cloudformation:stack-name": "App", "aws:cloudformation:logical-id": logicalID,
	}}
}

func resize(logicalID string, to resource.TypeName) iac.Fix {
	return fix("i-1", logicalID, resource.Config{Type: "t3.large"}, resource.Config{Type: to})
}

func unlimited(id resource.ID, logicalID string) iac.Fix {
	return fix(id, logicalID,
		resource.Config{CreditMode: resource.Standard}, resource.Config{CreditMode: resource.Unlimited})
}

func toGP3(id resource.ID, logicalID string) iac.Fix {
	return fix(id, logicalID, resource.Config{Volume: resource.VolumeSpec{Type: resource.GP2, Size: 100}},
		resource.Config{Device: "/dev/xvda",
			Volume: resource.VolumeSpec{Type: resource.GP3, Size: 100, IOPS: 4000, Throughput: 250}})
}

func patch(t *testing.T, template string, fixes ...iac.Fix) (string, iac.Patch) {
	t.Helper()
	result, others, err := cloudformation.Patch(folder(t, "t.yaml", template), fixes)
	if err != nil || len(others) > 0 {
		t.Fatal(err, others)
	}
	for _, splice := range slices.Backward(result.Splices) {
		template = template[:splice.Start] + splice.Text + template[splice.End:]
	}
	if err := cloudformation.Reparse("t.yaml", []byte(template)); err != nil {
		t.Fatal(err)
	}
	return template, result
}

// sides reads a text in which «old→new» marks each change.
func sides(marked string) (before, after string) {
	for part := range strings.SplitSeq(marked, "«") {
		change, rest, found := strings.Cut(part, "»")
		was, is, _ := strings.Cut(change, "→")
		if !found {
			was, is, rest = "", "", part
		}
		before, after = before+was+rest, after+is+rest
	}
	return before, after
}

const (
	web    = "Resources:\n  Web:\n    Type: AWS::EC2::Instance\n    Properties:\n"
	shared = "Parameters:\n  Size:\n    Type: String\n    Default: «t3.large→m5.large»\n" +
		"    AllowedValues:\n    - t3.large\n«→    - m5.large\n»" + web + "      InstanceType: !Ref Size\n" +
		"  Other: {Type: AWS::EC2::Instance, Properties: {InstanceType: !Sub '${Size}'}}\n"
	group = `Resources:
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties: &group
      LaunchTemplate: {LaunchTemplateId: !Ref Template, Version: !GetAtt Template.LatestVersionNumber}
  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        InstanceType: t3.large
`
)

func TestPatchChangesOnlyWhatItMust(t *testing.T) {
	storage := func(spec resource.VolumeSpec) resource.Config { return resource.DatabaseSpec{Storage: spec}.Config() }
	for name, c := range map[string]struct {
		marked string
		fixes  []iac.Fix
	}{
		"quotes, a comment and wide characters": {
			"\uFEFFResources: {Web: {Type: AWS::EC2::Instance, Properties: {Ü: 日本, " +
				"InstanceType: &t '«t3.large→m5.large»'}}} # t3.large\n", []iac.Fix{resize("Web", "m5.large")}},
		"a new block with no final line break": {
			web + "      ImageId: a # b«→\n      CreditSpecification:\n        CPUCredits: unlimited»",
			[]iac.Fix{unlimited("i-1", "Web")}},
		"credits go with the type": {
			web + "«      CreditSpecification:\n        CPUCredits: standard\n→»" +
				"      InstanceType: «t3.large→m5.large»\n",
			[]iac.Fix{resize("Web", "m5.large")}},
		"a mapping behind a condition": {
			"Mappings: {M: {a: {T: «t3.large→m5.large»}, b: {T: t3.large}}}\nConditions: {C: !Equals [a, a]}\n" + web +
				"      InstanceType: !If [C, !FindInMap [M, a, T], t3.large]\n", []iac.Fix{resize("Web", "m5.large")}},
		"a parameter whose users all get the fix": {
			shared, []iac.Fix{resize("Web", "m5.large"), resize("Other", "m5.large")}},
		"JSON with tabs": {
			"{\n\t\"Resources\": {\n\t\t\"Web\": {\n\t\t\t\"Type\": \"AWS::EC2::Instance\"«→," +
				"\n\t\t\t\"Properties\": {" +
				"\n\t\t\t\t\"CreditSpecification\": {\n\t\t\t\t\t\"CPUCredits\": \"unlimited\"\n\t\t\t\t}\n\t\t\t}»" +
				"\n\t\t}\n\t}\n}\n", []iac.Fix{unlimited("i-1", "Web")}},
		"a volume in flow style": {
			"Resources:\n  Disk: {Type: AWS::EC2::Volume, Properties: {VolumeType: «gp2→gp3», " +
				"Tags: [{Key: 'a''}', Value: b}]«→, Iops: 4000, Throughput: 250» }}\n",
			[]iac.Fix{toGP3("vol-1", "Disk")}},
		"a member's credits, and a new mapping": {
			group + "«→        CreditSpecification:\n          CpuCredits: unlimited\n        BlockDeviceMappings:\n" +
				"          - DeviceName: /dev/xvda\n            Ebs:\n              VolumeType: gp3\n" +
				"              Iops: 4000\n              Throughput: 250\n»",
			[]iac.Fix{unlimited("i-1", "Group"), toGP3("asg/a", "Group")}},
		"small gp3 storage names no rates": {
			`{"Resources": {"DB": {"Type": "AWS::RDS::DBInstance", "Properties": {«"Iops": 1000, →»` +
				`"Engine": "mysql", "StorageType": "«io1→gp3»"}}}}`,
			[]iac.Fix{fix("db/a", "DB", storage(resource.VolumeSpec{Type: resource.IO1, Size: 100, IOPS: 1000}),
				storage(resource.VolumeSpec{Type: resource.GP3, Size: 100, IOPS: 3000, Throughput: 125}))}},
		"a file system with empty properties": {
			"Resources:\n    Files:\n        Type: AWS::EFS::FileSystem\n        Properties:\n" +
				"«→            ThroughputMode: elastic\n»",
			[]iac.Fix{fix("fs-1", "Files", resource.FileSystemSpec{Mode: resource.Bursting}.Config(),
				resource.FileSystemSpec{Mode: resource.Elastic}.Config())}},
	} {
		for _, lineBreak := range []string{"\n", "\r\n"} {
			t.Run(name, func(t *testing.T) {
				before, want := sides(strings.ReplaceAll(c.marked, "\n", lineBreak))
				got, result := patch(t, before, c.fixes...)
				if diff := cmp.Diff(want, got); diff != "" || len(result.Refusals) > 0 {
					t.Fatal(diff, result.Refusals)
				}
				if _, again := patch(t, got, c.fixes...); len(again.Splices)+len(again.Refusals) > 0 {
					t.Errorf("a second patch is %+v", again)
				}
			})
		}
	}
}

func TestPatchFindsAnUntaggedVolumeThroughItsInstance(t *testing.T) {
	volume := toGP3("vol-1", "")
	volume.Tags, volume.Instance = nil, "i-1"
	_, result := patch(t, web+"      InstanceType: t3.large", volume, resize("Web", "m5.large"))
	if len(result.Splices) != 1 || len(result.Refusals) != 1 || result.Refusals[0].Resource != "vol-1" {
		t.Errorf("got %+v", result)
	}
}

func TestPatchRemindsOfAnOverride(t *testing.T) {
	before, _ := sides(shared)
	_, result := patch(t, before, resize("Web", "m5.large"), resize("Other", "m5.large"))
	if !strings.Contains(fmt.Sprint(result.Reminders), "--parameter-overrides Size=m5.large") {
		t.Error(result.Reminders)
	}
}

func TestPatchRefuses(t *testing.T) {
	parameter, _ := sides(shared)
	one := []iac.Fix{resize("Web", "m5.large")}
	for _, c := range []struct {
		template, want string
		fixes          []iac.Fix
	}{
		{parameter, "InstanceType of Other", one},
		{parameter, "InstanceType of Web", append(one, resize("Other", "c5.large"))},
		{web + "      InstanceType: &t t3.large\n  Other: {Type: X::Y::Z, Properties: {A: *t}}", "A of Other", one},
		{web + "      InstanceType: !Join [., [t3, large]]", "computed", one},
		{"Parameters: {Size: {Type: String, Default: t3.large}}\nMappings: {M: {t3.large: {AMI: a}}}\n" + web +
			"      InstanceType: !Ref Size\n      ImageId: !FindInMap [M, !Ref Size, AMI]", "finds no entry", one},
		{web + "      InstanceType: t3.small", "changed since", one},
		{"Parameters: {Size: {Type: String, Default: m5.4xlarge}}\n" + web + "      InstanceType: !Ref Size",
			"--parameter-overrides Size=m5.large", one},
		{web + "      InstanceType: t3.large", "architecture", []iac.Fix{resize("Web", "m6g.large")}},
		{web + "      InstanceType: t3.large", "would replace", []iac.Fix{toGP3("vol-1", "Web")}},
		{web + "      InstanceType: t3.large", "no template", []iac.Fix{resize("Gone", "m5.large")}},
		{group + "  Twin: {Type: AWS::AutoScaling::AutoScalingGroup, Properties: *group}", "Twin",
			[]iac.Fix{unlimited("asg/a", "Group")}},
	} {
		_, result := patch(t, c.template, c.fixes...)
		if len(result.Splices) > 0 || !strings.Contains(fmt.Sprint(result.Refusals), c.want) {
			t.Errorf("got %+v, want a refusal with %q", result, c.want)
		}
	}
}

func TestPatchTellsTemplatesApart(t *testing.T) {
	template := web + "      InstanceType: t3.large\n"
	fixes := []iac.Fix{resize("Web", "m5.large"), {Resource: "i-2"}}
	result, others, err := cloudformation.Patch(folder(t, "a.yaml", template, "b.yaml", template), fixes)
	if err != nil || len(others) != 1 || len(result.Splices) > 0 || !strings.Contains(fmt.Sprint(result), "b.yaml:2") {
		t.Errorf("got %+v, %v, %v", result, others, err)
	}
	result, _, err = cloudformation.Patch(folder(t, "a.yaml", template, "app.yaml", template), fixes)
	if err != nil || len(result.Splices) != 1 || result.Splices[0].File != "app.yaml" {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestPatchFollowsANestedStackToItsParent(t *testing.T) {
	dir := folder(t, "child.yaml", "Parameters: {Size: {Type: String}}\n"+web+"      InstanceType: !Ref Size\n",
		"parent.yaml", "Resources:\n  Child:\n    Type: AWS::CloudFormation::Stack\n"+
			"    Properties: {TemplateURL: child.yaml, Parameters: {Size: t3.large}}\n")
	result, _, err := cloudformation.Patch(dir, []iac.Fix{resize("Web", "m5.large")})
	if err != nil || len(result.Splices) != 1 || result.Splices[0].File != "parent.yaml" {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestPatchGivesCDKAnOverride(t *testing.T) {
	result, _, err := cloudformation.Patch(assembly(t), []iac.Fix{resize("Web1", "m5.large")})
	want := "App/Web, a CfnInstance\n" + `cfn.addPropertyOverride("InstanceType", "m5.large");`
	if err != nil || len(result.Splices) > 0 || !strings.Contains(fmt.Sprint(result.Refusals), want) {
		t.Errorf("got %+v, %v", result, err)
	}
}
