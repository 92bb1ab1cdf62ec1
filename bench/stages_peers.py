"""NPP and CuPy on the wide Gaussians among the stages rows."""

import ctypes
import math
from typing import Any

import cupy
import numpy as np
from cupyx.scipy import ndimage

import npp_library
from worker import Form

Array = Any
PLACES = 50  # at which a result is checked
MOST_ERROR = 1e-5


def sigma_of(chain: str) -> float:
    return float(chain.split(":")[1])


def weights_of(chain: str) -> Array:
    sigma = sigma_of(chain)
    radius = math.ceil(3 * sigma)
    weights = np.exp(-((np.arange(-radius, radius + 1) / sigma) ** 2) / 2)
    return weights / weights.sum()


def check(image: Array, weights: Array, got: Array) -> str | None:
    """Compares random pixels whose windows lie within the image."""
    side, (height, width) = len(weights), image.shape[:2]
    if side > min(height, width):
        return "the image is smaller than the window"
    corners = np.random.default_rng(1).integers((height - side + 1, width - side + 1), size=(PLACES, 2))
    errors = [float(got[y + side // 2, x + side // 2, 0]) - weights @ image[y:y + side, x:x + side, 0] @ weights for y, x in corners]
    error = np.abs(errors).max()
    return None if error <= MOST_ERROR else f"it is {error:.1e} from NumPy's"


class NPP:
    def __init__(self) -> None:
        self.library = npp_library.Library()
        self.version, self.device, self.synchronise = self.library.version, self.library.device, self.library.synchronise

    def forms(self, chain: str, image: Array) -> list[Any]:
        weights = weights_of(chain)
        taps, radius = cupy.asarray(weights, np.float32), len(weights) // 2
        mask = ctypes.c_void_p(taps.data.ptr), len(weights), radius
        # The filters without a border rule read past the image, so these have rows to spare.
        source, between, out = (npp_library.Image((image.shape[0] + 2 * radius, *image.shape[1:]), image.dtype) for _ in range(3))
        source.pixels[radius:-radius].set(np.array(image))
        size = npp_library.Pair(image.shape[1], image.shape[0])

        def plain(name: str, src: Any, dst: Any) -> Any:
            return self.library.bind(f"{name}_{src.kind}R", *src.at(radius), *dst.at(radius), size, *mask)

        def bordered(name: str, src: Any, dst: Any) -> Any:
            return self.library.bind(f"{name}Border_{src.kind}R", *src.at(radius), size, npp_library.Pair(0, 0),
                                     *dst.at(radius), size, *mask, npp_library.BORDER_REPLICATE)

        def form(name: str, bind: Any) -> Any:
            return Form.built(name, lambda: (
                npp_library.all_of([bind("FilterRow", source, between), bind("FilterColumn", between, out)], taps, source, between),
                lambda: check(image, weights, out.pixels[radius:])))

        return [form("FilterRow and FilterColumn", plain), form("FilterRowBorder and FilterColumnBorder", bordered)]


class CuPy:
    def __init__(self) -> None:
        runtime = cupy.cuda.runtime
        self.version, self.synchronise = cupy.__version__, runtime.deviceSynchronize
        self.device = runtime.getDeviceProperties(runtime.getDevice())["name"].decode()

    def forms(self, chain: str, image: Array) -> list[Any]:
        source, out = cupy.asarray(image[..., 0]), cupy.zeros(image.shape[:2], image.dtype)
        return [Form("gaussian_filter", lambda: ndimage.gaussian_filter(source, sigma_of(chain), output=out, mode="nearest", truncate=3),
                     lambda: check(image, weights_of(chain), out[..., None]))]
