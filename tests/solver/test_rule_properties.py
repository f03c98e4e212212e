"""Each rewrite keeps the value of a random expression, by an evaluator that lives in this file."""

from fractions import Fraction
from math import prod

from hypothesis import assume, given, settings
from hypothesis import strategies as st
from solver_support import derived, problem_of

from derive.notation.tree import NOTHING, ONE, Node, add, listed, mul, neg, num, power, sym
from derive.solver.algebra.calculus import derivative
from derive.solver.algebra.linearity import flattened
from derive.solver.board import Board
from derive.solver.identities.catalogue import RULES, TO_MEET

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
COLUMNS = {"x_{#}": [2, -3, 5], "y_{#}": [7, 1, -4], "X": [1, 4, -2], "Y": [3, -5, 8]}
NUMBERS = {"a": Fraction(3, 2), "b": Fraction(-5, 7), "n": 3}
CONSTANTS = [sym("a"), sym("b"), num(2), num(3)]


def value(node, row=None, numbers=NUMBERS):
    def over(body):
        return [value(body, k, numbers) for k in range(3)]

    kind = node.kind
    if kind == "sum":
        return sum(over(node.args[2]))
    if kind == "expect":
        return Fraction(sum(over(node.args[0])), 3)
    if kind in ("var", "cov"):
        left, right = over(node.args[0]), over(node.args[-2])
        return Fraction(3 * sum(a * b for a, b in zip(left, right)) - sum(left) * sum(right), 9)
    if kind in ("sym", "idx"):
        return COLUMNS[node.text][row] if node.text in COLUMNS else numbers[node.text]
    parts = [value(arg, row, numbers) for arg in node.args]
    return {
        "num": lambda: Fraction(node.text),
        "add": lambda: sum(parts),
        "neg": lambda: -parts[0],
        "mul": lambda: prod(parts),
        "div": lambda: Fraction(parts[0]) / parts[1],
        "pow": lambda: parts[0] ** int(parts[1]),
    }[kind]()


def polynomials(leaves, size=5):
    def grow(inner):
        pairs = st.tuples(inner, inner)
        return (
            pairs.map(lambda pair: add(*pair))
            | pairs.map(lambda pair: add(pair[0], neg(pair[1])))
            | pairs.map(lambda pair: mul(*pair))
            | inner.map(lambda base: power(base, 2))
        )

    return st.recursive(leaves, grow, max_leaves=size)


members = st.sampled_from([*CONSTANTS, *(Node("idx", (sym("i"),), f"{c}_{{#}}") for c in "xy")])
random = polynomials(st.sampled_from([*CONSTANTS, sym("X"), sym("Y")]), 3)
sums = polynomials(members, 4).map(
    lambda body: Node("sum", (sym("i"), listed(ONE, sym("n")), body))
)
moments = (
    random.map(lambda body: Node("expect", (body, NOTHING)))
    | random.map(lambda body: Node("var", (body, NOTHING)))
    | st.tuples(random, random).map(lambda pair: Node("cov", (*pair, NOTHING)))
)
PROBLEM = problem_of(expand=r"E[XY] + ab\sum_{i=1}^n x_i y_i")


@seeded
@given(polynomials(sums | moments | st.sampled_from(CONSTANTS), 2))
def test_every_rule_keeps_the_value(tree):
    board = Board(PROBLEM)
    for rule in (*RULES, *TO_MEET):
        assert value(rule.rewrite(board, tree)) == value(tree), rule.forwards


@seeded
@given(sums | moments)
def test_flattening_keeps_the_value(tree):
    algebra = Board(PROBLEM).algebra
    assert value(algebra.build(flattened(algebra, tree))) == value(tree)


@seeded
@given(polynomials(sums | st.sampled_from(CONSTANTS), 3))
def test_a_derivative_is_the_limit_of_the_slopes(tree):
    step = Fraction(1, 10**60)
    slope = (value(tree, numbers={**NUMBERS, "a": NUMBERS["a"] + step}) - value(tree)) / step
    found = value(derivative(Board(PROBLEM).algebra, tree, sym("a")))
    assert abs(found - slope) <= Fraction(1, 10**20) * (1 + abs(slope))


@settings(seeded, max_examples=8)
@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(-9, 9)), min_size=2, max_size=6))
def test_a_fitted_line_leaves_orthogonal_residuals(points):
    xs, ys = zip(*points)
    derivation = derived("least-squares", data={"x": xs, "y": ys})
    assert derivation.outcome == ("unique" if len(set(xs)) > 1 else "infinitely-many")
    if derivation.values:
        a, b = derivation.values.values()
        assert sum(y - a - b * x for x, y in points) == 0
        assert sum(x * (y - a - b * x) for x, y in points) == 0


@settings(seeded, max_examples=15)
@given(st.lists(st.integers(-3, 3), min_size=3, max_size=3))
def test_a_quartic_is_least_where_a_search_says(roots):
    """Its derivative is 12 (x - p)(x - q)(x - r), so its minimisers are whole numbers."""
    p, q, r = roots
    coefficients = [3, -4 * (p + q + r), 6 * (p * q + q * r + p * r), -12 * p * q * r]
    assume(any(coefficients[1:]))
    formula = " + ".join(f"({c}) x^{4 - k}" for k, c in enumerate(coefficients))
    heights = {x: sum(c * x ** (4 - k) for k, c in enumerate(coefficients)) for x in range(-3, 4)}
    best = [x for x, height in heights.items() if height == min(heights.values())]
    derivation = derived(minimize=formula, over="x")
    assert derivation.outcome == ("several" if best[1:] else "unique")
    assert derivation.values["x"] == (best if best[1:] else best[0])
