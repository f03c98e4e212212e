"""The first derivatives, each with the rules that gave it."""

from derive.kernel.setting import Setting
from derive.notation.tree import equal, size
from derive.solver.algebra.calculus import LAWS, Differentiator
from derive.solver.board import Board
from derive.solver.derivation import Phrase, Step, say
from derive.solver.optimise.goal import Goal
from derive.solver.squares import unsquared
from derive.solver.stuck import Stuck


def differentiate(board: Board, goal: Goal) -> list[Step]:
    steps: list[Step] = []
    earlier: Differentiator | None = None
    for unknown in goal.unknowns:
        worker = Differentiator(board.algebra, unknown)
        slope = board.algebra.build(worker.of(goal.body))
        rule = next((f"{law}-rule" for law in LAWS if law in worker.rules), "differentiate")
        reason = _reason(goal, worker, earlier)
        steps.append(board.show(equal(goal.partial(unknown), slope), rule, reason))
        earlier = worker
        _refuse_corners(board, goal, steps[-1])
    return steps


def _refuse_corners(board: Board, goal: Goal, slope: Step) -> None:
    """An optimum may hide at a point of the domain where there is no derivative."""
    own = Setting(unsquared(goal.body), board.context).domain if slope.conditions else []
    for condition in (condition for condition in slope.conditions if condition not in own):
        if board.involves_unknowns(condition) and not board.proves(condition):
            raise Stuck(
                "the derivative exists only where {}, and we do not search the rest", condition
            )


def _reason(goal: Goal, worker: Differentiator, earlier: Differentiator | None) -> Phrase:
    unknown, used, factors = worker.variable, worker.rules, tuple(worker.inner_factors)
    is_short = 0 < len(factors) <= 2 and sum(map(size, factors)) < 16
    if earlier and list(earlier.rules) == list(used):
        is_new = is_short and len(factors) == 1 and factors != tuple(earlier.inner_factors)
        change = say("; this time the factor is {}", factors) if is_new else []
        return say("Likewise in {}{}.", unknown, change)
    opening = say("Differentiate {}", goal.line) + (
        say(" in {}", unknown) if len(goal.arguments) > 1 or unknown.args else []
    )
    opening += [" term by term"] * ("termwise" in used and "own term" not in used)
    named = [rule for rule in ("product", "quotient", "power") if rule in used]
    if named and (
        named[0] != "power" or not ("chain" in used or goal.body.has("sum", "expect", "var"))
    ):
        opening += [f", by the {named[0]} rule"]
    if "own term" in used:
        opening += say("; only one term of each sum holds {}", unknown)
    elif "chain" in used:
        opening += (
            say(
                "; the chain rule supplies {} {}", "factors" if factors[1:] else "a factor", factors
            )
            if is_short
            else [", with the chain rule"]
        )
    elif goal.body.has("expect", "var", "cov"):
        opening += ["; the moments are constants"]
    return [*opening, "."]
