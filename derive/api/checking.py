"""Check documents."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from derive import __version__, files, limits
from derive.api.arguments import (
    FilePath,
    Paths,
    files_to_write,
    format_name,
    listed_paths,
    one_of,
    whole_number,
)
from derive.api.progress import tracked
from derive.checker import report as plain
from derive.checker.run import check_files, check_source, documents_in
from derive.errors import DeriveError
from derive.render import findings, report_data

_SUFFIXES = {".html": "html", ".json": "json", ".sarif": "sarif", ".txt": "text"}
_FORMATS = (*_SUFFIXES.values(), "github")


@dataclass(frozen=True, repr=False)
class Report(plain.Report):
    """The verdict on each step of each file. It displays itself in a notebook."""

    inputs: tuple[Path, ...] = ()

    @property
    def unconfirmed(self) -> list[plain.CheckedStep]:
        """The steps that are wrong, undecided or unread."""
        return [step for step in self.steps if step.verdict in findings.SHOWN["unconfirmed"]]

    def render(
        self,
        format: str = "text",
        *,
        show: str = "wrong",
        colour: bool = False,
        template: FilePath | None = None,
    ) -> str:
        """As text, json, github, sarif or html. `show` is wrong, unconfirmed or all."""
        shown = findings.SHOWN[one_of(show, findings.SHOWN, "show")]
        match one_of(format_name(format), _FORMATS, "the format"):
            case "text":
                return findings.as_text(self, shown, colour)
            case "github":
                return report_data.as_annotations(self, shown)
            case "json":
                return report_data.as_json(self)
            case "sarif":
                return report_data.as_sarif(self, shown, __version__)
            case _:
                from derive.render.marking import marking_report

                return marking_report(self, Path(template) if template else None)

    def save(
        self, *paths: Paths, show: str = "wrong", template: FilePath | None = None
    ) -> list[Path]:
        """Write .html, .json, .sarif or .txt files, and return their paths."""
        contents = {
            path: files.encode(self.render(_SUFFIXES[suffix], show=show, template=template))
            for path, suffix in files_to_write(paths, _SUFFIXES).items()
        }
        return files.write_all(contents, self.inputs)

    def __repr__(self) -> str:
        return self.render().rstrip()

    def _repr_html_(self) -> str:
        from derive.render.marking import marking_report

        return marking_report(self, None, fragment=True)


def check(
    *paths: Paths,
    preamble: Paths = (),
    workers: int | None = None,
) -> Report:
    """Judge every step in the given documents and folders.

    `preamble` names files that define the documents' macros. A file that cannot be read does
    not stop the others: its entry in `report.files` has an `error`.
    """
    if workers is not None and whole_number(workers, "workers") < 1:
        raise DeriveError(f"workers: expected 1 or more, not {workers}")
    if not paths:
        raise DeriveError("give the documents or folders to check")
    given, macros = listed_paths(*paths), listed_paths(preamble)
    if formula := next((p for p in given if "=" in str(p) and not os.path.exists(p)), None):
        raise DeriveError(
            f"{formula}: there is no such file. One formula goes to prove, and notes in a string "
            "to check_text or standard input."
        )
    documents = documents_in(given)
    checked = check_files(documents, preamble=macros, workers=workers)
    return Report(tuple(tracked(checked, len(documents), "file")), (*documents, *macros))


def check_text(
    text: str,
    format: str = "markdown",
    *,
    name: str = "<text>",
    preamble: Paths = (),
) -> Report:
    """Judge every step in a string of markdown, latex, text or notebook JSON."""
    if not isinstance(text, str):
        raise DeriveError(f"expected a string, not {type(text).__name__}; files go to check")
    macros = listed_paths(preamble)
    checked = check_source(text, format_name(format), name=name, preamble=macros)
    return Report((checked,), tuple(macros))


def check_stream(stream: BinaryIO, preamble: Sequence[FilePath]) -> Report:
    content = stream.read(limits.FILE_BYTES + 1)
    files.check_size(len(content), "<stdin>")
    return check_text(files.decode(content, "<stdin>"), "text", name="<stdin>", preamble=preamble)


def merged(reports: Sequence[Report]) -> Report:
    return Report(
        tuple(file for report in reports for file in report.files),
        tuple(path for report in reports for path in report.inputs),
    )
