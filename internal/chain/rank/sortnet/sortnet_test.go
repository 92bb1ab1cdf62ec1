package sortnet

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

func (net *Network) run(inputs []int) []int {
	values := slices.Clone(inputs)
	for _, g := range net.Gates {
		if g.Larger {
			values = append(values, max(values[g.A], values[g.B]))
		} else {
			values = append(values, min(values[g.A], values[g.B]))
		}
	}
	out := make([]int, len(net.Outputs))
	for i, value := range net.Outputs {
		out[i] = values[value]
	}
	return out
}

// run returns the result of each window, given the rows one after another.
func (p *Plan) run(rows []int) (results []int) {
	lists := map[*Step][]int{}
	for _, s := range p.Steps {
		if s.A == nil {
			lists[s] = s.Network.run(rows[s.Top*p.Window.Width:][:p.Window.Width])
		} else {
			lists[s] = s.Network.run(slices.Concat(lists[s.A], lists[s.B]))
		}
	}
	for _, s := range p.Results {
		results = append(results, lists[s]...)
	}
	return results
}

func sorted(values []int) []int { return slices.Sorted(slices.Values(values)) }

func zerosThenOnes(n, ones int) []int {
	return append(make([]int, n-ones), slices.Repeat([]int{1}, ones)...)
}

// Minima and maxima commute with any threshold, so a network that is right for
// all inputs of zeros and ones is right for all inputs: the 0-1 principle.
func TestSortOnAllZerosAndOnes(t *testing.T) {
	for n := 1; n <= 15; n++ {
		for _, keep := range [][2]int{{0, n}, {0, 1}, {n - 1, n}, {n / 2, n/2 + 1}} {
			net, inputs := Sort(n, keep[0], keep[1]), make([]int, n)
			for pattern := range uint(1) << n {
				for i := range inputs {
					inputs[i] = int(pattern >> i & 1)
				}
				want := zerosThenOnes(n, bits.OnesCount(pattern))[keep[0]:keep[1]]
				if got := net.run(inputs); !slices.Equal(got, want) {
					t.Fatalf("places %v of %v: got %v, want %v", keep, inputs, got, want)
				}
			}
		}
	}
}

func TestMergeOnAllZerosAndOnes(t *testing.T) {
	check := func(m, n, from, to int) {
		net := Merge(m, n, from, to)
		for onesA := range m + 1 {
			for onesB := range n + 1 {
				inputs := append(zerosThenOnes(m, onesA), zerosThenOnes(n, onesB)...)
				if got, want := net.run(inputs), zerosThenOnes(m+n, onesA+onesB)[from:to]; !slices.Equal(got, want) {
					t.Fatalf("places %d to %d of %v and %v: got %v, want %v", from, to-1, inputs[:m], inputs[m:], got, want)
				}
			}
		}
	}
	for m := 1; m <= 7; m++ {
		for n := 1; n <= 7; n++ {
			for to := 1; to <= m+n; to++ {
				for from := range to {
					check(m, n, from, to)
				}
			}
		}
	}
	check(106, 60, 60, 106) // the largest merge of a 15 × 15 median
}

func checkPlan(t *testing.T, p *Plan, count int, rows []int) {
	t.Helper()
	w, want := p.Window, make([]int, count)
	for i := range want {
		want[i] = sorted(rows[i*w.Width:][:w.Width*w.Height])[w.Place]
	}
	if got := p.run(rows); !slices.Equal(got, want) {
		t.Fatalf("%+v on %v: got %v, want %v", w, rows, got, want)
	}
}

// With the rows' sort proved above, only the number of ones in each row matters.
func TestSmallPlansOnAllZerosAndOnes(t *testing.T) {
	for _, c := range []struct{ size, count int }{{3, 4}, {5, 2}} {
		p := NewPlan(Window{c.size, c.size, c.size * c.size / 2}, c.count)
		var fill func(rows []int)
		fill = func(rows []int) {
			if len(rows) == (c.count+c.size-1)*c.size {
				checkPlan(t, p, c.count, rows)
				return
			}
			for ones := range c.size + 1 {
				fill(slices.Concat(rows, zerosThenOnes(c.size, ones)))
			}
		}
		fill(nil)
	}
}

func TestPlansOnRandomRows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	windows := []Window{{51, 1, 0}, {1, 51, 50}, {1, 17, 0}}
	for size := 1; size <= 17; size += 2 {
		area := size * size
		windows = append(windows, Window{size, size, 0}, Window{size, size, area / 2}, Window{size, size, area - 1})
	}
	for _, w := range windows {
		for _, count := range []int{1, 3, 8, 13, 32} {
			p := NewPlan(w, count)
			for trial := range 12 {
				// Each row has a level of its own, or the median would always
				// come from the middle of every list.
				rows := make([]int, (count+w.Height-1)*w.Width)
				for row := range slices.Chunk(rows, w.Width) {
					level := random.IntN(1 + 500*(trial%4))
					for i := range row {
						row[i] = level + random.IntN(1000)
					}
				}
				checkPlan(t, p, count, rows)
			}
		}
	}
}

// A plan that stopped sharing work would still give the right results.
func TestPlansShareWork(t *testing.T) {
	for _, c := range []struct {
		window       Window
		count, gates int
	}{
		{Window{3, 3, 4}, 16, 18},
		{Window{5, 5, 12}, 16, 66},
		{Window{7, 7, 24}, 8, 163},
		{Window{15, 15, 112}, 32, 665},
		{Window{1, 51, 0}, 32, 6},
	} {
		if got := NewPlan(c.window, c.count).Gates(); got > c.gates*c.count {
			t.Errorf("%+v: %d gates for %d windows, want at most %d each", c.window, got, c.count, c.gates)
		}
	}
}

func TestAnExtremeTakesOneGateForEachOtherValue(t *testing.T) {
	for n := 1; n <= 51; n++ {
		if least, greatest := len(Sort(n, 0, 1).Gates), len(Sort(n, n-1, n).Gates); least != n-1 || greatest != n-1 {
			t.Errorf("of %d values, the least takes %d gates and the greatest %d", n, least, greatest)
		}
	}
}
