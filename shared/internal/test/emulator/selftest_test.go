package emulator

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/tool/admin"
	"github.com/burstguard/burstguard/shared/internal/tool/selftest"
	"github.com/burstguard/burstguard/shared/settings"
)

// selftestSite deploys the plan's settings, and fills in what moto lacks.
func (a *account) selftestSite(o selftest.Options) (*localStack, selftest.Site) {
	p := a.proxy
	// moto takes a second to set each region up.
	p.fill("ec2:DescribeRegions", func(c call) (reply, error) {
		return ec2Reply(c, "<regionInfo><item><regionName>eu-west-1</regionName></item></regionInfo>")
	})
	p.fill("rbin:", canned(http.StatusOK, `{"Rules":[]}`))
	p.fill("servicequotas:GetServiceQuota", canned(http.StatusOK, `{"Quota":{"Value":64,"Adjustable":true}}`))
	p.fill("servicequotas:GetAWSDefaultServiceQuota", canned(http.StatusOK, `{"Quota":{"Value":5}}`))
	p.fill("servicequotas:ListRequestedServiceQuotaChangeHistory", canned(http.StatusOK, `{}`))
	p.fill("servicequotas:ListRequestedServiceQuotaChangeHistoryByQuota", canned(http.StatusOK, `{}`))
	p.fill("servicequotas:RequestServiceQuotaIncrease",
		canned(http.StatusOK, `{"RequestedQuota":{"Id":"emulator","Status":"PENDING","DesiredValue":65}}`))
	p.fill("rds:DescribePendingMaintenanceActions", emptyRDSList)
	p.fill("ec2:DescribeInstanceStatus", p.impairing("t3.small"))
	p.pretendVersions()
	local := a.deployLocally(selftest.NewPlan(o).Settings)
	return local, selftest.Site{
		Stack: stack, AWS: connect.Source{Config: a.config}, Ledger: local.ledger, Admin: admin.Connect(a.config),
		Now: local.now, Tell: a.t.Logf,
		Sleep: func(ctx context.Context, d time.Duration) error { return local.sleep(ctx, max(d, time.Minute)) },
	}
}

// impairing fails the status checks of one type, as the self-test's boot script does.
func (p *proxy) impairing(kind string) fillIn {
	return func(c call) (reply, error) {
		lookup := c
		lookup.body = []byte(url.Values{
			"Action": {"DescribeInstances"}, "Version": c.form["Version"], "InstanceId.1": c.form["InstanceId.1"],
		}.Encode())
		instance, err := p.forward(lookup)
		if err != nil {
			return instance, err
		}
		answer, err := p.forward(c)
		if bytes.Contains(instance.body, []byte(">"+kind+"<")) {
			answer.body = []byte(strings.NewReplacer(">ok<", ">impaired<", ">passed<", ">failed<").Replace(string(answer.body)))
		}
		return answer, err
	}
}

// pretendVersions keeps the version that the self-test adds and deletes from moto, which cannot delete one.
func (p *proxy) pretendVersions() {
	var second string // the template that has it
	p.fill("ec2:CreateLaunchTemplateVersion", func(c call) (reply, error) {
		if c.caller == functionName(settings.GroupFunction) {
			return p.forward(c)
		}
		second = c.form.Get("LaunchTemplateId")
		return ec2Reply(c, "")
	})
	p.fill("ec2:DeleteLaunchTemplateVersions", func(c call) (reply, error) {
		second = ""
		return ec2Reply(c, "")
	})
	p.fill("ec2:DescribeLaunchTemplateVersions", func(c call) (reply, error) {
		answer, err := p.forward(c)
		if second != "" && second == c.form.Get("LaunchTemplateId") {
			answer.body = bytes.ReplaceAll(answer.body, []byte("<versionNumber>1<"), []byte("<versionNumber>2<"))
		}
		return answer, err
	})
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
	for _, f := range report.Assumptions {
		if !strings.HasPrefix(f.Reason, "needs") {
			t.Log(f)
		}
	}
	t.Error(report.Steps, left, report.CleanupError)
}

func TestSelftestRefusesAnInstanceInAnotherRegion(t *testing.T) {
	a := emptyAccount(t)
	_, site := a.selftestSite(selftest.Options{})
	_, err := a.ec2.RunInstances(t.Context(), &ec2.RunInstancesInput{
		ImageId: new("ami-0a1b2c3d4e5f60001"), InstanceType: types.InstanceTypeT3Micro,
		MinCount: new(int32(1)), MaxCount: new(int32(1)),
	}, func(o *ec2.Options) { o.Region = "eu-west-1" })
	check(t, err)
	if _, err := site.Check(t.Context(), selftest.Options{}); !strings.Contains(fmt.Sprint(err), "in eu-west-1 it holds") {
		t.Errorf("got %v", err)
	}
}
