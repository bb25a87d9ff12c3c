import gzip
import shutil
import zlib
from pathlib import Path

import nrrd
import numpy as np
import pydicom
import pytest
import tifffile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from ct_quadric import read_points, read_volume
from metrology_kit import MetrologyError

VALUES = np.arange(12 * 9 * 10, dtype=np.uint16).reshape(12, 9, 10) * 50
SPACING = (2.0, 0.5, 0.25)
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def imagej():
    facts = {"axes": "ZYX", "spacing": 2000, "unit": "um"}
    tifffile.imwrite("扫描 1.TIF", VALUES, imagej=True, resolution=(1 / 250, 1 / 500), metadata=facts)
    return "扫描 1.TIF"


def ome():
    sizes = {f"PhysicalSize{axis}": 1000 * size for axis, size in zip("ZYX", SPACING, strict=True)}
    tifffile.imwrite("a.ome.tif", VALUES, compression="zlib", metadata={"axes": "ZYX", **sizes})
    return "a.ome.tif"


def nrrd_file(name="a.nrrd", encoding="gzip"):
    header = {"space": "left-posterior-superior", "space directions": np.diag(SPACING[::-1]), "encoding": encoding}
    nrrd.write(name, VALUES, header, index_order="C")
    return name


def metaimage(packed=False):
    header = "ObjectType = Image\r\nNDims = 3\r\nDimSize = 10 9 12\r\nElementSpacing = 0.25 0.5 2\r\n"
    header += f"CompressedData = {packed}\r\nBinaryDataByteOrderMSB = True\r\nElementType = MET_USHORT\r\n"
    content = VALUES.astype(">u2").tobytes()
    if packed:
        Path("a.mha").write_bytes(f"{header}ElementDataFile = LOCAL\r\n".encode() + zlib.compress(content))
        return "a.mha"
    Path("a.mhd").write_text(f"{header}ElementDataFile = my data.raw\r\n", newline="")
    Path("my data.raw").write_bytes(content)
    return "a.mhd"


