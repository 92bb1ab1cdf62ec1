package filtercmd

import (
	"bytes"
	"encoding/json"
	"errors"
	"image"
	"image/color"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/engine"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

// tryFilter runs a command line on the host, verified, and returns what --json printed.
func tryFilter(t *testing.T, line string) ([]byte, error) {
	var stdout bytes.Buffer
	command := Filter(&console.Console{Stdout: &stdout, Stderr: io.Discard, JSON: true})
	command.Flags = append(command.Flags, console.CommonFlags()...)
	app := cli.App{Commands: []*cli.Command{command}}
	err := app.RunContext(t.Context(), append([]string{"clkit", "filter", "--verify", "--device", "host"}, strings.Fields(line)...))
	return stdout.Bytes(), err
}

func mustFilter(t *testing.T, line string) (report filterReport) {
	t.Helper()
	printed, err := tryFilter(t, line)
	codectest.Must(t, err)
	codectest.Must(t, json.Unmarshal(printed, &report))
	return report
}

// refused checks the kind and the words of an error, and that the folder is as it was.
func refused(t *testing.T, line string, kind error, words ...string) {
	t.Helper()
	before, _ := os.ReadDir(".")
	_, err := tryFilter(t, line)
	if !errors.Is(err, kind) || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(err.Error(), word) }) {
		t.Errorf("%s: got %v, want %v with %q", line, err, kind, words)
	}
	if after, _ := os.ReadDir("."); len(after) != len(before) {
		t.Errorf("%s left %v", line, after)
	}
}

func save(t *testing.T, path string, img image.Image, m imageio.Metadata) {
	t.Helper()
	codectest.Must(t, imageio.Save(t.Context(), path, img, imageio.WithMetadata(m)))
}

func saveRow[T imageops.Sample](t *testing.T, path string, samples ...T) {
	t.Helper()
	save(t, path, codectest.Row(t, 1, samples...), imageio.Metadata{})
}

func saveStack(t *testing.T, path string, packings []imageio.Packing, pages ...*imageops.Image) {
	t.Helper()
	var file bytes.Buffer
	var shapes []imageops.Shape
	for _, page := range pages {
		shapes = append(shapes, page.Shape)
	}
	w, err := imageio.NewStackWriter(&file, shapes, imageio.WithCompression(imageio.Best))
	codectest.Must(t, err)
	for i, page := range pages {
		var m imageio.Metadata
		if packings != nil {
			m.Packing = packings[i]
		}
		codectest.Must(t, w.Add(t.Context(), page, imageio.WithMetadata(m)))
	}
	codectest.Must(t, errors.Join(w.Close(), os.WriteFile(path, file.Bytes(), 0o666)))
}

func openPage(t *testing.T, path string, index int) *imageio.Reader {
	t.Helper()
	data, err := os.ReadFile(path)
	codectest.Must(t, err)
	file, err := imageio.NewReader(bytes.NewReader(data))
	codectest.Must(t, err)
	page, err := file.Page(index)
	codectest.Must(t, err)
	return page
}

// holds checks a file's first page, and returns its packing.
func holds(t *testing.T, path string, want *imageops.Image) imageio.Packing {
	t.Helper()
	page := openPage(t, path, 0)
	got, err := page.Decode(t.Context())
	codectest.Must(t, err)
	codectest.Equal(t, got, want)
	return page.Metadata().Packing
}

