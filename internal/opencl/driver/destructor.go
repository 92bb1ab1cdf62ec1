package driver

import (
	"sync"
	"sync/atomic"
)

var (
	// destructors holds the functions that drivers have yet to call, by a number that
	// stands for each in C.
	destructors    sync.Map
	lastDestructor atomic.Uintptr

	// There is one callback for all, since Go never frees a callback.
	destructorCallback = sync.OnceValue(func() uintptr {
		return newCallback(func(_, number uintptr) uintptr {
			if destructor, found := destructors.LoadAndDelete(number); found {
				destructor.(func())()
			}
			return 0
		})
	})
)

// OnDestroy has the driver call destructor when it deletes a memory object, which may
// be after ReleaseMemory has returned, and on a thread of its own. destructor must not
// call OpenCL. It stays reachable until then, and for good if OnDestroy fails.
func (a *API) OnDestroy(memory Handle, destructor func()) error {
	number := lastDestructor.Add(1)
	destructors.Store(number, destructor)
	return a.do(clSetMemObjectDestructorCallback, uintptr(memory), destructorCallback(), number)
}
