"""A polychromatic 450 kV scan. Beam hardening follows from the materials' attenuation at each energy."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
import xraydb
from numpy.random import Generator

from metrology_kit.arrays import Floats, Mask
from metrology_kit.compiled import inlined, kernel
from metrology_sim.ct.fbp import Geometry, reconstruct
from metrology_sim.ct.phantom import Phantom

PEAK_KEV = 450.0
ENERGIES_KEV = np.linspace(80, 430, 11)
FILTERS = (("Fe", 7.87), 2.3), (("Cu", 8.96), 1.0)
"""Each with its thickness in mm."""
LAYERS = 12
"""Of a slice's thickness."""
APERTURE = (np.arange(8) - 3.5) / 8
"""Rays across one detector cell."""
READ_NOISE = 0.3
"""Gaussian, against the photon noise of the darkest ray."""


@dataclass(frozen=True)
class Scan:
    values: Floats
    """(z, y, x) attenuation per mm."""
    spacing_mm: tuple[float, float, float]
    phantom: Phantom
    geometry: Geometry

    def crystal(self) -> Mask:
        """Which voxels have their centre in the crystal."""
        x, y = np.meshgrid(self.geometry.places, self.geometry.places)
        inside = np.hypot(x - self.phantom.center_mm[0], y - self.phantom.center_mm[1]) < self.phantom.diameter_mm / 2
        level = np.full(inside.shape, -np.inf)
        level[inside] = self.phantom.level_mm(x[inside], y[inside])
        return np.asarray(level > self.geometry.spacing_mm * np.arange(self.geometry.slices)[:, None, None])


def scan(phantom: Phantom, geometry: Geometry, rng: Generator, *, contrast_to_noise: float = 1.0) -> Scan:
    """The dose is set so that the step across the interface is that many noise deviations of one voxel."""
    passed, step = _transmission(phantom, geometry)
    sinogram = np.empty_like(passed)
    photons = _dose(passed.mean(0), step, phantom, geometry) * contrast_to_noise**2
    for index, share in enumerate(passed):
        if np.isfinite(photons):
            read = rng.normal(0, READ_NOISE * np.sqrt(photons * share.min()), share.shape)
            share = np.maximum(rng.poisson(photons * share.astype(np.float64)) + read, 1) / photons
        sinogram[index] = -np.log(share)
    spacing = geometry.spacing_mm, geometry.pixel_mm, geometry.pixel_mm
    return Scan(reconstruct(sinogram, geometry), spacing, phantom, geometry)


@cache
def _attenuation(material: tuple[str, float]) -> Floats:
    """Per mm, at each energy."""
    return np.asarray(xraydb.material_mu(material[0], 1000 * ENERGIES_KEV, material[1]) / 10)


def _spectrum() -> Floats:
    """Kramers' law behind the filters, as a detector that sums energy sees it."""
    share = (PEAK_KEV - ENERGIES_KEV) * np.exp(-sum(_attenuation(material) * depth for material, depth in FILTERS))
    return np.asarray(share / share.sum())


