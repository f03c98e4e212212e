"""Rows that solve an equation: each must follow from the one before."""

from dataclasses import dataclass, field, replace

from derive.checker.assumptions import are_positive, is_plain_algebra
from derive.checker.blame import blame
from derive.checker.confirm import EFFORT, Inquiry
from derive.checker.goal import Finding, Goal, Licence, both_signs, unless_granted
from derive.checker.marks import marks_of, names_in
from derive.checker.memory import Known
from derive.kernel.judge import judge
from derive.kernel.setting import ORDER
from derive.meaning.names import stem_of, undecorated
from derive.notation.latex import latex
from derive.notation.tree import MOMENTS, ZERO, Node, joined, rel, size, substitute, sym, symbols

_LARGE = 14
_SYSTEM = 6


@dataclass(frozen=True)
class Premise:
    """The equation before a row, and how firmly the page says that the row follows from it."""

    statement: Node
    # The earlier rows of this argument, which say nothing that the premise does not.
    run: list[Known] = field(default_factory=list)
    is_derived: bool = False
    joint: str = ""  # A connective, `row`, or `prose`.
    is_solving: bool = False
    is_concluded: bool = False  # The row comes next, after a word such as "so".
    may_be_system: bool = False
    may_have_more_roots: bool = False

    @property
    def is_linked(self) -> bool:
        return self.joint.startswith("\\")


def at_the_optimum(premise: Premise, goal: Goal) -> Premise:
    """A solution is often marked with a hat, a star or a label that its equation did not have."""
    written, names = goal.claim.names, premise.statement.names
    marked = {
        Node(symbol.kind, symbol.args, undecorated(symbol.text)): symbol
        for symbol in symbols(goal.claim)
        if symbol.text not in names
        and undecorated(symbol.text) in names - written
        and not symbol.text.startswith(r"\bar")
    }
    for symbol in symbols(goal.left)[:1]:
        stem = stem_of(symbol.text)
        if symbol.kind == "sym" and symbol.text not in names and stem in names - written:
            marked[sym(stem)] = symbol
    return replace(premise, statement=substitute(premise.statement, marked)) if marked else premise


def against_the_system(inquiry: Inquiry) -> Finding | None:
    """A value for an unknown to which the equations just before give another."""
    goal, scope = inquiry.goal, inquiry.scope
    if goal.left.kind != "sym" or marks_of(goal.right) or goal.conclusion.text != "=":
        return None
    recent = [known for known in scope.memory.knowns[-_SYSTEM:] if known.section == scope.section]
    system = [
        known for known in recent if known.verdicts == ["given"] and known.sides[0] != goal.left
    ]
    context = goal.context.assuming(*(known.equation for known in system))
    if (
        len(system) < 2
        or judge(rel(goal.left, r"\ne", goal.right), context, EFFORT).status != "proved"
    ):
        return None
    verdict = judge(goal.claim, context, EFFORT)
    if verdict.status != "wrong" or verdict.counterexample is None or "." in goal.right.text:
        return None
    message = f"it contradicts {' and '.join(dict.fromkeys(known.place for known in system))}"
    return Finding("wrong", message, counterexample=verdict.counterexample())


def as_consequence(alone: Inquiry, premise: Premise, is_quiet: bool) -> Finding | None:
    statement = premise.statement
    statement = joined("or", both_signs(statement)) if statement.kind == "rel" else statement
    goal = replace(alone.goal, premise=statement)
    if goal.is_up_to_a_constant or goal.sign == r"\sim" or not names_in(marks_of(statement)):
        return None
    # A step with a letter on both sides is about all its values, not the one last mentioned.
    subject, value = statement.args[0], statement.args[-1]
    if (
        subject.text in goal.left.names & goal.right.names
        and not marks_of(value)
        and not premise.is_linked
    ):
        return None
    inquiry = Inquiry(
        goal,
        alone.scope,
        lambda: [replace(g, premise=statement) for g in alone.others()],
        [*alone.without, *premise.run],
    )
    is_argued = premise.is_linked or premise.is_solving or premise.joint == "row"
    if goal.conclusion == statement or (inquiry.plain.new_on_right and not is_argued):
        return None
    inquiry.attempts = [
        a
        for a in inquiry.attempts
        if len(a.new_on_right) <= premise.is_linked or a is inquiry.plain
    ][:3]
    if not inquiry.attempts:
        return None
    is_near = is_argued and not inquiry.plain.new_on_right
    found = inquiry.confirm_directly(expects_identity=is_near)
    licence = None if is_quiet else _licence(inquiry, premise)
    # Most equations that merely come after another have nothing to do with it.
    if found is None and (is_argued or licence or not inquiry.plain.unmatched):
        found = inquiry.confirm(expects_identity=False) or _away_from_zero(inquiry)
    if found is not None:
        return (
            _converse(inquiry, found, is_quiet)
            if premise.joint == r"\iff" and found.confirmed
            else found
        )
    if is_quiet:
        return None
    if (is_near or (licence and licence.if_closed)) and (partial := _some_roots(inquiry, premise)):
        return partial
    return blame(inquiry, licence) if licence else None


