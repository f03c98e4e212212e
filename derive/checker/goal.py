"""One step as a claim for the kernel, and what came of judging it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from derive.checker.report import StepVerdict
from derive.kernel.verdict import Counterexample
from derive.meaning.context import Context
from derive.notation.tree import (
    NOTHING,
    ONE,
    ZERO,
    Node,
    Span,
    add,
    factors,
    fn,
    joined,
    mul,
    neg,
    rel,
    sub,
    summands,
    symbols,
)

_AS_EQUALITY = (r"\approx", r"\equiv", r"\sim")
_CONSTANT_WORDS = ("const", "cte", "konst")


@dataclass(frozen=True)
class Finding:
    verdict: StepVerdict
    message: str
    conditions: tuple[Node, ...] = ()
    is_identity: bool = False  # Confirmed with no help from the page's equations.
    is_consequence: bool = False  # Confirmed from the equation before it.
    counterexample: Counterexample | None = None
    suggestion: Node | None = None
    span: Span | None = None

    @property
    def confirmed(self) -> bool:
        return self.verdict in ("proved", "tested")


def unless_granted(proviso: str) -> Finding:
    return Finding("undecided", f"it holds if {proviso}, which the text does not say")


class Licence(NamedTuple):
    """Leave to call a failing step wrong if one small edit repairs it."""

    if_closed: bool  # Also if nothing unseen could make it true.
    edits_left: bool = False  # The slip may be on the left.
    is_loose: bool = False  # The text warns that it drops terms or constants.
    is_special_case: bool = False  # The text gives a reason in words that we do not follow.
    is_odd_one_out: bool = False  # The rows before and after it agree with each other.


@dataclass(frozen=True)
class Goal:
    left: Node
    sign: str
    right: Node
    context: Context
    premise: Node | None = None
    # The other equations of an "or".
    alternatives: tuple[Node, ...] = ()
    # What a proportionality, or an equality up to a constant, is a statement about.
    variables: tuple[Node, ...] = field(default=(), compare=False)
    # For a reading other than the likeliest: see `reading.Reading`.
    proviso: str = ""
    is_strained: bool = False

    def with_sides(self, left: Node, right: Node) -> "Goal":
        return replace(self, left=left, right=right)

    @cached_property
    def is_up_to_a_constant(self) -> bool:
        return (
            self.sign == r"\propto" or has_constant_term(self.left) or has_constant_term(self.right)
        )

    @cached_property
    def integrated(self) -> Node | None:
        """The variable of an indefinite integral: it has no limits, and stands outside too."""
        sides = (self.left, self.right)
        if not (self.left.has("int") or self.right.has("int")):
            return None
        free = self.left.names | self.right.names
        integrals = (_split(term)[1] for side in sides for term in summands(side))
        found = (node.args[0] for node in integrals if node and node.args[0].text in free)
        return next(found, None) if self.sign == "=" else None

    @property
    def compared(self) -> tuple[Node, Node]:
        """The two things whose symbols should match."""
        if self.premise:
            return self.premise, self.conclusion
        if self.integrated is not None:
            return self.conclusion.args[0], self.conclusion.args[1]
        return _varying(self.left), _varying(self.right)

    @cached_property
    def conclusion(self) -> Node:
        if self.integrated is not None:
            return rel(_slope(self.left, self.integrated), "=", _slope(self.right, self.integrated))
        if self.is_up_to_a_constant:
            return self._same_slopes()
        claim = rel(self.left, "=" if self.sign in _AS_EQUALITY else self.sign, self.right)
        if not claim.has("pm"):
            return joined("or", (claim, *self.alternatives))
        is_paired = self.premise is None and self.left.has("pm")
        return joined("and" if is_paired else "or", both_signs(claim))

    @property
    def claim(self) -> Node:
        return Node("implies", (self.premise, self.conclusion)) if self.premise else self.conclusion

    def _same_slopes(self) -> Node:
        sides = [_varying(self.left), _varying(self.right)]
        if self.sign == r"\propto":
            sides = [fn("log", fn("abs", side)) for side in sides]
        # With nothing said, the variable is the first symbol that every term kept has.
        kept = (
            s
            for s in symbols(sides[0])
            if all(s.text in t.names for t in summands(_varying(self.right)))
        )
        variables = self.variables or tuple(islice(kept, self.sign == "="))
        if not variables:
            return rel(sides[0], "=", sides[1])
        return joined("and", (rel(Node("deriv", (sub(*sides), v)), "=", ZERO) for v in variables))


def _varying(side: Node) -> Node:
    terms = summands(side)
    return add(*(t for t in terms if not _is_constant_term(t))) if has_constant_term(side) else side


def _split(term: Node) -> tuple[list[Node], Node | None]:
    """The factors before an integral with no limits, and that integral, if the term is one."""
    if term.kind == "neg":
        front, integral = _split(term.args[0])
        return [neg(ONE), *front], integral
    *front, last = factors(term)
    return front, last if last.kind == "int" and last.args[1] == NOTHING else None


def _slope(side: Node, variable: Node) -> Node:
    """The derivative of a side, in which an indefinite integral gives back its integrand."""
    slopes = []
    for term in summands(side):
        front, integral = _split(term)
        if integral and integral.args[0] == variable and variable.text not in term.names:
            slopes.append(mul(*front, integral.args[2]))
        elif variable.text in term.names:
            slopes.append(Node("deriv", (term, variable)))
    return add(*slopes)


def has_constant_term(side: Node) -> bool:
    return any(map(_is_constant_term, summands(side)))


def _is_constant_term(term: Node) -> bool:
    term = term.args[0] if term.kind == "neg" else term
    return not term.args and term.text.partition("{")[2].lower().startswith(_CONSTANT_WORDS)


def both_signs(tree: Node) -> list[Node]:
    def choose(node: Node, upper: bool) -> Node:
        if node.kind != "pm":
            return node.map(lambda arg: choose(arg, upper))
        inner = choose(node.args[0], upper)
        return inner if upper != bool(node.text) else neg(inner)

    return [choose(tree, True), choose(tree, False)] if tree.has("pm") else [tree]
