package batch

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

const page = 4096

func pages(n int) imageops.Shape {
	return imageops.Shape{Width: page, Height: n, Channels: 1, Depth: imageops.Uint8}
}

func TestMemoryStaysWithinItsBound(t *testing.T) {
	const bound = 20 * page
	m := NewMemory(bound)
	var lent atomic.Int64
	err := Run(t.Context(), 500, 8, func(ctx context.Context, i int) error {
		shape := pages(1 + i*7%13)
		release, err := m.Reserve(ctx, shape)
		if err != nil {
			return err
		}
		defer release()
		return m.Lend(ctx, shape, func(img *imageops.Image) error {
			now := lent.Add(int64(len(img.Pix)))
			defer lent.Add(-int64(len(img.Pix)))
			img.Pix[0] = byte(i)
			runtime.Gosched()
			m.mutex.Lock()
			defer m.mutex.Unlock()
			if now > bound || m.held > bound || img.Pix[0] != byte(i) {
				t.Errorf("file %d: %d bytes lent, %d held, and its first is %d", i, now, m.held, img.Pix[0])
			}
			return img.Check()
		})
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFileLargerThanTheBoundRunsAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := NewMemory(10 * page)
		reserve := func(ctx context.Context, shapes ...imageops.Shape) chan func() {
			granted := make(chan func(), 1)
			go func() {
				if release, err := m.Reserve(ctx, shapes...); err == nil {
					granted <- release
				}
			}()
			synctest.Wait()
			return granted
		}
		small, large := reserve(t.Context(), pages(1)), reserve(t.Context(), pages(8), pages(8))
		if len(small) != 1 || len(large) != 0 {
			t.Fatal("the large file did not wait for the small one")
		}
		(<-small)()
		// This one ends with the test's context, or synctest would report it.
		if next := reserve(t.Context(), pages(1)); len(large) != 1 || len(next) != 0 {
			t.Fatal("the large file does not run, or not alone")
		}
	})
}

// address returns where an image of that shape is lent.
func address(t *testing.T, m *Memory, shape imageops.Shape) (first *byte) {
	t.Helper()
	if err := m.Lend(t.Context(), shape, func(img *imageops.Image) error { first = &img.Pix[0]; return img.Check() }); err != nil {
		t.Fatal(err)
	}
	return first
}

func TestSimilarImagesShareMemory(t *testing.T) {
	m := NewMemory(1 << 20)
	if address(t, m, pages(63)) != address(t, m, pages(62)) {
		t.Error("the second image has memory of its own")
	}
}

func TestPinnedMemoryReplacesOrdinary(t *testing.T) {
	dev, m := cltest.Device(t), NewMemory(4*page)
	ordinary := address(t, m, pages(3))
	m.PinOn(dev)
	pinned := address(t, m, pages(3))
	if m.StopPinning(); pinned == ordinary || len(m.idle) != 1 || m.idle[0].pinned == nil || address(t, m, pages(3)) != pinned {
		t.Fatal("the block was not pinned, or not kept")
	}
	kept := m.idle[0].pinned
	m.PinOn(dev)
	if address(t, m, pages(4)); len(m.idle) != 1 || m.idle[0].pinned != nil {
		t.Error("pinning went on after it was stopped")
	}
	if err := kept.Use(t.Context(), func([]byte) error { return nil }); !errors.Is(err, cl.ErrClosed) {
		t.Errorf("the pinned block that gave way is not closed: %v", err)
	}
}

func TestOrdinaryMemoryServesWhenPinningFails(t *testing.T) {
	m := NewMemory(4 * page)
	m.PinOn(new(cl.Device)) // not open
	if address(t, m, pages(1)); !m.stopped || m.idle[0].ordinary == nil {
		t.Error("the failure was not noted, or no ordinary memory was lent")
	}
}
