"""Runs the rows of "clkit bench nd call" and their peers, for compare.py.

Both sides make the same data from a hash. clkit goes first, and a peer must agree with samples of its result.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import analysis
import report
import targets
from worker import Worker

Row = dict[str, Any]
Goals = list[tuple[float | None, list[str]]]

# As in targets.py, for the names after "nd/". A row's own baseline is a copy on a GPU, and otherwise gonum.
OWN = [targets.OWN]
GPU: list[tuple[str, Goals | None]] = [
    ("call/kernels", [(0.5, ["torch"])]),
    ("call/nd", [(0.7, ["torch"])]),
    ("host/*", None),
    ("first/*", [(3, ["torch.compile"])]),
    ("sum/*", [(0.95, ["torch"])]),
    ("normal", [(0.95, ["torch"])]),
    ("top10", [(4, ["torch"])]),
    ("matvec/*", [(0.9, OWN), (None, ["torch"])]),
    ("fft/rows", [(0.9, ["cufft"])]),
    ("fft/square", [(0.6, ["cufft"])]),
    ("kmeans", [(1, ["torch"])]),
    ("*", [(0.95, ["torch.compile"]), (None, ["torch"])]),
]
CPU: list[tuple[str, Goals | None]] = [
    ("call/*", None),
    ("host/*", [(1, ["numpy"])]),
    ("first/*", []),
    ("sum/*", [(1, ["numpy"])]),
    ("matvec/*", [(1, OWN), (None, ["numpy"])]),
    ("fft/*", [(1, ["scipy"])]),
    ("kmeans", [(2, ["numpy"])]),
    ("*", [(3, ["numpy"])]),
]


def plan(case: Row, on_gpu: bool, allowed_peers: list[str]) -> Row | None:
    name = case["name"].removeprefix("nd/")
    goals = next(goals for pattern, goals in (GPU if on_gpu else CPU) if fnmatchcase(name, pattern))
    if goals is None:
        return None
    return {**case, "peers": {peer: {} for _, peers in goals for peer in peers if peer in allowed_peers},
            "ratios": [{"target": target, "peers": peers} for target, peers in goals]}


def process_of(peer: str, row: Row) -> tuple[str, str]:
    """torch.compile has a process for each expression, so that each first run is a process's first, as clkit's are."""
    if peer == "torch.compile":
        return peer, row["name"].split("/")[-1]
    return "torch" if peer == "cufft" else peer, ""


def compare(bench: analysis.Bench, rows: list[Row], folder: Path, dim: int, timeout: float) -> None:
    """Fills in the rows' times, and prints each row when it is done."""
    workers: dict[tuple[str, str], Any] = {}

    def time_peers(row: Row) -> None:
        samples = row["clkit"].pop("samples", None)
        for peer in row["peers"]:
            request = {"name": row["name"], "workload": {"dim": dim, "samples": samples}}
            row["peers"][peer] = workers[process_of(peer, row)].ask("time", request)
            print(report.peer_line(row["name"], peer, row["peers"][peer]), flush=True)
        analysis.show(row)

    with ExitStack() as stack:
        for peer, expression in {process_of(peer, row) for row in rows for peer in row["peers"]}:
            options = {"cache": str(folder / f"inductor-{expression}")} if expression else {}
            workers[peer, expression] = Worker(f"nd-{peer}", folder, (dim, dim), timeout, options)
            stack.callback(workers[peer, expression].stop)
        for group in analysis.by_operation(rows):  # the first runs are listed first
            answers = bench(group, "--dim", str(dim))
            for row in group:
                row["clkit"] = answers[row["name"]]
            # A first run is a compiler's work on one core, so those of a group go side by side.
            with ThreadPoolExecutor(len(group) if group[0]["name"].startswith("nd/first/") else 1) as pool:
                list(pool.map(time_peers, group))
