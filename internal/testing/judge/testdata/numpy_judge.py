"""Holds the operations of package nd to NumPy's.

The first line of output is NumPy's version. Each question is a line of JSON, then the elements of
its arrays: the operands, and then nd's results, of which there are none if it gave an error. Each
answer is a line of JSON that says what is wrong, and is empty if nothing is.

A rule has the name of its operation, the kinds of type that nd documents for it, and NumPy's way to
the result. That is exact, or else a Near. Where nd departs from NumPy on purpose, the rule says so.
"""

import io
import json
import math
import sys
import warnings
from collections import namedtuple

import numpy as np

# want is in a wider type. The error may be up to the share of the scale.
Near = namedtuple("Near", "want scale shares dtype")
SUM = {4: 1e-6, 8: 1e-13}  # by the bytes of a float. These two are the accuracy that is promised.
PRODUCT = {4: 1e-5, 8: 1e-13}
FUNCTION = {4: 4e-7, 8: 1e-13}

ALL, NUMBERS, REALS, ORDERED, FLOATS, BITS = "buifc", "uifc", "uif", "buif", "f", "bui"


def wide(a):
    return a.astype(np.clongdouble if a.dtype.kind == "c" else np.longdouble)


def rounded(function):
    """A function that is exact for integers, and is otherwise judged by its value in long doubles."""
    def rule(*args):
        if args[0].dtype.kind in BITS:
            return function(*args)
        want = function(*map(wide, args))
        return Near(want, abs(want), FUNCTION, args[0].dtype)
    return rule


def ieee(function):
    """Arithmetic, which is exact but for complex numbers."""
    return lambda *args: (rounded(function) if args[0].dtype.kind == "c" else function)(*args)


def linear(function, shares):
    """A sum, whose error is a share of its terms' magnitudes."""
    def rule(*args, **keywords):
        if args[0].dtype.kind in BITS:
            return function(*args, **keywords)
        def on(convert):
            return function(*(convert(a) if isinstance(a, np.ndarray) else a for a in args), **keywords)
        return Near(on(wide), on(lambda a: abs(wide(a))), shares, args[0].dtype)
    return rule


def unwrapped(function):
    """nd keeps the type of a sum of integers, and refuses one that a type narrower than int64 cannot hold."""
    def rule(a, *args, **keywords):
        if a.dtype.kind not in BITS:
            return function(a, *args, **keywords)
        sums = function(a.astype(np.int64), *args, **keywords)
        if np.any(sums.astype(a.dtype) != sums):
            raise OverflowError
        return sums.astype(a.dtype)
    return rule


def along(function):
    def rule(a, *axes):
        named = tuple(axis for axis in axes if axis != "keepdims")
        return function(a, axis=named or None, keepdims="keepdims" in axes)
    return rule


def spread(function):
    def rule(a, **keywords):
        want = function(wide(a), **keywords)
        return Near(want, want, PRODUCT, a.dtype)
    return rule


def place(function):
    """NumPy's argmin takes one axis. nd counts the elements of several row by row."""
    def rule(a, axis, keepdims):
        axes = sorted(k % a.ndim for k in axis) if axis else list(range(a.ndim))
        rest = [k for k in range(a.ndim) if k not in axes]
        sides = [a.shape[k] for k in rest] + [math.prod(a.shape[k] for k in axes)]
        places = function(a.transpose(rest + axes).reshape(sides), -1)
        return np.expand_dims(places, axes) if keepdims else places
    return rule


def divide(a, b):
    return a // b if a.dtype.kind in BITS else a / b


def power(a, b):
    """NumPy refuses a negative power of an integer. nd gives 0, unless the base is 1 or -1."""
    if a.dtype.kind != "i":
        return a**b
    return np.where(b < 0, np.where(abs(a) == 1, a ** (b & 1), 0), a ** np.maximum(b, 0)).astype(a.dtype)


