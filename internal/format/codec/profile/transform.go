package profile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/kovidgoyal/imaging/prism/meta/icc"
)

// This file hands profiles to the library that evaluates them, which trusts what it is given.

var errUnreadable = errors.New("its table of colours cannot be read")

// withParsed calls use with a profile for so many channels, and says whether that has a table
// of colours, or else curves. The library is given only tags that have been checked.
func withParsed(profile []byte, channels int, use func(parsed *icc.Profile, hasTable bool) error) (err error) {
	defer func() {
		if recover() != nil { // at an offset within a tag
			err = errUnreadable
		}
	}()
	tags, err := readTags(profile)
	if err != nil {
		return err
	}
	if tags["A2B0"] == nil {
		tags["A2B0"] = tags["A2B1"]
	}
	hasTable, names := tags["A2B0"] != nil || channels == 4, []string{"A2B0"}
	switch {
	case hasTable && !isBounded(tags["A2B0"], channels):
		return errUnreadable
	case !hasTable && channels == 1:
		names = []string{"kTRC"}
	case !hasTable:
		names = []string{"rTRC", "gTRC", "bTRC", "rXYZ", "gXYZ", "bXYZ"}
	}
	head, body := slices.Concat(profile[:headerSize], words("", len(names))), []byte(nil)
	for _, name := range names {
		if len(tags[name]) < 12 || !curvesAreBounded(tags[name]) {
			return errors.New("its tag " + name + " is missing or cut short")
		}
		head = append(head, words(name, headerSize+4+len(names)*entrySize+len(body), len(tags[name]))...)
		body = append(body, tags[name]...)
	}
	parsed, err := icc.DecodeProfile(bytes.NewReader(append(head, body...)))
	if err != nil {
		return errors.New("its header is invalid")
	}
	return use(parsed, hasTable)
}

// isBounded reports whether a table takes so many channels to three numbers, and has the
// bytes for what the library allocates before it checks.
func isBounded(table []byte, channels int) bool {
	if len(table) < 32 || int(table[8]) != channels || table[9] != 3 {
		return false
	}
	if kind := string(table[:4]); kind != "mAB " {
		return kind == "mft1" || kind == "mft2"
	}
	gridAt := uint64(binary.BigEndian.Uint32(table[24:]))
	if gridAt == 0 {
		return channels == 3 // it has curves and a matrix
	}
	precisionAt := gridAt + 16
	return precisionAt < uint64(len(table)) && (table[precisionAt] == 1 || table[precisionAt] == 2)
}

func curvesAreBounded(tag []byte) bool {
	if kind := string(tag[:4]); kind != "mAB " && kind != "curv" {
		return true
	}
	for _, curve := range bytes.Split(tag, []byte("curv"))[1:] {
		if len(curve) < 8 || uint64(binary.BigEndian.Uint32(curve[4:])) > uint64(len(tag)/2) {
			return false
		}
	}
	return true
}

// transformToSRGB returns the perceptual transform, with black point compensation.
func transformToSRGB(parsed *icc.Profile, channels int) (*icc.Pipeline, error) {
	const compensate, clamp, mapGamut, optimize = true, true, false, true
	transform, err := parsed.CreateTransformerToSRGB(icc.PerceptualRenderingIntent, compensate, channels, clamp, mapGamut, optimize)
	if err != nil {
		return nil, errUnreadable
	}
	return transform, nil
}
