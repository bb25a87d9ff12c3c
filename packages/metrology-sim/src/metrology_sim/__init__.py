"""Simulated instrument images that come with their truth. Nothing here imports measuring code."""

from metrology_sim import cells, holograms, masks, noise, surfaces
from metrology_sim.interferograms import Bench, Interferograms, expose

__all__ = ["Bench", "Interferograms", "cells", "expose", "holograms", "masks", "noise", "surfaces"]
