package tiff

import (
	"cmp"
	"encoding/binary"
	"regexp"
	"slices"
	"strconv"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/codec"
	"github.com/clkit-go/clkit/internal/codec/ifd"
)

// A page is what a directory says about its picture.
type page struct {
	source *codec.Source
	order  binary.ByteOrder
	stored imageops.Shape // one channel for a palette, and four or five for CMYK
	shape  imageops.Shape // once the colours are converted

	bits        int
	format      uint64
	photometric uint64
	associated  bool // the colours are multiplied by alpha
	palette     [][3]byte

	compression  compression
	predictor    uint64
	reversedBits bool

	// Strips and tiles are both blocks. They run across, then down, then by plane.
	tiled                   bool
	blockWidth, blockHeight int
	across, down, planes    int
	offsets, sizes          []uint64
}

// Open reads the directories of a file that holds one picture.
func Open(source *codec.Source) (codec.File, error) { return codec.Single(open(source)) }

func open(source *codec.Source) (codec.Page, error) {
	file, err := ifd.Open(source)
	if err != nil {
		return codec.Page{}, err
	}
	d, err := onlyPage(file)
	if err != nil {
		return codec.Page{}, err
	}
	p := &page{source: source, order: file.Order}
	for _, read := range []func(*ifd.Directory) error{p.readSize, p.readCompression, p.readSamples, p.readColors, p.readBlocks} {
		// A field that could not be read explains whatever went wrong after it.
		if err := read(d); err != nil || d.Err != nil {
			return codec.Page{}, cmp.Or(d.Err, err)
		}
	}
	return codec.Page{Shape: p.shape, Orientation: d.Orientation(), Metadata: readMetadata(d, file.Order), Decode: p.decode}, nil
}

// imageJStack finds the count of a stack that ImageJ wrote with a single directory.
var imageJStack = regexp.MustCompile(`(?s)^ImageJ=.*\nimages=(\d+)`)

// onlyPage returns the directory of the file's picture. It passes over
// thumbnails and the levels of a pyramid, and refuses a file that holds more.
func onlyPage(file *ifd.File) (*ifd.Directory, error) {
	var first, full *ifd.Directory
	seen := map[uint64]bool{}
	for offset := file.First; offset != 0 && !seen[offset]; {
		seen[offset] = true
		d, err := file.Directory(offset)
		if err != nil {
			return nil, err
		}
		switch kind := d.Uint(tagSubfileType, 0); {
		case d.Has(tagDNGVersion):
			return nil, codec.Unsupported("camera raw (DNG)")
		case kind&subfileReduced != 0:
		case kind&subfileMask != 0:
			return nil, codec.Unsupported("TIFF with a transparency mask")
		case full != nil:
			return nil, codec.Unsupported("TIFF with several pages (a stack)")
		default:
			full = d
		}
		first, offset = cmp.Or(first, d), d.Next
	}
	switch {
	case first == nil:
		return nil, codec.Corrupt("the TIFF file has no directory")
	case full == nil && first.Has(tagSubDirectories):
		return nil, codec.Unsupported("TIFF whose picture is in a sub-directory (camera raw)")
	}
	d := cmp.Or(full, first)
	if match := imageJStack.FindSubmatch(d.Bytes(tagDescription)); match != nil && string(match[1]) != "1" {
		return nil, codec.Unsupported("ImageJ TIFF with several pages (a stack of %s)", match[1])
	}
	if depth := d.Uint(tagImageDepth, 1); depth > 1 {
		return nil, codec.Unsupported("TIFF volume (a stack of %d slices)", depth)
	}
	return d, nil
}

func (p *page) readSize(d *ifd.Directory) error {
	width, height := d.Uint(tagWidth, 0), d.Uint(tagHeight, 0)
	p.stored.Width, p.stored.Height = int(width), int(height)
	return p.source.CheckSize(width, height)
}

