"""What the JSON says about a whole run: the ceiling of memory, every ratio in one list, and the versions."""

import platform
import subprocess
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import median

import numpy as np

COPIES = ("clEnqueueCopyBuffer", "copy kernel", "copy")  # clkit bench's names for this baseline

# The rows whose arithmetic is light enough for memory to be their limit.
BOUND_BY_MEMORY = ("chain/*", "chains/*", "gauss/*", "median/[35]/*", "transpose/*", "add/*", "reverse/*",
                   "sum/*", "dot/*", "scan/*", "histogram/*", "terrain/large")


def bound_by_memory(row):
    return any(fnmatchcase(row["name"], pattern) for pattern in BOUND_BY_MEMORY)


def copy_bandwidth(results):
    """Returns a copy's bytes a second, read plus written: the median over the arrays timed beside one, or None."""
    rates = [r["bytes"] / r["baseline_seconds"] for r in results if r.get("baseline") in COPIES and r["unit"] == "GB/s"]
    return median(rates) if rates else None


def add_rates(row, bandwidth):
    ours = row["clkit"]
    if "error" in ours:
        return
    if bandwidth and bound_by_memory(row):
        row["share_of_ceiling"] = ours["bytes"] / bandwidth / ours["seconds"]
    if ours.get("unit") == "GFLOP/s":
        row["tflops"] = ours["rate"] / 1e3


def ratios(rows):
    """Returns an entry for each of the rows' ratios. One that could not be measured has None for its peer and ratio."""
    return [{"name": row["name"], "peer": ratio.get("against"), "ratio": ratio.get("ratio"), "target": ratio["target"],
             "met": ratio.get("met"), **({"missing": ratio["missing"]} if "missing" in ratio else {})}
            for row in rows for ratio in row["ratios"]]


def _commit():
    try:
        return subprocess.run(["git", "describe", "--always", "--dirty"], cwd=Path(__file__).parent, capture_output=True, text=True).stdout.strip()
    except OSError:
        return None


def versions(device, rows):
    found = {"clkit": _commit(), "device": device.get("version"), "driver": device.get("driver"),
             "system": platform.platform(), "python": platform.python_version(), "numpy": np.__version__}
    for row in rows:
        found.update({peer: answer["version"] for peer, answer in row["peers"].items() if "version" in answer})
    return {name: version for name, version in found.items() if version}
