import pytest

from benchmarks.suites import ct_features
from ct_quadric import fit_points


@pytest.mark.parametrize("name", ct_features.NIST)
def test_nist_reference_pairs(name, real_data):
    real_data("nist")
    given, truth = ct_features.nist(name)
    assert ct_features.nist_error(fit_points(*given), truth) < 1e-7


def test_catphan_rods_from_the_zip(real_data):
    real_data("catphan")
    diameters = sorted(ct_features.rod(*place).surface.diameter for place in ct_features.RODS)
    assert diameters[:6] == pytest.approx([12.23] * 6, abs=0.1)
    assert diameters[6] == pytest.approx(12.37, abs=0.1)  # the faintest, as the sum of its grey values gives it


def test_acrylic_disc(real_data):
    real_data("acrylic-disc")
    assert ct_features.disc().surface.diameter == pytest.approx(470, abs=0.5)


def test_largest_cement_void(real_data):
    real_data("cement")
    assert 13.4 < ct_features.void().surface.radius < 14.2
