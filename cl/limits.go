package cl

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// limitsVariable makes every device pretend to be a smaller one, in what it
// reports and in what it accepts: "group=64,local=16384,float64=0".
const limitsVariable = "CLKIT_LIMITS"

// limits are what limitsVariable asks for. The zero value changes nothing.
type limits struct {
	group       int   // work-items in a work-group
	kernelGroup int   // the same, but told only of each compiled kernel
	local       int64 // bytes for a work-group
	buffer      int64 // bytes in one buffer
	launch      time.Duration
	noFloat64   bool
	noImages    bool
}

func parseLimits(text string) (limits, error) {
	var l limits
	for entry := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(entry), "=")
		n, err := strconv.Atoi(value)
		switch positive := err == nil && n > 0; {
		case name == "" && value == "":
		case name == "group" && positive:
			l.group = n
		case name == "kernel" && positive:
			l.kernelGroup = n
		case name == "local" && positive:
			l.local = int64(n)
		case name == "buffer" && positive:
			l.buffer = int64(n)
		case name == "launch" && positive:
			l.launch = time.Duration(min(n, 1e9)) * time.Microsecond
		case name == "float64" && value == "0":
			l.noFloat64 = true
		case name == "images" && value == "0":
			l.noImages = true
		default:
			return limits{}, fmt.Errorf("%w: %s has %q; want group=ITEMS, kernel=ITEMS, local=BYTES, buffer=BYTES, launch=MICROSECONDS, float64=0 or images=0",
				ErrArgument, limitsVariable, entry)
		}
	}
	return l, nil
}

// lower returns actual, or a limit that is set and is less.
func lower[T int | int64](actual, limit T) T {
	if limit == 0 {
		return actual
	}
	return min(actual, limit)
}

// device returns a description within the limits. Launches and allocations are
// checked against it, whatever the driver would accept.
func (l limits) device(info Info) Info {
	info.MaxGroupSize = lower(info.MaxGroupSize, l.group)
	for i, side := range info.MaxGroupShape {
		info.MaxGroupShape[i] = lower(side, l.group)
	}
	info.LocalMemory = lower(info.LocalMemory, l.local)
	info.MaxBuffer = lower(info.MaxBuffer, l.buffer)
	info.LaunchLimit = l.launch
	if l.noFloat64 {
		isFloat64 := func(name string) bool { return strings.HasSuffix(name, "_fp64") }
		info.Float64, info.Extensions = false, strings.Join(slices.DeleteFunc(strings.Fields(info.Extensions), isFloat64), " ")
	}
	if l.noImages {
		info.Images, info.MaxImageSize = false, [2]int{}
	}
	return info
}

// largestGroup returns the limit on any kernel's work-groups, or 0.
func (l limits) largestGroup() int {
	if l.group == 0 {
		return l.kernelGroup
	}
	return lower(l.group, l.kernelGroup)
}

// choose gives a range the widest groups that divide it, where the driver,
// knowing nothing of the limits, would have chosen.
func (l limits) choose(r Range) Range {
	side := min(l.largestGroup(), r.global[0])
	if r.grouped || side == 0 {
		return r
	}
	for r.global[0]%side != 0 {
		side--
	}
	return r.Group(side)
}

// recipe hides the missing features from the compiler: their macros are gone,
// and their types become unknown names that say why.
func (l limits) recipe(r recipe) recipe {
	if l.noFloat64 {
		r.defines = hide("float64", "cl_khr_fp64 cl_amd_fp64 __opencl_c_fp64", "double double2 double3 double4 double8 double16") + r.defines
		r.flags = strings.TrimSpace(r.flags + " -cl-single-precision-constant")
	}
	if l.noImages {
		r.defines = hide("images", "__IMAGE_SUPPORT__ __opencl_c_images", "image1d_t image2d_t image3d_t sampler_t") + r.defines
	}
	return r
}

func hide(feature, macros, types string) string {
	var text strings.Builder
	for name := range strings.FieldsSeq(macros) {
		fmt.Fprintf(&text, "#undef %s\n", name)
	}
	for name := range strings.FieldsSeq(types) {
		fmt.Fprintf(&text, "#undef %s\n#define %[1]s %s_forbids_%s\n", name, limitsVariable, feature)
	}
	return text.String()
}
