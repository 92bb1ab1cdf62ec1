"""CuPy and NPP on the analysis rows. Results are compared with clkit's on the device."""

from ctypes import c_int, c_ubyte, c_uint64, c_void_p, pointer
from typing import Any

import cupy
import numpy as np
from cupyx.scipy import ndimage

from analysis_peer import Array, Call, Row
from npp_library import Library, Pair
from worker import Form

NORM_INF = 0  # nppiNormInf: pixels that touch at a corner are connected


class CuPy:
    def __init__(self) -> None:
        runtime = cupy.cuda.runtime
        self.version = cupy.__version__
        self.device = runtime.getDeviceProperties(runtime.getDevice())["name"].decode()
        self.synchronise = runtime.deviceSynchronize

    def analysis_forms(self, request: dict[str, Any]) -> list[Any]:
        cupy.get_default_memory_pool().free_all_blocks()  # the last row's
        row = Row(request, cupy)
        source = row.load("input")
        if row.operation == "distance":
            mask = source != 0
            return [Form.returning("distance_transform_edt", lambda: ndimage.distance_transform_edt(mask, float64_distances=False),
                                   row.close)]
        if row.operation == "label":
            mask, labels, corners = source != 0, cupy.zeros(source.shape, np.int32), np.ones((3,) * source.ndim, bool)
            return [Form("label", lambda: ndimage.label(mask, corners, output=labels), lambda: row.same_objects(labels))]
        out = cupy.zeros_like(source)
        if row.operation == "gauss":
            return [Form("gaussian_filter", lambda: ndimage.gaussian_filter(source, 2.0, output=out, mode="nearest", truncate=3.0),
                         lambda: row.close(out))]
        if row.operation == "median":
            return [Form("median_filter", lambda: ndimage.median_filter(source, size=3, output=out, mode="nearest"),
                         lambda: row.equal(out))]
        disc = row.disc()
        return [Form.returning("white_tophat", lambda: ndimage.white_tophat(source, footprint=disc, mode="nearest"), row.equal)]


def at(image: Array) -> tuple[c_void_p, c_int]:
    """Returns the pointer and the step, as NPP's functions take them."""
    return c_void_p(image.data.ptr), c_int(image.strides[0])


class NPP:
    def __init__(self) -> None:
        self.library = Library()
        self.version, self.device, self.synchronise = self.library.version, self.library.device, self.library.synchronise
        self.memory: list[Array] = []  # that the bound calls point into

    def analysis_forms(self, request: dict[str, Any]) -> list[Any]:
        row = Row(request, cupy)
        source = row.load("input")
        self.memory = [source]
        if row.operation == "label":
            return [Form.returning("LabelMarkersUF and CompressMarkerLabelsUF", self.label(source), row.same_objects)]
        return [Form.returning("DistanceTransformPBA", self.distance(source), row.close)]

    def scratch(self, name: str, argument: object) -> c_void_p:
        size = c_uint64(0)  # an int or a size_t, by the function
        self.library.bind(name, argument, pointer(size), in_stream=False)()
        self.memory.append(cupy.empty(max(size.value, 1), np.uint8))
        return c_void_p(self.memory[-1].data.ptr)

    def label(self, mask: Array) -> Call:
        """NPP labels the background's regions too."""
        labels, size, pixels = cupy.zeros(mask.shape, np.uint32), Pair(*mask.shape[::-1]), int(mask.size)
        find = self.library.bind("LabelMarkersUF_8u32u_C1R", *at(mask), *at(labels), size, NORM_INF,
                                 self.scratch("LabelMarkersUFGetBufferSize_32u_C1R", size))
        number = self.library.bind("CompressMarkerLabelsUF_32u_C1IR", *at(labels), size, pixels, pointer(c_int(0)),
                                   self.scratch("CompressMarkerLabelsGetBufferSize_32u_C1R", pixels))

        def call() -> Array:
            find()
            number()
            return labels

        return call

    def distance(self, mask: Array) -> Call:
        out, size = cupy.zeros(mask.shape, np.float32), Pair(*mask.shape[::-1])
        sites = c_ubyte(0), c_ubyte(0)  # the lowest and highest value that distances are measured from
        unwanted = (c_void_p(None), 0) * 3  # the Voronoi diagram, its indices and its Manhattan distances
        transform = self.library.bind("DistanceTransformPBA_8u32f_C1R", *at(mask), *sites, *unwanted, *at(out), size,
                                      self.scratch("DistanceTransformPBAGetBufferSize", size))

        def call() -> Array:
            transform()
            return out

        return call
