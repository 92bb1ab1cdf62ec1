"""NumPy and SciPy on the nd rows. Where it can help, a second form reuses its memory."""

import os
from typing import Any

import numpy as np

import peer_numpy
from nd_peer import CENTRES, Array, Calls, Row
from worker import Form


def standardise(x: Array) -> Calls:
    out = np.empty_like(x)

    def in_place() -> Array:
        np.subtract(x, x.mean(0), out=out)
        return np.divide(out, np.sqrt(np.einsum("ij,ij->j", out, out) / np.float32(len(x))), out=out)

    return {"mean and std": lambda: (x - x.mean(0)) / x.std(0), "in place": in_place}


def softmax(x: Array) -> Calls:
    out = np.empty_like(x)

    def in_place() -> Array:
        np.exp(np.subtract(x, x.max(1, keepdims=True), out=out), out=out)
        return np.divide(out, out.sum(1, keepdims=True), out=out)

    return {"in place": in_place}


def formula(x: Array, y: Array) -> Calls:
    a, b = np.empty_like(x), np.empty_like(x)

    def in_place() -> Array:
        np.exp(np.negative(np.square(x, out=a), out=a), out=a)
        np.multiply(a, np.sin(y, out=b), out=a)
        np.multiply(np.multiply(x, y, out=b), 2, out=b)
        return np.add(a, b, out=a).sum()

    return {"as written": lambda: (np.exp(-x * x) * np.sin(y) + 2 * x * y).sum(), "in place": in_place}


def top10(x: Array) -> Calls:
    k = min(10, x.shape[1])
    return {"argpartition": lambda: np.sort(np.take_along_axis(x, np.argpartition(x, -k, 1)[:, -k:], 1), 1)[:, ::-1]}


def kmeans(points: Array, centres: Array) -> Calls:
    def nearest() -> Array:
        distances = points @ (-2 * centres.T)
        distances += (centres * centres).sum(1)
        return distances.argmin(1)

    def means(labels: Array, sums: Array) -> Array:
        return (sums / np.bincount(labels, minlength=CENTRES)[:, None]).astype(np.float32)

    def by_bincount() -> Array:
        labels = nearest()
        return means(labels, np.stack([np.bincount(labels, column, CENTRES) for column in points.T], 1))

    def by_product() -> Array:
        labels = nearest()
        members: Array = np.zeros((len(points), CENTRES), np.float32)
        members[np.arange(len(points)), labels] = 1
        return means(labels, members.T @ points)

    return {"bincount": by_bincount, "one-hot product": by_product}


def forms_of(row: Row, calls: Calls) -> list[Any]:
    return [Form.returning(name, call, row.check) for name, call in calls.items()]


class NumPy:
    def __init__(self) -> None:
        self.version, self.device = np.__version__, peer_numpy.NumPy().device

    def synchronise(self) -> None:
        """Calls on the CPU return when they are done."""

    def nd_forms(self, request: dict[str, Any]) -> list[Any]:
        row = Row(request, np)
        return forms_of(row, self.calls(row, row.inputs()))

    def calls(self, row: Row, inputs: list[Array]) -> Calls:
        match row.name.split("/"):
            case ["sum", along]:
                return {"sum": lambda: inputs[0].sum(0 if along == "columns" else 1)}
            case ["normal"]:
                generator = np.random.default_rng(1)
                out: Array = np.empty((row.dim, row.dim), np.float32)
                return {"standard_normal": lambda: generator.standard_normal(dtype=np.float32, out=out)}
            case ["matvec", _]:
                return {"matmul": lambda: inputs[0] @ inputs[1]}
            case ["formula"]:
                return formula(*inputs)
            case ["kmeans"]:
                return kmeans(*inputs)
            case _:
                return {"standardise": standardise, "softmax": softmax, "top10": top10}[row.name](*inputs)


class SciPy(NumPy):
    def __init__(self) -> None:
        import scipy.fft  # here, so that NumPy's rows do not need it

        self.fft = scipy.fft
        self.workers = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.version, self.device = scipy.__version__, f"the CPU, with {self.workers} workers"

    def calls(self, row: Row, inputs: list[Array]) -> Calls:
        transform = self.fft.fft2 if row.name == "fft/square" else self.fft.fft
        return {"scipy.fft": lambda: transform(inputs[0], workers=self.workers)}
