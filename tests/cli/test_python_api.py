from fractions import Fraction

import numpy
import pytest
import sympy

import derive


def test_every_public_name_exists():
    assert all(callable(getattr(derive, name)) for name in derive.__all__)
    assert not hasattr(derive, "integrate")


def test_sympy_in_and_sympy_out():
    x, a = sympy.symbols("x a")
    derivation = derive.solve(minimize=x**2 - 2 * a * x, over=[x])
    assert derivation.outcome == "unique"
    assert derivation.solution["x"] == derivation.solution[x] == a


def test_numpy_data_agree_with_numpy():
    x, y = numpy.array([0.5, 1.5, 2.0, 4.25]), numpy.array([1, 2, 2, 7])
    found = derive.solve("least-squares", data={"x": x, "y": y}).values
    assert isinstance(found[r"\beta_2"], Fraction)
    assert [found["beta_2"], found["beta_1"]] == pytest.approx(numpy.polyfit(x, y, 1))
    assert "beta_3" not in found


def test_conditions_and_steps_are_latex(solved):
    derivation = solved("best-linear-predictor")
    assert r"\operatorname{Var}(X) > 0" in derivation.conditions
    assert derivation.steps[0].latex.endswith(r"\mathbb{E}[(Y - (\beta_0 + \beta_1 X))^2]")


def test_prove_and_expand():
    assert derive.prove("variance-of-a-sum").outcome == "proved"
    assert derive.prove(r"\sqrt{x^2} = x").outcome == "wrong"
    assert derive.prove(r"\sqrt{x^2} = x", assume="x > 0").outcome == "proved"
    (result,) = derive.expand("(a+1)^2").solution.values()
    assert result == sympy.expand((sympy.Symbol("a") + 1) ** 2)


def test_check_takes_paths_or_a_list(tmp_path):
    (path := tmp_path / "a.md").write_text("So $2 + 2 = 5$ and $3 + 3 = 6$.")
    for report in (derive.check(path), derive.check([str(path)]), derive.check(tmp_path)):
        assert (len(report.steps), [step.column for step in report.wrong]) == (2, [11])


def test_results_display_themselves_in_a_notebook(solved):
    assert "$$\n" in solved("best-constant")._repr_markdown_()
    html = derive.check_text("So $2 + 2 = 5$.")._repr_html_()
    assert "<math" in html
    assert "<html" not in html


def test_files_to_write_may_come_as_a_list(solved, tmp_path):
    paths = [tmp_path / "a.tex", tmp_path / "a.txt"]
    assert solved("saddle").save(paths) == derive.handout(solved("saddle"), paths) == paths


def test_handout_returns_what_it_wrote(solved, tmp_path):
    paths = derive.handout([solved("best-constant"), "saddle"], tmp_path / "w.md", level="bare")
    assert sorted(paths) == sorted(tmp_path.iterdir()) == [tmp_path / "w-key.md", tmp_path / "w.md"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: derive.solve(minimse="x^2", over="x"), "Did you mean minimize?"),
        (lambda: derive.solve(42), "give a problem's name"),
        (lambda: derive.handout("saddle", "w.md", level="blank"), "Did you mean blanks?"),
        (lambda: derive.handout("saddle"), "give a file"),
        (lambda: derive.check_text("", format="rst"), "not 'rst'"),
        (lambda: derive.check_text("").render("xml"), "not 'xml'"),
        (lambda: derive.check(".", workers=0), "1 or more"),
        (lambda: derive.check(), "give the documents"),
        (lambda: derive.check(3), "expected a file's name, not int"),
        (lambda: derive.check_text(b"$1 = 1$"), "expected a string, not bytes"),
        (lambda: derive.solve("saddle").save(), "give a file"),
        (lambda: derive.handout("saddle", "w.md", variants="2"), "expected a whole number"),
        (lambda: derive.handout("saddle", "w.md", "w-key.md", level="bare"), "both have this name"),
        (lambda: derive.prove(sympy.Symbol("x") == 1), "write Eq(a, b)"),
    ],
)
def test_unusable_input_raises_derive_error(call, message):
    with pytest.raises(derive.DeriveError) as raised:
        call()
    assert message in str(raised.value)
