"""Phase-shifting algorithms. Each is a pair of weight rows: phase = atan2(N . frames, D . frames)."""

from dataclasses import dataclass

import numpy as np

from metrology_kit.arrays import Floats


@dataclass(frozen=True)
class Algorithm:
    """Weights for equal steps. They give the phase of the middle of the series."""

    step: float
    numerator: tuple[float, ...]
    denominator: tuple[float, ...]

    @property
    def steps(self) -> Floats:
        return np.arange(len(self.numerator)) * self.step

    def __str__(self) -> str:
        rows = (", ".join(f"{weight:.4g}" for weight in row) for row in (self.numerator, self.denominator))
        return "{}-frame weights N = {}; D = {}".format(len(self.numerator), *rows)


ALGORITHMS = {
    "3-frame": Algorithm(2 * np.pi / 3, (3**0.5, 0, -(3**0.5)), (-1, 2, -1)),
    "4-frame": Algorithm(np.pi / 2, (1, 1, -1, -1), (-1, 1, 1, -1)),
    "5-frame": Algorithm(np.pi / 2, (0, 2, 0, -2, 0), (-1, 0, 2, 0, -1)),
    "7-frame": Algorithm(np.pi / 2, (-1, 0, 7, 0, -7, 0, 1), (0, -4, 0, 8, 0, -4, 0)),
    "13-frame": Algorithm(
        np.pi / 4,
        (-3, -4, 0, 12, 21, 16, 0, -16, -21, -12, 0, 4, 3),
        (0, -4, -12, -12, 0, 16, 24, 16, 0, -12, -12, -4, 0),
    ),
}


def design_matrix(steps: Floats, gains: Floats | float = 1.0) -> Floats:
    """The matrix that turns a pixel's (a, b cos phase, b sin phase) into its frames."""
    return np.asarray((gains * np.stack([np.ones(len(steps)), np.cos(steps), -np.sin(steps)])).T)


def weights_for(steps: Floats) -> tuple[Floats, str]:
    """Rows of weights for (a, b cos phase, b sin phase), and their description.

    Steps that match a listed algorithm get its weights, which forgive a step error; others get least squares.
    """
    weights = np.linalg.pinv(design_matrix(steps))
    for algorithm in ALGORITHMS.values():
        for direction in 1, -1:
            if len(steps) == len(algorithm.steps) and np.allclose(np.diff(steps), direction * algorithm.step):
                phasor = np.array(algorithm.denominator) + 1j * direction * np.array(algorithm.numerator)
                phasor /= phasor @ np.exp(1j * steps) / 2
                return np.stack([weights[0], phasor.real, phasor.imag]), str(algorithm)
    return weights, "least squares on the given steps"
