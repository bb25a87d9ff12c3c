"""Pixel coordinates for drawing scenes."""

from typing import TypeAlias

import numpy as np

from metrology_kit.arrays import Floats

Shape: TypeAlias = tuple[int, int]
Circle: TypeAlias = tuple[float, float, float]
"""Centre row, centre column and radius, in pixels."""


def inscribed_circle(shape: Shape, fill: float = 1.0) -> Circle:
    """The centred circle whose diameter is `fill` times the shorter side."""
    return (shape[0] - 1) / 2, (shape[1] - 1) / 2, fill * min(shape) / 2


def unit_coordinates(shape: Shape, circle: Circle | None = None) -> tuple[Floats, Floats]:
    """Maps of x (to the right) and y (upwards), in radii of `circle` from its centre."""
    row, column, radius = circle or inscribed_circle(shape)
    x, y = np.meshgrid((np.arange(shape[1]) - column) / radius, (row - np.arange(shape[0])) / radius)
    return x, y


def turned(x: Floats, y: Floats, angle: float) -> tuple[Floats, Floats]:
    """Coordinates along and across the direction `angle`."""
    return x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
