import json
import re
from html import unescape
from itertools import cycle, product
from xml.etree import ElementTree
from zipfile import ZipFile

import pypandoc
import pytest

import derive
from derive.render.levels import LEVELS

SAMPLE = ("least-squares", "ridge", "cobb-douglas", "variance-of-the-mean", "bernoulli-mle")
AWKWARD = r'50% & <b>x</b> #1 \input{y} $a$ *b* _c_ "d" [e](f) @g ~h^ // `i`'


def pytest_generate_tests(metafunc):
    if "level" in metafunc.fixturenames:
        is_whole = metafunc.config.getoption("--every-handout")
        pairs = product(derive.examples(), LEVELS) if is_whole else zip(SAMPLE, cycle(LEVELS))
        metafunc.parametrize(("name", "level"), list(pairs))


def test_latex_compiles_with_no_overfull_line(name, level, solved, pdflatex, tmp_path):
    for path in derive.handout(solved(name), tmp_path / "w.tex", level=level):
        assert pdflatex(path).exists()


def test_no_typeset_format_shows_raw_tex(name, level, solved, text_of, tmp_path):
    paths = (tmp_path / f"w.{suffix}" for suffix in ("pdf", "docx", "html", "txt"))
    for path in derive.handout(solved(name), *paths, level=level):
        text = text_of(path).partition("<script>")[0]
        assert re.findall(r"\\[A-Za-z]{2,}|[_^]\{", text) == [], path.name
        assert {".docx": "<m:oMath>", ".html": "<math"}.get(path.suffix, " ") in text


def test_markdown_cannot_mistake_a_formula_for_markup(name, level, solved, tmp_path):
    """GitHub reads a page as Markdown before it looks for dollars."""
    for path in derive.handout(solved(name), tmp_path / "w.md", tmp_path / "w.ipynb", level=level):
        if path.suffix == ".md":
            source = path.read_text(encoding="utf-8")
            html = pypandoc.convert_text(
                source, "html", "commonmark", extra_args=["--wrap=preserve"]
            )
            written, read = (
                [re.sub(r"\s|\\+$", "", f, flags=re.M) for f in re.findall(r"\$+([^$]+)\$+", text)]
                for text in (source, unescape(html))
            )
            assert read == written


def test_fragments_share_one_document(solved, pdflatex, text_of, tmp_path):
    for stem, name in (("a", "best-constant"), ("b", "best-linear-predictor")):
        solved(name).save(tmp_path / f"{stem}.tex", fragment=True)
    (main := tmp_path / "main.tex").write_text(
        r"\documentclass{article}\usepackage{amsmath,amssymb}\usepackage[margin=25mm]{geometry}"
        r"\begin{document}\input{a}\input{b}\end{document}"
    )
    steps = len(solved("best-constant").steps) + len(solved("best-linear-predictor").steps)
    assert f"({steps})" in text_of(pdflatex(main, passes=2))


@pytest.mark.parametrize("suffix", ["tex", "pdf", "html", "md", "ipynb", "docx"])
def test_a_figure_is_drawn_in_each_format(suffix, solved, text_of, tmp_path):
    page, *beside = derive.handout(solved("least-squares"), tmp_path / f"my page.{suffix}")
    mark = {
        "tex": r"\addplot[only marks] coordinates {" + "\n      (2,1) (3,6) (2,4)",
        "pdf": "residuals.",
        "html": "<svg",
        "md": "](my%20page-figure-1.svg)",
        "ipynb": "data:image/svg+xml",
        "docx": "<pic:pic>",
    }
    assert mark[suffix] in text_of(page)
    assert [path.name for path in beside] == ["my page-figure-1.svg"] * (suffix == "md")


def test_the_drawn_line_passes_through_the_fitted_point(solved, tmp_path):
    """The line through the three points meets (3, 6), and passes midway between the others."""
    _, figure = derive.handout(solved("least-squares"), tmp_path / "w.md")
    svg = ElementTree.parse(figure)
    low, on, high = ((float(c.get("cx")), float(c.get("cy"))) for c in svg.iterfind(".//{*}circle"))
    points = svg.findall(".//{*}polyline")[-1].get("points").split()
    (x0, y0), (x1, y1) = (map(float, point.split(",")) for point in (points[0], points[-1]))
    for x, y in (on, (low[0], (low[1] + high[1]) / 2)):
        assert y0 + (y1 - y0) * (x - x0) / (x1 - x0) == pytest.approx(y, abs=0.5)
    assert low[1] > high[1]


def test_word_keeps_a_reason_with_its_formula(solved, text_of, tmp_path):
    (path,) = derive.handout(solved("best-constant"), tmp_path / "w.docx")
    with ZipFile(path) as archive:
        styles = ElementTree.fromstring(archive.read("word/styles.xml"))
    (style,) = (s for s in styles if "LeadIn" in s.attrib.values())
    assert style.find("{*}pPr/{*}keepNext") is not None
    assert text_of(path).count('"LeadIn"') == len(solved("best-constant").steps)


def test_a_notebook_has_a_cell_for_each_step_and_each_answer(solved, tmp_path):
    derivation = solved("best-constant")
    sheet, _ = derive.handout(derivation, tmp_path / "w.ipynb", level="blanks")
    notebook = json.loads(sheet.read_text(encoding="utf-8"))
    starts = [cell["source"][0] for cell in notebook["cells"]]
    assert notebook["nbformat"] == 4
    assert sum(start.startswith("**(") for start in starts) == len(derivation.steps)
    assert starts.count("*Your answer:*") >= len(derivation.steps) - 1


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    derivation = derive.solve("best-constant", meaning=AWKWARD, title=AWKWARD)
    stem = tmp_path_factory.mktemp("awkward") / "w"
    return lambda suffix: derive.handout(derivation, f"{stem}.{suffix}", course=AWKWARD)[0]


@pytest.mark.parametrize(
    ("suffix", "reader"), [("html", "html"), ("md", "gfm"), ("ipynb", "ipynb"), ("docx", "docx")]
)
def test_user_text_stays_text(suffix, reader, awkward):
    plain = pypandoc.convert_file(awkward(suffix), "plain", reader, ["--wrap=none", "--standalone"])
    assert plain.count(AWKWARD) >= 3


def test_user_text_stays_text_in_a_pdf(awkward, text_of):
    assert "".join(text_of(awkward("pdf")).split()).count(AWKWARD.replace(" ", "")) == 3


def test_user_text_stays_text_in_latex(awkward, pdflatex, text_of):
    text = "".join(text_of(pdflatex(awkward("tex"))).split())
    assert text.count(r"50%&<b>x</b>#1\input{y}$a$*b*_c_") == 3


def test_any_script_in_a_title_compiles(solved, pdflatex, text_of, tmp_path):
    title = "Übung “3”\n– Łódź, β₁ ≥ 0, 統計 \N{CHART WITH UPWARDS TREND}"
    (path,) = derive.handout(solved("best-constant"), tmp_path / "w.tex", title=title)
    assert "U+7D71" in text_of(pdflatex(path))


def test_words_in_a_product_do_not_run_together():
    page = derive.expand(r"\text{price}_i \text{tax} (a + b)").render("latex")
    assert r"\mathrm{price}_i \, \mathrm{tax}" in page
