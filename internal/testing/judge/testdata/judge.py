"""Holds clkit's results to SciPy's and scikit-image's.

The first line of output names the folder of scikit-image's sample pictures. Each question is a
line of JSON, then the samples of its arrays: clkit's result, and what it was made from. Each
answer is a line of JSON that says what is wrong, and is empty if nothing is.

A rule has the name of its stage. It takes the steps along the axes, the arrays, and the stage's
parameters as text.
"""

import json
import math
import os
import sys

import numpy as np
import skimage.data
from scipy import ndimage
from skimage import filters, graph, measure, morphology, segmentation

TOLERANCE = 1e-5
LEAST_OVERLAP = 0.95  # with a recipe, whose ties scikit-image breaks in another way


class Disagreement(Exception):
    pass


def refuse(wrong, got, want, what="samples"):
    if wrong.any():
        first = tuple(np.argwhere(wrong)[0])
        raise Disagreement(f"{wrong.sum()} of {wrong.size} {what} differ; at {first}, {got[first]} should be {want[first]}")


def equal(got, want, what="samples"):
    if got.shape != want.shape:
        raise Disagreement(f"{what}: the shape {got.shape} should be {want.shape}")
    refuse(got != want, got, want, what)


def close(got, want, scale, what="samples"):
    refuse(~(abs(got - want) <= TOLERANCE * abs(scale)), got, want, what)


def equal_masks(got, want):
    equal(got, 255 * want.astype(np.uint8))


def corners(image):
    return np.ones((3,) * image.ndim, bool)


def in_order(labels):
    """Numbers labels from 1 in the order of their first pixels."""
    values, first = np.unique(labels[labels != 0], return_index=True)
    numbers = np.zeros(int(labels.max()) + 1, int)
    numbers[values[np.argsort(first)]] = np.arange(1, len(values) + 1)
    return numbers[labels]


def blurred(image, sigma, steps):
    """clkit's weights reach to ⌈3σ⌉. Unsigned samples are fractions."""
    image = image / np.iinfo(image.dtype).max if image.dtype.kind == "u" else image.astype(float)
    for axis, step in enumerate(steps):
        image = ndimage.gaussian_filter1d(image, sigma / step, axis, mode="nearest", truncate=math.ceil(3 * sigma / step) * step / sigma)
    return image


def gauss(steps, got, image, sigma):
    want = blurred(image, float(sigma), steps)
    close(got, want, abs(want).max())


