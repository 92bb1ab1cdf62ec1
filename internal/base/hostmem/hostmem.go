// Package hostmem refuses work that cannot fit in the host's memory. Go cannot
// recover from an allocation that fails, so the question has to come first.
package hostmem

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync"
)

// ErrTooLittle is the kind of every refusal.
var ErrTooLittle = errors.New("too little memory")

var (
	root   = os.DirFS("/")
	limits = sync.OnceValue(func() []limit { return findLimits(root) })
)

// Total returns the size of the machine's memory in bytes, or 0 where it is not known.
func Total() int64 { return read(root, "proc/meminfo", "MemTotal:") << 10 }

const notWorthAsking = 16 << 20

// Check returns an error if the process cannot take that many bytes beside those
// that it has. It takes a float so that a product of sizes cannot overflow.
func Check(bytes float64) error {
	if bytes < notWorthAsking || bytes <= tightest(root, limits(), measureHeap()).left {
		return nil
	}
	debug.FreeOSMemory() // what is in the way may be garbage
	r := tightest(root, limits(), measureHeap())
	if bytes <= r.left {
		return nil
	}
	return r.refuse(bytes)
}

// CheckAddresses is [Check] for memory that is mapped and hardly touched, such as a
// library's code. Only "ulimit -v" counts that.
func CheckAddresses(bytes float64) error {
	if i := slices.IndexFunc(limits(), isAddressLimit); i >= 0 {
		if r := tightest(root, limits()[i:i+1], heap{}); bytes > r.left {
			return r.refuse(bytes)
		}
	}
	return nil
}

func (r room) refuse(bytes float64) error {
	return fmt.Errorf("%w: this needs %s, and the limit of %s (%s) leaves %s", ErrTooLittle, format(bytes), format(r.bytes), r.name, format(r.left))
}

// Left returns the most that [Check] would allow before it collects garbage.
func Left() int64 { return int64(tightest(root, limits(), measureHeap()).left) }

// LimitGarbage has the collector run before garbage takes the process past its
// limit: by itself it lets the heap double. GOMEMLIMIT, if set, stays.
func LimitGarbage() {
	if debug.SetMemoryLimit(-1) == math.MaxInt64 {
		const least = 64 << 20                       // below which the collector would never rest
		debug.SetMemoryLimit(max(Left()/4*3, least)) // a quarter is for the driver
	}
}

// heap is what Go knows of its memory, and the system does not.
type heap struct {
	taken float64 // allocated, though perhaps not touched yet
	idle  float64 // mapped, and free to use again
}

func measureHeap() heap {
	samples := []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	return heap{float64(samples[0].Value.Uint64()), float64(samples[1].Value.Uint64() + samples[2].Value.Uint64())}
}

func format(bytes float64) string {
	if bytes < 1<<30 {
		return fmt.Sprintf("%.0f MiB", bytes/(1<<20))
	}
	return fmt.Sprintf("%.1f GiB", bytes/(1<<30))
}
