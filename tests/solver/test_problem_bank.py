"""The bank of problems, against values from numerical optimisation."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from solver_support import derived, numbers, problem_of

from derive.solver.run import run

BANK = Path(__file__).parent / "bank"
ROWS = [json.loads(line) for line in (BANK / "problems.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: Path(row["file"]).stem)
def test_outcome_and_values(row):
    derivation = derived(BANK / row["file"])
    assert derivation.outcome == row["outcome"]
    for name, value in row["values"].items():
        assert numbers(derivation)[name] == pytest.approx(value, rel=1e-6, abs=1e-9)
    assert {step.verdict for step in derivation.steps} <= {"proved", "tested", "given"}


@pytest.mark.parametrize("name", ["sums-ar1", "matrix-ridge", "likelihood-rayleigh"])
def test_the_general_formula_does_not_depend_on_the_data(name):
    problem = problem_of(BANK / "problems" / f"{name}.toml")
    assert run(problem).solution == run(replace(problem, data=None)).solution
