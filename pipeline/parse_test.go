package pipeline_test

import (
	"encoding/binary"
	"errors"
	"image"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/pipeline"
)

// parseWithFiles answers every name with a small picture or a few weights, and
// counts the times that each is read.
func parseWithFiles(chain string) (p *pipeline.Pipeline, reads map[string]int, err error) {
	reads = map[string]int{}
	p, err = pipeline.Parse(chain,
		pipeline.WithImageReader(func(name string) (*image.Gray, error) {
			reads[name]++
			return image.NewGray(image.Rect(0, 0, 4, 3)), nil
		}),
		pipeline.WithFileReader(func(name string) ([]byte, error) {
			reads[name]++
			return []byte("1 2 1"), nil
		}))
	return p, reads, err
}

// goodChains maps each chain to how String writes it.
var goodChains = map[string]string{
	"gauss,sobel,lum":                       "gauss,sobel,lum",
	" GAUSS : Sigma = 2 ,\n\tMedian : 5 ":   "gauss:2,median:5",
	"gaussian,blur,luminance,gray,grey":     "gauss,gauss,lum,lum,lum",
	"gauss:sigma=1:radius=2":                "gauss:radius=2",
	"gauss:radius=0:sigma=.5":               "gauss:0.5:radius=0",
	"gauss:100,box:51,median:51":            "gauss:100,box:51,median:51",
	"sobel:0.25:X:+5e-1":                    "sobel:0.25:dir=x:offset=0.5",
	"sobel:dir=mag,lum:601,lum:weights=709": "sobel,lum,lum:709",
	"threshold:at= 3 / 4":                   "threshold:0.75",
	"gain:1e12:-1e-9":                       "gain:1e12:offset=-1e-09",
	"scatter:seed=4294967295":               "scatter:seed=4294967295",
	"mix:t=0.5( ) , mix:1(mul(invert))":     "mix(),mix:1(mul(invert))",
	"conv: 0 -1  0 / -1 5 -1 ; 0 -1 0 :1/8": "conv:0 -1 0/-1 5 -1/0 -1 0:scale=0.125",
	"resize:800:600:filter=Lanczos":         "resize:800:height=600",
	"resize:scale=1/2,rotate:90":            "resize:scale=0.5,rotate",
	"normalise:1:99,normalize:from=0:to=2":  "normalize:1:high=99,normalize:from=0:to=2",
	"Paint,mul(edges),denoise":              "paint,mul(edges),denoise",
	"sub(FILE: My Dark.TIF ,gauss)":         "sub(file:My Dark.TIF,gauss)",
	"sub(file:path=a.tif),div(file:t=1)":    `sub(file:a.tif),div(file:"t=1")`,
	`sub(file:C:\scans\dark.tif)`:           `sub(file:"C:\scans\dark.tif")`,
	`conv:file=d:/w.txt:scale=2`:            `conv:scale=2:file="d:/w.txt"`,
	`sub(file:'a, (b).tif')`:                `sub(file:"a, (b).tif")`,
	`sub(file:" say ""cheese"" ")`:          `sub(file:" say ""cheese"" ")`,
	`sub(file:it's größer.tif)`:             `sub(file:"it's größer.tif")`,
}

func TestParseAndWriteBack(t *testing.T) {
	for chain, want := range goodChains {
		for _, text := range []string{chain, want} {
			if p, _, err := parseWithFiles(text); err != nil || p.String() != want {
				t.Errorf("%q gives %v, %v; want %s", text, p, err, want)
			}
		}
	}
}

