"""Unwrapping by solving Poisson's equation, with cosine transforms (the FFT of the mirrored map)."""

import cv2
import numpy as np
from scipy import fft
from scipy.sparse.linalg import LinearOperator, cg

from metrology_kit.arrays import Array, Floats, Mask
from metrology_kit.compiled import kernel
from psi_core.bands import THREADED_PIXELS, banded, bands, cached_rows, over_bands
from psi_core.unwrapping.gaps import extend
from psi_core.unwrapping.islands import bridge_islands
from psi_core.unwrapping.jumps import TAU, nearest_congruent

TIE_ROUNDS = 10


def unwrap_least_squares(phase: Floats, valid: Mask, weight: Floats | None) -> Floats:
    weight = None if weight is None else _widened(weight)
    estimate = _least_squares(_widened(phase), _widened(valid), weight)
    return congruent(phase, valid, estimate[: len(phase), : phase.shape[1]])


def unwrap_tie(phase: Floats, valid: Mask, _: Floats | None) -> Floats:
    estimate = _transported(_widened(extend(phase, valid)))
    return congruent(phase, valid, estimate[: len(phase), : phase.shape[1]])


def _widened(values: Array) -> Array:
    """Mirrored, as the transforms take it to be anyway, as far as the next size at which they are quick."""
    return np.pad(values, [(0, fft.next_fast_len(side, real=True) - side) for side in values.shape], "symmetric")


def _least_squares(phase: Floats, valid: Mask, weight: Floats | None) -> Floats:
    """The map whose steps are nearest the wrapped ones (Ghiglia and Romero, JOSA A 11, 1994)."""
    eigenvalues = [2 - 2 * np.cos(np.pi * np.arange(n) / n) for n in phase.shape]
    trust = valid if weight is None else valid * (weight**2 + np.float32(1e-3))
    if weight is None and valid.all():
        return _scaled(_convergence(phase, trust, TAU, np.empty(phase.shape, np.float32)), eigenvalues)

    def convergence(values: Floats, period: float = 0.0) -> Floats:
        return _convergence(values.reshape(phase.shape), trust, period, np.empty(phase.shape)).ravel()

    def invert(values: Floats) -> Floats:
        return _scaled(values.reshape(phase.shape).copy(), eigenvalues).ravel()

    operator, inverse = (LinearOperator((phase.size,) * 2, each, dtype=float) for each in (convergence, invert))
    solved = cg(operator, convergence(phase, TAU), M=inverse, rtol=1e-5, atol=1e-9, maxiter=300)[0]
    return np.asarray(solved).reshape(phase.shape)


@kernel
def _convergence(values: Floats, trust: Array, period: float, total: Floats) -> Floats:
    """Fill `total` with the sum of the trusted steps towards each pixel. With a period, they are wrapped."""
    rows, columns = values.shape
    for r in range(rows):
        for c in range(columns):
            inflow = 0.0
            for near in (max(r - 1, 0), c), (min(r + 1, rows - 1), c), (r, max(c - 1, 0)), (r, min(c + 1, columns - 1)):
                weight = min(trust[r, c], trust[near])
                if weight:
                    step = np.float64(values[r, c]) - values[near]
                    inflow += weight * (step - period * np.rint(step / period) if period else step)
            total[r, c] = inflow
    return total


def _transported(phase: Floats) -> Floats:
    """Solve the transport-of-intensity equation for exp(i phase), and again for what each solution leaves."""
    eigenvalues = [(np.pi * np.arange(n) / n) ** 2 for n in phase.shape]
    estimate = np.zeros(phase.shape, np.float32)
    for _ in range(TIE_ROUNDS):
        update = _scaled(_source(phase, estimate, eigenvalues), eigenvalues)
        estimate += update
        if np.ptp(update) < 0.1:
            break
    return estimate


def _source(phase: Floats, estimate: Floats, eigenvalues: list[Floats]) -> Floats:
    """Minus the Laplacian of the phase that `estimate` leaves, from those of its sine and cosine."""

    def wave(part: np.ufunc) -> Floats:
        return banded(lambda band: part(np.subtract(phase[band], estimate[band], dtype=np.float32)), phase.shape)

    sine, cosine = wave(np.sin), wave(np.cos)
    of_sine, of_cosine = (_scaled(each.copy(), eigenvalues, np.multiply) for each in (sine, cosine))
    return banded(lambda band: cosine[band] * of_sine[band] - sine[band] * of_cosine[band], phase.shape)


def _scaled(values: Floats, eigenvalues: list[Floats], how: np.ufunc = np.divide) -> Floats:
    """Multiply or divide each cosine by the sum of its two eigenvalues, and drop the mean. `values` is used up."""
    workers = cv2.getNumThreads() if values.size > THREADED_PIXELS else 1
    spectrum = fft.dctn(values, overwrite_x=True, workers=workers)
    spectrum[0, 0], (down, across) = 0, (each.astype(values.dtype) for each in eigenvalues)

    def scale(band: slice) -> None:
        how(spectrum[band], down[band, None] + (across + 1e-30), out=spectrum[band])

    over_bands(scale, values.shape, cached_rows(values.shape))
    return np.asarray(fft.idctn(spectrum, overwrite_x=True, workers=workers))


def congruent(phase: Floats, valid: Mask, estimate: Floats) -> Floats:
    """Give each island's estimate the constant that it lacks, and round it to whole cycles of `phase`."""
    count, islands = cv2.connectedComponents(valid.view(np.uint8), connectivity=4)
    sums = np.zeros((2, count))
    for band in bands(len(phase), cached_rows(phase.shape)):
        lag = np.where(valid[band], phase[band] - estimate[band], 0).astype(np.float32)
        _add_up(islands[band].ravel(), np.sin(lag).ravel(), np.cos(lag).ravel(), sums)
    constants = np.append(np.nan, np.arctan2(*sums)[1:])
    unwrapped = banded(
        lambda band: nearest_congruent(phase[band], estimate[band] + constants[islands[band]]), phase.shape, np.float64
    )
    if count > 2:
        bridge_islands(unwrapped, valid)
    return unwrapped


@kernel
def _add_up(islands: Array, sine: Floats, cosine: Floats, sums: Floats) -> None:
    for index, island in enumerate(islands):
        sums[0, island] += sine[index]
        sums[1, island] += cosine[index]
