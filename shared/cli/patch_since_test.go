package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const stackTags = `{"aws:cloudformation:stack-name": "app", "aws:cloudformation:logical-id": "Data"}`

// volumeCase took 200 GiB from gp2 to gp3.
func volumeCase(id, tags string) string {
	return `{"id": "c` + id + `", "resource": "` + id + `", "state": "resolved", "in_place": true, "tags": ` + tags + `,
		"before": {"volume": {"type": "gp2", "size_gib": 200}},
		"after": {"volume": {"type": "gp3", "size_gib": 200, "iops": 3000, "throughput_mibps": 250}}}`
}

func volumeTemplate(t *testing.T, name, properties string) string {
	return checkedFile(t, name, "Resources:\n  Data:\n    Type: AWS::EC2::Volume\n    Properties: {"+properties+"}\n")
}

func TestPatchRespectsLaterChoices(t *testing.T) {
	o := newOperator(t, "duration: 1h", 0)
	state := checkedFile(t, "state.json", `{"version": 4, "resources": [
		{"type": "aws_ebs_volume", "name": "a", "instances": [{"attributes": {"id": "vol-1"}}]},
		{"type": "aws_instance", "name": "a", "instances": [{"attributes": {"id": "i-1"}}]}]}`)
	terraform := func(cases, source string) string {
		return fmt.Sprintf("patch --state %s --cases %s --dir %s", state,
			checkedFile(t, "cases.json", cases), filepath.Dir(checkedFile(t, "main.tf", source)))
	}
	tagged := checkedFile(t, "cases.json", volumeCase("vol-1", stackTags))
	for _, c := range []struct {
		kind       string
		size, iops int
		code       int
		want       string
	}{
		{"io2", 200, 20_000, exitOK, "needs no edit"},
		{"gp2", 4000, 0, exitOK, "needs no edit"},
		{"gp3", 200, 6000, exitFailure, "write gp3 200 GiB, 6000 IOPS, 250 MiB/s"},
		{"gp3", 400, 3000, exitOK, "250"},
	} {
		source := fmt.Sprintf("resource \"aws_ebs_volume\" \"a\" {\ntype = %q\nsize = %d\niops = %d\n}\n", c.kind, c.size, c.iops)
		o.run(c.code, terraform(volumeCase("vol-1", "{}"), source), c.want)
		template := volumeTemplate(t, "app.yaml", fmt.Sprintf("VolumeType: %s, Size: %d, Iops: %d", c.kind, c.size, c.iops))
		o.run(c.code, "patch --cases "+tagged+" --dir "+filepath.Dir(template), c.want)
	}
	const resized = `{"resource": "i-1", "state": "resolved", "before": {"type": "t3.large"}, "after": {"type": "m5.xlarge"}}`
	instance := func(name string) string { return `resource "aws_instance" "a" { instance_type = "` + name + `" }` }
	o.run(exitOK, terraform(resized, instance("m5.4xlarge")), "needs no edit")
	o.run(exitFailure, terraform(resized, instance("x2gd.large")), "has changed since")
}

func TestAFixIsTiedToItsOwnStack(t *testing.T) {
	o := newOperator(t, "duration: 1h", 0)
	cases := " --cases " + checkedFile(t, "cases.json", volumeCase("vol-1", stackTags))
	grown := volumeTemplate(t, "app.yaml", "VolumeType: gp3, Size: 400")
	o.run(exitFailure, "check "+grown+cases, "write gp3 400 GiB, 3000 IOPS, 250 MiB/s into the code (+$5.00")
	other := volumeTemplate(t, "other.yaml", "VolumeType: gp2, Size: 900")
	o.run(exitOK, "check "+other+cases, "stack app by the logical id alone")
	o.run(exitFailure, "patch --dir "+filepath.Dir(other)+cases, "may be another stack's")
	alike := volumeTemplate(t, "other.yaml", "VolumeType: gp2, Size: 200")
	o.run(exitFailure, "check "+alike+cases, "stack app by the logical id alone")
	o.run(exitOK, "patch --dir "+filepath.Dir(alike)+cases, `stack "app", by the logical id alone`)
}

