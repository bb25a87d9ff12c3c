import json

import pytest

from metrology_kit import MetrologyError
from metrology_kit.batch import Job, run_batch
from metrology_kit.report import Headline, Report, Section, Table


def copy(job, folder):
    (folder / "copy.txt").write_text(text := job.files[0].read_text())
    if text == "bad":
        raise MetrologyError("it is bad")
    return {"schema": 1, "tool": "test"}


def jobs(root, **texts):
    for name, text in texts.items():
        (root / name).mkdir(exist_ok=True)
        (root / name / "same.txt").write_text(text)
    return [Job.of_file(root / name / "same.txt") for name in texts]


def test_a_bad_input_stops_nothing_and_leaves_nothing(tmp_path):
    outcomes = list(run_batch(jobs(tmp_path, a="1", b="bad", c="3"), copy, tmp_path / "out"))
    assert [outcome.refusal for outcome in outcomes] == [None, "it is bad", None]
    written = {path.name: (path / "copy.txt").read_text() for path in (tmp_path / "out").iterdir()}
    assert written == {"same": "1", "same-3": "3"}


def test_a_rerun_replaces_only_its_own_result(tmp_path):
    out = tmp_path / "out"
    list(run_batch(jobs(tmp_path, a="1", b="2"), copy, out))
    (out / "same-2" / "mine.txt").write_text("keep")
    [outcome] = run_batch(jobs(tmp_path, b="new"), copy, out)
    assert outcome.folder.name == "same-2"
    texts = [(out / name).read_text() for name in ("same/copy.txt", "same-2/copy.txt", "same-2/mine.txt")]
    assert texts == ["1", "new", "keep"]
    assert json.loads((out / "same-2" / "result.json").read_text())["files"] == ["copy.txt"]


def test_a_failed_rerun_keeps_the_earlier_result(tmp_path):
    list(run_batch(jobs(tmp_path, a="1"), copy, tmp_path / "out"))
    list(run_batch(jobs(tmp_path, a="bad"), copy, tmp_path / "out"))
    assert (tmp_path / "out" / "same" / "copy.txt").read_text() == "1"


def test_a_folder_of_the_user_is_left_alone(tmp_path):
    (tmp_path / "out" / "same").mkdir(parents=True)
    (tmp_path / "out" / "same" / "copy.txt").write_text("mine")
    [outcome] = run_batch(jobs(tmp_path, a="1"), copy, tmp_path / "out")
    assert (outcome.folder.name, (tmp_path / "out" / "same" / "copy.txt").read_text()) == ("same-2", "mine")


def test_the_output_must_be_a_folder(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(MetrologyError, match="takes a folder"):
        list(run_batch(jobs(tmp_path, a="1"), copy, tmp_path / "out"))


def test_text_stays_text_in_a_report(tmp_path):
    text = "<b>R&D</b>"
    Report(text, text, [Headline(text, text)], [Section(text, [Table([[text]])])], text, [text]).write(
        tmp_path / "a.html"
    )
    page = (tmp_path / "a.html").read_text()
    assert "<b>" not in page
    assert page.count("&lt;b&gt;R&amp;D") == 9
