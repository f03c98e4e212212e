"""Judge a claim in two independent ways.

`proved` needs a proof by normal form and no objection from evaluation. `wrong` needs an instance
that satisfies the context, or shapes that cannot fit. If the two ways disagree, that is our bug,
and the claim is `undecided`.
"""

from contextlib import closing
from dataclasses import replace
from itertools import islice

from derive.errors import LimitError
from derive.kernel.concrete import trials
from derive.kernel.concrete.instance import Instance
from derive.kernel.normal.prover import Prover
from derive.kernel.normal.signs import ALLOWED, NIL
from derive.kernel.setting import Setting
from derive.kernel.verdict import Unsupported, Verdict, weakest
from derive.meaning.context import Context
from derive.meaning.shapes import ShapeError
from derive.notation.tree import INFINITY, Node, links, listed

# How many instances must agree: beside a proof, without one, and where signs or pieces matter.
_BESIDE_PROOF = 2
_SMOOTH = 12
_PIECEWISE = 64
_ROUGH = 4
_NEAR = 1000
_DISAGREEMENT = Verdict("undecided", note="our two checks disagree; please report this formula")
_SPECIAL = "it held on every instance tried, but those are special"
NO_INSTANCE = "we found no instance on which it is defined and the facts hold"
NO_VERDICT = (ShapeError, LimitError, Unsupported, RecursionError)


def judge(claim: Node, context: Context, effort: float = 1) -> Verdict:
    """A claim is a relation, a chain, an `and` or an `or` of them, or one that `implies` another.

    `effort` is the share of the limits on work that may be used.
    """
    if claim.kind == "implies":
        premise, conclusion = claim.args
        cases = premise.args if premise.kind == "or" else (premise,)
        return weakest(
            judge(conclusion, context.assuming(*parts_of(case)), effort) for case in cases
        )
    parts = parts_of(claim)
    if len(parts) > 1:
        return weakest(judge(part, context, effort) for part in parts)
    try:
        return _judge(Setting(claim, context, effort))
    except ShapeError as error:
        return Verdict("wrong" if error.certain else "undecided", note=str(error))
    except LimitError as error:
        return Verdict("undecided", note=str(error))
    except RecursionError:
        return Verdict("undecided", note="its rewriting passes the limit on nesting")
    except Unsupported as error:
        return Verdict("undecided", note=f"we have no rule for {error}")


def proves(claim: Node, context: Context, within_domain: bool = True, effort: float = 1) -> bool:
    """Whether the normal form alone shows a relation: quick advice, never a verdict."""
    try:
        return has_proof(Setting(claim, context, effort), within_domain)
    except NO_VERDICT:
        return False


def has_proof(setting: Setting, within_domain: bool = True) -> bool:
    with closing(Prover(setting, within_domain)) as prover:
        return prover.proves(setting.claim)


def known_sign(quantity: Node, context: Context) -> str:
    """The strongest relation to zero that the normal form shows, if any: quick advice too."""
    try:
        setting = Setting(listed(quantity), context)
        possible = Prover(setting).sign(setting.claim.args[0])
    except NO_VERDICT:
        return ""
    return next(
        (sign for sign, allowed in {"=": NIL, **ALLOWED}.items() if possible == allowed), ""
    )


def parts_of(statement: Node) -> list[Node]:
    if statement.kind == "and":
        return [part for arg in statement.args for part in parts_of(arg)]
    return links(statement) if statement.kind == "rel" else [statement]


def _judge(setting: Setting) -> Verdict:
    try:
        is_proved, obstacle = has_proof(setting), None
    except (Unsupported, LimitError, RecursionError) as error:
        is_proved, obstacle = False, error.with_traceback(None)
    if is_proved and setting.equations and _holds_in_floating_point(setting):
        return Verdict("proved", _conditions(setting))
    first = _first_instances(setting)
    failure = next((instance for instance, held in first if not held), None)
    if failure is not None and not failure.is_model:
        return _DISAGREEMENT if is_proved else _refuted(failure)
    if is_proved and first and failure is None:
        return Verdict("proved", _conditions(setting))
    # A sum over a few points may agree with a wrong value by chance.
    if failure is not None or is_computable(setting):
        return _by_quadrature(setting, is_proved, failure)
    if not first:
        if isinstance(obstacle, LimitError):
            raise obstacle
        return Verdict("undecided", note=NO_INSTANCE)
    if needs_proof(first[0][0]):
        verdict = _by_testing(setting, _ROUGH)
        return verdict if not verdict.confirmed else Verdict("undecided", note=_SPECIAL)
    return _by_testing(setting, _instances_needed(setting))


