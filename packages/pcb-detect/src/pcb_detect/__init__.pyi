from .detections import Detections
from .detector import Detector
from .evaluation import Scores, evaluate
from .labels import read_examples

__all__ = ["Detections", "Detector", "Scores", "evaluate", "read_examples"]
