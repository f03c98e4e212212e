"""The standard assumptions that might make a failing step true."""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

from derive.checker.scope import Scope
from derive.meaning.binders import unknown_count
from derive.meaning.context import SCALAR, Context
from derive.meaning.facts import independent_draws, is_integer
from derive.meaning.guess import is_noise
from derive.meaning.names import accented, is_capital, letter_of, without_index
from derive.notation.tree import (
    BINDERS,
    MOMENTS,
    ONE,
    ZERO,
    Node,
    joined,
    moment,
    mul,
    power,
    rel,
    sym,
    symbols,
    transpose,
    unique,
)

_POSITIVE_BY_CUSTOM = (r"\sigma", r"\lambda", r"\tau", r"\nu", "n", "N", "s")
_OF_PLAIN_ALGEBRA = tuple("abcdxyz")
_PARAMETERS = ("a", "b", "c", r"\mu", r"\theta", r"\beta", r"\alpha")
_OBSERVED = tuple("dwxyzDIWXYZ")
_CHANCES = ("p", "q", r"\pi", r"\theta", r"\mu")
_COUNTS = ("n", "N", "m", "M", "K", "T")
_SYMMETRIC_BY_CUSTOM = (r"\Sigma", r"\Lambda", r"\Omega", r"\Psi")


class Assumption(NamedTuple):
    facts: tuple[Node, ...]
    is_granted: bool  # The text or custom allows it.
    is_excluded: bool  # The text introduces these symbols, and does not allow it.


class _Step:
    def __init__(self, claim: Node, context: Context, scope: Scope) -> None:
        trees = [claim, *(definition.body for definition in context.definitions)]
        self.context, self.scope = context, scope
        self.nodes = [node for tree in trees for node in tree.walk()]
        heads = {definition.head.text for definition in context.definitions}
        firsts = {s.text: s for s in reversed(symbols(*trees)) if s.text not in heads}
        self.symbols = list(firsts.values())[::-1]
        self.scalars = [s for s in self.symbols if context.shapes.get(s.text, SCALAR) == SCALAR]
        self.matrices = [s for s in self.symbols if "1" not in context.shapes.get(s.text, SCALAR)]
        has_moments = any(node.kind in MOMENTS for node in self.nodes)
        self.random = [s for s in self.symbols if s.text in context.random and has_moments]
        self.sums = unique(
            Node("sum", (*node.args[:2], member))
            for node in self.nodes
            if node.kind == "sum"
            for member in node.args[2].walk()
            if member.kind in ("idx", "call") and node.args[0] in member.args
        )[:4]

    def offer(
        self, hint: str, subjects: list[Node], facts: list[Node], by_custom: bool = False
    ) -> Assumption:
        declared = {*self.scope.context.shapes, *self.scope.context.random}
        is_granted = by_custom or hint in self.scope.hints
        return Assumption(
            tuple(facts),
            is_granted,
            hint not in self.scope.old_hints and all(s.text in declared for s in subjects),
        )


def _independent(step: _Step) -> Iterator[Assumption]:
    # Nobody goes on conditioning on what makes no difference.
    conditional = [n for n in step.nodes[0].args[-1].walk() if n.kind in MOMENTS]

    def depends(a: Node, b: Node) -> bool:
        return b.text in step.scope.inputs.get(a.text, ()) or any(
            a.text in mean.args[0].names and b in mean.args[-1].args for mean in conditional
        )

    pairs = combinations(step.random, 2)
    facts = [rel(a, r"\perp", b) for a, b in pairs if not (depends(a, b) or depends(b, a))]
    facts += [f for s in step.random if s.kind == "idx" for f in independent_draws(s, False)]
    if 0 < len(facts) < 8:
        offered = step.offer("independent", step.random, facts)
        yield offered._replace(is_excluded=offered.is_excluded or "dependent" in step.scope.hints)


def _zero_mean(step: _Step) -> Iterator[Assumption]:
    centred = [s for s in step.random if letter_of(s.text) not in _PARAMETERS]
    groups = [centred] * (len(centred) > 1) + [[s] for s in centred[:3]]
    for group in groups:
        facts = [rel(moment("expect", s), "=", ZERO) for s in group]
        are_noise = all(is_noise(s.text) for s in group)
        offered = step.offer("zero mean", group, facts)
        is_granted = offered.is_granted and (are_noise or "noise" not in step.scope.hints)
        is_excluded = not offered.is_granted and (offered.is_excluded or not are_noise)
        yield Assumption(offered.facts, is_granted, is_excluded)


def _symmetric(step: _Step) -> Iterator[Assumption]:
    usual = [
        s
        for s in step.matrices
        if letter_of(s.text) in _SYMMETRIC_BY_CUSTOM and not s.text[-2:-1].isdigit()
    ]
    # A matrix that is inverted, or that is never transposed, may well be a covariance or a Hessian.
    transposed = {
        name
        for node in step.nodes
        if node.kind == "transpose" and node.args[0].kind == "sym"
        for name in node.names
    }
    likely = [
        s
        for s in step.matrices
        if s in usual
        or power(s, -1) in step.nodes
        or s.text not in transposed
        and letter_of(s.text) not in "XYZ"
    ]
    rest = [s for s in step.matrices if letter_of(s.text) not in "XYZ"][:3]
    for group in _distinct([usual, *([s] for s in likely[:3]), likely, *([s] for s in rest)]):
        facts = [rel(transpose(s), "=", s) for s in group]
        offered = step.offer("symmetric", group, facts, group == usual)
        is_apt = len(step.matrices) == 1 or all(s in likely for s in group)
        is_factor = any(letter_of(s.text) in "LUW" for s in group)
        yield offered if is_apt and not is_factor else offered._replace(is_granted=False)


