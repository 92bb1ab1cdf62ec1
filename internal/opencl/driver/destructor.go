package driver

import (
	"sync"
	"sync/atomic"
)

var (
	// destructors holds the functions that have yet to be called, by a number that
	// stands for each in C.
	destructors    sync.Map
	lastDestructor atomic.Uintptr
	// refused holds the numbers of those that a driver would not take, by memory object.
	refused sync.Map

	// There is one callback for all, since Go never frees a callback.
	destructorCallback = sync.OnceValue(func() uintptr {
		return newCallback(func(_, number uintptr) uintptr { destroy(number); return 0 })
	})
)

// OnDestroy has the driver call destructor when it deletes a memory object, which may
// be after ReleaseMemory has returned, and on a thread of its own. If the driver takes no
// callback, as under Wine, ReleaseMemory calls it. It must not call OpenCL. It stays
// reachable until then, and so for good if the release fails.
func (a *API) OnDestroy(memory Handle, destructor func()) {
	number := lastDestructor.Add(1)
	destructors.Store(number, destructor)
	if a.do(clSetMemObjectDestructorCallback, uintptr(memory), destructorCallback(), number) != nil {
		refused.Store(memory, number)
	}
}

// ReleaseMemory drops the one reference to a buffer or an image.
func (a *API) ReleaseMemory(memory Handle) {
	number, found := refused.LoadAndDelete(memory) // now, since the handle may be reused at once
	if a.do(clReleaseMemObject, uintptr(memory)) == nil && found {
		destroy(number.(uintptr))
	}
}

func destroy(number uintptr) {
	if destructor, found := destructors.LoadAndDelete(number); found {
		destructor.(func())()
	}
}
