from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

import dhm_unwrap
from dhm_unwrap import Reconstructor, Tracker, reconstruct, refocus
from metrology_kit import MetrologyError
from metrology_sim import cells, noise, surfaces
from metrology_sim.holograms import Microscope, record
from psi_core.learned.scores import rmse, wrong_percent

OPTICS = {"wavelength_nm": 632.8, "camera_pixel_um": 5.2, "magnification": 40}


def slide(shape=(300, 340), seed=0, **options):
    options = {"count": 4, "radius_px": (22, 34), "peak": (1.5, 4)} | options
    return cells.specimen(shape, np.random.default_rng(seed), **options)


def hologram(phase, **microscope):
    return record(phase, Microscope(**microscope), np.random.default_rng(1))


@settings(max_examples=25)
@given(st.floats(0, 2 * np.pi), st.floats(0.3, 0.37), st.floats(-40, 40), st.integers(200, 263), st.integers(200, 331))
def test_any_carrier_curvature_and_size_gives_positive_cells_on_a_flat_slide(angle, size, curvature, rows, columns):
    truth, carrier = slide((rows, columns), count=3).phase, (size * np.sin(angle), size * np.cos(angle))
    found = reconstruct(hologram(truth, carrier=carrier, curvature=curvature / 3, bandwidth=0.09))
    assert found.phase.shape == (rows, columns)
    assert np.sqrt(np.mean((found.phase - truth) ** 2)) < 0.09
    assert found.carrier == pytest.approx(carrier, abs=0.003)
    assert found.sign_confidence > 0.9


def test_a_bead_has_its_true_mass_volume_and_thickness():
    radius_um, index, pixel_um = 4.0, 0.04, 0.13
    y, x = (np.indices((200, 220)) - 100.3) * pixel_um
    thickness = 2 * np.sqrt(np.maximum(radius_um**2 - x**2 - y**2, 0))
    found = reconstruct(hologram(2 * np.pi * index * thickness / 0.6328), index_difference=index, **OPTICS)
    (bead,) = found.cells
    volume = 4 / 3 * np.pi * radius_um**3
    assert bead.volume_um3 == pytest.approx(volume, rel=0.01)
    assert bead.dry_mass_pg == pytest.approx(volume * index / 0.19, rel=0.01)
    assert bead.area_um2 == pytest.approx(np.pi * radius_um**2, rel=0.1)
    assert found.thickness_um[90:111, 90:111].mean() == pytest.approx(thickness[90:111, 90:111].mean(), rel=0.01)


def test_cells_that_share_a_halo_are_parted():
    y, x = np.indices((260, 340))
    bodies = sum(2.5 * (np.hypot(y - 130, x - column) < 30) for column in (135, 205))
    halo = 1.1 * np.clip(4 - 4 * np.hypot((y - 130) / 65, (x - 170) / 100), 0, 1)
    found = reconstruct(hologram(ndimage.gaussian_filter(bodies + halo, 2)))
    first, second = found.cells
    assert first.summed_rad == pytest.approx(second.summed_rad, rel=0.03)


def test_nothing_physical_is_assumed():
    found = reconstruct(hologram(slide().phase))
    assert {(cell.dry_mass_pg, cell.area_um2, cell.volume_um3) for cell in found.cells} == {(None, None, None)}
    assert "need the wavelength" in found.notes[0]
    with pytest.raises(MetrologyError, match="index_difference"):
        _ = found.thickness_um


def test_touching_cells_are_split_and_cut_ones_marked():
    y, x = np.indices((200, 300))
    domes = [
        3 * np.sqrt(np.maximum(1 - ((y - r) ** 2 + (x - c) ** 2) / 900, 0))
        for r, c in [(10, 240), (100, 80), (110, 137)]
    ]
    found = reconstruct(hologram(sum(domes))).cells
    assert [cell.on_border for cell in found] == [True, False, False]
    assert [cell.summed_rad for cell in found] == pytest.approx([dome.sum() for dome in domes], rel=0.02)


def test_a_carpet_of_cells_needs_a_reference_for_its_mass():
    truth = surfaces.terrain((256, 256), np.random.default_rng(0), height=4, min_knots=10, max_knots=10) + 0.4
    alone = reconstruct(hologram(truth), **OPTICS)
    assert not alone.zero_known
    assert "withheld" in alone.notes[0]
    assert all(cell.dry_mass_pg is None for cell in alone.cells)
    referenced = reconstruct(hologram(truth), reference=hologram(0 * truth), sign=1, **OPTICS)
    assert referenced.zero_known
    assert referenced.phase.mean() == pytest.approx(truth.mean(), abs=0.02)


def test_a_reference_takes_off_speckle_even_after_the_beams_have_tilted():
    truth = slide().phase
    empty = hologram(0 * truth, speckle=0.3, carrier=(0.232, 0.267))
    assert rmse(reconstruct(hologram(truth, speckle=0.3), reference=empty).phase, truth) < 0.09


@pytest.mark.parametrize(("given", "sign"), [({"sign": 1}, 1), ({"sign": -1}, -1), ({"carrier": (-0.2, -0.3)}, -1)])
def test_the_sign_can_be_set(given, sign):
    truth = slide().phase
    found = reconstruct(hologram(truth), **given)
    assert rmse(found.phase, sign * truth) < 0.06
    assert found.sign_confidence is None


