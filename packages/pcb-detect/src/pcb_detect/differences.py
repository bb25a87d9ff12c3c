"""Where a board differs from an aligned golden one, once light, colour and sharpness are made alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from metrology_kit.arrays import Array, Floats, Mask
from pcb_detect.pictures import brightest
from pcb_detect.traces import Traces

TRACE_PX = 7
"""At the working scale, roughly."""
BLURS = np.array([-1.6, -1.2, -0.9, -0.6, 0, 0.6, 0.9, 1.2, 1.6])
"""Pixels of blur that may be added to the golden board or, if negative, to the other."""
SMOOTHING = 0.8
SATURATED = 248


@dataclass(frozen=True)
class Likeness:
    """What makes the golden picture look like the other."""

    colours: Floats
    """(3, 4), for `cv2.transform`."""
    blur: float

    @classmethod
    def of(cls, pairs: Sequence[tuple[Array, Array, Mask]]) -> "Likeness":
        """From windows of the board and the golden one, with where the latter reaches."""
        own, other = (
            np.concatenate([_blurred(pair[side], 2.5)[2::5, 2::5][pair[2][2::5, 2::5]] for pair in pairs])
            for side in (0, 1)
        )
        design = np.column_stack([other, np.ones(len(other))]).astype(np.float64)
        unclipped = (np.maximum(own, other).max(1) < 0.85 * SATURATED) + 1e-3
        weight = unclipped
        for _ in range(4):
            colours = np.linalg.solve(design.T * weight @ design + 1e-3 * np.eye(4), design.T * weight @ own)
            left = np.abs(own - design @ colours).max(1)
            weight = unclipped / (1 + (left / (3 * np.median(left) + 1)) ** 2)
        busy = [np.abs(cv2.Laplacian(_blurred(own, 2), -1))[reached].sum() for own, _, reached in pairs]
        busiest = [pairs[index] for index in np.argsort(busy)[-2:]]

        def misfit(blur: float) -> float:
            alike = (cls(colours.T, blur).apply(*pair[:2]) for pair in busiest)
            return sum(
                float(np.abs(a - b)[pair[2]].clip(0, 20).sum()) for (a, b), pair in zip(alike, busiest, strict=True)
            )

        return cls(colours.T, min(BLURS, key=misfit))

    def apply(self, board: Array, golden: Array) -> tuple[Floats, Floats]:
        expected = cv2.transform(golden.astype(np.float32), self.colours)
        # Uneven light: the median ratio over a wide area, which no defect moves.
        own, other = (
            cv2.resize(each, None, fx=1 / 16, fy=1 / 16, interpolation=cv2.INTER_AREA).clip(0, 255).sum(2, np.float32)
            + 10
            for each in (board, expected)
        )
        gain = cv2.resize(cv2.blur(cv2.medianBlur(own / other, 5), (3, 3)), board.shape[1::-1])
        expected = (expected * gain[..., None]).clip(0, 255)
        # Where the golden picture is saturated, anything brighter agrees with it.
        saturated = cv2.dilate(golden, np.ones((3, 3), np.uint8)) >= SATURATED
        np.maximum(expected, board, out=expected, where=saturated)
        return _blurred(board, np.hypot(SMOOTHING, min(self.blur, 0))), _blurred(
            expected, np.hypot(SMOOTHING, max(self.blur, 0))
        )


def difference(own: Floats, other: Floats, traces: Traces, slack_px: float) -> Floats:
    """How far each pixel lies from the golden one, where 1 is from gap to track. An edge may stray by `slack_px`."""
    contrast = _contrast(traces)
    lowest, highest = (_spread(other, limit, slack_px) for limit in (cv2.erode, cv2.dilate))
    excess = brightest(cv2.max(own - highest, lowest - own)).clip(0)
    # Bright parts vary in proportion to their brightness.
    track = max(traces.colour) + contrast / 2
    return np.asarray(excess / (contrast + 0.8 * (brightest(cv2.min(own, highest)) - track).clip(0)))


def on_metal(own: Floats, other: Floats, traces: Traces) -> Mask:
    """Where neither shows the mask. Metal, silkscreen and the table are bright in the channel where it is dark."""
    channel = int(np.argmin(traces.colour))
    floor = traces.colour[channel] + abs(traces.step[channel]) / 2 + _contrast(traces) / 2
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(0.8 * TRACE_PX) + 1,) * 2)
    metal = [
        cv2.morphologyEx((each[..., channel] > floor).view(np.uint8), cv2.MORPH_CLOSE, disc) for each in (own, other)
    ]
    return np.asarray(cv2.dilate(metal[0] & metal[1], np.ones((7, 7), np.uint8)) > 0)


def _contrast(traces: Traces) -> float:
    return max(float(np.abs(traces.step).max()), 1.0)


def _spread(image: Floats, limit: Callable[..., Array], pixels: float) -> Floats:
    near = np.ones((3, 3), np.uint8)
    whole = limit(image, near, iterations=int(pixels)) if pixels >= 1 else image
    return np.asarray(whole + pixels % 1 * (limit(whole, near) - whole))


def _blurred(image: Array, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(image.astype(np.float32), (0, 0), sigma))
