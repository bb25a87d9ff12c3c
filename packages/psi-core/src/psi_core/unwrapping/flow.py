"""Minimum-cost flow between residues, by successive shortest paths with node potentials.

Nodes are the cells of `jumps`, by flat index. Moving a unit of charge into a neighbouring cell changes the
jump that it crosses by one cycle. The last row and column stand for the outside: indices wrap round, so they
lie beyond all four borders. Such ground cells give or take any charge, and their potential stays 0.

Every search stops at the nearest cell that can take its charge. In heavy noise the potentials flatten whole
regions, which each later search would flood. So searches run in rounds of growing reach, and each round
starts from fresh potentials with the last round's flow built into the jumps. Within a round the flow is optimal.
"""

from typing import NamedTuple

import numpy as np

from metrology_kit.arrays import Array, Mask
from metrology_kit.compiled import inlined, kernel
from psi_core.unwrapping.heap import CELL_BITS, pop, push
from psi_core.unwrapping.jumps import charges

BLOCKED = 2**31 - 1
"""The price of a step that no flow may cross."""
MAX_PRICE = 2**22
"""Of a step that agrees with the gradient. It lets a path's price and a cell share one 64-bit heap key."""
REACHES = (256, 4096, 65536)
"""Cells that one search may settle, in the rounds before the last, which has no limit."""


class Network(NamedTuple):
    """No open step has a negative price once the potentials of its two cells are counted in."""

    prices: Array
    flow: Array
    potential: Array
    columns: int


class Search(NamedTuple):
    """Scratch space of one Dijkstra search. `distance` is 0 on unreached cells, and starts from 1."""

    distance: Array
    entry: Array
    touched: Array
    heap: Array


def cancel_residues(jumps: Array, prices: Array, ground: Mask, gaps: Mask) -> None:
    """Change `jumps`, as cheaply as possible, so that no cell outside `ground` has a charge.

    `gaps` adds the holes to `ground`. They take any charge in the first round, and pass on only their
    balance later, so that a search need not walk round a hole for each residue near it.
    """
    cells = ground.size
    network = Network(prices.ravel(), np.zeros(2 * cells, np.int16), np.zeros(cells, np.int64), ground.shape[1])
    # Little of these is ever touched, unless a search floods the map.
    search = Search(
        np.zeros(cells, np.int64), np.empty(cells, np.uint8), np.empty(cells, np.int32), np.empty(4 * cells, np.int64)
    )
    for number, reach in enumerate((*REACHES, cells)):
        sinks = ground if number else gaps
        charge = charges(jumps)
        sources = np.flatnonzero((charge != 0) & ~sinks)
        if len(sources):
            _route(sources, reach, charge.ravel(), sinks.ravel(), network, search)
            _settle(network, jumps.ravel())
        elif number:
            break


@inlined
def _move(cell: int, side: int, columns: int, cells: int) -> tuple[int, int, int]:
    """Leave by side 0-3 (down, left, up, right): the cell reached, the jump crossed, and its change."""
    stride = 1 if side & 1 else columns
    if side == 0 or side == 3:
        reached = owner = cell + stride - (cells if cell + stride >= cells else 0)
    else:
        reached, owner = cell - stride + (cells if cell < stride else 0), cell
    return reached, owner + (side & 1) * cells, 1 - (side & 2)


@inlined
def _price_index(jump: int, change: int, cells: int) -> int:
    return jump + (cells if jump >= cells else 0) + (cells if change < 0 else 0)


@kernel
def _route(sources: Array, reach: int, charge: Array, sinks: Mask, network: Network, search: Search) -> None:
    for source in sources:
        while charge[source]:
            sign = 1 if charge[source] > 0 else -1
            target = _nearest_taker(source, sign, reach, charge, sinks, network, search)
            if target < 0:
                break
            charge[source] -= sign
            charge[target] += sign
            while target != source:
                target, jump, change = _move(target, search.entry[target] ^ 2, network.columns, len(charge))
                network.flow[jump] -= change * sign


@inlined
def _nearest_taker(
    source: int, sign: int, reach: int, charge: Array, sinks: Mask, network: Network, search: Search
) -> int:
    """Find the cheapest path and move the potentials so that it is free. Returns -1 if out of reach."""
    prices, flow, potential, columns = network
    distance, entry, touched, heap = search
    cells = len(charge)
    distance[source], touched[0], heap[0] = 1, source, 1 << CELL_BITS | source
    count, size, best, target = 1, 1, 2**62, -1
    while size and heap[0] >> CELL_BITS < best:
        here, cell = heap[0] >> CELL_BITS, heap[0] & (1 << CELL_BITS) - 1
        size -= 1
        pop(heap, size)
        if here > distance[cell]:
            continue
        if reach == 0:
            best, target = 0, -1
            break
        reach -= 1
        for side in range(4):
            reached, jump, change = _move(cell, side, columns, cells)
            undoes = flow[jump] * change * sign < 0
            price = int(prices[_price_index(jump, flow[jump] if undoes else change * sign, cells)])
            there = here + (-price if undoes else price) + sign * (potential[cell] - potential[reached])
            if price == BLOCKED or there >= best or 0 < distance[reached] <= there:
                continue
            if distance[reached] == 0:
                touched[count] = reached
                count += 1
            distance[reached], entry[reached] = there, side
            if sinks[reached] or charge[reached] * sign < 0:
                best, target = there, reached
            else:
                push(heap, size, there << CELL_BITS | reached)
                size += 1
    for index in range(count):
        cell = touched[index]
        potential[cell] += sign * min(distance[cell] - best, 0) if target >= 0 else 0
        distance[cell] = 0
    return target


@kernel
def _settle(network: Network, jumps: Array) -> None:
    """Build the flow into the jumps, and start afresh. Taking that flow out again later is free."""
    prices, flow, potential, _ = network
    for jump in range(len(flow)):
        if flow[jump]:
            jumps[jump] += flow[jump]
            prices[_price_index(jump, -flow[jump], len(potential))] = 0
            flow[jump] = 0
    for cell in range(len(potential)):
        if potential[cell]:  # most of its pages were never written, and so take no memory
            potential[cell] = 0
