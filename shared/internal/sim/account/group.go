package account

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/physics"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

const (
	gracePeriod      = 5 * time.Minute
	launchRetryAfter = 15 * time.Minute
)

type group struct {
	spec      scenario.Group
	createdAt time.Time
	source    launchSource
	// override is the type of a mixed instances policy.
	override   resource.TypeName
	slots      []*slot
	activities []types.Activity
	refreshes  []*refresh
}

// launchSource is a template and a number, $Latest or $Default.
type launchSource struct {
	template *template
	version  string
}

// slot is one unit of a group's capacity. Its load passes from each member to the next.
type slot struct {
	// founder is the scenario's instance that first filled the slot. loads has the specifications of its volumes, by
	// device name.
	founder *instance
	loads   map[string]*scenario.Volume
	// incoming is a refresh's replacement for member.
	member, incoming *instance
	balancers        []*targetGroup
	retryAt          time.Time
}

func (s launchSource) current() *version {
	if number, err := strconv.Atoi(s.version); err == nil { // a group stays pinned to a version that is deleted
		return s.template.versions[number-1]
	}
	v, _ := s.template.find(s.version)
	return v
}

func (s launchSource) unpinned() bool {
	return s.version == versionLatest || s.version == versionDefault
}

func (g *group) id() resource.ID { return resource.GroupID(g.spec.Name) }

func groupARN(name string) string {
	return Stack.ARN("autoscaling", "autoScalingGroup:01234567-89ab-cdef-0123-456789abcdef:autoScalingGroupName/"+name)
}

func (a *Account) findGroup(name string) *group {
	for _, g := range a.scalingGroups {
		if g.spec.Name == name {
			return g
		}
	}
	return nil
}

func (g *group) members() []*instance {
	var members []*instance
	for _, s := range g.slots {
		for _, in := range []*instance{s.member, s.incoming} {
			if in != nil && !in.state.Gone() {
				members = append(members, in)
			}
		}
	}
	return members
}

// joinGroup makes one of the scenario's own instances a member of the group that it names, if any.
func (a *Account) joinGroup(in *instance) {
	if in.spec.Group == "" {
		return
	}
	g := a.findGroup(in.spec.Group)
	if g == nil {
		g = a.addGroup(in)
	}
	s := &slot{founder: in, member: in, loads: map[string]*scenario.Volume{}}
	for _, v := range in.volumes {
		s.loads[v.device] = v.spec
	}
	for _, r := range in.registrations {
		s.balancers = append(s.balancers, r.group)
	}
	g.slots = append(g.slots, s)
	a.addMember(g, in, g.source.current())
}

func (a *Account) addGroup(first *instance) *group {
	g := &group{spec: scenario.Group{Name: first.spec.Group}, createdAt: first.launchedAt}
	sameName := func(spec scenario.Group) bool { return spec.Name == g.spec.Name }
	if i := slices.IndexFunc(a.scenario.Groups, sameName); i >= 0 {
		g.spec = a.scenario.Groups[i]
	}
	g.source = launchSource{a.ensureTemplate(&g.spec, first), versionLatest}
	switch g.spec.Follows {
	case scenario.FollowsDefault:
		g.source.version = versionDefault
	case scenario.FollowsPinned:
		g.source.version = "1"
	}
	if g.spec.MixedInstances {
		g.override = first.kind.Name
	}
	a.scalingGroups = append(a.scalingGroups, g)
	a.tagsByID[g.id()] = tagsOr(g.spec.Tags, modeTagOf(first))
	return g
}

func (a *Account) addMember(g *group, in *instance, from *version) {
	in.group, in.launchedFrom = g, from
	if id := from.template.id; id != "" {
		in.tags["aws:ec2launchtemplate:id"] = string(id)
		in.tags["aws:ec2launchtemplate:version"] = strconv.Itoa(from.number)
	}
	a.recordActivity(g, in.launchedAt, "Launching a new EC2 instance: "+string(in.id), nil)
}

func (a *Account) recordActivity(g *group, at time.Time, description string, failure error) {
	cause := "At " + at.Format(time.RFC3339) + " the group acted to keep its desired capacity and configuration."
	activity := types.Activity{
		ActivityId:           new(fmt.Sprintf("00000000-0000-0000-0000-%012x", len(g.activities)+1)),
		AutoScalingGroupName: new(g.spec.Name),
		AutoScalingGroupARN:  new(groupARN(g.spec.Name)),
		Description:          &description,
		StartTime:            &at,
		EndTime:              &at,
		Cause:                &cause,
		StatusCode:           types.ScalingActivityStatusCodeSuccessful,
		Progress:             int32Of(100),
	}
	if failure != nil {
		activity.StatusCode, activity.StatusMessage = types.ScalingActivityStatusCodeFailed, new(failure.Error())
	}
	g.activities = append(g.activities, activity)
}

// stepGroup replaces the members that are gone, stopped or impaired, and moves a refresh on.
func (a *Account) stepGroup(g *group) {
	for _, s := range g.slots {
		in := s.member
		if check := a.failedCheck(g, s); check != "" {
			a.terminate(in)
			a.explainLastActivity(g, check)
		}
		if in.state.Gone() && s.incoming == nil && !a.now.Before(s.retryAt) {
			if next, err := a.launchMember(g, s, g.source.current()); err == nil {
				s.member = next
			} else {
				s.retryAt = a.now.Add(launchRetryAfter)
			}
		}
	}
	if r := g.activeRefresh(); r != nil {
		a.stepRefresh(g, r)
	}
}

