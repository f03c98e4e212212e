"""The assumptions of a problem, in words."""

from collections.abc import Sequence

from derive.kernel.setting import MIRRORED, ORDER
from derive.meaning.context import Context
from derive.notation.tree import (
    MOMENTS,
    ZERO,
    Node,
    equal,
    extend,
    listed,
    power,
    rel,
    sym,
    symbols,
)
from derive.solver.board import Board
from derive.solver.derivation import Phrase, say

_DRAWS = (r"\perp", r"\sim")


def assumptions(board: Board, facts: Sequence[Node]) -> Phrase:
    problem, context = board.problem, board.problem.context
    known = (*_sizes(context), *(equal(d.head, d.body) for d in context.definitions))
    words = say(" Here {}.", known) if known else []
    for fact in (fact for fact in facts if fact.text == r"\perp"):
        alike = " and identically distributed" * (rel(fact.args[0], r"\sim", fact.args[1]) in facts)
        if fact.args[0].text == fact.args[1].text:
            words += say(" The {} are independent{}.", fact.args[0], alike)
        else:
            words += say(" {} are independent.", fact.args)
    stated = _compacted([fact for fact in facts if fact.text not in _DRAWS])
    words += say(" Assume {}.", tuple(stated)) if stated else []
    random = {s.text: s for s in symbols(problem.formula)[::-1] if s.text in context.random}
    if problem.formula.has(*MOMENTS) and random:
        names = tuple(random[name] for name in sorted(random))
        words += say(" {} {} random, with finite moments.", names, "are" if names[1:] else "is")
    ranges = list(context.ranges.items())
    if len(ranges) == 1 and problem.unknowns and ranges[0][1].kind == "list":
        index, (low, high) = sym(ranges[0][0]), ranges[0][1].args
        opening = "The index runs" if problem.formula.has("prod") else "All sums run"
        words += say(
            " {} over {}.", opening, listed(rel(index, "=", low), Node("dots", (), r"\dots"), high)
        )
    return words


def _sizes(context: Context) -> list[Node]:
    found = []
    for name, (rows, columns) in context.shapes.items():
        if rows != "1" and "?" not in rows + columns and name.count("#") <= len(context.ranges):
            both = Node("call", (sym(rows), sym(columns)), r"# \times #")
            space = power(sym(r"\mathbb{R}"), sym(rows) if columns == "1" else both)
            indices = tuple(map(sym, context.ranges))[: name.count("#")]
            found.append(rel(Node("idx" if indices else "sym", indices, name), r"\in", space))
    return found


def _compacted(facts: list[Node]) -> list[Node]:
    """As people write them: 0 < p < 1 in one piece, and a choice of values as a set."""
    result: list[Node] = []
    for fact in facts:
        last = result[-1] if result else ZERO
        if fact.kind == "or" and len({part.args[0] for part in fact.args}) == 1:
            values = tuple(part.args[1] for part in fact.args)
            choices = Node("call", values, rf"\{{{', '.join('#' * len(values))}\}}")
            fact = rel(fact.args[0].args[0], r"\in", choices)
        elif fact.text in ("<", r"\le") and last.text in ORDER:
            is_rising = last.text in ("<", r"\le")
            low = last if is_rising else rel(last.args[1], MIRRORED[last.text], last.args[0])
            if low.args[1] == fact.args[0]:
                result.pop()
                fact = extend(low, fact.text, fact.args[1])
        result.append(fact)
    return result
