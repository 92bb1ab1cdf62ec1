package cli

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/internal/testing/testenv"
)

// filterStream runs clkit filter on a pipe.
func filterStream(line string, stdin []byte) (status int, stdout []byte, stderr string) {
	var out, said bytes.Buffer
	status = Main(strings.Fields("filter "+line), bytes.NewBuffer(stdin), &out, &said)
	return status, out.Bytes(), said.String()
}

func inverted(samples []byte) []byte {
	result := slices.Clone(samples)
	for i := range result {
		result[i] ^= 0xff
	}
	return result
}

// film is 40 frames of 8×4 RGB, and more than are ever under way.
var film = codectest.Noise(imageops.Shape{Width: 8, Height: 4 * 40, Channels: 3, Depth: imageops.Uint8}).Pix

func TestRawFramesKeepTheirOrder(t *testing.T) {
	cltest.Device(t)
	for _, flags := range []string{"--raw 8x4:rgb8", "--raw 8x4:rgb24 --device host --verify", "--raw 8x2:rgb16 --device host", "--raw 4x3:rgba16 --alpha no --device host"} {
		if status, got, said := filterStream("- - --chain invert "+flags, film); status != 0 || !bytes.Equal(got, inverted(film)) {
			t.Errorf("%s: status %d and %d bytes: %s", flags, status, len(got), said)
		}
	}
	for line, want := range map[string]string{
		"--raw 2x1:gray8 --chain normalize":  "\x00\xff\x00\xff",
		"--raw 1x1:graya8 --chain invert":    "\xfe\x02\xfc\x09",
		"--raw 2x1:gray8 --depth 16":         "\x01\x01\x02\x02\x03\x03\x09\x09",
		"--raw 2x1:gray8 --format pgm":       "P5\n2 1\n255\n\x01\x02P5\n2 1\n255\n\x03\x09",
		"--raw 2x1:gray8 --chain rotate:180": "\x02\x01\x09\x03",

		"--raw 2x1:gray8 --format pgm --project max": "P5\n2 1\n255\n\x03\x09",
	} {
		if _, got, said := filterStream("- - --device host "+line, []byte{1, 2, 3, 9}); string(got) != want {
			t.Errorf("%s: got %q, want %q: %s", line, got, want, said)
		}
	}
}

func TestAStreamThatEndsInsideAFrame(t *testing.T) {
	t.Chdir(t.TempDir())
	const flags, frame = " --device host --chain invert --raw 8x4:rgb8", 8 * 4 * 3
	for _, length := range []int{0, 5, frame + 1, len(film) - 1} {
		status, got, said := filterStream("- -"+flags, film[:length])
		if status != 1 || !bytes.Equal(got, inverted(film[:length/frame*frame])) || !strings.Contains(said, "of the 96 bytes") {
			t.Errorf("%d bytes: status %d and %d bytes: %s", length, status, len(got), said)
		}
		for _, name := range []string{"out.raw", "out.png", "out.tif"} {
			codectest.Must(t, os.WriteFile(name, []byte("before"), 0o666))
			status, _, said := filterStream("- "+name+flags, film[:length])
			if after, _ := os.ReadFile(name); status != 1 || string(after) != "before" || length > 0 && !strings.Contains(said, "of the 96 bytes") {
				t.Errorf("%d bytes to %s: status %d: %s", length, name, status, said)
			}
		}
	}
	pictures := bytes.Repeat(ramp[uint8](t, imageio.PNM, 6, 17), 30)
	if status, got, said := filterStream("- -", pictures[:len(pictures)-1]); status != 1 || len(tops(t, got)) != 29 || !strings.Contains(said, "frame 30") {
		t.Errorf("PNM: status %d: %s", status, said)
	}
}

