// Package pagelog reads the pages of a simulated run as their receiver would, and judges them by what the account
// knows to be true.
package pagelog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/settings"
)

// Message is a page or an all-clear.
type Message struct {
	account.Notice
	Key      casefile.PageKey
	AllClear bool
}

var (
	keyLine = regexp.MustCompile(`(?m)^` + notify.KeyLabel + `(.+)$`)
	// itemLine is a line of a page about throttling.
	itemLine = regexp.MustCompile(`(?m)^- .*?\b((?:i|vol|fs)-[0-9a-f]+|db/[a-z0-9-]+)\b.*: at its `)
	// restLine names those that have no line of their own.
	restLine = regexp.MustCompile(`(?m)^Also throttled: .*$`)
	anyID    = regexp.MustCompile(`\b(?:(?:i|vol|fs)-[0-9a-f]{8,}|db/[a-z0-9-]+)\b`)
)

// Read takes a notice of the urgent topic.
func Read(notice account.Notice) Message {
	m := Message{Notice: notice, AllClear: notify.IsAllClear(notice.Text)}
	if found := keyLine.FindStringSubmatch(notice.Text); found != nil {
		m.Key = casefile.PageKey(found[1])
	}
	return m
}

// Urgent lists the pages and the all-clears among the notices.
func Urgent(notices []account.Notice) (messages []Message) {
	for _, notice := range notices {
		if notice.Urgent {
			messages = append(messages, Read(notice))
		}
	}
	return messages
}

// Pages leaves out the all-clears.
func Pages(notices []account.Notice) []Message {
	return slices.DeleteFunc(Urgent(notices), func(m Message) bool { return m.AllClear })
}

// Open has, for each key that has had no all-clear since, its pages.
func Open(notices []account.Notice) map[casefile.PageKey][]Message {
	open := map[casefile.PageKey][]Message{}
	for _, m := range Urgent(notices) {
		open[m.Key] = append(open[m.Key], m)
		if m.AllClear {
			delete(open, m.Key)
		}
	}
	return open
}

// Kind is what the page is about.
func (m Message) Kind() casefile.PageKind {
	kind, _, _ := strings.Cut(string(m.Key), "/")
	return casefile.PageKind(kind)
}

// Named lists the resources that a page says are throttled, in its order.
func (m Message) Named() (ids []resource.ID) {
	for _, found := range itemLine.FindAllStringSubmatch(m.Text, -1) {
		ids = append(ids, resource.ID(found[1]))
	}
	for _, id := range anyID.FindAllString(restLine.FindString(m.Text), -1) {
		ids = append(ids, resource.ID(id))
	}
	return ids
}

// Truth is what the account has seen of a run.
type Truth struct {
	Start time.Time
	account.Summary
	// Calls are burstguard's attempts to change anything.
	Calls []account.Call
}

const (
	// Lately covers the lag of metrics, and the age of the look on which a page rests.
	Lately = 45 * time.Minute
	// justFixed is how long a change may take to show.
	justFixed = 5 * time.Minute
)

// Objection says why a page should not have been sent. It is empty if burstguard had harmed its resource, or if one
// that it names had lately been throttled and had not just had a fix.
func (t Truth) Objection(page Message) string {
	switch page.Kind() {
	case "":
		return "it has no key"
	case casefile.PageThrottled:
		t.Calls = slices.DeleteFunc(slices.Clone(t.Calls), endsFirstAid)
		unfixed := func(id resource.ID) bool {
			return t.Throttled(id, page.At.Add(-Lately), page.At) && !t.Fixed(id, page.At.Add(-justFixed), page.At)
		}
		if !slices.ContainsFunc(page.Named(), unfixed) {
			return fmt.Sprintf("none of %v was throttled and unfixed", page.Named())
		}
	default:
		touched := func(c account.Call) bool { return !c.At.After(page.At) && concerns(c, page) }
		if !slices.ContainsFunc(t.Calls, touched) {
			return "burstguard had not touched what it is about"
		}
	}
	return ""
}

// endsFirstAid reports whether a call goes back to standard credits, which can end no throttling.
func endsFirstAid(call account.Call) bool {
	return call.Action == "ec2:ModifyInstanceCreditSpecification" && call.Detail == string(resource.Standard)
}

func concerns(call account.Call, page Message) bool {
	switch {
	case page.Kind() == casefile.PageBreaker:
		return causesDowntime(call)
	case page.Resource.Kind() == resource.KindGroup: // most of its calls name its template
		return call.Function == settings.GroupFunction
	}
	return call.Resource == page.Resource
}

// causesDowntime reports whether a call stops an instance, or restarts a database on another class.
func causesDowntime(call account.Call) bool {
	changesClass := call.Action == "rds:ModifyDBInstance" && strings.HasPrefix(call.Detail, "db.")
	return changesClass || call.Action == "ec2:StopInstances"
}

// Fixed reports whether AWS accepted a change to the resource's capacity in that time.
func (t Truth) Fixed(id resource.ID, from, until time.Time) bool {
	return slices.ContainsFunc(t.Calls, func(c account.Call) bool {
		changesCapacity := strings.Contains(c.Action, ":Modify") || strings.Contains(c.Action, ":Update")
		return c.Resource == id && changesCapacity && c.Error == "" && !c.At.Before(from) && c.At.Before(until)
	})
}

// loads pairs what is asked of a resource with what it gives.
var loads = [][2]account.Gauge{
	{account.CPUDemand, account.CPUServed}, {account.IOPSDemand, account.IOPSServed},
	{account.NetworkInDemand, account.NetworkInServed}, {account.NetworkOutDemand, account.NetworkOutServed},
}

// Throttled reports whether demand went unmet in that time. An instance's EBS limits show in its volumes. A resource
// with no traces counts from its first throttled minute.
func (t Truth) Throttled(id resource.ID, from, until time.Time) bool {
	usage := t.Usage[id]
	if usage.ThrottledMinutes == 0 || usage.FirstThrottle.After(until) {
		return false
	}
	if id.Kind().IsStandalone() || t.unmet(usage.Traces, from, until) {
		return true
	}
	return slices.ContainsFunc(t.Volumes, func(v account.Volume) bool {
		return v.AttachedTo == id && t.unmet(t.Usage[v.ID].Traces, from, until)
	})
}

func (t Truth) unmet(traces account.Traces, from, until time.Time) bool {
	const rounding = 1e-6
	first, last := int(from.Sub(t.Start)/account.TraceStep), int(until.Sub(t.Start)/account.TraceStep)
	for _, load := range loads {
		demand, served := traces[load[0]], traces[load[1]]
		for i := max(first, 0); i <= last && i < min(len(demand), len(served)); i++ {
			if served[i] < demand[i]*(1-rounding) {
				return true
			}
		}
	}
	return false
}
