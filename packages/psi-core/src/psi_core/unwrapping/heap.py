"""A binary min-heap in a plain array. A key is a priority, shifted left past the index of its cell."""

from metrology_kit.arrays import MAX_PIXELS, Array
from metrology_kit.compiled import inlined

CELL_BITS = (MAX_PIXELS - 1).bit_length()


@inlined
def push(heap: Array, size: int, key: int) -> None:
    """Add a key to the `size` that are there."""
    while size and heap[(size - 1) >> 1] > key:
        heap[size] = heap[(size - 1) >> 1]
        size = (size - 1) >> 1
    heap[size] = key


@inlined
def pop(heap: Array, size: int) -> None:
    """Drop the smallest key, `heap[0]`; `size` is the number that remain."""
    key, slot, child = heap[size], 0, 1
    while child < size:
        child += child + 1 < size and heap[child + 1] < heap[child]
        if heap[child] >= key:
            break
        heap[slot], slot, child = heap[child], child, 2 * child + 1
    heap[slot] = key
