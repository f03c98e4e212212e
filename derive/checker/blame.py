"""Tell a slip from a step that leans on something we cannot see."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice
from typing import NamedTuple

from derive.checker.confirm import EFFORT, Inquiry
from derive.checker.conventions import is_probability
from derive.checker.edits import DIAGNOSES, Edit, places, scaled, small_edits
from derive.checker.goal import Finding, Goal
from derive.checker.memory import CUSTOM, Attempt, marks_of, names_in
from derive.kernel.judge import NO_INSTANCE, judge, proves
from derive.kernel.probe import Probe
from derive.kernel.rounding import rounded_like
from derive.kernel.setting import MIRRORED, ORDER
from derive.meaning.guess import SIZES
from derive.meaning.names import is_capital, is_word, letter_of, undecorated, without_index
from derive.notation.latex import latex
from derive.notation.tree import (
    MOMENTS,
    TWO,
    Node,
    factors,
    mul,
    num,
    rational,
    rel,
    substitute,
    summands,
    symbols,
)

_MOST_EDITS = 400
_OF_A_VARIABLE = re.compile(
    r"(?:[sSr]|\\(?:sigma|mu|rho|Sigma))_\{[xyXYzZ,]+\}|\\delta_\{#,#\}|e_\{#\}"
)
OPPOSITE = {"<": r"\ge", ">": r"\le", r"\le": ">", r"\ge": "<"}


class Licence(NamedTuple):
    """What is enough to call a failing step wrong, given how the page presents it."""

    if_closed: bool  # It speaks only of quantities about which nothing more can be known.
    if_repaired: bool  # One small edit makes it true.
    edits_left: bool = False
    is_loose: bool = False  # The text warns that it drops terms or constants.
    is_odd_one_out: bool = False  # The rows before and after it agree with each other.


class Repair(NamedTuple):
    kind: str
    goal: Goal
    edit: Edit
    is_proved: bool = False


def blame(inquiry: Inquiry, licence: Licence) -> Finding | None:
    """A finding if the step is wrong, or if we can say what it would need."""
    near = [a for a in inquiry.attempts if inquiry.distance(a) <= 1.5 or not names_in(a.right)]
    for attempt in near[:4]:
        suspect = _Suspect(inquiry, attempt, licence)
        finding = suspect.finding()
        if finding is not None:
            return finding
    return misfit(inquiry, licence)


def misfit(inquiry: Inquiry, licence: Licence) -> Finding | None:
    """Shapes that cannot fit, as the page declares them or as the matrices are written."""
    goal, context = inquiry.goal, inquiry.context_of(inquiry.plain)
    is_guessed = any(
        name in context.shapes and not inquiry.scope.is_declared_here(name)
        for name in goal.claim.names
    )
    if goal.claim.has("call") or not goal.claim.has("matrix", "transpose"):
        return None
    verdict = inquiry.verdict_of(inquiry.plain)
    if verdict.status != "wrong" or verdict.counterexample is not None:
        return None
    edits = (
        e
        for e in small_edits(goal.right, goal.left, context, True)
        if e.kind in ("order", "transpose", "missing factor")
    )
    mended = next(
        (
            e
            for e in islice(edits, 60)
            if inquiry.holds(goal.with_sides(goal.left, e.tree), context)
        ),
        None,
    )
    if mended is None and (is_guessed or not (licence.if_closed or goal.claim.has("matrix"))):
        return None
    if mended is None and any(
        Probe(other.claim, other.context, EFFORT).failure for other in inquiry.others()
    ):
        return None
    return Finding(
        "wrong",
        f"the shapes do not fit: {verdict.note}",
        suggestion=mended and mended.tree,
        span=mended and mended.span,
    )


class _Suspect:
    def __init__(self, inquiry: Inquiry, attempt: Attempt, licence: Licence) -> None:
        self.inquiry, self.chosen, self.licence = inquiry, attempt, licence
        self.sides = inquiry.unfolded(attempt)
        self.attempt = Attempt(attempt.rules, *map(marks_of, self.sides))
        self.goal, self.scope = inquiry.goal, inquiry.scope
        self.context = inquiry.context_of(attempt)
        # A count in the formula may be the size of a matrix, which we then have wrong.
        claim = self.goal.claim
        self._is_unsized = (
            bool(claim.names & SIZES)
            and any(n.kind in ("det", "trace") or n.text == "abs" for n in claim.walk())
            and any(
                size[0] == "?" and "1" not in self.context.shapes[name]
                for name in claim.names
                for size in self.context.shapes.get(name, ())
            )
        )
        self._by_custom = any(rule.known is CUSTOM for rule in attempt.rules)

    def finding(self) -> Finding | None:
        strays = self._strays()
        conditions = {
            name for n in self.sides[1].walk() if n.kind in MOMENTS for name in n.args[-1].names
        }
        paired = names_in(self.attempt.right - self.attempt.left)
        unshaped = {
            n
            for n in paired
            if not {n, without_index(n)} & {*self.context.shapes} and n not in self.sides[0].names
        }
        squares = {d.head.args[0].text for d in self.context.definitions if d.head.kind == "pow"}
        self.new = (
            (self.attempt.new_on_right | unshaped)
            - squares
            - (conditions & self.scope.context.random)
        )
        is_void = any(
            n.kind in MOMENTS and not n.names & self.context.random
            for s in self.sides
            for n in s.walk()
            if self.attempt.rules
        )
        meant = {
            symbol.text
            for stray in strays
            if stray.text in self.attempt.left
            for symbol in self._meant_by(stray)
        }
        if (
            is_void
            or self.new
            - {stray.text for stray in strays}
            - (meant if len(self.new) == 1 else set())
            or not self._is_fully_unfolded()
        ):
            return None
        is_closed = self._is_closed()
        if not self.licence.if_repaired and not is_closed:
            return None
        self.probe = self.inquiry.probe_of(self.chosen)
        if (
            not self.probe.failure
            and not self.probe.obstacle
            or not self.probe.is_hopeless
            and self.inquiry.verdict_of(self.chosen).status == "wrong"
        ):
            verdict = self.inquiry.verdict_of(self.chosen)
            if verdict.counterexample is None:
                return (
                    self._undefined()
                    if verdict.note == NO_INSTANCE and not self.chosen.rules
                    else None
                )
            self.probe = Probe(self.goal.claim, self.context, 1, is_exact=True)
        elif self.probe.obstacle:
            return None
        is_closed &= not (self.probe.failure and self.probe.failure.is_model)
        if self.goal.sign in ORDER and not self.goal.premise and not self._is_reversed():
            return None
        repair = (
            (self._stray_repair(strays) or self._repair(is_closed)) if self.probe.failure else None
        )
        if not (repair and self.licence.if_repaired) and not (is_closed and self.licence.if_closed):
            return None
        self.verdict = self.inquiry.verdict_of(self.chosen)
        if self.verdict.counterexample is None or (
            self.verdict.status != "wrong" and not (repair and repair.is_proved)
        ):
            return self.inquiry.found(self.verdict, self.chosen)
        # Nobody writes a term with the wrong sign because it happens to be zero.
        excuse = None if repair and repair.kind == "sign" else self._excuse()
        if excuse is not None:
            return excuse
        return self._wrong(repair)

    def _is_fully_unfolded(self) -> bool:
        """A substitution may hold only in part, and a derivative needs all that its body depends on."""
        goal, rules = self.goal, self.chosen.rules
        nodes = [node for side in self.sides for node in side.walk()]
        written = set(goal.claim.walk())
        for rule in rules:
            head = rule.definition.head
            if (
                rule.is_partial
                or (rule.known.is_conditional and goal.claim.has("int"))
                or (
                    is_probability(head)
                    and head not in written
                    and not any(n.text == head.text and n.has("idx", "num", "add") for n in written)
                )
            ):
                return False
        for node in (node for node in nodes if node.kind == "deriv"):
            body, variable = node.args
            if rules and any(
                self.scope.memory.depends(name, variable.names)
                for name in body.names - variable.names
            ):
                return False
        if any(
            node.kind == "limit" and not node.args[0].names & node.args[2].names for node in nodes
        ):
            return False
        if _sums_implicitly(goal.left, goal.right) or _sums_implicitly(goal.right, goal.left):
            return False
        if goal.premise and any(
            n.kind == "call" and not self.sides[0].contains(n) for n in self.sides[1].walk()
        ):
            return False
        return goal.sign not in ORDER or not any(
            map(self._is_opaque, names_in(self.attempt.left | self.attempt.right))
        )

    def _undefined(self) -> Finding | None:
        """A right side that has no value anywhere, and that one edit makes equal to the left."""
        goal = self.goal
        edits = (
            small_edits(goal.right, goal.left, self.context, False)
            if self.licence.if_repaired and not goal.premise
            else ()
        )
        for edit in islice((edit for edit in edits if edit.kind in ("function", "sign")), 12):
            if (
                self.inquiry.holds(goal.with_sides(goal.left, edit.tree), self.context)
                and not judge(rel(goal.right, "=", goal.right), self.context).confirmed
            ):
                message = f"the right side has no value at any point tried: {DIAGNOSES[edit.kind]}"
                return Finding("wrong", message, suggestion=edit.tree, span=edit.span)
        return None

    def _wrong(self, repair: Repair | None) -> Finding:
        assert self.verdict.counterexample is not None
        message = (
            "it does not follow from the equation before"
            if self.goal.premise
            else "the two sides differ"
            if self.goal.sign not in ORDER
            else "the inequality fails"
        )
        places_used = dict.fromkeys(rule.known.place for rule in self.attempt.rules)
        message += f", given {' and '.join(places_used)}" if places_used else ""
        if self.verdict.status != "wrong":
            message += " (each integral taken as a weighted sum)"
        if repair is None:
            return Finding("wrong", message, counterexample=self.verdict.counterexample())
        fixed = repair.goal
        is_right_alone = fixed.left == self.goal.left and fixed.sign == self.goal.sign
        return Finding(
            "wrong",
            f"{message}: {DIAGNOSES[repair.kind]}",
            counterexample=self.verdict.counterexample(),
            suggestion=fixed.right if is_right_alone else rel(fixed.left, fixed.sign, fixed.right),
            span=repair.edit.span,
        )

    def _excuse(self) -> Finding | None:
        """An assumption that would make the step true, and that the text may just not have stated."""
        for assumption in self.inquiry.assumptions(self.chosen):
            if not assumption.is_excluded and self.inquiry.holds_under(
                self.chosen, assumption.facts
            ):
                needs = " and ".join(map(latex, assumption.facts))
                return Finding("undecided", f"it holds if {needs}, which the text does not say")
        return None

    # Whether anything unseen could make the step true.

    def _is_closed(self) -> bool:
        attempt, scope, goal = self.attempt, self.scope, self.goal
        if self.attempt.new_on_right & {
            d.head.args[0].text for d in self.context.definitions if d.head.kind == "pow"
        }:
            return False
        if (
            self.new
            or self._by_custom
            or self._is_unsized
            or goal.is_up_to_a_constant
            or any(map(_is_block_matrix, goal.claim.walk()))
        ):
            return False
        if any(rule.known.section != scope.section for rule in attempt.rules) and not goal.left.has(
            "deriv"
        ):
            return False
        if self.licence.is_loose or ("distributed" in scope.hints and goal.claim.has(*MOMENTS)):
            return False
        if goal.premise:
            names = names_in(attempt.left | attempt.right)
            return not attempt.rules and not any(
                self._is_opaque(name) or name in scope.obscure or name.startswith(r"\bar")
                for name in names
            )
        ours, theirs = (names_in(marks_of(part)) for part in _differing(*self.sides))
        if self.licence.is_odd_one_out:
            return not any(map(self._is_opaque, ours ^ theirs)) and not goal.claim.has(
                "int", "mean"
            )
        vanished = set() if self.inquiry.loses_names else attempt.unmatched | ours ^ theirs
        if vanished and (
            attempt.rules
            or (ours - theirs and theirs - ours)
            or any(name in self.context.shapes for name in attempt.unmatched)
        ):
            return False
        tied = scope.memory.constrained(attempt.rules, self.inquiry.without) | scope.obscure
        return not any(letter_of(name) in scope.mentioned for name in vanished) and not any(
            self._is_opaque(name)
            or _is_statistic(name)
            or name in tied
            or letter_of(name) in scope.obscure
            for name in ours | theirs
        )

    def _is_opaque(self, name: str) -> bool:
        """Probabilities and named operations obey laws that the page need not state."""
        is_call = (
            name.endswith(")")
            or name[0] in "[#{"
            or name.startswith((r"\text", r"\begin", r"\left", r"\|", r"\dots", r"\big", "all "))
        )
        return is_call and not (name[0] in "fgh" and name[1] == "(" and self.goal.left.has("deriv"))

    def _is_reversed(self) -> bool:
        """An inequality that merely fails somewhere may rest on a range that the text implies."""
        goal = self.goal
        if "any sign" in self.scope.hints and goal.claim.names and not goal.claim.has("fn", "div"):
            return True
        opposite = replace(
            goal, sign=MIRRORED[goal.sign] if goal.claim.names else OPPOSITE[goal.sign]
        )
        return self.inquiry.holds(opposite, self.context) is not None

    # Small edits.

    def _mending(self, repairs: Iterable[Repair]) -> Repair | None:
        """The first repair that the kernel confirms."""
        for repair in repairs:
            goal = repair.goal
            if self._is_unsized and repair.kind not in ("sign", "factor"):
                continue
            if goal.left in summands(goal.right) or not self.probe.fits(goal.conclusion):
                continue
            if goal.premise and (
                goal.conclusion == goal.premise or proves(goal.conclusion, self.context)
            ):
                continue
            verdict = judge(goal.claim, self.context, EFFORT * 4)
            if verdict.confirmed:
                return repair._replace(is_proved=verdict.status == "proved")
        return None

    def _edited(self, goal: Goal, is_closed: bool) -> Iterator[Repair]:
        if goal.sign in ORDER:
            yield Repair(
                "direction",
                replace(goal, sign=MIRRORED[goal.sign]),
                Edit("direction", goal.right, None),
            )
            return
        other = goal.premise or goal.left
        for edit in islice(small_edits(goal.right, other, self.context, is_closed), _MOST_EDITS):
            yield Repair(edit.kind, goal.with_sides(goal.left, edit.tree), edit)
        if self.licence.edits_left and not self._by_custom:
            for edit in islice(
                small_edits(goal.left, goal.premise or goal.right, self.context, is_closed),
                _MOST_EDITS // 2,
            ):
                yield Repair(edit.kind, goal.with_sides(edit.tree, goal.right), edit)

    def _repair(self, is_closed: bool) -> Repair | None:
        goal = self.goal
        if self.new:
            return None
        if not marks_of(goal.right) and goal.sign not in ORDER:
            value = rounded_like(goal.left, goal.right, self.context) if not goal.premise else None
            if value is not None and is_closed and not goal.right.has("add", "pow"):
                return Repair(
                    "number",
                    goal.with_sides(goal.left, value),
                    Edit("number", value, goal.right.span),
                )
            if not is_closed:
                return None
        return self._mending(self._edited(goal, is_closed)) or self._mending(self._solved())

    def _solved(self) -> Iterator[Repair]:
        """Where the gap between the sides is linear in a number, solve for that number."""
        goal, gap = self.goal, self.probe.gap
        start = gap(goal.conclusion) if goal.conclusion.text == "=" else None
        for place in places(goal.right, goal.left)[:60] if start else ():
            is_number = place.node.kind == "num"
            if not is_number and not (place.is_term and place.node.names):
                continue
            doubled = gap(
                goal.with_sides(goal.left, place.rebuild(mul(TWO, place.node))).conclusion
            )
            if doubled is None or doubled == start:
                continue
            multiple = 1 + start / (start - doubled)
            value = multiple * (rational(place.node) or 0) if is_number else multiple
            simple = Fraction(value).limit_denominator(24)
            if simple and abs(simple - value) < 1e-7 and abs(simple) < 10**6:
                new = num(simple) if is_number else scaled(place.node, num(simple))
                edit = Edit("number" if is_number else "factor", place.rebuild(new), place.span)
                yield Repair(edit.kind, goal.with_sides(goal.left, edit.tree), edit)

    def _strays(self) -> list[Node]:
        """A symbol of one side alone that the page has never used, or that has the wrong case."""
        attempt, goal = self.attempt, self.goal
        lone = attempt.unmatched if self.licence.edits_left else attempt.new_on_right
        derivatives = [
            node
            for node in goal.claim.walk()
            if node.kind == "deriv" and not node.args[1].names & node.args[0].names
        ]
        twins = {node.args[1].text.swapcase() for node in derivatives}
        fresh = {
            name
            for name in lone
            if name not in self.scope.seen and not is_word(name) or name in twins
        }
        fresh = fresh & attempt.new_on_right or fresh
        found = [
            s
            for s in symbols(goal.right, goal.left)
            if s.text in fresh and undecorated(s.text) == s.text
        ]
        # A symbol that is used throughout is a new name, not a slip of the pen.
        is_once = sum(node.text in fresh for node in goal.claim.walk()) == 1
        return found[:1] if is_once and len(fresh) == 1 and found[:1] != [goal.right] else []

    def _meant_by(self, stray: Node) -> list[Node]:
        if stray.text in self.attempt.right:
            return [s for s in symbols(self.sides[0])[:10] if s.kind == stray.kind]
        # On the left, only what the right has and the left lacks shows that a symbol is missing.
        twin = [node.args[1] for node in self.goal.left.walk() if node.kind == "deriv"]
        return [s for s in symbols(self.sides[1]) if s.text in self.attempt.new_on_right] + twin[:1]

    def _stray_repair(self, strays: list[Node]) -> Repair | None:
        goal = self.goal
        for stray in strays:
            for meant in self._meant_by(stray):
                renamed = goal.with_sides(
                    *(substitute(side, {stray: meant}) for side in (goal.left, goal.right))
                )
                edit = Edit("symbol", renamed.right, stray.span)
                further = islice(
                    self._edited(renamed, False), 80 * (stray.text in self.attempt.right)
                )
                mended = self._mending(chain([Repair("symbol", renamed, edit)], further))
                if mended is not None:
                    return mended._replace(kind="symbol", edit=edit)
        return None


def _sums_implicitly(side: Node, other: Node) -> bool:
    """Whether an index is repeated in a product on one side alone, as in Einstein's convention."""
    for product in (node for node in side.walk() if node.kind == "mul"):
        indices = Counter(
            index.text for factor in product.args if factor.kind == "idx" for index in factor.args
        )
        if any(count > 1 and name in side.names - other.names for name, count in indices.items()):
            return True
    return False


def _is_statistic(name: str) -> bool:
    """Hats, words and names such as s_x stand for formulas that every reader knows."""
    return undecorated(name) != name or is_word(name) or bool(_OF_A_VARIABLE.fullmatch(name))


def _is_block_matrix(node: Node) -> bool:
    return node.kind == "matrix" and any(
        entry.kind != "num" and is_capital(entry.text or "x") and entry.text not in "NT"
        for row in node.args
        for entry in row.args
    )


def _differing(left: Node, right: Node) -> list[Node]:
    """The two sides without what they plainly share."""
    for split, kind in ((summands, "add"), (factors, "mul")):
        ours, theirs = split(left), split(right)
        if set(ours) & set(theirs) and left != right:
            rests = [
                [part for part in own if part not in other]
                for own, other in ((ours, theirs), (theirs, ours))
            ]
            return _differing(
                *(
                    rest[0]
                    if len(rest) == 1
                    else Node("add" if kind == "add" else "mul", tuple(rest))
                    for rest in rests
                )
            )
    return [left, right]
