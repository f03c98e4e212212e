import re

import pytest
from pypdf import PdfReader

import derive
from derive.notation.latex import latex


def squeezed(text):
    return re.sub(r"\s|&|\\\\|\\quad \{\}", "", text)


def sheet_and_key(derivation, level, path):
    sheet, key, *_ = derive.handout(derivation, path, level=level)
    return sheet.read_text(encoding="utf-8"), key.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", derive.examples())
def test_no_result_is_in_a_students_file(name, solved, tmp_path):
    derivation = solved(name)
    question, _ = sheet_and_key(derivation, "bare", tmp_path / "w.tex")
    results = [
        squeezed(latex(node.args[-1]))
        for step in derivation.work.steps
        if step.boxed or step.rule in ("chain-rule", "power-rule", "gradient", "hessian", "expand")
        for node in step.formula.walk()
        if node.kind == "rel"
    ]
    # A single symbol or digit is bound to occur somewhere.
    secrets = [result for result in results if len(result) > 9 and result not in squeezed(question)]
    for level in ("blanks", "hints", "bare"):
        sheet, key = sheet_and_key(derivation, level, tmp_path / "w.tex")
        assert [secret for secret in secrets if secret in squeezed(sheet)] == []
        assert "tikzpicture" not in sheet
        assert not re.search("unique global|global m..imisers", sheet)
        assert "Answer key" in key
        assert "Answer key" not in sheet


@pytest.mark.parametrize("suffix", ["tex", "pdf", "html", "md", "ipynb", "docx", "txt"])
@pytest.mark.parametrize("level", ["blanks", "hints", "bare"])
def test_the_number_is_only_in_the_key(level, suffix, text_of, tmp_path):
    """The mean of the data is 4321."""
    derivation = derive.solve(minimize=r"\sum_{i=1}^n (x_i-m)^2", over="m", data={"x": [8000, 642]})
    sheet, *others = derive.handout(derivation, tmp_path / f"w.{suffix}", level=level)
    assert all("-key" in path.name for path in others)
    assert "8000" in text_of(sheet)
    assert "4321" not in text_of(sheet)
    assert "4321" in text_of(others[0])


@pytest.mark.parametrize("level", ["blanks", "hints", "bare"])
def test_data_too_long_to_list_are_given_as_sums(level, tmp_path):
    derivation = derive.solve("least-squares", data={"x": range(1, 101), "y": [1, 3] * 50})
    sheet, _ = sheet_and_key(derivation, level, tmp_path / "w.tex")
    assert r"\sum x_i = 5050" in sheet


def test_blanks_leave_prompts_and_room_while_hints_give_only_reasons(solved, tmp_path):
    blanks, _ = sheet_and_key(solved("least-squares"), "blanks", tmp_path / "w.tex")
    hints, _ = sheet_and_key(solved("least-squares"), "hints", tmp_path / "w.tex")
    assert r"\frac{\partial g}{\partial \beta_1} = \dots" in blanks
    assert r"\sum x_i = \dots" in blanks
    assert r"\vspace" in blanks
    assert "chain rule" in hints
    assert r"\partial" not in hints


@pytest.mark.parametrize("name", ["least-squares", "best-linear-predictor", "variance-of-the-mean"])
def test_the_key_names_the_first_step_that_differs(name, solved, tmp_path):
    sheet, key = sheet_and_key(solved(name), "mistake", tmp_path / "w.md")
    spoiled, correct = (
        dict(re.findall(r"\*\*\((\d+)\)\*\*.*?\$\$(.*?)\$\$", text, re.DOTALL))
        for text in (sheet, solved(name).render("markdown"))
    )
    first, *carried = (number for number in spoiled if spoiled[number] != correct.get(number))
    assert f"**The wrong step is** ({first})" in key
    assert r"\boxed" in spoiled[carried[-1]]
    assert "The wrong step is" not in sheet


def test_a_question_is_on_the_page_of_its_answer(solved, tmp_path):
    problems = [solved("least-squares"), solved("weighted-mean"), solved("poisson-mle")]
    sheet, _ = derive.handout(problems, tmp_path / "w.pdf", level="bare")
    pages = [page.extract_text() for page in PdfReader(sheet).pages]
    assert sum("The data" in page for page in pages) > 1
    assert [page.count("The data") for page in pages] == [page.count("Give the") for page in pages]
