package savings

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
)

var csvHeader = []string{
	"month", "tag", "tag_value", "case", "resource", "name", "action", "state", "change", "landed_at", "ended_at",
	"monthly_usd", "spent_usd", "saved_usd", "net_usd",
}

// WriteCSV writes a row for each line and one for burstguard's own cost, so that net_usd sums to the statement's.
func (s Statement) WriteCSV(out io.Writer) error {
	withTrue := s.differsFromList()
	return csv.NewWriter(out).WriteAll(append([][]string{header(withTrue)}, s.rows(withTrue)...))
}

// WritePlacedCSV writes the rows of many statements under one header, with their account and region added.
func WritePlacedCSV(out io.Writer, statements []Placed) error {
	withTrue := slices.ContainsFunc(statements, Placed.differsFromList)
	rows := [][]string{header(withTrue, "account", "region")}
	for _, s := range statements {
		rows = append(rows, s.rows(withTrue, text(s.Account), text(s.Region))...)
	}
	return csv.NewWriter(out).WriteAll(rows)
}

func (s Statement) differsFromList() bool {
	return slices.ContainsFunc(s.Lines, func(l Line) bool {
		return l.TrueMonthlyUSD != l.MonthlyUSD || l.TrueSavedUSD != l.SavedUSD || l.TrueSpentUSD != l.SpentUSD
	})
}

// header puts the true figures last, so that every other column keeps its place.
func header(withTrue bool, place ...string) []string {
	names := slices.Concat(csvHeader, place)
	if withTrue {
		names = append(names, "true_monthly_usd", "true_net_usd", "commitment_ends_at")
	}
	return names
}

func (s Statement) rows(withTrue bool, place ...string) (rows [][]string) {
	month := s.From.Format("2006-01")
	own := Line{Action: "own-cost", Change: "burstguard's own cost, estimated", SpentUSD: s.OwnUSD}
	own.TrueSpentUSD = s.OwnUSD
	for _, l := range append(s.Lines[:len(s.Lines):len(s.Lines)], own) {
		row := append([]string{
			month,
			text(s.Tag),
			text(l.TagValue),
			text(l.Case),
			text(l.Resource),
			text(l.Name),
			text(l.Action),
			text(l.State),
			text(l.Change),
			stamp(l.LandedAt),
			stamp(l.EndedAt),
			dollars(l.MonthlyUSD),
			dollars(l.SpentUSD),
			dollars(l.SavedUSD),
			dollars(l.SavedUSD - l.SpentUSD),
		}, place...)
		if withTrue {
			net := l.TrueSavedUSD - l.TrueSpentUSD
			row = append(row, dollars(l.TrueMonthlyUSD), dollars(net), stamp(l.CommitmentEndsAt))
		}
		rows = append(rows, row)
	}
	return rows
}

// formulaStarts are the characters with which a spreadsheet begins a formula, full-width forms included.
const formulaStarts = "=+-@＝＋－＠"

// text puts an apostrophe before whatever could be a formula. Where the list separator is a semicolon, a cell can
// also begin after one.
func text[T ~string](value T) string {
	parts := strings.Split(report.Clean(string(value)), ";")
	for i, part := range parts {
		if strings.IndexAny(strings.TrimLeft(part, ` "`), formulaStarts) == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

func dollars(amount resource.USD) string {
	return strconv.FormatFloat(float64(amount.Cents()), 'f', 2, 64)
}
