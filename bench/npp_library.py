"""NVIDIA Performance Primitives through ctypes, on memory that CuPy holds."""

import ctypes
import glob
import os
import sys
from ctypes import c_int, c_size_t, c_uint, c_void_p
from functools import cache
from itertools import product

import cupy
import numpy as np

MASK_3_X_3, MASK_5_X_5 = 200, 201
BORDER_REPLICATE = 2

# Functions without "Border" in their name read past the region, so every image
# has spare rows above and below. At the sides they read the neighbouring row.
SPARE_ROWS = 16

TYPE_NAMES = {"uint8": "8u", "uint16": "16u", "int16": "16s", "float32": "32f"}
PARTS = ("nppif", "nppial", "nppicc", "nppim", "nppitc", "nppig")  # each is loaded when those before it lack a function


class Pair(ctypes.Structure):
    """NppiSize and NppiPoint."""

    _fields_ = [("x", c_int), ("y", c_int)]


class StreamContext(ctypes.Structure):
    _fields_ = [
        ("hStream", c_void_p),
        ("nCudaDeviceId", c_int),
        ("nMultiProcessorCount", c_int),
        ("nMaxThreadsPerMultiProcessor", c_int),
        ("nMaxThreadsPerBlock", c_int),
        ("nSharedMemPerBlock", c_size_t),
        ("nCudaDevAttrComputeCapabilityMajor", c_int),
        ("nCudaDevAttrComputeCapabilityMinor", c_int),
        ("nStreamFlags", c_uint),
        ("nReserved0", c_int),
    ]


@cache
def _load(name):
    roots = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda*", "/opt/cuda"]
    roots += [f"{packages}/nvidia/*" for packages in sys.path]  # from NVIDIA's wheels
    for root, folder in product(filter(None, roots), ("lib64", "lib", "targets/*/lib")):
        for path in sorted(glob.glob(f"{root}/{folder}/lib{name}.so*")):
            if os.path.exists(path):
                return ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
    for suffix in (".13", ".12"):
        try:
            return ctypes.CDLL(f"lib{name}.so{suffix}", ctypes.RTLD_GLOBAL)
        except OSError:
            continue
    raise OSError(f"lib{name}.so is not installed, or CUDA_HOME must say where")


class Image:
    """An image on the device, poisoned unless it is given its pixels."""

    def __init__(self, shape, dtype, pixels=None):
        self.memory = cupy.empty((shape[0] + 2 * SPARE_ROWS, *shape[1:]), dtype)
        cupy.cuda.runtime.memset(self.memory.data.ptr, 0x5A, self.memory.nbytes)
        self.pixels = self.memory[SPARE_ROWS:-SPARE_ROWS]
        if pixels is not None:
            self.pixels.set(np.array(pixels))
        self.step = self.memory.strides[0]
        self.size = Pair(shape[1], shape[0])
        self.kind = f"{TYPE_NAMES[np.dtype(dtype).name]}_C{shape[2]}"  # as in the functions' names

    def at(self, row=0):
        """Returns the pointer and the step, as NPP's functions take them."""
        return c_void_p(self.pixels.data.ptr + row * self.step), c_int(self.step)

    def get(self):
        return self.pixels.get()


class Library:
    def __init__(self):
        core = _load("nppc")
        core.nppGetLibVersion.restype = ctypes.POINTER(c_int * 3)
        self.version = ".".join(map(str, core.nppGetLibVersion().contents))
        runtime = cupy.cuda.runtime
        self.synchronise = runtime.deviceSynchronize
        self.synchronise()
        index = runtime.getDevice()
        p = runtime.getDeviceProperties(index)
        self.device = p["name"].decode()
        self.context = StreamContext(None, index, p["multiProcessorCount"], p["maxThreadsPerMultiProcessor"],
                                     p["maxThreadsPerBlock"], p["sharedMemPerBlock"], p["major"], p["minor"], 0, 0)
        self.scratch = cupy.empty(1, np.uint8)

    def bind(self, name, *arguments, in_stream=True):
        """Returns a call of nppiNAME_Ctx, or of nppiNAME, with its arguments converted once."""
        symbol = f"nppi{name}_Ctx" if in_stream else f"nppi{name}"
        part = next((part for part in map(_load, PARTS) if hasattr(part, symbol)), None)
        if part is None:
            raise RuntimeError(f"NPP {self.version} has no {symbol}")
        function = part[symbol]
        arguments = [c_int(a) if isinstance(a, int) else a for a in arguments] + [self.context] * in_stream
        function.argtypes, function.restype = [type(a) for a in arguments], c_int

        def call():
            if (status := function(*arguments)) < 0:  # above 0 is a warning
                raise RuntimeError(f"{symbol} returned {status}")

        return call

    def median_scratch(self, size):
        """Rows share this memory where it is large enough, since each can take gigabytes."""
        if self.scratch.nbytes < size:
            self.scratch = cupy.empty(size, np.uint8)
        return self.scratch

    def median(self, source, out, size):
        """Returns the call, and the number of bands that it works in."""
        height, width, _ = source.pixels.shape
        kind, mask, anchor = source.kind + "R", Pair(size, size), Pair(size // 2, size // 2)

        def scratch_bytes(rows):
            answer = ctypes.c_uint64(0)
            self.bind(f"FilterMedianGetBufferSize_{kind}", Pair(width, rows), mask, ctypes.pointer(answer))()
            return answer.value

        # The scratch size is reported in 32 bits. Where it would overflow, work in bands.
        per_row = max(scratch_bytes(32) - scratch_bytes(16), 1) / 16
        band = int(min(height, 2**31 // per_row))
        bands = [(top, min(band, height - top)) for top in range(0, height, band)]
        scratch = self.median_scratch(max(scratch_bytes(rows) for _, rows in bands) + 256)
        calls = [self.bind(f"FilterMedian_{kind}", *source.at(top), *out.at(top), Pair(width, rows), mask, anchor,
                           c_void_p(scratch.data.ptr)) for top, rows in bands]
        return all_of(calls, source, scratch), len(bands)


def all_of(calls, *memory):
    """Returns one call that makes them all, and keeps alive the memory that they point into."""

    def call():
        for one in calls:
            one()

    call.memory = memory
    return call
