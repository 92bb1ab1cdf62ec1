package nd

import (
	"errors"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/expr"
)

func TestReusedValueIsStored(t *testing.T) {
	f := fusedForm{t.Context(), On(nil)}
	x := From(f.on, make([]float32, 8))
	for step := range 30 {
		x = x.Add(1).Sqrt()
		sum := x.Sum()
		if text, _ := Explain(f.ctx, sum); strings.Count(text, "sqrt") > 2 {
			t.Fatalf("step %d computes\n%s", step, text)
		}
		computed(t, f, sum)
	}
}

func TestLongLoopIsBounded(t *testing.T) {
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		t.Fatal(err)
	}
	defer dev.Close()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	f := fusedForm{t.Context(), On(dev.Queue())}
	x := From(f.on, make([]float32, 1000))
	for step := range 100_000 {
		x = x.Add(step % 3)
	}
	if got := computed(t, f, x)[999]; got != 99_999 {
		t.Errorf("the result is %v", got)
	}
	if s := dev.Stats(); s.Builds > 3 || s.Allocations > 300 {
		t.Errorf("the loop took %d programs and %d buffers", s.Builds, s.Allocations)
	}

	// Under a budget, garbage that nobody collected would make an allocation wait for ever.
	if err := dev.SetBudget(4 << 20); err != nil {
		t.Fatal(err)
	}
	for range 50 {
		if err := From(f.on, make([]float32, 1<<18)).Err(); err != nil {
			t.Fatal(err)
		}
	}
	half := From(f.on, make([]float32, 1<<19+1))
	if err := half.Add(From(f.on, make([]float32, 1<<19+1))).Err(); !errors.Is(err, cl.ErrOutOfMemory) {
		t.Errorf("arrays past the budget give the error %v", err)
	}
}

// The bodies' lengths do not divide that of a stretch. Explain lists what is left of one after each
// turn, so the lists are as many as a stretch has turns only if all stretches are alike.
func TestStretchesOfALoopAreAlike(t *testing.T) {
	f := fusedForm{t.Context(), On(nil)}
	for _, extra := range []int{3, 7, 9} {
		for _, readEvery := range []int{1000, 50} {
			x, left := From(f.on, make([]float32, 8)), map[string]bool{}
			for turn := range 600 {
				x = x.Mul(0.5).Add(turn)
				for _, op := range []expr.Op{expr.Sin, expr.Abs, expr.Sqrt, expr.Neg, expr.Exp, expr.Tanh, expr.Cos, expr.Round, expr.Ceil}[:extra] {
					x = x.unary(op)
				}
				if text, _ := Explain(f.ctx, x); turn >= 100 {
					left[text] = true
				}
				if turn%readEvery == 0 {
					computed(t, f, x.Sum())
				}
			}
			if turns := 80/(4+extra) + 1; len(left) > turns && readEvery > 600 || len(left) > 2*turns {
				t.Errorf("a body of %d operations, read every %d turns, leaves %d kinds of work", 4+extra, readEvery, len(left))
			}
		}
	}
}

func TestSavedSummariesKeepNoLargeArrays(t *testing.T) {
	const steps, side = 300, 1 << 15
	f := fusedForm{t.Context(), On(nil)}
	live := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	for name, summary := range map[string]func(x Array[float32]) Array[float32]{
		"a reduction": func(x Array[float32]) Array[float32] { return x.Square().Mean().Sqrt() },
		"a call":      func(x Array[float32]) Array[float32] { top, _ := x.TopK(1); return top },
		"an element":  func(x Array[float32]) Array[float32] { return x.At(7).Abs() },
	} {
		x, before := From(f.on, make([]float32, side)), live()
		var history []Array[float32]
		for range steps {
			x = x.Add(2).Sub(1)
			history = append(history, summary(x))
		}
		if arrays := (live() - before) / (4 * side); arrays > 40 {
			t.Errorf("%s of each step keeps %d arrays", name, arrays)
		}
		for step, a := range history {
			if got := computed(t, f, a)[0]; got != float32(step+1) {
				t.Fatalf("%s of step %d is %v", name, step, got)
			}
		}
	}
}

// Each goroutine's summaries are computed by whichever makes one too many.
func TestGoroutinesLoopOnOneArray(t *testing.T) {
	f := fusedForm{t.Context(), On(nil)}
	start := From(f.on, make([]float32, 1<<12)).Add(1).Abs()
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			x, history := start, []Array[float32]{}
			for range 100 {
				x = x.Add(start)
				history = append(history, x.Max())
			}
			for step, a := range history {
				if got, err := a.Item(f.ctx); got != float32(step+2) || err != nil {
					t.Errorf("step %d gave %v and %v", step, got, err)
				}
			}
		})
	}
	all.Wait()
}
