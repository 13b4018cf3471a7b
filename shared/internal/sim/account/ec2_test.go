package account_test

import (
	"math"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/settings"
)

func TestResize(t *testing.T) {
	f, ctx := open(t, "instances: [{id: i-00000001, type: t3.large, public_ip: true}]"), t.Context()
	address := f.Summary().Instances[0].PublicIPAddress
	equal(t, code(f.api.EC2.SetType(ctx, web, "t3.xlarge")), "IncorrectInstanceState")
	must(f.api.EC2.Stop(ctx, web))
	equal(t, code(f.api.EC2.Start(ctx, web)), "IncorrectInstanceState")
	f.wait(2 * time.Minute)
	equal(t, code(f.api.EC2.SetType(ctx, web, "t3.huge")), "InvalidInstanceAttributeValue")
	must(f.api.EC2.SetType(ctx, web, "t3.xlarge"))
	equal(t, must(f.api.EC2.Instances(ctx, web))[0].Type, "t3.large")
	equal(t, *f.Summary().Instances[0].CreditBalance, 0)
	must(f.api.EC2.Start(ctx, web))
	for _, want := range []types.SummaryStatus{types.SummaryStatusInitializing, types.SummaryStatusOk} {
		f.wait(2 * time.Minute)
		equal(t, must(f.api.EC2.API.DescribeInstanceStatus(ctx, &ec2.DescribeInstanceStatusInput{})).InstanceStatuses[0].InstanceStatus.Status, want)
	}
	equal(t, must(f.api.EC2.Instances(ctx, web))[0].Type, "t3.xlarge")
	equal(t, f.Summary().Instances[0].PublicIPAddress == address, false)
}

func TestRefusedStopsAndStarts(t *testing.T) {
	for _, c := range []struct {
		instance    string
		target      resource.TypeName
		stop, start string
		ends        resource.RunState
	}{
		{"type: t3.large, spot: true", "", "UnsupportedOperation", "", resource.Running},
		{"type: t3.large, stop_protection: true", "", "OperationNotPermitted", "", resource.Running},
		{"type: t3.large, group: web", "", "", "IncorrectInstanceState", resource.Terminated},
		{"type: t2.large, ena: false", "m5.large", "", "InvalidParameterCombination", resource.Stopped},
		{"type: t3.large", "t2.large", "", "InvalidParameterCombination", resource.Stopped},
		{"type: t3.large", "t4g.large", "", "", resource.Stopped},
		{"type: t3.large", "c5.large", "", "Unsupported", resource.Stopped},
		{"type: t3.large", "r5.large", "", "InsufficientInstanceCapacity", resource.Stopped},
		{"type: t3.large", "m5.large", "", "", resource.Running},
	} {
		f, ctx := open(t, `not_offered: [c5.*]
faults: [{action: "ec2:StartInstances", error: InsufficientInstanceCapacity, instance_type: r5.*}]
instances: [{id: i-00000001, `+c.instance+"}]"), t.Context()
		equal(t, code(f.api.EC2.Stop(ctx, web)), c.stop)
		f.wait(5 * time.Minute)
		if c.target != "" {
			must(f.api.EC2.SetType(ctx, web, c.target))
		}
		equal(t, code(f.api.EC2.Start(ctx, web)), c.start)
		f.wait(5 * time.Minute)
		equal(t, must(f.api.EC2.Instances(ctx, web))[0].State, c.ends)
	}
}

func TestCreditFailuresComeInsideASuccess(t *testing.T) {
	f := open(t, "instances: [{id: i-00000001, type: m5.large}]")
	out := must(f.api.EC2.API.ModifyInstanceCreditSpecification(t.Context(), &ec2.ModifyInstanceCreditSpecificationInput{
		InstanceCreditSpecifications: []types.InstanceCreditSpecificationRequest{{InstanceId: new(web), CpuCredits: new("unlimited")}},
	}))
	equal(t, len(out.UnsuccessfulInstanceCreditSpecifications), 1)
	equal(t, f.Changes()[0].Error, "InstanceCreditSpecification.NotSupported")
}

func TestModifyVolume(t *testing.T) {
	f, ctx := open(t, "volumes: [{id: vol-00000001, type: gp2, size_gib: 10}]"), t.Context()
	modify := func(size resource.GiB, iops resource.IOPS, throughput resource.MiBps) string {
		return code(f.api.EC2.API.ModifyVolume(ctx, &ec2.ModifyVolumeInput{
			VolumeId: new(disk), VolumeType: types.VolumeTypeGp3, Size: new(int32(size)), Iops: new(int32(iops)), Throughput: new(int32(throughput)),
		}))
	}
	equal(t, code(f.api.EC2.API.DescribeVolumesModifications(ctx, &ec2.DescribeVolumesModificationsInput{VolumeIds: []string{disk}})), "InvalidVolumeModification.NotFound")
	equal(t, modify(9, 3000, 125), "InvalidParameterValue")
	equal(t, modify(10, 5001, 125), "InvalidParameterValue")
	equal(t, modify(10, 3000, 751), "InvalidParameterValue")
	for range 4 {
		equal(t, modify(10, 5000, 125), "")
		for _, state := range []resource.ModificationState{resource.Modifying, resource.Optimizing} {
			equal(t, must(f.api.EC2.Modification(ctx, disk)).State, state)
			equal(t, modify(10, 4000, 125), "IncorrectModificationState")
			f.wait(3 * time.Minute)
		}
	}
	equal(t, modify(10, 4000, 125), "VolumeModificationRateExceeded")
	f.wait(resource.Day - 24*time.Minute)
	equal(t, modify(10, 4000, 125), "")
}

