"""Find the small edit that makes a failing step true, and have the kernel confirm it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice
from typing import NamedTuple

from derive.checker.confirm import EFFORT
from derive.checker.edits import places, scaled, small_edits
from derive.checker.goal import Goal
from derive.checker.marks import marks_of
from derive.checker.suspect import Suspect
from derive.kernel.judge import judge, proves
from derive.kernel.probe import Probe
from derive.kernel.rounding import rounded_like
from derive.kernel.setting import MIRRORED, ORDER
from derive.notation.tree import TWO, Node, Span, mul, num, rational, size, substitute, summands

_MOST_EDITS = 240
_BRIEFLY = 60
_MOST_NUMBERS = 60
_LONG = 7


class Repair(NamedTuple):
    kind: str  # A key of `edits.DIAGNOSES`.
    goal: Goal
    span: Span | None = None
    is_proved: bool = False


class Mender:
    """Each edit is first tried on the instance where the step failed, which rules out most."""

    def __init__(self, suspect: Suspect, probe: Probe, is_closed: bool) -> None:
        self.suspect, self.probe, self.is_closed = suspect, probe, is_closed
        self.goal, self.context = suspect.goal, suspect.context

    def repair(self) -> Repair | None:
        goal, stray = self.goal, self.suspect.stray
        renamed = self._without(stray) if stray else None
        if renamed or self.suspect.new:
            return renamed
        if not marks_of(goal.right) and goal.sign not in ORDER:
            if not self.is_closed:
                return None
            is_result = not goal.premise and not goal.right.has("add", "pow")
            value = rounded_like(goal.left, goal.right, self.context) if is_result else None
            if value is not None:
                return Repair("number", goal.with_sides(goal.left, value), goal.right.span)
        if self._lacks_a_name:
            return None
        if self.suspect.marks.unmatched and not (
            self.is_closed or self.suspect.inquiry.loses_names
        ):
            # Names have vanished, most likely by a fact that we lack, so look only briefly.
            return self._first(islice(self._edited(goal, False), _BRIEFLY))
        return self._first(chain(self._edited(goal, self.is_closed), self._solved()))

    @property
    def _lacks_a_name(self) -> bool:
        """Whether the left side varies with something that no edit may bring to the right."""
        suspect = self.suspect
        if self.is_closed or self.goal.premise or suspect.licence.edits_left:
            return False
        lost = suspect.marks.unmatched - suspect.marks.new_on_right
        is_plain = self.goal.conclusion.args == (self.goal.left, self.goal.right)
        return bool(lost) and is_plain and self.probe.depends_on(self.goal.left, lost)

    def _first(self, repairs: Iterable[Repair]) -> Repair | None:
        for repair in repairs:
            goal = repair.goal
            if self.suspect.is_unsized and repair.kind not in ("sign", "factor"):
                continue
            is_mere_copy = goal.left in summands(goal.right) and (
                repair.kind != "sign" or size(goal.left) < _LONG
            )
            if is_mere_copy or not self.probe.fits(goal.conclusion):
                continue
            # To repeat the premise, or to say nothing, is no repair of a row.
            if goal.premise and (
                goal.conclusion == goal.premise or proves(goal.conclusion, self.context)
            ):
                continue
            verdict = judge(goal.claim, self.context, 4 * EFFORT)
            if verdict.confirmed:
                return repair._replace(is_proved=verdict.status == "proved")
        return None

    def _without(self, stray: Node) -> Repair | None:
        """Put a symbol that is in scope in its place, with at most one more edit."""
        goal = self.goal
        more = _BRIEFLY if stray.text in self.suspect.marks.right else 0
        for meant in self.suspect.meant_by(stray):
            sides = (substitute(side, {stray: meant}) for side in (goal.left, goal.right))
            renamed = goal.with_sides(*sides)
            further = islice(self._edited(renamed, False), more)
            found = self._first(chain([Repair("symbol", renamed)], further))
            if found is not None:
                return found._replace(kind="symbol", span=stray.span)
        return None

    def _edited(self, goal: Goal, is_closed: bool) -> Iterator[Repair]:
        if goal.sign in ORDER:
            yield Repair("direction", replace(goal, sign=MIRRORED[goal.sign]))
            return
        edits = small_edits(goal.right, goal.premise or goal.left, self.context, is_closed)
        for kind, right, span in islice(edits, _MOST_EDITS):
            yield Repair(kind, goal.with_sides(goal.left, right), span)
        if self.suspect.licence.edits_left and not self.suspect.is_by_custom:
            edits = small_edits(goal.left, goal.premise or goal.right, self.context, is_closed)
            for kind, left, span in islice(edits, _MOST_EDITS // 2):
                yield Repair(kind, goal.with_sides(left, goal.right), span)

    def _solved(self) -> Iterator[Repair]:
        """Where the gap between the sides is linear in a number, solve for that number."""
        goal = self.goal
        start = self.probe.gap(goal.conclusion) if goal.conclusion.text == "=" else None
        if not start:
            return
        for place in places(goal.right, goal.left)[:_MOST_NUMBERS]:
            is_number = place.node.kind == "num"
            if not is_number and not (place.is_term and place.node.names):
                continue
            doubled = goal.with_sides(goal.left, place.rebuild(mul(TWO, place.node)))
            moved = self.probe.gap(doubled.conclusion)
            if moved is None or moved == start:
                continue
            multiple = 1 + start / (start - moved)
            value = multiple * (rational(place.node) or 0) if is_number else multiple
            simple = Fraction(value).limit_denominator(24)
            if simple and abs(simple - value) < 1e-7 and abs(simple) < 10**6:
                new = num(simple) if is_number else scaled(place.node, num(simple))
                mended = goal.with_sides(goal.left, place.rebuild(new))
                yield Repair("number" if is_number else "factor", mended, place.span)
