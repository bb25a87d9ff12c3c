"""What it costs to add or take a cycle at each step between pixels.

A step is expected to equal the local mean gradient, within the local variance of such steps. Its price is
the rise in squared deviation that a cycle would cause, over that variance. So cuts are cheap in noise and
along cliffs, and dear across smooth ground.
"""

from typing import NamedTuple

import cv2
import numpy as np

from metrology_kit.arrays import Array, Floats, Mask
from metrology_kit.compiled import kernel
from psi_core.bands import over_bands, widened
from psi_core.unwrapping.flow import BLOCKED, MAX_PRICE
from psi_core.unwrapping.jumps import ACROSS, DOWN, TAU

GRADIENT_WINDOW = (9, 9)
VARIANCE_WINDOW = (5, 5)
MEDIAN_FACTOR = 6.0
"""The variance is capped at this many medians, so that ground beside a cliff is dearer than the cliff."""
VARIANCE_FLOOR = 3e-4
PRICE_SCALE = 20.0
FAINT_COHERENCE = 0.27
"""Below this the mean gradient is mostly chance, and is drawn towards zero."""
BLOCK = 8
"""Side of the blocks on which pure noise is recognised."""
BAND_PIXELS = 2**17
"""Rows are priced in bands that stay in the processor's cache."""


class Priced(NamedTuple):
    jumps: Array
    """The likeliest jumps."""
    prices: Array
    """`[axis, sense, row, column]`, where sense 0 adds a cycle and 1 takes one."""
    pure_noise: Mask | None
    """Where the gradient agrees with its neighbours no more than by chance; None if that is nowhere."""


