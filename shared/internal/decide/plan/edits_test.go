package plan_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"go.yaml.in/yaml/v3"

	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/family/asg"
	"github.com/burstguard/burstguard/shared/internal/family/ec2"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

type edited struct {
	id            resource.ID
	device        string
	before, after resource.Config
}

var (
	slowDisk = resource.VolumeSpec{Type: resource.GP2, Size: 80}
	fastDisk = resource.VolumeSpec{Type: resource.GP3, Size: 120, IOPS: 4200, Throughput: 250}

	standard  = resource.Config{Type: "t3.small", CreditMode: resource.Standard}
	unlimited = resource.Config{Type: "t3.medium", CreditMode: resource.Unlimited}
	fixed     = resource.Config{Type: "m8i.large"}

	changes = map[string]edited{
		"type and credits": {id: "i-07", before: standard, after: unlimited},
		"placement": {
			id: "i-07", before: fixed, after: resource.Config{Type: fixed.Type, PlacementGroup: "rack ${a}: #1"},
		},
		"weighting": {
			id: "i-07", before: fixed, after: resource.Config{Type: fixed.Type, Weighting: resource.WeightEBS},
		},
		"attached volume": {
			id: "vol-07", device: "/dev/sdg", before: resource.Config{Volume: slowDisk},
			after: resource.Config{Volume: fastDisk},
		},
		"group's type":       {id: "asg/carts\nami = 1", before: standard, after: unlimited},
		"group leaves burst": {id: "asg/carts", before: unlimited, after: fixed},
		"group's volume": {
			id: "asg/carts", before: resource.Config{Device: "/dev/xvda", Volume: slowDisk},
			after: resource.Config{Device: "/dev/xvda", Volume: fastDisk},
		},
	}
)

func editFor(t *testing.T, change, tool string) string {
	t.Helper()
	c := changes[change]
	p := casefile.Plan{Before: casefile.Option{Config: c.before}, After: casefile.Option{Config: c.after}}
	places := ec2.Places()
	if c.id.Kind() == resource.KindGroup {
		places = asg.Places()
	}
	plan.AddEdits(&p, c.id, nil, c.device, settings.Default().Code, places)
	for _, edit := range p.Edits {
		if edit.Tool == tool {
			return edit.Text
		}
	}
	t.Fatalf("%s has no edit for %s", change, tool)
	return ""
}

func terraformBody(t *testing.T, change string) *hclsyntax.Body {
	t.Helper()
	text := editFor(t, change, "Terraform")
	file, problems := hclsyntax.ParseConfig([]byte(text+"\n"), "edit.tf", hcl.InitialPos)
	if problems.HasErrors() {
		t.Fatalf("%v in:\n%s", problems, text)
	}
	return file.Body.(*hclsyntax.Body)
}

func TestEveryEditParses(t *testing.T) {
	for change := range changes {
		t.Run(change, func(t *testing.T) {
			if body := terraformBody(t, change); body.Attributes["ami"] != nil {
				t.Error("a name has become a line of code")
			}
			var properties map[string]any // a repeated key is an error
			if text := editFor(t, change, "CloudFormation"); yaml.Unmarshal([]byte(text), &properties) != nil {
				t.Errorf("this is not YAML:\n%s", text)
			}
		})
	}
}

func TestATemplatesVolumeIsEditedInOneBlockThatNamesItsDevice(t *testing.T) {
	blocks := terraformBody(t, "group's volume").Blocks
	if len(blocks) != 1 || blocks[0].Body.Attributes["device_name"] == nil || len(blocks[0].Body.Blocks) != 1 {
		t.Fatal(editFor(t, "group's volume", "Terraform"))
	}
	if got := len(blocks[0].Body.Blocks[0].Body.Attributes); got != 4 {
		t.Errorf("the ebs block has %d arguments, want type, size, IOPS and throughput", got)
	}
	var properties struct {
		Data struct {
			Mappings []struct {
				Device string         `yaml:"DeviceName"`
				EBS    map[string]any `yaml:"Ebs"`
			} `yaml:"BlockDeviceMappings"`
		} `yaml:"LaunchTemplateData"`
	}
	text := editFor(t, "group's volume", "CloudFormation")
	err := yaml.Unmarshal([]byte(text), &properties)
	mappings := properties.Data.Mappings
	if err != nil || len(mappings) != 1 || mappings[0].Device != "/dev/xvda" || mappings[0].EBS["Iops"] != 4200 {
		t.Errorf("%v in:\n%s", err, text)
	}
}

func TestNoEditReplacesTheInstance(t *testing.T) {
	body := terraformBody(t, "placement")
	if len(body.Attributes) > 0 || len(body.Blocks) != 1 || body.Blocks[0].Type != "lifecycle" {
		t.Errorf("want only a lifecycle block:\n%s", editFor(t, "placement", "Terraform"))
	}
	for _, tool := range []string{"CloudFormation", "CDK"} {
		for line := range strings.Lines(editFor(t, "placement", tool)) {
			if !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "//") {
				t.Errorf("%s is told to change %s", tool, line)
			}
		}
	}
	volume := editFor(t, "attached volume", "Terraform")
	for _, part := range []string{
		"ebs_block_device", "replaces the instance", "ignore_changes", "root_block_device", `volume_type = "gp3"`,
	} {
		if !strings.Contains(volume, part) {
			t.Errorf("the edit does not say %q:\n%s", part, volume)
		}
	}
}

func TestAnEditNamesOnlyPropertiesThatTheResourceHas(t *testing.T) {
	if text := editFor(t, "weighting", "CloudFormation"); strings.Contains(text, "LaunchTemplateData") {
		t.Errorf("an instance has no LaunchTemplateData:\n%s", text)
	}
	if text := editFor(t, "group leaves burst", "Terraform"); !strings.Contains(text, "Remove credit_specification") {
		t.Errorf("the template would keep its credit mode:\n%s", text)
	}
}
