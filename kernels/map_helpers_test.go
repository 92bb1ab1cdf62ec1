package kernels_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/kernels"
)

// A mapCall is an operation from one array to another as long, in both its forms.
type mapCall[T cl.Element] struct {
	host   func(ctx context.Context, dst, src []T) error
	device func(ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[T], options ...kernels.Option) (*cl.Event, error)
}

// run returns the result in the given form. Both buffers have guard bands, and
// the source must come through unchanged.
func (c mapCall[T]) run(t *testing.T, dev *cl.Device, f form, values []T) []T {
	t.Helper()
	ctx, q, got := schedule.With(t.Context(), f.settings), dev.Queue(), make([]T, len(values))
	if f.host {
		must(t, c.host(ctx, got, values))
		return got
	}
	dst, src := cltest.Guarded[T](t, q, len(values)), mapUpload(t, q, values)
	event, err := c.device(ctx, q, dst, src, f.options...)
	must(t, err)
	must(t, event.Wait(ctx))
	must(t, src.Download(ctx, q, got))
	if err := arrays.Equal(got, values); err != nil {
		t.Fatalf("%s changed its source: %v", f.name, err)
	}
	must(t, dst.Download(ctx, q, got))
	return got
}

// runBorrowed is run on the host's memory, one element off a vector boundary.
func (c mapCall[T]) runBorrowed(t *testing.T, dev *cl.Device, f form, values []T) []T {
	t.Helper()
	ctx, q := schedule.With(t.Context(), f.settings), dev.Queue()
	got := make([]T, len(values)+1)[1:]
	src, err := cl.Borrow(dev, append([]T{0}, values...)[1:])
	must(t, err)
	dst, err := cl.Borrow(dev, got)
	must(t, err)
	_, err = c.device(ctx, q, dst, src, f.options...)
	must(t, err)
	must(t, errors.Join(dst.Sync(ctx, q), dst.Close(), src.Close()))
	return got
}

func mapUpload[T cl.Element](t *testing.T, q *cl.Queue, values []T) *cl.Buffer[T] {
	t.Helper()
	b := cltest.Guarded[T](t, q, len(values))
	must(t, b.Write(t.Context(), q, values))
	return b
}

// mapTuned returns f with more settings.
func mapTuned(f form, settings schedule.Settings) form {
	f.name, f.settings = f.name+","+string(settings), f.settings+","+settings
	return f
}

// mapGrouped returns f with work-groups of x × y.
func mapGrouped(f form, x, y int) form {
	f.name, f.options = f.name+",grouped", append([]kernels.Option{kernels.WithGroup(x, y)}, f.options...)
	return f
}

// mapRefusal returns a function that takes an operation's results, and expects
// ErrArgument with the given text.
func mapRefusal(t *testing.T, want string) func(*cl.Event, error) {
	return func(_ *cl.Event, err error) {
		t.Helper()
		if !errors.Is(err, cl.ErrArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrArgument with %q", err, want)
		}
	}
}

// mapHuge returns a device with room for so many buffers of that size, or skips the test.
func mapHuge(t *testing.T, buffers int, bytes int64) *cl.Device {
	t.Helper()
	if !cltest.Full() {
		t.Skip("needs gigabytes of memory: set CLKIT_TEST_FULL=1")
	}
	dev := cltest.Device(t)
	if info := dev.Info(); info.MaxBuffer < bytes+1<<20 || info.GlobalMemory < int64(buffers+1)*bytes {
		t.Skipf("the device has no room for %d buffers of %d bytes", buffers, bytes)
	}
	return dev
}
