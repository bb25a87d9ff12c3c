"""The simulated streams that the networks learn from."""

import numpy as np
from numpy.random import Generator

from metrology_kit.arrays import Floats
from metrology_sim import cells, holograms, masks, noise, surfaces
from metrology_sim.grid import Shape
from psi_core.learned.pairs import Pair

GUIDED_SIDE, PAPER_SIDE = 192, 256


def guided_scene(rng: Generator) -> Pair:
    shape = GUIDED_SIDE, GUIDED_SIDE
    truth = _slide(shape, rng) if rng.random() < 0.7 else _landscape(shape, rng)
    wrapped = _through_an_objective(truth, rng) if rng.random() < 0.2 else noise.at_random(truth, rng, speckled=0.5)
    if rng.random() < 0.15:
        wrapped[~masks.at_random(shape, rng)] = np.nan
    return Pair(wrapped + rng.uniform(0, 2 * np.pi), truth)


def paper_scene(rng: Generator) -> Pair:
    """The paper's terrain, and a few cells."""
    shape, chance = (PAPER_SIDE, PAPER_SIDE), rng.random()
    if rng.random() < 0.9:
        truth = surfaces.terrain(shape, rng, height=rng.choice([20, rng.uniform(2, 24)]))
    else:
        truth = cells.specimen(shape, rng, count=6, radius_px=(12, 40), peak=(1, 7), inside=False).phase
    truth += rng.uniform(-np.pi, np.pi) * (rng.random() < 0.5)
    if chance < 0.85:
        return Pair(noise.salt_and_pepper(truth, rng, density=max(rng.uniform(-0.12, 0.26), 0)), truth)
    if chance < 0.92:
        return Pair(noise.impulses(truth, rng, density=rng.uniform(0, 0.25)), truth)
    return Pair(noise.speckle(truth, rng, contrast=rng.uniform(0, 0.7), grain_px=rng.choice([0, 1])), truth)


def _slide(shape: Shape, rng: Generator) -> Floats:
    """Objects of one sign on an uneven background. Most are thick, since thin ones teach little."""
    radius = np.exp(rng.uniform(np.log(12), np.log(64)))
    kinds = [("thick",), ("thick", "round", "bead"), ("round", "bead"), tuple(cells.PROFILES)][rng.integers(4)]
    highest = min(radius * rng.uniform(0.2, 1.3), 45)
    objects = cells.specimen(
        shape,
        rng,
        kinds=kinds,
        count=int(np.ceil(rng.uniform(0.15, 0.8) * shape[0] * shape[1] / (2.2 * radius) ** 2)) if radius > 20 else 12,
        radius_px=(0.6 * radius, 1.25 * radius),
        peak=(0.4 * highest, highest),
        spacing=rng.choice([0.5, 0.9, 1.1]),
        inside=False,
    ).phase * rng.choice([-1, 1])
    chance = rng.random()
    if chance < 0.3:
        return np.asarray(objects + surfaces.tilted(shape, rng, steepest=rng.random() ** 3))
    if chance < 0.6:
        return np.asarray(objects + surfaces.terrain(shape, rng, height=12 * rng.random() ** 2, max_knots=8))
    return np.asarray(objects)


def _landscape(shape: Shape, rng: Generator) -> Floats:
    family = rng.random()
    if family < 0.5:
        return surfaces.terrain(shape, rng, height=rng.uniform(5, 44), max_knots=16)
    if family < 0.7:  # tissue
        return np.asarray(
            np.sum(
                [
                    surfaces.terrain(shape, rng, height=rng.uniform(0, 120 / n), min_knots=n, max_knots=2 * n)
                    for n in (4, 12, 30)
                ],
                0,
            )
        )
    if family < 0.85:
        return surfaces.cliffs(shape, rng, count=int(rng.integers(3)), aliased_slopes=int(rng.integers(2)))
    return surfaces.tilted(shape, rng, steepest=2.8 * rng.random())


def _through_an_objective(truth: Floats, rng: Generator) -> Floats:
    """A pupil drops the light of steep rims, and leaves vortices there."""
    steep = np.percentile(np.abs(np.diff(truth[::4])), 85) / (2 * np.pi)
    field = np.exp(1j * truth.astype(np.float32))
    field *= 1 + rng.uniform(0, 0.5) * noise.speckle_field((len(truth), len(truth)), rng, grain_px=rng.uniform(0.5, 2))
    field += rng.uniform(0, 0.5) * noise.speckle_field((len(truth), len(truth)), rng, grain_px=0)
    return np.asarray(np.angle(holograms.through_pupil(field, max(rng.uniform(0.15, 0.6), 1.5 * steep))))


SCENES = {"guided": guided_scene, "umnet": paper_scene}
