"""The definitions in float64 NumPy, and their comparison with a result on a few crops.

A definition takes height x width x channels in stored levels, clamps at the
borders, and returns the same size without rounding. Where rounding may tip a
result, it returns a pair: the least and the greatest that are right.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from data import LUMINANCE

CHAIN = "gauss:sigma=1:radius=2,sobel,lum"
WIDE_CHAIN = "gauss,sobel,lum"
GAUSS = "gauss:sigma=1:radius=2"

CROP = 32  # the side of a compared square
MARGIN = 8  # no definition that check is given reaches farther

SOBEL_X = np.outer([1, 2, 1], [-1, 0, 1])
SOBEL_Y = SOBEL_X.T


def median_size(chain):
    """Returns 5 for "median:5", and 0 for a chain that is no median."""
    return int(chain.split(":")[1]) if chain.startswith("median:") else 0


def gauss_taps(sigma=1.0, radius=2):
    taps = np.exp(-np.arange(-radius, radius + 1) ** 2 / (2 * sigma**2))
    return taps / taps.sum()


def windows(image, side):
    reach = (side // 2, side // 2)
    return sliding_window_view(np.pad(image, (reach, reach, (0, 0)), mode="edge"), (side, side), axis=(0, 1))


def correlate(image, weights):
    return (windows(image, len(weights)) * weights).sum(axis=(-2, -1))


def gauss(image, sigma=1.0, radius=2):
    taps = gauss_taps(sigma, radius)
    return correlate(image, np.outer(taps, taps))


def luminance(image):
    return (image[..., :3] @ LUMINANCE)[..., None]


def edges(image):
    """Sobel's magnitude and then luminance."""
    return luminance(np.hypot(correlate(image, SOBEL_X), correlate(image, SOBEL_Y)))


def edges_in_8_bits(image):
    """The same with |gx| + |gy|, cut off at 255."""
    return luminance(np.minimum(np.abs(correlate(image, SOBEL_X)) + np.abs(correlate(image, SOBEL_Y)), 255))


def chain_ignoring_alpha(image):
    return edges(gauss(image))


def median(size):
    return lambda image: np.median(windows(image, size), axis=(-2, -1))


def _gauss_with_alpha(image):
    if image.shape[2] != 4:
        return gauss(image)
    alpha = gauss(image[..., 3:])
    weighted = gauss(image[..., :3] * image[..., 3:])
    return np.concatenate([np.divide(weighted, alpha, out=np.zeros_like(weighted), where=alpha > 0), alpha], axis=2)


def _chain_with_alpha(image):
    blurred = _gauss_with_alpha(image)
    return np.concatenate([edges(blurred), blurred[..., 3:]], axis=2)


def _wide_chain(image):
    """Takes an opaque image, whose alpha passes through."""
    return np.concatenate([edges(gauss(image[..., :3], 1, 3)), gauss(image[..., 3:], 1, 3)], axis=2)


def _crops(height, width, inset):
    """Returns the top left corners of the four corner crops and of six seeded ones."""
    bottom, right = height - inset - CROP, width - inset - CROP
    random = np.random.default_rng(2)
    corners = [(y, x) for y in (inset, bottom) for x in (inset, right)]
    return corners + [(random.integers(inset, bottom + 1), random.integers(inset, right + 1)) for _ in range(6)]


def _worst_error(definition, source, result, inset):
    worst = 0.0
    for y, x in _crops(*source.shape[:2], inset):
        top, left = max(y - MARGIN, 0), max(x - MARGIN, 0)
        want = definition(source[top : y + CROP + MARGIN, left : x + CROP + MARGIN].astype(np.float64))
        want = np.array(want, ndmin=4)[:, y - top : y - top + CROP, x - left : x - left + CROP]
        got = result[y : y + CROP, x : x + CROP]
        if got.shape != want.shape[1:]:
            return np.inf
        if result.dtype.kind == "u":
            want = np.clip(np.rint(want), 0, np.iinfo(result.dtype).max)
        worst = np.maximum(worst, np.maximum(want[0] - got, got - want[-1]).max())  # keeps a NaN
    return worst


def check(definitions, source, result, levels, borders=False):
    """Returns None if the result is within that many levels of one of the definitions, else the fault."""
    source, result = np.atleast_3d(source), np.atleast_3d(result)
    errors = []
    for definition in definitions:
        errors.append(_worst_error(definition, source, result, 0 if borders else MARGIN))
        if errors[-1] <= levels:
            return None
    return f"off by {min(errors):.3g} where {levels} is allowed"


def _check_median(size, source, result):
    """Looks at the crops' own windows alone, since large ones are slow."""
    offsets = np.arange(-(size // 2), CROP + size // 2)
    for y, x in _crops(*source.shape[:2], 0):
        rows, columns = (np.clip(start + offsets, 0, side - 1) for start, side in zip((y, x), source.shape))
        want = np.median(sliding_window_view(source[np.ix_(rows, columns)], (size, size), axis=(0, 1)), axis=(-2, -1))
        if not np.array_equal(result[y : y + CROP, x : x + CROP], want):
            return f"not the median near ({x}, {y})"
    return None


def check_clkit(chain, source, result):
    """Holds clkit to its contract, borders and alpha included."""
    if size := median_size(chain):
        return _check_median(size, source, result)
    definitions = {CHAIN: _chain_with_alpha, GAUSS: _gauss_with_alpha, WIDE_CHAIN: _wide_chain}
    return check([definitions[chain]], source, result, 1, borders=True)
