package png

import (
	"context"
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
	"io"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/codec"
)

// bandBytes is about how much of the image one core filters and deflates at a time.
const bandBytes = 1 << 20

// A band is a run of rows on its way into the file.
type band struct {
	deflater
	filtered []byte
	deflated []byte
	checksum uint32 // Adler-32 of filtered
}

// Encode writes an 8- or 16-bit image. Its bands are deflated apart, each up to a
// byte boundary, so that end to end they make the one zlib stream that PNG asks for.
func Encode(ctx context.Context, w io.Writer, img *imageops.Image, _ codec.Options) error {
	header := binary.BigEndian.AppendUint32(nil, uint32(img.Width))
	header = binary.BigEndian.AppendUint32(header, uint32(img.Height))
	colorType := [...]byte{1: typeGrey, 2: typeGreyAlpha, 3: typeRGB, 4: typeRGBA}[img.Channels]
	header = append(header, byte(8*img.Depth.Size()), colorType, 0, 0, 0)
	if _, err := io.WriteString(w, Signature); err != nil {
		return err
	}
	if err := writeChunk(w, "IHDR", header); err != nil {
		return err
	}
	rows := max(1, bandBytes/img.RowBytes())
	bands := (img.Height + rows - 1) / rows
	checksum := adler32.Checksum(nil)
	err := codec.EncodeBands(ctx, bands, func(b *band, i int) (err error) {
		b.filtered = appendFiltered(b.filtered[:0], img, i*rows, min((i+1)*rows, img.Height))
		b.checksum = adler32.Checksum(b.filtered)
		b.deflated = b.deflated[:0]
		if i == 0 {
			b.deflated = append(b.deflated, 0x78, 0x01) // zlib's header: deflate with a 32 KB window
		}
		b.deflated, err = b.appendDeflated(b.deflated, b.filtered, i == bands-1)
		return err
	}, func(b *band, i int) error {
		checksum = joinAdler32(checksum, b.checksum, len(b.filtered))
		if i == bands-1 {
			b.deflated = binary.BigEndian.AppendUint32(b.deflated, checksum)
		}
		// A band is at least a row, and a row can be longer than a chunk may be.
		for part := range slices.Chunk(b.deflated, 4<<20) {
			if err := writeChunk(w, "IDAT", part); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return writeChunk(w, "IEND", nil)
}

func writeChunk(w io.Writer, name string, body []byte) error {
	head := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), name...)
	checksum := crc32.Update(crc32.ChecksumIEEE(head[4:]), crc32.IEEETable, body)
	for _, part := range [][]byte{head, body, binary.BigEndian.AppendUint32(nil, checksum)} {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// joinAdler32 returns the checksum of two runs of bytes from the checksum of each.
// Its low half is 1 + the sum of the bytes, and its high half sums the low half
// after every byte: so the first run's bytes count once more for each of the second's.
func joinAdler32(first, second uint32, secondLength int) uint32 {
	const modulus = 65521
	firstSum := uint64(first&0xffff) + modulus - 1
	low := (firstSum + uint64(second&0xffff)) % modulus
	high := (uint64(first>>16) + uint64(second>>16) + firstSum*uint64(secondLength%modulus)) % modulus
	return uint32(high<<16 | low)
}

// appendFiltered appends rows top…bottom−1 as PNG stores them: a byte that
// names the filter, then what the filter leaves of the big-endian samples.
func appendFiltered(dst []byte, img *imageops.Image, top, bottom int) []byte {
	const filterPaeth = 4
	rowBytes := img.RowBytes()
	dst = slices.Grow(dst, (bottom-top)*(1+rowBytes))
	for y := top; y < bottom; y++ {
		var above []byte
		if y == 0 {
			above = make([]byte, rowBytes)
		} else {
			above = img.Pix[(y-1)*rowBytes:][:rowBytes]
		}
		dst = append(dst, filterPaeth)
		residuals := dst[len(dst) : len(dst)+rowBytes]
		dst = dst[:len(dst)+rowBytes]
		paeth(residuals, img.Pix[y*rowBytes:][:rowBytes], above, img.Channels*img.Depth.Size())
		if img.Depth == imageops.Uint16 {
			// The filter treats high and low bytes apart, so they can change places after it.
			for pair := residuals; len(pair) >= 2; pair = pair[2:] {
				binary.BigEndian.PutUint16(pair, binary.NativeEndian.Uint16(pair))
			}
		}
	}
	return dst
}

// paeth subtracts from each byte the one of its neighbours to the left, above and
// above left that is nearest to left + above − above left. On a photo a branch
// here would be a coin toss, so each choice is one that compiles to a conditional move.
func paeth(dst, row, above []byte, pixelBytes int) {
	for i := range pixelBytes {
		dst[i] = row[i] - above[i]
	}
	dst = dst[pixelBytes:]
	lefts, corners := row[:len(dst)], above[:len(dst)]
	row, above = row[pixelBytes:][:len(dst)], above[pixelBytes:][:len(dst)]
	for i := range dst {
		left, up, corner := int32(lefts[i]), int32(above[i]), int32(corners[i])
		toLeft, toUp, toCorner := abs(up-corner), abs(left-corner), abs(left+up-2*corner)
		nearest, distance := left, toLeft
		if toUp < distance {
			nearest, distance = up, toUp
		}
		if toCorner < distance {
			nearest = corner
		}
		dst[i] = row[i] - byte(nearest)
	}
}

func abs(v int32) int32 {
	sign := v >> 31
	return (v ^ sign) - sign
}
