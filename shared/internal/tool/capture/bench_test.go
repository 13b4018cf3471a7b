package capture

import (
	"fmt"
	"testing"
)

// BenchmarkCapture takes 14 days of a fleet whose series are more than a scenario holds, and loads what it wrote.
func BenchmarkCapture(b *testing.B) {
	instances, volumes := "duration: 14d\ninstances:\n", "volumes:\n"
	for i := range 300 {
		instances += fmt.Sprintf("- {id: i-%08x, type: t3.large, credit_mode: standard, "+
			"load: {cpu_pct: 31, network_in_gbps: 0.01, network_out_gbps: 0.02, noise: 0.2}}\n", i)
		volumes += fmt.Sprintf("- {id: vol-%08x, type: gp2, size_gib: 50, attached_to: i-%08x, "+
			"load: {iops: 90, noise: 0.2}}\n", i, i)
	}
	from := newSource(b, instances+volumes)
	for b.Loop() {
		s, _ := from.capture(b, Options{})
		b.Log(s.Capture.Unread)
	}
}
