package cl_test

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/internal/testing/faulttest"
)

// things is one of everything that a device can own.
type things struct {
	dev           *cl.Device
	q             *cl.Queue
	program       *cl.Program
	buffer, other *cl.Buffer[float32]
	pool          *cl.Pool
	pinned        *cl.Pinned[float32]
	image         *cl.Image[float32]
}

func newThings(t *testing.T) things {
	dev, ctx := ownDevice(t), t.Context()
	x := things{
		dev:     dev,
		q:       must(dev.NewQueue())(t),
		program: must(dev.Build(ctx, scaleSource))(t),
		buffer:  must(cl.Upload(ctx, dev.Queue(), make([]float32, 4)))(t),
		other:   must(cl.Borrow(dev, make([]float32, 4)))(t),
		pool:    cl.NewPool(dev),
		pinned:  must(cl.NewPinned[float32](ctx, dev, 4))(t),
	}
	if dev.Info().Images {
		x.image = must(cl.NewImage[float32](ctx, dev, 1, 1, 4))(t)
	}
	return x
}

func closeIfMade[C interface{ Close() error }](made C, err error) error {
	if err != nil {
		return err
	}
	return made.Close()
}

// calls returns every call that can fail, under its name and what it is given.
func (x things) calls(ctx context.Context, images bool) map[string]func() error {
	host := func() []float32 { return make([]float32, 4) }
	ignore := func([]float32) error { return nil }
	calls := map[string]func() error{
		"NewQueue: dev":      func() error { return closeIfMade(x.dev.NewQueue()) },
		"Build: dev ctx":     func() error { return errorOf(x.dev.Build(ctx, scaleSource)) },
		"Alloc: dev ctx":     func() error { return closeIfMade(cl.Alloc[int8](ctx, x.dev, 1)) },
		"Borrow: dev":        func() error { return closeIfMade(cl.Borrow(x.dev, host())) },
		"NewPinned: dev ctx": func() error { return closeIfMade(cl.NewPinned[int8](ctx, x.dev, 1)) },
		"Finish: queue ctx":  func() error { return x.q.Finish(ctx) },
		"Marker: queue":      func() error { return errorOf(x.q.Marker()) },
		"WaitFor: queue":     func() error { return x.q.WaitFor() },
		"Upload: queue ctx":  func() error { return closeIfMade(cl.Upload(ctx, x.q, host())) },
		"SetLimit: pool":     func() error { return x.pool.SetLimit(1 << 20) },
		"Kernel: program":    func() error { return errorOf(x.program.Kernel("scale")) },
		"Slice: buffer":      func() error { return closeIfMade(x.buffer.Slice(0, 2)) },
		"Use: pinned ctx":    func() error { return x.pinned.Use(ctx, ignore) },

		"Reinterpret: buffer":         func() error { return closeIfMade(cl.Reinterpret[int8](x.buffer)) },
		"Get: pool queue ctx":         func() error { return closeIfMade(cl.Get[int8](ctx, x.pool, x.q, 1)) },
		"Write: buffer queue ctx":     func() error { return x.buffer.Write(ctx, x.q, host()) },
		"Download: buffer queue ctx":  func() error { return x.buffer.Download(ctx, x.q, host()) },
		"DownloadAsync: buffer queue": func() error { return errorOf(x.buffer.DownloadAsync(x.q, 0, host())) },
		"Fill: buffer queue":          func() error { return errorOf(x.buffer.Fill(x.q, 1)) },
		"Copy to: buffer queue":       func() error { return errorOf(cl.Copy(x.q, x.buffer, x.other)) },
		"Copy from: buffer queue":     func() error { return errorOf(cl.Copy(x.q, x.other, x.buffer)) },
		"Map: buffer queue ctx":       func() error { return x.buffer.Map(ctx, x.q, cl.ReadOnly, ignore) },
		"Sync: buffer queue ctx":      func() error { return x.buffer.Sync(ctx, x.q) },

		"WritePinned: buffer queue pinned": func() error { return errorOf(x.buffer.WritePinned(x.q, 0, x.pinned, 4)) },
		"Launch: program queue buffer": func() error {
			return errorOf(x.program.Launch(x.q, "scale", cl.Range1D(3), x.buffer, float32(1)))
		},
	}
	if images {
		maps.Copy(calls, map[string]func() error{
			"NewSampler: dev":            func() error { return closeIfMade(cl.NewSampler(x.dev, cl.Sampling{})) },
			"NewImage: dev ctx":          func() error { return closeIfMade(cl.NewImage[uint8](ctx, x.dev, 1, 1, 4)) },
			"Write: image queue ctx":     func() error { return x.image.Write(ctx, x.q, host()) },
			"CopyTo: image buffer queue": func() error { return errorOfCopy(x.image.CopyTo(x.q, x.buffer)) },
		})
	}
	return calls
}

