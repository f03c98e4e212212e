"""Means and spreads: the names that turn the normal equations into the textbook formulas."""

from fractions import Fraction

from derive.meaning.names import accented, letter_of, without_index
from derive.notation.tree import ONE, Node, div, equal, mul, power, sub, sym
from derive.solver.algebra.linearity import body_of, count_of, covariance, flattened, with_body
from derive.solver.algebra.terms import UNIT, Algebra, Term, negated, single
from derive.solver.board import Board
from derive.solver.derivation import Step, say


def with_covariances(algebra: Algebra, terms: list[Term]) -> list[Term]:
    """E[XY] - E[X]E[Y] written as a covariance, wherever both terms occur."""
    for term in terms:
        means = [(base, e) for base, e in term.factors if base.kind == "expect" and e > 0]
        pair = [base for base, exponent in means for _ in range(int(exponent))]
        if len(pair) != 2:
            continue
        first, second = map(body_of, pair)
        rest = algebra.multiply(
            [term], [single(base).inverted for base in pair[:1]], [single(pair[1]).inverted]
        )[0]
        joint = algebra.multiply(
            [rest.times(-1)], [single(with_body(pair[0], algebra.tidy(mul(first, second))))]
        )[0]
        partner = next(
            (
                t
                for t in terms
                if algebra.key(t) == algebra.key(joint) and t.coefficient == joint.coefficient
            ),
            None,
        )
        if partner:
            named = algebra.multiply(
                [rest.times(-1)], [single(covariance(first, second, pair[0].args[-1]))]
            )
            return with_covariances(
                algebra, [n for t in terms if t != term for n in (named if t == partner else [t])]
            )
    return terms


