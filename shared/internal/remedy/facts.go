package remedy

import (
	"errors"

	"github.com/burstguard/burstguard/shared/internal/guard"
	"github.com/burstguard/burstguard/shared/internal/observe"
	"github.com/burstguard/burstguard/shared/internal/resource"
)

// readFacts reads everything that the guards judge. A read that fails stops the step: nothing is assumed.
func (r *run) readFacts() (guard.Facts, error) {
	facts := guard.Facts{Now: r.now, Settings: r.Settings, Case: r.c}
	var err error
	if facts.Record, err = r.Ledger.Record(r.ctx, r.c.Resource); err != nil {
		return facts, err
	}
	if facts.Fleet, err = r.Ledger.Fleet(r.ctx); err != nil {
		return facts, err
	}
	if r.c.Resource.Kind() == resource.KindVolume {
		err = r.readVolume(&facts)
	} else {
		err = r.readInstance(&facts)
	}
	if facts.Gone = errors.Is(err, observe.ErrGone); facts.Gone {
		return facts, nil
	}
	return facts, err
}

func (r *run) readVolume(facts *guard.Facts) error {
	volume, err := r.Volume(r.ctx, r.c.Resource)
	if err != nil {
		return err
	}
	facts.Tags, facts.Config, facts.Volume = volume.Tags, volume.Config(), &guard.VolumeFacts{Volume: volume}
	facts.Volume.Modification, err = r.Cloud.Modification(r.ctx, volume.ID)
	return err
}

func (r *run) readInstance(facts *guard.Facts) error {
	instance, spec, err := r.Instance(r.ctx, r.c.Resource)
	if err != nil {
		return err
	}
	facts.Tags, facts.Config = instance.Tags, instance.Config()
	facts.Instance = &guard.InstanceFacts{Instance: instance, Types: map[resource.TypeName]resource.InstanceType{spec.Name: spec}}
	if !r.c.Stops() {
		return nil
	}
	return r.readForStop(facts.Instance)
}

func (r *run) readForStop(facts *guard.InstanceFacts) (err error) {
	for _, target := range r.c.Plan.Targets() {
		spec, err := r.Type(r.ctx, target.Config.Type)
		if err != nil {
			return err
		}
		if spec.VCPUs > 0 {
			facts.Types[spec.Name] = spec
		}
	}
	if facts.Offered, err = r.Offered(r.ctx, facts.Zone); err != nil {
		return err
	}
	if group := r.c.Plan.After.Config.PlacementGroup; group != facts.PlacementGroup && group != "" {
		if facts.TargetPlacement, err = r.Cloud.PlacementStrategy(r.ctx, group); err != nil {
			return err
		}
	}
	facts.StopProtected, err = r.Cloud.StopProtected(r.ctx, facts.ID)
	return err
}
