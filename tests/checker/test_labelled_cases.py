"""Short model-labelled documents: right, wrong at known lines, or not to be alarmed at."""

import json
from pathlib import Path

import pytest

from derive.checker.run import check_source
from derive.checker.scanners.documents import FORMATS

DATA = Path(__file__).parent / "data"


def rows(name):
    return [json.loads(line) for line in (DATA / name).read_text(encoding="utf-8").splitlines()]


def as_case(pair):
    text = f"{pair['context']} Then\n\n$$\n{pair['lhs']} = {pair['rhs']}\n$$\n"
    return pair | {"suffix": ".md", "text": text, "lines": [4] * (pair["expect"] == "wrong")}


CASES = [*rows("cases.jsonl"), *rows("more-cases.jsonl"), *map(as_case, rows("pairs.jsonl"))]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_document_gets_its_label(case):
    report = check_source(case["text"], FORMATS[case["suffix"].lower()])
    faulty = case["lines"] + case.get("also_lines", [])
    assert all(any(s.line <= line <= s.end_line for line in faulty) for s in report.wrong)
    assert len(report.wrong) == (case["expect"] == "wrong")
    assert not [step for step in report.steps if "please report" in step.message]
    if case["expect"] == "right":
        assert {step.verdict for step in report.steps} - {"given", "tested"} <= {"proved"}
        assert any(step.verdict != "given" for step in report.steps)


@pytest.mark.parametrize("trap", rows("traps.jsonl"), ids=lambda trap: trap["id"])
def test_a_misleading_page_gets_no_false_pass_and_no_false_alarm(trap):
    report = check_source(trap["text"], FORMATS[trap["suffix"]])
    if trap["is_true"]:
        assert not report.wrong
    else:
        faulty = [step for step in report.steps if step.line in trap["lines"]][-1]
        assert report.wrong or faulty.verdict not in ("proved", "tested")
