"""Holds the colour and window stages to OpenCV, scikit-image and littleCMS. It speaks as judge.py does."""

import io
import math

import cv2
import judge
import numpy as np
from judge import Disagreement, refuse
from PIL import Image, ImageCms
from scipy import ndimage
from skimage import color, filters


def top(image):
    return 1 if image.dtype.kind == "f" else np.iinfo(image.dtype).max


def within(levels, got, want):
    refuse(~(abs(got.astype(float) - want) <= levels), got, want)


def bilateral(_, got, image, sigma, colours):
    sigma = float(sigma)
    within(1, got, cv2.bilateralFilter(image, 2 * math.ceil(2 * sigma) + 1, 255 * float(colours), sigma))


def canny(_, got, image, sigma, low, high):
    if float(sigma) == 0:
        want = cv2.Canny(image, 255 * float(low), 255 * float(high), L2gradient=True)
    else:  # OpenCV takes slopes of 16 bits, so that the blur need not be rounded to 8
        sigma = float(sigma)
        smooth = ndimage.gaussian_filter(image / top(image), sigma, mode="nearest", truncate=math.ceil(3 * sigma) / sigma)
        slopes = [ndimage.sobel(smooth, axis, mode="nearest") for axis in (1, 0)]
        scale = 32000 / np.hypot(*slopes).max()
        across, down = (np.rint(scale * slope).astype(np.int16) for slope in slopes)
        want = cv2.Canny(across, down, scale * float(low), scale * float(high), L2gradient=True)
    wrong, edges = np.count_nonzero(got != want), np.count_nonzero(want)
    if edges == 0 or wrong > edges / 100:
        raise Disagreement(f"{wrong} pixels differ, and there are {edges} on edges")


def clahe(_, got, image, tiles, limit):
    equalize = cv2.createCLAHE(float(limit), (int(tiles), int(tiles))).apply
    if image.ndim == 2:
        within(1, got, equalize(image))
        return
    grey = np.rint(image @ [0.299, 0.587, 0.114]).astype(np.uint8)
    is_tie = abs(image @ [299, 587, 114] % 1000 - 500) < 1  # where floats may round the luminance either way
    want = np.clip(image + (equalize(grey).astype(int) - grey)[..., None], 0, 255)
    within(1, got[~is_tie], want[~is_tie])


def sauvola(_, got, image, size, k):
    values = image / top(image)
    threshold = filters.threshold_sauvola(values, int(size), float(k), r=0.5)
    want = 255 * (values > threshold)
    refuse((got != want) & (abs(values - threshold) > 1e-4), got, want)


def srgb(_, got, image, profile):
    source = ImageCms.ImageCmsProfile(io.BytesIO(profile.tobytes()))
    mode = "L" if source.profile.xcolor_space == "GRAY" else "RGB"
    picture = ImageCms.profileToProfile(Image.fromarray(image).convert(mode), source, ImageCms.createProfile("sRGB"), outputMode="RGB")
    errors = color.deltaE_cie76(color.rgb2lab(np.array(Image.fromarray(got).convert("RGB"))), color.rgb2lab(np.array(picture)))
    if errors.mean() > 1:
        raise Disagreement(f"ΔE is {errors.mean():.2f} on average, and {errors.max():.1f} at most")


if __name__ == "__main__":
    judge.serve({rule.__name__: rule for rule in (bilateral, canny, clahe, sauvola, srgb)})
