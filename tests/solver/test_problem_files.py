"""Reading a problem: the forms that are accepted, and the message for those that are not."""

from fractions import Fraction
from random import Random

import pytest
from solver_support import derived, problem_of, prose, squeezed

from derive.errors import DeriveError
from derive.solver.input.keys import built_in

MEAN = "minimize = '\\sum_{i=1}^n (x_i - m)^2'\nover = ['m']\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("minimize = '(x - 1'\nover = ['x']", r"toml:1: minimize: .*\n.*\(x - 1\n *\^"),
        ("minimize = 'x^2'\nover = ['y']", r"toml:2: over: y does not occur.*x"),
        ("minimize = 'x^2'\novr = ['x']", r"toml:2: ovr: .*Did you mean over"),
        ("minimize = 'a x^2'", r"over: name the unknowns.*The symbols are a, x"),
        ("fit = 'y ~ x'", r"a model is an equation"),
        ("\n", r"the file is empty"),
        ("over = ['x']", r"give one of minimize"),
        ("minimize = 'x^2'\nmaximize = 'x'\nover = ['x']", r"not minimize and maximize"),
        ("minimize = 'x = 1'\nover = ['x']", r"no equals sign"),
        ("minimize = \"\\beta^2\"\nover = ['\\beta']", r"backspace; use single quotes"),
        ("minimize = 'x'Ax'\nover = ['x']", r"toml:1:\d+: .*A prime ends a string"),
        ("minimize = 'x^2'\nover = ['x']\nsubject_to = ['x > 1']", r"inequalities under assume"),
        ("minimize = 'x^2'\nover = ['x', 'x']", r"named twice"),
        ("minimize = 'Ax'\nover = ['x']\n[shapes]\nA = 'n x n'\nx = 'n'", r"must be a number"),
        ("minimize = 'x^T A x'\nover = ['x']\n[shapes]\nA = '2 x 3'\nx = '3'", r"multiplied"),
        ("prove = 'x = x'\nover = ['x']", r"prove takes no over"),
        ("fit = 'a + b x_i'\nover = ['a']", r"a model is an equation"),
        (MEAN.replace("'m'", "'n'"), r"n counts terms"),
        (MEAN + "[data]\nz = [1]", r"toml:4: data: .*no known quantity z"),
        (MEAN + "[data]\nx = [1, 'two']", r"entry 2 of x is 'two'"),
        (MEAN + "[data]\nx = 3", r"x must be a list of numbers"),
        (MEAN + "[data]\nx = [1, 2]\nn = 3", r"ragged"),
        (MEAN + "[data]\nx = [1]\ntitle = 'T'", r"must stand above the \[data\] table"),
        (MEAN.replace("x_i", "i") + "[data]\nn = 40000000", r"n passes the limit"),
        (MEAN + "data = 'missing.csv'", r"missing.csv: there is no such file"),
        (MEAN + "assume = ['x_i > 0']\n[data]\nx = [1, -1]", r"break the assumption x_i > 0"),
    ],
)
def test_bad_input_names_the_place_and_the_cause(tmp_path, text, message):
    path = tmp_path / "problem.toml"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(DeriveError, match=message):
        derived(path)


@pytest.mark.parametrize("text", [f"```toml\n{MEAN}```\n", MEAN.replace(" =", "\u00a0=")])
def test_a_file_copied_from_a_page_is_read(tmp_path, text):
    (path := tmp_path / "problem.toml").write_text(text, encoding="utf-8")
    assert derived(path, data={"x": [1, 5]}).values == {"m": 3}


def test_a_misspelt_built_in_gets_a_suggestion():
    with pytest.raises(DeriveError, match="Did you mean least-squares"):
        problem_of("least-square")


@pytest.mark.parametrize(
    ("model", "objective"),
    [
        (r"y_i = a + b x_i + \varepsilon_i", r"\sum_{i=1}^N(y_i-a-bx_i)^2"),
        ("w_t = a + b u_t", r"\sum_{t=1}^T(w_t-a-bu_t)^2"),
        ("y_t = a + b y_{t-1}", r"\sum_{t=2}^T(y_t-a-by_{t-1})^2"),
        ("y = a + b x", r"\sum_{i=1}^N(y_i-a-bx_i)^2"),
    ],
)
def test_a_model_becomes_a_sum_of_squares(model, objective):
    assert squeezed(problem_of(fit=model, over="a, b").formula) == objective


def test_decimals_are_exact():
    derivation = derived(minimize=r"\sum_i (x_i - m)^2", over="m", data={"x": [0.1, 0.2]})
    assert derivation.values == {"m": Fraction(3, 20)}


@pytest.mark.parametrize("name", [r"\chi^2", "x"])
def test_a_name_that_cannot_be_a_function_is_explained(name):
    derivation = derived(minimize="x^2", over="x", name=name)
    assert f"It is {name}, which we write as f" in prose(derivation)


PIECES = [*"'\"[]{}()=,_^\\#-0.\n xn", "'''", "inf", "1e999", r"\sum", r"\sigma^2", "[[", "true"]


def mutated(random):
    """A built-in problem with a few characters or lines cut, added or moved."""
    paths = list(built_in().values())
    text = random.choice(paths).read_text(encoding="utf-8")
    for _ in range(random.randint(1, 3)):
        at, lines = random.randrange(len(text)), text.splitlines(keepends=True)
        other = random.choice(random.choice(paths).read_text(encoding="utf-8").splitlines(True))
        row = random.randrange(len(lines))
        text = random.choice(
            [
                text[:at] + text[at + random.randint(1, 4) :],
                text[:at] + random.choice(PIECES) + text[at:],
                "".join([*lines[:row], other, *lines[row + 1 :]]),
            ]
        )
    return text


def test_no_mutated_file_gives_a_traceback(tmp_path):
    random, path, refused = Random(1), tmp_path / "problem.toml", 0
    for _ in range(600):
        path.write_text(mutated(random), encoding="utf-8")
        try:
            problem_of(path)
        except DeriveError as error:
            assert str(path) in str(error)
            refused += 1
    assert 100 < refused < 550
