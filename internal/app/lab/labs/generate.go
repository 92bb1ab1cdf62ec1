package labs

import (
	"fmt"
	"slices"
	"sync"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

const generateGrain = 1 << 15

// generate returns value(0) to value(n-1), computed on all cores.
func generate[T any](s *lab.Session, n int, value func(i int) T) []T {
	values := make([]T, n)
	regenerate(s, values, value)
	return values
}

// regenerate is generate into a slice that exists.
func regenerate[T any](s *lab.Session, values []T, value func(i int) T) {
	s.Must(parallel.For(s.Ctx, len(values), generateGrain, func(from, to int) {
		for i := from; i < to; i++ {
			values[i] = value(i)
		}
	}))
}

// largestOf returns the largest of 0 and value(0) to value(n-1), or NaN if any is.
func largestOf(s *lab.Session, n int, value func(i int) float64) (largest float64) {
	var mutex sync.Mutex
	s.Must(parallel.For(s.Ctx, n, generateGrain, func(from, to int) {
		var part float64
		for i := from; i < to; i++ {
			part = max(part, value(i))
		}
		mutex.Lock()
		defer mutex.Unlock()
		largest = max(largest, part)
	}))
	return largest
}

// noiseAt returns bits that look random, and depend on i alone.
func noiseAt(i int) uint32 {
	const golden = 0x9E3779B97F4A7C15
	x := uint64(i+1) * golden
	x = (x ^ x>>31) * golden
	return uint32((x ^ x>>29) * golden >> 32)
}

// scatter maps the numbers below n to themselves, one to one, and takes neighbours
// far apart.
func scatter(i, n int) int {
	const prime = 2654435761
	return int(uint64(i) * prime % uint64(n))
}

// sameWords checks a result that lies in the host's memory.
func sameWords(got, want []uint32) error {
	for i := range want {
		if got[i] != want[i] {
			return fmt.Errorf("word %d is %d, and should be %d", i, got[i], want[i])
		}
	}
	return nil
}

// deviceRows leaves out Go's rows, which would squash the others in a chart of times.
func deviceRows(s *lab.Session) []*lab.Row {
	return slices.DeleteFunc(s.Rows(), func(row *lab.Row) bool { return row.Origin == lab.Host })
}

const usualGroup = lab.UsualGroup

// groupOf returns the usual work-group, or what one of the lab's kernels allows of it.
func groupOf(s *lab.Session, kernel string) lab.Size {
	group := s.GroupFor(s.Program(), kernel)
	if group < usualGroup {
		s.Note("The device's limit cuts work-groups from the usual %d to %d, so what depends on neighbours working together may be weaker, or missing.",
			usualGroup, group)
	}
	return lab.Size{group}
}

// rangeOf is n work-items, a multiple of the usual group, for one of the lab's kernels.
func rangeOf(s *lab.Session, kernel string, n int) cl.Range {
	return cl.Range1D(n).Group(groupOf(s, kernel)[0])
}

// lacking returns a [lab.Variant]'s Lacks.
func lacking(feature string, present bool) string {
	if present {
		return ""
	}
	return feature
}
