"""Follow an argument statement by statement, and learn from each."""

import re
from dataclasses import dataclass, field, replace

from derive.checker import phrases
from derive.checker.confirm import EFFORT
from derive.checker.goal import Finding
from derive.checker.learning import learn
from derive.checker.memory import Known, is_name, marks_of, names_in
from derive.checker.prose import Cue, lead_of
from derive.checker.reading import Chain, Side, parsed
from derive.checker.rows import SUPPLIED
from derive.checker.scope import Scope
from derive.checker.solving import Premise
from derive.checker.statements import Statement
from derive.checker.steps import GIVEN, Step, judge_step, law_of, odd_one_out
from derive.kernel.probe import Probe
from derive.kernel.setting import ORDER
from derive.notation import vocabulary as known
from derive.notation.tokens import Token
from derive.notation.tree import ZERO, Node, joined, rel, unique

_IMPOSING_NOTE = re.compile(r"!|def|\\Delta|\\triangle|set|H_")
_FORWARDS = (r"\implies", r"\iff", r"\to")
_CHAINING = ("=", ":=", "=:", r"\equiv", r"\sim")


@dataclass
class Link:
    """One sign and what we found."""

    sign: Token
    left: Side
    right: Side
    finding: Finding


@dataclass
class Occasion:
    """Where a statement stands."""

    cue: Cue
    place: str
    formula: int
    is_displayed: bool
    is_stated_result: bool = False
    before: list[Statement] = field(default_factory=list)
    after: list[Statement] = field(default_factory=list)


@dataclass
class _Last:
    """What a following formula may go on from."""

    side: Side
    known: Known | None
    formula: int


