// Package chaintest lets tests plan chains, and read the code that is generated for
// them, without a device.
package chaintest

import (
	"regexp"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/chain/build"
	"github.com/clkit-go/clkit/internal/chain/stage"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// A Device is a made-up device.
type Device struct {
	cl.Info
	PTX int
}

// The devices have the limits of NVIDIA's Hopper cards, of a GPU of another make, and of PoCL.
var (
	Hopper   = device("hopper", cl.GPU, 132, 1024, 48<<10, 90, "cl_nv_compiler_options")
	OtherGPU = device("other-gpu", cl.GPU, 24, 256, 32<<10, 0, "")
	CPU      = device("cpu", cl.CPU, 8, 4096, 1<<20, 0, "")
)

func device(name string, kind cl.Kind, units, group int, local int64, ptx int, extensions string) Device {
	return Device{cl.Info{
		Name: name, Kind: kind, ComputeUnits: units, MaxGroupSize: group, MaxGroupShape: [3]int{group, group, 64},
		GlobalMemory: 8 << 30, MaxBuffer: 2 << 30, LocalMemory: local, Extensions: extensions,
	}, ptx}
}

// Target returns the device as the planner sees it.
func (d Device) Target(settings schedule.Settings) target.Target {
	return target.Describe(d.Info, d.PTX, launch.LimitsOf(d.Info), settings)
}

// Graph returns what a chain computes.
func Graph(t testing.TB, chain string, r build.Request) *build.Graph {
	t.Helper()
	calls, err := new(stage.Parser).Parse(chain)
	if err != nil {
		t.Fatal(err)
	}
	g, err := build.New(calls, r)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

var comments = regexp.MustCompile(`(?m)[ \t]*//.*$|(?s:/\*.*?\*/)`)

// Code returns the lines of OpenCL C that a compiler acts on: no comments, and no empty lines.
func Code(source string) (lines []string) {
	for line := range strings.Lines(comments.ReplaceAllString(source, "")) {
		if line = strings.TrimRight(line, " \r\n"); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
