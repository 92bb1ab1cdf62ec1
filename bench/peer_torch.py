"""PyTorch, and cuBLAS through it.

torch.compile gets the chain and the heat step as sums of shifted slices, which it can fuse.
It would hand a conv2d to cuDNN, and fuse nothing across it.
"""

import ctypes
import os
from ctypes import byref, c_float, c_int, c_void_p

os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")  # a pool takes longer to start than these few kernels

import numpy as np
import torch

import everyday
import reference
import torch_chains
from worker import Form

TAPS = [float(tap) for tap in reference.gauss_taps()]


def _padded(image):
    """Returns the colours as float planes, extended once for both filters."""
    planes = image[:, :, :3].permute(2, 0, 1).float()
    return torch.nn.functional.pad(planes.unsqueeze(0), (3, 3, 3, 3), mode="replicate").squeeze(0)


def _edges(x):
    top, middle, bottom = x[:, :-2], x[:, 1:-1], x[:, 2:]
    smooth, slope = top + 2 * middle + bottom, bottom - top
    gx = smooth[:, :, 2:] - smooth[:, :, :-2]
    gy = slope[:, :, :-2] + 2 * slope[:, :, 1:-1] + slope[:, :, 2:]
    size = torch.sqrt(gx * gx + gy * gy)
    return (0.299 * size[0] + 0.587 * size[1] + 0.114 * size[2] + 0.5).clamp(max=255).to(torch.uint8)


def separable(image):
    x = _padded(image)
    height, width = x.shape[1] - 4, x.shape[2] - 4
    across = TAPS[0] * x[:, :, :width]
    for i in range(1, 5):
        across = across + TAPS[i] * x[:, :, i : i + width]
    blurred = TAPS[0] * across[:, :height]
    for j in range(1, 5):
        blurred = blurred + TAPS[j] * across[:, j : j + height]
    return _edges(blurred)


def square(image):
    """More arithmetic than separable, and one intermediate image fewer."""
    x = _padded(image)
    height, width = x.shape[1] - 4, x.shape[2] - 4
    blurred = 0.0
    for j in range(5):
        for i in range(5):
            blurred = blurred + TAPS[j] * TAPS[i] * x[:, j : j + height, i : i + width]
    return _edges(blurred)


def heat_step(alpha):
    def step(u):
        p = torch.nn.functional.pad(u[None], (1, 1, 1, 1), mode="replicate")[0]
        return u + alpha * (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * u)

    return torch.compile(step, fullgraph=True, dynamic=False)


class Torch:
    def __init__(self):
        self.version = str(torch.__version__)
        self.device = torch.cuda.get_device_name()
        self.synchronise = torch.cuda.synchronize

    def forms(self, chain, image):
        if one := everyday.CHAINS.get(chain):
            torch.backends.cudnn.allow_tf32 = False  # its 11 bits would not do for 16-bit samples
            return [Form.returning(name, call, lambda result: one.check(image, result.cpu().numpy().view(image.dtype)))
                    for name, call in torch_chains.calls(one, image, "cuda").items()]
        source = torch.from_numpy(np.array(image)).cuda()

        def form(function):
            compiled = torch.compile(function, fullgraph=True, dynamic=False)
            return Form(function.__name__, lambda: compiled(source),
                        lambda: reference.check([reference.chain_ignoring_alpha], image, compiled(source).cpu().numpy(), 1))

        return [form(separable), form(square)]

    def array_forms(self, problem):
        calls = self.calls(problem, *(torch.from_numpy(array).cuda() for array in problem.inputs()))
        return [Form.returning(name, call, lambda result: problem.check(result.cpu().numpy())) for name, call in calls.items()]

    def calls(self, problem, a, b=None):
        match problem.op:
            case "sum":
                return {"sum": lambda: torch.sum(a)}
            case "dot":
                return {"dot": lambda: torch.dot(a, b)}
            case "heat":
                step = heat_step(problem.alpha)

                def steps():
                    u = a
                    for _ in range(problem.steps):
                        u = step(u)
                    return u

                return {"torch.compile of a step": steps}
        raise NotImplementedError(problem.op)


class CuBLAS(Torch):
    def __init__(self):
        super().__init__()
        torch.set_float32_matmul_precision("highest")  # no TF32
        torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False  # sums in float32
        self.version = f"through PyTorch {torch.__version__}"

    def open_library(self):
        """Only transposition needs this, so a failure here costs no other row."""
        torch.cuda.current_blas_handle()  # PyTorch has now loaded its cuBLAS, which the name below finds
        self.library = ctypes.CDLL(f"libcublas.so.{torch.version.cuda.split('.')[0]}")
        self.handle, version = c_void_p(), c_int()
        self.call("cublasCreate_v2", byref(self.handle))
        self.call("cublasGetVersion_v2", self.handle, byref(version))
        self.version = f"{version.value // 10000}.{version.value // 100 % 100}.{version.value % 100}"

    def call(self, name, *arguments):
        if status := getattr(self.library, name)(*arguments):
            raise RuntimeError(f"{name} gave status {status}")

    def transpose(self, a):
        """Returns a call of geam, which PyTorch does not offer. cuBLAS stores by columns, so it sees a as cols x rows."""
        self.open_library()
        (rows, cols), plain, transposed = a.shape, 0, 1
        out = torch.full((cols, rows), 1e30, dtype=a.dtype, device=a.device)
        one, zero, target = byref(c_float(1)), byref(c_float(0)), c_void_p(out.data_ptr())

        def call():
            self.call("cublasSgeam", self.handle, transposed, plain, rows, cols, one, c_void_p(a.data_ptr()), cols,
                      zero, target, rows, target, rows)
            return out

        return call

    def calls(self, problem, a, b=None):
        if problem.op == "transpose":
            return {"geam": self.transpose(a)}
        if problem.type == "half":
            return {"float32 output": lambda: torch.mm(a, b, out_dtype=torch.float32), "half output": lambda: torch.matmul(a, b)}
        return {"matmul": lambda: torch.matmul(a, b)}
