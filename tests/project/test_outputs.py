import runpy
from pathlib import Path

import derive

ROOT = Path(__file__).parents[2]
OUTPUTS = ROOT / "outputs"


def test_outputs_are_current(tmp_path, text_of):
    fresh = runpy.run_path(str(OUTPUTS / "regenerate.py"))["generate"](tmp_path)
    kept = {path.name for path in OUTPUTS.glob("*.*")} - {"regenerate.py"}
    assert kept == {path.name for path in fresh if path.parent.name == "outputs"}
    stale = [
        path.name
        for path in fresh
        # The picture is made from a PDF that is compared here.
        if path.suffix != ".png" and text_of(path) != text_of(ROOT / path.relative_to(tmp_path))
    ]
    assert stale == [], "run: python outputs/regenerate.py"


def test_the_checker_reads_all_outputs_and_finds_nothing_wrong():
    report = derive.check(OUTPUTS)
    assert all(file.steps for file in report.files)
    assert len(report.files) > len(derive.examples())
    faults = [step for step in report.steps if step.verdict in ("wrong", "unread")]
    assert [(step.path, step.line, step.message) for step in faults] == []
