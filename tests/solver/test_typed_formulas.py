"""Formulas and assumptions as they are typed by someone who is not thinking in LaTeX."""

import pytest
import sympy
from solver_support import derived, problem_of, squeezed

from derive.errors import DeriveError


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("x**2 - 4*x", r"x^2 - 4 \cdot x"),
        ("x**-1 + x**y_i + 2**(n + 1)", "x^{-1} + x^{y_i} + 2^{n + 1}"),
        ("sqrt(1 + abs(x - (y)))", r"\sqrt{1 + |x - (y)|}"),
        ("x^10 + x^0.5y^-1 + x_12", "x^{10} + x^{0.5} y^{-1} + x_{12}"),
        ("sum_i (y_i - beta x_i)^2", r"\sum_i (y_i - \beta x_i)^2"),
        ("price*q", r"\mathrm{price} \cdot q"),
        (r"\[(a + b)^2\]", "(a + b)^2"),
        # These are LaTeX already.
        (r"\log_28 + \frac12x + x^22y", r"\log_{2} 8 + \frac{1}{2} x + x^{2} 2 y"),
        ("abcd + pi + 2*xyz", r"a b c d + p i + 2 \cdot x y z"),
        ("w^*x + S_{sum}", "w^{*} x + S_{s u m}"),
    ],
)
def test_a_formula_is_read_as_it_was_meant(typed, meant):
    assert squeezed(problem_of(expand=typed).formula) == squeezed(problem_of(expand=meant).formula)


@pytest.mark.parametrize("typed", ["2**log(x)", "a**b**c", "a**(b)**c"])
def test_a_power_of_unclear_reach_is_refused(typed):
    with pytest.raises(DeriveError, match="brackets"):
        problem_of(expand=typed)


def test_an_unknown_or_a_key_of_the_data_makes_a_word_one_name():
    derivation = derived(minimize="(mu - tax)^2 + (b0 - 1)^2", over="mu and b0", data={"tax": 7})
    assert derivation.values == {"mu": 7, "b0": 1}


def test_a_sympy_symbol_is_one_name():
    price, q = sympy.symbols("price q")
    assert derived(maximize=price * q - q**2, over=q, data={price: 8}).values == {"q": 4}


@pytest.mark.parametrize("objective", ["g(x) = x^2 - 4x", "g = x^2 - 4x"])
def test_a_left_side_names_the_objective(objective):
    assert squeezed(problem_of(minimize=objective, over="x").name) == "g"
    assert derived(minimize=objective, over="x").values == {"x": 2}


def test_constraints_may_share_a_line():
    derivation = derived(minimize="x^2 + y^2 + z^2", over="x,y,z", subject_to="x + y == 8, z = 2")
    assert derivation.values == {"x": 4, "y": 4, "z": 2}


@pytest.mark.parametrize(
    ("claim", "assumption"),
    [
        ("|a| + |b| = a + b", "a and b are positive"),
        ("|a| + |b| = a - b", "a > 0 and b < 0"),
        ("|a| = -a", "a non-positive"),
        ("x^T A y = y^T A x", "A is symmetric"),
        (r"x^T A x \ge 0", "A is symmetric and positive definite"),
        ("Var(X + Y) = Var(X) + Var(Y)", "X, Y uncorrelated"),
        ("E[X^2 Y] = E[X^2] E[Y]", "X and Y are independent"),
        ("E[X^2 Y] = E[X^2] E[Y]", "X is independent of Y"),
    ],
)
def test_an_assumption_in_words_makes_the_claim_true(claim, assumption):
    assert derived(prove=claim).outcome == "wrong"
    assert derived(prove=claim, assume=assumption).outcome == "proved"


@pytest.mark.parametrize(
    ("claim", "assumption"),
    [
        ("E[X^2 Y] = E[X^2] E[Y]", "X and Y are uncorrelated"),
        ("|q| = q", "0 < p and q < 1"),
    ],
)
def test_words_grant_no_more_than_they_say(claim, assumption):
    assert derived(prove=claim, assume=assumption).outcome in ("wrong", "undecided")


@pytest.mark.parametrize(
    "assumption", ["X and Y are independent of Z", "X is not independent of Y", "X is not positive"]
)
def test_words_that_are_not_understood_are_refused(assumption):
    with pytest.raises(DeriveError, match="assume: "):
        problem_of(prove="E[XY] = E[X] E[Y]", assume=assumption)
