package cloud_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/burstguard/burstguard/internal/awstest"
	"github.com/burstguard/burstguard/shared/internal/cloud"
	"github.com/burstguard/burstguard/shared/internal/resource"
)

func TestMain(m *testing.M) {
	awstest.Isolate()
	m.Run()
}

func TestClassify(t *testing.T) {
	coded := func(code string, fault smithy.ErrorFault) error {
		return fmt.Errorf("wrapped: %w", &smithy.GenericAPIError{Code: code, Fault: fault})
	}
	for err, want := range map[error]cloud.Failure{
		errors.New("connection reset"):                             cloud.Uncertain,
		coded("SomethingNew", smithy.FaultServer):                  cloud.Uncertain,
		coded("SomethingNew", smithy.FaultClient):                  cloud.Rejected,
		coded("InsufficientInstanceCapacity", smithy.FaultServer):  cloud.NoCapacity,
		coded("RequestLimitExceeded", smithy.FaultServer):          cloud.Throttled,
		coded("InvalidInstanceID.NotFound", smithy.FaultClient):    cloud.Gone,
		coded("IncorrectModificationState", smithy.FaultClient):    cloud.WrongState,
		coded("VcpuLimitExceeded", smithy.FaultClient):             cloud.OverQuota,
		coded("UnauthorizedOperation", smithy.FaultClient):         cloud.Denied,
		coded("InvalidInstanceAttributeValue", smithy.FaultClient): cloud.Rejected,
	} {
		if got := cloud.Classify(err); got != want {
			t.Errorf("%v is %s, want %s", err, got, want)
		}
	}
}

// monitoring answers with canned pages.
type monitoring struct {
	cloud.Monitoring
	pages   []*cloudwatch.GetMetricDataOutput
	muteErr error
}

func (m *monitoring) GetMetricData(context.Context, *cloudwatch.GetMetricDataInput, ...func(*cloudwatch.Options)) (*cloudwatch.GetMetricDataOutput, error) {
	page := m.pages[0]
	m.pages = m.pages[1:]
	return page, nil
}

func (m *monitoring) ListAlarmMuteRules(context.Context, *cloudwatch.ListAlarmMuteRulesInput, ...func(*cloudwatch.Options)) (*cloudwatch.ListAlarmMuteRulesOutput, error) {
	return nil, m.muteErr
}

func TestMetricsAreMergedAcrossPagesAndNeverTakenInPart(t *testing.T) {
	start := time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
	result := func(id string, status types.StatusCode, minute int, value float64) types.MetricDataResult {
		at := start.Add(time.Duration(minute) * time.Minute)
		return types.MetricDataResult{Id: &id, StatusCode: status, Timestamps: []time.Time{at}, Values: []float64{value}}
	}
	clients := cloud.Clients{CloudWatch: &monitoring{pages: []*cloudwatch.GetMetricDataOutput{
		{NextToken: new("more"), MetricDataResults: []types.MetricDataResult{
			result("m1", types.StatusCodePartialData, 5, 600), result("m2", types.StatusCodeInternalError, 5, 1), result("m3", types.StatusCodePartialData, 5, 1),
		}},
		{MetricDataResults: []types.MetricDataResult{result("m1", types.StatusCodeComplete, 15, 900), result("m2", types.StatusCodeComplete, 15, 1)}},
	}}}
	probes := []resource.Probe{{Metric: resource.NetworkIn}, {Metric: resource.CPUUtilization}, {Metric: resource.CreditBalance}}
	got, err := clients.Metrics(t.Context(), probes, start, start.Add(time.Hour), resource.BasicPeriod)
	if err != nil {
		t.Fatal(err)
	}
	want := []resource.Series{{Start: start.Add(5 * time.Minute), Period: resource.BasicPeriod, Values: []float64{2, math.NaN(), 3}}, {}, {}}
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs()); diff != "" {
		t.Errorf("series (-want +got):\n%s", diff)
	}
}

func TestARegionWithoutMuteRulesHasNoMutes(t *testing.T) {
	for code, fails := range map[string]bool{"InvalidAction": false, "UnknownOperationException": false, "AccessDenied": true, "Throttling": true} {
		clients := cloud.Clients{CloudWatch: &monitoring{muteErr: &smithy.GenericAPIError{Code: code}}}
		if muted, err := clients.Muted(t.Context(), ""); muted || (err != nil) != fails {
			t.Errorf("%s gave %t, %v", code, muted, err)
		}
	}
}
