"""Holds the stages that move pixels to SciPy, OpenCV and Pillow. judge.py describes the questions."""

import json
import os
import sys

import cv2
import numpy as np
import skimage.data
from judge import Disagreement, equal, read, refuse
from PIL import Image, ImageOps
from scipy import ndimage


def within_a_level(got, want):
    equal(np.array(got.shape), np.array(want.shape), "sides")
    refuse(abs(got.astype(float) - want) > 1, got, want)


def sampled(image, forward):
    """Reads the image where OpenCV says that each pixel of the result comes from."""
    height, width = image.shape[:2]
    pixels = np.dstack(np.meshgrid(np.arange(width, dtype=float), np.arange(height, dtype=float)))
    x, y = cv2.perspectiveTransform(pixels, cv2.invert(forward)[1]).transpose(2, 0, 1)
    planes = image.astype(float).transpose(2, 0, 1)
    return np.dstack([ndimage.map_coordinates(plane, (y, x), order=1, mode="grid-constant") for plane in planes])


def warp(got, image, matrix):
    rows = [row.split() for row in matrix.split("/")]
    forward = np.array([*rows, [0, 0, 1]][:3], float)
    within_a_level(got, sampled(image, forward))
    # OpenCV rounds its places to a 32nd of a pixel, so it can only confirm what the matrix means.
    theirs = cv2.warpPerspective(image, forward, image.shape[1::-1]).reshape(got.shape)
    if abs(got.astype(float) - theirs).mean() > np.iinfo(got.dtype).max / 500:
        raise Disagreement("OpenCV takes the matrix in another way")


def shift(got, image, dx, dy):
    within_a_level(got, ndimage.shift(image.astype(float), (float(dy), float(dx), 0), order=1, mode="grid-constant"))


def by_pillow(image, resize):
    """Pillow's filters stop at the edges, so the callers leave those out."""
    return np.dstack([resize(Image.fromarray(plane.astype(np.float32))) for plane in image.transpose(2, 0, 1)])


def inner(image):
    return image[3:-3, 3:-3].clip(0, 255)


def fit(got, image, width, height, light="stored"):
    def shrink(plane):
        return ImageOps.contain(plane, (int(width), int(height)), Image.Resampling.LANCZOS)

    if light == "stored":
        return within_a_level(inner(got), inner(by_pillow(image, shrink)))
    linear = by_pillow(np.where(image > 10, ((image / 255 + 0.055) / 1.055) ** 2.4, image / 255 / 12.92), shrink).clip(0)
    return within_a_level(inner(got), inner(255 * np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)))


def cover(got, image, width, height):
    size = int(width), int(height)
    within_a_level(inner(got), inner(by_pillow(image, lambda plane: ImageOps.fit(plane, size, Image.Resampling.LANCZOS))))


def over(got, below, above, x, y):
    both = Image.fromarray(below).convert("RGBA")
    both.alpha_composite(Image.fromarray(above), (int(x), int(y)))
    within_a_level(got, np.array(both)[..., : got.shape[2]])


def crop(got, image, *numbers):
    x, y, width, height = map(int, numbers)
    equal(got, np.array(Image.fromarray(image).crop((x, y, x + width, y + height))))


def pad(got, image, size, fill):
    equal(got, np.array(ImageOps.expand(Image.fromarray(image), int(size), fill)))


def flip(got, image, direction):
    equal(got, cv2.flip(image, int(direction == "x")))


def answer(question):
    arrays = [read(array) for array in question["Arrays"]]
    name, *parameters = (word.split("=")[-1] for word in question["Rule"].split(":"))
    rules = {rule.__name__: rule for rule in (warp, shift, fit, cover, over, crop, pad, flip)}
    try:
        rules[name](*arrays, *parameters)
    except Disagreement as disagreement:
        return str(disagreement)
    return ""


if __name__ == "__main__":
    print(json.dumps(os.path.dirname(skimage.data.__file__)), flush=True)
    for line in sys.stdin.buffer:
        print(json.dumps(answer(json.loads(line))), flush=True)