def needs_proof(instance: Instance) -> bool:
    """Our independent variables, integrals and unknown functions all meet extra inequalities."""
    setting = instance.setting
    is_modelled = instance.is_model or "call" in setting.kinds
    # An unknown function has too few numbers to fit, and may meet an equation only by vanishing.
    calls = (n for equation in setting.equations for n in equation.walk() if n.kind == "call")
    is_cramped = any(call.args and not call.text.startswith("[#]") for call in calls)
    return bool(setting.independent) or is_cramped or (is_modelled and setting.claim.text != "=")


def _holds_in_floating_point(setting: Setting) -> bool:
    """Fitting equations to 50 digits is slow, and is needed only to show a counterexample."""
    found = list(islice(trials.trials(setting, 6, trials.MIXED, "float"), _BESIDE_PROOF))
    # Far enough out, rounding makes x / (x + 1) equal to 1.
    return len(found) == _BESIDE_PROOF and all(
        held and all(abs(value) < _NEAR for value in instance.cells.values())
        for instance, held in found
    )


def _first_instances(setting: Setting) -> list[tuple[Instance, bool]]:
    found = []
    for instance, held in islice(
        trials.trials(setting, 12 if setting.equations else 24),
        1 if setting.is_smooth else _BESIDE_PROOF,
    ):
        found.append((instance, held))
        if not held or not instance.cells:
            break
    return found


def _instances_needed(setting: Setting) -> int:
    is_equality = setting.claim.text == "=" or setting.claim.kind == "or"
    has_pieces = not is_equality or setting.has_pieces or setting.inequalities
    return (
        _PIECEWISE if has_pieces and not setting.equations and not setting.has_matrices else _SMOOTH
    )


def _by_testing(setting: Setting, needed: int) -> Verdict:
    for count, (instance, held) in enumerate(trials.trials(setting, 4 * needed), 1):
        if not held:
            return (
                _by_quadrature(setting, False, instance)
                if instance.is_model
                else _refuted(instance)
            )
        if count == needed or not instance.cells:
            break
    else:
        return Verdict("undecided", note="too few instances satisfy its conditions")
    return Verdict("tested", _conditions(setting))


def is_computable(setting: Setting, may_nest: bool = False) -> bool:
    """Whether there are integrals or series, all of known functions between known limits."""
    binders = [
        node
        for tree in (setting.claim, *setting.equations)
        for node in tree.walk()
        if node.kind in ("int", "mean")
        or (
            node.kind in ("sum", "prod")
            and (node.args[1].kind != "list" or node.args[1].contains(INFINITY))
        )
    ]
    return bool(binders) and all(
        node.kind in ("int", "sum")
        and len(node.args[1].args) == 2
        and node.args[1].kind == "list"
        and not node.args[2].has("call", "expect", "transpose")
        and (may_nest or not node.args[2].has("int"))
        for node in binders
    )


def _by_quadrature(setting: Setting, is_proved: bool, failure: Instance | None) -> Verdict:
    # Double integrals are slow, so they only cross-check a proof.
    attempts = 2 * _ROUGH if is_computable(setting, may_nest=is_proved) else 0
    found = trials.trials(setting, attempts, trials.GENTLE, "quadrature")
    for count, (instance, held) in enumerate(found, 1):
        if not held:
            return _DISAGREEMENT if is_proved else _refuted(instance)
        if is_proved or count == _ROUGH or not instance.cells:
            return Verdict("proved" if is_proved else "tested", _conditions(setting))
    note = "it does not follow from linearity alone, and we cannot evaluate its integrals"
    return (
        replace(_refuted(failure), status="undecided", note=note)
        if failure
        else Verdict("undecided", note=note)
    )


def _refuted(instance: Instance) -> Verdict:
    return Verdict("wrong", counterexample=lambda: trials.counterexample(instance))


def _conditions(setting: Setting) -> tuple[Node, ...]:
    """Every divisor, logarithm, root and inverse that the facts do not already allow."""
    if not setting.domain:
        return ()
    prover = Prover(setting, within_domain=False)

    def is_known(condition: Node) -> bool:
        try:
            return prover.is_evident(condition)
        except (Unsupported, LimitError):
            return False

    with closing(prover):
        return tuple(condition for condition in setting.domain if not is_known(condition))
