"""The everyday chains for torch.compile. Each is written once, over three ways to compute a window."""

from functools import partial, reduce

import numpy as np
import torch
from torch import maximum, minimum
from torch.nn import functional

import reference

GAUSSIANS = {sigma: [float(tap) for tap in reference.gauss_taps(sigma, 3 * sigma)] for sigma in (1, 2)}
ROWS, COLUMNS = 1, 2  # images are channels x height x width


def _shifts(x, count, axis):
    return [x.narrow(axis, i, x.shape[axis] - count + 1) for i in range(count)]


def _pad(x, reach):
    return functional.pad(x[None], (reach,) * 4, mode="replicate")[0]


def _middle(a, b, c):
    return maximum(minimum(a, b), minimum(maximum(a, b), c))


def _subtract(a, b):
    """Subtracts where both are defined: the one that went through smaller windows may be the larger."""
    cut = (a.shape[ROWS] - b.shape[ROWS]) // 2
    return a[:, cut : a.shape[ROWS] - cut, cut : a.shape[COLUMNS] - cut] - b


class Slices:
    """Separable windows as shifted slices, which the compiler can fuse. Each stage pads its input."""

    def start(self, image, reach):
        """The reach is that of the whole chain."""
        return image.permute(2, 0, 1)

    def extend(self, x, reach):
        return _pad(x, reach)

    def separable(self, x, across, down):
        for taps, axis in ((across, COLUMNS), (down, ROWS)):
            x = reduce(torch.add, [tap * part for tap, part in zip(taps, _shifts(x, len(taps), axis)) if tap])
        return x

    def extreme(self, x, size, largest):
        x = self.extend(x, size // 2)
        for axis in (COLUMNS, ROWS):
            x = reduce(maximum if largest else minimum, _shifts(x, size, axis))
        return x

    def gauss(self, x, sigma):
        return self.separable(self.extend(x, 3 * sigma), GAUSSIANS[sigma], GAUSSIANS[sigma])

    def sobel(self, x):
        x = self.extend(x, 1)
        gx, gy = self.separable(x, [-1, 0, 1], [1, 2, 1]), self.separable(x, [1, 2, 1], [-1, 0, 1])
        return torch.sqrt(gx * gx + gy * gy)

    def median3(self, x):
        """Sorts each column of three, which leaves three candidates. torch.median would sort all nine."""
        column = _shifts(self.extend(x, 1), 3, ROWS)
        low, middle, high = (_shifts(part, 3, COLUMNS) for part in (reduce(minimum, column), _middle(*column), reduce(maximum, column)))
        return _middle(reduce(maximum, low), _middle(*middle), reduce(minimum, high))


class SlicesPaddedOnce(Slices):
    """The same with simpler indices. It differs from the definition near the borders."""

    def start(self, image, reach):
        return _pad(image.permute(2, 0, 1), reach)

    def extend(self, x, reach):
        return x


class Convolutions(SlicesPaddedOnce):
    """PyTorch's own conv2d and max_pool2d."""

    def separable(self, x, across, down):
        across, down = (torch.tensor(taps, dtype=x.dtype, device=x.device) for taps in (across, down))
        return functional.conv2d(functional.conv2d(x[:, None], across.view(1, 1, 1, -1)), down.view(1, 1, -1, 1))[:, 0]

    def extreme(self, x, size, largest):
        sign = 1 if largest else -1
        pooled = functional.max_pool2d(functional.max_pool2d(sign * x.float(), (1, size), 1), (size, 1), 1)
        return (sign * pooled).to(x.dtype)


def _rounded(x, top):
    return (x + 0.5).clamp(0, top)


def microscope(ops, image):
    """The samples travel as int16, since PyTorch supports uint16 only in part."""
    x = (ops.start(image, 4).int() & 0xFFFF).float()
    return _rounded(1.5 * ops.gauss(ops.median3(x), 1) - 0.05 * 65535, 65535).int().short()


def tophat(ops, image):
    x = ops.start(image, 8)
    peaks = _subtract(x, ops.extreme(ops.extreme(x, 9, False), 9, True))
    return (2 * peaks.int()).clamp(max=255).byte()


def unsharp(ops, image):
    x = ops.start(image, 3).float()
    sharp = _subtract(1.8 * x, 0.8 * ops.gauss(x, 1))
    return _rounded(255 * (1.1 / 255 * sharp - 0.05).clamp(min=0) ** (1 / 1.2), 255).byte()


def bandpass(ops, image):
    x = ops.start(image, 6)
    return 4 * _subtract(ops.gauss(x, 1), ops.gauss(x, 2)) + 0.5


def mask(ops, image):
    x = ops.start(image, 5).float()
    grey = 0.299 * x[0:1] + 0.587 * x[1:2] + 0.114 * x[2:3]
    return ops.extreme((ops.sobel(ops.gauss(grey, 1)) >= 127.5).byte() * 255, 3, True)


FUNCTIONS = {function.__name__: function for function in (microscope, tophat, unsharp, bandpass, mask)}
WAYS = {"slices": Slices(), "slices, padded once": SlicesPaddedOnce(), "conv2d and max_pool2d": Convolutions()}


def calls(chain, image, device):
    """Returns a call for each way to compute an everyday.Chain. It returns a tensor laid out as the image is."""
    source = torch.from_numpy(np.array(image.view(np.int16) if image.dtype == np.uint16 else image)).to(device)
    function = FUNCTIONS[chain.name]

    def interleaved(ops, image):
        return function(ops, image).permute(1, 2, 0).contiguous()

    return {name: partial(torch.compile(interleaved, fullgraph=True, dynamic=False), ops, source) for name, ops in WAYS.items()}
