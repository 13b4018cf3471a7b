package selftest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/input/trigger"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/settings"
)

// firstAid orders nothing. A T3 in standard mode starts with no credits, so the load is throttled at once, and the
// stack has to find that out by itself.
func firstAid(t *task) error {
	id, err := t.launch(machine{kind: smallType, busyCPUs: 2, tags: t.enrolled(), volumeTags: t.kept()})
	if err != nil {
		return err
	}
	var opened casefile.ID
	err = t.await("the stack to notice the throttling", func() (_ bool, err error) {
		opened, err = t.caseOf(id, settings.Unlimited)
		return opened != "", err
	})
	if err != nil {
		return err
	}
	if err := t.awaitLanding(opened); err != nil {
		return err
	}
	return t.await("EC2 to report unlimited credits", func() (bool, error) {
		modes, err := t.ec2.CreditModes(t.ctx, id)
		return modes[id] == resource.Unlimited, err
	})
}

func rollback(t *task) error {
	id, err := t.launch(machine{kind: smallType, failsOn: largerType, tags: t.enrolled(), volumeTags: t.kept()})
	if err != nil {
		return err
	}
	target := json.RawMessage(strconv.Quote(string(largerType)))
	opened, err := t.open(trigger.DetailRemediate, detail{Resource: id, Target: target})
	if err != nil {
		return err
	}
	resized := false
	c, err := t.follow(opened, "the resize and its rollback", func(*casefile.Case) bool {
		resized = resized || t.runsAs(id, largerType)
		return false
	})
	switch {
	case resized:
		t.settle(typeConditionKey, Held, "the stack changed a type under a right that demands the key")
	case c != nil && denied(c, "ec2:ModifyInstanceAttribute"):
		t.settle(typeConditionKey, Failed, "the change was denied, unless by a policy of your own: %s", c.Reason)
	}
	switch {
	case err != nil:
		return err
	case c.State != casefile.RolledBack:
		return unexpected(c)
	case !resized:
		return fmt.Errorf("the instance never ran as a %s: %w", largerType, unexpected(c))
	}
	err = t.await("the instance to run on its old type", func() (bool, error) { return t.runsAs(id, smallType), nil })
	if err != nil {
		return err
	}
	return t.awaitHealthy(id)
}

// runsAs is for polling, so a failed read counts as a no.
func (t *task) runsAs(id resource.ID, kind resource.TypeName) bool {
	found, err := t.ec2.Instances(t.ctx, id)
	return err == nil && len(found) == 1 && found[0].Type == kind && found[0].State == resource.Running
}

// volumeChangesPerDay is how many EBS is assumed to take.
const volumeChangesPerDay = 4

func changeVolume(t *task) error {
	host, err := t.launch(machine{kind: smallType, tags: t.enrolled(), volumeTags: t.enrolled()})
	if err != nil {
		return err
	}
	id, err := t.rootVolume(host)
	if err != nil {
		return err
	}
	if err := t.order(id, `"gp3"`); err != nil {
		return err
	}
	var spec resource.VolumeSpec
	err = t.await("EC2 to report gp3", func() (bool, error) {
		volumes, err := t.ec2.Volumes(t.ctx, id)
		if len(volumes) == 1 {
			spec = volumes[0].Spec
		}
		return spec.Type == resource.GP3, err
	})
	if err != nil {
		return err
	}
	// The stack has done its part, so a slow volume only leaves the assumption open.
	err = t.exhaustChanges(id, spec)
	if errors.Is(err, errDeadline) {
		t.settle(fifthVolumeChange, NotSettled, "needs longer, since each change optimizes first: %v", err)
		return nil
	}
	return err
}

