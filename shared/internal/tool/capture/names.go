package capture

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/owner"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// mostTags is AWS's limit, and the simulator's. AWS's own tags do not count towards AWS's.
const mostTags = 50

// names is the one way by which an account's own words reach a scenario. When it anonymises, each is replaced by a
// number in order of first use. A hash would not do, since a name can be guessed and checked against it.
type names struct {
	anonymous bool
	given     *settings.Settings
	now       time.Time
	ids       map[resource.ID]resource.ID
	words     map[string]string
	// anyEnrolled means that some resource has a mode tag other than off.
	anyEnrolled bool
}

func newNames(anonymous bool, given *settings.Settings, now time.Time) *names {
	return &names{
		anonymous: anonymous, given: given, now: now, ids: map[resource.ID]resource.ID{}, words: map[string]string{},
	}
}

func (n *names) id(own resource.ID) resource.ID {
	switch {
	case !n.anonymous:
		return own
	case own.Kind() == resource.KindDatabase:
		return resource.DatabaseID(n.name(own.DatabaseName()))
	case n.ids[own] == "":
		prefix, _, _ := strings.Cut(string(own), "-")
		n.ids[own] = resource.ID(fmt.Sprintf("%s-%017x", prefix, len(n.ids)+1))
	}
	return n.ids[own]
}

func (n *names) name(own string) string {
	if !n.anonymous || own == "" {
		return own
	}
	if n.words[own] == "" {
		n.words[own] = fmt.Sprintf("name-%d", len(n.words)+1)
	}
	return n.words[own]
}

// plainKeys say what a value is and nothing of whose it is. Any other key may hold a name, as a cluster's does.
var plainKeys = []string{
	"name", "team", "owner", "env", "environment", "service", "app", "application", "project", "role", "stage",
	"aws:cloudformation:stack-id", "aws:cloudformation:stack-name", "aws:cloudformation:logical-id",
	settings.TagMode, settings.TagKeep, settings.TagHealthAlarm, settings.TagExpires, settings.TagDeleteAfter,
}

func (n *names) key(own string) string {
	if slices.Contains(plainKeys, strings.ToLower(own)) {
		return own
	}
	return n.name(strings.ToLower(own))
}

// tags is never nil. It leaves out the mark of a stop under way, which the simulated stack did not begin.
func (n *names) tags(own resource.Tags) resource.Tags {
	if mode, tagged := own[settings.TagMode]; tagged && modeOf(mode) != string(settings.Off) {
		n.anyEnrolled = true
	}
	out := resource.Tags{}
	if n.anonymous {
		out = n.marks(own)
	}
	// Over the limit, those of AWS's tags go that nothing reads.
	spare := func(key string) bool { return strings.HasPrefix(key, "aws:ec2launchtemplate:") }
	keys := slices.Sorted(maps.Keys(own))
	foreign := func(key string) bool { return !strings.HasPrefix(key, "burstguard:") }
	ours := slices.DeleteFunc(slices.Clone(keys), foreign)
	for _, key := range slices.Concat(ours, keys) {
		if len(out) == mostTags || key == settings.TagRecovering || (len(own) > mostTags && spare(key)) {
			continue
		}
		if !n.anonymous {
			out[key] = own[key]
		} else if key != resource.GroupTag {
			out[n.key(key)] = n.value(key, own[key])
		}
	}
	return out
}

// modeOf is what a mode tag means, in a word that is ours.
func modeOf(value string) string {
	ceiling := settings.Settings{Mode: settings.Auto}
	return string(ceiling.TermsFor(resource.Tags{settings.TagMode: value}).Mode)
}

func (n *names) value(key, own string) string {
	isTime := func(layout string) bool {
		_, err := time.Parse(layout, own)
		return err == nil
	}
	isDeadline := key == settings.TagExpires || key == settings.TagDeleteAfter
	id, err := resource.ParseID(own)
	switch {
	case key == settings.TagMode:
		return modeOf(own)
	case isDeadline && (isTime(time.RFC3339) || isTime(time.DateOnly)):
		return own
	case err == nil && slices.Contains([]resource.Kind{resource.KindInstance, resource.KindVolume}, id.Kind()):
		return string(n.id(id))
	}
	return n.name(own)
}

// marks are the tags that keep burstguard's behaviour once the real ones are gone: who owns the resource, and which
// policies select it.
func (n *names) marks(own resource.Tags) resource.Tags {
	own = maps.Clone(own)
	delete(own, resource.GroupTag) // the simulator writes it
	marks := owner.Marks(own, n.now)
	if n.given.Code.Terraform(own) {
		marks["terraform"] = "true"
	}
	if keep := (settings.Code{TerraformTags: n.given.Sweep.KeepTags}); keep.Terraform(own) { // the same patterns
		marks["keep"] = "true"
	}
	for i, policy := range n.given.Policies {
		selects := true
		for key, pattern := range policy.Tags {
			value, tagged := own[key]
			selects = selects && tagged && settings.Listed([]string{pattern}, value)
		}
		if selects {
			maps.Copy(marks, policyMark(i))
		}
	}
	return marks
}

// policyMark repeats the number, or two marks would be one typo apart and pass for a misspelt policy.
func policyMark(i int) resource.Tags {
	return resource.Tags{fmt.Sprintf("policy-%[1]d-%[1]d-%[1]d", i): "selected"}
}

// settings copies only what it knows to hold no name, so that a setting which is added later cannot leak one.
func (n *names) settings() *settings.Settings {
	given := n.given
	if !n.anonymous {
		return given
	}
	out := settings.Default()
	out.Mode, out.Actions, out.Scope, out.Alarms = given.Mode, given.Actions, given.Scope, given.Alarms
	out.Thresholds, out.Windows, out.Freezes = given.Thresholds, given.Windows, given.Freezes
	out.InstanceTypes, out.Volumes, out.Limits = given.InstanceTypes, given.Volumes, given.Limits
	out.Approvals, out.Quotas, out.StepDownAfter = given.Approvals, given.Quotas, given.StepDownAfter
	out.Code.Resize, out.Commitments = given.Code.Resize, given.Commitments
	out.OptIns = given.OptIns // Adopt has left only wildcards
	out.Sweep, out.Sweep.KeepTags, out.Sweep.OwnerTag = given.Sweep, nil, n.key(given.Sweep.OwnerTag)
	out.Notices = settings.Notices{
		TeamTag: n.key(given.Notices.TeamTag), EnvironmentTag: n.key(given.Notices.EnvironmentTag),
		Digest: given.Notices.Digest, DigestAt: given.Notices.DigestAt, EveryStep: given.Notices.EveryStep,
	}
	for i, p := range given.Policies {
		out.Policies = append(out.Policies, settings.Policy{
			Tags: policyMark(i), Actions: p.Actions, Windows: p.Windows, Workload: p.Workload, RunTime: p.RunTime,
			Floor: p.Floor, Priority: p.Priority, MonthlyUSD: p.MonthlyUSD, Page: p.Page,
			PlacementGroup: n.name(p.PlacementGroup), VetoDocument: n.name(p.VetoDocument),
			ClusterTag: n.key(p.ClusterTag),
		})
	}
	return out
}
