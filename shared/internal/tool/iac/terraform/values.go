package terraform

import (
	"encoding/json"
	"strconv"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// attributes are a resource's or a block's, as JSON has them.
type attributes = map[string]any

// wanted are the only attributes that are decoded, so that no other can reach the output.
var wanted = append(declared(),
	"id", "name", "arn", "region", "availability_zone", "tags", "tags_all",
	"instance_state", "instance_lifecycle", "instance_market_options", "tenancy", "placement", "placement_tenancy",
	"spot_price", "root_block_device", "ebs_block_device", "block_device_mappings", "default_version", "latest_version",
	"update_default_version", "spot_instance_id", "snapshot_id", "instance_id", "volume_id", "device_name",
	"launch_template", "launch_configuration", "mixed_instances_policy",
	"identifier", "engine", "multi_az", "replicate_source_db",
)

// decodeAttributes returns nil for null.
func decodeAttributes(data json.RawMessage) (attributes, error) {
	var all map[string]json.RawMessage
	if len(data) == 0 {
		return nil, nil
	}
	if err := json.Unmarshal(data, &all); err != nil || all == nil {
		return nil, err
	}
	kept := attributes{}
	for _, name := range wanted {
		if raw, found := all[name]; found {
			var value any
			if err := json.Unmarshal(raw, &value); err != nil {
				return nil, err
			}
			kept[name] = value
		}
	}
	return kept, nil
}

// block is a resource or one of its blocks, on one side of a change.
type block struct {
	values attributes
	// unknown is the same part of after_unknown, and allUnknown means that the whole block is.
	unknown    attributes
	allUnknown bool
	// code is the same part of the configuration. It is nil before the change.
	code map[string]*tfjson.Expression
}

func (b block) text(name string) string {
	text, _ := b.values[name].(string)
	return text
}

func (b block) number(name string) float64 {
	const largest = 1e9 // beyond any size or count, and safe to multiply
	number, isNumber := b.values[name].(float64)
	if !isNumber {
		number, _ = strconv.ParseFloat(b.text(name), 64)
	}
	if number > 0 {
		return min(number, largest)
	}
	return 0
}

func (b block) has(name string) bool { return b.values[name] != nil }

func (b block) flag(name string) bool { return b.values[name] == true || b.text(name) == "true" }

// isUnknown also holds for an attribute that the code leaves out and AWS fills in.
func (b block) isUnknown(name string) bool { return b.allUnknown || b.unknown[name] == true }

// isComputed reports whether the code sets an attribute to something that is known only after the apply.
func (b block) isComputed(name string) bool { return b.isUnknown(name) && len(b.references(name)) > 0 }

func (b block) references(name string) []string { return referencesOf(b.code[name]) }

func referencesOf(e *tfjson.Expression) []string {
	if e == nil || e.ExpressionData == nil {
		return nil
	}
	return e.References
}

func (b block) blocks(name string) []block {
	values, _ := b.values[name].([]any)
	unknown, _ := b.unknown[name].([]any)
	blocks := make([]block, len(values))
	for i, value := range values {
		blocks[i].values, _ = value.(attributes)
		if i < len(unknown) {
			blocks[i].unknown, _ = unknown[i].(attributes)
			blocks[i].allUnknown = unknown[i] == true
		}
		blocks[i].code = b.nestedCode(name, blocks[i].text("device_name"), i)
	}
	return blocks
}

// nestedCode finds a device's block by its name, since a set is not in the order of the code.
func (b block) nestedCode(name, device string, i int) map[string]*tfjson.Expression {
	e := b.code[name]
	if e == nil || e.ExpressionData == nil {
		return nil
	}
	for _, nested := range e.NestedBlocks {
		named := nested["device_name"]
		if named != nil && named.ExpressionData != nil && named.ConstantValue == device {
			return nested
		}
	}
	if i < len(e.NestedBlocks) {
		return e.NestedBlocks[i]
	}
	return nil
}

// first is the only block of a name. Its values are nil if there is none.
func (b block) first(name string) block {
	if blocks := b.blocks(name); len(blocks) > 0 {
		return blocks[0]
	}
	return block{allUnknown: b.isUnknown(name), code: b.nestedCode(name, "", 0)}
}

func (b block) tags() resource.Tags {
	var tags resource.Tags
	for _, name := range []string{"tags_all", "tags"} {
		values, _ := b.values[name].(attributes)
		for key, value := range values {
			if text, isText := value.(string); isText {
				if tags == nil {
					tags = resource.Tags{}
				}
				tags[key] = text
			}
		}
	}
	return tags
}
