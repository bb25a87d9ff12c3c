import csv
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import typer

from metrology_kit import MetrologyError
from metrology_kit.batch import run_batch
from metrology_kit.command import Finish
from metrology_kit.console import run_command
from metrology_kit.inputs import file_groups
from metrology_kit.jobs import Job
from metrology_kit.report import Headline, Report, Section, Table

OUT = Path("out")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@dataclass(frozen=True)
class Copy:
    suffix: Path | None = None

    def __call__(self, job, folder):
        text = job.files[0].read_text()
        (folder / "copy.txt").write_text(text + (self.suffix.read_text() if self.suffix else ""))
        if text == "bad":
            raise MetrologyError("it is bad")
        if text == "deadly":
            os._exit(1)
        return {"schema": 1, "tool": "test", "length": 1 / len(text), "place": [1, 2], "text": text}


def summary(result):
    return {"Text": result["text"]}


def jobs(**texts):
    for name, text in texts.items():
        Path(name).mkdir(exist_ok=True)
        if text is not None:
            Path(name, "same.txt").write_text(text)
    return [Job.of_file(Path(name, "same.txt")) for name in texts]


def run(given, suffix=None, **options):
    return list(run_batch(given, Copy(suffix), summary, Finish(OUT, **options)))


def test_a_bad_input_stops_nothing_and_leaves_nothing():
    refusals = [outcome.refusal for outcome in run(jobs(a="1", b="bad", c="3", d=""))]
    assert refusals == [
        None,
        "it is bad",
        None,
        "a fault in the program stopped it (ZeroDivisionError: division by zero)",
    ]
    assert {path.name: (path / "copy.txt").read_text() for path in OUT.iterdir()} == {"same": "1", "same-3": "3"}


def test_an_input_that_kills_its_process_is_the_only_one_lost():
    outcomes = run(jobs(a="1", b="deadly", c="3"), processes=2)
    assert [outcome.result.get("text") for outcome in outcomes] == ["1", None, "3"]
    assert "died" in outcomes[1].refusal
    assert sorted(path.name for path in OUT.iterdir()) == ["same", "same-3"]


def test_a_rerun_replaces_only_its_own_result():
    run(jobs(a="1", b="2"))
    (OUT / "same-2" / "mine.txt").write_text("keep")
    [outcome] = run(jobs(b="new"))
    assert outcome.folder.name == "same-2"
    texts = [(OUT / name).read_text() for name in ("same/copy.txt", "same-2/copy.txt", "same-2/mine.txt")]
    assert texts == ["1", "new", "keep"]
    assert json.loads((OUT / "same-2" / "result.json").read_text())["files"] == ["copy.txt"]


def test_a_rerun_skips_only_what_is_finished_and_unchanged():
    def kept(**options):
        return [outcome.kept for outcome in run(given, **options)]

    given, suffix = jobs(a="1", b="2"), Path("suffix.txt")
    assert [kept(), kept(), kept(redo=True)] == [[False, False], [True, True], [False, False]]
    jobs(b="22")
    assert kept() == [True, False]
    (OUT / "same" / "copy.txt").unlink()
    assert kept() == [False, True]
    for text in "x", "yy":
        suffix.write_text(text)
        assert [kept(suffix=suffix), kept(suffix=suffix)] == [[False, False], [True, True]]


def test_a_failed_rerun_keeps_the_earlier_result():
    run(jobs(a="1"))
    run(jobs(a="bad"))
    assert (OUT / "same" / "copy.txt").read_text() == "1"


def test_a_replacement_that_is_cut_off_says_so_and_is_redone(monkeypatch):
    run(jobs(a="1"))
    with monkeypatch.context() as patch:
        replace = Path.replace
        patch.setattr(Path, "replace", lambda old, new: sys.exit() if old.name == "result.json" else replace(old, new))
        with pytest.raises(SystemExit):
            run(jobs(a="22"))
    assert json.loads((OUT / "same" / "result.json").read_text())["unfinished"]
    assert run(jobs(a=None))[0].result["text"] == "22"


def test_what_is_the_users_is_left_alone():
    (OUT / "same").mkdir(parents=True)
    for name in "same/copy.txt", "summary.csv", "index.html":
        (OUT / name).write_text("mine")
    for _ in range(2):
        run_command(jobs(a="1", b="2"), Copy(), summary, Finish(OUT))
    assert [(OUT / name).read_text() for name in ("same/copy.txt", "summary.csv", "index.html")] == ["mine"] * 3
    made = {path.name for path in OUT.iterdir()} - {"same", "summary.csv", "index.html"}
    assert made == {"same-2", "same-3", "summary-2.csv", "index-2.html"}


def test_the_summary_has_every_result_in_the_folder_and_text_stays_text():
    run_command(jobs(a="=1+1", b="<b>R&D</b>"), Copy(), summary, Finish(OUT))
    with pytest.raises(typer.Exit) as ended:
        run_command(jobs(c="bad"), Copy(), summary, Finish(OUT))
    with (OUT / "summary.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["status"], row["text"], row["length"], row["place.2"]) for row in csv.DictReader(file)]
    assert rows == [("refused", "", "", ""), ("measured", "'=1+1", "0.25", "2"), ("measured", "<b>R&D</b>", "0.1", "2")]
    page = (OUT / "index.html").read_text()
    assert (ended.value.exit_code, "<b>" in page, 'href="./same-2/result.json"' in page) == (2, False, True)
    with pytest.raises(MetrologyError, match="holds no"):
        file_groups([OUT], [".csv"], [])


def test_the_output_must_be_a_folder():
    OUT.touch()
    with pytest.raises(MetrologyError, match="takes a folder"):
        run(jobs(a="1"))


def test_text_stays_text_in_a_report():
    text = "<b>R&D</b>"
    Report(text, text, [Headline(text, text)], [Section(text, [Table([[text]])])], text, [text]).write(Path("a.html"))
    page = Path("a.html").read_text()
    assert "<b>" not in page
    assert page.count("&lt;b&gt;R&amp;D") == 9
