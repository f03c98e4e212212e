"""What notation is taken to mean."""

import pytest

from derive.meaning.context import MATRIX, VECTOR, Context
from derive.meaning.definitions import define, expand
from derive.meaning.guess import guess_random, guess_shapes
from derive.meaning.resolve import read, readings
from derive.meaning.shapes import ShapeError, shape_of
from derive.notation.parser import parse
from derive.notation.tidy import lex


@pytest.mark.parametrize(
    ("loose", "explicit"),
    [
        ("n(n+1)", r"n \cdot (n+1)"),
        (r"\sum_{i=1}^n a_i + b_i", r"\sum_{i=1}^n (a_i + b_i)"),
        (r"\sum_{i=1}^n a_i + c", r"(\sum_{i=1}^n a_i) + c"),
        (r"\sum_{i=1}^n -2a_i", r"\sum_{i=1}^n (-2) a_i"),
        (r"a_1 + a_2 + \dots + a_n", r"\sum_{i=1}^n a_i"),
        (r"\log 2\pi", r"\log(2\pi)"),
        (r"x/2\sigma", r"\frac{x}{2\sigma}"),
        (r"\partial f/\partial x", r"\frac{\partial f}{\partial x}"),
        (r"\int_0^1 x + 1 \, dx", r"\int_0^1 (x + 1) \, dx"),
        (r"E(Y - m)^2", r"E[(Y - m)^2]"),
        (r"\pi(r^*)^3", r"\pi \cdot (r^*)^3"),
        (r"(x - c)_+", r"\max(x - c, 0)"),
    ],
)
def test_the_likeliest_reading(loose, explicit):
    assert read(loose) == read(explicit)


def test_an_ambiguous_formula_has_both_readings():
    found = [tree for (tree,) in readings([parse(lex("1/2x"))], Context())]
    assert found == [read(r"\frac{1}{2x}"), read(r"\frac{1}{2} x")]


def test_a_sum_inside_a_matrix_is_an_entry():
    assert read(r"\begin{pmatrix} n & \sum_{i=1}^n x_i \end{pmatrix}").kind == "matrix"


def test_shapes_are_guessed_from_use():
    assert guess_shapes([read(r"(y - X\beta)^T (y - X\beta)")], {}) == {
        "y": VECTOR,
        "X": MATRIX,
        r"\beta": VECTOR,
    }


def test_random_variables_are_guessed_from_use():
    assert guess_random([read("E[aX + b] = a E[X] + b")]) == {"X"}


def test_shapes_multiply_or_are_refused():
    shapes = {"X": ("n", "p"), "y": ("n", "1")}
    assert shape_of(read("X^T y"), shapes) == ("p", "1")
    with pytest.raises(ShapeError, match="n × p matrix cannot be multiplied by an n × 1"):
        shape_of(read("X y"), shapes)


def test_unfolding_a_definition_does_not_capture_an_index():
    total = define(read("f(t)"), read(r"\sum_{i=1}^n t x_i"))
    assert expand(read("f(x_i)"), [total]) == read(r"\sum_{j=1}^n x_i x_j")
