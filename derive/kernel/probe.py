"""A glance at a claim on one instance. It is advice on where to look, never a verdict."""

from fractions import Fraction

from derive.kernel.concrete import trials
from derive.kernel.concrete.evaluate import Scope
from derive.kernel.concrete.fitting import holds
from derive.kernel.concrete.instance import Arithmetic, Instance
from derive.kernel.concrete.matrices import entries
from derive.kernel.concrete.numbers import is_exact, plain
from derive.kernel.judge import NO_VERDICT, is_computable, parts_of
from derive.kernel.setting import Setting
from derive.meaning.context import Context
from derive.notation.tree import Node, sub

_TRIES = 6


class Probe:
    """Floating point is many times quicker, but only exact numbers see the smallest slips."""

    def __init__(
        self, claim: Node, context: Context, effort: float, is_exact: bool = False
    ) -> None:
        self.failure: Instance | None = None
        self.obstacle = ""
        if claim.kind == "implies":
            premise, claim = claim.args
            context = context.assuming(
                *parts_of(premise.args[0] if premise.kind == "or" else premise)
            )
        try:
            setting = Setting(parts_of(claim)[0], context, effort)
            self.failure = _failure(setting, is_exact)
        except NO_VERDICT as error:
            self.obstacle = str(error) or "it passes the limit on nesting"

    @property
    def is_hopeless(self) -> bool:
        """Failing on a mere model of an integral leaves hope, if it can be evaluated."""
        if self.failure is None:
            return bool(self.obstacle)
        return not (self.failure.is_model and is_computable(self.failure.setting))

    def fits(self, claim: Node) -> bool:
        """Whether another claim about the same symbols holds where this one failed."""
        try:
            scope = self._scope()
            return all(holds(scope, scope.setting.prepared(part)) for part in parts_of(claim))
        except (*NO_VERDICT, *trials.NO_VALUE):
            return False

    def gap(self, relation: Node) -> Fraction | None:
        """Left minus right there, with the entries of a matrix mixed into one number."""
        try:
            scope = self._scope()
            difference = entries(scope.value(sub(*scope.setting.prepared(relation).args)))
            total = sum((k + 1) * plain(entry) for k, entry in enumerate(difference))
            return Fraction(total if is_exact(total) else float(total))
        except (*NO_VERDICT, *trials.NO_VALUE):
            return None

    def _scope(self) -> Scope:
        assert self.failure is not None
        self.failure.work = self.failure.setting.evaluated = 0
        return Scope(self.failure, {}, None)


def _failure(setting: Setting, is_exact: bool) -> Instance | None:
    arithmetic: Arithmetic = (
        "float" if not is_exact else "quadrature" if is_computable(setting) else "exact"
    )
    styles = {"quadrature": trials.GENTLE, "exact": trials.VARIED, "float": trials.GLANCING}
    for instance, held in trials.trials(
        setting, 4 * _TRIES if is_exact else _TRIES, styles[arithmetic], arithmetic
    ):
        if not held or not is_exact:
            return None if held else instance
    return None
