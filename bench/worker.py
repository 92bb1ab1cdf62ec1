"""Runs a peer in a process of its own, so that a crash or a hang costs only its row.

Requests and answers are lines of JSON. A peer is a class with:

    device                 the name of the device that it really uses
    version                the library's
    synchronise()          waits for all its work
    forms(chain, image)    a list of Form: its sensible ways to compute the chain
    array_forms(problem)   the same for a problems.Problem

It needs only those of the last two that targets.py asks of it.
"""

import importlib
import json
import os
import select
import subprocess
import sys
import traceback
from pathlib import Path
from typing import Callable, NamedTuple, Optional

import data
import timing
from problems import Problem

CLASSES = {
    "npp": ("peer_npp", "NPP"),
    "torch": ("peer_torch", "Torch"),
    "cupy": ("peer_cupy", "CuPy"),
    "opencv-cl": ("peer_opencv", "OpenCVOnOpenCL"),
    "opencv": ("peer_opencv", "OpenCV"),
    "cub": ("peer_cub", "CUB"),
    "cublas": ("peer_torch", "CuBLAS"),
    "clblast": ("peer_clblast", "CLBlast"),
    "numpy": ("peer_numpy", "NumPy"),
    "openblas": ("peer_numpy", "OpenBLAS"),
    "imaging": ("peer_imaging", "Imaging"),
    "adaptive-npp": ("adaptive_gpu", "NPP"),
    "adaptive-opencv": ("adaptive_cpu", "OpenCV"),
    "analysis-cupy": ("analysis_gpu", "CuPy"),
    "analysis-npp": ("analysis_gpu", "NPP"),
    "analysis-opencv": ("analysis_cpu", "OpenCV"),
    "analysis-scipy": ("analysis_cpu", "SciPy"),
    "analysis-skimage": ("analysis_cpu", "ScikitImage"),
    "geometry-npp": ("geometry_peers", "NPP"),
    "geometry-opencv": ("geometry_peers", "OpenCV"),
    "nd-torch": ("nd_gpu", "Torch"),
    "nd-torch.compile": ("nd_gpu", "Compiled"),
    "nd-numpy": ("nd_cpu", "NumPy"),
    "nd-scipy": ("nd_cpu", "SciPy"),
    "stages-npp": ("stages_peers", "NPP"),
    "stages-cupy": ("stages_peers", "CuPy"),
}

MAX_STARTS = 3  # of one peer, after which it is given up


class Form(NamedTuple):
    name: str
    call: Callable[[], object]  # enqueues the work once, on data that is on the device
    check: Callable[[], Optional[str]]  # after a call: what is wrong with the result, or None
    measure: Optional[Callable[[], float]] = None  # for one that keeps its own clock: the seconds of a call

    @classmethod
    def built(cls, name, build):
        """Makes a form of the call and the check that build returns. If that fails, this form alone does."""
        try:
            return cls(name, *build())
        except Exception as error:
            failure = error

        def fail():
            raise failure

        return cls(name, fail, fail)

    @classmethod
    def returning(cls, name, call, check):
        """Makes a form of a call that returns its result, and a check that takes it."""
        last = [None]

        def keep():
            last[0] = call()

        return cls(name, keep, lambda: check(last[0]))


class Worker:
    """The parent's end. The process starts at once, and loads its libraries meanwhile."""

    def __init__(self, peer, folder, size, timeout, options):
        """The options are the arguments of the peer's class."""
        self.command = [sys.executable, __file__, peer, str(folder), *map(str, size), json.dumps(options)]
        self.log, self.timeout = folder / f"{peer}-{id(self)}.log", timeout
        self.starts, self.failure = 0, ""
        self._start()

    def _start(self):
        self.starts += 1
        with open(self.log, "wb") as log:
            self.process = subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, bufsize=0)

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def ask(self, verb, row):
        """Returns the answer to "prepare" or "time", which has "error" if the peer failed."""
        if not self.process:
            if self.starts == MAX_STARTS:
                return {"error": f"given up after: {self.failure}"}
            self._start()
        request = {"verb": verb, **{key: row.get(key) for key in ("name", "chain", "input", "workload")}}
        try:
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            if select.select([self.process.stdout], [], [], self.timeout)[0]:
                answer = json.loads(self.process.stdout.readline())
                if not answer.pop("broken", False):
                    return answer
                self.failure = answer["error"]
            else:
                self.failure = f"no answer in {self.timeout:.0f} s"
        except (OSError, ValueError):
            last_words = self.log.read_text(errors="replace").strip().splitlines()[-1:]
            self.failure = f"the process ended with status {self.process.wait()} {''.join(last_words)[:200]}"
        self.stop()
        return {"error": self.failure}


def _describe(error):
    """Returns one line that says what went wrong, and where in this folder."""
    here = str(Path(__file__).parent)
    frame = [f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith(here)][-1]
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]} ({Path(frame.filename).name}:{frame.lineno})"


class _Server:
    """The child's end."""

    def __init__(self, peer, folder, size):
        self.peer, self.folder, self.size = peer, folder, size
        self.prepared = {}  # by row: pairs of a form that runs, or None, and what is known of it

    def prepare(self, request):
        """Calls each form once, which compiles it, and checks the result."""
        if request["name"].startswith(("analysis/", "adaptive/")):
            forms = self.peer.analysis_forms(request)
        elif request["name"].startswith(("nd/", "call/")):
            forms = self.peer.nd_forms(request)
        elif request["workload"]:
            forms = self.peer.array_forms(Problem(request["workload"]))
        else:
            forms = self.peer.forms(request["chain"], data.load(self.folder, request["input"], self.size))
        pairs = []
        for form in forms:
            try:
                form.call()
                self.peer.synchronise()
                runnable, fault = form, form.check()
            except Exception as error:
                self.peer.synchronise()  # raises in turn if the device is lost
                runnable, fault = None, _describe(error)
            pairs.append((runnable, {"name": form.name, **({"error": fault} if fault else {})}))
        self.prepared[request["name"]] = pairs

    def answer(self, request):
        if request["name"] not in self.prepared:
            self.prepare(request)
        pairs = self.prepared[request["name"]]
        if request["verb"] == "time":
            del self.prepared[request["name"]]
            for form, entry in pairs:
                if form:  # one that failed its check is timed for the record, and not counted
                    entry["seconds"] = form.measure() if form.measure else timing.measure(form.call, self.peer.synchronise)
        return {"device": self.peer.device, "version": self.peer.version, "forms": [entry for _, entry in pairs]}


def _serve(name, folder, size, options):
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints goes to the log
    try:
        module, kind = CLASSES[name]
        server, absent = _Server(getattr(importlib.import_module(module), kind)(**options), folder, size), None
    except Exception as error:
        server, absent = None, {"error": _describe(error)}
    for line in sys.stdin:
        try:
            answer = absent or server.answer(json.loads(line))
        except Exception as error:
            answer = {"error": _describe(error)}
            try:
                server.peer.synchronise()
            except Exception:
                answer["broken"] = True
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1], Path(sys.argv[2]), (int(sys.argv[3]), int(sys.argv[4])), json.loads(sys.argv[5]))
