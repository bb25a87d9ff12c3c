"""Transparent objects on a slide, as the phase that they add to light."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from scipy.special import erf

from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Floats
from metrology_sim.grid import Shape

CELLS = ("red", "round", "adherent")
REACH = 1.75
"""Nothing of an object lies more radii from its centre."""


@dataclass(frozen=True)
class Specimen:
    phase: Floats
    """Radians, 0 on the bare slide."""
    labels: Array
    """Each object's number from 1, and 0 between them."""
    centres: Floats
    """(n, 2) as row, column."""
    sums: Floats
    """Each object's phase, summed over its pixels in the picture."""

    def thickness_um(self, wavelength_nm: float, index_difference: float) -> Floats:
        return self.phase * wavelength_nm / (2000 * np.pi * index_difference)


def specimen(
    shape: Shape,
    rng: Generator,
    *,
    kinds: Sequence[str] = CELLS,
    count: int = 8,
    radius_px: tuple[float, float] = (14, 26),
    peak: tuple[float, float] = (1.5, 4),
    spacing: float = 1.25,
    inside: bool = True,
) -> Specimen:
    """Up to `count` objects, each with a radius and a peak phase from these ranges.

    Args:
        kinds: Of "red", "round" and "adherent" cells, "thick" ones with a steep rim, "bead" and "step".
        spacing: The least distance between two centres, over the sum of their radii. At 1 they may touch.
        inside: Whether all keep clear of the border.
    """
    if unknown := set(kinds).difference(PROFILES):
        raise MetrologyError(f"unknown kind of object {unknown.pop()!r}; choose from {', '.join(PROFILES)}")
    phase, top, labels = np.zeros(shape), np.zeros(shape, np.float32), np.zeros(shape, np.int32)
    centres, radii, sums = np.empty((0, 2)), np.empty(0), list[float]()
    for _ in range(20 * count):
        if len(sums) == count:
            break
        radius = rng.uniform(*radius_px)
        clear = np.minimum(1.5 * radius * inside, np.array(shape) / 2)
        centre = clear + rng.random(2) * (shape - 2 * clear)
        if (np.hypot(*(centres - centre).T) < spacing * (radii + radius)).any():
            continue
        rows, columns = (
            np.arange(max(int(middle - REACH * radius), 0), min(int(middle + REACH * radius) + 1, side))
            for middle, side in zip(centre, shape, strict=True)
        )
        place = ((columns - centre[1] + 1j * (rows[:, None] - centre[0])) / radius).astype(np.complex64)
        body = rng.uniform(*peak) * PROFILES[kinds[int(rng.integers(len(kinds)))]](place, radius, rng)
        window = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        phase[window] += body
        labels[window][body > np.maximum(top[window], 1e-3)] = len(sums) + 1
        top[window] = np.maximum(top[window], body)
        centres, radii = np.vstack([centres, centre]), np.append(radii, radius)
        sums.append(float(body.sum()))
    return Specimen(phase, labels, centres, np.array(sums))


def _outline(place: Array, rng: Generator, stretch: float, lobes: float) -> Floats:
    """The distance from the centre, in units that make a stretched and lobed outline 1."""
    turned, ratio = place * np.complex64(np.exp(2j * np.pi * rng.random())), float(1 + rng.uniform(0, stretch)) ** 0.5
    distance = np.hypot(turned.real / ratio, turned.imag * ratio)
    direction = turned / np.maximum(np.abs(turned), 1e-6)
    second, third = (np.complex64(lobes * complex(*rng.uniform(-1, 1, 2)) / order) for order in (1, 2))
    return np.asarray(distance / (1 + (direction * direction * direction * (second + third * direction**2)).real))


def _grain(shape: tuple[int, ...], rng: Generator, size_px: float) -> Floats:
    knots = rng.standard_normal([int(side / size_px) + 2 for side in shape], np.float32)
    return np.asarray(cv2.resize(knots, shape[::-1], interpolation=cv2.INTER_CUBIC))


def _dome(distance: Floats, power: float = 0.5) -> Floats:
    return np.asarray(np.maximum(1 - distance**2, 0) ** power)


def _organelles(place: Array, radius: float, rng: Generator) -> Floats:
    """A factor of at most about 1: a nucleus and granules."""
    swell, offset = rng.uniform(0, 0.3), np.complex64(complex(*rng.normal(0, 0.15, 2)))
    nucleus = _dome(np.abs(place - offset) / rng.uniform(0.25, 0.55), rng.uniform(0.5, 2))
    granules = rng.uniform(0, 0.03) * _grain(place.shape, rng, max(radius * rng.uniform(0.1, 0.3), 3))
    return np.asarray(1 - swell + swell * nucleus + granules)


def _red(place: Array, _: float, rng: Generator) -> Floats:
    """The biconcave disc of Evans and Fung (Microvascular Research 4, 1972)."""
    distance = _outline(place, rng, 0.15, 0.02)
    return np.asarray(_dome(distance) * (0.81 + 7.83 * distance**2 - 4.39 * distance**4) / 2.566)


def _round(place: Array, radius: float, rng: Generator) -> Floats:
    return _dome(_outline(place, rng, 0.3, 0.04), rng.uniform(0.5, 0.9)) * _organelles(place, radius, rng)


def _adherent(place: Array, radius: float, rng: Generator) -> Floats:
    """A thin lamella round the cell's body."""
    lamella, share = _dome(_outline(place, rng, 0.6, 0.14)), rng.uniform(0.2, 0.4)
    body = _dome(_outline(place, rng, 0.5, 0.05) / rng.uniform(0.5, 0.7), 1.5)
    return np.asarray(lamella * (share + (1 - share) * body * _organelles(place, radius, rng)))


def _thick(place: Array, radius: float, rng: Generator) -> Floats:
    """A flattened dome, or a plateau whose rim is a few pixels wide."""
    distance, family = _outline(place, rng, 0.7, rng.choice([0, 0.05, 0.1])), rng.random()
    if family < 0.55:
        body = _dome(distance ** float(rng.choice([1, rng.uniform(1, 2.5)])), rng.choice([0.5, rng.uniform(0.3, 1)]))
    elif family < 0.75:
        body = np.exp(-(np.minimum(1.1 * distance, 3) ** rng.uniform(4, 16))) * (distance < 1.35)
    else:
        rim = (1 + np.tanh((1 - distance) * radius / rng.uniform(0.7, min(4, radius / 10) + 0.7))) / 2
        body = rim * (distance < 1.35) * (1 - rng.uniform(0, 0.5) * np.minimum(distance, 1) ** 2)
    return np.asarray(body * _organelles(place, radius, rng) if rng.random() < 0.6 else body)


def _bead(place: Array, _: float, __: Generator) -> Floats:
    return _dome(np.abs(place))


def _step(place: Array, radius: float, rng: Generator) -> Floats:
    """A bar of even thickness, with edges a pixel or two wide."""
    turned = place * np.exp(1j * np.pi * rng.choice([0, 0.5, rng.random()]))
    inward = np.minimum(1 - np.abs(turned.real), rng.uniform(0.25, 0.9) - np.abs(turned.imag))
    return np.asarray((1 + erf(inward * radius / rng.uniform(0.6, 2))) / 2)


PROFILES: dict[str, Callable[[Array, float, Generator], Floats]] = {
    "red": _red,
    "round": _round,
    "adherent": _adherent,
    "thick": _thick,
    "bead": _bead,
    "step": _step,
}
"""Of an object's pixels as complex numbers in radii, and of its radius in pixels. Each peaks at about 1."""