// failedCheck names, in Auto Scaling's words, the health check for which the group replaces a slot's member now.
// It is empty if the member stays.
func (a *Account) failedCheck(g *group, s *slot) string {
	in := s.member
	switch inState := a.now.Sub(in.stateSince); {
	case slices.Contains(g.spec.Standby, in.id):
	case in.state == resource.Stopped && inState >= healthCheckLag:
		return "an EC2 health check indicating it has been terminated or stopped"
	case in.state != resource.Running || inState < gracePeriod:
	case in.impaired():
		return "an EC2 instance status checks failure"
	case len(s.balancers) > 0 && !g.spec.IgnoresTargetHealth && !in.serves():
		return "an ELB system health check failure"
	}
	return ""
}

func (a *Account) explainLastActivity(g *group, check string) {
	now := a.now.Format(time.RFC3339)
	cause := fmt.Sprintf("At %s an instance was taken out of service in response to %s.", now, check)
	g.activities[len(g.activities)-1].Cause = &cause
}

// whyNotLaunch is what a trial launch finds. Quotas and capacity show only in a real one.
func (a *Account) whyNotLaunch(g *group, from *version) (resource.InstanceType, error) {
	name := cmp.Or(g.override, resource.TypeName(from.data.InstanceType))
	kind, known := a.market.Find(name)
	switch {
	case from.deleted:
		return kind, refuse(codeInvalidValue, "The launch template version %d does not exist.", from.number)
	case !known || from.data.ImageId == nil:
		return kind, refuse(codeInvalidValue, "The launch template needs an image and a valid instance type, not '%s'.",
			name)
	case !slices.Contains(kind.Architectures, g.slots[0].founder.architecture()):
		return kind, refuse(codeInvalidValue,
			"The architecture of the instance type '%s' does not match that of the AMI.", name)
	case a.scenario.NotOffered.Match(name):
		return kind, refuse("Unsupported",
			"Your requested instance type (%s) is not supported in your requested Availability Zone (%s).", name, Zone)
	}
	for _, mapping := range from.data.BlockDeviceMappings {
		if refusal := physics.CheckSpec(volumeOf(mapping).Spec()); refusal != nil {
			return kind, refuse(codeInvalidValue, "%s", refusal.Reason)
		}
	}
	return kind, nil
}

func (a *Account) launchMember(g *group, s *slot, from *version) (*instance, error) {
	kind, err := a.whyNotLaunch(g, from)
	if err == nil {
		err = from.whyNotOnType(kind)
	}
	if err == nil {
		err = a.whyNoVCPUs(kind)
	}
	if err == nil && g.spec.NoCapacityFor.Match(kind.Name) {
		err = refuse("InsufficientInstanceCapacity", "There is not enough %s capacity in %s.", kind.Name, Zone)
	}
	if err != nil {
		a.recordActivity(g, a.now, "Launching a new EC2 instance.  Status Reason: "+err.Error(), err)
		a.emitFailedLaunch(g, err)
		return nil, err
	}
	// It keeps the founder's type in its specification, since that is what the load is a percentage of.
	spec := *s.founder.spec
	spec.ID = a.newResourceID("i")
	spec.State = resource.Stopped
	spec.CreditMode = from.creditMode()
	spec.CreditBalance, spec.CreditSurplus = nil, 0
	spec.EBSIOBalance = nil
	spec.EBSByteBalance = nil
	spec.Tags = from.tagsFor(ec2types.ResourceTypeInstance)
	maps.Copy(spec.Tags, a.tagsByID[g.id()])
	in := a.addInstance(&spec)
	in.launchedAt = a.now
	in.stateSince = a.now
	in.ena = true
	in.ebsOptimized = kind.EBSOptimized == resource.Default
	a.applyType(in, kind)
	a.addMember(g, in, from)
	for _, mapping := range from.data.BlockDeviceMappings {
		load := s.loads[aws.ToString(mapping.DeviceName)]
		a.launchVolume(in, mapping, load, from.tagsFor(ec2types.ResourceTypeVolume))
	}
	for _, balancer := range s.balancers {
		in.register(balancer, balancer.port, a.now)
	}
	a.boot(in, "")
	return in, nil
}

func (a *Account) launchVolume(
	in *instance, mapping ec2types.LaunchTemplateBlockDeviceMapping, like *scenario.Volume, tags resource.Tags,
) {
	if mapping.Ebs == nil {
		return
	}
	spec := volumeOf(mapping)
	spec.ID = a.newResourceID("vol")
	spec.AttachedTo = in.id
	spec.Tags = tags
	if like != nil {
		spec.Load, spec.OptimizeFor = like.Load, like.OptimizeFor
	}
	if k := a.findKey(aws.ToString(mapping.Ebs.KmsKeyId)); k != nil {
		spec.KMSKey = k.name
	}
	v := a.addVolume(spec)
	v.createdAt, v.device = a.now, aws.ToString(mapping.DeviceName)
	a.saveForStaleReads(v.id, a.now)
}

// newResourceID has a counter of its own, so that ids do not depend on how many calls were made.
func (a *Account) newResourceID(prefix string) resource.ID {
	a.launched++
	return resource.ID(fmt.Sprintf("%s-0fee%013x", prefix, a.launched))
}
