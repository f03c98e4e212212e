"""What a function of several unknowns does far from the origin."""

from fractions import Fraction
from math import inf

from derive.notation.tree import Node, neg
from derive.solver.algebra.degree import degree
from derive.solver.algebra.linearity import flattened
from derive.solver.algebra.powers import E, as_power, exponent_of
from derive.solver.algebra.terms import Term
from derive.solver.board import Board
from derive.solver.optimise import hessian
from derive.solver.optimise.goal import Goal

Powers = dict[Node, Fraction]


def _monomials(board: Board, node: Node) -> dict[Term, list[Term]]:
    return board.algebra.by_factor(flattened(board.algebra, node), board.involves_unknowns)


def _is_outweighed(part: Term, highest: Powers) -> bool:
    return sum(exponent / highest[base] for base, exponent in part.factors) < 1


def _dominant_powers(board: Board, goal: Goal, node: Node) -> Powers:
    """An even power of each unknown, if together they outweigh the rest of a polynomial."""
    if degree(node, goal.names) == inf or node.has("sum"):
        return {}
    groups = _monomials(board, node)
    helpful = [
        part
        for part, rest in groups.items()
        if all(e % 2 == 0 for _, e in part.factors) and board.is_positive(board.algebra.build(rest))
    ]
    alone = [part.factors[0] for part in helpful if len(part.factors) == 1]
    highest = dict(sorted(alone, key=lambda factor: factor[1]))
    is_dominant = set(highest) == set(goal.unknowns) and all(
        part in helpful or _is_outweighed(part, highest) for part in groups
    )
    return highest if is_dominant else {}


def grows(board: Board, goal: Goal, node: Node) -> bool:
    """Whether a polynomial tends to infinity in every direction."""
    if degree(node, goal.names) == 2 and not node.has("sum"):
        entries = hessian.matrix_of(board, goal, node)
        return all(map(board.is_positive, hessian.leading_minors(board, entries)))
    return bool(_dominant_powers(board, goal, node))


def worsens(board: Board, goal: Goal) -> bool:
    return grows(board, goal, goal.body if goal.sense > 0 else neg(goal.body))


def fades(board: Board, goal: Goal) -> bool:
    """Whether the objective is a polynomial over something that outgrows it."""
    algebra = board.algebra
    terms = algebra.terms(goal.body)
    if len(terms) != 1:
        return False
    top, rest = terms[0].part(lambda base: degree(base, goal.names) < inf)
    exponentials = [factor for factor in rest.factors if as_power(factor[0])[0] == E]
    divisors = [
        factor for factor in top.factors if factor[1] < 0 and board.involves_unknowns(factor[0])
    ]
    if len(exponentials) < len(rest.factors) or any(e.denominator > 1 for _, e in top.factors):
        return False
    if exponentials:
        exponent = exponent_of(algebra, exponentials[0])
        return len(exponentials) == 1 and not divisors and grows(board, goal, neg(exponent))
    below = Term(Fraction(1), tuple(divisors)).inverted
    highest = _dominant_powers(board, goal, algebra.built(below))
    above = algebra.build(algebra.multiply([top], [below]))
    return bool(highest) and all(_is_outweighed(part, highest) for part in _monomials(board, above))
