"""Data files as people and spreadsheets save them."""

from fractions import Fraction

import pytest
from solver_support import derived, problem_of, prose

from derive.errors import DeriveError

CLEAN = "x,y\n2,1\n-3.5,1200.25\n"


def columns(tmp_path, content):
    path = tmp_path / "points.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    values = problem_of("least-squares", data=path).data.values
    return [[values[name][k] for k in range(values["N"])] for name in ("x_{#}", "y_{#}")]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        "Größe,x,y\né,2,1\nü,-3.5,1200.25\n".encode("cp1252"),
        "x;y\n2;1\n-3,5;1200,25\n",
        "x;y\n2;1\n-3,5;1.200,25\n",
        'x,y\n2,1\n−3.5,"1,200.25"\n',
        CLEAN.replace(",", "\t"),
        "x   y\n  2 1\n-3.5  1200.25\n",
        "\nx,y\n\n2,1\n,\n-3.5,1200.25\n\n",
        "y against x, week 3\n\n" + CLEAN,
        "id, Y , X \na,1,2\nb,1200.25,-3.5\n",
        "x_i,y_i\n2.0,1\n# a note\n-7/2,1.20025e3\n",
    ],
)
def test_each_form_gives_the_clean_numbers(tmp_path, content):
    assert columns(tmp_path, content) == [[2, Fraction(-7, 2)], [1, Fraction(4801, 4)]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,y\n1,2\n3,\n", r"csv:3: column y has no value"),
        ("x,y\n1,2\n3\n", r"csv:3: column y has no value"),
        ("x,y\n1,2\n#N/A,4\n", r"csv:3: column x has '#N/A'"),
        ("x,y\nnan,2\n", r"csv:2: column x has 'nan'"),
        ("x,y\n1_0,2\n", r"csv:2: column x has '1_0'"),
        ("x,y\n1,2\nx,y\n3,4\n", r"csv:3: column [xy] has"),
        ("x,y\n1,5,2,5\n", r"csv:2: this row has 4 cells.*semicolons"),
        ("x;y\n1,200;3\n", r"csv:2: cannot tell what '1,200' is"),
        ("x;y\n1,5;3.25\n", r"mixes decimal commas and points"),
        ("id,x,y\na,1,2\nTotal,1,2\n", r"csv:3: the row 'Total'"),
        ("x,X,y\n1,2,3\n", r"'x' and 'X' could each be x"),
        ("x,z\n1,2\n", r"no column for y"),
        ("1,2\n3,4\n", r"no header row"),
        ("x,y\n", r"no rows below the header"),
    ],
)
def test_a_fault_is_named_with_its_row(tmp_path, content, message):
    with pytest.raises(DeriveError, match=message):
        columns(tmp_path, content)


def test_a_long_file_beside_the_problem_is_fitted_exactly(tmp_path):
    rows = "".join(f"{k / 10},{(3 * k + 5) / 10}\n" for k in range(2000))
    (tmp_path / "long.csv").write_text("x,y\n" + rows)
    (tmp_path / "line.toml").write_text("fit = 'y = a + b x'\nover = 'a, b'\ndata = 'long.csv'\n")
    derivation = derived(tmp_path / "line.toml")
    assert derivation.values == {"a": Fraction(1, 2), "b": 3}
    assert "long.csv" in prose(derivation)