// mistakes has the place of each between « and », and words of its message.
var mistakes = [][2]string{
	{"«»", "expected the name of a stage"},
	{"gauss,«»", "expected the name of a stage"},
	{"gauss,«,»lum", "expected the name of a stage"},
	{"gauss, «sobl» ,lum", `did you mean "sobel"`},
	{"«Meidan»:5", `did you mean "median"`},
	{"mul(lum,«treshold»)", `did you mean "threshold"`},
	{"«gauss sobel»", "commas separate stages"},
	{"gauss:«sigam»=2", `did you mean "sigma"`},
	{"resize:8:filter=«lanczoz»", `did you mean "lanczos"`},
	{"gauss«=»2", "a colon goes between"},
	{"gauss«(»2)", "takes no brackets"},
	{"gauss:«»", "needs a value"},
	{"gauss:1:2:«3»", "too many parameters"},
	{"gauss:1:«sigma»=2", "given twice"},
	{"invert:«1»", "takes no parameters"},
	{"paint:«1»", "takes no parameters"},
	{"gauss:«0»", "out of range"},
	{"mix:«-0.1»()", "out of range"},
	{"gauss:«nan»", "not a finite number"},
	{"gain:«1/0»", "not a finite number"},
	{"gain:«1e999»", "not a finite number"},
	{"gain:«0x10»", "not a finite number"},
	{"gain:«2f;»", "not a finite number"},
	{"median:«4»", "not an odd number"},
	{"scatter:«1.5»", "not a whole number"},
	{"«mul»,lum", "needs a chain in brackets"},
	{"mul«(»gauss,add()", "never closed"},
	{"gauss«)»", "closes nothing"},
	{"mul()«é»", "expected a comma"},
	{"«file»:a.tif", "first in brackets"},
	{"sub(lum,«file»:a.tif)", "first in brackets"},
	{"sub(«file»)", "needs the name of a picture"},
	{`sub(file:«"»a.tif)`, "quote is never closed"},
	{"sub(file:a «(»1).tif)", "in quotes"},
	{"«conv»", "either weights"},
	{"«conv:1:file=w.txt»", "either weights"},
	{"conv:«1 2/3 4»", "must be odd"},
	{"conv:«1 2 3/4 5/6 7 8»", "row 2 has 2 weights"},
	{"conv:«1 x 3»", "row 1, column 2"},
	{"«resize»", "either a size"},
	{"«resize:8:scale=2»", "either a size"},
	{"«normalize:90:10»", "low must be below high"},
	{"«normalize:from=0»", "go together"},

	{"gauss:«101»", "limit (above 0, up to 100)"},
	{"gauss:1:«301»", "limit (whole, 0 to 300)"},
	{"median:«53»", "limit (odd, 1 to 51)"},
	{"box:«999999999999»", "limit (odd, 1 to 51)"},
	{"resize:«1e9»", "limit (whole, 1 to 1048576)"},
	{"conv:«" + strings.Repeat("1 ", 52) + "1»", "limit of 51 × 51"},
	{"conv:«1e10»", "limit of ±1e+09"},
	{strings.Repeat("lum,", 256) + "«lum»,lum", "limit of 256 stages"},
	{strings.Repeat("lum,", 255) + "«edges»", "limit of 256 stages"},
	{strings.Repeat("mul(", 8) + "«mul»(" + strings.Repeat("mul(", 10000), "limit of 8"},
	{strings.Repeat("mul(", 8) + "«paint»", "limit of 8"},
	{strings.Repeat(" ", 1<<16-1) + "«é»" + strings.Repeat("(", 1<<20), "limit of 65536 bytes"},
}

var unmark = strings.NewReplacer("«", "", "»", "")

func TestMistakesAreLocatedAndExplained(t *testing.T) {
	for _, c := range mistakes {
		chain := unmark.Replace(c[0])
		_, reads, err := parseWithFiles(chain)
		e, ok := errors.AsType[*pipeline.SyntaxError](err)
		if !ok {
			t.Errorf("%.60q gives %v, not a SyntaxError", chain, err)
			continue
		}
		marked := chain[:e.Offset] + "«" + chain[e.Offset:e.Offset+e.Length] + "»" + chain[e.Offset+e.Length:]
		if marked != c[0] || !strings.Contains(e.Error(), c[1]) || len(reads) > 0 {
			t.Errorf("%.60q: got %.60q and %q after reading %v; want %q", c[0], marked, e, reads, c[1])
		}
	}
}

func TestChainsAtTheLimitsPass(t *testing.T) {
	chainOf(t, strings.Repeat("lum,", 255)+"lum")
	chainOf(t, strings.Repeat("mul(", 8)+strings.Repeat(")", 8))
	chainOf(t, "conv:"+strings.Repeat(strings.Repeat("1 ", 51)+"/", 50)+strings.Repeat("1 ", 51))
}

