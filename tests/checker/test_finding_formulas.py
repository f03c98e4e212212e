"""The scanners: where the mathematics is, and which macros it may use."""

import json

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from derive.checker.run import check_files, check_source, documents_in
from derive.checker.scanners import markdown

SLIP = "(a+b)^2 = a^2 + 3ab + b^2 = a^2 + b^2 + 3ab"


def wrong_lines(text, format="markdown"):
    return [step.line for step in check_source(text, format).wrong]


def checked(path):
    return next(check_files([path]))


@pytest.mark.parametrize(
    ("opener", "closer"),
    [
        ("$", "$"), ("$ ", " $"), ("$$", "$$"), (r"\(", r"\)"), (r"\[", r"\]"), (r"\\[", r"\\]"),
        ("$`", "`$"), ("{math}`", "`"), ("{$$}", "{/$$}"),
        (r"\begin{equation*}", r"\end{equation*}"),
    ],
)  # fmt: skip
def test_markdown_delimiters(opener, closer):
    assert wrong_lines(f"Expand.\n\nSo {opener}{SLIP}{closer} here.") == [3]


@pytest.mark.parametrize(
    "text",
    [
        f"```math\n\n{SLIP}\n```",
        f"```{{math}}\n:label: square\n{SLIP}\n```",
        f"> $$\n>\n> {SLIP}\n> $$",
        f"1. Expand:\n\n    $${SLIP}$$",
        f"```{{note}}\nExpand.\n$${SLIP}$$\n```",
    ],
)
def test_markdown_blocks(text):
    assert wrong_lines(text) == [3]


@pytest.mark.parametrize(
    ("text", "format"),
    [
        (f"`${SLIP}$`", "markdown"),
        (f"```python\n$${SLIP}$$\n```", "markdown"),
        (f"Code:\n\n    $${SLIP}$$", "markdown"),
        (f"<!-- ${SLIP}$ -->", "markdown"),
        ("It was $5 + tax = $7, or $3 each.", "markdown"),
        (f"% ${SLIP}$", "latex"),
        (rf"\begin{{verbatim}}${SLIP}$\end{{verbatim}}", "latex"),
        ("<<fit>>=\nd$x = d$y\n@", "latex"),
        (rf"\iffalse ${SLIP}$ \fi", "latex"),
    ],
)
def test_code_comments_and_prices_are_not_mathematics(text, format):
    assert check_source(text, format).steps == ()


def test_a_macro_may_open_a_display():
    text = r"\def\be{\begin{equation}}\def\ee{\end{equation}}" + f"\n\\be {SLIP} \\ee"
    assert wrong_lines(text, "latex") == [2]


def test_a_redefined_macro_changes_only_what_follows():
    text = r"\def\k{2} \[ \k + 1 = 3 \] \def\k{5} \[ \k + 1 = 6 \]"
    assert [step.verdict for step in check_source(text, "latex").steps] == ["proved", "proved"]


def test_text_pasted_from_katex():
    text = r"We get Var(2X)=2Var(X)\text{Var}(2X) = 2\text{Var}(X) for a random XX."
    (step,) = check_source(text, "text").steps
    assert (step.verdict, step.column) == ("wrong", text.rindex("=") + 1)


def test_a_notebook_counts_all_cells_and_lines_within_each():
    cells = [
        {"cell_type": "markdown", "source": ["Let $f(x) = x^3$."]},
        {"cell_type": "code", "source": ["'$1 = 2$'"]},
        {"cell_type": "markdown", "source": ["So\n", "$$f'(x) = 2x^2$$"]},
    ]
    (step,) = check_source(json.dumps({"cells": cells}), "notebook").wrong
    assert (step.cell, step.line, step.suggestion) == (3, 2, "3x^2")


SQUARE = r"\newcommand{\sq}[1]{(#1)^2}"
USE = r"\[ \sq{a+1} = a^2 + 2a + 1 \]"


