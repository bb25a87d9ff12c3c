"""Small volumes of known shapes. They are drawn directly, and so share nothing with the CT simulator."""

from functools import cache

import numpy as np
import tifffile
from scipy import ndimage

from metrology_sim import ct

SPACING = (1.0, 0.8, 0.8)


def crucible(levels, *, contrast=20.0, noise=5.0, slices=24, seed=0):
    """A container 60 mm across at x, y = 40, 38. Each of `levels` gives z from x and y about its axis."""
    z, y, x = np.indices((slices, 100, 104)) * np.reshape(SPACING, (3, 1, 1, 1))
    x, y = x - 40, y - 38
    reach = np.hypot(x, y)
    inside, outside = (np.clip((radius - reach) / 0.8 + 0.5, 0, 1) for radius in (30, 35))
    below = sum(np.clip(level(x, y) - z + 0.5, 0, 1) for level in levels)
    values = 600 * outside + inside * (300 + 0.05 * reach**2 + contrast * below)
    blurred = ndimage.gaussian_filter(values, (0, 0.7, 0.7))
    return (blurred + np.random.default_rng(seed).normal(0, noise, values.shape)).astype(np.float32)


def cap(radius=60.0, apex=16.3):
    return lambda x, y: apex - radius * (1 - np.sqrt(np.maximum(1 - (x * x + y * y) / radius**2, 0)))


CAP_HEIGHT = 60 - np.sqrt(60**2 - 30**2)


def solid(distance, shape=(44, 48, 52), noise=3.0):
    """Voxels of 0.5 mm, bright where `distance` of their x, y, z is negative."""
    points = 0.5 * np.moveaxis(np.indices(shape)[::-1], 0, -1)
    values = 100 * np.clip(0.5 - distance(points) / 0.5, 0, 1)
    return ndimage.gaussian_filter(values, 0.7) + np.random.default_rng(0).normal(0, noise, shape)


def save_stack(path, values, spacing=SPACING):
    facts = {"axes": "ZYX", "spacing": spacing[0], "unit": "mm"}
    resolution = 1 / spacing[2], 1 / spacing[1]
    tifffile.imwrite(path, values.astype(np.float32), imagej=True, resolution=resolution, metadata=facts)


@cache
def small_scan():
    return ct.scan(ct.Phantom(center_mm=(2, -1)), ct.Geometry(256, 0.8), np.random.default_rng(3), contrast_to_noise=2)
