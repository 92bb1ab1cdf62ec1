"""OpenCV, SciPy and scikit-image on the analysis rows. Each is imported by its own peer alone."""

from typing import Any

import numpy as np

from analysis_peer import COLUMNS, Array, Row, form_on_cpu


class OnCPU:
    device = "one core"

    def synchronise(self) -> None:
        """Each call returns when it is done."""


class OpenCV(OnCPU):
    def __init__(self) -> None:
        import cv2

        self.cv2, self.version, self.device = cv2, cv2.__version__, f"{cv2.getNumThreads()} threads"

    def analysis_forms(self, request: dict[str, Any]) -> list[Any]:
        cv2, row = self.cv2, Row(request, np)
        source = row.load("input")
        if row.operation == "label":
            labels = np.zeros(source.shape, np.int32)
            return [form_on_cpu("connectedComponents", lambda: cv2.connectedComponents(source, labels, 8, cv2.CV_32S)[1],
                                row.same_objects)]
        if row.operation == "distance":
            out = np.zeros(source.shape, np.float32)
            return [form_on_cpu("distanceTransform", lambda: cv2.distanceTransform(source, cv2.DIST_L2, cv2.DIST_MASK_PRECISE, out),
                                lambda got: self.check_distances(row, got))]
        disc, rest = row.disc().astype(np.uint8), np.zeros_like(source)
        return [form_on_cpu("morphologyEx", lambda: cv2.morphologyEx(source, cv2.MORPH_TOPHAT, disc, rest), row.equal)]

    @staticmethod
    def check_distances(row: Row, got: Array) -> str | None:
        """OpenCV compares sums with x² in float32, which rounds them in rows of more than 4096 pixels."""
        want = row.load("output")
        if want.shape[1] <= 4096:
            return row.close(got)
        worst = float(abs(got * got - want * want).max())
        return None if worst <= 2**-22 * want.shape[1] ** 2 else f"a squared distance is {worst} from clkit's"


class SciPy(OnCPU):
    def __init__(self) -> None:
        import scipy.ndimage

        self.ndimage, self.version = scipy.ndimage, scipy.__version__

    def analysis_forms(self, request: dict[str, Any]) -> list[Any]:
        ndimage, row = self.ndimage, Row(request, np)
        source = row.load("input")
        out = np.zeros(source.shape, np.int32 if row.operation == "label" else source.dtype)

        def label() -> Array:
            ndimage.label(source, np.ones((3,) * source.ndim), output=out)
            return out

        return [form_on_cpu(*{
            "label": ("label", label, row.equal),
            "distance": ("distance_transform_edt", lambda: ndimage.distance_transform_edt(source), row.close),
            "gauss": ("gaussian_filter", lambda: ndimage.gaussian_filter(source, 2, output=out, mode="nearest", truncate=3), row.close),
            "median": ("median_filter", lambda: ndimage.median_filter(source, 3, output=out, mode="nearest"), row.equal),
        }[row.operation])]


class ScikitImage(OnCPU):
    def __init__(self) -> None:
        import scipy.ndimage
        import skimage.filters
        import skimage.measure
        import skimage.morphology
        import skimage.segmentation

        self.ndimage, self.skimage, self.version = scipy.ndimage, skimage, skimage.__version__

    def analysis_forms(self, request: dict[str, Any]) -> list[Any]:
        row = Row(request, np)
        source, intensity, want = row.load("input"), row.load("intensity"), row.load("output")
        if row.operation == "measure":
            return [form_on_cpu("regionprops_table", lambda: self.table(source, intensity), lambda got: same_table(got, want))]
        return [form_on_cpu("watershed and regionprops_table", lambda: self.table(self.nuclei(source), intensity),
                            lambda got: similar_table(got, want))]

    def table(self, labels: Array, intensity: Array) -> dict[str, Array]:
        """Leaves out the deviation and the sum, which not every version has."""
        properties = ["centroid", "bbox", *(name for name in COLUMNS if name not in ("x", "y"))]
        if labels.ndim == 3:  # where scikit-image 0.19 fails on the shortest axis of a flat object
            properties[properties.index("axis_minor_length")] = "inertia_tensor_eigvals"
        table = self.skimage.measure.regionprops_table(labels, intensity, properties)
        if labels.ndim == 3:
            greatest, middle, least = (table[f"inertia_tensor_eigvals-{k}"] for k in range(3))
            table["axis_minor_length"] = np.sqrt(np.maximum(10 * (middle + least - greatest), 0))
        return {**table, "x": table[f"centroid-{labels.ndim - 1}"], "y": table[f"centroid-{labels.ndim - 2}"]}

    def nuclei(self, picture: Array) -> Array:
        """gauss:2,otsu,fillholes,split,select:30:edge=drop"""
        ndimage, skimage = self.ndimage, self.skimage
        blurred = skimage.filters.gaussian(skimage.img_as_float32(picture), sigma=2, truncate=3)
        mask = ndimage.binary_fill_holes(blurred > skimage.filters.threshold_otsu(blurred))
        depth = ndimage.distance_transform_edt(mask).astype(np.float32)
        smooth = skimage.filters.gaussian(depth, sigma=1, truncate=3)
        seeds, count = ndimage.label(mask & (smooth >= ndimage.maximum_filter(smooth, 3) - 0.2), np.ones((3, 3)))
        seeds *= (np.bincount(seeds[smooth == ndimage.maximum_filter(smooth, 5)], minlength=count + 1) > 0)[seeds]
        labels = skimage.segmentation.watershed(-depth, seeds, connectivity=2, mask=mask)
        kept = np.bincount(labels.ravel()) >= 30
        kept[np.concatenate([[0], labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = False
        return (np.cumsum(kept, dtype=np.int32) * kept)[labels]


def same_table(got: dict[str, Array], want: Array) -> str | None:
    if len(got["label"]) != len(want):
        return f"{len(got['label'])} objects, and clkit has {len(want)}"
    # The shortest axis of a flat object is the root of a rounding error.
    wrong = [name for name, column in zip(COLUMNS, want.T, strict=True)
             if not np.allclose(got[name], column, rtol=1e-5, atol=1e-5 * want[:, 4] if name == "axis_minor_length" else 0)]
    return f"differs from clkit in {', '.join(wrong)}" if wrong else None


def similar_table(got: dict[str, Array], want: Array) -> str | None:
    """Ties part touching objects differently, so only the count and the whole area are compared, within 1 %."""
    theirs, ours = (len(got["area"]), got["area"].sum()), (len(want), want[:, 1].sum())
    return None if np.allclose(theirs, ours, rtol=0.01) else f"its objects and their area are {theirs}, and clkit's {ours}"
