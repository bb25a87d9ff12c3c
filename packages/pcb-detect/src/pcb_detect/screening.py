"""Refusing pictures that cannot be judged. A board is never passed for want of anything to see."""

import cv2
import numpy as np

from metrology_kit import MetrologyError
from metrology_kit.arrays import Array
from pcb_detect.pictures import brightest
from pcb_detect.traces import LEAST_STRAIGHT_SHARE, Traces

LEAST_SIDE = 64
LEAST_TRACE_PX = 3.6
MOST_BLUR = 0.58
"""An edge's width over the traces'."""
LEAST_UNIFORMITY = 0.35
LEAST_CONTRAST = 5


def check_light(image: Array, *, may_saturate: bool) -> None:
    """`may_saturate` is for models of a camera that delivers black and white alone."""
    rows, columns = image.shape[:2]
    if min(rows, columns) < LEAST_SIDE:
        raise MetrologyError(
            f"the picture has only {columns} x {rows} pixels; a board needs at least {LEAST_SIDE} a side"
        )
    stride = max(rows, columns) // 400 + 1
    bright = brightest(image[::stride, ::stride])
    low, high = np.percentile(bright, [0.2, 99.8])
    if high < 24:
        raise MetrologyError(
            f"the picture is black: its brightest parts reach {high:.0f} of 255; add light, or expose for longer"
        )
    saturated = bright >= 250
    _, _, patches, _ = cv2.connectedComponentsWithStats(np.pad(saturated, 1, constant_values=True).view(np.uint8))
    glare = patches[2:, cv2.CC_STAT_AREA].max(initial=0) / bright.size
    middle = saturated[
        len(bright) // 4 : -(len(bright) // 4) or None, bright.shape[1] // 4 : -(bright.shape[1] // 4) or None
    ]
    if low >= 250 or (not may_saturate and (middle.mean() > 0.6 or glare > 0.05)):
        raise MetrologyError(
            f"the picture is blown out: {saturated.mean():.0%} of it is at full brightness; "
            "expose less, or avoid the glare"
        )
    if high - low < LEAST_CONTRAST:
        raise MetrologyError("the picture is blank: it is of one shade all over; check that the board is in view")


def check_traces(traces: Traces | None, trace_px: float | None) -> Traces:
    """`trace_px` is the width that the user gave, if any."""
    if traces:
        # Where the traces are lost, pads and bundles pass for them, but make a less orderly pattern.
        orderly = traces.uniformity > (0.5 if traces.straight_share > 0.18 else 0.75)
        least = LEAST_TRACE_PX * (1.4 if traces.straight_share < 0.12 else 1 if orderly else 1.25)
        if min(traces.width_px, trace_px or np.inf) < least:
            raise MetrologyError(
                f"the picture is too coarse: its finest pattern is {min(traces.width_px, trace_px or np.inf):.1f} "
                "pixels wide, and traces need about 7 or more; use more pixels, or move closer"
            )
        if traces.edge_px > MOST_BLUR * traces.width_px * (1 if orderly else 0.9):
            raise MetrologyError(
                f"the picture is too blurred: edges are {traces.edge_px:.0f} pixels wide where the finest pattern "
                f"is {traces.width_px:.0f}; focus, or hold the camera still"
            )
    if (
        traces is None
        or traces.straight_share < LEAST_STRAIGHT_SHARE
        or traces.uniformity < LEAST_UNIFORMITY * (1 if traces.straight_share > 0.18 else 1.6)
        or max(traces.step) < LEAST_CONTRAST
    ):
        raise MetrologyError(
            "the picture shows no copper pattern: too few straight tracks stand out from the board; "
            "check that it is of a bare board, sharp, well lit and fine enough"
        )
    return traces
