"""Times 1080p frames through clkit filter between two pipes, beside cat between the same pipes, for compare.py."""

import fcntl
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import median
from threading import Timer
from time import perf_counter
from typing import Any

import numpy as np
from PIL import Image

import targets

Row = dict[str, Any]

WIDTH, HEIGHT = 1920, 1080
RAW = ["--raw", f"{WIDTH}x{HEIGHT}:rgb8"]
PIPE_BYTES = 1 << 20  # clkit asks for this itself, so cat gets it too
RUNS = 3
FRAMES = {True: 600, False: 40}  # on a GPU, and otherwise
UNTIMED = 20  # the first frames, during which clkit starts the driver, compiles and pins its memory


@dataclass(frozen=True)
class Case:
    chain: str
    header: bytes  # before each frame; empty for raw ones
    target: float | None  # on a GPU


CASES = {
    "video/chain": Case("gauss,sobel,lum", b"", 0.8),
    "video/gauss": Case("gauss", b"", 0.8),  # as many bytes go out as come in
    "video/ppm": Case("gauss", f"P6\n{WIDTH} {HEIGHT}\n255\n".encode(), None),
}


def plan(names: list[str], on_gpu: bool) -> list[Row]:
    """Returns the rows that these names or patterns select."""
    return [{"name": name, "kind": "video", "peers": {}, "ratios": [{"target": case.target if on_gpu else None, "peers": [targets.OWN]}]}
            for name, case in CASES.items() if any(fnmatchcase(name, pattern) or pattern == "video" for pattern in names)]


def others(names: list[str]) -> list[str]:
    """Returns the names that are for clkit bench."""
    return [name for name in names if name.split("/")[0] != "video"]


def new_pipe() -> tuple[int, int]:
    ends = os.pipe()
    if hasattr(fcntl, "F_SETPIPE_SZ"):
        fcntl.fcntl(ends[0], fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    return ends


def feed(end: int, frames: list[bytes], count: int) -> None:
    with open(end, "wb") as pipe:  # a write that is larger than the buffer goes past it
        for index in range(count):
            pipe.write(frames[index % len(frames)])


def time_frames(command: list[str], frames: list[bytes], count: int, result_bytes: int, timeout: float) -> tuple[float, bytearray]:
    """Returns the seconds that a frame takes once they flow, and the last result."""
    (their_input, our_output), (our_input, their_output) = new_pipe(), new_pipe()
    result, arrivals = bytearray(result_bytes), []
    with ThreadPoolExecutor(1) as pool, subprocess.Popen(command, stdin=their_input, stdout=their_output) as process:
        os.close(their_input)
        os.close(their_output)
        watchdog = Timer(timeout, process.kill)
        watchdog.start()
        pool.submit(feed, our_output, frames, count)  # if it fails, frames are missing
        with open(our_input, "rb") as pipe:
            while pipe.readinto(result) == result_bytes:
                arrivals.append(perf_counter())
        watchdog.cancel()
    if process.returncode != 0 or len(arrivals) != count:
        raise RuntimeError(f"{Path(command[0]).name} gave {len(arrivals)} of {count} frames, and the status {process.returncode}")
    return (arrivals[-1] - arrivals[UNTIMED - 1]) / (count - UNTIMED), result


def time_case(case: Case, clkit: str, device: str, frames: list[bytes], count: int, timeout: float) -> Row:
    frames = [case.header + frame for frame in frames]
    command = [clkit, "filter", "-", "-", "--quiet", "--chain", case.chain, *([] if case.header else RAW)]
    last = frames[(count - 1) % len(frames)]
    expected = subprocess.run([*command, "--device", "host"], input=last, stdout=subprocess.PIPE, check=True).stdout
    ours, cats = [], []
    for _ in range(RUNS):
        cats.append(time_frames(["cat"], frames, count, len(last), timeout)[0])
        seconds, result = time_frames([*command, "--device", device], frames, count, len(expected), timeout)
        if np.abs(np.frombuffer(result, np.uint8).astype(np.int16) - np.frombuffer(expected, np.uint8)).max() > 1:
            raise RuntimeError("the last frame differs from the Go form's")
        ours.append(seconds)
    return {"seconds": median(ours), "frames_per_second": 1 / median(ours), "baseline": "cat", "baseline_seconds": median(cats)}


def compare(rows: list[Row], clkit: str, device: str, on_gpu: bool, photo: Path, timeout: float) -> None:
    """Fills in clkit's side of each row, with cat as its baseline."""
    if not rows:
        return
    with Image.open(photo) as picture:
        pixels = np.asarray(picture.convert("RGB").resize((WIDTH, HEIGHT)))
    frames = [np.roll(pixels, 100 * shift, axis=1).tobytes() for shift in range(7)]  # so that a frame out of order shows
    for row in rows:
        try:
            row["clkit"] = ours = time_case(CASES[row["name"]], clkit, device, frames, FRAMES[on_gpu], timeout)
            print(f"{row['name']:24} {ours['frames_per_second']:.0f} frames a second; cat {1 / ours['baseline_seconds']:.0f}", flush=True)
        except (OSError, RuntimeError, subprocess.SubprocessError) as error:
            row["clkit"] = {"error": str(error)}
