"""How far a phase is from the truth, once their median difference is removed."""

import numpy as np

from metrology_kit.arrays import Floats


def errors(found: Floats, truth: Floats) -> Floats:
    """At the pixels where the truth is known."""
    error = (found - truth)[np.isfinite(truth)]
    return np.asarray(error - np.nanmedian(error))


def rmse(found: Floats, truth: Floats) -> float:
    return float(np.sqrt(np.mean(errors(found, truth) ** 2)))


def wrong_percent(found: Floats, truth: Floats) -> float:
    """Pixels over pi off, or missing."""
    return 100 * float(np.mean(~(np.abs(errors(found, truth)) <= np.pi)))
