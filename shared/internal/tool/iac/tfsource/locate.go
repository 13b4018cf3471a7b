package tfsource

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

var (
	instanceKey   = regexp.MustCompile(`\[("(\\.|[^"\\])*"|[^\]]*)\]`)
	ignoreComment = regexp.MustCompile(`^(?:#|//|/\*)?\s*burstguard:ignore[ \t]+([a-z,-]+):?[ \t]*([^\r\n]*)`)
)

// Locate returns the block that declares an address, as a path that starts with the directory given to Load. For a
// resource of a downloaded module it is the module's call. It is the zero Location if the source has neither.
func (s *Source) Locate(address iac.Address) iac.Location {
	for _, b := range slices.Backward(s.blocksTo(address)) {
		if !downloaded(b.whole.Filename) {
			return s.location(b.whole)
		}
	}
	return iac.Location{}
}

func (s *Source) location(r hcl.Range) iac.Location {
	return iac.Location{File: s.path(r.Filename), Line: r.Start.Line}
}

// blocksTo lists the module calls that lead to an address, its resource and its block device, as far as they are found.
func (s *Source) blocksTo(address iac.Address) []*block {
	var blocks []*block
	names := strings.Split(instanceKey.ReplaceAllString(string(address), ""), ".")
	for m := s.root; m != nil && len(names) >= 2; {
		key := names[0] + "." + names[1]
		b := m.blocks[key]
		if b == nil {
			break
		}
		blocks, names, m = append(blocks, b), names[2:], m.children[key]
	}
	return blocks
}

// Silenced returns the reasons, by rule, of the comments `# burstguard:ignore RULE reason` that stand directly above or
// inside an address's block, or a module call that leads to it. A comment that gives no reason silences nothing.
func (s *Source) Silenced(address iac.Address) map[string]string {
	var reasons map[string]string
	for _, b := range s.blocksTo(address) {
		for _, comment := range s.files[b.whole.Filename].comments(b) {
			match := ignoreComment.FindStringSubmatch(comment)
			if match == nil {
				continue
			}
			reason := strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(match[2]), "*/"))
			if reason == "" {
				continue
			}
			if reasons == nil {
				reasons = map[string]string{}
			}
			for rule := range strings.SplitSeq(match[1], ",") {
				reasons[rule] = reason
			}
		}
	}
	return reasons
}

// comments lists those directly above a block, inside it and on its last line. In JSON it is the key "//".
func (f *file) comments(b *block) []string {
	if isJSON(f.name) {
		return []string{b.constant("//")}
	}
	start := f.lineStart(b.whole.Start.Byte)
	for start > 0 {
		above := f.lineStart(start - 1)
		line := strings.TrimSpace(string(f.text[above:start]))
		if !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "//") && !strings.HasPrefix(line, "/*") {
			break
		}
		start = above
	}
	rest, _, _ := bytes.Cut(f.text[b.whole.End.Byte:], []byte("\n"))
	text := f.text[start : b.whole.End.Byte+len(rest)]
	if !bytes.Contains(text, []byte("burstguard:ignore")) {
		return nil
	}
	var comments []string
	tokens, _ := hclsyntax.LexConfig(text, f.name, hcl.InitialPos)
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenComment {
			comments = append(comments, string(token.Bytes))
		}
	}
	return comments
}
