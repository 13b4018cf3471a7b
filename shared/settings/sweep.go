package settings

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/input/typo"
)

// The tags that a sweep writes beside its mark.
const (
	// TagBackupOf names the volume or instance that a backup was made of.
	TagBackupOf = "burstguard:backup-of"
	// TagBlueprint starts the keys of the tags that tell restore how the original was set up.
	TagBlueprint = "burstguard:blueprint"
	// TagRecycle, with the value true, is what the stack's own Recycle Bin rules match.
	TagRecycle = "burstguard:recycle"
	Recycled   = "true"
)

// Deletes reports whether resources of a kind may be deleted at all.
func (s Sweep) Deletes(kind ZombieKind) bool {
	return s.Mode.Changes() && slices.Contains(s.Delete, kind)
}

// Keeps names the tag that bars a resource from sweeps, if it has one. Spelling is forgiven, since doubt means keep.
func (s Sweep) Keeps(tags map[string]string) (string, bool) {
	var keep, off bool
	for key, value := range tags {
		meant := strings.TrimSpace(key)
		if own, slip := typo.Of(meant, TagKeep, TagMode); slip {
			meant = own
		}
		keep = keep || meant == TagKeep
		off = off || (meant == TagMode && strings.EqualFold(strings.TrimSpace(value), string(Off)))
	}
	switch {
	case keep:
		return TagKeep, true
	case off:
		return TagMode + "=" + string(Off), true
	}
	for i, pattern := range s.KeepTags {
		if tagged(s.KeepTags[i:i+1], tags) {
			return pattern + " (sweep.keep_tags)", true
		}
	}
	return "", false
}

// OwnRecycleRules lists the kinds for which the stack creates a Recycle Bin rule.
func (s Sweep) OwnRecycleRules() []ZombieKind {
	switch {
	case s.RecycleBin != RecycleBinCreate:
		return nil
	case s.Deletes(ZombieImage):
		return []ZombieKind{ZombieSnapshot, ZombieImage}
	case s.Deletes(ZombieSnapshot):
		return []ZombieKind{ZombieSnapshot}
	}
	return nil
}

// RecycleDays is the backup retention as a Recycle Bin rule can state it.
func (s Sweep) RecycleDays() int { return min(int((time.Duration(s.BackupRetention)+day-1)/day), 365) }

var (
	zombieReads = []string{
		"autoscaling:DescribeLaunchConfigurations", "cloudformation:ListStacks",
		"ec2:DescribeAddresses", "ec2:DescribeAddressesAttribute", "ec2:DescribeImages", "ec2:DescribeLaunchTemplates",
		"ec2:DescribeLaunchTemplateVersions", "ec2:DescribeLockedSnapshots", "ec2:DescribeNatGateways",
		"ec2:DescribeNetworkInterfaces", "ec2:DescribeRouteTables", "ec2:DescribeSnapshots",
		"elasticloadbalancing:DescribeLoadBalancers", "elasticloadbalancing:DescribeTags",
		"elasticloadbalancing:DescribeTargetGroups", "elasticloadbalancing:DescribeTargetHealth",
		"rbin:GetRule", "rbin:ListRules", "route53:ListHostedZones", "route53:ListResourceRecordSets",
	}
	recheckReads = []string{
		"ec2:DescribeImageAttribute", "ec2:DescribeInstanceAttribute", "ec2:DescribeSnapshotAttribute",
		"elasticloadbalancing:DescribeTargetGroupAttributes",
	}
	// EC2 makes these calls as the caller when it looks for an image's references.
	imageReferenceReads = []string{
		"imagebuilder:GetContainerRecipe", "imagebuilder:ListContainerRecipes", "imagebuilder:ListImageRecipes",
		"ssm:DescribeParameters", "ssm:GetParameters",
	}
)

// deletions has each kind's name in an ARN, and the action that deletes it.
var deletions = []struct {
	kind             ZombieKind
	sid, arn, action string
}{
	{ZombieVolume, "DeleteVolumes", "volume", "ec2:DeleteVolume"},
	{ZombieSnapshot, "DeleteSnapshots", "snapshot", "ec2:DeleteSnapshot"},
	{ZombieImage, "DeleteImages", "image", "ec2:DeregisterImage"},
	{ZombieAddress, "DeleteAddresses", "elastic-ip", "ec2:ReleaseAddress"},
	{ZombieInterface, "DeleteInterfaces", "network-interface", "ec2:DeleteNetworkInterface"},
	{ZombieNATGateway, "DeleteGateways", "natgateway", "ec2:DeleteNatGateway"},
	{ZombieInstance, "DeleteInstances", "instance", "ec2:TerminateInstances"},
}

// anyOfType is the ARN of all resources of a type. Those of snapshots and images have no account.
func anyOfType(stack Stack, resourceType string) []string {
	if resourceType == "snapshot" || resourceType == "image" {
		stack.Account = ""
	}
	return stack.arns("ec2", resourceType+"/*")
}