def test_an_empty_slide_has_no_cells_and_no_sure_sign():
    found = reconstruct(hologram(np.zeros((200, 200))))
    assert (found.cells, found.sign_confidence < 0.5) == ((), True)


def test_the_native_grid_gives_the_same_cells():
    picture = hologram(slide().phase)
    full, native = (reconstruct(picture, native_grid=each, **OPTICS) for each in (False, True))
    assert native.phase.size < full.phase.size / 8
    masses = [sorted(cell.dry_mass_pg for cell in each.cells) for each in (full, native)]
    assert masses[1] == pytest.approx(masses[0], rel=0.01)


def test_refocusing_follows_a_gaussian_beam():
    waist_um, distance_um, wavenumber = 4.0, 90.0, 2 * np.pi / 0.5
    squared = (((np.indices((180, 181)) - 90) * 0.5) ** 2).sum(0)
    spread = 1 + 2j * distance_um / (wavenumber * waist_um**2)
    found = refocus(1 + np.exp(-squared / waist_um**2) + 0j, distance_um, wavelength_nm=500, pixel_um=0.5)
    assert np.abs(found - 1 - np.exp(-squared / waist_um**2 / spread) / spread).max() < 3e-3


@pytest.mark.parametrize("distance_um", [-9.0, 14.0])
def test_autofocus_finds_the_cells(distance_um):
    truth = slide((400, 400)).phase
    found = reconstruct(hologram(truth, defocus=distance_um * 0.6328 / 0.13**2), focus_um="auto", **OPTICS)
    assert found.focus_um == pytest.approx(-distance_um, abs=1.3)  # half the depth of field
    assert rmse(found.phase, truth) < 0.08


def test_a_series_keeps_its_level_sign_and_numbers():
    truth, tracker = slide((300, 400), kinds=("round",)), Tracker()
    reconstructor, first = Reconstructor.calibrate(hologram(truth.phase)), None
    for frame in range(6):
        moved = np.roll(truth.phase, 4 * frame, 1)
        found = reconstructor(hologram(moved + 2.2 * frame + 0.002 * frame * np.arange(400)))
        assert np.abs(found.phase - moved).mean() < 0.04
        masses = {cell.number: cell.summed_rad for cell in tracker(found.cells[:: (-1) ** frame])}
        assert masses == pytest.approx(first := first or masses, rel=0.03)
    with pytest.raises(MetrologyError, match="lost the calibrated carrier"):
        reconstructor(hologram(truth.phase, carrier=(0.25, -0.25)))


def test_a_number_outlasts_a_missed_frame():
    tracker, cell = Tracker(), reconstruct(hologram(slide().phase)).cells[0]
    far = replace(cell, column=cell.column + 200)
    assert [[each.number for each in tracker(seen)] for seen in ([cell], [far], [far, cell])] == [[1], [2], [2, 1]]


@pytest.mark.parametrize(
    "change", [lambda p: np.dstack([p // 9, p, 0 * p]), lambda p: p * np.uint16(257), lambda p: p / 255]
)
def test_colour_and_depth_change_nothing(change):
    picture = hologram(slide().phase)
    assert reconstruct(change(picture)).phase == pytest.approx(reconstruct(picture).phase, abs=1e-3)


@pytest.mark.parametrize(
    "picture",
    [
        lambda rng: np.full((100, 100), 7),
        lambda rng: rng.random((200, 200)),
        lambda rng: rng.random((40, 40)),
        lambda rng: slide().phase + rng.normal(0, 0.02, (300, 340)),
        lambda rng: hologram(slide().phase, carrier=(0, 0), defocus=300),
        lambda rng: np.abs(noise.speckle_field((256, 256), rng, grain_px=2)) ** 2,
    ],
)
def test_a_picture_with_no_carrier_is_refused(picture, rng):
    with pytest.raises(MetrologyError, match="no carrier"):
        reconstruct(picture(rng))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"camera_pixel_um": 5}, "go together"),
        ({"wavelength_nm": 0.633}, "nanometres"),
        ({"index_difference": 1.38, "wavelength_nm": 633}, "less the medium"),
        ({"focus_um": 10}, "refocusing needs"),
        ({"reference": np.zeros((50, 50))}, "must match"),
        ({"reference": np.ones((300, 340))}, "lacks the hologram's fringes"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(MetrologyError, match=message):
        reconstruct(hologram(slide().phase), **options)


def test_steep_rims_under_speckle(rng):
    truth = cells.specimen((256, 256), rng, kinds=("bead",), count=5, radius_px=(25, 35), peak=(16, 22)).phase
    assert np.abs(np.diff(truth)).max() > 1.3 * np.pi
    assert wrong_percent(dhm_unwrap.unwrap(noise.speckle(truth, rng, contrast=0.5)), truth) < 0.2


@pytest.mark.parametrize("shape", [(256, 256), (300, 600)])
def test_umnet_regresses_the_phase(shape, rng):
    truth = surfaces.terrain(shape, rng, max_knots=10)
    wrapped = noise.salt_and_pepper(truth, rng, density=0.1)
    assert 0.01 < rmse(dhm_unwrap.predict(wrapped, model="umnet"), truth) < 0.6
    assert rmse(dhm_unwrap.unwrap(wrapped, model="umnet", denoise=True), truth) < 0.01
