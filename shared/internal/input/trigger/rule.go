package trigger

import (
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/lazy"
)

const quotedName = `"(?:[^"\\]|\\.)*"`

var (
	// ruleTerm matches ALARM(a), and the "ALARM, (a, b)" in AT_LEAST(1, ALARM, (a, b)).
	ruleTerm     = lazy.Regexp(`\b(?:ALARM|OK|INSUFFICIENT_DATA)\s*(,\s*)?\(((?:` + quotedName + `|[^)"])*)\)`)
	ruleListItem = lazy.Regexp(quotedName + `|[^,\s][^,]*`)
	ruleEscapes  = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
)

// RuleChildren returns the names of the alarms in a composite alarm's rule, once each, in order.
func RuleChildren(rule string) []string {
	if rule == "" { // spares a metric alarm the compiling of the regexp
		return nil
	}
	var names []string
	for _, term := range ruleTerm().FindAllStringSubmatch(rule, -1) {
		items := term[2:]
		if isList := term[1] != ""; isList {
			items = ruleListItem().FindAllString(term[2], -1)
		}
		for _, item := range items {
			item = strings.TrimSpace(item)
			if last := len(item) - 1; last > 0 && item[0] == item[last] && (item[0] == '"' || item[0] == '\'') {
				item = ruleEscapes.Replace(item[1:last])
			}
			names = addName(names, item)
		}
	}
	return names
}

func addName(names []string, nameOrARN string) []string {
	name := alarmName(nameOrARN)
	if name == "" || len(names) == maxNames || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

func alarmName(nameOrARN string) string {
	if name, ok := strings.CutPrefix(parseARN(nameOrARN).resource, "alarm:"); ok {
		return name
	}
	return nameOrARN
}
