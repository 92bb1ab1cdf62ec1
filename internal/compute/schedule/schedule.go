// Package schedule decides how an operation is laid out on a device: shaped
// for a GPU or for a CPU, and with which tile sizes.
//
// Tests and benchmarks override the choice through the context. Users do so
// with CLKIT_TUNE, in the same syntax: "schedule=gpu,fused.rows=64". Beneath
// both lie the winners that "clkit tune" has stored for the device: see [For].
// Each number that can be overridden is a declared [Setting].
package schedule

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Kind is the shape of a kernel.
type Kind string

const (
	// GPU kernels have many small work-items that share tiles in local memory.
	GPU Kind = "gpu"
	// CPU kernels give each work-item a block, walked with explicit vectors.
	CPU Kind = "cpu"
)

// Settings is a list of name=value overrides, separated by commas; the last
// one of a name counts. It is comparable, and so can be part of a cache's key.
type Settings string

type contextKey struct{}

// With returns a context that adds the overrides to those in force.
func With(ctx context.Context, overrides Settings) context.Context {
	return Only(ctx, From(ctx)+","+overrides)
}

// Only returns a context in which these are all the overrides: neither earlier
// ones nor CLKIT_TUNE count.
func Only(ctx context.Context, overrides Settings) context.Context {
	return context.WithValue(ctx, contextKey{}, overrides)
}

// Force returns a context under which every device runs kernels of that kind.
func Force(ctx context.Context, kind Kind) context.Context {
	return With(ctx, "schedule="+Settings(kind))
}

// From returns the overrides in force, without any device's winners.
func From(ctx context.Context) Settings {
	if s, ok := ctx.Value(contextKey{}).(Settings); ok {
		return s
	}
	return Settings(os.Getenv("CLKIT_TUNE"))
}

// Kind returns the schedule for a device that is, or is not, a CPU.
func (s Settings) Kind(deviceIsCPU bool) Kind {
	if forced := Kind(s.lookup("schedule")); forced == GPU || forced == CPU {
		return forced
	}
	if deviceIsCPU {
		return CPU
	}
	return GPU
}

// number returns the named entry, or fallback where there is none.
func (s Settings) number(name string, fallback int) int {
	text := s.lookup(name)
	if text == "" {
		return fallback // Atoi would allocate its error
	}
	if value, err := strconv.Atoi(text); err == nil && value >= 0 {
		return value
	}
	return fallback
}

// Check reports an entry that Kind and Get would ignore as malformed.
func (s Settings) Check() error {
	for entry := range strings.SplitSeq(string(s), ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(entry), "=")
		isKind := name == "schedule" && (Kind(value) == GPU || Kind(value) == CPU)
		isInt := name != "schedule" && Settings(entry).number(name, -1) >= 0
		if name != "" && !isKind && !isInt {
			return fmt.Errorf("bad tuning entry %q: want schedule=gpu, schedule=cpu or NAME=NUMBER", entry)
		}
	}
	return nil
}

// lookup searches for the name and parses only its entry, as kernels ask for
// several names at every call.
func (s Settings) lookup(name string) (value string) {
	for rest := string(s); name != ""; {
		at := strings.Index(rest, name)
		if at < 0 {
			break
		}
		entry, after, _ := strings.Cut(rest[strings.LastIndexByte(rest[:at], ',')+1:], ",")
		if key, v, _ := strings.Cut(strings.TrimSpace(entry), "="); key == name {
			value = v
		}
		rest = after
	}
	return value
}
