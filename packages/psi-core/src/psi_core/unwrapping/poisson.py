"""Unwrapping by solving Poisson's equation, with cosine transforms (the FFT of the mirrored map)."""

import cv2
import numpy as np
from scipy import fft
from scipy.sparse.linalg import LinearOperator, cg

from metrology_kit.arrays import Floats, Mask
from psi_core.unwrapping.gaps import extend
from psi_core.unwrapping.islands import bridge_islands
from psi_core.unwrapping.jumps import nearest_congruent

TIE_ROUNDS = 10


def unwrap_least_squares(phase: Floats, valid: Mask, weight: Floats | None) -> Floats:
    return congruent(phase, valid, least_squares_phase(phase, valid, weight))


def unwrap_tie(phase: Floats, valid: Mask, _: Floats | None) -> Floats:
    return congruent(phase, valid, tie_phase(phase, valid))


def least_squares_phase(phase: Floats, valid: Mask, weight: Floats | None = None) -> Floats:
    """The map whose steps are nearest the wrapped ones (Ghiglia and Romero, JOSA A 11, 1994)."""
    filled = np.where(valid, phase.astype(np.float64), 0)
    trust = valid * (1.0 if weight is None else weight.astype(np.float64) ** 2 + 1e-3)
    weights = np.minimum(trust[1:], trust[:-1]), np.minimum(trust[:, 1:], trust[:, :-1])
    eigenvalues = np.add.outer(*(2 - 2 * np.cos(np.pi * np.arange(n) / n) for n in phase.shape))

    def convergence(values: Floats, *, wrapped: bool = False) -> Floats:
        total = np.zeros(phase.shape)
        for axis in 0, 1:
            step = np.diff(values.reshape(phase.shape), axis=axis)
            step = nearest_congruent(step, np.zeros(())) if wrapped else step
            total -= np.diff(weights[axis] * step, axis=axis, prepend=0, append=0)
        return total.ravel()

    def invert(values: Floats) -> Floats:
        return _divide_spectrum(values.reshape(phase.shape), eigenvalues).ravel()

    source = convergence(filled, wrapped=True)
    if weight is None and valid.all():
        return invert(source).reshape(phase.shape)
    operator, inverse = (LinearOperator((phase.size,) * 2, each, dtype=float) for each in (convergence, invert))
    return np.asarray(cg(operator, source, M=inverse, rtol=1e-5, atol=1e-9, maxiter=300)[0]).reshape(phase.shape)


def tie_phase(phase: Floats, valid: Mask) -> Floats:
    """Solve the transport-of-intensity equation for exp(i phase), and again for what each solution leaves."""
    filled = extend(phase, valid).astype(np.float64)
    eigenvalues = np.add.outer(*((np.pi * np.arange(n) / n) ** 2 for n in phase.shape))
    estimate = np.zeros(phase.shape)
    for _ in range(TIE_ROUNDS):
        field = np.exp(1j * (filled - estimate))
        source = (field.conj() * fft.idctn(fft.dctn(field) * eigenvalues)).imag
        update = _divide_spectrum(source, eigenvalues)
        estimate += update
        if np.ptp(update) < 0.1:
            break
    return estimate


def _divide_spectrum(values: Floats, eigenvalues: Floats) -> Floats:
    spectrum = np.asarray(fft.dctn(values))
    return np.asarray(fft.idctn(np.divide(spectrum, eigenvalues, out=np.zeros_like(spectrum), where=eigenvalues > 0)))


def congruent(phase: Floats, valid: Mask, estimate: Floats) -> Floats:
    """Give each island's estimate the constant that it lacks, and round it to whole cycles of `phase`."""
    count, labels = cv2.connectedComponents(valid.view(np.uint8), connectivity=4)
    island, lag = labels[valid], phase[valid] - estimate[valid]
    constant = np.arctan2(np.bincount(island, np.sin(lag)), np.bincount(island, np.cos(lag)))
    unwrapped = np.full(phase.shape, np.nan)
    unwrapped[valid] = nearest_congruent(phase[valid], estimate[valid] + constant[island])
    if count > 2:
        bridge_islands(unwrapped, valid)
    return unwrapped
