"""Where an edge lies, below the voxel size, in small patches along a surface that is roughly right.

Each patch's voxels are set against their own distances from the surface, with no interpolation. One profile is fitted
to all patches: a blurred step, with a slope on either side for cupping. It then slides along each patch.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, optimize, special
from scipy.spatial import KDTree

from ct_quadric.points.surfaces import Surface
from ct_quadric.volume import Volume
from metrology_kit.arrays import Floats, Mask

BIN = 1 / 8
"""Of a voxel, as are all distances across the edge."""
CUPPED = 15
"""Only a feature this many times as large as the profile gets slopes. A small one has too little cupping to tell."""
SIDE = 7
"""A patch samples at most this many places each way."""


@dataclass(frozen=True)
class Profile:
    blur: float = 1.0
    slopes: tuple[float, float] = (0.0, 0.0)
    """Inside and outside, for a step of 1."""
    contrast: float = 0.0

    @property
    def reach(self) -> float:
        return 2.5 * self.blur + 2.5

    def __call__(self, across: Floats) -> Floats:
        return np.asarray(np.array([1, *self.slopes]) @ np.moveaxis(_parts(across, self.blur), 0, -2))


@dataclass(frozen=True)
class Edges:
    points: Floats
    sound: Mask
    """Whether the patch shows the common edge."""
    profile: Profile


def patches_near(volume: Volume, surface: Surface, known: Floats, cell: float) -> Floats:
    """Points on the surface about `cell` apart, up to two cells from the `known` ones."""
    cells = np.rint(known / cell).astype(int)
    corner = cells.min(0) - 2
    taken = np.zeros(cells.max(0) - corner + 3, bool)
    taken[*(cells - corner).T] = True
    centres = (np.argwhere(ndimage.maximum_filter(taken, 5)) + corner) * cell
    feet, normals = surface.project(centres)
    # The surface passes one cell of each row along its normal's main axis.
    feet = feet[np.linalg.norm(feet - centres, axis=1) <= cell / 2 * np.abs(normals).max(1)]
    inside = (np.abs(feet / volume.pitch - (volume.size - 1) / 2) <= volume.size / 2 + 0.3 * cell / volume.pitch).all(1)
    return np.asarray(feet[inside & (KDTree(known).query(feet)[0] <= 2.2 * cell)])


def locate(volume: Volume, surface: Surface, centres: Floats, cell: float, profile: Profile) -> Edges:
    """The edge's place in each patch that has enough voxels on both sides."""
    patch, places, values, across = _gather(volume, surface, centres, cell, profile.reach)
    bins = np.arange(-np.ceil(profile.reach / BIN), np.ceil(profile.reach / BIN) + 1) * BIN
    index = patch * len(bins) + np.rint((across - bins[0]) / BIN).astype(int)
    counts, sums = (
        np.bincount(index, each, len(centres) * len(bins)).reshape(-1, len(bins)) for each in (None, values)
    )
    kept = np.minimum(counts[:, bins < -1].sum(1), counts[:, bins > 1].sum(1)) >= 4
    if not kept.any():
        return Edges(centres[:0], kept[:0], profile)
    middles = np.column_stack([np.bincount(patch, places[:, axis], len(centres)) for axis in range(3)])[kept]
    counts, sums = counts[kept], sums[kept]
    sums = sums - counts * (sums.sum(1) / counts.sum(1))[:, None]
    shifts, contrasts = _slide(counts, sums, bins, profile)
    typical = profile.contrast or float(np.median(contrasts))
    sound = (contrasts * typical > 0.5 * typical**2) & (np.abs(shifts) < profile.reach - 1.5 * profile.blur - 0.6)
    if sound.any():
        cupped = bool((np.ptp(centres, axis=0) / volume.pitch).max() > CUPPED * profile.reach)
        aligned, contrast = bins - np.median(shifts[sound]), float(np.median(contrasts[sound]))
        profile = _common(counts[sound], sums[sound], aligned, contrast, cupped)
        shifts = _slide(counts, sums, bins, profile)[0]
    feet, normals = surface.project(middles / counts.sum(1)[:, None])
    # Blur draws a curved edge towards its centre.
    steps = profile.blur * np.diag(volume.pitch)
    drawn = sum(surface.distances(feet + step) for step in (*steps, *-steps)) / 2
    return Edges(feet + normals * (shifts * _depth(volume, normals) + drawn)[:, None], sound, profile)


def _depth(volume: Volume, normals: Floats) -> Floats:
    """A voxel's size along each normal."""
    return np.asarray(np.linalg.norm(normals * volume.pitch, axis=-1))


