"""Runs the rows of "clkit bench analysis" and their peers, for compare.py.

clkit makes the data and goes first. A peer then reads its files, and must agree with its result.
"""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import report
import targets
from worker import Worker

Row = dict[str, Any]
Goals = list[tuple[float | None, list[str]]]
Bench = Callable[..., dict[str, Row]]  # compare.Clkit.bench

# As in targets.py, for the names after "analysis/". A row's own baseline is a copy, or its usual case.
OWN = [targets.OWN]
IN_STEP = 1 / 1.25  # time may grow by a quarter more than size does
EITHER: list[tuple[str, Goals]] = [
    ("budget/*/1", []),
    ("budget/*", [(IN_STEP, OWN)]),
    ("tophat/25", []),
    ("tophat/*", [(IN_STEP, OWN)]),
    ("split/blobs", []),
    ("split/volume", []),
    ("*", [(None, OWN)]),
]
GPU: list[tuple[str, Goals]] = [
    ("nuclei/table", [(200, ["skimage"])]),
    ("label/blobs", [(4, ["cupy", "npp"])]),
    ("label/volume", [(4, ["cupy"])]),
    ("distance/blobs", [(2, ["cupy", "npp"])]),
    ("distance/volume", [(2, ["cupy"])]),
    ("measure/blobs", [(0.25, OWN)]),
    ("measure/floats", [(0.25, OWN)]),
    ("measure/volume", [(0.25, OWN)]),
    ("gauss/volume", [(8, ["cupy"])]),
    ("median/volume", [(15, ["cupy"])]),
    ("tophat/101", [(20, ["cupy"]), (IN_STEP, OWN)]),
]
CPU: list[tuple[str, Goals]] = [
    ("nuclei/table", [(10, ["skimage"])]),
    ("label/blobs", [(1, ["opencv"])]),
    ("label/volume", [(3, ["scipy"])]),
    ("distance/blobs", [(1, ["opencv"])]),
    ("distance/volume", [(10, ["scipy"])]),
    ("measure/blobs", [(10, ["skimage"])]),
    ("measure/floats", [(10, ["skimage"])]),
    ("measure/volume", [(10, ["skimage"])]),
    ("gauss/volume", [(5, ["scipy"])]),
    ("median/volume", [(20, ["scipy"])]),
    ("tophat/101", [(5, ["opencv"]), (IN_STEP, OWN)]),
]


def plan(case: Row, on_gpu: bool, allowed_peers: list[str]) -> Row:
    table = (GPU if on_gpu else CPU) + EITHER
    goals = next(goals for pattern, goals in table if fnmatchcase(case["name"], f"analysis/{pattern}"))
    return {**case, "peers": {peer: {} for _, peers in goals for peer in peers if peer in allowed_peers},
            "ratios": [{"target": target, "peers": peers} for target, peers in goals]}


def by_operation(rows: list[Row]) -> list[list[Row]]:
    """Each list gets a process, so that a fault on the device costs that one alone."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row["name"].split("/")[1], []).append(row)
    return list(groups.values())


def show(row: Row) -> None:
    """Prints a row whose times are all in."""
    ours = row["clkit"]
    if "error" in ours:
        return  # clkit has said why
    judged = {**row, "ratios": [dict(ratio) for ratio in row["ratios"]]}
    targets.judge(judged, [judged])
    parts = [report.ratio_text(ratio, ratio.get("device")) if ratio["target"] else
             f"{1 / ratio['ratio']:.2f}x the time of {ratio['against']}" for ratio in judged["ratios"]]
    if "budget_used" in ours:
        parts.append(f"{ours['budget_used']:.0%} of the budget")
    print(f"=> {row['name']:32}{report.milliseconds(ours['seconds']):>10}  " + " | ".join(parts), flush=True)


@contextmanager
def core_set_aside(worker: Any) -> Iterator[None]:
    """Gives a peer's process the last core, and keeps this thread and the processes that it starts off that core."""
    cpus = os.sched_getaffinity(0)
    listed = Path(f"/sys/devices/system/cpu/cpu{max(cpus)}/topology/thread_siblings_list")
    siblings = listed.read_text() if listed.exists() else str(max(cpus))
    core = {int(cpu) for cpu in siblings.replace("-", ",").split(",")}
    os.sched_setaffinity(worker.process.pid, core)
    os.sched_setaffinity(0, cpus - core)
    try:
        yield
    finally:
        os.sched_setaffinity(0, cpus)


class Comparison:
    def __init__(self, bench: Bench, folder: Path, size: tuple[int, int], timeout: float, *flags: str) -> None:
        self.flags = flags  # for the runs that are timed
        self.bench, self.folder, self.size, self.timeout = bench, folder, size, timeout
        self.workers: dict[str, Any] = {}

    def run(self, rows: list[Row], on_gpu: bool) -> None:
        with ExitStack() as stack:
            pool = stack.enter_context(ThreadPoolExecutor(8))
            for family, peer in {(row["name"].split("/")[0], peer) for row in rows for peer in row["peers"]}:
                self.workers[peer] = Worker(f"{family}-{peer}", self.folder, self.size, 2 * self.timeout, {})
                stack.callback(self.workers[peer].stop)
                if not on_gpu:  # it would load its libraries on clkit's cores, so it starts when it is first asked
                    self.workers[peer].stop()
            if on_gpu:  # nothing is timed yet, so all may compile at once
                list(pool.map(lambda group: self.bench(group, "--size", "64", stderr=subprocess.DEVNULL), by_operation(rows)))

            # scikit-image takes a minute on one core, which a GPU's work does not need.
            can_spare = on_gpu and hasattr(os, "sched_getaffinity") and len(os.sched_getaffinity(0)) >= 8
            slow = [row for row in rows if can_spare and "skimage" in row["peers"]]
            pending = []
            if slow:
                results = self.time_clkit(slow)
                stack.enter_context(core_set_aside(self.workers["skimage"]))
                pending.append(pool.submit(self.time_peers, slow, results))
            rest = [row for row in rows if "clkit" not in row]
            for group in by_operation([row for row in rest if row["peers"]]) + by_operation([row for row in rest if not row["peers"]]):
                self.time_peers(group, self.time_clkit(group))
            for future in pending:
                future.result()

    def time_clkit(self, group: list[Row]) -> Path:
        """Returns the folder of the files for the peers."""
        results: Path = self.folder / group[0]["name"].replace("/", "-")
        answers = self.bench(group, "--size", "{}x{}".format(*self.size), *self.flags,
                             *(["--results", str(results)] if group[0]["peers"] else []))
        for row in group:
            row["clkit"] = ours = answers[row["name"]]
            ours.pop("file", None)
            row["ratios"] = [ratio for ratio in row["ratios"] if ratio["peers"] != OWN or "baseline" in ours]
        return results

    def time_peers(self, group: list[Row], results: Path) -> None:
        for row in group:
            request = {"name": row["name"], "workload": row["clkit"].pop("arrays", None)}
            for peer in row["peers"]:
                row["peers"][peer] = self.workers[peer].ask("time", request) if request["workload"] else {"error": "clkit gave it no data"}
                print(report.peer_line(row["name"], peer, row["peers"][peer]), flush=True)
            show(row)
        shutil.rmtree(results, ignore_errors=True)
