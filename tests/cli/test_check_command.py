import io
import json
import re
from pathlib import Path

import pytest

from derive.checker import run

RIGHT = "Expanding,\n\n$$(a+b)^2 = a^2 + 2ab + b^2$$\n"
WRONG = "Expanding,\n\n$$(a+b)^2 = a^2 - 2ab + b^2$$\n"
UNREAD = "$$\\mystery{a} + 1 = 1 + \\mystery{a}^2$$\n"


def write(**texts):
    for name, text in texts.items():
        Path(name.replace("_", ".")).write_text(text, encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "flags", "status"),
    [
        (RIGHT, [], 0),
        (RIGHT, ["--strict"], 0),
        (WRONG, [], 1),
        (UNREAD, [], 0),
        (UNREAD, ["--strict"], 1),
        ("No formulas.", [], 2),
        ("No formulas.", ["--allow-empty"], 0),
    ],
)
def test_exit_status(cli, text, flags, status):
    write(a_md=text)
    assert cli("check", "a.md", *flags).status == status


def test_a_finding_reads_like_a_compilers(cli):
    write(a_md=WRONG)
    headline, source, carets, *rest = cli("check", "a.md").out.splitlines()
    assert headline.startswith("a.md:3:11: wrong: ")
    assert source == "    3 | $$(a+b)^2 = a^2 - 2ab + b^2$$"
    assert "2ab" in source[carets.index("^") : len(carets)]
    found = dict(re.findall(r"= ([a-z ]+): (.*)", "\n".join(rest)))
    at = {name: int(n) for name, n in re.findall(r"(\w) = (-?\d+)", found["counterexample"])}
    assert int(found["left side"]) == (at["a"] + at["b"]) ** 2
    assert int(found["right side"]) == (at["a"] - at["b"]) ** 2
    assert found["suggestion"].replace(" ", "") == "a^2+2ab+b^2"
    assert (
        rest[-1] == "1 file, 1 step: 0 proved, 0 tested, 1 wrong, 0 given, 0 undecided, 0 unread."
    )


def test_a_long_line_is_cropped_around_the_fault(cli):
    write(a_md="Words. " * 200 + "So $2 + 2 = 5$. " + "More. " * 200)
    source = cli("check", "a.md").out.splitlines()[1]
    assert len(source) < 130
    assert "2 + 2 = 5" in source


def test_all_lists_the_sound_steps_too(cli):
    write(a_md=RIGHT)
    assert "a.md:3:11" not in cli("check", "a.md").out
    assert "a.md:3:11: proved" in cli("check", "a.md", "--all").out


def test_a_file_with_no_mathematics_is_never_a_pass(cli):
    write(a_md=RIGHT, b_md="Only words.")
    run = cli("check", ".")
    assert run.status == 0
    assert "b.md: note: no mathematics found" in run.out
    assert "1 other file had no mathematics" in run.out


def test_an_unreadable_file_leaves_the_rest_checked(cli):
    write(a_ipynb='{"cells": [', b_md=WRONG)
    run = cli("check", ".", "--format", "json")
    broken, other = run.json["files"]
    assert run.status == 2
    assert broken["error"] and broken["steps"] == []
    assert [
        (s["line"], s["column"], s["end_line"], s["cell"], s["verdict"]) for s in other["steps"]
    ] == [(3, 11, 3, None, "wrong")]


def test_a_fault_of_ours_in_one_file_leaves_the_rest_checked(tmp_path, monkeypatch):
    original = run.check_document

    def failing(document, path):
        return original(document, path) if path.endswith("b.md") else 1 / 0

    monkeypatch.setattr(run, "check_document", failing)
    for name in ("a.md", "b.md"):
        (tmp_path / name).write_text("$$1 + 1 = 3$$")
    first, second = run.check_files([tmp_path / "a.md", tmp_path / "b.md"], workers=1)
    assert "please report" in first.error
    assert len(second.wrong) == 1


def test_standard_input(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(WRONG.encode("utf-16"))))
    assert cli("check", "-").out.startswith("<stdin>:3:11: wrong")


def test_a_preamble_supplies_macros(cli):
    write(a_tex=r"\[ \twice{a} = a + a \]", macros_sty=r"\newcommand{\twice}[1]{2#1}")
    run = cli("check", "a.tex", "--preamble", "macros.sty", "--format", "json")
    assert run.json["counts"]["proved"] == 1


def test_a_file_name_cannot_break_out_of_an_annotation(cli):
    Path("50%,a\n::warning::b.md").write_text(WRONG)
    annotation, summary = cli("check", ".", "--format", "github").out.splitlines()
    assert annotation.startswith("::error file=50%25%2Ca%0A%3A%3Awarning%3A%3Ab.md,line=3,")
    assert not summary.startswith("::")


def test_escape_codes_in_a_document_do_not_reach_the_terminal(cli):
    write(a_md="\x1b[2J So $2 + 2 = 5$.")
    run = cli("check", "a.md")
    assert run.status == 1
    assert "\x1b" not in run.out


def test_sarif(cli):
    Path("my notes.md").write_text(WRONG + "\n" + RIGHT.replace("a", "c"))
    log = cli("check", "my notes.md", "--format", "sarif").json
    (result,) = log["runs"][0]["results"]
    assert (log["version"], result["level"], result["ruleId"]) == ("2.1.0", "error", "wrong")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20notes.md"},
        "region": {"startLine": 3, "startColumn": 11, "endLine": 3},
    }


def test_a_notebook_finding_names_its_cell(cli):
    cells = [{"cell_type": "code", "source": ""}, {"cell_type": "markdown", "source": WRONG}]
    write(a_ipynb=json.dumps({"cells": cells}))
    assert cli("check", "a.ipynb").out.startswith("a.ipynb:cell 2:3:11: wrong")
    assert "line=" not in cli("check", "a.ipynb", "--format", "github").out


def test_the_marking_report_opens_with_a_table(cli):
    write(a_md=RIGHT, c_md="Words.", **{"<i>b_md": "<script>x</script> So $2 + 2 = 5$."})
    assert cli("check", ".", "-o", "report.html").status == 1
    page = Path("report.html").read_text(encoding="utf-8")
    rows = [re.sub("<[^>]*>", " ", row).split() for row in re.findall("(?s)<tr>.*?</tr>", page)]
    assert rows[1] == ["&lt;i&gt;b.md", "line", "1", "0", "0", "1", "0", "0", "0"]
    assert rows[2] == ["a.md", "none", "found", "1", "0", "0", "0", "0", "0"]
    assert rows[3] == ["c.md", "Not", "checked:", "no", "mathematics", "found"]
    assert page.index("</table>") < page.index("<math")
    assert "<script" not in page


def test_a_report_never_replaces_a_document(cli):
    write(a_txt=RIGHT)
    assert cli("check", "a.txt", "-o", "a.txt").status == 2
    assert Path("a.txt").read_text() == RIGHT
