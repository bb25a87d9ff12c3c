import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from metrology_kit import MetrologyError
from metrology_sim import masks, noise, surfaces
from psi_core import bands, unwrap
from psi_core.learned.scores import wrong_percent
from psi_core.unwrapping import METHODS, poisson
from psi_core.unwrapping.flow import cancel_residues
from psi_core.unwrapping.gaps import cells_touching
from psi_core.unwrapping.integrate import integrate
from psi_core.unwrapping.jumps import charges, shortest_jumps

every_method = pytest.mark.parametrize("method", METHODS)


def assert_same_but_for_a_constant(found, truth):
    np.testing.assert_array_equal(np.isnan(found), np.isnan(truth))
    assert np.nanmax(found - truth) - np.nanmin(found - truth) < 1e-4


@every_method
@pytest.mark.parametrize("shape", [(1, 90), (90, 1), (67, 131)])
def test_a_clean_map_comes_back_exact(method, shape, rng):
    truth = surfaces.hills((131, 131), rng, height=12)[: shape[0], : shape[1]]
    assert_same_but_for_a_constant(unwrap(noise.wrap(truth), method=method), truth)


@every_method
@given(st.integers(1, 24), st.integers(1, 24), st.sampled_from([0, 0.1, 0.5, 0.9]), st.integers(0, 999))
def test_any_map_gains_only_whole_cycles(method, rows, columns, holes, seed):
    rng = np.random.default_rng(seed)
    wrapped, valid = rng.uniform(-np.pi, np.pi, (rows, columns)), rng.random((rows, columns)) >= holes
    valid.flat[rng.integers(valid.size)] = True
    before = wrapped.copy()
    found = unwrap(wrapped, valid=valid, method=method)
    np.testing.assert_array_equal(np.isfinite(found), valid)
    np.testing.assert_allclose(noise.wrap(found - wrapped)[valid], 0, atol=1e-9)
    np.testing.assert_array_equal(wrapped, before)


@every_method
@pytest.mark.parametrize("form", ["nan", "inf", "masked", "valid"])
def test_islands_are_joined_however_the_gaps_are_marked(method, form, rng):
    truth = surfaces.hills((160, 160), rng, height=10)
    valid = masks.aperture(truth.shape, (80, 80, 76), obstruction=0.2, vanes=4) == 1
    wrapped = np.where(valid, noise.wrap(truth), {"nan": np.nan, "inf": np.inf}.get(form, 999))
    wrapped = np.ma.array(wrapped, mask=~valid) if form == "masked" else wrapped
    found = unwrap(wrapped, valid=valid if form == "valid" else None, method=method)
    assert_same_but_for_a_constant(found, np.where(valid, truth, np.nan))


@pytest.mark.parametrize("start", [0, -np.pi, 40.0])
@pytest.mark.parametrize("dtype", [np.float32, ">f8"])
def test_any_interval_and_layout(start, dtype, rng):
    truth = surfaces.hills((90, 70), rng, height=8)
    wrapped = ((truth - start) % (2 * np.pi) + start).astype(dtype)
    assert_same_but_for_a_constant(unwrap(wrapped.T[::-1]), truth.T[::-1])


@pytest.mark.parametrize(
    ("spoil", "most_wrong"),
    [
        (lambda phase, rng: noise.gaussian(phase, rng, snr_db=0), 0.4),
        (lambda phase, rng: noise.salt_and_pepper(phase, rng, density=0.2), 0.6),
        (lambda phase, rng: noise.impulses(phase, rng, density=0.2), 1.5),
    ],
)
def test_noise_moves_no_region(spoil, most_wrong, rng):
    truth = surfaces.terrain((256, 256), rng, max_knots=12)
    assert wrong_percent(unwrap(spoil(truth, rng)), truth) < most_wrong


@every_method
def test_bands_leave_no_seams(method, monkeypatch, rng):
    wrapped = noise.gaussian(surfaces.terrain((90, 70), rng, max_knots=5), rng, snr_db=2)
    whole = unwrap(wrapped, method=method)
    monkeypatch.setattr(bands, "CACHED_PIXELS", 1)
    np.testing.assert_allclose(unwrap(wrapped, method=method), whole, atol=1e-9)


