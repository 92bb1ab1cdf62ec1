package imageio_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"slices"
	"sync"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/testing/testenv"
)

const referenceScript = "testdata/reference.py"

// references asks the script what libvips, Pillow and others make of files.
type references struct {
	questions io.Writer
	answers   *json.Decoder
}

// findPython returns a Python that has the libraries. Debian's packages serve only
// Debian's own, which need not be the first on the PATH.
var findPython = sync.OnceValues(func() (string, error) {
	var failures error
	for _, python := range []string{"python3", "/usr/bin/python3"} {
		// With no questions, the script loads its libraries and ends.
		said, err := exec.Command(python, referenceScript).CombinedOutput()
		if err == nil {
			return python, nil
		}
		failures = errors.Join(failures, fmt.Errorf("%s: %w\n%s", python, err, said))
	}
	return "", fmt.Errorf("no Python has libvips, Pillow, NumPy, tifffile and OpenCV\n%w", failures)
})

func startReferences(t *testing.T) *references {
	python, err := findPython()
	if err != nil {
		testenv.MissingPeer(t, err)
	}
	var complaints bytes.Buffer
	script := exec.Command(python, referenceScript)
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
	}{path, dtype.ForImages[img.Depth].NPY(), page, len(img.Pix), [3]int{img.Height, img.Width, img.Channels}, levels}))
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
