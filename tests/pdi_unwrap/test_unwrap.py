from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dhm_unwrap.unwrapping
import pdi_unwrap
import psi_core
from metrology_kit import MetrologyError
from metrology_sim import Bench, expose, masks, noise, surfaces
from metrology_sim.grid import inscribed_circle
from psi_core.learned.scores import errors, rmse, wrong_percent

MODELS = [(pdi_unwrap, "guided"), (pdi_unwrap, "aspp-cnn"), (dhm_unwrap, "guided"), (dhm_unwrap, "umnet")]


@pytest.mark.parametrize(("package", "model"), MODELS)
@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(1, 70), st.integers(1, 150), st.floats(0, 0.9), st.floats(-7, 7))
def test_any_map_gets_whole_cycles_wherever_it_is_valid(package, model, seed, rows, columns, gaps, level):
    rng = np.random.default_rng(seed)
    wrapped = noise.impulses(rng.normal() * np.indices((rows, columns)).sum(0), rng, density=0.3) + level
    valid = rng.random(wrapped.shape) >= gaps
    valid[0, 0] = True
    found = package.unwrap(np.where(valid, wrapped, np.nan), model=model)
    assert (np.isfinite(found) == valid).all()
    assert np.abs(noise.wrap(found - wrapped)[valid]).max() < 1e-9


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(1, 70), st.integers(1, 70), st.floats(0, 0.5))
def test_any_map_is_denoised_wherever_it_is_valid(seed, rows, columns, gaps):
    rng = np.random.default_rng(seed)
    wrapped = noise.gaussian(0.3 * np.indices((rows, columns)).sum(0), rng, snr_db=rng.uniform(2, 30))
    valid = rng.random(wrapped.shape) >= gaps
    valid[0, 0] = True
    assert (np.isfinite(pdi_unwrap.unwrap(wrapped, valid=valid, denoise=True)) == valid).all()


def test_a_map_with_no_residues_comes_back_exact(rng):
    truth = surfaces.tilted((300, 211), rng, steepest=3.1)
    assert np.abs(errors(pdi_unwrap.unwrap(noise.wrap(truth)), truth)).max() < 1e-9


@pytest.mark.parametrize(("spoil", "most"), [(noise.salt_and_pepper, 0.002), (noise.impulses, 0.015)])
def test_a_third_of_the_pixels_may_be_spoiled(spoil, most, rng):
    truth = surfaces.sphere((128, 128), rng)
    assert rmse(pdi_unwrap.unwrap(spoil(truth, rng, density=0.35), denoise=True), truth) < most


def test_slopes_over_pi_a_pixel_under_heavy_noise(rng):
    truth = surfaces.terrain((256, 256), rng, height=50, min_knots=20, max_knots=20)
    assert np.abs(np.diff(truth)).max() > np.pi
    found = pdi_unwrap.unwrap(noise.gaussian(truth, rng, snr_db=-2), denoise=True)
    assert wrong_percent(found, truth) < 0.05
    assert rmse(found, truth) < 0.25


def test_dense_fringes_across_vanes_and_tiles(rng):
    shape = (700, 1250)
    valid = masks.aperture(shape, (350, 620, 600), obstruction=0.2, vanes=4) == 1
    truth = np.where(valid, surfaces.tilted(shape, rng, steepest=2.5), np.nan)
    wrapped = noise.gaussian(np.nan_to_num(truth), rng, snr_db=-3).astype(np.float32)
    found = pdi_unwrap.unwrap(np.ma.array(wrapped, mask=~valid), denoise=True)
    assert wrong_percent(found, truth) == 0
    assert rmse(found, truth) < 0.06


@pytest.mark.parametrize("shape", [(128, 128), (90, 70), (300, 260)])
def test_the_published_network_at_its_own_size_and_others(shape, rng):
    truth = surfaces.sphere(shape, rng, max_span=0.3 * min(shape))
    assert wrong_percent(pdi_unwrap.unwrap(noise.wrap(truth), model="aspp-cnn"), truth) < 0.1


def test_the_published_network_in_a_pupil(rng):
    valid = masks.aperture((256, 256), inscribed_circle((256, 256))) == 1
    truth = surfaces.sphere((256, 256), rng)
    found = pdi_unwrap.unwrap(noise.wrap(truth) % (2 * np.pi), valid=valid, model="aspp-cnn")
    assert wrong_percent(found, np.where(valid, truth, np.nan)) < 0.5


def test_predict_gives_each_networks_own_output(rng):
    truth = surfaces.sphere((128, 128), rng)
    wrapped = noise.wrap(truth)
    order = pdi_unwrap.predict(wrapped, model="aspp-cnn")
    assert not np.array_equal(order, np.rint(order))
    assert wrong_percent(wrapped + 2 * np.pi * np.rint(order), truth) < 2
    across, down, *doubt = pdi_unwrap.predict(wrapped, model="guided")
    assert np.abs(across[:, :-1] - np.diff(truth)).mean() < 0.03
    assert np.abs(down[:-1] - np.diff(truth, axis=0)).mean() < 0.03
    assert 0 < np.median(doubt) < 0.05


def test_pure_noise_has_no_phase_to_estimate(rng):
    with pytest.raises(MetrologyError, match="only noise"):
        pdi_unwrap.unwrap(rng.uniform(-np.pi, np.pi, (200, 200)), denoise=True)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"wrapped": np.linspace(-180, 180, 64).reshape(8, 8)}, "degrees"),
        ({"valid": np.zeros((8, 8), bool)}, "nothing valid"),
        ({"model": "gided"}, "gided is no model"),
        ({"model": dhm_unwrap.unwrapping.SHELF.shipped / "umnet"}, "no model of pdi-unwrap"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(MetrologyError, match=message):
        pdi_unwrap.unwrap(**{"wrapped": np.zeros((8, 8)), **given})


def test_a_rim_that_fades_into_the_noise_leaves_no_wild_patches(rng):
    phase = surfaces.polynomial((400, 400), {(1, 1): 18.0, (1, -1): 6.0}, inscribed_circle((400, 400), 0.9))
    scene = expose(phase, Bench(airy_fill=0.6, misalignment=(0.1, -0.05), noise=0.08), rng)
    unwrapper = partial(pdi_unwrap.unwrap, denoise=True)
    found = psi_core.measure(scene.frames, wavelength_nm=632.8, steps=np.pi / 2, unwrapper=unwrapper)
    assert np.nanstd(found.raw.height_nm - scene.height_nm(632.8)) < 1.3