def ranked(function):
    def rule(steps, got, image, size, shape="square"):
        round_one = morphology.disk if image.ndim == 2 else morphology.ball
        footprint = round_one(int(size) // 2) if shape == "disc" else np.ones((int(size),) * image.ndim)
        wide = image.astype(np.int32) if image.dtype == np.int16 else image  # a difference need not fit 16 bits
        equal(got, function(wide, footprint=footprint, mode="nearest"))

    return rule


def above(threshold):
    return lambda steps, got, image: equal_masks(got, image > threshold(image))


def label(steps, got, mask, touch="corner"):
    equal(got, ndimage.label(mask, corners(mask) if touch == "corner" else None)[0])


def fillholes(steps, got, mask):
    equal_masks(got, ndimage.binary_fill_holes(mask))


def distance(steps, got, mask):
    want = ndimage.distance_transform_edt(mask, steps)
    close(got, want, want)


def outline(steps, got, labels):
    equal_masks(got, segmentation.find_boundaries(labels, mode="inner"))


def maxima(steps, got, image, size):
    """Of the maxima, a wider window keeps those whose every pixel is its top."""
    plateaus = ndimage.label(morphology.local_maxima(image), corners(image))[0]
    overlooked = plateaus[image < ndimage.maximum_filter(image, int(size), mode="nearest")]
    equal_masks(got, (plateaus != 0) & ~np.isin(plateaus, overlooked))


def selected(labels, least, most=math.inf, edge="keep"):
    sizes = np.bincount(labels.ravel())
    kept = labels * ((sizes >= least) & (sizes <= most))[labels]
    if edge == "drop":  # clear_border would take an object's parts one by one
        inner = np.zeros(labels.shape, bool)
        inner[(slice(1, -1),) * labels.ndim] = True
        kept[np.isin(kept, kept[~inner])] = 0
    return in_order(kept)


def select(steps, got, labels, least, most, edge):
    equal(got, selected(labels, int(least), int(most), edge))


def expand(steps, got, labels, limit):
    """A pixel may differ only by having a label that is just as near."""
    nearest, places = ndimage.distance_transform_edt(labels == 0, steps, return_indices=True)
    if steps[0] == 1:
        want = segmentation.expand_labels(labels, float(limit))
    else:  # older versions take no spacing
        want = labels[tuple(places)] * (nearest <= float(limit))
    equal(got != 0, want != 0)
    for value in np.unique(got[got != want]):
        disputed, own = np.argwhere((got == value) & (got != want)), np.argwhere(labels == value)
        ways = np.linalg.norm((disputed[:, None] - own) * steps, axis=-1).min(axis=1)
        least = nearest[tuple(disputed.T)]
        refuse(ways > least * (1 + 1e-12), ways, least, f"distances to label {value}")


def watershed(steps, got, values, seeds):
    """Without two equal values there is no tie, and so no pixel may differ."""
    assert len(np.unique(values[values != 0])) == np.count_nonzero(values)
    equal(got, segmentation.watershed(-values, seeds.astype(np.int32), mask=values != 0))


def same_count(got, want):
    equal(got, in_order(got), "labels, by their order,")
    equal(np.array([got.max()]), np.array([want.max()]), "counts")


def same_objects(got, want):
    """The counts are equal, and nearly every pixel lies in the object that has the most of its own."""
    same_count(got, want)
    either = (got != 0) | (want != 0)
    shared = np.zeros((int(got.max()) + 1,) * 2, int)
    np.add.at(shared, (got[either], want[either]), 1)
    best = min(shared[1:, 1:].max(axis=axis, initial=0).sum() for axis in (0, 1))
    if best < LEAST_OVERLAP * either.sum():
        raise Disagreement(f"only {best / either.sum():.3f} of the objects' pixels overlap")


def only_ties_differ(got, heights, seeds):
    """A path is as high as its lowest pixel. Within its own object, each pixel must have a path from
    a seed that is as high as any path from any seed. Two watersheds that pass differ only in ties."""

    def highest_paths(ground, starts):
        return morphology.reconstruction(ground * starts, ground, footprint=corners(ground))

    own = np.zeros(heights.shape)
    for value, box in enumerate(ndimage.find_objects(got), 1):
        own[box] += highest_paths(heights[box] * (got[box] == value), seeds[box] != 0)
    best = highest_paths(heights, seeds != 0)
    close(own, best, best, "heights of paths")


def peaks(image, mask):
    """clkit computes in float32, where a ridge that float64 finds uneven by 1e-16 is level."""
    return ndimage.label(morphology.local_maxima(image.astype(np.float32)) & mask, corners(mask))[0]


def depth_and_seeds(mask, steps):
    """A seed is the gentle ground around a highest point of 5 × 5 pixels."""
    depth = ndimage.distance_transform_edt(mask, steps)
    smooth = blurred(depth, 1, steps).astype(np.float32)
    ground = ndimage.label((depth != 0) & (smooth >= ndimage.maximum_filter(smooth, 3) - 0.2), corners(mask))[0]
    return depth, ground * np.isin(ground, ground[smooth == ndimage.maximum_filter(smooth, 5)])


def parted(depth, seeds):
    """An object without a seed stays whole."""
    labels = segmentation.watershed(-depth, seeds, corners(depth), mask=depth != 0)
    unseeded = ndimage.label((depth != 0) & (labels == 0), corners(depth))[0]
    return in_order(np.where(unseeded, unseeded + labels.max(), labels))


def split(steps, got, mask):
    equal(got != 0, mask != 0)
    depth, seeds = depth_and_seeds(mask, steps)
    only_ties_differ(got, depth, seeds)
    # Lines one pixel wide are level ground, on which every boundary is a tie.
    is_lines = np.mean(depth[mask != 0] == 1) > 0.9
    (same_count if is_lines else same_objects)(got, parted(depth, seeds))


def otsu_of_blur(image, sigma, steps):
    smooth = blurred(image, sigma, steps)
    return smooth > filters.threshold_otsu(smooth)


def voronoiotsu(steps, got, image, spot, rim):
    """Each pixel goes to the seed that is nearest by a way within the mask."""
    mask = otsu_of_blur(image, float(rim), steps)
    seeds = peaks(blurred(image, float(spot), steps), mask)
    ways = graph.MCP_Geometric(np.where(mask, 1.0, -1.0), sampling=steps).find_costs(np.argwhere(seeds))[0]
    same_objects(got, in_order(segmentation.watershed(np.nan_to_num(ways), seeds, corners(mask), mask=mask)))


def nuclei(steps, got, image):
    """gauss:2,otsu,fillholes,split,select:30:edge=drop"""
    mask = ndimage.binary_fill_holes(otsu_of_blur(image, 2, steps))
    same_objects(got, selected(parted(*depth_and_seeds(mask, steps)), 30, edge="drop"))


def solids(steps, got, image):
    """otsu,fillholes,label"""
    label(steps, got, ndimage.binary_fill_holes(image > filters.threshold_otsu(image)))


def axes(region, steps):
    if len(steps) == 2:
        return region.axis_major_length, region.axis_minor_length
    # Older versions take no spacing, and fail on the shortest axis of a flat object.
    moments = np.linalg.eigvalsh(np.cov((region.coords * steps).T, bias=True).reshape(3, 3))
    minor, _, major = np.sqrt(20 * moments.clip(0))
    return region.axis_major_length if steps[0] == 1 else major, minor


def table(steps, got, labels, image):
    """A row is label, pixels, the box's first and last z, y, x; the centroid, major, minor; mean, std, min, max, sum."""
    lacking = (0,) * (3 - labels.ndim)
    rows = []
    for region in measure.regionprops(labels, image.astype(float)):
        first, last = region.bbox[:labels.ndim], [end - 1 for end in region.bbox[labels.ndim:]]
        samples = region.image_intensity[region.image]
        rows.append([region.label, region.area, *lacking, *first, *lacking, *last, *lacking, *region.centroid, *axes(region, steps),
                     region.intensity_mean, samples.std(), region.intensity_min, region.intensity_max, samples.sum()])
    want = np.array(rows).reshape(-1, 18)
    equal(got[:, :8], want[:, :8], "labels, sizes and boxes")
    scale = want.copy()
    scale[:, 12] = want[:, 11]  # the shortest axis of a flat object is the root of a rounding error
    close(got, want, scale, "measurements")


RULES = {
    "otsu": above(filters.threshold_otsu),
    "triangle": above(filters.threshold_triangle),
    "erode": ranked(ndimage.grey_erosion),
    "dilate": ranked(ndimage.grey_dilation),
    "open": ranked(ndimage.grey_opening),
    "close": ranked(ndimage.grey_closing),
    "tophat": ranked(ndimage.white_tophat),
    "median": ranked(ndimage.median_filter),
    **{rule.__name__: rule for rule in (gauss, label, fillholes, distance, outline, maxima, select, expand, watershed,
                                        split, voronoiotsu, nuclei, solids, table)},
}


def read(array):
    size = math.prod(array["Shape"]) * np.dtype(array["Type"]).itemsize
    return np.frombuffer(bytearray(sys.stdin.buffer.read(size)), array["Type"]).reshape(array["Shape"])


def answer(rules, question):
    arrays = [read(array) for array in question["Arrays"]]
    name, *parameters = question["Rule"].split(":")
    steps = (question["Spacing"], 1, 1)[-arrays[-1].ndim:]
    try:
        rules[name](steps, *arrays, *parameters)
    except Disagreement as disagreement:
        return str(disagreement)
    return ""


def serve(rules):
    print(json.dumps(os.path.dirname(skimage.data.__file__)), flush=True)
    for line in sys.stdin.buffer:
        print(json.dumps(answer(rules, json.loads(line))), flush=True)


if __name__ == "__main__":
    serve(RULES)
