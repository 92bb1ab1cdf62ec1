// Package jpeg reads and writes JPEG files with Huffman coding, as ITU-T T.81
// defines them. It rounds as libjpeg does, so its pixels are those of other programs.
//
// A picture is cut into units, each with a few blocks of 8×8 samples from every
// component. The decoder works on one row of units at a time, and takes it through
// all the scans of the file before it turns the row into pixels. So not even a
// progressive file needs memory for all its coefficients. decode.go has the schedule.
package jpeg

import (
	"context"
	"sync"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/profile"
)

// A header is what the segments up to the first scan say.
type header struct {
	frame
	tables
	labels
	source    *codec.Source
	firstScan []byte        // the body of its segment
	offset    uint64        // of its coded data
	end       func() uint64 // of the picture, if it is a file
}

// Open reads the segments before the first scan.
func Open(source *codec.Source) (codec.File, error) {
	end := sync.OnceValue(func() uint64 { return findEnd(source) })
	file, err := codec.Single(open(source, end))
	file.End = end
	return file, err
}

func open(source *codec.Source, end func() uint64) (codec.Page, error) {
	h, err := readHeader(context.Background(), source, tables{})
	switch {
	case err != nil:
		return codec.Page{}, err
	case len(h.components) == 2:
		return codec.Page{}, codec.Unsupported("JPEG with 2 components")
	case h.views > 1:
		return codec.Page{}, codec.Unsupported("multi-picture JPEG (MPO) with %d frames", h.views)
	}
	h.end = end
	metadata, convert := h.metadata(), h.converter()
	var warnings []string
	if len(h.profileParts) > 0 && metadata.ICC == nil {
		metadata.ProfileFault = "parts of it are missing"
		warnings = []string{"the colour profile is left out: " + metadata.ProfileFault}
	} else if len(h.components) == 4 {
		var press *profile.Press
		if press, warnings = profile.TakePress(&metadata); press != nil {
			convert = throughPress(press, h.hasAdobe && h.adobeTransforms)
		}
	}
	return codec.Page{
		Shape:       imageops.Shape{Width: h.width, Height: h.height, Channels: min(len(h.components), 3), Depth: imageops.Uint8},
		Orientation: h.orientation(),
		Metadata:    metadata,
		Header:      h,
		Warnings:    func() []string { return warnings },
		Attachments: func() []string { return h.attachments(end) },
		Decode: func(ctx context.Context, dst *imageops.Image) error {
			return h.decode(ctx, dst, convert, 1)
		},
		DecodeReduced: func(ctx context.Context, dst *imageops.Image, factor int) error {
			return h.decode(ctx, dst, convert, factor)
		},
	}, nil
}

// readHeader reads up to the first scan, and adds to the tables that it is given.
func readHeader(ctx context.Context, source *codec.Source, given tables) (*header, error) {
	h := &header{source: source, tables: given}
	for segments := newSegmentReader(ctx, source, 0); ; {
		s, err := segments.next()
		switch {
		case err != nil:
		case s.marker == markerJPEGLS:
			err = codec.Unsupported("JPEG-LS")
		case s.marker == markerHierarchy:
			err = errHierarchical
		case s.isFrame():
			err = h.frame.read(s, source)
		case s.marker == markerEnd, s.marker == markerScan && h.components == nil:
			err = codec.Corrupt("the JPEG file has no picture")
		case s.marker == markerScan:
			h.firstScan, h.offset = s.body, segments.offset
			return h, h.checkLength()
		default:
			h.labels.read(s, segments.offset)
			err = h.tables.read(s)
		}
		if err != nil {
			return nil, err
		}
	}
}

// checkLength refuses a file too short for its picture: each block takes a bit at least.
func (h *header) checkLength() error {
	blocks := 0
	for _, c := range h.components {
		blocks += arith.CeilDiv(c.width, 8) * arith.CeilDiv(c.height, 8)
	}
	if !h.source.Has(h.offset, uint64(blocks/8)) {
		return codec.Corrupt("the file is truncated: its JPEG data cannot hold %d×%d pixels", h.width, h.height)
	}
	return nil
}

func (h *header) converter() converter {
	switch {
	case h.isYCbCr():
		return fromYCbCr
	case len(h.components) < 4:
		return interleave
	case h.hasAdobe && h.adobeTransforms:
		return fromYCCK
	default:
		return fromCMYK
	}
}

// isYCbCr decides what three components stand for. T.81 does not say, so this
// weighs the evidence as libjpeg does: JFIF, then Adobe's segment, then the components' names.
func (h *header) isYCbCr() bool {
	switch c := h.components; {
	case len(c) != 3:
		return false
	case h.jfif != nil:
		return true
	case h.hasAdobe:
		return h.adobeTransforms
	default:
		return c[0].name != 'R' || c[1].name != 'G' || c[2].name != 'B'
	}
}
