"""Turn a statement's tokens into trees, with every plausible way to take them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from typing import NamedTuple

from derive.checker.scope import Scope
from derive.errors import LimitError, NotationError
from derive.meaning.context import MATRIX, SCALAR, Context
from derive.meaning.definitions import expansion_for, mean_by_convention
from derive.meaning.guess import SIZES, guess_random, guess_shapes, is_usually_random
from derive.meaning.names import IDENTITY, is_capital, shown
from derive.meaning.reader import Survey
from derive.meaning.resolve import readings, readings_by_choice
from derive.meaning.shapes import ShapeError, shape_of
from derive.notation.parser import parse
from derive.notation.tokens import Token
from derive.notation.tree import MOMENTS, NOTHING, Node, Span, unique

_MOST_READINGS = 6
# Ambiguities whose other reading turns a common slip into a true step.
_STRAINED = {
    "short product": "the product ends before its last factor",
    "bare percent": "every number is in per cent",
}


@dataclass
class Side:
    tokens: list[Token]
    syntax: Node | None = None
    tree: Node | None = None
    error: NotationError | None = None

    @property
    def span(self) -> Span | None:
        return (
            (self.tokens[0].start, max(token.end for token in self.tokens)) if self.tokens else None
        )


class Reading(NamedTuple):
    trees: list[Node]
    context: Context
    proviso: str = ""  # What it takes a letter for, in words.
    is_strained: bool = False  # It may excuse a step, but not confirm one.


def parsed(tokens: list[Token]) -> Side:
    try:
        return Side(tokens, parse(tokens)) if tokens else Side(tokens)
    except NotationError as error:
        return Side(tokens, error=error)


class Chain:
    """The sides of one statement, read together."""

    def __init__(self, sides: list[Side], scope: Scope, signs: Sequence[Token] = ()) -> None:
        self.sides, self.scope, self.signs = sides, scope, signs
        self.survey = Survey([side.syntax for side in sides if side.syntax])
        self.survey.indices |= _shifted_indices(sides)
        declared = scope.context
        remembered = (
            replace(declared, shapes={**scope.guessed_shapes, **declared.shapes})
            if scope.guessed_shapes
            else declared
        )
        self._resolve(remembered)
        if self._defines_an_error_function(declared):
            scope.make_function("E", self.trees[0].args[:1])
            remembered = replace(remembered, functions=scope.context.functions)
            self._resolve(remembered)
        self.context = _with_guesses(self._equations(), remembered, scope)
        if self.context.shapes != remembered.shapes:
            # A prime or a T is read differently once its letter is known to be a matrix.
            self._resolve(self.context)
            self.context = _with_guesses(self._equations(), self.context, scope)

    @property
    def trees(self) -> list[Node]:
        return [side.tree for side in self.sides if side.tree is not None]

    def _defines_an_error_function(self, declared: Context) -> bool:
        """In E(w) = Σ(y − wx)², the w is no random variable."""
        head, *others = self.trees or [NOTHING]
        if head.kind != "expect" or head.style != "E (" or not others or others[0].has(*MOMENTS):
            return False
        name = head.args[0].text
        is_fixed = not (name in declared.random or is_capital(name))
        return head.args[0].kind == "sym" and is_fixed and name in others[0].names

    def _equations(self) -> list[Node]:
        """The sides, with equal ones joined, since they have one shape."""
        groups: list[list[Node]] = [[]]
        for side, sign in zip_longest(self.sides, self.signs):
            groups[-1] += [side.tree] if side.tree is not None else []
            groups += [] if sign is not None and sign.text == "=" else [[]]
        return [
            Node("rel", tuple(group), "=") if group[1:] else group[0] for group in groups if group
        ]

    def _resolve(self, context: Context) -> None:
        for side in self.sides:
            try:
                if side.syntax is not None:
                    side.tree = next(readings([side.syntax], context, self.survey))[0]
            except NotationError as error:
                side.tree, side.error = None, error

    def other_readings(self, sides: Sequence[Side]) -> Iterator[Reading]:
        """Other ways to read some sides, and to guess what their letters are."""
        syntax = [side.syntax for side in sides if side.syntax is not None]
        trees = [side.tree for side in sides if side.tree is not None]
        names = _names_of(trees)
        choices = readings_by_choice(syntax, self.context, self.survey)
        for toggled, other in islice(choices, 1, _MOST_READINGS):
            context = _with_guesses(other, self.context, self.scope)
            if strains := [words for choice, words in _STRAINED.items() if choice in toggled]:
                yield Reading(other, context, " and ".join(strains), True)
            else:
                yield self._reread(other, trees, context)
        declared = self.scope.context
        if declared.shapes and not _fits(trees, self.context):
            # A general rule may be quoted in the letters that the page uses for something else.
            declared = replace(declared, shapes={})
        try:
            alone = next(readings(syntax, declared, self.survey))
        except NotationError:
            return
        context = _with_guesses([Node("rel", tuple(alone), "=")], declared, self.scope)
        if alone != trees or any(
            context.shapes.get(name) != self.context.shapes.get(name) for name in names
        ):
            yield self._reread(alone, trees, context)
        yield from self._with_sizes(trees)
        yield from self._with_constants(trees, declared)

    def _reread(self, other: list[Node], trees: list[Node], context: Context) -> Reading:
        """Taken for a factor, any g has E[g(X)] = g(E[X]), so that reading proves nothing."""
        nodes = [node for tree in trees for node in tree.walk()]
        heads = {node.text.partition("(")[0] for node in nodes if node.kind == "call"}
        heads.update("E" for node in nodes if node.kind == "expect")
        factors = sorted(heads & _names_of(other) - _names_of(self.trees))
        if factors:
            return Reading(other, context, f"{shown(factors[0])} is a factor, not a function", True)
        return Reading(other, context)

    def _with_sizes(self, trees: list[Node]) -> Iterator[Reading]:
        """A size that the page never states is probably the count that the formula mentions."""
        shapes = self.context.shapes
        is_measured = any(
            node.kind in ("det", "trace") or node.text == "abs" for t in trees for node in t.walk()
        )
        for count in sorted(_names_of(trees) & SIZES - shapes.keys()) if is_measured else ():
            sized = {
                name: (_sized(rows, count), _sized(columns, count))
                for name, (rows, columns) in shapes.items()
            }
            if sized != shapes:
                yield Reading(trees, replace(self.context, shapes=sized))

    def _with_constants(self, trees: list[Node], declared: Context) -> Iterator[Reading]:
        """A letter that we only guessed to be random may be a constant."""
        random = self.context.random & _names_of(trees)
        moments = (node for tree in trees for node in tree.walk() if node.kind in MOMENTS)
        lone = {part.text for node in moments for part in node.args}
        for name in sorted(random - declared.random - lone) if len(random) > 1 else ():
            yield Reading(
                trees,
                replace(self.context, random=self.context.random - {name}),
                f"{shown(name)} is a constant",
                is_usually_random(name) and "1" in self.context.shapes.get(name, SCALAR),
            )


def _names_of(trees: list[Node]) -> frozenset[str]:
    return frozenset[str]().union(*(tree.names for tree in trees))


def _shifted_indices(sides: list[Side]) -> set[str]:
    """The k of y_{k-1} is a running index, so that y_k is of the same family."""
    scripts = (n for side in sides if side.syntax for n in side.syntax.walk() if n.kind == "script")
    shifts = (script.args[1] for script in scripts if script.args[1].kind == "add")
    return {shift.args[0].text for shift in shifts if shift.args[0].text == "k"}


def _fits(trees: list[Node], context: Context) -> bool:
    try:
        return not context.shapes or bool(shape_of(Node("rel", tuple(trees), "="), context.shapes))
    except ShapeError:
        return False


def _sized(dimension: str, count: str) -> str:
    return count if dimension[0] == "?" else dimension


def _with_guesses(trees: list[Node], context: Context, scope: Scope) -> Context:
    shapes = dict(context.shapes)
    if "matrices" in scope.hints and all(
        shape == SCALAR for shape in scope.context.shapes.values()
    ):
        names = {name for tree in trees for name in tree.names}
        if (
            names
            and all(map(is_capital, names))
            and not any(tree.has("div", *MOMENTS) for tree in trees)
        ):
            shapes |= {name: MATRIX for name in sorted(names) if not IDENTITY.fullmatch(name)}
    random = guess_random(
        trees, context.random | scope.guessed_random & _averaged(trees), scope.constants
    )
    return replace(context, shapes=guess_shapes(trees, shapes), random=random)


def _averaged(trees: list[Node]) -> set[str]:
    """The names inside moments, less those that count the terms of a sum."""
    nodes = [node for tree in trees for node in tree.walk()]
    counts = {name for node in nodes if node.kind == "sum" for name in node.args[1].names}
    return {name for node in nodes if node.kind in MOMENTS for name in node.names} - counts


def completed(context: Context, trees: list[Node], scope: Scope) -> Context:
    """The context with the facts that bear on some trees, and with a bar taken for a mean."""
    every = trees
    if context.definitions:
        with suppress(LimitError):
            every = [*trees, *map(expansion_for(context).whole, trees)]
        context = _with_guesses(every[-len(trees) :], context, scope)
    # Were u a constant, E[u] = 0 would make it vanish.
    if averages := [fact for fact in context.facts if fact.has(*MOMENTS)]:
        random = guess_random(averages, scope.guessed_random & _averaged(averages), scope.constants)
        context = replace(context, random=context.random | random)
    bars = unique(node for tree in every for node in tree.walk() if node.text.startswith(r"\bar"))
    means = [
        mean_by_convention(bar, every, context)
        for bar in bars
        if not scope.memory.has_formula(bar.text)
    ]
    definitions = (*filter(None, means), *context.definitions)
    heads = {definition.head.text for definition in context.definitions}
    # Unfolded, the symmetry of a defined matrix would become an equation that is costly to solve.
    facts = tuple(
        f
        for f in scope.facts_about([*every, *context.facts])
        if f.text != "=" or not f.names & heads
    )
    is_random = any(
        tree.has(*MOMENTS) for tree in (*every, *context.facts, *(d.body for d in definitions))
    )
    return replace(
        context,
        facts=(*facts, *context.facts),
        definitions=definitions,
        random=context.random if is_random else frozenset(),
    )
