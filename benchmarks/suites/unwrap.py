"""Phase unwrapping."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from benchmarks.parts import Heat, Race, Scene, Suite, Trial
from benchmarks.unwrappers import (
    COHERENCE,
    OPENCV,
    SCIKIT_IMAGE,
    SNAPHU,
    WHIRLWIND,
    WRONG,
    Wrapped,
    error_gallery,
    ours,
)
from metrology_kit.arrays import Floats
from metrology_sim import masks, noise, surfaces
from metrology_sim.grid import Shape, inscribed_circle

Case: TypeAlias = tuple[Wrapped, Floats]
"""The truth is NaN where it is not scored."""
Recipe: TypeAlias = Callable[[Shape, Generator], Case]


def _terrain(shape: Shape, rng: Generator) -> Floats:
    """As steep per pixel at every size."""
    return surfaces.terrain(shape, rng, height=20 * shape[0] / 256)


def _clean(shape: Shape, rng: Generator) -> Case:
    truth = _terrain(shape, rng)
    return Wrapped(noise.wrap(truth)), truth


def _gaussian(snr_db: float) -> Recipe:
    def recipe(shape: Shape, rng: Generator) -> Case:
        truth = _terrain(shape, rng)
        return Wrapped(noise.gaussian(truth, rng, snr_db=snr_db)), truth

    return recipe


def _salt_and_pepper(density: float) -> Recipe:
    def recipe(shape: Shape, rng: Generator) -> Case:
        truth = _terrain(shape, rng)
        return Wrapped(noise.salt_and_pepper(truth, rng, density=density)), truth

    return recipe


def _cliffs(shape: Shape, rng: Generator) -> Case:
    truth = surfaces.cliffs(shape, rng)
    return Wrapped(noise.wrap(truth)), truth


def _rough_cliffs(shape: Shape, rng: Generator) -> Case:
    truth = surfaces.cliffs(shape, rng)
    wrapped = noise.gaussian(truth, rng, snr_db=np.where(masks.patches(shape, rng, count=4), 0.0, 25.0))
    valid = ~masks.patches(shape, rng, count=3)
    return Wrapped(wrapped, valid), np.where(valid, truth, np.nan)


def _masked(vanes: int) -> Recipe:
    def recipe(shape: Shape, rng: Generator) -> Case:
        truth = _terrain(shape, rng)
        valid = masks.aperture(shape, inscribed_circle(shape), obstruction=0.25, vanes=vanes) == 1
        valid &= ~masks.patches(shape, rng, count=6)
        wrapped = np.where(valid, noise.gaussian(truth, rng, snr_db=5), 0)
        return Wrapped(wrapped, valid), np.where(valid, truth, np.nan)

    return recipe


def _quarter_noise(shape: Shape, rng: Generator) -> Case:
    truth, corner = _terrain(shape, rng), np.zeros(shape, bool)
    corner[: shape[0] // 2, : shape[1] // 2] = True
    return Wrapped(noise.scramble(truth, rng, where=corner)), np.where(corner, np.nan, truth)


RECIPES: dict[str, Recipe] = {
    "clean": _clean,
    "5 dB": _gaussian(5),
    "0 dB": _gaussian(0),
    "salt and pepper 0.09": _salt_and_pepper(0.09),
    "salt and pepper 0.21": _salt_and_pepper(0.21),
    "cliffs": _cliffs,
    "cliffs, noisy patches, holes": _rough_cliffs,
    "annulus with holes, 5 dB": _masked(0),
    "the same, cut by 4 vanes": _masked(4),
    "a quarter pure noise": _quarter_noise,
}


def scene(name: str, side: int) -> Scene[Wrapped, Floats]:
    return Scene(name if side == 256 else f"{name}, {side}x{side}", lambda rng: RECIPES[name]((side, side), rng))


OURS = ours("auto")

SUITE = Suite(
    "unwrap",
    "Unwrapping",
    [
        Trial(
            "Against the peers",
            "Maps of 256x256: bicubic terrain spanning 20 rad from a matrix of up to 20x20, or cliffs of 2 to 5 cycles "
            "that fade along their length, with one aliased slope. *s dB* is complex Gaussian noise of variance "
            "10^(-s/10). A pixel is wrong if it is over pi from the noise-free truth after one constant is removed; "
            f"pure noise is not scored. SNAPHU and whirlwind get a coherence of {COHERENCE} and one look.",
            [scene(name, 256) for name in RECIPES],
            [OURS, SCIKIT_IMAGE, OPENCV, WHIRLWIND, SNAPHU],
            [WRONG],
            cases=24,
            gallery=error_gallery("cliffs, noisy patches, holes", 10),
        ),
        Trial(
            "Cliffs, over more maps",
            "Where cliffs, holes and noise wall a region off, its level is a guess for every method. A few such maps "
            "decide the mean, so here is a larger sample against the nearest peer; it includes the maps above.",
            [scene(name, 256) for name in RECIPES if name.startswith("cliffs")],
            [OURS, SCIKIT_IMAGE],
            [WRONG],
            cases=200,
        ),
        Trial(
            "The named methods",
            "`unwrap(method=...)` on the same maps.",
            [scene(name, 256) for name in RECIPES],
            [ours(method) for method in ("goldstein", "quality", "dct", "tie")],
            [WRONG],
            cases=24,
        ),
        Trial(
            "The timed maps",
            "The terrain's height grows with the side, so that its slopes stay.",
            [scene(name, 1024) for name in ("clean", "0 dB", "a quarter pure noise")],
            [OURS, SCIKIT_IMAGE],
            [WRONG],
            cases=4,
            slow=True,
        ),
    ],
    [
        Race(
            "Speed",
            "The larger input is 4096x4096, with 16 times the pixels. Its peak memory is that of the whole process.",
            [
                Heat(scene("clean", 1024), [OURS, SCIKIT_IMAGE, OPENCV], scene("clean", 4096)),
                Heat(scene("0 dB", 1024), [OURS, SCIKIT_IMAGE, WHIRLWIND, SNAPHU], scene("0 dB", 4096)),
                Heat(scene("a quarter pure noise", 1024), [OURS, SCIKIT_IMAGE], scene("a quarter pure noise", 4096)),
            ],
        )
    ],
)
