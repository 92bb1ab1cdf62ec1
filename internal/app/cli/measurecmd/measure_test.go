package measurecmd

import (
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"errors"
	"image"
	"image/color"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/scene"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

// try runs a command line on the host, verified, and returns what --json printed.
func try(t *testing.T, line string) (r report, err error) {
	var stdout bytes.Buffer
	command := Command(&console.Console{Stdout: &stdout, Stderr: io.Discard, JSON: true})
	command.Flags = append(command.Flags, console.CommonFlags()...)
	app := cli.App{Commands: []*cli.Command{command}}
	err = app.RunContext(t.Context(), append([]string{"clkit", "measure", "--verify", "--device", "host", "--out", "t.csv"}, strings.Fields(line)...))
	if stdout.Len() > 0 {
		codectest.Must(t, json.Unmarshal(stdout.Bytes(), &r))
	}
	return r, err
}

func must(t *testing.T, line string) report {
	t.Helper()
	r, err := try(t, line)
	codectest.Must(t, err)
	return r
}

// holds checks some of a table's columns. Each wanted row has its cells between spaces, and _ for an empty one.
func holds(t *testing.T, path, columns string, want ...string) {
	t.Helper()
	text, err := os.ReadFile(path)
	codectest.Must(t, err)
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	codectest.Must(t, err)
	var got []string
	for _, row := range rows[1:] {
		var cells []string
		for column := range strings.FieldsSeq(columns) {
			i := slices.Index(rows[0], column)
			if i < 0 {
				t.Fatalf("there is no column %s among %v", column, rows[0])
			}
			if cells = append(cells, filepath.ToSlash(row[i])); row[i] == "" {
				cells[len(cells)-1] = "_"
			}
		}
		got = append(got, strings.Join(cells, " "))
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s of %s:\n%s\nwant\n%s", columns, path, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// save writes pages of one row each.
func save[T imageops.Sample](t *testing.T, path string, m imageio.Metadata, pages ...[]T) {
	t.Helper()
	img := codectest.Row(t, 1, slices.Concat(pages...)...)
	img.Width = len(pages[0])
	img.Shape = img.WithSlices(len(pages))
	codectest.Must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	codectest.Must(t, imageio.Save(t.Context(), path, img, imageio.WithMetadata(m)))
}

var none imageio.Metadata

const find = "--chain threshold:5counts "

func TestEveryColumn(t *testing.T) {
	t.Chdir(t.TempDir())
	save(t, "a.tif", imageio.Metadata{Description: "ImageJ=1\nunit=micron\n", XResolution: 2, YResolution: 4}, []uint16{0, 10, 30, 0, 0, 1000})
	must(t, find+"--labels l.png a.tif")
	text, _ := os.ReadFile("t.csv")
	if want := "file,frame,slice,label,pixels,size,unit,x,y,z,xmin,xmax,ymin,ymax,zmin,zmax,major,minor,mean,std,min,max,sum\n" +
		"a.tif,0,0,1,2,0.25,um^2,1.5,0,0,1,2,0,0,0,0,2,0,20,10,10,30,40\n" +
		"a.tif,0,0,2,1,0.125,um^2,5,0,0,5,5,0,0,0,0,0,0,1000,0,1000,1000,1000\n"; string(text) != want {
		t.Errorf("got\n%swant\n%s", text, want)
	}
	labels, err := imageio.Load(t.Context(), "l.png")
	codectest.Must(t, err)
	codectest.Equal(t, labels, codectest.Row[uint8](t, 1, 0, 1, 1, 0, 0, 2))

	save(t, "screen.png", imageio.Metadata{XResolution: 72, YResolution: 72, Unit: imageio.Inch}, []uint8{9, 9})
	must(t, find+"screen.png")
	holds(t, "t.csv", "size unit", "2 pixels")
	metres := ifd.Tree{ifd.Doubles(33550, 30, 10, 0), ifd.Integers(34735, ifd.Short, 1, 1, 0, 2, 1024, 0, 1, 1, 3076, 0, 1, 9001)}.Block(binary.LittleEndian)
	save(t, "map.tif", imageio.Metadata{GeoTIFF: metres}, []uint8{9, 9})
	must(t, find+"--labels lakes.tif map.tif")
	must(t, "--objects lakes.tif lakes.tif")
	holds(t, "t.csv", "size unit", "600 m^2")
	save(t, "dark.png", none, []uint8{0, 0})
	must(t, find+"dark.png")
	holds(t, "t.csv", "label mean")
}

func TestChannelsFramesAndSlices(t *testing.T) {
	t.Chdir(t.TempDir())
	var pages [][]uint8
	for i := range uint8(6) { // in each of 2 frames and 3 slices, a dye to read and one with an object
		pages = append(pages, []uint8{i, 100}, []uint8{50, 0})
	}
	save(t, "h.tif", imageio.Metadata{Description: "ImageJ=1\nchannels=2\nslices=3\nframes=2\nunit=um\nspacing=2\n", XResolution: 2, YResolution: 2}, pages...)
	const columns = "frame slice z zmin zmax size unit mean_0 mean_1"
	must(t, find+"--channel 1 --volume --labels l.tif --overlay o.png h.tif")
	whole := []string{"0 0 1 0 2 1.5 um^3 1 50", "1 0 1 0 2 1.5 um^3 4 50"}
	holds(t, "t.csv", columns, whole...)
	must(t, "--objects l.tif --volume h.tif")
	holds(t, "t.csv", columns, whole...)
	must(t, "--objects l.tif --volume l.tif") // the labels have the axes and the calibration
	holds(t, "t.csv", "frame size unit", "0 1.5 um^3", "1 1.5 um^3")
	must(t, find+"--channel 1 --volume --spacing 1 --pages 1- --frames 1 h.tif")
	holds(t, "t.csv", columns, "1 1 1.5 1 2 0.25 um^3 4.5 50")
	must(t, "--objects l.tif --pages 1-2 --frames 1 h.tif")
	holds(t, "t.csv", columns, "1 1 1 1 1 0.25 um^2 4 50", "1 2 2 2 2 0.25 um^2 5 50")
}

func TestLevelsAreSharedUnlessByPage(t *testing.T) {
	t.Chdir(t.TempDir())
	save(t, "s.tif", none, []uint8{0, 0, 3}, []uint8{0, 200, 0})
	if r := must(t, "--chain otsu s.tif"); len(r.Files[0].Levels) != 1 || r.Files[0].Levels[0].Level != 3 {
		t.Errorf("the levels are %v, want 3", r.Files[0].Levels)
	}
	holds(t, "t.csv", "slice max", "1 200")
	must(t, "--chain otsu --levels page s.tif")
	holds(t, "t.csv", "slice max", "0 3", "1 200")
}

func TestObjectsKeepTheirNumbers(t *testing.T) {
	t.Chdir(t.TempDir())
	save(t, "s.tif", none, []uint8{1, 2, 3}, []uint8{4, 5, 6})
	save(t, "labels.tif", none, []float32{7, 0, 7}, []float32{0, 70000, 0}) // neither page alone could be told from a mask
	must(t, "--objects labels.tif s.tif")
	holds(t, "t.csv", "slice label sum", "0 7 4", "1 70000 5")
	save(t, "mask.png", none, []uint8{255, 0, 255})
	must(t, "--objects mask.png s.tif")
	holds(t, "t.csv", "slice label sum", "0 1 1", "0 2 3", "1 1 4", "1 2 6")
	palette := color.Palette{color.NRGBA{A: 255}, color.NRGBA{R: 255, A: 255}, color.NRGBA{G: 255, A: 255}}
	indexed := &image.Paletted{Pix: []byte{2, 1, 0}, Stride: 3, Rect: image.Rect(0, 0, 3, 1), Palette: palette}
	codectest.Must(t, imageio.Save(t.Context(), "indexed.png", indexed, imageio.WithMetadata(imageio.Metadata{Packing: imageio.Packing{Palette: palette}})))
	must(t, "--objects indexed.png --pages 0 s.tif")
	holds(t, "t.csv", "label sum", "1 2", "2 1")
}

func TestObjectsAreTheStoredValues(t *testing.T) {
	t.Chdir(t.TempDir())
	save(t, "a.tif", none, []uint8{1, 2, 3, 4})
	save(t, "four.png", imageio.Metadata{Packing: imageio.Packing{Bits: 4}}, []uint8{17, 0, 51, 51})
	must(t, "--objects four.png a.tif")
	holds(t, "t.csv", "label sum", "1 1", "3 7")

	booleans := imageio.Metadata{Description: `{"shape": [1, 4]}`, Packing: imageio.Packing{Bits: 1, WhiteIsZero: true, Uncompressed: true}}
	save(t, "booleans.tif", booleans, []uint8{0, 255, 0, 0})
	must(t, "--objects booleans.tif a.tif")
	holds(t, "t.csv", "label sum", "1 1", "2 7")
	if r := must(t, "--chain label booleans.tif"); len(r.Files[0].Warnings) != 1 {
		t.Errorf("the warnings are %q, want one of black objects", r.Files[0].Warnings)
	}
	booleans.Packing.Uncompressed = false // as --depth 1 writes a mask
	save(t, "fax.tif", booleans, []uint8{0, 255, 0, 0})
	must(t, "--objects fax.tif a.tif")
	holds(t, "t.csv", "label sum", "1 2")

	save(t, "stack.tif", none, []uint8{1, 2, 3}, []uint8{4, 5, 6})
	masks := codectest.Row[uint8](t, 2, 1, 255, 0, 255, 1, 255, 0, 255, 0, 255, 1, 255)
	masks.Width = 3
	masks.Shape = masks.WithSlices(2)
	codectest.Must(t, imageio.Save(t.Context(), "opaque.tif", masks))
	must(t, "--objects opaque.tif stack.tif")
	holds(t, "t.csv", "label sum", "1 1", "2 3", "1 6")
}

func TestABatchHasOneTableInAFixedOrder(t *testing.T) {
	t.Chdir(t.TempDir())
	save(t, "in/b.tif", none, []uint8{20, 0})
	save(t, "in/sub/a.png", none, []uint8{30, 0})
	save(t, "=1+1;x.png", none, []uint8{10, 0})
	save(t, "in/c.tif", imageio.Metadata{Description: "ImageJ=1\nchannels=2\n"}, []uint8{40, 0}, []uint8{41, 0})
	codectest.Must(t, os.WriteFile("in/broken.tif", []byte("II*\x00"), 0o666))
	rows := []string{"./=1+1;x.png 10 _", "in/b.tif 20 _", "in/c.tif 40 41", "in/sub/a.png 30 _"}
	for _, inputs := range []string{"in =1+1;x.png", "=1+1;x.png in/b.tif in"} { // the second run passes over the first's outputs
		if r, err := try(t, find+"--recursive --labels in/labels --overlay checks "+inputs); err == nil || r.Done != 4 || r.Failed != 1 || r.Objects != 4 {
			t.Errorf("got %v and %+v", err, r)
		}
		holds(t, "t.csv", "file mean_0 mean_1", rows...)
	}
	codectest.Must(t, os.Remove("in/broken.tif"))
	must(t, "--recursive --objects in/labels --shard 2/2 in =1+1;x.png")
	holds(t, "t.2.csv", "file mean", "in/b.tif 20", "in/sub/a.png 30")
	if _, err := imageio.Load(t.Context(), "checks/sub/a.png"); err != nil {
		t.Error(err)
	}
	save(t, "other/b.tif", none, []uint8{50, 0})
	must(t, find+"other/b.tif in/b.tif")
	holds(t, "t.csv", "file", "in/b.tif", "other/b.tif")
}

func TestBadInputLeavesAllAsItWas(t *testing.T) {
	t.Chdir(t.TempDir())
	save(t, "in/a.tif", none, []uint8{9, 0})
	save(t, "wide.tif", none, []uint8{1, 2, 3})
	save(t, "stack.tif", none, []uint8{9, 0}, []uint8{9, 0})
	save(t, "fractions.tif", none, []float32{0.5, 1})
	codectest.Must(t, imageio.Save(t.Context(), "rgb.png", codectest.Row[uint8](t, 3, 1, 2, 3, 4, 5, 6)))
	codectest.Must(t, os.WriteFile("t.csv", []byte("old"), 0o666))
	for _, c := range []struct {
		line, words string
		wrongCall   bool
	}{
		{"in/a.tif", "either --chain", true},
		{"--chain otsu rgb.png", "--channel", false},
		{find + "rgb.png", "--channel", false},
		{"--chain gauss wide.tif", "make a mask first", false},
		{"--chain otsu,label,gauss in/a.tif", "labels", false},
		{"--chain otsu,resize:4:2 in/a.tif", "moves the pixels", true},
		{"--chain otsu,rotate:180 in/a.tif", "moves the pixels", true},
		{find + "--volume in/a.tif", "single page", true},
		{find + "--channel 1 in/a.tif", "from 0 to 0", true},
		{find + "--pages 1-2 stack.tif", "from 0 to 1", true},
		{find + "--pages 2-1 stack.tif", "in that order", true},
		{find + "--labels l.png stack.tif", "write TIFF", false},
		{find + "--labels l.jpg in/a.tif", "write TIFF", true},
		{find + "--labels in/a.tif in/a.tif", "would overwrite", true},
		{find + "--labels in in", "would replace the input", true},
		{find + "--labels l.tif in", "name a folder", true},
		{find + "--out wide.tif in/a.tif", ".csv", true},
		{find + "missing.tif absent.tif", "2 of 2 files failed", false},
		{"--objects wide.tif in/a.tif", "one size", false},
		{"--objects stack.tif in/a.tif", "2 pages", false},
		{"--objects rgb.png in/a.tif", "labels or a mask", false},
		{"--objects fractions.tif in/a.tif", "whole numbers", false},
	} {
		before, _ := os.ReadDir(".")
		_, err := try(t, c.line)
		if err == nil || !strings.Contains(err.Error(), c.words) || errors.As(err, new(work.WrongCallError)) != c.wrongCall {
			t.Errorf("%s: got %v, want %q", c.line, err, c.words)
		}
		after, _ := os.ReadDir(".")
		if table, _ := os.ReadFile("t.csv"); string(table) != "old" || len(after) != len(before) {
			t.Fatalf("%s left %v, and the table %q", c.line, after, table)
		}
	}
}

func TestTheGuidesChainFindsTheSamplesNuclei(t *testing.T) {
	t.Chdir(t.TempDir())
	img, whole := scene.Nuclei()
	codectest.Must(t, imageio.Save(t.Context(), "nuclei.tif", img))
	if r := must(t, "--chain gauss:2,otsu,fillholes,split,select:100:edge=drop nuclei.tif"); r.Objects != whole {
		t.Errorf("found %d of %d nuclei", r.Objects, whole)
	}
}

func TestTheOverlayOutlinesAStretchedPicture(t *testing.T) {
	t.Chdir(t.TempDir())
	dim := image.NewGray(image.Rect(0, 0, 5, 5))
	for i := range 9 {
		dim.Pix[(1+i/3)*5+1+i%3] = 12
	}
	codectest.Must(t, imageio.Save(t.Context(), "dim.png", dim))
	must(t, find+"--overlay o.png dim.png")
	overlay, err := imageio.Load(t.Context(), "o.png")
	codectest.Must(t, err)
	if got, want := overlay.Pix[2*15:][:9], []byte{0, 0, 0, 0, 230, 255, 255, 255, 255}; !bytes.Equal(got, want) {
		t.Errorf("from the edge to the middle it has %v, want %v", got, want)
	}
}
