package driver

import (
	"errors"
	"fmt"
	"unsafe"
)

// ErrLeftOut is why no library opens unless OpenCL is [BuiltIn].
var ErrLeftOut = errors.New("this build leaves OpenCL out (the tag noopencl)")

// Platform is one vendor's OpenCL, and the entry points that reach it.
type Platform struct {
	API    *API
	Handle Handle
}

// Loader returns the platforms of the system's OpenCL library.
func Loader() ([]Platform, error) {
	api, err := loaderAPI()
	if err != nil {
		return nil, err
	}
	return api.platforms()
}

// OpenLoader returns why the system's OpenCL library cannot be used, or nil. It
// starts no driver.
func OpenLoader() error {
	_, err := loaderAPI()
	return err
}

// loaderAPI looks in the process first. A tool that preloads its own OpenCL, as an
// emulator does, would otherwise be mixed with a second one, and crash.
func loaderAPI() (*API, error) {
	if api := exportedAPI(processSymbol); api != nil {
		return api, nil
	}
	library, err := openLoader()
	if err != nil {
		return nil, err
	}
	api := exportedAPI(library)
	if api == nil {
		return nil, errors.New("the system's OpenCL library is older than version 1.2")
	}
	return api, nil
}

// Library returns the platforms of one library: a loader, or a vendor's driver,
// which is then called with no loader in between. Libraries are never unloaded,
// since drivers leave threads running.
func Library(name string) ([]Platform, error) {
	library, err := openLibrary(name)
	if err != nil {
		return nil, err
	}
	if api := exportedAPI(library); api != nil {
		return api.platforms()
	}
	list := library("clIcdGetPlatformIDsKHR")
	if lookUp := library("clGetExtensionFunctionAddress"); lookUp != 0 {
		if found := callC(lookUp, uintptr(unsafe.Pointer(cString("clIcdGetPlatformIDsKHR")))); found != 0 {
			list = found
		}
	}
	if list == 0 {
		return nil, fmt.Errorf("%s is not an OpenCL library", name)
	}
	// The extension's function has the signature of clGetPlatformIDs.
	var table dispatchTable
	table[clGetPlatformIDs] = list
	platforms, err := (&API{table: &table}).platforms()
	for i, platform := range platforms {
		// Each object of such a driver begins with a pointer to its table.
		platforms[i].API = &API{table: *(**dispatchTable)(foreignPointer(uintptr(platform.Handle)))}
	}
	return platforms, err
}

// Preload loads a library that a driver will ask for by its bare name, from a
// folder that the system does not search. It reports whether that worked.
func Preload(path string) bool {
	_, err := openLibrary(path)
	return err == nil
}

// symbols gives the address of an exported function, or 0.
type symbols func(name string) uintptr

// exportedAPI returns nil unless the library exports every function by name.
// Vendors' drivers export only a few.
func exportedAPI(library symbols) *API {
	table := new(dispatchTable)
	for f, name := range functionNames {
		if name == "" {
			continue
		}
		if table[f] = library(name); table[f] == 0 {
			return nil
		}
	}
	return &API{table: table}
}

func (a *API) platforms() ([]Platform, error) {
	// Each argument is passed as one word, and OpenCL's bit fields have 64 bits.
	if unsafe.Sizeof(Handle(0)) < 8 {
		return nil, errors.New("OpenCL can be called only from a 64-bit program")
	}
	handles, err := a.list(clGetPlatformIDs)
	platforms := make([]Platform, len(handles))
	for i, handle := range handles {
		platforms[i] = Platform{API: a, Handle: handle}
	}
	return platforms, err
}

// Devices returns the platform's devices, of every type.
func (p Platform) Devices() ([]Handle, error) {
	const allTypes = 0xFFFFFFFF
	return p.API.list(clGetDeviceIDs, uintptr(p.Handle), allTypes)
}

// list asks for a number of handles and then for the handles. OpenCL calls an
// empty list a failure; list does not.
func (a *API) list(f function, subject ...uintptr) ([]Handle, error) {
	var count uint32
	err := a.ask(f, subject, 0, 0, uintptr(unsafe.Pointer(&count)))
	if status := StatusOf(err); status == DeviceNotFound || status == PlatformNotFound {
		return nil, nil
	}
	if err != nil || count == 0 {
		return nil, err
	}
	handles := make([]Handle, count)
	if err := a.ask(f, subject, uintptr(count), uintptr(unsafe.Pointer(&handles[0])), 0); err != nil {
		return nil, err
	}
	return handles, nil
}
