"""Decide what kind of step a sign makes, and judge it as that kind."""

from dataclasses import replace
from functools import cache

from derive.checker.blame import blame, misfit
from derive.checker.confirm import Inquiry
from derive.checker.goal import Finding, Licence
from derive.checker.licences import is_worked_out, licence_for
from derive.checker.marks import is_name, marks_of, names_in
from derive.checker.scope import Scope
from derive.checker.solving import against_the_system, as_consequence, at_the_optimum
from derive.checker.step import Step
from derive.kernel.setting import ORDER
from derive.notation.latex import latex
from derive.notation.tree import MOMENTS, ZERO, Node, sym

GIVEN = Finding("given", "it defines, assumes or imposes something")
_PLAIN = ("sym", "idx", "call")


def judge_step(step: Step, scope: Scope) -> Finding:
    if step.sign in (":=", "=:"):
        return GIVEN
    if step.sign in (r"\ll", r"\gg"):
        return GIVEN if step.is_first else Finding("undecided", "we do not judge orders of size")
    goals = step.goals()
    inquiry = Inquiry(next(goals), scope, cache(lambda: list(goals)))
    return _first(step, inquiry) if step.is_first else _later(step, inquiry)


def odd_one_out(step: Step, scope: Scope) -> Finding | None:
    """Judge again a step whose right side the next row disowns."""
    licence = Licence(if_closed=True, is_odd_one_out=True)
    return _blamed(step, Inquiry(next(step.goals()), scope), licence)


def _later(step: Step, inquiry: Inquiry) -> Finding:
    found = _restated(inquiry) or inquiry.confirm(expects_identity=True)
    if found is not None:
        return found
    left, right = inquiry.goal.left, inquiry.goal.right
    is_new_name = (
        is_name(right) and right.kind not in MOMENTS and right.text not in inquiry.scope.seen
    )
    if is_new_name and inquiry.plain.new_on_right and step.sign == "=":
        return Finding("given", "it gives the expression a name")
    is_set_to_number = bool(marks_of(left)) and not marks_of(right)
    is_condition = step.is_imposed or (right == ZERO and step.chain.trees[0].has("deriv", "call"))
    if is_set_to_number and is_condition and not step.is_continued:
        return GIVEN
    is_computed = step.before is not None and step.before.is_identity and right != ZERO
    is_evaluation = not left.names and not left.has("call")
    licence = Licence(
        if_closed=not is_set_to_number or is_computed or is_evaluation,
        edits_left=step.before is not None and step.before.verdict in ("given", "undecided"),
    )
    return _blamed(step, inquiry, licence) or _undecided(inquiry)


def _first(step: Step, inquiry: Inquiry) -> Finding:
    left = inquiry.goal.left
    if is_name(left) and step.is_imposed and not step.occasion.is_displayed:
        return GIVEN
    is_argued = step.premise is not None and (step.premise.is_linked or step.premise.joint == "row")
    kinds = {left.kind, inquiry.goal.right.kind}
    is_bound = step.sign in (*ORDER, r"\ne") and kinds in ({"sym", "num"}, {"call", "num"})
    if is_bound and not is_argued and step.cue.lead != "concludes":
        return GIVEN
    if step.premise is not None:
        step = replace(step, premise=at_the_optimum(step.premise, inquiry.goal))
    is_solved_for = step.premise is not None and left.text in step.premise.statement.names
    if left.kind in _PLAIN and left.text not in inquiry.scope.seen and not is_solved_for:
        return GIVEN
    found = _restated(inquiry)
    if found is None and left.kind not in _PLAIN and not (step.premise and step.sign in ORDER):
        found = inquiry.alone()
    found = found or _from_premise(step, inquiry) or inquiry.confirm(expects_identity=False)
    if found is None and (licence := licence_for(step, inquiry)):
        found = _blamed(step, inquiry, licence)
    is_solving = step.cue.is_solving or (step.premise is not None and step.premise.is_solving)
    if found is None and is_solving and step.cue.lead == "concludes" and not step.is_quiet:
        found = against_the_system(inquiry)
    if found is None and inquiry.goal.claim.has("matrix") and not step.is_quiet:
        found = misfit(inquiry, Licence(if_closed=True))
    return found or (_undecided(inquiry) if _is_asserted(step, inquiry) else GIVEN)


