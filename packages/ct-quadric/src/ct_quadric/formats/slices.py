"""TIFF stacks and folders of pictures."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import tifffile

from ct_quadric.formats.storage import room_for
from ct_quadric.volume import Spacing, Volume, check_voxels
from metrology_kit import MetrologyError
from metrology_kit.arrays import Array
from metrology_kit.images import SUFFIXES, has_pages, read_image, read_pages
from metrology_kit.inputs import numbering_gap
from metrology_kit.units import nanometres_in


def read_tiff(path: Path) -> Volume:
    with tifffile.TiffFile(path) as tiff:
        series, spacing, count = tiff.series[0], _stated_spacing(tiff), len(tiff.pages)
        check_voxels(path, series.shape)
        whole = len(tiff.series) == 1 and series.ndim == 3 and not series.axes.endswith("S")
        if series.ndim - series.axes.endswith("S") > 3:
            raise MetrologyError(f"{path} has the axes {series.axes}; save one channel and one time as a plain stack")
        if whole and series.dataoffset is not None:
            return Volume(
                np.memmap(path, tiff.byteorder + series.dtype.char, "r", series.dataoffset, series.shape), spacing
            )
        count = series.shape[0] if whole else count
    return Volume(
        _stacked(path, ((f"page {number}", page) for number, page in enumerate(read_pages(path), 1)), count), spacing
    )


def is_slice(path: Path) -> bool:
    """Whether it is a picture of one page. A damaged one counts, so that its volume is refused."""
    return path.suffix.lower() in SUFFIXES and not has_pages(path)


def read_slices(files: Sequence[Path]) -> Volume:
    """They state no spacing between them."""
    if gap := numbering_gap(files):
        raise MetrologyError(f"a slice is missing: {gap}; add it, or move the slices on one side of it away")
    return Volume(_stacked(files[0].parent, ((file.name, read_image(file)) for file in files), len(files)), None)


def _stacked(source: Path, pages: Iterable[tuple[str, Array]], count: int) -> Array:
    values, index = None, 0
    for index, (name, page) in enumerate(pages):
        if page.ndim == 3 and np.ptp(page, axis=2).any():
            raise MetrologyError(f"{name} of {source} is in colour; export the slices as grey values")
        grey = page[..., 0] if page.ndim == 3 else page
        values = room_for(source, (count, *grey.shape), grey.dtype) if values is None else values
        if (grey.shape, grey.dtype) != (values.shape[1:], values.dtype):
            raise MetrologyError(
                f"{name} of {source} is {grey.dtype} of shape {grey.shape}, unlike the first slice; "
                "keep only the slices there"
            )
        values[index] = grey
    if values is None:
        raise MetrologyError(f"{source} holds no slice")
    return values[: index + 1]


def _stated_spacing(tiff: tifffile.TiffFile) -> Spacing | None:
    """From ImageJ's or OME's description. A plain TIFF's resolution is a printer's, and is not believed."""
    if tiff.is_ome:
        pixels = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]  # type: ignore[arg-type]
        pixels = (pixels[0] if isinstance(pixels, list) else pixels)["Pixels"]
        parts = [(pixels.get(f"PhysicalSize{axis}"), pixels.get(f"PhysicalSize{axis}Unit", "um")) for axis in "ZYX"]
    else:
        stated, (across, down) = tiff.imagej_metadata or {}, tiff.pages.first.resolution
        unit = stated.get("unit")
        parts = [
            (stated.get("spacing"), stated.get("zunit", unit)),
            (down and 1 / down, stated.get("yunit", unit)),
            (across and 1 / across, unit),
        ]
    z, y, x = (abs(float(size or 0)) * ((nanometres_in(unit) or 0) / 1e6) for size, unit in parts)
    return (z, y, x) if z and y and x else None
