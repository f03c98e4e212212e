"""What is being optimised, and how an attempt at it ends."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from derive.meaning.context import Definition
from derive.meaning.definitions import expand
from derive.notation.tree import Node, call, equal, in_brackets, joined, substitute, sym
from derive.solver.board import Board
from derive.solver.derivation import Outcome, Phrase, Step, say

if TYPE_CHECKING:
    from derive.solver.optimise.example import Example

# The formula for each unknown. It may use the optima of those that come before it.
Point = dict[Node, Node]
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


@dataclass(frozen=True)
class Goal:
    name: str
    body: Node
    unknowns: tuple[Node, ...]
    sense: int  # 1 to minimise, -1 to maximise.
    marks: Mapping[Node, Node]  # The symbol for each unknown's optimum.
    domain: tuple[Node, ...]
    line: Step
    written: Node  # The body before any expanding, which still shows its squares.
    held: tuple[Node, ...] = ()  # Unknowns that are fixed for now.
    is_stage: bool = False  # Whether this is one stage of a larger argument.

    @property
    def arguments(self) -> tuple[Node, ...]:
        return tuple(u for u in self.marks if u in self.unknowns or u in self.held)

    @property
    def head(self) -> Node:
        return head_of(self.name, self.arguments)

    @property
    def optima(self) -> list[Node]:
        return [self.marks[unknown] for unknown in self.unknowns]

    @property
    def kind(self) -> str:
        return "minimum" if self.sense > 0 else "maximum"

    @property
    def optimiser(self) -> str:
        return "minimiser" if self.sense > 0 else "maximiser"

    @property
    def curved(self) -> str:
        return "convex" if self.sense > 0 else "concave"

    @property
    def sign(self) -> str:
        """How the second derivative compares with zero at such an optimum."""
        return ">" if self.sense > 0 else "<"

    @property
    def better(self) -> str:
        """How a better value compares with a worse."""
        return "<" if self.sense > 0 else ">"

    @property
    def weak(self) -> str:
        return r"\ge" if self.sense > 0 else r"\le"

    @property
    def names(self) -> set[str]:
        return {unknown.text for unknown in self.unknowns}

    @property
    def signed(self) -> str:
        return "positive" if self.sense > 0 else "negative"

    def marked(self, node: Node) -> Node:
        return put(node, {unknown: self.marks[unknown] for unknown in self.unknowns})

    def partial(self, *variables: Node) -> Node:
        is_prime = (
            len(self.arguments) == 1 and not variables[0].args and "^" not in variables[0].text
        )
        result = self.head if is_prime else sym(self.name)
        for variable in variables:
            result = Node("deriv", (result, variable), style="'" if is_prime else "")
        return result

    def rewritten(self, line: Step) -> "Goal":
        return replace(self, body=line.right, line=line)

    def stating(self, point: Point) -> Node:
        return joined(
            "and", (equal(self.marks[unknown], value) for unknown, value in point.items())
        )

    def listing(self, points: Sequence[Point]) -> Node:
        """One point entry by entry, or several as tuples."""
        if len(points) == 1 or len(points[0]) == 1:
            return joined("or", map(self.stating, points))
        names = in_brackets(self.marks[unknown] for unknown in points[0])
        return joined("or", (equal(names, in_brackets(point.values())) for point in points))


class Equation(NamedTuple):
    """One equation, and the step that shows it, perhaps with others."""

    formula: Node
    step: Step

    @classmethod
    def all_of(cls, step: Step) -> list["Equation"]:
        parts = step.formula.args if step.formula.kind == "and" else (step.formula,)
        return [cls(part, step) for part in parts]

    @property
    def cited(self) -> Phrase:
        parts = self.step.formula.args if self.step.formula.kind == "and" else ()
        if self.formula not in parts or len(parts) > len(_ORDINALS):
            return say("{}", self.step)
        return say("the {} equation of {}", _ORDINALS[parts.index(self.formula)], self.step)


@dataclass
class Ending:
    outcome: Outcome
    points: list[Point] = field(default_factory=list)
    # Formulas whose sums are worth adding up on the data, and further work on the data.
    quantities: Sequence[Node] = ()
    before_solving: Callable[["Example"], None] | None = None
    after_solving: Callable[["Example"], None] | None = None
    # What to do when the data break a proviso.
    when_degenerate: Callable[["Example"], "Ending"] | None = None
    # Finds the optimum on the data when there is no formula for it.
    numerically: Callable[["Example"], Mapping[Node, object]] | None = None
    # The optimal value, where a later stage can use a better form of it than by substituting.
    value: Node | None = None


def head_of(name: str, unknowns: Sequence[Node]) -> Node:
    """A function of a whole family is written with no arguments."""
    return (
        sym(name) if any(unknown.kind != "sym" for unknown in unknowns) else call(name, *unknowns)
    )


def put(node: Node, values: Mapping[Node, Node]) -> Node:
    """Substitute at once. A family is replaced under every index."""
    families = [Definition(old, new, old.args) for old, new in values.items() if old.kind == "idx"]
    return expand(
        substitute(node, {old: new for old, new in values.items() if old.kind != "idx"}), families
    )


def explicit(goal: Goal, point: Point) -> Point:
    """With no optimum left in another's formula."""
    done: Point = {}
    for unknown, value in point.items():
        done[unknown] = put(
            value, {goal.marks[earlier]: formula for earlier, formula in done.items()}
        )
    return done


def settle(board: Board, goal: Goal, point: Point) -> None:
    """From here on, each optimum's symbol stands for its formula."""
    for unknown, value in point.items():
        if not any(held.text in value.names for held in goal.held):
            board.define(goal.marks[unknown], value)
            board.variables.discard(goal.marks[unknown].text)


def conclusion(goal: Goal) -> Phrase:
    if goal.held:
        return say("this is the one best choice of {} for each {}", goal.unknowns, goal.held)
    if goal.is_stage:
        return say("this is the one best choice of {}", goal.unknowns)
    return say("this is the **unique global {}**", goal.optimiser)
