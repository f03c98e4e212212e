"""Decide what kind of step each sign makes, and judge it as that kind."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from derive.checker.blame import OPPOSITE, Licence, blame, misfit
from derive.checker.confirm import Inquiry
from derive.checker.goal import Finding, Goal, has_constant_term
from derive.checker.memory import Known, is_name, marks_of, names_in
from derive.checker.prose import Cue
from derive.checker.reading import Chain, Side
from derive.checker.scope import Scope
from derive.checker.solving import Premise, as_consequence
from derive.kernel.judge import proves
from derive.kernel.setting import MIRRORED, ORDER
from derive.notation.latex import latex
from derive.notation.tree import MOMENTS, ZERO, Node, call, rel, size, sym, symbols

GIVEN = Finding("given", "it defines, assumes or imposes something")
_DEFINING = (":=", "=:")
_OPERATIONS = frozenset({"deriv", "sum", "prod", "int", "limit", "at", "trace", "det", *MOMENTS})
_ALL = Licence(if_closed=True, if_repaired=True)
_LARGE = 15


@dataclass
class Step:
    """One sign with its two sides, and how the page presents it."""

    chain: Chain
    left: Side
    sign: str
    right: Side
    cue: Cue
    is_first: bool = False
    is_displayed: bool = False
    is_continued: bool = False  # Another link follows it.
    before: Finding | None = None  # What we found for the link before it.
    states_law: bool = False
    is_imposed: bool = False
    is_quiet: bool = False  # Whatever we find, it is no ground for an alarm.
    is_stated_result: bool = False
    premise: Premise | None = None
    alternatives: tuple[Node, ...] = ()
    # Equations of this same chain, which cannot vouch for it.
    own: list[Known] = field(default_factory=list)

    def goals(self) -> Iterator[Goal]:
        assert self.left.tree is not None and self.right.tree is not None
        yield (goal := self._goal(self.left.tree, self.right.tree))
        if goal.is_up_to_a_constant and goal.variables:
            # A likelihood is a function of what stands after its bar.
            others = tuple(
                s
                for s in symbols(self.chain.trees[0])
                if s not in goal.variables and s.text in goal.right.names
            )
            yield from [replace(goal, variables=others)] if others else ()
        for (left, right), context in self.chain.other_readings([self.left, self.right]):
            yield replace(self._goal(left, right), context=context)

    def _goal(self, left: Node, right: Node) -> Goal:
        if self.states_law:
            left = law_of(left)
        return Goal(
            left,
            self.sign,
            right,
            self.chain.context,
            None,
            self.alternatives,
            _variables(self.chain.trees[0]),
        )


def law_of(variable: Node) -> Node:
    return call(r"\mathrm{law}", variable)


def _variables(head: Node) -> tuple[Node, ...]:
    """What the head of a chain is a function of: the `θ` of `log p(θ | y)`."""
    head = head.args[0] if head.kind == "fn" else head
    if head.kind != "call":
        return ()
    name, _, slots = head.text.partition("(")
    count = slots.replace(";", "|").partition("|")[0].count("#")
    return tuple(symbols(*head.args[name.count("#") :][:count]))


def judge_step(step: Step, scope: Scope) -> Finding:
    if step.sign in _DEFINING:
        return GIVEN
    goals = step.goals()
    goal = next(goals)
    others: list[Goal] = []

    def other_goals() -> list[Goal]:
        others.extend(goals)
        return others

    if goal.sign in (r"\ll", r"\gg"):
        return GIVEN if step.is_first else Finding("undecided", "we do not judge orders of size")
    inquiry = Inquiry(goal, scope, other_goals, step.own)
    return _first(step, inquiry) if step.is_first else _later(step, inquiry)


def _later(step: Step, inquiry: Inquiry) -> Finding:
    goal = inquiry.goal
    found = _restated(step, inquiry) or inquiry.confirm(expects_identity=True)
    if found:
        return found
    if (
        is_name(goal.right)
        and goal.right.kind not in MOMENTS
        and goal.right.text not in inquiry.scope.seen
        and inquiry.plain.new_on_right
        and goal.sign == "="
    ):
        return Finding("given", "it gives the expression a name")
    if (
        not marks_of(goal.right)
        and marks_of(goal.left)
        and (step.is_imposed or goal.right.text == "0" and step.chain.trees[0].has("deriv", "call"))
        and not step.is_continued
    ):
        return GIVEN
    # An expression that is set to a number may simply be assumed to have that value.
    may_be_assumed = (
        not marks_of(goal.right)
        and bool(marks_of(goal.left))
        and (goal.right == ZERO or not (step.before and step.before.is_identity))
    )
    return _blamed(
        step,
        inquiry,
        Licence(
            not may_be_assumed or _is_evaluation(goal.left),
            True,
            edits_left=bool(step.before and step.before.verdict in ("given", "undecided")),
        ),
    ) or _undecided(inquiry)


def odd_one_out(step: Step, scope: Scope) -> Finding | None:
    """Judge again a step whose right side the next row disowns."""
    inquiry = Inquiry(next(step.goals()), scope)
    return _blamed(step, inquiry, _ALL._replace(is_odd_one_out=True))


def _is_evaluation(left: Node) -> bool:
    return not left.names and not left.has("call")


def _first(step: Step, inquiry: Inquiry) -> Finding:
    goal, scope = inquiry.goal, inquiry.scope
    is_named = is_name(goal.left)
    is_plain = goal.left.kind in ("sym", "idx", "call")
    if is_named and (
        step.is_imposed and not step.is_displayed or is_plain and goal.left.text not in scope.seen
    ):
        return GIVEN
    found = _restated(step, inquiry)
    if found is None and not is_plain and not (step.premise and goal.sign in ORDER):
        found = inquiry.alone()
    premise = step.premise
    if (
        premise
        and premise.statement.args[0] == goal.left
        and premise.statement.text == goal.sign == "="
        and premise.joint != r"\iff"
        and not goal.alternatives
        and not goal.right.has("pm")
    ):
        # With the same left side, the two right sides make a chain.
        is_pressed = premise.is_linked or (
            premise.joint == "row"
            and not premise.may_be_system
            and (premise.is_solving or premise.is_derived or not is_plain)
        )
        found = found or inquiry.confirm(expects_identity=False)
        if found or is_pressed:
            return found or _blamed(step, inquiry, _ALL) or _undecided(inquiry)
    elif found is None and step.premise:
        found = as_consequence(
            inquiry, step.premise, step.is_quiet or step.is_imposed and not step.cue.is_solving
        )
        if found is not None and not found.confirmed and step.premise.joint != r"\iff":
            return inquiry.confirm(expects_identity=False) or found
    found = found or inquiry.confirm(expects_identity=False)
    if found is not None:
        return found
    licence = _licence(step, inquiry)
    finding = _blamed(step, inquiry, licence) if licence else None
    if finding is None and goal.claim.has("matrix") and not step.is_quiet:
        finding = misfit(inquiry, _ALL)
    if finding is not None:
        return finding
    is_new = is_named and not any(
        scope.memory.explains(mark)
        for mark in marks_of(goal.left)
        if not isinstance(mark, str) or goal.left.text in ("", mark)
    )
    is_asserted = (
        step.cue.lead == "concludes"
        or (step.premise and step.premise.is_linked)
        or (step.is_continued and not is_named)
    )
    if step.is_imposed or is_new or not is_asserted and not _is_worked_out(goal.left):
        return GIVEN
    return _undecided(inquiry)


def _is_worked_out(left: Node) -> bool:
    """Whether a left side asks for a computation, as a derivative of a formula does."""
    core = left
    while core.kind in ("mul", "neg", "div") and sum(bool(arg.names) for arg in core.args) == 1:
        core = next(arg for arg in core.args if arg.names)
    return not marks_of(left) or (core.kind in _OPERATIONS and not is_name(core))


def _asks_to_expand(left: Node) -> bool:
    if left.kind in ("pow", "fn", "div"):
        return left.args[0].kind in ("add", "mul", "div", "pow") and len(left.names) > 1
    return (
        left.kind == "mul"
        and len(left.names) > 1
        and any(factor.kind == "add" for factor in left.args)
    )


def _licence(step: Step, inquiry: Inquiry) -> Licence | None:
    """A first link may be an equation that is imposed, so more is needed to call it wrong."""
    goal, scope = inquiry.goal, inquiry.scope
    left, right = goal.left, goal.right
    is_numeric = not marks_of(left) and not marks_of(right)
    if is_numeric:
        return _ALL if size(left) > 1 else None
    if goal.left.kind in ("deriv", "at") and not goal.left.contains(right) and right.text != "0":
        body = left.args[0]
        while body.kind in ("deriv", "at"):
            body = body.args[0]
        if not is_name(body) or scope.memory.explains(body.text):
            return (
                Licence(not step.is_imposed, True) if not step.is_imposed or is_name(body) else None
            )
    is_imposed = step.is_imposed and (step.cue.is_solving or not step.is_continued or is_name(left))
    if is_imposed or (step.premise and step.premise.is_linked):
        return None
    if goal.sign in ORDER and "any sign" not in scope.hints:
        # Nobody assumes what can never hold.
        reverse = MIRRORED if step.cue.lead == "concludes" and left.has(*MOMENTS) else OPPOSITE
        is_impossible = left.kind not in ("sym", "idx", "call") and proves(
            rel(left, reverse[goal.sign], right), goal.context
        )
        return _ALL if is_impossible else None
    if is_name(left):
        if (
            not marks_of(right)
            and left.kind in MOMENTS
            and left.names <= scope.seen
            and scope.memory.explains(left)
        ):
            return None
        if left.kind in MOMENTS or left.kind == "call" and not left.names:
            is_law = step.is_displayed and step.cue.lead == "concludes" and right.has(*MOMENTS)
            return Licence(not left.names or step.is_continued or is_law, True)
        known = [a.rules[0] for a in inquiry.attempts if a.rules]
        is_recent = any(
            rule.known.section == scope.section
            and rule.known.number >= len(scope.memory.knowns) - 6
            for rule in known
        )
        is_substantial = size(right) >= _LARGE or (
            size(right) > 5
            and (
                step.is_continued
                or right.has(*_OPERATIONS)
                or (is_recent and step.is_displayed and step.cue.lead in ("", "concludes"))
            )
        )
        # A second definition that differs from the first in one spot is more likely a variant of it.
        is_variant = not step.is_stated_result and any(
            rule.known.verdicts == ["given"]
            and rule.definition.head == left
            and _outline(rule.definition.body) == _outline(right)
            for rule in known
        )
        return Licence(False, True) if is_substantial and known and not is_variant else None
    if not marks_of(right) or right.kind in ("sym", "idx"):
        is_evaluation = left.kind in ("int", "limit") and not left.has("call")
        has_values = step.cue.lead == "concludes" and any(
            not marks_of(inquiry.unfolded(a)[0])
            and all(r.known.section == scope.section for r in a.rules)
            for a in inquiry.attempts[:1]
        )
        return _ALL if is_evaluation or has_values else None
    if step.is_continued or (_is_worked_out(left) and step.is_displayed):
        return _ALL._replace(edits_left=True)
    is_rich = left.has(*_OPERATIONS, "transpose") or (
        step.cue.lead == "concludes" and _asks_to_expand(left)
    )
    if is_rich and step.is_displayed and not inquiry.plain.unmatched:
        return _ALL._replace(edits_left=True)
    return (
        Licence(False, True, True)
        if is_rich or size(goal.claim) >= 11 and left.has("add")
        else None
    )


def _outline(tree: Node) -> list[str]:
    return [node.kind for node in tree.walk() if node.kind != "neg"]


def _blamed(step: Step, inquiry: Inquiry, licence: Licence) -> Finding | None:
    goal = inquiry.goal
    if (
        step.is_quiet
        or goal.sign in (r"\equiv", r"\ne")
        or (
            goal.sign == r"\approx"
            and any(names_in(a.left | a.right) for a in inquiry.attempts[:1])
        )
    ):
        return None
    drops_constants = any(sign.text == r"\propto" for sign in step.chain.signs) or any(
        map(has_constant_term, step.chain.trees)
    )
    return blame(inquiry, licence._replace(is_loose=step.cue.is_loose or drops_constants))


def _restated(step: Step, inquiry: Inquiry) -> Finding | None:
    """A statement cannot confirm itself, though a whole chain confirms that its ends are equal."""
    goal, scope = inquiry.goal, inquiry.scope
    if goal.conclusion in scope.facts:
        return Finding("given", "it repeats an assumption")
    known = scope.memory.restated(goal.left, goal.right) if goal.conclusion.text == "=" else None
    if known is None or known in step.own:
        return None
    ends = sorted(known.sides.index(side) for side in (goal.left, goal.right))
    between = set(known.verdicts[ends[0] : ends[1]])
    if between <= {"identity"}:
        return None
    if between <= {"given"}:
        return Finding("given", f"it repeats {known.place}")
    if between & {"undecided", "wrong", "unread"}:
        return Finding("undecided", f"it repeats {known.place}, which is not confirmed")
    return Finding(
        "tested" if "tested" in between else "proved",
        f"it was shown from {known.place} on",
        tuple(known.conditions),
    )


def _undecided(inquiry: Inquiry) -> Finding:
    attempt = next(iter(inquiry.attempts), inquiry.plain)
    names = sorted(attempt.new_on_right or attempt.unmatched)[:3]
    if inquiry.obstacle:
        return Finding("undecided", inquiry.obstacle)
    if names:
        shown = ", ".join(latex(sym(name.replace("#", r"\cdot "))) for name in names)
        return Finding(
            "undecided", f"it needs a fact about {shown} that we did not find on the page"
        )
    return Finding(
        "undecided", "it does not hold in general, but may rest on a fact from elsewhere"
    )
