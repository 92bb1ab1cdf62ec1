package schedule

import (
	"strconv"

	"github.com/clkit-go/clkit/cl"
)

// MostRegisters is the highest cap on the registers of a work-item.
const MostRegisters = 255

// CanCapRegisters reports whether the device's compiler takes a [RegisterCapFlag].
func CanCapRegisters(info cl.Info) bool { return info.HasExtension("cl_nv_compiler_options") }

// RegisterCapFlag returns the build flag that holds a work-item to so many
// registers, so that more groups fit a compute unit. It returns "" for 0, and for
// a compiler that has no such flag.
func RegisterCapFlag(info cl.Info, registers int) string {
	if registers == 0 || !CanCapRegisters(info) {
		return ""
	}
	return "-cl-nv-maxrregcount=" + strconv.Itoa(min(registers, MostRegisters))
}
