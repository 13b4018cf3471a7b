package diagnose

import (
	"maps"
	"path"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

func TestAlarmThresholds(t *testing.T) {
	type thresholds = map[string]float64
	const mib, gbit = 1 << 20, 1e9 / 8
	for name, c := range map[string]struct {
		o         Observation
		overrides Thresholds
		want      thresholds
	}{
		"a balance alarms at an hour of CPU, or in time for the fix of an I/O limit": {observed("t3.medium", gp2Spec), nil, thresholds{
			"cpu-ceiling": 95, "cpu-credits": 96, "instance-ebs-iops": 50, "instance-ebs-throughput": 50,
			"network-in": 0.9 * 0.256 * gbit * 300, "network-out": 0.9 * 0.256 * gbit * 300,
			"volume-burst": 80.1, "volume-throughput": 0.9 * 128 * mib * 300,
		}},
		"overrides are percentages of the bucket or the ceiling": {
			observed("t3.medium", gp2Spec),
			Thresholds{settings.CPUCredits: 60, settings.VolumeBurst: 20, settings.CPUCeiling: 80, settings.NetworkIn: 50, settings.VolumeThroughput: 75},
			thresholds{
				"cpu-ceiling": 80, "cpu-credits": 345.6, "instance-ebs-iops": 50, "instance-ebs-throughput": 50,
				"network-in": 0.5 * 0.256 * gbit * 300, "network-out": 0.9 * 0.256 * gbit * 300,
				"volume-burst": 20, "volume-throughput": 0.75 * 128 * mib * 300,
			},
		},
		"a small bucket alarms at half": {observed("t3.nano"), nil, thresholds{
			"cpu-ceiling": 95, "cpu-credits": 72, "network-in": 0.9 * 0.032 * gbit * 300, "network-out": 0.9 * 0.032 * gbit * 300,
		}},
		"limits that the volumes cannot reach get none, and the flow cap comes first": {observed("m5.24xlarge", gp3Spec), nil, thresholds{
			"cpu-ceiling": 95, "network-in": 0.9 * 5 * gbit * 300, "network-out": 0.9 * 5 * gbit * 300,
			"volume-iops": 0.9 * 3000 * 300, "volume-throughput": 0.9 * 125 * mib * 300,
		}},
		"a Flex type has a baseline and no credits": {observed("m7i-flex.large"), nil, thresholds{
			"cpu-ceiling": 95, "cpu-flex": 40, "network-in": 0.9 * 0.39 * gbit * 300, "network-out": 0.9 * 0.39 * gbit * 300,
		}},
	} {
		rules := c.overrides.InstanceAlarms(*c.o.Instance, c.o.Type, c.o.Volumes)
		for _, volume := range c.o.Volumes {
			rules = append(rules, c.overrides.VolumeAlarms(volume)...)
		}
		got := thresholds{}
		for _, rule := range rules {
			got[path.Base(rule.Name)] = rule.Threshold
			if rule.Below != (rule.Probes[0].Metric.Statistic == resource.Minimum) {
				t.Errorf("%s: %s points the wrong way", name, rule.Name)
			}
		}
		if !maps.Equal(got, c.want) {
			t.Errorf("%s:\n got %v\nwant %v", name, got, c.want)
		}
	}
}

func TestAnUnattachedVolumeHasNoAlarms(t *testing.T) {
	if rules := (Thresholds{}).VolumeAlarms(resource.Volume{ID: testVolume, Spec: gp2Spec}); len(rules) > 0 {
		t.Errorf("got %v", rules)
	}
}

func TestCounterAlarmsWatchTheIncreaseOverAnInstancesInterfaces(t *testing.T) {
	counters := []resource.Probe{{Resource: "i-b", Metric: resource.DroppedConnections}}
	for i := range 12 {
		counters = append(counters, resource.Probe{
			Resource: "i-a", Metric: resource.DroppedConnections, Dimensions: []resource.Dimension{{Name: "interface", Value: string(rune('a' + i))}},
		})
	}
	rules := CounterAlarms(counters)
	if len(rules) != 2 || rules[0].Name != "i-a/network-connections" || len(rules[0].Probes) != 10 || len(rules[1].Probes) != 1 || !rules[0].Increase {
		t.Errorf("got %+v", rules)
	}
}

func TestALargerVolumeAlarmsSoonerButNeverWhenFull(t *testing.T) {
	for size, want := range map[resource.GiB]float64{1: 50, 50: 69.3, 450: 94.2, 900: 95} {
		o := observed("m5.large", resource.VolumeSpec{Type: resource.GP2, Size: size})
		if got := (Thresholds{}).VolumeAlarms(o.Volumes[0])[0].Threshold; got != want {
			t.Errorf("a gp2 of %d GiB alarms at %v%%, want %v%%", size, got, want)
		}
	}
}
