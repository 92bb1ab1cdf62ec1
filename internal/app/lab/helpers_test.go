package lab

import (
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// doubling returns a lab with one experiment, on the kernels in testdata.
func doubling(experiment func(*Session)) Lab {
	return Lab{
		Name: "double", Sources: os.DirFS("testdata"), Files: []string{"double.cl"},
		Experiments: []Experiment{{Name: "only", Run: experiment}},
		Starter:     &Starter{Kernel: "right", With: []string{"FACTOR", "twice"}, Contract: "dst[i] = 2 × src[i].", Items: "n", Group: Size{8}},
	}
}

// doubler is the problem dst = 2 × src.
type doubler struct {
	*Problem
	dst, src *Array[float32]
}

func newDoubler(s *Session, n int) doubler {
	p := s.Problem(Work{Bytes: 8 * n, Flops: n})
	src, want := make([]float32, n), make([]float32, n)
	p.Go(func() {
		for i := range src {
			src[i], want[i] = float32(i), float32(2*i)
		}
	})
	return doubler{p, Output(p, "dst", want), Input(p, src)}
}

func (p doubler) variant(kernel string, more ...any) Variant {
	n := p.dst.Len()
	return Variant{Name: kernel, Kernel: kernel, Items: Size{n}, Group: Size{8}, Args: append(Args{p.dst, p.src, n}, more...)}
}

// tinyRunner is shared, so that the ceilings are measured once.
func tinyRunner(t *testing.T) *Runner {
	t.Helper()
	shared.once.Do(func() { shared.runner = &Runner{Device: cltest.Device(t), Scale: Tiny} })
	return shared.runner
}

var shared struct {
	once   sync.Once
	runner *Runner
}

func outcomeOf(t *testing.T, experiment func(*Session)) *Outcome {
	t.Helper()
	result, err := tinyRunner(t).Run(t.Context(), doubling(experiment), nil)
	if err != nil {
		t.Fatal(err)
	}
	return result.Outcomes[0]
}

// requireLines requires as many texts as parts, each with its part in it.
func requireLines(t *testing.T, texts []string, parts ...string) {
	t.Helper()
	if len(texts) != len(parts) {
		t.Fatalf("got %q, want one each with %q", texts, parts)
	}
	for i, part := range parts {
		if !strings.Contains(texts[i], part) {
			t.Errorf("%q lacks %q", texts[i], part)
		}
	}
}
