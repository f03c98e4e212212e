"""What a derivation has named and assumed so far, and what the kernel makes of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from derive import limits
from derive.errors import LimitError, NotationError
from derive.kernel.concrete.instance import Data
from derive.kernel.data import Calculator
from derive.kernel.judge import judge, known_sign, proves
from derive.kernel.verdict import Verdict
from derive.meaning.context import SCALAR, Context, Definition, Shape
from derive.meaning.definitions import define, expand
from derive.meaning.resolve import read
from derive.notation.latex import latex
from derive.notation.tree import (
    BINDERS,
    ZERO,
    Node,
    fresh,
    joined,
    rel,
    unique,
)
from derive.solver.algebra.habits import Habits, places_of
from derive.solver.algebra.linearity import totals_of
from derive.solver.algebra.powers import separated
from derive.solver.algebra.terms import Algebra
from derive.solver.derivation import Step
from derive.solver.input.problem import Problem
from derive.solver.squares import unsquared
from derive.solver.stuck import Stuck

if TYPE_CHECKING:
    from derive.solver.algebra.adviser import Adviser

_COST_OF_A_VERDICT = 10  # As against one question about a sign.


class Knowledge:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.context = problem.context
        self.provisos: list[Node] = []
        self.variables: set[str] = set()  # The unknowns and their optima.
        self.named: list[tuple[Node, Node]] = []  # Each named quantity, and how to compute it.
        self._signs: dict[tuple[Node, tuple[Node, ...], int], str] = {}
        self._habits = Habits(
            totals_of(Algebra(self.context), self.context.definitions),
            places_of(problem.formula, {unknown.text for unknown in problem.unknowns.values()}),
        )
        self._questions = 0

    @property
    def algebra(self) -> Algebra:
        return Algebra(self.context, self.variables, self._habits)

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

    # Names and assumptions.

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
        try:
            return read(latex(formula), self.context)
        except NotationError as error:
            raise Stuck("we could not read back {}", formula) from error

    def judge(
        self, formula: Node, using: Sequence[Step | Node] = (), context: Context | None = None
    ) -> Verdict:
        self._spend(_COST_OF_A_VERDICT)
        claim = self.as_read(formula)
        if using:
            premises = [self.as_read(p.formula if isinstance(p, Step) else p) for p in using]
            claim = Node("implies", (joined("and", map(ends_of, premises)), claim))
        verdict = judge(claim, context or self.context)
        if not verdict.conditions:
            return verdict
        # A derivative at a point has conditions on a bound letter, which mean nothing outside it.
        whole = expand(claim, self.context.definitions)
        free = whole.names | {n.args[0].text for n in whole.walk() if n.kind in BINDERS}
        free |= self.variables
        return replace(verdict, conditions=tuple(c for c in verdict.conditions if c.names <= free))

    def require_no_root(self, expression: Node) -> None:
        """That an equation has no solution is not a step, so the kernel is asked to find one."""
        if self.is_nonzero(expression):
            return
        verdict = self.judge(rel(expression, r"\ne", ZERO), [rel(expression, "=", ZERO)])
        if verdict.status == "wrong":
            raise Stuck("we cannot solve {}", rel(expression, "=", ZERO))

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


def ends_of(premise: Node) -> Node:
    """Of a chain, later steps use only the two ends."""
    if premise.kind == "and":
        return premise.map(ends_of)
    is_chain = premise.kind == "rel" and set(premise.text.split()) == {"="}
    return rel(premise.args[0], "=", premise.args[-1]) if is_chain else premise