func (p *page) readCompression(d *ifd.Directory) error {
	code := d.Uint(tagCompression, compressionNone)
	var known bool
	if p.compression, known = compressions[code]; !known {
		return codec.Unsupported("TIFF with %s compression", nameOf(otherCompressions, code))
	}
	p.reversedBits = d.Uint(tagFillOrder, 1) == 2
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
	if samples > 5 {
		return codec.Unsupported("TIFF with %d samples a pixel", samples)
	}
	for _, tag := range []ifd.Tag{tagBitsPerSample, tagSampleFormat} {
		if values := d.Uints(tag); len(slices.Compact(values[:min(len(values), int(samples))])) > 1 {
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
	case p.format == formatUnsigned && bits == 32,
		p.format == formatSigned && (bits == 8 || bits == 16 || bits == 32),
		p.format == formatFloat && (bits == 32 || bits == 64):
		p.stored.Depth = imageops.Float32
	default:
		formats := map[uint64]string{formatUnsigned: "unsigned", formatSigned: "signed", formatFloat: "float", 5: "complex", 6: "complex"}
		return codec.Unsupported("TIFF with %d-bit %s samples", bits, nameOf(formats, p.format))
	}
	p.stored.Channels, p.bits = int(samples), int(bits)
	switch {
	case p.compression.bilevel && samples*bits != 1:
		return codec.Corrupt("%s compression with more than one bit a pixel", p.compression.name)
	case p.predictor == predictorNone:
	case p.predictor == predictorDifferences && bits%8 == 0:
	case p.predictor == predictorFloat && p.format == formatFloat:
	default:
		return codec.Unsupported("TIFF with predictor %d on %d-bit samples", p.predictor, bits)
	}
	return nil
}

func (p *page) readColors(d *ifd.Directory) error {
	usual := uint64(blackIsZero)
	if p.compression.bilevel {
		usual = whiteIsZero
	} else if p.stored.Channels >= 3 {
		usual = colorsRGB
	}
	p.photometric = d.Uint(tagPhotometric, usual)
	model, known := map[uint64]struct {
		name            string
		samples, colors int
	}{
		whiteIsZero: {"white-is-zero", 1, 1}, blackIsZero: {"grey", 1, 1}, colorsRGB: {"RGB", 3, 3},
		paletted: {"palette", 1, 3}, colorsCMYK: {"CMYK", 4, 3},
	}[p.photometric]
	if !known {
		return codec.Unsupported("TIFF with %s colours", nameOf(otherColors, p.photometric))
	}
	// One sample more than the colours is alpha, even where no tag says so, as in OpenCV's files.
	extra := p.stored.Channels - model.samples
	p.associated = extra == 1 && d.Uint(tagExtraSamples, alphaStraight) == alphaAssociated
	p.shape = p.stored
	p.shape.Channels = model.colors + extra
	unscaled := p.format == formatSigned || p.format == formatUnsigned && p.bits > 8 && p.bits != 16
	switch {
	case p.photometric == colorsCMYK && d.Uint(tagInkSet, 1) != 1:
		return codec.Unsupported("TIFF with inks other than CMYK")
	case extra < 0:
		return codec.Corrupt("%s TIFF with %d samples a pixel", model.name, p.stored.Channels)
	case extra > 1, extra == 1 && p.photometric == paletted:
		return codec.Unsupported("%s TIFF with %d samples a pixel", model.name, p.stored.Channels)
	case extra == 1 && unscaled:
		// Such samples keep their stored values, among which no value means opaque.
		return codec.Unsupported("TIFF with alpha in signed, 32-bit or 9- to 15-bit integers")
	case p.photometric != blackIsZero && p.photometric != colorsRGB && p.stored.Depth == imageops.Float32:
		return codec.Unsupported("%s TIFF with signed, 32-bit or float samples", model.name)
	case p.photometric == colorsCMYK && unscaled:
		return codec.Unsupported("%d-bit CMYK TIFF", p.bits)
	case p.associated && (p.photometric == colorsCMYK || p.photometric == whiteIsZero):
		return codec.Unsupported("%s TIFF with associated alpha", model.name)
	case p.photometric == paletted:
		p.shape.Depth = imageops.Uint8
		return p.readPalette(d)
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

func (p *page) readBlocks(d *ifd.Directory) error {
	width, height := uint64(p.stored.Width), uint64(p.stored.Height)
	blockWidth, blockHeight := width, min(cmp.Or(d.Uint(tagRowsPerStrip, 0), height), height)
	if p.tiled = d.Has(tagTileWidth); p.tiled {
		const maxOverhang = 1 << 16
		blockWidth, blockHeight = d.Uint(tagTileWidth, 0), d.Uint(tagTileHeight, 0)
		if blockWidth == 0 || blockHeight == 0 || blockWidth > width+maxOverhang || blockHeight > height+maxOverhang {
			return codec.Corrupt("tiles of %d×%d in a TIFF picture of %d×%d", blockWidth, blockHeight, width, height)
		}
	}
	p.blockWidth, p.blockHeight = int(blockWidth), int(blockHeight)
	p.across, p.down = int((width+blockWidth-1)/blockWidth), int((height+blockHeight-1)/blockHeight)
	if p.planes = 1; d.Uint(tagPlanar, 1) == 2 {
		p.planes = p.stored.Channels
	}
	if d.Has(tagTileOffsets) {
		p.offsets, p.sizes = d.Uints(tagTileOffsets), d.Uints(tagTileByteCounts)
	} else {
		p.offsets, p.sizes = d.Uints(tagStripOffsets), d.Uints(tagStripByteCounts)
	}
	count := p.across * p.down * p.planes
	if p.sizes == nil && len(p.offsets) >= count && p.compression.name == compressions[compressionNone].name {
		for i := range count {
			p.sizes = append(p.sizes, p.block(i).storedBytes())
		}
	}
	if listed := min(len(p.offsets), len(p.sizes)); listed < count {
		return codec.Corrupt("the TIFF picture needs %d strips or tiles, and lists %d", count, listed)
	}
	p.offsets, p.sizes = p.offsets[:count], p.sizes[:count]
	return nil
}
