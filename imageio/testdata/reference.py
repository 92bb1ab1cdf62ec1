"""Compares decoded pictures with what other libraries make of the same files.

Each picture comes on standard input as a line of JSON, then its samples. Each
answer is a line of JSON: for every library that reads the file, the largest
difference of a sample, in the picture's own levels.

libvips and Pillow come first. The others are for what neither reads: arrays,
TIFF with doubles, and, in libvips 8.14, PFM's row order and some planar TIFF.
"""

import ctypes
import ctypes.util
import json
import sys
import warnings

import cv2
import numpy as np
import tifffile
from PIL import Image, ImageOps

warnings.simplefilter("ignore")


def from_pillow(path, page):
    image = Image.open(path)
    if page:
        image.seek(page)
    image.load()
    if image.format != "TIFF":  # which is turned as it loads
        image = ImageOps.exif_transpose(image)
    if image.mode == "I" and image.format != "TIFF" or image.mode.startswith("I;16"):
        return np.asarray(image).astype(np.uint16)
    return np.asarray(image if image.mode in ("I", "F") else image.convert("RGBA"))


def open_vips():
    name = ctypes.util.find_library("vips")
    if not name:
        sys.exit("libvips is missing")
    library = ctypes.CDLL(name)
    library.vips_init(b"reference")
    library.vips_image_new_from_file.restype = ctypes.c_void_p
    library.vips_image_write_to_memory.restype = ctypes.c_void_p
    return library


vips = open_vips()
VIPS_TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "f4", "c8", "f8"]


def from_vips(path, page):
    name = f"{path}[page={page}]" if page else path
    stored = ctypes.c_void_p(vips.vips_image_new_from_file(name.encode(), None))
    image, size = ctypes.c_void_p(), ctypes.c_size_t()
    if not stored or vips.vips_autorot(stored, ctypes.byref(image), None):
        raise OSError("libvips cannot open it")
    memory = vips.vips_image_write_to_memory(image, ctypes.byref(size))
    if not memory:
        raise OSError("libvips cannot decode it")
    samples = np.frombuffer(ctypes.string_at(memory, size.value), VIPS_TYPES[vips.vips_image_get_format(image)])
    return samples.reshape(vips.vips_image_get_height(image), vips.vips_image_get_width(image), -1)


def from_numpy(path, _):
    return np.load(path)


def from_tifffile(path, index):
    with tifffile.TiffFile(path) as file:
        page = file.pages[index]
        samples = page.asarray()
    if page.axes[0] == "S":
        samples = np.moveaxis(samples, 0, 2)
    if page.extrasamples == (tifffile.EXTRASAMPLE.ASSOCALPHA,):
        top, alpha = np.iinfo(samples.dtype).max, samples[..., -1:].astype(np.float64)
        samples[..., :-1] = np.minimum(np.floor(samples[..., :-1] * float(top) / np.where(alpha, alpha, top) + 0.5), top)
    return samples


def from_opencv(path, _):
    if not path.endswith(".pfm"):
        raise OSError("only asked about PFM")
    return np.atleast_3d(cv2.imread(path, cv2.IMREAD_UNCHANGED))[..., ::-1]


READERS = {"libvips": from_vips, "Pillow": from_pillow, "NumPy": from_numpy, "tifffile": from_tifffile, "OpenCV": from_opencv}


def as_rgba(samples):
    """Returns floats, with grey as three colours and with full alpha where there is none."""
    samples = np.atleast_3d(samples)
    opaque = np.iinfo(samples.dtype).max if samples.dtype in (np.uint8, np.uint16) else 1
    if samples.shape[2] % 2:
        samples = np.dstack([samples, np.full(samples.shape[:2], opaque, samples.dtype)])
    exact = np.float32 if samples.dtype.kind == "f" else np.float64
    return samples[..., [0, 0, 0, 1] if samples.shape[2] == 2 else slice(None)].astype(exact)


def depth_of(samples):
    """Tells 8 and 16 bits from each other, from floats, and from all the other integers."""
    if samples.dtype in (np.uint8, np.uint16):
        return samples.dtype.name
    return "float" if samples.dtype.kind == "f" else "integer"


def difference(ours, theirs):
    """Returns None for a picture of another size or depth, such as Pillow's 8 bits of 16."""
    if depth_of(ours) != depth_of(theirs):
        return None
    if ours.shape == theirs.shape and np.array_equal(ours, theirs):
        return 0
    ours, theirs = as_rgba(ours), as_rgba(theirs)
    if ours.shape != theirs.shape:
        return None
    same = (ours == theirs) | np.isnan(ours) & np.isnan(theirs)
    return float(np.nan_to_num(np.where(same, 0, np.abs(ours - theirs)), nan=1e30).max())


for line in sys.stdin.buffer:
    job = json.loads(line)
    ours = np.frombuffer(sys.stdin.buffer.read(job["Bytes"]), job["Type"]).reshape(job["Shape"])
    answer = {}
    for name, read in READERS.items():
        try:
            found = difference(ours, read(job["Path"], job["Page"]))
        except Exception:  # each library has its own ways to refuse a file
            continue
        if found is not None:
            answer[name] = found
        if found is not None and found <= job["Levels"]:
            break
    print(json.dumps(answer), flush=True)
