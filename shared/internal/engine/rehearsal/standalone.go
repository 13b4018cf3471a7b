package rehearsal

import (
	"context"

	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/family"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Standalone is the script of a family that makes every change by one call with no dry run. It reads each resource,
// which proves that much of the role, and finds whether its tags let the call through.
func Standalone[F family.Standalone](connect func(*observe.Account) F, service, call string) Script {
	return func(ctx context.Context, a *observe.Account, ids []resource.ID) (func(*Trial) error, error) {
		a.Families = append(a.Families, connect(a))
		located := a.LocateAll(ctx, ids...)
		return func(t *Trial) error {
			subject := located[t.ID]
			if subject.Err != nil {
				return subject.Err
			}
			for _, action := range settings.ActionsOn(string(t.ID.Kind())) {
				if t.Wants(action, subject.Tags(t.ID)) {
					t.NoDryRun(service, call)
				}
			}
			return nil
		}, nil
	}
}
