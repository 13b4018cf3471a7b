package loop

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/family/quota/quotaapi"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/command"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

const (
	vcpus        = resource.ID("quota/ec2/L-1216C47A")
	requestQuota = "servicequotas:RequestServiceQuotaIncrease"
)

// nearlyFull is the part of a scenario in which 90 of 100 Standard vCPUs are in use, with any further fields.
func nearlyFull(fields string) string {
	return "\nquotas: [{service: ec2, code: L-1216C47A, value: 100, usage: [{at: 0h, value: 90}], " + fields + "}]\n"
}

func askFor(at string, value int, dryRun bool) string {
	return fmt.Sprintf(`{at: %s, event: {source: burstguard.manual, detail-type: Request Quota, detail: {service: ec2, code: L-1216C47A, value: %d, dry_run: %t}}}`,
		at, value, dryRun)
}

// wantRequests checks the value of every attempt to request quota.
func wantRequests(t *testing.T, o simtest.Outcome, values ...float64) {
	t.Helper()
	var got []float64
	for _, call := range o.Calls {
		if call.Action == requestQuota {
			got = append(got, call.Value)
		}
	}
	if !slices.Equal(got, values) {
		t.Fatalf("requested %v, want %v", got, values)
	}
}

// blockedResize asks for 2 more vCPUs than the quota has, with usage under the threshold.
func blockedResize(settings, quota, timeline string) string {
	return `
duration: 6h
settings: {mode: auto, windows: [always], ` + settings + `}
instances: [{id: $I1, type: m5.large, tags: $AUTO, load: {cpu_pct: 30}}]
quotas: [{service: ec2, code: L-1216C47A, value: 3, ` + quota + `}]
timeline: [` + remediate("1m", "resource: $I1, target: m5.xlarge") + timeline + "]"
}

func TestAResizeBlockedByQuotaWaitsForTheRequestAndGoesOn(t *testing.T) {
	o := simtest.Run(t, blockedResize("", "answer_after: 2h", ""))
	wantCalls(t, o, requestQuota, "ec2:CreateTags", "ec2:StopInstances", "ec2:ModifyInstanceAttribute", "ec2:StartInstances", "ec2:DeleteTags")
	wantRequests(t, o, 6)
	resize := o.WantCases(i1, "resize resolved")[0]
	want(t, "the request follows", o.WantCases(vcpus, "quota request-quota resolved")[0].Follows, resize.ID)
	wantWithin(t, o, o.Made("ec2:StopInstances")[0].At, 2*time.Hour, 3*time.Hour)
	wantRunningAs(t, o, "m5.xlarge")
	want(t, "the quota", o.Quotas[0].Value, 6)
}

func TestAResizeIsRefusedWhenItsQuotaIs(t *testing.T) {
	for name, test := range map[string]struct {
		settings, quota, timeline, says string
		requests                        []float64
	}{
		"denied":          {quota: "answer: deny", says: "did not grant", requests: []float64{6}},
		"granted in part": {quota: "grant: 3.5", says: "did not grant", requests: []float64{6}},
		"observed":        {settings: "actions: {request-quota: observe}", says: "request an increase to 4"},
		"over the factor": {settings: "quotas: {max_factor: 1.2}", says: "quotas.max_factor"},
		"rejected":        {settings: "actions: {request-quota: approve}", timeline: ", {at: 1h, reject: quota/ec2/L-1216C47A}", says: "came to nothing"},
	} {
		t.Run(name, func(t *testing.T) {
			o := simtest.Run(t, blockedResize(test.settings, test.quota, test.timeline))
			wantText(t, o.WantCases(i1, "resize refused")[0].Reason, test.says)
			wantRequests(t, o, test.requests...)
			want(t, "stops", len(o.Made("ec2:StopInstances")), 0)
		})
	}
}

func TestNoQuotaIsRequestedForAResizeThatAwaitsApproval(t *testing.T) {
	o := simtest.Run(t, blockedResize("actions: {resize: approve}", "", ""))
	o.WantCases(i1, "resize awaiting-approval")
	o.WantUntouched()
}