class Centring:
    """Sums of one range and one weight, measured from their means."""

    def __init__(self, board: Board, operator: Node, weight: Term, total: Term) -> None:
        self.board, self.operator, self.weight, self.total = board, operator, weight, total
        self.means: dict[Node, Node] = {}  # The mean of each column.
        self.letters: dict[Node, str] = {}
        self.spreads: dict[tuple[Node, Node], tuple[Node, Step]] = {}

    @classmethod
    def of(cls, board: Board, diagonal: list[Term], others: list[Term]) -> "Centring | None":
        """For the equation of an intercept: its own coefficient is a count or a sum of weights."""
        algebra = board.algebra
        sums = [term.factors[-1][0] for term in others if len(term.factors) == 1]
        if (
            len(diagonal) != 1
            or not sums
            or len(sums) < len(others)
            or any(s.kind != "sum" for s in sums)
        ):
            return None
        total = Term(Fraction(1), diagonal[0].factors)
        if algebra.built(total) == algebra.build(count_of(algebra, sums[0])):
            weight = UNIT
        elif (whole := algebra.built(total)).kind == "sum" and board.sign(whole) == ">":
            weight = algebra.terms(body_of(whole))[0]
        else:
            return None
        centring = cls(board, sums[0], weight, total)
        columns = [centring.column_of(node) for node in sums]
        is_plain = all(
            e > 0 or not weight.factors
            for column in columns
            for t in algebra.terms(column)
            for _, e in t.factors
        )
        return centring if is_plain and len({node.args[:2] for node in sums}) == 1 else None

    def column_of(self, total: Node) -> Node:
        algebra = self.board.algebra
        return algebra.build(algebra.divided(algebra.terms(body_of(total)), self.weight))

    def summed(self, *parts: Node) -> Node:
        algebra = self.board.algebra
        return with_body(
            self.operator,
            algebra.build(algebra.multiply([self.weight], *map(algebra.terms, parts))),
        )

    def name_means(self, terms: list[Term]) -> list[Node]:
        """Name the mean of each column that these terms sum, and return the definitions."""
        board, definitions = self.board, []
        for column in sorted({self.column_of(term.factors[-1][0]) for term in terms}, key=repr):
            is_plain = column.kind == "idx" and all(index.kind == "sym" for index in column.args)
            stem = sym(without_index(column.text)) if is_plain else sym(self._spare_letter())
            total = self.board.algebra.built(self.total)
            body = (
                div(self.summed(column), total)
                if self.weight.factors
                else mul(div(ONE, total), self.summed(column))
            )
            self.means[column] = board.name(
                body, accented(stem, r"\bar").text, r"\bar{u}", r"\bar{v}"
            )
            self.letters[column] = (
                stem.text if "_" not in stem.text else stem.text.partition("{")[2].strip("}")
            )
            definitions.append(equal(self.means[column], body))
        return definitions

    def _spare_letter(self) -> str:
        taken = {letter_of(name) for name in self.board.context.variables}
        return next((letter for letter in "uvwzsrq" if letter not in taken), "u")

    def in_means(self, terms: list[Term]) -> list[Term]:
        """Each sum of a column written as the total weight times its mean."""
        algebra = self.board.algebra
        sums = {
            self.summed(column): algebra.multiply([self.total], [single(mean)])[0]
            for column, mean in self.means.items()
        }
        return algebra.collect(
            algebra.multiply(
                [Term(term.coefficient)],
                *(
                    [
                        Term(
                            Fraction(1),
                            tuple((b, k * e) for b, k in sums.get(base, single(base)).factors),
                        )
                    ]
                    for base, e in term.factors
                ),
            )[0]
            for term in terms
        )

    def _shortcut(self, first: Node, second: Node) -> list[Term]:
        correction = self.board.algebra.multiply(
            [self.total.times(-1)], [single(self.means[first])], [single(self.means[second])]
        )
        return [single(self.summed(first, second)), *correction]

    def in_spreads(self, terms: list[Term]) -> list[Term]:
        """Each sum of products, less its correction, as a spread that is named on first use."""
        algebra, columns = self.board.algebra, list(self.means)
        pairs = [(a, b) for k, a in enumerate(columns) for b in columns[k:]]
        for first, second in sorted(pairs, key=lambda pair: pair[0] != pair[1]):
            total, correction = self._shortcut(first, second)
            for term in [term for term in terms if total.factors[0] in term.factors]:
                rest = algebra.divided([term], total)
                if algebra.multiply(rest, [correction])[0] in algebra.multiply(terms):
                    removed = algebra.multiply(rest, negated([total, correction]))
                    named = algebra.multiply(rest, [single(self.spread(first, second))])
                    position = terms.index(term)
                    terms = algebra.collect(
                        [*terms[:position], *named, *terms[position:], *removed]
                    )
        return terms

    def spread(self, first: Node, second: Node) -> Node:
        if (first, second) not in self.spreads:
            board, algebra = self.board, self.board.algebra
            gaps = [sub(column, self.means[column]) for column in (first, second)]
            weight = [algebra.built(self.weight)] if self.weight.factors else []
            body = with_body(
                self.operator, mul(*weight, *([power(gaps[0], 2)] if first == second else gaps))
            )
            shortcut = algebra.build(self._shortcut(first, second))
            letters = (self.letters[first], self.letters[second])
            label = (" " if letters[0][0] == "\\" and letters[1][0] != "\\" else "").join(letters)
            symbol = board.name(body, f"S_{{{label}}}", f"C_{{{label}}}", computed_as=shortcut)
            if self.spreads:
                step = board.show(
                    equal(symbol, body, shortcut),
                    "name",
                    say(
                        "Name {} in the same way.",
                        say("the spread of {}", first)
                        if first == second
                        else say("the sum of products of {} and {}", first, second),
                    ),
                )
            else:
                reason = say(
                    "Name the bracket. Expanding shows that it measures spread about the mean."
                )
                step = board.show(
                    equal(symbol, body, algebra.build(flattened(algebra, body)), shortcut),
                    "name",
                    reason,
                )
            self.spreads[first, second] = symbol, step
        return self.spreads[first, second][0]
