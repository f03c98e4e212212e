"""Plant one typical slip in a derivation, and let the solver carry it forward."""

from collections.abc import Iterator
from random import Random

from derive.errors import DeriveError
from derive.notation.tree import Node, add, mul, neg
from derive.solver.derivation import Derivation, Step
from derive.solver.input.problem import Problem
from derive.solver.run import run

# Steps in which students slip: a rule applied to an expression, not a conclusion.
_NOT_SLIPPED = frozenset(
    {
        "name",
        "result",
        "matrix-form",
        "definite",
        "sum-of-squares",
        "total-expectation",
        "recognise",
        "take-logs",
    }
)
_MOST_TRIES = 60


def _slips(node: Node) -> Iterator[Node]:
    """A sign lost or gained, a factor dropped, or a power forgotten."""
    if node.kind == "neg":
        yield node.args[0]
    if node.kind == "add":
        for k, term in enumerate(node.args[1:], 1):
            if term.kind != "neg":
                yield add(*node.args[:k], neg(term), *node.args[k + 1 :])
    if node.kind == "mul":
        for k, factor in enumerate(node.args[:-1]):
            if factor.kind in ("num", "sym", "idx"):
                yield mul(*node.args[:k], *node.args[k + 1 :])
    if node.kind == "pow" and node.args[1].text == "2" and node.args[0].kind in ("sym", "idx"):
        yield node.args[0]
    # The inside of a bracket is copied from line to line, and is rarely where the slip is.
    places = {
        "sum": (2,),
        "div": (0, 1),
        "add": range(len(node.args)),
        "neg": (0,),
        "expect": (0,),
        "mul": range(len(node.args)),
    }
    for k in places.get(node.kind, ()):
        if node.kind != "mul" or node.args[k].kind != "add":
            for changed in _slips(node.args[k]):
                yield node.with_args((*node.args[:k], changed, *node.args[k + 1 :]))


def _spoiled(formula: Node) -> list[Node]:
    if formula.kind != "rel" or set(formula.text.split()) != {"="}:
        return []
    sides = [len(formula.args) - 1] + [0] * (
        formula.args[0].kind == "add" and len(formula.args) == 2
    )
    return [
        formula.with_args((*formula.args[:k], side, *formula.args[k + 1 :]))
        for k in sides
        for side in _slips(formula.args[k])
    ]


def with_mistake(problem: Problem, correct: Derivation, seed: int) -> Derivation:
    """A derivation up to its answer, in which the kernel finds exactly one wrong step."""
    steps = correct.steps
    last = next((step.number for step in steps if step.boxed), len(steps))
    targets = [s for s in steps[:last] if s.verdict != "given" and s.rule not in _NOT_SLIPPED]
    choices = [(step, k) for step in targets for k in range(len(_spoiled(step.formula)))]
    Random(seed).shuffle(choices)
    choices.sort(key=lambda choice: choice[0].number == last)
    for step, choice in choices[:_MOST_TRIES]:
        attempt = _attempt(problem, step, choice)
        verdicts = [own.verdict for own in attempt.steps if own.rule != "result"]
        if (
            verdicts.count("wrong") == 1
            and attempt.steps[-1].boxed
            and _is_same_until(attempt, correct, step)
        ):
            return attempt
    raise DeriveError(
        f"{problem.title or 'the problem'}: we found no slip that can be carried through to an answer; choose another level"
    )


def _is_same_until(attempt: Derivation, correct: Derivation, step: Step) -> bool:
    before = step.number - 1
    return [s.formula for s in attempt.steps[:before]] == [
        s.formula for s in correct.steps[:before]
    ]


def _attempt(problem: Problem, step: Step, choice: int) -> Derivation:
    def slip(number: int, rule: str, formula: Node) -> Node:
        return (
            _spoiled(formula)[choice]
            if (number, rule, formula) == (step.number, step.rule, step.formula)
            else formula
        )

    return run(problem, slip)
