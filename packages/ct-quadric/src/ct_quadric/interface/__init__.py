"""Measuring the interface between two materials in a round container."""