def _distinct(groups: list[list[Node]]) -> list[list[Node]]:
    return [list(group) for group in dict.fromkeys(map(tuple, groups)) if group]


def _special_matrices(step: _Step) -> Iterator[Assumption]:
    hints = step.scope.hints | step.scope.old_hints
    for s in step.matrices[:3]:
        if "idempotent" in hints and letter_of(s.text) not in "XYZ":
            yield step.offer("idempotent", [s], [rel(transpose(s), "=", s), rel(mul(s, s), "=", s)])
        if "orthogonal" in hints:
            yield step.offer("orthogonal", [s], [rel(mul(transpose(s), s), "=", sym("I"))])
    for a, b in combinations(step.matrices[:3], 2) if "commute" in hints else ():
        yield step.offer("commute", [a, b], [rel(mul(a, b), "=", mul(b, a))])


def is_plain_algebra(names: list[Node]) -> bool:
    """Letters that stand for any number at all, and not for a price or a length."""
    return all(name.text in _OF_PLAIN_ALGEBRA for name in names)


def are_positive(names: list[Node], hints: set[str]) -> bool:
    return "positive" in hints or ("measured" in hints and not is_plain_algebra(names))


def _positive(step: _Step) -> Iterator[Assumption]:
    is_sensitive = (
        any(
            node.text in ("sqrt", "abs", "max", "min")
            or (node.kind == "pow" and node.args[1].kind != "num")
            for node in step.nodes
        )
        or step.nodes[0].text != "="
    )
    usual = [s for s in step.scalars if letter_of(s.text) in _POSITIVE_BY_CUSTOM]
    hints = step.scope.hints
    for group in _distinct([usual, step.scalars]) if is_sensitive else ():
        is_granted = (group == usual or are_positive(group, hints)) and "any sign" not in hints
        facts = tuple(rel(s, ">", ZERO) for s in group)
        yield Assumption(facts, is_granted, "any sign" in hints)
    calls = unique(n for n in step.nodes if n.kind == "call" and letter_of(n.text) in _CHANCES)
    if calls and is_sensitive:
        yield Assumption(tuple(rel(call, ">", ZERO) for call in calls), False, False)


def _whole(step: _Step) -> Iterator[Assumption]:
    exponents = [node.args[1] for node in step.nodes if node.kind == "pow"]
    sizes = {size for shape in step.context.shapes.values() for size in shape}
    sizes.update(name for node in step.nodes if node.kind in BINDERS for name in node.args[1].names)
    counts = [s for s in symbols(*exponents) if s.text in {*"ijkmnN"} - sizes]
    if counts and any(node.kind == "pow" and node.args[0].has("neg") for node in step.nodes):
        yield Assumption(tuple(map(is_integer, counts)), True, False)


def _number_of_terms(step: _Step) -> Iterator[Assumption]:
    unknown = unknown_count()
    for count in (s for s in step.scalars if s.text in _COUNTS and unknown in step.symbols):
        yield Assumption((rel(unknown, "=", count),), True, False)


def _identity(step: _Step) -> Iterator[Assumption]:
    """Among bare capitals, which we take for numbers, I is more likely the identity than income."""
    if sym("I") in step.scalars and all(is_capital(s.text) for s in step.symbols):
        yield Assumption((rel(sym("I"), "=", ONE),), False, False)


def _binary(step: _Step) -> Iterator[Assumption]:
    observed = [
        s
        for s in step.scalars
        if letter_of(s.text) in _OBSERVED or (s.kind == "idx" and letter_of(s.text) not in _CHANCES)
    ]
    for s in observed[:4] if "binary" in step.scope.hints else ():
        yield step.offer(
            "binary", [s], [joined("or", (rel(s, "=", value) for value in (ZERO, ONE)))]
        )


def _totals(step: _Step) -> Iterator[Assumption]:
    for total in step.sums:
        index, _, member = total.args
        # A probability sums to one only over all that stands before its bar.
        outcomes = member.args[: member.text.partition("|")[0].count("#")]
        is_probability = letter_of(member.text) in ("p", "q", "P", r"\pi") and member.kind == "call"
        is_whole = outcomes == (index,) or member.kind == "idx"
        is_granted = is_whole and (
            is_probability
            or ("sums to one" in step.scope.hints and letter_of(member.text) not in "xyzXYZ")
        )
        yield Assumption((rel(total, "=", ONE),), is_granted, False)
        if "centred" in step.scope.hints or is_noise(total.args[2].text):
            # Nobody writes the mean of what is centred.
            has_mean = accented(sym(without_index(member.text)), r"\bar") in step.nodes
            is_centred = "centred" in step.scope.hints and not has_mean
            yield Assumption((rel(total, "=", ZERO),), is_centred, has_mean)


_KINDS: list[Callable[[_Step], Iterator[Assumption]]] = [
    _symmetric, _positive, _independent, _zero_mean, _totals, _binary, _special_matrices, _whole,
    _number_of_terms, _identity,
]  # fmt: skip


def symmetries(claim: Node, context: Context, scope: Scope) -> list[Assumption]:
    return list(_symmetric(_Step(claim, context, scope)))


def standard_assumptions(claim: Node, context: Context, scope: Scope) -> list[Assumption]:
    """Each alone, and then all that are granted together."""
    step = _Step(claim, context, scope)
    by_kind = [list(kind(step)) for kind in _KINDS]
    firsts = [found[0] for found in by_kind[:4] if found and found[0].is_granted]
    together = Assumption(tuple(fact for first in firsts for fact in first.facts), True, False)
    return [a for found in by_kind for a in found] + [together] * (len(firsts) > 1)
