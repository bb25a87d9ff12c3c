import numpy as np
import pytest

from pcb_detect.traces import find_traces
from tests.boards import photo


@pytest.mark.parametrize("seed", range(3))
def test_a_large_panel_has_the_traces_of_its_boards(seed):
    board = photo(seed).image
    assert find_traces(np.tile(board, (9, 11, 1))).width_px == pytest.approx(find_traces(board).width_px, rel=0.1)
