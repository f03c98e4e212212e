"""The parser and the printers."""

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from derive.errors import DeriveError, LimitError, NotationError
from derive.meaning.context import Context
from derive.meaning.resolve import read, readings
from derive.notation.latex import latex
from derive.notation.macros import common_macros, read_definitions
from derive.notation.parser import parse
from derive.notation.terminal import unicode
from derive.notation.tidy import lex
from derive.notation.tree import Node, add, div, fn, listed, mul, neg, num, power, sym

LETTERS = ["a", "b", "x", r"\alpha", r"\beta_{1}"]
PLAIN = Context(variables=frozenset(LETTERS))
MEMBER = Node("idx", (sym("i"),), "y_{#}")


def summed(factor):
    plain = factor if factor.kind != "mul" and not factor.has("sum") else sym("a")
    return Node("sum", (sym("i"), listed(num(1), sym("n")), mul(plain, MEMBER)))


def compounds(parts):
    def flat(kind, build):
        def built(args):
            return build(*(neg(arg) if arg.kind == kind else arg for arg in args))

        return st.lists(parts, min_size=2, max_size=3).map(built)

    return st.one_of(
        flat("add", add),
        flat("mul", mul),
        parts.map(neg),
        st.builds(div, parts, parts),
        st.builds(power, parts, st.integers(2, 12)),
        st.builds(fn, st.sampled_from(["log", "exp", "sqrt", "abs"]), parts),
        parts.map(summed),
    )


TREES = st.recursive(
    st.one_of(st.sampled_from(LETTERS).map(sym), st.integers(0, 99).map(num)),
    compounds,
    max_leaves=10,
)


@seed(1)
@settings(max_examples=400, deadline=None, database=None)
@given(TREES)
def test_printing_then_parsing_gives_the_same_tree(tree):
    assert read(latex(tree), PLAIN) == tree


PIECES = [
    *"xy2+-=^_{}()[]|,'!/&. ", r"\frac", r"\sum", r"\int", r"\left", r"\right", r"\sqrt", r"\hat",
    r"\text{so}", r"\begin{pmatrix}", r"\end{pmatrix}", "\\\\", r"\partial", r"\log", r"\dots",
    r"\mathbb{E}", r"\nabla", r"\lim", r"\to", "d", r"\|", r"\mid", r"\overset", r"\odd",
]  # fmt: skip


@seed(2)
@settings(max_examples=1500, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join))
def test_any_input_is_printed_or_refused_with_a_message(source):
    try:
        trees = [tree for (tree,) in readings([parse(lex(source))], Context())]
    except DeriveError as error:
        assert str(error)
    else:
        assert all(isinstance(latex(tree), str) for tree in trees)


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (r"\dfrac12 \left( x \right)^{2}", r"\frac{1}{2} x^2"),
        (r"{1 \over x+1}", r"\frac{1}{x+1}"),
        ("x^12", r"x^1 \cdot 2"),
        ("(y − β₁)²", r"(y - \beta_1)^2"),
        (r"\beta^2_0", r"\beta_0^2"),
        (r"\textcolor{red}{x} + \underbrace{y}_{\text{noise}}", "x + y"),
        (r"\norm{v}", r"\|v\|"),
        (r"\operatorname{Var}\bigl(X\bigr)", "Var(X)"),
        ("1{,}000", "1000"),
    ],
)
def test_spellings_of_one_formula_read_alike(written, plain):
    assert read(written) == read(plain)


@pytest.mark.parametrize(
    ("source", "culprit"), [("(a + b", "("), ("a + b)", ")"), (r"x + \alpah", r"\alpah")]
)
def test_an_error_points_at_its_cause(source, culprit):
    with pytest.raises(NotationError) as caught:
        read(source)
    assert source[slice(*caught.value.span)] == culprit


@pytest.mark.parametrize(
    ("definition", "use", "meaning"),
    [
        (r"\newcommand{\sq}[2][2]{(#2)^{#1}}", r"\sq{a+b} + \sq[3]{c}", "(a+b)^2 + (c)^3"),
        (r"\def\half#1{\frac{#1}{2}}", r"\half x", r"\frac{x}{2}"),
        (r"\def\p{q}\let\r\p\def\p{z}", r"\r \p", "q z"),
        (r"\DeclareMathOperator{\V}{Var}", r"\V(X)", "Var(X)"),
        (r"\DeclarePairedDelimiter{\size}{|}{|}", r"\size*{x}", "|x|"),
        (r"\def\pick#1{\ifx#1*a\else b\fi}", r"\pick* + \pick.", "a + b"),
    ],
)
def test_macros_are_expanded(definition, use, meaning):
    macros = {**common_macros(), **read_definitions(definition)}
    assert parse(lex(use, macros)) == parse(lex(meaning))


def test_a_macro_that_calls_itself_meets_the_limit():
    with pytest.raises(LimitError, match="macro expansions"):
        lex(r"\loop", read_definitions(r"\def\loop{x\loop}"))


def test_the_terminal_printer_uses_unicode():
    assert unicode(read(r"\beta_1 x_i^2")) == "β₁xᵢ²"
