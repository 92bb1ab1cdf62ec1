package cl

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// Program is compiled source. It needs no Close, and stays valid for as long as
// its device is open.
type Program struct {
	dev    *Device
	code   *compiled
	recipe recipe
}

// KernelInfo describes a kernel as compiled for a device.
type KernelInfo struct {
	Name          string
	Params        []Param
	MaxGroupSize  int    // the largest work-group that the driver promises to run
	GroupMultiple int    // work-groups should be a multiple of this
	RequiredGroup [3]int // from reqd_work_group_size, or zeros
	LocalMemory   int64  // bytes for a work-group, without the __local arguments
	PrivateMemory int64  // bytes for a work-item
}

// String returns the kernel's signature, such as "scale(__global float* a, float by)".
func (k KernelInfo) String() string {
	params := make([]string, len(k.Params))
	for i, param := range k.Params {
		params[i] = param.String()
	}
	return k.Name + "(" + strings.Join(params, ", ") + ")"
}

// Param is a kernel's parameter. It is the zero Param if the driver does not say.
type Param struct {
	Name  string
	Type  string // without qualifiers: "uint", "float4*", "image2d_t", or a typedef's name
	Space Space
}

// String returns the parameter's declaration.
func (p Param) String() string {
	switch p.Space {
	case GlobalSpace, ConstantSpace, LocalSpace:
		return fmt.Sprintf("%s %s %s", p.Space, p.Type, p.Name)
	case PrivateSpace, ImageSpace:
		return p.Type + " " + p.Name
	}
	return "?"
}

// Space says where a parameter's data lies, and so what argument it takes.
type Space string

// The spaces.
const (
	PrivateSpace  Space = "__private"  // a value or a [Sampler]
	GlobalSpace   Space = "__global"   // a [Buffer], [Structs] or nil
	ConstantSpace Space = "__constant" // the same
	LocalSpace    Space = "__local"    // the result of [Local]
	ImageSpace    Space = "image"      // an [Image]
)

// newParam evens out the ways in which drivers spell a type.
func newParam(name, typeName string, address, access int) Param {
	words := slices.DeleteFunc(strings.Fields(strings.ReplaceAll(typeName, "*", " * ")), func(word string) bool {
		switch strings.TrimPrefix(word, "__") {
		case "const", "volatile", "restrict", "global", "local", "constant", "private", "read_only", "write_only", "read_write":
			return true
		}
		return false
	})
	p := Param{Name: name, Type: strings.ReplaceAll(strings.Join(words, " "), " *", "*"), Space: PrivateSpace}
	if rest, ok := strings.CutPrefix(p.Type, "unsigned "); ok {
		p.Type = "u" + rest
	}
	p.Type = strings.TrimPrefix(p.Type, "signed ")
	isPointer := strings.HasSuffix(p.Type, "*")
	switch {
	case p.Type == "sampler_t":
	case imageType.MatchString(p.Type), !isPointer && address == driver.AddressGlobal && access != driver.AccessNone:
		p.Space = ImageSpace
	case address == driver.AddressGlobal:
		p.Space = GlobalSpace
	case address == driver.AddressConstant:
		p.Space = ConstantSpace
	case address == driver.AddressLocal:
		p.Space = LocalSpace
	}
	return p
}

// Kernels returns the names of the program's kernels, sorted.
func (p *Program) Kernels() []string {
	if p == nil || p.code == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(p.code.kernels))
}

// Log returns the compiler's messages, such as warnings.
func (p *Program) Log() string {
	if p == nil || p.code == nil {
		return ""
	}
	return p.code.log
}

// Kernel describes one of the program's kernels.
func (p *Program) Kernel(name string) (KernelInfo, error) {
	const op = "describe kernel"
	k, err := p.find(op, name)
	if err != nil {
		return KernelInfo{}, err
	}
	if err := p.dev.enter(op); err != nil {
		return KernelInfo{}, err
	}
	defer p.dev.gate.leave()
	info := k.info
	info.Params = slices.Clone(info.Params)
	return info, nil
}

func (p *Program) find(op, name string) (*kernel, error) {
	if p == nil || p.code == nil {
		return nil, badArgument(op, "the program is nil")
	}
	k, ok := p.code.kernels[name]
	if !ok {
		return nil, badArgument(op, "there is no kernel %q; the program has %q", name, p.Kernels())
	}
	return k, nil
}
