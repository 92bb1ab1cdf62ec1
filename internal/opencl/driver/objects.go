package driver

import (
	"runtime"
	"unsafe"
)

// Flags of a memory object.
const (
	MemReadWrite    = 1 << 0
	MemUseHostPtr   = 1 << 3
	MemAllocHostPtr = 1 << 4
)

// ImageFormat is a cl_image_format.
type ImageFormat struct{ Order, Type uint32 }

// Channel orders and channel types of an ImageFormat.
const (
	OrderR    = 0x10B0
	OrderRG   = 0x10B2
	OrderRGBA = 0x10B5

	SnormInt8     = 0x10D0
	SnormInt16    = 0x10D1
	UnormInt8     = 0x10D2
	UnormInt16    = 0x10D3
	SignedInt8    = 0x10D7
	SignedInt16   = 0x10D8
	SignedInt32   = 0x10D9
	UnsignedInt8  = 0x10DA
	UnsignedInt16 = 0x10DB
	UnsignedInt32 = 0x10DC
	Float         = 0x10DE
)

// Addressing modes and filter modes of a sampler.
const (
	AddressingNone           = 0x1130
	AddressingClampToEdge    = 0x1131
	AddressingClamp          = 0x1132
	AddressingRepeat         = 0x1133
	AddressingMirroredRepeat = 0x1134

	FilterNearest = 0x1140
	FilterLinear  = 0x1141
)

// ImageSize is an image's width, height and depth. A 2-D image has the depth 0.
type ImageSize [3]int

func (s ImageSize) objectType() uint32 {
	const image2D, image3D = 0x10F1, 0x10F2
	if s[2] == 0 {
		return image2D
	}
	return image3D
}

// region is the whole image, as commands name it.
func (s ImageSize) region() [3]int { return [3]int{s[0], s[1], max(s[2], 1)} }

// CreateContext makes a context for one device.
func (a *API) CreateContext(platform, device Handle) (Handle, error) {
	const contextPlatform = 0x1084
	properties := [...]uintptr{contextPlatform, uintptr(platform), 0}
	return a.create(clCreateContext, uintptr(unsafe.Pointer(&properties)), 1, uintptr(unsafe.Pointer(&device)), 0, 0)
}

// CreateQueue makes an in-order queue that records its commands' times.
func (a *API) CreateQueue(context, device Handle) (Handle, error) {
	const profilingEnable = 1 << 1
	return a.create(clCreateCommandQueue, uintptr(context), uintptr(device), profilingEnable)
}

// CreateBuffer makes a buffer. The caller keeps host, if any, pinned.
func (a *API) CreateBuffer(context Handle, flags uintptr, size int, host unsafe.Pointer) (Handle, error) {
	return a.create(clCreateBuffer, uintptr(context), flags, uintptr(size), uintptr(host))
}

// CreateSubBuffer makes a window on a buffer that is not itself a window.
func (a *API) CreateSubBuffer(buffer Handle, offset, size int) (Handle, error) {
	const typeRegion = 0x1220
	region := [2]int{offset, size}
	return a.create(clCreateSubBuffer, uintptr(buffer), MemReadWrite, typeRegion, uintptr(unsafe.Pointer(&region)))
}

// CreateImage makes an image.
func (a *API) CreateImage(context Handle, format ImageFormat, size ImageSize) (Handle, error) {
	description := struct { // a cl_image_desc
		kind uint32
		size ImageSize
		_    [3]int    // array size, row pitch, slice pitch
		_    [2]uint32 // mip levels, samples
		_    Handle    // buffer
	}{kind: size.objectType(), size: size}
	return a.create(clCreateImage, uintptr(context), MemReadWrite,
		uintptr(unsafe.Pointer(&format)), uintptr(unsafe.Pointer(&description)), 0)
}

// ImageFormats lists the formats that CreateImage takes for as many dimensions as size has.
func (a *API) ImageFormats(context Handle, size ImageSize) ([]ImageFormat, error) {
	subject := []uintptr{uintptr(context), MemReadWrite, uintptr(size.objectType())}
	var count uint32
	if err := a.ask(clGetSupportedImageFormats, subject, 0, 0, uintptr(unsafe.Pointer(&count))); err != nil || count == 0 {
		return nil, err
	}
	formats := make([]ImageFormat, count)
	return formats, a.ask(clGetSupportedImageFormats, subject, uintptr(count), uintptr(unsafe.Pointer(&formats[0])), 0)
}

