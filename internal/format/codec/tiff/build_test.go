package tiff

import (
	"bytes"
	"compress/lzw"
	"compress/zlib"
	"encoding/binary"
	"maps"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

// The tests make their files with the code here, which shares none with the writer.

type tags map[ifd.Tag][]uint32

func (t tags) with(more tags) tags {
	all := maps.Clone(t)
	maps.Copy(all, more)
	return all
}

type testPage struct {
	tags   tags
	blocks [][]byte
}

// oneRow returns a page of one row of grey, unless more says otherwise.
func oneRow(width, bits uint32, more tags, data string) testPage {
	return testPage{tags{tagWidth: {width}, tagHeight: {1}, tagBitsPerSample: {bits}, tagPhotometric: {blackIsZero}}.with(more), [][]byte{[]byte(data)}}
}

// build lays out each page as its blocks, its long values and then its directory.
func build(order binary.ByteOrder, big bool, pages ...testPage) []byte {
	file := []byte(map[bool]string{true: "MM", false: "II"}[order == binary.BigEndian])
	add := func(values ...any) {
		for _, v := range values {
			file, _ = binary.Append(file, order, v)
		}
	}
	word := func(v int) any { return uint32(v) }
	if big {
		word = func(v int) any { return uint64(v) }
		add([]uint16{43, 8, 0})
	} else {
		add(uint16(42))
	}
	link := len(file)
	add(word(0))
	for _, page := range pages {
		var offsets, sizes []uint32
		for _, block := range page.blocks {
			offsets, sizes = append(offsets, uint32(len(file))), append(sizes, uint32(len(block)))
			file = append(file, block...)
		}
		all := tags{tagStripOffsets: offsets, tagStripByteCounts: sizes}.with(page.tags)
		if page.tags[tagTileWidth] != nil {
			all = tags{tagTileOffsets: offsets, tagTileByteCounts: sizes}.with(page.tags)
		}
		maps.DeleteFunc(all, func(_ ifd.Tag, values []uint32) bool { return values == nil })
		var entries []any
		for _, tag := range slices.Sorted(maps.Keys(all)) {
			kind := uint16(ifd.Long)
			values, _ := binary.Append(nil, order, all[tag])
			if tag == tagDescription {
				kind, values = 2, nil
				for _, letter := range all[tag] {
					values = append(values, byte(letter))
				}
			}
			entries = append(entries, uint16(tag), kind, word(len(all[tag])))
			if room := binary.Size(word(0)); len(values) <= room {
				entries = append(entries, values, make([]byte, room-len(values)))
			} else {
				entries = append(entries, word(len(file)))
				add(values)
			}
		}
		_, _ = binary.Encode(file[link:], order, word(len(file)))
		add(map[bool]any{true: uint64(len(all)), false: uint16(len(all))}[big])
		add(entries...)
		link = len(file)
		add(word(0))
	}
	return file
}

// A layout is a way to store an image.
type layout struct {
	order                  binary.ByteOrder
	big, tiled, planar     bool
	compression, predictor uint32
}

func (l layout) store(t testing.TB, img *imageops.Image) []byte {
	// A block stays under 254 bytes, where TIFF's LZW and the standard library's part ways.
	blockWidth, blockHeight := img.Width, 2
	page := testPage{tags: tags{
		tagWidth: {uint32(img.Width)}, tagHeight: {uint32(img.Height)}, tagRowsPerStrip: {2},
		tagBitsPerSample: {uint32(8 * img.Depth.Size())}, tagSamplesPerPixel: {uint32(img.Channels)},
		tagCompression: {l.compression}, tagPredictor: {l.predictor},
	}}
	switch img.Depth {
	case imageops.Float32:
		page.tags[tagSampleFormat] = []uint32{formatFloat}
	case imageops.Int16, imageops.Int32:
		page.tags[tagSampleFormat] = []uint32{formatSigned}
	}
	if img.HasAlpha() {
		page.tags[tagExtraSamples] = append(make([]uint32, img.Channels-2), alphaStraight)
	}
	if l.tiled {
		blockWidth, blockHeight = 4, 3
		page.tags = page.tags.with(tags{tagTileWidth: {4}, tagTileHeight: {3}})
	}
	planes := 1
	if l.planar {
		planes, page.tags[tagPlanar] = img.Channels, []uint32{2}
	}
	size, step := img.Depth.Size(), img.Channels/planes
	for plane := range planes {
		for top := 0; top < img.Height; top += blockHeight {
			for left := 0; left < img.Width; left += blockWidth {
				var block []byte
				for y := top; y < top+blockHeight && (l.tiled || y < img.Height); y++ {
					row := make([]uint32, blockWidth*step)
					for i := range row {
						if x := left + i/step; x < img.Width && y < img.Height {
							row[i] = sampleBits(img.Pix[((y*img.Width+x)*img.Channels+plane+i%step)*size:][:size])
						}
					}
					block = append(block, l.storeRow(row, size, step)...)
				}
				page.blocks = append(page.blocks, compress(t, l.compression, block))
			}
		}
	}
	return build(l.order, l.big, page)
}

func sampleBits(native []byte) uint32 {
	switch len(native) {
	case 1:
		return uint32(native[0])
	case 2:
		return uint32(binary.NativeEndian.Uint16(native))
	default:
		return binary.NativeEndian.Uint32(native)
	}
}

func (l layout) storeRow(row []uint32, size, step int) []byte {
	if l.predictor == predictorDifferences {
		differences(row, step)
	}
	out := make([]byte, len(row)*size)
	for i, v := range row {
		for rank := range size {
			at := i*size + rank
			if l.predictor == predictorFloat {
				at = rank*len(row) + i
			} else if l.order == binary.LittleEndian {
				at = i*size + size - 1 - rank
			}
			out[at] = byte(v >> (8 * (size - 1 - rank)))
		}
	}
	if l.predictor == predictorFloat {
		differences(out, step)
	}
	return out
}

func differences[T uint8 | uint32](values []T, step int) {
	for i := len(values) - 1; i >= step; i-- {
		values[i] -= values[i-step]
	}
}

var (
	zstdEncoder, _ = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	zlibEncoder    = zlib.NewWriter(nil)
)

func compress(t testing.TB, compression uint32, block []byte) []byte {
	var out bytes.Buffer
	switch compression {
	case compressionLZW:
		w := lzw.NewWriter(&out, lzw.MSB, 8)
		_, _ = w.Write(block)
		codectest.Must(t, w.Close())
	case compressionDeflate:
		zlibEncoder.Reset(&out)
		_, _ = zlibEncoder.Write(block)
		codectest.Must(t, zlibEncoder.Close())
	case compressionZstd:
		return zstdEncoder.EncodeAll(block, nil)
	case compressionPackBits:
		for run := range slices.Chunk(block, 128) {
			out.Write(append([]byte{byte(len(run) - 1)}, run...))
		}
	default:
		return block
	}
	return out.Bytes()
}
