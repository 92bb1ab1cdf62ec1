"""PyTorch, torch.compile, and cuFFT through torch.fft, on the nd rows."""

import os
from collections.abc import Callable
from time import perf_counter
from typing import Any

import torch

from nd_peer import CENTRES, Array, Calls, Row
from worker import Form

DEVICE = "cuda"


def standardise(x: Array) -> Array:
    return (x - x.mean(0)) / x.std(0, correction=0)


def softmax(x: Array) -> Array:
    return torch.softmax(x, 1)


def formula(x: Array, y: Array) -> Array:
    return (torch.exp(-x * x) * torch.sin(y) + 2 * x * y).sum()


EXPRESSIONS: dict[str, Callable[..., Array]] = {"standardise": standardise, "softmax": softmax, "formula": formula}


def kmeans(points: Array, centres: Array) -> Calls:
    ones, numbers = torch.ones(len(points), device=DEVICE), torch.arange(CENTRES, device=DEVICE)

    def nearest() -> Array:
        return torch.addmm((centres * centres).sum(1), points, centres.T, alpha=-2).argmin(1)

    def by_index_add() -> Array:
        labels = nearest()
        counts = torch.zeros(CENTRES, device=DEVICE).index_add_(0, labels, ones)
        return torch.zeros_like(centres).index_add_(0, labels, points) / counts[:, None]

    def by_bincount() -> Array:
        labels = nearest()
        return torch.zeros_like(centres).index_add_(0, labels, points) / torch.bincount(labels, minlength=CENTRES)[:, None]

    def by_product() -> Array:
        members = (nearest()[:, None] == numbers).float()
        return (members.T @ points) / members.sum(0)[:, None]

    return {"index_add": by_index_add, "index_add and bincount": by_bincount, "one-hot product": by_product}


class Torch:
    """It leaves the GPU alone until it is asked, since clkit is being timed while it starts. TF32 is off, as by default."""

    version = torch.__version__

    @property
    def device(self) -> str:
        return str(torch.cuda.get_device_name())

    def synchronise(self) -> None:
        torch.cuda.synchronize()

    def nd_forms(self, request: dict[str, Any]) -> list[Any]:
        row = Row(request, torch, device=DEVICE)
        inputs = row.inputs()
        torch.cuda.empty_cache()  # of the hash's temporaries, and of the last row
        return self.forms(request["name"], row, inputs)

    def forms(self, name: str, row: Row, inputs: list[Array]) -> list[Any]:
        return [Form.returning(form, call, row.check) for form, call in self.calls(row, inputs).items()]

    def calls(self, row: Row, inputs: list[Array]) -> Calls:
        match row.name.split("/"):
            case ["sum", along]:
                return {"sum": lambda: inputs[0].sum(0 if along == "columns" else 1)}
            case ["call", _]:
                x = inputs[0]
                return {"add": lambda: x + x}
            case ["normal"]:
                return {"randn": lambda: torch.randn(row.dim, row.dim, device=DEVICE)}
            case ["top10"]:
                return {"topk": lambda: torch.topk(inputs[0], min(10, row.dim), 1).values}
            case ["matvec", _]:
                return {"mv": lambda: torch.mv(*inputs)}
            case ["fft", "rows"]:
                return {"fft": lambda: torch.fft.fft(inputs[0])}
            case ["fft", "square"]:
                return {"fft2": lambda: torch.fft.fft2(inputs[0])}
            case ["kmeans"]:
                return kmeans(*inputs)
            case _:
                return {"eager": lambda: EXPRESSIONS[row.name](*inputs)}


class Compiled(Torch):
    """torch.compile of one expression, with empty caches in the folder that it is given."""

    def __init__(self, cache: str) -> None:
        os.environ.update(TORCHINDUCTOR_CACHE_DIR=cache, TRITON_CACHE_DIR=os.path.join(cache, "triton"))
        os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")  # a pool takes longer to start than these few kernels
        self.compiled: Callable[..., Array] | None = None
        self.first_seconds = 0.0

    def forms(self, name: str, row: Row, inputs: list[Array]) -> list[Any]:
        if self.compiled is None:
            self.synchronise()
            begun = perf_counter()
            function = torch.compile(EXPRESSIONS[row.name], fullgraph=True, dynamic=False)
            function(*inputs)
            self.synchronise()
            self.compiled, self.first_seconds = function, perf_counter() - begun
        compiled = self.compiled
        form = Form.returning("torch.compile", lambda: compiled(*inputs), row.check)
        return [form._replace(name="first run", measure=lambda: self.first_seconds) if name.startswith("nd/first/") else form]
