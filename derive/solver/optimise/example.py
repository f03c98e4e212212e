"""The worked numbers: the general result, evaluated on the user's data."""

from collections.abc import Sequence
from dataclasses import replace

from derive.kernel.concrete.columns import Column
from derive.kernel.concrete.matrices import Matrix, entries
from derive.kernel.concrete.numbers import Value
from derive.kernel.data import Calculator, as_decimal, as_tree, is_tidy
from derive.meaning.context import Context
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
from derive.solver.algebra.vectors import without_norms
from derive.solver.board import Board
from derive.solver.derivation import Phrase, Step, say
from derive.solver.squares import unsquared
from derive.solver.stuck import Stuck

MOST_LISTED = 12
_LARGEST_MATRIX = 36
_LONGEST_WORKING = 60
_MOST_DIGITS = 7


class Example:
    def __init__(self, board: Board, calculator: Calculator) -> None:
        self.board, self.calculator = board, calculator

    @property
    def context(self) -> Context:
        """Without the definitions of the symbols whose values have been worked out."""
        context, known = self.board.context, self.calculator.data.values
        kept = (d for d in context.definitions if d.head.kind != "sym" or d.head.text not in known)
        # A squared norm stays exact as an inner product.
        exact = (d._replace(body=without_norms(d.body)) if context.shapes else d for d in kept)
        return replace(context, definitions=tuple(exact))

    def remember(self, symbol: Node, value: Value) -> None:
        if symbol.kind == "sym" and unsquared(symbol) == symbol and value is not None:
            self.calculator.learn(symbol.text, value)

    def value(self, node: Node) -> Value:
        """None if the data do not settle it."""
        return self.calculator.value(unsquared(node), self.context)

    def each(self, node: Node) -> list[Node]:
        """An expression with a running index, for each value of that index, if those are known."""
        ranges = self.board.context.ranges
        index = next((name for name in ranges if name in node.names), None)
        ends = [self.value(end) for end in ranges[index].args] if index else []
        if index is None or len(ends) != 2 or None in ends:
            return []
        return [substitute(node, {sym(index): num(k)}) for k in range(ends[0], ends[1] + 1)]

    def members(self, node: Node) -> list[Value] | None:
        values = [self.value(member) for member in self.each(node)]
        return None if not values or any(value is None for value in values) else values

    def holds(self, condition: Node) -> bool | None:
        """Whether the data satisfy a condition, for every value of its index and every outcome."""
        context, condition = self.context, unsquared(condition)
        index = next((name for name in context.ranges if name in condition.names), None)
        return self.calculator.holds_throughout(condition, context, index)

    def show(self, formula: Node, rule: str, reason: Phrase, boxed: bool = False) -> Step:
        verdict = self.calculator.judge(self.board.as_read(formula), self.context)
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
        written, context = self.calculator.written(value), self.context
        folded = self.calculator.folded(unsquared(formula), context) if formula else written
        is_readable = (
            not folded.names and not folded.has("matrix") and size(folded) < _LONGEST_WORKING
        )
        chain = equal(
            name, folded if is_readable and has_short_numbers(folded) else written, written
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
        counts = {name for over in board.context.ranges.values() for name in over.names}
        given = [
            s for s in board.problem.parameters if s.text in data.values and s.text not in counts
        ]
        given.sort(
            key=lambda symbol: (len(letter := letter_of(symbol.text)), letter, len(symbol.text))
        )
        listings = {sym(without_index(s.text)): _listing(data.values[s.text]) for s in given}
        shown = [equal(name, listing) for name, listing in listings.items() if listing]
        reason = say("The data, as equally likely outcomes." if data.outcomes else "The data.")
        if long := tuple(name for name, listing in listings.items() if listing is None):
            files = [path.name for path in board.problem.inputs if path.suffix != ".toml"]
            reason += say(
                " Those for {} are {}.", long, f"in {files[0]}" if files else "too many to list"
            )
        if long or not shown:
            shown += [
                equal(sym(n), num(data.values[n])) for n in sorted(counts) if n in data.values
            ]
        if shown:
            board.given(joined("and", shown), "data", reason)
        else:
            board.remark(reason)

    def add_up(self, formulas: Sequence[Node]) -> None:
        board = self.board
        trees = [*formulas, *(formula for _, formula in board.named)]
        counts = [sym(n) for over in board.context.ranges.values() for n in sorted(over.names)]
        totals = unique(
            node for tree in trees for node in _outermost(tree) if not board.involves_unknowns(node)
        )
        totals = [
            node
            for node in totals
            if not node.names & {d.head.text for d in board.context.definitions}
        ]
        if 0 < len(totals) <= 2 * MOST_LISTED:
            pairs = [(node, None) for node in unique([*counts, *sorted(totals, key=size)])]
            self.show_values(
                pairs,
                "add-up",
                ["Average over the outcomes." if self.calculator.data.outcomes else "Add up."],
            )

    def work_out_names(self) -> None:
        """Each once, by the formula that the derivation has shown it to equal."""
        for symbol, formula in self.board.named:
            self.remember(symbol, self.value(formula))

    def named_quantities(self) -> None:
        self.show_values(self.board.named, "evaluate", say("The quantities that we named."))


def _listing(value: Value) -> Node | None:
    """Data as they would be typed, unless they are too many."""
    if isinstance(value, Column | list):
        if len(value) > MOST_LISTED:
            return None
        if isinstance(value, Column):
            return in_brackets(as_decimal(value[k]) for k in range(len(value)))
        value = Matrix([entries(member) for member in value])
    return as_decimal(value) if len(entries(value)) <= _LARGEST_MATRIX else None


def has_short_numbers(tree: Node) -> bool:
    return all(len(node.text) <= _MOST_DIGITS for node in tree.walk() if node.kind == "num")


def _outermost(tree: Node) -> list[Node]:
    if tree.kind in BINDERS or tree.kind in MOMENTS:
        return [tree]
    return [node for arg in tree.args for node in _outermost(arg)]
