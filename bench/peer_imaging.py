"""The Go package imaging, through the command in the folder of that name, which times its own filters."""

import statistics
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

import reference
import timing
from worker import Form

# Rounding the blur moves each of the two gradients by up to 4 levels.
LEVELS = 9


class Imaging:
    def __init__(self, binary, folder):
        if not binary:
            raise RuntimeError("there is no go to build bench/imaging with: name the binary with --imaging")
        self.binary, self.source, self.result = binary, Path(folder) / "imaging-in.bmp", Path(folder) / "imaging-out.bmp"
        self.device, self.version = "the CPU", subprocess.check_output([binary, "-version"], text=True).strip()

    def synchronise(self):
        """Calls on the CPU return when they are done."""

    def run(self, count):
        words = subprocess.check_output([self.binary, "-runs", str(count), self.source, self.result]).split()
        return [float(word) for word in words]

    def forms(self, chain, image):
        Image.fromarray(image).save(self.source)

        def check():
            with Image.open(self.result) as file:
                got = np.asarray(file.convert("L"))
            return reference.check([lambda crop: reference.edges_in_8_bits(reference.gauss(crop, 1, 3))], image, got, LEVELS)

        def measure():
            return statistics.median(self.run(1 + timing.SLOW_BATCHES)[1:])  # the first grows the heap

        return [Form("Blur, two Convolve3x3 and Grayscale", lambda: self.run(1), check, measure)]