def cast(a, name):
    """Where NumPy leaves the result open, nd saturates, and NaN gives 0. It refuses to drop imaginary parts."""
    if a.dtype.kind == "c" and name != "complex64":
        raise TypeError
    if a.dtype.kind == "f" and np.dtype(name).kind in "ui":
        return np.clip(np.nan_to_num(wide(a)), np.iinfo(name).min, np.iinfo(name).max).astype(name)
    return a.astype(name)


def join(re, im):
    z = np.empty(np.broadcast(re, im).shape, np.complex64)
    z.real, z.imag = re, im
    return z


def index(a, axis, key):
    return a[(slice(None),) * range(a.ndim)[axis] + (key,)]


def top(a, axis, k):
    """A stable sort of the reversed axis, reversed, has equal elements in their first order."""
    n = a.shape[axis]
    if k > n:
        raise ValueError
    places = index(n - 1 - np.flip(np.argsort(np.flip(a, axis), axis, "stable"), axis), axis, slice(k))
    return [np.take_along_axis(a, places, axis), places]


def checked(a, axis, indices):
    """NumPy 1 is not of one mind on an empty array's indices. nd reads none, but refuses any along an empty axis."""
    if indices.size > 0 and a.shape[axis] == 0:
        raise IndexError
    return indices if a.size > 0 else np.zeros_like(indices)


def scatter_add(a, axis, indices, values):
    indices = checked(a, axis, indices)
    a = a.copy()
    np.add.at(a, (slice(None),) * range(a.ndim)[axis] + (indices,), np.broadcast_to(values, index(a, axis, indices).shape))
    return a


def transform(function, dtype):
    def rule(a, *axes, **keywords):
        want = function(a.astype(np.result_type(a, np.float64)), axes=axes or (-1,), **keywords)
        scale = np.sqrt((abs(want) ** 2).sum(axes or -1, keepdims=True))
        return Near(want, np.where(np.isfinite(a).all(), scale, np.nan), SUM, np.dtype(dtype))
    return rule


def irfft(a, n, *axes):
    axes = axes or (-1,)
    sides = [a.shape[k] for k in axes[:-1]] + [n]
    if 0 in sides or a.shape[axes[-1]] == 0:  # nd transforms no empty axis
        raise ValueError
    near = transform(np.fft.irfftn, np.float32)(a, *axes, s=sides)
    # What a real signal's spectrum cannot hold is dropped, so the scale is the input's.
    return near._replace(scale=near.scale + np.sqrt((abs(wide(a)) ** 2).sum(axes, keepdims=True) / math.prod(sides)))


