package imageio_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"os/exec"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// references asks testdata/reference.py what libvips, Pillow and others make of files.
type references struct {
	questions io.Writer
	answers   *json.Decoder
}

// startReferences skips the test unless the full run was asked for, and some Python has the libraries.
func startReferences(t *testing.T) *references {
	if !cltest.Full() {
		t.Skip("set CLKIT_TEST_FULL=1 to compare with other libraries")
	}
	const probe = "import ctypes.util, cv2, numpy, PIL, tifffile; assert ctypes.util.find_library('vips')"
	pythons := []string{"python3", "/usr/bin/python3"}
	found := slices.IndexFunc(pythons, func(python string) bool { return exec.Command(python, "-c", probe).Run() == nil })
	if found < 0 {
		t.Skip("no python3 with libvips, Pillow, NumPy, tifffile and OpenCV")
	}
	var complaints bytes.Buffer
	script := exec.Command(pythons[found], "testdata/reference.py")
	script.Stderr = &complaints
	questions, err := script.StdinPipe()
	codectest.Must(t, err)
	answers, err := script.StdoutPipe()
	codectest.Must(t, err)
	codectest.Must(t, script.Start())
	t.Cleanup(func() {
		_ = questions.Close()
		if err := script.Wait(); err != nil {
			t.Errorf("reference.py: %v\n%s", err, &complaints)
		}
	})
	return &references{questions, json.NewDecoder(answers)}
}

// agree fails the test unless some library reads this page of the file as img, to within so many levels.
func (r *references) agree(t *testing.T, path string, page int, img *imageops.Image, levels float64) {
	t.Helper()
	codectest.Must(t, json.NewEncoder(r.questions).Encode(struct {
		Path, Type  string
		Page, Bytes int
		Shape       [3]int
		Levels      float64
	}{path, map[int]string{1: "u1", 2: "u2", 4: "f4"}[img.Depth.Size()], page, len(img.Pix), [3]int{img.Height, img.Width, img.Channels}, levels}))
	_, err := r.questions.Write(img.Pix)
	codectest.Must(t, err)
	var differences map[string]float64
	codectest.Must(t, r.answers.Decode(&differences))
	if len(differences) == 0 {
		t.Errorf("page %d: no library reads it as %v", page, img.Shape)
	} else if slices.Min(slices.Collect(maps.Values(differences))) > levels {
		t.Errorf("page %d, %v: the largest differences are %v, want at most %v from one", page, img.Shape, differences, levels)
	}
}
