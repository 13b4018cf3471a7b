package owner

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/burstguard/burstguard/shared/internal/model/lazy"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// The vocabulary of a request to keep something. It is matched against text with its words run together.
const (
	removal = `(delete|deletion|del|remove|removal|terminate|termination|destroy|destruction|purge|prune|reap|reaper|` +
		`cleanup|clean|sweep|sweeper|janitor|nuke|kill|erase|wipe|deregister|expire|gc)`
	removed = `(deleted|removed|terminated|destroyed|purged|cleanedup|erased|released)`
	keeping = `(keep|keepalive|retain|retained|preserve|preserved|protect|protected|protection|persist|persistent|` +
		`permanent|locked|pinned|immutable|legalhold|litigationhold|hold|onhold|undeletable|dnd)`
	exemption = `(skip|ignore|exempt|exemption|exclude|excluded|optout|whitelist|allowlist|prevent|disable|deny|` +
		`protect|protected|protection|lock)`
	// cleaner is a clean-up tool whose name is no word for removal.
	cleaner = `(c7n|cloudcustodian|custodian|maid)`
	never   = `(donot|dont|never|mustnot|shouldnot|cannot)`
	// interposedWords are what may come between "do not" and "delete".
	interposedWords = `(ever|auto|automatically|manually|modify|change|edit|alter|move|rename|resize|detach|` +
		`unmount|stop|reboot|or|and)*`
	removing = `(delet|remov|terminat|destroy|purg|deregister)`
	filler   = `(please|pls|is|must|always|to|me|it|this|forever|until|till|reason|enable|enabled|resource|` +
		`volume|ebs|disk|snapshot|ami|image|instance|eip|ip)*`
)

// whole is lazy.Regexp for an expression that must match all of the text.
func whole(expression string) func() *regexp.Regexp { return lazy.Regexp(`^(` + expression + `)$`) }

var (
	// prohibition is "do not delete" in any words. It needs no boundary, as in PRODDONOTDELETE.
	prohibition = lazy.Regexp(never + interposedWords + `(` + removal + `|touch|release)|` +
		`(not|never)(to)?be` + removed + `|(not|(not|un)(safe|ok|okay|ready|allowed))(for|to)` + removing)
	// caution is matched against words with spaces between them: "never mount or delete", "ask Ana before removing".
	caution = lazy.Regexp(`\b(not|never|don t|dont|cannot)( \w+){1,5} n?or (` + removal + `|` + removed + `)\b|` +
		`\b(ask|check|confirm|consult|contact|call|e?mail|notify|ping|talk|speak|approval)\b.* ` +
		`(before|prior to)( \w+)? ` + removing)
	// shortProhibition turns up inside other words, so it has to be whole ones.
	shortProhibition = whole(`no(auto)?` + removal + `|(not|non)deletable`)
	// request is a tag that says "keep": keep_me, Retain, DeletionProtection, skip-cleanup.
	request = whole(filler + `(` + keeping + `|` + exemption + `(from|on|api|auto)?(` + removal + `|` + cleaner + `)|` +
		`((auto|cloud|aws)?` + removal + `|` + cleaner + `)` + exemption + `|retainon` + removal + `)` + filler)
	// cleanerKey names a clean-up tool. Only an opt-out counts, not "no", since a custodian may be a person.
	cleanerKey = whole(cleaner)
	// permission is a key that allows deletion, so a value of no forbids it: auto-delete, CanDelete.
	permission = whole(`(auto|can|may|allow|safeto|okto|is|aws|cloud)?` +
		`(` + removal + `|deletable|deleteable|removable)(able|allowed|ok|me|policy)?`)
	// lifetime is a key that forbids deletion if its value is forever, or a date that is still to come.
	lifetime = whole(`ttl|lifetime|retention(period|policy|days|date)?|(valid|needed|required)(until|till)|` +
		`(auto|cloud|aws|resource|scheduled)?(` + removal + `|expires|expiry|expiration|decommission)` +
		`(after|on|at|by)?(date|time|timestamp)?`)
	// proseKey is a key whose value is prose.
	proseKey = whole(`name|description|desc|notes?|comments?|remarks?|info|warning|purpose|status`)

	noValues      = []string{"false", "no", "n", "0", "off", "none", "never", "disabled", "disable", "na"}
	yesValues     = []string{"true", "yes", "y", "1", "on", "enabled"}
	foreverValues = []string{"never", "forever", "indefinite", "indefinitely", "infinite", "unlimited"}
	// optOuts are what a key that names a clean-up job is set to, to keep the job off.
	optOuts = []string{"skip", "ignore", "exempt", "exclude", "excluded", "deny", "forbidden", "optout", "donotmark"}
)

// Keep finds a tag with which a person plainly asks that a resource not be deleted, and returns it as written.
func Keep(tags resource.Tags, now time.Time) (string, bool) {
	return first(tags, func(key, value string) bool { return keyKeeps(key, value, now) || valueKeeps(key, value) })
}

