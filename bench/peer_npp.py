"""NVIDIA Performance Primitives through ctypes, on memory that CuPy holds."""

import ctypes
import glob
import os
import sys
from ctypes import c_int, c_size_t, c_uint, c_void_p
from functools import partial
from itertools import product

import cupy
import numpy as np

import reference
from worker import Form

MASK_5_X_5 = 201
BORDER_REPLICATE = 2

# Functions without "Border" in their name read past the region, so every image
# has spare rows above and below. At the sides they read the neighbouring row.
SPARE_ROWS = 16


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

    def at(self, row=0):
        """Returns the pointer and the step, as NPP's functions take them."""
        return c_void_p(self.pixels.data.ptr + row * self.step), c_int(self.step)

    def get(self):
        return self.pixels.get()


# NPP fixes the weights of its 5 x 5 Gaussian. Its header gives sigma = 1.6, but
# the library computes one near sigma = 1.4. The form that takes weights is given clkit's.
FIXED_GAUSSIANS = [
    partial(reference.gauss, sigma=1.6),
    partial(reference.gauss, sigma=1.4),
    partial(reference.correlate, weights=np.array(
        [[2, 4, 5, 4, 2], [4, 9, 12, 9, 4], [5, 12, 15, 12, 5], [4, 9, 12, 9, 4], [2, 4, 5, 4, 2]]) / 159),
]


def _edges_in_8_bits(image, along_x, along_y):
    gx = np.clip(along_x(reference.correlate(image, reference.SOBEL_X)), 0, 255)
    gy = np.clip(along_y(reference.correlate(image, reference.SOBEL_Y)), 0, 255)
    return reference.luminance(np.minimum(gx + gy, 255))


# The header says neither whether a mask is mirrored nor what 8 bits make of a negative gradient.
EDGES = [partial(_edges_in_8_bits, along_x=x, along_y=y)
         for x, y in [*product((np.positive, np.negative), repeat=2), (np.abs, np.abs)]]


class NPP:
    def __init__(self):
        core = _load("nppc")
        self.libraries = [_load(name) for name in ("nppif", "nppial", "nppicc")]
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

    def bind(self, name, *arguments):
        """Returns a call of nppiNAME_Ctx, with its arguments converted once."""
        symbol = f"nppi{name}_Ctx"
        function = [library[symbol] for library in self.libraries if hasattr(library, symbol)][0]
        arguments = [c_int(a) if isinstance(a, int) else a for a in arguments] + [self.context]
        function.argtypes, function.restype = [type(a) for a in arguments], c_int

        def call():
            if (status := function(*arguments)) < 0:  # above 0 is a warning
                raise RuntimeError(f"{symbol} returned {status}")

        return call

    def forms(self, chain, image):
        source = Image(image.shape, image.dtype, image)
        if size := reference.median_size(chain):
            return [self.median(image, source, size)]
        gaussians = self.gaussians(image, source)
        return [form for form, _ in gaussians] if chain == reference.GAUSS else [self.chain(*g) for g in gaussians]

    def median(self, image, source, size):
        height, width, channels = image.shape
        kind = {"uint8": "8u", "uint16": "16u", "float32": "32f"}[image.dtype.name] + f"_C{channels}R"
        mask, anchor, out = Pair(size, size), Pair(size // 2, size // 2), Image(image.shape, image.dtype)

        def scratch_bytes(rows):
            answer = ctypes.c_uint64(0)
            self.bind(f"FilterMedianGetBufferSize_{kind}", Pair(width, rows), mask, ctypes.pointer(answer))()
            return answer.value

        # The scratch size is reported in 32 bits. Where it would overflow, work in bands.
        per_row = max(scratch_bytes(32) - scratch_bytes(16), 1) / 16
        band = int(min(height, 2**31 // per_row))
        bands = [(top, min(band, height - top)) for top in range(0, height, band)]
        scratch = cupy.empty(max(scratch_bytes(rows) for _, rows in bands) + 256, np.uint8)
        calls = [self.bind(f"FilterMedian_{kind}", *source.at(top), *out.at(top), Pair(width, rows), mask, anchor,
                           c_void_p(scratch.data.ptr)) for top, rows in bands]
        return Form("FilterMedian" + (f" in {len(bands)} bands" if len(bands) > 1 else ""), _all(calls, source, scratch),
                    lambda: reference.check([reference.median(size)], image, out.get(), 0))

    def gaussians(self, image, source):
        """Returns each form of the 5 x 5 Gaussian, with the image that it writes."""
        taps = cupy.asarray(reference.gauss_taps().astype(np.float32))

        def form(name, definitions, before, after):
            out = Image(image.shape, image.dtype)
            call = self.bind(f"{name}_8u_C4R", *source.at(), *before, *out.at(), source.size, *after)
            # Two passes in 8 bits may each cut a level off.
            return Form(name, _all([call], source, taps), lambda: reference.check(definitions, image, out.get(), 2)), out

        return [
            form("FilterGauss", FIXED_GAUSSIANS, [], [MASK_5_X_5]),
            form("FilterGaussBorder", FIXED_GAUSSIANS, [source.size, Pair(0, 0)], [MASK_5_X_5, BORDER_REPLICATE]),
            form("FilterGaussAdvanced", [reference.gauss], [], [5, c_void_p(taps.data.ptr)]),
        ]

    def chain(self, gauss, blurred):
        """Five calls in 8-bit steps, with the sum of the two gradients for their magnitude."""
        shape, size = blurred.pixels.shape, blurred.size
        gx, gy, out = Image(shape, np.uint8), Image(shape, np.uint8), Image((*shape[:2], 1), np.uint8)
        total = Image(shape, np.uint8)
        calls = [
            gauss.call,
            self.bind("FilterSobelVert_8u_C4R", *blurred.at(), *gx.at(), size),
            self.bind("FilterSobelHoriz_8u_C4R", *blurred.at(), *gy.at(), size),
            self.bind("Add_8u_C4RSfs", *gx.at(), *gy.at(), *total.at(), size, 0),
            self.bind("RGBToGray_8u_AC4C1R", *total.at(), *out.at(), size),
        ]
        return Form(f"{gauss.name} and 4 calls", _all(calls, gx, gy, total),
                    lambda: gauss.check() or reference.check(EDGES, blurred.get(), out.get(), 1))


def _all(calls, *memory):
    """Returns one call that makes them all, and keeps alive the memory that they point into."""

    def call():
        for one in calls:
            one()

    call.memory = memory
    return call
