package bucket

import "strings"

// No API gives earn rates, so they are embedded. Source: the EC2 User Guide's burstable performance pages and the
// EC2 pricing page, as of December 2026. T8i is second-hand, and T9g is assumed to match T4g.

type earning struct {
	vcpus   int
	perHour float64
}

var (
	t2Sizes = map[string]earning{
		"nano": {1, 3}, "micro": {1, 6}, "small": {1, 12}, "medium": {2, 24},
		"large": {2, 36}, "xlarge": {4, 54}, "2xlarge": {8, 81.6},
	}
	t3Sizes = map[string]earning{
		"nano": {2, 6}, "micro": {2, 12}, "small": {2, 24}, "medium": {2, 24},
		"large": {2, 36}, "xlarge": {4, 96}, "2xlarge": {8, 192},
	}
	t8Sizes = map[string]earning{
		"nano": t3Sizes["nano"], "micro": t3Sizes["micro"], "small": t3Sizes["small"], "medium": t3Sizes["medium"],
	}

	families = map[string]struct {
		sizes          map[string]earning
		linux, windows float64
		provisional    bool
	}{
		"t2":  {t2Sizes, 0.05, 0.096, false},
		"t3":  {t3Sizes, 0.05, 0.096, false},
		"t3a": {t3Sizes, 0.05, 0.096, false},
		"t4g": {t3Sizes, 0.04, 0.04, false}, // Graviton runs no Windows
		"t8i": {t8Sizes, 0.06, 0.1152, true},
		"t9g": {t8Sizes, 0.04, 0.04, true},
	}
)

const launchCreditsPerVCPU = 30

// CPUFor returns the credit model of an instance type such as "t3.large". It reports false for a type that has no
// credits, and for a burstable type that it does not know.
func CPUFor(instanceType string) (CPU, bool) {
	name, size, _ := strings.Cut(instanceType, ".")
	family := families[name]
	earns, ok := family.sizes[size]
	if !ok {
		return CPU{}, false
	}
	cpu := CPU{
		VCPUs: earns.vcpus, CreditsPerHour: earns.perHour, DefaultMode: Unlimited,
		SurplusUSD: family.linux, WindowsSurplusUSD: family.windows, Provisional: family.provisional,
	}
	if name == "t2" {
		cpu.DefaultMode, cpu.LaunchCredits = Standard, float64(launchCreditsPerVCPU*earns.vcpus)
	}
	return cpu, true
}
