"""Telling the two materials apart in each slice, by the U-Net or by region growing.

The published network knew one phantom's grey values. To serve any scan, the slices are levelled first.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from ct_quadric.interface.columns import no_interface
from ct_quadric.interface.container import Container
from ct_quadric.volume import Volume
from metrology_kit.arrays import Floats, Mask
from metrology_kit.models import Shelf
from metrology_kit.tiles import tiles

SHELF = Shelf("ct-quadric", ("unet",), Path(__file__).parents[1] / "shipped")
STEP_LEVELS = 6
"""For region growing, the step across the interface is this many grey levels."""


@dataclass(frozen=True)
class Levelled:
    """The container's content, with the first slice's material at +1, and the last one's and all outside at -1."""

    volume: Volume
    container: Container
    window: tuple[slice, slice]
    inside: Mask
    middle: Floats
    """Halfway between the two materials, at each radius."""
    contrast: float

    def __iter__(self) -> Iterator[Floats]:
        for picture in self.volume.values:
            level = np.nan_to_num((picture[self.window] - self.middle) * (2 / self.contrast))
            yield np.where(self.inside, level.clip(-30, 30), -1).astype(np.float32)


def levelled(volume: Volume, container: Container) -> Levelled:
    """The first and the last slice must lie on either side of the interface."""
    pitch, reach = volume.pitch[:2], container.radius + 8 * volume.pitch[:2]
    low = np.maximum((container.center - reach) / pitch, 0).astype(int)
    high = np.minimum((container.center + reach) / pitch + 1, volume.size[:2]).astype(int)
    window = slice(low[1], high[1]), slice(low[0], high[0])
    y, x = np.ogrid[window]
    radii = np.hypot(x * pitch[0] - container.center[0], y * pitch[1] - container.center[1])
    rings, inside = (radii / pitch.max() * 2).astype(int), radii < container.radius
    first, last = (np.nan_to_num(volume.values[end][window].astype(np.float32)) for end in (0, -1))
    steps = (first - last)[inside]
    if not abs(steps.mean()) > 10 * steps.std() / len(steps) ** 0.5:
        raise no_interface("the first and the last slice are alike")
    counts, sums = (np.bincount(rings.ravel(), each) for each in (None, (first + last).ravel() / 2))
    # Only the wall's blur is sharp. Further in, neighbouring rings share their few voxels.
    smooth = ndimage.gaussian_filter1d(sums, 4) / ndimage.gaussian_filter1d(counts * 1.0, 4)
    middle = np.where(radii < container.radius - 10 * pitch.max(), smooth[rings], (sums / counts.clip(1))[rings])
    return Levelled(volume, container, window, inside, middle.astype(np.float32), float(steps.mean()))


def segment(slices: Levelled, model: str | Path = "unet") -> Iterator[Mask]:
    """Where each slice holds the first one's material."""
    network = SHELF.load(model).network
    for picture in slices:
        mask = np.empty(picture.shape, bool)
        for tile in tiles(picture.shape, side=1024, margin=48, multiple=16):
            part = picture[tile.window]
            padded = np.pad(part, [(0, -side % 16) for side in part.shape], constant_values=-1)
            mask[tile.core] = network(padded[None, None])[0][0, 0][tile.own] > 0
        yield mask & slices.inside


def grow_regions(slices: Levelled, threshold: int) -> Iterator[Mask]:
    """The paper's baseline: from a seed, take in neighbours within `threshold` grey levels of the material."""
    for picture in slices:
        smooth = cv2.GaussianBlur(picture, (0, 0), 2)
        within = np.abs(np.rint((smooth - 1) * STEP_LEVELS / 2)) <= threshold
        regions = cv2.connectedComponents((within & slices.inside).view(np.uint8), connectivity=4)[1]
        broad = cv2.blur(picture, (15, 15))
        seed = regions.flat[broad.argmax()] if broad.max() > 0 else 0
        yield (regions == seed) & (seed > 0)
