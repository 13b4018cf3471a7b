package settings

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/burstguard/burstguard/shared/internal/model/lazy"
)

// tagPattern matches a tag in any case, with * as a wildcard.
type tagPattern struct {
	key, value string
	// list means that the value holds several, of which any will do.
	list bool
}

// tagged takes patterns as KEY or KEY=VALUE, in any case. Each also matches what it was plainly meant to, because
// these patterns protect: to match too much is the safe side.
func tagged(patterns []string, tags map[string]string) bool {
	return slices.ContainsFunc(patterns, func(text string) bool {
		written, meant := writtenPattern(text), meantPattern(text)
		if written.matches(tags) || (meant != written && meant.matches(tags)) {
			return true
		}
		return slices.ContainsFunc(splitJoined(text), func(one string) bool { return meantPattern(one).matches(tags) })
	})
}

var (
	// gluedComment lacks the space that YAML wants before it. The values C# and #12 have none.
	gluedComment = lazy.Regexp(`([^=\s])\s*#.+$`)
	// nextPair is the start of a further KEY=VALUE in a value.
	nextPair = lazy.Regexp(`(?i)(?:\s+(?:and|or|&&))?[\s,;]+([^\s,;=]+=)`)
)

// splitJoined gives the patterns in an item that holds several, or one and a comment, and otherwise nothing. YAML
// joins an item that is indented too far to the one above it, dash and all.
func splitJoined(text string) []string {
	if !strings.ContainsAny(text, " \t#,;") || cliTagParts(text) != nil {
		return nil
	}
	var patterns []string
	for line := range strings.SplitSeq(text, " - ") {
		line = gluedComment().ReplaceAllString(line, "$1")
		if key, value, valued := strings.Cut(line, "="); valued {
			line = key + "=" + nextPair().ReplaceAllString(value, "\n$1")
		}
		patterns = append(patterns, strings.Split(line, "\n")...)
	}
	if patterns[0] == text {
		return nil
	}
	return patterns
}

func (p tagPattern) matches(tags map[string]string) bool {
	values := []string{p.value}
	if p.list {
		values = strings.FieldsFunc(p.value, func(r rune) bool { return strings.ContainsRune(listSeparators, r) })
	}
	keyPattern := fold(p.key)
	for key, value := range tags {
		matchesValue := func(pattern string) bool { return wildcardFold(pattern, value) }
		if wildcard(keyPattern, fold(key)) && slices.ContainsFunc(values, matchesValue) {
			return true
		}
	}
	return false
}

// wildcardFold is wildcard in any case, and without surrounding spaces.
func wildcardFold(pattern, text string) bool { return wildcard(fold(pattern), fold(text)) }

func fold(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

func (p tagPattern) String() string {
	if p.value == "*" {
		return p.key
	}
	return p.key + "=" + p.value
}

func writtenPattern(text string) tagPattern {
	key, value, valued := strings.Cut(text, "=")
	if !valued {
		value = "*"
	}
	return tagPattern{key: key, value: value}
}

// cliTag is the AWS CLI's way to write a tag or a filter on one.
var cliTag = lazy.Regexp(`(?i)^(?:key|name) *= *(.+?), *values? *= *(.*)$`)

// cliTagParts is cliTag's submatches. Most patterns have no comma, and never need the expression compiled.
func cliTagParts(text string) []string {
	if !strings.Contains(text, ",") {
		return nil
	}
	return cliTag().FindStringSubmatch(text)
}

// meantPattern reads KEY=VALUE as people also write it: with a colon, spaces, quotes, or in the AWS CLI's forms.
func meantPattern(text string) tagPattern {
	text = strings.TrimPrefix(cleanPasted(text), "tag:")
	if parts := cliTagParts(text); parts != nil {
		text = strings.TrimPrefix(parts[1], "tag:") + "=" + parts[2]
	}
	key, value, valued := strings.Cut(text, "=")
	if colon := strings.LastIndex(text, ":"); !valued && colon > 0 && !strings.HasSuffix(text, ":*") {
		key, value = text[:colon], text[colon+1:]
	}
	return meantPair(key, cmp.Or(cleanPasted(strings.TrimLeft(value, "=>")), "*"))
}

// listSeparators are what people put between values.
const listSeparators = ",|;"

// otherWildcards turns a regular expression or a shell pattern into the nearest pattern that has only *.
var otherWildcards = strings.NewReplacer(
	".*", "*", ".+", "*", "?", "*",
	"^", "", "$", "", "(", "", ")", "", "[", "", "]", "", "{", "", "}", "",
)

// meantPair reads a key and a value. YAML makes {env=prod} and {env:prod} a key with no value.
func meantPair(key, value string) tagPattern {
	value = cleanPasted(value)
	if value == "" {
		return meantPattern(key)
	}
	return tagPattern{
		key:   strings.TrimPrefix(cleanPasted(key), "tag:"),
		value: otherWildcards.Replace(value),
		list:  strings.ContainsAny(value, listSeparators),
	}
}

// cleanPasted takes away what word processors and chat add: quotes, long dashes, odd spaces and invisible characters.
func cleanPasted(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)): // spares most text the tables
		case r == '`', unicode.In(r, unicode.Quotation_Mark, unicode.Cf):
			return -1
		case unicode.IsSpace(r):
			return ' '
		case unicode.Is(unicode.Dash, r):
			return '-'
		case r == '＝':
			return '='
		}
		return r
	}, text))
}
