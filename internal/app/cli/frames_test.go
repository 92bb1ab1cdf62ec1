package cli

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

// ramp returns a file with a grey row from 0 to top, and then black up to the width.
func ramp[T uint8 | uint16](t *testing.T, format imageio.Format, width int, top T) []byte {
	samples := make([]T, width)
	samples[1] = top
	img, err := imageops.FromSamples(samples, width, 1, 1)
	codectest.Must(t, err)
	var file bytes.Buffer
	codectest.Must(t, imageio.Encode(t.Context(), &file, img, format))
	return file.Bytes()
}

// tops returns the top level of each page of a file of ramps.
func tops(t *testing.T, file []byte) (levels []int) {
	stack, err := imageio.NewReader(bytes.NewReader(file))
	codectest.Must(t, err)
	for i := range stack.Pages() {
		page, err := stack.Page(i)
		codectest.Must(t, err)
		img, err := page.Decode(t.Context())
		codectest.Must(t, err)
		if samples, err := imageops.Samples[uint16](img); err == nil {
			levels = append(levels, int(samples[1]))
		} else {
			levels = append(levels, int(img.Pix[img.Channels]))
		}
	}
	return levels
}

func TestFramesAreAllFiltered(t *testing.T) {
	film := func(format imageio.Format, lastWidth int) []byte {
		return slices.Concat(ramp[uint8](t, format, 6, 17), ramp[uint8](t, format, 6, 51), ramp[uint8](t, format, lastWidth, 85))
	}
	png, pnm, uneven := film(imageio.PNG, 6), film(imageio.PNM, 6), film(imageio.PNG, 9)
	shared, own := []int{51, 153, 255}, []int{255, 255, 255}
	for _, test := range []struct {
		line  string // IN is "-" for a pipe, and otherwise "in"
		input []byte
		want  []int
		fails string
	}{
		{"in out.png", png, shared, ""},
		{"in out.png", uneven, shared, ""},
		{"in out.tif", uneven, shared, ""},
		{"in out.png", slices.Concat(ramp[uint8](t, imageio.PNG, 6, 17), ramp[uint16](t, imageio.PNG, 6, 17*257)), []int{255, 65535}, ""},
		{"in out.npy", png, shared, ""},
		{"in -", film(imageio.NPY, 6), shared, ""},
		{"in out.bmp", film(imageio.BMP, 6), shared, ""},
		{"- -", pnm, shared, ""},
		{"- - --levels stack", png, shared, ""},
		{"- -", uneven, own, ""},
		{"- out.png", png, own, ""},
		{"- out.tif", uneven, own, ""},
		{"- out.npy", png, own, ""},
		{"- - --stream", pnm, own, ""},
		{"- - --stream", film(imageio.NPY, 9), own, ""},
		{"in out.pgm --stream", png, own, ""},
		{"in out.tif --stream", png, own, ""},
		{"in out.png --project mean", png, []int{153}, ""},
		{"- out.png --project mean", png, []int{255}, ""},
		{"in out.gif", png, nil, "written with one picture"},
		{"- out.gif", png, nil, "written with one picture"},
		{"- out.png --steps s", png, nil, "--steps is for one picture"},
		{"in out.npy", uneven, nil, "page 3 is 9×1"},
		{"in out.png", png[:len(png)-20], nil, "frame 3: corrupt image: the file is truncated"},
		{"- out.png", png[:len(png)-20], nil, "frame 3: corrupt image: the file is truncated"},
		{"- - --stream --levels stack", png, nil, "does not go with"},
	} {
		t.Run(test.line, func(t *testing.T) {
			t.Chdir(t.TempDir())
			codectest.Must(t, os.WriteFile("in", test.input, 0o666))
			var stdout, stderr bytes.Buffer
			args := strings.Fields("filter " + test.line + " --device host --chain normalize")
			status := Main(args, bytes.NewBuffer(test.input), &stdout, &stderr)
			if written, _ := filepath.Glob("out*"); test.fails != "" {
				if status == 0 || !strings.Contains(stderr.String(), test.fails) || written != nil {
					t.Errorf("status %d with %v and %q, want %q", status, written, &stderr, test.fails)
				}
				return
			}
			if status != 0 {
				t.Fatal(&stderr)
			}
			file, _ := os.ReadFile(args[2])
			if got := tops(t, append(file, stdout.Bytes()...)); !slices.Equal(got, test.want) {
				t.Errorf("got the levels %v, want %v", got, test.want)
			}
		})
	}
}

func TestAPipeKeepsThePAMsAlpha(t *testing.T) {
	const frame = "P7\nWIDTH 1\nHEIGHT 1\nDEPTH 2\nMAXVAL 255\nTUPLTYPE GRAYSCALE_ALPHA\nENDHDR\nab"
	var stdout bytes.Buffer
	Main(strings.Fields("filter - - --device host --chain gain:1"), bytes.NewBufferString(frame+frame), &stdout, io.Discard)
	if stdout.String() != frame+frame {
		t.Errorf("got %q", &stdout)
	}
}

func TestAFrameComesOutBeforeTheNextGoesIn(t *testing.T) {
	for format, flag := range map[imageio.Format]string{imageio.PNG: "", imageio.JPEG: "", imageio.PNM: "", imageio.BMP: "--stream"} {
		stdin, feed := io.Pipe()
		results, stdout := io.Pipe()
		watchdog := time.AfterFunc(30*time.Second, func() { _ = results.CloseWithError(errors.New("no frame has come")) })
		t.Cleanup(func() { watchdog.Stop() })
		status := make(chan int)
		go func() {
			code := Main(strings.Fields("filter - - --device host --chain invert "+flag), stdin, stdout, io.Discard)
			_ = stdout.Close()
			status <- code
		}()
		width := 20
		send := func() { _, _ = feed.Write(ramp[uint8](t, format, width, 9)) } // a failure shows in the frames
		go send()
		for frame, err := range imageio.Frames(results) {
			if err != nil || frame.Shape().Width != width {
				t.Fatalf("%v, the frame of width %d: %v", format, width, err)
			}
			if _, err := frame.Decode(t.Context()); err != nil {
				t.Fatal(err)
			}
			if width++; width < 23 {
				go send()
			} else {
				_ = feed.Close()
			}
		}
		if code := <-status; code != 0 || width != 23 {
			t.Errorf("%v: status %d after %d frames", format, code, width-20)
		}
	}
}
