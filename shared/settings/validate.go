package settings

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/input/typo"
	"github.com/burstguard/burstguard/shared/internal/model/lazy"
)

// maxVolumeGiB is the size of the largest EBS volume.
const maxVolumeGiB = 64 << 10

const maxStepDownAfter = Duration(62 * day)

var documentName = lazy.Regexp(`^(arn:[a-z-]+:ssm:[a-z0-9-]+:\d*:document/)?[A-Za-z0-9_.-]{3,128}$`)

// check has one line for each rule, with the key as the file spells it.
func (s *Settings) check(c *checker) {
	oneOf(c, "mode", &s.Mode, Observe, Approve, Auto)
	checkCeilings(c, "actions", s.Actions)
	oneOf(c, "scope", &s.Scope, ScopeTagged, ScopeAll)
	oneOf(c, "alarms", &s.Alarms, AlarmsManaged, AlarmsExisting, AlarmsFull)
	for _, limit := range slices.Sorted(maps.Keys(s.Thresholds)) {
		path := "thresholds." + string(limit)
		c.require(slices.Contains(AlarmedLimits(), limit), path,
			"not a limit that has an alarm; %s", typo.Choices(limit, AlarmedLimits()))
		c.percentage(path, s.Thresholds[limit])
	}
	checkWindows(c, "windows", s.Windows)
	for i, freeze := range s.Freezes {
		freeze.check(c, item("freezes", i))
	}
	for i := range s.Policies {
		s.Policies[i].check(c, item("policies", i))
	}
	checkTypePatterns(c, "instance_types.allow", s.InstanceTypes.Allow)
	checkTypePatterns(c, "instance_types.deny", s.InstanceTypes.Deny)
	c.require(s.Volumes.GrowToGiB >= 0 && s.Volumes.GrowToGiB <= maxVolumeGiB, "volumes.grow_to_gib",
		"%d is out of range; use 0 (never grow) to %d", s.Volumes.GrowToGiB, maxVolumeGiB)

	atLeast(c, "limits.monthly_usd", s.Limits.MonthlyUSD, 0)
	atLeast(c, "limits.per_change_usd", s.Limits.PerChangeUSD, 0)
	atLeast(c, "limits.min_saving_usd", s.Limits.MinSavingUSD, 0)
	atLeast(c, "limits.concurrent_stops", s.Limits.ConcurrentStops, 0)
	atLeast(c, "limits.changes_per_hour", s.Limits.ChangesPerHour, 0)
	atLeast(c, "limits.deletions_per_day", s.Limits.DeletionsPerDay, 0)
	c.positive("approvals.expire_after", s.Approvals.ExpireAfter)
	oneOf(c, "infrastructure_as_code.resize", &s.Code.Resize, Observe, Approve, Auto)
	for i, tag := range s.Code.TerraformTags {
		c.require(tag != "" && !strings.HasPrefix(tag, "="), item("infrastructure_as_code.terraform_tags", i),
			"names no tag; write KEY or KEY=VALUE")
	}
	checkARNs(c, "rights.target_groups", s.OptIns.TargetGroups, "elasticloadbalancing", "targetgroup/")
	checkARNs(c, "rights.kms_keys", s.OptIns.KMSKeys, "kms", "key/")
	checkARNs(c, "rights.launch_templates", s.OptIns.LaunchTemplates, "ec2", "launch-template/")
	checkARNs(c, "rights.pass_roles", s.OptIns.PassRoles, "iam", "role/")

	s.Notices.checkRoutine(c)
	s.Sweep.check(c)
	c.percentage("quotas.threshold_pct", s.Quotas.ThresholdPct)
	atLeast(c, "quotas.max_factor", s.Quotas.MaxFactor, 1)
	s.Quotas.checkNames(c)
	c.require(s.StepDownAfter > 0 && s.StepDownAfter <= maxStepDownAfter, "step_down_after",
		"%v is out of range; use a duration above zero and up to %v, "+
			"since CloudWatch keeps five-minute data for only 63 days", s.StepDownAfter, maxStepDownAfter)
	checkEvents(c, s.Prewarm)
	s.Budget.check(c)
	s.Spot.check(c)
	s.Channels.check(c)
	s.Commitments.check(c)
	s.checkRoleSizes(c)
}

func (f Freeze) check(c *checker, path string) {
	c.require(!f.From.IsZero() && !f.Until.IsZero(), path,
		"a freeze needs both from and until, as in {from: 2026-12-20, until: 2027-01-04}")
	c.require(f.From.Before(f.Until), path+".until",
		"must be later than from (%s); a date alone means the start of that day, in UTC", f.From.Format(time.RFC3339))
	allowed := f.Allowed()
	for i := range allowed {
		oneOf(c, item(path+".allow", i), &allowed[i], Actions()...)
	}
}

func (p *Policy) check(c *checker, path string) {
	c.require(len(p.Tags) > 0, path+".tags", "a policy needs tags to select resources by, as in tags: {env: prod}")
	_, blankKey := p.Tags[""]
	c.require(!blankKey, path+".tags", "a tag's key is empty; name the tag")
	checkCeilings(c, path+".actions", p.Actions)
	if p.Windows != nil {
		checkWindows(c, path+".windows", *p.Windows)
	}
	if p.Workload != "" {
		oneOf(c, path+".workload", &p.Workload, Service, Batch)
	}
	if p.Page != "" {
		oneOf(c, path+".page", &p.Page, PageThrottled, PageNever)
	}
	if p.MonthlyUSD != nil {
		atLeast(c, path+".monthly_usd", *p.MonthlyUSD, 0)
	}
	if p.RunTime != 0 {
		c.positive(path+".run_time", p.RunTime)
	}
	p.Metric.check(c, path+".metric")
	c.document(path+".veto_document", p.VetoDocument)
	atLeast(c, path+".floor.vcpus", p.Floor.VCPUs, 0)
	atLeast(c, path+".floor.memory_gib", p.Floor.MemoryGiB, 0)
	atLeast(c, path+".floor.iops", p.Floor.IOPS, 0)
	atLeast(c, path+".floor.throughput_mibps", p.Floor.ThroughputMiBps, 0)
}

