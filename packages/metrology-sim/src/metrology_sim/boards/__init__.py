"""Circuit boards: rendered ones, defects planted on photos, and a second exposure of either."""

from metrology_sim.boards.defects import KINDS, Board
from metrology_sim.boards.exposure import Exposure, recolour
from metrology_sim.boards.planting import overprint, plant_defects
from metrology_sim.boards.shading import MASK_COLOURS, render_board

__all__ = ["KINDS", "MASK_COLOURS", "Board", "Exposure", "overprint", "plant_defects", "recolour", "render_board"]
