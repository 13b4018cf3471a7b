package check

import (
	"fmt"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/output/report"
)

const (
	// marker lets a pipeline find its earlier comment.
	marker = "<!-- burstguard-check -->"
	// commentLimit is GitHub's, in characters. Bytes are counted, of which there are no fewer.
	commentLimit = 65_536
	// sectionRoom is kept for each section after the findings, so that no list crowds out another.
	sectionRoom = 4_000
)

// escaper keeps text from being read as markup, a formula, a link or a mention.
var escaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`, "!", `\!`,
	"&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@&#8203;", "#", "#&#8203;",
	"://", ":&#8203;//", "www.", "www&#8203;.",
)

func escape(text string) string { return escaper.Replace(shorten(text)) }

func shorten(text string) string {
	const longest = 600
	if runes := []rune(report.Line(text)); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return report.Line(text)
}

func addressList(addresses []string) string {
	named := make([]string, min(len(addresses), mostNamed(addresses)))
	for i := range named {
		named[i] = "<code>" + escape(addresses[i]) + "</code>"
	}
	if rest := len(addresses) - len(named); rest > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(named, ", "), rest)
	}
	return strings.Join(named, ", ")
}

// Markdown is the report as a comment on a pull request.
func (r *Report) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s\n### burstguard: %s\n\n", marker, escape(r.headline()))
	sections := r.sections()
	var errors, warnings []string
	for _, group := range gatherFindings(r.Findings) {
		f := group.said
		item := fmt.Sprintf("- **%s: %s** on %s\n  - %s\n  - Fix: %s\n",
			f.Severity, f.Rule, addressList(group.addresses), escape(f.Reason), escape(f.Fix))
		if f.Severity == Error {
			errors = append(errors, item)
		} else {
			warnings = append(warnings, item)
		}
	}
	room := func(sectionsLeft int) int { return commentLimit - sectionRoom*sectionsLeft - out.Len() }
	out.WriteString(fitting(errors, room(len(sections)+1)))
	if len(warnings) > 0 {
		const mostUnfolded = 5
		title := fmt.Sprintf("Warnings (%d)", r.Reaching(Warning)-r.Reaching(Error))
		out.WriteString(folded(title, len(warnings) <= mostUnfolded, warnings, room(len(sections))))
	}
	for i, s := range sections {
		items := make([]string, len(s.lines))
		for j, line := range s.lines {
			items[j] = fmt.Sprintf("- %s: %s\n", addressList(line.addresses), escape(line.said))
		}
		out.WriteString(folded(fmt.Sprintf("%s (%d)", s.title, s.count), false, items, room(len(sections)-i-1)))
	}
	return out.String()
}

func folded(title string, open bool, items []string, room int) string {
	start, end := "\n<details><summary>"+title+"</summary>\n\n", "\n</details>\n"
	if open {
		start = strings.Replace(start, "<details>", "<details open>", 1)
	}
	if len(items) > mostListed {
		items = append(items[:mostListed:mostListed], "- "+moreOf(len(items)-mostListed)+"\n")
	}
	return start + fitting(items, room-len(start)-len(end)) + end
}

// fitting joins as many items as there is room for, and counts the rest.
func fitting(items []string, room int) string {
	const forTheCount = 100
	var out strings.Builder
	for i, item := range items {
		if out.Len()+len(item) > room-forTheCount {
			fmt.Fprintf(&out, "- %d more do not fit in a comment; `--format json` has them all\n", len(items)-i)
			break
		}
		out.WriteString(item)
	}
	return out.String()
}
