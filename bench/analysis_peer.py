"""What the peers of the analysis rows share: clkit's files, and the checks against its results."""

from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from types import ModuleType
from typing import Any, TypedDict

import numpy as np

import timing
from worker import Form

Array = Any  # NumPy's or CuPy's
Call = Callable[[], Array]
Check = Callable[[Array], str | None]  # says what is wrong with a result

# The columns of clkit's table, as internal/app/bench/peers.go writes them, by scikit-image's names.
COLUMNS = ("label", "area", "x", "y", "axis_major_length", "axis_minor_length",
           "intensity_mean", "intensity_min", "intensity_max")

TIMED_ONCE_SECONDS = 2  # as in internal/app/bench/analysis.go


class RawArray(TypedDict):
    file: str
    type: str
    shape: list[int]


class Row:
    """One of clkit's cases, with the arrays that it has read and written: "input", "intensity" and "output"."""

    def __init__(self, request: dict[str, Any], xp: ModuleType) -> None:
        _, self.operation, self.variant = request["name"].split("/")
        self.arrays: dict[str, RawArray] = request["workload"]
        self.xp = xp

    def load(self, role: str) -> Array:
        raw = self.arrays[role]
        return self.xp.asarray(np.fromfile(Path(raw["file"]), raw["type"]).reshape(raw["shape"]))

    def disc(self) -> Array:
        radius = int(self.variant) // 2
        y, x = np.ogrid[-radius:radius + 1, -radius:radius + 1]
        return self.xp.asarray(x * x + y * y <= radius * radius)

    def equal(self, got: Array) -> str | None:
        return _count(got != self.load("output"))

    def close(self, got: Array) -> str | None:
        want = self.load("output")
        return _count(~(abs(got - want) <= 1e-5 * self.xp.maximum(want, 1)))

    def same_objects(self, got: Array) -> str | None:
        """Compares the foreground's labels, however they are numbered."""
        want = self.load("output")
        inside = want != 0
        want, got = want[inside], got[inside]
        theirs = self.xp.zeros(int(want.max()) + 1, got.dtype)
        theirs[want] = got
        if merged := len(theirs) - 1 - len(self.xp.unique(theirs[1:])):
            return f"{merged} of clkit's objects are joined to others"
        return _count(theirs[want] != got)


def _count(wrong: Array) -> str | None:
    count = int(wrong.sum())
    return f"{count} samples differ from clkit's" if count else None


def form_on_cpu(name: str, call: Call, check: Check) -> Any:
    """Returns a form whose checked call is also its timed one, if that is slow."""
    first: list[tuple[Array, float]] = []

    def run() -> None:
        begun = perf_counter()
        result = call()
        first.append((result, perf_counter() - begun))

    def measure() -> float:
        seconds = first.pop()[1]
        return seconds if seconds >= TIMED_ONCE_SECONDS else float(timing.measure(call, lambda: None))

    return Form(name, run, lambda: check(first[0][0]), measure)
