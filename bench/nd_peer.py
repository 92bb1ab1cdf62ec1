"""What the peers of the nd rows share: the data of internal/app/bench/nd_cases.go, and the checks. Change both or neither."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, TypedDict

import numpy as np

Array = Any  # NumPy's or PyTorch's
Calls = dict[str, Callable[[], Array]]

CENTRES, FEATURES = 64, 32  # of k-means
LOOSER = 10  # than clkit's tolerance, since the peers promise no accuracy


class Samples(TypedDict):
    """Some of clkit's result, as flat floats in which a complex number is two."""

    length: int
    places: list[int]
    values: list[float]
    tolerance: float


class Row:
    """One of clkit's cases. xp is numpy or torch, and where has the arguments that put an array on the device."""

    def __init__(self, request: dict[str, Any], xp: ModuleType, **where: str) -> None:
        self.name: str = request["name"].removeprefix("nd/").removeprefix("host/").removeprefix("first/")
        self.dim: int = request["workload"]["dim"]
        self.samples: Samples | None = request["workload"]["samples"]
        self.xp, self.where = xp, where

    def _words(self, seed: int, count: int) -> Array:
        x = (self.xp.arange(count, dtype=self.xp.int64, **self.where) + seed * 0x9E3779B9) & 0xFFFFFFFF
        x = ((x ^ (x >> 16)) * 0x7FEB352D) & 0xFFFFFFFF
        x = ((x ^ (x >> 15)) * (0x846CA68B - (1 << 32))) & 0xFFFFFFFF  # the same low bits, and no overflow
        return x ^ (x >> 16)

    def _uniform(self, seed: int, rows: int, cols: int) -> Array:
        return self.xp.asarray(self._words(seed, rows * cols) >> 8, dtype=self.xp.float32).reshape(rows, cols) * 2.0**-24

    def _signed(self, seed: int, rows: int, cols: int) -> Array:
        return 2 * self._uniform(seed, rows, cols) - 1

    def inputs(self) -> list[Array]:
        dim = self.dim
        match self.name.split("/"):
            case ["normal"]:
                return []
            case ["call", _]:
                return [self._uniform(1, 1, 1024)[0]]
            case ["formula"]:
                return [self._uniform(1, dim, dim), self._uniform(2, dim, dim)]
            case ["matvec", shape]:
                rows, cols = (dim, dim) if shape == "square" else (max(50000 * dim * dim >> 24, 1), 384)
                return [self._signed(1, rows, cols), self._signed(2, 1, cols)[0]]
            case ["fft", shape]:
                rows, cols = (max(dim // 2, 1),) * 2 if shape == "square" else (max(dim * dim // 4096, 1), 1024)
                return [self._signed(1, rows, 2 * cols).view(self.xp.complex64)]
            case ["kmeans"]:
                count, centres = max(dim * dim // 256, 2048), 2 * self._signed(2, CENTRES, FEATURES)
                return [self._signed(1, count, FEATURES) + centres[self._words(3, count) % CENTRES], centres]
            case _:
                return [self._uniform(1, dim, dim)]

    def check(self, result: Array) -> str | None:
        """Says what is wrong with a result."""
        if result.dtype == self.xp.complex64:
            result = result.reshape(-1).view(self.xp.float32)
        flat = result.reshape(-1)
        if flat.dtype != self.xp.float32:
            return f"the result is {flat.dtype}"
        if self.name == "normal":
            return _check_normal(np.array(flat[-(1 << 16):].tolist()))
        if self.samples is None:
            return "clkit gave no result to compare"
        if len(flat) != self.samples["length"]:
            return f"{len(flat)} floats, and clkit has {self.samples['length']}"
        got = np.array(flat[self.xp.asarray(self.samples["places"], **self.where)].tolist())
        error = float(np.max(np.abs(got - np.array(self.samples["values"], np.float32))))
        return None if error <= LOOSER * self.samples["tolerance"] else f"differs from clkit's by {error:.3g}"


def _check_normal(values: Array) -> str | None:
    for power, moment, variance in ((1, 0, 1), (2, 1, 2), (4, 3, 96)):
        if not abs((got := np.mean(values**power)) - moment) <= 6 * (variance / len(values)) ** 0.5:
            return f"moment {power} is {got:.3g}"
    return None
