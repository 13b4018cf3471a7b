package plan

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/property"
)

// assignment is one setting in each tool's spelling, which is empty where a tool has none. Dots in a name are nesting.
// Properties that share a parent must follow one another.
type assignment struct {
	cloudFormation, terraform string
	value                     string
	text                      bool
}

// assign gives a setting a value in one place.
func assign(place property.Place, setting property.Setting, value string) assignment {
	return assignment{
		cloudFormation: string(place.CloudFormation.Path(setting)), terraform: string(place.Terraform.Path(setting)),
		value: value, text: !setting.Numeric(),
	}
}

func (p assignment) literal() string {
	if p.text {
		return strconv.Quote(p.value)
	}
	return p.value
}

func asOverrides(properties []assignment) []string {
	var lines []string
	for _, p := range properties {
		if p.cloudFormation != "" {
			lines = append(lines, fmt.Sprintf("cfn.addPropertyOverride(%q, %s);", p.cloudFormation, p.literal()))
		}
	}
	return lines
}

// asHCL gives each block lines of its own, since a block on one line may hold only a single argument.
func asHCL(properties []assignment) []string {
	var lines, open []string
	closeTo := func(depth int) {
		for len(open) > depth {
			open = open[:len(open)-1]
			lines = append(lines, indent(len(open))+"}")
		}
	}
	for _, p := range properties {
		if p.terraform == "" {
			continue
		}
		parents, name := splitName(p.terraform)
		closeTo(sharedDepth(open, parents))
		for _, block := range parents[len(open):] {
			lines = append(lines, indent(len(open))+block+" {")
			open = append(open, block)
		}
		lines = append(lines, indent(len(open))+name+" = "+p.literal())
	}
	closeTo(0)
	return lines
}

func asYAML(properties []assignment) []string {
	var lines, open []string
	for _, p := range properties {
		if p.cloudFormation == "" {
			continue
		}
		parents, name := splitName(p.cloudFormation)
		for depth := sharedDepth(open, parents); depth < len(parents); depth++ {
			key := parents[depth] + ":"
			if parents[depth] == property.Item {
				key = "-"
			}
			lines = append(lines, indent(depth)+key)
		}
		open = parents
		lines = append(lines, indent(len(parents))+name+": "+p.value)
	}
	return lines
}

func splitName(dotted string) (parents []string, name string) {
	parts := strings.Split(dotted, ".")
	return parts[:len(parts)-1], parts[len(parts)-1]
}

func sharedDepth(a, b []string) int {
	depth := 0
	for depth < min(len(a), len(b)) && a[depth] == b[depth] {
		depth++
	}
	return depth
}

func indent(depth int) string { return strings.Repeat("  ", depth) }
