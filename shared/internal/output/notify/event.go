package notify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// maxSummary and maxDedupKey are PagerDuty's limits, in bytes.
	maxSummary  = 1024
	maxDedupKey = 255
	// eventTimeout is short because a notice may be sent in the middle of a change, and patrol retries its event.
	eventTimeout = 5 * time.Second
)

// Event is the detail of a Notice or Page event. Other tools read it: add fields, but never change one.
type Event struct {
	// Format is 1.
	Format int `json:"format"`
	// ID is the same on every delivery of one event.
	ID string `json:"id"`
	// At is when it was first sent, and orders a page and its all-clear.
	At      time.Time `json:"at"`
	Stack   string    `json:"stack"`
	Account string    `json:"account"`
	Region  string    `json:"region"`
	// Key names a page's cause, and is the same on its repeats and its all-clear.
	Key casefile.PageKey `json:"key,omitempty"`
	// DedupKey is ACCOUNT/REGION/STACK/KEY, with a long or non-ASCII key hashed.
	DedupKey string      `json:"dedup_key,omitempty"`
	AllClear bool        `json:"all_clear"`
	Resource resource.ID `json:"resource,omitempty"`
	Case     casefile.ID `json:"case,omitempty"`
	// Labels has those of name, team, environment, group and managed_by that are known.
	Labels  casefile.Labels `json:"labels"`
	Subject string          `json:"subject"`
	Text    string          `json:"text"`
}

// EventOf is a notice as other tools get it.
func EventOf(stack settings.Stack, notice casefile.Notice) Event {
	notice = plain(notice)
	labels := notice.Labels
	for _, label := range []*string{&labels.Name, &labels.Team, &labels.Environment, &labels.Group, &labels.ManagedBy} {
		*label = oneLine(*label)
	}
	e := Event{
		Format: casefile.Format, At: notice.FirstTriedAt,
		Stack: stack.Name, Account: stack.Account, Region: stack.Region,
		Resource: notice.Resource, Case: notice.Case, Labels: labels,
		Subject: shorten(notice.Subject, maxSummary), Text: notice.Text,
	}
	if notice.Urgent {
		e.Key, e.AllClear = cmp.Or(notice.Key, derivedKey(notice)), notice.AllClear
		e.DedupKey = dedupKey(stack, e.Key)
	}
	e.ID = fingerprint(fmt.Sprint(stack, e.At.UnixNano(), e.Key, e.Resource, e.Subject, e.Text))
	return e
}

// IsPage reports whether the event is a page or an all-clear.
func (e Event) IsPage() bool { return e.Key != "" }

// DetailType is the event's type on the bus.
func (e Event) DetailType() string {
	if e.IsPage() {
		return settings.PageDetailType
	}
	return settings.NoticeDetailType
}

// Summary is one line for a pager, which serves many accounts.
func (e Event) Summary() string {
	return shorten(fmt.Sprintf("%s (%s, %s)", e.Subject, e.Account, e.Region), maxSummary)
}

// derivedKey serves a page that an earlier version left in an outbox. A page and its all-clear share their resource,
// but seldom their subject.
func derivedKey(notice casefile.Notice) casefile.PageKey {
	if notice.Resource != "" {
		return casefile.PageKey("resource/" + notice.Resource)
	}
	return casefile.PageKey("subject/" + strings.TrimSuffix(notice.Subject, " (all clear)"))
}

// dedupKey stays readable, unless the key is too long or has more than printable ASCII, as a group's name may.
func dedupKey(stack settings.Stack, key casefile.PageKey) string {
	prefix := stack.Account + "/" + stack.Region + "/" + stack.Name + "/"
	unusual := strings.ContainsFunc(string(key), func(r rune) bool { return r < ' ' || r > '~' })
	if unusual || len(prefix)+len(key) > maxDedupKey {
		return prefix + fingerprint(string(key))
	}
	return prefix + string(key)
}

func fingerprint(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// Put puts a notice's event on the default bus.
func (s Sender) Put(ctx context.Context, event Event) error {
	detail, err := json.Marshal(event)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, eventTimeout)
	defer cancel()
	return s.putEvent(ctx, settings.OutcomeSource, event.DetailType(), event.At, detail)
}