// exhaustChanges follows the stack's change with its own, each of one more MiB/s, until EC2 refuses.
func (t *task) exhaustChanges(id resource.ID, spec resource.VolumeSpec) error {
	for nth := 2; nth <= volumeChangesPerDay+1; nth++ {
		spec.Throughput++
		var refusal error
		err := t.await(fmt.Sprintf("the volume to take change %d", nth), func() (bool, error) {
			last, err := t.ec2.Modification(t.ctx, id)
			if err != nil || last.UnderWay() {
				return false, err
			}
			_, refusal = t.ec2.ModifyVolume(t.ctx, id, spec)
			return !awserr.HasCode(refusal, "IncorrectModificationState"), nil // if so, the read was stale
		})
		switch {
		case err != nil:
			return err
		case refusal == nil:
			continue
		case awserr.HasCode(refusal, "VolumeModificationRateExceeded"), awserr.Classify(refusal) == awserr.Rejected:
			asAssumed := nth > volumeChangesPerDay && awserr.HasCode(refusal, "VolumeModificationRateExceeded")
			t.judge(fifthVolumeChange, asAssumed, "change %d was refused with %s", nth, awserr.Cause(refusal))
			return nil
		}
		return fmt.Errorf("changing the volume: %w", refusal)
	}
	t.settle(fifthVolumeChange, Failed, "EC2 took a fifth change")
	return nil
}

func takeReadings(t *task) error {
	id, err := t.launch(machine{kind: smallType, public: true, tags: t.kept(), volumeTags: t.kept()})
	if err != nil {
		return err
	}
	volume, err := t.rootVolume(id)
	if err != nil {
		return err
	}
	return errors.Join(t.readAddress(id), t.filterByVolume(id, volume), t.timeMetrics(id))
}

func (t *task) readAddress(id resource.ID) error {
	input := &ec2.DescribeInstancesInput{InstanceIds: []string{string(id)}}
	reply, err := t.assets.Lists.DescribeInstances(t.ctx, input)
	if err != nil {
		return fmt.Errorf("reading the address: %w", err)
	}
	t.settle(addressOwner, NotSettled, "the instance was given no public address")
	for _, reservation := range reply.Reservations {
		for _, instance := range reservation.Instances {
			for _, nic := range instance.NetworkInterfaces {
				if nic.Association != nil {
					owner := aws.ToString(nic.Association.IpOwnerId)
					t.judge(addressOwner, owner == ec2api.AwsOwnedAddress, "the address has the owner %s", owner)
				}
			}
		}
	}
	return nil
}

// filterByVolume runs while the other steps have instances, so it would also see a filter that is ignored.
func (t *task) filterByVolume(instance, volume resource.ID) error {
	found, err := t.ec2.InstancesWith(t.ctx, volume)
	switch {
	case err == nil:
		exact := len(found) == 1 && found[0].ID == instance
		t.judge(volumeFilter, exact, "the filter gave %s", report.Count(len(found), "instance"))
	case awserr.Classify(err) == awserr.Rejected:
		t.settle(volumeFilter, Failed, "the filter was refused with %s", awserr.Cause(err))
	default:
		return err
	}
	return nil
}

const (
	metricPeriod  = 5 * time.Minute
	assumedDelay  = 10 * time.Minute
	periodsToTime = 3
)

// timeMetrics measures from the end of each period until its datapoints can be read.
func (t *task) timeMetrics(id resource.ID) error {
	probes := []resource.Probe{
		{Resource: id, Metric: resource.CPUUtilization}, {Resource: id, Metric: resource.CreditBalance},
	}
	from, longest := t.Now().Truncate(metricPeriod), time.Duration(0)
	for range periodsToTime {
		from = from.Add(metricPeriod)
		until, arrived := from.Add(metricPeriod), false
		err := t.await("a five-minute datapoint", func() (bool, error) {
			if t.Now().Before(until) {
				return false, nil
			}
			series, err := t.metrics.Read(t.ctx, probes, from, until, metricPeriod)
			arrived = !slices.ContainsFunc(series, func(s resource.Series) bool { return len(s.Values) == 0 })
			return arrived || t.Now().Sub(until) > assumedDelay, err
		})
		if err != nil {
			return err
		}
		if !arrived {
			t.settle(metricDelay, Failed, "a datapoint was still missing %s after its period",
				resource.Span(assumedDelay))
			return nil
		}
		longest = max(longest, t.Now().Sub(until))
	}
	if longest > assumedDelay+pollEvery {
		t.settle(metricDelay, NotSettled, "the reads were too far apart to time it")
		return nil
	}
	t.settle(metricDelay, Held, "%d periods each arrived within %s of their end",
		periodsToTime, longest.Round(time.Second))
	return nil
}
