"""Surfaces, and fitting them to points."""
