"""The formats of a page, and the press that turns a document into files."""

import json
import re
from base64 import b64encode
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from derive import files
from derive.render import markup
from derive.render.document import Block, Document
from derive.render.plot import Plot

if TYPE_CHECKING:
    from derive.render.templating import Templates
    from derive.render.typesetter import Typesetter


class Format(NamedTuple):
    suffix: str
    template: str
    markup: markup.Markup
    # From a document to the contents of its file, and of any that go beside it.
    write: "Callable[[Press, Format, Document, Path], dict[Path, bytes]]"


class Press:
    """It keeps compiled templates and loaded fonts from one document to the next."""

    def __init__(self, folder: str | PathLike[str] | None = None, fragment: bool = False) -> None:
        self.folder = None if folder is None else Path(folder)
        self._fragment = fragment
        self._templates: dict[type, Templates] = {}
        self._typesetter: Typesetter | None = None

    @property
    def inputs(self) -> list[Path]:
        """The one file in a folder of templates that has the suffix of a handout."""
        return [self.folder / markup.Word.STYLES] if self.folder else []

    def files(self, document: Document, path: Path) -> dict[Path, bytes]:
        format = SUFFIXES[path.suffix.lower()]
        return format.write(self, format, document, path)

    def source(self, document: Document, format: Format, **values: object) -> str:
        text = self._filled(
            format.template,
            format.markup,
            document=document,
            fragment=self._fragment,
            plot=Plot,
            svg=self.svg,
            **values,
        )
        return re.sub(r"\n{3,}(?=\S)", "\n\n", text).strip("\n") + "\n"

    def svg(self, block: Block) -> str:
        return self._filled("figure.svg.j2", FORMATS["html"].markup, plot=Plot(block))

    def _filled(self, template: str, style: markup.Markup, **values: object) -> str:
        from derive.render.templating import Templates

        if type(style) not in self._templates:
            self._templates[type(style)] = Templates(style, self.folder)
        return self._templates[type(style)].fill(template, **values)

    @property
    def typesetter(self) -> "Typesetter":
        from derive.render.typesetter import Typesetter

        self._typesetter = self._typesetter or Typesetter(self.folder)
        return self._typesetter


def _as_it_is(press: Press, format: Format, document: Document, path: Path) -> dict[Path, bytes]:
    return {path: files.encode(press.source(document, format))}


def _markdown(press: Press, format: Format, document: Document, path: Path) -> dict[Path, bytes]:
    """GitHub shows a picture only from a file of its own."""
    from urllib.parse import quote

    places = {
        block.anchor: path.with_name(f"{path.stem}-figure-{k}.svg")
        for k, block in enumerate(document.figures, 1)
    }
    images = {anchor: quote(place.name) for anchor, place in places.items()}
    return {
        path: files.encode(press.source(document, format, images=images)),
        **{places[block.anchor]: files.encode(press.svg(block)) for block in document.figures},
    }


def _embedded(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


def _notebook(press: Press, format: Format, document: Document, path: Path) -> dict[Path, bytes]:
    images = {b.anchor: _embedded("svg+xml", files.encode(press.svg(b))) for b in document.figures}
    # The template starts each cell with a form feed, which no text can hold.
    texts = press.source(document, format, images=images).split("\f")
    cells = [
        {
            "cell_type": "markdown",
            "id": f"cell-{k}",
            "metadata": {},
            "source": text.strip().splitlines(keepends=True),
        }
        for k, text in enumerate(filter(str.strip, texts), 1)
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {
        "cells": cells,
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return {path: files.encode(json.dumps(notebook, indent=1, ensure_ascii=False) + "\n")}


def _pdf(press: Press, format: Format, document: Document, path: Path) -> dict[Path, bytes]:
    return {path: press.typesetter.pdf(press.source(document, format))}


def _word(press: Press, format: Format, document: Document, path: Path) -> dict[Path, bytes]:
    images = {
        b.anchor: _embedded("png", press.typesetter.png(press.svg(b))) for b in document.figures
    }
    return {path: press.typesetter.docx(press.source(document, format, images=images))}


_MARKDOWN = markup.Markdown()
FORMATS = {
    "latex": Format(".tex", "document.tex.j2", markup.Tex(), _as_it_is),
    "pdf": Format(".pdf", "document.typ.j2", markup.Typst(), _pdf),
    "html": Format(".html", "document.html.j2", markup.Html(), _as_it_is),
    "markdown": Format(".md", "document.md.j2", _MARKDOWN, _markdown),
    "notebook": Format(".ipynb", "notebook.md.j2", _MARKDOWN, _notebook),
    "word": Format(".docx", "word.md.j2", markup.Word(), _word),
    "text": Format(".txt", "document.txt.j2", markup.Text(), _as_it_is),
}
SUFFIXES = {format.suffix: format for format in FORMATS.values()}
