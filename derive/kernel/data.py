"""Evaluate and judge on the user's data."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from derive.kernel.concrete.columns import Column
from derive.kernel.concrete.evaluate import Place, Scope, evaluate
from derive.kernel.concrete.fitting import holds
from derive.kernel.concrete.instance import WHOLE, Data, Instance, Missing
from derive.kernel.concrete.matrices import Matrix, entries
from derive.kernel.concrete.numbers import Value, inexact, is_exact, precise
from derive.kernel.concrete.trials import NO_VALUE
from derive.kernel.judge import judge
from derive.kernel.setting import ORDER, Setting
from derive.kernel.verdict import Verdict, weakest
from derive.meaning.context import Context
from derive.meaning.definitions import expand
from derive.notation.tree import BINDERS, MOMENTS, Node, links, listed, matrix, mul, neg, num, power

DIGITS = 6


class Calculator:
    """Remembers each sum that it has added up, since the data may be long."""

    def __init__(self, data: Data) -> None:
        self.data = data
        self._memo: dict[object, Value] = {}

    def given(self, values: Mapping[str, Value]) -> "Calculator":
        """With other values too, for example those of the unknowns."""
        return Calculator(replace(self.data, values={**self.data.values, **values}))

    def learn(self, name: str, value: Value) -> None:
        """Give a value to a symbol that had none, which leaves all that we remember true."""
        self.data = replace(self.data, values={**self.data.values, name: value})

    def _instance(self, tree: Node, context: Context) -> Instance:
        instance = Instance(Setting(tree, self._sized(context)), WHOLE, 0, evaluate, data=self.data)
        instance.memo = self._memo
        return instance

    def _sized(self, context: Context) -> Context:
        """The context with no facts, and with the sizes that the data give."""
        named = {size for shape in context.shapes.values() for size in shape}
        sizes = {size: str(self.data.values[size]) for size in named if size in self.data.values}
        return replace(context, facts=(), sizes=sizes)

    def value(self, tree: Node, context: Context) -> Value | None:
        """None if the data do not settle it, or if it is undefined on them."""
        instance = self._instance(listed(tree), context)
        try:
            return evaluate(instance, instance.setting.claim.args[0])
        except (Missing, *NO_VALUE):
            return None

    def function(
        self, tree: Node, variables: list[Node], context: Context
    ) -> Callable[..., float | None]:
        """The tree as a quick floating-point function of some symbols, for drawing."""
        instance = self._instance(listed(tree), context)
        instance.rough, body = True, instance.setting.claim.args[0]

        def evaluated(*values: float) -> float | None:
            instance.memo = {}
            bound: dict[Place, Value] = {
                (v.text, ()): x for v, x in zip(variables, values, strict=True)
            }
            try:
                return float(Scope(instance, bound, None).value(body))
            except (Missing, *NO_VALUE):
                return None

        return evaluated

    def holds(self, statement: Node, context: Context) -> bool | None:
        return self.holds_throughout(statement, context, None)

    def holds_throughout(self, statement: Node, context: Context, index: str | None) -> bool | None:
        """For every value of an index, and every outcome. None if the data do not settle it."""
        instance = self._instance(statement, context)
        root, claim = Scope(instance, {}, None), instance.setting.claim
        try:
            scopes = [root]
            if index is not None:
                low, high = (root.value(end) for end in context.ranges[index].args)
                scopes = [root.binding({(index, ()): k}) for k in self._telling(claim, low, high)]
            elif claim.names & context.random and not claim.has(*MOMENTS):
                scopes = [Scope(instance, {}, {0: k}) for k in range(self.data.outcomes)]
            return all(holds(scope, claim) for scope in scopes)
        except Missing:
            return None
        except NO_VALUE:
            return False

    def _telling(self, claim: Node, low: int, high: int) -> Iterable[int]:
        """Indices that settle a claim: for a bound on one family, those of its extremes."""
        member = next((side for side in claim.args if side.kind == "idx"), None)
        values = self.data.values.get(member.text) if member else None
        if (
            member is None
            or not isinstance(values, Column)
            or claim.text not in ORDER
            or len(claim.names) > 2
        ):
            return range(low, high + 1)
        first = self.data.first_index[member.text]
        return [first + values.values.index(extreme(values.values)) for extreme in (min, max)]

    def written(self, value: Value) -> Node:
        """In decimals if the data were, and otherwise in fractions."""
        return as_decimal(value) if self._has_decimals else as_tree(value)

    @cached_property
    def _has_decimals(self) -> bool:
        scales = (
            v.scale if isinstance(v, Column) else e.denominator
            for v in self.data.values.values()
            if not isinstance(v, list)
            for e in entries(v)
            if isinstance(e, Column) or is_exact(e)
        )
        return any(scale % 5 == 0 for scale in scales)

    def folded(self, tree: Node, context: Context) -> Node:
        """The tree with its symbols, sums and moments replaced by their exact values."""

        def fold(node: Node) -> Node:
            if node.kind in ("sym", "idx") or node.kind in BINDERS or node.kind in MOMENTS:
                value = self.value(node, context)
                if value is not None and all(map(is_exact, entries(value))):
                    return self.written(value)
            if node.kind in BINDERS or node.kind in MOMENTS:
                return node
            return node.map(fold)

        return fold(tree)

    def judge(self, claim: Node, context: Context) -> Verdict:
        """A relation between numbers is settled by arithmetic; one with symbols left, as usual."""
        if claim.kind == "and":
            return weakest(self.judge(part, context) for part in claim.args)
        if len(claim.args) > 2:
            return weakest(self.judge(link, context) for link in links(claim))
        sides = [self.value(side, context) for side in claim.args]
        if any(side is None for side in sides):
            return judge(
                self.folded(expand(claim, context.definitions), context), self._sized(context)
            )
        is_all_exact = all(is_exact(entry) for side in sides for entry in entries(side))
        if claim.text == r"\approx":
            pairs = zip(*map(entries, sides), strict=True)
            is_close = all(
                abs(inexact(a + -b)) <= abs(inexact(a)) * 10.0 ** (1 - DIGITS) for a, b in pairs
            )
            return Verdict("wrong" if not is_close else "proved" if is_all_exact else "tested")
        if not self.holds(claim, context):
            return Verdict("wrong")
        return Verdict("proved" if is_all_exact else "tested")


def is_tidy(value: Value) -> bool:
    """Whether a value is exact, and short enough to print that way."""
    return all(
        is_exact(e) and abs(e.numerator) < 10**12 and e.denominator < 10**7 for e in entries(value)
    )


def as_decimal(value: Value) -> Node:
    """A number as it would be typed: 0.1 rather than 1/10, but 1/3."""
    if isinstance(value, Matrix):
        return matrix(map(as_decimal, row) for row in value.rows)
    places = next((k for k in range(9) if is_exact(value) and 10**k % value.denominator == 0), 0)
    if not places:
        return as_tree(value)
    digits = str(abs(value.numerator) * 10**places // value.denominator).rjust(places + 1, "0")
    number = Node("num", (), f"{digits[:-places]}.{digits[-places:]}")
    return neg(number) if value < 0 else number


def as_tree(value: Value, rounded: bool = False) -> Node:
    if isinstance(value, Matrix):
        return matrix([as_tree(entry, rounded) for entry in row] for row in value.rows)
    if is_exact(value) and not rounded:
        return num(Fraction(value))
    if is_exact(value) and 1000 % value.denominator == 0 and abs(value) < 10**DIGITS:
        return as_decimal(value)
    if value < 0:
        return neg(as_tree(-value, rounded))
    digits, _, exponent = precise.nstr(
        precise.mpf(inexact(value)), DIGITS, min_fixed=-5, max_fixed=DIGITS
    ).partition("e")
    number = Node("num", (), digits.removesuffix(".0"))
    return mul(number, power(num(10), int(exponent))) if exponent else number
