"""Where the unknowns may lie, and whether a solution lies there."""

from collections.abc import Sequence
from typing import NamedTuple

from derive.notation.tree import ZERO, Node, rel, sub
from derive.solver.algebra.linearity import flattened
from derive.solver.algebra.terms import negated
from derive.solver.board import Board
from derive.solver.optimise.goal import Goal, Point, explicit, put
from derive.solver.stuck import Stuck

STRICT = {r"\ge": ">", r"\le": "<"}
_FLIPPED = {">": "<", "<": ">", r"\ge": r"\le", r"\le": r"\ge", r"\ne": r"\ne"}


class Edge(NamedTuple):
    place: Node
    is_closed: bool


class Interval(NamedTuple):
    low: Edge | None
    high: Edge | None
    holes: tuple[Node, ...]  # Expressions that must not be zero.


def interior(facts: Sequence[Node]) -> list[Node]:
    return [rel(fact.args[0], STRICT.get(fact.text, fact.text), fact.args[1]) for fact in facts]


def excess(fact: Node) -> Node:
    """What a fact says is positive, not negative, or not zero."""
    left, right = fact.args if fact.text not in ("<", r"\le") else fact.args[::-1]
    return left if right == ZERO else sub(left, right)


def interval_of(board: Board, goal: Goal, unknown: Node) -> Interval:
    edges: dict[bool, Edge] = {}
    holes = []
    for fact in (fact for fact in goal.domain if unknown.text in fact.names):
        if fact.text == r"\ne":
            holes.append(excess(fact))
            continue
        algebra = board.algebra
        groups = algebra.by_factor(
            flattened(algebra, excess(fact)), lambda base: unknown.text in base.names
        )
        constant = next((rest for part, rest in groups.items() if not part.factors), [])
        slopes = [rest for part, rest in groups.items() if part.is_just(unknown)]
        sign = (
            board.sign(algebra.build(slopes[0]))
            if slopes and len(groups) == 1 + bool(constant)
            else ""
        )
        if sign not in (">", "<"):
            raise Stuck("we can follow only simple bounds on {}, not {}", unknown, fact)
        edge, is_low = (
            Edge(algebra.quotient(negated(constant), slopes[0]), fact.text in STRICT),
            sign == ">",
        )
        order = board.sign(sub(edge.place, edges[is_low].place)) if is_low in edges else sign
        if order not in (">", "<", "="):
            raise Stuck("we cannot tell which bound on {} is the tighter", unknown)
        if order == sign or (order == "=" and not edge.is_closed):
            edges[is_low] = edge
    return Interval(edges.get(True), edges.get(False), tuple(holes))


def is_convex(board: Board, goal: Goal) -> bool:
    """Whether the domain is cut out by linear inequalities."""
    algebra = board.algebra
    return all(
        fact.text != r"\ne"
        and all(
            [exponent for base, exponent in part.factors if base.kind in ("sym", "idx")]
            == [1] * len(part.factors)
            and len(part.factors) < 2
            for part in algebra.by_factor(flattened(algebra, excess(fact)), board.involves_unknowns)
        )
        for fact in goal.domain
    )


def requirements(
    board: Board, goal: Goal, point: Point, strictly: bool = True
) -> list[Node] | None:
    """What must be assumed for a point to lie in the domain, or None if it cannot."""
    values, needed = explicit(goal, point), list[Node]()
    for fact in goal.domain:
        if not any(unknown.text in fact.names for unknown in point):
            continue
        quantity = put(excess(fact), values)
        wanted = ">" if strictly or fact.text not in STRICT else r"\ge"
        wanted = fact.text if fact.text == r"\ne" else wanted
        with board.supposing(*needed):
            sign = board.sign(quantity) or board.sign(board.adviser.factored(quantity))
        if sign in (">", wanted) or (sign, wanted) in (("<", r"\ne"), ("=", r"\ge")):
            continue
        if sign in ("<", "=") or (sign, wanted) == (r"\le", ">"):
            return None
        needed.append(plainest(board, quantity, wanted))
    if any(map(board.involves_unknowns, needed)):
        raise Stuck("whether the solution lies in the domain depends on another unknown")
    return needed


def plainest(board: Board, quantity: Node, sign: str) -> Node:
    """`quantity sign 0`, without the factors whose sign is known."""
    number, factors = board.adviser.factors(quantity)
    signs = [board.sign(base) for base, _ in factors]
    unsettled = [pair for pair, own in zip(factors, signs, strict=True) if own not in ("<", ">")]
    is_square = len(unsettled) == 1 and unsettled[0][1] % 2 == 0
    if is_square and STRICT.get(board.sign(quantity)) == sign:
        sign = r"\ne"
    if len(unsettled) != 1 or (is_square and sign != r"\ne"):
        return rel(quantity, sign, ZERO)
    flips = (number.coefficient < 0) + sum(
        own == "<" and e % 2 == 1 for (_, e), own in zip(factors, signs, strict=True)
    )
    base, flips = unsettled[0][0], 0 if sign == r"\ne" else flips
    if flips % 2 and base.kind == "add":
        algebra = board.algebra
        return rel(algebra.build(algebra.leading_plus(negated(algebra.terms(base)))), sign, ZERO)
    return rel(base, _FLIPPED[sign] if flips % 2 else sign, ZERO)
