"""What a statement tells us about its symbols, apart from its equations."""

from contextlib import suppress
from dataclasses import replace

from derive.checker.goal import Finding
from derive.checker.marks import marks_of, names_in
from derive.checker.reading import Chain, Side, parsed
from derive.checker.scope import Scope
from derive.checker.statements import Statement
from derive.errors import DeriveError
from derive.kernel.setting import DEFINITE, ORDER
from derive.meaning.facts import assume, independent_draws
from derive.notation.tidy import is_letter
from derive.notation.tree import INFINITY, Node, listed

_ASSUMED = (*ORDER, *DEFINITE, r"\ne", r"\in", r"\perp", r"\sim")


def learn(
    statement: Statement, chain: Chain, findings: list[Finding], scope: Scope, place: str
) -> None:
    _note_inputs(statement, chain, scope)
    for side in chain.sides:
        if side.tree is not None:
            _note_usage(side.tree, scope)
        elif statement.signs:
            scope.obscure.update(
                token.text
                for other in chain.sides
                for token in other.tokens
                if is_letter(token.text)
            )
    scope.guessed_shapes = {
        name: shape
        for name, shape in chain.context.shapes.items()
        if name not in scope.context.shapes
    }
    scope.guessed_random |= chain.context.random
    subjects = [parsed(tokens) for tokens in statement.subjects]
    for k, (sign, finding) in enumerate(zip(statement.signs, findings)):
        left, right = chain.sides[k : k + 2]
        if sign.text in (r"\in", r"\sim"):
            left = chain.sides[0] if statement.signs[0].text == "=" else left
        if (
            sign.text == r"\sim"
            and not k
            and left.tree is not None
            and left.tree.text in scope.laws
        ):
            scope.withdraw(left.tree.text)
        if (
            sign.text in _ASSUMED
            and finding.verdict in ("given", "unread")
            and not (k and sign.text == statement.signs[k - 1].text == r"\sim")
        ):
            for subject in [left, *(subjects if k == 0 else ())]:
                _assume(subject, sign.text, right, scope, place)
        if sign.text == r"\sim" and left.tree is not None:
            scope.obscure |= names_in(marks_of(left.tree))
            scope.laws.add(left.tree.text)
            if left.tree.kind == "idx" and "i" in sign.style:
                for fact in independent_draws(
                    left.tree, right.tree is not None and not right.tree.has("idx")
                ):
                    scope.assume(fact, place)
    head = chain.sides[0].tree
    if head is not None and findings and statement.signs[0].text in ("=", ":="):
        _note_definition(head, statement, chain, scope)


def _note_inputs(statement: Statement, chain: Chain, scope: Scope) -> None:
    """An equation that is the first to mention a name defines it."""
    trees, signs = chain.trees, [sign.text for sign in statement.signs]
    is_equation = signs[:1] in (["="], [":="]) and len(trees) > 1
    if is_equation and trees[0].kind in ("sym", "idx") and trees[0].text not in scope.seen:
        scope.inputs[trees[0].text] = trees[1].names - trees[0].names


def _note_usage(tree: Node, scope: Scope) -> None:
    scope.seen |= names_in(marks_of(tree)) | tree.names
    for node in tree.walk():
        if node.kind in ("sum", "prod") and node.args[1].kind == "list":
            low, high = node.args[1].args
            if low.kind == "num" and high.kind in ("sym", "num") and not high.text.startswith("|"):
                scope.set_range(node.args[0].text, node.args[1])


def _note_definition(head: Node, statement: Statement, chain: Chain, scope: Scope) -> None:
    if head.kind == "call" and "(" in head.text:
        scope.make_function(
            head.text.partition("(")[0], head.args[head.text.partition("(")[0].count("#") :]
        )
    elif head.kind == "sym" and any(piece[0].text == r"\dots" for piece in statement.tail):
        ends = Chain([chain.sides[1], parsed(statement.tail[-1])], scope).trees
        if len(ends) == 2 and ends[1].text != r"\dots":
            scope.set_range(head.text, listed(*ends))
    elif (
        head.kind == "const"
        and head != INFINITY
        and chain.trees[-1].kind != "num"
        or head.kind == "sym"
        and not marks_of(chain.trees[-1])
    ):
        scope.make_plain(head.text)


def assume_bounds(statement: Statement, scope: Scope, place: str) -> None:
    sides = [parsed(tokens) for tokens in statement.sides]
    for sign, left, right in zip(statement.signs, sides, sides[1:]):
        _assume(left, sign.text, right, scope, place)


def _assume(left: Side, sign: str, right: Side, scope: Scope, place: str) -> None:
    if left.syntax is not None and right.syntax is not None:
        with suppress(DeriveError):
            assume_written(Node("rel", (left.syntax, right.syntax), sign), scope, place)


def assume_written(syntax: Node, scope: Scope, place: str) -> None:
    context = assume(scope.context, syntax)
    scope.context = replace(context, facts=())
    for fact in context.facts:
        if not fact.contains(INFINITY):
            scope.assume(fact, place)
        bounded = [side.text for side in fact.args if side.kind == "sym" and fact.text in ORDER]
        scope.make_plain(*(name for name in bounded if name not in scope.context.functions))
