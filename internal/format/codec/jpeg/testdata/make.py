"""Draws a picture, has libjpeg write it in many ways, and notes the pixels that it reads back.

Run in this folder. Needs cjpeg, Pillow and numpy.
"""

import hashlib
import io
import subprocess
import tempfile

import numpy as np
from PIL import Image


def draw(width, height, noise):
    y, x = np.mgrid[:height, :width]
    pixels = np.dstack([x * 255 / width, y * 255 / height, (x + y) % 64 * 4])
    pixels[:, : width // 3] += np.random.default_rng(1).normal(0, noise, (height, width // 3, 3))
    pixels[np.hypot(x - width * 0.7, y - height * 0.6) < height / 3] = 255, 0, 255
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def save(picture, format, **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def cjpeg(picture, flags, scans=None):
    with tempfile.NamedTemporaryFile("w") as script:
        print(scans, file=script, flush=True)
        command = ["cjpeg", *flags.split(), *(["-scans", script.name] if scans else [])]
        return subprocess.run(command, input=save(picture, "PPM"), capture_output=True, check=True).stdout


small = draw(37, 35, 40)
inks = small.convert("CMYK")
inks = save(Image.merge("CMYK", [*inks.split()[:3], small.getchannel("G")]), "JPEG", optimize=True)
transform = inks.index(b"Adobe") + 11
files = {
    "baseline": cjpeg(small, "-sample 2x2"),
    "444-finest": cjpeg(small, "-sample 1x1 -quality 100 -optimize"),
    "422": cjpeg(small, "-sample 2x1 -optimize"),
    "440": cjpeg(small, "-sample 1x2 -optimize"),
    "410": cjpeg(small, "-sample 4x2 -optimize"),
    "thirds": cjpeg(small, "-sample 3x1 -optimize"),
    "mixed": cjpeg(small, "-sample 1x4,1x2,2x1 -optimize"),
    "narrow": cjpeg(draw(4, 19, 40), "-sample 2x2 -optimize"),
    "grey": cjpeg(small, "-grayscale -sample 2x2 -optimize"),
    "rgb": cjpeg(small, "-rgb -optimize"),
    "cmyk": inks,
    "ycck": inks[:transform] + b"\2" + inks[transform + 1 :],
    "wide-steps": cjpeg(small, "-quality 4 -optimize"),
    "restarts": cjpeg(small, "-restart 2B -optimize"),
    "separate-scans": cjpeg(small, "-restart 3B -optimize", "0; 1 2;"),
    "progressive": cjpeg(small, "-progressive -quality 95"),
    "progressive-restarts": cjpeg(small, "-progressive -sample 2x2 -restart 2B"),
    "progressive-large": cjpeg(draw(400, 330, 3), "-progressive -quality 30"),
}
with open("pixels.sha256", "w") as sums:
    for name, file in files.items():
        with open(name + ".jpg", "wb") as out:
            out.write(file)
        picture = Image.open(io.BytesIO(file))
        pixels = (picture if picture.mode == "L" else picture.convert("RGB")).tobytes()
        print(hashlib.sha256(pixels).hexdigest(), name, file=sums)
