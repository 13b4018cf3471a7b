package loop

import (
	"io"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/settings"
)

func TestATemplateThatIsUnenrolledJustAfterItsChangeStillGoesBack(t *testing.T) {
	t.Parallel()
	for follows, change := range map[string]string{"latest": addVersion, "default": "ec2:ModifyLaunchTemplate"} {
		t.Run(follows, func(t *testing.T) {
			group := shopGroup{group: "follows: " + follows, member: failsBoot, timeline: oneLeaves}
			w := simtest.Start(t, group.String())
			w.Hooks.After = func(call account.Call) error {
				if call.Action != change || call.DryRun || call.Resource == "" {
					return nil
				}
				return w.Tag(call.Resource, settings.TagMode, string(settings.Observe))
			}
			o := w.Finish()
			want(t, "the template's mode", o.Group("shop").TemplateTags[settings.TagMode], string(settings.Observe))
			shopCase(t, o, casefile.RolledBack)
			wantShopAsItWas(t, o)
		})
	}
}

func TestATemplateThatGetsNoVersionKeepsNoMark(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		timeline string
		state    casefile.State
	}{
		"every request is lost": {state: casefile.Failed},
		"a pause comes between": {timeline: "{at: 2m, pause: true}", state: casefile.Waiting},
	} {
		t.Run(name, func(t *testing.T) {
			w := simtest.Start(t, shopGroup{group: "follows: latest", timeline: test.timeline}.String())
			w.Hooks.Before = func(call account.Call) error {
				if call.Action == addVersion && !call.DryRun {
					return io.ErrUnexpectedEOF
				}
				return nil
			}
			o := w.Until(30 * time.Minute)
			want(t, "tags written", len(o.Made("ec2:CreateTags")), 1)
			shopCase(t, o, test.state)
			wantShopAsItWas(t, o)
		})
	}
}

func TestATemplateThatCannotBeMarkedGetsNoVersion(t *testing.T) {
	t.Parallel()
	denied := "faults: [" + fault("ec2:CreateTags", "UnauthorizedOperation", "until: 1h") + "]"
	o := simtest.Start(t, shopGroup{group: "follows: latest", rest: denied}.String()).Until(30 * time.Minute)
	wantText(t, shopCase(t, o, casefile.Failed).Reason, "ec2:CreateTags")
	wantShopAsItWas(t, o)
}
