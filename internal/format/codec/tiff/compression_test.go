package tiff

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

// packBits packs rows of binary digits, each into whole bytes. Spaces are for the eye.
func packBits(rows ...string) string {
	var out []byte
	for _, row := range rows {
		for i, digit := range []byte(strings.ReplaceAll(row, " ", "")) {
			if i%8 == 0 {
				out = append(out, 0)
			}
			out[len(out)-1] |= (digit - '0') << (7 - i%8)
		}
	}
	return string(out)
}

func TestFax(t *testing.T) {
	const end, w1, w2, w3, w4, w70, b2, b3 = "000000000001", "000111", "0111", "1000", "1011", "11011 1110", "11", "10"
	// Rows of 75 pixels: black at 2…4, at 1…2 and 73…74, and at 73…74 alone.
	first, second, third := w2+b3+w70, w1+b2+w70+b2, "11011 10100"+b2
	relative := "010" + "000010" + "001" + w70 + b2 // left by 1, left by 2, two runs
	passing := "0001" + "1" + "1"                   // pass, and twice straight down
	want := bytes.Repeat([]byte{255}, 3*75)
	for _, i := range []int{2, 3, 4, 75 + 1, 75 + 2, 75 + 73, 75 + 74, 150 + 73, 150 + 74} {
		want[i] = 0
	}
	page := func(compression, options uint32, data string) []byte {
		return classic(oneRow(75, 1, tags{tagHeight: {3}, tagPhotometric: {whiteIsZero}, tagCompression: {compression}, tagGroup3Options: {options}}, data))
	}
	for _, file := range [][]byte{
		page(compressionFaxRuns, 0, packBits(first, second, third)),
		page(compressionGroup3, 0, packBits(end+first+end+second+"000"+end+third)),
		page(compressionGroup3, 0, packBits(first+second+third)),
		page(compressionGroup3, 1, packBits(end+"1"+first+end+"0"+relative+end+"0"+passing)),
		page(compressionGroup4, 0, packBits("001"+w2+b3+"1"+relative+passing)),
	} {
		holds(t, file, string(want))
	}
	more := strings.Repeat("1", 40)
	codectest.Refuses(t, Open, page(compressionGroup3, 0, packBits(end+first+end+w3)), codec.ErrCorrupt, "ends before")
	codectest.Refuses(t, Open, page(compressionGroup3, 0, packBits(w4+b2+w70+more)), codec.ErrCorrupt, "leaves its row")
	codectest.Refuses(t, Open, page(compressionGroup4, 0, packBits("011"+more)), codec.ErrCorrupt, "leaves its row")
	codectest.Refuses(t, Open, page(compressionGroup4, 0, packBits("00000001"+more)), codec.ErrCorrupt, "invalid code")
	codectest.Refuses(t, Open, page(compressionGroup4, 0, packBits("0000001111"+more)), codec.ErrUnsupported, "uncompressed mode")
}

// The rows are libtiff's.
func TestFaxRunsOfLengthZero(t *testing.T) {
	const end, w0, w4, b0, b4 = "000000000001", "00110101", "1011", "0000110111", "011"
	page := func(compression uint32, data string) []byte {
		return classic(oneRow(16, 1, tags{tagHeight: {2}, tagPhotometric: {whiteIsZero}, tagCompression: {compression}, tagGroup3Options: {1}}, packBits(data)))
	}
	rows := strings.NewReplacer(".", "\xff", "#", "\x00").Replace
	holds(t, page(compressionGroup4, "001"+w4+b0+"001"+w4+b4+"1"+"111"), rows("........####...."+"....########...."))
	holds(t, page(compressionGroup3, end+"1"+w4+b0+w4+b4+w4+end+"0"+"111"), rows("........####...."+"....########...."))
	holds(t, page(compressionGroup3, end+"1"+w4+b4+w0+b0+w4+b4+end+"0"+"0001"+"11"), rows("....####....####"+"............####"))
	codectest.Refuses(t, Open, page(compressionGroup4, strings.Repeat("001"+w0+b0, 60)), codec.ErrCorrupt, "too many runs")
}

// Every run must have one word, and no word may begin another.
func TestFaxWords(t *testing.T) {
	for color, table := range faxWords() {
		share := map[faxWord]int{}
		for _, word := range table {
			share[word]++
		}
		delete(share, faxWord{})
		for word, n := range share {
			if len(share) != 64+2560/64 || n != 1<<(maxWordBits-word.bits) {
				t.Fatalf("colour %d has %d words, and %v fills %d places", color, len(share), word, n)
			}
		}
	}
}

// jpegPage returns 20×3 pixels in two tiles, red and grey, whose tables are in the streams.
func jpegPage(t testing.TB, photometric uint32) testPage {
	page := oneRow(20, 8, tags{
		tagHeight: {3}, tagTileWidth: {16}, tagTileHeight: {16}, tagSamplesPerPixel: {3},
		tagCompression: {compressionJPEG}, tagPhotometric: {photometric},
	}, "")
	page.blocks = nil
	for _, c := range []color.Color{color.RGBA{254, 0, 0, 255}, color.Gray{90}} {
		tile := image.NewRGBA(image.Rect(0, 0, 16, 16))
		draw.Draw(tile, tile.Rect, image.NewUniform(c), image.Point{}, draw.Src)
		var stream bytes.Buffer
		codectest.Must(t, jpeg.Encode(&stream, tile, &jpeg.Options{Quality: 100}))
		page.blocks = append(page.blocks, stream.Bytes())
	}
	return page
}

func TestJPEG(t *testing.T) {
	rows := func(left, right string) string {
		return strings.Repeat(strings.Repeat(left, 16)+strings.Repeat(right, 4), 3)
	}
	holds(t, classic(jpegPage(t, colorsYCbCr)), rows("\xfe\x00\x00", "ZZZ"))
	holds(t, classic(jpegPage(t, colorsRGB)), rows("\x4c\x55\xff", "Z\x80\x80")) // the tag decides, and not the stream

	strip := jpegPage(t, colorsYCbCr)
	strip.tags, strip.blocks = strip.tags.with(tags{tagWidth: {16}, tagTileWidth: nil, tagTileHeight: nil}), strip.blocks[1:]
	holds(t, classic(strip), strings.Repeat("Z", 16*3*3))
}
