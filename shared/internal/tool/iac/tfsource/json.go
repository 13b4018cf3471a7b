package tfsource

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
)

// nestedBlocks are the keys of a resource that are blocks. JSON leaves it to the provider's schema to tell.
var nestedBlocks = []string{
	"root_block_device", "ebs_block_device", "credit_specification", "block_device_mappings", "ebs",
	"network_performance_options", "launch_template", "lifecycle", "content",
}

// parseJSON reads a *.tf.json or a *.tfvars.json file into the same tree as the native syntax.
func parseJSON(name string, text []byte) (*block, hcl.Diagnostics) {
	root, problems := hcljson.ParseExpression(text, name)
	if problems.HasErrors() {
		return nil, problems
	}
	pairs, problems := hcl.ExprMap(root)
	isConfiguration := strings.HasSuffix(name, ".tf.json") || strings.HasSuffix(name, ".tofu.json")
	body := &block{attributes: map[string]*attribute{}, whole: root.Range(), braces: root.Range()}
	for _, pair := range pairs {
		key := jsonKey(pair)
		if !isConfiguration {
			body.attributes[key] = jsonAttribute(pair, false)
		} else if labels, known := labelCounts[key]; known {
			body.blocks = append(body.blocks, jsonBlocks(key, nil, labels, pair)...)
		}
	}
	return body, problems
}

func jsonKey(pair hcl.KeyValuePair) string {
	key, _ := pair.Key.Value(nil)
	return key.AsString()
}

func jsonAttribute(pair hcl.KeyValuePair, templates bool) *attribute {
	whole := hcl.RangeBetween(pair.Key.Range(), pair.Value.Range())
	return &attribute{expr: jsonExpression(pair.Value, templates), whole: whole}
}

// jsonBlocks reads the blocks under a key, of which so many labels are still to come.
func jsonBlocks(kind string, labels []string, toCome int, under hcl.KeyValuePair) []*block {
	var blocks []*block
	if items, problems := hcl.ExprList(under.Value); !problems.HasErrors() {
		for _, item := range items {
			blocks = append(blocks, jsonBlocks(kind, labels, toCome, hcl.KeyValuePair{Key: item, Value: item})...)
		}
		return blocks
	}
	pairs, problems := hcl.ExprMap(under.Value)
	if problems.HasErrors() {
		return nil
	}
	if toCome > 0 {
		for _, pair := range pairs {
			blocks = append(blocks, jsonBlocks(kind, append(slices.Clip(labels), jsonKey(pair)), toCome-1, pair)...)
		}
		return blocks
	}
	b := &block{
		kind: kind, labels: labels, attributes: map[string]*attribute{},
		whole: hcl.RangeBetween(under.Key.Range(), under.Value.Range()), braces: under.Value.Range(),
	}
	hasBlocks := !slices.Contains([]string{"module", "locals", "variable", "output"}, kind)
	for _, pair := range pairs {
		switch key := jsonKey(pair); {
		case hasBlocks && key == "dynamic":
			b.blocks = append(b.blocks, jsonBlocks(key, nil, 1, pair)...)
		case hasBlocks && slices.Contains(nestedBlocks, key):
			b.blocks = append(b.blocks, jsonBlocks(key, nil, 0, pair)...)
		default:
			b.attributes[key] = jsonAttribute(pair, kind != "variable")
		}
	}
	return []*block{b}
}

// jsonExpression converts a value. What stands inside a string's ${…} gets no file name, and so is never edited.
func jsonExpression(expr hcl.Expression, templates bool) hclsyntax.Expression {
	if pairs, problems := hcl.ExprMap(expr); !problems.HasErrors() {
		object := &hclsyntax.ObjectConsExpr{SrcRange: expr.Range()}
		for _, pair := range pairs {
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{
				KeyExpr: jsonExpression(pair.Key, templates), ValueExpr: jsonExpression(pair.Value, templates),
			})
		}
		return object
	}
	if items, problems := hcl.ExprList(expr); !problems.HasErrors() {
		tuple := &hclsyntax.TupleConsExpr{SrcRange: expr.Range()}
		for _, item := range items {
			tuple.Exprs = append(tuple.Exprs, jsonExpression(item, templates))
		}
		return tuple
	}
	value, _ := expr.Value(nil)
	if templates && value.Type() == cty.String && strings.Contains(value.AsString(), "{") {
		template, problems := hclsyntax.ParseTemplate([]byte(value.AsString()), "", hcl.InitialPos)
		if !problems.HasErrors() {
			return &hclsyntax.ParenthesesExpr{Expression: template, SrcRange: expr.Range()}
		}
	}
	return &hclsyntax.LiteralValueExpr{Val: value, SrcRange: expr.Range()}
}
