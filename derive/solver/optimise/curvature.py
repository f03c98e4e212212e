"""Show that an objective is convex, or concave, throughout its domain."""

from collections.abc import Sequence
from dataclasses import replace

from derive.notation.tree import (
    ZERO,
    Node,
    add,
    column,
    div,
    equal,
    extend,
    mul,
    power,
    sym,
    transpose,
)
from derive.solver.algebra.calculus import derivative
from derive.solver.algebra.linearity import body_of, constants_out
from derive.solver.algebra.powers import E
from derive.solver.algebra.terms import Term
from derive.solver.board import Board, Stuck
from derive.solver.derivation import Phrase, Step, say
from derive.solver.optimise import domain, hessian
from derive.solver.optimise.goal import Goal, head_of, put
from derive.solver.optimise.gradient import differentiate

_MOST_LOGARITHMS = 4


def strictly(board: Board, goal: Goal, slopes: Sequence[Step]) -> Phrase:
    """Show that a stationary point beats every other, and say why. Empty if we cannot."""
    if not domain.is_convex(board, goal):
        return []
    words = say("{} is strictly {}", sym(goal.name), goal.curved)
    with board.attempt([]):
        by_hessian(board, goal, slopes)
        return words
    with board.attempt([]):
        _in_logarithms(board, goal)
        return words + say(
            " in the logarithm{} of {}", "s" * len(goal.unknowns[1:2]), goal.unknowns
        )
    return []


def by_hessian(board: Board, goal: Goal, slopes: Sequence[Step]) -> None:
    entries = hessian.second_derivatives(board, goal, slopes)
    if len(goal.unknowns) > 1:
        if any(unknown.args for unknown in goal.unknowns):
            raise Stuck("we handle a family of unknowns only on its own")
        symbol = hessian.name_hessian(board, goal)
        board.show(equal(symbol, entries), "hessian", [*hessian.again(slopes), "."])
        if not hessian.by_minors(board, goal, symbol, entries):
            raise Stuck("the Hessian is not definite everywhere")
        return
    bend, unknown = entries.args[0].args[0], goal.unknowns[0]
    is_coupled = any(n.kind == "sum" and unknown.text in n.names for n in slopes[0].right.walk())
    if board.sign(bend) != goal.sign or (unknown.args and is_coupled):
        raise Stuck("the second derivative is not {} everywhere", goal.signed)
    reason = say("The second derivative is {} throughout the domain", goal.signed)
    reason += say(", and no term holds two of the {}.", unknown) if unknown.args else ["."]
    claim = extend(equal(goal.partial(unknown, unknown), bend), goal.sign, ZERO)
    board.show(claim, "second-derivative", reason)


def _in_logarithms(board: Board, goal: Goal) -> None:
    """Sums of products of powers are seldom convex as they stand, but are so in logarithms."""
    bounded = {domain.excess(fact) for fact in goal.domain if fact.text in ("<", ">")}
    is_plain = all(unknown.kind == "sym" for unknown in goal.unknowns) and not goal.body.has("sum")
    if (
        not is_plain
        or bounded != set(goal.unknowns)
        or not 1 < len(bounded) == len(goal.domain) <= _MOST_LOGARITHMS
    ):
        raise Stuck("the unknowns do not range over the positive numbers")
    letters = tuple(board.fresh(*"uvwst") for _ in goal.unknowns)
    board.variables |= {letter.text for letter in letters}
    changes = {unknown: power(E, letter) for unknown, letter in zip(goal.unknowns, letters)}
    name = board.fresh("G", "F", r"\psi").text
    head, raw = head_of(name, (*letters, *goal.held)), put(goal.body, changes)
    terms = [board.adviser.simplest(board.algebra.built(t)) for t in board.algebra.expand(raw)]
    body = board.algebra.tidy(add(*terms))
    board.define(head, raw)
    reason = say(
        "Write {}. This moves no stationary point.", tuple(equal(*pair) for pair in changes.items())
    )
    line = board.show(equal(head, body), "substitute", reason)
    marks = {unknown: unknown for unknown in (*letters, *goal.held)}
    changed = replace(
        goal, name=name, body=body, unknowns=letters, marks=marks, domain=(), line=line
    )
    by_hessian(board, changed, differentiate(board, changed))


def weakly(board: Board, goal: Goal) -> bool:
    """Show that the curvature along every line has one sign, as a weighted sum of squares."""
    with board.attempt([]):
        parts = hessian.direction(board, goal)[1]
        form = board.algebra.build(_along(board, goal, goal.body, parts))
        if not domain.is_convex(board, goal) or board.sign(form) not in (goal.weak, goal.sign):
            raise Stuck("the curvature has no evident sign")
        symbol, vector = hessian.name_hessian(board, goal), column(parts)
        reason = say(
            "With {} for the Hessian, the curvature in any direction is made of squares.", symbol
        )
        claim = extend(equal(mul(transpose(vector), symbol, vector), form), goal.weak, ZERO)
        board.show(claim, "sum-of-squares", reason)
        return True
    return False


def _along(board: Board, goal: Goal, node: Node, parts: list[Node]) -> list[Term]:
    """The second derivative in a direction, term by term."""
    algebra, pieces = board.algebra, []
    for term in algebra.terms(node, lambda _, exponent: exponent == 1):
        varying, front = term.part(board.involves_unknowns)
        inner = algebra.built(varying)
        if inner.kind in ("sum", "expect"):
            bend = algebra.build(_along(board, goal, body_of(inner), parts))
            pieces += algebra.multiply([front], constants_out(algebra, inner, bend))
        else:
            pieces += algebra.multiply([front], _square(board, goal, inner, parts))
    return pieces


def _square(board: Board, goal: Goal, node: Node, parts: list[Node]) -> list[Term]:
    """A function of one linear combination bends by a weight times a square."""
    algebra, simplest = board.algebra, board.adviser.simplest
    slopes = [derivative(algebra, node, unknown) for unknown in goal.unknowns]
    first = next((k for k, slope in enumerate(slopes) if slope != ZERO), 0)
    weight = derivative(algebra, slopes[first], goal.unknowns[first])
    if not any(map(board.involves_unknowns, slopes)):
        return []
    shares = [simplest(div(slope, slopes[first])) for slope in slopes]
    if any(map(board.involves_unknowns, shares)):
        raise Stuck("a term depends on more than one combination of the unknowns")
    change = algebra.tidy(add(*(mul(v, share) for v, share in zip(parts, shares))))
    return algebra.terms(mul(board.adviser.factored(weight), power(change, 2)))
