// Package dynlib calls a C library that the system may have, without cgo. Nothing is
// opened until it is asked for, so a program that never needs one starts no slower.
package dynlib

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"runtime"
)

// errLeftOut is why no library opens in a build with the tag noopencl, or for another
// platform than Linux, macOS and Windows on amd64 and arm64.
var errLeftOut = errors.New("this build loads no libraries")

// A Library is known by its name, such as "libheif", and the version of its ABI.
type Library struct {
	Name, Version    string
	Debian, Homebrew string // its packages
}

// Load opens a library for good, or says how to get it. F is a struct of functions, and
// each gets the C function that its tag names. A uintptr among them gets that function's address.
func Load[F any](l Library) (*F, error) {
	var first error
	for _, file := range files(l.Name, l.Version) {
		handle, err := open(file)
		if err == nil {
			return bindAll[F](handle, file)
		}
		first = cmp.Or(first, err)
	}
	switch {
	case errors.Is(first, errLeftOut):
		return nil, first
	case runtime.GOOS == "windows":
		return nil, fmt.Errorf("put %s.dll, and the files that it needs, beside the program (%w)", l.Name, first)
	case runtime.GOOS == "darwin":
		return nil, fmt.Errorf("install it with brew install %s", l.Homebrew)
	}
	return nil, fmt.Errorf("install it, on Debian with apt install %s (%w)", l.Debian, first)
}

func bindAll[F any](handle uintptr, file string) (*F, error) {
	functions := new(F)
	for field, value := range reflect.ValueOf(functions).Elem().Fields() {
		symbol := field.Tag.Get("c")
		switch address, err := lookUp(handle, symbol); {
		case err != nil:
			return nil, fmt.Errorf("install a newer one (%s lacks %s)", file, symbol)
		case value.Kind() == reflect.Uintptr:
			value.SetUint(uint64(address))
		default:
			bind(value.Addr().Interface(), address)
		}
	}
	return functions, nil
}
