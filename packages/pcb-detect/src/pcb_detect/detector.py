"""From a picture to its defects."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import ArrayLike

from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Floats, positive
from metrology_kit.models import load_network
from metrology_kit.networks import Network, two_at_once
from metrology_kit.tiles import Tile, tiles
from pcb_detect.boxes import centres
from pcb_detect.detections import Detections
from pcb_detect.golden import Golden, compare, overlaid
from pcb_detect.merging import merge
from pcb_detect.model import ModelFacts, detector_folder
from pcb_detect.pictures import NEUTRAL, as_rgb, levelled
from pcb_detect.screening import check_light, check_traces
from pcb_detect.second_look import looked_again
from pcb_detect.traces import find_traces
from pcb_detect.view import View, working_scale

Picture: TypeAlias = ArrayLike | str | Path

TILE_SIDE, TILE_MARGIN = 1088, 40
LEAST_SCORE = 0.01
SEAM = 6
"""Pixels past its core in which a tile's guesses still count, so that none falls between two tiles."""


class Detector:
    """A model, ready to judge pictures. Get one from `load`."""

    def __init__(self, network: Network, facts: ModelFacts) -> None:
        self.network, self.facts = network, facts

    @classmethod
    def load(cls, model: str | Path | None = None) -> "Detector":
        """`model` is a folder that `pcb-detect train` wrote. None is the shipped model."""
        folder = detector_folder(model)
        return cls(load_network(folder), ModelFacts.load(folder))

    def detect(
        self,
        image: Picture,
        *,
        golden: Picture | Golden | None = None,
        min_score: float | None = None,
        trace_px: float | None = None,
    ) -> Detections:
        """Find the defects on a bare board.

        Args:
            image: A file, or a grey or RGB array of any size and depth.
            golden: A picture of a good board of the same design, or what `prepare_golden` makes of one. Calls that it
                has too are dropped, and differences that fit no class are reported as "difference".
            min_score: From 0 to 1. None is the model's own, chosen on validation data. Nothing below 0.01 is reported.
            trace_px: The traces' typical width in pixels, which sets the working scale. None measures it.

        Raises:
            MetrologyError: If the picture cannot be judged, or the golden board does not align with it.
        """
        min_score = self.facts.min_score if min_score is None else min_score
        if not 0 <= min_score <= 1:
            raise MetrologyError(f"min_score is from 0 to 1, got {min_score}")
        rgb = as_rgb(image)
        view = self._view(rgb, trace_px)
        overlay = None
        if golden is not None:
            overlay = overlaid(view, golden if isinstance(golden, Golden) else self.prepare_golden(golden))
        elif self.facts.paired:
            raise MetrologyError("this model has learnt from pairs, so it needs a golden board; give one")
        seen = overlay.paired() if overlay and self.facts.paired else view
        found = self.search(seen)
        if self.facts.mosaics:
            found = looked_again(found, seen, partial(self._guess, seen), self.facts.classes)
        if overlay:
            found = compare(found, overlay, self.facts.min_score)
        boxes = (found.boxes / view.scale).clip(0, np.tile(rgb.shape[1::-1], 2))
        found = replace(found, boxes=boxes, trace_px=view.traces.width_px, scale=view.scale)
        return found.above(max(min_score, LEAST_SCORE))

    def search(self, view: View) -> Detections:
        """Every call, in the view's own pixels."""
        cuts = tiles(view.shape, side=TILE_SIDE, margin=TILE_MARGIN, multiple=self.facts.stride)
        boxes, scores = map(np.concatenate, zip(*two_at_once(partial(self._in_tile, view), cuts), strict=True))
        return merge(boxes, scores, self.facts.classes)

    def prepare_golden(self, image: Picture) -> Golden:
        """Do once the work that each comparison with this good board needs."""
        try:
            return Golden.of(self._view(as_rgb(image), None))
        except MetrologyError as error:
            raise MetrologyError(f"the golden board: {error}") from error

    def _view(self, image: Array, trace_px: float | None) -> View:
        camera = self.facts.camera
        check_light(image, may_saturate=camera is not None)
        given = None if trace_px is None else positive("trace_px", trace_px)
        found = find_traces(image)
        traces = (found or camera) if camera else check_traces(found, given)
        traces = replace(traces, width_px=given or (camera or traces).width_px)
        scale = working_scale(image.shape, traces.width_px, self.facts.trace_px, fixed=camera is not None)
        return View.of(image, scale, traces)

    def _in_tile(self, view: View, tile: Tile) -> tuple[Floats, Floats]:
        rows, columns = tile.window
        boxes, scores = self._guess(view, view.crop(tile.window))
        boxes += np.array([columns.start, rows.start] * 2)
        low, high = (np.array([getattr(part, end) for part in tile.core[::-1]]) for end in ("start", "stop"))
        kept = ((centres(boxes) > low - SEAM) & (centres(boxes) < high + SEAM)).all(1) & (scores.sum(1) >= LEAST_SCORE)
        return boxes[kept], scores[kept]

    def _guess(self, view: View, seen: Array) -> tuple[Floats, Floats]:
        if self.facts.levelled:
            seen = levelled(seen, view.traces.colour, view.traces.step)
        below, beside = (-side % self.facts.stride for side in seen.shape[:2])
        boxes, scores = self.network(
            cv2.copyMakeBorder(seen, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=[NEUTRAL] * 3)
        )
        return boxes, scores
