import numpy as np
import pytest

import psi_core
from metrology_kit import MetrologyError
from metrology_sim import Bench, expose
from tests.mirrors import NM_PER_RADIAN, WAVELENGTH_NM, error, measure, mirror


@pytest.mark.parametrize(("nonlinearity", "limit_nm"), [(0, 0.03), (0.03, 0.1)])
def test_the_papers_bench(nonlinearity, limit_nm):
    scene = mirror(side=512, step_error=0.1, nonlinearity=nonlinearity)
    surface, truth = measure(scene), psi_core.analyze(scene.height_nm(WAVELENGTH_NM), pupil=scene.circle)
    assert error(surface, scene).fit_rms_nm < limit_nm
    assert surface.fit_pv_nm == pytest.approx(truth.fit_pv_nm, abs=0.001 * WAVELENGTH_NM)
    np.testing.assert_allclose(
        surface.zernike_nm[[1, 2, 3, 4, 7, 8]] / NM_PER_RADIAN, [14, 6, 1.5, 0.3, -0.2, 0.5], atol=0.005
    )


def test_the_sign_is_known_only_if_given():
    scene = mirror(step=-np.pi / 2)
    guessed, stepped, turned = measure(scene), measure(scene, steps=-np.pi / 2), measure(scene, sign=-1)
    assert [each.sign_known for each in (guessed, stepped, turned)] == [False, True, True]
    spherical = [each.zernike_nm[8] / NM_PER_RADIAN for each in (guessed, stepped, turned)]
    assert spherical == pytest.approx([-0.5, 0.5, 0.5], abs=0.005)


def test_the_wedge_scales_heights():
    assert measure(mirror(), wedge=1).rms_nm == pytest.approx(2 * measure(mirror()).rms_nm)


@pytest.mark.parametrize(
    ("circle", "bench", "tolerance_px"),
    [
        ((131.3, 122.8, 101.4), {}, 0.1),
        ((131.3, 122.8, 101.4), {"obstruction": 0.35, "vanes": 4}, 0.1),
        ((131.3, 122.8, 101.4), {"halo": 1.0, "dust": 10, "misalignment": (0.2, 0.1)}, 0.15),
        ((127.5, 127.5, 115), {"airy_fill": 0.8}, 0.5),
        ((120.2, 150.6, 140.9), {}, 0.15),
        ((50.4, 190.1, 35.7), {}, 0.1),
    ],
)
def test_the_pupil_is_found_below_a_pixel(circle, bench, tolerance_px):
    pupil = measure(mirror(circle=circle, **bench)).pupil
    assert pupil.source == "found"
    assert (pupil.row, pupil.column, pupil.radius_px) == pytest.approx(circle, abs=tolerance_px)
    assert pupil.obstruction == pytest.approx(bench.get("obstruction", 0), abs=0.003)


def test_a_field_with_no_pupil():
    scene = mirror(side=(150, 200), circle=(75, 100, 160))
    surface = measure(scene)
    assert surface.pupil.source == "enclosing"
    assert np.isfinite(surface.height_nm).all()
    assert error(surface, scene).fit_rms_nm < 0.1


def test_a_given_circle_or_mask_bounds_what_counts():
    scene, pupil = mirror(), psi_core.Pupil(120, 130, 70)
    inside = pupil.mask((256, 256))
    for given in pupil, (120, 130, 70), inside, 255 * inside.astype(np.uint8):
        surface = measure(scene, pupil=given)
        np.testing.assert_array_equal(np.isfinite(surface.height_nm), inside)
        assert surface.pupil.radius_px == pytest.approx(70, abs=0.1)


def test_spoiled_pixels_count_in_no_figure():
    scene = mirror(exposure=1.15)
    frames = np.ma.array(scene.frames, mask=False)
    frames[2, 60:70, 100:110] = np.ma.masked
    frames[:, 180:190, 100:110] = 90
    surface = measure(frames)
    assert np.isnan(surface.height_nm[60:70, 100:110]).all()
    assert np.isnan(surface.height_nm[180:190, 100:110]).all()
    assert 0.05 < surface.record.evidence.clipped_share < 0.3
    assert error(surface, scene).fit_rms_nm < 0.06


