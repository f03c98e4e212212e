"""Claims with decimals, which are right if they are the value rounded to the digits shown."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice

from derive.errors import LimitError
from derive.kernel.concrete import trials
from derive.kernel.concrete.evaluate import Scope
from derive.kernel.concrete.instance import Instance
from derive.kernel.concrete.matrices import entries
from derive.kernel.concrete.numbers import Value, inexact, is_exact
from derive.kernel.data import as_decimal, as_tree
from derive.kernel.judge import is_computable
from derive.kernel.setting import Setting
from derive.kernel.verdict import Unsupported, Verdict
from derive.meaning.context import Context
from derive.meaning.shapes import ShapeError
from derive.notation.tree import ZERO, Node, add, neg, num, rel, substitute

_INSTANCES = 4
_NO_ANSWER = (ShapeError, LimitError, Unsupported, RecursionError, *trials.NO_VALUE)


def judge_rounded(claim: Node, context: Context) -> Verdict:
    """Confirmed, or `undecided`: with a note if rounded inputs would explain the gap."""
    is_approximate = claim.text == r"\approx"
    try:
        setting = Setting(rel(claim.args[0], "=", claim.args[1]), context)
        left, right = setting.claim.args
        own = _rounded_in(right, left, is_approximate) or _rounded_in(
            left, right, False, alone=True
        )
        inputs = [
            n
            for tree in (left, right)
            for n in _decimals(tree)
            if n not in own and len(n.text.replace(".", "").lstrip("0")) > 2
        ]
        instances = list(islice(_instances(setting), _INSTANCES if setting.claim.names else 1))
        if not instances or not (own or inputs):
            return Verdict("undecided")
        if all(_is_within(instance, own) for instance in instances):
            return Verdict("tested" if setting.claim.names or instances[0].rough else "proved")
        if all(_is_within(instance, [*own, *inputs]) for instance in instances):
            return Verdict(
                "undecided",
                note="it is right only if the decimals that it starts from were rounded",
            )
    except _NO_ANSWER:
        pass
    return Verdict("undecided")


def rounded_like(quantity: Node, written: Node, context: Context) -> Node | None:
    """The value of a quantity with no free symbol, to as many places as a written number has."""
    try:
        setting = Setting(rel(quantity, "=", ZERO), context)
        instance = next(_instances(setting), None)
        if instance is None or instance.cells:
            return None
        value = Scope(instance, {}, None).value(setting.claim.args[0])
    except _NO_ANSWER:
        return None
    digits = written.args[0] if written.kind == "neg" else written
    if digits.kind == "num" and "." in digits.text and len(entries(value)) == 1:
        unit = 10 ** len(digits.text.partition(".")[2])
        return as_decimal(
            Fraction(round(Fraction(value if is_exact(value) else float(value)) * unit), unit)
        )
    return (
        as_tree(value)
        if all(is_exact(e) and e.denominator < 10**6 and abs(e) < 10**24 for e in entries(value))
        else None
    )


def _instances(setting: Setting) -> Iterator[Instance]:
    found = trials.trials(
        setting, 3 * _INSTANCES, trials.GENTLE, "quadrature" if is_computable(setting) else "exact"
    )
    return (instance for instance, _ in found if not instance.is_model)


def _decimals(tree: Node) -> list[Node]:
    return [node for node in tree.walk() if node.kind == "num" and "." in node.text]


def _rounded_in(side: Node, other: Node, is_approximate: bool, alone: bool = False) -> list[Node]:
    """The numbers of a side that are results: all of a lone number, or new and long decimals."""
    core = side
    while (
        core.kind in ("neg", "mul")
        and not core.names
        and (core.kind == "neg" or core.args[-1].kind in ("pow", "div"))
    ):
        core = core.args[0]
    if core.kind == "num":
        is_scientific = core is not side and side.has("pow")
        return [core] if "." in core.text or is_approximate or is_scientific else []
    old = set(_decimals(other))
    is_table = side.kind == "matrix"
    return (
        []
        if alone
        else [
            n
            for n in dict.fromkeys(_decimals(side))
            if n not in old and (is_approximate or is_table or len(n.text.partition(".")[2]) > 1)
        ]
    )


def _half_unit(number: Node) -> Fraction:
    whole, point, decimals = number.text.partition(".")
    zeros = len(whole) - len(whole.rstrip("0")) if whole != "0" else 0
    return Fraction(1, 2 * 10 ** len(decimals)) if point else Fraction(10**zeros, 2)


def _is_within(instance: Instance, numbers: list[Node]) -> bool:
    """Whether moving each number by half a unit of its last digit can close the gap."""
    scope = Scope(instance, {}, None)
    left, right = instance.setting.claim.args
    difference = add(left, neg(right))

    def gaps(changes: dict[Node, Node]) -> list[Value]:
        return [inexact(entry) for entry in entries(scope.value(substitute(difference, changes)))]

    start = gaps({})
    slack = [0 * gap for gap in start]
    for number in dict.fromkeys(numbers):
        moved = gaps({number: num(Fraction(number.text) + _half_unit(number))})
        slack = [room + abs(new - old) for room, new, old in zip(slack, moved, start)]
    return all(abs(gap) <= room * (1 + 1e-9) for gap, room in zip(start, slack))
