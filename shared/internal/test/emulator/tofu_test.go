package emulator

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/internal/awstest"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
	"github.com/burstguard/burstguard/shared/internal/tool/iac/terraform"
)

const tofuProviders = `terraform {
  required_providers {
    aws = { source = %q }
  }
}
`

const tofuSource = `provider "aws" {
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}

variable "types" { type = map(string) }

resource "aws_instance" "app" {
  for_each      = var.types
  ami           = "ami-0a1b2c3d4e5f60001"
  instance_type = each.value
}

module "data" { source = "./disk" }

resource "aws_ebs_volume" "overlapping" {
  availability_zone = "us-east-1a"
  size              = 10
  lifecycle { create_before_destroy = true }
}
`

const tofuModule = `variable "type" { default = "gp2" }

resource "aws_ebs_volume" "this" {
  availability_zone = "us-east-1a"
  size              = 100
  type              = var.type
}
`

const tofuCases = `[
  {"id": "20260302-0000000001", "resource": %q, "action": "resize", "state": "resolved",
   "before": {"type": "m5.large"}, "after": {"type": "m5.xlarge"}},
  {"id": "20260302-0000000002", "resource": %q, "action": "modify-volume", "state": "resolved",
   "before": {"volume": {"type": "gp2", "size_gib": 100}},
   "after": {"volume": {"type": "gp3", "size_gib": 100, "iops": 4000, "throughput_mibps": 250}}}
]`

// tofuProject is a directory in which programs run with nothing of the caller's environment but PATH.
type tofuProject struct {
	t         *testing.T
	dir, tofu string
	env       []string
}

func (p tofuProject) write(name, text string) {
	p.t.Helper()
	path := filepath.Join(p.dir, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		p.t.Fatal(err)
	}
}

func (p tofuProject) run(code int, program string, args ...string) string {
	p.t.Helper()
	var stdout, stderr strings.Builder
	command := exec.CommandContext(p.t.Context(), program, args...)
	command.Dir, command.Env, command.Stdout, command.Stderr = p.dir, p.env, &stdout, &stderr
	if err := command.Run(); command.ProcessState.ExitCode() != code {
		p.t.Fatalf("%s: %v, want exit status %d\n%s%s", command, err, code, &stdout, &stderr)
	}
	return stdout.String()
}

// show saves the state, or a plan, as JSON under a name, and returns its resources.
func (p tofuProject) show(name string, plan ...string) map[iac.Address]iac.Resource {
	p.t.Helper()
	p.write(name, p.run(0, p.tofu, append([]string{"show", "-json"}, plan...)...))
	resources := map[iac.Address]iac.Resource{}
	for _, r := range must(terraform.Read(filepath.Join(p.dir, name))).Resources {
		resources[r.Address] = r
	}
	return resources
}

func TestOpenTofuKeepsAPatchedFix(t *testing.T) {
	prefix := os.Getenv("BURSTGUARD_TOFU")
	if prefix == "" {
		t.Skip(`needs OpenTofu and moto: run "make tofu"`)
	}
	plugins := filepath.Join(prefix, "plugins")
	providers := must(filepath.Glob(filepath.Join(plugins, "*", "*", "aws")))
	if len(providers) != 1 {
		t.Fatalf("%s must hold one AWS provider", plugins)
	}
	moto, burstguard := must(motoURL()), filepath.Join(t.TempDir(), "burstguard")
	if err := runGo(nil, "build", "-o", burstguard, "./cmd/burstguard"); err != nil {
		t.Fatal(err)
	}
	p := tofuProject{t: t, dir: t.TempDir(), tofu: filepath.Join(prefix, "bin", "tofu")}
	p.env = append(awstest.Environment(), "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "AWS_ENDPOINT_URL="+moto,
		"TF_INPUT=0", "TF_CLI_ARGS=-no-color")
	// The package files the provider under Terraform's host, which OpenTofu does not assume.
	required := fmt.Sprintf(tofuProviders, filepath.ToSlash(must(filepath.Rel(plugins, providers[0]))))
	p.write("main.tf", required+tofuSource)
	p.write("disk/main.tf", required+tofuModule)
	p.write("terraform.tfvars", `types = { a = "m5.large", b = "m5.large" }`)
	p.run(0, p.tofu, "init", "-plugin-dir="+plugins)
	p.run(0, p.tofu, "apply", "-auto-approve")

	const instance, volume = `aws_instance.app["a"]`, "module.data.aws_ebs_volume.this"
	deployed := p.show("state.json")
	fixInMoto(t, moto, deployed[instance].ID, deployed[volume].ID)
	p.write("cases.json", fmt.Sprintf(tofuCases, deployed[instance].ID, deployed[volume].ID))

	p.run(2, p.tofu, "plan", "-detailed-exitcode", "-out=drift")
	p.show("drift.json", "drift")
	var checked struct {
		Findings []struct{ Address, Rule string }
	}
	output := p.run(1, burstguard, "check", "drift.json", "--cases", "cases.json", "--json")
	if err := json.Unmarshal([]byte(output), &checked); err != nil {
		t.Fatal(err)
	}
	reverted := map[string]bool{}
	for _, finding := range checked.Findings {
		if finding.Rule == "reverts-fix" {
			reverted[finding.Address] = true
		}
	}
	if len(reverted) != 2 || !reverted[instance] || !reverted[volume] {
		t.Errorf("check says that the plan reverts %v", reverted)
	}

	t.Log(p.run(0, burstguard, "patch", "--dir", ".", "--state", "state.json", "--cases", "cases.json", "--write"))
	p.run(0, p.tofu, "plan", "-detailed-exitcode")

	p.run(0, p.tofu, "plan", "-out=replace", "-replace="+instance, "-replace=aws_ebs_volume.overlapping")
	replaced := p.show("replace.json", "replace")
	for address, want := range map[iac.Address]iac.Action{
		instance: iac.DeleteAndCreate, "aws_ebs_volume.overlapping": iac.CreateAndDelete, volume: iac.Keep,
	} {
		if got := replaced[address].Action; got != want {
			t.Errorf("the action on %s is %q, want %q", address, got, want)
		}
	}
}

func fixInMoto(t *testing.T, moto string, instance, volume resource.ID) {
	t.Helper()
	client := ec2.New(ec2.Options{
		BaseEndpoint: &moto, Region: "us-east-1",
		Credentials: credentials.NewStaticCredentialsProvider("testing", "testing", ""),
	})
	must(client.ModifyInstanceAttribute(t.Context(), &ec2.ModifyInstanceAttributeInput{
		InstanceId: aws.String(string(instance)), InstanceType: &types.AttributeValue{Value: aws.String("m5.xlarge")},
	}))
	must(client.ModifyVolume(t.Context(), &ec2.ModifyVolumeInput{
		VolumeId: aws.String(string(volume)), VolumeType: types.VolumeTypeGp3,
		Iops: aws.Int32(4000), Throughput: aws.Int32(250),
	}))
}
