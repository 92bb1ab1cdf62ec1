package judge

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/testing/testenv"
	"github.com/clkit-go/clkit/pipeline"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A judge is the process of a script in testdata.
type judge struct {
	questions io.Writer
	answers   *json.Decoder
	greeting  string // its first line
}

func startJudge(t *testing.T, name string) *judge {
	var complaints bytes.Buffer
	// Debian's packages serve only Debian's Python, which need not be the first on the PATH.
	script := exec.Command("/usr/bin/python3", "testdata/"+name)
	script.Stderr, script.Env = &complaints, append(os.Environ(), "OPENBLAS_NUM_THREADS=1")
	questions, err := script.StdinPipe()
	must(t, err)
	answers, err := script.StdoutPipe()
	must(t, err)
	if err := script.Start(); err != nil {
		testenv.MissingPeer(t, err)
	}
	j := &judge{questions: questions, answers: json.NewDecoder(answers)}
	if j.answers.Decode(&j.greeting) != nil {
		err := script.Wait()
		testenv.MissingPeer(t, fmt.Errorf("%w\n%s", err, &complaints))
	}
	t.Cleanup(func() {
		_ = questions.Close()
		if err := script.Wait(); err != nil {
			t.Errorf("%s: %v\n%s", name, err, &complaints)
		}
	})
	return j
}

// An array is what NumPy needs to read some samples.
type array struct {
	Type  string
	Shape []int
	data  []byte
}

func arrayOf(img *imageops.Image) array {
	a := array{dtype.ForImages[img.Depth].NPY(), []int{img.Slices, img.Height, img.Width}, img.Pix}
	if !img.IsVolume() {
		a.Shape = a.Shape[1:]
	}
	return a
}

// tableOf has the columns of the rule "table".
func tableOf(objects *pipeline.Objects) array {
	var cells []float64
	for o := range objects.All() {
		for _, n := range []int{int(o.Label), o.Pixels, o.Min[2], o.Min[1], o.Min[0], o.Max[2], o.Max[1], o.Max[0]} {
			cells = append(cells, float64(n))
		}
		v := o.Intensities[0]
		cells = append(cells, o.Centroid[2], o.Centroid[1], o.Centroid[0], o.Major, o.Minor, v.Mean, v.Std, v.Min, v.Max, v.Sum)
	}
	return array{"float64", []int{objects.Len(), 18}, dtype.Bytes(cells)}
}

// ask returns what a rule finds wrong with a result for the inputs, or "".
func (j *judge) ask(t *testing.T, rule string, got array, inputs ...*imageops.Image) string {
	t.Helper()
	arrays := []array{got}
	for _, img := range inputs {
		arrays = append(arrays, arrayOf(img))
	}
	return j.send(t, map[string]any{"Rule": rule, "Spacing": cmp.Or(inputs[0].Spacing, 1)}, arrays)
}

// send puts a question and its arrays, and returns the answer.
func (j *judge) send(t *testing.T, question map[string]any, arrays []array) (fault string) {
	t.Helper()
	question["Arrays"] = arrays
	must(t, json.NewEncoder(j.questions).Encode(question))
	for _, a := range arrays {
		_, err := j.questions.Write(a.data)
		must(t, err)
	}
	must(t, j.answers.Decode(&fault))
	return fault
}

func (j *judge) agree(t *testing.T, rule string, got array, inputs ...*imageops.Image) {
	t.Helper()
	if fault := j.ask(t, rule, got, inputs...); fault != "" {
		t.Errorf("%s on %v: %s", rule, inputs[0], fault)
	}
}
