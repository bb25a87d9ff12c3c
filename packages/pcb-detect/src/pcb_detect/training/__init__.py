"""Training with MMDetection. This needs the `train` extra."""
