package patrol

import (
	"context"

	"github.com/burstguard/burstguard/shared/internal/resource"
)

// muting tells which resources somebody has muted an alarm of. It asks about single alarms only if a rule is in force.
type muting struct {
	Patrol
	alarms         map[resource.ID][]resource.Alarm
	asked, anyRule bool
}

func (m *muting) among(ctx context.Context, ids []resource.ID) (muted []resource.ID, err error) {
	if !m.asked {
		if m.anyRule, err = m.Cloud.Muted(ctx, ""); err != nil {
			return nil, err
		}
		m.asked = true
	}
	for _, id := range ids {
		isMuted, err := m.isMuted(ctx, id)
		if err != nil {
			return nil, err
		}
		if isMuted {
			muted = append(muted, id)
		}
	}
	return muted, nil
}

func (m *muting) isMuted(ctx context.Context, id resource.ID) (bool, error) {
	for _, alarm := range m.alarms[id] {
		if alarm.Disabled {
			return true, nil
		}
		if m.anyRule {
			if muted, err := m.Cloud.Muted(ctx, alarm.Name); muted || err != nil {
				return muted, err
			}
		}
	}
	return false, nil
}