RULES = {
    "Add": (NUMBERS, np.add), "Sub": (NUMBERS, np.subtract), "Mul": (NUMBERS, ieee(np.multiply)), "Div": (NUMBERS, ieee(divide)),
    "Neg": (NUMBERS, np.negative), "Conj": (NUMBERS, np.conj), "Square": (NUMBERS, ieee(np.square)), "Mod": (REALS, np.mod),
    "Reciprocal": (NUMBERS, lambda a: ieee(divide)(np.ones_like(a), a)), "Abs": (NUMBERS, ieee(np.abs)), "Sign": (REALS, np.sign),
    "Pow": (REALS, rounded(power)), "Sqrt": (FLOATS, np.sqrt), "Exp": ("fc", rounded(np.exp)), "Log": (FLOATS, rounded(np.log)),
    "Sin": (FLOATS, rounded(np.sin)), "Cos": (FLOATS, rounded(np.cos)), "Tanh": (FLOATS, rounded(np.tanh)),
    "Atan2": (FLOATS, rounded(np.arctan2)), "Hypot": (FLOATS, rounded(np.hypot)),
    "Floor": (FLOATS, np.floor), "Ceil": (FLOATS, np.ceil), "Round": (FLOATS, np.rint),
    "Minimum": (ORDERED, np.minimum), "Maximum": (ORDERED, np.maximum),
    "Clip": (ORDERED, lambda a, low, high: np.minimum(np.maximum(a, low), high)),  # as np.clip is since 1.25
    "Not": (BITS, np.invert), "And": (BITS, np.bitwise_and), "Or": (BITS, np.bitwise_or), "Xor": (BITS, np.bitwise_xor),
    "Equal": (ALL, np.equal), "NotEqual": (ALL, np.not_equal), "IsNaN": (ALL, np.isnan), "Less": (REALS, np.less),
    "LessEqual": (REALS, np.less_equal), "Greater": (REALS, np.greater), "GreaterEqual": (REALS, np.greater_equal),
    "Where": (ALL, lambda a, c, b: np.where(c, a, b)), "Cast": (ALL, cast),
    "Complex": (ALL, join), "Real": (ALL, np.real), "Imag": (ALL, np.imag),
    "Magnitude": (ALL, lambda z: rounded(np.abs)(z)._replace(dtype=np.dtype(np.float32))),

    "Sum": (NUMBERS, along(unwrapped(linear(np.sum, SUM)))), "Mean": ("fc", along(linear(np.mean, SUM))),
    "Var": (FLOATS, along(spread(np.var))), "Std": (FLOATS, along(spread(np.std))),
    "Min": (ORDERED, along(np.min)), "Max": (ORDERED, along(np.max)),
    "ArgMin": (ORDERED, along(place(np.argmin))), "ArgMax": (ORDERED, along(place(np.argmax))),
    "Count": (ALL, along(np.count_nonzero)), "Any": (ALL, along(np.any)), "All": (ALL, along(np.all)),

    "T": (ALL, np.transpose), "Transpose": (ALL, lambda a, *axes: a.transpose(axes)), "Reshape": (ALL, lambda a, *sides: a.reshape(sides)),
    "Slice": (ALL, lambda a, axis, start, stop: index(a, axis, slice(start, stop))), "Pick": (ALL, index),
    "Step": (ALL, lambda a, axis, step: index(a, axis, slice(None, None, step))), "At": (ALL, lambda a, *key: a[key]),
    "NewAxis": (ALL, np.expand_dims), "Broadcast": (ALL, lambda a, *sides: np.broadcast_to(a, sides)),

    "Cumsum": (NUMBERS, unwrapped(linear(np.cumsum, PRODUCT))), "Matmul": (ALL, linear(np.matmul, PRODUCT)),
    "Sort": (ORDERED, lambda a, axis: np.sort(a, axis, "stable")), "ArgSort": (ORDERED, lambda a, axis: np.argsort(a, axis, "stable")),
    "TopK": (ORDERED, lambda a, k: top(a, -1, k)), "TopKAlong": (ORDERED, top),
    "Take": (ALL, lambda a, axis, indices: index(a, axis, checked(a, axis, indices))),
    "TakeAlong": (ALL, lambda a, axis, indices: np.take_along_axis(a, checked(a, axis, indices), axis)),
    "ScatterAdd": (NUMBERS, lambda a, axis, i, values: linear(lambda a, values: scatter_add(a, axis, i, values), PRODUCT)(a, values)),
    "Select": (ALL, lambda a, mask: a[mask]), "FlatNonzero": (ALL, np.flatnonzero),
    "Concat": (ALL, lambda a, axis, b: np.concatenate((a, b, a), axis)),
    "FFT": (ALL, transform(np.fft.fftn, np.complex64)), "IFFT": (ALL, transform(np.fft.ifftn, np.complex64)),
    "RFFT": (ALL, transform(np.fft.rfftn, np.complex64)), "IRFFT": (ALL, irfft),

    "Zeros": (ALL, lambda n: np.zeros((n, 2), np.int32)), "Ones": (ALL, lambda n: np.ones((n, 2), np.complex64)),
    "Full": (ALL, lambda n: np.full((n, 2), 2.5)), "Arange": (ALL, lambda n: np.arange(n, dtype=np.float32)),
    "Eye": (ALL, lambda n: np.eye(n, dtype=bool)), "Linspace": (ALL, lambda n: Near(np.linspace(-1.5, 4, n), 4, FUNCTION, np.dtype(float))),
}