def dicom(skip=None):
    """Names run against the positions, and each slice has its own rescale."""
    Path("series").mkdir()
    for index in set(range(len(VALUES))) - {skip}:
        image = pydicom.Dataset()
        image.SOPClassUID, image.SeriesInstanceUID = pydicom.uid.CTImageStorage, "1.2.3"
        image.set_pixel_data(VALUES[index] // 2 + index, "MONOCHROME2", 16)
        image.RescaleSlope, image.RescaleIntercept, image.SliceThickness = 2, -2 * index, 5
        image.ImagePositionPatient, image.ImageOrientationPatient = [0, 0, 2 * index - 7], [1, 0, 0, 0, 1, 0]
        image.PixelSpacing = list(SPACING[1:])
        image.save_as(f"series/IM{7 * index % 12}", enforce_file_format=True)
    Path("series/Thumbs.db").write_bytes(b"stray")
    return "series"


def slices(skip=None):
    Path("slices").mkdir()
    for index in set(range(len(VALUES))) - {skip}:
        Image.fromarray(VALUES[index]).save(f"slices/s{index}.png")
    Path("slices/._s1.png").write_bytes(b"stray")
    return "slices"


WRITERS = [
    imagej,
    ome,
    nrrd_file,
    lambda: nrrd_file("a.nhdr", "raw"),
    lambda: nrrd_file(encoding="bzip2"),
    metaimage,
    lambda: metaimage(packed=True),
    dicom,
    lambda: shutil.make_archive("a", "zip", ".", dicom()),
]


@pytest.mark.parametrize("write", WRITERS)
def test_each_format_gives_the_voxels_and_their_size(write):
    volume = read_volume(write())
    np.testing.assert_array_equal(volume.values, VALUES)
    assert volume.spacing_mm == pytest.approx(SPACING)


@pytest.mark.parametrize("write", [imagej, ome, nrrd_file, lambda: metaimage(packed=True), WRITERS[-1]])
@pytest.mark.parametrize("share", [0, 0.1, 0.6])
def test_a_file_that_is_cut_short_is_refused(write, share):
    path = Path(write())
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(MetrologyError, match=path.name):
        read_volume(path)


def test_files_that_state_no_size_get_none():
    np.save("a.npy", VALUES)
    VALUES.tofile("a.raw")
    tifffile.imwrite("a.tif", VALUES, resolution=(72, 72), resolutionunit="INCH")
    for volume in (
        *map(read_volume, ["a.npy", "a.tif", slices()]),
        read_volume("a.raw", shape=(12, 9, 10), dtype="uint16"),
    ):
        np.testing.assert_array_equal(volume.values, VALUES)
        assert volume.spacing_mm is None
    assert isinstance(read_volume("a.tif").values, np.memmap)


@pytest.mark.parametrize(("write", "cause"), [(dicom, "missing or repeated"), (slices, "between s4.png and s6.png")])
def test_a_missing_slice_is_named(write, cause):
    with pytest.raises(MetrologyError, match=cause):
        read_volume(write(skip=5))


def test_a_wrong_raw_shape_is_refused():
    VALUES.tofile("a.raw")
    with pytest.raises(MetrologyError, match="check the shape and type"):
        read_volume("a.raw", shape=(12, 9, 10), dtype="uint8")


def test_a_size_past_the_limit_is_refused_from_the_header():
    header = b"NRRD0004\ntype: float\ndimension: 3\nsizes: 90000 90000 90000\nendian: little\nencoding: gzip\n\n"
    Path("a.nrrd").write_bytes(header + gzip.compress(bytes(100)))
    with pytest.raises(MetrologyError, match="past the limit"):
        read_volume("a.nrrd")


@in_one_folder
@given(st.integers(0, 170), st.binary(min_size=1, max_size=3))
def test_a_damaged_header_gives_a_volume_or_a_refusal(place, damage):
    content = Path(metaimage(packed=True)).read_bytes()
    Path("a.mha").write_bytes(content[:place] + damage + content[place + len(damage) :])
    try:
        size = read_volume("a.mha").values.size
    except MetrologyError:
        size = VALUES.size
    assert size == VALUES.size


@in_one_folder
@given(
    points=st.lists(st.tuples(*[st.floats(-1e4, 1e4).map(lambda x: round(x, 4))] * 3), min_size=1, max_size=5),
    style=st.sampled_from([(",", "."), (", ", "."), (";", ","), (";", "."), ("\t", ","), (" ", "."), ("  ", ",")]),
    heading=st.sampled_from([None, ("x", "y", "z"), ("X[mm]", "Y[mm]", "Z[mm]")]),
    end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_point_lists_as_people_save_them(points, style, heading, end, encoding):
    rows = [*[heading] * bool(heading), *([f"{value:.4f}".replace(".", style[1]) for value in each] for each in points)]
    Path("a.csv").write_text("".join(style[0].join(row) + end for row in rows), encoding, newline="")
    np.testing.assert_array_equal(read_points("a.csv"), points)


def test_named_columns_are_found_wherever_they_stand():
    Path("a.csv").write_text("id;Z (mm);X (mm);Y (mm)\n1;3,5;1;2\n")
    assert read_points("a.csv").tolist() == [[1, 2, 3.5]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no points"),
        ("x,y,z\nn/a,2,3\n4,5,6\n", "line 2"),
        ("1,5,2,5,3,5\n", "6 columns"),
        ("1 2 3\n4 5\n7 8 9\n", "line 2"),
        ("3\n1 2 3\n", "announces 3"),
    ],
)
def test_an_unclear_point_list_is_refused(text, cause):
    Path("a.csv").write_text(text)
    with pytest.raises(MetrologyError, match=cause):
        read_points("a.csv")