// CreateSampler makes a sampler.
func (a *API) CreateSampler(context Handle, normalized bool, addressing, filter uintptr) (Handle, error) {
	return a.create(clCreateSampler, uintptr(context), boolean(normalized), addressing, filter)
}

// CreateProgram makes a program from source text.
func (a *API) CreateProgram(context Handle, source string) (Handle, error) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	text := cString(source)
	pinner.Pin(text)
	return a.create(clCreateProgramWithSource, uintptr(context), 1, uintptr(unsafe.Pointer(&text)), 0)
}

// LoadProgram makes a program from what ProgramBinary returned. It has still to
// be built.
func (a *API) LoadProgram(context, device Handle, binary []byte) (Handle, error) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	// A binary may be text, which a driver may read up to a zero byte.
	data, size := cString(string(binary)), len(binary)
	pinner.Pin(data)
	return a.create(clCreateProgramWithBinary, uintptr(context), 1, uintptr(unsafe.Pointer(&device)),
		uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&data)), 0)
}

// BuildProgram compiles and links, and returns when that is done.
func (a *API) BuildProgram(program, device Handle, options string) error {
	return a.do(clBuildProgram, uintptr(program), 1, uintptr(unsafe.Pointer(&device)),
		uintptr(unsafe.Pointer(cString(spellOptions(options)))), 0, 0)
}

// ProgramBinary returns the compiled form of a program that has one device. It
// is empty where the driver offers none.
func (a *API) ProgramBinary(program Handle) ([]byte, error) {
	query := a.QueryProgram(program)
	size := query.Size(ProgramBinarySizes)
	if query.Err != nil || size <= 0 {
		return nil, query.Err
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	binary := make([]byte, size+1) // with room for the end of a text
	data := &binary[0]
	pinner.Pin(data)
	err := a.do(clGetProgramInfo, uintptr(program), uintptr(programBinaries),
		unsafe.Sizeof(data), uintptr(unsafe.Pointer(&data)), 0)
	return binary[:size], err
}

// CreateKernel makes a kernel of a built program.
func (a *API) CreateKernel(program Handle, name string) (Handle, error) {
	return a.create(clCreateKernel, uintptr(program), uintptr(unsafe.Pointer(cString(name))))
}

// SetKernelArg copies an argument into a kernel. It is not thread-safe.
func (a *API) SetKernelArg(kernel Handle, index, size int, value unsafe.Pointer) error {
	return a.do(clSetKernelArg, uintptr(kernel), uintptr(index), uintptr(size), uintptr(value))
}

// RetainContext adds a reference to a context.
func (a *API) RetainContext(context Handle) error { return a.do(clRetainContext, uintptr(context)) }

// ReleaseContext drops a reference to a context.
func (a *API) ReleaseContext(context Handle) { a.release(clReleaseContext, context) }

// ReleaseQueue drops a reference to a queue.
func (a *API) ReleaseQueue(queue Handle) { a.release(clReleaseCommandQueue, queue) }

// ReleaseSampler drops a reference to a sampler.
func (a *API) ReleaseSampler(sampler Handle) { a.release(clReleaseSampler, sampler) }

// ReleaseProgram drops a reference to a program.
func (a *API) ReleaseProgram(program Handle) { a.release(clReleaseProgram, program) }

// ReleaseKernel drops a reference to a kernel.
func (a *API) ReleaseKernel(kernel Handle) { a.release(clReleaseKernel, kernel) }

// ReleaseEvent drops a reference to an event.
func (a *API) ReleaseEvent(event Handle) { a.release(clReleaseEvent, event) }

// release reports no failure, because nothing could be done about one: a second
// try might free the object twice.
func (a *API) release(f function, object Handle) { _ = a.do(f, uintptr(object)) }

func boolean(b bool) uintptr {
	if b {
		return 1
	}
	return 0
}
