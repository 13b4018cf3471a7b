package zombie

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/guard"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	tagStackID   = "aws:cloudformation:stack-id"
	tagStackName = "aws:cloudformation:stack-name"
)

// owners are recognised by how a tag's key starts, after those that guard knows.
var owners = []struct{ prefix, name string }{
	{"aws:backup:", "AWS Backup"}, {"aws:dlm:", "Data Lifecycle Manager"}, {"dlm:managed", "Data Lifecycle Manager"},
	{"kubernetes.io/", "Kubernetes"}, {"KubernetesCluster", "Kubernetes"}, {"ebs.csi.aws.com/", "Kubernetes"}, {"CSIVolume", "Kubernetes"},
	{"node.k8s.amazonaws.com/", "Kubernetes"}, {"cluster.k8s.amazonaws.com/", "Kubernetes"}, {"elbv2.k8s.aws/", "Kubernetes"},
	{resource.GroupTag, "an Auto Scaling group"}, {"Ec2ImageBuilderArn", "Image Builder"},
	{"AWSElasticDisasterRecoveryManaged", "Elastic Disaster Recovery"}, {"AWSApplicationMigrationServiceManaged", "Application Migration Service"},
}

// abandoned are the statuses of a stack that will never manage its resources again.
var abandoned = []string{"DELETE_COMPLETE", "DELETE_FAILED", "CREATE_FAILED", "ROLLBACK_COMPLETE", "ROLLBACK_FAILED"}

// orphaned needs proof: a stack that is not listed may be live.
func (e *Evidence) orphaned() (string, bool) {
	status := e.Region.Stacks[e.Tags[tagStackID]]
	return status, slices.Contains(abandoned, status)
}

func (e *Evidence) keptByTag(tags resource.Tags) Judgement {
	if tag, kept := e.Settings.Sweep.Keeps(tags); kept {
		return judged(Kept, "it is tagged %s", tag)
	}
	if text, tagged := tags[settings.TagExpires]; tagged && !Expired(tags, e.Now) {
		if _, valid := ParseTime(text); !valid {
			return judged(Kept, "its %s tag, %q, is not a date such as 2026-03-02", settings.TagExpires, text)
		}
		return judged(Kept, "it does not expire until %s", text)
	}
	if _, tagged := tags[settings.TagRecovering]; tagged {
		return judged(Kept, "burstguard is resizing it")
	}
	return Judgement{}
}

// protection is the one check of everything that shields an idle resource, whatever its kind.
func (e *Evidence) protection() Judgement {
	for _, check := range []func() Judgement{
		func() Judgement { return e.owner(e.Operator, e.Tags) }, e.listed, e.locked, e.inherited, e.restorable, e.detailed,
	} {
		if j := check(); j.reached() {
			return j
		}
	}
	return Judgement{}
}