@lru_cache(maxsize=1)
def _transmission(phantom: Phantom, geometry: Geometry) -> tuple[Floats, Floats]:
    """(slice, view, detector), and the sinogram's rise if all the melt were crystal."""
    crystal, radii = (
        _attenuation(phantom.crystal),
        np.cumsum([phantom.diameter_mm / 2, phantom.wall_mm, phantom.shell_mm]),
    )
    rings = np.stack([phantom.melt_density * crystal, _attenuation(phantom.wall), _attenuation(phantom.shell)])
    depths = geometry.thickness_mm * ((np.arange(LAYERS) + 0.5) / LAYERS - 0.5)
    levels = geometry.spacing_mm * np.arange(geometry.slices)[:, None] + depths
    passed, extremes = np.empty((geometry.slices, geometry.views, geometry.pixels), np.float32), []
    for view, angle in enumerate(geometry.angles):
        toward, along = np.array([np.cos(angle), np.sin(angle)]), np.array([-np.sin(angle), np.cos(angle)])
        source = geometry.source_mm * toward
        headings = (geometry.places[:, None] + geometry.pixel_mm * APERTURE)[..., None] * along - source
        headings /= np.linalg.norm(headings, axis=2, keepdims=True)
        miss = headings @ ((phantom.center_mm - source)[::-1] * [1, -1])
        half = np.sqrt(np.maximum(radii**2 - miss[..., None] ** 2, 0)).mean(1)
        light = _spectrum() * np.exp(-2 * np.diff(half, prepend=0) @ rings)
        heading = np.ascontiguousarray(headings.mean(1))
        nearest = source + heading * (heading @ (phantom.center_mm - source))[:, None]
        passed[:, view] = _through(
            light, crystal - rings[0], phantom.quadric, nearest, heading, half[:, 0].copy(), levels
        )
        extremes.append(np.log(light.sum(1) / (light * np.exp(-2 * half[:, :1] * (crystal - rings[0]))).sum(1)))
    return passed, np.array(extremes)


def _dose(passed: Floats, step: Floats, phantom: Phantom, geometry: Geometry) -> float:
    """Photons a ray for a contrast-to-noise of 1, in the middle half of the container."""
    places = geometry.places[np.abs(geometry.places) < phantom.diameter_mm / 4 + np.abs(phantom.center_mm).max()]
    x, y = (np.abs(places - middle) < phantom.diameter_mm / 4 for middle in phantom.center_mm)
    deviation = np.sqrt(passed + READ_NOISE**2 * passed.min()) / passed
    both = np.stack([step, np.random.default_rng(0).normal(0, deviation)])
    contrast, noise = reconstruct(both, geometry, places)[:, y][..., x]
    return float(noise.std() / contrast.mean()) ** 2


@kernel
def _through(
    light: Floats, excess: Floats, quadric: Floats, middles: Floats, headings: Floats, halves: Floats, levels: Floats
) -> Floats:
    """What passes when each ray's chord of melt is partly crystal, which attenuates more by `excess`."""
    passed = np.empty((len(levels), len(light)))
    for ray in range(len(light)):
        x, y, dx, dy, q = middles[ray, 0], middles[ray, 1], headings[ray, 0], headings[ray, 1], quadric
        square = q[0, 0] * dx * dx + 2 * q[0, 1] * dx * dy + q[1, 1] * dy * dy
        linear = dx * (q[0, 0] * x + q[0, 1] * y + q[0, 3]) + dy * (q[0, 1] * x + q[1, 1] * y + q[1, 3])
        constant = q[0, 0] * x * x + 2 * q[0, 1] * x * y + q[1, 1] * y * y + 2 * (q[0, 3] * x + q[1, 3] * y) + q[3, 3]
        rising, climbing = dx * q[0, 2] + dy * q[1, 2], 2 * (q[0, 2] * x + q[1, 2] * y + q[2, 3])
        for index in range(len(levels)):
            length = 0.0
            for z in levels[index] if halves[ray] > 0 else levels[index, :0]:
                length += _negative(square, linear + rising * z, constant + (climbing + q[2, 2] * z) * z, halves[ray])
            total = 0.0
            for energy in range(len(excess)):
                total += light[ray, energy] * (np.exp(-excess[energy] * length / LAYERS) if length else 1.0)
            passed[index, ray] = total
    return passed


@inlined
def _negative(square: float, linear: float, constant: float, half: float) -> float:
    """The length within `half` of 0 on which square t² + 2 linear t + constant is negative."""
    square = square if abs(square) > 1e-12 else 1e-12
    root = np.sqrt(max(linear * linear - square * constant, 0.0)) / abs(square)
    between = max(min(-linear / square + root, half) - max(-linear / square - root, -half), 0.0)
    return float(between if square > 0 else 2 * half - between)
