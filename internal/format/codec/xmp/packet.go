// Package xmp reads an XMP packet as a list of properties, and writes a new one of
// those that are still true of a picture.
package xmp

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	spaceRDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
	spaceXML = "http://www.w3.org/XML/1998/namespace"
)

// A Packet holds the properties of a picture.
type Packet struct {
	properties []node
	prefixes   map[string]string // that the writer chose, by namespace
}

type node struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Text     string     `xml:",chardata"`
	Children []node     `xml:",any"`
}

// Parse reads a packet, and any that follow it, as a JPEG file's extension does.
// With an error it returns an empty packet.
func Parse(data []byte) (*Packet, error) {
	p := &Packet{prefixes: map[string]string{}}
	decoder := xml.NewDecoder(bytes.NewReader(data))
	for packets := 0; len(data) > 0; packets++ {
		var root node
		if err := decoder.Decode(&root); err != nil && packets == 0 {
			return p, errors.New("it is not well-formed XML")
		} else if err != nil {
			break // the end, or padding
		}
		p.take(root)
		root.walk(p.notePrefixes)
	}
	return p, nil
}

// take finds the descriptions, in which a property is an attribute or an element.
func (p *Packet) take(n node) {
	for _, child := range n.Children {
		if n.XMLName != (xml.Name{Space: spaceRDF, Local: "RDF"}) {
			p.take(child)
			continue
		}
		for _, a := range child.Attrs {
			if isProperty(a.Name) {
				p.properties = append(p.properties, node{XMLName: a.Name, Text: a.Value})
			}
		}
		p.properties = append(p.properties, child.Children...)
	}
}

// isProperty is false for RDF's own names, and for a prefix that was never declared.
func isProperty(name xml.Name) bool {
	return strings.Contains(name.Space, ":") && name.Space != spaceRDF && name.Space != spaceXML
}

func (p *Packet) notePrefixes(n node) {
	for _, a := range n.Attrs {
		if a.Name.Space == "xmlns" {
			p.prefixes[a.Value] = a.Name.Local
		}
	}
}

func (n node) walk(visit func(node)) {
	visit(n)
	for _, child := range n.Children {
		child.walk(visit)
	}
}

func (p *Packet) find(space, name string) *node {
	if i := slices.IndexFunc(p.properties, func(n node) bool { return n.XMLName == xml.Name{Space: space, Local: name} }); i >= 0 {
		return &p.properties[i]
	}
	return nil
}

// Bytes returns the packet, or nil if it has no properties.
func (p *Packet) Bytes() []byte {
	if len(p.properties) == 0 {
		return nil
	}
	w := writer{wanted: p.prefixes, prefixes: map[string]string{spaceRDF: "rdf", spaceXML: "xml"}, taken: map[string]bool{"rdf": true, "x": true}}
	written := map[xml.Name]bool{}
	for _, property := range p.properties {
		if !written[property.XMLName] {
			written[property.XMLName] = true
			w.element(property)
			w.WriteByte('\n')
		}
	}
	packet := []byte("<?xpacket begin=\"\uFEFF\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>\n<x:xmpmeta xmlns:x=\"adobe:ns:meta/\">\n" +
		`<rdf:RDF xmlns:rdf="` + spaceRDF + "\">\n" + `<rdf:Description rdf:about=""`)
	for _, space := range slices.Sorted(maps.Keys(w.prefixes)) {
		if space != spaceRDF && space != spaceXML {
			packet = fmt.Appendf(packet, "\n xmlns:%s=\"%s\"", w.prefixes[space], escaped(space))
		}
	}
	return fmt.Appendf(packet, ">\n%s</rdf:Description>\n</rdf:RDF>\n</x:xmpmeta>\n<?xpacket end=\"w\"?>", w.Bytes())
}

// A writer gives names their customary prefixes, by which many programs search a
// packet. The encoder of encoding/xml would use default namespaces.
type writer struct {
	bytes.Buffer
	wanted, prefixes map[string]string
	taken            map[string]bool
}

func (w *writer) name(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	if w.prefixes[name.Space] == "" {
		prefix := w.wanted[name.Space]
		for i := len(w.prefixes); prefix == "" || w.taken[prefix] || strings.HasPrefix(prefix, "xml"); i++ {
			prefix = "ns" + strconv.Itoa(i)
		}
		w.prefixes[name.Space], w.taken[prefix] = prefix, true
	}
	return w.prefixes[name.Space] + ":" + name.Local
}

func (w *writer) element(n node) {
	w.WriteString("<" + w.name(n.XMLName))
	for _, a := range n.Attrs {
		if strings.Contains(a.Name.Space, ":") {
			fmt.Fprintf(w, ` %s="%s"`, w.name(a.Name), escaped(a.Value))
		}
	}
	w.WriteByte('>')
	if len(n.Children) == 0 {
		w.WriteString(escaped(n.Text))
	}
	for _, child := range n.Children {
		w.element(child)
	}
	w.WriteString("</" + w.name(n.XMLName) + ">")
}

func escaped(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // a Builder takes everything
	return b.String()
}
