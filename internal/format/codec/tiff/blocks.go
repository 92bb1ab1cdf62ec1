package tiff

import (
	"cmp"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

// A block is a strip or a tile, cut to the part that lies in the picture.
type block struct {
	index                    int
	left, top, width, height int
	rowBytes                 int // as decompressed: a tile's rows go on past the picture's edge
}

func (p *page) block(i int) block {
	b := block{index: i, left: i % p.across * p.blockWidth, top: i / p.across % p.down * p.blockHeight}
	b.width, b.height = min(p.blockWidth, p.stored.Width-b.left), min(p.blockHeight, p.stored.Height-b.top)
	b.rowBytes = (p.blockWidth*p.samplesInPlane()*p.bits + 7) / 8
	if p.compression.code == compressionJPEG {
		b.rowBytes = b.width * p.samplesInPlane() // the JPEG decoder cuts them
	}
	return b
}

// samplesInPlane returns how many samples of a pixel lie side by side in a block.
func (p *page) samplesInPlane() int { return p.stored.Channels / p.planes }

// plainBytes returns the bytes that a block needs without compression.
func (p *page) plainBytes(b block) uint64 {
	if p.subsampled() {
		return uint64(p.chroma.bytesFor(p.blockWidth, b.height))
	}
	return uint64(b.rowBytes) * uint64(b.height)
}

func (p *page) blockName() string {
	if p.tiled {
		return "tile"
	}
	return "strip"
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
	offsets, sizes, count := tagStripOffsets, tagStripByteCounts, p.across*p.down*p.planes
	if d.Has(tagTileOffsets) {
		offsets, sizes = tagTileOffsets, tagTileByteCounts
	}
	p.offsets, p.sizes = d.FirstUints(offsets, uint64(count)), d.FirstUints(sizes, uint64(count))
	plain := p.compression.code == compressionNone
	if plain && p.sizes == nil {
		p.sizes = make([]uint64, len(p.offsets))
	}
	if listed := min(len(p.offsets), len(p.sizes)); listed < count {
		return codec.Corrupt("the TIFF picture needs %d strips or tiles, and lists %d", count, listed)
	}
	if plain {
		p.measurePlain()
	}
	return nil
}

// measurePlain corrects the sizes of uncompressed blocks, which some writers leave
// out or overstate, and finds whether they lie in one piece.
func (p *page) measurePlain() {
	var total uint64
	joined := !p.tiled
	for i, offset := range p.offsets {
		need := p.plainBytes(p.block(i))
		if p.sizes[i] > need || p.sizes[i] == 0 && offset != 0 {
			p.sizes[i] = need
		}
		joined = joined && offset == p.offsets[0]+total && p.sizes[i] == need
		total += need
	}
	if !joined {
		return
	}
	if p.contiguous = total; p.source.Has(p.offsets[0], total) && !p.subsampled() {
		p.recut()
	}
}

// recut divides contiguous strips anew: one huge strip would keep one core busy,
// and strips of a row would take a system call each.
func (p *page) recut() {
	const pieceBytes = 512 << 10
	p.blockHeight = max(1, pieceBytes/p.block(0).rowBytes)
	p.down = (p.stored.Height + p.blockHeight - 1) / p.blockHeight
	offset := p.offsets[0]
	p.offsets, p.sizes = make([]uint64, p.down*p.planes), make([]uint64, p.down*p.planes)
	for i := range p.offsets {
		p.offsets[i], p.sizes[i] = offset, p.plainBytes(p.block(i))
		offset += p.sizes[i]
	}
}

// checkBlocks refuses, before the picture is allocated, a file that cannot fill it.
func (p *page) checkBlocks() error {
	for i, size := range p.sizes {
		b := p.block(i)
		need := p.plainBytes(b)
		if p.compression.bilevel {
			need = uint64(b.height) // a bit can stand for a row of any length
		}
		switch {
		case size == 0 && p.offsets[i] == 0:
			return codec.Unsupported("sparse TIFF (strips or tiles are left out)")
		case !p.source.Has(p.offsets[i], size):
			return codec.ErrTruncated
		case need > size*p.compression.maxRatio:
			return codec.Corrupt("%s %d of the TIFF file has %d bytes, too few for its pixels", p.blockName(), i, size)
		}
	}
	return nil
}