// wantRefusals requires the calls that are given the word to fail, and no others.
func wantRefusals(t *testing.T, calls map[string]func() error, word string, target error) {
	t.Helper()
	for name, call := range calls {
		var want error
		if _, given, _ := strings.Cut(name, ":"); strings.Contains(given, word) {
			want = target
		}
		if err := call(); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}

// closers has the empty word for the device, which every call depends on.
func (x things) closers() map[string]func() error {
	closers := map[string]func() error{
		"": x.dev.Close, "queue": x.q.Close, "buffer": x.buffer.Close, "pool": x.pool.Close, "pinned": x.pinned.Close,
	}
	if x.image != nil {
		closers["image"] = x.image.Close
	}
	return closers
}

func TestUseAfterClose(t *testing.T) {
	for word := range newThings(t).closers() {
		x := newThings(t)
		event := must(x.buffer.Fill(x.q, 1))(t)
		check(t, x.closers()[word]())
		wantRefusals(t, x.calls(t.Context(), x.image != nil), word, cl.ErrClosed)
		for _, closeAgain := range x.closers() {
			check(t, closeAgain())
		}
		must(event.Duration(t.Context()))(t)
	}
}

func TestCloseRacesWithUse(t *testing.T) {
	for word := range newThings(t).closers() {
		x := newThings(t)
		var started, finished sync.WaitGroup
		for name, call := range x.calls(t.Context(), x.image != nil) {
			if strings.HasPrefix(name, "Map") {
				// Nothing may touch a mapped buffer, so this one is its own.
				y := x
				y.buffer = must(cl.Alloc[float32](t.Context(), x.dev, 4))(t)
				call = y.calls(t.Context(), false)[name]
			}
			started.Add(1)
			finished.Go(func() {
				for i := range 12 {
					if err := call(); err != nil && !errors.Is(err, cl.ErrClosed) {
						t.Errorf("%s: %v", name, err)
					}
					if i == 0 {
						started.Done()
					}
				}
			})
		}
		started.Wait()
		for range 2 {
			finished.Go(func() {
				if err := x.closers()[word](); err != nil {
					t.Error(err)
				}
			})
		}
		finished.Wait()
		check(t, x.dev.Close())
		if s := x.dev.Stats(); s.LiveBuffers != 0 || s.LiveBytes != 0 {
			t.Errorf("left: %+v", s)
		}
	}
}

func TestNilAndZeroValues(t *testing.T) {
	x := newThings(t)
	images := x.image != nil
	zero := things{new(cl.Device), new(cl.Queue), new(cl.Program), new(cl.Buffer[float32]), nil,
		new(cl.Pool), new(cl.Pinned[float32]), new(cl.Image[float32])}
	for _, bad := range []things{{}, zero} {
		for word, spoil := range map[string]func(*things){
			"dev":     func(y *things) { y.dev = bad.dev },
			"queue":   func(y *things) { y.q = bad.q },
			"program": func(y *things) { y.program = bad.program },
			"buffer":  func(y *things) { y.buffer = bad.buffer },
			"pool":    func(y *things) { y.pool = bad.pool },
			"pinned":  func(y *things) { y.pinned = bad.pinned },
			"image":   func(y *things) { y.image = bad.image },
		} {
			y := x
			spoil(&y)
			wantRefusals(t, y.calls(t.Context(), images), word, cl.ErrArgument)
		}
		for _, closeIt := range bad.closers() {
			wantError(t, closeIt(), cl.ErrArgument)
		}
		if bad.buffer.Len() != 0 || bad.buffer.Device() != nil || bad.buffer.Overlaps(x.buffer) || x.buffer.Overlaps(bad.image) ||
			bad.dev.Queue() != nil || bad.dev.Stats() != (cl.Stats{}) || bad.dev.InlinePTX(t.Context()) != 0 || bad.program.Kernels() != nil {
			t.Error("an accessor made something up")
		}
	}
	var noContext context.Context
	wantRefusals(t, x.calls(noContext, images), "ctx", cl.ErrArgument)
	for _, event := range []*cl.Event{nil, {}} {
		wantError(t, errorOf(event.Duration(t.Context())), cl.ErrArgument)
		wantError(t, x.q.WaitFor(event), cl.ErrArgument)
	}
}

func TestEndedContextStartsNothing(t *testing.T) {
	x := newThings(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantRefusals(t, x.calls(ctx, x.image != nil), "ctx", context.Canceled)
}

func TestObjectsOfAnotherDeviceAreRefused(t *testing.T) {
	x := newThings(t)
	x.q = cltest.Device(t).Queue()
	for name, call := range x.calls(t.Context(), x.image != nil) {
		if strings.Contains(name, "queue") && (strings.Contains(name, "buffer") || strings.Contains(name, "pool")) {
			wantError(t, call(), cl.ErrArgument, "another device")
		}
	}
	wantError(t, x.q.WaitFor(must(x.dev.Queue().Marker())(t)), cl.ErrArgument, "another device")
}

func TestClosingTheDeviceReleasesEveryHandle(t *testing.T) {
	faults := faulttest.Install(t)
	x := newThings(t)
	must(x.buffer.Slice(0, 1))(t)
	if x.image != nil {
		must(cl.NewSampler(x.dev, cl.Sampling{}))(t)
	}
	for _, call := range x.calls(t.Context(), x.image != nil) {
		check(t, call())
	}
	if held := faults.Held(); len(held) < 5 {
		t.Errorf("too few kinds of handle were made: %v", held)
	}
	check(t, x.dev.Close())
	faults.WantHeld(t, "after Close", map[string]int{})
}

func TestOwnQueueAndPoolCloseOnlyWithTheDevice(t *testing.T) {
	dev := ownDevice(t)
	q, pool := dev.Queue(), dev.Pool()
	for range 2 {
		b := must(cl.Get[float32](t.Context(), pool, q, 4))(t)
		must(b.Fill(q, 1))(t)
		check(t, steps(b.Close, q.Close, pool.Close))
		if stats := dev.Stats(); q.Pending() != 0 || stats.LiveBuffers != 0 {
			t.Errorf("%d commands are pending, with %+v", q.Pending(), stats)
		}
	}
	check(t, steps(dev.Close, q.Close, pool.Close))
	wantError(t, q.Finish(t.Context()), cl.ErrClosed)
}
