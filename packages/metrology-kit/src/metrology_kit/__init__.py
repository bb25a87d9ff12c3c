"""What every Metrology Suite tool needs once: errors, images, batch runs and reports."""

from metrology_kit.errors import MetrologyError

__all__ = ["MetrologyError"]
