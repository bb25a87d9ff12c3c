"""Simulated instrument images that come with their truth. Nothing here imports measuring code."""

from metrology_sim import masks, noise, surfaces
from metrology_sim.interferograms import Bench, Interferograms, expose

__all__ = ["Bench", "Interferograms", "expose", "masks", "noise", "surfaces"]
