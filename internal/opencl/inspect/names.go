package inspect

import (
	"regexp"
	"strings"
)

// A kernel that is named like a built-in function clashes with it on some compilers,
// and hides it on others. So it is compiled under a name with this in front.
const kernelPrefix = "clkit_kernel_"

const attributes = `(?:\s*__attribute__\s*\(\([^;{}]*?\)\))*\s*`

var kernelHead = regexp.MustCompile(`\b(?:__)?kernel\b` + attributes + `void\b` + attributes + `(\w+)\s*\(`)

// builtinFunction matches the functions of OpenCL C 1.2, section 6.12, but for those whose
// names no kernel is likely to have, such as get_global_id and convert_int.
var builtinFunction = regexp.MustCompile(`^(?:` + strings.Join(strings.Fields(`
	a?(?:sin|cos|tan)(?:h|pi)? atan2(?:pi)? sincos cbrt ceil copysign erfc? exp(?:2|10|m1)? fabs fdim floor fma fmax fmin fmod
	fract frexp hypot ilogb ldexp [lt]gamma log(?:2|10|1p|b)? mad maxmag minmag modf nan nextafter pow[nr]? remainder remquo
	rint rootn round r?sqrt trunc (?:native|half)_(?:sin|cos|tan|divide|recip|powr|r?sqrt|(?:exp|log)(?:2|10)?)
	abs abs_diff (?:add|sub|mad)_sat r?hadd clamp clz ctz (?:mad|mul)(?:_hi|24) max min rotate upsample popcount
	degrees radians mix step smoothstep sign cross dot (?:fast_)?(?:distance|length|normalize)
	is(?:equal|notequal|greater|greaterequal|less|lessequal|lessgreater|finite|inf|nan|normal|ordered|unordered)
	signbit any all bitselect select shuffle2? barrier mem_fence prefetch printf v(?:load|store)(?:[2348]|16|_half)?
	atom(?:ic)?_(?:add|sub|xchg|inc|dec|cmpxchg|min|max|and|or|xor) (?:read|write)_image(?:f|i|ui)`), "|") + `)$`)

// RenameKernels gives other names to the kernels that are named like built-in functions.
func RenameKernels(source string) string {
	var renamed strings.Builder
	done := 0
	for _, at := range kernelHead.FindAllStringSubmatchIndex(WithoutComments(source), -1) {
		if builtinFunction.MatchString(source[at[2]:at[3]]) {
			renamed.WriteString(source[done:at[2]] + kernelPrefix)
			done = at[2]
		}
	}
	return renamed.String() + source[done:]
}

// Unrenamed returns a name as the source has it. It undoes RenameKernels, and PoCL's
// macros, which put _cl_ before every word that is a built-in function's name.
func Unrenamed(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name, kernelPrefix), "_cl_")
}
