"""What a confirmed step may lean on although the text does not grant it.

The kernel proves what it is given. These are the ways in which we may have given it too much.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from derive.checker.imaginary import imaginary_units
from derive.checker.memory import Known
from derive.checker.scope import Scope
from derive.meaning.context import SQUARE, Context
from derive.meaning.definitions import expansion_for
from derive.meaning.guess import is_noise
from derive.meaning.names import IDENTITY, ONES, is_capital, letter_of, shown, stem_of, undecorated
from derive.notation.latex import latex
from derive.notation.tree import MOMENTS, ONE, ZERO, Node, rational

_VARIABLES = tuple("xyz")


class Doubt(NamedTuple):
    proviso: str
    # If the step holds in this context too, it does not lean on the proviso.
    otherwise: Context | None = None


def doubts_about(
    claim: Node, context: Context, sources: Iterable[Known], scope: Scope
) -> Iterator[Doubt]:
    yield from (Doubt(latex(known.equation)) for known in sources if known in scope.withdrawn)
    for kind in _KINDS:
        yield from kind(claim, context, scope)


def _withdrawn_facts(claim: Node, context: Context, scope: Scope) -> Iterator[Doubt]:
    if gone := [fact for fact in context.facts if fact in scope.withdrawn]:
        kept = tuple(fact for fact in context.facts if fact not in gone)
        yield Doubt(" and ".join(map(latex, gone)), replace(context, facts=kept))


def _constants(claim: Node, context: Context, scope: Scope) -> Iterator[Doubt]:
    """Var(x + y) = Var(x) must not be its own evidence that y is a constant."""
    if not claim.has(*MOMENTS):
        return
    settled = {*context.random, *scope.constants, *(d.head.text for d in context.definitions)}
    for moment in claim.find(*MOMENTS):
        random = moment.names & context.random
        for name in sorted(moment.names - settled - moment.args[-1].names):
            if _is_likely_random(name, random) or _is_plain_capital(name, context):
                wider = replace(context, random=context.random | {name})
                yield Doubt(f"{shown(name)} is a constant", wider)


def _eulers_number(claim: Node, context: Context, scope: Scope) -> Iterator[Doubt]:
    """Under an expectation, an e with no exponent is an error term."""
    for moment in claim.find(*MOMENTS):
        bases = [node.args[0].text for node in moment.find("pow") if node.args[1].kind != "num"]
        if sum(node.text == "e" for node in moment.find("const")) > bases.count("e"):
            yield Doubt("e is a constant")


def _is_likely_random(name: str, beside: frozenset[str]) -> bool:
    letter = letter_of(name)
    if not beside:
        return letter in (*_VARIABLES, "s")
    if any(undecorated(other) != other for other in beside):
        return False  # An estimator stands beside the constant that it estimates.
    letters = set(map(letter_of, beside))
    # A regressor x is commonly held fixed.
    is_peer = letter == "z" or (name == "x" and "z" in letters)
    return (
        letter in (*letters, "y") or is_noise(name) or (is_peer and bool(letters & {*_VARIABLES}))
    )


def _is_plain_capital(name: str, context: Context) -> bool:
    """A capital number is random by custom, unless it is one that scales or counts."""
    return name in tuple("DFGRS") and name not in context.shapes


def _held_fixed(claim: Node, context: Context, scope: Scope) -> Iterator[Doubt]:
    """After "let q = 1 − p", the derivative of pq in p is not q."""
    if not claim.has("deriv"):
        return
    derivatives = expansion_for(context).whole(claim).find("deriv")
    defined = {k.sides[0].text for k in scope.memory.knowns if k.section == scope.section}
    followed = {node.args[0].text for node in derivatives}
    for node in derivatives:
        body, variable = node.args
        for name in sorted(body.names - variable.names - followed):
            is_entry = variable.kind == "sym" and stem_of(variable.text) == name
            # A partial derivative may well hold fixed what a later equation ties down.
            is_introduced = name in scope.inputs or (node.style == "d" and name in defined)
            if (is_entry and name in context.shapes) or (
                is_introduced and scope.varies(name, node)
            ):
                yield Doubt(f"{shown(name)} is held fixed")


def averages_under_their_parameter(tree: Node) -> list[Node]:
    """The variables of derivatives such as ∇_θ E_{x∼p_θ}, whose weights the kernel holds fixed."""
    return [
        variable
        for body, variable in (node.args for node in tree.find("deriv"))
        for mean in body.find("mean")
        if variable.text in mean.args[1].names or variable.text in mean.args[1].text
    ]


def _fixed_weights(claim: Node, context: Context, scope: Scope) -> Iterator[Doubt]:
    for variable in averages_under_their_parameter(claim):
        yield Doubt(f"the distribution does not depend on {latex(variable)}")


def _transposed_numbers(claim: Node, context: Context, scope: Scope) -> Iterator[Doubt]:
    """Where shapes do not fit, we may have guessed that a transposed letter is a number."""
    for node in claim.find("transpose"):
        name = node.args[0].text
        is_explained = name in context.shapes or scope.memory.explains(name)
        if node.args[0].kind == "sym" and not (
            is_explained or IDENTITY.fullmatch(name) or ONES.fullmatch(name)
        ):
            yield Doubt(f"{shown(name)} is a number")


def _inverses(claim: Node, context: Context, scope: Scope) -> Iterator[Doubt]:
    inverted = {n.args[0].text for n in claim.find("pow") if rational(n.args[1]) == -1}
    for name in sorted(inverted & scope.rectangular):
        yield Doubt(f"{shown(name)} is square")
    # Nobody writes a power of minus one between numbers.
    names = sorted(claim.names)
    is_bare = len(names) > 1 and all(map(is_capital, names)) and not claim.has("div", *MOMENTS)
    if is_bare and inverted & claim.names and claim.names.isdisjoint(context.shapes):
        matrices = replace(context, shapes={**context.shapes, **dict.fromkeys(names, SQUARE)})
        yield Doubt(f"{' and '.join(map(shown, names))} commute", matrices)


def _special_values(claim: Node, context: Context, scope: Scope) -> Iterator[Doubt]:
    """A formula that is still written in b is not about the case b = 1, which hides its slips."""
    right = claim.args[1]
    values = [d[:2] for d in context.definitions] + [f.args for f in context.facts if f.text == "="]
    for head, body in values if right.args and claim.args[0].names else ():
        if body in (ZERO, ONE) and head.kind in ("sym", "pow") and right.contains(head):
            yield Doubt(f"{latex(head)} = {latex(body)} here too")


def _real_numbers(claim: Node, context: Context, scope: Scope) -> Iterator[Doubt]:
    """The kernel knows only real numbers, for which |z|² is z²."""
    is_ordered = claim.text != "=" or any(n.text in ("abs", "sqrt") for n in claim.find("fn"))
    for name in imaginary_units([claim], scope) if is_ordered else ():
        yield Doubt(f"{name} is real")


_KINDS: list[Callable[[Node, Context, Scope], Iterator[Doubt]]] = [
    _withdrawn_facts,
    _constants,
    _eulers_number,
    _held_fixed,
    _fixed_weights,
    _transposed_numbers,
    _inverses,
    _special_values,
    _real_numbers,
]
