import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from metrology_kit import MetrologyError
from metrology_kit.images import map_writer, read_facts, read_image, read_pages


@pytest.fixture
def grey(rng):
    return rng.integers(0, 256, (12, 17), np.uint8)


@pytest.mark.parametrize("suffix", [".png", ".bmp", ".tif"])
@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA"])
def test_every_mode_gives_the_same_levels(tmp_path, grey, suffix, mode):
    if (mode, suffix) == ("LA", ".bmp"):
        mode = "L"
    Image.fromarray(grey).convert(mode).save(tmp_path / f"a{suffix}")
    picture = read_image(tmp_path / f"a{suffix}")
    np.testing.assert_array_equal(picture if picture.ndim == 2 else picture[..., 1], grey)


@pytest.mark.parametrize("shape", [(12, 17), (12, 17, 3), (12, 17, 4)])
def test_sixteen_bits_are_kept(tmp_path, rng, shape):
    deep = rng.integers(0, 2**16, shape, np.uint16)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(deep))
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), deep if deep.ndim == 2 else deep[..., :3])


def test_the_content_decides_the_format(tmp_path, grey):
    Image.fromarray(grey).save(tmp_path / "a.bmp", "JPEG", quality=100)
    np.testing.assert_allclose(read_image(tmp_path / "a.bmp").astype(int), grey, atol=2)


def test_exif_rotation_is_applied(tmp_path, grey):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(grey).save(tmp_path / "a.png", exif=exif)
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), np.rot90(grey, -1))


@pytest.mark.parametrize("count", [2, 3, 4, 7])
@pytest.mark.parametrize("options", [{}, {"imagej": True}, {"compression": "lzw"}, {"byteorder": ">"}])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_every_page_of_a_tiff(tmp_path, rng, count, options):
    stack = rng.integers(0, 4096, (count, 12, 17), np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", stack, **options)
    np.testing.assert_array_equal(list(read_pages(tmp_path / "a.tif")), stack)


@pytest.mark.parametrize("suffix", [".png", ".bmp", ".tif", ".jpg", ".npy"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.6])
def test_a_file_cut_short_is_named(tmp_path, rng, suffix, kept):
    path, picture = tmp_path / f"cut{suffix}", rng.integers(0, 256, (64, 64), np.uint8)
    np.save(path, picture) if suffix == ".npy" else Image.fromarray(picture).save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(MetrologyError, match=f"cut{suffix}"):
        read_image(path)


def test_a_stack_that_lost_pages_is_refused(tmp_path, rng):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        for _ in range(6):
            tiff.write(rng.integers(0, 256, (64, 64), np.uint8), metadata=None)
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes()[:17000])
    with pytest.raises(MetrologyError, match=r"a\.tif"):
        list(read_pages(tmp_path / "a.tif"))


def test_pickles_are_never_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[{}]], object))
    with pytest.raises(MetrologyError, match="cannot be read"):
        read_image(tmp_path / "a.npy")


def test_a_huge_picture_is_refused_by_its_header(tmp_path, grey):
    Image.fromarray(grey).save(tmp_path / "a.png")
    data = bytearray((tmp_path / "a.png").read_bytes())
    data[16:24] = struct.pack(">II", 50_000, 50_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(MetrologyError, match="past the limit"):
        read_image(tmp_path / "a.png")


def test_maps_carry_their_calibration(tmp_path, rng):
    maps = rng.normal(size=(3, 8, 9))
    with map_writer(tmp_path / "a.tif", unit="nm", pixel=(0.25, "mm")) as write:
        for page in maps:
            write(page)
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "a.tif"), maps.astype(np.float32))
    with Image.open(tmp_path / "a.tif") as image:
        assert image.tag_v2[282] == 4
    facts = read_facts(tmp_path / "a.tif")
    assert (facts["unit"], facts["vunit"], facts["images"]) == ("mm", "nm", 3)
