"""CuPy's cupyx.scipy.ndimage."""

import cupy
import numpy as np
from cupyx.scipy import ndimage

import reference
from worker import Form


class CuPy:
    def __init__(self):
        runtime = cupy.cuda.runtime
        self.version = cupy.__version__
        self.device = runtime.getDeviceProperties(runtime.getDevice())["name"].decode()
        self.synchronise = runtime.deviceSynchronize

    def forms(self, chain, image):
        size = reference.median_size(chain)
        return [self.median(image, size) if size else self.chain(image)]

    def median(self, image, size):
        source = cupy.asarray(np.array(image[..., 0]))  # its rows are all grey
        out = cupy.zeros_like(source)
        return Form("median_filter", lambda: ndimage.median_filter(source, size=size, output=out, mode="nearest"),
                    lambda: reference.check([reference.median(size)], image, out.get(), 0))

    def chain(self, image):
        source, out = cupy.asarray(np.array(image)), cupy.zeros(image.shape[:2], np.uint8)
        gauss, smooth, slope = (cupy.asarray(np.array(taps, np.float32))
                                for taps in (reference.gauss_taps(), [1, 2, 1], [-1, 0, 1]))
        finish = cupy.ElementwiseKernel(
            "float32 r, float32 g, float32 b", "uint8 grey",
            "grey = (unsigned char)fminf(0.299f * r + 0.587f * g + 0.114f * b + 0.5f, 255.0f)", "rounded_luminance")

        def separable(x, down, across):
            x = ndimage.correlate1d(x, down, axis=0, output=np.float32, mode="nearest")
            return ndimage.correlate1d(x, across, axis=1, output=np.float32, mode="nearest")

        def call():
            blurred = separable(source[..., :3].astype(np.float32), gauss, gauss)
            edges = cupy.hypot(separable(blurred, smooth, slope), separable(blurred, slope, smooth))
            finish(edges[..., 0], edges[..., 1], edges[..., 2], out)

        return Form("correlate1d", call, lambda: reference.check([reference.chain_ignoring_alpha], image, out.get(), 1))
