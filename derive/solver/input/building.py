"""Build a problem from its keys: read its formulas, check them, and give them a context."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from derive import limits
from derive.errors import LimitError, NotationError, did_you_mean
from derive.meaning.context import SCALAR, Context, Definition, Shape
from derive.meaning.definitions import expand
from derive.meaning.facts import assume, dimensions
from derive.meaning.guess import guess_random, guess_shapes
from derive.meaning.names import ONES, stem_of, without_index
from derive.meaning.reader import Survey
from derive.meaning.resolve import readings
from derive.meaning.shapes import ShapeError, Shapes, describe, involves_matrices
from derive.notation.latex import latex
from derive.notation.parser import parse
from derive.notation.tidy import lex
from derive.notation.tree import (
    MOMENTS,
    ONE,
    Node,
    fresh,
    listed,
    moment,
    substitute,
    sym,
    symbols,
)
from derive.solver.input import assumptions, models
from derive.solver.input.cells import is_number
from derive.solver.input.data import read_data
from derive.solver.input.keys import Keys
from derive.solver.input.problem import Problem, letters_of
from derive.solver.input.spelling import AND, multiplied_words, respelled, split_at_commas, words_in
from derive.solver.input.table import header_of, plain_name

T = TypeVar("T")
_IDENTITIES = ("prove", "expand")
_EXPECTED = {
    "prove": "expected a relation, such as a = b; with no right side, use expand",
    "fit": "a model is an equation, such as y_i = a + b x_i",
}


def build(keys: Keys) -> Problem:
    try:
        return _Builder(keys).problem()
    except (LimitError, ShapeError) as error:
        raise keys.error(keys.task, str(error)) from None


class _Builder:
    def __init__(self, keys: Keys) -> None:
        self.keys, self.task = keys, keys.task
        self.context = Context()
        self.over = keys.items("over")
        self.sources = [(self.task, keys.text(self.task))]
        self.sources += [("subject_to", text) for text in keys.items("subject_to")]
        self.words = self._words()

    def _words(self) -> set[str]:
        """The runs of letters that are one name each, as other keys or the data's header show."""
        keys, sources = self.keys, [text for _, text in self.sources]
        declared = [*self.over, *keys.items("random"), *keys.table("shapes"), *keys.data_entries]
        words = words_in(stem_of(text) for text in declared if re.fullmatch(r"\w+(_.*)?", text))
        words |= multiplied_words(sources)
        # A table may have a column xy, or a title with "by" in it.
        others = {word for word in words_in(sources) - words if word[2:] or word[1].isdigit()}
        if others and (table := keys.data_table) is not None:
            header = header_of(table, others) if isinstance(table, Path) else table.columns
            titles = {plain_name(str(title)).lower() for title in header}
            # A near miss is a misspelt column, which is better reported than multiplied out.
            words |= {
                word
                for word in others
                if word.lower() in titles or (word[3:] and did_you_mean(word.lower(), titles))
            }
        return words

    def located(self, key: str, source: str, action: Callable[[Node], T]) -> T:
        """Parse a formula and act on it, pointing at the fault if either fails."""
        try:
            source = respelled(source, self.words)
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
        self._check_formulas([formula, *constraints])
        if not self.over and self.task not in _IDENTITIES:
            cause = "name the unknowns, with commas between them."
            raise keys.error("over", cause + _its_symbols([formula]))
        formula = self._read_model(formula) if self.task == "fit" else formula
        self._assume()
        formula, *constraints = self._define([formula, *constraints])
        model = formula if self.task == "fit" else None
        if model is not None:
            reserved = [*keys.data_entries, *self.over]
            formula = models.squared_residuals(model, dict(self.context.ranges), reserved)
        trees = [formula, *constraints]
        unknowns = {text: self._unknown(text, trees) for text in self.over}
        self._finish_context(trees, unknowns)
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
        if len(self.over) > limits.UNKNOWNS:
            raise self.keys.error("over", f"this passes the limit of {limits.UNKNOWNS} unknowns")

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
        parts = self.keys.items("random")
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
        plain |= {"e", r"\pi"} & set(self.keys.data_entries)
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
            if described := assumptions.described(text):
                self._describe(*described)
                continue
            for fact in AND.split(text):
                self._assume_formula(fact)
                if re.search(r"i\.?i\.?d", fact):
                    self._describe(re.split(r"\\(?:overset|stackrel|sim)", fact)[0], ["iid"])

    def _assume_formula(self, source: str) -> None:
        self.context = self.located("assume", source, partial(assume, self.context))

    def _describe(self, subjects: str, qualities: list[str]) -> None:
        variables = [self._symbol("assume", part) for part in split_at_commas(subjects)]
        for quality in qualities:
            if formula := assumptions.QUALITIES.get(quality):
                for variable in variables:
                    self._assume_formula(formula.replace("#", latex(variable)))
                continue
            facts = assumptions.between_draws(variables, quality)
            if not facts:
                cause = f"say which are {quality}, as in X, Y {quality}"
                raise self.keys.error("assume", cause, subjects)
            self.update(random=self.context.random | {variable.text for variable in variables})
            self.context = self.context.assuming(*facts)

    def _define(self, trees: list[Node]) -> list[Node]:
        """Take the definitions from among the facts, and write out those that hold an unknown."""
        unknown = self._unknown_names()
        given = set(self.keys.data_entries)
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
        index = models.running_index(written.args[0])
        if index is not None:
            self.update(ranges={**self.context.ranges, index.text: listed(ONE, sym("N"))})
            model = self.read("fit", source)
        elif involves_matrices([written], self.context.shapes):
            return written
        else:
            index = fresh(written.names, "i", "j", "t")
            entries = self.keys.data_entries.items()
            numbers = [self.read("data", key).text for key, value in entries if is_number(value)]
            model = models.with_index(written, index, {*self._unknown_names(), *numbers})
        if index.text not in model.args[0].names:
            raise self.keys.error(
                "fit", "the left side must hold the data, as in y_i = a + b x_i", source
            )
        self.update(ranges={**self.context.ranges, index.text: models.limits_of(model, index)})
        return model

    def _unknown_names(self) -> set[str]:
        return {name for text in self.over for name in letters_of(self.read("over", text))}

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
            hint = did_you_mean(latex(node), map(latex, present)) or _its_symbols(trees)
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
        constant = [name for unknown in unknowns.values() for name in letters_of(unknown)]
        self._guess_random(trees, named, constant)
        unsaid = assumptions.conventions(trees, named, self.context)
        named += [
            d
            for d in unsaid
            if d.head.text not in constant and latex(d.head) not in self.keys.data_entries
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
        inside = [d.body for d in named if any(m.contains(d.head) for m in moments)]
        unfolded = [moment("expect", body) for body in inside]
        found = guess_random([*trees, *unfolded], self.context.random, constant)
        self.update(random=found - {name for d in named for name in letters_of(d.head)})

    def _check_formulas(self, trees: list[Node]) -> None:
        keys, task, (formula, *constraints) = self.keys, self.task, trees
        sides = formula.args if formula.kind == "rel" else [formula]
        is_statement = any(side.kind in ("list", "rel", "and", "or", "implies") for side in sides)
        sign = formula.text if formula.kind == "rel" else ""
        is_right = {"prove": sign != "", "fit": sign == "="}.get(task, sign == "")
        if is_statement or not is_right:
            cause = _EXPECTED.get(task, "expected one expression, with no equals sign")
            raise keys.error(task, cause, keys.text(task))
        for constraint, (key, text) in zip(constraints, self.sources[1:], strict=True):
            if constraint.kind != "rel" or constraint.text != "=":
                cause = "a constraint is an equation; put inequalities under assume"
                raise keys.error(key, cause, text)

    def _check_unknowns(self, unknowns: dict[str, Node]) -> None:
        letters = [letters_of(unknown) for unknown in unknowns.values()]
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
                shown = respelled(text, self.words)
                raise self.keys.error(key, str(error), shown, error.node.span) from None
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


def _its_symbols(trees: list[Node]) -> str:
    return f" The symbols are {', '.join(map(latex, symbols(*trees))) or 'none'}."


def _with_limits_shown(tree: Node) -> Node:
    tree = tree.map(_with_limits_shown)
    return tree.styled("") if tree.style == "bare" else tree