class Argument:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.last: _Last | None = None
        self.premise: Premise | None = None
        self.premise_formula = 0
        self._or_finding: Finding | None = None

    def follow(self, statement: Statement, occasion: Occasion) -> list[Link]:
        sides = [parsed(tokens) for tokens in statement.sides]
        goes_on = (
            not statement.sides[0]
            and bool(statement.signs)
            and self.last is not None
            and not statement.subjects
        )
        if goes_on and self.last is not None:
            sides[0] = replace(self.last.side)
        chain = Chain(sides, self.scope, statement.signs)
        if not statement.signs:
            self._bare(sides[0], occasion)
            learn(statement, chain, [], self.scope, occasion.place)
            return []
        run = _Run(
            self,
            statement,
            chain,
            occasion,
            self.last.known if goes_on and self.last else None,
            goes_on,
        )
        links = run.links()
        if not occasion.is_stated_result or all(link.finding.confirmed for link in links):
            learn(statement, chain, [link.finding for link in links], self.scope, occasion.place)
            self._remember(run, links, occasion)
        return [link for link in links if link.sign.text in known.STEP_SIGNS]

    def _bare(self, side: Side, occasion: Occasion) -> None:
        if side.tree is None or not (occasion.is_displayed or (side.tree.args and side.tree.names)):
            return
        earlier = (
            self.last.known if self.last and phrases.GOES_ON.search(occasion.cue.sentence) else None
        )
        if earlier is not None:
            self.scope.memory.add(
                earlier := Known(
                    [earlier.sides[0], side.tree], occasion.place, ["undecided"], self.scope.section
                )
            )
        self.last = _Last(side, earlier, occasion.formula)

    def _remember(self, run: "_Run", links: list[Link], occasion: Occasion) -> None:
        statement, sides = run.statement, run.chain.sides
        if run.is_aside:
            return
        knowns = run.knowns(links)
        for equalities in knowns:
            self.scope.memory.add(equalities)
        if occasion.is_displayed or not run.is_imposed:
            self.last = _Last(
                sides[-1],
                knowns[-1] if knowns and knowns[-1].sides[-1] == sides[-1].tree else None,
                occasion.formula,
            )
        signs = {sign.text for sign in statement.signs} - {"=", ":="} or {"="}
        first, last = sides[0].tree, sides[-1].tree
        if run.goes_on or statement.words == "or":
            return
        if (
            all(link.finding.is_identity for link in links)
            or first is None
            or last is None
            or len(signs) > 1
            or not signs <= {"=", *ORDER}
        ):
            self.premise = None if occasion.is_displayed else self.premise
            return
        if (
            is_name(first)
            and sides[2:]
            and sides[-2].tree is not None
            and ZERO in (sides[1].tree, sides[-2].tree, last)
            and marks_of(sides[-2].tree) | marks_of(last)
        ):
            # In "f'(x) = … = 0" it is the formula that is set to zero.
            first, last = (sides[-2].tree, ZERO) if last == ZERO else (last, ZERO)
        equation = joined("or", (rel(first, signs.pop(), last), *run.alternatives))
        is_derived = run.premise is not None and links[0].finding.verdict != "given"
        earlier = self.premise.run if is_derived and self.premise else []
        self.premise = Premise(
            equation,
            [*earlier, *knowns],
            is_derived
            and (
                links[0].finding.message.startswith("it follows from the eq")
                or links[0].finding.verdict == "wrong"
            ),
            is_solving=run.occasion.cue.is_solving
            or (is_derived and bool(self.premise and self.premise.is_solving)),
        )
        self.premise_formula = occasion.formula

    def premise_for(self, statement: Statement, occasion: Occasion) -> Premise | None:
        cue, premise = occasion.cue, self.premise
        if (
            not occasion.before
            and phrases.SETS_TO_ZERO.search(cue.passage)
            and self.last
            and self.last.side.tree
            and self.last.side.tree != ZERO
            and (cue.lead == "concludes" or occasion.is_displayed)
        ):
            run = [self.last.known] if self.last.known else []
            return Premise(
                rel(self.last.side.tree, "=", ZERO),
                run,
                joint="prose",
                is_solving=cue.lead == "concludes",
            )
        if premise is None or statement.joint == ":":
            return None
        is_same_formula = self.premise_formula == occasion.formula
        if statement.joint in _FORWARDS:
            # After several statements, an arrow draws on all of them.
            is_alone = (
                not occasion.before
                or occasion.before[-1].joint in ("", "\\\\", *_FORWARDS)
                and (len(occasion.before) == 1 or premise.is_derived)
            )
            joint = statement.joint if is_alone or occasion.before[-1].words == "or" else "prose"
        elif is_same_formula:
            is_listed = (
                bool(occasion.before)
                and occasion.before[-1].joint in (",", r"\quad")
                and len(occasion.before) > 1
            )
            joint = (
                "row"
                if statement.joint == "\\\\" and not statement.words and not is_listed
                else "list"
            )
        elif occasion.formula - self.premise_formula > 6:
            return None
        else:
            joint = (
                "row"
                if not cue.sentence and occasion.formula == self.premise_formula + 1
                else "prose"
            )
        is_solving = (premise.is_solving or cue.is_solving) and (
            joint != "prose" or cue.lead == "concludes"
        )
        return replace(
            premise,
            joint=joint,
            is_solving=is_solving,
            may_be_system=joint == "list"
            or statement.in_system
            or bool(phrases.SYSTEM.search(cue.passage)),
            may_have_more_roots=bool(occasion.after)
            or bool(re.match(r"\W*(?:or|and|is)\b", cue.after)),
        )


