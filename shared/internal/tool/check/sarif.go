package check

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/version"
)

var descriptions = map[Rule]string{
	BurstBucket:       "The resource reaches its peak only while a bucket of credits lasts",
	OverInstanceLimit: "Volumes together buy more than their instance can use",
	SlowerThanBefore:  "An update lowers a baseline",
	RevertsFix:        "The deployment would undo a fix that is in place",
	Quota:             "The deployment does not fit in a service quota",
	Cost:              "The monthly cost rises by more than the threshold",
}

// SARIF is a log in version 2.1.0 of that format.
type SARIF struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name    string      `json:"name"`
			Version string      `json:"version"`
			Rules   []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Results []sarifResult `json:"results"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID    Rule      `json:"id"`
	Short sarifText `json:"shortDescription"`
	Full  sarifText `json:"fullDescription"`
	Help  sarifText `json:"help"`
}

type sarifResult struct {
	RuleID       Rule               `json:"ruleId"`
	RuleIndex    int                `json:"ruleIndex"`
	Level        Severity           `json:"level"`
	Message      sarifText          `json:"message"`
	Locations    []sarifLocation    `json:"locations"`
	Fingerprints map[string]string  `json:"partialFingerprints"`
	Suppressions []sarifSuppression `json:"suppressions,omitempty"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
	Logical []sarifName `json:"logicalLocations"`
}

type sarifName struct {
	Name string `json:"fullyQualifiedName"`
}

type sarifSuppression struct {
	Kind          string `json:"kind"`
	Justification string `json:"justification"`
}

// sarifEscaper keeps an address's brackets from being read as a link.
var sarifEscaper = strings.NewReplacer("](", `\](`)

// SARIF places a finding whose source is not at hand on the first line of the input, since GitHub needs a place.
func (r *Report) SARIF(input string) SARIF {
	run := sarifRun{Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name, driver.Version = "burstguard", version.String()
	for _, rule := range Rules {
		text := sarifText{descriptions[rule]}
		help := sarifText{fmt.Sprintf("To silence it in Terraform: # burstguard:ignore %s REASON", rule)}
		driver.Rules = append(driver.Rules, sarifRule{rule, text, text, help})
	}
	for _, f := range slices.Concat(r.Findings, r.Silenced) {
		place := sarifLocation{Logical: []sarifName{{string(f.Address)}}}
		place.Physical.Artifact.URI = (&url.URL{Path: filepath.ToSlash(cmp.Or(f.File, input))}).String()
		place.Physical.Region.StartLine = max(f.Line, 1)
		fingerprint := sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%s", f.Rule, f.Address, f.topic))
		result := sarifResult{
			RuleID: f.Rule, RuleIndex: slices.Index(Rules, f.Rule), Level: f.Severity,
			Message:      sarifText{sarifEscaper.Replace(fmt.Sprintf("%s: %s. Fix: %s.", f.Address, f.Reason, f.Fix))},
			Locations:    []sarifLocation{place},
			Fingerprints: map[string]string{"burstguard/v1": fmt.Sprintf("%x", fingerprint[:16])},
		}
		if f.Unchanged {
			result.Level = "note"
		}
		switch {
		case f.inSource:
			result.Suppressions = []sarifSuppression{{"inSource", f.SilencedBecause}}
		case f.SilencedBecause != "":
			result.Suppressions = []sarifSuppression{{"external", f.SilencedBecause}}
		}
		run.Results = append(run.Results, result)
	}
	return SARIF{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}}
}
