package driver

// function is an OpenCL function's place in the dispatch table of an
// installable client driver (ICD). The cl_khr_icd extension fixes the order.
type function int

// dispatchTable holds the functions' addresses. A driver's own table goes on
// past the last function that is needed here.
type dispatchTable [clEnqueueBarrierWithWaitList + 1]uintptr

const (
	clGetPlatformIDs             function = 0
	clGetPlatformInfo            function = 1
	clGetDeviceIDs               function = 2
	clGetDeviceInfo              function = 3
	clCreateContext              function = 4
	clRetainContext              function = 6
	clReleaseContext             function = 7
	clCreateCommandQueue         function = 9
	clReleaseCommandQueue        function = 11
	clCreateBuffer               function = 14
	clReleaseMemObject           function = 18
	clGetSupportedImageFormats   function = 19
	clCreateSampler              function = 22
	clReleaseSampler             function = 24
	clCreateProgramWithSource    function = 26
	clCreateProgramWithBinary    function = 27
	clReleaseProgram             function = 29
	clBuildProgram               function = 30
	clGetProgramInfo             function = 32
	clGetProgramBuildInfo        function = 33
	clCreateKernel               function = 34
	clReleaseKernel              function = 37
	clSetKernelArg               function = 38
	clGetKernelInfo              function = 39
	clGetKernelWorkGroupInfo     function = 40
	clWaitForEvents              function = 41
	clGetEventInfo               function = 42
	clReleaseEvent               function = 44
	clGetEventProfilingInfo      function = 45
	clFlush                      function = 46
	clFinish                     function = 47
	clEnqueueReadBuffer          function = 48
	clEnqueueWriteBuffer         function = 49
	clEnqueueCopyBuffer          function = 50
	clEnqueueReadImage           function = 51
	clEnqueueWriteImage          function = 52
	clEnqueueCopyImageToBuffer   function = 54
	clEnqueueCopyBufferToImage   function = 55
	clEnqueueMapBuffer           function = 56
	clEnqueueUnmapMemObject      function = 58
	clEnqueueNDRangeKernel       function = 59
	clCreateSubBuffer            function = 82
	clCreateImage                function = 96
	clGetKernelArgInfo           function = 101
	clEnqueueFillBuffer          function = 102
	clEnqueueMarkerWithWaitList  function = 105
	clEnqueueBarrierWithWaitList function = 106
)

var functionNames = [len(dispatchTable{})]string{
	clGetPlatformIDs:             "clGetPlatformIDs",
	clGetPlatformInfo:            "clGetPlatformInfo",
	clGetDeviceIDs:               "clGetDeviceIDs",
	clGetDeviceInfo:              "clGetDeviceInfo",
	clCreateContext:              "clCreateContext",
	clRetainContext:              "clRetainContext",
	clReleaseContext:             "clReleaseContext",
	clCreateCommandQueue:         "clCreateCommandQueue",
	clReleaseCommandQueue:        "clReleaseCommandQueue",
	clCreateBuffer:               "clCreateBuffer",
	clReleaseMemObject:           "clReleaseMemObject",
	clGetSupportedImageFormats:   "clGetSupportedImageFormats",
	clCreateSampler:              "clCreateSampler",
	clReleaseSampler:             "clReleaseSampler",
	clCreateProgramWithSource:    "clCreateProgramWithSource",
	clCreateProgramWithBinary:    "clCreateProgramWithBinary",
	clReleaseProgram:             "clReleaseProgram",
	clBuildProgram:               "clBuildProgram",
	clGetProgramInfo:             "clGetProgramInfo",
	clGetProgramBuildInfo:        "clGetProgramBuildInfo",
	clCreateKernel:               "clCreateKernel",
	clReleaseKernel:              "clReleaseKernel",
	clSetKernelArg:               "clSetKernelArg",
	clGetKernelInfo:              "clGetKernelInfo",
	clGetKernelWorkGroupInfo:     "clGetKernelWorkGroupInfo",
	clWaitForEvents:              "clWaitForEvents",
	clGetEventInfo:               "clGetEventInfo",
	clReleaseEvent:               "clReleaseEvent",
	clGetEventProfilingInfo:      "clGetEventProfilingInfo",
	clFlush:                      "clFlush",
	clFinish:                     "clFinish",
	clEnqueueReadBuffer:          "clEnqueueReadBuffer",
	clEnqueueWriteBuffer:         "clEnqueueWriteBuffer",
	clEnqueueCopyBuffer:          "clEnqueueCopyBuffer",
	clEnqueueReadImage:           "clEnqueueReadImage",
	clEnqueueWriteImage:          "clEnqueueWriteImage",
	clEnqueueCopyImageToBuffer:   "clEnqueueCopyImageToBuffer",
	clEnqueueCopyBufferToImage:   "clEnqueueCopyBufferToImage",
	clEnqueueMapBuffer:           "clEnqueueMapBuffer",
	clEnqueueUnmapMemObject:      "clEnqueueUnmapMemObject",
	clEnqueueNDRangeKernel:       "clEnqueueNDRangeKernel",
	clCreateSubBuffer:            "clCreateSubBuffer",
	clCreateImage:                "clCreateImage",
	clGetKernelArgInfo:           "clGetKernelArgInfo",
	clEnqueueFillBuffer:          "clEnqueueFillBuffer",
	clEnqueueMarkerWithWaitList:  "clEnqueueMarkerWithWaitList",
	clEnqueueBarrierWithWaitList: "clEnqueueBarrierWithWaitList",
}
