#!/usr/bin/env python3
"""Times whole processes, from file to file: clkit beside libvips, OpenCV and imaging.

README.md in this folder describes the method.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

HERE = Path(__file__).resolve().parent
CHAIN = "gauss,sobel,lum"
BATCH = 64
Image.MAX_IMAGE_PIXELS = None

# The least speed as a multiple of each peer's, by row and by whether the device is a GPU.
TARGETS = {
    False: {"png/one": {"libvips": 2.5, "opencv": 1.5, "imaging": 10}, "jpg/one": {"libvips": 4}},
    True: {"png/one": {"opencv": 1}, "png/batch": {"opencv": 2}, "jpg/batch": {"opencv": 1}},
}
CPU_MEGABYTES, SIZE_OF_LIBVIPS, GROWTH = 400, 1.1, 11

# A child's peak memory starts from its parent's, so a small process starts each side.
LAUNCHER = """
import json, resource, subprocess, sys, time
begun = time.perf_counter()
for command in json.loads(sys.argv[1]):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - begun, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)
"""


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photo", type=Path, help="a photo of about 16 megapixels")
    parser.add_argument("--clkit", metavar="BINARY", help="the command to time (default: build it with go)")
    parser.add_argument("--imaging", metavar="BINARY", help="bench/imaging (default: build it, if there is go)")
    parser.add_argument("--device", default=os.environ.get("CLKIT_DEVICE", ""), help="as for clkit")
    parser.add_argument("--only", metavar="ROWS", help="of png/one, jpg/one, png/batch, jpg/batch and png/large "
                        "(default: the batches on a GPU only, and the large file on other devices only)")
    parser.add_argument("--runs", metavar="N", type=int, default=5, help="for each side of a row (default: 5)")
    parser.add_argument("--json", metavar="FILE", type=Path, default=HERE.parent / "build" / "bench-files.json",
                        help="where the figures go (default: build/bench-files.json)")
    return parser.parse_args()


def build(package, folder):
    binary = folder / Path(package).name
    subprocess.run(["go", "build", "-o", binary, package], cwd=HERE.parent, check=True)
    return str(binary)


def make_inputs(row, photo, folder):
    """Returns the row's files. Pillow writes them, so that no side reads its own."""
    extension, kind = row.split("/")
    first = folder / f"{'large' if kind == 'large' else 'photo'}.{extension}"
    if not first.exists():
        pixels = np.asarray(Image.open(photo).convert("RGB"))
        Image.fromarray(np.tile(pixels, (10, 1, 1)) if kind == "large" else pixels).save(first, quality=90)
    if kind != "batch":
        return [first]
    return [Path(shutil.copy(first, folder / f"{n:02}.{extension}")) for n in range(BATCH)]


def sides(arguments, row, inputs, out):
    """Returns the commands of each side that is installed. Each writes out/SIDE/NAME for each input."""
    sources, name = [str(path) for path in inputs], inputs[0].name
    where = ["--out-dir", f"{out}/clkit"] if len(inputs) > 1 else [f"{out}/clkit/{name}"]
    found = {"clkit": [[arguments.clkit, "filter", *sources, *where, "--chain", CHAIN, "--device", arguments.device, "--quiet"]]}
    if find_spec("cv2") and not row.endswith("large"):
        found["opencv"] = [[sys.executable, str(HERE / "files_opencv.py"), f"{out}/opencv", *sources]]
    if shutil.which("vips") and row.endswith("one"):
        found["libvips"] = [["vips", "gaussblur", sources[0], f"{out}/1.v", "1"], ["vips", "sobel", f"{out}/1.v", f"{out}/2.v"],
                            ["vips", "colourspace", f"{out}/2.v", f"{out}/libvips/{name}", "b-w"]]
    if arguments.imaging and row == "png/one":
        found["imaging"] = [[arguments.imaging, sources[0], f"{out}/imaging/{name}"]]
    return found


def launch(commands):
    """Returns the seconds and the peak megabytes of the largest process."""
    done = subprocess.run([sys.executable, "-S", "-c", LAUNCHER, json.dumps(commands)], stdout=subprocess.PIPE, check=True)
    return [float(word) for word in done.stdout.split()]


def check(side, inputs, out):
    """The peers round and combine the gradients in ways of their own, so they need only resemble clkit."""
    if missing := [path.name for path in inputs if not (out / side / path.name).is_file()]:
        raise RuntimeError(f"{side} did not write {missing[0]}")
    ours, theirs = (np.asarray(Image.open(out / s / inputs[-1].name))[::7, ::7] for s in ("clkit", side))
    if ours.shape != theirs.shape or not np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.9:
        raise RuntimeError(f"the pictures of clkit and {side} are not alike")


