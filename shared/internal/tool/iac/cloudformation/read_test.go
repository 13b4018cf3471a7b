package cloudformation_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/burstguard/burstguard/shared/internal/tool/iac"
	"github.com/burstguard/burstguard/shared/internal/tool/iac/cloudformation"
)

// folder writes files, given as names and contents in turn.
func folder(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func read(t *testing.T, template string, opts cloudformation.Options) iac.Deployment {
	t.Helper()
	if !cloudformation.IsTemplate([]byte(template)) {
		t.Error("not recognised as a template")
	}
	deployment, err := cloudformation.ReadBytes("t.yaml", []byte(template), opts)
	if err != nil {
		t.Fatal(err)
	}
	return deployment
}

func wantResources(t *testing.T, deployment iac.Deployment, want ...string) {
	t.Helper()
	var got []string
	for _, r := range deployment.Resources {
		line := fmt.Sprintf("%s %s", r.Action, r.Address)
		if p := r.After; p != nil {
			line = fmt.Sprintln(line, p.Type, p.CreditMode, p.AttachedTo, r.Region)
			for _, part := range []any{p.Volume.Type, p.Volume.Size, p.Config.Database.Class,
				p.Config.Database.Storage.Type, p.Config.Database.Storage.Size, p.FileSystem.Mode} {
				if text := fmt.Sprint(part); text != "0" {
					line += " " + text
				}
			}
		}
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

const preamble = `
Parameters:
  Env: {Type: String, Default: dev}
  Types: {Type: CommaDelimitedList, Default: "m5.large, c5.large"}
  Open: {Type: String}
  Stored: {Type: "AWS::SSM::Parameter::Value<String>", Default: /type}
  Hidden: {Type: String, NoEcho: true, Default: hunter2}
Mappings:
  Sizes: {dev: {Type: m5.large}, eu-west-1: {Type: c5.large}}
Conditions:
  Dev: !Equals [!Ref Env, dev]
  Prod: !Not [!Condition Dev]
  Maybe: !Equals [!Ref Open, x]
  Either: !Or [!Condition Maybe, !Condition Dev]
  Both: !And [!Condition Maybe, !Condition Prod]
Resources:
  Web:
    Type: AWS::EC2::Instance
    Properties:
      Tags: [{Key: password, Value: !Sub "x${Hidden}"}]
      InstanceType: `

func TestFunctions(t *testing.T) {
	for expression, want := range map[string]string{
		`!FindInMap [Sizes, !Ref Env, Type]`:                      "m5.large",
		`!FindInMap [Sizes, !Ref "AWS::Region", Type]`:            "c5.large",
		`!FindInMap [Sizes, none, Type, DefaultValue: r5.large]`:  "r5.large",
		`!If [Either, m5.large, c5.large]`:                        "m5.large",
		`!If [Both, m5.large, c5.large]`:                          "c5.large",
		`!If [Prod, m5.large, !Ref "AWS::NoValue"]`:               "m1.small",
		`!Select ["1", !Ref Types]`:                               "c5.large",
		`!Join [., [m5, !Select [1, !Split ["-", small-large]]]]`: "m5.large",
		`!Sub ["${Family}.large", {Family: m5}]`:                  "m5.large",
	} {
		got := read(t, preamble+expression, cloudformation.Options{Region: "eu-west-1"}).Resources[0].After.Type
		if string(got) != want {
			t.Errorf("%s is %q, want %q", expression, got, want)
		}
	}
}

func TestUnknownsSayWhyAndKeepSecrets(t *testing.T) {
	for expression, want := range map[string]string{
		`!Ref Open`:                       "Open has no default",
		`!Ref Stored`:                     "Systems Manager",
		`!Ref Hidden`:                     "NoEcho",
		`!Join ["", [!Ref Hidden, .big]]`: "NoEcho",
		`!If [Maybe, m5.large, c5.large]`: "Open has no default",
		`!ImportValue type`:               "Fn::ImportValue",
		`"{{resolve:ssm:hunter2}}"`:       "dynamic reference",
		`!Transform {Name: Macro}`:        "macro",
		`!Select [7, !Ref Types]`:         "outside the list",
		`!Sub "${AWS::Region}"`:           "--region",
	} {
		deployment := read(t, preamble+expression, cloudformation.Options{})
		after := deployment.Resources[0].After
		all := fmt.Sprint(deployment, after.Tags)
		if after.Type != "" || !strings.Contains(all, want) || strings.Contains(all, "hunter2") {
			t.Errorf("%s: type %q, want none and %q in %s", expression, after.Type, want, all)
		}
	}
}

const fleet = `Transform: AWS::LanguageExtensions
Parameters:
  Env: {Type: String, Default: dev}
Conditions:
  Prod: !Equals [!Ref Env, prod]
Resources:
  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        InstanceType: t3.large
        BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeType: gp3, VolumeSize: "20"}}]
  Web:
    Type: AWS::EC2::Instance
    Metadata: {burstguard: {ignore: {burst-bucket: it is idle}}}
    Properties:
      LaunchTemplate: &from {LaunchTemplateId: !Ref Template, Version: !GetAtt Template.LatestVersionNumber}
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: "2"
      MaxSize: 6
      MixedInstancesPolicy:
        LaunchTemplate:
          LaunchTemplateSpecification: *from
          Overrides: [{InstanceType: c5.xlarge, WeightedCapacity: "2"}]
  Fn::ForEach::Disks:
    - Name
    - [a-1, b]
    - Disk&{Name}: {Type: AWS::EC2::Volume, Condition: Prod, Properties: {Size: 5}}
      Attach&{Name}:
        Type: AWS::EC2::VolumeAttachment
        Condition: Prod
        Properties: {InstanceId: !Ref Web, VolumeId: {Ref: !Sub "Disk&{Name}"}, Device: /dev/sdf}
  Main: {Type: AWS::RDS::DBInstance, Properties: {DBInstanceClass: db.t3.small, Engine: mysql, AllocatedStorage: "50"}}
  Copy: {Type: AWS::RDS::DBInstance, Properties: {DBInstanceClass: db.t3.micro, SourceDBInstanceIdentifier: !Ref Main}}
  Files: {Type: AWS::EFS::FileSystem, DeletionPolicy: Retain}
`

func TestEveryKind(t *testing.T) {
	deployment := read(t, fleet, cloudformation.Options{Parameters: map[string]string{"Env": "prod"}})
	wantResources(t, deployment, "create Web t3.large unlimited",
		`create Web.BlockDeviceMappings["/dev/xvda"] Web gp3 20`, "create Group c5.xlarge",
		"create Diska1 Web gp2 5", "create Diskb Web gp2 5", "create Main db.t3.small gp3 50",
		"create Copy db.t3.micro gp3 50", "create Files bursting")
	web, group := deployment.Resources[0], deployment.Resources[2].After.Group
	if web.Source.Line != 13 || web.Silenced["burst-bucket"] != "it is idle" || len(deployment.Unknowns) > 0 {
		t.Errorf("got %+v with unknowns %v", web, deployment.Unknowns)
	}
	if group.Desired != 2 || group.Max != 6 || group.Overrides[0].Weight != 2 || group.Volumes[0].Volume.IOPS != 3000 {
		t.Errorf("got %+v", group)
	}
}

func TestBefore(t *testing.T) {
	before := filepath.Join(folder(t, "old.yaml", fleet), "old.yaml")
	after := strings.NewReplacer("db.t3.small", "db.m5.large", "  Copy:", "  #", "  Files:", "  #",
		"      LaunchTemplate: &", "      ImageId: ami-1\n      LaunchTemplate: &").Replace(fleet)
	wantResources(t, read(t, after, cloudformation.Options{Before: before}),
		"create-and-delete Web t3.large unlimited", `create-and-delete Web.BlockDeviceMappings["/dev/xvda"] Web gp3 20`,
		"keep Group c5.xlarge", "update Main db.m5.large gp3 50", "delete Copy", "forget Files bursting")
}

func TestANewTemplateVersionReplacesAnInstance(t *testing.T) {
	before := filepath.Join(folder(t, "old.yaml", fleet), "old.yaml")
	after := strings.Replace(fleet, "t3.large", "t3.small", 1)
	web := read(t, after, cloudformation.Options{Before: before}).Resources[0]
	if web.Action != iac.CreateAndDelete {
		t.Errorf("got %s", web.Action)
	}
}

const generatedStack = `{"Resources": {"Web1": {"Type": "AWS::EC2::Instance",
	"Properties": {"InstanceType": "t3.large"}, "Metadata": {"aws:cdk:path": "App\/Web\/Resource"}}}}`

func assembly(t *testing.T) string {
	return folder(t,
		"manifest.json", `{"version": "1", "artifacts": {
			"App": {"type": "aws:cloudformation:stack", "environment": "aws://1/eu-west-1",
				"properties": {"templateFile": "App.template.json"}},
			"Stage": {"type": "cdk:cloud-assembly", "properties": {"directoryName": "stage"}}}}`,
		"App.template.json", generatedStack,
		"stage/manifest.json", `{"version": "1", "artifacts": {"Outer": {"type": "aws:cloudformation:stack",
			"environment": "aws://unknown-account/unknown-region", "properties": {"templateFile": "o.json"}}}}`,
		"stage/o.json", `{"Resources": {"Inner": {"Type": "AWS::CloudFormation::Stack",
			"Metadata": {"aws:asset:path": "i.json"}, "Properties": {"Parameters": {"Size": "m5.large"}}}}}`,
		"stage/i.json", `{"Parameters": {"Size": {"Type": "String"}},
			"Resources": {"Web1": {"Type": "AWS::EC2::Instance", "Properties": {"InstanceType": {"Ref": "Size"}}}}}`)
}

func TestAssembly(t *testing.T) {
	deployment, err := cloudformation.Read(assembly(t), cloudformation.Options{Region: "us-east-2"})
	if err != nil {
		t.Fatal(err)
	}
	wantResources(t, deployment,
		"create App/Web1 t3.large unlimited eu-west-1", "create Outer/Inner/Web1 m5.large us-east-2")
}

func TestBadInput(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i+1, i+1, i, i)
	}
	for template, want := range map[string]string{
		bomb:                     "aliases expand",
		"a: &a [*a]":             "t.yaml:1: a cyclic reference",
		"a: b\nc: *hunter2":      "t.yaml:2: not valid YAML",
		"{\n\"a\": \"hunter2\"x": "t.yaml:2: not valid JSON",
		"":                       "not a CloudFormation template",
		"Resources: [a]":         "not a CloudFormation template",
		"Resources:\n  A: 1":     "t.yaml:2: resource A has no Type",

		"Conditions:\n  A: !Not [!Condition A]\nResources: {}":                                   "t.yaml:2: a cyclic",
		"Resources:\n  A: {Type: T, DependsOn: B}\n  B: {Type: T, Properties: {X: !Ref A}}":      "A -> B -> A",
		"Resources:\n  A: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: t.yaml}}": "its own template",
		strings.Repeat(" ", cloudformation.MaxBytes+1):                                           "larger than 16 MiB",
	} {
		_, err := cloudformation.Read(filepath.Join(folder(t, "t.yaml", template), "t.yaml"), cloudformation.Options{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestParameterFiles(t *testing.T) {
	for _, text := range []string{
		`[{"ParameterKey": "Env", "ParameterValue": "a=b"}]`, `["Env=a=b"]`, `{"Parameters": {"Env": "a=b"}}`,
		"Env: a=b", "# values\r\nEnv=a=b\r\n",
	} {
		got, err := cloudformation.ReadParameters(filepath.Join(folder(t, "p", text), "p"))
		if err != nil || len(got) != 1 || got["Env"] != "a=b" {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}
