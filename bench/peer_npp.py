"""NPP's forms of the main chain, the Gaussian and the median."""

from ctypes import c_void_p
from functools import partial
from itertools import product

import cupy
import numpy as np

import everyday
import npp_chains
import reference
from npp_library import BORDER_REPLICATE, MASK_5_X_5, Image, Library, Pair, all_of
from worker import Form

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


class NPP(Library):
    def forms(self, chain, image):
        source = Image(image.shape, image.dtype, image)
        if one := everyday.CHAINS.get(chain):
            return npp_chains.forms(self, one, image, source)
        if size := reference.median_size(chain):
            return [self.median_form(image, source, size)]
        gaussians = self.gaussians(image, source)
        return [form for form, _ in gaussians] if chain == reference.GAUSS else [self.chain(*g) for g in gaussians]

    def median_form(self, image, source, size):
        out = Image(image.shape, image.dtype)
        call, bands = self.median(source, out, size)
        return Form("FilterMedian" + (f" in {bands} bands" if bands > 1 else ""), call,
                    lambda: reference.check([reference.median(size)], image, out.get(), 0))

    def gaussians(self, image, source):
        """Returns each form of the 5 x 5 Gaussian, with the image that it writes."""
        taps = cupy.asarray(reference.gauss_taps().astype(np.float32))

        def form(name, definitions, before, after):
            out = Image(image.shape, image.dtype)
            call = self.bind(f"{name}_8u_C4R", *source.at(), *before, *out.at(), source.size, *after)
            # Two passes in 8 bits may each cut a level off.
            return Form(name, all_of([call], source, taps), lambda: reference.check(definitions, image, out.get(), 2)), out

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
        return Form(f"{gauss.name} and 4 calls", all_of(calls, gx, gy, total),
                    lambda: gauss.check() or reference.check(EDGES, blurred.get(), out.get(), 1))
