package xmp

import (
	"encoding/xml"
	"slices"
	"strings"
)

const (
	spaceCore      = "http://purl.org/dc/elements/1.1/"
	spaceBasic     = "http://ns.adobe.com/xap/1.0/"
	spacePhotoshop = "http://ns.adobe.com/photoshop/1.0/"
)

// A list has the names of properties by their namespace. A star stands for all.
type list map[string]string

func (l list) has(name xml.Name) bool {
	return l[name.Space] == "*" || slices.Contains(strings.Fields(l[name.Space]), name.Local)
}

// public has the rights, the creator, the caption, the keywords and the panorama.
var public = list{
	spaceCore:      "rights creator contributor publisher title description subject",
	spaceBasic:     "Rating Label",
	spacePhotoshop: "Credit Source Instructions AuthorsPosition Headline CaptionWriter",
	spacePanorama:  "*",

	"http://ns.adobe.com/xap/1.0/rights/":         "*",
	"http://creativecommons.org/ns#":              "*",
	"http://ns.useplus.org/ldf/xmp/1.0/":          "*",
	"http://ns.adobe.com/lightroom/1.0/":          "hierarchicalSubject",
	"http://www.digikam.org/ns/1.0/":              "TagsList",
	"http://ns.adobe.com/pdf/1.3/":                "Keywords",
	"http://ns.adobe.com/tiff/1.0/":               "Artist Copyright ImageDescription",
	"http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/": "AltTextAccessibility ExtDescrAccessibility",
	"http://iptc.org/std/Iptc4xmpExt/2008-02-29/": "DigitalSourceType",
}

// stale has what is true only of the old file: how it was stored, places in its
// pixels, settings to develop it with, and the other pictures that it held.
var stale = list{
	spaceCore:      "format",
	spaceBasic:     "Thumbnails",
	spacePhotoshop: "ColorMode ICCProfile DocumentAncestors LegacyIPTCDigest",

	"http://ns.adobe.com/tiff/1.0/": "Orientation ImageWidth ImageLength BitsPerSample Compression PhotometricInterpretation " +
		"SamplesPerPixel PlanarConfiguration YCbCrSubSampling XResolution YResolution ResolutionUnit NativeDigest",
	"http://ns.adobe.com/exif/1.0/":                        "PixelXDimension PixelYDimension SubjectArea SubjectLocation NativeDigest",
	"http://iptc.org/std/Iptc4xmpExt/2008-02-29/":          "ImageRegion",
	"http://www.metadataworkinggroup.com/schemas/regions/": "*",
	"http://ns.microsoft.com/photo/1.2/":                   "*",
	"http://ns.adobe.com/camera-raw-settings/1.0/":         "*",
	"http://ns.adobe.com/xmp/note/":                        "*",
	"http://ns.adobe.com/hdr-gain-map/1.0/":                "*",
	"http://ns.apple.com/HDRGainMap/1.0/":                  "*",
	"http://ns.apple.com/pixeldatainfo/1.0/":               "*",
}

// Choose keeps what may be published or, with private, all that is not stale.
func (p *Packet) Choose(private bool) {
	p.properties = slices.DeleteFunc(p.properties, func(property node) bool {
		name := property.XMLName
		if private {
			// But for the panorama, Google's namespaces describe depth maps, videos and originals within the file.
			attached := strings.HasPrefix(name.Space, "http://ns.google.com/photos/") && name.Space != spacePanorama
			return !isProperty(name) || stale.has(name) || attached || property.holdsPicture()
		}
		return !public.has(name) || property.holdsOtherFields() || property.holdsPicture()
	})
}

// holdsPicture finds the first bytes of JPEG and PNG in base 64.
func (n node) holdsPicture() (found bool) {
	is := func(text string) bool {
		text = strings.TrimSpace(text)
		return strings.HasPrefix(text, "/9j/") || strings.HasPrefix(text, "iVBORw0K")
	}
	n.walk(func(part node) {
		found = found || is(part.Text) || slices.ContainsFunc(part.Attrs, func(a xml.Attr) bool { return is(a.Value) })
	})
	return found
}

// holdsOtherFields reports whether a structure has fields that are not public.
func (n node) holdsOtherFields() (found bool) {
	is := func(name xml.Name) bool { return isProperty(name) && !public.has(name) }
	n.walk(func(part node) {
		found = found || is(part.XMLName) || slices.ContainsFunc(part.Attrs, func(a xml.Attr) bool { return is(a.Name) })
	})
	return found
}

// Supply gives the packet a property of Dublin Core, unless it has it already: "title",
// "description" or "rights" with one value, or "creator" or "subject" with any number.
func (p *Packet) Supply(name string, values ...string) {
	if len(values) == 0 || p.find(spaceCore, name) != nil {
		return
	}
	array, item := node{XMLName: xml.Name{Space: spaceRDF}}, node{XMLName: xml.Name{Space: spaceRDF, Local: "li"}}
	switch name {
	case "creator":
		array.XMLName.Local = "Seq"
	case "subject":
		array.XMLName.Local = "Bag"
	default:
		array.XMLName.Local, values = "Alt", values[:1]
		item.Attrs = []xml.Attr{{Name: xml.Name{Space: spaceXML, Local: "lang"}, Value: "x-default"}}
	}
	for _, item.Text = range values {
		array.Children = append(array.Children, item)
	}
	p.properties = append(p.properties, node{XMLName: xml.Name{Space: spaceCore, Local: name}, Children: []node{array}})
	p.prefixes[spaceCore] = "dc"
}

// HasVideo reports whether the packet is that of a motion photo.
func (p *Packet) HasVideo() bool {
	return slices.ContainsFunc([]string{"MotionPhoto", "MicroVideo"}, func(name string) bool {
		flag := p.find("http://ns.google.com/photos/1.0/camera/", name)
		return flag != nil && strings.TrimSpace(flag.Text) == "1"
	})
}
