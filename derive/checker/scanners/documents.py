"""Choose a scanner for a document, and gather the macros that it may use."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from derive import files
from derive.checker.scanners import latex, markdown
from derive.checker.scanners.preamble import macros_around, macros_from
from derive.checker.scanners.source import Source
from derive.errors import DeriveError, did_you_mean
from derive.notation.macros import Macros, common_macros, definitions_in

FORMATS = {
    ".md": "markdown", ".markdown": "markdown", ".qmd": "markdown", ".rmd": "markdown",
    ".mdx": "markdown", ".myst": "markdown", ".tex": "latex", ".ltx": "latex", ".rnw": "latex",
    ".ipynb": "notebook", ".txt": "text", ".docx": "word",
}  # fmt: skip
_TEXT_FORMATS = ("markdown", "latex", "text", "notebook")
_MAY_BE_PASTED = re.compile(r"\\[a-z]|[\^=]")
_IS_LATEX = re.compile(r"^\s*\\(?:documentclass|begin\{document\}|section|chapter)\b", re.M)


class Document(NamedTuple):
    sources: list[Source]
    macros: Macros


def open_document(path: Path, preamble: Sequence[Path]) -> Document:
    format = FORMATS.get(path.suffix.lower(), "text")
    if format == "word":
        return scan(_word_as_markdown(path), "markdown", None, preamble)
    return scan(files.read_text(path), format, path, preamble)


def scan(text: str, format: str, path: Path | None, preamble: Sequence[Path]) -> Document:
    if format not in _TEXT_FORMATS:
        raise DeriveError(
            f"the format is one of {', '.join(_TEXT_FORMATS)}, not {format!r}."
            + did_you_mean(format, _TEXT_FORMATS)
        )
    is_latex = format == "latex" or (format == "text" and bool(_IS_LATEX.search(text)))
    sources = [latex.visible_part(text)] if is_latex else _sources(text, format)
    visible = "\n".join(source.visible for source in sources)
    for source in sources:
        source.definitions = definitions_in(source.visible)
        source.hide([definition.span for definition in source.definitions])
    # A macro holds from the start, since pages often keep theirs at the end.
    own = [definition for source in sources for definition in source.definitions]
    macros = {
        **common_macros(),
        **{definition.name: definition.macro for definition in reversed(own)},
        **(macros_around(path, visible, is_latex) if path else {}),
        **macros_from(preamble),
    }
    if is_latex:
        latex.locate_formulas(sources[0], macros)
    return Document(sources, macros)


def _sources(text: str, format: str) -> list[Source]:
    if format == "notebook":
        return _cells(text)
    source = markdown.scan(text, has_indented_code=format == "markdown")
    if not source.formulas and _MAY_BE_PASTED.search(source.visible):
        from derive.checker.scanners import katex

        return [katex.scan(source)]
    return [source]


def _cells(text: str) -> list[Source]:
    try:
        return [
            markdown.scan("".join(cell["source"]).replace("\r\n", "\n"), number)
            for number, cell in enumerate(json.loads(text)["cells"], 1)
            if cell["cell_type"] == "markdown"
        ]
    except json.JSONDecodeError as error:
        raise DeriveError(
            f"the notebook is cut off or damaged at line {error.lineno}: {error.msg}"
        ) from None
    except (KeyError, TypeError, RecursionError):
        raise DeriveError("this is not a Jupyter notebook of format 4: it lists no cells") from None


def _word_as_markdown(path: Path) -> str:
    files.read_bytes(path)
    try:
        import pypandoc
    except ImportError:
        raise DeriveError(
            "reading Word files needs the pdf extra: run pip install '.[pdf]' in derive's folder"
        ) from None
    try:
        options = ["--wrap=none", "--sandbox"]
        return str(pypandoc.convert_file([path], "markdown", "docx", extra_args=options))
    except RuntimeError:
        raise DeriveError("this is not a Word document, or it is damaged") from None
