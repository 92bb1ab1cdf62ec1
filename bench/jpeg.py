"""The JPEG rows of compare.py: the device's codecs beside nvJPEG, and whole batches beside OpenCV and torchvision."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import analysis
import report

Row = dict[str, Any]
Goals = list[tuple[float, list[str]]]

HERE = Path(__file__).resolve().parent
PHOTO_SIZE = (5312, 2988)
SMALL_SIDE, SMALL_SIZES = 500, 400  # the longer side of the small photos, and how many sizes they have
FEWER = 64  # where there is no GPU, a batch has this many times fewer files
FAILURES = (OSError, RuntimeError, ValueError, subprocess.SubprocessError)


@dataclass(frozen=True)
class Batch:
    files: int
    small: bool
    side: int  # of the box to fit into, or 0 for the main chain

    @property
    def chain(self) -> str:
        return f"fit:{self.side}:{self.side}" if self.side else "gauss,sobel,lum"


BATCHES = {"jpeg/batch/chain": Batch(512, False, 0), "jpeg/batch/thumbnails": Batch(512, False, 400),
           "jpeg/batch/small": Batch(10_000, True, 224)}
GOALS: dict[str, Goals] = {
    "jpeg/decode/one": [(2.5, ["torch"])],
    "jpeg/decode/many": [(1, ["torch"])],
    "jpeg/encode": [(0.5, ["torch"])],
    "jpeg/batch/chain": [(8, ["opencv"]), (1, ["torch"])],
    "jpeg/batch/thumbnails": [(1.5, ["opencv", "torch"])],
    "jpeg/batch/small": [(1, ["opencv", "torch"])],
}


def plan(names: list[str], on_gpu: bool, allowed_peers: list[str]) -> list[Row]:
    """Returns the rows that these names or patterns select. Without a GPU there are only the batches, beside OpenCV."""
    rows = []
    for name, goals in GOALS.items():
        if (on_gpu or name in BATCHES) and any(fnmatchcase(name, pattern) or name.startswith(pattern + "/") for pattern in names):
            ratios: list[Row] = [{"target": target, "peers": peers} for target, peers in goals]
            ratios = ratios if on_gpu else [{"target": None, "peers": ["opencv"]}]
            rows.append({"name": name, "kind": "jpeg", "ratios": ratios,
                         "peers": {peer: {} for ratio in ratios for peer in ratio["peers"] if peer in allowed_peers}})
    return rows


def others(names: list[str]) -> list[str]:
    """Returns the names that are for other rows."""
    return [name for name in names if name.split("/")[0] != "jpeg"]


def grey(path: Path) -> NDArray[np.uint8]:
    with Image.open(path) as picture:
        return np.asarray(picture.convert("L"))


def check_alike(path: Path, expected: NDArray[np.uint8], least: float) -> None:
    """The peers round, resample and join gradients in ways of their own, so their pictures need only correlate with the Go form's."""
    got = grey(path)
    if np.abs(np.subtract(got.shape, expected.shape)).max() == 1:  # a side is rounded the other way
        got = np.asarray(Image.fromarray(got).resize(expected.shape[::-1]))
    if got.shape != expected.shape or not np.corrcoef(got[::3, ::3].ravel(), expected[::3, ::3].ravel())[0, 1] > least:
        raise RuntimeError(f"{path.name} is not like the Go form's result")


