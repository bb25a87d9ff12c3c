from .cells import Cell, Tracker
from .focus import refocus
from .optics import Optics
from .reconstruction import Reconstructor, reconstruct
from .result import Reconstruction
from .unwrapping import predict, unwrap

__all__ = [
    "Cell",
    "Optics",
    "Reconstruction",
    "Reconstructor",
    "Tracker",
    "predict",
    "reconstruct",
    "refocus",
    "unwrap",
]
