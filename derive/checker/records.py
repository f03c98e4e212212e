"""Write a finding down with its place."""

import re

from derive.checker.links import Link
from derive.checker.report import CheckedStep
from derive.checker.scanners.source import Formula, Source
from derive.errors import DeriveError
from derive.notation.latex import latex
from derive.notation.tree import rel

_SIGN = re.compile(r"[=<>]|\\(?:leq?|geq?|approx|propto|sim)\b")


def record(link: Link, source: Source, path: str) -> CheckedStep:
    sign, finding = link.sign, link.finding
    left, right = link.left.tree, link.right.tree
    end = max(link.right.span[1] - 1, sign.start) if link.right.span else sign.start
    marked = (
        finding.span
        or (link.right.span if finding.verdict == "wrong" else None)
        or (sign.start, sign.end)
    )
    example = finding.counterexample
    return CheckedStep(
        path,
        source.line_of(sign.start),
        source.column_of(sign.start),
        source.line_of(end),
        source.cell,
        finding.verdict,
        finding.message,
        source.excerpt(marked),
        latex(rel(left, sign.text, right)) if left and right else "",
        tuple(map(latex, finding.conditions)),
        example.values if example else None,
        example.sides if example else (),
        latex(finding.suggestion) if finding.suggestion else None,
    )


def unread_formula(
    formula: Formula, error: DeriveError, source: Source, path: str
) -> list[CheckedStep]:
    """One step for a formula that is past a limit, if it has a sign at all."""
    sign = _SIGN.search(source.visible, formula.start, formula.end)
    if sign is None:
        return []
    line, column = source.line_of(sign.start()), source.column_of(sign.start())
    end, excerpt = source.line_of(formula.end), source.excerpt(sign.span())
    return [CheckedStep(path, line, column, end, source.cell, "unread", str(error), excerpt)]
