package html

import (
	"bytes"
	_ "embed"
	"fmt"
	"io"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/version"
)

// The page is built in Go because a template's reflection would have the linker keep every method of the AWS SDK,
// which doubles the command line's size.

//go:embed page.css
var styles string

var styleClasses = map[report.Style]string{
	report.Bold: "bold", report.Faint: "faint", report.Bad: "bad", report.Good: "good", report.Wary: "wary",
}

// contentPolicy lets the page load nothing and run no script.
const contentPolicy = "default-src 'none'; style-src 'unsafe-inline'"

// shortCell is the length up to which a cell is kept on one line.
const shortCell = 27

// HTML renders the page. The same page always gives the same bytes.
func (p Page) HTML() ([]byte, error) {
	keyFigure := func(f Figure) g.Node { return h.Li(named(f.Value, f.Label)) }
	footer := "Times are UTC, and money is US dollars at list prices unless the page says otherwise. " +
		"Made by burstguard " + version.String() + "."
	page := h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")),
			g.Raw(`<meta http-equiv="Content-Security-Policy" content="`+contentPolicy+`">`),
			h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.TitleEl(text("burstguard "+p.Subject)),
			h.StyleEl(g.Raw(styles))),
		h.Body(
			h.Header(
				h.P(h.Class("subject"), named("burstguard", p.Subject)),
				h.H1(text(p.Headline)),
				lead(p.Lead),
				g.If(len(p.Figures) > 0, h.Ul(h.Class("figures"), g.Map(p.Figures, keyFigure)))),
			h.Main(g.Map(p.Sections, section)),
			h.Footer(text(footer)))))
	var out bytes.Buffer
	if err := page.Render(&out); err != nil {
		return nil, fmt.Errorf("drawing the page: %w", err)
	}
	return out.Bytes(), nil
}

func text(s string) g.Node { return g.Text(report.Clean(s)) }

func named(name, rest string) g.Node { return g.Group{h.B(text(name)), text(" " + rest)} }

func lead(s string) g.Node { return g.If(s != "", h.P(h.Class("lead"), text(s))) }

func section(s Section) g.Node {
	charts := func(b Bucket) g.Node { return h.Div(h.Class("charts"), g.Map(b.Charts(s.Moments), figure)) }
	moment := func(m Moment) g.Node { return h.Li(h.Time(text(Clock(m.At))), text(" "+m.Text)) }
	return h.Section(
		g.If(s.Title != "", h.H2(text(s.Title))),
		lead(s.Lead),
		g.Map(s.Buckets, charts),
		g.If(len(s.Buckets) > 0 && len(s.Moments) > 0, h.Ol(h.Class("moments"), g.Map(s.Moments, moment))),
		printed(s.Body),
		g.If(s.Details != nil, h.Details(h.Summary(text("Options, prices and steps")), printed(s.Details))))
}

func figure(c Chart) g.Node {
	drawing := g.NodeFunc(func(w io.Writer) error {
		svg, err := c.SVG()
		if err == nil {
			_, err = io.WriteString(w, svg)
		}
		return err
	})
	var legend g.Group
	for _, line := range c.Legend() {
		path := g.El("path", h.Class(string(line.Role)), g.Attr("d", "M0 5H22"))
		stroke := h.SVG(g.Attr("viewBox", "0 0 22 10"), h.Aria("hidden", "true"), path)
		legend = append(legend, h.Li(stroke, text(line.Name)))
	}
	return h.Figure(
		h.FigCaption(named(c.Title, c.Unit)),
		h.Div(h.Role("img"), h.Aria("label", report.Clean(c.Title+" over time, in "+c.Unit)), drawing),
		h.Ul(h.Class("legend"), legend))
}

// printed lays out what a function would print for a terminal, which has already cleaned its text.
func printed(body func(*report.Printer)) g.Node {
	if body == nil {
		return nil
	}
	return g.Map(report.Record(func(p *report.Printer) {
		p.Clock = Clock
		body(p)
	}), block)
}

func block(b report.Block) g.Node {
	switch {
	case b.Heading != "":
		return h.H3(g.Text(b.Heading))
	case b.Label != nil:
		return h.Div(h.Class("field"), h.Span(g.Text(*b.Label)), h.P(g.Text(b.Text)))
	case b.Code != "":
		return h.Pre(g.Text(b.Code))
	case b.Grid == nil:
		return h.P(g.Text(b.Text))
	}
	heading := func(c report.Cell) g.Node {
		return h.Th(g.If(c.Right, h.Class("right")), g.Text(c.Text), g.If(c.Barred, h.Span(h.Class("bar"))))
	}
	row := func(r report.GridRow) g.Node {
		cells := make(g.Group, len(r.Cells))
		for i, c := range r.Cells {
			cells[i] = cell(c, b.Grid.Header[i].Text)
		}
		return h.Tr(h.Class(styleClasses[r.Style]), cells)
	}
	head := h.THead(h.Tr(g.Map(b.Grid.Header, heading)))
	return h.Div(h.Class("table"), h.Table(head, h.TBody(g.Map(b.Grid.Rows, row))))
}

// cell carries its column's title, which a narrow screen shows in place of the header.
func cell(c report.Cell, title string) g.Node {
	return h.Td(
		g.If(c.Right, h.Class("right")), g.If(!c.Right && len(c.Text) <= shortCell, h.Class("short")),
		h.Data("title", title), g.Text(c.Text),
		g.If(c.Barred, h.Span(h.Class("bar"), h.I(h.Style(fmt.Sprintf("width:%.0f%%", c.BarPct))))))
}
