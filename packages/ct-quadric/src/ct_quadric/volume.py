"""A volume and its voxel size."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Floats, positive

Spacing: TypeAlias = tuple[float, float, float]

MOST_VOXELS = 2**37


@dataclass(frozen=True)
class Volume:
    values: Array
    """(z, y, x), perhaps mapped from a file."""
    spacing_mm: Spacing | None
    """(z, y, x). None if the file states none."""

    @property
    def pitch(self) -> Floats:
        """The spacing as x, y, z, like points."""
        return np.array((self.spacing_mm or ())[::-1])

    @property
    def size(self) -> Array:
        """The number of voxels along x, y, z."""
        return np.array(self.values.shape[::-1])

    def at(self, points: Floats) -> tuple[Floats, Floats]:
        """The voxels nearest to (..., 3) points: their values, NaN beyond the volume, and their centres."""
        index = np.rint(points / self.pitch).astype(np.int64)
        held = np.clip(index, 0, self.size - 1)
        values = self.read(held)
        return np.where((index == held).all(-1) & np.isfinite(values), values, np.nan), index * self.pitch

    def read(self, index: Array) -> Floats:
        """The values at (..., 3) voxel indices x, y, z, all within the volume."""
        return np.asarray(self.values[index[..., 2], index[..., 1], index[..., 0]], np.float64)


def as_volume(values: ArrayLike, spacing_mm: ArrayLike | None) -> Volume:
    """Checked, and not copied. One slice may come as (y, x)."""
    array = np.asanyarray(values)
    if np.ma.is_masked(array):
        array = np.ma.filled(array.astype(np.float32), np.nan)
    array = np.asarray(array[None] if array.ndim == 2 else array)
    if array.ndim != 3 or array.dtype.kind not in "buif" or min(array.shape[1:]) < 8 or not len(array):
        raise MetrologyError(
            f"a volume is real (z, y, x), with slices of 8 voxels a side or more; "
            f"got {array.dtype} of shape {array.shape}"
        )
    return Volume(array, checked_spacing(spacing_mm))


def checked_spacing(spacing_mm: ArrayLike | None) -> Spacing:
    if spacing_mm is None:
        raise MetrologyError("the voxel size is never assumed; give spacing_mm as z, y, x, or one number for cubes")
    sizes = np.ravel(spacing_mm).tolist()
    if len(sizes) not in (1, 3):
        raise MetrologyError(f"spacing_mm is z, y, x, or one number for cubes; got {len(sizes)} numbers")
    z, y, x = (positive("spacing_mm", size) for size in sizes * (3 // len(sizes)))
    return z, y, x


def check_voxels(name: object, shape: tuple[int, ...]) -> None:
    """Refuse a size past the limit, before anything is allocated for it."""
    if min(shape) < 1 or np.prod(shape, dtype=float) > MOST_VOXELS:
        raise MetrologyError(f"{name} has {shape} voxels, which is none or past the limit of {MOST_VOXELS:,}")


def relative(uncertainty: float | None) -> float | None:
    if uncertainty is not None and not 0 <= uncertainty < 0.2:
        raise MetrologyError(f"spacing_uncertainty is a share of the voxel size, such as 0.0005; got {uncertainty}")
    return uncertainty