def _gather(volume: Volume, surface: Surface, centres: Floats, cell: float, reach: float) -> tuple[Floats, ...]:
    """For each voxel near a patch, once: its patch, its centre, its value and its distance across the edge."""
    normals = surface.project(centres)[1]
    first = np.cross(normals, np.eye(3)[np.abs(normals * [1, 1, 0.999]).argmin(1)])
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    count = int(min(np.ceil(cell / volume.pitch.min()), SIDE))
    aside = ((np.arange(count) + 0.5) / count - 0.5) * cell
    if volume.size[2] == 1:  # all the places go along the edge
        first, aside = (
            np.cross(normals, [0, 0, 1]),
            np.linspace(-0.5, 0.5, min(int(cell / volume.pitch.min()) + 2, SIDE**2)) * cell,
        )
        spread = centres + aside[:, None, None] * first
    else:
        spread = centres + aside[:, None, None, None] * first + aside[:, None, None] * np.cross(normals, first)
    size = (volume.size - 1) * volume.pitch
    feet, normals = surface.project(spread.reshape(-1, 3).clip(0, size))
    line = np.arange(-reach, reach + 0.5, 0.8)[:, None] * (normals.T * _depth(volume, normals))[:, None]
    index = np.rint((feet.T[:, None] + line).reshape(3, -1) / volume.pitch[:, None]).astype(np.int64)
    inside = np.flatnonzero(((index >= 0) & (index < volume.size[:, None])).all(0))
    # Sorting one number for both is far quicker than `unique`.
    voxels = np.ravel_multi_index(tuple(index[::-1]), volume.values.shape, mode="clip")[inside]
    voxels, samples = np.divmod(np.sort(voxels * index.shape[1] + inside), index.shape[1])
    samples = samples[np.diff(voxels, prepend=-1) > 0]
    known = np.isfinite(values := volume.read(index[:, samples].T))
    samples, values = samples[known], values[known]
    patch, places = samples % len(centres), index[:, samples].T * volume.pitch
    nearest, normals = surface.project(places)
    across = ((places - nearest) * normals).sum(1) / _depth(volume, normals)
    return tuple(each[np.abs(across) <= reach] for each in (patch, places, values, across))


def _parts(across: Floats, blur: float) -> Floats:
    """A blurred step, and blurred ramps on either side of it."""
    step = special.ndtr(across / blur)
    outer = across * step + blur * np.exp(-((across / blur) ** 2) / 2) / np.sqrt(2 * np.pi)
    return np.array([step, across - outer, outer])


def _slide(counts: Floats, sums: Floats, bins: Floats, profile: Profile) -> tuple[Floats, Floats]:
    """Each patch's best shift of the profile, and its contrast there. `sums` are about the patch's mean."""
    tried = bins[np.abs(bins) <= profile.reach - profile.blur]
    shapes = profile(bins - tried[:, None]).T
    scatter = counts @ shapes**2 - (counts @ shapes) ** 2 / counts.sum(1, keepdims=True) + 1e-9
    match = sums @ shapes / np.sqrt(scatter)
    gain = match * np.sign(profile.contrast) if profile.contrast else np.abs(match)
    best, rows = gain.argmax(1).clip(1, len(tried) - 2), np.arange(len(gain))
    before, peak, after = (gain[rows, best + step] for step in (-1, 0, 1))
    finer = ((before - after) / np.minimum(2 * (before - 2 * peak + after), -1e-300)).clip(-1, 1)
    return tried[best] + BIN * finer, match[rows, best] / np.sqrt(scatter[rows, best])


def _common(counts: Floats, sums: Floats, across: Floats, contrast: float, cupped: bool) -> Profile:
    """Of patches that are each about their own mean. Aligning them one by one would fit their noise."""
    some = slice(None, None, len(counts) // 150 + 1)
    counts, sums = counts[some], sums[some]
    root = np.sqrt(counts)
    target = (sums / np.maximum(root, 1)).ravel()

    def fit(blur: float) -> tuple[float, Floats]:
        parts = _parts(across, blur) * np.array([[1], [cupped], [cupped]])
        parts = np.concatenate([parts, [np.exp(-((across / blur) ** 2) / 2)]])[:, None]  # lets the whole profile shift
        design = ((parts - (parts * counts).sum(2, keepdims=True) / counts.sum(1, keepdims=True)) * root).reshape(4, -1)
        sizes = np.linalg.lstsq(design @ design.T, design @ target)[0]
        return float(-sizes @ (design @ target)), sizes

    bounds = 0.25, min(float(np.ptp(across)) / 5, 6.0)
    blur = float(
        optimize.minimize_scalar(lambda blur: fit(blur)[0], bounds=bounds, method="bounded", options={"xatol": 0.02}).x
    )
    step, inner, outer, _ = fit(blur)[1]
    slopes = np.clip([inner / step, outer / step], -0.1, 0.1) if step * contrast > 0 else np.zeros(2)
    return Profile(blur, (slopes[0], slopes[1]), contrast)
