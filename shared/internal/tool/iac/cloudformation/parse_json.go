package cloudformation

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// jsonParser turns JSON into nodes that know where they are. YAML's parser would refuse some of JSON's escapes.
type jsonParser struct {
	file    *document
	decoder *json.Decoder
	// skipped is the length of the byte order mark. The lines are counted up to the offset counted.
	skipped, counted, line int
}

func (d *document) parseJSON() error {
	data := bytes.TrimPrefix(d.data, byteOrderMark)
	if syntax, bad := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); bad {
		// The library's message quotes the input, which may be a secret.
		cause, end := "an unexpected character", min(int(syntax.Offset), len(data))
		if end == len(data) {
			cause = "it ends too early, or in an unexpected character"
		}
		line := 1 + bytes.Count(data[:max(end-1, 0)], []byte("\n"))
		return position{file: d, line: line}.errorf("not valid JSON: %s", cause)
	}
	p := jsonParser{file: d, decoder: json.NewDecoder(bytes.NewReader(data)), skipped: len(d.data) - len(data), line: 1}
	p.decoder.UseNumber()
	root, err := p.next(0)
	d.root, d.json = root, err == nil
	return err
}

func (p *jsonParser) position() position {
	rest := bytes.TrimLeft(p.file.data[p.skipped+int(p.decoder.InputOffset()):], " \t\r\n,:")
	offset := len(p.file.data) - len(rest)
	p.line += bytes.Count(p.file.data[p.counted:offset], []byte("\n"))
	p.counted = offset
	return position{file: p.file, line: p.line, offset: offset, flow: true}
}

func (p *jsonParser) next(depth int) (*node, error) {
	n := &node{size: 1, position: p.position()}
	if depth > maxDepth {
		return nil, n.errorf("nested more than %d levels deep", maxDepth)
	}
	token, err := p.decoder.Token()
	if err != nil {
		return nil, n.errorf("not valid JSON")
	}
	switch token {
	case nil:
		return n, nil
	case json.Delim('['):
		n.kind = listNode
	case json.Delim('{'):
		n.kind = mapNode
	default:
		n.kind, n.text = scalarNode, fmt.Sprint(token)
		return n, nil
	}
	for p.decoder.More() {
		item, err := p.next(depth + 1)
		if err != nil {
			return nil, err
		}
		if n.kind == listNode {
			n.add(item)
			continue
		}
		value, err := p.next(depth + 1)
		if err != nil {
			return nil, err
		}
		if n.firstKey == nil {
			n.firstKey = item
		}
		n.put(item, value)
	}
	n.dropOverridden()
	_, err = p.decoder.Token()
	return n, err
}
