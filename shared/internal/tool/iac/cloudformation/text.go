package cloudformation

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// start is the offset of a node's first byte, which may be that of its anchor or tag.
func (p position) start() int {
	data := p.file.data
	if p.file.json {
		return p.offset
	}
	offset := len(data) - len(bytes.TrimPrefix(data, byteOrderMark))
	for line, column := 1, 1; offset < len(data) && (line < p.line || column < p.column); {
		r, width := utf8.DecodeRune(data[offset:])
		offset, column = offset+width, column+1
		// These are the breaks that the YAML library counts.
		if strings.ContainsRune("\n\u0085\u2028\u2029", r) || (r == '\r' && !p.file.has(offset, "\n")) {
			line, column = line+1, 1
		}
	}
	return offset
}

// content is the offset of a node after its anchor and tag.
func (p position) content() int {
	d, offset := p.file, p.start()
	for d.has(offset, "&!") {
		for offset < len(d.data) && !d.has(offset, " \t\r\n") {
			offset++
		}
		offset = d.skipBlank(offset)
	}
	return offset
}

// has reports whether the byte at an offset is one of some.
func (d *document) has(offset int, some string) bool {
	return offset >= 0 && offset < len(d.data) && strings.IndexByte(some, d.data[offset]) >= 0
}

// skipBlank passes white space and comments.
func (d *document) skipBlank(offset int) int {
	for d.has(offset, " \t\r\n#") {
		if d.has(offset, "#") {
			offset = d.nextLine(offset)
		} else {
			offset++
		}
	}
	return offset
}

func (d *document) lineStart(offset int) int { return bytes.LastIndexByte(d.data[:offset], '\n') + 1 }

func (d *document) nextLine(offset int) int {
	if length := bytes.IndexByte(d.data[offset:], '\n'); length >= 0 {
		return offset + length + 1
	}
	return len(d.data)
}

// indentation is the white space that starts the line of an offset.
func (d *document) indentation(offset int) string {
	line := d.data[d.lineStart(offset):]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

func (d *document) lineBreak() string {
	if d.has(d.nextLine(0)-2, "\r") {
		return "\r\n"
	}
	return "\n"
}

// quotedEnd is the offset after the string that a quote opens.
func (d *document) quotedEnd(offset int) int {
	quote := string(d.data[offset])
	for offset++; offset < len(d.data); offset++ {
		switch {
		case quote == `"` && d.has(offset, `\`), quote == "'" && d.has(offset, "'") && d.has(offset+1, "'"):
			offset++
		case d.has(offset, quote):
			return offset + 1
		}
	}
	return len(d.data)
}

// span is the bytes from start up to end.
type span struct{ start, end int }

// flowEntries are the spans of the entries between the bracket at an offset and its pair.
func (d *document) flowEntries(open int) []span {
	var entries []span
	current, depth, atToken := span{start: -1}, 0, true
	for offset := open + 1; offset < len(d.data); {
		end := offset + 1
		switch {
		case d.has(offset, " \t\r\n"), d.has(offset, "#") && d.has(offset-1, " \t\r\n"):
			offset, atToken = d.skipBlank(offset), true
			continue
		case depth == 0 && d.has(offset, ",]}"):
			if current.start >= 0 {
				entries = append(entries, current)
			}
			if !d.has(offset, ",") {
				return entries
			}
			current, offset, atToken = span{start: -1}, end, true
			continue
		case atToken && d.has(offset, `"'`):
			end = d.quotedEnd(offset)
		case d.has(offset, "[{"):
			depth++
		case d.has(offset, "]}"):
			depth--
		}
		if current.start < 0 {
			current.start = offset
		}
		current.end, offset, atToken = end, end, d.has(offset, "[{,:")
	}
	return entries
}

// blockEnd is the start of the line after the entry of a block that starts at an offset, in a column. A map's entry
// may have a list that is indented no further than its key.
func (d *document) blockEnd(offset, column int, inMap bool) int {
	end := d.nextLine(offset)
	for line := end; line < len(d.data); line = d.nextLine(line) {
		indent := len(d.indentation(line))
		first := line + indent
		switch {
		case first == len(d.data) || d.has(first, "\r\n"):
		case indent > column, inMap && indent == column && d.has(first, "-") && d.has(first+1, " \r\n"):
			end = d.nextLine(line)
		case !d.has(first, "#"):
			return end
		}
	}
	return end
}

// indentUnit is what the file adds for each level.
func (d *document) indentUnit() string {
	resources := d.root.get("Resources")
	if resources != nil && resources.firstKey != nil && d.root.firstKey != nil {
		outer, inner := d.indentation(d.root.firstKey.start()), d.indentation(resources.firstKey.start())
		if unit := strings.TrimPrefix(inner, outer); unit != "" {
			return unit
		}
	}
	return "  "
}
