"""The equations that a page has stated, and which of them might explain a step."""

import heapq
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from operator import itemgetter
from typing import NamedTuple

from derive.checker.conventions import densities
from derive.checker.marks import Mark, Marks, is_name, marks_of, names_in, unpaired, variables_of
from derive.meaning.context import Definition
from derive.meaning.definitions import define
from derive.meaning.guess import is_noise
from derive.meaning.names import family_of
from derive.notation.tree import Node, rel, summands

_RULES_PER_MARK = 3
_MOST_RULES = 7
_RECENT = 60


@dataclass(eq=False)
class Known:
    """A chain of equal sides."""

    sides: list[Node]
    place: str
    verdicts: list[str] = field(default_factory=list)  # One for each link.
    section: int = 0
    number: int = 0
    conditions: list[Node] = field(default_factory=list)
    is_conditional: bool = False  # It is stated only for some values, as a density often is.

    @property
    def equation(self) -> Node:
        return rel(self.sides[0], "=", self.sides[-1])


class Rule(NamedTuple):
    definition: Definition
    known: Known
    # It holds only in one case, or for one way of writing the arguments, so it grounds no alarm.
    is_partial: bool = False


# A rule, with a label that orders it the same way under any hash seed.
Offer = tuple[Rule, str]
CUSTOM = Known([], "the usual definition", ["given"], number=-1)


@dataclass(eq=False)
class Attempt:
    """Some earlier equations to substitute, and what the two sides are then made of."""

    rules: tuple[Rule, ...]
    left: Marks
    right: Marks
    idle: int = 0  # How many of the rules change both sides alike.

    def __post_init__(self) -> None:
        self.new_on_right = unpaired(self.right, self.left)
        self.unmatched = self.new_on_right | unpaired(self.left, self.right)

    @property
    def definitions(self) -> tuple[Definition, ...]:
        return tuple(rule.definition for rule in self.rules)


def _key(head: Node) -> str | Node:
    if head.kind == "pow" and head.args[0].kind in ("sym", "idx") and head.args[1].kind == "num":
        head = head.args[0]
    return head.text if head.kind in ("sym", "idx", "call") else head


def _branches(body: Node) -> list[Node]:
    """A definition by cases gives each of its values."""
    if body.kind != "call" or not body.text.startswith(r"\begin{cases}"):
        return [body]
    widths = [row.count("#") for row in body.text.split(r"\\")]
    return [body.args[sum(widths[:k])] for k in range(len(widths)) if widths[k]]


