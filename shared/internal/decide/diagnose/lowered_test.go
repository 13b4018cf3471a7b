package diagnose

import (
	"testing"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

func TestLowered(t *testing.T) {
	gp3 := func(iops resource.IOPS, throughput resource.MiBps) resource.Config {
		spec := resource.VolumeSpec{Type: resource.GP3, Size: 100, IOPS: iops, Throughput: throughput}
		return resource.Config{Volume: spec}
	}
	gp2 := resource.Config{Volume: resource.VolumeSpec{Type: resource.GP2, Size: 100}}
	instance := func(name resource.TypeName) resource.Config { return resource.Config{Type: name} }
	t3 := func(mode resource.CreditMode) resource.Config {
		return resource.Config{Type: "t3.large", CreditMode: mode}
	}
	class := func(name resource.DatabaseClass) resource.Config { return resource.DatabaseSpec{Class: name}.Config() }
	for name, test := range map[string]struct {
		limit    settings.Limit
		was, now resource.Config
		want     bool
	}{
		"fewer IOPS":                     {settings.VolumeIOPS, gp3(5000, 125), gp3(4000, 125), true},
		"fewer IOPS and more throughput": {settings.VolumeIOPS, gp3(5000, 125), gp3(4000, 250), true},
		"the same, where that binds":     {settings.VolumeThroughput, gp3(5000, 125), gp3(4000, 250), false},
		"gp2 to gp3":                     {settings.VolumeBurst, gp2, gp3(3000, 125), false},
		"a smaller type":                 {settings.CPUCeiling, instance("m5.xlarge"), instance("c5.large"), true},
		"a larger type":                  {settings.CPUCeiling, instance("m5.large"), instance("m5.xlarge"), false},
		"to metal":                       {settings.CPUCeiling, instance("m5.large"), instance("m5.metal"), false},
		"standard credits":               {settings.CPUCeiling, t3(resource.Unlimited), t3(resource.Standard), true},
		"unlimited credits":              {settings.CPUCredits, t3(resource.Standard), t3(resource.Unlimited), false},
		"a smaller class":                {settings.CPUCeiling, class("db.m5.xlarge"), class("db.m5.large"), true},
	} {
		if got := Lowered(test.limit, test.was, test.now); got != test.want {
			t.Errorf("%s: got %t, want %t", name, got, test.want)
		}
	}
}