def price_steps(phase: Floats, valid: Mask, weight: Floats | None) -> Priced:
    """Price every step. `weight`, from 0 to 1, scales the prices of the steps that touch each pixel."""
    rows, columns = phase.shape
    jumps = np.empty((2, rows, columns), np.int16)
    prices = np.empty((2, 2, rows, columns), np.int32)
    agreement = np.zeros((2, -(-rows // BLOCK), -(-columns // BLOCK)), np.float32)
    margin = GRADIENT_WINDOW[0] // 2 + VARIANCE_WINDOW[0] // 2 + 1

    def price_band(band: slice) -> None:
        wider, kept = widened(band, margin, margin)
        for axis in ACROSS, DOWN:
            step, ends = _steps(phase[wider], valid[wider], axis)
            x, y, count = _sum_phasors(step, ends)
            _tally(x[kept], y[kept], count[kept], agreement[:, band.start // BLOCK :])
            _shrink_faint(x, y, count)
            jump, deviation, squared = _deviations(step, cv2.phase(x, y), ends, True)
            variance = _variance(squared)
            jumps[axis, band] = jump[kept]
            _fill_prices(deviation[kept], variance[kept], ends[kept], *prices[axis, :, band])

    over_bands(price_band, phase.shape, max(BAND_PIXELS // columns // BLOCK, 12) * BLOCK)
    if weight is not None:
        _weigh(prices, weight)
    return Priced(jumps, prices, _pure_noise(agreement, rows, columns))


def price_expected_steps(phase: Floats, valid: Mask, slopes: Floats, variance: Floats) -> Priced:
    """Price every step against `slopes`, the expected steps along both axes, and their `variance`.

    Where that is 0, the steps' own scatter about the slopes takes its place.
    """
    jumps, prices = np.empty((2, *phase.shape), np.int16), np.empty((2, 2, *phase.shape), np.int32)

    def price_band(band: slice) -> None:
        wider, own = widened(band, 2, 3)
        for axis in ACROSS, DOWN:
            step, ends = _steps(phase[wider], valid[wider], axis)
            jump, deviation, squared = _deviations(step, slopes[axis, wider], ends, False)
            given = variance[axis, band]
            given = given if given.all() else np.where(given > 0, given, _variance(squared)[own])
            jumps[axis, band] = jump[own]
            _fill_prices(deviation[own], given, ends[own], *prices[axis, :, band])

    over_bands(price_band, phase.shape, BAND_PIXELS // phase.shape[1] + 1, heavy=True)
    return Priced(jumps, prices, None)


def _variance(squared: Floats) -> Floats:
    return np.asarray(cv2.min(cv2.blur(squared, VARIANCE_WINDOW), MEDIAN_FACTOR * cv2.medianBlur(squared, 3)))


def _sum_phasors(step: Floats, ends: Array) -> tuple[Floats, Floats, Array]:
    """Window sums of the steps' unit phasors, and the number of steps in each sum."""
    whole = (ends == 2).view(np.uint8)
    x, y, count = (
        cv2.boxFilter(part, -1, GRADIENT_WINDOW, normalize=False, borderType=cv2.BORDER_CONSTANT)
        for part in (*cv2.polarToCart(whole.astype(np.float32), step), whole)
    )
    return x, y, count


def _pure_noise(agreement: Floats, rows: int, columns: int) -> Mask | None:
    """A sum of n random phasors has power n. Wide areas near that are noise, as are the blocks joining them."""
    power, chance = agreement
    wide_power, wide_chance = (cv2.blur(part, (5, 5), borderType=cv2.BORDER_CONSTANT) for part in agreement)
    filled = wide_chance > GRADIENT_WINDOW[0] ** 2 * BLOCK
    noise = (filled & (wide_power < 1.3 * wide_chance)).view(np.uint8)
    if not noise.any():
        return None
    faint = (power <= 3 * chance).view(np.uint8)
    for _ in range(4):
        noise |= cv2.dilate(noise, np.ones((3, 3), np.uint8)) & faint
    return np.asarray(noise.view(bool).repeat(BLOCK, 0).repeat(BLOCK, 1)[:rows, :columns])


def _weigh(prices: Array, weight: Floats) -> None:
    for axis, neighbour in (ACROSS, np.roll(weight, -1, 1)), (DOWN, np.roll(weight, -1, 0)):
        priced = prices[axis]
        np.copyto(priced, np.ceil(priced * np.minimum(weight, neighbour)), "unsafe", where=priced != BLOCKED)


@kernel
def _steps(phase: Floats, valid: Mask, axis: int) -> tuple[Floats, Array]:
    """Each raw step, and how many of its two ends are valid. A step with an invalid end is 0."""
    rows, columns = phase.shape
    step, ends = np.zeros((rows, columns), np.float32), np.zeros((rows, columns), np.uint8)
    for r in range(rows - axis):
        start, stop = phase[r], phase[r + axis, 1 - axis :]
        starts, stops = valid[r], valid[r + axis, 1 - axis :]
        for c in range(len(stop)):
            rise = stop[c] - start[c]
            step[r, c] = rise if starts[c] & stops[c] else 0.0
            ends[r, c] = np.uint8(starts[c]) + np.uint8(stops[c])
    return step, ends


@kernel
def _tally(x: Floats, y: Floats, count: Array, agreement: Floats) -> None:
    """Add each block's power, and its power by chance, sampled at every fourth row and second column."""
    for r in range(1, x.shape[0], 4):
        for c in range(0, x.shape[1], 2):
            agreement[0, r // BLOCK, c // BLOCK] += x[r, c] ** 2 + y[r, c] ** 2
            agreement[1, r // BLOCK, c // BLOCK] += count[r, c]


@kernel
def _shrink_faint(x: Floats, y: Floats, count: Array) -> None:
    for r in range(x.shape[0]):
        for c in range(x.shape[1]):
            lack = np.float32(FAINT_COHERENCE) * count[r, c] - np.sqrt(x[r, c] * x[r, c] + y[r, c] * y[r, c])
            x[r, c] += np.float32(2) * max(lack, np.float32(0))


@kernel
def _deviations(step: Floats, gradient: Floats, ends: Array, wraps: bool) -> tuple[Array, Floats, Floats]:
    """The jump that brings each step nearest the gradient, what is left, and its square.

    A gradient that `wraps` is an angle, and stands for the slope within pi.
    """
    jump, deviation, squared = np.empty(step.shape, np.int16), np.empty_like(step), np.empty_like(step)
    tau, zero = np.float32(TAU), np.float32(0)
    for r in range(step.shape[0]):
        for c in range(step.shape[1]):
            slope = gradient[r, c] - (tau * np.rint(gradient[r, c] / tau) if wraps else zero)
            cycles = np.rint((slope - step[r, c]) / tau)
            rest = step[r, c] + tau * cycles - slope
            whole = ends[r, c] == 2
            jump[r, c] = np.int32(cycles if whole else zero)
            deviation[r, c], squared[r, c] = rest, rest * rest if whole else zero
    return jump, deviation, squared


@kernel
def _fill_prices(deviation: Floats, variance: Floats, ends: Array, add: Array, take: Array) -> None:
    """The rim of a gap is free, and its inside blocked: flow passes round a hole without flooding it."""
    single = np.float32
    for r in range(deviation.shape[0]):
        for c in range(deviation.shape[1]):
            rest = deviation[r, c]
            spread = single(0.5) * (variance[r, c] + rest * rest) + single(VARIANCE_FLOOR)
            # Steeper than 1 / variance: a tall cliff carries several cycles, and must still beat any short cut.
            rate = single(PRICE_SCALE) / spread * (single(1) + single(1) / (spread + single(0.05)))
            rate = min(rate, single(MAX_PRICE / np.pi))
            gap = np.int32(0 if ends[r, c] else BLOCKED)
            add[r, c] = np.int32(rate * (single(np.pi) + rest) + single(1.5)) if ends[r, c] == 2 else gap
            take[r, c] = np.int32(rate * (single(np.pi) - rest) + single(1.5)) if ends[r, c] == 2 else gap
