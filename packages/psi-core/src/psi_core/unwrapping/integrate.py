"""From jumps to phase, along the rows' runs of valid pixels."""

import numpy as np

from metrology_kit.arrays import Array, Floats, Mask
from metrology_kit.compiled import kernel
from psi_core.bands import over_bands
from psi_core.unwrapping.islands import bridge_islands
from psi_core.unwrapping.jumps import ACROSS, DOWN, TAU
from psi_core.unwrapping.offsets import flatten, link


def integrate(phase: Floats, valid: Mask, jumps: Array) -> Floats | None:
    """Add the jumps up. Returns None if the sum depends on the path, as it does round a residue."""
    runs = _count_runs(valid)
    parent, cycles = np.arange(runs), np.zeros(runs, np.int64)

    def linked(band: slice) -> bool:
        earlier = _count_runs(valid[: band.start])
        return _link_runs(valid[band], jumps[ACROSS, band], jumps[DOWN, band], earlier, parent, cycles)

    # Bands share no run, so their threads meet only at the seams, which are linked afterwards.
    tops, agreeing = zip(*over_bands(lambda band: (band.start, linked(band)), phase.shape), strict=True)
    if not (all(agreeing) and all(linked(slice(top - 1, top + 1)) for top in tops[1:])):
        return None
    islands = flatten(parent, cycles)
    unwrapped = np.empty(phase.shape)

    def add_cycles(band: slice) -> None:
        earlier = _count_runs(valid[: band.start])
        _add_cycles(phase[band], valid[band], jumps[ACROSS, band], cycles[earlier:], unwrapped[band])

    over_bands(add_cycles, phase.shape)
    if islands > 1:
        bridge_islands(unwrapped, valid)
    return unwrapped


def integrate_consistent(phase: Floats, valid: Mask, jumps: Array) -> Floats:
    """Add up jumps whose residues have been cancelled."""
    unwrapped = integrate(phase, valid, jumps)
    assert unwrapped is not None, "a residue was left uncancelled"
    return unwrapped


@kernel
def _count_runs(valid: Mask) -> int:
    runs = 0
    for r in range(valid.shape[0]):
        row = valid[r]
        runs += row[0]
        for c in range(len(row) - 1):
            runs += row[c + 1] > row[c]
    return runs


@kernel
def _link_runs(valid: Mask, steps: Array, drops: Array, earlier: int, parent: Array, cycles: Array) -> bool:
    """Link each run's first pixel to the runs above it. Returns False on a contradiction."""
    rows, columns = valid.shape
    run_above, order_above = np.full(columns, -1), np.zeros(columns, np.int64)
    run = earlier - 1
    for r in range(rows):
        usable, across, down = valid[r], steps[r], drops[r]
        inside, order, linked, lead = False, 0, -1, 0
        for c in range(columns):
            if not usable[c]:
                inside, run_above[c] = False, -1
                continue
            if not inside:
                inside, run, order, linked = True, run + 1, 0, -1
            if run_above[c] >= 0 and (run_above[c] != linked or order_above[c] - order != lead):
                linked, lead = run_above[c], order_above[c] - order
                if not link(linked, run, lead, parent, cycles):
                    return False
            run_above[c], order_above[c] = run, order + down[c]
            order += across[c]
    return True


@kernel
def _add_cycles(phase: Floats, valid: Mask, steps: Array, cycles: Array, unwrapped: Floats) -> None:
    rows, columns = valid.shape
    run = -1
    for r in range(rows):
        wrapped, usable, across, out = phase[r], valid[r], steps[r], unwrapped[r]
        inside, order = False, 0
        for c in range(columns):
            if not usable[c]:
                inside, out[c] = False, np.nan
                continue
            if not inside:
                inside, run = True, run + 1
                order = cycles[run]
            out[c] = wrapped[c] + TAU * order
            order += across[c]