func TestListing(t *testing.T) {
	text := "instances:\n"
	for _, digit := range "1234567" {
		text += "  - {id: i-0000000" + string(digit) + ", type: t3.nano, tags: {n: x" + string(digit) + "}}\n"
	}
	f, ctx := open(t, text), t.Context()
	describe := func(in ec2.DescribeInstancesInput) (*ec2.DescribeInstancesOutput, error) {
		return f.api.EC2.API.DescribeInstances(ctx, &in)
	}
	last := ec2.DescribeInstancesInput{MaxResults: new(int32(5)), Filters: []types.Filter{{Name: new("tag:n"), Values: []string{"*7"}}}}
	first := must(describe(last))
	last.NextToken = first.NextToken
	equal(t, []int{len(first.Reservations), len(must(describe(last)).Reservations)}, []int{0, 1})
	equal(t, code(describe(ec2.DescribeInstancesInput{InstanceIds: []string{web}, MaxResults: new(int32(5))})), "InvalidParameterCombination")
	equal(t, code(describe(ec2.DescribeInstancesInput{InstanceIds: []string{web, "i-00000009"}})), "InvalidInstanceID.NotFound")
	equal(t, code(describe(ec2.DescribeInstancesInput{Filters: []types.Filter{{Name: new("id"), Values: []string{web}}}})), "InvalidParameterValue")
	equal(t, code(describe(ec2.DescribeInstancesInput{NextToken: new("x")})), "InvalidPaginationToken")
}

func TestTypesAndPricesSurviveTheRoundTrip(t *testing.T) {
	f, ctx := open(t, ""), t.Context()
	prices := must(f.api.Prices.Read(ctx, account.Region, resource.Linux))
	equal(t, prices.EBS, catalog.FallbackPrices().EBS)
	served := must(f.api.EC2.InstanceTypes(ctx))
	for i, kind := range typetable.All() {
		kind.Cores = served[i].Cores // the table has none
		if kind.Cores != kind.VCPUs && 2*kind.Cores != kind.VCPUs {
			t.Fatalf("%s has %d cores for %d vCPUs", kind.Name, kind.Cores, kind.VCPUs)
		}
		equal(t, served[i], kind)
		if want, _ := catalog.FallbackPrices().Hourly(kind.Name); math.Abs(float64(prices.Instances[kind.Name]-want)) > 1e-9 {
			t.Fatalf("%s costs %v, want %v", kind.Name, prices.Instances[kind.Name], want)
		}
	}
}

func TestRightsFollowTags(t *testing.T) {
	const denied = "UnauthorizedOperation"
	f, ctx := open(t, "settings: {mode: auto}\ninstances: [{id: i-00000001, type: t3.large}]"), t.Context()
	api := f.as(settings.InstanceFunction)
	equal(t, code(api.EC2.Tag(ctx, web, settings.TagRecovering, "x")), denied)
	equal(t, f.Tag(web, settings.TagMode, "approve"), nil)
	equal(t, code(api.EC2.Tag(ctx, web, settings.TagMode, "auto")), denied)
	equal(t, code(api.EC2.Stop(ctx, web)), denied)
	must(api.EC2.Tag(ctx, web, settings.TagRecovering, "x"))
	equal(t, code(f.as(settings.TriageFunction).EC2.Stop(ctx, web)), denied)
	equal(t, code(api.EC2.API.DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: []string{web}})), denied)
	must(api.EC2.Stop(ctx, web))
	f.wait(2 * time.Minute)
	f.Grant(settings.Default())
	equal(t, code(api.EC2.API.ModifyInstanceAttribute(ctx, &ec2.ModifyInstanceAttributeInput{InstanceId: new(web), Groups: []string{"sg-1"}})), denied)
	must(api.EC2.SetType(ctx, web, "m5.large"))
	must(api.EC2.Start(ctx, web))
	equal(t, len(f.Changes()), 10)
	f.SetPolicy(root, []settings.Statement{{Actions: []string{"*"}, Resources: []string{"*"}}, {Deny: true, Actions: []string{"ec2:Describe*"}, Resources: []string{"*"}}})
	equal(t, code(f.api.EC2.Instances(ctx, web)), denied)
}

func TestCostIncludesDebt(t *testing.T) {
	f := open(t, "instances: [{id: i-00000001, type: t3.large, credit_balance: 0, load: {cpu_pct: 100}}]")
	f.wait(20 * time.Hour)
	equal(t, f.Summary().Cost, 3.064) // $0.1532 an hour
}
