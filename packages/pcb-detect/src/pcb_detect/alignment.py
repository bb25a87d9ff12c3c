"""Where each pixel of a board lies in a picture of another board of its design."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.polynomial.polynomial import polyvander, polyvander2d

from metrology_kit.arrays import Array, Floats
from metrology_kit.networks import two_at_once
from pcb_detect.pictures import levelled, resized
from pcb_detect.view import View

Sample = TypeVar("Sample")

LANDMARK_SIDE = 1000
LEAST_MATCHES = 12
DEGREE = 3
"""Of the polynomial that follows lens distortion and a bowed board."""
CELL = 64
FAR_PX = 10


class Landmarks(NamedTuple):
    points: Floats
    """(n, 2) as x, y at the working scale."""
    descriptors: Array | None

    @classmethod
    def of(cls, view: View) -> "Landmarks":
        shrink = min(LANDMARK_SIDE / np.sqrt(view.stored.size / 3), 0.7 * view.zoom, 1)
        grey = _grey(resized(view.stored, shrink), view)
        found, descriptors = cv2.SIFT.create(3000, contrastThreshold=0.02).detectAndCompute(grey, None)
        return cls((np.reshape([each.pt for each in found], (-1, 2)) + 0.5) * (view.zoom / shrink) - 0.5, descriptors)


@dataclass(frozen=True)
class Alignment:
    """From the working pixels of the board to those of the golden one."""

    homography: Floats
    bend: Floats
    """(2, DEGREE + 1, DEGREE + 1): x and y added before the homography."""
    shape: tuple[int, int]
    misalignment: float | None = None

    def places(self, window: tuple[slice, slice]) -> Floats:
        """(row, column, 2) as x, y."""
        rows, columns = (np.arange(side)[part] for part, side in zip(window, self.shape, strict=True))
        down, across = (
            polyvander(2 * at / side - 1, DEGREE) for at, side in zip((rows, columns), self.shape, strict=True)
        )
        x, y = (down @ each.T @ across.T for each in self.bend)
        return np.asarray(
            cv2.perspectiveTransform(cv2.merge([x + columns, y + rows[:, None]]).astype(np.float32), self.homography)
        )

    def warp(self, golden: View, window: tuple[slice, slice]) -> tuple[Array, Array]:
        """The golden board in that window of the board, and where it reaches."""
        places = self.places(window)
        reached = cv2.inRange(places, (1, 1), (golden.shape[1] - 2, golden.shape[0] - 2))
        stored = (places + 0.5) / golden.zoom - 0.5
        return cv2.remap(golden.stored, stored, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE), reached > 0


def alignments(view: View, golden: View, landmarks: Landmarks) -> Iterator[Alignment]:
    """What to try: from matched landmarks, at any shift, turn and size; and, for pictures of one size, as they lie.

    The second serves a fixed camera on a pattern too plain or repetitive to match. Each then follows corners, twice,
    unless that makes it worse: on a plain pattern, the only corners may be defects.
    """
    zoom = golden.scale / view.scale
    as_they_lie = np.diag([zoom, zoom, 1]) if np.allclose(np.multiply(view.shape, zoom), golden.shape, atol=3) else None
    for homography in _matched(Landmarks.of(view), landmarks), as_they_lie:
        if homography is not None:
            rough = Alignment(homography, np.zeros((2, DEGREE + 1, DEGREE + 1)), view.shape)
            refined = _refined(_refined(rough, view, golden), view, golden)
            yield min(refined, rough, key=lambda each: _misfit(each, view, golden))


def _matched(own: Landmarks, other: Landmarks) -> Floats | None:
    if min(len(own.points), len(other.points)) < LEAST_MATCHES:
        return None
    pairs = cv2.BFMatcher().knnMatch(own.descriptors, other.descriptors, 2)
    clear = [(best.queryIdx, best.trainIdx) for best, second in pairs if best.distance < 0.85 * second.distance]
    if len(clear) < LEAST_MATCHES:
        return None
    here, there = np.transpose(clear)
    homography, inliers = cv2.findHomography(
        own.points[here], other.points[there], cv2.USAC_MAGSAC, 4.0, maxIters=10000
    )
    if homography is None or len(set(there[inliers.ravel() > 0])) < LEAST_MATCHES:
        return None
    return np.asarray(homography) if np.linalg.det(homography[:2, :2]) > 0 else None


def _refined(alignment: Alignment, view: View, golden: View) -> Alignment:
    found = two_at_once(partial(_shifts, alignment, view, golden), sample_windows(view.shape))
    points, shifts = (np.concatenate(each) for each in zip(*found, strict=True))
    if len(points) < LEAST_MATCHES:
        return alignment
    x, y = (2 * points / view.shape[::-1] - 1).T
    design = polyvander2d(x, y, (DEGREE, DEGREE))
    order = np.add.outer(*[np.arange(DEGREE + 1)] * 2).ravel()
    # The ridge keeps the polynomial quiet where the board has no corners.
    ridge, weight = (np.diag(np.where(order > DEGREE, 1e6, np.where(order > 1, 0.05, 1e-4))), np.ones(len(points)))
    for _ in range(6):
        bend = np.linalg.solve(design.T * weight @ design + ridge, design.T * weight @ shifts)
        left = np.linalg.norm(shifts - design @ bend, axis=1)
        weight = 1 / (1 + (left / max(2 * np.median(left), 0.1)) ** 2) ** 2
    total = alignment.bend + bend.T.reshape(alignment.bend.shape)
    return Alignment(alignment.homography, total, alignment.shape, float(np.median(left)))


def _misfit(alignment: Alignment, view: View, golden: View) -> float:
    """One less the correlation of the two pictures, and more for a far bend, which can match anything a little."""
    pairs = []
    for window in a_few(sample_windows(view.shape)):
        warped, reached = alignment.warp(golden, window)
        pairs.append(
            np.array([_grey(view.crop(window), view), _grey(warped, golden)])[:, ::2, ::2][:, reached[::2, ::2]]
        )
    both = np.hstack(pairs)
    if not (both.size and np.ptp(both, axis=1).all()):
        return np.inf
    return float((1 - np.corrcoef(both)[0, 1]) * max(np.abs(alignment.bend).max() / FAR_PX, 1))


def sample_windows(shape: tuple[int, int]) -> list[tuple[slice, slice]]:
    """Up to 5 x 5 windows, spread from edge to edge."""
    side = 4 * CELL
    starts = (np.linspace(0, max(length - side, 0), min(-(-length // side), 5)).astype(int) for length in shape)
    tops, lefts = starts
    return [np.s_[top : top + side, left : left + side] for top in tops for left in lefts]


def a_few(samples: Sequence[Sample]) -> Sequence[Sample]:
    return samples[:: len(samples) // 10 + 1]


def _shifts(alignment: Alignment, view: View, golden: View, window: tuple[slice, slice]) -> tuple[Floats, Floats]:
    warped, reached = alignment.warp(golden, window)
    own, other = (cv2.GaussianBlur(_grey(*each), (0, 0), 1.2) for each in ((view.crop(window), view), (warped, golden)))
    inside = cv2.erode(reached.view(np.uint8), np.ones((25, 25), np.uint8), borderValue=0)
    strength = cv2.cornerMinEigenVal(own, 9)
    corners = cv2.goodFeaturesToTrack(own, 30, 0.05, CELL / 4, mask=inside & (strength > 2e-4), blockSize=9)
    if corners is None:
        return np.zeros((0, 2)), np.zeros((0, 2))
    # Band-passed pictures, since the tracker takes any change of brightness for motion.
    own, other = (cv2.addWeighted(each, 1, cv2.blur(each, (21, 21)), -1, 128) for each in (own, other))
    moved, followed, _ = cv2.calcOpticalFlowPyrLK(own, other, corners, None, winSize=(25, 25), maxLevel=1)
    kept = followed.ravel() > 0
    return corners[kept, 0] + (window[1].start, window[0].start), (moved - corners)[kept, 0]


def _grey(image: Array, view: View) -> Array:
    return np.ascontiguousarray(levelled(image, view.traces.colour, view.traces.step)[..., 0])