func TestARequestLapsesWithItsNeed(t *testing.T) {
	w := simtest.Start(t, blockedResize("", "", ""))
	w.SendCommand(command.Command{Verb: command.Reject, Case: w.Until(2*time.Minute).WantCases(i1, "resize waiting")[0].ID})
	o := w.Finish()
	o.WantCases(vcpus, "quota request-quota expired")
	o.WantUntouched()

	o = simtest.Run(t, `
duration: 3h
settings: {mode: approve}
volumes: [{id: $V1, type: gp3, size_gib: 1000}]
quotas: [{service: ebs, code: L-7A658B76, value: 1}]
timeline: [{at: 1h, delete: $V1}, {at: 2h, approve: quota/ebs/L-7A658B76}]`)
	o.WantCases("quota/ebs/L-7A658B76", "quota request-quota expired")
	o.WantUntouched()
}

func TestAQuotaRequestFollowsTheMode(t *testing.T) {
	for name, test := range map[string]struct {
		settings, timeline, state string
		after                     time.Duration
	}{
		"observe":    {settings: "mode: observe", state: "advised"},
		"a ceiling":  {settings: "mode: auto, actions: {request-quota: observe}", state: "advised"},
		"unapproved": {settings: "mode: approve", state: "awaiting-approval"},
		"approved":   {"mode: approve", "{at: 2h, approve: quota/ec2/L-1216C47A}", "resolved", 2 * time.Hour},
		"paused":     {settings: "mode: auto", timeline: "{at: 0h, pause: true}", state: "waiting"},
		"frozen":     {"mode: auto, freezes: [{from: 2026-03-01, until: 2026-03-02T03:00:00Z}]", "", "resolved", 3 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			o := simtest.Run(t, "duration: 1d\nsettings: {"+test.settings+"}\ntimeline: ["+test.timeline+"]"+nearlyFull(""))
			if o.WantCases(vcpus, "quota request-quota "+test.state); test.after == 0 {
				o.WantUntouched()
				return
			}
			wantRequests(t, o, 141)
			wantWithin(t, o, o.Calls[0].At, test.after, test.after+10*time.Minute)
		})
	}
}

func TestAManualRequestPassesTheGuardsAndCannotBeUndone(t *testing.T) {
	w := simtest.Start(t, "duration: 3h"+anyTime+"quotas: [{service: ec2, code: L-1216C47A, value: 100}]\ntimeline: ["+
		strings.Join([]string{askFor("1m", 150, true), askFor("10m", 500, false), askFor("20m", 50, false), askFor("30m", 150, false)}, ", ")+"]")
	cases := w.Until(2*time.Hour).WantCases(vcpus, "quota request-quota advised", "quota request-quota refused", "quota request-quota resolved")
	w.SendCommand(command.Command{Verb: command.Undo, Case: cases[2].ID})
	o := w.Finish()
	wantRequests(t, o, 150)
	wantText(t, cases[0].Reason, "dry run")
	wantText(t, cases[1].Reason, "quotas.max_factor allows a request for at most 200")
	o.WantNotice("is already 100")
	o.WantNotice("no way to withdraw")
}

func TestAnOpenRequestIsNeverRepeated(t *testing.T) {
	o := simtest.Run(t, "duration: 20d"+anyTime+nearlyFull("answer: pending"))
	o.WantCases(vcpus, "quota request-quota verifying")
	wantRequests(t, o, 141)
}

func TestSomebodyElsesRequestIsAdoptedAndFollowed(t *testing.T) {
	o := simtest.Run(t, "duration: 2d"+anyTime+nearlyFull("requested: 300, answer_after: 1d"))
	wantText(t, o.WantCases(vcpus, "quota request-quota resolved")[0].Reason, "300")
	o.WantNotice("adopted")
	o.WantUntouched()
}