// reaches adds to Deletes the snapshots that a deleted image leaves behind.
func (s Sweep) reaches(kind ZombieKind) bool {
	return s.Deletes(kind) || (kind == ZombieSnapshot && s.Deletes(ZombieImage))
}

// markRights can unmark every kind, so that taking one off the list leaves no marks behind.
func (s *Settings) markRights(stack Stack) []Statement {
	if !s.Sweep.Mode.Changes() {
		return nil
	}
	var named, all []string
	for _, d := range deletions {
		all = append(all, anyOfType(stack, d.arn)...)
		if s.Sweep.reaches(d.kind) {
			named = append(named, anyOfType(stack, d.arn)...)
		}
	}
	marks := onlyTags(TagDeleteAfter, TagRecycle)
	return append(optedIn([]Statement{
		allow("Mark", named, "ec2:CreateTags").when(marks...),
		allow("Unmark", all, "ec2:DeleteTags").when(marks...),
	}), s.Sweep.denials("ec2:CreateTags")...)
}

func (s *Settings) cleanupRights(stack Stack) []Statement {
	sweep := s.Sweep
	if !sweep.Mode.Changes() {
		return nil
	}
	marked := []Condition{present("aws:ResourceTag/" + TagDeleteAfter)}
	ours := append([]Condition{present("aws:ResourceTag/" + TagBackupOf)}, marked...)
	var rights []Statement
	var denied []string
	grant := func(sid, action string, resources []string, conditions []Condition) {
		rights = append(rights, allow(sid, resources, action).when(conditions...))
		if !slices.Contains(denied, action) {
			denied = append(denied, action)
		}
	}
	for _, d := range deletions {
		switch {
		case sweep.reaches(d.kind):
			grant(d.sid, d.action, anyOfType(stack, d.arn), marked)
		case sweep.ExpiresBackups(d.kind):
			grant(d.sid, d.action, anyOfType(stack, d.arn), ours)
		}
	}
	// A backup is authorised twice: on its source by the mark, and on what it creates by the request's tags.
	backup := []Condition{
		present("aws:RequestTag/" + TagBackupOf),
		{Null, "aws:RequestTag/" + TagMode, []string{"true"}},
	}
	var creates, created []string
	if sweep.Deletes(ZombieVolume) {
		creates, created = []string{"CreateSnapshot"}, anyOfType(stack, "snapshot")
		grant("BackUpVolumes", "ec2:CreateSnapshot", anyOfType(stack, "volume"), marked)
		grant("CreateSnapshots", "ec2:CreateSnapshot", created, backup)
	}
	if sweep.Deletes(ZombieInstance) {
		creates = append(creates, "CreateImage")
		created = slices.Concat(anyOfType(stack, "snapshot"), anyOfType(stack, "image"))
		grant("StopInstances", "ec2:StopInstances", anyOfType(stack, "instance"), marked)
		grant("BackUpInstances", "ec2:CreateImage", anyOfType(stack, "instance"), marked)
		grant("CreateImages", "ec2:CreateImage", created, backup)
	}
	if len(creates) > 0 {
		onCreation := append([]Condition{equals("ec2:CreateAction", creates...)}, backup...)
		rights = append(rights, allow("TagBackups", created, "ec2:CreateTags").when(onCreation...))
	}
	if sweep.Deletes(ZombieImage) {
		rights = append(rights,
			allow("FindImageReferences", anyResource(), "ec2:DescribeImageReferences"),
			// Without its condition, this would let the function read every parameter's value.
			allow("ReadThroughEC2", anyResource(), imageReferenceReads...).
				when(Condition{AnyValueEquals, "aws:CalledVia", []string{"ec2-images.amazonaws.com"}}))
	}
	if len(denied) == 0 {
		return nil
	}
	return append(rights, sweep.denials(denied...)...)
}

// ExpiresBackups reports whether the settings lead to backups of that kind, and so allow deleting them.
func (s Sweep) ExpiresBackups(kind ZombieKind) bool {
	if kind == ZombieSnapshot {
		return s.Deletes(ZombieVolume) || s.Deletes(ZombieInstance)
	}
	return kind == ZombieImage && s.Deletes(ZombieInstance)
}

// denials deny the actions on whatever has a keep tag. Keep tags with a wildcard are left to the code.
func (s Sweep) denials(actions ...string) []Statement {
	deny := func(sid string, condition Condition) Statement {
		return Statement{Sid: sid, Deny: true, Actions: actions, Resources: anyResource()}.when(condition)
	}
	rights := []Statement{
		deny("NeverKept", present("aws:ResourceTag/"+TagKeep)),
		deny("NeverOff", equals("aws:ResourceTag/"+TagMode, string(Off))),
	}
	for i, pattern := range s.KeepTags {
		key, value, valued := strings.Cut(pattern, "=")
		condition := present("aws:ResourceTag/" + key)
		if valued {
			condition = equals(condition.Key, value)
		}
		if !strings.Contains(pattern, "*") {
			rights = append(rights, deny(fmt.Sprint("NeverKept", i+1), condition))
		}
	}
	return rights
}
