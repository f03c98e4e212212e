"""The kernel's verdicts, against textbook identities and against SymPy."""

import pytest
import sympy
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from derive.kernel.judge import judge, proves
from derive.kernel.probe import Probe
from derive.kernel.rounding import judge_rounded
from derive.meaning.context import Context
from derive.meaning.resolve import read
from derive.notation.latex import latex
from derive.notation.tree import Node

SQUARES = dict.fromkeys("AB", ("n", "n"))
CONTEXT = Context(random=frozenset("XYZ"), shapes=SQUARES | {"v": ("n", "1")})


def verdict(claim, *facts):
    return judge(read(claim, CONTEXT), CONTEXT.assuming(*(read(f, CONTEXT) for f in facts)))


@pytest.mark.parametrize(
    "claim",
    [
        r"\sum_{i=1}^n (a x_i + b) = a \sum_{j=1}^n x_j + n b",
        r"\sum_{i=1}^n x_i = \sum_{k=0}^{n-1} x_{k+1}",
        r"\sum_{i=1}^n i^2 = \frac{n(n+1)(2n+1)}{6}",
        r"Var(aX + bY) = a^2 Var(X) + 2ab Cov(X, Y) + b^2 Var(Y)",
        r"Var(Y) = E[Var(Y|X)] + Var(E[Y|X])",
        r"(AB)^{-1} = B^{-1} A^{-1}",
        r"\nabla_v v^T A v = (A + A^T) v",
        r"\frac{d}{dx} x^x = x^x (\log x + 1)",
        r"\sqrt{x^2} = |x|",
        r"\binom{m}{k} + \binom{m}{k+1} = \binom{m+1}{k+1}",
        r"x^2 + 1 \ge 2x",
    ],
)
def test_true_claims_are_proved(claim):
    assert verdict(claim).status == "proved"


@pytest.mark.parametrize(
    "claim",
    [
        r"\sqrt{x^2} = x",
        r"E[XY] = E[X] E[Y]",
        r"AB = BA",
        r"\nabla_v v^T A v = 2Av",
        r"\sum_{k=0}^n \binom{n}{k} = \frac{n^4 - 2n^3 + 11n^2 + 14n + 24}{24}",
        r"(x + 10^{-12})^2 = x^2 + 10^{-12} x + 10^{-24}",
        r"\int_0^1 e^x \, dx = e",
    ],
)
def test_false_claims_get_a_counterexample(claim):
    found = verdict(claim)
    left, right = found.counterexample().sides
    assert found.status == "wrong"
    assert left != right


@pytest.mark.parametrize(
    ("claim", "facts"),
    [
        (r"\sqrt{x^2} = x", ["x > 0"]),
        (r"E[XY] = E[X] E[Y]", [r"X \perp Y"]),
        (r"\nabla_v v^T A v = 2Av", ["A^T = A"]),
        ("x = 0", ["3x = 0", "x < 2"]),
        (r"y^2 = 3", ["x = 0", "x^2 + y^2 = 3"]),
        (r"q \ge 80", [r"3q \ge 240"]),
        (r"e^{-kt} = \frac12", ["c > 0", r"c e^{-kt} = \frac{c}{2}"]),
        (r"\frac{1}{c} \sum_{i=1}^n y_i = 1", [r"p_i = \frac{y_i}{c}", r"\sum_{i=1}^n p_i = 1"]),
    ],
)
def test_facts_are_used_and_needed(claim, facts):
    assert verdict(claim, *facts).status == "proved"
    assert verdict(claim).status == "wrong"


def test_contradictory_facts_prove_nothing():
    assert verdict("x = 5", "x = 1", "x = 2").status == "undecided"


def test_a_verdict_carries_each_divisor_and_logarithm():
    found = verdict(r"\frac{x \log y}{x} = \log y")
    assert {latex(condition) for condition in found.conditions} == {r"x \ne 0", "y > 0"}


def test_cancellation_in_long_decimals_refutes_nothing():
    curvature = r"\frac{d^2}{dx^2} \log(1 + e^{40x}) = \frac{1600 e^{40x}}{(1 + e^{40x})^2}"
    assert verdict(curvature).status == "proved"


@pytest.mark.parametrize(
    ("claim", "is_right"),
    [
        (r"\frac{2}{3} = 0.667", True),
        (r"\frac{2}{3} = 0.666", False),
        (r"\sqrt{7} \approx 2.6", True),
        (r"1234 \approx 1200", True),
        (r"\frac{17}{7} = 2", False),
        (r"\frac{1}{3000} = 3.3 \times 10^{-4}", True),
    ],
)
def test_a_decimal_is_right_if_it_is_the_rounded_value(claim, is_right):
    assert judge_rounded(read(claim), Context()).confirmed == is_right


A, B, C = sympy.symbols("a b c")
POLYNOMIALS = st.recursive(
    st.sampled_from([A, B, C, sympy.Integer(2), sympy.Rational(1, 3)]),
    lambda parts: st.one_of(
        st.tuples(parts, parts).map(lambda pair: pair[0] - pair[1]),
        st.tuples(parts, parts).map(lambda pair: pair[0] * pair[1]),
        parts.map(lambda part: (part + 1) ** 2),
    ),
    max_leaves=5,
)
LETTERS = Context(variables=frozenset("abc"))


def tree(expression):
    return read(sympy.latex(expression, mul_symbol="dot"), LETTERS)


@seed(3)
@settings(max_examples=120, deadline=None, database=None)
@given(POLYNOMIALS, POLYNOMIALS, st.booleans())
def test_normal_form_and_evaluation_agree_with_sympy(left, other, is_rewritten):
    right = sympy.expand(left) if is_rewritten else other
    claim = Node("rel", (tree(left), tree(right)), "=")
    is_true = sympy.expand(left - right) == 0
    assert proves(claim, LETTERS) == is_true
    assert (Probe(claim, LETTERS, 1, is_exact=True).failure is None) == is_true


@seed(4)
@settings(max_examples=60, deadline=None, database=None)
@given(POLYNOMIALS, st.sampled_from([-1, 2, sympy.Rational(1, 2)]))
def test_a_derivative_spoiled_by_a_sign_or_factor_is_refused(body, factor):
    body = (body + A) * sympy.exp(A) + A**7
    slope = Node("deriv", (tree(body), tree(A)))
    assert judge(Node("rel", (slope, tree(body.diff(A))), "="), LETTERS).status == "proved"
    assert judge(Node("rel", (slope, tree(factor * body.diff(A))), "="), LETTERS).status == "wrong"


@seed(5)
@settings(max_examples=30, deadline=None, database=None)
@given(st.integers(1, 3), st.integers(-1, 1))
def test_a_sum_spoiled_by_its_index_is_refused(shift, error):
    moved = rf"\sum_{{j={1 + shift}}}^{{n+{shift}}} x_{{j-{shift + error}}}"
    assert verdict(rf"\sum_{{i=1}}^n x_i = {moved}").status == ("wrong" if error else "proved")
