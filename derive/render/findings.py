"""A check's findings as a compiler would print them."""

import unicodedata
from collections.abc import Collection, Iterator
from typing import NamedTuple

from derive.checker.report import VERDICTS, CheckedStep, Excerpt, FileReport, Report
from derive.render.words import counted, one_line, tally

SHOWN = {"wrong": ("wrong",), "unconfirmed": ("wrong", "undecided", "unread"), "all": VERDICTS}
MEANINGS = {
    "proved": "Shown for all values, under the listed conditions",
    "tested": "Not proved, but true on every one of many varied instances",
    "wrong": "Shown false, by a counterexample or by shapes that do not fit",
    "given": "A definition, model or assumption: nothing to check",
    "undecided": "Understood, but neither confirmed nor refuted",
    "unread": "Notation that was not understood",
}
NO_MATHEMATICS = "no mathematics found"
_COLOURS = {"wrong": "1;31", "error": "1;31", "proved": "32", "tested": "32", "given": "2"}
_WIDEST_EXCERPT = 110


def _place(step: CheckedStep) -> str:
    cell = "" if step.cell is None else f"cell {step.cell}:"
    return f"{step.path}:{cell}{step.line}:{step.column}"


def complaint(file: FileReport) -> str | None:
    """Why nothing in a file was checked."""
    if file.error:
        return file.error.removeprefix(f"{file.path}: ")
    return None if file.steps else NO_MATHEMATICS


class Piece(NamedTuple):
    """A formula, and the words after it. Either may be empty."""

    latex: str = ""
    words: str = ""


def evidence(step: CheckedStep) -> Iterator[tuple[str, list[Piece]]]:
    """The labelled lines that back a verdict."""
    if step.counterexample:
        values = step.counterexample.items()
        yield "counterexample", [Piece(name, f" = {value}") for name, value in values]
    for label, value in zip(("left side", "right side"), step.sides):
        yield label, [Piece(words=value)]
    if step.conditions:
        yield "provided", list(map(Piece, step.conditions))
    if step.suggestion:
        yield "suggestion", [Piece(step.suggestion)]


def _evidence_lines(step: CheckedStep) -> list[str]:
    return [
        one_line(f"{label}: {'; '.join(map(''.join, pieces))}") for label, pieces in evidence(step)
    ]


def explained(step: CheckedStep) -> str:
    return "\n".join([one_line(step.message or step.verdict), *_evidence_lines(step)])


def summary(report: Report) -> str:
    if not report.steps:
        is_empty = not any(file.error for file in report.files)
        return f"Nothing was checked{f': {NO_MATHEMATICS}' * is_empty}."
    checked = sum(bool(file.steps) for file in report.files)
    line = f"{counted(checked, 'file')}, {tally({str(v): n for v, n in report.counts.items()})}."
    unreadable = sum(bool(file.error) for file in report.files)
    empty = len(report.files) - checked - unreadable
    for count, fate in ((empty, "had no mathematics"), (unreadable, "could not be read")):
        line += f" {counted(count, 'other file')} {fate}." * bool(count)
    return line


def cropped(excerpt: Excerpt) -> tuple[str, str, str]:
    """The text before, in and after the marked part, cut to fit on a line."""
    text = one_line(excerpt.text)
    before, marked, after = (
        text[: excerpt.start].lstrip(),
        text[excerpt.start : excerpt.end],
        text[excerpt.end :].rstrip(),
    )
    if len(marked) > _WIDEST_EXCERPT:
        marked, after = marked[:_WIDEST_EXCERPT], "…"
    room = max(_WIDEST_EXCERPT - len(marked), 30)
    if len(before) + len(after) > room:
        kept = max(room * 2 // 3, room - len(after))
        before = "…" + before[-kept:] if len(before) > kept else before
        rest = room - min(len(before), kept)
        after = after[:rest] + "…" if len(after) > rest else after
    return before, marked, after


def _columns(text: str) -> int:
    return sum(
        0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF")
        for char in text
    )


def as_text(report: Report, shown: Collection[str], colour: bool) -> str:
    def painted(text: str, kind: str) -> str:
        return f"\x1b[{_COLOURS.get(kind, '33')}m{text}\x1b[0m" if colour else text

    def headline(where: str, kind: str, message: str) -> str:
        return f"{one_line(where)}: {painted(kind, kind)}{': ' * bool(message)}{one_line(message)}"

    lines = []
    for file in report.files:
        if problem := complaint(file):
            lines.append(headline(file.path, "error" if file.error else "note", problem))
        lines += [headline(file.path, "note", note) for note in file.notes]
        for step in (step for step in file.steps if step.verdict in shown):
            before, marked, after = cropped(step.excerpt)
            carets = painted("^" * max(1, _columns(marked)), step.verdict)
            lines += [
                headline(_place(step), step.verdict, step.message),
                f"{step.excerpt.line:5} | {before}{marked}{after}",
                f"      | {' ' * _columns(before)}{carets}",
                *(f"      = {line}" for line in _evidence_lines(step)),
                "",
            ]
    lines.append(summary(report))
    if not report.steps and not any(file.error for file in report.files):
        lines.append(r"A formula is found by its delimiters, such as $…$ or \[…\].")
    if any(report.counts[v] for v in ("undecided", "unread") if v not in shown):
        lines.append("Undecided and unread steps were not checked; --all shows them.")
    return "\n".join(lines) + "\n"
