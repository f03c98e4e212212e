"""Columns of numbers from a CSV file, as spreadsheets and people save them."""

import csv
import io
import re
from array import array
from collections.abc import Iterable, Sequence
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from itertools import count, islice, product
from math import gcd
from pathlib import Path
from typing import Any, NamedTuple

from derive.errors import DeriveError
from derive.files import read_text
from derive.kernel.concrete.columns import Column
from derive.notation.vocabulary import GREEK, SUBSCRIPTS

Ratio = tuple[int, int]
_SPELLED = str.maketrans(
    {glyph: name[1:] for name, glyph in GREEK.items()} | {low: c for c, low in SUBSCRIPTS.items()}
)
_HEADER_WITHIN = 50
_MAY_BE_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,.])\d{3}(?:\1\d{3})*")
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.IGNORECASE)
_PLAIN = re.compile(r"(?:-?[0-9]{1,30}(?:\.[0-9]{1,30})?\n)*+")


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
    if not number.is_finite() or abs(number.adjusted()) > 400 or len(text) > 400 or "_" in text:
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


def read_columns(path: Path, wanted: dict[str, list[str]]) -> dict[str, Column]:
    text = read_text(path)
    try:
        layout = _find_header(path, text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN], wanted)
        positions = match_names(layout.header, wanted, str(path))
        lines, cells = _cells(path, text, layout, list(positions.values()))
    except csv.Error as error:
        raise DeriveError(f"{path}: this is not a table that we can read: {error}") from None
    if not lines:
        raise DeriveError(f"{path}: there are no rows below the header")
    mark = _decimal_mark(path, cells, lines)
    return {
        key: (mark == "." and _plain_column(own))
        or _column(path, layout.header[k].strip(), own, lines, mark)
        for (key, k), own in zip(positions.items(), cells)
    }


class _Layout(NamedTuple):
    delimiter: str
    line: int  # Of the header, counting from 1.
    header: list[str]


def _rows(lines: Iterable[str], delimiter: str) -> Any:
    lines = map(str.strip, lines) if delimiter == " " else lines
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _find_header(path: Path, lines: list[str], wanted: dict[str, list[str]]) -> _Layout:
    """The separator and the row that name the most wanted columns; under a title, the last such."""
    spellings = {spelling.lower() for names in wanted.values() for spelling in names}
    best, found = 1, None
    for delimiter, (number, line) in product(" |\t,;", enumerate(lines, 1)):
        row: list[str] = next(_rows([line], delimiter), [])
        score = len({plain_name(cell).lower() for cell in row} & spellings)
        if score > best or (score == best and not (found and _repeats(found, delimiter, row))):
            best, found = score, _Layout(delimiter, number, row)
    if found is None:
        names = ", ".join(names[0] for names in wanted.values())
        raise DeriveError(f"{path}: no header row names a column that the problem uses ({names})")
    return found


def _repeats(layout: _Layout, delimiter: str, row: list[str]) -> bool:
    """A header that comes again is a fault in the data, not the start of them."""
    return (delimiter, row) == (layout.delimiter, layout.header)


def _cells(
    path: Path, text: str, layout: _Layout, positions: list[int]
) -> tuple[Sequence[int], list[list[str]]]:
    """The line of each row that is not blank, and the cells of each wanted column."""
    reader = _rows(islice(io.StringIO(text), layout.line, None), layout.delimiter)
    lines, width, last = array("L"), len(layout.header), list[str]()
    columns: list[tuple[int, list[str]]] = [(position, []) for position in positions]
    for row in reader:
        if not row or row[0][:1] in "#" and _is_skipped(row):
            continue
        if len(row) != width:
            if "".join(row[width:]).strip():
                hint = " With decimal commas, separate the columns with semicolons."
                raise DeriveError(
                    f"{path}:{layout.line + reader.line_num}: this row has {len(row)} cells, but "
                    f"the header has {width}.{hint if layout.delimiter == ',' else ''}"
                )
            row += [""] * (width - len(row))
        lines.append(layout.line + reader.line_num)
        last = row
        for position, cells in columns:
            cells.append(row[position])
    if label := next((cell for cell in last if _SUMMARY.fullmatch(cell.strip())), None):
        cause = f"the row '{label.strip()}' looks like a summary of the others"
        raise DeriveError(f"{path}:{lines[-1]}: {cause}. Delete it, or give it another label.")
    return lines, [cells for _, cells in columns]


def _is_skipped(row: list[str]) -> bool:
    """A blank row or a comment. A spreadsheet's `#N/A` is neither."""
    return not "".join(row).strip() or row[0].startswith("# ")


def _decimal_mark(path: Path, columns: list[list[str]], lines: Sequence[int]) -> str:
    """A comma is a decimal mark if some cell cannot be read otherwise, and the same for a point."""
    if not any("," in "".join(column) for column in columns):
        return "."
    every = [(line, cell.strip()) for column in columns for line, cell in zip(lines, column)]
    marks = {
        max(",.", key=cell.rfind)
        for _, cell in every
        if ("," in cell or "." in cell) and not _MAY_BE_GROUPED.fullmatch(cell)
    }
    marks |= {".,"[cell.count(".") > 1] for _, cell in every if max(map(cell.count, ",.")) > 1}
    if len(marks) == 1:
        return marks.pop()
    line, cell = next(pair for pair in every if "," in pair[1])
    cause = (
        "the file mixes decimal commas and points"
        if marks
        else "the comma may be a decimal mark or may group thousands"
    )
    raise DeriveError(
        f"{path}:{line}: cannot tell what '{cell}' is: {cause}. "
        "Use a decimal point and no grouping."
    )


def _plain_column(cells: list[str]) -> Column | None:
    """The quick way, for a long column in which every cell is a plain decimal."""
    text = "\n".join(cells) + "\n"
    if not _PLAIN.fullmatch(text) or text.count("\n") != len(cells):
        return None
    places = next(k for k in count() if not re.search(rf"\.\d{{{k + 1}}}", text))
    parts = (cell.partition(".") for cell in cells)
    values = [int(whole + fraction.ljust(places, "0")) for whole, _, fraction in parts]
    shared = gcd(10**places, *values)
    return Column(
        [value // shared for value in values] if shared > 1 else values, 10**places // shared
    )


def _column(path: Path, name: str, cells: list[str], lines: Sequence[int], mark: str) -> Column:
    group = re.escape("," if mark == "." else ".")
    grouped = re.compile(
        rf"[-+]?\d{{1,3}}(?:[{group} '’\u00a0\u202f]\d{{3}})+(?:{re.escape(mark)}\d+)?"
    )
    values = []
    for line, cell in zip(lines, cells):
        text = cell.strip().replace("−", "-")
        text = re.sub(rf"[^-+\d{mark}]", "", text) if grouped.fullmatch(text) else text
        try:
            values.append(ratio(text.replace(mark, ".")))
        except ValueError:
            cause = f"'{cell.strip()}', which is not a number" if text else "no value"
            fix = "Put a number there, or delete the row."
            raise DeriveError(f"{path}:{line}: column {name} has {cause}. {fix}") from None
    return Column.of(values)
