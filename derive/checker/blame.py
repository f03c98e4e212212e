"""Call a failing step wrong, if it is a slip and not a step that leans on something unseen."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from derive.checker.confirm import EFFORT, Inquiry, is_provable
from derive.checker.edits import DIAGNOSES, Edit, small_edits
from derive.checker.goal import Finding, Licence, unless_granted
from derive.checker.imaginary import units_in
from derive.checker.marks import names_in
from derive.checker.memory import Attempt
from derive.checker.repairs import Mender, Repair
from derive.checker.suspect import Suspect
from derive.kernel.judge import NO_INSTANCE, judge, proves
from derive.kernel.probe import Probe
from derive.kernel.setting import MIRRORED, ORDER
from derive.kernel.verdict import Verdict
from derive.notation.latex import latex
from derive.notation.tree import ONE, ZERO, neg, power, rel, sym

OPPOSITE = {"<": r"\ge", ">": r"\le", r"\le": ">", r"\ge": "<"}
_MOST_SUSPECTS = 4
_MOST_MENDS = 60


def blame(inquiry: Inquiry, licence: Licence) -> Finding | None:
    """A finding if the step is wrong, or if we can say what it would need."""
    if inquiry.is_half_shown:
        return None
    near = [a for a in inquiry.attempts if inquiry.distance(a) <= 1.5 or not names_in(a.right)]
    suspects = (Suspect(inquiry, attempt, licence) for attempt in near[:_MOST_SUSPECTS])
    found = (_charge(suspect) for suspect in suspects if suspect.is_understood)
    finding = next(filter(None, found), None) or misfit(inquiry, licence)
    return finding and (inquiry.strained() or finding)


def _charge(suspect: Suspect) -> Finding | None:
    licence, probe = suspect.licence, suspect.probe
    if probe.obstacle:
        return None
    if not probe.is_hopeless:
        verdict = suspect.verdict
        if verdict.counterexample is None and not probe.failure:
            return _undefined(suspect) if verdict.note == NO_INSTANCE else None
        if verdict.status == "wrong" or not probe.failure:
            probe = Probe(suspect.goal.claim, suspect.context, 1, is_exact=True)
    is_closed = suspect.is_closed and not (probe.failure and probe.failure.is_model)
    if suspect.goal.sign in ORDER and not suspect.goal.premise and not _is_reversed(suspect):
        return None
    repair = Mender(suspect, probe, is_closed).repair() if probe.failure else None
    if repair is None and not (is_closed and licence.if_closed):
        return None
    verdict = suspect.verdict
    # An integral that we cannot evaluate refutes nothing, unless the mended step has a proof.
    if verdict.status != "wrong" and not (verdict.counterexample and repair and repair.is_proved):
        return None
    if complex_reading := _as_complex(suspect):
        return complex_reading
    # Nobody gives a term the wrong sign because it happens to be zero.
    excuse = None if repair and repair.kind == "sign" else _excuse(suspect, repair)
    return excuse or _wrong(suspect, verdict, repair)


def _is_reversed(suspect: Suspect) -> bool:
    """An inequality that merely fails somewhere may rest on a range that the text implies."""
    goal = suspect.goal
    if "any sign" in suspect.scope.hints and goal.claim.names and not goal.claim.has("fn", "div"):
        return True
    other_way = replace(goal, sign=(MIRRORED if goal.claim.names else OPPOSITE)[goal.sign])
    return suspect.inquiry.holds(other_way, suspect.context) is not None


def _as_complex(suspect: Suspect) -> Finding | None:
    for unit in units_in(suspect.sides):
        square = rel(power(sym(unit), 2), "=", neg(ONE))
        if is_provable(suspect.goal, suspect.context.assuming(square)):
            return unless_granted(latex(square))
    return None


def _excuse(suspect: Suspect, repair: Repair | None) -> Finding | None:
    """An assumption that would make the step true, and that the text may just not have stated."""
    inquiry, attempt = suspect.inquiry, suspect.attempt
    for assumption in inquiry.assumptions(attempt):
        if assumption.is_excluded or not inquiry.holds_under(attempt, assumption.facts):
            continue
        # Whoever relies on a term being zero does not go on writing it.
        granting = suspect.context.assuming(*assumption.facts)
        kept = (n for n in suspect.goal.right.walk() if repair and n.kind in ("cov", "expect"))
        if not any(proves(rel(moment, "=", ZERO), granting) for moment in kept):
            return unless_granted(" and ".join(map(latex, assumption.facts)))
    return None


def _wrong(suspect: Suspect, verdict: Verdict, repair: Repair | None) -> Finding:
    goal = suspect.goal
    if goal.premise:
        message = "it does not follow from the equation before"
    else:
        message = "the inequality fails" if goal.sign in ORDER else "the two sides differ"
    if used := dict.fromkeys(rule.known.place for rule in suspect.attempt.rules):
        message += f", given {' and '.join(used)}"
    if verdict.status != "wrong":
        kind = "integral" if any(node.kind == "int" for node in suspect.nodes) else "sum or average"
        message += f" (each {kind} taken over a few points)"
    example = verdict.counterexample() if verdict.counterexample else None
    if repair is None:
        return Finding("wrong", message, counterexample=example)
    fixed = repair.goal
    is_right_alone = fixed.left == goal.left and fixed.sign == goal.sign
    return Finding(
        "wrong",
        f"{message}: {DIAGNOSES[repair.kind]}",
        counterexample=example,
        suggestion=fixed.right if is_right_alone else rel(fixed.left, fixed.sign, fixed.right),
        span=repair.span,
    )


def _mended(inquiry: Inquiry, attempt: Attempt, kinds: Iterable[str]) -> Edit | None:
    """An edit that makes the step true, where there is no failing instance to try edits on."""
    goal, context = inquiry.goal, inquiry.context_of(attempt)
    edits = (e for e in small_edits(goal.right, goal.left, context, True) if e.kind in kinds)
    for edit in islice(edits, _MOST_MENDS):
        if inquiry.holds(goal.with_sides(goal.left, edit.tree), context):
            return edit
    return None


def _undefined(suspect: Suspect) -> Finding | None:
    """A right side that has no value anywhere, and that one edit makes equal to the left."""
    goal = suspect.goal
    if goal.premise or suspect.attempt.rules:
        return None
    edit = _mended(suspect.inquiry, suspect.attempt, ("function", "sign"))
    if edit is None or judge(rel(goal.right, "=", goal.right), suspect.context).confirmed:
        return None
    message = f"the right side has no value at any point tried: {DIAGNOSES[edit.kind]}"
    return Finding("wrong", message, suggestion=edit.tree, span=edit.span)


def misfit(inquiry: Inquiry, licence: Licence) -> Finding | None:
    """Shapes that cannot fit, as the page declares them or as the matrices are written."""
    claim, shapes = inquiry.goal.claim, inquiry.context_of(inquiry.plain).shapes
    is_written_so = claim.has("matrix", "transpose")
    if claim.has("call") or not (is_written_so or shapes):
        return None
    if not inquiry.probe_of(inquiry.plain).obstacle:
        return None
    verdict = inquiry.verdict_of(inquiry.plain)
    if verdict.status != "wrong" or verdict.counterexample is not None:
        return None
    message = f"the shapes do not fit: {verdict.note}"
    attempt = next(iter(inquiry.attempts), inquiry.plain)
    edit = _mended(inquiry, attempt, ("order", "transpose", "missing factor"))
    if edit is not None:
        return Finding("wrong", message, suggestion=edit.tree, span=edit.span)
    is_declared = all(map(inquiry.scope.is_declared_here, claim.names & shapes.keys()))
    fits_otherwise = any(Probe(g.claim, g.context, EFFORT).failure for g in inquiry.others())
    # With no transpose in sight, the author may be working entry by entry.
    is_certain = (
        is_written_so
        and is_declared
        and not fits_otherwise
        and (licence.if_closed or claim.has("matrix"))
    )
    return Finding("wrong", message) if is_certain else None
