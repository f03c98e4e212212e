"""Show that an objective is convex, or concave, throughout its domain."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from derive.notation.tree import (
    ZERO,
    Node,
    add,
    equal,
    extend,
    mul,
    power,
    rel,
    sym,
    transpose,
    unique,
)
from derive.solver.algebra.calculus import derivative
from derive.solver.algebra.degree import degree
from derive.solver.algebra.linearity import body_of, sums_over
from derive.solver.algebra.powers import E
from derive.solver.algebra.vectors import without_norms
from derive.solver.board import Board
from derive.solver.derivation import Phrase, Step, say
from derive.solver.optimise import domain, hessian
from derive.solver.optimise.goal import Goal, head_of, put
from derive.solver.optimise.gradient import differentiate
from derive.solver.stuck import Stuck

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
    if board.sign(bend) != goal.sign or sums_over(slopes[0].right, unknown):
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
    """Show that each term is linear, or a convex (or concave) function of something linear."""
    with board.attempt([]):
        if not domain.is_convex(board, goal):
            raise Stuck("the domain is not plainly convex")
        letter = board.fresh(r"\eta", "t", "z")
        for term in unique(_curved_terms(board, goal, without_norms(goal.body))):
            _show_bend(board, goal, term, letter)
        template = "Any other term is linear, and a sum of {} functions is {}."
        board.remark(say(template, goal.curved, goal.curved))
        return True
    return False


def _curved_terms(board: Board, goal: Goal, node: Node) -> Iterator[Node]:
    """From under any sum or expectation, each with its coefficient."""
    algebra = board.algebra
    for term in algebra.terms(node, lambda own, e: e == 1 and degree(own, goal.names) > 1):
        varying, front = term.part(board.involves_unknowns)
        inner = algebra.built(varying)
        if inner.kind in ("sum", "expect"):
            yield from _curved_terms(board, goal, mul(algebra.built(front), body_of(inner)))
        elif degree(inner, goal.names) > 1:
            yield algebra.built(term)


def _show_bend(board: Board, goal: Goal, term: Node, letter: Node) -> None:
    lines: list[Node] = []

    def replaced(node: Node) -> Node:
        if degree(node, goal.names) != 1:
            return node.map(replaced)
        lines.append(node.args[0] if node.kind == "transpose" else node)
        return letter

    plain = replaced(term)
    if len(set(lines)) != 1:
        raise Stuck("a term depends on more than one combination of the unknowns")
    if board.algebra.is_matrix(lines[0]):
        _show_square(board, goal, term, lines[0])
        return
    bend = board.adviser.factored(
        derivative(board.algebra, derivative(board.algebra, plain, letter), letter)
    )
    if board.sign(bend) not in (goal.weak, goal.sign):
        raise Stuck("a term has no evident curvature")
    second = Node("deriv", (Node("deriv", (plain, letter), style="d"), letter), style="d")
    template = "The term {} is a {} function of {}, which is linear in {}."
    reason = say(template, term, goal.curved, equal(letter, lines[0]), goal.unknowns)
    board.show(extend(equal(second, bend), goal.weak, ZERO), "second-derivative", reason)


def _show_square(board: Board, goal: Goal, term: Node, vector: Node) -> None:
    word = board.algebra.terms(term)[0].part(board.algebra.is_matrix)[0]
    is_square = degree(term, goal.names) == 2 and board.algebra.built(word) == mul(
        transpose(vector), vector
    )
    if not is_square or not board.proves(rel(term, goal.weak, ZERO)):
        raise Stuck("a term has no evident curvature")
    reason = say("This term is a squared length, with the sign that makes it {}.", goal.curved)
    board.show(rel(term, goal.weak, ZERO), "sum-of-squares", reason)