class _Run:
    """The links of one statement, judged in turn."""

    def __init__(
        self,
        argument: Argument,
        statement: Statement,
        chain: Chain,
        occasion: Occasion,
        earlier: Known | None,
        goes_on: bool,
    ) -> None:
        self.argument, self.statement, self.chain, self.occasion = (
            argument,
            statement,
            chain,
            occasion,
        )
        self.scope, self.earlier, self.goes_on = argument.scope, earlier, goes_on
        cue, words = occasion.cue, statement.words.lower()
        lead = lead_of(words) or ("concludes" if statement.joint in _FORWARDS else cue.lead)
        if occasion.before and not words and statement.joint == "\\\\" and cue.is_solving:
            lead = ""
        self.is_imposed = (
            statement.joint == ":"
            or lead == "imposes"
            or (
                lead != "concludes"
                and bool(phrases.SETS_TO_ZERO.search(cue.sentence))
                and not occasion.before
            )
            or (lead == "qualifies" and (bool(words) or not occasion.is_displayed))
        )
        self.alternatives = self._alternatives()
        self.is_aside = (
            (bool(statement.tail) and not self.alternatives)
            or bool(statement.subjects and statement.subjects[-1][-1].text[0].isdigit())
            or cue.is_denied
            and not occasion.is_displayed
        )
        self.premise = None if goes_on else argument.premise_for(statement, occasion)

    def _alternatives(self) -> tuple[Node, ...]:
        """The other roots in `x = 1 or x = 2`, `x = 1, x = 2` and `x = 1, 2`."""
        statement, found = self.statement, []
        texts = [token.text for token in statement.sides[0]]
        others = [[statement.sides[0], value] for value in statement.tail if self.argument.premise]
        for other in self.occasion.after:
            is_same = (
                other.joint in (",", r"\quad") and [token.text for token in other.sides[0]] == texts
            )
            if other.words != "or" and not is_same or len(other.signs) != 1:
                break
            others.append(other.sides)
        for sides in others if len(statement.signs) == 1 else ():
            trees = Chain([parsed(tokens) for tokens in sides], self.scope).trees
            if len(trees) != 2 or any(tree.text == r"\dots" for tree in trees):
                return ()
            found.append(rel(trees[0], "=", trees[1]))
        return tuple(found)

    def links(self) -> list[Link]:
        links: list[Link] = []
        sides = self.chain.sides
        for k, sign in enumerate(self.statement.signs):
            try:
                finding = self._finding(k, links)
            except Exception as error:  # A fault of ours must not cost the rest of the document.
                finding = Finding(
                    "undecided", f"our checker failed here ({error!r}); please report this formula"
                )
            links.append(Link(sign, sides[k], sides[k + 1], finding))
        self.argument._or_finding = (
            links[0].finding
            if self.alternatives and not self.statement.tail
            else self.argument._or_finding
            if self._is_alternative
            else None
        )
        for k in range(len(links) - 1):
            self._blame_the_odd_row(links[k], links[k + 1])
        return links

    @property
    def _is_alternative(self) -> bool:
        statement, before = self.statement, self.occasion.before
        return bool(before) and (
            statement.words == "or"
            or statement.joint in (",", r"\quad")
            and [t.text for t in statement.sides[0]] == [t.text for t in before[-1].sides[0]]
        )

    def _finding(self, k: int, links: list[Link]) -> Finding:
        statement, occasion = self.statement, self.occasion
        sign, left, right = statement.signs[k], *self.chain.sides[k : k + 2]
        if not right.tokens and not occasion.is_displayed:
            return Finding("given", "its right side is in words")
        for side in (left, right):
            if side.tree is None:
                span = getattr(side.error, "span", None)
                return Finding(
                    "unread", str(side.error or "one side of this sign is missing"), span=span
                )
        shared = self.argument._or_finding
        if shared is not None and self._is_alternative:
            return (
                shared
                if shared.verdict != "wrong"
                else Finding("undecided", "it belongs to the row above")
            )
        if sign.text not in known.STEP_SIGNS or self.is_aside or _IMPOSING_NOTE.search(sign.style):
            return GIVEN
        is_first = not self.goes_on and (
            k == 0
            or statement.signs[k - 1].text not in known.STEP_SIGNS
            or (
                sign.text in ORDER
                and statement.signs[k - 1].text in ORDER
                and links[-1].finding.verdict == "given"
            )
        )
        is_sloppy = any(token.style == SUPPLIED for side in (left, right) for token in side.tokens)
        step = Step(
            self.chain, left, sign.text, right, occasion.cue,
            is_first=is_first,
            is_displayed=occasion.is_displayed,
            is_continued=k + 1 < len(statement.signs) and statement.signs[k + 1].text in ("=", r"\approx") and self.chain.sides[k + 2].tree != ZERO,
            before=links[-1].finding if links else None,
            states_law=sign.text == r"\sim" and (k == 0 or statement.signs[k - 1].text != sign.text) and not self.goes_on,
            is_imposed=self.is_imposed or (is_first and self._starts_solving()),
            is_quiet=is_sloppy or occasion.cue.is_denied or bool(statement.subjects) or any(other.words.lower().startswith(("for", "if", "when", "at", "as", "mod", "(mod")) and not other.tail and other.signs[:1] and other.signs[0].text in ("=", r"\to") for other in occasion.after[:1]),
            is_stated_result=occasion.is_stated_result,
            premise=self.premise if k == 0 else None,
            alternatives=self.alternatives,
        )  # fmt: skip
        if (
            k == 1
            and links[0].finding.verdict == "given"
            and links[0].left.tree
            and left.tree
            and is_name(links[0].left.tree)
            and any(
                side.tree and side.tree.contains(links[0].left.tree)
                for side in self.chain.sides[2:]
            )
        ):
            self.scope.memory.add(
                Known(
                    [links[0].left.tree, left.tree], occasion.place, ["given"], self.scope.section
                )
            )
        finding = judge_step(step, self.scope)
        if (
            finding.verdict == "undecided"
            and k == 1
            and self.premise
            and self.premise.is_linked
            and left.tree
            and is_name(left.tree)
            and statement.signs[0].text == "="
        ):
            # In "x = g(y) = …" after an arrow, the middle only names the result.
            whole = judge_step(
                replace(step, left=self.chain.sides[0], is_first=True, premise=self.premise),
                self.scope,
            )
            return whole if whole.verdict != "given" else finding
        head = self.chain.sides[0]
        if (
            finding.verdict == "undecided"
            and links
            and all(link.finding.is_identity and link.sign.text == "=" for link in links)
            and head.tree
            and left.tree
            and right.tree
            and right.tree.names - left.tree.names & head.tree.names
        ):
            # A symbol that had cancelled comes back.
            whole = judge_step(replace(step, left=head), self.scope)
            return whole if whole.verdict == "wrong" else finding
        return finding

    def _starts_solving(self) -> bool:
        """Whether the next row is another equation in the same letters, and no identity."""
        following = self.occasion.after[0] if self.occasion.after else None
        first = self.chain.sides[0].tree
        if (
            following is None
            or len(self.statement.signs) > 1
            or first is None
            or is_name(first)
            or self.premise
            and self.premise.joint != "prose"
        ):
            return False
        if following.joint in _FORWARDS:
            return True
        if following.joint != "\\\\" or not following.signs or first.has("deriv"):
            return False
        chain = Chain([parsed(tokens) for tokens in following.sides[:2]], self.scope)
        if len(chain.trees) < 2:
            return False
        equation = rel(chain.trees[0], "=", chain.trees[1])
        own = set[str]().union(*(names_in(marks_of(tree)) for tree in self.chain.trees))
        return (
            names_in(marks_of(equation)) <= own
            and Probe(equation, chain.context, EFFORT).is_hopeless
        )

    def _blame_the_odd_row(self, before: Link, after: Link) -> None:
        """If a row differs from both neighbours and they agree, the slip is in that row alone."""
        verdicts = (before.finding.verdict, after.finding.verdict)
        if not {*verdicts} <= {"wrong", "undecided"} or {before.sign.text, after.sign.text} != {
            "="
        }:
            return
        assert before.left.tree and before.right.tree and after.right.tree
        skipping = (
            judge_step(
                Step(self.chain, before.left, "=", after.right, self.occasion.cue, is_quiet=True),
                self.scope,
            )
            if "wrong" in verdicts
            or marks_of(before.right.tree)
            and not names_in(marks_of(before.right.tree)) - names_in(marks_of(before.left.tree))
            else None
        )
        if skipping is None or not skipping.confirmed:
            return
        if verdicts[0] != "wrong":
            is_quiet = self.occasion.cue.is_denied or any(
                token.style == SUPPLIED for token in before.right.tokens
            )
            found = odd_one_out(
                Step(
                    self.chain, before.left, "=", before.right, self.occasion.cue, is_quiet=is_quiet
                ),
                self.scope,
            )
            if found is None or found.verdict != "wrong":
                return
            before.finding = found
        after.finding = Finding(
            "undecided", "it is right again, but does not follow from the slip in the row before"
        )

    def knowns(self, links: list[Link]) -> list[Known]:
        """The runs of equal sides."""
        found: list[Known] = []
        current = self.earlier and Known(
            [*self.earlier.sides], self.earlier.place, [*self.earlier.verdicts], self.scope.section
        )
        for k, link in enumerate(links):
            left, right, sign = link.left.tree, link.right.tree, link.sign.text
            is_law = sign == r"\sim"
            if (
                left is None
                or right is None
                or sign not in _CHAINING
                or self.alternatives
                or right.has("pm")
                or (is_law and k and links[k - 1].sign.text != sign)
            ):
                current = None
                continue
            if current is None:
                current = Known(
                    [law_of(left) if is_law else left], self.occasion.place, [], self.scope.section
                )
                current.is_conditional = bool(
                    self.occasion.after or phrases.RESTRICTS.match(self.occasion.cue.after)
                )
            if current not in found:
                found.append(current)
            current.sides.append(right)
            current.conditions = unique([*current.conditions, *link.finding.conditions])
            current.verdicts.append(
                "identity" if link.finding.is_identity else link.finding.verdict
            )
        return found
