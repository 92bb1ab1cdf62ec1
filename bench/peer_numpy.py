"""NumPy on the CPU, with outputs reused, and OpenBLAS through it."""

import ctypes
import sys
from itertools import product

import numpy as np

from worker import Form


def _openblas():
    """Describes the OpenBLAS that NumPy is linked with, or returns None."""
    core = sys.modules.get("numpy._core._multiarray_umath") or sys.modules["numpy.core._multiarray_umath"]
    library = ctypes.CDLL(core.__file__)  # a look-up goes on into the libraries that it needs
    for prefix, suffix in product(("", "scipy_"), ("", "64_")):
        config, kernels, threads = (getattr(library, f"{prefix}openblas_get_{name}{suffix}", None)
                                    for name in ("config", "corename", "num_threads"))
        if config and kernels and threads:
            config.restype = kernels.restype = ctypes.c_char_p
            version = " ".join(config().decode().split()[:2])
            return f"{version}, {kernels().decode()} kernels, {threads()} threads"
    return None


def _heat(field, steps, alpha):
    """Returns a call that steps between two padded fields, and allocates nothing."""
    pair = [np.zeros((field.shape[0] + 2, field.shape[1] + 2), field.dtype) for _ in range(2)]
    total, alpha, kept = np.empty_like(field), field.dtype.type(alpha), field.dtype.type(1 - 4 * alpha)

    def call():
        u, after = pair
        u[1:-1, 1:-1] = field
        for _ in range(steps):
            u[0], u[-1], u[:, 0], u[:, -1] = u[1], u[-2], u[:, 1], u[:, -2]
            np.add(u[:-2, 1:-1], u[2:, 1:-1], out=total)
            np.add(total, u[1:-1, :-2], out=total)
            np.add(total, u[1:-1, 2:], out=total)
            np.multiply(total, alpha, out=total)
            np.multiply(u[1:-1, 1:-1], kept, out=u[1:-1, 1:-1])
            np.add(total, u[1:-1, 1:-1], out=after[1:-1, 1:-1])
            u, after = after, u
        return u[1:-1, 1:-1]

    return call


class NumPy:
    def __init__(self):
        self.version = np.__version__
        self.device = f"the CPU, with {_openblas() or 'a BLAS that is not OpenBLAS'}"

    def synchronise(self):
        """Calls on the CPU return when they are done."""

    def array_forms(self, problem):
        return [Form.returning(name, call, problem.check) for name, call in self.calls(problem, *problem.inputs()).items()]

    def calls(self, problem, a, b=None):
        match problem.op:
            case "transpose":
                out = np.zeros(a.T.shape, a.dtype)
                return {"copyto": lambda: np.copyto(out, a.T) or out}
            case "sum":
                return {"sum": a.sum, "einsum": lambda: np.einsum("i->", a)}
            case "dot":
                return {"dot": lambda: np.dot(a, b)}
            case "scan":
                out = np.zeros_like(a)
                return {"cumsum": lambda: np.cumsum(a, out=out)}
            case "histogram" if a.dtype == np.uint8:
                return {"bincount": lambda: np.bincount(a, minlength=problem.bins)}
            case "histogram":
                return {"histogram": lambda: np.histogram(a, problem.bins, (problem.low, problem.high))[0]}
            case "heat":
                return {"slices, in place": _heat(a, problem.steps, problem.alpha)}
            case "matmul":
                out = np.zeros((problem.rows, problem.rows), a.dtype)
                return {"matmul": lambda: np.matmul(a, b, out=out)}
        raise NotImplementedError(problem.op)


class OpenBLAS(NumPy):
    def __init__(self):
        super().__init__()
        if not _openblas():
            raise RuntimeError("this NumPy does not use OpenBLAS; on Debian, install libopenblas0-pthread")
        self.version = _openblas()