def measure(arguments, row, folder):
    inputs, out = make_inputs(row, arguments.photo, folder), folder / "out"
    commands = sides(arguments, row, inputs, out)
    runs = {side: [] for side in commands}
    for turn in range(arguments.runs + 1):  # the first warms the caches, and is checked
        shutil.rmtree(out, ignore_errors=True)
        for side, command in commands.items():
            (out / side).mkdir(parents=True)
            if turn:
                runs[side].append(launch(command))
            else:
                launch([command[0] + ["--verify"]] if side == "clkit" and row.endswith("one") else command)
                check(side, inputs, out)
    return {side: {"seconds": statistics.median(run[0] for run in runs[side]), "megabytes": max(run[1] for run in runs[side]),
                   "output_bytes": (out / side / inputs[0].name).stat().st_size} for side in commands}


def speeds(rows, on_gpu):
    """Returns clkit's speed as a multiple of each peer's, in the form of compare.py's ratios."""
    ratios = []
    for row, found in rows.items():
        for peer in sorted(found.keys() - {"clkit"}):
            speed, target = found[peer]["seconds"] / found["clkit"]["seconds"], TARGETS[on_gpu].get(row, {}).get(peer)
            ratios.append({"name": f"files/{row}", "peer": peer, "ratio": speed, "target": target, "met": target and speed >= target})
    return ratios


def limits(rows, on_gpu):
    """Returns the figures that should stay low: memory, the output's size, and the growth with a large file."""
    if "png/one" not in rows:
        return []
    one = rows["png/one"]
    figures = [("png/one: megabytes", one["clkit"]["megabytes"], None if on_gpu else CPU_MEGABYTES)]
    if "libvips" in one:
        figures.append(("png/one: size against libvips", one["clkit"]["output_bytes"] / one["libvips"]["output_bytes"], SIZE_OF_LIBVIPS))
    if "png/large" in rows:
        figures += [(f"png/large: {what} against png/one", rows["png/large"]["clkit"][what] / one["clkit"][what], GROWTH)
                    for what in ("seconds", "megabytes")]
    return [{"name": name, "value": value, "limit": limit, "met": limit and value <= limit} for name, value, limit in figures]


def show(name, value, bound, target, met):
    print(f"{name:40} {value:7.2f}" + (f"   {bound} {target}: {'met' if met else 'MISSED'}" if target else ""))


def versions(arguments, rows):
    commands = {"opencv": [sys.executable, "-c", "import cv2; print(cv2.__version__)"], "libvips": ["vips", "--version"],
                "imaging": [arguments.imaging, "-version"]}
    return {peer: subprocess.run(command, capture_output=True, text=True).stdout.strip()
            for peer, command in commands.items() if any(peer in found for found in rows.values())}


def run(arguments, folder):
    arguments.clkit = arguments.clkit or build("./cmd/clkit", folder)
    if not arguments.imaging and shutil.which("go"):
        arguments.imaging = build("./bench/imaging", folder)
    devices = json.loads(subprocess.check_output([arguments.clkit, "devices", "--json", "--device", arguments.device]))["devices"]
    device = next(d for d in devices if d["default"])
    on_gpu = device["kind"] not in ("cpu", "host")
    print(f"clkit on {device['name']}, with {len(os.sched_getaffinity(0))} cores")
    rows = {}
    for row in (arguments.only or "png/one,jpg/one," + ("png/batch,jpg/batch" if on_gpu else "png/large")).split(","):
        rows[row] = measure(arguments, row, folder)
        for side, found in rows[row].items():
            print(f"{row:10} {side:8} {found['seconds']:7.3f} s {found['megabytes']:6.0f} MB   output {found['output_bytes'] / 1e6:.2f} MB", flush=True)
    figures = {"device": device, "versions": versions(arguments, rows), "photo": arguments.photo.name,
               "ratios": speeds(rows, on_gpu), "limits": limits(rows, on_gpu), "rows": rows}
    for ratio in figures["ratios"]:
        show(f"{ratio['name']} against {ratio['peer']}", ratio["ratio"], "at least", ratio["target"], ratio["met"])
    for limit in figures["limits"]:
        show(limit["name"], limit["value"], "at most", limit["limit"], limit["met"])
    arguments.json.parent.mkdir(parents=True, exist_ok=True)
    arguments.json.write_text(json.dumps(figures, indent=1) + "\n")


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory(prefix="clkit-files-") as scratch:
            run(parse_arguments(), Path(scratch))
    except (OSError, RuntimeError, subprocess.SubprocessError) as error:
        sys.exit(f"files.py: {error}")