func TestPatchSkipsTheOtherToolsFixes(t *testing.T) {
	o := newOperator(t, "duration: 1h", 0)
	patch := "patch --dir " + filepath.Dir(volumeTemplate(t, "app.yaml", "VolumeType: gp2, Size: 200")) + " --cases "
	both := checkedFile(t, "cases.json", "["+volumeCase("vol-1", stackTags)+","+volumeCase("vol-2", "{}")+"]")
	o.run(exitOK, patch+both, "skipped: vol-2")
	o.run(exitFailure, patch+both+" vol-1 vol-2", "refused: vol-2")
	o.run(exitFailure, patch+checkedFile(t, "cases.json", volumeCase("vol-2", "{}")), "refused: vol-2")
}

func TestAFixThatWasPutBackIsWrittenOnlyWhenNamed(t *testing.T) {
	o := newOperator(t, "duration: 1h", 0)
	template := volumeTemplate(t, "app.yaml", "VolumeType: gp2, Size: 200")
	putBack := strings.Replace(volumeCase("vol-1", stackTags), `"in_place": true`, `"in_place": false`, 1)
	cases := " --cases " + checkedFile(t, "cases.json", putBack)
	o.run(exitOK, "check "+template+cases)
	patch := "patch --dir " + filepath.Dir(template) + cases
	o.run(exitOK, patch, "No fix is in place")
	o.run(exitOK, patch+" vol-1", "VolumeType: gp3")
	o.run(exitOK, patch+" cvol-1", "VolumeType: gp3")
}

func TestAnUntaggedVolumeIsFoundThroughItsInstance(t *testing.T) {
	o := newOperator(t, `
duration: 4h
settings: {mode: auto}
instances: [{id: $I1, type: m5.4xlarge, tags: {"aws:cloudformation:stack-name": app, "aws:cloudformation:logical-id": Host}}]
volumes: [{id: $V1, type: gp2, size_gib: 200, attached_to: $I1, root: true, tags: {"burstguard:mode": auto}, load: {iops: 2000}}]`, 3*time.Hour)
	cases := " --cases " + checkedFile(t, "cases.json", o.run(exitOK, "cases --json"))
	const host = "Resources:\n  Host:\n    Type: AWS::EC2::Instance\n    Properties:\n      InstanceType: m5.4xlarge\n"
	mapped := checkedFile(t, "app.yaml", host+
		"      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeType: gp2, VolumeSize: 200}}]\n")
	o.run(exitFailure, "check "+mapped+cases, "error: reverts-fix", "when the instance is next replaced")
	o.run(exitOK, "check --before "+mapped+" "+mapped+cases, "when the instance is next replaced")
	o.run(exitFailure, "patch --dir "+filepath.Dir(mapped)+cases, "would replace the instance", "make /dev/xvda gp3")
	attached := checkedFile(t, "app.yaml", host+"      Volumes: [{Device: /dev/xvda, VolumeId: !Ref Data}]\n"+
		"  Data:\n    Type: AWS::EC2::Volume\n    Properties: {Size: 200}\n")
	o.run(exitFailure, "check "+attached+cases, "error: reverts-fix")
	o.run(exitOK, "patch --dir "+filepath.Dir(attached)+cases, "VolumeType: gp3")

	// Terraform may attach a volume of its own to a stack's instance.
	state := checkedFile(t, "terraform.tfstate", `{"version": 4, "resources": [
		{"type": "aws_ebs_volume", "name": "a", "instances": [{"attributes": {"id": "$V1"}}]}]}`)
	source := filepath.Join(filepath.Dir(mapped), "main.tf")
	if err := os.WriteFile(source, []byte(`resource "aws_ebs_volume" "a" { size = 200 }`), 0o600); err != nil {
		t.Fatal(err)
	}
	o.run(exitOK, "patch --state "+state+" --dir "+filepath.Dir(source)+cases, `"gp3"`)
}
