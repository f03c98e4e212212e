"""The second-order argument: a Hessian, and a certificate that it is definite."""

from collections.abc import Sequence

from derive.meaning.context import Definition
from derive.notation.tree import (
    MOMENTS,
    ONE,
    ZERO,
    Node,
    add,
    column,
    equal,
    extend,
    joined,
    matrix,
    mul,
    rel,
    substitute,
    sym,
    transpose,
)
from derive.solver.algebra.calculus import derivative
from derive.solver.algebra.linearity import flattened
from derive.solver.algebra.terms import UNIT, Algebra, Term, negated
from derive.solver.board import Board
from derive.solver.derivation import Phrase, Step, say
from derive.solver.optimise.goal import Goal, conclusion
from derive.solver.optimise.linear import Row, Solution
from derive.solver.optimise.wording import if_provided
from derive.solver.stuck import Stuck


def quadratic_part(algebra: Algebra, node: Node, names: set[str], wanted: int = 2) -> Node:
    """The terms of one degree in the named symbols, with squares left as squares."""
    if not node.names & names:
        return node if wanted == 0 else ZERO
    if wanted == 2 and (node.kind == "var" or (node.kind == "pow" and node.args[1].text == "2")):
        linear = algebra.expand(quadratic_part(algebra, node.args[0], names, 1))
        is_negative = all(term.coefficient < 0 for term in linear)
        return node.with_args(
            (algebra.build(negated(linear) if is_negative else linear), node.args[1])
        )
    varying = [k for k, arg in enumerate(node.args) if arg.names & names]
    if node.kind == "add":
        parts = (quadratic_part(algebra, arg, names, wanted) for arg in node.args)
        return add(*(part for part in parts if part != ZERO))
    if len(varying) == 1 and node.kind in ("neg", "mul", "div", "sum", "expect"):
        inner = quadratic_part(algebra, node.args[varying[0]], names, wanted)
        return (
            ZERO
            if inner == ZERO
            else node.with_args(inner if k in varying else arg for k, arg in enumerate(node.args))
        )
    terms = flattened(algebra, node)
    return algebra.build(
        t for t in terms if sum(e for base, e in t.factors if base.names & names) == wanted
    )


def name_hessian(board: Board, goal: Goal) -> Node:
    size = str(len(goal.unknowns))
    symbol = board.fresh("H", r"\mathcal{H}", shape=(size, size))
    board.define(symbol, matrix([goal.partial(u, v) for v in goal.unknowns] for u in goal.unknowns))
    return symbol


def again(slopes: Sequence[Step]) -> Phrase:
    if len(slopes) > 2:
        return say("Differentiate {} to {} again", slopes[0], slopes[-1])
    return say("Differentiate {} again", tuple(slopes))