func TestIntegersKeepTheirTypeAndValues(t *testing.T) {
	t.Chdir(t.TempDir())
	saveRow[int16](t, "ct.tif", -1000, -1000, 3000, 40, 40)
	if report := mustFilter(t, "--chain median --explain ct.tif out.tif"); report.Output.Depth != "int16" {
		t.Errorf("the report has %+v", report.Output)
	}
	holds(t, "out.tif", codectest.Row[int16](t, 1, -1000, -1000, 40, 40, 40))
	mustFilter(t, "--chain median --depth int32 ct.tif out.npy")
	holds(t, "out.npy", codectest.Row[int32](t, 1, -1000, -1000, 40, 40, 40))
	for _, rest := range []string{"ct.tif x.png", "--depth 16 ct.tif x.tif", "--depth uint32 ct.tif x.tif", "--steps steps ct.tif x.jpg"} {
		refused(t, "--chain median "+rest, imageops.ErrRange, "normalize", "clamp")
	}

	mustFilter(t, "--chain median,normalize --steps steps ct.tif out.png")
	holds(t, "steps/01-median.tif", codectest.Row[int16](t, 1, -1000, -1000, 40, 40, 40))
	holds(t, "steps/02-normalize.png", codectest.Row[uint16](t, 1, 0, 0, 65535, 65535, 65535))

	saveRow[uint32](t, "labels.tif", 1<<31+1, 1<<31+2, 7, 7)
	mustFilter(t, "--chain rotate:180,dilate labels.tif out.tif")
	holds(t, "out.tif", codectest.Row[uint32](t, 1, 7, 1<<31+2, 1<<31+2, 1<<31+2))

	saveRow[int32](t, "bytes.npy", 0, 0, 255, 255)
	mustFilter(t, "--chain box bytes.npy out.png")
	holds(t, "out.png", codectest.Row[uint8](t, 1, 0, 85, 170, 255))
	if report := mustFilter(t, "--chain resize:16:1 bytes.npy out.png"); report.Output.Depth != "8" {
		t.Errorf("overshoot gave the depth %s", report.Output.Depth)
	}
}

func TestFloatsThatAreCountsAreNotFlattened(t *testing.T) {
	t.Chdir(t.TempDir())
	saveRow[float32](t, "heights.tif", 100, 180, 255)
	refused(t, "--chain gauss heights.tif x.png", imageops.ErrRange, "normalize", "clamp")
	refused(t, "--chain gauss --depth 1 heights.tif x.png", imageops.ErrRange, "normalize", "clamp")
	for _, samples := range [][]float32{{2, 3, 6}, {0.5, 0.7, 20, 30, 40}} {
		saveRow(t, "rain.tif", samples...)
		refused(t, "--chain median rain.tif x.png", imageops.ErrRange, "normalize", "clamp")
	}
	saveRow[float32](t, "bright.tif", 0.2, 0.4, 30)
	mustFilter(t, "--chain rotate:180 --depth 8 bright.tif out.png")
	holds(t, "out.png", codectest.Row[uint8](t, 1, 255, 102, 51))
}

func TestProjectionsOfIntegers(t *testing.T) {
	t.Chdir(t.TempDir())
	saveStack(t, "labels.tif", nil, codectest.Row[uint32](t, 1, 1<<32-1, 1<<31+1), codectest.Row[uint32](t, 1, 1<<32-3, 1<<31+3))
	mustFilter(t, "--chain rotate:0 --project max labels.tif out.tif")
	holds(t, "out.tif", codectest.Row[uint32](t, 1, 1<<32-1, 1<<31+3))
	mustFilter(t, "--chain rotate:0 --project mean labels.tif out.tif")
	holds(t, "out.tif", codectest.Row[uint32](t, 1, 1<<32-2, 1<<31+2))
	refused(t, "--chain rotate:0 --project max --depth int32 labels.tif x.tif", imageops.ErrRange)

	// Only the second page needs 16 bits.
	saveStack(t, "counts.tif", nil, codectest.Row[int16](t, 1, 0, 10), codectest.Row[int16](t, 1, 1000, 20))
	mustFilter(t, "--chain rotate:0 --project mean counts.tif out.png")
	holds(t, "out.png", codectest.Row[uint16](t, 1, 500, 15))
	refused(t, "--chain gain:2 --project max counts.tif x.png", imageops.ErrRange, "normalize")

	withGaps := func(samples ...int16) *imageops.Image {
		img := codectest.Row(t, 1, samples...)
		img.NoData = imageops.NoDataValue(999)
		return img
	}
	saveStack(t, "gaps.tif", nil, withGaps(999, -10, 999, 998), withGaps(-4, -20, 999, 1000))
	mustFilter(t, "--chain rotate:0 --project mean gaps.tif out.tif")
	holds(t, "out.tif", withGaps(-4, -15, 999, 1000))
	mustFilter(t, "--chain rotate:0 --project max gaps.tif out.tif")
	holds(t, "out.tif", withGaps(-4, -10, 999, 1000))
}

