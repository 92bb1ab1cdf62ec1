"""CLBlast's matrix product through ctypes, on the OpenCL device that clkit uses."""

import ctypes
from ctypes import byref, c_float, c_int, c_size_t, c_uint, c_uint64, c_void_p

import numpy as np

from worker import Form

DEVICE_TYPE_ALL, DEVICE_NAME, MEM_READ_WRITE = 0xFFFFFFFF, 0x102B, 1
ROW_MAJOR, NOT_TRANSPOSED = 101, 111
PLAIN = (ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED)


class CLBlast:
    def __init__(self, path, device):
        # OpenCL's functions are looked up through CLBlast, so that both use one loader.
        self.library = ctypes.CDLL(path)
        self.device, self.version = device, path
        handle = self.find(device)
        self.context = self.create("clCreateContext", None, 1, byref(handle), None, None)
        self.queue = self.create("clCreateCommandQueue", self.context, handle, c_uint64(0))

    def call(self, name, *arguments):
        if status := getattr(self.library, name)(*arguments):
            raise RuntimeError(f"{name} gave status {status}")

    def create(self, name, *arguments):
        function, status = getattr(self.library, name), c_int()
        function.restype = c_void_p
        handle = function(*arguments, byref(status))
        if status.value:
            raise RuntimeError(f"{name} gave status {status.value}")
        return c_void_p(handle)

    def find(self, wanted):
        platforms, devices, count, names = (c_void_p * 32)(), (c_void_p * 32)(), c_uint(), []
        self.call("clGetPlatformIDs", len(platforms), platforms, byref(count))
        for platform in platforms[: count.value]:
            if self.library.clGetDeviceIDs(c_void_p(platform), c_uint64(DEVICE_TYPE_ALL), len(devices), devices, byref(count)):
                continue  # a platform without devices
            for device in map(c_void_p, devices[: count.value]):
                name = ctypes.create_string_buffer(1024)
                self.call("clGetDeviceInfo", device, DEVICE_NAME, c_size_t(len(name)), name, None)
                names.append(name.value.decode().strip())
                if names[-1] == wanted:
                    return device
        raise RuntimeError(f"the OpenCL loader does not list {wanted}, only {names}")

    def synchronise(self):
        self.call("clFinish", self.queue)

    def allocate(self, size):
        return self.create("clCreateBuffer", self.context, c_uint64(MEM_READ_WRITE), c_size_t(size), None)

    def transfer(self, name, buffer, array):
        self.call(name, self.queue, buffer, 1, c_size_t(0), c_size_t(array.nbytes), c_void_p(array.ctypes.data), 0, None, None)

    def upload(self, array):
        buffer = self.allocate(array.nbytes)
        self.transfer("clEnqueueWriteBuffer", buffer, array)
        return buffer

    def array_forms(self, problem):
        a, b = map(self.upload, problem.inputs())
        m, k, zero, scratch_bytes = c_size_t(problem.rows), c_size_t(problem.cols), c_size_t(0), c_size_t()
        self.call("CLBlastSGemmTempBufferSize", *PLAIN, m, m, k, zero, k, zero, m, zero, m, byref(self.queue), byref(scratch_bytes))

        def form(name, *scratch):
            result = np.full((problem.rows, problem.rows), 1e30, np.float32)
            c = self.upload(result)

            def call():
                self.call("CLBlast" + name, *PLAIN, m, m, k, c_float(1), a, zero, k, b, zero, m, c_float(0), c, zero, m,
                          byref(self.queue), None, *scratch)

            def check():
                self.transfer("clEnqueueReadBuffer", c, result)
                return problem.check(result)

            return Form(name, call, check)

        return [form("Sgemm"), form("SgemmWithTempBuffer", self.allocate(max(scratch_bytes.value, 4)))]
