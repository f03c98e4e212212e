"""A glance at a claim on one instance. It is advice on where to look, never a verdict."""

from collections.abc import Container, Iterable, Iterator
from copy import copy
from fractions import Fraction
from functools import cached_property

from derive.kernel.concrete import trials
from derive.kernel.concrete.evaluate import Place, Scope, World
from derive.kernel.concrete.fitting import holds
from derive.kernel.concrete.instance import Instance
from derive.kernel.concrete.matrices import entries
from derive.kernel.concrete.numbers import Value, compare, is_exact, plain
from derive.kernel.judge import NO_VERDICT, has_proof, is_computable, needs_proof, parts_of
from derive.kernel.setting import Setting
from derive.meaning.context import Context
from derive.notation.tree import ZERO, Node, listed, sub

_TRIES = 6
_NUDGE = Fraction(9, 8)


class Probe:
    """Floating point is many times quicker, but only exact numbers see the smallest slips."""

    def __init__(
        self, claim: Node, context: Context, effort: float, is_exact: bool = False
    ) -> None:
        self.failure: Instance | None = None
        self.obstacle = ""
        self._success: Instance | None = None
        if claim.kind == "implies":
            premise, claim = claim.args
            context = context.assuming(
                *parts_of(premise.args[0] if premise.kind == "or" else premise)
            )
        try:
            for instance, held in _trials(Setting(parts_of(claim)[0], context, effort), is_exact):
                self.failure, self._success = (None, instance) if held else (instance, None)
                if not (held and is_exact):
                    break
        except NO_VERDICT as error:
            self.obstacle = str(error) or "it passes the limit on nesting"

    @property
    def is_hopeless(self) -> bool:
        """Failing on a mere model of an integral leaves hope, if it can be evaluated."""
        if self.failure is None:
            return bool(self.obstacle)
        return not (self.failure.is_model and is_computable(self.failure.setting))

    @property
    def is_promising(self) -> bool:
        """Whether it is worth judging. The first glance was at positive numbers only."""
        if self._success is None:
            return self.failure is not None and not self.is_hopeless
        setting = self._success.setting
        try:
            if needs_proof(self._success):
                return has_proof(setting)
            others = trials.trials(setting, 0 if setting.is_smooth else 3, trials.SIGNED, "float")
            return all(held or instance.is_model for instance, held in others)
        except NO_VERDICT:
            return False

    def fails_despite(self, facts: Iterable[Node]) -> bool:
        """Whether the instance on which it failed has positive all that these facts ask to be."""
        if self.failure is None or not self.is_hopeless:
            return False
        cells = self.failure.cells
        return all(
            fact.text in (">", r"\ne")
            and fact.args[1] == ZERO
            and all(value > 0 for (name, _, _), value in cells.items() if name == fact.args[0].text)
            for fact in facts
        )

    def fits(self, claim: Node) -> bool:
        """Whether another claim about the same symbols holds where this one failed."""
        try:
            scope = self._scope()
            return all(holds(scope, scope.setting.prepared(part)) for part in parts_of(claim))
        except (*NO_VERDICT, *trials.NO_VALUE):
            return False

    def depends_on(self, side: Node, names: Container[str]) -> bool:
        """Whether a side's value there changes with some symbols."""
        try:
            scope = self._scope()
            whole = scope.setting.integers
            tree = scope.setting.prepared(listed(side)).args[0]
            before = entries(scope.value(tree))
            moved = copy(scope.instance)
            moved.memo = {}
            moved.cells = {
                cell: value * _NUDGE if cell[0] in names and cell[0] not in whole else value
                for cell, value in moved.cells.items()
            }
            return any(map(compare, before, entries(Scope(moved, {}, None).value(tree))))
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
        return self._root

    @cached_property
    def _root(self) -> Scope:
        assert self.failure is not None
        return _Remembering(self.failure, {}, None)


class _Remembering(Scope):
    """Keeps the values inside sums and expectations too, since edits share most of their parts."""

    def __init__(self, instance: Instance, bound: dict[Place, Value], world: World | None) -> None:
        super().__init__(instance, bound, world)
        self._values: dict[Node, Value] = {}
        self._inner: dict[object, Scope] = {}

    def inner(self, bound: dict[Place, Value], world: World | None) -> Scope:
        key = (*bound.items(), None if world is None else tuple(world.items()))
        if key not in self._inner:
            self._inner[key] = _Remembering(self.instance, bound, world)
        return self._inner[key]

    def value(self, node: Node) -> Value:
        found = self._values.get(node)
        if found is None:
            found = self._values[node] = super().value(node)
        return found


def _trials(setting: Setting, is_exact: bool) -> Iterator[tuple[Instance, bool]]:
    if not is_exact:
        return trials.trials(setting, _TRIES, trials.GLANCING, "float")
    if is_computable(setting):
        return trials.trials(setting, 4 * _TRIES, trials.GENTLE, "quadrature")
    return trials.trials(setting, 4 * _TRIES)
