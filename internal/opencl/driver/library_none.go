//go:build noopencl

package driver

// BuiltIn is false: this build loads no library, and so needs no C library to start.
const BuiltIn = false

func openLoader() (symbols, error)        { return nil, ErrLeftOut }
func openLibrary(string) (symbols, error) { return nil, ErrLeftOut }
func processSymbol(string) uintptr        { return 0 }

// These are never reached, since no library gives an address.
func newCallback(func(a, b uintptr) uintptr) uintptr { panic(ErrLeftOut) }
func callC(uintptr, ...uintptr) uintptr              { panic(ErrLeftOut) }
