"""PDF and Word files, through the pandoc and typst of the `pdf` extra."""

import json
import os
import re
import shutil
import subprocess
from functools import cached_property
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from zipfile import ZipFile

from derive import files
from derive.errors import DeriveError
from derive.render.markup import Typst, Word

if TYPE_CHECKING:
    from typst import Compiler

_WORD_SOURCE = "commonmark+tex_math_dollars+attributes+fenced_divs-raw_html"


def _missing_extra() -> DeriveError:
    """The command names the extra's own packages, so it works however derive was installed."""
    import shlex
    import sys
    from importlib.metadata import requires

    wanted = [line.partition(";")[0] for line in requires("derive-math") or () if '"pdf"' in line]
    packages = " ".join(f'"{package.strip()}"' for package in wanted)
    return DeriveError(
        "PDF and Word files need derive's pdf extra. Install it with\n"
        f"    {shlex.quote(sys.executable)} -m pip install {packages}"
    )


class Typesetter:
    def __init__(self, folder: Path | None) -> None:
        # Only the extra's own pandoc will do: others write Typst for other versions.
        package = find_spec("pypandoc")
        home = Path(package.origin).with_name("files") if package and package.origin else None
        program = home and shutil.which("pandoc", path=home)
        if not program or not find_spec("typst"):
            raise _missing_extra()
        self._program, self._folder = program, folder
        self._formulas: dict[str, str] = {}

    def _pandoc(self, source: str, *options: str) -> bytes:
        done = subprocess.run(
            [self._program, "--fail-if-warnings", "--wrap=none", "--output=-", *options],
            input=files.encode(source),
            capture_output=True,
            # With a fixed date inside, the same handout is the same file.
            env={"SOURCE_DATE_EPOCH": "946684800", **os.environ},
        )
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip()
            raise DeriveError(f"pandoc could not convert the document: {cause}")
        return done.stdout

    @cached_property
    def _compiler(self) -> "Compiler":
        from typst import Compiler

        return Compiler(root=self._folder)

    def _convert(self, formulas: list[str]) -> None:
        """From LaTeX to Typst. Each formula is a paragraph, and rules separate them."""
        blocks = [
            block
            for formula in formulas
            for block in (
                {"t": "Para", "c": [{"t": "Math", "c": [{"t": "InlineMath"}, formula]}]},
                {"t": "RawBlock", "c": ["typst", "//"]},
            )
        ]
        tree = json.dumps({"pandoc-api-version": [1, 23], "meta": {}, "blocks": blocks})
        converted = self._pandoc(tree, "--from=json", "--to=typst").decode()
        parts = re.split(r"^//\r?$", converted, flags=re.MULTILINE)[:-1]
        self._formulas.update(zip(formulas, map(str.strip, parts), strict=True))

    def pdf(self, source: str) -> bytes:
        from typst import TypstError

        if new := [f for f in dict.fromkeys(Typst.HOLE.findall(source)) if f not in self._formulas]:
            self._convert(new)
        filled = Typst.HOLE.sub(lambda hole: self._formulas[hole[1]], source)
        try:
            return self._compiled(filled, "pdf")
        except TypstError as error:
            place = f"{self._folder}: " if self._folder else ""
            raise DeriveError(f"{place}typst could not make the PDF: {error}") from None

    def png(self, svg: str) -> bytes:
        page = "#set page(width: auto, height: auto, margin: 0pt)"
        return self._compiled(f"{page}\n#image(bytes({Typst().string(svg)}))", "png")

    def _compiled(self, source: str, format: Literal["pdf", "png"]) -> bytes:
        result = self._compiler.compile(files.encode(source), format=format, ppi=200)
        assert isinstance(result, bytes)
        return result

    def docx(self, source: str) -> bytes:
        styles = self._folder and self._folder / Word.STYLES
        own = [f"--reference-doc={styles}"] if styles and styles.exists() else []
        return _kept_together(self._pandoc(source, f"--from={_WORD_SOURCE}", "--to=docx", *own))


def _kept_together(docx: bytes) -> bytes:
    """Pandoc adds the Lead In style bare. It must keep a reason on the page of its formula."""
    bare = re.compile(
        rb'(w:styleId="LeadIn"[^>]*>(?:\s*<w:(?:name|basedOn|qFormat)\b[^>]*>)*\s*)(?=</w:style>)'
    )
    result = BytesIO()
    with ZipFile(BytesIO(docx)) as old, ZipFile(result, "w") as new:
        for entry in old.infolist():
            new.writestr(entry, bare.sub(rb"\1<w:pPr><w:keepNext/></w:pPr>", old.read(entry)))
    return result.getvalue()
