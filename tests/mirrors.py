"""A simulated mirror test that many tests share."""

import numpy as np

import psi_core
from metrology_sim import Bench, expose, noise, surfaces
from metrology_sim.grid import inscribed_circle

WAVELENGTH_NM = 632.8
NM_PER_RADIAN = WAVELENGTH_NM / (4 * np.pi)
FIGURE = {(2, 2): 0.3, (3, -1): -0.2, (4, 0): 0.5, (5, 3): 0.05}


def mirror(*, side=256, tilt=(14.0, 6.0), power=1.5, circle=None, seed=0, **bench):
    shape = (side, side) if np.ndim(side) == 0 else side
    circle = circle or inscribed_circle(shape, 0.9)
    terms = FIGURE | {(0, 0): 1.0, (1, 1): tilt[0], (1, -1): tilt[1], (2, 0): power}
    phase = surfaces.polynomial(shape, terms, circle)
    return expose(phase, Bench(**bench), np.random.default_rng(seed), circle=circle)


def measure(scene, **options):
    return psi_core.measure(getattr(scene, "frames", scene), wavelength_nm=WAVELENGTH_NM, **options)


def error(surface, scene):
    """The measured surface less the true one."""
    return psi_core.analyze(surface.raw.height_nm - scene.height_nm(WAVELENGTH_NM), pupil=scene.circle)


def disc_map(terms, side=200, obstruction=0.0):
    """Heights in nanometres on a round pupil, and that pupil."""
    pupil = psi_core.Pupil(*inscribed_circle((side, side), 0.95), obstruction)
    heights = surfaces.polynomial((side, side), terms, (pupil.row, pupil.column, pupil.radius_px))
    return np.where(pupil.mask((side, side)), heights, np.nan), pupil


def write_pairs(folder, count=3):
    """Noisy wrapped maps and their truth, as `train` and `evaluate` take them."""
    rng = np.random.default_rng(0)
    for part in "wrapped", "truth":
        (folder / part).mkdir(parents=True)
    for index in range(count):
        truth = surfaces.sphere((100, 140), rng, max_span=30)
        np.save(folder / "truth" / f"{index}.npy", truth)
        np.save(folder / "wrapped" / f"{index}.npy", noise.gaussian(truth, rng, snr_db=6))
