import numpy as np
import pytest

from metrology_kit import MetrologyError
from psi_core import Conic, HeightMap, analyze, average, flip, null_conic, subtract
from tests.mirrors import NM_PER_RADIAN, disc_map, measure, mirror


def test_averaging_lowers_noise_and_reports_it(rng):
    heights, _ = disc_map({(2, 2): 10})
    mean = average(analyze(heights + rng.normal(0, 2, heights.shape) + 100 * k) for k in range(16))
    assert (mean.residual_rms_nm, mean.record.repeatability_nm) == pytest.approx((0.5, 2), rel=0.02)
    assert (mean.record.averaged, mean.zernike_nm[4]) == (16, pytest.approx(10, abs=0.05))


def test_a_pupil_that_moved_is_laid_onto_the_first():
    mean = average(measure(mirror(circle=circle)) for circle in [(128, 128, 100), (140.5, 120, 104)])
    assert mean.zernike_nm[[4, 7, 8]] / NM_PER_RADIAN == pytest.approx([0.3, -0.2, 0.5], abs=0.005)


def test_opposite_unknown_signs_are_not_averaged_to_a_perfect_mirror():
    with pytest.raises(MetrologyError, match="turned over"):
        average([measure(mirror()), measure(mirror(step=-np.pi / 2))])


def test_a_reference_is_subtracted_on_the_cameras_pixels():
    part, bench = disc_map({(2, 2): 10})[0], np.random.default_rng(0).normal(size=(220, 230))
    measured = analyze(HeightMap(part + bench[5:205, 20:220], origin_px=(8, 21)))
    corrected = subtract(measured, HeightMap(bench, origin_px=(3, 1)))
    np.testing.assert_allclose(corrected.raw.height_nm, part, atol=1e-9)
    assert corrected.record.reference_subtracted


def test_a_paraboloid_nulls_to_nothing():
    # From its centre of curvature, a paraboloid lies r^4 / 8 R^3 behind the sphere, and Z9 is a sixth of that.
    spherical_nm = -1e6 * 76.1**4 / (48 * 1215**3)
    heights, pupil = disc_map({(4, 0): spherical_nm, (2, 0): 50})
    nulled = null_conic(analyze(heights, pupil=pupil), Conic(-1, 1215, 152.2))
    assert nulled.rms_nm < 0.004 * abs(spherical_nm)
    assert nulled.power_nm == pytest.approx(50, abs=0.2)
    assert nulled.record.conic.constant == -1


def test_the_null_waits_for_the_sign():
    surface = measure(mirror())
    with pytest.raises(MetrologyError, match="needs the sign"):
        null_conic(surface, Conic(-1, 500, 50))
    turned = flip(surface)
    assert turned.sign_known
    np.testing.assert_allclose(turned.zernike_nm, -surface.zernike_nm)
