"""The simulated streams that the networks learn from."""

import cv2
import numpy as np
from numpy.random import Generator

from metrology_kit.arrays import Floats
from metrology_sim import Bench, expose, masks, noise, surfaces
from metrology_sim.grid import Shape
from psi_core.learned.pairs import Pair

GUIDED_SIDE, PAPER_SIDE = 192, 128


def guided_scene(rng: Generator) -> Pair:
    shape = GUIDED_SIDE, GUIDED_SIDE
    truth, chance = _surface(shape, rng), rng.random()
    if chance < 0.08:
        wrapped = _on_a_bench(truth, rng)
    elif chance < 0.16:
        snr_db = cv2.resize(rng.uniform(-18, 30, (4, 4)), shape, interpolation=cv2.INTER_CUBIC)
        wrapped = noise.gaussian(truth, rng, snr_db=snr_db)
    else:
        wrapped = noise.at_random(truth, rng, speckled=0.06)
    if rng.random() < 0.25:
        wrapped[~masks.at_random(shape, rng)] = np.nan
    return Pair(wrapped + rng.uniform(0, 2 * np.pi), truth)


def paper_scene(rng: Generator) -> Pair:
    """Spheres, random surfaces, polynomials and hills, under Gaussian or salt-and-pepper noise."""
    shape, family, chance = (PAPER_SIDE, PAPER_SIDE), rng.random(), rng.random()
    if family < 0.42:
        truth = surfaces.sphere(shape, rng, max_span=66)
    elif family < 0.76:
        truth = surfaces.terrain(shape, rng, height=rng.uniform(8, 26), max_knots=9)
    elif family < 0.94:
        truth = surfaces.tilted(shape, rng, steepest=rng.uniform(0.02, 0.7))
    else:
        truth = surfaces.hills(shape, rng, count=3, height=20)
    truth += rng.uniform(-np.pi, np.pi) * (rng.random() < 0.7)
    if chance < 0.8:
        wrapped = noise.salt_and_pepper(truth, rng, density=max(rng.uniform(-0.45, 0.4), 0))
    else:
        wrapped = noise.speckle(truth, rng, contrast=rng.uniform(0, 0.8), grain_px=0)
    if rng.random() < 0.15:
        wrapped[~masks.at_random(shape, rng)] = np.nan
    return Pair(wrapped, truth)


def _surface(shape: Shape, rng: Generator) -> Floats:
    family = rng.random()
    if family < 0.36:
        return surfaces.terrain(shape, rng, height=rng.uniform(28, 48), min_knots=9, max_knots=16)
    if family < 0.62:
        gentle = surfaces.terrain(shape, rng, height=rng.uniform(1, 44), max_knots=12)
        return gentle + surfaces.tilted(shape, rng, steepest=rng.uniform(0, 1)) if rng.random() < 0.4 else gentle
    if family < 0.68:
        return surfaces.terrain(shape, rng, height=rng.uniform(1, 14), min_knots=16, max_knots=48)
    if family < 0.75:
        return surfaces.cliffs(shape, rng, count=int(rng.integers(3)), aliased_slopes=int(rng.integers(2)))
    return surfaces.tilted(shape, rng, steepest=3 * rng.random() ** 1.5)


def _on_a_bench(truth: Floats, rng: Generator) -> Floats:
    """Dim edges, a misaligned pinhole, dust and an obstruction, from four frames."""
    bench = Bench(
        frames=4,
        step_error=rng.normal(0, 0.06),
        airy_fill=rng.uniform(0.3, 1),
        misalignment=tuple(rng.normal(0, 0.2, 2)),
        visibility=rng.uniform(0.3, 0.95),
        noise=rng.uniform(0.003, 0.06),
        dust=int(rng.integers(4)),
        obstruction=rng.choice([0, rng.uniform(0.1, 0.4)]),
    )
    scene = expose(truth, bench, rng, circle=(len(truth) / 2, len(truth) / 2, len(truth) * rng.uniform(0.45, 0.8)))
    first, second, third, fourth = scene.frames.astype(np.float32)
    wrapped = np.arctan2(fourth - second, first - third)
    return np.where(scene.valid | (rng.random() < 0.4), wrapped, np.nan)


SCENES = {"guided": guided_scene, "aspp-cnn": paper_scene}
