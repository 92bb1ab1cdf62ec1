"""The everyday chains in NPP's calls. Which way is quickest depends on the GPU, so each has several."""

import ctypes
from ctypes import c_float, c_int, c_int16, c_uint8, c_void_p
from functools import partial

import cupy
import numpy as np

import everyday
import reference
from npp_library import BORDER_REPLICATE, MASK_3_X_3, Image, Pair, all_of
from worker import Form

NORM_L2, GREATER_OR_EQUAL = 2, 3
ORIGIN = Pair(0, 0)


class Steps:
    """Collects the calls of one form. Each method takes images, and returns the one that its last call writes."""

    def __init__(self, library):
        self.library, self.calls, self.memory = library, [], []

    def constant(self, values, dtype):
        """Returns a pointer to a copy on the device."""
        self.memory.append(cupy.asarray(np.ascontiguousarray(values, dtype)))
        return c_void_p(self.memory[-1].data.ptr)

    def scratch(self, query, *arguments):
        """Returns a pointer to as much memory as nppiQUERY asks for."""
        size = c_int()
        self.library.bind(query, *arguments, ctypes.pointer(size), in_stream=False)()
        self.memory.append(cupy.empty(size.value + 256, np.uint8))
        return c_void_p(self.memory[-1].data.ptr)

    def image(self, like, dtype=None, channels=None):
        height, width, own_channels = like.pixels.shape
        self.memory.append(Image((height, width, channels or own_channels), dtype or like.pixels.dtype))
        return self.memory[-1]

    def call(self, name, source, *after, between=(), out=None):
        """Adds a call of the usual order: source, output, region, the rest. {} in the name is the source's kind."""
        out = out or self.image(source)
        self.calls.append(self.library.bind(name.format(source.kind), *source.at(), *between, *out.at(), out.size, *after))
        return out

    def median(self, source, size):
        out = self.image(source)
        self.calls.append(self.library.median(source, out, size)[0])
        return out

    def gauss(self, source, sigma, way="FilterGaussAdvanced", gain=1):
        radius = 3 * sigma
        taps, count = self.constant(gain**0.5 * reference.gauss_taps(sigma, radius), np.float32), 2 * radius + 1
        if way == "FilterGaussAdvanced":
            return self.call(way + "_{}R", source, count, taps)
        if way == "FilterGaussAdvancedBorder":
            return self.call(way + "_{}R", source, count, taps, BORDER_REPLICATE, between=(source.size, ORIGIN))
        across = self.call(f"FilterRow{_float_weights(source)}_{{}}R", source, taps, count, radius)
        return self.call(f"FilterColumn{_float_weights(source)}_{{}}R", across, taps, count, radius)

    def filter(self, source, weights):
        return self.call(f"Filter{_float_weights(source)}_{{}}R", source, self.constant(weights, np.float32), *_square(len(weights)))

    def gain(self, source, by, offset):
        twist = (c_float * 12)(by, 0, 0, offset)  # a 3 x 4 matrix on the host, of which one channel uses the first row
        return self.call(f"ColorTwist{_float_weights(source)}_{{}}R", source, ctypes.pointer(twist))


def _float_weights(image):
    """Returns the part of a name that says so, which functions on floats leave out."""
    return "" if image.pixels.dtype == np.float32 else "32f"


