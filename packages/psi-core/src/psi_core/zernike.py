"""Zernike polynomials on circles and annuli, and the ways of numbering them.

A term is (n, m): m >= 0 is the cosine and m < 0 the sine. x runs to the right and y upwards, towards row 0.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import TypeAlias

import numpy as np
from scipy.special import eval_jacobi

from metrology_kit import MetrologyError
from metrology_kit.arrays import Floats

Term: TypeAlias = tuple[int, int]

MAX_DEGREE = 12

GROUPS = {
    "piston": (1,),
    "tilt": (2, 3),
    "power": (4,),
    "astigmatism": (5, 6),
    "coma": (7, 8),
    "spherical": (9,),
    "trefoil": (10, 11),
}
"""Fringe numbers by name."""
SYNONYMS = {"defocus": "power", "focus": "power", "astig": "astigmatism"}


@cache
def _sequence(order: str) -> tuple[Term, ...]:
    every = [(n, m) for n in range(MAX_DEGREE + 1) for m in range(-n, n + 1, 2)]
    if order == "ansi":
        return tuple(every)
    if order == "noll":  # cosines take the even numbers
        return tuple(sorted(every, key=lambda t: (t[0], abs(t[1]), (t[1] > 0) == (t[0] % 4 < 2) and -1)))
    if order == "fringe":
        low = [(n, m) for n, m in every if n + abs(m) <= 10]
        return (*sorted(low, key=lambda t: (t[0] + abs(t[1]), t[0], -t[1])), (12, 0))
    raise MetrologyError(f"unknown Zernike order {order!r}; choose fringe, noll or ansi")


def terms(order: str = "fringe", count: int = 36) -> tuple[Term, ...]:
    """The first `count` terms in "fringe", "noll" or "ansi" order. Fringe and Noll number them from 1, ANSI from 0."""
    sequence = _sequence(order)
    if not 1 <= count <= len(sequence):
        raise MetrologyError(f"the {order} order has 1 to {len(sequence)} terms here, got {count}")
    return sequence[:count]


def norm(term: Term) -> float:
    """A term's unnormalised coefficient over its RMS."""
    return float(np.sqrt((term[0] + 1) * (2 if term[1] else 1)))


def name(term: Term) -> str:
    n, m = term
    first = {(0, 0): "piston", (1, 1): "tilt", (2, 0): "power"}.get((n, abs(m)))
    families = ("spherical", "coma", "astigmatism", "trefoil", "tetrafoil", "pentafoil")
    family = families[abs(m)] if abs(m) < len(families) else f"{abs(m)}-foil"
    rank = (n - abs(m)) // 2 + (abs(m) > 1) - (m == 0)
    prefix = {1: "", 2: "2nd ", 3: "3rd "}.get(rank, f"{rank}th ")
    return (first or prefix + family) + ("" if m == 0 else " cos" if m > 0 else " sin")


def evaluate(chosen: Iterable[Term], x: Floats, y: Floats, obstruction: float = 0.0) -> Floats:
    """Unnormalised terms, stacked along a first axis. With an obstruction they are Mahajan's annular ones."""
    squared, point = x * x + y * y, x + 1j * y
    values = []
    for n, m in chosen:
        radial = _jacobi((n - abs(m)) // 2, abs(m), squared, obstruction)
        azimuthal = point ** abs(m)
        values.append(radial * (azimuthal.real if m >= 0 else azimuthal.imag))
    return np.array(values)


def _jacobi(degree: int, m: int, squared: Floats, obstruction: float) -> Floats:
    """The radial polynomial over radius^m, as a function of the squared radius."""
    if not obstruction:
        return np.asarray(eval_jacobi(degree, 0, m, 2 * squared - 1))
    inner = obstruction**2
    nodes, weights = np.polynomial.legendre.leggauss(MAX_DEGREE + 1)
    weights *= (inner + (1 - inner) * (nodes + 1) / 2) ** m / 2
    triangle = np.linalg.qr(np.polynomial.legendre.legvander(nodes, degree) * np.sqrt(weights)[:, None]).R
    series = np.linalg.inv(triangle)[:, -1] * np.sign(triangle[-1, -1]) / np.sqrt(2 * degree + m + 1)
    return np.asarray(np.polynomial.legendre.legval((2 * squared - 1 - inner) / (1 - inner), series))


def fringe_numbers(names: Iterable[str | int] | str) -> tuple[int, ...]:
    """Fringe numbers from names ("tilt"), numbers (9, "Z9") and ranges ("Z1-Z9"); "none" is no term."""
    numbers: set[int] = set()
    for word in re.split(r"[,;\s]+", names if isinstance(names, str) else ",".join(map(str, names))):
        group = SYNONYMS.get(word.lower(), word.lower())
        span = re.fullmatch(r"z?(\d{1,2})(?:-z?(\d{1,2}))?", group)
        if span and 1 <= int(span[1]) <= int(span[2] or span[1]) <= 36:
            numbers.update(range(int(span[1]), int(span[2] or span[1]) + 1))
        elif group in GROUPS:
            numbers.update(GROUPS[group])
        elif group not in ("", "none"):
            raise MetrologyError(
                f"unknown term {word!r}; use {', '.join(GROUPS)}, or Fringe numbers such as Z9 or Z1-Z9"
            )
    return tuple(sorted(numbers))


def fringe_names(numbers: Iterable[int]) -> tuple[str, ...]:
    """The inverse of `fringe_numbers`, with names where a whole group is present."""
    rest = set(numbers)
    groups = [group for group, members in GROUPS.items() if rest.issuperset(members)]
    rest.difference_update(*(GROUPS[group] for group in groups))
    return (*groups, *(f"Z{number}" for number in sorted(rest)))
