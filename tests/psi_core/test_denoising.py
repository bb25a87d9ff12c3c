import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import psi_core
from metrology_kit import MetrologyError
from metrology_sim import cells, masks, noise, surfaces
from metrology_sim.grid import inscribed_circle
from psi_core.denoising import denoised
from psi_core.denoising.outliers import stuck
from psi_core.denoising.splines import smooth
from psi_core.learned.scores import errors, rmse

SHAPE = (128, 160)


def denoise(wrapped):
    return denoised(wrapped, np.isfinite(wrapped), psi_core.unwrap(wrapped))


@given(st.integers(0, 999), st.integers(1, 14), st.integers(1, 14), st.floats(0.7, 8))
def test_splines_solve_their_equations(seed, rows, columns, reach):
    rng = np.random.default_rng(seed)
    values, domain = rng.normal(size=(rows, columns)), rng.random((rows, columns)) > 0.1
    expected = values.copy()
    for lines, inside in (expected, domain), (expected.T, domain.T):
        for line, usable in zip(lines, inside, strict=True):
            whole = [start for start in range(len(line) - 3) if usable[start : start + 4].all()]
            third = np.diff(np.eye(len(line)), 3, axis=0)[whole]
            line[:] = np.linalg.solve(np.eye(len(line)) + reach**6 * third.T @ third, line)
    assert smooth(values, domain, reach) == pytest.approx(expected, abs=1e-7)


@settings(max_examples=15)
@given(st.integers(0, 999))
def test_cells_on_an_exactly_flat_slide_stay_finite(seed):
    truth = cells.specimen(SHAPE, np.random.default_rng(seed), count=3, peak=(1.5, 3)).phase
    assert np.isfinite(denoise(noise.wrap(truth))).all()


def test_a_clean_map_keeps_its_rims_and_scratches(rng):
    truth = cells.specimen(SHAPE, rng, count=4, peak=(1.5, 3)).phase
    truth[5, 20:100] += 0.2
    assert np.abs(errors(denoise(noise.wrap(truth)), truth)).max() < 0.03


@pytest.mark.parametrize(("snr_db", "most"), [(30, 0.006), (10, 0.04), (0, 0.12)])
def test_the_filter_follows_the_noise(snr_db, most, rng):
    truth = surfaces.terrain(SHAPE, rng, height=12, min_knots=5, max_knots=5)
    assert rmse(denoise(noise.gaussian(truth, rng, snr_db=snr_db)), truth) < most


def test_fine_detail_that_stands_clear_of_the_noise_survives(rng):
    y, x = np.indices(SHAPE)
    bump, ripple = np.exp(-((y - 30) ** 2 + (x - 40) ** 2) / 4.5), np.sin(x * 2 * np.pi / 5) * (y > 80)
    base = surfaces.sphere(SHAPE, rng, max_span=20)
    found = errors(denoise(noise.gaussian(base + 0.6 * bump + 0.15 * ripple, rng, snr_db=25)), base).reshape(SHAPE)
    assert found[30, 40] == pytest.approx(0.6, abs=0.08)
    assert (found * ripple).sum() / (ripple**2).sum() == pytest.approx(0.15, abs=0.02)


def test_a_dim_edge_is_filtered_without_blurring_the_bright_middle(rng):
    truth = surfaces.terrain(SHAPE, rng, height=10, min_knots=6, max_knots=6)
    snr_db = np.where(np.indices(SHAPE)[1] < 110, 35.0, 5.0)
    error = errors(denoise(noise.gaussian(truth, rng, snr_db=snr_db)), truth).reshape(SHAPE)
    assert error[:, :100].std() < 0.006
    assert error[:, 120:].std() < 0.16


@pytest.mark.parametrize("shape", [(40, 40), (129, 70), (300, 500)])
def test_pure_noise_is_refused_and_a_faint_phase_is_not(shape, rng):
    with pytest.raises(MetrologyError, match="only noise"):
        denoise(rng.uniform(-np.pi, np.pi, shape))
    assert np.isfinite(denoise(noise.gaussian(surfaces.sphere(shape, rng, max_span=10), rng, snr_db=-4))).all()


def test_a_hot_pixel_is_repaired():
    truth = 0.01 * np.indices(SHAPE)[1]
    wrapped = truth.copy()
    wrapped[60, 60] += 2
    assert np.abs(errors(denoise(wrapped), truth)).max() < 1e-3


def test_the_pupil_edge_is_as_good_as_its_middle(rng):
    valid = masks.aperture(SHAPE, inscribed_circle(SHAPE, 0.9), obstruction=0.3) == 1
    truth = np.where(valid, surfaces.tilted(SHAPE, rng, steepest=1.5), np.nan)
    found = denoise(np.where(valid, noise.gaussian(np.nan_to_num(truth), rng, snr_db=20), np.nan))
    assert (np.isfinite(found) == valid).all()
    assert np.abs(errors(found, truth)).max() < 0.15


def test_only_piled_up_ends_count_as_stuck(rng):
    truth, valid = surfaces.terrain(SHAPE, rng), np.ones(SHAPE, bool)
    spoiled = noise.salt_and_pepper(truth, rng, density=0.1)
    assert (stuck(spoiled, valid) == (np.abs(spoiled) == np.pi)).all()
    assert not stuck(np.rint(noise.wrap(truth) / np.pi * 127) / 127 * np.pi, valid).any()
