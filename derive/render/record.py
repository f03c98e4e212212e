"""A derivation as plain values, for Python and for JSON."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any

from derive.kernel.concrete.matrices import Matrix, entries
from derive.notation.latex import latex
from derive.render.markup import Markup
from derive.solver.derivation import Derivation


@dataclass(frozen=True)
class Step:
    """One line of a derivation. Mathematics in `reason` stands between dollar signs."""

    number: int
    latex: str
    rule: str
    reason: str
    verdict: str
    conditions: tuple[str, ...]


def steps(derivation: Derivation) -> list[Step]:
    return [
        Step(
            step.number,
            latex(step.formula),
            step.rule,
            Markup().text(step.reason),
            step.verdict,
            tuple(map(latex, step.conditions)),
        )
        for step in derivation.steps
    ]


def numbers(value: Any, exact: Callable[[Fraction], object] = Fraction) -> object:
    """A number or nested lists of them. A vector is one list."""
    if isinstance(value, Matrix):
        value = entries(value) if 1 in value.shape else value.rows
    if isinstance(value, list):
        return [numbers(entry, exact) for entry in value]
    if value is None:
        return None
    return exact(Fraction(value)) if isinstance(value, int | Fraction) else float(value)


def _json_number(value: Fraction) -> int | float:
    # Past 2^53 a float has no fractional part to lose, and past 10^308 it has no value.
    return round(value) if value.denominator == 1 or abs(value) > 2**53 else float(value)


def as_json(derivation: Derivation) -> str:
    record = {
        "title": derivation.title,
        "outcome": derivation.outcome,
        "solution": {
            name: {
                "latex": latex(node),
                "value": numbers(derivation.values.get(name), _json_number),
            }
            for name, node in derivation.solution.items()
        },
        "conditions": list(map(latex, derivation.conditions)),
        "counterexample": derivation.counterexample,
        "steps": list(map(asdict, steps(derivation))),
        "remarks": [
            Markup().text(item)
            for section in derivation.sections
            for item in section.items
            if isinstance(item, list)
        ],
    }
    return json.dumps(record, indent=2, ensure_ascii=False) + "\n"
