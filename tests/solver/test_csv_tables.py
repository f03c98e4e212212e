"""Data files as people and spreadsheets save them."""

from fractions import Fraction

import pytest
from solver_support import derived, numbers, problem_of, prose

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
        "```csv\n" + CLEAN + "```\n",
        "x,y\n２,1\n－３．５,1200.25\n",
        'x,y\n2,$1\n(3.5),"$1,200.25"\n',
        "x;y\n2;1 €\n3,5-;1\u00a0200,25\u00a0€\n",
        "x,y\n2,TRUE\n-3.5,1200.25\n",
        "id,x,y\na,2,1\nb,-3.5,1200.25\nTotal,-1.5,1201.25\n",
        "id,x,y\na,2,1\nb,-3.5,1200.25\nSum:,,1201.25\n",
        "# of kids,x,y\n0,2,1\n3,-3.5,1200.25\n",
        "x,y\n# x y\n2,1\n-3.5,1200.25\n",
        "x,y\n# y, x\n2,1\n-3.5,1200.25\n",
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
        ("id,x,y\na,1,2\nb,1,2\nTotal,2,5\n", r"csv:4: the row 'Total'"),
        ("id,x,y\na,1,2\nb,1,2\nSum,,\n", r"csv:4: the row 'Sum'"),
        ("id,x,y\na,1,2\nb,3,4\nMean,2,3\n", r"csv:4: the row 'Mean'"),
        ("x,y\n1,2\nY,X\n3,4\n", r"csv:3: column [xy] has"),
        ("x,y\n1,cm\n1,2\n", r"csv:2: column y has 'cm'.*row of units"),
        ("x,y\n1,5%\n", r"csv:2: column y has '5%'.*0.05"),
        ("x,y\n1,$2\n1,€3\n", r"csv:3: column y has '€3'"),
        ("x,y\n1,(-2)\n", r"csv:2: column y has '\(-2\)'"),
        ("x,y\n1,10²\n", r"csv:2: column y has '10²'"),
        ("Week 3\nage,height\n1,2\n", r"no column for y, x. The columns are age, height"),
        ("\n", r"the file is empty"),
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


SURVEY = "name,Wage,educ,Hours worked\nA,7,1,0\nB,10,2,1\nC,12,4,-1\nD,9,0,4\n"


@pytest.fixture
def survey(tmp_path):
    """Each wage is 5 + 2 educ + hours."""
    (path := tmp_path / "survey.csv").write_text(SURVEY)
    return path


@pytest.mark.parametrize(
    ("model", "columns"),
    [
        ("wage = a + b educ + c h", {"h": "hours worked"}),
        ("wage_i = a + b educ_i + c h_i", {"h": "Hours worked"}),
        (r"\text{wage} = a + b \text{educ} + c h", {"h": "Hours worked"}),
        ("y = a + b x_1 + c x_2", {"y": "wage", "x1": "educ", "x_2": [0, 1, -1, 4]}),
    ],
)
def test_columns_are_named_in_the_model_or_in_the_data(survey, model, columns):
    derivation = derived(fit=model, over="a, b, c", data={"file": survey, **columns})
    assert derivation.values == {"a": 5, "b": 2, "c": 1}


def test_a_matrix_is_made_of_columns_and_a_constant(survey):
    (path := survey.with_name("wages.toml")).write_text(
        "fit = 'y = X w'\nover = 'w'\n[shapes]\nX = 'n x p'\n[data]\n"
        "file = 'survey.csv'\ny = 'wage'\nX = [1, 'educ', 'hours worked']\n"
    )
    assert numbers(derived(path)) == {"w": [5, 2, 1]}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"fit": "wage = a + b eduk", "over": "a, b"}, "no column for eduk. The columns are name"),
        ({"fit": "y = X w", "over": "w", "shapes": {"X": "n x p"}}, "X has several columns"),
    ],
)
def test_a_column_that_is_not_found_is_named(survey, keys, message):
    with pytest.raises(DeriveError, match=message):
        problem_of(**keys, data=survey)


def test_a_short_title_in_the_header_stays_a_product(tmp_path):
    (path := tmp_path / "sums.csv").write_text("x,y,bx\n1,2,9\n2,4,9\n")
    assert derived(fit="y = bx", over="b", data=path).values == {"b": 2}