def test_pieces_are_joined_across_vanes_wider_than_a_fringe():
    scene = mirror(tilt=(70, 30), power=12, obstruction=0.3, vanes=4, vane_px=14)
    surface = measure(scene)
    assert surface.record.evidence.pieces == 4
    assert error(surface, scene).fit_rms_nm < 0.1


def test_pieces_half_a_fringe_apart_are_refused(rng):
    scene = mirror()
    phase = scene.phase + np.pi * (np.arange(256) > 128)
    frames, valid = expose(phase, Bench(), rng).frames, np.ones((256, 256), bool)
    valid[:, 124:133] = False
    with pytest.raises(MetrologyError, match="ambiguous"):
        measure(frames, valid=valid)


def test_another_unwrapper_can_be_plugged_in():
    seen = []

    def unwrapper(wrapped, *, valid):
        seen.append(valid.sum())
        return psi_core.unwrap(wrapped, valid=valid, method="goldstein")

    surface = measure(mirror(), unwrapper=unwrapper)
    assert seen == [np.isfinite(surface.height_nm).sum()]
    assert surface.rms_nm == pytest.approx(measure(mirror(), unwrapper="dct").rms_nm)


@pytest.mark.parametrize("steps", [None, np.pi / 2])
@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        (lambda: mirror(visibility=0).frames, "^no fringes"),
        (lambda: mirror(visibility=0, flicker=0.03).frames, "^no fringes"),
        (lambda: np.zeros((5, 64, 64), np.uint8), "^no fringes"),
        (lambda: np.full((5, 64, 64), 255, np.uint8), "^no fringes"),
        (lambda: np.random.default_rng(0).random((4, 128, 128)), "^no fringes"),
        (lambda: np.random.default_rng(0).random((3, 128, 128)), "fringes"),
        (lambda: mirror(step=0).frames, "steps do not move"),
        (lambda: mirror(step=0, flicker=0.02).frames, "steps do not move"),
        (lambda: [mirror().frames[0]] * 4, "steps do not move"),
        (lambda: mirror(power=130).frames, "too dense"),
        (lambda: mirror(exposure=2.5).frames, "saturates"),
        (lambda: mirror(exposure=4).frames, "saturates"),
        (lambda: np.full((5, 64, 64), np.nan), "nothing valid"),
        (lambda: [np.ones((64, 64)), np.ones((64, 64)), np.ones((64, 60))], "mixed frame sizes"),
        (lambda: mirror(frames=2).frames, "at least 3 frames"),
    ],
)
def test_frames_that_hold_nothing_are_refused(frames, cause, steps):
    with pytest.raises(MetrologyError, match=cause):
        measure(frames(), steps=steps)


@pytest.mark.parametrize("bench", [{"tilt": (0, 0), "power": 40}, {"tilt": (4, 0)}, {"visibility": 0}])
def test_one_frame_without_a_carrier_is_refused(bench):
    with pytest.raises(MetrologyError, match="carrier fringes"):
        measure(mirror(frames=1, **bench))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"wavelength_nm": 0.6328}, "micrometres"),
        ({"wavelength_nm": None}, "wavelength_nm"),
        ({"steps": 90}, "radians"),
        ({"steps": [0, 1, 2]}, "7 frames need 7"),
        ({"steps": np.pi}, "three different places"),
        ({"remove": ["tilt", "comma"]}, "unknown term"),
        ({"pupil": (900, 900, 20)}, "nothing valid"),
        ({"valid": np.zeros((256, 256), bool)}, "nothing valid"),
        ({"sign": 0}, "sign"),
    ],
)
def test_mistaken_options_are_refused(options, cause):
    with pytest.raises(MetrologyError, match=cause):
        psi_core.measure(mirror().frames, **{"wavelength_nm": WAVELENGTH_NM} | options)
