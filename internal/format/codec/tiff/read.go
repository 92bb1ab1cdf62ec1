package tiff

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
	"github.com/clkit-go/clkit/internal/format/codec/jpeg"
	"github.com/clkit-go/clkit/internal/format/codec/profile"
)

// A page is what a directory says about its picture.
type page struct {
	source    *codec.Source
	directory *ifd.Directory
	order     binary.ByteOrder
	imageJ    bool
	stored    imageops.Shape // one channel for a palette, and four or five for CMYK
	shape     imageops.Shape // once the colours are converted

	bits        int
	format      uint64
	photometric uint64
	associated  bool            // the colours are multiplied by alpha
	independent bool            // the samples of a pixel are all grey
	inverted    bool            // ImageJ shows the samples with white at zero
	mark        imageops.NoData // as it is stored
	palette     [][3]byte
	asStored    bool           // indices are wanted, and not their colours
	press       *profile.Press // for CMYK that has a profile
	chroma      *chroma        // for YCbCr that is converted here

	compression  compression
	predictor    uint64
	reversedBits bool
	twoDimFax    bool // Group 3 rows may be coded against the row above
	jpegTables   []byte
	jpegColors   jpeg.Colors

	// Strips and tiles are both blocks. They run across, then down, then by plane.
	tiled                   bool
	blockWidth, blockHeight int
	across, down, planes    int
	offsets, sizes          []uint64
	contiguous              uint64 // the size of all blocks, if they are uncompressed and follow each other
}

func (s *stack) readPage(offset uint64) (*page, error) {
	d, err := s.file.Directory(offset)
	if err != nil {
		return nil, err
	}
	p := &page{source: s.source, directory: d, order: s.file.Order, imageJ: s.imageJ}
	for _, read := range []func(*ifd.Directory) error{p.readSize, p.readCompression, p.readSamples, p.readColors, p.readBlocks, p.readMark} {
		// A field that could not be read explains whatever went wrong after it.
		if err := read(d); err != nil || d.Err != nil {
			return nil, cmp.Or(d.Err, err)
		}
	}
	// To ImageJ a colour table is a way to show measurements, which filters leave
	// aside. Only a lone picture whose table is no gradient has true indexed colour.
	if s.imageJ && p.photometric == paletted && p.bits == 8 && (s.pages > 1 || isGradient(p.palette)) {
		p.photometric, p.shape = blackIsZero, p.stored
	}
	return p, nil
}

func (p *page) readSize(d *ifd.Directory) error {
	width, height := d.Uint(tagWidth, 0), d.Uint(tagHeight, 0)
	p.stored.Width, p.stored.Height = int(width), int(height)
	if depth := d.Uint(tagImageDepth, 1); depth > 1 {
		return codec.Unsupported("TIFF volume (a stack of %d slices in one directory)", depth)
	}
	return p.source.CheckSize(width, height)
}

func (p *page) readCompression(d *ifd.Directory) error {
	code := d.Uint(tagCompression, compressionNone)
	var known bool
	if p.compression, known = compressions[code]; !known {
		return codec.Unsupported("TIFF with %s compression", nameOf(otherCompressions, code))
	}
	p.reversedBits = d.Uint(tagFillOrder, 1) == 2 && code != compressionJPEG
	p.twoDimFax = code == compressionGroup3 && d.Uint(tagGroup3Options, 0)&1 != 0
	if code == compressionJPEG {
		p.jpegTables, p.jpegColors = d.Bytes(tagJPEGTables), jpeg.AsStored
	}
	if p.predictor = predictorNone; p.compression.predicts {
		p.predictor = d.Uint(tagPredictor, predictorNone)
	}
	return nil
}

func nameOf(names map[uint64]string, code uint64) string {
	return cmp.Or(names[code], "type "+strconv.FormatUint(code, 10))
}

