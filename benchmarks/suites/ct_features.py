"""ct-quadric's fits to points, and to features in real scans."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.io import loadmat
from scipy.spatial.transform import Rotation

from benchmarks.data import fetch
from benchmarks.parts import Heat, Method, Race, Scene, Score, Trial
from ct_quadric import Fit, Volume, fit_points, measure_feature, read_points, read_volume
from metrology_kit.arrays import Floats

NIST = ("pla23", "sph1", "sph11", "sph20", "cyl4", "cyl25", "cyl29", "con4", "con24")
NIST_SHAPES = {"pla": "plane", "sph": "sphere", "cyl": "cylinder", "con": "cone"}
RODS = (188, 256), (197, 290), (254, 323), (321, 257), (312, 224), (255, 190), (197, 223)
"""Row and column, in slice 32."""


def nist(name: str) -> tuple[tuple[Floats, str], Floats]:
    folder = fetch("nist")
    return (read_points(folder / f"{name}.ds"), NIST_SHAPES[name[:3]]), np.loadtxt(folder / f"{name}.fit")


def nist_error(fit: Fit, truth: Floats) -> float:
    """A point may slide in its plane or along its axis, and a direction may be reversed."""
    surface: Any = fit.surface
    gap = truth[:3] - surface.center
    if surface.shape == "sphere":
        return float(max(np.linalg.norm(gap), abs(surface.diameter - truth[3])))
    axis = surface.frame[2]
    errors = [
        np.linalg.norm(np.cross(axis, truth[3:6])),
        np.linalg.norm(gap @ axis if surface.shape == "plane" else np.cross(gap, axis)),
    ]
    if surface.shape == "cylinder":
        errors.append(abs(surface.diameter - truth[6]))
    if surface.shape == "cone":
        errors += [abs(surface.distances(truth[None, :3])[0] + truth[6]), np.radians(abs(surface.angle_deg - truth[7]))]
    return float(max(errors))


def _placed(points: Floats, rng: Generator) -> tuple[Floats, float]:
    turned = Rotation.random(rng=rng).apply(points) + rng.uniform(-500, 500, 3)
    return turned + rng.normal(0, 0.02, points.shape), 10.0


def cylinder(count: int, arc_deg: float) -> Scene[Floats, float]:
    def make(rng: Generator) -> tuple[Floats, float]:
        turn = np.radians(arc_deg) * rng.random(count)
        return _placed(np.column_stack([10 * np.cos(turn), 10 * np.sin(turn), 30 * rng.random(count)]), rng)

    return Scene(f"{count:,} points on {arc_deg:g} degrees of a cylinder", make)


def cap(count: int, arc_deg: float) -> Scene[Floats, float]:
    def make(rng: Generator) -> tuple[Floats, float]:
        z, turn = rng.uniform(np.cos(np.radians(arc_deg / 2)), 1, count), rng.uniform(0, 2 * np.pi, count)
        return _placed(
            10 * np.column_stack([np.sqrt(1 - z * z) * np.cos(turn), np.sqrt(1 - z * z) * np.sin(turn), z]), rng
        )

    return Scene(f"{count:,} points on {arc_deg:g} degrees of a sphere", make)


def _radii(shape: str) -> list[Method[Floats, float]]:
    def peer(points: Floats) -> float:
        from skspatial import objects

        return float(getattr(objects, shape.capitalize()).best_fit(points).radius)

    return [
        Method("ct-quadric", lambda points: float(fit_points(points, shape).surface.sizes[0])),
        Method("scikit-spatial", peer, ("skspatial",)),
    ]


@cache
def _catphan() -> Volume:
    return read_volume(fetch("catphan") / "dicom.zip")


def rod(row: int, column: int) -> Fit:
    volume = _catphan()
    near = np.array([column, row, 32]) * volume.pitch
    return measure_feature(volume.values, spacing_mm=volume.spacing_mm, shape="cylinder", near_mm=near)


def disc() -> Fit:
    picture = loadmat(fetch("acrylic-disc") / "htc2022_solid_disc_full_recon_fbp.mat")["reconFullFbp"]
    return measure_feature(picture, spacing_mm=1, shape="cylinder", near_mm=(250, 250, 0))


def void() -> Fit:
    volume = read_volume(fetch("cement") / "cement_128x128x128.tif")
    return measure_feature(volume.values, spacing_mm=1, shape="sphere", near_mm=(89, 70, 43))


REAL: dict[str, tuple[Callable[[], Fit], str]] = {
    **{
        f"rod at row {row}, column {column} (mm)": (partial(rod, row, column), "12.19 to 12.27") for row, column in RODS
    },
    "acrylic disc (px)": (disc, "470.0"),
    "largest cement void (voxels)": (void, "26.8 or more"),
}
RADIUS_ERROR = Score[float, float](
    "Radius error (%)", lambda found, truth: 100 * abs(found / truth - 1), ".3f", "lower"
)

TRIALS: list[Trial[Any, Any, Any]] = [
    Trial(
        "NIST reference pairs",
        "From no start value. The error is the largest in any length, direction or angle. These are self-check data, "
        "and no certification.",
        [Scene(name, partial(lambda name, _: nist(name), name)) for name in NIST],
        [Method("ct-quadric", lambda given: fit_points(*given))],
        [Score("Largest error", nist_error, ".1e")],
    ),
    Trial(
        "Cylinders",
        "Radius 10 and length 30, in any pose, with noise of 0.02.",
        [cylinder(300, 360), cylinder(300, 40)],
        _radii("cylinder"),
        [RADIUS_ERROR],
        cases=10,
    ),
    Trial("Spheres", "Likewise.", [cap(300, 360), cap(300, 30)], _radii("sphere"), [RADIUS_ERROR], cases=40),
    Trial(
        "Real scans",
        "The seven rods of a Catphan phantom from its zipped DICOM series, one laboratory slice with strong cupping, "
        "and a micro-CT of cement. [datasets/](../datasets) names their makers. The quoted diameters come from a "
        "separate, simpler analysis, and were at hand while the edge fit was designed.",
        [Scene(name, partial(lambda measure, _: (measure, None), measure)) for name, (measure, _) in REAL.items()],
        [Method("ct-quadric", lambda measure: measure())],
        [
            Score("Diameter", lambda fit, _: fit.surface.diameter, ".2f"),
            Score("Its deviation", lambda fit, _: fit.uncertainty["diameter"], ".2f"),
            Score("Form error", lambda fit, _: fit.form_error, ".2f"),
        ],
        quoted={(name, "ct-quadric"): known for name, (_, known) in REAL.items()},
    ),
]
RACE = Race(
    "Speed of a fit",
    "scikit-spatial's sphere is one algebraic step, which is biased on caps.",
    [
        Heat(cylinder(1000, 360), _radii("cylinder")),
        Heat(cylinder(100, 360), _radii("cylinder")),
        Heat(cap(1000, 360), _radii("sphere")),
    ],
)
