"""The board on which a derivation is written. Nothing goes on it until the kernel has judged it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from derive import limits
from derive.errors import LimitError
from derive.kernel.concrete.instance import Data
from derive.kernel.data import Calculator
from derive.kernel.judge import judge, known_sign, proves
from derive.kernel.verdict import Unsupported, Verdict, weakest
from derive.meaning.context import SCALAR, Context, Definition, Shape
from derive.meaning.definitions import define, expand
from derive.meaning.resolve import read
from derive.meaning.shapes import ShapeError
from derive.notation.latex import latex
from derive.notation.tree import (
    BINDERS,
    MOMENTS,
    Node,
    fresh,
    joined,
    power,
    rel,
    size,
    sym,
    unique,
)
from derive.solver.algebra.linearity import totals_of
from derive.solver.algebra.powers import separated
from derive.solver.algebra.terms import Algebra, Habits, places_of
from derive.solver.derivation import Part, Phrase, Section, Step, say, steps_of
from derive.solver.input.problem import Problem

if TYPE_CHECKING:
    from derive.solver.algebra.adviser import Adviser

# Changes a formula just before it is written, or leaves it: see `solver.mistakes`.
Slip = Callable[[int, Node], Node]
_COST_OF_A_VERDICT = 10  # As against one question about a sign.
_LONGEST_QUOTED = 120
_SQUARED = re.compile(r"(.*)\^\{2\}(.*)")


class Stuck(Exception):
    """A strategy cannot go on. It carries the reason, in words for the reader."""

    def __init__(self, template: str, *parts: Part) -> None:
        super().__init__(template)
        self.reason = say(template, *parts)


# The ways in which a line of argument can come to nothing.
FAILURES = (Stuck, Unsupported, LimitError, ShapeError)


class Finished(Exception):
    """A derivation with a planted slip has reached its answer."""


class State(NamedTuple):
    context: Context
    sections: list[Section]
    provisos: list[Node]
    steps: int
    named: list[tuple[Node, Node]]
    variables: set[str]


class Board:
    def __init__(self, problem: Problem, slip: Slip | None = None) -> None:
        self.problem = problem
        self.context = problem.context
        self.sections = [Section([])]
        self.provisos: list[Node] = []
        self.variables: set[str] = set()  # The unknowns and their optima.
        self.count = 0
        self.named: list[tuple[Node, Node]] = []  # Each named quantity, and how to compute it.
        self.slip = slip
        self._spellings = _spellings(problem.formula)
        self._signs: dict[tuple[Node, tuple[Node, ...], int], str] = {}
        self._habits = Habits(
            totals_of(Algebra(self.context), self.context.definitions),
            places_of(problem.formula, {unknown.text for unknown in problem.unknowns.values()}),
        )
        self._questions = 0
        self._slipped_at = 0

    @property
    def algebra(self) -> Algebra:
        return Algebra(self.context, self.variables, self._habits)

    @property
    def steps(self) -> list[Step]:
        return steps_of(self.sections)

    @property
    def adviser(self) -> Adviser:
        """Imported late, so that a quadratic problem never waits for SymPy."""
        from derive.solver.algebra.adviser import Adviser

        self._spend()
        return Adviser(self.algebra, self.is_positive)

    def separated(self, node: Node) -> Node:
        return separated(self.algebra, node, self.is_positive)

    def _spend(self, cost: int = 1) -> None:
        self._questions += cost
        if self._questions > limits.SOLVER_QUESTIONS:
            raise LimitError(f"the search passes the limit of {limits.SOLVER_QUESTIONS:,} checks")

    # Writing.

    def section(self, title: str, *parts: Part) -> None:
        self.sections.append(Section(say(title, *parts)))

    def remark(self, phrase: Phrase) -> None:
        self.sections[-1].items.append(self.worded(phrase))

    def given(self, formula: Node, rule: str, reason: Phrase) -> Step:
        """A definition, or a condition that we impose."""
        return self.write(formula, rule, reason, Verdict("given"))

    def show(
        self,
        formula: Node,
        rule: str,
        reason: Phrase,
        using: Sequence[Step | Node] = (),
        boxed: bool = False,
    ) -> Step:
        """A claim, which follows from the context and the equations that it is `using`."""
        written = self.slip(self.count + 1, formula) if self.slip else formula
        verdict = self.judge(written, using)
        if written is formula:
            return self._record(formula, rule, reason, verdict, boxed)
        self._slipped_at = self.count + 1
        if verdict.status != "wrong":
            raise Stuck("the slip changes nothing")
        if written.args[0].kind in ("call", "deriv"):
            head, body = self.as_read(_ends(written)).args
            # Later steps go on from the slip, as a student would.
            self.context = self.context.defining(Definition(head, body))
        return self.write(written, rule, reason, verdict, boxed)

    def show_each(
        self, claims: list[Node], rule: str, reason: Phrase, premises: list[Node]
    ) -> Step:
        """Several claims in one step, each following from its own premise."""
        if len(claims) == 1:
            return self.show(claims[0], rule, reason, premises)
        verdict = weakest(
            self.judge(claim, [own]) for claim, own in zip(claims, premises, strict=True)
        )
        return self._record(joined("and", claims), rule, reason, verdict)

    def _record(
        self, formula: Node, rule: str, reason: Phrase, verdict: Verdict, boxed: bool = False
    ) -> Step:
        if not verdict.confirmed:
            shown = say(", {}", self.styled(formula)) if size(formula) < _LONGEST_QUOTED else []
            note = verdict.note and f": {verdict.note}"
            raise Stuck("we could not confirm the next step{}{}", shown, note)
        self.provide(*(c for c in verdict.conditions if not self.involves_unknowns(c)))
        return self.write(formula, rule, reason, verdict, boxed)

    def write(
        self, formula: Node, rule: str, reason: Phrase, verdict: Verdict, boxed: bool = False
    ) -> Step:
        self.count += 1
        bare = self.count > 1 and not boxed and rule not in ("objective", "residuals")
        step = Step(
            self.count,
            self.styled(formula, bare),
            rule,
            self.worded(reason),
            verdict.status,
            verdict.conditions,
            boxed,
        )
        self.sections[-1].items.append(step)
        if boxed and self.slip:
            raise Finished
        return step

    def conclude(self, formula: Node, rule: str, reason: Phrase, boxed: bool) -> Step:
        """The end of an argument in words. It is as strong as the weakest step that it rests on."""
        verdict = weakest(Verdict(step.verdict) for step in self.steps)
        return self.write(formula, rule, reason, verdict, boxed)

    def box_last(self) -> Step:
        """The last step turns out to be the result."""
        items = self.sections[-1].items
        assert isinstance(items[-1], Step)
        step = items[-1] = replace(items[-1], formula=self.styled(items[-1].formula), boxed=True)
        if self.slip:
            raise Finished
        return step

    def unbox(self) -> None:
        """What was boxed turns out not to be an optimum."""
        for section in self.sections:
            section.items = [
                replace(i, boxed=False) if isinstance(i, Step) else i for i in section.items
            ]

    @contextmanager
    def attempt(self, failures: list[Stuck]) -> Iterator[None]:
        """Try a line of argument, and wipe it from the board if it gets stuck."""
        saved = self.snapshot()
        try:
            yield
        except FAILURES as failure:
            if saved.steps < self._slipped_at:
                raise  # A slip that cannot be carried forward is no reason to try another way.
            failures.append(as_stuck(failure))
            self.restore(saved)

    def snapshot(self) -> State:
        sections = [Section(section.title, section.items[:]) for section in self.sections]
        return State(
            self.context, sections, self.provisos[:], self.count, self.named[:], set(self.variables)
        )

    def restore(self, state: State) -> None:
        self.context, self.sections, self.provisos, self.count, self.named, self.variables = state

    @contextmanager
    def scratch(self) -> Iterator[None]:
        """Rough work, which is wiped whatever comes of it."""
        with self.attempt([]):
            yield
            raise Stuck("rough work")

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """Rough work in which no slip is planted."""
        slip, self.slip = self.slip, None
        try:
            with self.scratch():
                yield
        finally:
            self.slip = slip

    @contextmanager
    def supposing(self, *facts: Node) -> Iterator[None]:
        """Facts that hold in one case only."""
        added = [self.as_read(fact) for fact in facts]
        self.context = self.context.assuming(*added)
        try:
            yield
        finally:
            kept = tuple(
                fact for fact in self.context.facts if not any(fact is own for own in added)
            )
            self.context = replace(self.context, facts=kept)

    @contextmanager
    def ignoring(self, facts: Sequence[Node]) -> Iterator[None]:
        """Facts that a step does not need, and that would only slow the kernel."""
        self.forget(*facts)
        try:
            yield
        finally:
            self.context = self.context.assuming(*facts)

    # Names and assumptions.

    def fresh(self, *choices: str, shape: Shape = SCALAR) -> Node:
        context = self.context
        name = fresh(
            {*context.variables, *context.functions, *context.ranges, *context.shapes}, *choices
        )
        self.declare(name, shape)
        return name

    def declare(self, name: Node, shape: Shape = SCALAR) -> None:
        shapes = (
            self.context.shapes if shape == SCALAR else {**self.context.shapes, name.text: shape}
        )
        self.context = replace(
            self.context, variables=self.context.variables | {name.text}, shapes=shapes
        )

    def declare_function(self, head: Node) -> None:
        name = head.text.partition("(")[0]
        functions = {**self.context.functions, name: tuple(map(unsquared, head.args))}
        self.context = replace(
            self.context, functions=functions, variables=self.context.variables - {name}
        )

    def define(self, head: Node, body: Node) -> None:
        if head.kind == "call":
            self.declare_function(head)
        head, body = unsquared(head), unsquared(body)
        indices = head.args if head.kind == "idx" else ()
        definition = define(head, body) if head.kind == "call" else Definition(head, body, indices)
        self.context = self.context.defining(definition)

    def name(
        self, body: Node, *letters: str, shape: Shape = SCALAR, computed_as: Node | None = None
    ) -> Node:
        symbol = self.fresh(*letters, shape=shape)
        self.define(symbol, body)
        self.named.append((symbol, computed_as or body))
        return symbol

    def assume(self, *facts: Node) -> None:
        self.context = self.context.assuming(
            *(fact for fact in map(unsquared, facts) if fact not in self.context.facts)
        )

    def forget(self, *facts: Node) -> None:
        self.context = replace(
            self.context, facts=tuple(f for f in self.context.facts if f not in facts)
        )

    def provide(self, *conditions: Node) -> None:
        """Conditions under which the general result holds."""
        self.provisos = unique(
            [*self.provisos, *(c for c in conditions if unsquared(c) not in self.context.facts)]
        )
        self.assume(*conditions)

    def involves_unknowns(self, node: Node) -> bool:
        calls = (part.text for part in node.walk() if part.kind == "call")
        return any(
            name in self.variables or f"{name}^{{2}}" in self.variables
            for name in (*node.names, *calls)
        )

    # Asking the kernel.

    def as_read(self, formula: Node) -> Node:
        """What a reader gets from the printed formula. Only that is ever judged."""
        if formula.kind in ("and", "or", "implies"):
            return formula.map(self.as_read)
        return read(latex(formula), self.context)

    def judge(
        self, formula: Node, using: Sequence[Step | Node] = (), context: Context | None = None
    ) -> Verdict:
        self._spend(_COST_OF_A_VERDICT)
        claim = self.as_read(formula)
        if using:
            premises = [self.as_read(p.formula if isinstance(p, Step) else p) for p in using]
            claim = Node("implies", (joined("and", map(_ends, premises)), claim))
        verdict = judge(claim, context or self.context)
        if not verdict.conditions:
            return verdict
        # A derivative at a point has conditions on a bound letter, which mean nothing outside it.
        whole = expand(claim, self.context.definitions)
        free = whole.names | {n.args[0].text for n in whole.walk() if n.kind in BINDERS}
        free |= self.variables
        return replace(verdict, conditions=tuple(c for c in verdict.conditions if c.names <= free))

    def require(self, claim: Node, using: Sequence[Step | Node] = ()) -> None:
        """A claim that the argument needs but the reader need not see."""
        if not self.judge(claim, using).confirmed:
            raise Stuck("we could not confirm that {}", self.styled(claim))

    def proves(self, claim: Node) -> bool:
        return proves(unsquared(claim), self.context)

    def sign(self, node: Node) -> str:
        """The strongest relation to zero that is known, or the empty string."""
        key = (node, self.context.facts, len(self.context.definitions))
        if key not in self._signs:
            self._spend()
            value = None if node.names else Calculator(Data()).value(node, self.context)
            if value is not None:
                self._signs[key] = ">" if value > 0 else "<" if value < 0 else "="
            else:
                self._signs[key] = known_sign(unsquared(node), self.context)
        return self._signs[key]

    def is_evident(self, condition: Node) -> bool:
        """Whether a condition holds without taking for granted that its own parts are defined."""
        return proves(unsquared(condition), self.context, within_domain=False)

    def is_positive(self, node: Node) -> bool:
        return self.sign(node) == ">"

    def is_nonzero(self, node: Node) -> bool:
        return self.sign(node) in (">", "<", r"\ne")

    # The author's habits.

    def styled(self, node: Node, bare: bool = False) -> Node:
        """With the author's spelling of E, log and transposes, and without obvious limits."""
        node = node.map(lambda arg: self.styled(arg, bare))
        if node.kind == "sum":
            indexed = any(
                node.args[0] in part.args for part in node.args[2].walk() if part.kind == "idx"
            )
            is_usual = list(self.context.ranges.items()) == [(node.args[0].text, node.args[1])]
            return node.styled(
                "bare" if bare and indexed and is_usual and self.problem.unknowns else ""
            )
        habit = self._spellings.get(node.text if node.kind == "fn" else node.kind)
        return node if habit is None else node.styled(habit)

    def worded(self, phrase: Phrase) -> Phrase:
        return [
            self.styled(part, self.count > 1) if isinstance(part, Node) else part for part in phrase
        ]


def _spellings(formula: Node) -> dict[str, str]:
    habits: dict[str, str] = {}
    for node in formula.walk():
        if (
            node.kind in MOMENTS
            or (node.kind == "transpose" and node.style not in "([")
            or node.text == "log"
        ):
            habits.setdefault(node.text or node.kind, node.style if node.style not in "([" else "")
    return habits


def _ends(premise: Node) -> Node:
    """Of a chain, later steps use only the two ends."""
    if premise.kind == "and":
        return premise.map(_ends)
    is_chain = premise.kind == "rel" and set(premise.text.split()) == {"="}
    return rel(premise.args[0], "=", premise.args[-1]) if is_chain else premise


def unsquared(node: Node) -> Node:
    """An unknown such as sigma squared is one symbol to the solver, and a power to the kernel."""
    if node.kind == "sym" and (match := _SQUARED.fullmatch(node.text)):
        return power(sym(match[1] + match[2]), 2)
    return node.map(unsquared)


def as_stuck(failure: Exception) -> Stuck:
    if isinstance(failure, Stuck):
        return failure
    return Stuck(
        "we have no rule for {}" if isinstance(failure, Unsupported) else "{}", str(failure)
    )
