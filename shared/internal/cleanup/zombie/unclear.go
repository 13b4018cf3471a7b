package zombie

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/burstguard/burstguard/shared/internal/input/typo"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const ourName = "burstguard"

var (
	ourKeys = []string{
		settings.TagKeep, settings.TagExpires, settings.TagHealthAlarm, settings.TagDeleteAfter, settings.TagRecovering,
		settings.TagBackupOf, settings.TagRecycle, settings.TagMetric,
	}
	modes = []settings.Mode{settings.Off, settings.Observe, settings.Approve, settings.Auto}
)

// unclear bars a sweep over a tag that is addressed to burstguard and means nothing to it: it may be an opt-out.
func unclear(tags resource.Tags) Judgement {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if addressedToUs(key) && !understood(key, tags[key]) {
			return judged(Unclear, "burstguard does not understand its tag %s=%s; correct or remove it, or use %s",
				key, tags[key], settings.TagKeep)
		}
	}
	return Judgement{}
}

// addressedToUs reports whether a key has our name in it, or begins with a misspelling of it.
func addressedToUs(key string) bool {
	words := strings.FieldsFunc(strings.ToLower(key), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 {
		return false
	}
	_, misspelt := typo.Of(words[0], ourName)
	return misspelt || strings.Contains(strings.Join(words, ""), ourName)
}

func understood(key, value string) bool {
	if key == settings.TagMode {
		return slices.Contains(modes, settings.Mode(value))
	}
	return slices.Contains(ourKeys, key) || strings.HasPrefix(key, settings.TagBlueprint)
}
