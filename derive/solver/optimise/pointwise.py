"""An unknown function m(X): condition on X, and choose each value of m separately."""

from collections.abc import Sequence
from fractions import Fraction

from derive.notation.tree import (
    MOMENTS,
    ZERO,
    Node,
    add,
    equal,
    listed,
    moment,
    power,
    rel,
    sub,
    substitute,
    sym,
)
from derive.solver.algebra.degree import degree
from derive.solver.algebra.linearity import flattened
from derive.solver.algebra.terms import Term, negated
from derive.solver.board import Board
from derive.solver.derivation import Step, say
from derive.solver.optimise.centring import with_covariances
from derive.solver.optimise.goal import Ending, Goal
from derive.solver.optimise.wording import provided
from derive.solver.stuck import Stuck


def solve(board: Board, goal: Goal, constraints: Sequence[Node]) -> Ending:
    algebra, unknown, mark = board.algebra, goal.unknowns[0], goal.optima[0]
    body, given = goal.body.args[0] if goal.body.kind == "expect" else ZERO, listed(*unknown.args)
    value = sym("~")
    plain = substitute(body, {unknown: value})
    if (
        len(goal.unknowns) > 1
        or goal.sense < 0
        or constraints
        or goal.domain
        or degree(plain, {value.text}) != 2
    ):
        raise Stuck(
            "we choose a whole function only to minimise the expectation of a quadratic in it"
        )
    if any(
        n.text == unknown.text or (n.kind in MOMENTS and n.contains(value)) for n in plain.walk()
    ):
        raise Stuck("the objective ties together the values of {} at different points", unknown)
    inner = Node("expect", (body, given))
    board.show(
        equal(goal.body, moment("expect", inner)),
        "total-expectation",
        say("The law of total expectation: condition on {} first.", unknown.args),
    )
    completed, weight, rest = _complete_square(board, unknown, inner)
    square = next(n for n in completed.right.walk() if n.kind == "pow" and n.contains(unknown))
    known, own = _coefficients(board, square.args[0], unknown)[:2]
    best = algebra.quotient(negated(known), own)
    reason = say(
        "Each value of the function can be chosen separately. In {} only the square involves it, "
        "and the square is least when it is zero.",
        completed,
    )
    board.conclude(equal(mark, best), "result", reason, boxed=True)
    board.define(mark, best)
    board.section("Is it a minimum?")
    least, excess = (
        moment("expect", rest),
        moment("expect", _gap(board, weight, mark, unknown)),
    )
    reason = say(
        "Take expectations. Any other choice adds a mean square, so this is the "
        "**unique global minimiser**, up to changes of probability zero."
    )
    board.show(equal(goal.body, add(least, excess)), "sum-of-squares", reason)
    return Ending("unique", [{unknown: best}])


def _coefficients(board: Board, node: Node, unknown: Node) -> list[list[Term]]:
    groups = board.algebra.by_factor(flattened(board.algebra, node), lambda base: base == unknown)
    by_degree = {sum(e for _, e in part.factors): rest for part, rest in groups.items()}
    return [by_degree.get(Fraction(k), []) for k in range(3)]


def _gap(board: Board, weight: Term, target: Node, unknown: Node) -> Node:
    algebra = board.algebra
    return algebra.build(algebra.multiply([weight], algebra.terms(power(sub(target, unknown), 2))))


def _complete_square(board: Board, unknown: Node, inner: Node) -> tuple[Step, Term, Node]:
    """The step, the weight on its square, and what is left beside that."""
    algebra = board.algebra
    groups = algebra.by_factor(flattened(algebra, inner), lambda base: base == unknown)
    reason = say("Given {}, {} is a constant. Expand, and use linearity.", unknown.args, unknown)
    board.show(equal(inner, algebra.build(algebra.regrouped(groups))), "linearity", reason)
    constant, slope, bend = _coefficients(board, inner, unknown)
    weight = algebra.as_factor(bend)
    if board.sign(algebra.built(weight)) in ("<", r"\le", "="):
        raise Stuck("the square in {} has the wrong sign for a minimum", unknown)
    best = algebra.quotient(negated(slope), [term.times(2) for term in bend])
    reason = say("Complete the square in {}", unknown)
    if not board.is_positive(algebra.built(weight)):
        board.provide(condition := rel(algebra.built(weight), ">", ZERO))
        reason += say(", {}", provided(board, condition))
    lost = algebra.multiply([weight.times(-1)], algebra.terms(power(best, 2)))
    rest = algebra.build(with_covariances(algebra, algebra.collect([*constant, *lost])))
    reason += [": what is left is the conditional variance." if rest.kind == "var" else "."]
    claim = equal(inner, add(_gap(board, weight, best, unknown), rest))
    return board.show(claim, "complete-the-square", reason), weight, rest
