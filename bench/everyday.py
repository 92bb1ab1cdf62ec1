"""The five everyday chains of clkit bench, defined as in reference.py, and the check of a result."""

from functools import partial
from typing import Callable, NamedTuple

import numpy as np

import reference
from reference import SOBEL_X, SOBEL_Y, correlate, gauss, windows


def microscope(image):
    """Removes hot pixels and grain from 16 bits, and sets the black and white levels."""
    return 1.5 * gauss(reference.median(3)(image), 1, 3) - 0.05 * 65535


def tophat(image):
    """Keeps what is brighter than its background and under 9 pixels wide."""
    opened = windows(windows(image, 9).min(axis=(-2, -1)), 9).max(axis=(-2, -1))
    return 2 * (image - opened)


def tone(image):
    return 255 * np.maximum(1.1 * image / 255 - 0.05, 0) ** (1 / 1.2)


def unsharp(image):
    return tone(image + 0.8 * (image - gauss(image, 1, 3)))


def bandpass(image):
    """A difference of Gaussians, in floats."""
    return 4 * (gauss(image, 1, 3) - gauss(image, 2, 6)) + 0.5


def mask(image, slack):
    """Returns the least and the greatest mask of edges that gradients off by the slack could give."""
    blurred = gauss(reference.luminance(image), 1, 3)
    strongest = windows(np.hypot(correlate(blurred, SOBEL_X), correlate(blurred, SOBEL_Y)), 3).max(axis=(-2, -1))
    return 255.0 * (strongest - slack >= 127.5), 255.0 * (strongest + slack >= 127.5)


class Chain(NamedTuple):
    definition: Callable
    levels: float  # allowed to a side that rounds once
    levels_in_steps: float  # and to one that stores each step in the image's depth

    @property
    def name(self):
        return self.definition.__name__

    def check(self, source, result, in_steps=False, borders=False):
        levels = self.levels_in_steps if in_steps else self.levels
        if self.definition is mask:
            return reference.check([partial(mask, slack=levels)], source, result, 0, borders)
        return reference.check([self.definition], source, result, levels, borders)


# In steps, a Gaussian may lose a level in each of its two passes, and the later stages magnify that.
CHAINS = {
    "median:3,gauss:1,gain:1.5:-0.05": Chain(microscope, 1, 4),
    "sub(erode:9,dilate:9),gain:2": Chain(tophat, 0, 0),
    "sharpen:1:0.8,gain:1.1:-0.05,gamma:1.2": Chain(unsharp, 1, 6),
    "gauss:1,sub(gauss:2),gain:4:0.5": Chain(bandpass, 1e-5, 1e-5),
    "lum,gauss:1,sobel,threshold:0.5,dilate:3": Chain(mask, 0.01, 8),
}
