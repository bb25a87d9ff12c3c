"""A board and its golden one as one picture, for a model that has learnt from such pairs."""

from dataclasses import replace

import numpy as np

from metrology_kit.arrays import Array
from pcb_detect.pictures import NEUTRAL, SPREAD, levelled
from pcb_detect.traces import Traces


def paired(board: Array, golden: Array, traces: Traces, golden_traces: Traces) -> Array:
    """The levelled board, with the golden one's middle channel. Where the two agree, it is a picture like any other."""
    both = levelled(board, traces.colour, traces.step)
    both[..., 1] = levelled(golden, golden_traces.colour, golden_traces.step)[..., 1]
    return both


def paired_traces(traces: Traces) -> Traces:
    """As they look in that picture."""
    return replace(traces, colour=(NEUTRAL,) * 3, step=tuple(2 * SPREAD * np.arcsinh([1, 0.5, 0.5])))
