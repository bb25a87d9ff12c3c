"""Fan-beam CT of a crystal under its melt. This needs the `ct` extra."""

from metrology_sim.ct.fbp import Geometry, reconstruct
from metrology_sim.ct.phantom import Phantom, random_phantom
from metrology_sim.ct.scanner import Scan, scan

__all__ = ["Geometry", "Phantom", "Scan", "random_phantom", "reconstruct", "scan"]
