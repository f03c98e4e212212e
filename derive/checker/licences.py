"""The first sign of a statement may impose an equation, so more is needed to call it wrong."""

from derive.checker import phrases
from derive.checker.blame import OPPOSITE
from derive.checker.confirm import Inquiry
from derive.checker.goal import Licence
from derive.checker.marks import is_name, marks_of
from derive.checker.step import Step
from derive.kernel.judge import proves
from derive.kernel.setting import MIRRORED, ORDER
from derive.notation.tree import MOMENTS, ZERO, Node, rel, size

_OPERATIONS = frozenset({"deriv", "sum", "prod", "int", "limit", "at", "trace", "det", *MOMENTS})
# Sizes of trees. A short formula is one edit away from too many others.
_SHORT, _MEDIUM, _LONG = 5, 11, 15
_RECENT = 6
_JOINTS = ("add", "mul", "div")


def licence_for(step: Step, inquiry: Inquiry) -> Licence | None:
    goal = inquiry.goal
    left, right = goal.left, goal.right
    if not marks_of(left) and not marks_of(right):
        return Licence(if_closed=True) if size(left) > 1 else None
    if (
        left.kind in ("deriv", "at")
        and not (right.names and left.contains(right))
        and right != ZERO
    ):
        body = left
        while body.kind in ("deriv", "at"):
            body = body.args[0]
        if is_name(body) and inquiry.scope.memory.explains(body.text):
            return Licence(if_closed=not step.is_imposed)
        if not is_name(body):
            return None if step.is_imposed else Licence(if_closed=True)
    # A chain that goes on is a computation, even after "suppose".
    is_computed = step.is_continued and not is_name(left) and not step.cue.is_solving
    if (step.is_imposed and not is_computed) or (step.premise and step.premise.is_linked):
        return None
    if goal.sign in ORDER and "any sign" not in inquiry.scope.hints:
        return _for_inequality(step, inquiry)
    if left.args and right.has("matrix") and not marks_of(right) and _has_value(inquiry):
        return Licence(if_closed=True)
    if is_name(left):
        return _for_name(step, inquiry)
    if not marks_of(right) or right.kind in ("sym", "idx"):
        return _for_value(step, inquiry)
    return _for_identity(step, inquiry)


def is_worked_out(left: Node) -> bool:
    """Whether a left side asks for a computation, as a derivative of a formula does."""
    core = left
    while core.kind in ("mul", "neg", "div") and sum(bool(arg.names) for arg in core.args) == 1:
        core = next(arg for arg in core.args if arg.names)
    return not marks_of(left) or (core.kind in _OPERATIONS and not is_name(core))


def _for_inequality(step: Step, inquiry: Inquiry) -> Licence | None:
    """Nobody assumes what can never hold."""
    goal = inquiry.goal
    if goal.left.kind in ("sym", "idx", "call"):
        return None
    reverse = MIRRORED if step.cue.lead == "concludes" and goal.left.has(*MOMENTS) else OPPOSITE
    is_impossible = proves(rel(goal.left, reverse[goal.sign], goal.right), goal.context)
    return Licence(if_closed=True) if is_impossible else None


def _for_name(step: Step, inquiry: Inquiry) -> Licence | None:
    left, right, scope = inquiry.goal.left, inquiry.goal.right, inquiry.scope
    is_displayed, lead = step.occasion.is_displayed, step.cue.lead
    if left.kind in MOMENTS:
        if not marks_of(right) and scope.memory.explains(left):
            return None
        is_law = is_displayed and lead == "concludes" and right.has(*MOMENTS)
        return Licence(if_closed=step.is_continued or is_law)
    if left.kind == "call" and not left.names:
        return Licence(if_closed=True)
    # A name is often given one number after another, or a new formula when something changes.
    values = [*scope.memory.formulas_for(left.text)[-1:], right]
    if not any(map(marks_of, values)) or phrases.CHANGES.search(step.cue.sentence):
        return None
    rules = [attempt.rules[0] for attempt in inquiry.attempts if attempt.rules]
    newest = max((r.known.number for r in rules if r.known.section == scope.section), default=-1)
    is_recent = newest >= max(len(scope.memory.knowns) - _RECENT, 0)
    is_derived = is_recent and is_displayed and lead in ("", "concludes")
    is_computed = step.is_continued or right.has(*_OPERATIONS) or is_derived
    # A second definition that differs from the first in one spot is more likely a variant of it.
    is_variant = not step.occasion.is_stated_result and any(
        known.verdicts == ["given"] and head == left and _outline(body) == _outline(right)
        for (head, body, _), known, _ in rules
    )
    is_substantial = size(right) > (_SHORT if is_computed else _LONG - 1)
    return Licence(if_closed=False) if rules and is_substantial and not is_variant else None


def _for_value(step: Step, inquiry: Inquiry) -> Licence | None:
    """An expression set equal to a number is a claim only if we can work the expression out."""
    left = inquiry.goal.left
    has_values = step.cue.lead == "concludes" and _has_value(inquiry)
    is_evaluation = left.kind in ("int", "limit") and not left.has("call")
    return Licence(if_closed=True) if has_values or is_evaluation else None


def _has_value(inquiry: Inquiry) -> bool:
    """Whether this section gives a number to every symbol on the left."""
    return any(
        not marks_of(inquiry.unfolded(attempt)[0])
        and all(rule.known.section == inquiry.scope.section for rule in attempt.rules)
        for attempt in inquiry.attempts[:1]
    )


def _for_identity(step: Step, inquiry: Inquiry) -> Licence | None:
    goal, is_displayed = inquiry.goal, step.occasion.is_displayed
    is_expansion = step.cue.lead == "concludes" and _asks_to_expand(goal.left)
    is_rich = is_expansion or goal.left.has(*_OPERATIONS, "transpose")
    is_law = is_worked_out(goal.left) or (is_rich and not inquiry.plain.unmatched)
    if step.is_continued or (is_displayed and is_law) or _distributes(goal.left, goal.right):
        return Licence(if_closed=True, edits_left=True)
    is_long = size(goal.claim) >= _MEDIUM and goal.left.has("add")
    return Licence(if_closed=False, edits_left=True) if is_rich or is_long else None


def _asks_to_expand(left: Node) -> bool:
    if len(left.names) < 2:
        return False
    if left.kind in ("pow", "fn", "div"):
        return left.args[0].kind in ("add", "mul", "div", "pow")
    return left.kind == "mul" and any(factor.kind == "add" for factor in left.args)


def _distributes(left: Node, right: Node) -> bool:
    """Whether a function of a sum or a product is set equal to that function of each part."""
    position = 1 if left.kind == "div" else 0
    if left.kind not in ("pow", "fn", "div") or right.kind not in _JOINTS:
        return False
    inner = left.args[position]
    parts = _unsigned(inner) if inner.kind in _JOINTS and len(inner.names) > 1 else []
    before, after = left.args[:position], left.args[position + 1 :]
    return [left.with_args((*before, part, *after)) for part in parts] == _unsigned(right)


def _unsigned(node: Node) -> list[Node]:
    return [part.args[0] if part.kind == "neg" else part for part in node.args]


def _outline(tree: Node) -> list[str]:
    return [node.kind for node in tree.walk() if node.kind != "neg"]
