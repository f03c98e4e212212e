"""From local optima to an ending: compare their values, and look for anything better."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import product

from derive.kernel.concrete.instance import Data
from derive.kernel.data import Calculator
from derive.notation.tree import ZERO, Node, add, equal, extend, joined, num, rel, size, sub, sym
from derive.solver.board import Board
from derive.solver.derivation import Phrase, say
from derive.solver.optimise.goal import Ending, Goal, Point, conclusion, explicit, put, settle
from derive.solver.squares import unsquared
from derive.solver.stuck import Stuck

LONGEST_VALUE = 45
_SIZES = ("1", "2", "3", "5", "10", "1/10", "100", "1/1000")
_FAR = (ZERO, *(num(sign * Fraction(size)) for size in _SIZES for sign in (1, -1)))
_MOST_RIVALS = 1500


def value_at(board: Board, goal: Goal, point: Point) -> Node:
    return board.adviser.simplest(put(goal.body, explicit(goal, point)))


def optimal_value(board: Board, goal: Goal, point: Point) -> None:
    """Shown only where it has a short form."""
    with board.attempt([]):
        is_buried = any(
            node.kind == "sum" and board.involves_unknowns(node) for node in goal.body.walk()
        )
        value = value_at(board, goal, point)
        if not is_buried and size(value) <= LONGEST_VALUE:
            board.show(
                equal(goal.marked(goal.head), value),
                "optimal-value",
                say("Put the solution into {} for the {}.", goal.line, goal.kind),
            )


def best_of(board: Board, goal: Goal, candidates: list[Point]) -> tuple[list[Point], Node]:
    values = [value_at(board, goal, point) for point in candidates]
    claims = [
        equal(put(goal.head, explicit(goal, point)), value)
        for point, value in zip(candidates, values, strict=True)
    ]
    board.show(
        joined("and", claims),
        "compare",
        ["Compare the values there." if claims[1:] else "The value there."],
    )
    best = [0]
    for k in range(1, len(values)):
        sign = board.sign(sub(values[k], values[best[0]]))
        if sign not in ("<", ">", "="):
            raise Stuck(
                "we cannot tell which of {} and {} is the larger", values[k], values[best[0]]
            )
        best = [*best, k] if sign == "=" else best if sign == goal.sign else [k]
    return [candidates[k] for k in best], values[best[0]]


def stays_worse(
    board: Board, goal: Goal, value: Node, region: Sequence[Node], strictly: bool = True
) -> bool:
    """Show that in a region the objective is never as good as a value."""
    wanted = (goal.sign,) if strictly else (goal.sign, goal.weak)
    place = say("Where {}, the", tuple(region)) if region else ["Everywhere, the"]
    with board.supposing(*region):
        own = board.sign(goal.written)
        if (own in wanted and board.sign(value) == "=") or (
            own in (goal.sign, goal.weak) and board.sign(value) == goal.better
        ):
            board.show(
                extend(equal(goal.head, goal.written), own, ZERO),
                "bound",
                [*place, " objective keeps one sign."],
            )
            return True
        with board.attempt([]):
            gap = board.adviser.factored(sub(goal.body, value))
            if (sign := board.sign(gap)) in wanted:
                board.show(
                    extend(equal(sub(goal.head, value), gap), sign, ZERO),
                    "bound",
                    [*place, " gap to that value keeps one sign."],
                )
                return True
    return bool(region) and _stays_worse_beyond(board, goal, value, region)


def _stays_worse_beyond(board: Board, goal: Goal, value: Node, region: Sequence[Node]) -> bool:
    """Measured from the edge of a half-line, a polynomial often has coefficients of one sign."""
    with board.attempt([]):
        (unknown, edge), step = region[0].args, board.fresh("t", "s", "h")
        place = board.algebra.tidy(add(edge, step) if region[0].text == ">" else sub(edge, step))
        point, is_beyond = {unknown: place}, rel(step, ">", ZERO)
        with board.supposing(is_beyond):
            levels = [value, *[ZERO] * (board.sign(value) == goal.better)]
            for level in levels if not region[1:] else ():
                gap = board.adviser.factored(sub(put(goal.body, point), level))
                if board.sign(gap) == goal.sign:
                    left = (
                        put(goal.head, point)
                        if level == ZERO
                        else sub(put(goal.head, point), level)
                    )
                    reason = say("Where {}, write it as {} with {}.", region[0], place, is_beyond)
                    board.show(extend(equal(left, gap), goal.sign, ZERO), "bound", reason)
                    return True
        raise Stuck("the objective has no evident sign there")
    return False


def global_ending(board: Board, goal: Goal, best: list[Point], because: Phrase) -> Ending:
    claim = conclusion(goal)
    if best[1:]:
        claim = say(
            "these are the best choices" if goal.is_stage else "these are the **global {}s**",
            goal.optimiser,
        )
    _state(board, goal, best, because + say(". So {}.", claim))
    return Ending("unique" if len(best) == 1 else "several", best)


def local_ending(board: Board, goal: Goal, best: list[Point], value: Node) -> Ending:
    rival = _better_point(board, goal, value)
    if rival is None:
        verdict = say("This is a **local {}**. We have not shown that it is global.", goal.kind)
    else:
        there = value_at(board, goal, rival)
        board.show(
            extend(equal(put(goal.head, rival), there), goal.better, value),
            "counterexample",
            ["But a point further away does better."],
        )
        verdict = say("So this is a **local {} that is not global**.", goal.kind)
    _state(board, goal, best[:1], verdict)
    return Ending("local-only", best[:1])


def _state(board: Board, goal: Goal, points: list[Point], reason: Phrase) -> None:
    """The result. It rests on the argument above, and from here on it defines the optimum."""
    if len(points) == 1:
        settle(
            board,
            goal,
            {u: v for u, v in points[0].items() if goal.marks[u].text in board.variables},
        )
    board.conclude(goal.listing(points), "result", reason, boxed=not goal.is_stage)


def _is_better(goal: Goal, point: Point, value: Node) -> list[Node]:
    return [put(claim, point) for claim in (*goal.domain, rel(goal.body, goal.better, value))]


def _better_point(board: Board, goal: Goal, value: Node) -> Point | None:
    letters = {name for unknown in goal.unknowns for name in unsquared(unknown).names}
    if (goal.body.names | value.names) - letters:
        return _better_in_general(board, goal, value)
    calculator = Calculator(Data())
    grid = product(_FAR, repeat=min(len(goal.unknowns), 3))
    for numbers in sorted(grid, key=lambda own: max(map(_FAR.index, own)))[:_MOST_RIVALS]:
        point = dict.fromkeys(goal.unknowns, ZERO) | dict(zip(goal.unknowns, numbers))
        if all(calculator.holds(claim, board.context) for claim in _is_better(goal, point, value)):
            return point
    return None


def _better_in_general(board: Board, goal: Goal, value: Node) -> Point | None:
    """With parameters, try a few multiples of each."""
    if len(goal.unknowns) > 1:
        return None
    parameters = sorted(value.names)
    for name, multiple in product(parameters[:2], (2, -2, 3, -3, 10, -10)):
        point = {goal.unknowns[0]: board.algebra.tidy(Node("mul", (num(multiple), sym(name))))}
        if all(map(board.proves, _is_better(goal, point, value))):
            return point
    return None
