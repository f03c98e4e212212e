"""A problem: its formulas read, checked against each other, and given a context."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from derive import limits
from derive.errors import LimitError, NotationError, did_you_mean
from derive.kernel.concrete.instance import Data
from derive.meaning.context import SCALAR, Context
from derive.meaning.definitions import define, mean_by_convention
from derive.meaning.facts import assume, dimensions, independent_draws
from derive.meaning.guess import guess_random, guess_shapes
from derive.meaning.names import IDENTITY, ONES, without_index
from derive.meaning.reader import Survey
from derive.meaning.resolve import readings
from derive.meaning.shapes import ShapeError, Shapes, describe, involves_matrices
from derive.notation.latex import latex
from derive.notation.parser import parse
from derive.notation.tidy import lex
from derive.notation.tree import (
    ONE,
    Node,
    fresh,
    listed,
    power,
    substitute,
    sym,
    symbols,
)
from derive.solver.input.data import read_data
from derive.solver.input.keys import Keys

T = TypeVar("T")
_DRAWS = re.compile(r"(.+?)\s*(?:are\s+)?(?:\\text\{\s*)?(iid|i\.i\.d\.|independent)\s*\}?\s*")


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

    @property
    def parameters(self) -> list[Node]:
        """The symbols that data may give values to."""
        unknown = {
            name
            for node in self.unknowns.values()
            for name in (node.names if node.kind == "pow" else [node.text])
        }
        indices = set(self.context.ranges)
        found = {
            s.text: s
            for s in symbols(self.formula, *self.constraints)
            if s.text not in unknown | indices
        }
        is_matrix = involves_matrices([self.formula, *self.constraints], self.context.shapes)
        return [
            s
            for name, s in found.items()
            if not (is_matrix and (IDENTITY.fullmatch(name) or ONES.fullmatch(name)))
        ]


def build(keys: Keys) -> Problem:
    return _Builder(keys).problem()


class _Builder:
    def __init__(self, keys: Keys) -> None:
        self.keys = keys
        self.context = Context()

    def located(self, key: str, source: str, action: Callable[[Node], T]) -> T:
        """Parse a formula and act on it, pointing at the fault if either fails."""
        try:
            return action(parse(lex(source)))
        except (NotationError, LimitError, ShapeError) as error:
            span = (
                error.node.span if isinstance(error, ShapeError) else getattr(error, "span", None)
            )
            raise self.keys.error(key, str(error), source, span) from None

    def read(self, key: str, source: str) -> Node:
        return self.located(key, source, lambda syntax: next(readings([syntax], self.context))[0])

    def update(self, **changes: Any) -> None:
        self.context = replace(self.context, **changes)

    def problem(self) -> Problem:
        keys = self.keys
        task = keys.task
        source = keys.text(task)
        self._declare()
        over = [part for text in keys.texts("over") for part in _split(text)]
        syntax = [self.located(key, text, lambda tree: tree) for key, text in self._formulas()]
        survey = Survey(syntax)
        self._name_unknowns(over, survey)
        self._find_ranges(survey)
        for _ in range(2):
            # Shapes that one reading reveals settle primes and brackets in the next.
            trees = [self.read(key, text) for key, text in self._formulas()]
            self.update(shapes=guess_shapes(trees, self.context.shapes))
        formula, *constraints = [self._with_counts(tree, trees) for tree in trees]
        self._assume(over)
        model = None
        if task == "fit":
            model, formula = formula, self._squared_residuals(formula, source)
        unknowns = {text: self._unknown(text, formula, constraints) for text in over}
        self._finish_context(formula, constraints, unknowns)
        self._check(formula, constraints, unknowns)
        problem = Problem(
            "minimize" if task == "fit" else task,
            formula,
            self.context,
            keys.text("title"),
            keys.text("meaning"),
            self._name(),
            unknowns,
            tuple(constraints),
            model,
            inputs=keys.inputs,
        )
        data = read_data(keys, problem.parameters, [formula, *constraints], self.context)
        return replace(problem, data=data)

    def _formulas(self) -> list[tuple[str, str]]:
        task = self.keys.task
        return [
            (task, self.keys.text(task)),
            *(("subject_to", text) for text in self.keys.texts("subject_to")),
        ]

    def _name(self) -> Node | None:
        text = self.keys.text("name").partition("(")[0].strip()
        if not text:
            return None
        name = (
            sym(rf"\mathrm{{{text}}}")
            if re.fullmatch("[A-Za-z]{2,}", text)
            else self.read("name", text)
        )
        name = sym(name.text) if name.kind == "const" else name
        if name.kind != "sym" or name.text in self.context.variables:
            raise self.keys.error(
                "name", "the name must be a symbol that the problem does not already use", text
            )
        return name

    def _symbol(self, key: str, text: str) -> Node:
        node = self.read(key, text)
        if node.kind not in ("sym", "idx", "const"):
            raise self.keys.error(key, "expected a single symbol here", text)
        return node

    def _declare(self) -> None:
        shapes = {}
        for name, size in self.keys.table("shapes").items():
            written = re.sub(r"\s+(?:x|by)\s+|\s*[×*]\s*|(?<=\w)x(?=\w)", r" \\times ", str(size))
            shapes[self._symbol("shapes", name).text] = self.located(
                "shapes", written, lambda s: dimensions(s, self.context)
            )
        random = {
            self._symbol("random", part).text
            for text in self.keys.texts("random")
            for part in _split(text)
        }
        self.update(shapes=shapes, random=frozenset(random))

    def _name_unknowns(self, over: list[str], survey: Survey) -> None:
        plain = survey.plain - {"e", r"\pi"}
        functions = {}
        for text in over:
            node = self.read("over", text)
            if node.kind == "call":
                functions[node.text.partition("(")[0]] = node.args
            else:
                plain |= node.names | {node.text}
        given = {
            self.read("data", key).text for key in self.keys.data_names() if key in ("e", r"\pi")
        }
        self.update(variables=frozenset(plain | given) - set(functions), functions=functions)

    def _find_ranges(self, survey: Survey) -> None:
        self.update(
            ranges={
                index: listed(*next(readings(ends, self.context)))
                for index, ends in survey.limits.items()
            }
        )

    def _with_counts(self, tree: Node, trees: list[Node]) -> Node:
        """A sum with no limits runs from 1 to n."""
        names = frozenset[str]().union(*(other.names for other in trees))
        declared = {size for shape in self.context.shapes.values() for size in shape}
        count = fresh(
            names - declared - {"n", "N"} | {n for n in "nN" if f"{n}_{{#}}" in names},
            *sorted("nNm", key=lambda n: n not in names),
        )
        tree = substitute(tree, {sym(name): count for name in names if name.startswith("|")})
        found = {
            node.args[0].text: node.args[1] for node in tree.walk() if node.kind in ("sum", "prod")
        }
        self.update(ranges={**found, **self.context.ranges})
        return _with_limits_shown(tree)

    def _assume(self, over: list[str]) -> None:
        for text in self.keys.texts("assume"):
            if draws := _DRAWS.fullmatch(text):
                self._independent(draws[1], draws[2] != "independent")
                continue
            self.context = self.located("assume", text, lambda syntax: assume(self.context, syntax))
            if re.search(r"i\.?i\.?d", text):
                self._independent(re.split(r"\\(?:overset|stackrel|sim)", text)[0], True)

    def _independent(self, text: str, identical: bool) -> None:
        variables = [self._symbol("assume", part) for part in _split(text)]
        pairs = [
            Node("rel", (a, b), r"\perp") for k, a in enumerate(variables) for b in variables[:k]
        ]
        within = [fact for v in variables if v.args for fact in independent_draws(v, identical)]
        self.update(random=self.context.random | {v.text for v in variables})
        self.context = self.context.assuming(*pairs, *within)

    def _squared_residuals(self, model: Node, source: str) -> Node:
        if model.kind != "rel" or model.text != "=":
            raise self.keys.error("fit", "a model is an equation, such as y_i = a + b x_i", source)
        observed, fitted = model.args
        terms = [t for t in (fitted.args if fitted.kind == "add" else [fitted]) if not _is_noise(t)]
        residual = Node(
            "add", (observed, *(t.args[0] if t.kind == "neg" else Node("neg", (t,)) for t in terms))
        )
        index = next(
            (arg for node in model.walk() if node.kind == "idx" for arg in symbols(*node.args)),
            None,
        )
        if involves_matrices([model], self.context.shapes) and index is None:
            return power(Node("fn", (residual,), "norm"), 2)
        if index is None:
            raise self.keys.error("fit", "give the data an index, as in y_i = a + b x_i", source)
        lag = max(
            (
                int(n.args[0].text)
                for node in model.walk()
                if node.kind == "idx"
                for n in node.walk()
                if n.kind == "neg" and n.args[0].text.isdigit()
            ),
            default=0,
        )
        over = listed(Node("num", (), str(1 + lag)), fresh(model.names, "N", "n", "M"))
        self.update(ranges={index.text: over})
        return Node("sum", (index, over, power(residual, 2)))

    def _unknown(self, text: str, formula: Node, constraints: list[Node]) -> Node:
        node = self.read("over", text)
        present = symbols(formula, *constraints)
        if node.kind == "sym" and node not in present:
            node = next((s for s in present if s.args and without_index(s.text) == node.text), node)
        elif node.kind == "idx":
            node = next((s for s in present if s.text == node.text), node)
        is_square = node.kind == "pow" and node.args[0].kind == "sym" and node.args[1].text == "2"
        if node.kind not in ("sym", "idx", "call") and not is_square:
            raise self.keys.error(
                "over",
                r"an unknown is a symbol, w_i, \sigma^2 or m(X); separate several with commas",
                text,
            )
        if not any(
            tree.contains(node.args[0] if is_square else node) for tree in (formula, *constraints)
        ):
            names = [latex(symbol) for symbol in present]
            hint = (
                did_you_mean(latex(node), names)
                or f" Its symbols are {', '.join(names) or 'none'}."
            )
            raise self.keys.error("over", f"{text} does not occur in the objective.{hint}", text)
        return node

    def _finish_context(
        self, formula: Node, constraints: list[Node], unknowns: dict[str, Node]
    ) -> None:
        facts, definitions = [], []
        is_identity = self.keys.task in ("prove", "expand")
        for fact in self.context.facts:
            head = fact.args[0]
            name = head.args[0] if head.kind == "pow" else head
            is_name = name.kind in ("sym", "idx", "call") and not fact.args[-1].contains(name)
            if (
                fact.text == "="
                and is_name
                and is_identity
                and not fact.args[1].names <= head.names - {name.text}
            ):
                definitions.append(define(*fact.args))
            else:
                facts.append(fact)
        trees = [formula, *constraints, *self.context.facts]
        if is_identity and not self.context.ranges and any(tree.has("idx") for tree in trees):
            self.update(
                ranges={"i": listed(ONE, sym("N" if any("N" in t.names for t in trees) else "n"))}
            )
        defined = {definition.head.text for definition in definitions}
        bars = (
            sorted({name for tree in trees for name in tree.names} - defined) if is_identity else []
        )
        definitions += filter(
            None, (mean_by_convention(name, trees, self.context) for name in bars)
        )
        constant = [u.text for u in unknowns.values()] + [
            name for u in unknowns.values() if u.kind == "pow" for name in u.names
        ]
        random = self.context.random
        if not self.keys.texts("random"):
            unfolded = [
                Node("expect", (d.body, listed()))
                for d in definitions
                if any(_inside_moment(d.head, t) for t in trees)
            ]
            random = guess_random([*trees, *unfolded], random, constant) - {
                d.head.text for d in definitions
            }
        names = frozenset[str]().union(*(tree.names for tree in trees))
        self.update(
            facts=tuple(facts),
            definitions=tuple(definitions),
            random=random,
            variables=(self.context.variables | names) - set(self.context.functions),
            shapes=guess_shapes(trees, self.context.shapes),
        )

    def _check(self, formula: Node, constraints: list[Node], unknowns: dict[str, Node]) -> None:
        keys, task = self.keys, self.keys.task
        is_relation = formula.kind == "rel"
        if is_relation != (task == "prove") or formula.kind == "list":
            wanted = (
                "a relation, such as a = b"
                if task == "prove"
                else "one expression, with no equals sign"
            )
            raise keys.error(task, f"{task} needs {wanted}", keys.text(task))
        for constraint, text in zip(constraints, keys.texts("subject_to"), strict=True):
            if constraint.kind != "rel" or constraint.text != "=":
                raise keys.error(
                    "subject_to",
                    "a constraint is one equation; put inequalities under assume",
                    text,
                )
        if task in ("prove", "expand"):
            return
        if not 0 < len(unknowns) <= limits.UNKNOWNS:
            raise keys.error(
                "over", f"name between 1 and {limits.UNKNOWNS} unknowns, as in over = ['m']"
            )
        if len(set(unknowns.values())) < len(unknowns):
            raise keys.error("over", "an unknown is named twice")
        if clash := [text for text, u in unknowns.items() if u.text in self.context.random]:
            raise keys.error("random", f"{clash[0]} cannot be both random and an unknown")
        if involves_matrices([formula, *constraints], self.context.shapes):
            shapes = Shapes(self.context.shapes)
            for tree, (key, text) in zip([formula, *constraints], self._formulas(), strict=True):
                shape = self.located(
                    key, text, lambda _, tree=tree: shapes.settled(shapes.explicit(tree)[1])
                )  # type: ignore[misc]
                if shape != SCALAR:
                    raise keys.error(
                        key, f"the objective must be a number, but it is {describe(shape)}", text
                    )
            self._name_sizes(shapes)

    def _name_sizes(self, shapes: Shapes) -> None:
        """Give a letter to each size that the user left unnamed."""
        settled = {name: shapes.of_name(name) for name in shapes.assigned}
        letters = {size: size for shape in settled.values() for size in shape if size[0] != "?"}
        for size in (size for shape in settled.values() for size in shape if size not in letters):
            letters[size] = fresh({*self.context.variables, *letters.values()}, *"npmkq").text
        named = {
            name: (letters[rows], letters[columns]) for name, (rows, columns) in settled.items()
        }
        self.update(shapes={**self.context.shapes, **named})


def _with_limits_shown(tree: Node) -> Node:
    tree = tree.map(_with_limits_shown)
    return tree.styled("") if tree.style == "bare" else tree


def _inside_moment(part: Node, tree: Node) -> bool:
    return any(
        node.kind in ("expect", "var", "cov") and node.contains(part) for node in tree.walk()
    )


def _is_noise(term: Node) -> bool:
    return (
        term.kind in ("sym", "idx")
        and without_index(term.text) in (r"\varepsilon", r"\epsilon", "e", "u")
        and term.kind == "idx"
    )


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
