"""The assumptions of a problem, in words."""

from derive.kernel.setting import MIRRORED, ORDER
from derive.notation.tree import MOMENTS, ZERO, Node, extend, power, rel, sym, unique
from derive.solver.board import Board
from derive.solver.derivation import Phrase, say


def compacted(facts: list[Node]) -> list[Node]:
    """As people write them: 0 < p < 1 in one piece, and a choice of values as a set."""
    result: list[Node] = []
    for fact in facts:
        last = result[-1] if result else ZERO
        if fact.kind == "or" and len({part.args[0] for part in fact.args}) == 1:
            values = tuple(part.args[1] for part in fact.args)
            fact = rel(
                fact.args[0].args[0],
                r"\in",
                Node("call", values, rf"\{{{', '.join('#' * len(values))}\}}"),
            )
        elif fact.text in ("<", r"\le") and last.text in ORDER:
            low = (
                last
                if last.text in ("<", r"\le")
                else rel(last.args[1], MIRRORED[last.text], last.args[0])
            )
            if low.args[1] == fact.args[0]:
                result.pop()
                fact = extend(low, fact.text, fact.args[1])
        result.append(fact)
    return result


def assumptions(board: Board, facts: list[Node]) -> Phrase:
    context, words = board.problem.context, Phrase()
    sizes = [
        rel(
            sym(name),
            r"\in",
            power(
                sym(r"\mathbb{R}"),
                sym(rows)
                if columns == "1"
                else Node("call", (sym(rows), sym(columns)), r"# \times #"),
            ),
        )
        for name, (rows, columns) in context.shapes.items()
        if rows != "1" and "?" not in rows + columns and "#" not in name
    ]
    words += say(" Here {}.", tuple(sizes)) if sizes else []
    stated = compacted([fact for fact in facts if fact.text not in (r"\perp", r"\sim")])
    for fact in facts:
        if fact.text == r"\perp":
            is_family = fact.args[0].text == fact.args[1].text
            words += (
                say(" The {} are independent.", fact.args[0])
                if is_family
                else say(" {} are independent.", fact.args)
            )
    words += say(" Assume {}.", tuple(stated)) if stated else []
    if board.problem.formula.has(*MOMENTS) and context.random:
        variables = unique(
            n
            for n in board.problem.formula.walk()
            if n.kind in ("sym", "idx") and n.text in context.random
        )
        words += (
            say(
                " {} {} random, with finite moments.",
                tuple(variables),
                "are" if variables[1:] else "is",
            )
            if variables
            else []
        )
    if len(context.ranges) == 1 and board.problem.unknowns:
        ((index, over),) = context.ranges.items()
        if over.kind == "list":
            words += say(
                " The index runs over {}."
                if board.problem.formula.has("prod")
                else " All sums run over {}.",
                Node(
                    "list",
                    (rel(sym(index), "=", over.args[0]), Node("dots", (), r"\dots"), over.args[1]),
                ),
            )
    return words
