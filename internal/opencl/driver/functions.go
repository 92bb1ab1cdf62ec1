package driver

// function is an OpenCL function's place in the dispatch table of an
// installable client driver (ICD). The cl_khr_icd extension fixes the order.
type function int

// dispatchTable holds the functions' addresses. A driver's own table goes on
// past the last function that is needed here.
type dispatchTable [107]uintptr

// functionNames is empty at the places of the functions that are not needed.
var functionNames [len(dispatchTable{})]string

func declare(place function, name string) function {
	functionNames[place] = name
	return place
}

var (
	clGetPlatformIDs                 = declare(0, "clGetPlatformIDs")
	clGetPlatformInfo                = declare(1, "clGetPlatformInfo")
	clGetDeviceIDs                   = declare(2, "clGetDeviceIDs")
	clGetDeviceInfo                  = declare(3, "clGetDeviceInfo")
	clCreateContext                  = declare(4, "clCreateContext")
	clRetainContext                  = declare(6, "clRetainContext")
	clReleaseContext                 = declare(7, "clReleaseContext")
	clCreateCommandQueue             = declare(9, "clCreateCommandQueue")
	clReleaseCommandQueue            = declare(11, "clReleaseCommandQueue")
	clCreateBuffer                   = declare(14, "clCreateBuffer")
	clReleaseMemObject               = declare(18, "clReleaseMemObject")
	clGetSupportedImageFormats       = declare(19, "clGetSupportedImageFormats")
	clGetMemObjectInfo               = declare(20, "clGetMemObjectInfo")
	clCreateSampler                  = declare(22, "clCreateSampler")
	clReleaseSampler                 = declare(24, "clReleaseSampler")
	clCreateProgramWithSource        = declare(26, "clCreateProgramWithSource")
	clCreateProgramWithBinary        = declare(27, "clCreateProgramWithBinary")
	clReleaseProgram                 = declare(29, "clReleaseProgram")
	clBuildProgram                   = declare(30, "clBuildProgram")
	clGetProgramInfo                 = declare(32, "clGetProgramInfo")
	clGetProgramBuildInfo            = declare(33, "clGetProgramBuildInfo")
	clCreateKernel                   = declare(34, "clCreateKernel")
	clReleaseKernel                  = declare(37, "clReleaseKernel")
	clSetKernelArg                   = declare(38, "clSetKernelArg")
	clGetKernelInfo                  = declare(39, "clGetKernelInfo")
	clGetKernelWorkGroupInfo         = declare(40, "clGetKernelWorkGroupInfo")
	clWaitForEvents                  = declare(41, "clWaitForEvents")
	clGetEventInfo                   = declare(42, "clGetEventInfo")
	clReleaseEvent                   = declare(44, "clReleaseEvent")
	clGetEventProfilingInfo          = declare(45, "clGetEventProfilingInfo")
	clFlush                          = declare(46, "clFlush")
	clFinish                         = declare(47, "clFinish")
	clEnqueueReadBuffer              = declare(48, "clEnqueueReadBuffer")
	clEnqueueWriteBuffer             = declare(49, "clEnqueueWriteBuffer")
	clEnqueueCopyBuffer              = declare(50, "clEnqueueCopyBuffer")
	clEnqueueReadImage               = declare(51, "clEnqueueReadImage")
	clEnqueueWriteImage              = declare(52, "clEnqueueWriteImage")
	clEnqueueCopyImageToBuffer       = declare(54, "clEnqueueCopyImageToBuffer")
	clEnqueueCopyBufferToImage       = declare(55, "clEnqueueCopyBufferToImage")
	clEnqueueMapBuffer               = declare(56, "clEnqueueMapBuffer")
	clEnqueueUnmapMemObject          = declare(58, "clEnqueueUnmapMemObject")
	clEnqueueNDRangeKernel           = declare(59, "clEnqueueNDRangeKernel")
	clCreateSubBuffer                = declare(82, "clCreateSubBuffer")
	clSetMemObjectDestructorCallback = declare(83, "clSetMemObjectDestructorCallback")
	clCreateImage                    = declare(96, "clCreateImage")
	clGetKernelArgInfo               = declare(101, "clGetKernelArgInfo")
	clEnqueueFillBuffer              = declare(102, "clEnqueueFillBuffer")
	clEnqueueMarkerWithWaitList      = declare(105, "clEnqueueMarkerWithWaitList")
	clEnqueueBarrierWithWaitList     = declare(106, "clEnqueueBarrierWithWaitList")
)
