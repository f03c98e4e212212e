"""Plant one typical slip in a derivation, and let the solver carry it forward."""

from collections.abc import Iterator
from random import Random

from derive.errors import DeriveError
from derive.notation.tree import ONE, ZERO, Node, add, mul, neg
from derive.solver.derivation import Derivation, Step
from derive.solver.input.problem import Problem
from derive.solver.run import run

# Students slip when they apply a rule to an expression, not when they name or conclude.
_NOT_SLIPPED = {
    "name", "result", "matrix-form", "definite", "sum-of-squares", "total-expectation",
    "recognise", "take-logs", "profile", "definition",
}  # fmt: skip
_MOST_TRIES = 60


def _slips(node: Node) -> Iterator[Node]:
    """A sign lost or gained, a factor dropped, or a power forgotten."""
    kind, args = node.kind, node.args
    if kind == "neg":
        yield args[0]
    for k, term in enumerate(args if kind == "add" else ()):
        if k and term.kind != "neg":
            yield add(*args[:k], neg(term), *args[k + 1 :])
    for k, factor in enumerate(args[:-1] if kind == "mul" else ()):
        if factor.kind in ("num", "sym", "idx"):
            yield mul(*args[:k], *args[k + 1 :])
    if kind == "div" and args[0].kind in ("sym", "idx"):
        yield node.with_args((ONE, args[1]))
    if kind == "pow" and args[1].text == "2" and args[0].kind in ("sym", "idx"):
        yield args[0]
    for k in _places(node):
        for changed in _slips(args[k]):
            yield node.with_args((*args[:k], changed, *args[k + 1 :]))


def _places(node: Node) -> list[int]:
    """The inside of a bracket is copied from line to line, and is rarely where the slip is."""
    if node.kind == "sum":
        return [2]
    if node.kind == "expect" or (node.kind == "pow" and node.args[0].has("expect")):
        return [0]
    if node.kind not in ("add", "neg", "mul", "div"):
        return []
    return [
        k
        for k, arg in enumerate(node.args)
        if node.kind in ("add", "neg") or arg.kind != "add" or (node.kind, k) == ("div", 0)
    ]


def _spoiled(step: Step, is_identity: bool) -> list[Node]:
    formula = step.formula
    if formula.kind != "rel" or set(formula.text.split()) != {"="}:
        return []
    sides = list(formula.args)
    found = [formula.with_args((*sides[:-1], side)) for side in _slips(sides[-1])]
    if not is_identity and len(sides) == 2 and sides[0].kind == "add":
        found += [formula.with_args((side, sides[1])) for side in _slips(sides[0])]
    return found


def with_mistake(problem: Problem, correct: Derivation, seed: int) -> Derivation:
    """A derivation up to its answer, in which the kernel finds exactly one wrong step."""
    steps = correct.steps
    last = next((step.number for step in steps if step.boxed), len(steps))
    targets = [s for s in steps[:last] if s.verdict != "given" and s.rule not in _NOT_SLIPPED]
    choices = [(step, slip) for step in targets for slip in _spoiled(step, not problem.unknowns)]
    Random(seed).shuffle(choices)
    choices.sort(key=lambda choice: choice[0].number == last)
    reserve = None
    for count, (step, slip) in enumerate(choices[:_MOST_TRIES]):
        if reserve and count > _MOST_TRIES // 6:
            break
        attempt = _attempt(problem, step, slip)
        if _is_carried(attempt, correct, step):
            if _has_new_answer(attempt, correct):
                return attempt
            reserve = reserve or attempt
    if reserve is None:
        cause = "we found no slip that can be carried through to an answer; choose another level"
        raise DeriveError(f"{problem.title or 'the problem'}: {cause}")
    return reserve


def _attempt(problem: Problem, step: Step, slip: Node) -> Derivation:
    def plant(number: int, formula: Node) -> Node:
        return slip if (number, formula) == (step.number, step.formula) else formula

    return run(problem, plant)


def _is_carried(attempt: Derivation, correct: Derivation, step: Step) -> bool:
    """Whether the two agree up to the slip, and what follows it builds on it."""
    verdicts = [own.verdict for own in attempt.steps if own.rule != "result"]
    if verdicts.count("wrong") != 1 or not attempt.steps[-1].boxed:
        return False
    same = [mine.formula == right.formula for mine, right in zip(attempt.steps, correct.steps)]
    later = same[step.number :]
    return all(same[: step.number - 1]) and not (later and all(later))


def _has_new_answer(attempt: Derivation, correct: Derivation) -> bool:
    """An answer that differs, and is not a mere zero, makes the better exercise."""
    answer = attempt.steps[-1].formula
    parts = answer.args if answer.kind == "and" else (answer,)
    marks = set(correct.optima.values())
    own = [part for part in parts if part.args[0] in marks] or parts
    return all(part.args[-1] != ZERO for part in own) and not all(
        any(step.formula.contains(part) for step in correct.steps) for part in own
    )
