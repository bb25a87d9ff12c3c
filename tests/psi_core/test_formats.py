import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from prysm import io

from metrology_kit import MetrologyError
from psi_core import HeightMap, Pupil, read_frames, read_map, write_codev_int, write_tiff, write_zygo_dat
from tests.mirrors import disc_map, mirror

HEIGHTS, PUPIL = disc_map({(1, -1): 200, (3, 1): 40}, side=40)
MAP = HeightMap(HEIGHTS, 632.8, pixel_mm=0.125)


@pytest.mark.parametrize(("suffix", "write"), [(".dat", write_zygo_dat), (".tif", write_tiff)])
@given(st.integers(1, 9), st.integers(1, 9), st.sampled_from([0.5, 1.0]), st.booleans(), st.integers(0, 99))
def test_maps_come_back_whole(tmp_path_factory, suffix, write, rows, columns, wedge, known, seed):
    rng, path = np.random.default_rng(seed), tmp_path_factory.getbasetemp() / f"map{suffix}"
    heights = np.where(rng.random((rows, columns)) < 0.2, np.nan, rng.normal(0, 5000, (rows, columns)))
    write(path, HeightMap(heights, 654.0, wedge, 0.05, known, (seed, 3)))
    found = read_map(path)
    np.testing.assert_allclose(found.height_nm, heights, atol=0.011)
    assert (found.wavelength_nm, found.wedge, found.sign_known, found.origin_px) == (654, wedge, known, (seed, 3))
    assert found.pixel_mm == pytest.approx(0.05)


def test_prysm_reads_our_zygo_file(tmp_path):
    write_zygo_dat(tmp_path / "a.dat", MAP)
    theirs = io.read_zygo_dat(tmp_path / "a.dat")
    np.testing.assert_allclose(theirs["phase"], HEIGHTS, atol=0.006)


def test_a_code_v_grid_is_the_square_round_the_pupil(tmp_path):
    write_codev_int(tmp_path / "a.int", MAP, PUPIL)
    np.testing.assert_allclose(read_map(tmp_path / "a.int").height_nm, HEIGHTS[1:-1, 1:-1], atol=0.005)
    lines = (tmp_path / "a.int").read_text().splitlines()
    assert lines[1].startswith("GRD 38 38 SUR WVL 0.6328 SSZ")
    assert max(map(len, lines)) <= 80
    write_codev_int(tmp_path / "b.int", MAP, Pupil(5, 19.5, 19))
    assert read_map(tmp_path / "b.int").height_nm.shape == (38, 38)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_zygo_text(tmp_path, newline):
    header = ["Zygo ASCII Data File - Format 2", '1 1 0 0 "date"', "0 0 0 0 0 0", "4 7 3 2", '""', '""', '""']
    header += ["0 0.5 6.328e-007 0 1 0 0.0001 0", "640 480", "0", "1 0 0 0 0 0 0 0 0", "0", "0", "0"]
    text = newline.join([*header, "#", "#", "0 32768 -16384", "2147483640 8192 0", "#", ""])
    (tmp_path / "a.ASC").write_bytes(text.encode())
    found = read_map(tmp_path / "a.ASC")
    np.testing.assert_allclose(found.height_nm, [[0, 316.4, -158.2], [np.nan, 79.1, 0]])
    assert (found.pixel_mm, found.origin_px) == (pytest.approx(0.1), (7, 4))


@pytest.mark.parametrize(("unit", "size_nm"), [("Fringes", 316.4), ("NanoMeters", 1), ("MicroMeters", 1000)])
def test_the_unit_of_a_datx_decides(tmp_path, unit, size_nm):
    with h5py.File(tmp_path / "a.datx", "w") as file:
        data = file.create_dataset("Data/Surface/{1}", data=np.nan_to_num(HEIGHTS / size_nm, nan=1.7e308))
        data.attrs.update({"Unit": [unit], "Wavelength": [632.8e-9], "No Data": [1.7e308]})
        data.attrs.update({"Interferometric Scale Factor": [0.5], "Obliquity Factor": [1.0]})
    np.testing.assert_allclose(read_map(tmp_path / "a.datx").height_nm, HEIGHTS)


def test_a_bare_array_needs_its_unit(tmp_path):
    np.save(tmp_path / "a.npy", HEIGHTS / 500)
    with pytest.raises(MetrologyError, match="give the unit"):
        read_map(tmp_path / "a.npy")
    np.testing.assert_allclose(read_map(tmp_path / "a.npy", unit="waves", wavelength_nm=500).height_nm, HEIGHTS)


@pytest.mark.parametrize("suffix", [".dat", ".int", ".tif", ".asc", ".datx", ".h5"])
@pytest.mark.parametrize("kept", [0, 0.05, 0.9])
def test_a_damaged_map_is_named(tmp_path, suffix, kept):
    path = tmp_path / f"cut{suffix}"
    write_codev_int(path, MAP, PUPIL) if suffix == ".int" else {".tif": write_tiff}.get(suffix, write_zygo_dat)(
        path, MAP
    )
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(MetrologyError, match=f"cut{suffix}"):
        read_map(path)


def test_frames_come_in_natural_order_from_the_lit_channel(tmp_path):
    frames = mirror(frames=11, side=64).frames
    for number, frame in enumerate(frames, 1):
        Image.fromarray(np.dstack([frame, frame // 8, 0 * frame])).save(tmp_path / f"帧 {number}.PNG")
    np.testing.assert_array_equal(read_frames(tmp_path), frames)


def test_the_odd_frame_is_named(tmp_path):
    for name, side in ("a", 32), ("b", 32), ("c", 40):
        Image.new("L", (side, 32)).save(tmp_path / f"{name}.png")
    with pytest.raises(MetrologyError, match=r"mixed frame sizes.*c\.png is 40 x 32"):
        read_frames(tmp_path)
