from pathlib import Path

import pytest


def look(name, text, encoding="utf-8"):
    Path("look").mkdir(exist_ok=True)
    Path("look", name).write_text(text, encoding=encoding)


@pytest.mark.parametrize(
    ("template", "suffix"),
    [
        ("document.tex.j2", "tex"),
        ("document.typ.j2", "pdf"),
        ("document.html.j2", "html"),
        ("document.md.j2", "md"),
        ("document.md.j2", "ipynb"),
        ("document.txt.j2", "txt"),
        ("word.md.j2", "docx"),
    ],
)
def test_one_block_is_replaced_and_the_rest_inherited(cli, text_of, template, suffix):
    footer = "<% block footer %>Café<< document.course >><% endblock %>"
    step = "<% block step %>Step<< block.number >> << super() >><% endblock %>"
    look(template, f'<% extends "derive/{template}" %>{footer}{step}', encoding="cp1252")
    cli("handout", "best-constant", "-o", f"w.{suffix}", "--template", "look", "--course", "B12")
    text = text_of(Path(f"w.{suffix}"))
    assert all(part in text for part in ("CaféB12", "Step2", "The objective"))


def test_a_whole_template_is_replaced_and_its_values_escaped(cli):
    look("document.tex.j2", "<< document.title >>")
    run = cli("solve", "saddle", "--title", "50% & #1", "--format", "latex", "--template", "look")
    assert run.out == "50\\% \\& \\#1\n"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("document.tex.j2", "\n<% if %>", "document.tex.j2:2: Expected an expression"),
        ("document.tex.j2", "<< document.titel >>", "has no attribute 'titel'"),
        ("document.tex.j2", '<% extends "document.tex.j2" %>', "this template uses itself"),
        ("document.tex.j2", '<% include "logo.tex" %>', "there is no template logo.tex"),
        ("document.tex.j2", "<< document.__class__.__mro__ >>", "is unsafe"),
        ("document.tex", "", "Did you mean document.tex.j2?"),
        ("document.typ.j2", "#nonsense()", "unknown variable: nonsense"),
    ],
)
def test_a_faulty_template_is_explained(cli, name, text, message):
    look(name, text)
    run = cli("handout", "best-constant", "-o", "w.tex", "-o", "w.pdf", "--template", "look")
    assert run.status == 2
    assert message in run.err
    assert not Path("w.tex").exists()
