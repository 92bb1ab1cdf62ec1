"""NPP on the adaptive rows. Its bilateral window is a square, and it thins and blurs in its own way, so the checks are loose."""

from ctypes import c_float, c_short
from typing import Any

import cupy

import analysis_gpu
from adaptive_peer import HIGH, LOW, RADIUS, RANGE, SIGMA, finds_edges, mean_within
from analysis_gpu import at
from analysis_peer import Array, Row
from npp_library import BORDER_REPLICATE, MASK_3_X_3, MASK_5_X_5, Pair, all_of
from worker import Form

FILTER_SOBEL, NORM_L2 = 0, 2


class NPP(analysis_gpu.NPP):
    def analysis_forms(self, request: dict[str, Any]) -> list[Any]:
        row = Row(request, cupy)
        source = row.load("input")
        out, smooth, size = cupy.zeros_like(source), cupy.zeros_like(source), Pair(source.shape[1], source.shape[0])
        self.memory = [source, out, smooth]

        def bind(name: str, src: Array, dst: Array, *arguments: object) -> Any:
            return self.library.bind(name, *at(src), size, Pair(0, 0), *at(dst), size, *arguments)

        if row.operation == "bilateral":
            call = bind("FilterBilateralGaussBorder_8u_C3R", source, out, RADIUS, 1, c_float(RANGE**2), c_float(SIGMA**2),
                        BORDER_REPLICATE)
            return [Form("FilterBilateralGaussBorder", call, lambda: mean_within(row, out, 3))]
        blurs = [] if row.variant == "plain" else [bind("FilterGaussBorder_8u_C1R", source, smooth, MASK_5_X_5, BORDER_REPLICATE)]
        edges = bind("FilterCannyBorder_8u_C1R", smooth if blurs else source, out, FILTER_SOBEL, MASK_3_X_3,
                     c_short(int(LOW)), c_short(int(HIGH)), NORM_L2, BORDER_REPLICATE,
                     self.scratch("FilterCannyBorderGetBufferSize", size))
        name = "FilterGaussBorder and FilterCannyBorder" if blurs else "FilterCannyBorder"
        return [Form(name, all_of([*blurs, edges]), lambda: finds_edges(row, out, 0.5))]
