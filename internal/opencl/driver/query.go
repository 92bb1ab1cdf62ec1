package driver

import (
	"slices"
	"strings"
	"unsafe"
)

// Property names something that OpenCL can be asked about an object.
type Property uintptr

// The properties, named after the specification's CL_ constants.
const (
	PlatformName Property = 0x0902

	DeviceType              Property = 0x1000
	DeviceMaxComputeUnits   Property = 0x1002
	DeviceMaxWorkGroupSize  Property = 0x1004
	DeviceMaxWorkItemSizes  Property = 0x1005
	DeviceMaxClockFrequency Property = 0x100C
	DeviceMaxMemAllocSize   Property = 0x1010
	DeviceImage2DMaxWidth   Property = 0x1011
	DeviceImage2DMaxHeight  Property = 0x1012
	DeviceImageSupport      Property = 0x1016
	DeviceMaxParameterSize  Property = 0x1017
	DeviceMemBaseAddrAlign  Property = 0x1019
	DeviceGlobalMemSize     Property = 0x101F
	DeviceMaxConstantBuffer Property = 0x1020
	DeviceLocalMemSize      Property = 0x1023
	DeviceEndianLittle      Property = 0x1026
	DeviceAvailable         Property = 0x1027
	DeviceCompilerAvailable Property = 0x1028
	DeviceName              Property = 0x102B
	DeviceVendor            Property = 0x102C
	DriverVersion           Property = 0x102D
	DeviceVersion           Property = 0x102F
	DeviceExtensions        Property = 0x1030
	DeviceHostUnifiedMemory Property = 0x1035
	DeviceCapabilityMajorNV Property = 0x4000
	DeviceCapabilityMinorNV Property = 0x4001

	MemReferenceCount Property = 0x1105

	ProgramBinarySizes Property = 0x1165
	programBinaries    Property = 0x1166
	ProgramNumKernels  Property = 0x1167
	ProgramKernelNames Property = 0x1168
	ProgramBuildLog    Property = 0x1183

	KernelNumArgs              Property = 0x1191
	KernelArgAddressQualifier  Property = 0x1196
	KernelArgAccessQualifier   Property = 0x1197
	KernelArgTypeName          Property = 0x1198
	KernelArgName              Property = 0x119A
	KernelWorkGroupSize        Property = 0x11B0
	KernelCompileWorkGroupSize Property = 0x11B1
	KernelLocalMemSize         Property = 0x11B2
	KernelPreferredMultiple    Property = 0x11B3
	KernelPrivateMemSize       Property = 0x11B4

	eventExecutionStatus Property = 0x11D3
	profilingQueued      Property = 0x1280 // followed by submit, start and end
)

// Values of DeviceType, KernelArgAddressQualifier and KernelArgAccessQualifier.
const (
	TypeCPU = 1 << 1
	TypeGPU = 1 << 2

	AddressGlobal   = 0x119B
	AddressLocal    = 0x119C
	AddressConstant = 0x119D
	AddressPrivate  = 0x119E

	AccessNone = 0x11A3
)

// Query reads the properties of one object. After a failure it returns zeros
// and keeps the error in Err, so that a run of questions needs one check.
type Query struct {
	Err error

	api      *API
	function function
	subject  []uintptr
}

func (a *API) query(f function, subject ...uintptr) *Query {
	return &Query{api: a, function: f, subject: subject}
}

// Query asks about the platform.
func (p Platform) Query() *Query { return p.API.query(clGetPlatformInfo, uintptr(p.Handle)) }

// QueryDevice asks about a device.
func (a *API) QueryDevice(device Handle) *Query { return a.query(clGetDeviceInfo, uintptr(device)) }

// QueryMemory asks about a buffer or an image.
func (a *API) QueryMemory(memory Handle) *Query { return a.query(clGetMemObjectInfo, uintptr(memory)) }

// QueryProgram asks about a program.
func (a *API) QueryProgram(program Handle) *Query {
	return a.query(clGetProgramInfo, uintptr(program))
}

// QueryBuild asks about a program's last build.
func (a *API) QueryBuild(program, device Handle) *Query {
	return a.query(clGetProgramBuildInfo, uintptr(program), uintptr(device))
}

// QueryKernel asks about a kernel.
func (a *API) QueryKernel(kernel Handle) *Query { return a.query(clGetKernelInfo, uintptr(kernel)) }

// QueryGroup asks about a kernel's work-groups on a device.
func (a *API) QueryGroup(kernel, device Handle) *Query {
	return a.query(clGetKernelWorkGroupInfo, uintptr(kernel), uintptr(device))
}

// QueryArg asks about one of a kernel's parameters.
func (a *API) QueryArg(kernel Handle, index int) *Query {
	return a.query(clGetKernelArgInfo, uintptr(kernel), uintptr(index))
}

// ask calls a function whose first arguments say what is asked about.
//
//go:uintptrescapes
func (a *API) ask(f function, subject []uintptr, rest ...uintptr) error {
	return a.do(f, slices.Concat(subject, rest)...)
}

func value[T any](q *Query, p Property) T {
	var v T
	if q.Err == nil {
		q.Err = q.api.ask(q.function, q.subject, uintptr(p), unsafe.Sizeof(v), uintptr(unsafe.Pointer(&v)), 0)
	}
	return v
}

func values[T any](q *Query, p Property) []T {
	var size uintptr
	if q.Err == nil {
		q.Err = q.api.ask(q.function, q.subject, uintptr(p), 0, 0, uintptr(unsafe.Pointer(&size)))
	}
	var element T
	if q.Err != nil || size < unsafe.Sizeof(element) {
		return nil
	}
	list := make([]T, size/unsafe.Sizeof(element))
	q.Err = q.api.ask(q.function, q.subject, uintptr(p), size, uintptr(unsafe.Pointer(&list[0])), 0)
	return list
}

// Uint reads a cl_uint or an enumeration.
func (q *Query) Uint(p Property) int { return int(value[uint32](q, p)) }

// Bool reads a cl_bool.
func (q *Query) Bool(p Property) bool { return q.Uint(p) != 0 }

// Ulong reads a cl_ulong or a bit field.
func (q *Query) Ulong(p Property) int64 { return value[int64](q, p) }

// Size reads a size_t.
func (q *Query) Size(p Property) int { return value[int](q, p) }

// Shape reads exactly three size_t.
func (q *Query) Shape(p Property) [3]int { return value[[3]int](q, p) }

// Sizes reads any number of size_t.
func (q *Query) Sizes(p Property) []int { return values[int](q, p) }

// Uints reads any number of cl_uint.
func (q *Query) Uints(p Property) []uint32 { return values[uint32](q, p) }

// Text reads a string, without the space that some drivers put around it.
func (q *Query) Text(p Property) string {
	text, _, _ := strings.Cut(string(values[byte](q, p)), "\x00")
	return strings.TrimSpace(text)
}
