"""Rewrite an objective into a form that is easy to differentiate."""

from collections import Counter
from dataclasses import replace

from derive.notation.tree import (
    MOMENTS,
    ONE,
    ZERO,
    Node,
    add,
    equal,
    fn,
    joined,
    moment,
    power,
    rel,
    substitute,
    sym,
)
from derive.solver.algebra.calculus import logarithm, logarithms_split
from derive.solver.algebra.linearity import body_of, flattened, opened_inside, pushed, random_in
from derive.solver.algebra.powers import as_power
from derive.solver.algebra.terms import single
from derive.solver.board import Board
from derive.solver.derivation import Phrase, say
from derive.solver.optimise import domain
from derive.solver.optimise.goal import Goal, head_of
from derive.solver.optimise.wording import if_provided
from derive.solver.stuck import Stuck


def rewrite(board: Board, goal: Goal, body: Node, rule: str, reason: Phrase) -> Goal:
    algebra = board.algebra
    if algebra.terms(body) == algebra.terms(goal.body):
        return goal
    return goal.rewritten(board.show(equal(goal.head, body), rule, reason))


def _separate(board: Board, goal: Goal) -> Goal:
    reason = say(
        "Split the power into a factor that holds {} and one that does not.", goal.unknowns
    )
    return rewrite(board, goal, board.separated(goal.body), "exponent-rules", reason)


def shifted_square(board: Board, node: Node) -> Node | None:
    """The Z of E[Z^2], if Z is a random part plus unknowns that are not random."""
    square = body_of(node) if node.kind == "expect" else ZERO
    if square.kind != "pow" or square.args[1].text != "2":
        return None
    algebra, known = board.algebra, node.args[-1].names
    terms = [algebra.built(term) for term in algebra.terms(square.args[0])]
    is_shift = all(
        random_in(algebra, term) <= known for term in terms if board.involves_unknowns(term)
    )
    return square.args[0] if is_shift and len(terms) > 1 else None


def split_moments(board: Board, goal: Goal) -> Goal:
    """Take the unknowns out of every expectation, variance and covariance."""
    moments = [n for n in goal.body.walk() if n.kind in MOMENTS and board.involves_unknowns(n)]
    if not moments:
        return goal
    algebra = board.algebra
    goal = _separate(board, goal)
    if len(moments) == 1 and (error := shifted_square(board, moments[0])):
        return _bias_and_variance(board, goal, moments[0], error)
    is_square = any(body_of(node).kind == "pow" for node in moments)
    reason = say("Expand the square." if is_square else "Multiply out.")
    goal = rewrite(board, goal, opened_inside(algebra, goal.body, ("expect",)), "expand", reason)
    reason = say("Variance and covariance are linear in each argument, and ignore constants.")
    if all(node.kind == "expect" for node in moments):
        verb = "are" if goal.unknowns[1:] else "is"
        reason = say("Linearity of expectation; {} {} not random.", goal.unknowns, verb)
    body = algebra.tidy(pushed(algebra, goal.body), lambda own, e: e == 1 and own.has(*MOMENTS))
    return rewrite(board, goal, body, "linearity", reason)


def _bias_and_variance(board: Board, goal: Goal, risk: Node, error: Node) -> Goal:
    def split(variable: Node) -> Node:
        return add(power(moment("expect", variable), 2), moment("var", variable))

    letter = board.fresh("Z", "W", "U")
    board.context = replace(board.context, random=board.context.random | {letter.text})
    law = equal(moment("expect", power(letter, 2)), split(letter))
    reason = say("Apply {} to {}.", law, equal(letter, error))
    goal = rewrite(
        board, goal, substitute(goal.body, {risk: split(error)}), "bias-variance", reason
    )
    reason = say(
        "Subtracting a constant shifts the mean by that constant and leaves the variance alone."
    )
    return rewrite(board, goal, pushed(board.algebra, goal.body), "shift", reason)


def is_product(board: Board, goal: Goal, is_constrained: bool) -> bool:
    """Whether the objective is better handled through its logarithm."""
    terms = board.algebra.terms(goal.body)
    if len(terms) != 1 or terms[0].coefficient < 0:
        return False
    varying = [(base, e) for base, e in terms[0].factors if board.involves_unknowns(base)]
    if any(b.kind == "prod" for b, _ in varying):
        return True
    has_powers = any(as_power(b)[1] != ONE or e.denominator > 1 for b, e in varying)
    has_exponent_sum = any(as_power(b)[1].has("sum", "transpose") for b, _ in varying)
    is_worthwhile = has_exponent_sum or (len(varying) > 1 and (has_powers or is_constrained))
    with board.supposing(*domain.interior(_vanishing_edges(board, goal))):
        return (
            is_worthwhile
            and all(
                board.is_positive(part) or not board.involves_unknowns(part)
                for part in _positive_parts(board, goal.body)
            )
            and all(board.is_positive(base) for base, _ in varying)
        )


def _vanishing_edges(board: Board, goal: Goal) -> list[Node]:
    """The closed bounds at which a factor of a product to be maximised is zero."""
    parts = _positive_parts(board, goal.body) if goal.sense < 0 else []
    return [f for f in goal.domain if f.text in domain.STRICT and domain.excess(f) in parts]


