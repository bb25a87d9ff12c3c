import numpy as np
import pytest

from psi_core import analyze, measure, read_frames, read_map


def test_three_measurements_of_one_mirror_agree(real_data):
    twelve, six, carrier = (
        measure(read_frames(real_data(f"bath-{name}")), wavelength_nm=654) for name in ("12", "6", "carrier")
    )
    first, second, third = (abs(surface.zernike_nm[8]) for surface in (twelve, six, carrier))
    assert (first, second) == pytest.approx((325, 325), abs=6)
    assert second == pytest.approx(first, abs=3)
    assert third == pytest.approx(first, abs=12)
    assert [surface.pupil.radius_px for surface in (twelve, six, carrier)] == pytest.approx([284.7] * 3, abs=0.7)
    assert np.degrees(np.diff(six.steps)) == pytest.approx([91, 72, 78, 56, 80], abs=3)


def test_a_field_of_jpegs_named_bmp(real_data):
    surface = measure(read_frames(real_data("fresnel-4")), wavelength_nm=632.8)
    assert surface.pupil.source == "enclosing"
    assert np.degrees(np.diff(surface.steps)) == pytest.approx([53, 57, 67], abs=5)


def test_the_vendors_figures(real_data):
    surface = analyze(read_map(real_data("4d-roughness") / "08_cos02_bare.h5"), remove="Z1-Z9")
    assert (surface.rms_nm, surface.pvr_nm, surface.pv_nm) == pytest.approx((0.86711, 5.336, 65.95), rel=1e-3)


@pytest.mark.parametrize(
    ("name", "file", "figures"),
    [
        ("zygo-flat", "20191018_01c_flat01_difffiducials.dat", (327.56, 54.97)),
        ("zygo-dat", "valid_zygo_dat_file.dat", (330.70, 44.591)),
    ],
)
def test_zygo_maps(real_data, name, file, figures):
    surface = analyze(read_map(real_data(name) / file), remove="none")
    assert (surface.pv_nm, surface.rms_nm) == pytest.approx(figures, rel=2e-4)


def test_zygo_text_equals_its_binary_twin(real_data):
    binary, text = (
        read_map(real_data("zygo-flat") / f"20191018_01c_flat01_difffiducials.{end}") for end in ("dat", "asc")
    )
    np.testing.assert_allclose(text.height_nm, binary.height_nm, atol=0.011)


def test_a_datx_in_fringes(real_data):
    import h5py

    path = real_data("zygo-datx") / "zygo_test.datx"
    with h5py.File(path) as file:
        [stored] = file["Data/Surface"].values()
        fringes, wavelength_m = stored[()], stored.attrs["Wavelength"][0]
    heights = read_map(path).height_nm
    np.testing.assert_allclose(heights[fringes < 1e30], fringes[fringes < 1e30] * wavelength_m * 0.5e9, rtol=1e-6)
