"""The phase steps, each frame's brightness and the camera's response, estimated from the frames.

Two facts fix them. Each pixel's frames lie on one sinusoid. And with the right steps, background and
modulation are smooth across the picture, whereas wrong steps print the fringes into both. The first fact
alone fails for up to four distinct steps, the second for very few fringes, so one Gauss-Newton fit weighs
both by how well the data obeys them.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from metrology_kit.arrays import Array, Floats
from psi_core.phase.algorithms import design_matrix
from psi_core.phase.sampling import Sample

SMOOTH_DEGREE = 6
BLOTCHES = 200
"""Unevenness beyond the noise counts as this many independent patches, however many pixels see it."""
UNEQUAL = np.radians(6)
"""How far a frame is expected to lie from an even series of steps. It decides only where the data cannot."""
FIRM = np.radians(0.7)
SIGNIFICANT = 20.0
"""The fall in chi-squared, beyond two per parameter, for which flicker or a bent response is admitted."""


@dataclass(frozen=True)
class Calibration:
    """Frame k, once straightened, is `gains[k] * (a + b cos(phase + steps[k]))`."""

    steps: Floats
    gains: Floats
    middle: float = 0.0
    half_range: float = 1.0
    bend: tuple[float, float] = (0.0, 0.0)
    """Straightening adds `half_range * (bend[0] t^2 + bend[1] t^3)`, with t the level scaled to -1..1."""
    step_uncertainty: float = 0.0
    """The largest standard deviation of a step, in radians."""

    def straighten(self, levels: Floats) -> Floats:
        t = np.clip((levels - self.middle) / self.half_range, -1, 1)
        return np.asarray(levels + self.half_range * t * t * (self.bend[0] + self.bend[1] * t))


def estimate_steps(sample: Sample) -> Calibration:
    """Steps start at 0 and are taken as increasing, since the frames cannot tell."""
    low, high = float(sample.levels.min()), float(sample.levels.max())
    count = sample.levels.shape[1]
    neutral = Calibration(np.zeros(count), np.ones(count), (high + low) / 2, (high - low) / 2)
    smooth = _SmoothBasis(sample)
    best, misfit = _refine(sample.levels, smooth, replace(neutral, steps=_principal_steps(sample.levels)))
    equal = _best_equal_steps(sample.levels)
    if np.abs(_increasing(best.steps) - equal).max() > 0.5:
        other, other_misfit = _refine(sample.levels, smooth, replace(neutral, steps=equal))
        best = other if other_misfit < misfit else best
    return replace(best, steps=_increasing(best.steps))


def _increasing(steps: Floats) -> Floats:
    series = _continuous(steps)
    return series if np.sin(np.diff(series)).sum() >= 0 else -series


def _continuous(steps: Floats) -> Floats:
    """From 0, without the whole cycles that would make the series turn back."""
    increments = np.angle(np.exp(1j * np.diff(steps)))
    direction = -1 if np.sin(increments).sum() < 0 else 1
    increments[direction * increments < -2] += direction * 2 * np.pi
    return np.concatenate([[0], np.cumsum(increments)])


def _principal_steps(levels: Floats) -> Floats:
    """Over many fringes, the first two principal components put the frames on a circle at their steps."""
    power, vectors = np.linalg.eigh(np.cov((levels - levels.mean(1, keepdims=True)).T))
    points = vectors[:, -2:] * np.sqrt(np.maximum(power[-2:], 0))
    centre = np.linalg.lstsq(np.column_stack([2 * points, np.ones(len(points))]), (points**2).sum(1))[0]
    return np.asarray(np.arctan2(*(points - centre[:2]).T))


def _best_equal_steps(levels: Floats) -> Floats:
    order = np.arange(levels.shape[1])
    if len(order) == 3:  # any steps fit three frames
        return order * np.pi / 2
    series = np.outer(np.linspace(0, np.pi, max(60, 8 * len(order)))[1:-1], order)
    bases = np.linalg.qr(np.stack([np.ones_like(series), np.cos(series), np.sin(series)], -1))[0]
    explained = (bases * ((levels.T @ levels) @ bases)).sum((1, 2))
    return np.asarray(series[explained.argmax()])


class _SmoothBasis:
    """Polynomials over the sampled area, with the belief that higher orders are smaller."""

    def __init__(self, sample: Sample) -> None:
        y, x = (2 * (at - at.min()) / max(np.ptp(at), 1) - 1 for at in (sample.rows, sample.columns))
        order = np.add.outer(*[np.arange(SMOOTH_DEGREE + 1)] * 2).ravel()
        kept = order <= SMOOTH_DEGREE
        self.terms = chebyshev.chebvander2d(y, x, (SMOOTH_DEGREE,) * 2)[:, kept]
        self.relative_size = np.where(order == 0, 1e3, 0.55**order)[kept]

    def detrend(self, values: Floats, noise: float, level: float) -> tuple[Floats, Floats, Floats, Floats]:
        """The smooth part, each pixel's weight, the weighted terms, and their posterior covariance."""
        weight = np.full(len(values), 1 / noise)
        prior = np.diag((self.relative_size * level) ** -2)
        for _ in range(2):
            weighted = self.terms * weight[:, None]
            covariance = np.linalg.pinv(weighted.T @ self.terms + prior, 1e-13, hermitian=True)
            trend = self.terms @ (covariance @ (weighted.T @ values))
            squared = (values - trend) ** 2
            variance = max(2.2 * np.median(squared), noise)
            spread = noise + max(variance - 1.2 * noise, 0) * max(len(values) / BLOTCHES, 1)
            used, weight = weight, 1 / spread / (1 + squared / (9 * variance))
        return trend, used, weighted, covariance


