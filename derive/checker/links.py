"""Judge the signs of one statement in turn."""

import re
from dataclasses import dataclass, replace

from derive.checker.confirm import EFFORT
from derive.checker.goal import Finding
from derive.checker.judging import GIVEN, judge_step, odd_one_out
from derive.checker.marks import is_name, marks_of, names_in
from derive.checker.memory import Known
from derive.checker.occasion import FORWARDS, ROW, Occasion
from derive.checker.reading import Chain, Side, parsed
from derive.checker.solving import Premise
from derive.checker.step import Step
from derive.kernel.probe import Probe
from derive.kernel.setting import ORDER
from derive.notation.tokens import Token
from derive.notation.tree import ZERO, Node, rel
from derive.notation.vocabulary import STEP_SIGNS

_IMPOSING_NOTE = re.compile(r"!|def|\\Delta|\\triangle|set|H_")


@dataclass
class Link:
    """One sign and what we found."""

    sign: Token
    left: Side
    right: Side
    finding: Finding


class Links:
    def __init__(
        self, occasion: Occasion, chain: Chain, premise: Premise | None, goes_on: bool
    ) -> None:
        self.occasion, self.chain, self.premise, self.goes_on = occasion, chain, premise, goes_on
        self.statement, self.scope = occasion.statement, chain.scope
        self.found: list[Link] = []
        self.alternatives = self._alternatives()

    def _alternatives(self) -> tuple[Node, ...]:
        statement = self.statement
        pairs = [other.sides for other in self.occasion.alternatives]
        if self.premise:
            pairs += [[statement.sides[0], value] for value in statement.tail]
        chains = [Chain([parsed(tokens) for tokens in pair], self.scope).trees for pair in pairs]
        if len(statement.signs) > 1 or any(len(c) != 2 or c[1].text == r"\dots" for c in chains):
            return ()
        return tuple(rel(left, "=", right) for left, right in chains)

    @property
    def is_aside(self) -> bool:
        """A range such as `i = 1, …, n`, a decimal comma, or something quoted as false."""
        statement = self.statement
        follows_digit = bool(statement.subjects) and statement.subjects[-1][-1].text[0].isdigit()
        is_quoted = self.occasion.cue.is_denied and not self.occasion.is_displayed
        return (bool(statement.tail) and not self.alternatives) or follows_digit or is_quoted

    def judge(self, shared: Finding | None) -> list[Link]:
        """`shared` is the finding for a whole "or", of which this statement is a later part."""
        for k, sign in enumerate(self.statement.signs):
            left, right = self.chain.sides[k : k + 2]
            try:
                finding = self._unjudged(sign, left, right, shared) or self._judged(k)
                link = Link(sign, left, right, finding)
                self._blame_the_odd_row(link)
            except Exception as error:  # A fault of ours must not cost the rest of the document.
                message = f"our checker failed here ({error!r}); please report this formula"
                link = Link(sign, left, right, Finding("undecided", message))
            self.found.append(link)
        return self.found

    def _unjudged(
        self, sign: Token, left: Side, right: Side, shared: Finding | None
    ) -> Finding | None:
        if not right.tokens and not self.occasion.is_displayed:
            return Finding("given", "its right side is in words")
        for side in (left, right):
            if side.tree is None:
                message = str(side.error or "one side of this sign is missing")
                return Finding("unread", message, span=side.error.span if side.error else None)
        if shared is not None and shared.verdict == "wrong":
            return Finding("undecided", "it is part of the wrong row")
        if sign.text not in STEP_SIGNS or self.is_aside or _IMPOSING_NOTE.search(sign.style):
            return GIVEN
        return shared

    def _step(self, k: int) -> Step:
        signs, sides = [sign.text for sign in self.statement.signs], self.chain.sides
        before = self.found[-1].finding if k else None
        # In 0 < p < 1, each bound is laid down alike.
        is_bound = bool(before and before.verdict == "given") and {*signs[k - 1 : k + 1]} <= {
            *ORDER
        }
        is_first = not self.goes_on and (k == 0 or signs[k - 1] not in STEP_SIGNS or is_bound)
        return Step(
            self.chain,
            sides[k],
            signs[k],
            sides[k + 1],
            self.occasion,
            is_first=is_first,
            is_continued=signs[k + 1 : k + 2] in (["="], [r"\approx"])
            and sides[k + 2].tree != ZERO,
            is_imposed=self.occasion.is_imposed or (is_first and self._starts_solving()),
            states_law=signs[k] == r"\sim"
            and not self.goes_on
            and (k == 0 or signs[k - 1] != signs[k]),
            before=before,
            premise=self.premise if k == 0 else None,
            alternatives=self.alternatives,
        )

    def _judged(self, k: int) -> Finding:
        step, head = self._step(k), self.chain.sides[0]
        if k == 1:
            self._lend_definition()
        finding = judge_step(step, self.scope)
        left, right = step.left.tree, step.right.tree
        is_equal_so_far = all(link.sign.text == "=" for link in self.found)
        if finding.verdict != "undecided" or not (
            k and is_equal_so_far and head.tree and left and right
        ):
            return finding
        if k == 1 and self.premise and self.premise.is_linked and is_name(left):
            # In "x = g(y) = …" after an arrow, the middle only names the result.
            whole = judge_step(
                replace(step, left=head, is_first=True, premise=self.premise), self.scope
            )
            return finding if whole.verdict == "given" else whole
        has_returned = (right.names - left.names) & head.tree.names
        if has_returned and all(link.finding.is_identity for link in self.found):
            whole = judge_step(replace(step, left=head), self.scope)
            return whole if whole.verdict == "wrong" else finding
        return finding

    def _lend_definition(self) -> None:
        """A chain that defines a name may use it further on, as in I = ∫… = c − I."""
        first = self.found[0]
        head, body = first.left.tree, first.right.tree
        if first.finding.verdict != "given" or not (head and body and is_name(head)):
            return
        if any(side.tree and side.tree.contains(head) for side in self.chain.sides[2:]):
            self.scope.memory.add(
                Known([head, body], self.occasion.place, ["given"], self.scope.section)
            )

    def _starts_solving(self) -> bool:
        """Whether the next row is another equation in the same letters, and no identity."""
        first, after = self.chain.sides[0].tree, self.occasion.after
        is_under_way = self.premise is not None and self.premise.joint != "prose"
        if not after or self.statement.signs[1:] or first is None or is_name(first) or is_under_way:
            return False
        if after[0].joint != ROW or first.has("deriv"):
            return after[0].joint in FORWARDS
        following = Chain([parsed(tokens) for tokens in after[0].sides[:2]], self.scope)
        if len(following.trees) < 2:
            return False
        equation = rel(following.trees[0], "=", following.trees[1])
        own = names_in(mark for tree in self.chain.trees for mark in marks_of(tree))
        is_same_subject = names_in(marks_of(equation)) <= own
        return is_same_subject and Probe(equation, following.context, EFFORT).is_hopeless

    def _blame_the_odd_row(self, after: Link) -> None:
        """If a row differs from both neighbours and they agree, the slip is in that row alone."""
        before = self.found[-1] if self.found else None
        if before is None or not (before.left.tree and before.right.tree):
            return
        verdicts = {before.finding.verdict, after.finding.verdict}
        if not verdicts <= {"wrong", "undecided"} or {before.sign.text, after.sign.text} != {"="}:
            return
        is_new = names_in(marks_of(before.right.tree) - marks_of(before.left.tree))
        if "wrong" not in verdicts and is_new:
            return
        odd = Step(self.chain, before.left, "=", before.right, self.occasion)
        if not judge_step(
            replace(odd, right=after.right, only_confirms=True), self.scope
        ).confirmed:
            return
        if before.finding.verdict != "wrong":
            finding = odd_one_out(odd, self.scope)
            if finding is None or finding.verdict != "wrong":
                return
            before.finding = finding
        after.finding = Finding(
            "undecided", "it is right again, but not equal to the wrong row before"
        )
