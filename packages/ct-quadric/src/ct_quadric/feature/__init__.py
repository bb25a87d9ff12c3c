"""Measuring one shape in a volume."""
