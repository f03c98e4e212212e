import re
from fractions import Fraction
from pathlib import Path

import pytest


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ([], "w"),
        (["--level", "hints"], "w w-key"),
        (["--variants", 2], "w-1 w-2"),
        (["--level", "bare", "--variants", 2], "w-1 w-1-key w-2 w-2-key"),
    ],
)
def test_the_names_of_the_files(cli, flags, names):
    assert cli("handout", "weighted-mean", "-o", "w.tex", *flags).status == 0
    assert set(contents()) == {f"{name}.tex" for name in names.split()}


def test_the_seed_decides_the_sheets(cli):
    def sheets(seed):
        outputs = ("-o", "w.tex", "-o", "w.pdf", "-o", "w.docx")
        cli("handout", "weighted-mean", *outputs, "--variants", 1, "--seed", seed)
        return contents()

    first = sheets(1)
    assert sheets(2)["w-1.tex"] != first["w-1.tex"]
    assert sheets(1) == first


def test_each_key_answers_its_own_sheet(cli):
    cli("handout", "least-squares", "-o", "w.txt", "--level", "bare", "--variants", 4)
    seen = set()
    for k in range(1, 5):
        sheet, key = (Path(f"w-{k}{end}.txt").read_text(encoding="utf-8") for end in ("", "-key"))
        x, y = (
            tuple(
                map(int, re.search(rf"{name} = \((.*?)\)", sheet)[1].replace("−", "-").split(","))
            )
            for name in "xy"
        )
        n = len(x)
        slope = Fraction(
            n * sum(a * b for a, b in zip(x, y)) - sum(x) * sum(y),
            n * sum(a * a for a in x) - sum(x) ** 2,
        )
        example = key.partition("Worked example")[2].replace("−", "-")
        assert re.search(rf"β̂₂ = [^,]*?(?<![\d/-]){slope},", example)
        seen.add((x, y))
    assert len(seen) == 4


def test_several_problems_number_their_steps_apart(cli):
    heading = ("--title", "Week 3", "--course", "STAT 101", "--date", "5 May")
    cli("handout", "best-constant", "hedge-ratio", "-o", "w.md", *heading)
    page = Path("w.md").read_text(encoding="utf-8")
    assert page.startswith("# Week 3\n\nSTAT 101 · 5 May\n\n## 1. ")
    second = page.partition("\n## 2. ")[2]
    assert "**(2.1)**" in second
    assert "Differentiate (2." in second


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give at least one problem"),
        (["--prove", "1 + a = a"], "1 + a = a: the claim is false"),
        (["saddle", "--variants", 2], "every sheet would be the same"),
        (["best-constant", "--variants", 0], "between 1 and"),
        (["best-constant", "-o", "w.odt"], "w.odt: the suffix"),
        (["best-constant", "--template", "absent"], "absent: there is no such folder"),
    ],
)
def test_a_failure_harms_no_file(cli, words, message):
    Path("w.tex").write_text("last week")
    run = cli("handout", *words, "-o", "w.tex")
    assert run.status == 2
    assert message in run.err
    assert contents() == {"w.tex": b"last week"}


def test_one_unwritable_file_keeps_all_from_being_written(cli):
    Path("w.tex").write_text("last week")
    Path("plain").write_text("not a folder")
    assert cli("handout", "best-constant", "-o", "w.tex", "-o", "plain/w.md").status == 2
    assert contents() == {"w.tex": b"last week", "plain": b"not a folder"}


def test_an_input_is_never_replaced(cli):
    Path("points.txt").write_text("x,y\n0,1\n1,3\n")
    run = cli("handout", "least-squares", "--data", "points.txt", "-o", "points.txt")
    assert "one of the inputs" in run.err
    assert contents() == {"points.txt": b"x,y\n0,1\n1,3\n"}


def test_the_styles_of_a_template_are_never_replaced(cli):
    cli("handout", "saddle", "-o", "reference.docx")
    before = contents()
    run = cli("handout", "best-constant", "--template", ".", "-o", "reference.docx")
    assert ("one of the inputs" in run.err, contents()) == (True, before)


def test_without_the_extra_the_message_gives_the_command(cli, monkeypatch):
    monkeypatch.setattr("derive.render.typesetter.find_spec", lambda name: None)
    run = cli("handout", "best-constant", "-o", "w.pdf")
    assert (run.status, contents()) == (2, {})
    assert re.search(r'-m pip install "pypandoc.binary\S+" "typst\S+"', run.err)
