"""A problem: its formulas read, checked against each other, and given a context."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from derive import limits
from derive.errors import LimitError, NotationError, did_you_mean
from derive.kernel.concrete.instance import Data
from derive.meaning.context import SCALAR, Context, Definition, Shape
from derive.meaning.definitions import expand
from derive.meaning.facts import assume, dimensions
from derive.meaning.guess import guess_random, guess_shapes
from derive.meaning.names import IDENTITY, ONES, without_index
from derive.meaning.reader import Survey
from derive.meaning.resolve import readings
from derive.meaning.shapes import ShapeError, Shapes, describe, involves_matrices
from derive.notation.latex import latex
from derive.notation.parser import parse
from derive.notation.tidy import lex
from derive.notation.tree import (
    MOMENTS,
    NOTHING,
    ONE,
    Node,
    fresh,
    listed,
    substitute,
    sym,
    symbols,
)
from derive.solver.input import assumptions, models
from derive.solver.input.data import read_data
from derive.solver.input.keys import Keys

T = TypeVar("T")
_IDENTITIES = ("prove", "expand")


@dataclass(frozen=True)
class Problem:
    task: str  # minimize, maximize, prove or expand
    formula: Node
    context: Context
    title: str = ""
    meaning: str = ""
    name: Node | None = None
    unknowns: Mapping[str, Node] = field(default_factory=dict)
    constraints: tuple[Node, ...] = ()
    model: Node | None = None
    data: Data | None = None
    inputs: tuple[Path, ...] = ()
    # Whether an assumption names a distribution, of which the context holds only two moments.
    has_distribution: bool = False

    @property
    def trees(self) -> list[Node]:
        """The formula and the constraints, with every name written out."""
        return [expand(t, self.context.definitions) for t in (self.formula, *self.constraints)]

    @property
    def parameters(self) -> list[Node]:
        """The symbols that data may give values to."""
        context, trees = self.context, self.trees
        taken = {*context.ranges, *(name for u in self.unknowns.values() for name in _letters(u))}
        bounds = [
            f for f in context.facts if f.names & (taken - set(context.ranges)) and f.kind == "rel"
        ]
        found = {s.text: s for s in symbols(*trees, *bounds) if s.text not in taken}
        is_matrix = involves_matrices(trees, context.shapes)
        return [
            symbol
            for name, symbol in found.items()
            if not (is_matrix and (IDENTITY.fullmatch(name) or ONES.fullmatch(name)))
        ]


def _letters(unknown: Node) -> frozenset[str]:
    return unknown.names if unknown.kind == "pow" else frozenset([unknown.text])


def build(keys: Keys) -> Problem:
    try:
        return _Builder(keys).problem()
    except (LimitError, ShapeError) as error:
        raise keys.error(keys.task, str(error)) from None


class _Builder:
    def __init__(self, keys: Keys) -> None:
        self.keys, self.task = keys, keys.task
        self.context = Context()
        self.over = [part for text in keys.texts("over") for part in _split(text)]
        self.sources = [(self.task, keys.text(self.task))]
        self.sources += [("subject_to", text) for text in keys.texts("subject_to")]

    def located(self, key: str, source: str, action: Callable[[Node], T]) -> T:
        """Parse a formula and act on it, pointing at the fault if either fails."""
        try:
            return action(parse(lex(source)))
        except ShapeError as error:
            raise self.keys.error(key, str(error), source, error.node.span) from None
        except (NotationError, LimitError) as error:
            raise self.keys.error(key, str(error), source, getattr(error, "span", None)) from None

    def read(self, key: str, source: str) -> Node:
        return self.located(key, source, lambda syntax: next(readings([syntax], self.context))[0])

    def update(self, **changes: Any) -> None:
        self.context = replace(self.context, **changes)

    def problem(self) -> Problem:
        keys = self.keys
        self._check_keys()
        self._declare()
        formula, *constraints = self._read_formulas()
        formula = self._read_model(formula) if self.task == "fit" else formula
        self._assume()
        formula, *constraints = self._define([formula, *constraints])
        model = formula if self.task == "fit" else None
        if model is not None:
            reserved = [*keys.data_names(), *self.over]
            formula = models.squared_residuals(model, dict(self.context.ranges), reserved)
        trees = [formula, *constraints]
        unknowns = {text: self._unknown(text, trees) for text in self.over}
        self._finish_context(trees, unknowns)
        self._check_formulas(trees)
        if self.task not in _IDENTITIES:
            self._check_unknowns(unknowns)
            self._check_shapes(trees)
        problem = Problem(
            "minimize" if model else self.task,
            formula,
            self.context,
            keys.text("title"),
            keys.text("meaning"),
            self._name(),
            unknowns,
            tuple(constraints),
            model,
            inputs=keys.inputs,
            has_distribution=any(r"\sim" in text or "~" in text for text in keys.texts("assume")),
        )
        return replace(
            problem, data=read_data(keys, problem.parameters, problem.trees, self.context)
        )

    def _check_keys(self) -> None:
        for key in ("over", "subject_to", "data") if self.task in _IDENTITIES else ():
            if self.keys.values.get(key):
                cause = f"{self.task} takes no {key}; put what is known under assume"
                raise self.keys.error(key, cause)
        if self.task not in _IDENTITIES and not 0 < len(self.over) <= limits.UNKNOWNS:
            cause = f"name between 1 and {limits.UNKNOWNS} unknowns, as in over = ['m']"
            raise self.keys.error("over", cause)

    def _read_formulas(self) -> list[Node]:
        survey = Survey([self.located(key, text, lambda tree: tree) for key, text in self.sources])
        self._name_unknowns(survey)
        ranges = {
            k: listed(*next(readings(ends, self.context))) for k, ends in survey.limits.items()
        }
        self.update(ranges=ranges)
        for _ in range(2):
            # Shapes that one reading reveals settle primes and brackets in the next.
            trees = [self.read(key, text) for key, text in self.sources]
            self.update(shapes=guess_shapes(trees, self.context.shapes))
        return [self._with_counts(tree, trees) for tree in trees]

    def _name(self) -> Node | None:
        text = self.keys.text("name").partition("(")[0].strip()
        if not text:
            return None
        is_word = re.fullmatch("[A-Za-z]{2,}", text)
        name = sym(rf"\mathrm{{{text}}}") if is_word else self.read("name", text)
        return sym(name.text) if name.kind == "const" else name

    def _symbol(self, key: str, text: str) -> Node:
        node = self.read(key, text)
        if node.kind not in ("sym", "idx", "const"):
            raise self.keys.error(key, f"expected a single symbol, not {text}", text)
        return node

    def _declare(self) -> None:
        shapes = {}
        for name, size in self.keys.table("shapes").items():
            written = re.sub(r"\s+(?:x|by)\s+|\s*[×*]\s*|(?<=\w)x(?=\w)", r" \\times ", str(size))
            shape = self.located("shapes", written, lambda s: dimensions(s, self.context))
            if any(n.isdigit() and not 0 < int(n) <= limits.DEGREE for n in shape):
                cause = f"a size is a letter, or a number from 1 to {limits.DEGREE}"
                raise self.keys.error("shapes", cause, name)
            shapes[self._symbol("shapes", name).text] = shape
        parts = [part for text in self.keys.texts("random") for part in _split(text)]
        self.update(shapes=shapes, random=frozenset(self._symbol("random", p).text for p in parts))

    def _name_unknowns(self, survey: Survey) -> None:
        plain = survey.plain - {"e", r"\pi"}
        functions = {}
        for text in self.over:
            node = self.read("over", text)
            if node.kind == "call":
                functions[node.text.partition("(")[0]] = node.args
            else:
                plain |= node.names | {node.text}
        plain |= {"e", r"\pi"} & set(self.keys.data_names())
        self.update(variables=frozenset(plain) - set(functions), functions=functions)

    def _with_counts(self, tree: Node, trees: list[Node]) -> Node:
        """A sum with no limits runs from 1 to n."""
        names = frozenset[str]().union(*(other.names for other in trees))
        declared = {size for shape in self.context.shapes.values() for size in shape}
        families = {letter for letter in "nN" if f"{letter}_{{#}}" in names}
        taken = names - declared - {"n", "N"} | families
        count = fresh(taken, *sorted("nNm", key=lambda letter: letter not in names))
        tree = substitute(tree, {sym(name): count for name in names if name.startswith("|")})
        found = {n.args[0].text: n.args[1] for n in tree.walk() if n.kind in ("sum", "prod")}
        self.update(ranges={**found, **self.context.ranges})
        return _with_limits_shown(tree)

    def _assume(self) -> None:
        for text in self.keys.texts("assume"):
            if draws := assumptions.DRAWS.fullmatch(text):
                self._independent(draws[1], draws[2] != "independent")
                continue
            self.context = self.located("assume", text, partial(assume, self.context))
            if re.search(r"i\.?i\.?d", text):
                self._independent(re.split(r"\\(?:overset|stackrel|sim)", text)[0], True)

    def _independent(self, text: str, identical: bool) -> None:
        variables = [self._symbol("assume", part) for part in _split(text)]
        self.update(random=self.context.random | {variable.text for variable in variables})
        self.context = self.context.assuming(*assumptions.independence(variables, identical))

    def _define(self, trees: list[Node]) -> list[Node]:
        """Take the definitions from among the facts, and write out those that hold an unknown."""
        unknown = self._unknown_names()
        given = set(self.keys.data_names())
        reserved = unknown | {s.text for s in symbols(*trees) if without_index(latex(s)) in given}
        found = {fact: assumptions.as_definition(fact, reserved) for fact in self.context.facts}
        named = [definition for definition in found.values() if definition]
        moving = [d for d in named if expand(d.body, named).names & unknown]
        self.update(
            facts=tuple(expand(fact, moving) for fact, d in found.items() if d is None),
            definitions=tuple(definition for definition in named if definition not in moving),
        )
        return [expand(tree, moving) for tree in trees]

    def _read_model(self, written: Node) -> Node:
        """The model with its index, or as it stands if it is about vectors."""
        source = self.keys.text("fit")
        if written.kind != "rel" or written.text != "=":
            raise self.keys.error("fit", "a model is an equation, such as y_i = a + b x_i", source)
        index = models.running_index(written.args[0])
        if index is not None:
            self.update(ranges={**self.context.ranges, index.text: listed(ONE, sym("N"))})
            model = self.read("fit", source)
        elif involves_matrices([written], self.context.shapes):
            return written
        else:
            index = fresh(written.names, "i", "j", "t")
            numbers = [self.read("data", key).text for key in self.keys.single_values()]
            model = models.with_index(written, index, {*self._unknown_names(), *numbers})
        if index.text not in model.args[0].names:
            raise self.keys.error(
                "fit", "the left side must hold the data, as in y_i = a + b x_i", source
            )
        self.update(ranges={**self.context.ranges, index.text: models.limits_of(model, index)})
        return model

    def _unknown_names(self) -> set[str]:
        return {name for text in self.over for name in _letters(self.read("over", text))}

    def _unknown(self, text: str, trees: list[Node]) -> Node:
        node, present = self.read("over", text), symbols(*trees)
        if node.kind == "sym" and node not in present:
            node = next((s for s in present if s.args and without_index(s.text) == node.text), node)
        elif node.kind == "idx":
            node = next((s for s in present if s.text == node.text), node)
        is_square = node.kind == "pow" and node.args[0].kind == "sym" and node.args[1].text == "2"
        if node.kind not in ("sym", "idx", "call") and not is_square:
            cause = r"an unknown is a symbol, w_i, \sigma^2 or m(X); separate several with commas"
            raise self.keys.error("over", cause, text)
        if not any(tree.contains(node.args[0] if is_square else node) for tree in trees):
            names = [latex(symbol) for symbol in present]
            hint = (
                did_you_mean(latex(node), names)
                or f" Its symbols are {', '.join(names) or 'none'}."
            )
            raise self.keys.error("over", f"{text} does not occur in the objective.{hint}", text)
        return node

    def _finish_context(self, formulas: list[Node], unknowns: dict[str, Node]) -> None:
        named = list(self.context.definitions)
        trees = [*formulas, *self.context.facts, *(part for d in named for part in d[:2])]
        names = frozenset[str]().union(*(tree.names for tree in trees))
        if (
            self.task in _IDENTITIES
            and not self.context.ranges
            and any(t.has("idx") for t in trees)
        ):
            self.update(ranges={"i": listed(ONE, sym("N" if "N" in names else "n"))})
        constant = [name for unknown in unknowns.values() for name in _letters(unknown)]
        self._guess_random(trees, named, constant)
        unsaid = assumptions.conventions(trees, named, self.context)
        named += [
            d
            for d in unsaid
            if d.head.text not in constant and latex(d.head) not in self.keys.data_names()
        ]
        self._guess_random(trees, named, constant)
        names = names.union(*(definition.body.names for definition in named))
        self.update(
            definitions=tuple(named),
            variables=(self.context.variables | names) - set(self.context.functions),
            shapes=guess_shapes(trees, self.context.shapes),
        )

    def _guess_random(
        self, trees: list[Node], named: list[Definition], constant: list[str]
    ) -> None:
        if self.keys.texts("random"):
            return
        moments = [node for tree in trees for node in tree.walk() if node.kind in MOMENTS]
        inside = [d.body for d in named if any(moment.contains(d.head) for moment in moments)]
        unfolded = [Node("expect", (body, NOTHING)) for body in inside]
        found = guess_random([*trees, *unfolded], self.context.random, constant)
        self.update(random=found - {name for d in named for name in _letters(d.head)})

    def _check_formulas(self, trees: list[Node]) -> None:
        keys, task, (formula, *constraints) = self.keys, self.task, trees
        sides = formula.args if formula.kind == "rel" else [formula]
        is_statement = any(side.kind in ("list", "rel", "and", "or", "implies") for side in sides)
        if (formula.kind == "rel") != (task == "prove") or is_statement:
            wanted = (
                "a relation, such as a = b"
                if task == "prove"
                else "one expression, with no equals sign"
            )
            raise keys.error(task, f"{task} needs {wanted}", keys.text(task))
        for constraint, (key, text) in zip(constraints, self.sources[1:], strict=True):
            if constraint.kind != "rel" or constraint.text != "=":
                cause = "a constraint is one equation; put inequalities under assume"
                raise keys.error(key, cause, text)

    def _check_unknowns(self, unknowns: dict[str, Node]) -> None:
        letters = [_letters(unknown) for unknown in unknowns.values()]
        if len(set(letters)) < len(self.over):
            raise self.keys.error("over", "an unknown is named twice")
        counts = {
            name for index, over in self.context.ranges.items() for name in (index, *over.names)
        }
        for text, own in zip(unknowns, letters):
            if own & self.context.random:
                raise self.keys.error("random", f"{text} cannot be both random and an unknown")
            if own & counts:
                raise self.keys.error("over", f"{text} counts terms, so it cannot be an unknown")

    def _check_shapes(self, trees: list[Node]) -> None:
        if not involves_matrices(trees, self.context.shapes):
            return
        shapes = Shapes(self.context.shapes)
        for tree, (key, text) in zip(trees, self.sources, strict=True):
            try:
                shape = shapes.settled(shapes.explicit(tree)[1])
            except ShapeError as error:
                raise self.keys.error(key, str(error), text, error.node.span) from None
            if shape != SCALAR:
                cause = f"the objective must be a number, but it is {describe(shape)}"
                raise self.keys.error(key, cause, text)
        self.update(shapes={**self.context.shapes, **self._with_named_sizes(shapes)})
        ones = {
            shapes.dimension(n.text)
            for t in trees
            for n in shapes.explicit(t)[0].walk()
            if n.kind == "ones"
        }
        for name in filter(ONES.fullmatch, trees[0].names) if len(ones) == 1 else ():
            self.update(shapes={**self.context.shapes, name: (min(ones), "1")})

    def _with_named_sizes(self, shapes: Shapes) -> dict[str, Shape]:
        """Give a letter to each size that the user left unnamed."""
        settled = {name: shapes.of_name(name) for name in shapes.assigned}
        letters = {size: size for shape in settled.values() for size in shape if size[0] != "?"}
        for size in (size for shape in settled.values() for size in shape if size not in letters):
            letters[size] = fresh({*self.context.variables, *letters.values()}, *"npmkq").text
        return {
            name: (letters[rows], letters[columns]) for name, (rows, columns) in settled.items()
        }


def _with_limits_shown(tree: Node) -> Node:
    tree = tree.map(_with_limits_shown)
    return tree.styled("") if tree.style == "bare" else tree


def _split(text: str) -> list[str]:
    """Split at the commas that are outside all brackets."""
    parts, depth = [""], 0
    for char in text:
        depth += (char in "({[") - (char in ")}]")
        if char == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += char
    return [part.strip() for part in parts if part.strip()]
