import os
from pathlib import Path

import numpy as np
import pytest

from benchmarks.suites.pcb import SEEN
from metrology_sim.boards import Exposure
from pcb_detect import Detector, evaluate, read_examples
from pcb_detect.pictures import as_rgb

VARIABLE = "METROLOGY_PKU"
pytestmark = pytest.mark.skipif(not os.environ.get(VARIABLE), reason=f"needs the PKU set; set {VARIABLE} to its folder")


@pytest.mark.parametrize("with_golden", [False, True])
def test_the_held_out_pictures_of_board_10(with_golden):
    root, detector, rng = Path(os.environ[VARIABLE]), Detector.load(), np.random.default_rng(0)
    examples = [each for each in read_examples(root, "all") if each.image.stem in SEEN and each.image.stem[:2] == "10"]
    golden = detector.prepare_golden(Exposure.random(rng).apply(as_rgb(root / "PCB_USED" / "10.JPG"), rng))
    found = [detector.detect(each.image, golden=golden if with_golden else None, min_score=0) for each in examples]
    scores = evaluate(found, examples, min_score=detector.facts.min_score)
    assert scores.found_percent > 90
    assert scores.false_calls_per_board < 1