func TestARequestThatAlreadyExistsIsAdoptedAsPending(t *testing.T) {
	w := simtest.Start(t, "duration: 2h"+anyTime+nearlyFull("answer: pending"))
	var raced bool
	w.Hooks.Before = func(call account.Call) error {
		if call.Action == requestQuota && !raced { // somebody gets in between our read and our call
			raced = true
			_, _, err := quotaapi.New(w.AWS("quota")).RequestQuota(t.Context(), vcpus, 120)
			return err
		}
		return nil
	}
	o := w.Finish()
	wantRequests(t, o, 120, 141)
	want(t, "our error", o.Calls[1].Error, "ResourceAlreadyExistsException")
	wantText(t, o.WantCases(vcpus, "quota request-quota verifying")[0].Reason, "adopted the request for 120")
}

func TestALostReplyIsSettledFromTheRequestHistory(t *testing.T) {
	w := simtest.Start(t, "duration: 1d"+anyTime+nearlyFull("answer: deny, answer_after: 30s"))
	w.Hooks.After = func(call account.Call) error {
		if call.Action == requestQuota {
			return errors.New("connection reset")
		}
		return nil
	}
	o := w.Finish()
	wantRequests(t, o, 141)
	o.WantCases(vcpus, "quota request-quota refused")
}

func TestAClosedCaseIsJudgedByTheQuotasValue(t *testing.T) {
	for fields, outcome := range map[string][2]string{
		"support_case: true":               {"resolved", "raised the quota to 141"},
		"support_case: true, answer: deny": {"refused", "left the quota at 100"},
		"grant: 105":                       {"resolved", "granted 105 of the 141"},
	} {
		o := simtest.Run(t, "duration: 6d"+anyTime+nearlyFull(fields))
		wantText(t, o.WantCases(vcpus, "quota request-quota "+outcome[0])[0].Reason, outcome[1])
		wantRequests(t, o, 141)
	}
}

func TestRefusalsBackOff(t *testing.T) {
	o := simtest.Run(t, "duration: 30d"+anyTime+nearlyFull("answer: deny"))
	wantRequests(t, o, 141, 141, 141)
	wantWithin(t, o, o.Calls[1].At, 7*resource.Day, 8*resource.Day)
	wantWithin(t, o, o.Calls[2].At, 21*resource.Day, 23*resource.Day)
}

// manyFull watches that many quotas, each at 90%.
func manyFull(n int, fields string) string {
	var names, quotas []string
	for i := range n {
		names = append(names, fmt.Sprintf("sqs/L-%08d", i))
		quotas = append(quotas, fmt.Sprintf("{service: sqs, code: L-%08d, value: 100, usage: [{at: 0h, value: 90}], %s}", i, fields))
	}
	return "\nhistory: 1h\nsettings: {mode: auto, quotas: {watch: [" + strings.Join(names, ", ") + "]}}\nquotas: [" + strings.Join(quotas, ", ") + "]\n"
}

func TestElevenQuotasArePacedToTenRequestsAnHour(t *testing.T) {
	o := simtest.Run(t, "duration: 3h"+manyFull(11, ""))
	want(t, "requests", len(o.Made(requestQuota)), 11)
	if gap := o.Calls[10].At.Sub(o.Calls[0].At); gap < time.Hour {
		t.Errorf("the eleventh request came %v after the first", gap)
	}
}

func TestARequestThatAWSRefusesIsStillReported(t *testing.T) {
	o := simtest.Run(t, "duration: 3h"+manyFull(4, "")+`faults: [{action: "`+requestQuota+`", error: AccessDeniedException}]`)
	o.WantNotice("AWS refused the request: AccessDeniedException")
	want(t, "pages of the breaker", len(o.Pages()), 0)
}

func TestRequestsOverAWSsOpenLimitAreQueued(t *testing.T) {
	o := simtest.Start(t, "duration: 12h\nopen_quota_requests: 2"+manyFull(5, "answer_after: 2h")).Finish()
	want(t, "accepted requests", len(o.Made(requestQuota)), 5)
	o.WantNotice("queued")
	for _, c := range o.Cases {
		want(t, string(c.Resource), c.State, casefile.Resolved)
	}
}

