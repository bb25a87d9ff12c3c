"""Joining the pieces of a pupil that spider vanes, segments or dropouts cut apart."""

import cv2
import numpy as np

from metrology_kit import MetrologyError
from metrology_kit.arrays import Floats
from psi_core import zernike
from psi_core.pupil import Pupil
from psi_core.unwrapping.jumps import TAU
from psi_core.zernike_fit import ZernikeFit

MAX_DOUBT_CYCLES = 0.25
MAX_DROPPED_SHARE = 0.02
BLOTCHES = 30
"""What the smooth fit leaves counts as this many independent patches."""


def join_pieces(phase: Floats, pupil: Pupil) -> Floats:
    """Shift each piece by the whole cycles that put it on one smooth surface with the largest.

    Each piece gets a level of its own in a 36-term fit, and again in a 66-term one. A piece is in doubt if
    either level is far from the same whole cycle, or is uncertain. Small ones are dropped; others refuse.
    """
    fit = ZernikeFit(phase, pupil)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(fit.valid.view(np.uint8), connectivity=4)
    areas = stats[1:, cv2.CC_STAT_AREA]
    windows = [np.s_[top : top + height, left : left + width] for left, top, width, height, _ in stats[1:]]
    sums = np.array([fit.sums(labels[window] == label, window) for label, window in enumerate(windows, 1)])
    means = np.bincount(labels[fit.valid], fit.values[fit.valid])[1:] / areas
    anchor = areas.argmax()

    def levels(terms: tuple[zernike.Term, ...]) -> tuple[Floats, Floats]:
        """Each piece's level above the anchor's and its deviation, in cycles."""
        series = fit.series(terms[1:])
        averages = sums @ series / areas[:, None]
        normal = series.T @ fit.gram @ series - averages.T @ (averages * areas[:, None])
        covariance = np.linalg.inv(normal + 1e-11 * np.trace(normal) * np.eye(len(normal)))
        coefficients = covariance @ (series.T @ fit.moments - averages.T @ (means * areas))
        level = means - averages @ coefficients
        rest = (fit.values - fit.draw(series @ coefficients))[fit.valid] - level[labels[fit.valid] - 1]
        lever = averages - averages[anchor]
        variance = (rest**2).sum() / BLOTCHES * ((lever @ covariance) * lever).sum(1)
        return (level - level[anchor]) / TAU, np.sqrt(np.abs(variance)) / TAU

    (low, deviation), (high, _) = levels(zernike.terms()), levels(zernike.terms("ansi", 66))
    cycles = np.rint(low)
    doubt = np.maximum(np.abs(low - cycles), 2 * deviation)
    doubtful = (doubt > MAX_DOUBT_CYCLES) | (np.abs(high - cycles) > 0.5)
    if areas[doubtful].sum() > MAX_DROPPED_SHARE * areas.sum():
        raise MetrologyError(
            f"the pupil is cut into {len(areas)} pieces, and the fringe order of {doubtful.sum()} is ambiguous: "
            "no smooth surface joins them, so whole-pupil figures would be a guess; measure each piece with a mask"
        )
    joined = phase.copy()
    joined[fit.window] -= np.concatenate([[0], np.where(doubtful, np.nan, TAU * cycles)])[labels]
    return joined
