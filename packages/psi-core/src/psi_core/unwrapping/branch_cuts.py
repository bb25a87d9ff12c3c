"""Goldstein's branch cuts (Goldstein, Zebker and Werner, Radio Science 23, 1988)."""

import numpy as np

from metrology_kit.arrays import Array, Floats, Mask
from metrology_kit.compiled import inlined, kernel
from psi_core.unwrapping.gaps import cells_touching, extend, outside
from psi_core.unwrapping.integrate import integrate_consistent
from psi_core.unwrapping.jumps import ACROSS, DOWN, charges, shortest_jumps


def unwrap_branch_cuts(phase: Floats, valid: Mask, _: Floats | None) -> Floats:
    """Grow a tree of cuts from each residue, by ever larger boxes, until it is neutral or meets the border.

    The charges are then moved along the cuts. That equals a flood fill that never crosses one, and also
    gives a value to the pixels that cuts enclose.
    """
    # The last row and column are ground, and as index -1 they end a search beyond the top and left too.
    jumps, ground = shortest_jumps(extend(phase, valid)), cells_touching(outside(valid))
    charge = charges(jumps)
    _place_cuts(jumps, charge, charge != 0, ground)
    return integrate_consistent(phase, valid, jumps)


@kernel
def _place_cuts(jumps: Array, charge: Array, free: Mask, ground: Mask) -> None:
    members = np.empty((free.sum() + 1, 4), np.int32)
    for r in range(charge.shape[0]):
        for c in range(charge.shape[1]):
            if charge[r, c] and not ground[r, c]:
                count = _grow(r, c, members, free, charge, ground)
                free[r, c] = True
                # Leaves first, so that each cut carries the charge of everything beyond it.
                for index in range(count - 1, 0, -1):
                    child, parent = members[index], members[members[index, 2]]
                    amount = charge[child[0], child[1]]
                    _carry(jumps, child[0], child[1], parent[0], parent[1], amount)
                    charge[child[0], child[1]], free[child[0], child[1]] = 0, True
                    charge[parent[0], parent[1]] += amount


@inlined
def _grow(row: int, column: int, members: Array, free: Mask, charge: Array, ground: Mask) -> int:
    """Fill `members` with rows of (row, column, parent, box searched), and return their number.

    Residues are `free` unless they are in this tree. Ground that is reached joins as a last member, bringing whatever
    charge makes the tree neutral.
    """
    members[0, 0], members[0, 1], members[0, 3], free[row, column] = row, column, 0, False
    count, balance, box = 1, int(charge[row, column]), 0
    while True:
        box += 1
        index = 0
        while index < count:
            row, column = members[index, 0], members[index, 1]
            for ring in range(members[index, 3] + 1, box + 1):
                for r in range(row - ring, row + ring + 1):
                    for c in range(column - ring, column + ring + 1, 1 if abs(r - row) == ring else 2 * ring):
                        if ground[r, c]:
                            charge[r, c] = -balance
                        elif not free[r, c]:
                            continue
                        members[count, 0], members[count, 1], members[count, 2], members[count, 3] = (r, c, index, 0)
                        free[r, c] = False
                        count, balance = count + 1, balance + charge[r, c]
                        if balance == 0:
                            return count
            members[index, 3] = box
            index += 1


@inlined
def _carry(jumps: Array, r: int, c: int, to_row: int, to_column: int, amount: int) -> None:
    """Move charge along the staircase nearest to the straight line between two cells."""
    rise, run = abs(to_row - r), abs(to_column - c)
    while r != to_row or c != to_column:
        if (2 * abs(to_row - r) - 1) * run > (2 * abs(to_column - c) - 1) * rise:
            step = 1 if to_row > r else -1
            jumps[ACROSS, max(r, r + step), c] += step * amount
            r += step
        else:
            step = 1 if to_column > c else -1
            jumps[DOWN, r, max(c, c + step)] -= step * amount
            c += step
