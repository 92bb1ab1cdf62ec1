"""CLBlast's matrix product and transposition through ctypes, on the OpenCL device that clkit uses."""

import ctypes
import os
from ctypes import byref, c_float, c_int, c_size_t, c_uint, c_uint64, c_void_p

import numpy as np

from worker import Form

DEVICE_TYPE_ALL, DEVICE_NAME, MEM_READ_WRITE = 0xFFFFFFFF, 0x102B, 1
ROW_MAJOR, NOT_TRANSPOSED, TRANSPOSED = 101, 111, 112
PLAIN = (ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED)
ZERO = c_size_t(0)


def _file_name(path):
    """The library has no call that gives its version, but its file's name usually has it."""
    if os.path.exists("/proc/self/maps"):
        with open("/proc/self/maps") as maps:
            path = next((line.split()[-1] for line in maps if "libclblast" in line), path)
    return os.path.basename(path)


class CLBlast:
    def __init__(self, path, device):
        # OpenCL's functions are looked up through CLBlast, so that both use one loader.
        self.library = ctypes.CDLL(path)
        self.device, self.version = device, _file_name(path)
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

    def form(self, name, problem, shape, arguments):
        """Returns a form of CLBlastNAME. The function gives its arguments for a poisoned output of that shape."""
        out = self.upload(np.full(shape, 1e30, np.float32))
        arguments = arguments(out)

        def check():
            result = np.empty(shape, np.float32)
            self.transfer("clEnqueueReadBuffer", out, result)
            return problem.check(result)

        return Form(name, lambda: self.call("CLBlast" + name, *arguments), check)

    def array_forms(self, problem):
        return getattr(self, problem.op)(problem, *map(self.upload, problem.inputs()))

    def transpose(self, problem, a):
        m, n = c_size_t(problem.rows), c_size_t(problem.cols)
        return [self.form("Somatcopy", problem, (problem.cols, problem.rows),
                          lambda b: (ROW_MAJOR, TRANSPOSED, m, n, c_float(1), a, ZERO, n, b, ZERO, m, byref(self.queue), None))]

    def matmul(self, problem, a, b):
        m, k, scratch_bytes = c_size_t(problem.rows), c_size_t(problem.cols), c_size_t()
        self.call("CLBlastSGemmTempBufferSize", *PLAIN, m, m, k, ZERO, k, ZERO, m, ZERO, m, byref(self.queue), byref(scratch_bytes))

        def form(name, *scratch):
            return self.form(name, problem, (problem.rows, problem.rows), lambda c: (
                *PLAIN, m, m, k, c_float(1), a, ZERO, k, b, ZERO, m, c_float(0), c, ZERO, m, byref(self.queue), None, *scratch))

        return [form("Sgemm"), form("SgemmWithTempBuffer", self.allocate(max(scratch_bytes.value, 4)))]
