package scenario

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/burstguard/burstguard/shared/internal/input/trigger"
	"github.com/burstguard/burstguard/shared/internal/input/typo"
	"github.com/burstguard/burstguard/shared/settings"
)

// maxWarnings keeps a slip that is repeated on every resource from burying the result.
const maxWarnings = 100

// warn notes something valid that would make a drill test less than it seems to.
func (c *checker) warn(at, format string, args ...any) {
	if len(c.warnings) < maxWarnings {
		c.warnings = append(c.warnings, c.errorf(at, format, args...).Error())
	}
}

func (c *checker) doubtSettings(at string, s *settings.Settings) {
	for _, warning := range s.Warnings() {
		key, text, _ := strings.Cut(warning, ": ")
		c.warn(at+"."+key, "%s", text)
	}
}

var ownTags = []string{
	settings.TagMode, settings.TagKeep, settings.TagExpires, settings.TagHealthAlarm, settings.TagMetric,
	settings.TagDeleteAfter, settings.TagRecovering, settings.TagBackupOf, settings.TagRecycle,
}

func (c *checker) doubtTag(at, key string) {
	if slices.Contains(ownTags, key) || strings.HasPrefix(key, settings.TagBlueprint) {
		return
	}
	if hint := typo.Hint(key, ownTags...); hint != "" || strings.HasPrefix(key, "burstguard:") {
		c.warn(at, "%q is not one of burstguard's tags%s", key, hint)
	}
}

func (c *checker) doubtMetric(at, value string) {
	if _, err := new(settings.Settings).MetricFor(map[string]string{settings.TagMetric: value}); err != nil {
		c.warn(at, "%v", err)
	}
}

func (c *checker) doubtEvent(at string, event Event) {
	triggers, err := trigger.Decode(event)
	switch {
	case err != nil:
		c.warn(at, "burstguard cannot read this event: %v", err)
	case triggers[0].Kind == trigger.Ignored:
		c.warn(at, "the event will be ignored: %s", triggers[0].Reason)
	}
}

func (c *checker) doubtAction(at, pattern string) {
	matches := func(action string) bool {
		matched, _ := path.Match(pattern, action) // a malformed pattern is refused
		return matched
	}
	if !slices.ContainsFunc(calledActions(), matches) {
		hint := typo.Hint(pattern, calledActions()...)
		c.warn(at, "burstguard makes no call that matches %q, so this fault never fires%s", pattern, hint)
	}
}

// everything is settings under which the functions have every right.
const everything = `
mode: auto
actions: {right-size: auto, refresh-group: auto, pre-warm: auto}
policies: [{tags: {any: any}, placement_group: any, veto_document: any}]
rights:
  target_groups: ["arn:aws:elasticloadbalancing:*:*:targetgroup/*"]
  kms_keys: ["arn:aws:kms:*:*:key/*"]
  launch_templates: ["arn:aws:ec2:*:*:launch-template/*"]
  pass_roles: ["arn:aws:iam::*:role/*"]
sweep: {mode: auto, delete: [volume, snapshot, image, address, interface, nat-gateway, instance]}
budget: {non_production: {any: [any]}}
spot: {checkpoint_document: any}
`

var calledActions = sync.OnceValue(func() []string {
	s, err := settings.Parse("everything", []byte(everything))
	if err != nil {
		panic("the built-in settings are invalid: " + err.Error())
	}
	for _, action := range settings.Actions() { // some have no rights until they are named
		s.Actions[action] = settings.Auto
	}
	var actions []string
	for _, function := range settings.Functions() {
		for _, statement := range s.Rights(function, settings.Stack{}) {
			actions = append(actions, statement.Actions...)
		}
	}
	slices.Sort(actions)
	return slices.Compact(actions)
})
