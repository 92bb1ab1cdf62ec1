package arrayop

import (
	"fmt"
	"math"
	"math/big"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/table"
)

// The kernels wrap, as Go does. A wrapped result is the true one whenever the true one
// fits its type, so the host looks at the operands first, and widens them or refuses.

type integer interface{ uint8 | int32 | uint32 | int64 }

// widen returns the operands in a type in which the job's results are true.
func (job *Job) widen(in []Operand) (wide []Operand, err error) {
	t := in[0].Type()
	switch t {
	case dtype.Uint8:
		t, err = typeForResults[uint8](job, in)
	case dtype.Int32:
		t, err = typeForResults[int32](job, in)
	case dtype.Uint32:
		t, err = typeForResults[uint32](job, in)
	case dtype.Int64:
		t, err = typeForResults[int64](job, in)
	}
	for i := 0; i < len(in) && err == nil; i++ {
		wide = append(wide, in[i])
		wide[i].Array, err = in[i].As(t)
	}
	return wide, err
}

func typeForResults[T integer](job *Job, in []Operand) (dtype.Type, error) {
	a, b := in[0].Values.([]T), in[len(in)-1].Values.([]T)
	switch job.Op {
	case "add":
		return typeForAdd(job, a, b)
	case "scan":
		var sum int64
		for i, v := range a {
			var fits bool
			if sum, fits = add(sum, int64(v)); !fits {
				return 0, pastInt64(fmt.Sprintf("the running sum at element %d", i))
			}
		}
		return dtype.Int64, nil
	case "sum":
		return in[0].Type(), checkTotal(a, nil)
	case "dot":
		return in[0].Type(), checkTotal(a, b)
	}
	return in[0].Type(), nil
}

// typeForAdd returns the first of T, int32 and int64 that holds every sum, and the constant if there is one.
func typeForAdd[T integer](job *Job, a, b []T) (dtype.Type, error) {
	var term int64
	if job.Constant != "" {
		number, err := table.ParseNumber(job.Constant, dtype.Int64)
		if err != nil {
			return 0, fmt.Errorf("the constant %s does not fit %v or any wider integer: --type float64 converts both", job.Constant, dtype.Of[T]())
		}
		term, b = number.([]int64)[0], nil
	}
	least, greatest := term, term
	for i, v := range a {
		if b != nil {
			term = int64(b[i])
		}
		sum, fits := add(int64(v), term)
		if !fits {
			return 0, pastInt64(fmt.Sprintf("at element %d, %d + %d", i, v, term))
		}
		least, greatest = min(least, sum), max(greatest, sum)
	}
	switch {
	case int64(T(least)) == least && int64(T(greatest)) == greatest:
		return dtype.Of[T](), nil
	case least >= math.MinInt32 && greatest <= math.MaxInt32:
		return dtype.Int32, nil
	}
	return dtype.Int64, nil
}

// checkTotal refuses a sum of a, or of its products with b, that int64 cannot hold. Partial sums may pass it.
func checkTotal[T integer](a, b []T) error {
	var part int64 // holds the terms that it can, and total the others
	var total, term, factor big.Int
	for i, v := range a {
		x, y := int64(v), int64(1)
		if b != nil {
			y = int64(b[i])
		}
		if sum, fits := add(part, x*y); fits && (y == 1 || x == int64(int32(x)) && y == int64(int32(y))) {
			part = sum
		} else {
			total.Add(&total, term.Mul(term.SetInt64(x), factor.SetInt64(y)))
		}
	}
	if !total.Add(&total, term.SetInt64(part)).IsInt64() {
		return pastInt64("the result, " + total.String() + ",")
	}
	return nil
}

func add(a, b int64) (sum int64, fits bool) { return a + b, (a+b < a) == (b < 0) }

func pastInt64(what string) error {
	return fmt.Errorf("%s does not fit int64: --type float64 gives it rounded", what)
}
