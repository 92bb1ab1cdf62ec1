package nd_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/nd"
)

// opsCase is a test on one device. The kernels have their own tests, so these are of NumPy's rules.
type opsCase struct {
	*testing.T
	ctx context.Context
	on  *nd.Device
}

func inGoAndOnADevice(t *testing.T, test func(opsCase)) {
	run := func(name string, q *cl.Queue, settings schedule.Settings) {
		t.Run(name, func(t *testing.T) {
			on := nd.On(q)
			defer on.Close()
			test(opsCase{t, schedule.With(t.Context(), settings), on})
		})
	}
	run("go", nil, "")
	run("device", cltest.Device(t).Queue(), "")
}

func (c opsCase) count(shape ...int) nd.Array[float32] {
	n := 1
	for _, side := range shape {
		n *= side
	}
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(i)
	}
	return nd.From(c.on, values, shape...)
}

func (c opsCase) indices(values ...int64) nd.Array[int64] { return nd.From(c.on, values) }

func gives[T nd.Element](c opsCase, a nd.Array[T], shape []int, want ...T) {
	c.Helper()
	got, err := a.Values(c.ctx)
	if err != nil || !slices.Equal(a.Shape(), shape) || !slices.Equal(got, want) {
		c.Errorf("got %v of shape %v, %v; want %v of shape %v", got, a.Shape(), err, want, shape)
	}
}

func TestMatmulFollowsNumPy(t *testing.T) {
	inGoAndOnADevice(t, func(c opsCase) {
		a, v := c.count(2, 3), c.count(3)
		gives(c, nd.Matmul(v, v), nil, 5)
		gives(c, nd.Matmul(a, v), []int{2}, 5, 14)
		gives(c, nd.Matmul(v, a.T()), []int{2}, 5, 14)
		gives(c, nd.Matmul(a, a.T()), []int{2, 2}, 5, 14, 14, 50)
		gives(c, nd.Matmul(a.Step(1, -1).Slice(0, 1, 2), v.Add(1)), []int{1}, 22)
		gives(c, nd.Matmul(c.count(2, 1, 1, 2), c.count(3, 2, 1)), []int{2, 3, 1, 1}, 1, 3, 5, 3, 13, 23)
		gives(c, nd.Matmul(a, c.count(2, 3, 1)), []int{2, 2, 1}, 5, 14, 14, 50)
		gives(c, nd.Matmul(c.count(2, 0), c.count(0, 1)), []int{2, 1}, 0, 0)
		gives(c, nd.Matmul(c.count(0, 2, 3), v), []int{0, 2})
		gives(c, nd.Matmul(nd.Cast[int32](a).Neg(), nd.Cast[int32](a).T()), []int{2, 2}, -5, -14, -14, -50)
		gives(c, nd.Matmul(a.Greater(2), v.Greater(0)), []int{2}, false, true)
		z := nd.From(c.on, []complex64{1 + 2i, 3i})
		gives(c, nd.Matmul(z, z), nil, -12+4i)
	})
}

func TestSumsAndOrdersAlongEachAxis(t *testing.T) {
	inGoAndOnADevice(t, func(c opsCase) {
		a, shape := nd.From(c.on, []float32{3, 1, 3, 2, 5, 0}, 2, 3), []int{2, 3}
		gives(c, a.Cumsum(0), shape, 3, 1, 3, 5, 6, 3)
		gives(c, a.T().Cumsum(0).T(), shape, 3, 4, 7, 2, 7, 7)
		gives(c, nd.From(c.on, []complex64{1 + 2i, 3i}).Cumsum(-1), []int{2}, 1+2i, 1+5i)
		gives(c, nd.Cast[uint8](a).Cumsum(1), shape, 3, 4, 7, 2, 7, 7)
		gives(c, a.Sort(0), shape, 2, 1, 0, 3, 5, 3)
		gives(c, a.ArgSort(-1), shape, 1, 0, 2, 2, 0, 1)
		gives(c, a.Greater(2).Sort(1), shape, false, true, true, false, false, true)
		gives(c, a.TakeAlong(1, a.ArgSort(1)), shape, 1, 3, 3, 0, 2, 5)
		values, places := a.TopK(2)
		gives(c, values, []int{2, 2}, 3, 3, 5, 2)
		gives(c, places, []int{2, 2}, 0, 2, 1, 0)
		_, places = a.TopKAlong(0, 1)
		gives(c, places, []int{1, 3}, 0, 1, 0)
		values, _ = a.TopK(0)
		gives(c, values, []int{2, 0})
		gives(c, c.count(2, 0).Sort(1).Cumsum(1), []int{2, 0})
		if _, err := nd.From(c.on, []uint8{200, 100}).Cumsum(0).Values(c.ctx); !errors.Is(err, nd.ErrOverflow) {
			c.Errorf("200 + 100 in bytes: got %v", err)
		}
	})
}

