import numpy as np
import pytest
from scipy import ndimage

from metrology_sim.noise import wrap
from psi_core import ALGORITHMS
from psi_core.phase.angles import fill_angles
from psi_core.phase.shifting import shifted_fringes
from psi_core.phase.sideband import local_mean
from tests.mirrors import NM_PER_RADIAN, error, measure, mirror

PHASE = np.linspace(-30, 30, 64 * 64).reshape(64, 64)


def frames_at(steps):
    return 100 + 60 * np.cos(PHASE + np.asarray(steps)[:, None, None])


def test_the_arctangent_is_as_good_as_float32(rng):
    sine, cosine = (rng.normal(size=(2, 10_000)) * 10.0 ** rng.integers(-20, 20, 10_000)).astype(np.float32)
    sine[:5], cosine[:5] = [0, 0, 0, 1, -1], [0, 1, -1, 0, 0]
    angle = np.empty_like(sine)
    fill_angles(sine, cosine, angle)
    np.testing.assert_allclose(angle, np.arctan2(sine, cosine, dtype=float), atol=5e-7)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_published_weights_give_the_middle_frames_phase(name):
    algorithm = ALGORITHMS[name]
    frames = frames_at(algorithm.steps - algorithm.steps.mean())
    found = np.arctan2(*(np.tensordot(row, frames, 1) for row in (algorithm.numerator, algorithm.denominator)))
    np.testing.assert_allclose(wrap(found - PHASE), 0, atol=1e-9)


@pytest.mark.parametrize(
    "steps",
    [
        *(each.steps for each in ALGORITHMS.values()),
        -np.arange(5) * np.pi / 2,
        [0.3, 1.1, 2.9, 4.0],
        np.arange(-3, 4) * np.pi / 2,
    ],
)
def test_known_steps_give_phase_and_modulation(steps):
    fringes = shifted_fringes(frames_at(steps), steps)
    np.testing.assert_allclose(wrap(fringes.phase - PHASE), 0, atol=1e-5)
    np.testing.assert_allclose(fringes.modulation, 60, rtol=1e-5)


@pytest.mark.parametrize(("name", "pv_mrad"), [("5-frame", 12.4), ("7-frame", 0.077)])
def test_weights_forgive_a_step_error(name, pv_mrad):
    fringes = shifted_fringes(frames_at(1.1 * ALGORITHMS[name].steps), name)
    assert 1e3 * np.ptp(wrap(fringes.phase - PHASE)) == pytest.approx(pv_mrad, rel=0.05)


@pytest.mark.parametrize("frames", [3, 4, 5, 7, 13])
@pytest.mark.parametrize("step_deg", [55, 99, 125])
def test_uneven_steps_are_estimated(frames, step_deg):
    scene = mirror(frames=frames, step=np.radians(step_deg), jitter=0.08, seed=frames)
    surface = measure(scene)
    stated = surface.record.evidence.fringes.step_uncertainty
    assert np.degrees(stated) < 1
    np.testing.assert_allclose(surface.steps, scene.steps - scene.steps[0], atol=4 * stated)
    # Pixel noise alone puts 3% of itself into 36 terms.
    assert (wrong := error(surface, scene)).fit_rms_nm < 0.06 * wrong.residual_rms_nm


@pytest.mark.parametrize("frames", [5, 7])
def test_under_one_fringe_uneven_light_is_not_taken_for_flicker(frames):
    scene = mirror(frames=frames, tilt=(0.8, 0.5), power=0.2, step_error=0.1)
    assert error(measure(scene), scene).fit_rms_nm < 0.15


def test_flicker_and_a_bent_response_print_no_fringes():
    scene = mirror(frames=6, flicker=0.04, nonlinearity=0.15, noise=0.0005, bits=16)
    assert error(measure(scene), scene).rms_nm < 0.003 * NM_PER_RADIAN


def test_given_steps_are_obeyed_but_questioned():
    surface = measure(mirror(frames=4, step=np.radians(60)), steps=np.pi / 2)
    np.testing.assert_allclose(np.degrees(surface.steps), [0, 90, 180, 270])
    assert any("not the given ones" in note for note in surface.notes)


@pytest.mark.parametrize(("side", "tilt"), [(400, (110, 25)), ((371, 420), (20, 120))])
def test_one_carrier_frame(side, tilt):
    scene = mirror(frames=1, side=side, tilt=tilt)
    surface = measure(scene.frames[0])
    assert error(surface, scene).fit_rms_nm < 0.15
    assert surface.pupil.radius_px == pytest.approx(scene.circle[2], abs=0.3)
    assert not surface.sign_known


@pytest.mark.parametrize("sigma", [0.4, 2, 30])
@pytest.mark.parametrize("imaginary", [0, 1j])
def test_a_local_mean_has_no_seams_between_bands(sigma, imaginary, monkeypatch, rng):
    monkeypatch.setattr("psi_core.bands.CACHED_PIXELS", 1)
    weight = np.asfortranarray(rng.random((211, 40)) < 0.8, np.float32)
    values = np.asfortranarray(rng.normal(size=weight.shape) + imaginary * rng.normal(size=weight.shape))

    def blurred(part):
        for _ in range(3):
            part = ndimage.uniform_filter(part, max(2 * round(sigma) + 1, 3), mode="constant")
        return part

    assert local_mean(weight, sigma)(values) == pytest.approx(blurred(values * weight) / blurred(weight), abs=1e-5)