class System:
    """The constant Hessian of a quadratic: a scale times its equations' coefficients."""

    def __init__(
        self, board: Board, goal: Goal, slopes: list[Step], rows: list[Row], scale: Term
    ) -> None:
        self.board, self.goal, self.slopes, self.scale = board, goal, slopes, scale
        algebra = board.algebra
        self.coefficients = matrix(map(algebra.build, row.coefficients) for row in rows)
        self.matrix = matrix(
            [algebra.build(algebra.multiply([self.scale], c)) for c in row.coefficients]
            for row in rows
        )
        self.slope_at_zero = column(
            algebra.build(algebra.multiply([self.scale], negated(row.right))) for row in rows
        )
        self.symbol: Node | None = None

    def _scaled(self, node: Node) -> Node:
        scale = self.board.algebra.built(self.scale)
        if scale.kind == "neg":
            return Node("neg", (node if scale.args[0] == ONE else mul(scale.args[0], node),))
        return node if scale == ONE else mul(scale, node)

    def is_definite(self, solution: Solution) -> bool:
        board, goal = self.board, self.goal
        if len(goal.unknowns) == 1:
            return self._by_second_derivative(solution)
        self.symbol = symbol = name_hessian(board, goal)
        names = goal.unknowns if len(goal.unknowns) < 4 else "the unknowns"
        reason = again(self.slopes) + say(". The Hessian does not depend on {}.", names)
        board.show(
            equal(symbol, self._scaled(solution.matrix or self.coefficients)), "hessian", reason
        )
        if solution.matrix is not None:
            is_shown = self._by_squares(symbol, solution.matrix)
            is_shown = is_shown or by_minors(board, goal, symbol, self.matrix, may_assume=True)
        elif len(goal.unknowns) == 2 and self.coefficients.args[0].args[1] != ZERO:
            is_shown = self._by_pivots(symbol, solution)
        else:
            is_shown = by_minors(board, goal, symbol, self.matrix)
        if is_shown:
            template = "So {} is {} definite everywhere, {} is strictly {}, and {}."
            board.remark(
                say(template, symbol, goal.signed, sym(goal.name), goal.curved, conclusion(goal))
            )
        return is_shown

    def _by_second_derivative(self, solution: Solution) -> bool:
        board, goal = self.board, self.goal
        bend = board.algebra.build(board.algebra.multiply([self.scale], [self._pivot(solution, 0)]))
        if board.sign(bend) != goal.sign:
            return False
        claim = extend(equal(goal.partial(*goal.unknowns * 2), bend), goal.sign, ZERO)
        reason = say(
            "The second derivative is {} everywhere, so {}.", goal.signed, conclusion(goal)
        )
        board.show(claim, "second-derivative", reason)
        return True

    def _pivot(self, solution: Solution, position: int) -> Term:
        algebra = self.board.algebra
        return algebra.as_factor(algebra.terms(solution.pivots[position]))

    def _by_pivots(self, symbol: Node, solution: Solution) -> bool:
        """The determinant is the product of the pivots that solving has already met."""
        board, goal, algebra = self.board, self.goal, self.board.algebra
        (a, b), (_, d) = (row.args for row in self.coefficients.args)
        corner = next((k for k, entry in enumerate((a, d)) if entry == solution.pivots[0]), None)
        if corner is None:
            return False
        first, second = self._pivot(solution, 0), self._pivot(solution, 1)
        was_cleared = not solution.centring and bool(first.factors)
        minor = algebra.built(algebra.multiply([self.scale], [first])[0])
        square = algebra.multiply([self.scale], [self.scale])
        determinant = algebra.built(
            algebra.multiply(square, [UNIT if was_cleared else first], [second])[0]
        )
        if board.sign(minor) != goal.sign or board.sign(determinant) != ">":
            return False
        entry = board.fresh(f"{symbol.text}_{{{corner + 1}{corner + 1}}}")
        board.define(entry, goal.partial(*[goal.unknowns[corner]] * 2))
        board.show(
            extend(equal(entry, minor), goal.sign, ZERO),
            "minor",
            say("This diagonal entry is {}.", goal.signed),
        )
        crossed = algebra.terms(Node("add", (mul(a, d), Node("neg", (mul(b, b),)))))
        written = algebra.build(
            algebra.multiply(square, [algebra.as_factor(algebra.collect(crossed))])
        )
        names = (
            [name for name, _ in solution.centring.spreads.values()] if solution.centring else []
        )
        spreads = {d.head: d.body for d in board.context.definitions if d.head in names}
        chain = equal(
            Node("det", (symbol,)), written, determinant, substitute(determinant, spreads)
        )
        is_assumed = any(rel(pivot, ">", ZERO) in board.provisos for pivot in solution.pivots)
        reason = say(
            "A {} diagonal is not enough: the determinant must be positive too. It is", goal.signed
        )
        board.show(
            extend(chain, ">", ZERO),
            "determinant",
            reason + [", under the same proviso." if is_assumed else "."],
        )
        return True

    def _by_squares(self, symbol: Node, coefficients: Node) -> bool:
        board, goal, algebra = self.board, self.goal, self.board.algebra
        vector = board.fresh("v", "u", "d")
        parts = [board.fresh(f"{vector.text}_{{{k + 1}}}") for k in range(len(goal.unknowns))]
        form = substitute(
            quadratic_part(algebra, goal.written, goal.names),
            dict(zip(goal.unknowns, parts, strict=True)),
        )
        doubled = algebra.build(term.times(2) for term in algebra.terms(form))
        if not goal.written.has("sum", *MOMENTS):
            return False
        board.declare(vector, (str(len(parts)), "1"))
        board.define(vector, column(parts))
        reason = say(
            "For any vector {} with entries {}, the quadratic form is made of squares.",
            vector,
            tuple(parts) if len(parts) < 5 else say("{} to {}", parts[0], parts[-1]),
        )
        # The step above has shown what the Hessian is.
        known = board.context.defining(Definition(symbol, self._scaled(coefficients)))
        formula = extend(equal(mul(transpose(vector), symbol, vector), doubled), goal.weak, ZERO)
        verdict = board.judge(formula, context=known)
        if verdict.status != "proved":
            return False
        board.write(formula, "sum-of-squares", reason, verdict)
        board.remark(
            say(
                "A semidefinite matrix with an inverse is definite. Here {} has an inverse unless "
                "some {} makes every square vanish, as when the columns of data are linearly "
                "dependent.",
                coefficients,
                rel(vector, r"\ne", ZERO),
            )
        )
        return True