func (s *Sweep) check(c *checker) {
	oneOf(c, "sweep.mode", &s.Mode, Observe, Approve, Auto)
	for i := range s.Delete {
		oneOf(c, item("sweep.delete", i), &s.Delete[i],
			ZombieVolume, ZombieSnapshot, ZombieImage, ZombieAddress, ZombieInterface, ZombieNATGateway, ZombieInstance)
	}
	c.positive("sweep.grace", s.Grace)
	c.positive("sweep.snapshot_age", s.SnapshotAge)
	c.positive("sweep.backup_retention", s.BackupRetention)
	oneOf(c, "sweep.recycle_bin", &s.RecycleBin, RecycleBinRequire, RecycleBinCreate, RecycleBinWaive)
	c.require(s.IdleWindow >= Duration(day) && s.IdleWindow <= Duration(365*day), "sweep.idle_window",
		"%v is out of range; use 1d to 365d", s.IdleWindow)
	for i, tag := range s.KeepTags {
		c.require(strings.TrimSpace(tag) != "" && !strings.HasPrefix(tag, "="), item("sweep.keep_tags", i),
			"names no tag; write KEY or KEY=VALUE")
	}
	c.require(strings.TrimSpace(s.OwnerTag) != "", "sweep.owner_tag", "names no tag; write a key such as owner")
	atLeast(c, "sweep.jump", s.Jump, 1)
}

func checkCeilings(c *checker, parent string, ceilings map[Action]Mode) {
	for _, action := range slices.Sorted(maps.Keys(ceilings)) {
		path, mode := parent+"."+string(action), ceilings[action]
		c.require(slices.Contains(Actions(), action), path, "not an action; %s", typo.Choices(action, Actions()))
		oneOf(c, path, &mode, modes...)
		if c.respell {
			ceilings[action] = mode
		}
	}
}

func checkWindows(c *checker, path string, windows []Window) {
	for i, window := range windows {
		c.require(window.String() != "", item(path, i), "the window is empty; make it with ParseWindow")
	}
}

// checkTypePatterns refuses a pattern that can match no type, because in a deny list it would fail silently.
func checkTypePatterns(c *checker, path string, patterns []string) {
	for i := range patterns {
		if c.respell {
			patterns[i] = lowerTrimmed(patterns[i])
		}
		c.require(isTypePattern(patterns[i]), item(path, i),
			`%q matches no instance type; write a type such as m5.large or a pattern such as "m5.*"`, patterns[i])
	}
}

// isTypePattern reports whether text is FAMILY.SIZE, or has a wildcard that could make it so.
func isTypePattern(text string) bool {
	if strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789-.*") != "" {
		return false
	}
	family, size, _ := strings.Cut(text, ".")
	return strings.Contains(text, "*") || (family != "" && size != "" && !strings.Contains(size, "."))
}

func checkARNs(c *checker, path string, arns []string, service, kind string) {
	for i, arn := range arns {
		parts := strings.SplitN(arn, ":", 6)
		fits := len(parts) == 6 && parts[0] == "arn" && parts[2] == service && strings.HasPrefix(parts[5], kind)
		c.require(fits, item(path, i),
			"%q is not an ARN of the form arn:PARTITION:%s:REGION:ACCOUNT:%s…", arn, service, kind)
	}
}

// checker keeps the first problem that it is told of.
type checker struct {
	errorf func(path, format string, args ...any) error
	// respell corrects the case of known words in place, rather than refusing them.
	respell bool
	err     error
}

func (c *checker) require(ok bool, path, format string, args ...any) {
	if !ok && c.err == nil {
		c.err = c.errorf(path, format, args...)
	}
}

func (c *checker) percentage(path string, value float64) {
	c.require(value > 0 && value <= 100, path, "%v is out of range; use a percentage above 0 and up to 100", value)
}

// document refuses a wildcard, which would become the right to run any command.
func (c *checker) document(path, name string) {
	c.require(name == "" || documentName().MatchString(name), path,
		"%q is not the name or ARN of one SSM document", name)
}

func (c *checker) positive(path string, value Duration) {
	c.require(value > 0, path, "%v is out of range; use a duration above zero, such as 12h or 14d", value)
}

func atLeast[T int | float64](c *checker, path string, value, least T) {
	inRange := value >= least && !math.IsInf(float64(value), 1)
	c.require(inRange, path, "%v is out of range; use %v or more", value, least)
}

func oneOf[T ~string](c *checker, path string, value *T, allowed ...T) {
	if c.respell && slices.Contains(allowed, lowerTrimmed(*value)) {
		*value = lowerTrimmed(*value)
	}
	if !slices.Contains(allowed, *value) {
		c.require(false, path, "%.60q is not a choice; %s", *value, typo.Choices(*value, allowed))
	}
}

func lowerTrimmed[T ~string](word T) T { return T(strings.ToLower(strings.TrimSpace(string(word)))) }

func item(list string, index int) string { return fmt.Sprintf("%s[%d]", list, index) }
