package cl

import (
	"regexp"
	"strings"
)

// argumentInfoFlag has the driver keep the names and types of kernels' parameters.
const argumentInfoFlag = "-cl-kernel-arg-info"

// bareKernel matches the head of a kernel that has no parameters, up to its list of them.
var bareKernel = regexp.MustCompile(`(\b(?:__)?kernel\b[^;{}]*?\bvoid\b[^;{}]*?\b\w+\s*)\(\s*(?:void\s*)?\)`)

// comments matches comments, and as its group the strings in which they cannot begin.
var comments = regexp.MustCompile(`("(?:[^"\\\n]|\\.)*")|//.*|/\*(?s:.*?)\*/`)

// standIn is the parameter that such a kernel is lent.
const standIn = "clkit_stand_in"

// compileBare builds a program in which a kernel has no parameters, for a driver
// that cannot describe such a kernel: NVIDIA's writes PTX that its own assembler
// refuses. The signatures come from a second build, in which each has a parameter.
// It returns nil if that is not the program's trouble.
func (d *Device) compileBare(op string, r recipe, text, flags string) *compiled {
	uncommented := comments.ReplaceAllString(text, " $1")
	lent := bareKernel.ReplaceAllString(uncommented, "$1(int "+standIn+")")
	if lent == uncommented {
		return nil
	}
	described, err := d.compileSource(op, r, lent, flags)
	if err != nil {
		return nil
	}
	defer described.free()
	handle, err := d.api.CreateProgram(d.context, text)
	if err != nil {
		return nil
	}
	m := described.manifest()
	for name, known := range m.Kernels {
		if len(known.Params) == 1 && known.Params[0].Name == standIn {
			m.Kernels[name] = signature{Group: known.Group}
		}
	}
	return d.buildKnown(handle, strings.ReplaceAll(flags, argumentInfoFlag, ""), m)
}
