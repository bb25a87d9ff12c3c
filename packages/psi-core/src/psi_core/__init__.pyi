from .analysis import analyze
from .corrections import average, flip, null_conic, subtract
from .formats import read_map
from .formats.codev import write_codev_int
from .formats.frames import read_frames
from .formats.tiff import write_tiff
from .formats.zygo import write_zygo_dat
from .heightmap import HeightMap
from .measurement import measure
from .phase.algorithms import ALGORITHMS
from .pupil import Pupil
from .surface import Conic, Surface
from .texture import psd, slope
from .unwrapping import unwrap

__all__ = [
    "ALGORITHMS",
    "Conic",
    "HeightMap",
    "Pupil",
    "Surface",
    "analyze",
    "average",
    "flip",
    "measure",
    "null_conic",
    "psd",
    "read_frames",
    "read_map",
    "slope",
    "subtract",
    "unwrap",
    "write_codev_int",
    "write_tiff",
    "write_zygo_dat",
]