def _without_edges(board: Board, goal: Goal) -> Goal:
    """Where a factor is zero the product cannot be greatest, so those edges are left out."""
    closed = _vanishing_edges(board, goal)
    if not closed:
        return goal
    edges = [domain.excess(fact) for fact in closed]
    exponents = [_exponent_of(board, goal.body, edge) for edge in edges]
    needed = [rel(exponent, ">", ZERO) for exponent in exponents if not board.is_positive(exponent)]
    if any(
        board.involves_unknowns(c) or board.sign(c.args[0]) in ("<", "=", r"\le") for c in needed
    ):
        raise Stuck("the objective may be greatest where {}", rel(edges[0], "=", ZERO))
    board.provide(*needed)
    board.assume(*domain.interior(closed))
    words = say("The objective is zero where {}", joined("or", (rel(e, "=", ZERO) for e in edges)))
    words += if_provided(needed)
    board.remark([*words, ". It is positive inside the domain, so we look only there."])
    opened = [domain.interior([fact])[0] if fact in closed else fact for fact in goal.domain]
    return replace(goal, domain=tuple(opened))


def _exponent_of(board: Board, product: Node, base: Node) -> Node:
    """The whole power to which a base is raised in a product."""
    algebra = board.algebra
    logs = logarithms_split(algebra, algebra.build(logarithm(algebra, product)), everywhere=True)
    logs = logarithms_split(algebra, logs, everywhere=True)
    if base.kind == "idx":
        # A member of a family has its own term in each sum.
        sums = (node for node in logs.walk() if node.kind == "sum" and body_of(node).contains(base))
        logs = substitute(logs, {total: body_of(total) for total in sums})
    groups = algebra.by_factor(flattened(algebra, logs), lambda part: part == fn("log", base))
    return algebra.build(groups.get(single(fn("log", base)), []))


def take_logarithms(board: Board, goal: Goal) -> Goal:
    goal = _without_edges(board, goal)
    algebra, product = board.algebra, sym(goal.name)
    for part in _positive_parts(board, goal.body):
        if board.sign(part) != ">":
            if board.involves_unknowns(part):
                raise Stuck(
                    "to take logarithms we need {}; add it to the assumptions", rel(part, ">", ZERO)
                )
            board.provide(rel(part, ">", ZERO))
    name = board.fresh(r"\ell", "h", "G").text
    head = head_of(name, goal.arguments)
    board.define(head, fn("log", goal.body))
    reason = say(
        "Take logarithms, which turn products into sums. {} is positive and the logarithm is "
        "strictly increasing, so the {} does not move.",
        product,
        goal.optimiser,
    )
    line = board.show(
        equal(head, fn("log", goal.head), algebra.build(logarithm(algebra, goal.body))),
        "take-logs",
        reason,
    )
    return replace(goal, name=name, body=line.right, line=line, written=line.right)


def _positive_parts(board: Board, node: Node) -> list[Node]:
    """The factors that must be positive for the logarithm of a product to split."""
    terms, parts = board.algebra.terms(node), []
    if len(terms) > 1:
        return [node]
    for base, exponent in (factor for term in terms for factor in term.factors):
        if base.kind == "prod":
            parts += _positive_parts(board, base.args[2])
        elif base.kind in ("mul", "div") and len(board.algebra.terms(base)) == 1:
            parts += _positive_parts(board, base)
        elif base.kind == "pow":
            parts += _positive_parts(board, base.args[0])
        elif base.text not in ("factorial", "gamma", "binom", "beta"):
            parts.append(base if exponent % 2 else power(base, 2))
    return parts


def split_sums(board: Board, goal: Goal) -> Goal:
    """Split logarithms and then sums, and group what multiplies each function of the unknowns."""
    algebra = board.algebra

    def opens(bracket: Node, exponent: object) -> bool:
        return exponent == 1

    logs = logarithms_split(algebra, goal.body)
    if logs != goal.body and goal.body.has("sum"):
        tidied = _tidied_inside(board, logs)
        goal = rewrite(
            board,
            goal,
            tidied,
            "log-rules",
            say("The logarithm of a product is a sum, and a power comes down as a factor."),
        )
    sums = [
        node for node in goal.body.walk() if node.kind == "sum" and board.involves_unknowns(node)
    ]
    if any(unknown.args for unknown in goal.unknowns) or not sums:
        return goal
    goal = _separate(board, goal)
    terms = algebra.collect(
        algebra.terms(pushed(algebra, goal.body, opens), lambda b, e: e == 1 and b.has("sum"))
    )
    groups = algebra.by_factor(terms, board.involves_unknowns)
    goal = rewrite(
        board,
        goal,
        algebra.build(algebra.regrouped(groups)),
        "linearity",
        say("Split the sum, and take out the factors that do not depend on the index."),
    )
    return _name_repeated(board, replace(goal, written=goal.body))


def _tidied_inside(board: Board, node: Node) -> Node:
    node = node.map(lambda arg: _tidied_inside(board, arg))
    if node.kind != "sum":
        return node
    return node.with_args(
        (
            *node.args[:2],
            board.algebra.tidy(
                node.args[2], lambda b, e: e == 1 and any(p.text == "log" for p in b.walk())
            ),
        )
    )


def _is_count(board: Board, total: Node) -> bool:
    """Whether a sum counts successes: its terms are each 0 or 1."""
    return any(f.kind == "or" and f.args[0].args[0] == total.args[2] for f in board.context.facts)


def _name_repeated(board: Board, goal: Goal) -> Goal:
    counts = Counter(
        node
        for node in goal.body.walk()
        if node.kind == "sum" and not board.involves_unknowns(node)
    )
    names = {
        node: board.name(node, *"kSTU"[not _is_count(board, node) :])
        for node, count in counts.items()
        if count > 1
    }
    if not names:
        return goal
    reason = say(
        "Write {} for the sum that recurs.",
        joined("and", (equal(name, node) for node, name in names.items())),
    )
    return goal.rewritten(
        board.show(
            equal(goal.head, board.algebra.tidy(substitute(goal.body, names))), "name", reason
        )
    )