@pytest.mark.parametrize("method", ["dct", "tie"])
def test_widening_to_a_quick_size_costs_no_accuracy(method, monkeypatch, rng):
    truths = [surfaces.terrain((131, 101), rng, max_knots=6) for _ in range(10)]
    maps = [noise.gaussian(truth, rng, snr_db=4) for truth in truths]

    def wrong():
        return np.mean(
            [wrong_percent(unwrap(each, method=method), truth) for each, truth in zip(maps, truths, strict=True)]
        )

    widened = wrong()
    monkeypatch.setattr(poisson, "_widened", lambda values: values)
    assert widened == pytest.approx(wrong(), abs=0.1)


def test_a_cut_follows_a_cliff():
    y, x = np.mgrid[-1:1:200j, -1:1:200j]
    truth = 9 * x + 12 * np.sign(y) * np.cos(np.pi / 2 * np.clip(x / 0.7, -1, 1)) ** 2
    assert wrong_percent(unwrap(noise.wrap(truth)), truth) < 0.02


def test_pure_noise_leaves_the_rest_right(rng):
    truth, patch = surfaces.terrain((256, 256), rng), np.zeros((256, 256), bool)
    patch[60:190, 50:180] = True
    found = unwrap(noise.scramble(truth, rng, where=patch))
    assert np.isfinite(found).all()
    assert wrong_percent(found, np.where(patch, np.nan, truth)) < 0.02


@pytest.mark.parametrize("method", ["auto", "quality"])
def test_quality_says_where_to_cut(method):
    y, x = np.mgrid[:41, :41] - 20.2
    quality = np.ones(x.shape)
    quality[:21, 20:22] = 1e-4
    found = unwrap(np.arctan2(y, x), quality=quality, method=method)
    _, columns = np.nonzero(np.abs(np.diff(found)) > np.pi)
    assert len(columns) >= 19
    assert set(columns) <= {19, 20, 21}


@pytest.mark.parametrize("holes", [0, 0.3])
def test_threads_change_nothing(holes, rng, monkeypatch):
    wrapped = noise.gaussian(surfaces.terrain((700, 500), rng), rng, snr_db=2)
    wrapped[rng.random(wrapped.shape) < holes] = np.nan
    alone = unwrap(wrapped)
    monkeypatch.setattr(bands, "THREADED_PIXELS", 0)
    np.testing.assert_array_equal(unwrap(wrapped), alone)


def test_a_residue_on_a_seam_between_threads_is_seen(monkeypatch):
    monkeypatch.setattr(bands, "THREADED_PIXELS", 0)
    y, x = np.mgrid[:12, :12]
    for row in range(11):
        wrapped = np.arctan2(y - row - 0.5, x - 5.5)
        assert integrate(wrapped, np.ones(x.shape, bool), shortest_jumps(wrapped)) is None


@given(st.integers(0, 999))
def test_the_flow_is_as_cheap_as_a_linear_programme(seed):
    rng = np.random.default_rng(seed)
    jumps = shortest_jumps(rng.uniform(-np.pi, np.pi, (7, 8)))
    prices, start = rng.integers(1, 100, (2, 2, 7, 8), np.int32), jumps.copy()
    add, take = prices[:, 0].ravel().copy(), prices[:, 1].ravel().copy()
    effect = np.array([charges(unit.reshape(jumps.shape)).ravel() for unit in np.eye(jumps.size, dtype=np.int16)]).T
    best = linprog(np.concatenate([add, take]), A_eq=np.hstack([effect, -effect]), b_eq=-charges(start).ravel())

    border = cells_touching(np.zeros((7, 8), bool))
    cancel_residues(jumps, prices, border, border)
    change = (jumps - start).ravel()
    assert not charges(jumps).any()
    assert add @ change.clip(0) + take @ (-change).clip(0) == pytest.approx(best.fun)


@pytest.mark.parametrize(
    ("wrapped", "options", "cause"),
    [
        (np.full((4, 4), np.nan), {}, "nothing valid"),
        (np.zeros((4, 4)), {"valid": np.zeros((4, 4))}, "nothing valid"),
        (np.array([[-180.0, 170]]), {}, "degrees"),
        (np.zeros(5), {}, "2-D"),
        (np.zeros((4, 4), complex), {}, "real numbers"),
        (np.zeros((4, 4)), {"valid": np.ones((3, 4))}, "shape"),
        (np.zeros((4, 4)), {"quality": -np.ones((4, 4))}, "non-negative"),
        (np.zeros((4, 4)), {"quality": np.ones((4, 4)), "method": "tie"}, "no quality"),
        (np.zeros((4, 4)), {"method": "best"}, "goldstein"),
    ],
)
def test_refusals_name_their_cause(wrapped, options, cause):
    with pytest.raises(MetrologyError, match=cause):
        unwrap(wrapped, **options)
