package emulator

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/tool/admin"
	"github.com/burstguard/burstguard/shared/internal/tool/selftest"
)

// selftestSite deploys the plan's settings, and fills in what moto lacks.
func (a *account) selftestSite(o selftest.Options) (*localStack, selftest.Site) {
	local := a.deployLocally(selftest.NewPlan(o).Settings)
	local.fillSelftestGaps()
	local.patrol()
	return local, selftest.Site{
		Stack: stack, AWS: connect.Source{Config: a.config}, Ledger: local.ledger, Admin: admin.Connect(a.config),
		Now: local.now, Tell: a.t.Logf,
		Sleep: func(ctx context.Context, d time.Duration) error { return local.sleep(ctx, max(d, time.Minute)) },
	}
}

// throttle gives a step's instance the metrics and the alarm of one that has just run out of credits.
func (s *localStack) throttle(step string) {
	described, err := s.ec2.DescribeInstances(s.t.Context(), &ec2.DescribeInstancesInput{
		Filters: []types.Filter{{Name: new("tag:" + selftest.TagStep), Values: []string{step}}},
	})
	check(s.t, err)
	id := *described.Reservations[0].Instances[0].InstanceId
	for name, value := range map[string]float64{"CPUUtilization": 10, "CPUCreditUsage": 1, "CPUCreditBalance": 0} {
		s.report(instanceMetric(id, name), time.Hour, period, steady(value))
	}
	s.enqueue(alarmEvent(instanceMetric(id, "CPUCreditBalance")))
}

func TestSelftestOnTheWire(t *testing.T) {
	a := emptyAccount(t)
	options := selftest.Options{Databases: true, FileSystems: true, Quotas: true}
	local, site := a.selftestSite(options)
	site.Tell = func(format string, args ...any) {
		t.Logf(format, args...)
		if strings.Contains(fmt.Sprintf(format, args...), "notice the throttling") {
			local.throttle("first-aid")
		}
	}
	ready, err := site.Check(t.Context(), options)
	check(t, err)
	report, left := site.Run(t.Context(), ready, selftest.NewRunID())
	// The verdicts are about moto, so only the steps count.
	for _, step := range report.Steps {
		if step.Result != selftest.StepPassed {
			t.Errorf("%+v", step)
		}
	}
	if len(left) > 0 || report.CleanupError != "" {
		t.Errorf("the cleanup left %+v: %s", left, report.CleanupError)
	}
	a.wantEC2Empty()
}

// wantEC2Empty asks moto itself, and goes by no tag.
func (a *account) wantEC2Empty() {
	ctx, own := a.t.Context(), []string{"self"}
	instances, err := a.ec2.DescribeInstances(ctx, &ec2.DescribeInstancesInput{Filters: []types.Filter{
		{Name: new("instance-state-name"), Values: []string{"pending", "running", "stopping", "stopped"}},
	}})
	check(a.t, err)
	volumes, err := a.ec2.DescribeVolumes(ctx, &ec2.DescribeVolumesInput{})
	check(a.t, err)
	snapshots, err := a.ec2.DescribeSnapshots(ctx, &ec2.DescribeSnapshotsInput{OwnerIds: own})
	check(a.t, err)
	images, err := a.ec2.DescribeImages(ctx, &ec2.DescribeImagesInput{Owners: own})
	check(a.t, err)
	templates, err := a.ec2.DescribeLaunchTemplates(ctx, &ec2.DescribeLaunchTemplatesInput{})
	check(a.t, err)
	for kind, count := range map[string]int{
		"instances": len(instances.Reservations), "volumes": len(volumes.Volumes), "images": len(images.Images),
		"snapshots": len(snapshots.Snapshots), "templates": len(templates.LaunchTemplates),
	} {
		if count > 0 {
			a.t.Errorf("moto still has %d %s", count, kind)
		}
	}
}

func TestSelftestRefusesAnInstanceInAnotherRegion(t *testing.T) {
	a := emptyAccount(t)
	_, site := a.selftestSite(selftest.Options{})
	_, err := a.ec2.RunInstances(t.Context(), &ec2.RunInstancesInput{
		ImageId: new("ami-0a1b2c3d4e5f60001"), InstanceType: types.InstanceTypeT3Micro,
		MinCount: new(int32(1)), MaxCount: new(int32(1)),
	}, func(o *ec2.Options) { o.Region = "eu-west-1" })
	check(t, err)
	_, err = site.Check(t.Context(), selftest.Options{})
	if !strings.Contains(fmt.Sprint(err), "in eu-west-1 it holds") {
		t.Errorf("got %v", err)
	}
}
