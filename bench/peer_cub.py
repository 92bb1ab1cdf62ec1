"""CUB, compiled from peer_cub.cu with nvcc and called through ctypes, on memory that CuPy holds."""

import ctypes
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor, wait
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path

import cupy
import numpy as np

from worker import Form

SOURCE = Path(__file__).with_suffix(".cu")
PARTS = {"sum": "REDUCE", "dot": "REDUCE", "scan": "SCAN", "histogram": "HISTOGRAM", "sort": "SORT"}


def _find_nvcc():
    roots = filter(None, (os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda", "/opt/cuda"))
    for name in ["nvcc", *(f"{root}/bin/nvcc" for root in roots)]:
        if path := shutil.which(name):
            return path
    raise OSError("nvcc is not installed, or CUDA_HOME must say where")


def _build(nvcc, architecture, part, folder):
    path = Path(folder) / f"cub-{part}.so"
    done = subprocess.run([nvcc, "-O3", "-std=c++17", f"-arch={architecture}", f"-D{part}", "-shared",
                           "-Xcompiler", "-fPIC", "-o", path, SOURCE], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        faults = [line for line in done.stderr.splitlines() if "error" in line]
        raise RuntimeError(f"nvcc: {' '.join(faults) or done.stderr}")
    library = ctypes.CDLL(str(path))
    library.describe.restype = c_char_p
    return library


class CUB:
    def __init__(self, folder):
        runtime = cupy.cuda.runtime
        properties = runtime.getDeviceProperties(runtime.getDevice())
        self.device, self.version = properties["name"].decode(), None
        self.synchronise = runtime.deviceSynchronize
        architecture, compilers = f"sm_{properties['major']}{properties['minor']}", ThreadPoolExecutor()
        self.libraries = {part: compilers.submit(_build, _find_nvcc(), architecture, part, folder) for part in set(PARTS.values())}

    def array_forms(self, problem):
        if problem.length >= 2**31:
            raise ValueError("peer_cub.cu counts in 32 bits")
        inputs = [cupy.asarray(array) for array in problem.inputs()]
        if problem.op == "histogram":
            out = cupy.empty(problem.bins, np.int32)
        else:
            out = cupy.empty(1 if PARTS[problem.op] == "REDUCE" else problem.length, inputs[0].dtype)
        cupy.cuda.runtime.memset(out.data.ptr, 0x5A, out.nbytes)

        wait(self.libraries.values())  # no compiler may still run when the timing begins
        library = self.libraries[PARTS[problem.op]].result()
        version = library.version()
        self.version = f"{version // 100000}.{version // 100 % 1000}.{version % 100}"
        function = getattr(library, f"{problem.op}_{problem.type}")
        function.argtypes = [c_void_p, POINTER(c_size_t), c_void_p, c_void_p, c_void_p, c_int, c_int, c_double, c_double]
        scratch_bytes = c_size_t()

        def run(scratch):
            status = function(scratch, byref(scratch_bytes), out.data.ptr, inputs[0].data.ptr, inputs[-1].data.ptr,
                              problem.length, problem.bins, problem.low, problem.high)
            if status:
                raise RuntimeError(library.describe(status).decode())

        run(None)
        scratch = cupy.empty(max(scratch_bytes.value, 1), np.uint8)
        return [Form(problem.op, lambda: run(scratch.data.ptr), lambda: problem.check(out.get()))]
