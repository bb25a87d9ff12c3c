"""`detect`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from metrology_kit.command import Finish
from metrology_kit.console import result_header, run_command
from metrology_kit.images import SUFFIXES
from metrology_kit.inputs import file_groups
from metrology_kit.jobs import Job, file_jobs
from metrology_kit.outputs import to_json, write_csv
from pcb_detect.coco import as_coco
from pcb_detect.detections import UNCLASSIFIED, Detections
from pcb_detect.detector import Detector
from pcb_detect.golden import Golden
from pcb_detect.pictures import as_rgb
from pcb_detect.settings import Inspection

SCHEMA = 1


@lru_cache(1)
def _tools(model: Path | None, golden: Path | None) -> tuple[Detector, Golden | None]:
    """Once a batch in each process."""
    detector = Detector.load(model)
    return detector, detector.prepare_golden(golden) if golden else None


@dataclass(frozen=True)
class DetectWork:
    inspection: Inspection
    report: bool

    def __call__(self, job: Job, folder: Path) -> dict[str, Any]:
        asked, image = self.inspection, as_rgb(job.files[0])
        detector, golden = _tools(asked.model, asked.golden)
        found = detector.detect(image, golden=golden, min_score=asked.min_score, trace_px=asked.trace_px)
        result = result_header("pcb-detect", "detect", SCHEMA) | _describe(found, asked.fail_on_defect)
        result |= {
            "width": image.shape[1],
            "height": image.shape[0],
            "model_sha256": detector.network.sha256,
            "settings": asdict(asked),
        }

        rows = [[job.files[0].name, each["label"], each["score"], *each["box"]] for each in result["defects"]]
        write_csv(folder / "defects.csv", [["image", "label", "score", "x0", "y0", "x1", "y1"], *rows])
        coco = as_coco([found], [*detector.facts.classes, UNCLASSIFIED])
        coco["images"][0] |= {"file_name": job.files[0].name, "width": image.shape[1], "height": image.shape[0]}
        (folder / "coco.json").write_text(to_json(coco) + "\n", encoding="utf-8")
        if self.report:
            from pcb_detect.commands.board_report import board_report

            board_report(job.files[0].name, image, found, result).write(folder / "report.html")
        return result


def detect_files(inputs: Sequence[str], inspection: Inspection, finish: Finish) -> None:
    jobs = file_jobs(file_groups(inputs, SUFFIXES, [inspection.golden]))
    _tools.cache_clear()
    _tools(inspection.model, inspection.golden)  # refused once, before any board
    run_command(jobs, DetectWork(inspection, finish.report), summary, finish)


def _describe(found: Detections, fail_on_defect: bool) -> dict[str, Any]:
    covered = found.comparison.covered_share if found.comparison else 1
    return {
        "verdict": "defective" if len(found) else "pass",
        "defects": [
            {"label": label, "score": round(float(score), 4), "box": box.round(1).tolist()}
            for box, score, label in zip(found.boxes, found.scores, found.labels, strict=True)
        ],
        "min_score": found.min_score,
        "trace_px": found.trace_px,
        "scale": found.scale,
        "golden": found.comparison and asdict(found.comparison),
        "notes": [f"The golden board covers {covered:.0%} of the picture; the network alone judged the rest."]
        * (covered < 0.9),
        "exceeded": ["The board is defective."] * (fail_on_defect and len(found) > 0),
    }


def summary(result: Mapping[str, Any]) -> dict[str, str]:
    counts = Counter(each["label"] for each in result["defects"])
    return {
        "Verdict": result["verdict"],
        "Defects": ", ".join(f"{count} {label}" for label, count in counts.most_common()) or "none",
        "Traces": f"{result['trace_px']:.1f} px",
        "Scale": f"{result['scale']:.2f}",
    }
