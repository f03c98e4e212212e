"""A false claim, and the counterexample that shows it."""

from derive.kernel.verdict import Verdict
from derive.meaning.definitions import expand
from derive.notation.tree import MOMENTS, sym
from derive.solver.algebra.degree import degree
from derive.solver.algebra.linearity import random_in
from derive.solver.board import Board
from derive.solver.derivation import say
from derive.solver.stuck import Stuck


def refute(board: Board, verdict: Verdict) -> dict[str, str]:
    claim = board.problem.formula
    if verdict.counterexample and board.problem.has_distribution and not _needs_two_moments(board):
        raise Stuck(
            "we use only the mean and variance of a distribution, and they do not settle this"
        )
    board.write(claim, "claim", say("The claim is **false**."), verdict)
    if verdict.counterexample is None:
        board.remark([f"The shapes do not fit: {verdict.note}."])
        return {}
    values, sides = verdict.counterexample()
    chosen = tuple(
        say("{} = {}", sym(name), f"({text})" if ", " in text and text[0] not in "([" else text)
        for name, text in values.items()
    )
    is_random = bool(expand(claim, board.context.definitions).names & board.context.random)
    note = ", where the values of a random variable are equally likely" * is_random
    opening = say("Take {}{}. Then the", chosen, note) if chosen else say("The")
    board.remark(opening + say(" left side is {}, but the right side is {}.", *sides))
    return values


def _needs_two_moments(board: Board) -> bool:
    """Whether a counterexample with the right mean and variance refutes the claim."""
    context = board.context
    claim = expand(board.problem.formula, context.definitions)
    known = {name for fact in context.facts if fact.args[0].kind == "var" for name in fact.names}
    random = set(claim.names & context.random)
    moments = [node for node in claim.walk() if node.kind in MOMENTS]
    is_low = all(degree(node, random) <= 2 and not node.args[-1].args for node in moments)
    return is_low and random <= known and not random_in(board.algebra, claim)