func TestACountIsReadByMaximumAndDoubtedAboveItsQuota(t *testing.T) {
	o := simtest.Run(t, `
duration: 20d
settings: {mode: auto, quotas: {watch: [sqs/L-00000001, sqs/L-00000002]}}
quotas:
  - {service: sqs, code: L-00000001, value: 100, usage: [{at: 0h, value: 10}]}
  - {service: sqs, code: L-00000002, value: 100, usage: [{at: 0h, value: 618}]}`)
	o.WantCases("quota/sqs/L-00000001")
	wantText(t, o.WantCases("quota/sqs/L-00000002", "quota advise advised")[0].Reason, "check it by hand")
	o.WantUntouched()
}

func TestATenMinuteSpikeBetweenAuditsIsCaughtByTheAlarm(t *testing.T) {
	o := simtest.Run(t, "duration: 4h"+anyTime+
		"quotas: [{service: ec2, code: L-1216C47A, value: 100, usage: [{at: 0h, value: 10}, {at: 2h, value: 100}, {at: 130m, value: 10}]}]")
	want(t, "origin", o.WantCases(vcpus, "quota request-quota resolved")[0].Origin, casefile.FromAlarm)
	wantWithin(t, o, o.Calls[0].At, 2*time.Hour, 135*time.Minute)
}

func TestAQuotaThatCannotBeRaisedGetsOneNoticeThatCanBeMuted(t *testing.T) {
	for fields, says := range map[string]string{"adjustable: false": "does not adjust", "global: true": "is global"} {
		o := simtest.Run(t, "duration: 30d"+anyTime+nearlyFull(fields))
		o.WantNotice(says)
		o.WantUntouched()
		want(t, "notices", len(o.Notices), 1)
	}
	o := simtest.Run(t, "duration: 1d\nsettings: {quotas: {ignore: [ec2/L-1216C47A]}}"+nearlyFull("adjustable: false"))
	want(t, "notices when ignored", len(o.Notices), 0)
}

func TestAnUnreadableQuotaIsUnknownAndTheAuditGoesOn(t *testing.T) {
	o := simtest.Run(t, `
duration: 3d
settings: {mode: auto, quotas: {watch: [sqs/L-DEADBEEF]}}
addresses: [{id: eipalloc-00000001}]
quotas: [{service: ec2, code: L-0263D0A3, value: 1}]
faults: [{action: "cloudwatch:GetMetricData", error: AccessDenied}]`)
	wantRequests(t, o, 2)
	wantText(t, o.WantNotice("quotas are unknown").Text, "quota/sqs/L-DEADBEEF: NoSuchResourceException")
	wantText(t, o.WantNotice("is blind").Text, "AccessDenied", "cloudwatch:GetMetricData", "Quotas may run out unseen")
	want(t, "notices, with the sweep's of the address and a daily one of blindness", len(o.Notices), 3+3)
	want(t, "failures", len(o.Failures), 0)
}

func TestQuotasWithOneCodeAreReadApart(t *testing.T) {
	o := simtest.Run(t, `
duration: 1h
history: 1h
settings: {mode: auto, quotas: {watch: [kms/L-00000001, sqs/L-00000001]}}
quotas:
  - {service: kms, code: L-00000001, value: 100, usage: [{at: 0h, value: 10}]}
  - {service: sqs, code: L-00000001, value: 100, usage: [{at: 0h, value: 90}]}`)
	wantRequests(t, o, 141)
	o.WantCases("quota/sqs/L-00000001", "quota request-quota resolved")
}

func TestAPerSecondQuotaIsReadByTheMinute(t *testing.T) {
	o := simtest.Run(t, `
duration: 2h
history: 1d
settings: {mode: auto, quotas: {watch: [kms/L-00000001]}}
quotas: [{service: kms, code: L-00000001, value: 100, per_second: true, usage: [{at: 0h, value: 90}]}]`)
	wantRequests(t, o, 141)
}

