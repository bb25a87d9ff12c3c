"""A union-find forest whose links carry whole cycles: `cycles[node]` is relative to `parent[node]`.

A tree's root is its first node, so the order of the links changes nothing.
"""

from metrology_kit.arrays import Array
from metrology_kit.compiled import kernel


@kernel
def find(node: int, parent: Array, cycles: Array) -> tuple[int, int]:
    """A node's root, and its cycles above that root."""
    total = 0
    while parent[node] != node:
        above = parent[node]
        cycles[node] += cycles[above]
        parent[node] = parent[above]
        total += cycles[node]
        node = parent[node]
    return node, total


@kernel
def link(first: int, second: int, lead: int, parent: Array, cycles: Array) -> bool:
    """Put `second` `lead` cycles above `first`. Returns False if earlier links say otherwise."""
    first_root, first_cycles = find(first, parent, cycles)
    second_root, second_cycles = find(second, parent, cycles)
    mismatch = first_cycles + lead - second_cycles
    if first_root == second_root:
        return mismatch == 0
    if first_root < second_root:
        parent[second_root], cycles[second_root] = first_root, mismatch
    else:
        parent[first_root], cycles[first_root] = second_root, -mismatch
    return True


@kernel
def flatten(parent: Array, cycles: Array) -> int:
    """Link every node straight to its root, and count the roots."""
    roots = 0
    for node in range(len(parent)):
        parent[node], cycles[node] = find(node, parent, cycles)
        roots += parent[node] == node
    return roots