class Memory:
    def __init__(self, knowns: Iterable[Known] = ()) -> None:
        self.knowns: list[Known] = []
        self._rules: dict[str | Node, list[Rule]] = {}
        for known in knowns:
            self.add(known)

    def add(self, known: Known) -> None:
        known.number = len(self.knowns)
        self.knowns.append(known)
        sides = known.sides
        for position, head in enumerate(sides):
            is_end = position in (0, len(sides) - 1)
            if not (is_end or is_name(head)) or not marks_of(head):
                continue
            others = [sides[0]] if head is sides[-1] else [sides[position + 1], sides[-1]]
            for body in dict.fromkeys(branch for other in others for branch in _branches(other)):
                if not body.contains(head) or head.kind not in ("sym", "idx"):
                    self._add_rule(Rule(define(head, body), known, body not in others))

    def _add_rule(self, rule: Rule) -> None:
        head = rule.definition.head
        keys = [_key(head), *([head.text.partition("(")[0]] if head.kind == "call" else [])]
        for key in keys:
            self._rules.setdefault(key, []).append(rule)

    def explains(self, mark: str | Node) -> bool:
        return mark in self._rules

    def has_formula(self, name: str) -> bool:
        """Whether the page gives a name more than another name, as "the estimate is x̄" does."""
        return any(rule.definition.body.kind != "sym" for rule in self._rules.get(name, ()))

    def formulas_for(self, name: str) -> list[Node]:
        """What the page last set a name equal to."""
        rules = self._rules.get(name, ())
        own = [r for r in rules if r.known.sides[0].text.partition("(")[0] == name]
        return [rule.definition.body for rule in own[-2:]]

    def depends(self, name: str, variables: frozenset[str], depth: int = 3) -> bool:
        """Whether the page defines a name by way of one of some variables."""
        return any(
            body.names & variables
            or (depth and any(self.depends(n, variables, depth - 1) for n in body.names))
            for body in self.formulas_for(name)
        )

    def restated(self, left: Node, right: Node) -> Known | None:
        candidates = [
            rule.known for side in (left, right) for rule in self._rules.get(_key(side), ())
        ]
        return next((k for k in reversed(candidates) if left in k.sides and right in k.sides), None)

    def attempts(
        self, left: Node, right: Node, without: Container[Known] = ()
    ) -> Iterator[Attempt]:
        """Sets of substitutions: none, and then those that make the sides most alike."""
        written = [set(side.walk()) for side in (left, right)]
        wholes = [{n for n in nodes if n.args and n in self._rules} for nodes in written]
        offers = cache(partial(self._offers, written[0] | written[1], without))
        queue = [(0.0, 0, Attempt((), marks_of(left) | wholes[0], marks_of(right) | wholes[1]))]
        seen = {frozenset[Definition]()}
        while queue:
            attempt = heapq.heappop(queue)[2]
            yield attempt
            if len(attempt.rules) == _MOST_RULES:
                continue
            before = frozenset(attempt.definitions)
            for _, age, _, mark, rule in _applicable(attempt, offers):
                chosen = before | {rule.definition}
                if chosen not in seen:
                    seen.add(chosen)
                    longer = _applied(attempt, mark, rule)
                    heapq.heappush(queue, (_cost(longer, age), len(seen), longer))

    def chain_rule(self, left: Node, right: Node, without: Container[Known]) -> Attempt | None:
        """For a derivative: every name that leads to its variable, by its latest definition."""
        if not (variables := variables_of(left)):
            return None
        attempt = Attempt((), marks_of(left), marks_of(right))
        for _ in range(_MOST_RULES):
            used = {rule.definition.head.text for rule in attempt.rules}
            following = (
                (name, rule)
                for name in sorted(names_in(attempt.left | attempt.right) - variables)
                if name[-1] == ")" or self.depends(name, variables)
                for rule in reversed(self._rules.get(name, ()))
                if _is_computed(rule)
                and not (rule.definition.head.text in used or rule.known in without)
            )
            if (found := next(following, None)) is None:
                break
            attempt = _applied(attempt, *found)
        return attempt if attempt.rules[1:] else None

    def _offers(self, written: set[Node], without: Container[Known], mark: Mark) -> list[Offer]:
        """The rules for a mark: first those whose head is written in the step, and the latest."""
        rules = self._rules.get(mark) or self._of_family(mark)
        if isinstance(mark, str) and mark[-1] == ")":
            rules = [*(Rule(usual, CUSTOM) for usual in densities(mark)[::-1]), *rules]
        usable = [r for r in reversed(rules[-4 * _RULES_PER_MARK :]) if r.known not in without]
        usable.sort(key=lambda r: (r.definition.head not in written, not r.definition.parameters))
        return [(rule, f"{rule.definition.head!r} {mark!r}") for rule in usable]

    def _of_family(self, mark: str | Node) -> list[Rule]:
        family = family_of(mark, self._rules) if isinstance(mark, str) else None
        return self._rules[family] if family else []

    def related(self, attempt: Attempt, slack: int = 0) -> list[Known]:
        """Unused equations that speak of little but what the two sides hold, the latest first."""
        present = names_in(attempt.left | attempt.right)
        used = {rule.known for rule in attempt.rules}
        found = []
        for known in reversed(self.knowns[-_RECENT:]):
            own = names_in(marks_of(known.equation)) - {"I"}
            is_idle_value = (
                len(own) == 1
                and known.sides[0].kind == "sym"
                and own <= attempt.left & attempt.right
            )
            if (
                known not in used
                and not is_idle_value
                and own & present
                and len(own - present) <= slack
                and not _is_identity(known)
                # Beside what it contradicts, a wrong row forces zeros, and then much follows.
                and "wrong" not in known.verdicts
            ):
                found.append(known)
        return found

    def constrained(self, rules: Sequence[Rule], without: Iterable[Known]) -> set[str]:
        """The names that some other equation gives a value to, or ties to one another."""
        used = {*without, *(rule.known for rule in rules)}
        names: set[str] = set()
        for known in self.knowns[-_RECENT:]:
            if known in used or set(known.verdicts) <= {"identity", "proved", "tested", "wrong"}:
                continue
            head = known.sides[0]
            while head.kind in ("deriv", "at", "fn", "pow") and is_name(head):
                head = head.args[0]
            is_definition = head.kind in ("sym", "idx", "call") and marks_of(known.sides[-1])
            names |= (
                {head.text, head.text.partition("(")[0]}
                if is_definition
                else names_in(marks_of(known.equation))
            )
        return names


def _is_computed(rule: Rule) -> bool:
    """Whether a rule defines its head. With a noise term it is a model, and its head is data."""
    head, body, _ = rule.definition
    return head == rule.known.sides[0] and not any(is_noise(t.text) for t in summands(body))


def _applicable(
    attempt: Attempt, offers: Callable[[Mark], list[Offer]]
) -> list[tuple[int, int, str, Mark, Rule]]:
    """The rules that may come next, each after its place in the order of trying."""
    used = {rule.definition.head for rule in attempt.rules}
    undone = {rule.known for rule in attempt.rules} - {CUSTOM}
    shared = attempt.left & attempt.right
    found = []
    for mark in filter(offers, attempt.left | attempt.right):
        usable = [
            (rule, label)
            for rule, label in offers(mark)
            if rule.known not in undone
            and rule.definition.head not in used
            # A name that stays on both sides is not meant to have its value put in.
            and (mark not in shared or marks_of(rule.definition.body))
        ]
        for age, (rule, label) in enumerate(usable[: _RULES_PER_MARK + 1]):
            found.append((-rule.known.number, age, label, mark, rule))
    return sorted(found, key=itemgetter(0, 1, 2))


def _cost(attempt: Attempt, age: int) -> float:
    """Sides that match count most. After that we prefer few, recent and one-sided substitutions."""
    unlike = len(attempt.unmatched) + 0.3 * len(attempt.left ^ attempt.right)
    return unlike + 0.25 * len(attempt.rules) + 0.3 * age + 0.7 * attempt.idle


def _is_identity(known: Known) -> bool:
    return all(verdict == "identity" for verdict in known.verdicts)


def _applied(attempt: Attempt, mark: str | Node, rule: Rule) -> Attempt:
    head, body, parameters = rule.definition
    gone = {mark} if isinstance(mark, str) else {mark, *marks_of(mark)}
    is_bare = head.kind == "call" and mark != head.text
    incoming = marks_of(body) - {name for p in parameters for name in p.names if not is_bare}

    def changed(marks: Marks) -> Marks:
        if mark not in marks:
            return marks
        return (marks - gone) | incoming

    return Attempt(
        (*attempt.rules, rule),
        changed(attempt.left),
        changed(attempt.right),
        attempt.idle + (mark in attempt.left and mark in attempt.right),
    )
