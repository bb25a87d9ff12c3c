from pathlib import Path

import pytest

from metrology_kit import MetrologyError
from metrology_kit.inputs import expand, files_in, numbering_gap


def test_natural_order_without_strays(tmp_path):
    for name in "f10.PNG", "f2.png", "F1.png", "._f3.png", "Thumbs.db":
        (tmp_path / name).touch()
    assert [path.name for path in files_in(tmp_path, [".png"])] == ["F1.png", "f2.png", "f10.PNG"]


def test_globs_are_expanded_but_a_real_name_is_not_a_glob(tmp_path):
    for name in "a1.png", "a[1].png":
        (tmp_path / name).touch()
    assert expand([tmp_path / "a[1].png"]) == [tmp_path / "a[1].png"]
    assert len(expand([tmp_path / "*.png", tmp_path / "a1.png"])) == 2
    with pytest.raises(MetrologyError, match="matches no file"):
        expand([tmp_path / "b*"])


@pytest.mark.parametrize(
    ("stems", "gap"),
    [
        ("i1 i2 i4 i5", "between i2.png and i4.png"),
        ("run7_0 run7_90 run7_270 run7_360", "between run7_90.png and run7_270.png"),
        ("i9 i10 i11", None),
        ("p0 p90 p180 p270", None),
        ("t120301 t120304 t120309", None),
        ("a b c", None),
    ],
)
def test_a_gap_in_the_numbers_is_named(stems, gap):
    found = numbering_gap([Path(f"{stem}.png") for stem in stems.split()])
    assert found == (gap and f"the numbering skips {gap}")