func (p *page) readSamples(d *ifd.Directory) error {
	samples := d.Uint(tagSamplesPerPixel, 1)
	if samples == 0 {
		return codec.Corrupt("the TIFF file has no samples in a pixel")
	}
	if samples > maxSamples {
		return codec.Unsupported("TIFF with %d samples a pixel", samples)
	}
	for _, tag := range []ifd.Tag{tagBitsPerSample, tagSampleFormat} {
		if len(slices.Compact(d.FirstUints(tag, samples))) > 1 {
			return codec.Unsupported("TIFF whose channels differ in depth or type")
		}
	}
	bits := d.Uint(tagBitsPerSample, 1)
	if p.format = d.Uint(tagSampleFormat, formatUnsigned); p.format == formatUndefined {
		p.format = formatUnsigned
	}
	switch {
	case bits == 0:
		return codec.Corrupt("the TIFF file has no bits in a sample")
	case p.format == formatUnsigned && bits <= 8:
		p.stored.Depth = imageops.Uint8
	case p.format == formatUnsigned && bits <= 16:
		p.stored.Depth = imageops.Uint16
	case p.format == formatUnsigned && (bits == 32 || bits == 64):
		p.stored.Depth = imageops.Uint32
	case p.format == formatSigned && (bits == 8 || bits == 16):
		p.stored.Depth = imageops.Int16
	case p.format == formatSigned && (bits == 32 || bits == 64):
		p.stored.Depth = imageops.Int32
	case p.format == formatFloat && (bits == 16 || bits == 32 || bits == 64):
		p.stored.Depth = imageops.Float32
	default:
		formats := map[uint64]string{formatUnsigned: "unsigned", formatSigned: "signed", formatFloat: "float", 5: "complex", 6: "complex"}
		return codec.Unsupported("TIFF with %d-bit %s samples", bits, nameOf(formats, p.format))
	}
	p.stored.Channels, p.bits = int(samples), int(bits)
	if p.planes = 1; d.Uint(tagPlanar, 1) == 2 {
		p.planes = p.stored.Channels
	}
	return p.checkCoding()
}

// checkCoding refuses samples that do not suit the compression or the predictor.
func (p *page) checkCoding() error {
	bits := p.bits
	switch {
	case p.compression.code == compressionJPEG && (bits != 8 || p.samplesInPlane() > 4):
		return codec.Unsupported("JPEG-in-TIFF with %d samples of %d bits", p.stored.Channels, bits)
	case p.compression.bilevel && p.stored.Channels*bits != 1:
		return codec.Corrupt("%s compression with more than one bit a pixel", p.compression.name)
	case p.predictor == predictorNone:
	case p.predictor == predictorDifferences && bits%8 == 0:
	case p.predictor == predictorFloat && p.format == formatFloat:
	default:
		return codec.Unsupported("TIFF with predictor %d on %d-bit samples", p.predictor, bits)
	}
	return nil
}

// colorModels gives the samples that each model stores, and the colours that they become.
var colorModels = map[uint64]struct {
	name            string
	samples, colors int
}{
	whiteIsZero: {"white-is-zero", 1, 1}, blackIsZero: {"grey", 1, 1}, colorsRGB: {"RGB", 3, 3},
	paletted: {"palette", 1, 3}, colorsCMYK: {"CMYK", 4, 3}, colorsYCbCr: {"YCbCr", 3, 3},
}

