"""Follow an argument statement by statement, remembering what each one leaves for the next."""

from dataclasses import dataclass, replace

from derive.checker import phrases
from derive.checker.goal import Finding
from derive.checker.learning import assume_bounds, learn
from derive.checker.links import Link, Links
from derive.checker.marks import is_name, marks_of
from derive.checker.memory import Known
from derive.checker.occasion import FORWARDS, ROW, Occasion
from derive.checker.reading import Chain, Side, parsed
from derive.checker.scope import Scope
from derive.checker.solving import Premise
from derive.checker.step import law_of
from derive.kernel.setting import ORDER
from derive.notation.tree import ZERO, Node, joined, rel, unique
from derive.notation.vocabulary import STEP_SIGNS

_CHAINING = ("=", ":=", "=:", r"\equiv", r"\sim")
# A premise is out of mind after this many formulas.
_REACH = 6


@dataclass
class _Last:
    """The expression that a following formula may go on from."""

    side: Side
    known: Known | None


class Argument:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.last: _Last | None = None
        self.premise: Premise | None = None
        self._premise_formula = 0
        self._of_alternatives: Finding | None = None

    def follow(self, occasion: Occasion) -> list[Link]:
        statement = occasion.statement
        for condition in occasion.conditions:
            assume_bounds(condition, self.scope, occasion.place)
        sides = [parsed(tokens) for tokens in statement.sides]
        earlier = self.last if not statement.sides[0] and not statement.subjects else None
        if earlier is not None:
            sides[0] = replace(earlier.side)
        chain = Chain(sides, self.scope, statement.signs)
        if not statement.signs:
            self._note_expression(sides[0], occasion)
            learn(statement, chain, [], self.scope, occasion.place)
            return []
        links = Links(
            occasion, chain, None if earlier else self._premise_for(occasion), bool(earlier)
        )
        shared = self._of_alternatives if occasion.is_alternative else None
        found = links.judge(shared)
        self._of_alternatives = shared or (found[0].finding if links.alternatives else None)
        if not occasion.is_stated_result or all(link.finding.confirmed for link in found):
            learn(statement, chain, [link.finding for link in found], self.scope, occasion.place)
            if not links.is_aside:
                self._remember(links, earlier.known if earlier else None)
        return [link for link in found if link.sign.text in STEP_SIGNS]

    def _note_expression(self, side: Side, occasion: Occasion) -> None:
        """A formula with no sign may go on from "this is equal to", or be set to zero next."""
        if side.tree is None or not (occasion.is_displayed or (side.tree.args and side.tree.names)):
            return
        known = None
        if self.last and self.last.known and phrases.GOES_ON.search(occasion.cue.sentence):
            sides = [self.last.known.sides[0], side.tree]
            known = Known(sides, occasion.place, ["undecided"], self.scope.section)
            self.scope.memory.add(known)
        self.last = _Last(side, known)

    def _remember(self, links: Links, earlier: Known | None) -> None:
        occasion, last = links.occasion, links.chain.sides[-1]
        knowns = self._runs_of_equals(links, earlier)
        for known in knowns:
            self.scope.memory.add(known)
        if occasion.is_displayed or not occasion.is_imposed:
            is_whole = bool(knowns) and knowns[-1].sides[-1] == last.tree
            self.last = _Last(last, knowns[-1] if is_whole else None)
        if links.goes_on or occasion.statement.words == "or":
            return
        equation = _as_equation(links)
        if equation is None:
            self.premise = None if occasion.is_displayed else self.premise
            return
        finding, before = links.found[0].finding, links.premise
        before = before if finding.verdict != "given" else None
        self.premise = Premise(
            equation,
            [*(before.run if before else ()), *knowns],
            is_derived=before is not None
            and (finding.is_consequence or finding.verdict == "wrong"),
            is_solving=occasion.cue.is_solving or bool(before and before.is_solving),
        )
        self._premise_formula = occasion.formula

    def _runs_of_equals(self, links: Links, earlier: Known | None) -> list[Known]:
        occasion, found = links.occasion, list[Known]()
        is_conditional = bool(occasion.after or phrases.RESTRICTS.match(occasion.cue.after))
        current = earlier and replace(earlier, sides=[*earlier.sides], verdicts=[*earlier.verdicts])
        for k, link in enumerate(links.found):
            left, right, sign = link.left.tree, link.right.tree, link.sign.text
            is_law = sign == r"\sim"
            is_broken = sign not in _CHAINING or (
                is_law and k and links.found[k - 1].sign.text != sign
            )
            if left is None or right is None or is_broken or links.alternatives or right.has("pm"):
                current = None
                continue
            if current is None:
                current = Known(
                    [law_of(left) if is_law else left], occasion.place, [], self.scope.section
                )
                current.is_conditional = is_conditional
            found += [] if current in found else [current]
            current.sides.append(right)
            current.verdicts.append(
                "identity" if link.finding.is_identity else link.finding.verdict
            )
            current.conditions = unique([*current.conditions, *link.finding.conditions])
        return found

    def _premise_for(self, occasion: Occasion) -> Premise | None:
        cue, premise = occasion.cue, self.premise
        is_concluded = cue.lead == "concludes"
        zeroed = self.last.side.tree if self.last and not occasion.before else None
        is_set_to_zero = (is_concluded or occasion.is_displayed) and phrases.SETS_TO_ZERO.search(
            cue.passage
        )
        if self.last and zeroed and zeroed != ZERO and is_set_to_zero:
            if _zeroes_something_else(cue.sentence, self.last.known):
                return None
            run = [self.last.known] if self.last.known else []
            return Premise(rel(zeroed, "=", ZERO), run, joint="prose", is_solving=is_concluded)
        joint = self._joint(occasion, premise) if premise else ""
        if premise is None or not joint:
            return None
        is_system = occasion.statement.in_system or bool(phrases.SYSTEM.search(cue.passage))
        return replace(
            premise,
            joint=joint,
            is_solving=(premise.is_solving or cue.is_solving)
            and (joint != "prose" or is_concluded),
            is_concluded=occasion.formula - self._premise_formula < 2
            and bool(phrases.THEREFORE.search(cue.sentence)),
            may_be_system=is_system or joint == "list",
            may_have_more_roots=bool(occasion.after or phrases.MORE_ROOTS.match(cue.after)),
        )

    def _joint(self, occasion: Occasion, premise: Premise) -> str:
        """How a statement is joined to the equation before it, if at all."""
        joint, before = occasion.statement.joint, occasion.before
        distance = occasion.formula - self._premise_formula
        if joint in FORWARDS:
            if not before or before[-1].words == "or":
                return joint
            # After several statements, an arrow draws on all of them.
            is_alone = before[-1].joint in ("", ROW, *FORWARDS) and (
                not before[1:] or premise.is_derived
            )
            return joint if is_alone else "prose"
        if joint == ":" or distance > _REACH:
            return ""
        if distance == 0:
            return "list" if occasion.is_in_a_list else "row"
        return "row" if distance == 1 and not occasion.cue.sentence else "prose"


def _zeroes_something_else(sentence: str, last: Known | None) -> bool:
    """It may be one of several formulas, or a derivative that the page does not show."""
    is_undifferentiated = last is not None and not last.sides[0].has("deriv")
    return bool(
        phrases.ONE_OF_SEVERAL.search(sentence)
        or (is_undifferentiated and phrases.DIFFERENTIATES.search(sentence))
    )


def _as_equation(links: Links) -> Node | None:
    """What a whole statement says, unless it is an identity, which the next row cannot lean on."""
    trees = [side.tree for side in links.chain.sides]
    first, last, before_last = trees[0], trees[-1], trees[-2]
    signs = {link.sign.text for link in links.found} - {"=", ":="} or {"="}
    if first is None or last is None or len(signs) > 1 or not signs <= {"=", *ORDER}:
        return None
    if all(link.finding.is_identity for link in links.found):
        return None
    if is_name(first) and trees[2:] and before_last and ZERO in trees:
        # In "f'(x) = … = 0" it is the formula that is set to zero.
        formula = before_last if last == ZERO else last
        first, last = (formula, ZERO) if marks_of(formula) else (first, last)
    return joined("or", (rel(first, signs.pop(), last), *links.alternatives))
