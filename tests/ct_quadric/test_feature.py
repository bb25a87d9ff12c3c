import numpy as np
import pytest

from ct_quadric import measure_feature
from metrology_kit import MetrologyError
from tests.volumes import solid

MIDDLE, AXIS = np.array([12.3, 11.6, 10.4]), np.array([2, -1, 2]) / 3


def along(points):
    return (points - MIDDLE) @ AXIS


def aside(points):
    return np.linalg.norm(np.cross(points - MIDDLE, AXIS), axis=-1)


def measure(values, shape, near=(13, 12.5, 11)):
    return measure_feature(values, spacing_mm=0.5, shape=shape, near_mm=near)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_ball_or_a_void_loses_no_radius(sign):
    fit = measure(sign * solid(lambda points: np.linalg.norm(points - MIDDLE, axis=-1) - 6.2), "sphere")
    assert fit.surface.radius == pytest.approx(6.2, abs=0.01)
    assert fit.surface.center == pytest.approx(MIDDLE, abs=0.01)


def test_a_slanted_rod():
    surface = measure(solid(lambda points: aside(points) - 4.1), "cylinder").surface
    assert surface.radius == pytest.approx(4.1, abs=0.01)
    assert abs(surface.axis @ AXIS) == pytest.approx(1, abs=1e-5)


def test_a_cone():
    fit = measure(solid(lambda points: aside(points) * np.cos(0.2) - along(points) * np.sin(0.2) - 4.5), "cone")
    assert fit.surface.angle_deg == pytest.approx(np.degrees(0.4), abs=0.15)


def test_a_face():
    surface = measure(solid(along), "plane").surface
    assert abs(surface.distances([MIDDLE])[0]) < 0.01
    assert abs(surface.normal @ AXIS) == pytest.approx(1, abs=1e-5)


def test_an_ellipsoid():
    radii = np.array([8, 6.5, 5])
    fit = measure(solid(lambda points: 6.5 * (np.linalg.norm((points - MIDDLE) / radii, axis=-1) - 1)), "ellipsoid")
    assert fit.surface.radii == pytest.approx(radii, abs=0.02)


def test_noise_holds_no_feature(rng):
    with pytest.raises(MetrologyError, match="no sphere was found"):
        measure(rng.normal(size=(44, 48, 52)), "sphere")


def test_a_point_beyond_the_volume_is_refused():
    with pytest.raises(MetrologyError, match="spans 26 x 24 x 22 mm"):
        measure(solid(along), "plane", (30, 1, 1))