def _licence(inquiry: Inquiry, premise: Premise) -> Licence | None:
    """Two rows may also be a system of equations, or a list of values."""
    goal, plain, before = inquiry.goal, inquiry.plain, premise.statement
    is_long, is_number = size(goal.conclusion) >= _LARGE, not marks_of(goal.right)
    is_total = is_number and goal.left.kind in ("sum", *MOMENTS) and goal.right != ZERO
    is_another_moment = goal.left.kind in MOMENTS and not before.contains(goal.left)
    if premise.joint == "list" or is_total or (is_another_moment and not premise.is_linked):
        return None
    if premise.joint == "prose":
        if before.args[0] == goal.left and not marks_of(before.args[-1]):
            return None
        if not premise.is_solving:
            is_unsolved = before.args[0].kind != "sym" or before.args[-1].contains(before.args[0])
            is_unknown = goal.left.kind == "sym" or goal.left == before.args[0]
            is_answer = is_unknown and is_unsolved and size(goal.right) > 4
            is_plain = not (plain.unmatched or goal.claim.has("matrix", "call", *MOMENTS))
            if is_unknown and is_unsolved and premise.is_concluded and is_plain:
                return Licence(if_closed=before.args[-1] == ZERO or is_number)
            return (
                Licence(if_closed=False) if (is_long or is_answer) and not plain.unmatched else None
            )
    is_argued = premise.is_linked or premise.is_derived
    unknowns = len(names_in(plain.left))
    if premise.may_be_system and not is_argued:
        return None
    if is_number and unknowns > 1 and not plain.new_on_right and (plain.unmatched or not is_argued):
        return None
    is_solved = bool({goal.left.kind, goal.right.kind} & {"sym", "idx"})
    if unknowns == 1 and (is_argued or premise.is_solving or before.args[0].kind != "sym"):
        return Licence(if_closed=True, edits_left=True)
    if is_argued or premise.is_solving:
        # Words may bring in another equation, or put in a value.
        is_next = premise.joint != "prose" and (is_argued or not plain.unmatched)
        return Licence(if_closed=is_next or is_solved, edits_left=True)
    is_close = is_long or (is_solved and not plain.unmatched)
    return Licence(if_closed=False, edits_left=True) if is_close else None


def _away_from_zero(inquiry: Inquiry) -> Finding | None:
    """Dividing by a factor, or taking a positive root, is fair where parameters are at large."""
    goal, attempt = inquiry.goal, inquiry.attempts[0]
    assert goal.premise is not None
    if attempt.new_on_right:
        return None
    context = inquiry.context_of(attempt)
    names = [
        s
        for s in symbols(goal.premise)
        if s.text not in context.shapes and s.text in names_in(attempt.left)
    ]
    divided = [s for s in names if s.text not in attempt.right] or [
        s for s in names if s != goal.left
    ]
    hints, are_several = inquiry.scope.hints, len(names) > 1
    is_any_number = "any sign" in hints
    is_usual = are_several and not is_any_number
    # Multiplying an inequality, or taking a root, is just where a sign gets forgotten.
    is_delicate = goal.sign in ORDER or is_plain_algebra(names)
    choices = [([rel(s, r"\ne", ZERO) for s in divided], not is_any_number)] * are_several
    if is_usual or hints & {"positive", "measured"}:
        is_granted = are_positive(names, hints) or (is_usual and not is_delicate)
        choices.append(([rel(s, ">", ZERO) for s in names], is_granted))
    for facts, is_granted in choices:
        if facts and (verdict := inquiry.holds_under(attempt, facts)):
            if is_granted:
                return inquiry.found(verdict, attempt, facts=facts)
            return unless_granted(" and ".join(map(latex, facts)))
    return None


def _backwards(inquiry: Inquiry) -> Node:
    assert inquiry.goal.premise is not None
    return Node("implies", (inquiry.goal.conclusion, inquiry.goal.premise))


def _has_one_unknown(inquiry: Inquiry) -> bool:
    names = names_in(inquiry.plain.left | inquiry.plain.right)
    is_signed = inquiry.scope.hints & {"positive", "measured"}
    return len(names) == 1 and "(" not in min(names) and not is_signed


def _converse(inquiry: Inquiry, forwards: Finding, is_quiet: bool) -> Finding:
    definitions = tuple(d for attempt in inquiry.attempts[:1] for d in attempt.definitions)
    context = inquiry.context_of(
        inquiry.attempts[0] if definitions and forwards.conditions else inquiry.plain
    )
    verdict = judge(
        _backwards(inquiry),
        context.assuming(*(c for c in forwards.conditions if c.text != "=")),
        4 * EFFORT,
    )
    if verdict.confirmed:
        return forwards
    if (
        verdict.status == "wrong"
        and verdict.counterexample
        and _has_one_unknown(inquiry)
        and not is_quiet
    ):
        message = (
            "it is not equivalent to the equation before: it has a solution that that one lacks"
        )
        return Finding("wrong", message, counterexample=verdict.counterexample())
    return Finding(
        "undecided", "it follows from the equation before, but we could not show the converse"
    )


def _is_the_positive_root(inquiry: Inquiry) -> bool:
    """A radius r or an output Q is taken to be positive without a word, as an x is not."""
    names = symbols(inquiry.goal.conclusion)
    facts = [rel(name, ">", ZERO) for name in names]
    return not is_plain_algebra(names) and inquiry.holds_under(inquiry.plain, facts) is not None


def _some_roots(inquiry: Inquiry, premise: Premise) -> Finding | None:
    """A row that solves the one before, but is not its only solution."""
    if (
        inquiry.goal.sign != "="
        or not judge(_backwards(inquiry), inquiry.context_of(inquiry.plain), EFFORT).confirmed
    ):
        return None
    verdict = inquiry.verdict_of(inquiry.plain)
    is_whole_answer = (premise.is_solving or premise.is_linked) and not premise.may_have_more_roots
    if (
        verdict.status == "wrong"
        and verdict.counterexample
        and _has_one_unknown(inquiry)
        and is_whole_answer
        and not _is_the_positive_root(inquiry)
    ):
        message = "it loses a solution of the equation before"
        return Finding("wrong", message, counterexample=verdict.counterexample())
    return Finding("undecided", "it solves the equation before, but may not be its only solution")
