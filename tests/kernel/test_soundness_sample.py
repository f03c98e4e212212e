"""A seeded sample of the soundness benchmark, whose labels are computed without the kernel."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import pytest

RUNNER = Path(__file__).parents[2] / "benchmarks" / "soundness" / "run.py"
PAIRS = 200


@pytest.fixture(scope="module")
def sample() -> Any:
    command = [sys.executable, str(RUNNER), "--count", str(PAIRS), "--seed", "1", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def totals(rows: dict[str, dict[str, int]]) -> Counter[str]:
    return sum(map(Counter, rows.values()), Counter())


def test_no_false_claim_is_confirmed_and_no_true_one_is_wrong(sample: Any) -> None:
    assert not sample["offenders"], "\n".join(sample["offenders"])


def test_most_true_claims_are_confirmed(sample: Any) -> None:
    verdicts = totals(sample["true"])
    assert verdicts["proved"] + verdicts["tested"] > PAIRS / 2, verdicts


def test_most_false_claims_are_wrong(sample: Any) -> None:
    verdicts = totals(sample["false"])
    assert verdicts["wrong"] > PAIRS / 2, verdicts


def test_the_sample_holds_claims_that_fail_only_in_special_cases(sample: Any) -> None:
    assert {"larger-n", "negative", "dependence"} <= set(sample["spoiled"])
