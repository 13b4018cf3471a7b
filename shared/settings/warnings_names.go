package settings

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/input/typo"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typenames"
	"github.com/burstguard/burstguard/shared/internal/model/lazy"
)

func (w *warner) tags(s *Settings) {
	w.tagPatterns("sweep.keep_tags", s.Sweep.KeepTags)
	w.tagPatterns("infrastructure_as_code.terraform_tags", s.Code.TerraformTags)
	for i, policy := range s.Policies {
		path := item("policies", i)
		for _, key := range slices.Sorted(maps.Keys(policy.Tags)) {
			w.selector(path+".tags."+key, key, policy.Tags[key])
		}
		w.tagKey(path+".cluster_tag", policy.ClusterTag)
		w.exact(path+".placement_group", policy.PlacementGroup)
	}
	w.tagKey("sweep.owner_tag", s.Sweep.OwnerTag)
	for i, key := range s.CostTags {
		w.tagKey(item("cost_tags", i), key)
	}
	if s.Budget == nil {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(s.Budget.NonProduction)) {
		path := "budget.non_production." + key
		w.tagKey(path, key)
		for i, value := range s.Budget.NonProduction[key] {
			w.exact(item(path, i), value)
		}
	}
}

// namespacedKey is a key such as backup:keep, whose colon is most likely its own.
var namespacedKey = lazy.Regexp(`^[\w.*/-]+(:[\w.*/-]+)+$`)

var (
	resourceName = lazy.Regexp(`^((vol|snap|ami|i|eni|eipalloc|nat)-[0-9a-f]{8,17}|arn:aws.*|\d+(\.\d+){3})$`)
	// usualValue is a word that is far more often a tag's value than its key.
	usualValue = lazy.Regexp(`(?i)^((pre-?|non-?)?prod(uction)?|prd|staging|stg|live|` +
		`dev(elopment)?|test(ing)?|qa|uat|sandbox|true|yes)$`)
)

func (w *warner) tagPatterns(path string, patterns []string) {
	for i, text := range patterns {
		written, meant, several := writtenPattern(text), meantPattern(text), splitJoined(text)
		negated := strings.Contains(text, "!=") || strings.HasPrefix(text, "!")
		switch {
		case resourceName().MatchString(cleanPasted(text)):
			w.warn(item(path, i), "%.80q names a resource, but is read as a tag's key; to keep one resource, tag it %s",
				text, TagKeep)
		case several != nil:
			w.warn(item(path, i), "%.80q is one item, so it is also read as %.80q; give each tag an item of its own, "+
				"indent them alike, and put a space before a comment", text, several[:min(len(several), 5)])
		case usualValue().MatchString(text):
			w.strayValue(path, patterns, i)
		case negated || strings.ContainsAny(meant.key, listSeparators+"?^$"):
			w.warn(item(path, i), "%.80q will hardly match a tag; "+
				"write one KEY or KEY=VALUE in each item, with * as the only wildcard", text)
		case meant.list:
			w.warn(item(path, i), "%.80q is also read as several values; give each KEY=VALUE an item of its own", text)
		case meant != written && !namespacedKey().MatchString(text):
			w.warn(item(path, i), "%.80q will hardly match a tag as written, so it is also read as %.80q; write that",
				text, meant)
		case !strings.Contains(text, "=") && strings.Contains(text, " "):
			w.warn(item(path, i), "%.80q is read as one key with a space in it; "+
				"if it is a key and a value, write KEY=VALUE", text)
		default:
			w.ownTag(item(path, i), written.key)
		}
	}
}

// strayValue is for an item that is read as a key, and was probably meant as a value of the key before it.
func (w *warner) strayValue(path string, patterns []string, i int) {
	key := "KEY"
	for _, earlier := range patterns[max(i-maxWarnings, 0):i] {
		if before, _, valued := strings.Cut(earlier, "="); valued {
			key = before
		}
	}
	w.warn(item(path, i), "%.80q is an item of its own, so it is read as a key; "+
		"write %.80s=%.80[1]s if it is a value, or %.80[1]s=* if it is a key", patterns[i], key)
}

func (w *warner) selector(path, key, value string) {
	const effect = "until it is corrected, resources tagged %.80q are only observed"
	switch meant := meantPair(key, value); {
	case value == "":
		w.warn(path, `has no value, so it matches only an empty one; write KEY: VALUE, or "*" for any; `+effect, meant)
	case meant.list:
		w.warn(path, "%.80q is one value, not a list; give each value a policy of its own; "+effect, value, meant)
	case strings.Contains(key, "*"):
		w.warn(path, "a policy's key takes no wildcard; "+effect, meant)
	case meant != tagPattern{key: key, value: value}:
		w.warn(path, "%.80q with the value %.80q will hardly match a tag: "+
			"quotes, spaces and all but * count as written; "+effect, key, value, meant)
	case strings.HasPrefix(value, "!"):
		w.warn(path, "%.80q matches only itself; a policy cannot select by what a tag is not", value)
	default:
		w.ownTag(path, key)
	}
}