def _square(side):
    """Returns a window's size and anchor."""
    return Pair(side, side), Pair(side // 2, side // 2)


def _gauss_square(sigma, radius):
    """Returns a Gaussian's weights in the middle of a square of that radius."""
    taps = np.pad(reference.gauss_taps(sigma, 3 * sigma), radius - 3 * sigma)
    return np.outer(taps, taps)


def microscope(steps, source, way):
    clean, by, offset = steps.median(source, 3), 1.5, -0.05 * 65535
    if way == "LUTPalette":
        table = steps.constant(np.clip(np.rint(by * np.arange(65536) + offset), 0, 65535), np.uint16)
        return steps.call(way + "_{}R", steps.gauss(clean, 1), table, 16)
    return steps.gain(steps.gauss(clean, 1, way), by, offset)


def tophat(steps, source, way):
    ones = steps.constant(np.ones(81), np.uint8)
    if way == "MorphTopHatBorder":
        scratch = steps.scratch("MorphGetBufferSize_8u_C1R", source.size)
        peaks = steps.call(way + "_{}R", source, ones, *_square(9), scratch, BORDER_REPLICATE, between=(source.size, ORIGIN))
        return steps.call("MulC_{}RSfs", peaks, 0, between=[c_uint8(2)])
    opened = source
    for morphology, rank in (("Erode", "FilterMin"), ("Dilate", "FilterMax")):
        if way == "Erode and Dilate":
            opened = steps.call(morphology + "_{}R", opened, ones, *_square(9))
        elif way == "FilterMin and FilterMax":
            opened = steps.call(rank + "_{}R", opened, *_square(9))
        else:
            opened = steps.call(rank + "_{}R", opened, Pair(9, 1), Pair(4, 0))
            opened = steps.call(rank + "_{}R", opened, Pair(1, 9), Pair(0, 4))
    # Sub takes its first image from its second, and a scale factor of -1 doubles the result.
    return steps.call("Sub_{}RSfs", opened, -1, between=source.at())


def unsharp(steps, source, way):
    if way == "FilterUnsharpBorder":
        radius, sigma, amount, threshold = map(c_float, (3, 1, 0.8, 0))
        scratch = steps.scratch("FilterUnsharpGetBufferSize_8u_C3R", radius, sigma)
        sharp = steps.call(way + "_{}R", source, radius, sigma, amount, threshold, BORDER_REPLICATE, scratch, between=[ORIGIN])
    else:
        sharp = steps.filter(source, np.pad([[1.8]], 3) - 0.8 * _gauss_square(1, 3))
    table = steps.constant(np.minimum(np.rint(everyday.tone(np.arange(256))), 255), np.uint8)
    return steps.call("LUTPalette_{}R", sharp, ctypes.pointer((c_void_p * 3)(table, table, table)), 8)


def bandpass(steps, source, way):
    def difference(**options):
        return steps.call("Sub_{}R", steps.gauss(source, 2, **options), between=steps.gauss(source, 1, **options).at())

    if way in GAUSSIANS:
        return steps.gain(difference(way=way), 4, 0.5)
    band = steps.filter(source, 4 * (_gauss_square(1, 6) - _gauss_square(2, 6))) if way == "Filter" else difference(gain=4)
    return steps.call("AddC_{}R", band, between=[c_float(0.5)])


def _gradient(steps, source):
    out = steps.image(source, np.int16)
    unwanted = (c_void_p(), 2 * out.step)  # the step would do for the angles' floats too
    steps.calls.append(steps.library.bind(
        "GradientVectorSobelBorder_8u16s_C1R", *source.at(), source.size, ORIGIN,
        *unwanted, *unwanted, *out.at(), *unwanted, out.size, MASK_3_X_3, NORM_L2, BORDER_REPLICATE))
    return out


def _squared_gradient(steps, source):
    """The squares saturate, but above the threshold."""
    gx, gy = (steps.call(f"FilterSobel{way}_8u16s_C1R", source, MASK_3_X_3, out=steps.image(source, np.int16)) for way in ("Vert", "Horiz"))
    return steps.call("Add_{}RSfs", steps.call("Sqr_{}RSfs", gx, 0), 0, between=steps.call("Sqr_{}RSfs", gy, 0).at())


def mask(steps, source, way):
    grey = steps.call("RGBToGray_8u_C3C1R", source, out=steps.image(source, channels=1))
    if way in GAUSSIANS:
        slope, threshold = _gradient(steps, steps.gauss(grey, 1, way)), 128
    else:
        slope, threshold = _squared_gradient(steps, steps.gauss(grey, 1)), 16257  # 127.5²
    edges = steps.call("CompareC_{}R", slope, GREATER_OR_EQUAL, between=[c_int16(threshold)], out=steps.image(grey))
    return steps.call("Dilate3x3_{}R", edges)


GAUSSIANS = ["FilterGaussAdvanced", "FilterGaussAdvancedBorder", "FilterRow and FilterColumn"]
WAYS = {
    "microscope": (microscope, [*GAUSSIANS, "LUTPalette"]),
    "tophat": (tophat, ["MorphTopHatBorder", "Erode and Dilate", "FilterMin and FilterMax", "the same by rows and columns"]),
    "unsharp": (unsharp, ["FilterUnsharpBorder", "Filter"]),
    "bandpass": (bandpass, [*GAUSSIANS, "the gain in the weights", "Filter"]),
    "mask": (mask, [*GAUSSIANS, "FilterSobel and Sqr"]),
}


def forms(library, chain, image, source):
    """Returns the forms of an everyday.Chain."""
    function, ways = WAYS[chain.name]

    def build(way):
        steps = Steps(library)
        out = function(steps, source, way)
        return all_of(steps.calls, source, steps.memory), lambda: chain.check(image, out.get(), in_steps=True)

    return [Form.built(way, partial(build, way)) for way in ways]
