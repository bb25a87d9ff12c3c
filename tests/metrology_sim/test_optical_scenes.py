import numpy as np
import pytest

from metrology_sim import Bench, expose, masks, noise, surfaces

FLAT = np.zeros((300, 300))
IDEAL = {"bits": None, "noise": 0, "airy_fill": 0}


def test_frames_follow_the_convention(rng):
    phase = surfaces.hills((64, 80), rng)
    scene = expose(phase, Bench(step_error=0.1, visibility=0.5, exposure=0.9, **IDEAL), rng)
    np.testing.assert_allclose(np.degrees(scene.steps), 99 * np.arange(7))
    expected = 0.6 + 0.3 * np.cos(phase + scene.steps[:, None, None])
    np.testing.assert_allclose(scene.frames[:, scene.valid], expected[:, scene.valid])
    assert np.nanmax(scene.height_nm(600)) == pytest.approx(phase[scene.valid].max() * 300 / (2 * np.pi))


def test_the_airy_pattern_follows_the_pinhole(rng):
    bench = Bench(frames=1, airy_fill=2, misalignment=(0.2, 0.1), bits=None, noise=0)
    frame = expose(FLAT, bench, rng, circle=(150, 150, 100)).frames[0]
    assert np.unravel_index(frame.argmax(), frame.shape) == (140, 170)
    assert frame[140, 220] == pytest.approx(0, abs=1e-8)
    assert frame[140, 170 + 21] / frame.max() == pytest.approx(0.5, abs=0.01)


def test_the_camera_bends_and_saturates(rng):
    bent = expose(FLAT, Bench(exposure=0.8, nonlinearity=0.1, **IDEAL), rng).frames
    assert bent.max() == pytest.approx(0.8 - 0.1 * 0.64)
    assert expose(FLAT, Bench(exposure=1.5, bits=12), rng).frames.max() == 4095


def test_dust_casts_shadows(rng):
    scene = expose(FLAT, Bench(dust=10, **IDEAL), rng)
    assert scene.frames[0][scene.valid].min() < 0.6 * np.median(scene.frames[0][scene.valid])


def test_an_aperture_has_its_true_area():
    opening = masks.aperture((200, 200), (99.3, 101.7, 80.4), obstruction=0.3)
    assert opening.sum() == pytest.approx(np.pi * 80.4**2 * 0.91, rel=1e-4)


def test_noises_have_their_stated_strength(rng):
    assert noise.gaussian(FLAT, rng, snr_db=20).var() == pytest.approx(0.005, rel=0.03)
    assert np.mean(np.abs(noise.salt_and_pepper(FLAT, rng, density=0.2)) == np.pi) == pytest.approx(0.2, abs=0.005)
    assert noise.impulses(FLAT, rng, density=0.3).var() == pytest.approx(0.3 * np.pi**2 / 3, rel=0.03)


def test_a_polynomial_has_y_upwards():
    circle = (50, 50, 50)
    assert surfaces.polynomial((101, 101), {(1, -1): 2}, circle)[0, 50] == pytest.approx(2)
    assert surfaces.polynomial((101, 101), {(4, 0): 1}, circle)[50, 75] == pytest.approx(6 / 16 - 6 / 4 + 1)


def test_only_cliffs_break_the_sampling_limit(rng):
    for _ in range(5):
        assert 0 < np.ptp(surfaces.sphere((128, 128), rng)) <= 60
        assert np.abs(np.diff(surfaces.terrain((256, 256), rng))).max() < np.pi
        assert np.abs(np.diff(surfaces.cliffs((256, 256), rng))).max() > 2 * np.pi
