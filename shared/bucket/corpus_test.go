package bucket_test

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
)

type row map[string]string

func (r row) number(t *testing.T, column string) float64 {
	t.Helper()
	value, err := strconv.ParseFloat(r[column], 64)
	if err != nil {
		t.Fatalf("%s of %v: %v", column, r, err)
	}
	return value
}

func corpusRows(t *testing.T, name string) []row {
	corpus := os.Getenv("BURSTGUARD_CORPUS")
	if corpus == "" {
		t.Skip("BURSTGUARD_CORPUS is not set")
	}
	text, err := os.ReadFile(filepath.Join(corpus, "data", name))
	if err != nil {
		t.Fatal(err)
	}
	lines, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil || len(lines) < 2 {
		t.Fatalf("%s has %d lines: %v", name, len(lines), err)
	}
	var rows []row
	for _, line := range lines[1:] {
		r := row{}
		for i, column := range lines[0] {
			r[column] = line[i]
		}
		rows = append(rows, r)
	}
	return rows
}

func TestCorpusCreditTable(t *testing.T) {
	for _, r := range corpusRows(t, "burstable-credits.csv") {
		name := r["instance_type"]
		cpu := cpuOf(t, name)
		for column, got := range map[string]float64{
			"vcpus": float64(cpu.VCPUs), "credits_per_hour": cpu.CreditsPerHour, "max_accrued": cpu.Cap(),
			"baseline_pct_per_vcpu": 100 * cpu.Baseline(), "launch_credits_standard": cpu.LaunchCredits,
			"surplus_usd_vcpu_hour_linux": cpu.SurplusUSD, "surplus_usd_vcpu_hour_windows": cpu.WindowsSurplusUSD,
		} {
			if r[column] != "" {
				near(t, name+" "+column, got, r.number(t, column), 1e-9)
			}
		}
		if string(cpu.DefaultMode) != r["default_mode"] || cpu.Provisional == (r["evidence"] == "aws-docs") {
			t.Errorf("%s is %+v, want %v", name, cpu, r)
		}
	}
}

func TestCorpusCreditVectors(t *testing.T) {
	var credits bucket.Credits
	for _, r := range corpusRows(t, "cpu-credit-vectors.csv") {
		cpu := cpuOf(t, r["instance_type"])
		if r["period"] == "1" {
			credits = bucket.Credits{Launch: r.number(t, "launch_credits")}
		}
		vcpus := r.number(t, "cpu_pct_demand") / 100 * float64(cpu.VCPUs)
		credits, _ = cpu.Step(credits, bucket.Mode(r["mode"]), vcpus, time.Duration(r.number(t, "hours"))*time.Hour)
		for figure, got := range map[string]float64{"balance": credits.Balance(), "surplus": credits.Surplus, "charged_total": credits.Charged} {
			what := r["example"] + " period " + r["period"] + " " + figure
			near(t, what, got, r.number(t, "exact_"+figure), 1e-6)
			near(t, what+" as AWS rounds it", got, r.number(t, "aws_doc_"+figure), 0.5)
		}
	}
}
