package describe

import (
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strings"
)

// A document is XML text with the places of its elements, so that some can be
// changed while every other byte stays.
type document struct {
	text     string
	elements []*element // in the text's order; the first is the root
}

type element struct {
	name, prefix       string // a prefix ends with its colon
	start, tagEnd, end int
	children           []*element

	tag           string // the opening tag, as it now is
	removed       bool
	inside, after string // new text: before the first child, and after the element
}

func parseXML(text string) (*document, error) {
	// Markup is ASCII. Masking the rest admits Latin-1, whatever the file claims to be.
	masked := []byte(text)
	for i, b := range masked {
		if b >= 0x80 {
			masked[i] = '_'
		}
	}
	decoder := xml.NewDecoder(strings.NewReader(string(masked)))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	d := &document{text: text}
	open := []*element{{}}
	for {
		start := int(decoder.InputOffset())
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && len(d.elements) > 0 {
			return d, nil
		} else if err != nil {
			return nil, err
		}
		end, parent := int(decoder.InputOffset()), open[len(open)-1]
		switch token.(type) {
		case xml.StartElement:
			e := &element{start: start, tagEnd: end, tag: text[start:end]}
			name := e.tag[1:strings.IndexAny(e.tag, " \t\r\n/>")]
			colon := strings.LastIndexByte(name, ':')
			e.prefix, e.name = name[:colon+1], name[colon+1:]
			d.elements, parent.children, open = append(d.elements, e), append(parent.children, e), append(open, e)
		case xml.EndElement:
			parent.end, open = end, open[:len(open)-1]
		}
	}
}

func (d *document) String() string {
	var out strings.Builder
	var at int
	var closing []*element // those that wait to add text after their end
	copyUpTo := func(end int) {
		for len(closing) > 0 && closing[len(closing)-1].end <= end {
			e := closing[len(closing)-1]
			out.WriteString(d.text[at:e.end])
			out.WriteString(e.after)
			at, closing = e.end, closing[:len(closing)-1]
		}
		out.WriteString(d.text[at:end])
	}
	for _, e := range d.elements {
		if e.start < at {
			continue // within one that was removed
		}
		if copyUpTo(e.start); e.after != "" {
			closing = append(closing, e)
		}
		switch at = e.tagEnd; {
		case e.removed:
			at = e.end
		case e.inside != "" && e.end == e.tagEnd:
			out.WriteString(strings.TrimSuffix(e.tag, "/>") + ">" + e.inside + "</" + e.prefix + e.name + ">")
		default:
			out.WriteString(e.tag + e.inside)
		}
	}
	copyUpTo(len(d.text))
	return out.String()
}

// content returns the text of an element that has no children.
func (d *document) content(e *element) string {
	text, _, _ := strings.Cut(d.text[e.tagEnd:e.end], "<")
	return strings.TrimSpace(text)
}

// all returns the children of a name that have not been removed.
func (e *element) all(name string) (found []*element) {
	for _, child := range e.children {
		if child.name == name && !child.removed {
			found = append(found, child)
		}
	}
	return found
}

func (e *element) removeAll(name string) {
	for _, child := range e.all(name) {
		child.removed = true
	}
}

var attributePattern = regexp.MustCompile(`\s*([^\s=<"']+)\s*=\s*("[^"]*"|'[^']*')`)

// find returns where an attribute begins in the tag, and where its quoted value
// begins and ends. All are 0 if it is absent.
func (e *element) find(name string) (start, value, end int) {
	for _, m := range attributePattern.FindAllStringSubmatchIndex(e.tag, -1) {
		if e.tag[m[2]:m[3]] == name {
			return m[0], m[4], m[5]
		}
	}
	return 0, 0, 0
}

// get returns an attribute as it is written, or "".
func (e *element) get(name string) string {
	if _, value, end := e.find(name); end > 0 {
		return e.tag[value+1 : end-1]
	}
	return ""
}

// set changes or adds an attribute. An empty value removes it.
func (e *element) set(name, value string) {
	quoted := `"` + strings.ReplaceAll(value, `"`, "&quot;") + `"`
	switch start, from, end := e.find(name); {
	case value == "":
		e.tag = e.tag[:start] + e.tag[end:]
	case end == 0:
		end = len(strings.TrimSuffix(e.tag[:len(e.tag)-1], "/"))
		e.tag = e.tag[:end] + " " + name + "=" + quoted + e.tag[end:]
	case e.tag[from+1:end-1] != value:
		e.tag = e.tag[:from] + quoted + e.tag[end:]
	}
}

// update is like set, but adds nothing.
func (e *element) update(name, value string) {
	if e.get(name) != "" {
		e.set(name, value)
	}
}

func (e *element) exchange(a, b string) {
	first, second := e.get(a), e.get(b)
	e.set(a, second)
	e.set(b, first)
}