func TestBandsAndAlpha(t *testing.T) {
	t.Chdir(t.TempDir())
	bands := func(channels int, samples ...uint8) *imageops.Image {
		img := codectest.Row(t, channels, samples...)
		img.NoAlpha = true
		return img
	}
	save(t, "rgbn.tif", bands(4, 40, 80, 120, 0), imageio.Metadata{})
	mustFilter(t, "--chain gauss --strip rgbn.tif out.tif")
	holds(t, "out.tif", bands(4, 40, 80, 120, 0))
	if report := mustFilter(t, "--chain gauss rgbn.tif out.png"); report.Output.Channels != 3 || len(report.Warnings) != 1 {
		t.Errorf("the report is %+v", report)
	}
	holds(t, "out.png", codectest.Row[uint8](t, 3, 40, 80, 120))

	for _, name := range []string{"two.npy", "two.png"} {
		save(t, name, codectest.Row[uint8](t, 2, 90, 0, 0, 255), imageio.Metadata{})
	}
	mustFilter(t, "--chain box two.npy out.tif")
	holds(t, "out.tif", bands(2, 60, 85, 30, 170))
	refused(t, "--chain box,box --steps steps two.npy x.png", imageio.ErrUnsupported, "--alpha yes")
	mustFilter(t, "--chain box --alpha yes two.npy out.png")
	holds(t, "out.png", codectest.Row[uint8](t, 2, 0, 85, 0, 170))
	mustFilter(t, "--chain box --alpha no two.png out.png")
	holds(t, "out.png", codectest.Row[uint8](t, 2, 60, 85, 30, 170))

	save(t, "greys.tif", codectest.Row[uint8](t, 3, 1, 2, 3), imageio.Metadata{NoAlpha: true})
	if mustFilter(t, "--chain box --strip greys.tif out.tif"); !openPage(t, "out.tif", 0).Metadata().NoAlpha {
		t.Error("three grey samples became colours")
	}
}

func TestSelectingChainsKeepThePalette(t *testing.T) {
	t.Chdir(t.TempDir())
	white, blue, black := color.NRGBA{255, 255, 255, 255}, color.NRGBA{B: 255, A: 255}, color.NRGBA{A: 255}
	in := &image.Paletted{Pix: []byte{1, 1, 0, 2, 2, 2}, Stride: 6, Rect: image.Rect(0, 0, 6, 1), Palette: color.Palette{white, blue, blue}}
	for _, extension := range []string{".png", ".gif", ".tif", ".bmp"} {
		save(t, "in"+extension, in, imageio.Metadata{Packing: imageio.Packing{Palette: in.Palette, Bits: 2}})
		for flags, want := range map[string][]byte{
			"rotate:180 --strip":        {2, 2, 2, 0, 1, 1},
			"resize:3:1:nearest":        {1, 2, 2},
			"dilate":                    {1, 0, 0, 0, 2, 2},
			"erode --border zero":       {3, 3, 3, 3, 3, 3},
			"rotate:0,dilate --steps s": {1, 0, 0, 0, 2, 2},
		} {
			report := mustFilter(t, "--chain "+flags+" in"+extension+" out"+extension)
			got, err := openPage(t, "out"+extension, 0).DecodePaletted(t.Context())
			if err != nil || !report.Output.Palette || !bytes.Equal(got.Pix, want) || !reflect.DeepEqual(got.Palette[:3], in.Palette) || want[0] == 3 && got.Palette[3] != black {
				t.Errorf("%s as %s gives %v (%v)", flags, extension, got, err)
			}
		}
	}
	mustFilter(t, "--chain rotate:45:nearest:fill=white in.png out.png")
	if got, err := openPage(t, "out.png", 0).Decode(t.Context()); err != nil || got.At(0, 0) != white {
		t.Errorf("the corner is not white (%v)", err)
	}
	for _, flags := range []string{"box", "dilate --depth 8"} {
		if mustFilter(t, "--chain "+flags+" in.png out.png"); openPage(t, "out.png", 0).Metadata().Packing.Palette != nil {
			t.Errorf("%s kept the palette", flags)
		}
	}
}

