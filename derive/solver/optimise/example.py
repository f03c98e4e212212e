"""The worked numbers: the general result, evaluated on the user's data."""

from collections.abc import Sequence

from derive.kernel.concrete.columns import Column
from derive.kernel.concrete.matrices import Matrix, entries
from derive.kernel.concrete.numbers import Value
from derive.kernel.data import Calculator, as_decimal, as_tree, is_tidy
from derive.meaning.names import letter_of, without_index
from derive.notation.tree import (
    BINDERS,
    MOMENTS,
    Node,
    equal,
    extend,
    in_brackets,
    joined,
    num,
    rel,
    size,
    substitute,
    sym,
    unique,
)
from derive.solver.board import Board, Stuck, unsquared
from derive.solver.derivation import Phrase, Step, say

MOST_LISTED = 12
_LARGEST_MATRIX = 36


class Example:
    def __init__(self, board: Board, calculator: Calculator) -> None:
        self.board, self.calculator = board, calculator

    def value(self, node: Node) -> Value | None:
        return self.calculator.value(unsquared(node), self.board.context)

    def members(self, node: Node) -> list[Value] | None:
        """The values of an expression with a running index, if it has one and they are known."""
        ranges = self.board.context.ranges
        index = next((name for name in ranges if name in node.names), None)
        if index is None:
            return None
        low, high = (self.value(end) for end in ranges[index].args)
        if low is None or high is None:
            return None
        values = [self.value(substitute(node, {sym(index): num(k)})) for k in range(low, high + 1)]
        return None if any(value is None for value in values) else values

    def holds(self, condition: Node) -> bool | None:
        """Whether the data satisfy a condition, for every value of its index and every outcome."""
        context, condition = self.board.context, unsquared(condition)
        index = next((name for name in context.ranges if name in condition.names), None)
        return self.calculator.holds_throughout(condition, context, index)

    def show(self, formula: Node, rule: str, reason: Phrase, boxed: bool = False) -> Step:
        verdict = self.calculator.judge(self.board.as_read(formula), self.board.context)
        if not verdict.confirmed:
            raise Stuck("we could not confirm {} on the data", formula)
        return self.board.write(formula, rule, reason, verdict, boxed)

    def worked(self, name: Node, formula: Node | None = None) -> Node | None:
        """`name = the formula in numbers = its value`, or None if the data do not settle it."""
        value = self.value(name)
        if value is None or len(entries(value)) > _LARGEST_MATRIX:
            return None
        if not is_tidy(value):
            return rel(name, r"\approx", as_tree(value, rounded=True))
        folded = formula and self.calculator.folded(unsquared(formula), self.board.context)
        is_readable = folded is not None and not folded.names and size(folded) < 60
        is_readable = is_readable and all(
            len(n.text) < 8 for n in (folded or name).walk() if n.kind == "num"
        )
        written = self.calculator.written(value)
        chain = equal(
            name,
            *([folded] if folded and is_readable and not folded.has("matrix") else []),
            written,
        )
        is_awkward = written.has("div") and any(entry.denominator > 24 for entry in entries(value))
        return extend(chain, r"\approx", as_tree(value, rounded=True)) if is_awkward else chain

    def show_values(
        self,
        pairs: Sequence[tuple[Node, Node | None]],
        rule: str,
        reason: Phrase,
        boxed: bool = False,
    ) -> None:
        formulas = [formula for name, written in pairs if (formula := self.worked(name, written))]
        if formulas:
            self.show(joined("and", formulas), rule, reason, boxed)

    def introduce(self) -> None:
        board, data = self.board, self.calculator.data
        board.section("Worked example")
        shown, long = [], []
        for symbol in sorted(
            board.problem.parameters, key=lambda s: (len(letter_of(s.text)) > 1, s.text)
        ):
            value = data.values.get(symbol.text)
            name = sym(without_index(symbol.text))
            if isinstance(value, Column | list):
                is_short = len(value) <= MOST_LISTED
                rows = [entries(value[k]) for k in range(len(value))] if is_short else []
                if is_short:
                    is_plain = isinstance(value, Column)
                    shown.append(
                        equal(
                            name,
                            in_brackets(as_decimal(row[0]) for row in rows)
                            if is_plain
                            else as_decimal(Matrix(rows)),
                        )
                    )
                long += [] if is_short else [name]
            elif value is not None and symbol.text not in board.context.ranges:
                is_count = any(symbol.text in over.names for over in board.context.ranges.values())
                is_short = len(entries(value)) <= _LARGEST_MATRIX
                shown += [equal(name, as_decimal(value))] if is_short and not is_count else []
                long += [] if is_short else [name]
        if shown:
            note = ", as equally likely outcomes." if data.outcomes else "."
            board.given(joined("and", shown), "data", ["The data", note])
        if long:
            board.remark(say("The data for {} are too long to list.", tuple(long)))

    def add_up(self, formulas: Sequence[Node]) -> None:
        board = self.board
        trees = [*formulas, *(formula for _, formula in board.named)]
        counts = [
            sym(name) for over in board.context.ranges.values() for name in sorted(over.names)
        ]
        totals = unique(
            node for tree in trees for node in _outermost(tree) if not board.involves_unknowns(node)
        )
        totals = [
            node
            for node in totals
            if not node.names & {d.head.text for d in board.context.definitions}
        ]
        if len(totals) <= 2 * MOST_LISTED:
            pairs = [(node, None) for node in unique([*counts, *sorted(totals, key=size)])]
            self.show_values(
                pairs,
                "add-up",
                ["Average over the outcomes." if self.calculator.data.outcomes else "Add up."],
            )

    def named_quantities(self) -> None:
        self.show_values(self.board.named, "evaluate", say("The quantities that we named."))


def _outermost(tree: Node) -> list[Node]:
    if tree.kind in BINDERS or tree.kind in MOMENTS:
        return [tree]
    return [node for arg in tree.args for node in _outermost(arg)]
