"""OpenCV on the adaptive rows."""

from typing import Any

import cv2
import numpy as np

from adaptive_peer import HIGH, LOW, RADIUS, RANGE, SIGMA, finds_edges, mean_within
from analysis_peer import Array, Row, form_on_cpu


class OpenCV:
    def __init__(self) -> None:
        self.version, self.device = cv2.__version__, f"{cv2.getNumThreads()} threads"

    def synchronise(self) -> None:
        """Each call returns when it is done."""

    def analysis_forms(self, request: dict[str, Any]) -> list[Any]:
        row = Row(request, np)
        source = row.load("input")
        out, smooth = np.zeros_like(source), np.zeros_like(source)

        def close(got: Array) -> str | None:
            return mean_within(row, got, 0.01)

        def edges(picture: Array) -> Array:
            return cv2.Canny(picture, LOW, HIGH, out, L2gradient=True)

        if row.operation == "bilateral":
            return [form_on_cpu("bilateralFilter",
                                lambda: cv2.bilateralFilter(source, 2 * RADIUS + 1, RANGE, SIGMA, out, cv2.BORDER_REPLICATE), close)]
        if row.operation == "clahe":
            clahe = cv2.createCLAHE(2.0, (8, 8))
            return [form_on_cpu("CLAHE", lambda: clahe.apply(source, out), close)]
        if row.variant == "plain":
            return [form_on_cpu("Canny", lambda: edges(source), close)]
        # Its blur is rounded to 8 bits, which moves some edges.
        return [form_on_cpu("GaussianBlur and Canny", lambda: edges(cv2.GaussianBlur(source, (7, 7), 1, smooth, 1, cv2.BORDER_REPLICATE)),
                            lambda got: finds_edges(row, got, 0.9))]
