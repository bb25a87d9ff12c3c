import numpy as np
import pytest

from metrology_sim import ct


@pytest.mark.parametrize("views", [360, 250])
def test_back_projection_gives_an_analytic_disc(views):
    geometry, centre = ct.Geometry(128, 1.0, views=views, source_mm=400), np.array([12.0, -7])
    turn = np.exp(1j * geometry.angles)[:, None]
    source, heading = geometry.source_mm * turn, (1j * geometry.places - geometry.source_mm) * turn
    miss = ((complex(*centre) - source) * np.conj(heading) / np.abs(heading)).imag
    picture = ct.reconstruct(0.02 * 2 * np.sqrt(np.maximum(30**2 - miss**2, 0))[None], geometry)[0]
    x, y = np.meshgrid(geometry.places, geometry.places)
    reach = np.hypot(x - centre[0], y - centre[1])
    assert picture[reach < 27] == pytest.approx(0.02, rel=0.01)
    assert np.abs(picture[(reach > 33) & (reach < 45)]).mean() < 3e-4
    near = picture * (reach < 35)
    assert [(near * x).sum() / near.sum(), (near * y).sum() / near.sum()] == pytest.approx(centre, abs=0.01)


def test_a_scan_has_cupping_and_the_contrast_to_noise_that_was_asked_for(rng):
    geometry = ct.Geometry(128, 1.6, slices=2, spacing_mm=19)
    clean, noisy = (ct.scan(ct.Phantom(), geometry, rng, contrast_to_noise=each).values for each in (np.inf, 2))
    middle = np.s_[:, 42:86, 42:86]
    assert (clean[middle][0] - clean[middle][1]).mean() / (noisy - clean)[middle].std() == pytest.approx(2, rel=0.05)
    assert 1.02 < clean[1, 64, 22] / clean[1, 64, 64] < 1.15


def test_the_papers_cap_is_14_6_mm_high():
    assert ct.Phantom().height_mm == pytest.approx(200 - np.sqrt(200**2 - 75**2))


@pytest.mark.parametrize("bulge", [1, -1])
def test_random_interfaces_lie_within_the_slices(bulge, rng):
    for _ in range(100):
        phantom = ct.random_phantom(rng, bulge=bulge, most_tilt_deg=3)
        places = complex(*phantom.center_mm) + np.outer(
            [0, 0.2, 0.5], phantom.diameter_mm * np.exp(1j * np.arange(63) / 10)
        )
        levels = phantom.level_mm(places.real, places.imag)
        assert 0.5 < levels.min() < levels.max() < 18.5