func TestGrowthIsForecastFromTheLedgersDailyCounts(t *testing.T) {
	var launches []string
	for day := range 12 {
		launches = append(launches, fmt.Sprintf("{at: %dh, launch: {id: i-%08x, type: t3.nano}}", 24*day+1, day+1))
	}
	o := simtest.Run(t, "duration: 12d"+anyTime+"quotas: [{service: vpc, code: L-DF5E4CA3, value: 23}]\ntimeline: ["+strings.Join(launches, ", ")+"]")
	c := o.WantCases("quota/vpc/L-DF5E4CA3", "quota request-quota resolved")[0]
	wantText(t, c.Finding.Summary, "9 of 23 network interfaces", "growing by 1 a day")
	wantRequests(t, o, 46)
}

func TestWhatGroupsCouldReachIsRequestedUpToTheCeiling(t *testing.T) {
	o := simtest.Run(t, `
duration: 20d
settings: {mode: auto, quotas: {ceilings: {ec2/L-1216C47A: 50}}}
instances: [{id: $I1, type: m5.large, group: web}]
groups: [{name: web, max: 100}]
quotas: [{service: ec2, code: L-1216C47A, value: 16}]`)
	wantRequests(t, o, 32, 50)
	wantWithin(t, o, o.Calls[1].At, 7*resource.Day, 8*resource.Day)
	o.WantNotice("maximum size would make it 200")
	o.WantNotice("quotas.ceilings allows a request for at most 50")
}

func TestZombiesAreNamedAsWhatUsesAQuotaUp(t *testing.T) {
	o := simtest.Run(t, `
duration: 1h
instances: [{id: $I1, type: m5.large}]
volumes: [{id: $V1, type: gp3, size_gib: 1024, attached_to: $I1}, {id: $V2, type: gp3, size_gib: 8192}]
quotas: [{service: ebs, code: L-7A658B76, value: 10}]`)
	wantText(t, o.WantNotice("zombies are what uses this quota up").Text, "9 of 10 TiB of gp3", "hold 8 (89%")
}

func TestARefusedLaunchIsAnsweredOnceAndACapacityErrorNever(t *testing.T) {
	refused := func(at, code string) string {
		return `{at: ` + at + `, event: {source: aws.ec2, detail-type: AWS API Call via CloudTrail, detail: {errorCode: ` + code +
			`, errorMessage: "your current vCPU limit of 64 allows", requestParameters: {instanceType: m5.4xlarge, instancesSet: {items: [{minCount: 5}]}}}}}`
	}
	const quota = "duration: 5h" + anyTime + "quotas: [{service: ec2, code: L-1216C47A, value: 64}]\ntimeline: "
	simtest.Run(t, quota+"["+refused("1h", "Server.InsufficientInstanceCapacity")+"]").WantCases(vcpus)
	o := simtest.Run(t, quota+"["+refused("1h", "Client.VcpuLimitExceeded")+", "+refused("61m", "Client.VcpuLimitExceeded")+", "+refused("3h", "Client.VcpuLimitExceeded")+"]")
	want(t, "the need", o.WantCases(vcpus, "quota request-quota resolved")[0].Plan.Need, 80)
	wantRequests(t, o, 125)
}

func TestAGroupThatCannotLaunchGetsItsQuota(t *testing.T) {
	o := simtest.Run(t, `
duration: 3h
settings: {mode: auto, alarms: existing}
instances: [{id: $I1, type: m5.2xlarge, group: web}]
quotas: [{service: ec2, code: L-1216C47A, value: 12, usage: [{at: 70m, value: 6}]}]
timeline: [{at: 70m, terminate: $I1}]`)
	want(t, "origin", o.WantCases(vcpus, "quota request-quota resolved")[0].Origin, casefile.FromLaunch)
	want(t, "instances", len(o.Instances), 1)
}

func TestAQuietAuditIsCheap(t *testing.T) {
	w := simtest.Start(t, "duration: 239h"+anyTime+"instances: [{id: $I1, type: m5.large}]")
	o := w.Finish()
	want(t, "cases and notices", len(o.Cases)+len(o.Notices), 0)
	want(t, "audits and daily sweeps", w.CallCounts()["ec2:DescribeAddresses"], 40+10)
	want(t, "metric calls", w.CallCounts()["cloudwatch:GetMetricData"], 40)
	want(t, "reads of the two quotas in use", w.CallCounts()["servicequotas:GetServiceQuota"], 80)
}
