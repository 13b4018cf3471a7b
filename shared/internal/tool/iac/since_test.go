package iac

import (
	"testing"

	"github.com/burstguard/burstguard/shared/internal/model/property"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

func TestAgainstLeavesOrRefusesALaterChoice(t *testing.T) {
	type source = map[property.Setting]string
	class := func(name resource.DatabaseClass) resource.Config { return resource.DatabaseSpec{Class: name}.Config() }
	provisioned := func(rate float64) resource.Config {
		return resource.FileSystemSpec{Mode: resource.Provisioned, MiBps: rate}.Config()
	}
	resize := Fix{Before: resource.Config{Type: "t3.large"}, After: resource.Config{Type: "m5.xlarge"}}
	steppedDown := resize
	steppedDown.Between = []resource.Config{{Type: "m5.4xlarge"}}
	for name, c := range map[string]struct {
		fix             Fix
		source          source
		leaves, refuses bool
	}{
		"a larger type":         {resize, source{property.InstanceType: "m5.4xlarge"}, true, false},
		"a smaller type":        {resize, source{property.InstanceType: "t3.small"}, false, false},
		"more memory, less CPU": {resize, source{property.InstanceType: "x2gd.large"}, false, true},
		"an earlier fix":        {steppedDown, source{property.InstanceType: "m5.4xlarge"}, false, false},
		"no credits any more": {Fix{
			Before: resource.Config{Type: "t3.large", CreditMode: resource.Standard},
			After:  resource.Config{Type: "t3.large", CreditMode: resource.Unlimited},
		}, source{property.InstanceType: "m5.large"}, true, false},
		"a larger class": {Fix{Resource: "db/a", Before: class("db.t3.large"), After: class("db.m6i.large")},
			source{property.InstanceType: "db.r6i.2xlarge"}, true, false},
		"more throughput": {Fix{Before: provisioned(10), After: provisioned(50)},
			source{property.ThroughputMode: "provisioned", property.Throughput: "90"}, true, false},
		"a higher minimum": {Fix{After: resource.Config{Size: resource.GroupSize{Min: 4}}},
			source{property.MinSize: "6"}, true, false},
	} {
		since := c.fix.Against(func(setting property.Setting) string { return c.source[setting] }, "")
		if (len(since.Leave) > 0) != c.leaves || (since.Reason != "") != c.refuses {
			t.Errorf("%s: got %+v", name, since)
		}
	}
}
