import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from ct_quadric import fit_points
from metrology_kit import MetrologyError

SHAPES = {
    "plane": lambda u, t: (8 * u, 3 * t, 0 * u),
    "sphere": lambda u, t: (7 * np.sin(u) * np.cos(t), 7 * np.sin(u) * np.sin(t), 7 * np.cos(u)),
    "cylinder": lambda u, t: (5 * np.cos(t), 5 * np.sin(t), 12 * u),
    "cone": lambda u, t: ((2 + 4 * u) * np.cos(t), (2 + 4 * u) * np.sin(t), 10 * u),
    "paraboloid": lambda u, t: (6 * u * np.cos(t), 6 * u * np.sin(t), 36 * u * u / 16),
    "ellipsoid": lambda u, t: (9 * np.sin(2 * u) * np.cos(t), 6 * np.sin(2 * u) * np.sin(t), 4 * np.cos(2 * u)),
}
FIGURES = {
    "sphere": ("radius", 7),
    "cylinder": ("radius", 5),
    "cone": ("angle_deg", 2 * np.degrees(np.arctan(0.4))),
    "paraboloid": ("focal_length", 4),
    "ellipsoid": ("radii", [9, 6, 4]),
}


def points_on(surface, rng, count=200, arc=2 * np.pi, noise=0.0):
    points = np.column_stack(surface(rng.uniform(0.1, 1.3, count), rng.uniform(0, arc, count)))
    return Rotation.random(rng=rng).apply(points) + rng.uniform(-1e3, 1e3, 3) + rng.normal(0, noise, points.shape)


@settings(max_examples=12)
@given(seed=st.integers(0, 10**6), arc=st.floats(2, 6.28))
@pytest.mark.parametrize("shape", SHAPES)
def test_exact_points_give_their_shape_in_any_pose(shape, seed, arc):
    fit = fit_points(points_on(SHAPES[shape], np.random.default_rng(seed), arc=arc), shape)
    assert fit.form_error < 1e-7
    if shape in FIGURES:
        assert getattr(fit.surface, FIGURES[shape][0]) == pytest.approx(FIGURES[shape][1], abs=1e-5)


@pytest.mark.parametrize("shape", FIGURES)
def test_the_uncertainty_is_the_scatter_of_repeats(shape, rng):
    name, truth = FIGURES[shape]
    fits = [fit_points(points_on(SHAPES[shape], rng, noise=0.02), shape) for _ in range(40)]
    scores = [(getattr(fit.surface, name) - np.array(truth)) / fit.uncertainty[name] for fit in fits]
    assert np.sqrt(np.mean(np.square(scores))) == pytest.approx(1, abs=0.3)


def test_a_shallow_cap_far_from_the_origin_has_no_bias(rng):
    def shallow(u, t):
        return SHAPES["sphere"](u / 6, t)

    radii = [fit_points(points_on(shallow, rng, 2000, noise=0.01) + 1e6, "sphere").surface.radius for _ in range(10)]
    assert np.mean(radii) == pytest.approx(7, abs=0.025)


@pytest.mark.parametrize("shape", FIGURES)
def test_a_robust_fit_leaves_outliers_out(shape, rng):
    points = points_on(SHAPES[shape], rng, 300, noise=0.005)
    points[:60] += rng.normal(0, 2, (60, 3))
    fit = fit_points(points, shape, robust=True)
    assert getattr(fit.surface, FIGURES[shape][0]) == pytest.approx(FIGURES[shape][1], rel=0.003)
    assert 55 <= np.count_nonzero(~fit.inliers) <= 65


@pytest.mark.parametrize(
    ("surface", "kind"),
    [
        (SHAPES["ellipsoid"], "ellipsoid"),
        (SHAPES["paraboloid"], "elliptic paraboloid"),
        (SHAPES["cylinder"], "elliptic cylinder"),
        (SHAPES["cone"], "cone"),
        (lambda u, t: (5 * u, t, u * t), "hyperbolic paraboloid"),
        (
            lambda u, t: (4 * np.cosh(u) * np.cos(t), 4 * np.cosh(u) * np.sin(t), 5 * np.sinh(u)),
            "hyperboloid of one sheet",
        ),
        (
            lambda u, t: (4 * np.sinh(u) * np.cos(t), 4 * np.sinh(u) * np.sin(t), 5 * np.cosh(u)),
            "hyperboloid of two sheets",
        ),
    ],
)
def test_a_general_quadric_has_its_class(surface, kind, rng):
    assert fit_points(points_on(surface, rng, 500, noise=0.002), "quadric").kind == kind


@pytest.mark.parametrize(
    ("points", "shape", "cause"),
    [
        (np.eye(3), "sphere", "at least 4"),
        (np.outer(np.arange(9), [1, 2, 3]), "plane", "on a line"),
        (np.ones((9, 3)), "sphere", "on a line"),
        (np.column_stack([np.cos(np.arange(9)), np.sin(np.arange(9)), np.ones(9)]), "sphere", "in a plane"),
        (np.ones((9, 2)), "plane", r"\(n, 3\)"),
        (np.eye(3), "torus", "unknown shape"),
    ],
)
def test_points_that_settle_nothing_are_refused(points, shape, cause):
    with pytest.raises(MetrologyError, match=cause):
        fit_points(points, shape)