def _from_premise(step: Step, inquiry: Inquiry) -> Finding | None:
    premise, goal = step.premise, inquiry.goal
    if premise is None:
        return None
    is_same_left = (
        premise.statement.args[0] == goal.left and premise.statement.text == goal.sign == "="
    )
    if (
        is_same_left
        and not premise.statement.args[1].contains(goal.left)
        and premise.joint != r"\iff"
        and not (goal.alternatives or goal.right.has("pm"))
    ):
        # The two right sides make a chain.
        is_worked = premise.is_solving or premise.is_derived or goal.left.kind not in _PLAIN
        is_next_row = premise.joint == "row" and not premise.may_be_system and is_worked
        found = inquiry.confirm(expects_identity=False)
        if found is None and (premise.is_linked or is_next_row):
            return _blamed(step, inquiry, Licence(if_closed=True)) or _undecided(inquiry)
        return found
    # Rows that are laid down together seldom have just the same letters, unless they have a few.
    names = goal.claim.names
    is_rework = (
        premise.joint == "row" and names == premise.statement.names and len(names) not in (2, 3, 4)
    )
    is_quiet = step.is_quiet or (step.is_imposed and not (step.cue.is_solving or is_rework))
    found = as_consequence(inquiry, premise, is_quiet)
    if found is not None and not found.confirmed and premise.joint != r"\iff":
        return inquiry.confirm(expects_identity=False) or found
    return found


def _is_asserted(step: Step, inquiry: Inquiry) -> bool:
    """Whether an unconfirmed first link claims something, or only lays it down."""
    left, memory = inquiry.goal.left, inquiry.scope.memory
    subjects = (m for m in marks_of(left) if not isinstance(m, str) or left.text in ("", m))
    if step.is_imposed or (is_name(left) and not any(map(memory.explains, subjects))):
        return False
    return (
        step.cue.lead == "concludes"
        or (step.premise is not None and step.premise.is_linked)
        or (step.is_continued and not is_name(left))
        or is_worked_out(left)
    )


def _blamed(step: Step, inquiry: Inquiry, licence: Licence) -> Finding | None:
    is_symbolic = any(names_in(a.left | a.right) for a in inquiry.attempts[:1])
    if (
        step.is_quiet
        or step.sign in (r"\equiv", r"\ne")
        or (step.sign == r"\approx" and (is_symbolic or not _shows_digits(inquiry.goal.right)))
    ):
        return None
    licence = licence._replace(is_loose=step.is_loose, is_special_case=step.cue.gives_a_reason)
    return blame(inquiry, licence)


def _shows_digits(number: Node) -> bool:
    """A fraction or a bare power of ten does not say how close it claims to be."""
    while number.kind in ("neg", "mul"):
        number = number.args[0]
    return number.kind in ("num", "matrix")


def _restated(inquiry: Inquiry) -> Finding | None:
    """A statement cannot confirm itself, though a whole chain confirms that its ends are equal."""
    goal, scope = inquiry.goal, inquiry.scope
    if goal.conclusion in scope.facts:
        return Finding("given", "it repeats an assumption")
    known = scope.memory.restated(goal.left, goal.right) if goal.conclusion.text == "=" else None
    if known is None:
        return None
    start, end = sorted(known.sides.index(side) for side in (goal.left, goal.right))
    between = set(known.verdicts[start:end])
    if between <= {"identity"} or known in scope.withdrawn:
        return None
    if between <= {"given"}:
        return Finding("given", f"it repeats {known.place}")
    if between & {"undecided", "wrong", "unread"}:
        return Finding("undecided", f"it repeats {known.place}, which is not confirmed")
    message = f"it was shown from {known.place} on"
    return Finding("tested" if "tested" in between else "proved", message, tuple(known.conditions))


def _undecided(inquiry: Inquiry) -> Finding:
    if inquiry.obstacle:
        return Finding("undecided", inquiry.obstacle)
    attempt = next(iter(inquiry.attempts), inquiry.plain)
    names = sorted(attempt.new_on_right or attempt.unmatched)[:3]
    if not names:
        return Finding(
            "undecided", "it does not hold in general, but may rest on a fact from elsewhere"
        )
    shown = ", ".join(latex(sym(name.replace("#", r"\cdot "))) for name in names)
    return Finding("undecided", f"it needs a fact about {shown} that we did not find on the page")