func (e *Evidence) owner(operator string, tags resource.Tags) Judgement {
	if operator != "" {
		return judged(Owned, "%s manages it", operator)
	}
	if owner, owned := guard.OwnerOf(tags); owned {
		return judged(Owned, "%s manages it", owner.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		for _, owner := range owners {
			if strings.HasPrefix(key, owner.prefix) {
				return judged(Owned, "%s manages it (tag %s)", owner.name, key)
			}
		}
	}
	if e.Settings.Code.Terraform(tags) {
		return judged(Owned, "Terraform manages it (infrastructure_as_code.terraform_tags)")
	}
	stack := cmp.Or(tags[tagStackName], tags[tagStackID])
	if stack == "" {
		return Judgement{}
	}
	if lack := e.lacks(Stacks); lack.reached() {
		return lack
	}
	if !slices.Contains(abandoned, e.Region.Stacks[tags[tagStackID]]) {
		return judged(Owned, "the CloudFormation stack %s manages it", stack)
	}
	return Judgement{}
}

func (e *Evidence) listed() Judgement {
	switch {
	case e.Public:
		return judged(Shared, "it is public")
	case e.Copy:
		return judged(RecoveryCopy, "it is a copy, perhaps for disaster recovery")
	case e.Archived:
		return judged(RecoveryCopy, "it is archived")
	case e.Lock != "":
		return judged(Locked, "%s", e.Lock)
	}
	return Judgement{}
}

var lockSources = map[resource.Kind][]Source{resource.KindSnapshot: {Locks}, resource.KindAddress: {ReverseDNS}}

func (e *Evidence) locked() Judgement {
	if lack := e.lacks(lockSources[e.ID.Kind()]...); lack.reached() {
		return lack
	}
	if lock := e.Region.Locks[e.ID]; lock != "" {
		return judged(Locked, "%s", lock)
	}
	return Judgement{}
}

// inherited keeps a termination from taking a protected volume or interface with it.
func (e *Evidence) inherited() Judgement {
	if e.ID.Kind() != resource.KindInstance {
		return Judgement{}
	}
	if lack := e.lacks(Attachments); lack.reached() {
		return lack
	}
	attached := e.Region.Parts[e.ID]
	for _, id := range e.Parts {
		if !slices.ContainsFunc(attached, func(part Part) bool { return part.ID == id }) {
			return judged(Unknown, "the tags of its volume %s could not be read", id)
		}
	}
	for _, part := range attached {
		if j := e.shields(part); j.reached() {
			j.Reason = string(part.ID) + " is attached to it, and " + j.Reason
			return j
		}
	}
	return Judgement{}
}

func (e *Evidence) shields(part Part) Judgement {
	if j := e.keptByTag(part.Tags); j.reached() {
		return j
	}
	return e.owner(part.Operator, part.Tags)
}

func (e *Evidence) restorable() Judgement {
	if NeedsBackup(e.ID) && len(e.Tags) > maxTags/2 && len(BackupTags(e.Asset, longestCaseID, e.Now)) > maxTags {
		return judged(Locked, "it has more tags than a backup can carry")
	}
	return Judgement{}
}

func (e *Evidence) detailed() Judgement {
	if !e.Final {
		return Judgement{}
	}
	switch lack := e.lacks(Details); {
	case lack.reached():
		return lack
	case e.DetailUser != "":
		return judged(Locked, "%s refers to it", e.DetailUser)
	case e.SharedWith != "":
		return judged(Shared, "it is shared with %s", e.SharedWith)
	case e.DetailLock != "":
		return judged(Locked, "%s", e.DetailLock)
	}
	return Judgement{}
}

// hold gives Idle, with what keeps the resource from being more than reported, or Unknown.
func (e *Evidence) hold() Judgement {
	held := func(why string) Judgement { return Judgement{Standing: Idle, Hold: why} }
	sweep, kind := e.Settings.Sweep, settings.ZombieKind(e.ID.Kind())
	switch {
	case e.ID.Kind() == resource.KindBalancer:
		return held("load balancers are only reported")
	case !sweep.Mode.Changes():
		return held("sweep.mode is observe")
	case e.Now.Before(e.Clock.SparedUntil):
		return held(e.Clock.Spared)
	case e.Clock.Backup && sweep.ExpiresBackups(kind):
		return held("")
	case !sweep.Deletes(kind) && (e.Clock.LeftBy == "" || !sweep.Deletes(settings.ZombieImage)):
		return held("sweep.delete does not name " + string(kind))
	case !Recyclable(e.ID) || sweep.RecycleBin == settings.RecycleBinWaive:
		return held("")
	}
	if lack := e.lacks(RecycleBin); lack.reached() {
		return lack
	}
	tags := e.Tags
	if !e.Final { // the mark may not be on it yet
		tags = MarkTags(e.ID, sweep, e.Now)
		maps.Copy(tags, e.Tags)
	}
	if !slices.ContainsFunc(e.Region.Rules, func(rule resource.RecycleRule) bool { return rule.Kind == e.ID.Kind() && catches(rule, tags) }) {
		return held("no Recycle Bin rule would catch it (sweep.recycle_bin)")
	}
	return held("")
}

// catches reads a rule's tag that has no value narrowly as a match, and widely as an exception.
func catches(rule resource.RecycleRule, tags resource.Tags) bool {
	if slices.ContainsFunc(rule.Except, func(tag resource.Tag) bool {
		value, tagged := tags[tag.Key]
		return tagged && (tag.Value == "" || tag.Value == value)
	}) {
		return false
	}
	return len(rule.Match) == 0 || slices.ContainsFunc(rule.Match, func(tag resource.Tag) bool {
		value, tagged := tags[tag.Key]
		return tagged && tag.Value == value
	})
}
