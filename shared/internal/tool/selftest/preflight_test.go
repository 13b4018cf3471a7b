package selftest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

func (b *sandbox) wantRefusal(want string) {
	b.t.Helper()
	changes := len(b.Changes())
	if _, err := b.site.Check(b.t.Context(), b.options); !strings.Contains(fmt.Sprint(err), simtest.Expand(want)) {
		b.t.Errorf("got %v, want %q", err, want)
	}
	if made := b.Changes()[changes:]; len(made) > 0 {
		b.t.Errorf("the check called %v", made)
	}
}

func TestAnUnfitAccountIsRefused(t *testing.T) {
	for scenario, want := range map[string]string{
		"instances: [{id: $I1, type: t3.micro}]":                                  "did not make ($I1)",
		"instances: [{id: $I1, type: t3.micro, state: stopped}]":                  "did not make ($I1)",
		`instances: [{id: $I1, type: t3.micro, tags: {"selftest:run": nightly}}]`: "did not make ($I1)",
		"volumes: [{id: $V1, type: gp2, size_gib: 5}]":                            "a sweep could touch",
		"quotas: [{service: ec2, code: L-1216C47A, value: 5}]":                    "vCPUs",
		"not_offered: [c5.*]":               "use another region",
		"timeline: [{at: 1m, pause: true}]": "burstguard resume",
		`faults: [{action: "rds:DescribeDBInstances", error: AccessDenied}]`: "AccessDenied",
	} {
		t.Run(scenario, func(t *testing.T) { newSandbox(t, Options{}, scenario).wantRefusal(want) })
	}
}

func TestUnfitSettingsAreRefusedWithThoseThatFit(t *testing.T) {
	for _, test := range []struct{ from, to, want string }{
		{"mode: auto\n", "mode: approve\n", "resize is approve, and must be auto"},
		{"[always]", "[]", "no window is open"},
		{"request-quota: observe", "request-quota: auto", "pass --quotas"},
		{"grace: 2m", "grace: 14d", "sweep.grace is over"},
		{"[volume, instance]", "[volume]", "does not name instance"},
		{"windows:", "alarms: existing\nwindows:", "nothing would set first aid off"},
		{"windows:", "limits: {per_change_usd: 10}\nwindows:", "per_change_usd"},
	} {
		t.Run(test.want, func(t *testing.T) {
			fit := Options{}.settings()
			b := sandboxWith(t, Options{}, strings.Replace(fit, test.from, test.to, 1), "")
			b.wantRefusal(test.want)
			b.wantRefusal(fit)
		})
	}
}

func TestASecondStackIsRefused(t *testing.T) {
	b := newSandbox(t, Options{}, "")
	b.rules = append(b.rules, "other-manual", "other-schedule")
	b.wantRefusal("the stack other would also act")
}

// twoRegions adds a region to the simulator's.
type twoRegions struct{ networkAPI }

func (twoRegions) DescribeRegions(
	context.Context, *ec2.DescribeRegionsInput, ...func(*ec2.Options),
) (*ec2.DescribeRegionsOutput, error) {
	return &ec2.DescribeRegionsOutput{Regions: []ec2types.Region{{RegionName: new("eu-west-1")}}}, nil
}

func TestABarredRegionIsAWarningAndAnUnreadOneARefusal(t *testing.T) {
	failing := func(code string) *sandbox {
		b := newSandbox(t, Options{}, "")
		regions := twoRegions{b.site.connect().networkAPI}
		b.site.AWS.StandIns = slices.Insert(b.site.AWS.StandIns, 0, connect.StandIn(regions))
		b.bend(bent{instancesAsked: func(_ *ec2.DescribeInstancesInput, o ec2.Options) error {
			if o.Region == "eu-west-1" {
				return refusal(code, "No.")
			}
			return nil
		}})
		return b
	}
	failing("InternalError").wantRefusal("listing the instances in eu-west-1")
	warnings := failing("UnauthorizedOperation").ready().Warnings
	if !strings.Contains(fmt.Sprint(warnings), "eu-west-1") {
		t.Errorf("the warnings are %q", warnings)
	}
}
