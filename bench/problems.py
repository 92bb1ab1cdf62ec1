"""The array workloads of clkit bench: the same inputs, made again, and a check for a peer's result."""

import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

TYPES = {"uint8": np.uint8, "uint32": np.uint32, "half": np.float16, "float32": np.float32, "float64": np.float64}
PIECE = 1 << 18  # elements that stay in a core's cache between NumPy's passes

# The peers add long runs in float32 and promise nothing about the result.
# The check is there to see that they did the work.
LONG_SUM_TOLERANCE = 1e-3


def _words(seed, start, stop):
    """The hash of internal/app/bench/data.go: change both or neither."""
    x = np.arange(start, stop, dtype=np.uint32) + np.uint32(seed * 0x9E3779B9 % 2**32)
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B)):
        x ^= x >> np.uint32(shift)
        x *= np.uint32(factor)
    return x ^ x >> np.uint32(16)


def _elements(dtype, signed, seed, start, stop):
    if dtype is np.uint8:
        return _words(seed, start // 4, (stop + 3) // 4).astype("<u4").view(np.uint8)[start % 4 :][: stop - start]
    words = _words(seed, start, stop)
    if dtype is np.uint32:
        return words
    bits = 11 if dtype is np.float16 else 24
    values = (words >> np.uint32(32 - bits)).astype(np.float32) * np.float32(2.0**-bits)
    return (2 * values - 1 if signed else values).astype(dtype, copy=False)


def _in_pieces(length, function):
    """Returns the function's result for each piece, given as a slice."""
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(function, (slice(i, min(i + PIECE, length)) for i in range(0, length, PIECE))))


@cache
def _array(dtype, signed, seed, length):
    array = np.empty(length, dtype)

    def fill(piece):
        array[piece] = _elements(dtype, signed, seed, piece.start, piece.stop)

    _in_pieces(length, fill)
    return array


def _near(got, want, allowed):
    """Returns None, or the fault."""
    excess = np.abs(np.asarray(got, np.float64) - want) / np.maximum(allowed, 1e-300)
    return None if np.all(excess <= 1) else f"off by {np.max(excess):.3g} times what is allowed"


def _equal(got, want):
    return None if np.array_equal(got, want) else "differs from the exact result"


class Problem:
    """One of the workloads that clkit bench --list --dim N --json --for-peers describes."""

    def __init__(self, workload):
        self.op, self.type, self.rows, self.cols = (workload[key] for key in ("op", "type", "rows", "cols"))
        self.steps, self.alpha, self.bins, self.low, self.high = (
            workload.get(key, 0) for key in ("steps", "alpha", "bins", "low", "high"))
        self.length = max(self.rows, 1) * self.cols
        seeds = (1, 2) if self.op in ("add", "dot", "matmul") else (1,)
        self._recipes = [(TYPES[self.type], self.op == "matmul", seed) for seed in seeds]

    def fingerprint(self):
        """Equals that in clkit's result if both sides make the same arrays."""
        tails = (_elements(*recipe, max(self.length - 1024, 0), self.length) for recipe in self._recipes)
        return zlib.crc32(b"".join(tail.tobytes() for tail in tails))

    def inputs(self):
        """Returns the arrays, which other problems share: leave them unchanged."""
        shapes = [(self.rows, self.cols) if self.rows else (self.cols,)] * 2
        if self.op == "matmul":
            shapes[1] = (self.cols, self.rows)
        return [_array(*recipe, self.length).reshape(shape) for recipe, shape in zip(self._recipes, shapes)]

    def check(self, result):
        """Returns what is wrong with a result, or None."""
        return getattr(self, "_check_" + self.op)(np.asarray(result), *self.inputs())

    def _check_transpose(self, got, a):
        """Compares in blocks, which stay in the cache."""
        def check(top):
            blocks = ((slice(top, top + 256), slice(left, left + 256)) for left in range(0, self.cols, 256))
            return next(filter(None, (_equal(got[columns, rows], a[rows, columns].T) for rows, columns in blocks)), None)

        with ThreadPoolExecutor(8) as pool:
            return next(filter(None, pool.map(check, range(0, self.rows, 256))), None)

    def _check_sum(self, got, a):
        want = sum(_in_pieces(len(a), lambda piece: a[piece].sum(dtype=np.float64)))
        return _near(got, want, LONG_SUM_TOLERANCE * want)

    def _check_dot(self, got, a, b):
        want = sum(_in_pieces(len(a), lambda piece: (a[piece].astype(np.float64) * b[piece]).sum()))
        return _near(got, want, LONG_SUM_TOLERANCE * want)

    def _check_scan(self, got, a):
        starts = np.cumsum([0] + _in_pieces(len(a), lambda piece: a[piece].sum(dtype=np.float64)))

        def check(piece):
            want = starts[piece.start // PIECE] + np.cumsum(a[piece], dtype=np.float64)
            return _near(got[piece], want, LONG_SUM_TOLERANCE * want)

        return next(filter(None, _in_pieces(len(a), check)), None)

    def _check_histogram(self, got, a):
        """All the data lies inside the range, and short of its top."""
        scale = self.bins / (self.high - self.low)

        def count(piece):
            are_bins = a.dtype == np.uint8 and (self.low, scale) == (0, 1)
            bins = a[piece] if are_bins else ((a[piece].astype(np.float64) - self.low) * scale).astype(np.intp)
            return np.bincount(bins, minlength=self.bins)

        return _equal(got, sum(_in_pieces(len(a), count)))

    def _check_sort(self, got, a):
        return _equal(got, np.sort(a))

    def _check_heat(self, got, field):
        """Checks squares at the corners and the centre. Heat moves one cell a step, so each needs only that margin."""
        side, reach = min(32, *field.shape), self.steps
        bottom, right = self.rows - side, self.cols - side
        for y, x in ((0, 0), (0, right), (bottom, 0), (bottom, right), (bottom // 2, right // 2)):
            top, left = max(y - reach, 0), max(x - reach, 0)
            u = field[top : y + side + reach, left : x + side + reach].astype(np.float64)
            for _ in range(self.steps):
                p = np.pad(u, 1, mode="edge")
                u = u + self.alpha * (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * u)
            if fault := _near(got[y : y + side, x : x + side], u[y - top :, x - left :][:side, :side], 1e-5):
                return fault
        return None

    def _check_matmul(self, got, a, b):
        """Checks 64 rows as clkit's are checked, and allows for the rounding of a result kept in halves."""
        rows = np.linspace(0, self.rows - 1, 64).astype(int)
        a, b = a[rows].astype(np.float64), b.astype(np.float64)
        want = a @ b
        allowed = (1e-13 if self.type == "float64" else 1e-5) * (np.abs(a) @ np.abs(b))
        if got.dtype == np.float16:
            allowed += np.abs(want) * 2.0**-11
        return _near(got[rows], want, allowed)
