// Package inspect finds out what a driver does not tell of a program: how its
// structs are laid out, and what kind of sample it expects of each image.
//
// C cannot list a struct's members, so a layout takes two small programs. In the
// first, the device's preprocessor turns the source into a string, with its macros
// expanded and its conditions settled. Only names are read from that. The second is
// the source with one more kernel, which reports sizeof, offsetof and the type of
// each name. So alignment, packing and the lengths of arrays are the compiler's own.
package inspect

// Program is source that compiles for a device.
type Program struct {
	Source    string
	Flags     string // the compiler's, for the folders after -I
	HasMacros bool   // some are defined above the source
	// Run builds other source with the program's macros and flags. It launches one
	// work-item of [Kernel] on a buffer of [OutputBytes] zeros, and returns the buffer.
	Run func(source string) ([]byte, error)
}

const (
	// Kernel is the name of the kernel in each source that a [Program] runs.
	Kernel = "clkit_inspect"
	// OutputBytes is the size of its one argument.
	OutputBytes = 1 << 20
	// Exempt is a macro with which clkit's own programs go without inspection.
	// Their tests check their arguments, and they should compile only once.
	Exempt = "clkit_own_program"
)
