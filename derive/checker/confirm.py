"""Look for what makes a step true: nothing, earlier equations, or an assumption the text grants."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice

from derive.checker.assumptions import Assumption, standard_assumptions
from derive.checker.conventions import product_rule
from derive.checker.doubts import doubts_about
from derive.checker.goal import Finding, Goal, both_signs, unless_granted
from derive.checker.marks import is_name, marks_of, names_in, variables_of
from derive.checker.memory import CUSTOM, Attempt, Known, Rule
from derive.checker.reading import completed
from derive.checker.scope import Scope
from derive.errors import LimitError
from derive.kernel.judge import NO_INSTANCE, judge, proves
from derive.kernel.probe import Probe
from derive.kernel.rounding import judge_rounded
from derive.kernel.setting import is_symmetry
from derive.kernel.verdict import Verdict, weakest
from derive.meaning.context import Context
from derive.meaning.definitions import expansion_for
from derive.meaning.names import link
from derive.notation.latex import latex
from derive.notation.tree import MOMENTS, Node, joined, rel, unique

OtherGoals = Callable[[], Iterable[Goal]]

_MOST_ATTEMPTS = 24
_MOST_PROBES = 8
_FAR = 3  # No other reading makes up for more new names than this.
_MOST_EQUATIONS = 4
# Shares of the kernel's limits on work: to see whether a lead is any good, and to follow it up.
_GLANCE = 0.007
EFFORT = 0.04
_FULL_EFFORT = 0.2


def is_provable(goal: Goal, context: Context) -> bool:
    if goal.premise is None:
        return proves(goal.conclusion, context, effort=_GLANCE)
    cases = goal.premise.args if goal.premise.kind == "or" else (goal.premise,)
    return all(proves(goal.conclusion, context.assuming(case), effort=_GLANCE) for case in cases)


def _first(*ways: Iterable[Finding | None]) -> Finding | None:
    """The first confirmation, or else the first account of what is missing."""
    fallback = None
    for finding in filter(None, chain(*ways)):
        if finding.confirmed:
            return finding
        fallback = fallback or finding
    return fallback


def _is_mere_sign(fact: Node) -> bool:
    return fact.text in (">", r"\in") or is_symmetry(fact)


class Inquiry:
    """The search for one step. What it tried is kept, for telling a slip from a gap."""

    def __init__(
        self, goal: Goal, scope: Scope, others: OtherGoals = tuple, without: Iterable[Known] = ()
    ) -> None:
        self.goal, self.scope, self.others = goal, scope, others
        self.without = frozenset(without)
        self.obstacle = ""
        self.is_half_shown = False  # It has a proof from the page, which we could not cross-check.
        self._contexts: dict[Attempt, Context] = {}
        self._probes: dict[Attempt, Probe] = {}
        self._verdicts: dict[Attempt, Verdict] = {}
        self._compared = goal.compared
        self.plain = Attempt((), marks_of(self._compared[0]), marks_of(self._compared[1]))

    @cached_property
    def attempts(self) -> list[Attempt]:
        """The sets of substitutions worth trying, the most promising first."""
        found = islice(self.scope.memory.attempts(*self._compared, self.without), 1, _MOST_ATTEMPTS)
        hopeful = [attempt for attempt in (self.plain, *found) if self._is_hopeful(attempt)]
        hopeful.sort(
            key=lambda attempt: (
                self.distance(attempt) + 0.2 * len(attempt.rules) + 1.2 * attempt.idle
            )
        )
        if chained := self.scope.memory.chain_rule(*self._compared, self.without):
            others = (a for a in hopeful if set(a.definitions) != set(chained.definitions))
            hopeful = sorted([chained, *others], key=lambda attempt: self.distance(attempt) > 0.5)
        rules = [Rule(usual, CUSTOM, True) for usual in product_rule(list(self.goal.claim.walk()))]
        return hopeful[:_MOST_PROBES] + [replace(self.plain, rules=tuple(rules))] * bool(rules)

    @cached_property
    def loses_names(self) -> bool:
        """Whether the right side may well have fewer names than the left."""
        goal = self.goal
        return (
            bool(goal.premise)
            or goal.is_up_to_a_constant
            or goal.sign not in ("=", r"\approx")
            or goal.left.has("deriv", "int", "at", "limit", "var", "cov")
        )

    def distance(self, attempt: Attempt) -> float:
        lost = len(attempt.unmatched) - len(attempt.new_on_right)
        return len(attempt.new_on_right) + lost * (0.1 if self.loses_names else 0.5)

    def _is_hopeful(self, attempt: Attempt) -> bool:
        # A name put in place of its formula would hide the variable from a derivative.
        hidden = (
            d.head.names
            for d in attempt.definitions
            if not is_name(d.head) and d.body.kind == "sym"
        )
        if self._variables and any(names & self._variables for names in hidden):
            return False
        return self.distance(attempt) <= 2 or not names_in(attempt.right)

    @cached_property
    def _variables(self) -> frozenset[str]:
        return variables_of(self.goal.left)

    def context_of(self, attempt: Attempt, goal: Goal | None = None) -> Context:
        if goal is not None:
            return completed(
                replace(goal.context, definitions=attempt.definitions), [goal.claim], self.scope
            )
        if attempt not in self._contexts:
            self._contexts[attempt] = self.context_of(attempt, self.goal)
        return self._contexts[attempt]

    def unfolded(self, attempt: Attempt) -> list[Node]:
        """The two things compared, after substituting. The search only estimates what they hold."""
        try:
            return link(list(map(expansion_for(self.context_of(attempt)).whole, self._compared)))
        except LimitError:
            return list(self._compared)

    def verdict_of(self, attempt: Attempt) -> Verdict:
        if attempt not in self._verdicts:
            self._verdicts[attempt] = judge(
                self.goal.claim,
                self.context_of(attempt),
                EFFORT if attempt.rules or self.goal.premise else 1,
            )
        return self._verdicts[attempt]

    def probe_of(self, attempt: Attempt) -> Probe:
        if attempt not in self._probes:
            self._probes[attempt] = Probe(self.goal.claim, self.context_of(attempt), EFFORT)
        return self._probes[attempt]

    def alone(self) -> Finding | None:
        if self.plain.new_on_right or self.goal.premise:
            probe = self.probe_of(self.plain)
            if probe.failure and probe.is_hopeless:
                return None
        verdict = self.verdict_of(self.plain)
        self.obstacle = verdict.note
        return self.found(verdict, self.plain)

    def confirm(self, expects_identity: bool) -> Finding | None:
        return self.confirm_directly(expects_identity) or self._generously

    def confirm_directly(self, expects_identity: bool) -> Finding | None:
        """In the likeliest reading, and from nothing but what the page states."""
        return (self.alone() if expects_identity else None) or self._from_the_page

    @cached_property
    def _from_the_page(self) -> Finding | None:
        return _first(self._by_substitution(), self._by_rounding(), self._by_equations())

    @cached_property
    def _generously(self) -> Finding | None:
        return _first(self._by_other_readings(), self._by_assumption())

    def holds(self, goal: Goal, context: Context) -> Verdict | None:
        """The verdict, if it confirms. Most claims tried here are false, so we glance first."""
        if goal.premise or any(
            fact.text == "=" and fact.args[0].kind != "transpose" for fact in context.facts
        ):
            verdict = (
                judge(goal.claim, context, _FULL_EFFORT) if is_provable(goal, context) else None
            )
        else:
            is_promising = Probe(goal.claim, context, EFFORT).is_promising
            verdict = judge(goal.claim, context, EFFORT) if is_promising else None
        return verdict if verdict and verdict.confirmed else None

    def found(
        self,
        verdict: Verdict | None,
        attempt: Attempt,
        knowns: Sequence[Known] = (),
        facts: Sequence[Node] = (),
    ) -> Finding | None:
        """The finding for a confirming verdict, with all that it rests on."""
        if verdict is None or not verdict.confirmed:
            return None
        sources = sorted((*(rule.known for rule in attempt.rules), *knowns), key=lambda k: k.number)
        context = self._granting(attempt, knowns) if knowns else self.context_of(attempt)
        if proviso := self._ungranted(context.assuming(*facts), sources):
            return unless_granted(proviso)
        is_proved, has_premise = verdict.status == "proved", self.goal.premise is not None
        grounds = ["the equation before"] * has_premise + [known.place for known in sources]
        if grounds:
            message = f"it follows from {' and '.join(dict.fromkeys(grounds))}"
        elif is_proved:
            message = "it holds" if facts or self.goal.proviso else "it holds for all values"
        else:
            message = "it held on every instance tried"
        if provisos := [*map(latex, facts), *filter(None, [self.goal.proviso])]:
            message += f" if {' and '.join(provisos)}"
        own = (rule.definition for rule in attempt.rules if rule.known is not CUSTOM)
        used = [*(rel(d.head, "=", d.body) for d in own), *(known.equation for known in knowns)]
        return Finding(
            "proved" if is_proved else "tested",
            message,
            tuple(unique([*facts, *used, *verdict.conditions])),
            is_identity=not (grounds or facts),
            is_consequence=has_premise,
        )

    def _ungranted(self, context: Context, sources: list[Known]) -> str:
        if self.goal.is_strained:
            return self.goal.proviso
        for doubt in doubts_about(
            rel(self.goal.left, self.goal.sign, self.goal.right), context, sources, self.scope
        ):
            if doubt.otherwise is None or not self.holds(self.goal, doubt.otherwise):
                return doubt.proviso
        return ""

    def _by_substitution(self) -> Iterator[Finding | None]:
        for attempt in (attempt for attempt in self.attempts if attempt not in self._verdicts):
            goal = self.goal
            if (
                is_provable(goal, self.context_of(attempt))
                if goal.premise
                else self.probe_of(attempt).is_promising
            ):
                yield self.found(self.verdict_of(attempt), attempt)

    def _by_rounding(self) -> Iterator[Finding | None]:
        goal = self.goal
        if goal.sign == r"\approx" or (
            goal.sign == "="
            and any("." in node.text for node in goal.claim.walk() if node.kind == "num")
        ):
            for attempt in self.attempts[:3]:
                context = self.context_of(attempt).assuming(*[goal.premise] if goal.premise else [])
                claims = both_signs(rel(goal.left, goal.sign, goal.right))
                verdict = weakest(judge_rounded(claim, context) for claim in claims)
                if verdict.status == "undecided" and verdict.note:
                    yield Finding("undecided", verdict.note)
                found = self.found(verdict, attempt)
                if found and found.confirmed:
                    found = replace(found, message="it is right to the digits shown")
                yield found

    def _by_other_readings(self, are_strained: bool = False) -> Iterator[Finding | None]:
        is_far = len(self.plain.new_on_right) > _FAR and not self.attempts
        for goal in () if is_far else self.others():
            if goal.is_strained != are_strained:
                continue
            other = Inquiry(goal, self.scope, without=self.without)
            if (other.plain.left, other.plain.right) == (self.plain.left, self.plain.right):
                other.attempts = self.attempts
            sizes = {size for shape in goal.context.shapes.values() for size in shape}
            for attempt in (a for a in other.attempts[:3] if a.new_on_right <= sizes):
                yield other.found(other.holds(goal, other.context_of(attempt)), attempt)
            yield from other._by_rounding()

    def strained(self) -> Finding | None:
        """A reading that nobody is likely to mean, and in which the step holds."""
        return _first(self._by_other_readings(are_strained=True))

    def _by_equations(self) -> Iterator[Finding | None]:
        """Equations that cannot simply be substituted are given to the kernel as facts."""
        start = self.attempts[:2] or [self.plain]
        for attempt in dict.fromkeys([*start, self.plain]):
            related = [
                k
                for k in self.scope.memory.related(attempt, 0 if self.attempts else 1)
                if k not in self.without
            ]
            related = related[: _MOST_EQUATIONS + 2 * self.goal.claim.has(*MOMENTS)]
            # Only an equation that holds a name can bring that name in.
            covered = names_in(mark for known in related for mark in marks_of(known.equation))
            needed = attempt.new_on_right if self.loses_names else attempt.unmatched
            if not (related and needed <= covered and self._may_follow(attempt, related)):
                continue
            for known in related[::-1]:
                fewer = [other for other in related if other is not known]
                if fewer and self._may_follow(attempt, fewer):
                    related = fewer
            effort = EFFORT if self.goal.premise else _FULL_EFFORT
            verdict = judge(self.goal.claim, self._granting(attempt, related), effort)
            yield self.found(verdict, attempt, related)
            self.is_half_shown |= verdict.status == "undecided" and verdict.note != NO_INSTANCE

    def _may_follow(self, attempt: Attempt, knowns: list[Known]) -> bool:
        return is_provable(self.goal, self._granting(attempt, knowns))

    def _granting(self, attempt: Attempt, knowns: Sequence[Known]) -> Context:
        facts = tuple(known.equation for known in knowns)
        context = replace(self.goal.context, definitions=attempt.definitions, facts=facts)
        return completed(context, [self.goal.claim], self.scope)

    def assumptions(self, attempt: Attempt) -> list[Assumption]:
        return standard_assumptions(
            self.goal.conclusion
            if not self.goal.premise
            else joined("and", (self.goal.conclusion, self.goal.premise)),
            self.context_of(attempt),
            self.scope,
        )

    def holds_under(self, attempt: Attempt, facts: Iterable[Node]) -> Verdict | None:
        goal, assumed = self.goal, tuple(facts)
        # An assumption that says as much as the step does confirms nothing.
        is_bound = goal.sign != "=" and not (goal.left.args or goal.right.args)
        if goal.conclusion in assumed or (
            is_bound and proves(goal.conclusion, Context(facts=assumed))
        ):
            return None
        if attempt in self._probes and self._probes[attempt].fails_despite(assumed):
            return None
        return self.holds(goal, self.context_of(attempt).assuming(*assumed))

    def _by_assumption(self) -> Iterator[Finding | None]:
        for attempt in self.attempts[:2]:
            for assumption in self.assumptions(attempt) if self.distance(attempt) <= 1 else ():
                # No sign or symmetry makes a name come or go.
                is_idle = self.distance(attempt) >= 0.5 and all(
                    map(_is_mere_sign, assumption.facts)
                )
                if assumption.is_granted and not is_idle:
                    yield self.found(
                        self.holds_under(attempt, assumption.facts), attempt, facts=assumption.facts
                    )