func TestEnlargingHasALimit(t *testing.T) {
	for _, chain := range []string{"resize:scale=1000", "resize:1:1000000", strings.Repeat("rotate:45,", 40) + "lum"} {
		if _, err := chainOf(t, chain).Output(shapeOf(2000, 100, 1, u8)); !errors.Is(err, imageops.ErrShape) || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%.30s: got %v, want a limit", chain, err)
		}
	}
}

func TestPointerCountsCharacters(t *testing.T) {
	lums := strings.Repeat("lum,", 9)
	for chain, want := range map[string]string{
		"sub(file:é),\nsobl":                "sub(file:é), sobl\n             ^^^^",
		"gauss,":                            "gauss,\n      ^",
		lums + lums + "sobl," + lums + lums: "…" + lums + "sobl," + lums[:35] + "…\n" + strings.Repeat(" ", 37) + "^^^^",
	} {
		_, _, err := parseWithFiles(chain)
		if e, ok := errors.AsType[*pipeline.SyntaxError](err); !ok {
			t.Errorf("%q gives %v", chain, err)
		} else if e.Pointer() != want {
			t.Errorf("got\n%s\nwant\n%s", e.Pointer(), want)
		}
	}
}

func TestParseOpensNoFileUnasked(t *testing.T) {
	files := pipeline.WithFileReader(func(string) ([]byte, error) { return nil, errors.New("a picture was read as weights") })
	images := pipeline.WithImageReader(func(string) (image.Image, error) { return nil, errors.New("weights were read as a picture") })
	for chain, otherKind := range map[string]pipeline.ParseOption{"sub(file:../testdata/sample.png)": files, "conv:file=doc.go": images} {
		for _, option := range []pipeline.ParseOption{{}, otherKind, pipeline.WithFileReader(nil), pipeline.WithImageReader[image.Image](nil)} {
			if _, err := pipeline.Parse(chain, option); err == nil || !strings.Contains(err.Error(), "may not read files") {
				t.Errorf("%s: got %v", chain, err)
			}
		}
	}
}

func TestEachFileIsReadOnce(t *testing.T) {
	p, reads, err := parseWithFiles(`sub(file:Dark.tif),conv:file=w.txt,div(file:"Dark.tif",conv:file='w.txt'),add(file:C:\a b.tif)`)
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		onHost(t, p, noise(shapeOf(4, 3, 3, u8), 1))
	}
	if want := map[string]int{"Dark.tif": 1, "w.txt": 1, `C:\a b.tif`: 1}; !maps.Equal(reads, want) {
		t.Errorf("read %v, want %v", reads, want)
	}
	if _, reads, err = parseWithFiles("sub(file:dark.tif),sobl"); err == nil || len(reads) > 0 {
		t.Errorf("a chain with a mistake gave %v and read %v", err, reads)
	}
}

func TestAnUnreadableFileIsNoSyntaxError(t *testing.T) {
	for _, c := range []struct {
		chain  string
		option pipeline.ParseOption
		want   error
	}{
		{"conv:file=w", pipeline.WithFileReader(func(string) ([]byte, error) { return nil, fs.ErrPermission }), fs.ErrPermission},
		{"sub(file:a)", pipeline.WithImageReader(func(string) (*image.Gray, error) { return nil, fs.ErrNotExist }), fs.ErrNotExist},
		{"sub(file:a)", pipeline.WithImageReader(func(string) (*image.Gray, error) { return nil, nil }), imageops.ErrShape},
	} {
		_, err := pipeline.Parse(c.chain, c.option)
		if _, isSyntax := errors.AsType[*pipeline.SyntaxError](err); isSyntax || !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", c.chain, err, c.want)
		}
	}
}

func parseWeights(content string) (*pipeline.Pipeline, error) {
	return pipeline.Parse("conv:file=w.txt", pipeline.WithFileReader(func(string) ([]byte, error) { return []byte(content), nil }))
}

