package imageio

// This file decides what of a photograph's metadata is true, and what is private.

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/exif"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
	"github.com/clkit-go/clkit/internal/format/codec/imagej"
	"github.com/clkit-go/clkit/internal/format/codec/iptc"
	"github.com/clkit-go/clkit/internal/format/codec/private"
	"github.com/clkit-go/clkit/internal/format/codec/profile"
	"github.com/clkit-go/clkit/internal/format/codec/xmp"
)

// WithPrivate has [WithMetadata] write private data too: the position, serial
// numbers, maker notes, and any field that is not known to be free of them.
func WithPrivate() WriteOption {
	return WriteOption{func(o *codec.Options) { o.Private = true }}
}

// Attachments names what a phone has put behind the picture, such as "HDR gain map".
// Decoding leaves that out. Of a stack, it speaks of the first page.
func (r *Reader) Attachments() []string {
	if r.page.Attachments == nil {
		return nil
	}
	return r.page.Attachments()
}

// Warnings returns a sentence for each thing in the file that decoding leaves out: its
// [Reader.Attachments], or a colour profile that is broken.
func (r *Reader) Warnings() (warnings []string) {
	for _, name := range r.Attachments() {
		warnings = append(warnings, fmt.Sprintf("the %s is left out: the result is the ordinary picture", name))
	}
	if r.page.Warnings != nil {
		warnings = append(warnings, r.page.Warnings()...)
	}
	return warnings
}

// Stripped returns only what decides how the picture looks: the colour profile, PNG's
// colour chunks, ImageJ's colour tables and display ranges, the proportions of pixels
// that are not square, NoAlpha and Packing.
func (m Metadata) Stripped() Metadata {
	kept := Metadata{ICC: m.ICC, Colors: m.Colors, NoAlpha: m.NoAlpha, Packing: m.Packing}
	if len(m.ICC)+len(m.Colors) == 0 && exif.SaysAdobeRGB(m.Exif) {
		kept.ICC = profile.AdobeRGB()
	}
	if kept.ImageJ = imagej.Parse(m.ImageJ).Look().Block(); kept.ImageJ != nil {
		kept.Description = describe.Look(m.Description)
	}
	if m.XResolution != m.YResolution {
		kept.XResolution, kept.YResolution = m.XResolution, m.YResolution
	}
	return kept
}

// fitColors returns the profile and the chunks with which an image in this format looks as m says.
func (m Metadata) fitColors(shape imageops.Shape, format Format, warn func(string)) ([]byte, map[string][]byte) {
	space := profile.RGB
	if shape.Channels < 3 && format != WebP { // which has no grey
		space = profile.Grey
	}
	embedded := fitProfile(m.ICC, space, warn)
	chunks := maps.Clone(m.Colors)
	if len(m.ICC) > 0 && embedded == nil { // the chunks that the profile overruled must not come to the fore
		maps.DeleteFunc(chunks, func(name string, _ []byte) bool { return name == "gAMA" || name == "cHRM" })
	}
	if format == PNG {
		return embedded, chunks
	}
	embedded, err := profile.ForChunks(chunks, embedded, space)
	if err != nil {
		warn(fmt.Sprintf("%v may show other colours, since no profile can say what the input does: %v (PNG keeps it)", format, err))
	}
	return embedded, nil
}

// fitProfile returns a profile for the colours that the image has, or nil.
func fitProfile(given []byte, space string, warn func(string)) []byte {
	switch found := profile.Space(given); {
	case len(given) == 0, found == space:
		return given
	case found == "":
		warn("the colour profile is dropped: it is cut short")
	case found != profile.RGB && found != profile.Grey:
		warn(fmt.Sprintf("the colour profile is dropped: it is for %q, and the image is not", strings.TrimSpace(found)))
	default:
		recast, err := profile.Recast(given)
		if err != nil {
			warn(fmt.Sprintf("the colour profile is dropped between RGB and grey: %v", err))
		}
		return recast
	}
	return nil
}

// coreFields pairs Dublin Core's properties in XMP with IPTC's datasets and PNG's keywords.
var coreFields = []struct {
	property string
	dataset  byte
	keyword  string
}{{"title", 5, "Title"}, {"creator", 80, "Author"}, {"description", 120, "Description"}, {"rights", 116, "Copyright"}, {"subject", 25, "Keywords"}}

