"""Wrapped maps with their truth: a user's files, and pieces of them to train on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator

from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Floats, float_map
from metrology_kit.images import read_image
from metrology_kit.inputs import files_in
from metrology_sim.noise import wrap
from psi_core.learned.features import slope_features
from psi_core.unwrapping import checked

SUFFIXES = (".npy", ".tif", ".tiff")
LEAST_COHERENCE = 0.15


class Pair(NamedTuple):
    """Radians, NaN where unknown."""

    wrapped: Floats
    truth: Floats


Scene: TypeAlias = Callable[[Generator], Pair]
Preparation: TypeAlias = Callable[[Pair], tuple[Array, Array]]


class PairFiles(NamedTuple):
    wrapped: Path
    truth: Path

    def read(self) -> Pair:
        wrapped, truth = (float_map(str(path), read_image(path)) for path in self)
        if wrapped.shape != truth.shape:
            raise MetrologyError(f"{self.wrapped} has shape {wrapped.shape}, but its truth has {truth.shape}")
        return Pair(wrapped, truth)


def find_pairs(folder: Path) -> list[PairFiles]:
    """Files of one name in `folder`/wrapped and `folder`/truth. Each pair is read, so that a bad one is named now."""
    if not ((folder / "wrapped").is_dir() and (folder / "truth").is_dir()):
        raise MetrologyError(f"{folder} must hold the folders wrapped and truth, with a TIFF or .npy map of each name")
    wrapped, truth = ({path.stem: path for path in files_in(folder / part, SUFFIXES)} for part in PairFiles._fields)
    if lone := [path for name, path in (wrapped | truth).items() if name not in wrapped or name not in truth]:
        raise MetrologyError(f"{lone[0]} has no partner of the same name; add it, or take this one out")
    if not wrapped:
        raise MetrologyError(f"{folder / 'wrapped'} holds no {', '.join(SUFFIXES)} files")
    pairs = [PairFiles(path, truth[name]) for name, path in wrapped.items()]
    for files in pairs:
        _check(files)
    return pairs


def _check(files: PairFiles) -> None:
    wrapped, truth = files.read()
    try:
        both = checked(wrapped, np.isfinite(truth))[1]
    except MetrologyError as error:
        raise MetrologyError(f"{files.wrapped}: {error}") from error
    if abs(np.exp(1j * (wrapped[both] - truth[both])).mean()) < LEAST_COHERENCE:
        raise MetrologyError(
            f"{files.truth} does not wrap to {files.wrapped.name}; it must be the same phase, unwrapped, in radians"
        )


@dataclass(frozen=True)
class Pieces:
    """A scene made of squares of the user's pairs: mirrored, turned, of either sign and at any level."""

    pairs: Sequence[PairFiles]
    side: int

    def __call__(self, rng: Generator) -> Pair:
        whole = np.stack(self.pairs[int(rng.integers(len(self.pairs)))].read())
        known = np.flatnonzero(np.isfinite(whole).all(0))
        centre = np.unravel_index(known[rng.integers(len(known))], whole.shape[1:])
        top, left = np.clip(np.array(centre) - self.side // 2, 0, np.maximum(np.array(whole.shape[1:]) - self.side, 0))
        part, square = whole[:, top : top + self.side, left : left + self.side], np.empty((2, self.side, self.side))
        square[:] = np.nan
        square[:, : part.shape[1], : part.shape[2]] = np.where(np.isfinite(part), part, np.nan)
        square = np.rot90(square[:, :: int(rng.choice([-1, 1]))], int(rng.integers(4)), (1, 2))
        wrapped, truth = rng.choice([-1, 1]) * square + rng.uniform(-np.pi, np.pi)
        # The two may differ by any constant.
        lag = np.angle(np.nansum(np.exp(1j * (wrapped - truth))))
        return Pair(wrap(wrapped), truth + lag)


@dataclass(frozen=True)
class Examples:
    """A scene's pairs as a network and its loss take them."""

    scene: Scene
    prepare: Preparation
    source: str

    def __call__(self, rng: Generator) -> tuple[Array, Array]:
        given, truth = self.prepare(self.scene(rng))
        return given, truth.astype(np.float32)


def examples_from(data: Path | None, simulated: Scene, side: int, prepare: Preparation) -> Examples:
    if data is None:
        return Examples(simulated, prepare, "simulated")
    pairs = find_pairs(data)
    return Examples(Pieces(pairs, side), prepare, f"{len(pairs)} pairs")


def for_slopes(pair: Pair) -> tuple[Array, Array]:
    return slope_features(pair.wrapped, np.isfinite(pair.wrapped)), pair.truth
