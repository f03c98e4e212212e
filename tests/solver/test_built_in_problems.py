"""The built-in problems, and the slips, variants and figures that are made from them."""

import os
import subprocess
import sys
from fractions import Fraction
from itertools import islice

import pytest
from solver_support import built, numbers, prose, squeezed

from derive.solver.figures import figure_for
from derive.solver.input.keys import built_in
from derive.solver.mistakes import with_mistake
from derive.solver.variants import can_vary, variants

OUTCOMES = {
    "double-well": "several",
    "saddle": "no-optimum",
    "logistic-regression": "no-closed-form",
}
LINES = {
    "least-squares": [
        r"g(\beta_1,\beta_2)=\sum_{i=1}^N(y_i-\beta_1-x_i\beta_2)^2",
        r"\hat{\beta}_2=\frac{S_{xy}}{S_{xx}}",
        r"\hat{\beta}_1=\bar{y}-\hat{\beta}_2\bar{x}",
        r"=4N\sum(x_i-\bar{x})^2>0",
        r"=6\beta_1+14\beta_2-22",
        r"=14\beta_1+34\beta_2-56",
        r"\hat{y}=-\frac{9}{2}+\frac{7}{2}x",
    ],
    "best-constant": [r"(\mathbb{E}[Y]-m)^2+\operatorname{Var}(Y)", r"m^*=\mathbb{E}[Y]", "=2>0"],
    "best-predictor": [r"m^*(X)=\mathbb{E}[Y\midX]"],
    "best-linear-predictor": [
        r"\beta_1^*=\frac{\operatorname{Cov}(X,Y)}{\operatorname{Var}(X)}",
        r"=4\operatorname{Var}(X)>0",
        r"\operatorname{Var}(Y)-\frac{\operatorname{Cov}(X,Y)^2}{\operatorname{Var}(X)}",
    ],
}


@pytest.mark.parametrize("name", built_in())
def test_each_ends_as_it_should_with_a_boxed_result(name):
    problem, derivation = built(name)
    assert derivation.outcome == OUTCOMES.get(name, "unique" if problem.unknowns else "proved")
    assert any(step.boxed for step in derivation.steps) == (name != "saddle")
    assert "not shown" not in prose(derivation)


@pytest.mark.parametrize("name", LINES)
def test_the_first_four_have_the_lines_that_a_lecturer_writes(name):
    steps = built(name)[1].steps
    text = "\n".join(squeezed(step.formula) for step in steps)
    assert [line for line in LINES[name] if line not in text] == []
    assert {step.verdict for step in steps} <= {"proved", "given"}


def test_least_squares_says_what_happens_when_every_x_is_equal():
    assert "as when all the x_i are equal" in prose(built("least-squares")[1])


@pytest.mark.parametrize("name", built_in())
def test_a_planted_slip_is_the_only_wrong_step(name):
    problem, correct = built(name)
    steps = with_mistake(problem, correct, seed=1).steps
    (wrong,) = [step for step in steps if step.verdict == "wrong" and step.rule != "result"]
    assert wrong.formula != correct.steps[wrong.number - 1].formula
    assert steps[: wrong.number - 1] == correct.steps[: wrong.number - 1]
    assert steps[-1].boxed


def test_variants_are_tidy_distinct_and_repeatable():
    problem, original = built("least-squares")
    first, second = (list(islice(variants(problem, original, "7"), 3)) for _ in range(2))
    assert [d.values for _, d in first] == [d.values for _, d in second]
    assert len({str(numbers(d)) for _, d in first}) == 3
    for variant, derivation in first:
        x, y = (variant.data.values[name].values for name in ("x_{#}", "y_{#}"))
        a, b = derivation.values.values()
        assert sum(y) == len(x) * a + b * sum(x)
        assert max(Fraction(a).denominator, Fraction(b).denominator) <= 4


@pytest.mark.parametrize("name", ["bernoulli-mle", "ridge", "cobb-douglas", "multinomial-mle"])
def test_variants_meet_the_conditions(name):
    problem, original = built(name)
    _, derivation = next(variants(problem, original, "1"))
    assert derivation.outcome == "unique"
    assert "break the proviso" not in prose(derivation)


def test_only_problems_with_something_to_change_vary():
    assert [can_vary(built(name)[0]) for name in ("ridge", "saddle", "bias-variance")] == [
        True,
        False,
        False,
    ]


def test_the_figure_of_a_fit_shows_the_line_and_the_points():
    figure = figure_for(*built("least-squares"))
    assert list(figure.points) == [(2, 1), (3, 6), (2, 4)]
    assert [y for _, y in figure.curves[0]] == pytest.approx(
        [3.5 * x - 4.5 for x, _ in figure.curves[0]]
    )


def test_the_figure_of_an_objective_marks_its_lowest_point():
    figure = figure_for(*built("order-quantity"))
    assert list(figure.optima) == [(20, 80)]
    assert all(y == pytest.approx(800 / q + 2 * q) for q, y in figure.curves[0])


def test_the_figure_of_a_budget_draws_the_constraint():
    points = [point for curve in figure_for(*built("cobb-douglas")).curves for point in curve]
    assert [x + 3 * y for x, y in points] == pytest.approx([12] * len(points))
    assert len(points) > 20


def test_the_steps_do_not_depend_on_the_hash_seed():
    script = (
        "from solver_support import built, prose\n"
        "for name in 'least-squares normal-mle cobb-douglas double-well total-variance'.split():\n"
        "    print([step.formula for step in built(name)[1].steps], prose(built(name)[1]))"
    )

    def output(seed):
        options = {"cwd": os.path.dirname(__file__), "env": os.environ | {"PYTHONHASHSEED": seed}}
        return subprocess.check_output([sys.executable, "-c", script], **options)

    assert output("1") == output("2") != b""