// fitCaptions gives fitted its XMP, IPTC and text. What a format has no standard
// place for goes into XMP as well: IPTC in PNG and WebP, and PNG's text outside PNG.
func (m Metadata) fitCaptions(fitted *codec.Metadata, shape imageops.Shape, format Format, o codec.Options) {
	packet, err := xmp.Parse(m.XMP)
	if err != nil {
		o.Warn(fmt.Sprintf("the XMP packet is dropped: %v", err))
	}
	packet.Choose(o.Private)
	packet.Fit(shape.Width, shape.Height, o.Warn)
	datasets, err := iptc.Parse(m.IPTC)
	if err != nil {
		o.Warn(fmt.Sprintf("the IPTC block is dropped from where it is broken: %v", err))
	}
	fitted.IPTC, fitted.Text = datasets.Choose(o.Private), fitText(m.Text, o)
	for _, usual := range []string{"Title", "Author", "Description", "Copyright", codec.Comment, "Software"} {
		lower := strings.ToLower(usual) // as ImageMagick writes it
		if text, found := fitted.Text[lower]; found && format != PNG {
			delete(fitted.Text, lower)
			fitted.AddText(usual, text)
		}
	}
	for _, field := range coreFields {
		if format == PNG || format == WebP {
			packet.Supply(field.property, datasets.Texts(field.dataset)...)
		}
		if text, found := fitted.Text[field.keyword]; found && format != PNG {
			packet.Supply(field.property, text)
			delete(fitted.Text, field.keyword)
		}
	}
	fitted.XMP = packet.Bytes()
	if format == PNG {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(fitted.Text)) {
		if key != "Software" && (key != codec.Comment || format != JPEG) {
			o.Warn(fmt.Sprintf("%v has no place for the text %q (PNG keeps it)", format, keyword(key)))
		}
	}
}

func keyword(key string) string {
	before, _, _ := strings.Cut(key, "\x00")
	return before
}

// fitText leaves out the texts that are private or stale.
func fitText(texts map[string]string, o codec.Options) map[string]string {
	kept := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		name, text := keyword(key), texts[key]
		switch {
		case isStaleText(name, text):
		case private.Label(name):
			if o.Private {
				kept[key] = text
			}
		case isCopiedText(name):
		case o.Private || !private.Text(fmt.Sprintf("the text %q", name), text, o.Warn):
			kept[key] = text
		}
	}
	return kept
}

// isCopiedText finds keywords such as "exif:Flash", "date:create" and "Thumb::URI", under
// which programs note what was so in another file. The picture's rights and caption stay true.
func isCopiedText(name string) bool {
	group, field, found := strings.Cut(strings.ToLower(name), ":")
	const groups = "exif exifex aux tiff jpeg png icc date thumb xmp xmpmm iptc iptc4xmpcore iptc4xmpext 8bim photoshop crs dng " +
		"gpano gcamera hdrgm drone-dji mwg-rs mp mpri mpreg stevt stref plus microsoftphoto"
	return found && slices.Contains(strings.Fields(groups), group) && (group == "icc" || !describe.IsCredit(field))
}

// publicDescription returns a TIFF file's description without what is private.
func publicDescription(text string, warn func(string)) string {
	text = private.WithoutFields(text)
	if freeText := !describe.OfWholeFile(text) && !strings.HasPrefix(text, "{") && !strings.Contains(text, "|"); freeText && private.Text("the description", text, warn) {
		return ""
	}
	return text
}

// isStaleText finds the old picture's size, orientation and previews, blocks that
// nothing here has looked into, and a JPEG encoder's note of its settings.
func isStaleText(name, text string) bool {
	name = strings.ToLower(name)
	contains := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	}
	return contains("thumbnail", "preview", "raw profile") || slices.Contains([]string{"width", "height", "orientation", "exif", "xmp", "iptc"}, name) ||
		strings.HasPrefix(text, "CREATOR: gd-jpeg") || strings.HasPrefix(text, "Lavc")
}

// fitExif returns the block for an image of this shape, without its previews.
func fitExif(data []byte, fitted codec.Metadata, shape imageops.Shape, o codec.Options) []byte {
	if len(data) == 0 {
		return nil
	}
	block, err := exif.Parse(bytes.TrimPrefix(data, []byte(ifd.ExifPrefix)))
	if err != nil {
		o.Warn(fmt.Sprintf("the Exif block is dropped: %v", err))
		return nil
	}
	correctExif(block, fitted, shape)
	if o.Private {
		return block.WithoutPreviews()
	}
	return block.Public(o.Warn)
}
