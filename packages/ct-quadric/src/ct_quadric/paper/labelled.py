"""Scans with a known segmentation, to train and score the U-Net: the user's, or simulated ones."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from ct_quadric.formats import SUFFIXES, read_volume
from ct_quadric.interface.container import find_container
from ct_quadric.paper.segmenting import Levelled, levelled
from ct_quadric.volume import as_volume
from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Mask
from metrology_kit.inputs import files_in


def labelled_scans(data: Path | None, count: int, seed: int) -> Iterator[tuple[Levelled, Mask]]:
    """Files of one name in `data`/scans and `data`/masks, or else `count` simulated scans."""
    if data is None:
        yield from (_simulated(np.random.default_rng([seed, index])) for index in range(count))
        return
    if not ((data / "scans").is_dir() and (data / "masks").is_dir()):
        raise MetrologyError(f"{data} must hold the folders scans and masks, with a volume of each name")
    scans, masks = ({path.stem: path for path in files_in(data / part, SUFFIXES)} for part in ("scans", "masks"))
    if not scans or scans.keys() != masks.keys():
        lone = ", ".join(sorted(scans.keys() ^ masks.keys())) or "any volume"
        raise MetrologyError(f"{data} lacks a scan or a mask for {lone}")
    for name, path in scans.items():
        scan, mask = read_volume(path), read_volume(masks[name]).values
        try:
            yield labelled(scan.values, scan.spacing_mm or 1, mask != 0)
        except MetrologyError as error:
            raise MetrologyError(f"{path}: {error}") from error


def labelled(values: Array, spacing_mm: float | tuple[float, ...], mask: Mask) -> tuple[Levelled, Mask]:
    """`mask` may mark either material."""
    if mask.shape != values.shape:
        raise MetrologyError(f"the scan has shape {values.shape}, but its mask has {mask.shape}")
    volume = as_volume(values, spacing_mm)
    slices = levelled(volume, find_container(volume))
    mask = mask[:, *slices.window]
    return slices, mask if mask[0].sum() >= mask[-1].sum() else slices.inside & ~mask


def mean_iou(found: Iterable[Mask], truth: Mask, inside: Mask) -> float:
    """Of the two materials, over the container's content in all slices."""
    pairs = zip(found, truth, strict=True)
    table = sum(np.bincount(2 * ours[inside] + true[inside], minlength=4) for ours, true in pairs)
    neither, missed, added, both = np.asarray(table)
    return float(neither / (neither + missed + added) + both / (both + missed + added)) / 2


def _simulated(rng: np.random.Generator) -> tuple[Levelled, Mask]:
    from metrology_sim import ct

    pixels = int(rng.choice([256, 384, 512, 768, 1200], p=[0.2, 0.25, 0.25, 0.2, 0.1]))
    geometry = ct.Geometry(pixels, 200 / pixels, slices=8, spacing_mm=19 / 7)
    phantom = ct.random_phantom(rng, bulge=int(rng.choice([-1, 1])), most_tilt_deg=1, melt_density=(0.9, 1.1))
    scan = ct.scan(phantom, geometry, rng, contrast_to_noise=2 ** rng.uniform(-2.3, 2.5))
    return labelled(scan.values, scan.spacing_mm, scan.crystal())