def leading_minors(board: Board, entries: Node) -> list[Node]:
    def determinant(rows: list[tuple[Node, ...]]) -> Node:
        if len(rows) == 1:
            return rows[0][0]
        terms = [
            (k, mul(e, determinant([row[:k] + row[k + 1 :] for row in rows[1:]])))
            for k, e in enumerate(rows[0])
            if e != ZERO
        ]
        return add(*(Node("neg", (term,)) if k % 2 else term for k, term in terms))

    rows = [row.args for row in entries.args]
    if len(rows) > 5:
        raise Stuck("we take minors only of matrices with up to five rows")
    minors = [determinant([row[:k] for row in rows[:k]]) for k in range(1, len(rows) + 1)]
    return [
        board.adviser.simplest(minor)
        if minor.names or minor.has("fn", "const")
        else board.algebra.build(board.algebra.expand(minor))
        for minor in minors
    ]


def by_minors(
    board: Board, goal: Goal, symbol: Node, entries: Node, may_assume: bool = False
) -> bool:
    """Show that a matrix is definite, by its diagonal or by its leading minors."""
    rows = [row.args for row in entries.args]
    if all(entry == ZERO for j, row in enumerate(rows) for k, entry in enumerate(row) if j != k):
        if any(board.sign(row[k]) != goal.sign for k, row in enumerate(rows)):
            return False
        signs = dict.fromkeys(rel(row[k], goal.sign, ZERO) for k, row in enumerate(rows))
        board.show(
            joined("and", signs),
            "diagonal",
            say("It is diagonal, and each diagonal entry is {}.", goal.signed),
        )
        return True
    minors = leading_minors(board, entries)
    wanted = [goal.sign if k % 2 == 0 else ">" for k in range(len(minors))]
    unsettled = [
        rel(m, sign, ZERO) for m, sign in zip(minors, wanted, strict=True) if board.sign(m) != sign
    ]
    if unsettled and not (
        may_assume and all(board.sign(c.args[0]) in ("", r"\ne") for c in unsettled)
    ):
        return False
    board.provide(*unsettled)
    blocks = [Node("det", (matrix(row[:k] for row in rows[:k]),)) for k in range(2, len(rows))]
    sides = zip([minors[0], *blocks, Node("det", (symbol,))], minors, wanted, strict=True)
    claims = [
        extend(equal(block, minor), sign, ZERO) if block != minor else rel(minor, sign, ZERO)
        for block, minor, sign in sides
    ]
    reason = say(
        "Its leading minors {}",
        "are all positive" if goal.sense > 0 else "alternate in sign, the first negative",
    )
    board.show(
        joined("and", claims),
        "minors",
        [*reason, *if_provided(unsettled), "."],
    )
    return True


def second_derivatives(board: Board, goal: Goal, slopes: Sequence[Step]) -> Node:
    algebra = board.algebra
    return matrix(
        [derivative(algebra, slope.right, unknown) for unknown in goal.unknowns] for slope in slopes
    )


def matrix_of(board: Board, goal: Goal, node: Node) -> Node:
    """The Hessian of any expression in the unknowns."""
    slopes = [derivative(board.algebra, node, unknown) for unknown in goal.unknowns]
    return matrix(
        [derivative(board.algebra, s, unknown) for unknown in goal.unknowns] for s in slopes
    )