func (w *warner) tagKey(path, key string) {
	if strings.ContainsAny(key, "=*,") || strings.Contains(key, ": ") {
		w.warn(path, "%.80q will hardly match a tag; write one key alone, with no value or wildcard", key)
	}
	w.exact(path, key)
}

func (w *warner) exact(path, name string) {
	if clean := cleanPasted(name); name != clean {
		w.warn(path, "%.80q has quotes, spaces or other characters that count as part of the name; "+
			"did you mean %.80q?", name, clean)
	}
}

func (w *warner) ownTag(path, key string) {
	if meant, found := typo.Of(key, TagMode, TagKeep, TagExpires, TagHealthAlarm, TagMetric); found {
		w.warn(path, "%q is not one of burstguard's tags; did you mean %s?", key, meant)
	}
}

// types only warns, since a type may be newer than the SDK's list.
func (w *warner) types(path string, patterns []string) {
	all := typenames.All()
	for i, pattern := range patterns {
		if w.full() || slices.ContainsFunc(all, func(name string) bool { return wildcard(pattern, name) }) {
			continue
		}
		var effect string
		if family, found := familyOfBadSize(pattern); found && strings.HasSuffix(path, "deny") {
			effect = ", so all of " + family + " is denied"
		}
		w.warn(item(path, i), "%.80q matches no instance type that this version knows%s%s",
			pattern, effect, typo.Hint(pattern, all...))
	}
}

var typeSize = lazy.Regexp(`^(nano|micro|small|medium|large|\d*xlarge|metal(-\d+xl)?)$|\*`)

// familyOfBadSize gives the pattern of a type's family, if its size is none that EC2 has.
func familyOfBadSize(pattern string) (string, bool) {
	family, size, dotted := strings.Cut(pattern, ".")
	return family + ".*", dotted && !typeSize().MatchString(size)
}

var (
	arnPartition = lazy.Regexp(`^(aws(-[a-z]+)*|.*\*.*)$`)
	arnRegion    = lazy.Regexp(`^([a-z]{2,4}(-[a-z]+)+-\d+|.*\*.*)$`)
	arnAccount   = lazy.Regexp(`^(\d{12}|.*\*.*)$`)

	targetGroupResource = lazy.Regexp(`^targetgroup/([A-Za-z0-9-]+/[0-9a-f]{16}|[A-Za-z0-9/*-]*\*[A-Za-z0-9/*-]*)$`)
	keyResource         = lazy.Regexp(`^key/([0-9a-f-]{36}|mrk-[0-9a-f]{32}|[0-9a-fmrk*-]*\*[0-9a-f*-]*)$`)
	templateResource    = lazy.Regexp(`^launch-template/(lt-[0-9a-f]{8,17}|(lt-)?[0-9a-f*]*\*[0-9a-f*]*)$`)
	roleResource        = lazy.Regexp(`^role/[\w+=,.@/*-]+$`)
)

func (w *warner) rights(o OptIns) {
	w.arns("rights.target_groups", o.TargetGroups, targetGroupResource, "targetgroup/NAME/ID or targetgroup/NAME/*")
	w.arns("rights.kms_keys", o.KMSKeys, keyResource, "key/ and the key's id, not its alias")
	w.arns("rights.launch_templates", o.LaunchTemplates, templateResource,
		"launch-template/ and the template's id, not its name")
	w.arns("rights.pass_roles", o.PassRoles, roleResource, "role/ and the role's path and name")
}

func (w *warner) arns(path string, arns []string, resource func() *regexp.Regexp, form string) {
	for i, arn := range arns {
		parts := strings.SplitN(arn, ":", 6)
		if len(parts) < 6 || strings.Contains(arn, "${") { // Validate refuses the one, and the other is a CDK token
			continue
		}
		var remedy string
		switch partition, global, region, account := parts[1], parts[2] == "iam", parts[3], parts[4]; {
		case !arnPartition().MatchString(partition):
			remedy = "its partition should be one such as aws"
		case global && region != "" && region != "*":
			remedy = "a role's ARN has no region"
		case !global && !arnRegion().MatchString(region):
			remedy = "its region should be one such as eu-west-1, or *"
		case !arnAccount().MatchString(account):
			remedy = "its account should be twelve digits, or *"
		case !resource().MatchString(parts[5]):
			remedy = "it should end in " + form
		default:
			continue
		}
		w.warn(item(path, i), "%.200q can match nothing: %s", arn, remedy)
	}
}
