import numpy as np
import pytest

from ct_quadric import measure_interface
from metrology_kit import MetrologyError
from tests.volumes import CAP_HEIGHT, SPACING, cap, crucible, small_scan


def measure(values, **options):
    return measure_interface(values, spacing_mm=SPACING, **options)


def test_a_simulated_scan_gives_its_height_and_an_interval_that_holds_it():
    scan = small_scan()
    found = measure_interface(scan.values, spacing_mm=scan.spacing_mm)
    assert (found.shape, found.form) == ("sphere", None)
    assert abs(found.height_mm - scan.phantom.height_mm) < 3 * found.height_uncertainty_mm < 0.05
    assert found.diameter_mm == pytest.approx(150, abs=0.08)
    assert found.fit.surface.radius == pytest.approx(200, abs=0.4)
    assert 0.02 < found.fit.uncertainty["radius"] < 0.3


def test_the_papers_method_is_within_a_percent():
    scan = small_scan()
    found = measure_interface(scan.values, spacing_mm=scan.spacing_mm, method="paper")
    assert found.height_mm == pytest.approx(scan.phantom.height_mm, rel=0.01)


@pytest.mark.parametrize(
    ("level", "shape", "height"),
    [
        (cap(), "sphere", CAP_HEIGHT),
        (cap(-60, 6.2), "sphere", -CAP_HEIGHT),
        (cap(36, 20.1), "sphere", 36 - np.sqrt(36**2 - 900)),
        (lambda x, y: 17 - (x * x + y * y) / 90, "paraboloid", 10),
        (lambda x, y: 15 - (x * x + y * y) / 150 + 0.1 * x, "paraboloid", 6),
        (lambda x, y: 17 - x * x / 80 - y * y / 160, "elliptic paraboloid", 450 / 80 + 450 / 160),
        (lambda x, y: 11.4 + 0.08 * x, "plane", 0),
        (lambda x, y: 11.5 + 0 * x, "plane", 0),
    ],
)
def test_the_simplest_shape_is_chosen(level, shape, height):
    found = measure(crucible([level]))
    assert (found.shape, found.height_mm) == (shape, pytest.approx(height, abs=3 * found.height_uncertainty_mm + 1e-9))
    assert found.height_uncertainty_mm < 0.06
    assert found.notes == ()


def test_the_figures_of_a_tilted_paraboloid():
    figures = measure(crucible([lambda x, y: 15 - (x * x + y * y) / 150 + 0.1 * x], noise=1)).figures
    assert figures["coefficients"] == pytest.approx([15, 0.1, 0, -1 / 150, 0, -1 / 150], abs=3e-4, rel=5e-4)
    assert figures["apex_mm"] == pytest.approx([40, 38, 15], abs=0.02)
    assert figures["tilt_deg"] == pytest.approx([np.degrees(np.arctan(0.1)), 0], abs=0.02)
    assert figures["curvatures_per_mm"] == pytest.approx([2 / 150] * 2, rel=0.02)


@pytest.mark.parametrize(
    "change",
    [
        lambda v: -v,
        lambda v: (30 * v + 5000).astype(np.uint16),
        lambda v: 1e-9 * v,
        lambda v: 1e12 * v,
        lambda v: v + 1e5,
    ],
)
def test_the_grey_scale_does_not_matter(change):
    values = crucible([cap()], contrast=-20)
    assert measure(change(values)).height_mm == pytest.approx(measure(values).height_mm, abs=0.003)


def test_a_volume_without_noise():
    assert measure(crucible([cap()], noise=0)).height_mm == pytest.approx(CAP_HEIGHT, abs=0.01)
    assert measure(crucible([lambda x, y: 11.5 + 0 * x], noise=0)).shape == "plane"


def test_pores_streaks_and_holes_are_resisted(rng):
    values = crucible([cap()])
    for z, y, x in rng.integers([4, 25, 25], [18, 72, 75], (25, 3)):
        values[z : z + 2, y : y + 3, x : x + 3] = 0
    values[12, 50:52] += 150
    values[9, 30:33, 40:44] = np.nan
    assert measure(values).height_mm == pytest.approx(CAP_HEIGHT, abs=0.03)


def test_convex_needs_the_way_up():
    values = crucible([cap()])
    assert [measure(values, up=up).form for up in (None, "+z", "-z")] == [None, "convex", "concave"]


def test_the_voxel_sizes_uncertainty_is_taken_in():
    values = crucible([cap()])
    plain, scaled = (measure(values, spacing_uncertainty=share).height_uncertainty_mm for share in (None, 0.01))
    assert scaled == pytest.approx(np.hypot(plain, 0.01 * CAP_HEIGHT), rel=0.01)


def test_several_interfaces_need_a_region():
    values = crucible([cap(), lambda x, y: 130.2 + 0 * x], slices=150)
    with pytest.raises(MetrologyError, match="several interfaces"):
        measure(values)
    found = measure(values, region_mm=(3, 60))
    assert found.height_mm == pytest.approx(CAP_HEIGHT, abs=0.02)
    assert found.figures["apex_mm"] == pytest.approx([40, 38, 16.3], abs=0.05)


def test_a_tall_volume_is_measured_at_its_full_resolution():
    assert measure(crucible([cap(apex=150.4)], slices=220)).height_mm == pytest.approx(CAP_HEIGHT, abs=0.02)


def test_two_containers_need_a_region():
    values = np.concatenate([crucible([cap(-60, 6)]), crucible([cap()])], 2)
    with pytest.raises(MetrologyError, match="give a region"):
        measure(values)
    assert measure(values, region_mm=(84, 0, 0, 170, 80, 30)).figures["apex_mm"][0] == pytest.approx(123.2, abs=0.05)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (lambda: crucible([]), "no interface"),
        (lambda: crucible([], noise=0), "no interface"),
        (lambda: crucible([]) + np.arange(24)[:, None, None], "no interface"),
        (lambda: crucible([lambda x, y: 12 + 3 * np.cos(np.hypot(x, y) / 4)]), "no quadric"),
        (lambda: crucible([lambda x, y: 20 - 0.5 * np.hypot(x, y) + 2 * np.sin(x / 4)]), "no quadric"),
        (lambda: np.random.default_rng(0).normal(size=(20, 64, 64)), "no round container"),
        (lambda: np.zeros((20, 64, 64)), "no round container"),
        (lambda: np.full((20, 64, 64), np.nan), "no round container"),
        (lambda: crucible([cap()])[10:13], "5 slices"),
    ],
)
def test_what_holds_no_quadric_interface_is_refused(values, cause):
    with pytest.raises(MetrologyError, match=cause):
        measure(values())


def test_a_shape_that_does_not_fit_is_refused():
    with pytest.raises(MetrologyError, match="no plane"):
        measure(crucible([cap()]), shape="plane")


def test_no_voxel_size_is_assumed():
    with pytest.raises(MetrologyError, match="never assumed"):
        measure_interface(crucible([cap()]), spacing_mm=None)