func TestIndexing(t *testing.T) {
	inGoAndOnADevice(t, func(c opsCase) {
		a := c.count(2, 3)
		gives(c, a.Take(0, c.indices(-1, 0)), []int{2, 3}, 3, 4, 5, 0, 1, 2)
		gives(c, a.Take(1, c.indices(2, 0).NewAxis(0)), []int{2, 1, 2}, 2, 0, 5, 3)
		gives(c, a.Take(1, c.indices(1).Reshape()), []int{2}, 1, 4)
		gives(c, a.TakeAlong(1, c.indices(2, 1).NewAxis(0)), []int{2, 2}, 2, 1, 5, 4)
		gives(c, a.ScatterAdd(1, c.indices(0, -1, 0), a), []int{2, 3}, 2, 1, 3, 11, 4, 9)
		gives(c, a.ScatterAdd(0, c.indices(1, 1), 10), []int{2, 3}, 0, 1, 2, 23, 24, 25)
		gives(c, a.ScatterAdd(0, c.indices(), 10), []int{2, 3}, 0, 1, 2, 3, 4, 5)
		gives(c, a.T().Select(c.ctx, a.T().Greater(1)), []int{4}, 3, 4, 2, 5)
		gives(c, a.Select(c.ctx, nd.From(c.on, []bool{false, true})), []int{1, 3}, 3, 4, 5)
		gives(c, a.Select(c.ctx, a.Less(0)), []int{0})
		gives(c, a.Mod(2).FlatNonzero(c.ctx), []int{3}, 1, 3, 5)
		gives(c, nd.Concat(-1, a, c.count(2, 0), a.Slice(1, 0, 1)), []int{2, 4}, 0, 1, 2, 0, 3, 4, 5, 3)
		z := nd.From(c.on, []complex64{1 + 2i, 3i})
		gives(c, nd.Concat(0, z, z).Take(0, c.indices(3, 0)).ScatterAdd(0, c.indices(0, 0), z), []int{2}, 1+8i, 1+2i)
	})
}

func TestBadShapesAndIndicesAreNamed(t *testing.T) {
	inGoAndOnADevice(t, func(c opsCase) {
		a := c.count(2, 3)
		tooMany, _ := a.TopK(4)
		for want, bad := range map[string]nd.Array[float32]{
			"matmul|(2, 3) and (2, 3)|inner":                  nd.Matmul(a, a),
			"matmul|(2, 1, 1) and (3, 1, 1)|batches":          nd.Matmul(c.count(2, 1, 1), c.count(3, 1, 1)),
			"matmul|() and (2, 3)":                            nd.Matmul(a.At(0, 0), a),
			"cumsum|axis 2|(2, 3)":                            a.Cumsum(2),
			"sort|axis -3|(2, 3)":                             a.Sort(-3),
			"sort|complex":                                    nd.Real(nd.Complex(a, 0).Sort(0)),
			"topk|(2, 3)|4 elements":                          tooMany,
			"take|axis 1 of shape (2, 3)|(2,)|index 3 is out": a.Take(1, c.indices(0, 3)),
			"take|(1,)|(0, 3)":                                c.count(0, 3).Take(0, c.indices(0)),
			"take along|(2, 3)|(3, 1)":                        a.TakeAlong(1, c.indices(0, 0, 0).NewAxis(1)),
			"take along|(2, 3)|index -4 is out":               a.TakeAlong(1, c.indices(-4).NewAxis(0)),
			"scatter add|(2, 3)|(1,)|is out of range":         a.ScatterAdd(0, c.indices(math.MinInt64), 1),
			"scatter add|(2, 3)|(1, 3)":                       a.ScatterAdd(0, c.indices(0), a),
			"select|(3,)|(2, 3)":                              a.Select(c.ctx, c.count(3).Less(1)),
			"concat|(2, 3) and (3, 2)":                        nd.Concat(0, a, a.T()),
			"concat|no arrays":                                nd.Concat[float32](0),
			"zero value":                                      nd.Matmul(a, nd.Array[float32]{}.Sort(0).Cumsum(0).Take(0, c.indices(0))),
		} {
			_, err := bad.Values(c.ctx)
			for part := range strings.SplitSeq(want, "|") {
				if !errors.Is(err, cl.ErrArgument) || !strings.Contains(err.Error(), part) {
					c.Errorf("got %v, want ErrArgument with %q", err, part)
				}
			}
		}
	})
}
