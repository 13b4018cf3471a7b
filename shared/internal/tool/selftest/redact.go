package selftest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/settings"
)

// identifiers are replaced in this order, since the longer kinds contain the shorter.
var identifiers = []struct{ pattern, with string }{
	{`(?i)(encoded authorization failure message:) *\S+`, "$1 [token]"},
	{`arn:[a-z-]+:[^\s"']+`, "[arn]"},
	{`[a-z][a-z0-9+.-]*://[^\s"']+`, "[url]"},
	{`[\w.+=-]+@[\w.-]+`, "[email]"},
	// AWS quotes the names in its messages. The first quote follows a space, which tells it from an apostrophe.
	{`(^|[\s(:=\[])('[^']*'|"[^"]*")`, "$1[name]"},
	{`\b(assumed-role|federated-user|role|user|alias|asg|db)/[^\s,;)]+`, "[name]"},
	{runPrefix + `[\w-]+`, "[name]"},
	{`(?i)\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`, "[id]"},
	{`\b([a-z]+(-[a-z]+)*)-[0-9a-f]{8,}\b`, "[$1]"},
	{`\b\d{8}-[0-9a-f]{10}\b`, "[case]"},
	{`\b(ip|ec2)(-\d{1,3}){4}[\w.-]*`, "[address]"},
	{`\b\d{1,3}(\.\d{1,3}){3}\b`, "[address]"},
	{`(?i)\b([0-9a-f]{1,4}:){3,7}[0-9a-f:]+|\b([0-9a-f]{1,4}:)+:[0-9a-f:]*`, "[address]"},
	{`(?i)\b([a-z0-9-]+\.){2,}[a-z]{2,}\b|\b[a-z0-9-]+\.(com|net|org|io|internal|local)\b`, "[host]"},
	{`\b\d{12}\b|\b\d{4}-\d{4}-\d{4}\b`, "[account]"},
	{`\b[A-Z]{4}[A-Z0-9]{16,}\b|\b[0-9a-f]{16,}\b|[\w+/=-]{48,}`, "[id]"},
}

// redactor returns a function that takes out of a text whatever has the shape of an identifier, and the names of the
// stack and the caller, which may have any shape.
func (s Site) redactor() func(string) string {
	rules := slices.Clone(identifiers)
	names := strings.Split(s.Caller, "/")[1:] // the first part is only its kind
	if s.Stack.Name != settings.DefaultName {
		names = append(names, s.Stack.Name)
	}
	for _, name := range names {
		rules = append(rules, struct{ pattern, with string }{`\b` + regexp.QuoteMeta(name) + `\b[\w-]*`, "[name]"})
	}
	patterns := make([]*regexp.Regexp, len(rules))
	for i, rule := range rules {
		patterns[i] = regexp.MustCompile(rule.pattern)
	}
	return func(text string) string {
		for i, pattern := range patterns {
			text = pattern.ReplaceAllString(text, rules[i].with)
		}
		return text
	}
}
