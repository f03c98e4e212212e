"""Try a claim on many instances, and describe one on which it fails."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice

from derive.errors import LimitError
from derive.kernel.concrete import instance as styles
from derive.kernel.concrete.evaluate import Scope, evaluate
from derive.kernel.concrete.fitting import fit, holds
from derive.kernel.concrete.instance import Arithmetic, Instance, Style
from derive.kernel.concrete.matrices import Matrix, entries
from derive.kernel.concrete.numbers import Undefined, Value, is_exact, plain, precise
from derive.kernel.setting import Setting
from derive.kernel.verdict import Counterexample
from derive.meaning.names import without_index
from derive.notation.latex import latex
from derive.notation.tree import Node, sym, symbols

VARIED = (
    styles.WHOLE, styles.POSITIVE, styles.UNIT, styles.BROKEN, styles.SPREAD, styles.WIDE,
    styles.UNIT, styles.TINY,
)  # fmt: skip
GENTLE = (styles.MILD, styles.UNIT, styles.MILD, styles.BROKEN)
GLANCING = (
    styles.NEAR_ONE,
    styles.BELOW_ONE,
    styles.NEAR_ONE,
    styles.MILD,
    styles.POSITIVE,
    styles.WHOLE,
)
SIGNED = (styles.EITHER_SIGN,)
MIXED = (styles.NEAR_ONE, styles.EITHER_SIGN, styles.BELOW_ONE)
_SIMPLE = (
    styles.SMALLEST,
    styles.SMALLEST,
    styles.SMALL,
    styles.HALVES,
    styles.SMALL,
    styles.SMALL,
)
NO_VALUE = (Undefined, OverflowError, ZeroDivisionError, ValueError)


def trials(
    setting: Setting,
    attempts: int,
    order: Sequence[Style] = VARIED,
    arithmetic: Arithmetic = "exact",
) -> Iterator[tuple[Instance, bool]]:
    """Instances that satisfy the facts and give the claim a value, each with whether it holds."""
    for seed, style in enumerate(islice(cycle(order), attempts)):
        instance = Instance(setting, style, seed, evaluate, arithmetic)
        try:
            fit(instance)
            yield instance, holds(Scope(instance, {}, None), setting.claim)
        except NO_VALUE:
            continue


def counterexample(found: Instance) -> Counterexample:
    """The failure again in small numbers, if that can be had."""
    setting = found.setting
    setting.effort, setting.evaluated, found.work = 1, 0, 0
    simple = trials(setting, 2 * len(_SIMPLE), _SIMPLE, found.arithmetic)
    try:
        instance = next((instance for instance, held in simple if not held), found)
    except LimitError:
        instance = found
    setting.evaluated = 0
    scope = Scope(instance, {}, None)
    claim = setting.claim
    sides = [show(scope.value(side)) for side in claim.args] if claim.kind == "rel" else []
    values = {}
    for symbol in symbols(claim, *setting.equations):
        name = latex(sym(without_index(symbol.text) if symbol.args else symbol.text))
        if name not in values:
            values[name.replace("|", "") + " terms" * name.startswith("|")] = _describe(
                scope, symbol
            )
    return Counterexample({name: text for name, text in values.items() if text}, tuple(sides))


def _describe(scope: Scope, symbol: Node) -> str:
    name, instance = symbol.text, scope.instance
    if name in scope.setting.random and not symbol.args and not scope.setting.independent:
        outcomes = scope.over_outcomes(lambda world: world.value(symbol))
        return ", ".join(show(value) for _, value in outcomes)
    if not symbol.args and name not in scope.setting.random:
        return show(scope.value(symbol))
    family = scope.setting.entries.get(name, name)
    cells = sorted(
        (key for key in instance.cells if key[0] == family), key=lambda k: (k[1], k[2] or ())
    )
    return ", ".join(show(instance.cells[key]) for key in cells)


def show(value: Value) -> str:
    if isinstance(value, Matrix):
        if value.shape[1] == 1:
            return f"({', '.join(map(show, entries(value)))})"
        return "[" + "; ".join(", ".join(map(show, row)) for row in value.rows) + "]"
    value = plain(value)
    if is_exact(value) and abs(value.numerator) < 10**24 and value.denominator < 10**6:
        return str(value)
    number = (
        precise.mpf(value.numerator) / value.denominator if is_exact(value) else precise.mpf(value)
    )
    return str(precise.nstr(number, 20 if is_exact(value) else 6)).removesuffix(".0")
