package exif

import (
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/format/codec/ifd"
	"github.com/clkit-go/clkit/internal/format/codec/private"
)

// publicTags lists, as ranges, the fields that tell neither where a picture was
// taken nor which camera of its kind took it. Exif gives no tag two meanings, but for GPS.
var publicTags = [][2]ifd.Tag{
	{0x0001, 0x0002},                   // the interoperability index and version
	{0x0100, 0x0101}, {0x0112, 0x0112}, // size, orientation
	{0x010d, 0x0110}, {0x011d, 0x011d}, // document, description, make, model, page
	{0x011a, 0x011b}, {0x0128, 0x0128}, // resolution
	{0x0131, 0x0132}, {0x013b, 0x013b}, {0x8298, 0x8298}, // software, date, artist, copyright
	{0x012d, 0x012d}, {0x013e, 0x013f}, {0x0211, 0x0211}, {0x0213, 0x0214}, {0xa500, 0xa500}, // colours
	{0x4746, 0x4746}, {0x4749, 0x4749}, {0x9c9b, 0x9c9f}, // Windows's rating, title, comment, author, keywords and subject
	{0x829a, 0x829a}, {0x829d, 0x829d}, {0x8822, 0x8822}, {0x8824, 0x8824}, {0x8827, 0x8827}, {0x8830, 0x8835}, // exposure, sensitivity
	{0x9000, 0x9000}, {0x9003, 0x9004}, {0x9010, 0x9012}, {0x9290, 0x9292}, // version, times
	{0x9101, 0x9101}, {0x9201, 0x920a}, {0x9286, 0x9286}, // components; shutter to focal length; comment
	{0xa000, 0xa003},                                     // version, colour space, size
	{0xa20b, 0xa20b}, {0xa20e, 0xa210}, {0xa215, 0xa215}, // flash, focal plane, exposure index
	{0xa217, 0xa217}, {0xa300, 0xa302}, {0xa401, 0xa40a}, {0xa40c, 0xa40c}, {0xa460, 0xa461}, // sensor, scene and rendering
	{0xa432, 0xa434}, {0xa436, 0xa43c}, // the kind of lens; title, photographer, editor and their software
}

// freeTexts names the fields in which some cameras write whatever they know.
var freeTexts = map[ifd.Tag]string{0x010e: "Exif's description", 0x9286: "Exif's comment", 0x9c9c: "Exif's comment"}

// Public returns a new block of the fields that may be published, or nil if there
// are none. It is built from their values, so no other byte of the old block survives.
func (b *Block) Public(warn func(string)) []byte {
	tree, _, _ := ifd.Parse(b.data) // Parse has found the first directory
	if tree = public(tree, warn); len(tree) == 0 {
		return nil
	}
	return tree.Block(b.order)
}

func public(tree ifd.Tree, warn func(string)) (kept ifd.Tree) {
	for _, e := range tree {
		listed := slices.ContainsFunc(publicTags, func(r [2]ifd.Tag) bool { return r[0] <= e.Tag && e.Tag <= r[1] })
		if e.Tag == ifd.TagExif || e.Tag == ifd.TagInterop {
			e.Sub = public(e.Sub, warn)
			listed = len(e.Sub) > 0
		}
		if what, free := freeTexts[e.Tag]; free {
			text := strings.TrimPrefix(strings.TrimPrefix(string(e.Data), "ASCII"), "UNICODE")
			listed = !private.Text(what, strings.ReplaceAll(text, "\x00", ""), warn) // without zeros, UTF-16 reads as ASCII
		}
		if listed {
			kept = append(kept, e)
		}
	}
	return kept
}

// SaysAdobeRGB reports whether a block names that colour space, as cameras do in place of a profile.
func SaysAdobeRGB(block []byte) bool {
	const tagIndex = 1
	tree, _, _ := ifd.Parse(block)
	camera, _ := tree.Get(ifd.TagExif)
	interop, _ := camera.Sub.Get(ifd.TagInterop)
	index, _ := interop.Sub.Get(tagIndex)
	return index.Text() == "R03"
}
