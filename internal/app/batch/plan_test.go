package batch

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// tree makes files in a new working folder. "name" holds what its extension
// says, "name=png" a PNG, and "name->target" is a link.
func tree(t *testing.T, entries ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	var asPNG, asJPEG bytes.Buffer
	picture := image.NewGray(image.Rect(0, 0, 2, 2))
	if err := errors.Join(png.Encode(&asPNG, picture), jpeg.Encode(&asJPEG, picture, nil)); err != nil {
		t.Fatal(err)
	}
	contents := map[string][]byte{"png": asPNG.Bytes(), "jpg": asJPEG.Bytes(), "jpeg": asJPEG.Bytes(), "txt": []byte("BMW parts")}
	for _, entry := range entries {
		name, target, isLink := strings.Cut(entry, "->")
		name, kind, hasKind := strings.Cut(name, "=")
		if !hasKind {
			kind = strings.ToLower(strings.TrimPrefix(filepath.Ext(name), "."))
		}
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if isLink {
			if err := os.Symlink(target, name); err != nil {
				t.Skip("no symbolic links here:", err)
			}
		} else if err := os.WriteFile(name, contents[kind], 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// describe writes a plan as "in>out in>out +other files/other folders".
func describe(plan Plan) string {
	var text string
	for _, file := range plan.Files {
		text += filepath.ToSlash(file.In + ">" + file.Out)
		if file.Skip {
			text += "(skip)"
		}
		if file.Err != nil {
			text += "(bad)"
		}
		text += " "
	}
	return fmt.Sprintf("%s+%d/%d", text, plan.OtherFiles, plan.OtherFolders)
}

func TestPlan(t *testing.T) {
	for name, test := range map[string]struct {
		files, inputs string // separated by spaces
		request       Request
		want          string
	}{
		"a folder": {
			files: "d/b.JPEG d/a.png d/.hidden.png d/._a.png d/notes.txt d/sub/c.png", inputs: "d/",
			want: "d/a.png>o/a.png d/b.JPEG>o/b.JPEG +1/1",
		},
		"formats by content": {
			files: "d/a.jpg=png d/scan.001=jpg d/scan.002=jpg d/empty.tif d/phone.heic", inputs: "d",
			want: "d/a.jpg>o/a.png d/empty.tif>o/empty.tif d/phone.heic>o/phone.png d/scan.001>o/scan.001.jpg d/scan.002>o/scan.002.jpg +0/0",
		},
		"another format": {
			files: "a.ome.tif b.png", inputs: "b.png a.ome.tif", request: Request{Extension: ".pgm"},
			want: "a.ome.tif>o/a.ome.pgm b.png>o/b.pgm +0/0",
		},
		"named files are never passed over": {
			files: ".a.png b.txt", inputs: ".a.png b.txt absent.png",
			want: ".a.png>o/.a.png absent.png>o/absent.png(bad) b.txt>o/b.txt.png +0/0",
		},
		"a tree around the output": {
			files: "a.png s/t/a.png .git/a.png o/old.png", inputs: ".", request: Request{Recursive: true},
			want: "./a.png>o/a.png ./s/t/a.png>o/s/t/a.png +0/0",
		},
		"links": {
			files: "a.png d/link.png->../a.png d/loop->. d/up->.. d/gone.png->nothing", inputs: "d", request: Request{Recursive: true},
			want: "d/gone.png>o/gone.png(bad) d/link.png>o/link.png +0/2",
		},
		"patterns": {
			files: "d/a.png d/._a.png d/b.jpg e/c.png e/x.png .h/h.png o/old.png f.png", inputs: "*/[!x]*.png",
			want: "d/a.png>o/a.png e/c.png>o/c.png +0/0",
		},
		"a pattern of folders": {files: "d/a.png b.png", inputs: "*/", want: "d/a.png>o/a.png +0/0"},
		"brackets in real names": {
			files: "a[1].png a1.png t[2]/b.png t2/c.png", inputs: "a[1].png t[2]/*",
			want: "a[1].png>o/a[1].png t[2]/b.png>o/b.png +0/0",
		},
		"one file twice": {files: "d/a.png", inputs: "d d/a.png ./d/*", want: "d/a.png>o/a.png +0/0"},
		"existing outputs": {
			files: "a.png b.png o/a.png", inputs: "a.png b.png", request: Request{SkipExisting: true},
			want: "a.png>o/a.png(skip) b.png>o/b.png +0/0",
		},
		"an empty output": {
			files: "a.png o/a.png=nothing", inputs: "a.png", request: Request{SkipExisting: true}, want: "a.png>o/a.png +0/0",
		},
		"an empty shard": {files: "a.png", inputs: "a.png", request: Request{Shard: Shard{2, 2}}, want: "+0/0"},
	} {
		t.Run(name, func(t *testing.T) {
			tree(t, strings.Fields(test.files)...)
			test.request.Inputs, test.request.OutDir = strings.Fields(test.inputs), "o"
			plan, err := test.request.Plan(t.Context())
			if got := describe(plan); err != nil || got != test.want {
				t.Errorf("got  %s (%v)\nwant %s", got, err, test.want)
			}
		})
	}
}

func TestPlanErrors(t *testing.T) {
	for name, test := range map[string]struct {
		files, inputs string
		request       Request
		want          string
		refused       bool
	}{
		"one name":              {"d/a.png e/a.png", "d e", Request{}, "would get the same output", true},
		"one name by --format":  {"a.png a.jpg", ".", Request{Extension: ".tif"}, "a.tif", true},
		"one name by content":   {"a.png a.jpg=png", ".", Request{}, "would get the same output", true},
		"letter case":           {"d/a.png e/A.PNG", "d e", Request{}, "ignores case", true},
		"accents":               {"d/\u00e9.png e/e\u0301.png", "d e", Request{}, "accents", true},
		"in another shard":      {"d/a.png d/z.png e/z.png", "d e", Request{Shard: Shard{1, 5}}, "z.png", true},
		"its own input":         {"o/a.png", "o", Request{SkipExisting: true}, "would replace the input", true},
		"through a folder link": {"d/a.png o->d", "d", Request{}, "would replace the input", true},
		"another's input":       {"a.png b.png o/a.png->../b.png", ".", Request{Shard: Shard{2, 2}}, "b.png", true},
		"a second picture":      {"a.png o/a.png", "a.png", Request{AlsoRead: []string{"o/a.png"}}, "would replace the input", true},
		"two stars":             {"d/a.png", "**/*.png", Request{}, "--recursive", true},
		"a broken pattern":      {"a.png", "a[.png", Request{}, "well-formed", true},
		"no match":              {"a.png", "a.png *.jpg", Request{}, "no file matches *.jpg", false},
		"no images":             {"d/a.txt d/s/a.png", "d", Request{}, "no images in d; --recursive", false},
	} {
		t.Run(name, func(t *testing.T) {
			tree(t, strings.Fields(test.files)...)
			test.request.Inputs, test.request.OutDir = strings.Fields(test.inputs), "o"
			_, err := test.request.Plan(t.Context())
			if err == nil || !strings.Contains(err.Error(), test.want) || errors.As(err, new(RefusedError)) != test.refused {
				t.Errorf("got %#v, want %q, refused: %v", err, test.want, test.refused)
			}
		})
	}
}

func TestShardsAreTheSameEverywhere(t *testing.T) {
	// The folders sort one way on the first machine and the other way on the second,
	// where some outputs exist. The two named x.jpg differ only by content.
	tree(t, "1/p/a.png", "1/p/C.png", "1/p/x.jpg", "1/q/b.png", "1/q/s/a.png", "1/q/x.jpg=png", "1/q/y.png",
		"2/n/a.png", "2/n/C.png", "2/n/x.jpg", "2/m/b.png", "2/m/s/a.png", "2/m/x.jpg=png", "2/m/y.png", "2/o/a.png", "2/o/b.png")
	want := [][]string{{"a.png", "s/a.png", "y.png"}, {"b.png", "x.jpg"}, {"C.png", "x.png"}}
	for _, request := range []Request{{Inputs: []string{"1/p", "1/q"}, OutDir: "1/o"}, {Inputs: []string{"2/m", "2/n/*"}, OutDir: "2/o"}} {
		for i, want := range want {
			request.Recursive, request.SkipExisting, request.Shard = true, true, Shard{i + 1, 3}
			plan, err := request.Plan(t.Context())
			var got []string
			for _, file := range plan.Files {
				got = append(got, filepath.ToSlash(file.Out)[len("1/o/"):])
			}
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("%v, shard %v: got %v (%v), want %v", request.Inputs, request.Shard, got, err, want)
			}
		}
	}
}

func TestNamesInLatin1StayApart(t *testing.T) {
	if fold("caf\xe9") == fold("caf\xe8") || fold("CAF\xe9") != fold("caf\xe9") {
		t.Errorf("the names fold to %q, %q and %q", fold("caf\xe9"), fold("caf\xe8"), fold("CAF\xe9"))
	}
}

func TestParseShard(t *testing.T) {
	if got, err := ParseShard("08/10"); err != nil || got != (Shard{8, 10}) {
		t.Errorf("got %v and %v", got, err)
	}
	for _, text := range []string{"", "1", "0/4", "5/4", "1/0", "-1/-1", "1/2/3", "a/b"} {
		if _, err := ParseShard(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