func (p *page) readColors(d *ifd.Directory) error {
	usual := uint64(blackIsZero)
	if p.compression.bilevel {
		usual = whiteIsZero
	}
	p.photometric = d.Uint(tagPhotometric, usual)
	extras := d.FirstUints(tagExtraSamples, 4)
	// Grey samples with no tag for alpha are separate measurements, such as a microscope's dyes.
	p.independent = p.photometric == blackIsZero && p.stored.Channels > 1 && !slices.ContainsFunc(extras, isAlpha)
	switch {
	case p.photometric == blackIsZero && p.stored.Channels >= 3 && !slices.ContainsFunc(extras[:min(2, len(extras))], isAlpha):
		p.photometric, extras = colorsRGB, extras[min(2, len(extras)):] // as tifffile writes channels that are no colours
	case p.photometric == colorsYCbCr && p.stored.Channels == 1:
		p.photometric = blackIsZero
	case p.photometric == maskOnly && d.Uint(tagSubfileType, 0)&subfileMask != 0:
		p.photometric = blackIsZero
	case p.photometric == whiteIsZero && p.imageJ && p.stored.Channels == 1 && p.bits >= 8:
		p.photometric, p.inverted = blackIsZero, true // it is a colour table like any other
	}
	model, known := colorModels[p.photometric]
	if !known {
		return codec.Unsupported("TIFF with %s colours", nameOf(otherColors, p.photometric))
	}
	extra := p.stored.Channels - model.samples
	p.associated = extra == 1 && len(extras) > 0 && extras[0] == alphaAssociated
	// Colours with one more sample and no tag at all are what OpenCV writes for alpha, and libtiff reads them so.
	p.stored.NoAlpha = extra == 1 && (p.independent || len(extras) > 0 && !isAlpha(extras[0]))
	p.shape = p.stored
	p.shape.Channels = model.colors + extra
	switch err := p.checkColors(model.name, extra); {
	case err != nil:
		return err
	case p.photometric == colorsCMYK && d.Uint(tagInkSet, 1) != 1:
		return codec.Unsupported("TIFF with inks other than CMYK")
	case p.photometric == colorsYCbCr:
		return p.readChroma(d)
	case p.photometric == paletted:
		p.shape.Depth = imageops.Uint8
		return p.readPalette(d)
	}
	return nil
}

func isAlpha(extra uint64) bool { return extra == alphaAssociated || extra == alphaStraight }

// checkColors refuses samples that do not suit the colour model, beyond which there are extra.
func (p *page) checkColors(model string, extra int) error {
	levels := p.stored.Depth == imageops.Uint8 || p.stored.Depth == imageops.Uint16
	unscaled := levels && p.bits > 8 && p.bits != 16
	switch {
	case extra < 0:
		return codec.Corrupt("%s TIFF with %d samples a pixel", model, p.stored.Channels)
	case extra > 1 && p.independent:
		return codec.Unsupported("TIFF with %d bands, which is more than four", p.stored.Channels)
	case extra > 1:
		return codec.Unsupported("%s TIFF with %d samples a pixel", model, p.stored.Channels)
	case p.shape.HasAlpha() && unscaled:
		// Such samples keep their stored values, among which no value means opaque.
		return codec.Unsupported("TIFF with alpha in 9- to 15-bit integers")
	case p.associated && !levels && p.format != formatFloat:
		return codec.Unsupported("TIFF with associated alpha in signed, 32-bit or 64-bit integers")
	case p.photometric != blackIsZero && p.photometric != colorsRGB && !levels:
		return codec.Unsupported("%s TIFF with signed, 32-bit or float samples", model)
	case p.photometric == colorsCMYK && unscaled, p.photometric == colorsYCbCr && p.bits != 8:
		return codec.Unsupported("%d-bit %s TIFF", p.bits, model)
	case p.associated && p.photometric != blackIsZero && p.photometric != colorsRGB:
		return codec.Unsupported("%s TIFF with associated alpha", model)
	}
	return nil
}

func (p *page) readPalette(d *ifd.Directory) error {
	levels, count := d.Uints(tagColorMap), 1<<p.bits
	if len(levels) != 3*count {
		return codec.Corrupt("the TIFF palette has %d values, not %d", len(levels), 3*count)
	}
	shift := 8
	if slices.Max(levels) < 256 {
		shift = 0 // old writers stored 8-bit levels, and libtiff tells them by the same sign
	}
	p.palette = make([][3]byte, count)
	for i, level := range levels {
		p.palette[i%count][i/count] = byte(level >> shift)
	}
	return nil
}

// isGradient reports whether neighbours in a palette are alike on the whole.
func isGradient(palette [][3]byte) bool {
	const maxMeanStep = 8
	steps := 0
	for i, color := range palette[1:] {
		for c, level := range color {
			steps += int(max(level, palette[i][c]) - min(level, palette[i][c]))
		}
	}
	return steps <= maxMeanStep*3*len(palette)
}
