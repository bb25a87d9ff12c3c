import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from prysm import polynomials

from metrology_kit import MetrologyError
from metrology_sim.grid import unit_coordinates
from psi_core import HeightMap, Pupil, analyze, bands, psd, slope, zernike
from tests.mirrors import disc_map


@pytest.mark.parametrize(
    ("order", "peer", "numbers"),
    [
        ("fringe", polynomials.fringe_to_nm, range(1, 37)),
        ("noll", polynomials.noll_to_nm, range(1, 92)),
        ("ansi", polynomials.ansi_j_to_nm, range(91)),
    ],
)
def test_orders_agree_with_prysm(order, peer, numbers):
    assert list(zernike.terms(order, len(numbers))) == [tuple(peer(number)) for number in numbers]


def test_fringe_37_is_spherical():
    assert zernike.terms("fringe", 37)[-1] == (12, 0)


def test_annular_terms_are_mahajans():
    radius, hole = np.linspace(0.4, 1, 9), 0.4
    defocus, coma, spherical = zernike.evaluate([(2, 0), (3, 1), (4, 0)], radius, 0 * radius, hole)
    e2, e4 = hole**2, hole**4
    np.testing.assert_allclose(defocus, (2 * radius**2 - 1 - e2) / (1 - e2))
    scale = (1 - e2) * np.sqrt((1 + e2) * (1 + 4 * e2 + e4))
    np.testing.assert_allclose(coma, (3 * (1 + e2) * radius**3 - 2 * (1 + e2 + e4) * radius) / scale)
    np.testing.assert_allclose(spherical, (6 * radius**4 - 6 * (1 + e2) * radius**2 + 1 + 4 * e2 + e4) / (1 - e2) ** 2)


@pytest.mark.parametrize("obstruction", [0, 0.4])
def test_normalised_coefficients_add_up_to_the_rms(obstruction):
    heights, pupil = disc_map({(2, 2): 10, (3, 1): -7, (4, 0): 5, (6, 0): 3}, obstruction=obstruction)
    surface = analyze(heights, remove="piston")
    assert surface.pupil.obstruction == pytest.approx(pupil.obstruction, abs=0.002)
    assert np.linalg.norm(surface.zernike("noll", 37, normalized=True)[1:]) == pytest.approx(surface.rms_nm, rel=0.003)


@given(st.integers(0, 999))
def test_the_fit_equals_plain_least_squares(seed):
    rng = np.random.default_rng(seed)
    circle = 20 + rng.normal(), 25 + rng.normal(), 22.0
    heights = np.where(Pupil(*circle).mask((43, 50)) & (rng.random((43, 50)) > 0.3), rng.normal(size=(43, 50)), np.nan)
    valid = np.isfinite(heights)
    design = zernike.evaluate(zernike.terms(), *(axis[valid] for axis in unit_coordinates((43, 50), circle))).T
    surface = analyze(heights, pupil=circle)
    np.testing.assert_allclose(surface.zernike_nm, np.linalg.lstsq(design, heights[valid])[0], atol=1e-8)
    left = heights[valid] - design[:, :4] @ np.linalg.lstsq(design[:, :4], heights[valid])[0]
    np.testing.assert_allclose(surface.height_nm[valid], left, atol=1e-8)
    assert (surface.pv_nm, surface.rms_nm) == pytest.approx((np.ptp(left), left.std()))


def test_figures_of_power_and_astigmatism():
    heights, pupil = disc_map({(0, 0): 1e9, (1, 1): 500, (2, 0): 30, (2, 2): 12}, side=600)
    surface = analyze(heights, pupil=pupil)
    assert (surface.pv_nm, surface.pvr_nm, surface.rms_nm) == pytest.approx((24, 24, 12 / 6**0.5), rel=0.005)
    assert (surface.removed, surface.removed_power_nm) == (("piston", "tilt", "power"), pytest.approx(30, rel=1e-3))
    assert (surface.pv_with_power_nm, surface.rms_with_power_nm) == pytest.approx((72, 18), rel=0.005)
    kept = analyze(heights, pupil=pupil, remove="piston,tilt")
    assert (kept.rms_nm, kept.rms_without_power_nm) == pytest.approx((surface.rms_with_power_nm, surface.rms_nm))
    assert kept.removed_power_nm == 0


def test_pvr_forgives_a_spike(rng):
    heights, pupil = disc_map({(2, 2): 12}, side=400)
    heights += rng.normal(0, 1, heights.shape)
    heights[200, 200] = 90
    surface = analyze(heights, pupil=pupil)
    assert surface.pv_nm > 100
    assert surface.pvr_nm == pytest.approx(24 + 3, abs=0.4)


def test_strehl_of_a_quarter_wave_of_defocus():
    heights, _ = disc_map({(2, 0): 600 / 16})
    assert analyze(HeightMap(heights, 600), remove="none").strehl == pytest.approx(8 / np.pi**2, abs=1e-3)
    assert analyze(heights).strehl is None


def test_slope_in_microradians():
    heights, pupil = disc_map({(1, 1): 30, (1, -1): 40})
    found = slope(analyze(heights, pupil=pupil, remove="none", diameter_mm=20))
    assert (np.nanmean(found.x), np.nanmean(found.y), found.rms) == pytest.approx((3, 4, 5))


def test_the_spectrum_finds_a_ripple_and_keeps_its_variance():
    heights, _ = disc_map({}, side=400)
    heights += 2 * np.sin(2 * np.pi * np.arange(400) / 10)
    found = psd(analyze(HeightMap(heights, pixel_mm=0.05)))
    assert found.frequency[found.density.argmax()] == pytest.approx(2, abs=0.05)
    assert np.trapezoid(2 * np.pi * found.frequency * found.density, found.frequency) == pytest.approx(2, rel=0.05)


def test_slope_and_spectrum_have_no_seams_between_bands(monkeypatch, rng):
    heights, _ = disc_map({(2, 2): 40})
    surface = analyze(heights + rng.normal(0, 1, heights.shape))
    found = []
    for pixels in 1, 10**9:
        monkeypatch.setattr(bands, "CACHED_PIXELS", pixels)
        found.append([slope(surface).x, slope(surface).y, slope(surface).rms, psd(surface).density])
    for by_rows, whole in zip(*found, strict=True):
        np.testing.assert_allclose(by_rows, whole, rtol=1e-5)


@pytest.mark.parametrize("spelling", ["Z1-Z4", "piston, Tilt, defocus", [1, 2, 3, "z4"]])
def test_terms_as_people_type_them(spelling):
    assert zernike.fringe_numbers(spelling) == (1, 2, 3, 4)


def test_an_empty_map_is_refused():
    with pytest.raises(MetrologyError, match="nothing valid"):
        analyze(np.full((50, 50), np.nan))
