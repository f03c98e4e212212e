"""SymPy expressions in and out, and data that are not lists."""

from fractions import Fraction

import numpy
import pytest
import sympy
from solver_support import built, derived

from derive.errors import DeriveError
from derive.solver.algebra.export import to_sympy

LINE = {r"\beta_1": Fraction(-9, 2), r"\beta_2": Fraction(7, 2)}


def exported(name):
    derivation = built(name)[1]
    return [to_sympy(formula, derivation.context) for formula in derivation.solution.values()]


def on_columns(expression, **columns):
    count = len(next(iter(columns.values())))
    members = {
        sympy.IndexedBase(name)[k]: entry
        for name, column in columns.items()
        for k, entry in enumerate(column, 1)
    }
    sized = expression.subs(sympy.Symbol("N"), count)
    return sized.xreplace({s: s.doit().subs(members) for s in sized.atoms(sympy.Sum)}).doit()


def test_the_exported_line_gives_the_known_coefficients():
    found = [on_columns(formula, x=[2, 3, 2], y=[1, 6, 4]) for formula in exported("least-squares")]
    assert found == list(LINE.values())


def test_the_exported_parabola_passes_through_three_points():
    found = [on_columns(f, x=[0, 1, 2], y=[1, 6, 17]) for f in exported("quadratic-fit")]
    assert found == [1, 2, 3]


def test_an_exported_fit_with_many_coefficients_recovers_its_polynomial():
    over = [f"b_{k}" for k in range(5)]
    model = "b_0 + b_1 x_i + b_2 x_i^2 + b_3 x_i^3 + b_4 x_i^4"
    derivation = derived(minimize=rf"\sum_{{i=1}}^N (y_i - ({model}))^2", over=over)
    xs = range(-2, 4)
    ys = [3 - x + 2 * x**4 for x in xs]
    formulas = (to_sympy(own, derivation.context) for own in derivation.solution.values())
    assert [on_columns(formula, x=xs, y=ys) for formula in formulas] == [3, -1, 0, 0, 2]


def test_an_exported_matrix_formula_has_its_shapes():
    n, p = sympy.symbols("n p")
    design, y = sympy.MatrixSymbol("X", n, p), sympy.MatrixSymbol("y", n, 1)
    (formula,) = exported("matrix-least-squares")
    assert formula.doit() == ((design.T * design).inv() * design.T * y).doit()


@pytest.mark.parametrize(
    "name", ["best-predictor", "minimum-variance-portfolio", "multinomial-mle"]
)
def test_exported_formulas_hold_only_the_problems_own_symbols(name):
    names = {str(atom) for f in exported(name) for atom in f.atoms(sympy.Symbol)}
    assert names and names <= {"X", "Y", "n", "j", "k", "K"}


def test_a_sympy_objective():
    i, n, m = sympy.symbols("i n mu")
    objective = sympy.Sum((sympy.IndexedBase("x")[i] - m) ** 2, (i, 1, n)) + 2 * m**2
    assert derived(minimize=objective, over=[m], data={"x": [3, 9]}).values == {r"\mu": 3}


def test_sympy_constraints_and_assumptions():
    x, y = sympy.symbols("x y")
    derivation = derived(
        maximize=sympy.log(x) + sympy.log(y),
        over=[x, y],
        assume=[x > 0, y > 0],
        subject_to=[sympy.Eq(x + 2 * y, 8)],
    )
    assert derivation.values == {"x": 4, "y": 2}


def test_numpy_arrays():
    data = {"x": numpy.array([2, 3, 2]), "y": numpy.array([[1.0], [6.0], [4.0]])}
    assert derived("least-squares", data=data).values == LINE


def test_a_frame_with_other_columns():
    class Frame:
        columns = ("label", "X", "y")

        def __getitem__(self, name):
            return numpy.array({"X": [2, 3, 2], "y": [1, 6, 4]}[name])

    assert derived("least-squares", data=Frame()).values == LINE


def test_a_missing_value_is_named():
    with pytest.raises(DeriveError, match="entry 2 of y is nan"):
        derived("least-squares", data={"x": [1, 2], "y": numpy.array([1, numpy.nan])})
