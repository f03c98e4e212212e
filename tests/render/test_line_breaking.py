import re

import pytest

import derive
from derive.meaning.context import Context
from derive.meaning.resolve import read
from derive.notation.latex import Latex, latex
from derive.notation.terminal import visible_length
from derive.render.layout import Breaker

TERMS = " - ".join(f"{k}a_{{{k}}}^2" for k in range(2, 16))


@pytest.mark.parametrize("room", [30, 45, 74])
@pytest.mark.parametrize(
    "source",
    [
        f"y = {TERMS} = 0",
        f"{TERMS} = y",
        rf"y = -2\sum_{{i=1}}^n x_i(x_i + {TERMS})^2",
        rf"y = \frac{{{TERMS}}}{{2b}}",
        rf"y = \mathbb{{E}}[X + {TERMS}]",
        rf"y = \log(1 + {TERMS}) (\frac{{1}}{{b}} + {TERMS})",
    ],
)
def test_broken_lines_read_back_as_the_same_formula(source, room):
    formula = read(source, Context())
    rows = Breaker(Latex(), room).layout(formula)
    rejoined = " ".join(row.whole for row in rows).replace(r"\quad {}", "")
    assert len(rows) > 1
    assert latex(read(rejoined, Context())) == latex(formula)
    assert all(row.whole.count(r"\left") == row.whole.count(r"\right") for row in rows)


@pytest.fixture(scope="module")
def wide():
    terms = " + ".join(f"b_{k} x_{{i{k}}}" for k in range(1, 10))
    return derive.solve(fit=f"y_i = a + {terms}", over=["a", *(f"b_{k}" for k in range(1, 10))])


def test_a_wide_problem_fits_the_terminal(wide):
    assert max(map(visible_length, wide.render().splitlines())) <= 80


def test_a_wide_problem_fits_the_page(wide, pdflatex, text_of, tmp_path):
    (path,) = wide.save(tmp_path / "wide.tex")
    assert re.search(rf"\({len(wide.steps)}\)", text_of(pdflatex(path)))
