package loop

import (
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

const shopMetrics = `metrics: [
    {namespace: Shop, name: Orders, dimensions: {Host: "@id"}, follows: served_cpu, scale: 10},
    {namespace: Shop, name: Latency, follows: unmet_cpu, base: 20, scale: 5},
    {namespace: Shop, name: Writes, follows: served_iops},
    {namespace: Shop, name: Errors, follows: unmet_iops, base: 2}]`

func starvedShop(tags string) string {
	return "duration: 4h\nhistory: 3h" + anyTime + `
instances:
  - {id: $I1, type: t3.large, credit_mode: standard, credit_balance: 0, load: {cpu_pct: 90},
    tags: {"burstguard:mode": auto, ` + tags + `}, ` + shopMetrics + "}\n"
}

func wantApplication(t *testing.T, o simtest.Outcome, c *casefile.Case, trend casefile.Trend, text string) {
	t.Helper()
	if c.Application == nil {
		t.Fatal("the case says nothing of the application")
	}
	want(t, "the trend", c.Application.Trend, trend)
	wantText(t, c.Application.Summary, text)
	o.WantNotice(text)
}

func TestVerificationReportsOnTheApplicationAndNeverWaitsForIt(t *testing.T) {
	const tag = `"burstguard:metric": `
	for tags, c := range map[string]struct {
		trend casefile.Trend
		says  string
	}{
		tag + `"Shop Orders Average higher Host=@id"`:  {casefile.TrendBetter, "Shop Orders recovered after the change: from 300 to 900"},
		tag + "Shop Latency p99 lower":                 {casefile.TrendBetter, "Shop Latency recovered after the change: from 320 to 20"},
		tag + "Shop Errors Average lower":              {casefile.TrendUnchanged, "Shop Errors did not recover"},
		tag + "Shop Latency Average higher":            {casefile.TrendWorse, "got worse"},
		tag + "Shop Refunds Sum lower":                 {casefile.TrendUnknown, "Shop Refunds is missing"},
		tag + "Shop Latency median lower":              {casefile.TrendUnknown, "burstguard:metric is not understood: statistic"},
		`"burstguard:metrics": Shop Latency p99 lower`: {casefile.TrendUnknown, "looks like burstguard:metric misspelt"},
	} {
		t.Run(tags, func(t *testing.T) {
			o := simtest.Start(t, starvedShop(tags)).Finish()
			wantApplication(t, o, o.WantCases(i1, "cpu-credits unlimited resolved")[0], c.trend, c.says)
			want(t, "pages", len(o.Pages()), 0)
		})
	}
}

func TestWithNoMetricACaseSaysNothingOfTheApplication(t *testing.T) {
	c := simtest.Run(t, starvedShop("")).WantCases(i1, "cpu-credits unlimited resolved")[0]
	want(t, "the application", c.Application, nil)
}

func TestAVolumesCaseReportsOnTheMetricOfItsInstancesPolicy(t *testing.T) {
	o := simtest.Run(t, `
duration: 8h
history: 3h
settings: {mode: auto, policies: [{tags: {app: shop}, metric: {namespace: Shop, name: Writes, better: higher}}]}
instances: [{id: $I1, type: m5.large, tags: {"burstguard:mode": auto, app: shop}, `+shopMetrics+`}]
volumes: [{id: $V1, type: gp2, size_gib: 100, attached_to: $I1, tags: $AUTO, load: {iops: 1500}}]`)
	c := o.WantCases(v1, "volume-burst modify-volume resolved")[0]
	wantApplication(t, o, c, casefile.TrendBetter, "Shop Writes recovered after the change: from 300 to 1500")
}

func TestAFixThatCameInTimeFindsTheApplicationSteady(t *testing.T) {
	o := simtest.Run(t, "duration: 12h\nhistory: 20m"+databaseSettings()+`
databases:
  - {id: orders, `+drainingDB+`,
    tags: {"burstguard:mode": auto, "burstguard:metric": Shop Writes Average higher}, `+shopMetrics+"}")
	wantApplication(t, o, o.WantCases(ordersDB, storageFixed)[0], casefile.TrendUnchanged, "Shop Writes held steady")
}

func TestAGroupsCaseReportsOnTheGroupsMetric(t *testing.T) {
	const metric = `policies: [{tags: $AUTO, metric: {namespace: AWS/EC2, name: CPUUtilization, better: lower,
    dimensions: {InstanceId: $I2}}}]`
	o := simtest.Run(t, "duration: 12h\nsettings: {mode: auto, "+anyMaker+metric+"}"+overpayingGroup("", "")+
		"timeline: [{at: 3h, terminate: $I1}, {at: 5h, terminate: $I2}]")
	c := o.WantCases(web, "cpu-surplus update-template resolved")[0]
	wantApplication(t, o, c, casefile.TrendUnchanged, "CPUUtilization held steady")
}

func TestOnlyBadNewsOfTheApplicationGoesAheadOfTheDigest(t *testing.T) {
	for name, sent := range map[string]int{"Latency": 0, "Errors": 1} {
		text := starvedShop(`"burstguard:metric": Shop ` + name + " Average lower")
		o := simtest.Run(t, strings.Replace(text, "settings: {", "settings: {notices: {digest: true}, ", 1))
		want(t, "notices of "+name, countNotices(o, "Application: Shop "+name), sent)
	}
}

func TestBadNewsOfTheApplicationLeadsTheNotice(t *testing.T) {
	for metric, says := range map[string]struct{ subject, firstLine string }{
		"Latency Average higher": {
			"application got worse: check on it", "The application got worse after the change. Please check on it.",
		},
		"Errors Average lower": {
			"application did not recover: check on it",
			"The application did not recover after the change. Please check on it.",
		},
		"Latency Average lower": {"done, nothing to do", "is done. Nothing to do."},
	} {
		t.Run(metric, func(t *testing.T) {
			o := simtest.Run(t, starvedShop(`"burstguard:metric": Shop `+metric))
			want(t, "notices with a verdict", countNotices(o, "Application: Shop"), 1)
			for _, notice := range o.Notices {
				if strings.Contains(notice.Text, "Application: Shop") {
					firstLine, _, _ := strings.Cut(notice.Text, "\n")
					wantText(t, notice.Subject, says.subject)
					wantText(t, firstLine, says.firstLine)
				}
			}
		})
	}
}
