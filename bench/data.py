"""The images that both sides read: raw files, named and laid out as clkit bench --data wants them."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np

CHANNELS = {"grey": 1, "greya": 2, "rgb": 3, "rgba": 4}
TYPES = {"8": np.uint8, "16": np.uint16, "f": np.float32}
LUMINANCE = np.array([0.299, 0.587, 0.114])


def parse_size(text):
    """Returns (width, height), or None."""
    match = re.fullmatch(r"(\d+)x(\d+)", text)
    size = match and (int(match[1]), int(match[2]))
    return size if size and min(size) >= 64 else None


def _parse(name):
    channels, depth, content = re.fullmatch(r"([a-z]+)(8|16|f)/(\w+)", name).groups()
    return CHANNELS[channels], TYPES[depth], content


def _path(folder, name):
    return folder / (name.replace("/", "-") + ".raw")


def _draw(name, size, photo):
    channels, dtype, content = _parse(name)
    width, height = size
    top = 1 if dtype is np.float32 else np.iinfo(dtype).max
    if content == "photo":
        tile = np.ones(photo.shape[:2] + (channels,))
        if channels < 3:
            tile[..., 0] = photo @ LUMINANCE
        else:
            tile[..., :3] = photo
        tile = (tile if dtype is np.float32 else np.rint(tile * top)).astype(dtype)
        strip = np.tile(tile, (1, -(-width // tile.shape[1]), 1))[:, :width]
        return strip[np.arange(height) % tile.shape[0]]

    random, count = np.random.default_rng(1), width * height * channels
    if dtype is np.float32:
        image = random.random(count, dtype=np.float32)
    else:
        image = random.bit_generator.random_raw(count * np.dtype(dtype).itemsize // 8 + 1).view(dtype)[:count]
    image = image.reshape(height, width, channels)
    if channels % 2 == 0 and content != "alpha":
        image[..., -1] = top
    return image


def make(folder, names, size, photo_path):
    """Writes each named image, such as rgba8/noise, into the folder."""
    photo = None
    if any(name.endswith("/photo") for name in names):
        from PIL import Image

        with Image.open(photo_path) as file:
            photo = np.asarray(file.convert("RGB")) / 255
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: np.ascontiguousarray(_draw(name, size, photo)).tofile(_path(folder, name)), names))


def load(folder, name, size):
    """Maps an image, as height x width x channels."""
    channels, dtype, _ = _parse(name)
    return np.asarray(np.memmap(_path(folder, name), dtype, "r", shape=(size[1], size[0], channels)))


def load_output(path, source):
    """Maps clkit's output, which has the source's size and type and any number of channels."""
    return np.asarray(np.memmap(path, source.dtype, "r")).reshape(*source.shape[:2], -1)