func TestFilesOfWeights(t *testing.T) {
	const plain = "1 2 3\n4 0.5 6\n-7 8 9\n"
	inUTF16 := func(order binary.ByteOrder) string {
		return string(must(binary.Append(nil, order, utf16.Encode([]rune("\ufeff"+plain))))(t))
	}
	in := noise(shapeOf(5, 4, 1, f32), 1)
	want := onHost(t, chainOf(t, "conv:1 2 3/4 0.5 6/-7 8 9"), in)
	for _, content := range []string{
		plain, "\ufeff" + plain, inUTF16(binary.LittleEndian), inUTF16(binary.BigEndian),
		strings.ReplaceAll(plain, "\n", "\r\n"), strings.ReplaceAll(plain, "\n", "\r"), strings.ReplaceAll(plain, " ", "\t"),
		"# a title, with a comma\n\n 1  2 3 # top\n4 1/2 6\n\n-7e0 +8 9.",
		"1, 2, 3,\n4,0.5,6\n\"-7\",\"8\",\"9\"", "1;2;3\n4;0.5;6;\n-7; 8; 9",
		"Gauss sigma 1\n" + plain, "Sch\xe4rfen\nlinks;Mitte;rechts\n1;2;3\n4;0,5;6\n-7;8;9", "1 2 3\n4 0,5 6\n-7 8 9",
		",0,1,2\n0,1,2,3\n1,4,0.5,6\n2,-7,8,9\n",
	} {
		if p, err := parseWeights(content); err != nil || !slices.Equal(onHost(t, p, in).Pix, want.Pix) {
			t.Errorf("%q gives other weights, or %v", content, err)
		}
	}
	for content, want := range map[string]string{
		"":                         "no numbers",
		"# nothing\n":              "no numbers",
		"1\t\t2\t\t1":              "row 1, column 2: the cell is empty",
		"1,2,3\n,,\n4,5,6\n7,8,9":  "row 2, column 1: the cell is empty",
		"1;1.234;1":                "add a 0 to its decimals",
		"1 1/0 1":                  "row 1, column 2",
		"1 2 3\n4 5\n6 7 8":        "row 2, column 3",
		"1,,3":                     "row 1, column 2",
		"1 nan 3":                  "row 1, column 2",
		"\x89PNG\r\n":              "no numbers",
		strings.Repeat("1\n", 53):  "limit of 51 × 51",
		strings.Repeat(" ", 2<<20): "limit of 1048576 bytes",
	} {
		if _, err := parseWeights(content); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "w.txt") {
			t.Errorf("%.30q: got %v, want the file's name and %q", content, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for chain := range goodChains {
		f.Add(chain)
	}
	for _, c := range mistakes {
		if len(c[0]) < 200 {
			f.Add(unmark.Replace(c[0]))
		}
	}
	f.Add("threshold:5counts,rotate:9:fill=red,sub(this,rotate:fill=2counts),max(file:1x8:units=counts)")
	f.Fuzz(func(t *testing.T, chain string) {
		p, _, err := parseWithFiles(chain)
		if err != nil {
			e, ok := errors.AsType[*pipeline.SyntaxError](err)
			switch {
			case !ok:
				t.Fatalf("%v is not a SyntaxError", err)
			case e.Offset < 0 || e.Length < 0 || e.Offset+e.Length > len(chain):
				t.Fatalf("%d bytes at %d are not within the chain", e.Length, e.Offset)
			case utf8.ValidString(chain) && !utf8.ValidString(chain[e.Offset:e.Offset+e.Length]):
				t.Fatalf("%d bytes at %d cut a character", e.Length, e.Offset)
			case strings.Contains(e.Error(), "\n") || strings.Count(e.Pointer(), "\n") != 1:
				t.Fatalf("wrong number of lines in %q or %q", e, e.Pointer())
			}
			return
		}
		again, _, err := parseWithFiles(p.String())
		if err != nil || again.String() != p.String() {
			t.Fatalf("%q is read back as %v, %v", p, again, err)
		}
		shape, err := p.Output(shapeOf(4, 3, 4, u8))
		if sameShape, _ := again.Output(shapeOf(4, 3, 4, u8)); shape != sameShape || err != nil && !errors.Is(err, imageops.ErrShape) && !errors.Is(err, imageops.ErrRange) {
			t.Fatalf("the output is %v, %v, and read back %v", shape, err, sameShape)
		}
	})
}
