"""Runs the rows of "clkit bench geometry" or "stages", and their peers, for compare.py."""

from pathlib import Path

import data
import report
import targets
from analysis import Bench, Goals, Row, by_operation
from worker import Worker

SHARE_OF_COPY = 0.8
TIMES_NPP = 1.2


def plan(case: Row, on_gpu: bool, allowed_peers: list[str]) -> Row:
    goals: Goals = [(SHARE_OF_COPY if on_gpu else None, [targets.OWN])]
    if case["name"].startswith("geometry/warp/"):
        goals = [(TIMES_NPP, ["npp"]) if on_gpu else (None, ["opencv"]), (None, [targets.OWN])]
    return {**case, "peers": {peer: {} for _, peers in goals for peer in peers if peer in allowed_peers},
            "ratios": [{"target": target, "peers": peers} for target, peers in goals]}


def compare(bench: Bench, rows: list[Row], folder: Path, size: tuple[int, int], photo: Path, timeout: float) -> None:
    data.make(folder, {row["input"] for row in rows}, size, photo)
    for group in by_operation(rows):
        answers = bench(group, "--size", "{}x{}".format(*size), "--data", str(folder))
        for row in group:
            row["clkit"] = ours = answers[row["name"]]
            row["ratios"] = [ratio for ratio in row["ratios"] if ratio["peers"] != [targets.OWN] or "baseline" in ours]
    for peer in {peer for row in rows for peer in row["peers"]}:
        worker = Worker(f"{rows[0]['kind']}-{peer}", folder, size, timeout, {})
        try:
            for row in (row for row in rows if peer in row["peers"]):
                row["peers"][peer] = worker.ask("time", row)
                print(report.peer_line(row["name"], peer, row["peers"][peer]), flush=True)
        finally:
            worker.stop()