class _Equations(NamedTuple):
    """Normal equations. The parameters are the steps, the gains, then the two bends, which all frames share."""

    normal: Floats
    gradient: Floats

    def plus(self, other: "_Equations") -> "_Equations":
        return _Equations(self.normal + other.normal, self.gradient + other.gradient)

    def solve(self, free: Array) -> tuple[Floats, float]:
        """The Gauss-Newton step in the `free` parameters, and the fall in chi-squared that it promises."""
        change = np.zeros(len(self.gradient))
        change[free] = np.linalg.lstsq(self.normal[np.ix_(free, free)], self.gradient[free])[0]
        return change, float(change @ self.gradient)

    def calls_for(self, group: Array, free: Array) -> bool:
        return self.solve(np.append(free, group))[1] - self.solve(free)[1] > SIGNIFICANT + 2 * len(group)

    def step_uncertainty(self, free: Array) -> float:
        variances = np.diag(np.linalg.pinv(self.normal[np.ix_(free, free)], hermitian=True))
        return float(np.sqrt(variances[: len(self.gradient) // 2 - 2].max()))


def _refine(levels: Floats, smooth: _SmoothBasis, fit: Calibration) -> tuple[Calibration, float]:
    count = levels.shape[1]
    groups = [np.arange(count, 2 * count), np.array([2 * count]), np.array([2 * count + 1])]
    free = np.arange(1, count)
    for _ in range(40):
        sinusoid, smoothness, misfit = _normal_equations(levels, smooth, fit)
        sinusoid = sinusoid.plus(_beliefs(fit))
        both = sinusoid.plus(smoothness)
        if np.abs(both.solve(free)[0]).max() < 0.02:
            for group in [group for group in groups if group[0] not in free and both.calls_for(group, free)]:
                # Under few fringes, uneven light passes for flicker; then only the sinusoids are believed.
                if sinusoid.calls_for(group, free) or both.step_uncertainty(np.append(free, group)) < FIRM:
                    free = np.append(free, group)
        change, gain = both.solve(free)
        largest = np.abs(change).max()
        change *= 0.3 / max(largest, 0.3)
        if not _plausible(fit.bend + change[-2:]):  # go as far as is plausible, and leave the response there
            while not _plausible(fit.bend + change[-2:]):
                change *= 0.8
            free, groups = free[free < 2 * count], groups[:1]
        bend = (fit.bend[0] + float(change[-2]), fit.bend[1] + float(change[-1]))
        fit = replace(fit, steps=fit.steps + change[:count], gains=fit.gains + change[count:-2], bend=bend)
        if largest < 1e-7 or gain < 0.3:
            break
    return replace(fit, step_uncertainty=max(both.step_uncertainty(free), float(largest))), misfit


def _beliefs(fit: Calibration) -> _Equations:
    """Steps near an even series, unless they plainly are not; gains near 1, with that mean; a straight response."""
    count, series = len(fit.steps), _continuous(fit.steps)
    even = np.linalg.qr(np.vander(np.arange(count), 2))[0]
    uneven = np.eye(count) - even @ even.T
    normal = np.diag(np.concatenate([np.full(count, 30.0), np.full(count, 0.2), [0.3, 0.3]]) ** -2)
    normal[:count, :count] += uneven / max(UNEQUAL**2, series @ uneven @ series / (count - 2))
    gradient = -normal @ np.concatenate([uneven @ series, fit.gains - 1, fit.bend])
    normal[count:-2, count:-2] += 1e8
    return _Equations(normal, gradient)


def _plausible(bend: Floats) -> bool:
    """Straightening may change the slope, and with it the noise, by a limited factor."""
    t = np.linspace(-1, 1, 9)
    slope = 1 + 2 * bend[0] * t + 3 * bend[1] * t * t
    return bool(slope.min() > 0.3 and slope.max() < 3)


def _normal_equations(levels: Floats, smooth: _SmoothBasis, fit: Calibration) -> tuple[_Equations, _Equations, float]:
    """Those of the sinusoids, those of smoothness, and a misfit by which two fits can be compared."""
    pixels, count = levels.shape
    straight = fit.straighten(levels)
    design = design_matrix(fit.steps, fit.gains)
    solve = np.linalg.pinv(design)
    leftover = np.eye(count) - design @ solve
    background, cosine, sine = solve @ straight.T
    modulation = np.maximum(np.hypot(cosine, sine), 1e-9 * fit.half_range)
    cosine, sine = cosine / modulation, sine / modulation
    residual = straight @ leftover
    noise = max((residual**2).sum() / (pixels * max(count - 3, 1)), (1e-5 * fit.half_range) ** 2)
    maps = [
        (background, solve[0], noise * solve[0] @ solve[0]),
        (modulation, np.outer(cosine, solve[1]) + np.outer(sine, solve[2]), noise * (solve[1:] ** 2).sum() / 2),
    ]
    trends = [smooth.detrend(values, variance, modulation.mean()) for values, _, variance in maps]

    # How each parameter moves the frames. Smooth levels stand in for each pixel's own, whose noise would bias the fit.
    a, b = trends[0][0], trends[1][0]
    model = np.column_stack([a, b * cosine, b * sine]) @ design.T
    t = (model - fit.middle) / fit.half_range
    if any(fit.bend):
        scale = np.linspace(-1, 1, 33)
        t = np.interp(model, fit.straighten(fit.middle + fit.half_range * scale), scale)
    quadrature = np.column_stack([b * sine, -b * cosine]) @ design[:, 1:].T
    moves = np.stack([quadrature, -model / fit.gains, fit.half_range * t * t, fit.half_range * t * t * t], 1)
    tie = np.zeros((4 * count, 2 * count + 2))
    tie[: 2 * count, : 2 * count] = np.eye(2 * count)
    tie[2 * count : 3 * count, -2] = tie[3 * count :, -1] = 1

    flat = moves.reshape(pixels, -1)
    normal = tie.T @ (flat.T @ flat * np.tile(leftover, (4, 4))) @ tie / noise
    gradient = -tie.T @ np.einsum("pgk,pk->gk", moves, residual).ravel() / noise
    sinusoid = _Equations(normal, gradient)
    normal, gradient = np.zeros_like(normal), np.zeros_like(gradient)
    misfit = (count - 3) * np.log(noise)
    for (values, response, _), (trend, weight, weighted, covariance) in zip(maps, trends, strict=True):
        jacobian = (moves * response[..., None, :]).reshape(pixels, -1) @ tie
        shared = weighted.T @ jacobian
        normal += jacobian.T @ (jacobian * weight[:, None]) - shared.T @ covariance @ shared
        gradient -= jacobian.T @ (weight * (values - trend))
        misfit += np.log(np.mean((values - trend) ** 2) + 1e-6 * noise)
    return sinusoid, _Equations(normal, gradient), float(misfit)
