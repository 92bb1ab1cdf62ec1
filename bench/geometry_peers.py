"""NPP and OpenCV on the warps among the geometry rows."""

import ctypes
import math
from typing import Any

import numpy as np

from worker import Form

Array = Any
PLACES = 20_000  # at which a result is checked
MOST_MEAN_ERROR = 3  # in levels
INTER_LINEAR = 2  # NPPI_INTER_LINEAR


def forward_matrix(chain: str, image: Array) -> Array:
    """Returns the rows of a warp, or those of a turn that keeps the size."""
    stage, argument = chain.split(":")[:2]
    if stage == "warp":
        return np.array([row.split() for row in argument.split("/")], float)
    sin, cos = math.sin(math.radians(float(argument))), math.cos(math.radians(float(argument)))
    turn, centre = np.array([[cos, sin], [-sin, cos]]), (np.array(image.shape[1::-1]) - 1) / 2
    return np.column_stack([turn, centre - turn @ centre])


def check(image: Array, matrix: Array, got: Array) -> str | None:
    """Compares random pixels that come from within the image."""
    height, width = image.shape[:2]
    x, y = np.random.default_rng(1).integers((width, height), size=(PLACES, 2)).T
    u, v, w = np.linalg.inv(np.vstack([matrix, [0, 0, 1]])[:3]) @ [x, y, np.ones(PLACES)]
    u, v = u / w, v / w
    inside = (u > 1) & (v > 1) & (u < width - 2) & (v < height - 2)
    (fx, left), (fy, top) = np.modf(u[inside]), np.modf(v[inside])
    want = sum(image[top.astype(int) + j, left.astype(int) + i] * (abs(1 - i - fx) * abs(1 - j - fy))[:, None]
               for i in (0, 1) for j in (0, 1))
    error = abs(got[y[inside], x[inside]] - want).mean()
    return None if error <= MOST_MEAN_ERROR else f"it is {error:.1f} levels from NumPy's on average"


class Rectangle(ctypes.Structure):
    """NppiRect."""

    _fields_ = [(name, ctypes.c_int) for name in ("x", "y", "width", "height")]


class NPP:
    def __init__(self) -> None:
        import npp_library  # it needs CuPy

        self.npp, self.library = npp_library, npp_library.Library()
        self.version, self.device, self.synchronise = self.library.version, self.library.device, self.library.synchronise

    def forms(self, chain: str, image: Array) -> list[Any]:
        matrix, whole = forward_matrix(chain, image), Rectangle(0, 0, image.shape[1], image.shape[0])
        source, out = self.npp.Image(image.shape, image.dtype, image), self.npp.Image(image.shape, image.dtype)
        name, (pointer, step) = "WarpAffine" if len(matrix) == 2 else "WarpPerspective", source.at()
        call = self.library.bind(f"{name}_{source.kind}R", pointer, source.size, step, whole, *out.at(), whole,
                                 (ctypes.c_double * matrix.size)(*matrix.flat), INTER_LINEAR)
        return [Form(name, call, lambda: check(source.get(), matrix, out.get()))]


class OpenCV:
    def __init__(self) -> None:
        import cv2

        self.cv2, self.version, self.device = cv2, cv2.__version__, "the CPU"

    def synchronise(self) -> None:
        pass

    def forms(self, chain: str, image: Array) -> list[Any]:
        matrix, source, out = forward_matrix(chain, image), np.array(image), np.zeros(image.shape, image.dtype)
        name = "warpAffine" if len(matrix) == 2 else "warpPerspective"
        return [Form(name, lambda: getattr(self.cv2, name)(source, matrix, source.shape[1::-1], out), lambda: check(source, matrix, out))]
