package trigger

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/lazy"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Target is what a person asked a resource to become. At most one field is set, and the parts of Volume that are
// zero are left to burstguard. In JSON it is a type such as "m5.large" or "gp3", or an object for a volume.
type Target struct {
	InstanceType resource.TypeName
	Volume       resource.VolumeSpec
	// Standalone is in JSON whatever its kind takes, so it is read along with the resource.
	Standalone resource.StandaloneConfig
}

// Config is the target as a configuration.
func (t Target) Config() resource.Config {
	return resource.Config{Type: t.InstanceType, Volume: t.Volume, StandaloneConfig: t.Standalone}
}

var (
	instanceType = lazy.Regexp(`^[a-z][a-z0-9-]{1,30}\.[a-z0-9-]{1,30}$`)
	volumeTypes  = []resource.VolumeType{
		resource.GP2, resource.GP3, resource.IO1, resource.IO2, resource.ST1, resource.SC1, resource.Magnetic,
	}
)

// MarshalJSON implements json.Marshaler.
func (t Target) MarshalJSON() ([]byte, error) {
	if spec, set := t.Standalone.Spec(); set {
		return json.Marshal(spec)
	}
	switch {
	case t == Target{}:
		return []byte("null"), nil
	case t.InstanceType != "":
		return json.Marshal(t.InstanceType)
	case t.Volume == resource.VolumeSpec{Type: t.Volume.Type}:
		return json.Marshal(t.Volume.Type)
	}
	return json.Marshal(struct {
		Type       resource.VolumeType `json:"type,omitempty"`
		Size       resource.GiB        `json:"size_gib,omitempty"`
		IOPS       resource.IOPS       `json:"iops,omitempty"`
		Throughput resource.MiBps      `json:"throughput_mibps,omitempty"`
	}(t.Volume))
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Target) UnmarshalJSON(data []byte) error {
	var name string
	var v resource.VolumeSpec
	switch {
	case !present(data):
		return nil
	case startsWith(data, `"`):
		name = string(unquote(data))
	case !startsWith(data, "{"):
		return errors.New(
			`expected a type such as "m5.large" or "gp3", or an object such as {"type": "gp3", "iops": 6000}`)
	default:
		keys := fields{"type": &name, "iops": &v.IOPS, "throughput_mibps": &v.Throughput, "size_gib": &v.Size}
		if err := unmarshalStrict(data, keys); err != nil {
			return err
		}
	}
	name = strings.ToLower(strings.TrimSpace(name))
	if instanceType().MatchString(name) && v == (resource.VolumeSpec{}) {
		*t = Target{InstanceType: resource.TypeName(name)}
		return nil
	}
	v.Type = resource.VolumeType(name)
	*t = Target{Volume: v}
	return checkVolume(v)
}

// readFor reads the target of a resource.
func (t *Target) readFor(id resource.ID, data []byte) (err error) {
	kind, standalone := id.Kind().Standalone()
	switch {
	case !standalone || !present(data):
		err = t.UnmarshalJSON(data)
	case kind.ParseTarget == nil:
		err = fmt.Errorf("%s only gets advice; leave it out", id)
	default:
		t.Standalone, err = kind.ParseTarget(data)
	}
	if err != nil {
		return fmt.Errorf("target: %w", err)
	}
	return nil
}

func checkVolume(v resource.VolumeSpec) error {
	switch {
	case v == resource.VolumeSpec{}:
		return errors.New("it is empty; give a type or leave it out")
	case v.IOPS < 0 || v.Throughput < 0 || v.Size < 0:
		return errors.New("iops, throughput_mibps and size_gib must be above zero")
	case v.Type == "":
		return nil
	case !slices.Contains(volumeTypes, v.Type):
		return fmt.Errorf("%.60q is neither an instance type on its own, such as m5.large, "+
			"nor one of the volume types %v", v.Type, volumeTypes)
	case v.IOPS > 0 && !v.Type.Provisioned():
		return fmt.Errorf("%s has no iops to set; leave it out, or use gp3, io1 or io2", v.Type)
	case v.Throughput > 0 && v.Type != resource.GP3:
		return fmt.Errorf("%s has no throughput_mibps to set; leave it out, or use gp3", v.Type)
	}
	return nil
}
