package terraform

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func wantRead(t *testing.T, text string, want ...string) {
	t.Helper()
	d, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, r := range d.Resources {
		line := fmt.Sprint(r.Address, " ", r.Action, " ", r.ID)
		if r.After != nil {
			line += fmt.Sprint(" ", r.After.Config, " ", r.After.AttachedTo)
		}
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	if !slices.Equal(got, want) {
		t.Errorf("read %q, want %q", got, want)
	}
}

const rawState = `{"version": 4, "resources": [
	{"mode": "data", "type": "aws_instance", "name": "other", "instances": [{"attributes": {}}]},
	{"mode": "managed", "module": "module.a", "type": "aws_instance", "name": "web", "instances": [{"index_key": "t3.micro",
		"attributes": {"id": "i-1", "instance_type": "t3.micro",
			"root_block_device": [{"volume_id": "vol-1", "volume_type": "gp2", "volume_size": 8, "iops": 100}],
			"ebs_block_device": [{"volume_id": "vol-2", "volume_type": "gp3", "volume_size": 9}]}}]},
	{"mode": "managed", "type": "aws_ebs_volume", "name": "data",
		"instances": [{"attributes": {"id": "vol-2", "type": "gp3", "size": 9}}]}]}`

func TestAStateListsEachVolumeOnceInAnyEncoding(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(rawState)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{rawState, wide, "[command]terraform show\n" + rawState + "\n::debug::done\n"} {
		wantRead(t, text, "aws_ebs_volume.data keep vol-2 gp3 9 GiB, 3000 IOPS, 125 MiB/s",
			`module.a.aws_instance.web["t3.micro"] keep i-1 t3.micro unlimited`,
			`module.a.aws_instance.web["t3.micro"].root_block_device keep vol-1 gp2 8 GiB module.a.aws_instance.web["t3.micro"]`)
	}
}

func TestMovedDeposedAndForgottenResources(t *testing.T) {
	const kind, values = `"mode": "managed", "type": "aws_instance"`, `{"instance_type": "m5.large"}`
	wantRead(t, `{"format_version": "1.2", "resource_changes": [
		{"address": "aws_instance.new", "previous_address": "aws_instance.old", `+kind+`, "name": "new",
			"change": {"actions": ["no-op"], "before": `+values+`, "after": `+values+`}},
		{"address": "aws_instance.new", "deposed": "ab", `+kind+`, "name": "new",
			"change": {"actions": ["delete"], "before": `+values+`}},
		{"address": "aws_instance.out", `+kind+`, "name": "out", "change": {"actions": ["forget"], "before": `+values+`}}],
		"prior_state": {"values": {"root_module": {"resources": [{`+kind+`, "name": "old", "values": `+values+`}]}}}}`,
		"aws_instance.new keep m5.large", "aws_instance.new (deposed ab) delete", "aws_instance.out forget m5.large")
}

func TestANewAttachmentIsFollowedThroughModules(t *testing.T) {
	wantRead(t, `{"format_version": "1.2", "resource_changes": [
		{"address": "module.vm.aws_instance.a", "module_address": "module.vm", "type": "aws_instance", "name": "a",
			"change": {"actions": ["create"], "after": {"instance_type": "m5.large"}}},
		{"address": "module.disk.aws_ebs_volume.v", "module_address": "module.disk", "type": "aws_ebs_volume", "name": "v",
			"change": {"actions": ["create"], "after": {"size": 5}, "after_unknown": {"type": true}}},
		{"address": "module.disk.aws_volume_attachment.j", "module_address": "module.disk", "type": "aws_volume_attachment",
			"name": "j", "change": {"actions": ["create"], "after": {}}}],
		"configuration": {"root_module": {"module_calls": {
			"vm": {"module": {"outputs": {"id": {"expression": {"references": ["aws_instance.a.id"]}}}}},
			"disk": {"expressions": {"on": {"references": ["module.vm.id"]}}, "module": {"resources": [
				{"type": "aws_volume_attachment", "name": "j", "expressions": {
					"instance_id": {"references": ["var.on"]}, "volume_id": {"references": ["aws_ebs_volume.v.id"]}}}]}}}}}}`,
		"module.disk.aws_ebs_volume.v create gp2 5 GiB module.vm.aws_instance.a", "module.vm.aws_instance.a create m5.large")
}

func TestAFlatStateIsReadByItsAddresses(t *testing.T) {
	const instance = `"type": "aws_instance", "name": "i", "values": {"instance_type": "m5.large"}`
	wantRead(t, `{"format_version": "1.0", "values": {"root_module": {
		"resources": [{"address": "module.a[\"x.y\"].aws_instance.i[10]", `+instance+`},
			{"address": "module.a[\"x.y\"].aws_instance.i[2]", `+instance+`}],
		"child_modules": [{"address": "module.old", "resources": [{"address": "aws_instance.i", "index": 0, `+instance+`}]}]}}}`,
		`module.a["x.y"].aws_instance.i[2] keep m5.large`, `module.a["x.y"].aws_instance.i[10] keep m5.large`,
		"module.old.aws_instance.i[0] keep m5.large")
}
