// Package corpustest reads the reference data that BURSTGUARD_CORPUS names, for tests and benchmarks.
package corpustest

import (
	"cmp"
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const variable = "BURSTGUARD_CORPUS"

// Present reports whether there is a corpus to read.
func Present() bool { return os.Getenv(variable) != "" }

// Path locates a part of the corpus, and skips the test if there is no corpus.
func Path(t testing.TB, name string) string {
	t.Helper()
	if !Present() {
		t.Skipf("%s does not name the corpus directory; see docs/internals/benchmarks.md", variable)
	}
	return filepath.Join(os.Getenv(variable), name)
}

// Prices are the hourly us-east-1 Linux prices.
func Prices(t testing.TB) map[resource.TypeName]resource.USD {
	t.Helper()
	prices := map[resource.TypeName]resource.USD{}
	for _, r := range rows(t, "data/prices-us-east-1-linux.csv") {
		prices[resource.TypeName(r.text("instance_type"))] = resource.USD(r.number("usd_per_hour"))
	}
	return prices
}

// Types are all the instance types, sorted by name.
func Types(t testing.TB) []resource.InstanceType {
	t.Helper()
	var types []resource.InstanceType
	for _, r := range rows(t, "data/instance-types.csv") {
		types = append(types, resource.InstanceType{
			Name:            resource.TypeName(r.text("instance_type")),
			VCPUs:           int(r.number("vcpus")),
			Memory:          resource.MiB(r.number("memory_mib")),
			Architectures:   list[resource.Architecture](r, "architectures"),
			Burstable:       r.is("burstable"),
			Hypervisor:      r.text("hypervisor"),
			Virtualizations: list[string](r, "virtualization"),
			BootModes:       list[string](r, "boot_modes"),

			Network:       burst[resource.Gbps](r, "net_baseline_gbps", "net_peak_gbps"),
			EBSIOPS:       burst[resource.IOPS](r, "ebs_baseline_iops", "ebs_max_iops"),
			EBSThroughput: burst[resource.MBps](r, "ebs_baseline_mbyte_s", "ebs_max_mbyte_s"),
			Weightings:    list[resource.Weighting](r, "bandwidth_weightings"),

			ENA: resource.Support(r.text("ena_support")), NVMe: resource.Support(r.text("ebs_nvme_support")),
			EBSOptimized: resource.Support(r.text("ebs_optimized")), ENAExpress: r.is("ena_express"), EFA: r.is("efa"),
			TPM: r.is("nitro_tpm"), Enclaves: r.is("nitro_enclaves"), Hibernation: r.is("hibernation"),
			InstanceStore: r.is("instance_store"), Accelerated: r.is("has_gpu") || r.is("has_other_accelerator"),

			MaxInterfaces:         int(r.number("max_enis")),
			AddressesPerInterface: int(r.number("ipv4_per_eni")),
			MaxVolumes:            int(r.number("max_ebs_attachments")),
			SharedAttachments:     r.text("ebs_attachment_limit_type") == "shared",
			Placements:            list[resource.PlacementStrategy](r, "placement_strategies"),
		})
	}
	slices.SortFunc(types, func(a, b resource.InstanceType) int { return cmp.Compare(a.Name, b.Name) })
	return types
}

type row struct {
	t             testing.TB
	header, cells []string
}

func rows(t testing.TB, name string) []row {
	t.Helper()
	file, err := os.Open(Path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil || len(records) < 2 {
		t.Fatalf("%s has no readable rows: %v", name, err)
	}
	var all []row
	for _, cells := range records[1:] {
		all = append(all, row{t, records[0], cells})
	}
	return all
}

func (r row) text(column string) string {
	i := slices.Index(r.header, column)
	if i < 0 {
		r.t.Fatalf("the corpus has no column %s", column)
	}
	return r.cells[i]
}

func (r row) is(column string) bool { return r.text(column) == "true" || r.text(column) == "supported" }

// number is zero where the API gave none.
func (r row) number(column string) float64 {
	value, err := strconv.ParseFloat(r.text(column), 64)
	if err != nil && r.text(column) != "" {
		r.t.Fatalf("%s of %s: %v", column, r.cells[0], err)
	}
	return value
}

func list[T ~string](r row, column string) []T {
	var items []T
	for item := range strings.FieldsFuncSeq(r.text(column), func(c rune) bool { return c == '|' }) {
		items = append(items, T(item))
	}
	return items
}

func burst[T resource.IOPS | resource.MBps | resource.Gbps](r row, baseline, peak string) resource.Burst[T] {
	return resource.Burst[T]{Baseline: T(r.number(baseline)), Peak: T(r.number(peak))}
}