@dataclass
class Comparison:
    clkit: str
    device: str
    on_gpu: bool
    photo: Path
    size: tuple[int, int] | None  # of the large photo, if it is not the usual one
    folder: Path
    timeout: float

    @cached_property
    def picture(self) -> Image.Image:
        """The photo, tiled to its size."""
        width, height = self.size or PHOTO_SIZE
        with Image.open(self.photo) as file:
            pixels = np.asarray(file.convert("RGB"))
        return Image.fromarray(np.tile(pixels, (-(-height // pixels.shape[0]), -(-width // pixels.shape[1]), 1))[:height, :width])

    @cached_property
    def large(self) -> Path:
        """Pillow writes the inputs, so that no side reads its own."""
        self.picture.save(path := self.folder / "photo.jpg", quality=90)
        return path

    def small(self, count: int) -> list[Path]:
        whole, paths = self.picture.resize((2 * SMALL_SIDE, SMALL_SIDE + 100)), []
        for n in range(min(count, SMALL_SIZES)):
            short = 275 + n // 2
            width, height = (short, SMALL_SIDE) if n % 2 else (SMALL_SIDE, short)
            paths.append(self.folder / f"small{n}.jpg")
            whole.crop((n, n % 100, n + width, n % 100 + height)).save(paths[-1], quality=90)
        return paths

    def call(self, *command: str | Path) -> bytes:
        return subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=self.timeout).stdout

    def run(self, rows: list[Row], bench: Callable[..., dict[str, Row]]) -> None:
        if codecs := [row for row in rows if row["name"] not in BATCHES]:
            self.time_codecs(codecs, bench)
        elif any("torch" in row["peers"] for row in rows):  # its libraries are to be in the page cache
            subprocess.run([sys.executable, "-c", "import torchvision"], check=False)
        for row in rows:
            if row["name"] in BATCHES:
                try:
                    self.time_batch(row, BATCHES[row["name"]])
                except FAILURES as error:
                    row["clkit"] = {"error": str(error)}
                    print(f"{row['name']:24} clkit: FAILED: {error}", flush=True)
                analysis.show(row)

    def time_codecs(self, rows: list[Row], bench: Callable[..., dict[str, Row]]) -> None:
        ours = bench(rows, "--data", str(self.large.parent))
        names = [row["name"] for row in rows if row["peers"]]
        try:
            theirs = json.loads(self.call(sys.executable, HERE / "jpeg_torch.py", "codecs", self.large, *names)) if names else {}
        except FAILURES as error:
            theirs = {name: {"error": str(error)} for name in names}
        for row in rows:
            row["clkit"] = ours[row["name"]]
            for peer in row["peers"]:
                row["peers"][peer] = theirs[row["name"]]
                print(report.peer_line(row["name"], peer, row["peers"][peer]), flush=True)
            analysis.show(row)

    def time_batch(self, row: Row, batch: Batch) -> None:
        """A row's times are for each file. clkit runs twice, since its first run compiles."""
        count = batch.files if self.on_gpu else batch.files // FEWER
        originals = self.small(count) if batch.small else [self.large]
        source, out = self.folder / row["name"].replace("/", "-"), self.folder / "out"
        source.mkdir()
        inputs = [source / f"{n:05}.jpg" for n in range(count)]
        for n, path in enumerate(inputs):
            os.link(originals[n % len(originals)], path)
        self.call(self.clkit, "filter", inputs[-1], self.folder / "expected.jpg", "--chain", batch.chain, "--device", "host", "--quiet")
        expected = grey(self.folder / "expected.jpg")

        def time(least: float, *command: str | Path) -> float:
            shutil.rmtree(out, ignore_errors=True)
            out.mkdir()
            begun = perf_counter()
            self.call(*command)
            seconds = perf_counter() - begun
            if sorted(os.listdir(out)) != [path.name for path in inputs]:
                raise RuntimeError("it did not write a file for each input")
            check_alike(out / inputs[-1].name, expected, least)
            return seconds / count

        ours = (self.clkit, "filter", source, "--out-dir", out, "--chain", batch.chain, "--device", self.device, "--quiet")
        first, second = time(0.995, *ours), time(0.995, *ours)
        row["clkit"] = {"seconds": second, "first_run_seconds": first, "files": count}
        print(f"{row['name']:24} clkit: {count} files in {second * count:.2f} s, and {first * count:.2f} s the first time", flush=True)
        longest = SMALL_SIDE if batch.small else max(self.picture.size)
        scripts: dict[str, list[str | Path]] = {
            "torch": [HERE / "jpeg_torch.py", "batch", source, out, str(batch.side)],
            "opencv": [HERE / "jpeg_opencv.py", source, out, str(batch.side), str(longest)] if batch.side else
                      [HERE / "files_opencv.py", out, *inputs]}
        for peer in row["peers"]:
            try:
                form = {"name": "whole process, for each file", "seconds": time(0.9, sys.executable, *scripts[peer])}
                row["peers"][peer] = {"device": "the GPU" if peer == "torch" else "all cores", "forms": [form]}
            except FAILURES as error:
                row["peers"][peer] = {"error": str(error)[-200:]}
            print(report.peer_line(row["name"], peer, row["peers"][peer]), flush=True)
        shutil.rmtree(out, ignore_errors=True)
