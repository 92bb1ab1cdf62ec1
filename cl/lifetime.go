package cl

import (
	"context"
	"sync"
	"sync/atomic"
)

// gate lets calls use an object until it is closed, and makes closing wait for
// those under way. Unlike a read lock, it may be entered again from inside, and
// a latecomer is turned away instead of kept waiting.
type gate struct {
	mu     sync.Mutex
	inside int
	empty  chan struct{} // non-nil once shut; closed when the last call leaves
}

func (g *gate) enter() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.empty != nil {
		return false
	}
	g.inside++
	return true
}

func (g *gate) leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.inside--; g.inside == 0 && g.empty != nil {
		close(g.empty)
	}
}

// shut returns when no call is inside, and none can enter.
func (g *gate) shut() {
	g.mu.Lock()
	if g.empty == nil {
		g.empty = make(chan struct{})
		if g.inside == 0 {
			close(g.empty)
		}
	}
	g.mu.Unlock()
	<-g.empty
}

// references counts the holders of an object, of which its maker is the first.
// Once the count has reached zero it never rises again.
type references struct{ others atomic.Int64 }

// hold adds a holder, unless the object is gone.
func (r *references) hold() bool {
	for {
		n := r.others.Load()
		if n < 0 {
			return false
		}
		if r.others.CompareAndSwap(n, n+1) {
			return true
		}
	}
}

// drop removes a holder, and reports whether that was the last.
func (r *references) drop() bool { return r.others.Add(-1) == -1 }

// resource is something of the driver's that closing the device must free.
type resource interface{ free() }

// own makes r the device's. The caller is inside the device's gate.
func (d *Device) own(r resource) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.resources[r] = struct{}{}
}

// dispose frees r, unless that has been done.
func (d *Device) dispose(r resource) {
	d.mu.Lock()
	_, owned := d.resources[r]
	delete(d.resources, r)
	d.mu.Unlock()
	if owned {
		r.free()
	}
}

// owned returns the device's resources of one type.
func owned[R resource](d *Device) []R {
	d.mu.Lock()
	defer d.mu.Unlock()
	var found []R
	for r := range d.resources {
		if match, ok := r.(R); ok {
			found = append(found, match)
		}
	}
	return found
}

// checkContext refuses to start an operation that nobody waits for any more.
func checkContext(ctx context.Context, op string) error {
	if ctx == nil {
		return badArgument(op, "the context is nil")
	}
	return failed(op, ctx.Err())
}