@pytest.mark.parametrize(
    ("name", "others"),
    [
        ("a.tex", {"a.tex": r"\input{defs}" + USE, "defs.tex": SQUARE}),
        ("a.tex", {"a.tex": r"\usepackage{amsmath,own}" + USE, "own.sty": SQUARE}),
        ("c/a.tex", {"c/a.tex": USE, "main.tex": r"\input{d}\include{c/a}", "d.tex": SQUARE}),
        ("a.tex", {"a.tex": "%!TEX root = top.tex\n" + USE, "top.tex": SQUARE + " words" * 20}),
        ("a.tex", {"a.tex": USE, "notation.tex": SQUARE}),
        ("a.qmd", {"a.qmd": USE, "_quarto.yml": "include-in-header: m.tex", "m.tex": SQUARE}),
        ("a.qmd", {"a.qmd": "{{< include _m.qmd >}}\n" + USE, "_m.qmd": f"$${SQUARE}$$"}),
        ("a.tex", {"a.tex": r"\input{a}" + SQUARE + USE}),
    ],
)
def test_macros_from_other_files(tmp_path, name, others):
    for other, text in others.items():
        (tmp_path / other).parent.mkdir(exist_ok=True)
        (tmp_path / other).write_text(text)
    assert [step.verdict for step in checked(tmp_path / name).steps] == ["proved"]


def test_missing_macros_are_named_once():
    (note,) = check_source(USE + USE, "latex").notes
    assert note.count(r"\sq") == 1
    assert "--preamble" in note


def test_a_word_document(tmp_path):
    pypandoc = pytest.importorskip("pypandoc")
    path = tmp_path / "answers.docx"
    pypandoc.convert_text(f"Expand.\n\n$${SLIP}$$", "docx", "markdown", outputfile=path)
    assert [step.suggestion for step in checked(path).wrong] == ["a^2 + 2a b + b^2"]


def test_an_unreadable_file_does_not_stop_a_folder(tmp_path):
    (tmp_path / "a.ipynb").write_text('{"cells": [')
    (tmp_path / "b.md").write_text(f"$${SLIP}$$")
    first, second = check_files(documents_in([tmp_path]))
    assert "cut off" in first.error
    assert len(second.wrong) == 1


def test_the_markdown_scanner_agrees_with_pandoc():
    pypandoc = pytest.importorskip("pypandoc")
    text = (
        "A $x_1$ and `$no$` cost $5 or $6.\n\n$$y = 2$$\n\n~~~\n$z$\n~~~\n\n"
        "- item $a*b*c$\n\n    more $d$\n\nEnd \\$ and $e\\$f$.\n\n    $code$\n"
    )

    def formulas(value):
        if isinstance(value, dict) and value.get("t") == "Math":
            return [value["c"][1]]
        parts = (
            value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
        )
        return [formula for part in parts for formula in formulas(part)]

    expected = formulas(json.loads(pypandoc.convert_text(text, "json", "markdown")))
    assert [text[f.start : f.end] for f in markdown.scan(text).formulas] == expected


PIECES = [
    "$", "$$", r"\[", r"\]", "`", "```", "\n", "\n\n", "%", "<!--", "-->", r"\begin{align}",
    r"\end{align}", r"\begin{cases}", r"\end{cases}",
    "x", "y_i", "2", "=", "&=", "<", "+", "-", "\\\\",
    "(", ")", "{", "}", "^", ",", ".", r"\frac", r"\sum_i", r"\def\a", r"\a", r"\text{ or }",
    r"\implies", r"\sim", " let ", " be a matrix ", " where ", r"\dots", "E[X]", r"\pm", r"\in",
]  # fmt: skip


@seed(6)
@settings(max_examples=500, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(PIECES), max_size=25), st.sampled_from(["markdown", "latex", "text"])
)
def test_any_text_gives_steps_that_point_into_it(pieces, format):
    text = "$$" + " ".join(pieces) + "$$"
    lines = text.split("\n")
    for step in check_source(text, format).steps:
        assert 1 <= step.column <= len(lines[step.line - 1])
        assert "please report" not in step.message
