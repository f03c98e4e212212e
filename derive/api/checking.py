"""Check documents."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from derive import __version__, files, limits
from derive.api.choices import FilePath, one_of, suffix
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
        match one_of(format, _FORMATS, "the format"):
            case "text":
                return findings.as_text(self, shown, colour)
            case "github":
                return findings.as_annotations(self, shown)
            case "json":
                return report_data.as_json(self)
            case "sarif":
                return report_data.as_sarif(self, shown, __version__)
            case _:
                from derive.render.marking import marking_report

                return marking_report(self, Path(template) if template else None)

    def save(
        self, *paths: FilePath, show: str = "wrong", template: FilePath | None = None
    ) -> list[Path]:
        """Write .html, .json, .sarif or .txt files, and return their paths."""
        formats = {path: _SUFFIXES[suffix(path, _SUFFIXES)] for path in map(Path, paths)}
        contents = {
            path: files.encode(self.render(format, show=show, template=template))
            for path, format in formats.items()
        }
        return files.write_all(contents, self.inputs)

    def __repr__(self) -> str:
        return self.render().rstrip()

    def _repr_html_(self) -> str:
        from derive.render.marking import marking_report

        return marking_report(self, None, fragment=True)


def _paths(paths: FilePath | Iterable[FilePath]) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | PathLike) else [Path(path) for path in paths]


def check(
    *paths: FilePath | Iterable[FilePath],
    preamble: FilePath | Iterable[FilePath] = (),
    workers: int | None = None,
) -> Report:
    """Judge every step in the given documents and folders.

    `preamble` names files that define the documents' macros. A file that cannot be read does
    not stop the others: its entry in `report.files` has an `error`.
    """
    if workers is not None and workers < 1:
        raise DeriveError(f"workers: expected 1 or more, not {workers}")
    documents = documents_in([path for group in paths for path in _paths(group)])
    macros = _paths(preamble)
    checked = check_files(documents, preamble=macros, workers=workers)
    return Report(tuple(tracked(checked, len(documents), "file")), (*documents, *macros))


def check_text(
    text: str,
    format: str = "markdown",
    *,
    name: str = "<text>",
    preamble: FilePath | Iterable[FilePath] = (),
) -> Report:
    """Judge every step in a string of markdown, latex, text or notebook JSON."""
    macros = _paths(preamble)
    return Report((check_source(text, format, name=name, preamble=macros),), tuple(macros))


def check_stream(stream: BinaryIO, preamble: Sequence[FilePath]) -> Report:
    content = stream.read(limits.FILE_BYTES + 1)
    files.check_size(len(content), "<stdin>")
    return check_text(files.decode(content, "<stdin>"), "text", name="<stdin>", preamble=preamble)


def merged(reports: Sequence[Report]) -> Report:
    return Report(
        tuple(file for report in reports for file in report.files),
        tuple(path for report in reports for path in report.inputs),
    )
