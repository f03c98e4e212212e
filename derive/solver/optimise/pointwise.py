"""An unknown function m(X): condition on X, and choose each value of m separately."""

from collections.abc import Sequence

from derive.notation.tree import (
    NOTHING,
    ZERO,
    Node,
    add,
    equal,
    listed,
    power,
    rel,
    sub,
    substitute,
    sym,
)
from derive.solver.algebra.linearity import flattened
from derive.solver.algebra.terms import degree, negated
from derive.solver.board import Board, Stuck
from derive.solver.derivation import say
from derive.solver.optimise.centring import with_covariances
from derive.solver.optimise.goal import Ending, Goal
from derive.solver.optimise.wording import provided


def solve(board: Board, goal: Goal, constraints: Sequence[Node]) -> Ending:
    algebra, unknown, mark = board.algebra, goal.unknowns[0], goal.optima[0]
    body, given = goal.body.args[0] if goal.body.kind == "expect" else ZERO, listed(*unknown.args)
    value = sym("~")
    if (
        len(goal.unknowns) > 1
        or degree(substitute(body, {unknown: value}), {value.text}) != 2
        or goal.sense < 0
        or constraints
        or goal.domain
    ):
        raise Stuck(
            "we choose a whole function only to minimise the expectation of a quadratic in it"
        )
    inner = Node("expect", (body, given))
    board.show(
        equal(goal.body, Node("expect", (inner, NOTHING))),
        "total-expectation",
        say("The law of total expectation: condition on {} first.", unknown.args),
    )
    groups = algebra.by_factor(flattened(algebra, inner), lambda base: base == unknown)
    by_degree = {sum(e for _, e in part.factors): rest for part, rest in groups.items()}
    constant, slope, curvature = (by_degree.get(k, []) for k in (0, 1, 2))
    is_constant = say("Given {}, {} is a constant. ", unknown.args, unknown)
    board.show(
        equal(inner, algebra.build(algebra.regrouped(groups))),
        "linearity",
        [*is_constant, "Expand, and use linearity."],
    )
    best = algebra.quotient(negated(slope), [term.times(2) for term in curvature])
    weight = algebra.as_factor(curvature)
    reason = say("Complete the square in {}", unknown)
    if board.sign(algebra.built(weight)) != ">":
        board.provide(condition := rel(algebra.built(weight), ">", ZERO))
        reason += say(", {}", provided(board, condition))

    def gap_to(target: Node) -> Node:
        return algebra.build(
            algebra.multiply([weight], [*algebra.terms(power(sub(target, unknown), 2))])
        )

    lost = algebra.multiply([weight.times(-1)], algebra.terms(power(best, 2)))
    rest = algebra.build(with_covariances(algebra, algebra.collect([*constant, *lost])))
    is_split = rest.kind == "var"
    completed = board.show(
        equal(inner, add(gap_to(best), rest)),
        "complete-the-square",
        reason + [": what is left is the conditional variance." if is_split else "."],
    )
    reason = say(
        "Each value of the function can be chosen separately. In {} only the square involves it, "
        "and the square is least when it is zero.",
        completed,
    )
    board.conclude(equal(mark, best), "result", reason, boxed=True)
    board.define(mark, best)
    board.section("Is it a minimum?")
    least, excess = Node("expect", (rest, NOTHING)), Node("expect", (gap_to(mark), NOTHING))
    reason = say(
        "Take expectations. Any other choice adds a mean square, so this is the "
        "**unique global minimiser**, up to changes of probability zero."
    )
    board.show(equal(goal.body, add(least, excess)), "sum-of-squares", reason)
    return Ending("unique", [{unknown: best}])
