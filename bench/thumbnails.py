"""Times whole processes that make thumbnails of JPEG files, for compare.py: clkit beside vipsthumbnail."""

import os
import shutil
import statistics
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import files

SIDE = 400
FOLDER = 16  # files
RUNS = 5
TARGETS = {"one": 1.2, "folder": 1}  # the least speed, as a multiple of libvips's
MOST_MEMORY = 2  # on host, likewise
LEAST_DECIBELS = 30  # between the two, which reduce and encode in their own ways


def make_inputs(photo: Path, size: tuple[int, int], folder: Path) -> dict[str, list[Path]]:
    pixels = np.asarray(Image.open(photo).convert("RGB"))
    height, width = pixels.shape[:2]
    if width * height < 0.9 * size[0] * size[1]:
        pixels = np.tile(pixels, (size[1] // height + 1, size[0] // width + 1, 1))[:size[1], :size[0]]
    baseline, progressive = folder / "baseline.jpg", folder / "progressive.jpg"
    Image.fromarray(pixels).save(baseline, quality=90)
    Image.fromarray(pixels).save(progressive, quality=90, progressive=True)
    return {"one/baseline": [baseline], "one/progressive": [progressive],
            "folder/baseline": [Path(shutil.copy(baseline, folder / f"{n:02}.jpg")) for n in range(FOLDER)]}


def commands(clkit: str, device: str, inputs: list[Path], out: Path) -> dict[str, list[str]]:
    """Each side writes out/SIDE/NAME for each input."""
    sources, cores = [str(path) for path in inputs], len(os.sched_getaffinity(0))
    vips = ["vipsthumbnail", "--size", f"{SIDE}x{SIDE}", "-o", f"{out}/libvips/%s.jpg[Q=90]"]
    script = f'printf "%s\\0" "$0"/[0-9]*.jpg | xargs -0 -P {cores} -n {-(-len(inputs) // cores)} "$@"'
    shared = ["sh", "-c", script, str(inputs[0].parent), *vips]
    found = {"libvips": shared if len(inputs) > 1 else vips + sources}
    for side, name in {"device": device, "host": "host"}.items():
        where = ["--out-dir", f"{out}/{side}"] if len(inputs) > 1 else [f"{out}/{side}/{inputs[0].name}"]
        found[side] = [clkit, "filter", *sources, *where, "--chain", f"fit:{SIDE}:{SIDE}", "--quality", "90", "--device", name, "--quiet"]
    return found


def check(side: str, inputs: list[Path], out: Path) -> None:
    for path in inputs:
        ours, theirs = (np.asarray(Image.open(out / s / path.name).convert("L"), float) for s in (side, "libvips"))
        if ours.shape != theirs.shape or ((ours - theirs) ** 2).mean() > 255**2 / 10 ** (LEAST_DECIBELS / 10):
            raise RuntimeError(f"the thumbnails of clkit and libvips are not alike: {path.name}")


def measure(sides: dict[str, list[str]], inputs: list[Path], out: Path) -> dict[str, dict[str, float]]:
    runs: dict[str, list[list[float]]] = {side: [] for side in sides}
    for _ in range(RUNS + 1):  # the first warms the caches
        shutil.rmtree(out, ignore_errors=True)
        for side, command in sides.items():
            (out / side).mkdir(parents=True)
            runs[side].append(files.launch([command]))
            check(side, inputs, out)
    return {side: {"seconds": statistics.median(run[0] for run in own[1:]), "megabytes": max(run[1] for run in own[1:])}
            for side, own in runs.items()}


def add(figures: dict[str, Any], clkit: str, device: str, photo: Path, scratch: Path) -> None:
    """Adds the rows to compare.py's figures, unless the device is a GPU or libvips is missing."""
    if figures["device"]["kind"] not in ("cpu", "host") or not shutil.which("vipsthumbnail"):
        print("thumbnails are compared only on a CPU, and with vipsthumbnail installed")
        return
    (folder := scratch / "thumbnails").mkdir()
    figures["thumbnails"] = {}
    for row, inputs in make_inputs(photo, figures["size"], folder).items():
        figures["thumbnails"][row] = found = measure(commands(clkit, device, inputs, folder / "out"), inputs, folder / "out")
        for side, own in found.items():
            print(f"thumbnail/{row:16} {side:8} {own['seconds']:7.3f} s {own['megabytes']:6.0f} MB", flush=True)
        for side in ("device", "host"):
            name, target = f"thumbnail/{row}/{side}", TARGETS[row.split("/")[0]]
            speed = found["libvips"]["seconds"] / found[side]["seconds"]
            figures["ratios"].append({"name": name, "peer": "libvips", "ratio": speed, "target": target, "met": speed >= target})
            files.show(name, speed, "at least", target, speed >= target)
        memory = found["host"]["megabytes"] / found["libvips"]["megabytes"]
        files.show("  memory on host, against one process", memory, "at most", MOST_MEMORY, memory <= MOST_MEMORY)
