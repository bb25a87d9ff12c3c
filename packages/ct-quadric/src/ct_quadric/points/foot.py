"""The nearest point on a quadric that lies along the axes."""

import numpy as np

from metrology_kit.arrays import Floats
from metrology_kit.compiled import inlined, kernel


def nearest(points: Floats, squares: Floats, linear: Floats, constant: float) -> tuple[Floats, Floats, Floats, Floats]:
    """For F(u) = squares . u² + 2 linear . u + constant, and points as (3, n).

    Returns the signed distances, positive where F is, the feet, the unit normals there, and the length of F's gradient.
    """
    feet = _feet(np.ascontiguousarray(points.T), squares.astype(np.float64), linear.astype(np.float64), constant).T
    gradient = 2 * (squares[:, None] * feet + linear[:, None])
    length = np.maximum(np.sqrt((gradient**2).sum(0)), 1e-300)
    normals, gap = gradient / length, points - feet
    return np.copysign(np.sqrt((gap**2).sum(0)), (gap * normals).sum(0)), feet, normals, length


@inlined
def _value(
    point: Floats, squares: Floats, linear: Floats, constant: float, t: float, foot: Floats
) -> tuple[float, float]:
    """F at the place whose normal, taken t times, leads to `point`, and its derivative by t."""
    value, slope = constant, 0.0
    for axis in range(3):
        stretch = 1 + t * squares[axis]
        foot[axis] = (point[axis] - t * linear[axis]) / stretch
        value += (squares[axis] * foot[axis] + 2 * linear[axis]) * foot[axis]
        slope -= 2 * (squares[axis] * foot[axis] + linear[axis]) ** 2 / stretch
    return value, slope


@kernel
def _feet(points: Floats, squares: Floats, linear: Floats, constant: float) -> Floats:
    """Between the poles on either side of t = 0, F falls steadily, and its one root there is the nearest foot."""
    feet = np.empty_like(points)
    for index in range(len(points)):
        low = -(1 - 1e-9) / squares.max() if squares.max() > 0 else -np.inf
        high = -(1 - 1e-9) / squares.min() if squares.min() < 0 else np.inf
        t = 0.0
        for _ in range(80):
            value, slope = _value(points[index], squares, linear, constant, t, feet[index])
            low, high = (t, high) if value > 0 else (low, t)
            newton = t - value / min(slope, -1e-300)
            if abs(newton - t) <= 1e-14 * abs(t) or value == 0:
                break
            t = newton if low < newton < high else (low + high) / 2
    return feet