func TestWrongCallsWithRawFrames(t *testing.T) {
	for line, want := range map[string]string{
		"- - --raw 8x4":                     "WxH:TYPE",
		"- - --raw 8x4:yuv420p":             "WxH:TYPE",
		"- - --raw 0x4:rgb8":                "WxH:TYPE",
		"- - --format raw":                  "goes with --raw",
		"- - --raw 8x4:rgb8 --project max":  "name a --format",
		"- - --raw 8x4:rgb8 --levels stack": "on its own",
		"- out.mp4 --raw 8x4:rgb8":          `".mp4"`,
	} {
		if status, _, said := filterStream(line, film); status != 2 || !strings.Contains(said, want) {
			t.Errorf("%s: status %d: %s", line, status, said)
		}
	}
	if status, _, said := filterStream("- - --raw 50000x50000:rgb8", film); status != 1 || !strings.Contains(said, "--max-pixels") {
		t.Errorf("past the limit: status %d: %s", status, said)
	}
}

// Each frame comes out before the next goes in, and the input is read only a few frames ahead of the output.
func TestRawFramesFlow(t *testing.T) {
	stdin, feed := io.Pipe()
	results, stdout := io.Pipe()
	defer time.AfterFunc(30*time.Second, func() { _ = results.CloseWithError(errors.New("no frame has come")) }).Stop()
	status := make(chan int)
	go func() {
		status <- Main(strings.Fields("filter - - --device host --chain invert --raw 1x1:gray8"), stdin, stdout, io.Discard)
	}()
	const inStep, all, ahead = 6, 200, 4
	var fed atomic.Int64
	feedUpTo := func(count int64) {
		for fed.Load() < count {
			_, _ = feed.Write([]byte{byte(fed.Add(1))}) // a failure shows in the frames
		}
	}
	for i := int64(1); i <= all; i++ {
		if i <= inStep {
			feedUpTo(i)
		} else if i == inStep+1 {
			go feedUpTo(all)
		}
		got := []byte{0}
		if _, err := io.ReadFull(results, got); err != nil || got[0] != ^byte(i) || fed.Load() > i+ahead+1 {
			t.Fatalf("frame %d is %d, when %d are fed: %v", i, got[0], fed.Load(), err)
		}
	}
	if _ = feed.Close(); <-status != 0 {
		t.Error("the command failed")
	}
}

func TestTheGuidesRecipesForVideo(t *testing.T) {
	for _, program := range []string{"ffmpeg", "bash"} {
		if _, err := exec.LookPath(program); err != nil {
			testenv.MissingPeer(t, err)
		}
	}
	folder := t.TempDir()
	shell := func(line string) []byte {
		var said strings.Builder
		command := exec.Command("bash", "-o", "pipefail", "-c", line)
		command.Dir, command.Env, command.Stderr = folder, append(os.Environ(), "CLKIT_DEVICE=host"), &said
		out, err := command.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s", line, err, &said)
		}
		return out
	}
	const frames, size = 12, 64 * 48
	shell("ffmpeg -f lavfi -i testsrc=size=64x48:rate=25 -frames 12 -pix_fmt yuv420p in.mp4")
	for line := range strings.Lines(readText(t, "docs/guide/video.md")) {
		if strings.HasPrefix(line, "ffmpeg ") {
			shell(strings.ReplaceAll(line, "1920x1080", "64x48"))
		}
	}
	for _, name := range []string{"clean.mp4", "edges.mp4", "sharp.mp4"} {
		if got := shell("ffmpeg -i " + name + " -f rawvideo -pix_fmt gray -"); len(got) != frames*size {
			t.Errorf("%s has %d bytes of %d frames", name, len(got), frames)
		}
	}
	video, brightest := shell("ffmpeg -i in.mp4 -f rawvideo -pix_fmt rgb24 -"), make([]byte, 3*size)
	for i, v := range video {
		brightest[i%len(brightest)] = max(brightest[i%len(brightest)], v)
	}
	if trails, err := imageio.Load(t.Context(), filepath.Join(folder, "trails.png")); err != nil || !bytes.Equal(trails.Pix, brightest) {
		t.Errorf("the projection is wrong: %v", err)
	}
	for _, codec := range []string{"png", "ppm"} {
		got := shell("ffmpeg -i in.mp4 -f image2pipe -pix_fmt rgb24 -c:v " + codec + " - | clkit filter - - --chain invert | ffmpeg -f image2pipe -i - -f rawvideo -")
		if !bytes.Equal(got, inverted(video)) {
			t.Errorf("%s: ffmpeg reads other frames", codec)
		}
	}
}
