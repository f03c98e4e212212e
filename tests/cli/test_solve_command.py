from pathlib import Path

import pytest

from derive.cli.arguments import KEYS as FLAGS
from derive.solver.input.keys import KEYS

LINE = ("--fit", "y_i = a + b x_i", "--over", "a,b")


def values(run):
    return {name: entry["value"] for name, entry in run.json["solution"].items()}


def test_every_key_of_a_problem_file_is_a_flag():
    assert set(FLAGS) == set(KEYS)


def test_json_has_the_documented_fields(cli):
    run = cli("solve", "least-squares", "--format", "json")
    assert (run.status, run.json["outcome"]) == (0, "unique")
    assert values(run) == {r"\beta_1": -4.5, r"\beta_2": 3.5}
    assert {step["verdict"] for step in run.json["steps"]} == {"given", "proved"}
    assert all(step["latex"] and step["rule"] and step["reason"] for step in run.json["steps"])


@pytest.mark.parametrize(
    "data",
    [
        ["--data", "points.csv"],
        ["--data", "x=0,1,2", "--data", "y=1, 3, 5"],
        ["--data", "x=[0,1,2]; y=[1.0,6/2,5]"],
        ["--data", "x=0 1 2", "--data", "y=1 3 5"],
        ["--data", "points.csv", "--data", "x=0,1,2"],
        ["--data", "y=Final mark", "--data", "points.csv"],
    ],
)
def test_data_from_a_file_or_from_flags(cli, data):
    Path("points.csv").write_text("x,y,final mark\n0,1,1\n1,3,3\n2,5,5\n")
    assert values(cli("solve", *LINE, *data, "--format", "json")) == {"a": 1, "b": 2}


def test_shapes_and_matrix_data_as_flags(cli):
    problem = ("--minimise", r"\|y - Xw\|^2", "--over", "w", "--shapes", "X=n x p, y=n, w=p")
    data = ("--data", "X=[[1,0],[0,2]]", "--data", "y=3,1")
    assert values(cli("solve", *problem, *data, "--format", "json")) == {"w": [3, 0.5]}


def test_a_formula_may_start_with_a_minus_sign(cli):
    assert values(cli("solve", "--maximize", "-x^2+6x", "--over", "x", "--format", "json")) == {
        "x": 3
    }
    assert cli("prove", "-(a-b)=b-a").status == 0


def test_a_value_stays_null_while_symbols_remain(cli):
    assert values(cli("solve", "best-constant", "--format", "json")) == {"m": None}


def test_no_optimum_is_an_answer(cli):
    run = cli("solve", "--minimize", "x^2-y^2", "--over", "x,y")
    assert run.status == 0
    assert "Outcome: no-optimum" in run.out


def test_a_false_claim_exits_with_1_and_a_counterexample(cli):
    run = cli("prove", "(a+b)^2 = a^2+b^2", "--format", "json")
    assert (run.status, run.json["outcome"]) == (1, "wrong")
    assert set(run.json["counterexample"]) == {"a", "b"}


def test_expand_prints_unicode(cli):
    assert "a² + 2ab + b²" in cli("expand", "(a+b)^2").out


def test_the_suffix_picks_the_format(cli):
    run = cli("solve", "best-constant", "-o", "a.tex", "-o", "sub/a.MD", "-o", "a.json")
    assert (run.status, run.out) == (0, "")
    starts = [
        Path(name).read_text(encoding="utf-8")[:2] for name in ("a.tex", "sub/a.MD", "a.json")
    ]
    assert starts == [r"\d", "# ", "{\n"]


def test_a_format_may_be_called_by_its_suffix(cli):
    assert cli("solve", "saddle", "--format", "tex").out.startswith(r"\documentclass")


def test_flags_may_stand_between_the_problems(cli):
    assert cli("handout", "saddle", "-o", "w.md", "best-constant").status == 0
    assert "## 2. " in Path("w.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(("name", "use"), [("points.csv", "--data"), ("notes.md", "derive check")])
def test_a_file_of_another_kind_is_sent_to_its_place(cli, name, use):
    Path(name).write_text("x,y")
    assert use in cli("solve", name).err


def test_a_printed_example_can_be_solved(cli):
    assert "least-squares" in cli("examples").out
    Path("mine.toml").write_text(cli("examples", "best-constant").out, encoding="utf-8")
    assert cli("solve", "mine.toml").out == cli("solve", "best-constant").out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["solve"], "give a problem"),
        (["solve", "least-square"], "Did you mean least-squares?"),
        (["examples", "rige"], "Did you mean ridge?"),
        (["solve", "absent.toml"], "absent.toml: there is no such file"),
        (["solve", "--minimize", "(x-1", "--over", "x"], "minimize:"),
        (["solve", "best-constant", "-o", "a.tx"], "a.tx: the suffix"),
        (["solve", "best-constant", "-o", "a" * 300 + ".tex"], "cannot write it"),
        (["solve", *LINE, "--data", "x=[1,2"], "--data x: expected a number"),
        (["solve", *LINE, "--data", "x=1,2", "--data", "x=3,4"], "x is given twice"),
        (["solve", *LINE, "--shapes", "X"], "--shapes X: expected a name and a value"),
        (["solve", "best-constant", "--format", "pdf"], "For a file, use -o"),
        (["slove"], "Did you mean solve?"),
        (["solve", "--minimze", "x"], "Did you mean --minimize?"),
        (["solve", "ridge", "--level", "bare"], "a flag of `derive handout`"),
        (["handout", "ridge", "-o", "a.md", "--level", "blank"], "Did you mean blanks?"),
        (["solve", "--minimize", "x^2", "-", "4x"], "Put a formula in single quotes"),
        (["solve", "x^2 - 0.5x"], "as in --minimize"),
        (["solve", *LINE, "--data", "book.xlsx"], "save the table as CSV"),
        (["solve", *LINE, "--data", "a.csv", "--data", "b.csv"], "give one file"),
        (["prove", "variance-of-sum"], "Did you mean variance-of-a-sum?"),
        (["examples", "portfolio"], "Did you mean minimum-variance-portfolio?"),
        (["check", "a+b=b+a"], "One formula goes to prove"),
    ],
)
def test_unusable_input_exits_with_2(cli, words, message):
    run = cli(*words)
    assert (run.status, run.out) == (2, "")
    assert message in run.err
