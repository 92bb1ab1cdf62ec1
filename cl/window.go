package cl

// A window is an OpenCL sub-buffer, and its root is the buffer that it is cut from.
//
// A command on a root goes through all its windows, and PoCL crashes if another
// thread makes or frees one meanwhile. That thread may be the driver's own, if a
// command held the last reference. Other drivers may do the same, so on every one:
//
//   - making a window takes turns with enqueuing on its root;
//   - a closed window is freed only with its root, or when many have gathered and
//     the driver has done with all the root's commands;
//   - windows are freed from the newest to the oldest. NVIDIA's driver crashes on freeing
//     one that a newer one overlaps, so there a window also outlives all such;
//   - slices of the same bytes share a window. A driver may give them one handle anyway,
//     whose reference count would then never say that it is idle.

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"sync"

	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// maxClosedWindows is how many closed windows a root gathers before it frees them.
const maxClosedWindows = 256

// windows is what a root knows of its windows.
type windows struct {
	// turn is held while a window is made or freed, and while a command on the root
	// is enqueued. It is taken before any other lock.
	turn   sync.RWMutex
	sliced bool           // set under turn; until then commands share their turn
	events sync.WaitGroup // the driver's events of commands on the root

	// Guarded by the block's mu.
	made   []*window // that the driver holds, the oldest first
	at     map[extent]*window
	closed int // since windows were last freed
}

type window struct {
	handle driver.Handle
	extent
	slices int // that are open
}

// An extent is the bytes from start to just before end.
type extent struct{ start, end int }

// extents is a set of bytes, as extents that are in order and do not overlap.
type extents []extent

// touching returns the range of those that overlap e.
func (s extents) touching(e extent) (from, to int) {
	return sort.Search(len(s), func(i int) bool { return s[i].end > e.start }), sort.Search(len(s), func(i int) bool { return s[i].start >= e.end })
}

func (s extents) with(e extent) extents {
	from, to := s.touching(e)
	if from < to {
		e = extent{min(e.start, s[from].start), max(e.end, s[to-1].end)}
	}
	return slices.Replace(s, from, to, e)
}

// openWindow returns a window on a part of a root.
func (b *block) openWindow(part extent) (*window, error) {
	b.turn.Lock()
	defer b.turn.Unlock()
	if !b.sliced {
		for _, e := range b.currentUses() {
			e.queue.flushOwed()
		}
	}
	b.sliced = true
	b.freeClosedWindows()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.at[part] == nil {
		handle, err := b.dev.api.CreateSubBuffer(b.handle, part.start, part.end-part.start)
		if err != nil {
			return nil, err
		}
		if b.at == nil {
			b.at = map[extent]*window{}
		}
		b.at[part] = &window{handle: handle, extent: part}
		b.made = append(b.made, b.at[part])
	}
	b.at[part].slices++
	return b.at[part], nil
}

// closeWindow is called when no view or command uses a slice any more.
func (b *block) closeWindow(w *window) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if w.slices--; w.slices == 0 {
		b.closed++
	}
}

// freeClosedWindows waits for the root's commands and frees its closed windows, if
// there are many. The caller has the turn, so no new command can begin.
func (b *block) freeClosedWindows() {
	b.mu.Lock()
	gathered := b.closed
	b.mu.Unlock()
	if gathered < maxClosedWindows {
		return
	}
	for _, e := range b.currentUses() {
		_ = e.wait(context.Background()) // a failure stays with its event
	}
	b.events.Wait()
	// A driver's thread may report a command's end before it lets go of its memory.
	// Some drivers show that in the reference count, and a marker outwaits the others.
	b.dev.outwaitDriver()
	b.mu.Lock()
	defer b.mu.Unlock()
	var newer extents // the bytes of the windows that stay
	for i, w := range slices.Backward(b.made) {
		from, to := newer.touching(w.extent)
		if w.slices == 0 && from >= to && b.dev.api.QueryMemory(w.handle).Uint(driver.MemReferenceCount) <= 1 {
			b.dev.api.ReleaseMemory(w.handle)
			b.made[i] = nil
			delete(b.at, w.extent)
		} else if freesWindowsInOrder(b.dev.info) {
			newer = newer.with(w.extent)
		}
	}
	b.made, b.closed = slices.DeleteFunc(b.made, func(w *window) bool { return w == nil }), 0
}

// releaseRoot gives a root back to the driver, after its windows. Some are still open
// only if the device is closing.
func (b *block) releaseRoot() {
	for _, w := range slices.Backward(b.made) {
		b.dev.api.ReleaseMemory(w.handle)
	}
	b.made, b.at = nil, nil
	b.dev.api.ReleaseMemory(b.handle)
}

// rootsOf returns the blocks' roots, each once, in the order in which turns are taken.
func rootsOf(blocks []*block) []*block {
	roots := make([]*block, len(blocks))
	for i, b := range blocks {
		roots[i] = b.root
	}
	slices.SortFunc(roots, func(a, b *block) int { return cmp.Compare(a.handle, b.handle) })
	return slices.Compact(roots)
}

// takeTurn is called before a command on a root is enqueued. Commands on a root with
// windows exclude each other too, since a driver may make windows of its own for them.
func (w *windows) takeTurn() {
	w.turn.RLock()
	if w.sliced {
		w.turn.RUnlock()
		w.turn.Lock()
	}
}

func (w *windows) endTurn() {
	if w.sliced {
		w.turn.Unlock()
	} else {
		w.turn.RUnlock()
	}
}