def wrong_elements(got, want):
    if not isinstance(want, Near):
        parts = (np.real, np.imag) if got.dtype.kind == "c" else (np.asarray,)
        return np.any([(part(got) != part(want)) & ~(np.isnan(part(got)) & np.isnan(part(want))) for part in parts], 0)
    limits, nearest = np.finfo(got.dtype), np.asarray(want.want).astype(got.dtype)
    allowed = want.shares[limits.bits // 8] * want.scale + limits.tiny
    wrong = wrong_elements(got, nearest) & ~((abs(got - want.want) <= allowed) & np.isfinite(allowed))
    # Whether huge terms overflow depends on their order, and complex infinities have no one form.
    if got.dtype.kind == "c" or want.shares is SUM and np.isnan(want.scale).all():
        return wrong & (want.scale <= limits.max)
    return wrong & ~(np.isfinite(want.scale) & (want.scale > limits.max))


def compare(got, want, operands):
    values = np.asarray(want.want if isinstance(want, Near) else want)
    dtype = want.dtype if isinstance(want, Near) else values.dtype
    if (got.shape, got.dtype) != (values.shape, dtype):
        return f"{got.dtype}{got.shape} should be {dtype}{values.shape}"
    wrong = np.asarray(wrong_elements(got, want))
    if not wrong.any():
        return ""
    first = tuple(np.argwhere(wrong)[0])
    beside = [np.broadcast_to(a, got.shape)[first] for a in operands if broadcasts(a, got.shape)]
    return f"{wrong.sum()} of {wrong.size} differ; at {first}, where the operands are {beside}, {got[first]!r} should be {values[first]!r}"


def broadcasts(a, shape):
    return a.ndim <= len(shape) and all(side in (1, other) for side, other in zip(a.shape[::-1], shape[::-1], strict=False))


def judge_file(kind, a, results):
    if kind == "csv" and (a.ndim > 2 or a.dtype.kind == "c"):
        return "text should be refused" if results else ""
    file = io.BytesIO(results[0].tobytes())
    if kind == "npy":
        return compare(np.load(file), a, [])
    return compare(np.loadtxt(file, a.dtype, delimiter=",").reshape(a.shape), a, [])


def answer(question):
    arrays = [read(array) for array in question["Arrays"]]
    operands = arrays[:question["Args"].count(None)]
    results, left = arrays[len(operands):], iter(operands)
    name, *parameters = question["Rule"].split(":")
    args = [next(left) if arg is None else arg for arg in question["Args"]] + parameters
    if name == "String":
        got, want = results[0].tobytes().decode(), str(args[0])
        return "" if got == want else f"\n{got}\nshould be\n{want}"
    if name == "Write":
        return judge_file(args[1], args[0], results)
    kinds, rule = RULES[name]
    try:
        if operands and operands[0].dtype.kind not in kinds:
            raise TypeError("nd is not defined for this type")
        wanted = rule(*args)
    except (TypeError, ValueError, IndexError, OverflowError) as refusal:
        return f"this should be refused: {refusal!r}" if results else ""
    if not results:
        return "NumPy has a result"
    wanted = wanted if isinstance(wanted, list) else [wanted]
    return "".join(compare(got, want, operands) for got, want in zip(results, wanted, strict=True))


def read(array):
    size = math.prod(array["Shape"]) * np.dtype(array["Type"]).itemsize
    return np.frombuffer(bytearray(sys.stdin.buffer.read(size)), array["Type"]).reshape(array["Shape"])


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # of overflows, and of means of nothing
    print(json.dumps(np.__version__), flush=True)
    for line in sys.stdin.buffer:
        print(json.dumps(answer(json.loads(line))), flush=True)
