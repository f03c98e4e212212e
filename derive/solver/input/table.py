"""Columns of numbers from a CSV file, as spreadsheets and people save them."""

import csv
import re
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from pathlib import Path

from derive.errors import DeriveError
from derive.files import read_text
from derive.notation.vocabulary import GREEK, SUBSCRIPTS

Ratio = tuple[int, int]
_SPELLED = str.maketrans(
    {glyph: name[1:] for name, glyph in GREEK.items()} | {low: c for c, low in SUBSCRIPTS.items()}
)
_HEADER_WITHIN = 50
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:{re.escape(mark)}\d{{3}})+") for mark in ",."}


def plain_name(name: str) -> str:
    """`x_{1}`, `x_1` and `x1` are one name, and so are `\\sigma`, `sigma` and `σ`."""
    return re.sub(r"\\math[a-z]+|[\s\\{}_$]", "", name).translate(_SPELLED)


def ratio(text: str) -> Ratio:
    """A number written as a decimal or a fraction. Raises ValueError for anything else."""
    try:
        number = Decimal(text)
    except InvalidOperation:
        if not re.fullmatch(r"\s*-?\d+\s*/\s*[1-9]\d*\s*", text):
            raise ValueError(text) from None
        return Fraction(text.replace(" ", "")).as_integer_ratio()
    if not number.is_finite() or abs(number.adjusted()) > 400:
        raise ValueError(text)
    return number.as_integer_ratio()


def match_names(header: Sequence[str], wanted: dict[str, list[str]], place: str) -> dict[str, int]:
    """The position of each wanted column. `wanted` gives the spellings of each."""
    names = [plain_name(name) for name in header]
    claimed = {spelling for spellings in wanted.values() for spelling in spellings}
    found = {}
    for key, spellings in wanted.items():
        lowered = [spelling.lower() for spelling in spellings]
        matches = [
            k
            for k, name in enumerate(names)
            if name in spellings or (name.lower() in lowered and name not in claimed)
        ]
        if len(matches) > 1:
            clash = " and ".join(f"'{header[k].strip()}'" for k in matches)
            raise DeriveError(
                f"{place}: the columns {clash} could each be {spellings[0]}; rename or remove one"
            )
        if matches:
            found[key] = matches[0]
    return found


def read_columns(path: Path, wanted: dict[str, list[str]]) -> dict[str, list[Ratio]]:
    lines = read_text(path).splitlines(keepends=True)
    try:
        delimiter, start, header = _find_header(path, lines[:_HEADER_WITHIN], wanted)
        if delimiter == " ":
            lines = [line.strip() for line in lines]
        reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
        rows = [(start + reader.line_num, row) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise DeriveError(f"{path}: this is not a table that we can read: {error}") from None
    rows = [(number, row) for number, row in rows if not row[0].startswith("#")]
    if not rows:
        raise DeriveError(f"{path}: there are no rows below the header")
    for number, row in rows:
        if len(row) > len(header) and "".join(row[len(header) :]).strip():
            hint = " With decimal commas, separate the columns with semicolons." * (
                delimiter == ","
            )
            raise DeriveError(
                f"{path}:{number}: this row has {len(row)} cells, but the header has {len(header)}.{hint}"
            )
    positions = match_names(header, wanted, str(path))
    cells = {
        key: [row[k] if k < len(row) else "" for _, row in rows] for key, k in positions.items()
    }
    mark = _decimal_mark(path, cells, [number for number, _ in rows])
    return {
        key: _numbers(path, header[positions[key]].strip(), column, rows, mark)
        for key, column in cells.items()
    }


def _find_header(
    path: Path, lines: list[str], wanted: dict[str, list[str]]
) -> tuple[str, int, list[str]]:
    """The separator and the row that name the most wanted columns; the last such, under a title."""
    spellings = {spelling.lower() for names in wanted.values() for spelling in names}
    best, found = 0, None
    for delimiter in (" ", "|", "\t", ",", ";"):
        for number, line in enumerate(lines, 1):
            row = next(
                csv.reader(
                    [line.strip() if delimiter == " " else line],
                    delimiter=delimiter,
                    skipinitialspace=True,
                ),
                [],
            )
            score = sum(plain_name(cell).lower() in spellings for cell in row)
            if score and score >= best:
                best, found = score, (delimiter, number, row)
    if found is None:
        names = ", ".join(names[0] for names in wanted.values())
        raise DeriveError(f"{path}: no header row names a column that the problem uses ({names})")
    return found


def _decimal_mark(path: Path, cells: dict[str, list[str]], numbers: list[int]) -> str:
    """A comma is a decimal mark if some cell cannot be read otherwise, and the same for a point."""
    if not any("," in "".join(column) for column in cells.values()):
        return "."
    every = [
        (number, cell.strip())
        for column in cells.values()
        for number, cell in zip(numbers, column, strict=True)
    ]
    marks = {
        max(",.", key=cell.rfind)
        for _, cell in every
        if ("," in cell or "." in cell) and not any(g.fullmatch(cell) for g in _GROUPED.values())
    }
    if len(marks) == 1:
        return marks.pop()
    number, cell = next(pair for pair in every if "," in pair[1])
    cause = (
        "the file mixes decimal commas and points"
        if marks
        else "the comma may be a decimal mark or may group thousands"
    )
    raise DeriveError(
        f"{path}:{number}: cannot tell what '{cell}' is: {cause}. Use a decimal point and no grouping."
    )


def _numbers(
    path: Path, name: str, column: list[str], rows: list[tuple[int, list[str]]], mark: str
) -> list[Ratio]:
    try:
        if mark == "." and "_" not in "".join(column):
            return list(map(ratio, column))
    except ValueError:
        pass
    group = re.escape("," if mark == "." else ".")
    grouped = re.compile(
        rf"[-+]?\d{{1,3}}(?:[{group} '’\u00a0\u202f]\d{{3}})+(?:{re.escape(mark)}\d+)?"
    )
    values = []
    for (number, _), cell in zip(rows, column, strict=True):
        text = cell.strip().replace("−", "-")
        text = re.sub(rf"[^-+\d{mark}]", "", text) if grouped.fullmatch(text) else text
        try:
            values.append(
                ratio("?" if "_" in text else text.replace(",", ".") if mark == "," else text)
            )
        except ValueError:
            cause = f"'{cell.strip()}', which is not a number" if text else "no value"
            raise DeriveError(
                f"{path}:{number}: column {name} has {cause}. Fill it in, or delete the row."
            ) from None
    return values
