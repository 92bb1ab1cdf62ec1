package schedule

import (
	"context"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/clkit-go/clkit/cl"
)

// Untuned is the override that leaves the stored winners out.
const Untuned Settings = "tuned=0"

// For returns the settings in force on a device: the context's, over those of
// CLKIT_TUNE, over the stored winners of the schedule that these choose.
func For(ctx context.Context, dev *cl.Device) Settings {
	return From(ctx).over(dev.Info())
}

func (s Settings) over(info cl.Info) Settings {
	if s.number("tuned", tunedByDefault()) == 0 {
		return s
	}
	winners := winnersFor(identify(info))[s.Kind(info.Kind == cl.CPU)]
	if winners == "" || s == "" {
		return winners + s // one is empty, so nothing is allocated
	}
	return winners + "," + s
}

// tunedByDefault is 0 in clkit's own test programs, which must not depend on
// what their developer has tuned. Its users' tests and benchmarks get 1.
var tunedByDefault = sync.OnceValue(func() int {
	if build, ok := debug.ReadBuildInfo(); ok && isOwnTest(build.Path) {
		return 0
	}
	return 1
})

func isOwnTest(program string) bool {
	return strings.HasPrefix(program, "github.com/clkit-go/clkit/") && strings.HasSuffix(program, ".test")
}

// loaded holds each device's winners, all operations together, once they are read.
var loaded = struct {
	sync.RWMutex
	winners map[identity]map[Kind]Settings
}{winners: map[identity]map[Kind]Settings{}}

func winnersFor(id identity) map[Kind]Settings {
	loaded.RLock()
	winners := loaded.winners[id]
	loaded.RUnlock()
	if winners != nil {
		return winners
	}
	loaded.Lock()
	defer loaded.Unlock()
	if loaded.winners[id] == nil {
		loaded.winners[id] = id.store().byKind()
	}
	return loaded.winners[id]
}

// forget makes the next calls read their files again.
func forget() {
	loaded.Lock()
	defer loaded.Unlock()
	clear(loaded.winners)
}
