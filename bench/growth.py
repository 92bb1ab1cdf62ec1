#!/usr/bin/env python3
"""Runs each main job at a usual size and at ten times that, and prints how CPU time and peak memory grow.

A ratio near 10 is growth in step with the input. One well below it means that start-up dominates, or
that the job streams. The status is 1 if any is past the bound.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

HERE = Path(__file__).resolve().parent
CHAIN = "gauss,sobel,lum"
FACTOR, BOUND = 10, 13  # the bound leaves room for noise, and for caches that only the small size fits in
FORMATS = ["png", "jpg", "tif", "webp", "bmp", "gif", "ppm", "npy"]
Image.MAX_IMAGE_PIXELS = None

# A child's peak memory starts from its parent's, so a small process starts each run.
LAUNCHER = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)
sys.exit(status)
"""


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--clkit", metavar="BINARY", help="the command to measure (default: build it with go)")
    parser.add_argument("--device", default=os.environ.get("CLKIT_DEVICE", ""), help="as for clkit")
    parser.add_argument("--only", metavar="JOBS", help=f"of {', '.join(JOBS)}")
    parser.add_argument("--json", metavar="FILE", type=Path, default=HERE.parent / "build" / "bench-growth.json",
                        help="where the figures go (default: build/bench-growth.json)")
    arguments = parser.parse_args()
    arguments.only = arguments.only.split(",") if arguments.only else list(JOBS)
    if unknown := set(arguments.only) - set(JOBS):
        parser.error(f"no such job: {', '.join(sorted(unknown))}")
    return arguments


def picture(width, height):
    """Returns the sample picture, tiled."""
    tile = np.asarray(Image.open(HERE.parent / "testdata" / "sample.png").convert("RGB"))
    return np.tile(tile, (height // tile.shape[0] + 1, width // tile.shape[1] + 1, 1))[:height, :width]


# Each job writes its inputs at some multiple of the usual size, and returns clkit's arguments.

def filter_job(extension):
    def job(times, folder):
        path, pixels = folder / f"in.{extension}", picture(2000, 1000 * times)
        if extension == "npy":
            np.save(path, pixels)
        else:
            Image.fromarray(pixels[..., 1] if extension == "gif" else pixels).save(path, compress_level=1, method=0)
        return ["filter", path, folder / f"out.{'png' if extension == 'webp' else extension}", "--chain", CHAIN]
    return job


def stack_job(side, pages, chain):
    def job(times, folder):
        page = picture(side, side)[..., 1].astype(np.uint16) * 200
        np.save(folder / "in.npy", np.broadcast_to(page, (pages * times, side, side)))
        return ["filter", folder / "in.npy", folder / "out.tif", "--chain", chain]
    return job


def batch_job(times, folder):
    (folder / "in").mkdir()
    Image.fromarray(picture(320, 240)).save(folder / "in" / "0.png")
    for n in range(1, 50 * times):
        shutil.copy2(folder / "in" / "0.png", folder / "in" / f"{n}.png")
    return ["filter", folder / "in", "--out-dir", folder / "out", "--chain", CHAIN]


def npy_job(times, folder):
    np.save(folder / "in.npy", np.random.default_rng(0).random(2_000_000 * times, np.float32))
    return ["sort", folder / "in.npy", folder / "out.npy"]


def csv_job(times, folder):
    row = ",".join(f"{value:.6f}" for value in np.random.default_rng(0).random(100))
    (folder / "in.csv").write_text(f"{row}\n" * (5000 * times))
    return ["transpose", folder / "in.csv", folder / "out.csv", "--decimal", "point"]


def terrain_job(times, folder):
    side = round(2049 * times**0.5)
    return ["terrain", folder / "out.png", "--n", 13, "--size", side]


def chain_job(times, folder):
    Image.fromarray(picture(1000, 1000)).save(folder / "in.ppm")
    return ["filter", folder / "in.ppm", folder / "out.ppm", "--chain", ",".join(["gauss,gain:1.01,invert"] * (4 * times))]


JOBS = {f"filter/{extension}": filter_job(extension) for extension in FORMATS} | {
    "stack/pages": stack_job(512, 20, "gauss"), "stack/levels": stack_job(16, 500, "normalize"), "batch": batch_job,
    "array/npy": npy_job, "array/csv": csv_job, "terrain": terrain_job, "chain": chain_job,
}


def measure(arguments, job, times):
    """Returns the CPU seconds and the peak megabytes. A first run fills the caches of compiled programs."""
    with tempfile.TemporaryDirectory(prefix="clkit-growth-") as scratch:
        command = [arguments.clkit, *map(str, job(times, Path(scratch))), "--device", arguments.device, "--quiet"]
        for _ in range(2):
            done = subprocess.run([sys.executable, "-S", "-c", LAUNCHER, *command], stdout=subprocess.PIPE, check=True)
    return dict(zip(("cpu_seconds", "megabytes"), map(float, done.stdout.split())))


def run(arguments, folder):
    if not arguments.clkit:
        arguments.clkit = str(folder / "clkit")
        subprocess.run(["go", "build", "-o", arguments.clkit, "./cmd/clkit"], cwd=HERE.parent, check=True)
    devices = json.loads(subprocess.check_output([arguments.clkit, "devices", "--json", "--device", arguments.device]))["devices"]
    device = next(d for d in devices if d["default"])
    print(f"clkit on {device['name']}\n{'':14}{'CPU seconds':>24}{'peak megabytes':>24}")
    rows = {}
    for name in arguments.only:
        usual, large = (measure(arguments, JOBS[name], times) for times in (1, FACTOR))
        ratios = {what: large[what] / usual[what] for what in usual}
        rows[name] = {"usual": usual, "large": large, "ratios": ratios, "met": max(ratios.values()) <= BOUND}
        cells = "".join(f"{usual[what]:8.{digits}f}{large[what]:8.{digits}f}{ratios[what]:6.1f} ×" for what, digits in zip(usual, (2, 0)))
        print(f"{name:14}{cells}" + ("" if rows[name]["met"] else f"   PAST {BOUND}"), flush=True)
    arguments.json.parent.mkdir(parents=True, exist_ok=True)
    arguments.json.write_text(json.dumps({"device": device, "factor": FACTOR, "rows": rows}, indent=1) + "\n")
    return all(row["met"] for row in rows.values())


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory(prefix="clkit-growth-") as scratch:
            sys.exit(0 if run(parse_arguments(), Path(scratch)) else 1)
    except (OSError, subprocess.SubprocessError) as error:
        sys.exit(f"growth.py: {error}")
