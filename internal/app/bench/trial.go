package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/compute/timing"
	"github.com/clkit-go/clkit/terrain"
)

// A Trial is a case whose data stays on a device while settings are tried on it.
type Trial struct {
	shape   string
	q       *cl.Queue
	checked func(ctx context.Context) (call func() error, err error)
	close   func() error
}

// A Timer runs one short batch of calls, and returns the time of one.
type Timer func() (time.Duration, error)

// Shape describes the data.
func (t *Trial) Shape() string { return t.shape }

// Close frees the data.
func (t *Trial) Close() error { return t.close() }

// Check runs the case under the context's settings into a poisoned output. Only
// a right result gives a timer, which keeps to that context.
func (t *Trial) Check(ctx context.Context) (Timer, error) {
	const batchTime = 8 * time.Millisecond
	call, err := t.checked(ctx)
	if err != nil {
		return nil, err
	}
	calls := 1
	timer := func() (time.Duration, error) { return timing.Batch(ctx, t.q, calls, call) }
	first, err := timer()
	if err != nil {
		return nil, err
	}
	calls = timing.CallsIn(batchTime, first)
	return timer, nil
}

// NewArrayTrial loads an array operation. Of a large product or field of heat,
// only some rows are checked closely.
func NewArrayTrial(ctx context.Context, dev *cl.Device, spec WorkloadSpec) (*Trial, error) {
	w, err := newWorkload(spec)
	if err != nil {
		return nil, err
	}
	if err := w.load(ctx, dev, checkDepth(spec.len() <= 1<<19)); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	checked := func(ctx context.Context) (func() error, error) { return w.checkedKernel(ctx) }
	return &Trial{spec.String(), dev.Queue(), checked, w.Close}, nil
}

// NewTerrainTrial loads a heightmap of side 2ⁿ + 1.
func NewTerrainTrial(ctx context.Context, dev *cl.Device, n int) (*Trial, error) {
	land, err := terrain.New(n, terrain.WithSeed(7))
	if err != nil {
		return nil, err
	}
	width, height := land.Size()
	q, want, got := dev.Queue(), make([]float32, width*height), make([]float32, width*height)
	if err := land.GenerateOnHost(ctx, want); err != nil {
		return nil, err
	}
	dst, err := cl.Alloc[float32](ctx, dev, len(want))
	if err != nil {
		return nil, err
	}
	checked := func(ctx context.Context) (func() error, error) {
		call := func() error {
			_, err := land.Generate(ctx, q, dst)
			return err
		}
		return call, checkOnDevice(ctx, q, dst, got, call, equalTo(want))
	}
	return &Trial{fmt.Sprintf("%d×%d float32", width, height), q, checked, dst.Close}, nil
}

// chainTrial has one runner and one output for all settings, so that no
// candidate gains by where its memory lies.
type chainTrial struct {
	*chainBenchmark
	contender
	exact bool
}

// NewChainTrial loads a chain on a square image. An exact one only selects
// samples, and so may not differ by even a level between settings.
func NewChainTrial(ctx context.Context, dev *cl.Device, chain, input string, side int, exact bool) (*Trial, error) {
	t, err := newChainTrial(ctx, dev, chain, input, side, exact)
	if err != nil {
		return nil, err
	}
	return &Trial{t.in.String(), dev.Queue(), t.checked, t.free}, nil
}

func newChainTrial(ctx context.Context, dev *cl.Device, chain, input string, side int, exact bool) (*chainTrial, error) {
	in, err := ParseInput(input)
	if err != nil {
		return nil, err
	}
	b, err := newChainBenchmark(ctx, Config{Device: dev, Width: side, Height: side}, Case{Kind: Chain, Chain: chain, Input: in})
	if err != nil {
		return nil, err
	}
	t := &chainTrial{chainBenchmark: b.(*chainBenchmark), exact: exact}
	if t.runner, err = t.Pipeline.On(dev); err != nil {
		return nil, errors.Join(err, t.free())
	}
	return t, nil
}

func (t *chainTrial) free() error {
	t.close()
	return t.Close()
}

func (t *chainTrial) checked(ctx context.Context) (func() error, error) {
	switch err := t.runOnce(ctx, t.Device.Queue(), t.src); {
	case err != nil:
		return nil, err
	case t.first != nil && bytes.Equal(t.first.Pix, t.out.Pix):
		return t.call, nil
	case t.first != nil && t.exact:
		return nil, errors.New("wrong result: it differs from that of the defaults")
	}
	return t.call, t.check(ctx, t.runner, t.out)
}
