"""Camera frames and masks from image files."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Mask, check_size
from metrology_kit.images import SUFFIXES, read_image, read_pages
from metrology_kit.inputs import expand, files_in


def read_frames(source: str | Path | Iterable[str | Path]) -> Array:
    """A (frame, row, column) stack at full depth, from a folder, a glob, a multi-page file or a list of files.

    Folders and globs are taken in natural order. Colour frames give the one channel that holds the best fringes.
    """
    paths = expand([source]) if isinstance(source, str | Path) else [Path(each) for each in source]
    frames: list[Array] = []
    files = [file for path in paths for file in (files_in(path, SUFFIXES) if path.is_dir() else [path])]
    for file in files:
        for page in read_pages(file):
            check_size(file, page.shape[0], page.shape[1], len(frames) + 1)
            if frames and (page.shape[:2], page.dtype) != (frames[0].shape[:2], frames[0].dtype):
                raise MetrologyError(
                    f"mixed frame {'sizes' if page.dtype == frames[0].dtype else 'sizes or depths'}: "
                    f"{files[0].name} is "
                    f"{_size(frames[0])}, but {file.name} is {_size(page)}; "
                    "keep only one measurement's frames together"
                )
            frames.append(page)
    if not frames:
        raise MetrologyError(f"{source} holds no frames; those end in {', '.join(SUFFIXES)}")
    channel = best_channel([frame for frame in frames if frame.ndim == 3])
    return np.stack([frame if frame.ndim == 2 else frame[..., channel] for frame in frames])


def _size(frame: Array) -> str:
    return f"{frame.shape[1]} x {frame.shape[0]} {frame.dtype}"


def best_channel(frames: list[Array]) -> int:
    """A laser lights one channel, or saturates one and leaks into the next. Mixing them would hide the clipping."""
    if not frames:
        return 0
    levels = np.nan_to_num(np.stack([frame[::5, ::7] for frame in frames[:16]]).astype(np.float32))
    contrast = levels.std(0).mean((0, 1)) if len(levels) > 1 else levels.std((0, 1, 2))
    saturated = (levels == levels.max()).any(0).mean((0, 1))
    return int(np.argmax(contrast / (1 + (saturated / 0.02) ** 2)))


def read_mask(path: Path) -> Mask:
    """The bright part of a picture, or the non-zero part of an array."""
    picture = np.nan_to_num(read_image(path).astype(np.float32))
    level = picture if picture.ndim == 2 else picture.max(2)
    return np.asarray(level > level.max() / 2)