// first returns the tag with the lowest key that passes a test, as written.
func first(tags resource.Tags, asks func(key, value string) bool) (string, bool) {
	var found string
	for key, value := range tags {
		// The sweep's own tags have rules of their own, and those of a backup hold generated text.
		if strings.HasPrefix(key, "burstguard:") || (found != "" && found < key) {
			continue
		}
		if asks(key, value) {
			found = key
		}
	}
	if value := tags[found]; found != "" && value != "" {
		return found + "=" + value, true
	}
	return found, found != ""
}

// unprefixed drops a team's prefix from a key, as in acme:keep.
func unprefixed(key string) string { return key[strings.LastIndexAny(key, ":/.")+1:] }

func keyKeeps(key, value string, now time.Time) bool {
	// The prefix may also be a job's name, as in janitor:ignore.
	names := []string{squash(unprefixed(key)), squash(key)}
	switch answer := squash(value); {
	case (slices.Contains(foreverValues, answer) || isFutureDate(value, now)) && lifetime().MatchString(names[0]):
		return true
	case !onTopic(names[1]):
		return false
	case prohibits(key), slices.ContainsFunc(names, request().MatchString):
		return !isNo(value) && !lapsed(names[0], value, now)
	case permission().MatchString(names[0]):
		return isNo(value) || slices.Contains(optOuts, answer)
	case cleanerKey().MatchString(names[0]):
		return slices.Contains(optOuts, answer)
	default:
		return phraseKeeps(words(unprefixed(key)), value)
	}
}

// phraseKeeps reads a key that begins or ends with a verb of keeping. It takes a yes, since keep-days=7 is only a
// setting, unless the key gives a reason, as keep-for=audit does.
func phraseKeeps(tokens []string, value string) bool {
	verbs := []string{"keep", "retain", "preserve", "protect", "hold"}
	negated := slices.Contains(tokens, "not") || slices.Contains(tokens, "no") || slices.Contains(tokens, "dont")
	if len(tokens) < 2 || negated {
		return false
	}
	begins, ends := slices.Contains(verbs, tokens[0]), slices.Contains(verbs, tokens[len(tokens)-1])
	if begins && (tokens[1] == "for" || tokens[1] == "because") {
		return !isNo(value)
	}
	return (begins || ends) && slices.Contains(yesValues, squash(value))
}

// topics are the words of which a request, a prohibition or a permission has at least one.
var topics = sync.OnceValue(func() []string {
	return strings.FieldsFunc(removal+removed+keeping+cleaner+"touch|release|remov|terminat", isSeparator)
})

// onTopic rules nearly every tag out before the regular expressions, which would take most of a large sweep's time.
func onTopic(squashed string) bool {
	return slices.ContainsFunc(topics(), func(word string) bool { return strings.Contains(squashed, word) })
}

func valueKeeps(key, value string) bool {
	if !onTopic(squash(value)) {
		return false
	}
	if prohibits(value) || request().MatchString(squash(value)) {
		return true
	}
	return proseKey().MatchString(squash(key)) && slices.ContainsFunc(clauseEnd().Split(value, -1), clauseKeeps)
}

// These read prose. A negation reaches only to the end of its clause, so "not in use, keep" is a request.
var (
	clauseEnd   = lazy.Regexp(`[,;:.!?()]| - `)
	keepWord    = lazy.Regexp(`\b(keep|keepme|retain|preserve|protected|dnd|(on|legal) hold)\b`)
	negatedWord = lazy.Regexp(`\b(no|not|never|don t|dont)` +
		`( (need|needs|needed|longer|reason|point|have|want|necessary|required|to|be))* \w+|\bkeep alive`)
)

func clauseKeeps(clause string) bool {
	tokens := strings.Join(strings.FieldsFunc(strings.ToLower(clause), isSeparator), " ")
	return keepWord().MatchString(negatedWord().ReplaceAllString(tokens, ""))
}

func prohibits(text string) bool {
	if prohibition().MatchString(squash(text)) {
		return true
	}
	tokens := words(text)
	if caution().MatchString(strings.Join(tokens, " ")) {
		return true
	}
	for i := range tokens {
		for end := i + 1; end <= min(i+3, len(tokens)); end++ {
			if shortProhibition().MatchString(strings.Join(tokens[i:end], "")) {
				return true
			}
		}
	}
	return false
}

func isNo(value string) bool { return slices.Contains(noValues, squash(value)) }

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// squash makes one spelling of DoNotDelete, do_not_delete and "Do not delete!".
func squash(text string) string {
	return strings.Map(func(r rune) rune {
		if isSeparator(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

var camelBoundary = lazy.Regexp(`(\p{Ll}|\d)(\p{Lu})`)

// words splits text at punctuation and where a capital begins a word.
func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(camelBoundary().ReplaceAllString(text, "$1 $2")), isSeparator)
}