func TestAPalettesGapsTakeNoPart(t *testing.T) {
	t.Chdir(t.TempDir())
	in := &image.Paletted{Pix: []byte{1, 0, 2, 2}, Stride: 4, Rect: image.Rect(0, 0, 4, 1), Palette: color.Palette{codec.Gap{}, color.White, color.Black}}
	save(t, "in.tif", in, imageio.Metadata{Packing: imageio.Packing{Palette: in.Palette}})
	for _, chain := range []string{"dilate", "erode"} {
		mustFilter(t, "--chain "+chain+" in.tif out.tif")
		if got, err := openPage(t, "out.tif", 0).DecodePaletted(t.Context()); err != nil || !bytes.Equal(got.Pix, in.Pix) || got.Palette[0] != in.Palette[0] {
			t.Errorf("%s gives %v (%v)", chain, got, err)
		}
	}
}

func TestOneBitAndMaxval(t *testing.T) {
	t.Chdir(t.TempDir())
	page, cleaned := codectest.Row[uint8](t, 1, 0, 0, 255, 0, 255, 255), codectest.Row[uint8](t, 1, 0, 0, 0, 255, 255, 255)
	fax := imageio.Packing{Bits: 1, WhiteIsZero: true}
	save(t, "scan.tif", page, imageio.Metadata{Packing: fax})
	saveRow[uint8](t, "grey.png", 0, 9, 127, 128, 200, 255)
	saveRow[int32](t, "mask.npy", 0, 0, 0, 1, 1, 1)
	for _, line := range []string{"median scan.tif", "rotate:0 --depth 1 grey.png", "median --depth 1 mask.npy"} {
		for _, out := range []string{"out.tif", "out.png", "out.pnm", "out.pbm", "out.bmp", "out.npy"} {
			report := mustFilter(t, "--chain "+line+" "+out)
			want := cleaned
			if out == "out.bmp" {
				want = codectest.Row(t, 3, slices.Concat(make([]byte, 9), bytes.Repeat([]byte{255}, 9))...)
			}
			if packing := holds(t, out, want); packing.Bits != 1 || report.Output.Depth != "1" {
				t.Errorf("%s %s gives %+v, reported as %v", line, out, packing, report.Output)
			}
		}
	}
	if mustFilter(t, "--chain median,threshold scan.tif out.tif"); holds(t, "out.tif", cleaned).Bits != 0 {
		t.Error("a computed result has one bit")
	}

	saveStack(t, "book.tif", []imageio.Packing{{}, fax}, page, page)
	if mustFilter(t, "--chain median book.tif out.tif"); holds(t, "out.tif", cleaned).Bits != 0 || !reflect.DeepEqual(openPage(t, "out.tif", 1).Metadata().Packing, fax) {
		t.Error("the pages did not each keep their bits")
	}

	for in, want := range map[string]string{"P5\n2 1\n100\n\x01\x63": "P5\n2 1\n100\n\x63\x01", "P2 2 1 4095 1 4095 ": "P5\n2 1\n4095\n\x0f\xff\x00\x01"} {
		codectest.Must(t, os.WriteFile("in.pgm", []byte(in), 0o666))
		mustFilter(t, "--chain rotate:180 in.pgm out.pgm")
		if got, err := os.ReadFile("out.pgm"); string(got) != want {
			t.Errorf("%q gives %q (%v)", in, got, err)
		}
	}
	codectest.Must(t, os.WriteFile("in.pgm", []byte("P2 2 1 4095 0 3000 "), 0o666))
	if mustFilter(t, "--chain box in.pgm out.pgm"); holds(t, "out.pgm", codectest.Row[uint16](t, 1, 1000, 2000)).MaxValue != 4095 {
		t.Error("the averages of 12-bit samples lost their maxval")
	}
}

func TestUnitsAreDecidedOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	saveRow[uint16](t, "dark.tif", 100, 100)
	saveRow[float32](t, "dim.tif", 5, 7)
	saveRow[float32](t, "lit.tif", 1000, 2000)
	saveRow[float32](t, "unclear.tif", 1, 1000)
	const chain = "--chain sub(file:dark.tif) "
	refused(t, chain+"unclear.tif x.tif", imageops.ErrUnits, "--units")
	if report := mustFilter(t, chain+"--units counts unclear.tif out.tif"); !slices.Equal(report.Units, []engine.UnitsTaken{{Picture: "input", Units: "counts"}}) {
		t.Errorf("the report has %v", report.Units)
	}
	holds(t, "out.tif", codectest.Row[float32](t, 1, -99, 900))
	if report := mustFilter(t, "--chain sub(file:lit.tif) dark.tif out.tif"); !slices.Equal(report.Units, []engine.UnitsTaken{{Picture: "lit.tif", Units: "counts"}}) {
		t.Errorf("the report has %v", report.Units)
	}

	refused(t, "--chain sauvola lit.tif x.tif", imageops.ErrShape, "normalize")
	refused(t, "--chain pad:1:fill=white lit.tif x.tif", imageops.ErrShape, "500counts")
	mustFilter(t, "--chain pad:1:fill=black lit.tif black.tif")
	refused(t, "--chain clahe unclear.tif x.tif", imageops.ErrUnits, "--units")

	mustFilter(t, chain+"--out-dir batch dim.tif lit.tif")
	holds(t, "batch/dim.tif", codectest.Row[float32](t, 1, -95, -93))
	mustFilter(t, chain+"--out-dir shard --shard 1/2 dim.tif lit.tif")
	holds(t, "shard/dim.tif", codectest.Row[float32](t, 1, -95, -93))
	lit := codectest.Row[float32](t, 1, 1000, 2000)
	saveStack(t, "stack.tif", nil, codectest.Row[float32](t, 1, 5, 7), lit, lit)
	mustFilter(t, chain+"stack.tif out.tif")
	holds(t, "out.tif", codectest.Row[float32](t, 1, -95, -93))

	for line, isWrongCall := range map[string]bool{
		chain + "--out-dir a dim.tif unclear.tif":                  true,
		"--chain threshold:500 --out-dir b dark.tif":               true,
		"--chain median --format png --out-dir c dark.tif lit.tif": false,
	} {
		if _, err := tryFilter(t, line); err == nil || errors.As(err, new(work.WrongCallError)) != isWrongCall || errors.Is(err, imageops.ErrRange) {
			t.Errorf("%s: got %v", line, err)
		}
	}
	for _, folder := range []string{"a", "b"} {
		if _, err := os.Stat(folder); err == nil {
			t.Errorf("a refused batch left the folder %s", folder)
		}
	}
	holds(t, "c/dark.png", codectest.Row[uint16](t, 1, 100, 100))
}

func TestTheSummaryNamesALostGainMap(t *testing.T) {
	t.Chdir(t.TempDir())
	var plain bytes.Buffer
	codectest.Must(t, imageio.Encode(t.Context(), &plain, codectest.Row[uint8](t, 1, 7, 7), imageio.JPEG))
	const mark = "\xff\xe2\x00\x22urn:iso:std:iso:ts:21496:-1\x00\x00\x00\x00\x00"
	codectest.Must(t, os.WriteFile("hdr.jpg", slices.Insert(plain.Bytes(), 2, []byte(mark)...), 0o666))
	report := mustFilter(t, "--chain gauss hdr.jpg out.jpg").Report
	if got := remarks(false, report, report); got != ", HDR gain map left out," {
		t.Errorf("the summary ends in %q", got)
	}
}

func TestOneBitLosesNoGapOrBandInSilence(t *testing.T) {
	t.Chdir(t.TempDir())
	gaps := codectest.Row[uint8](t, 1, 0, 200, 255)
	gaps.NoData = imageops.NoDataValue(255)
	save(t, "gaps.tif", gaps, imageio.Metadata{})
	if report := mustFilter(t, "--chain threshold --depth 1 gaps.tif out.tif"); len(report.Warnings) != 1 {
		t.Errorf("the warnings are %q", report.Warnings)
	}
	holds(t, "out.tif", codectest.Row[uint8](t, 1, 0, 255, 0))
	save(t, "flow.npy", codectest.Row[uint8](t, 2, 0, 255, 255, 0), imageio.Metadata{})
	refused(t, "--chain threshold --depth 1 flow.npy x.tif", imageio.ErrUnsupported, "2 channels", "--depth 8")
}
