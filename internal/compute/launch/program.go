package launch

import (
	"context"
	"slices"
	"strconv"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/opencl/builtins"
	"github.com/clkit-go/clkit/internal/opencl/inspect"
)

// A Define is a macro, by which a kernel learns a size or a type when it is compiled.
type Define struct{ Name, Value string }

// Int defines a number.
func Int(name string, value int) Define { return Define{name, strconv.Itoa(value)} }

// Bool defines 1 or 0.
func Bool(name string, on bool) Define { return Int(name, arith.OneIf(on)) }

// Text defines a type, or any other line of OpenCL C.
func Text(name, value string) Define { return Define{name, value} }

// Lines returns the macros as OpenCL C, for a program whose whole text is shown to users.
func Lines(defines ...Define) (text string) {
	for _, d := range defines {
		text += "#define " + d.Name + " " + d.Value + "\n"
	}
	return text
}

// A Program is OpenCL C, with all that its compiler is told.
type Program struct {
	File    string // what the compiler's messages call it; it may be empty
	Source  string
	Defines []Define
	// Registers, unless it is 0, holds a work-item to so many registers where the
	// compiler can, so that more work-groups fit a compute unit.
	Registers int
	// FewBuiltins promises that the source calls only the functions in package builtins,
	// which spares PoCL its slow header.
	FewBuiltins bool
}

// With returns the program with more macros.
func (p Program) With(defines ...Define) Program {
	p.Defines = append(slices.Clip(p.Defines), defines...)
	return p
}

// Build compiles the program. The device keeps what it has compiled, so it is cheap
// to call before every launch.
func (p Program) Build(ctx context.Context, dev *cl.Device) (*cl.Program, error) {
	options := append(make([]cl.BuildOption, 0, 32), cl.WithFlags(p.flags(dev.Info())), cl.WithDefine(inspect.Exempt, "1")) // on the stack
	if p.File != "" {
		options = append(options, cl.WithFileName(p.File))
	}
	for _, d := range p.Defines {
		options = append(options, cl.WithDefine(d.Name, d.Value))
	}
	return dev.Build(ctx, p.Source, options...)
}

func (p Program) flags(info cl.Info) string {
	flags := "-w" // or PoCL warns of every 16-lane argument on a CPU with narrower registers
	if p.Registers > 0 && CanCapRegisters(info) {
		flags += " -cl-nv-maxrregcount=" + strconv.Itoa(min(p.Registers, MostRegisters))
	}
	if p.FewBuiltins {
		flags += " " + builtins.Flag
	}
	return flags
}

// MostRegisters is the highest cap on the registers of a work-item.
const MostRegisters = 255

// CanCapRegisters reports whether the device's compiler heeds [Program.Registers].
func CanCapRegisters(info cl.Info) bool { return info.HasExtension("cl_nv_compiler_options") }
