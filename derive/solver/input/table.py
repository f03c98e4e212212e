"""Columns of numbers from a CSV file, as spreadsheets and people save them."""

import csv
import io
import re
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple

from derive.errors import DeriveError
from derive.files import read_pasted
from derive.kernel.concrete.columns import Column
from derive.notation.vocabulary import GREEK, SUBSCRIPTS
from derive.solver.input.cells import as_columns, is_number

# The spellings that the header may have for each column, the usual one first.
Wanted = Mapping[str, Sequence[str]]
_SPELLED = str.maketrans(
    {glyph: name[1:] for name, glyph in GREEK.items()} | {low: c for c, low in SUBSCRIPTS.items()}
)
_HEADER_WITHIN = 50
_MOST_LISTED = 20
_COMMENT = "# "  # With its space, since a spreadsheet's #N/A is a cell.
_SUMMARY = re.compile(r"(?:grand |sub)?(?:(totals?|sum)|mean|average):?", re.IGNORECASE)
_NOT_TEXT = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers", ".dta", ".sav", ".rds", ".parquet")


def plain_name(name: str) -> str:
    """`x_{1}`, `x_1` and `x1` are one name, and so are `\\sigma`, `sigma` and `σ`."""
    return re.sub(r"\\(?:math[a-z]+|text)|[\s\\{}_$]", "", name).translate(_SPELLED)


def match_names(
    header: Sequence[str], wanted: Wanted, place: object, needs_all: bool = True
) -> dict[str, int]:
    """The position of each wanted column."""
    names = [plain_name(name) for name in header]
    claimed = {plain_name(spelling) for spellings in wanted.values() for spelling in spellings}
    found = {}
    for key, spellings in wanted.items():
        exact = list(map(plain_name, spellings))
        matches = [
            k
            for k, name in enumerate(names)
            if name in exact or (name.lower() in map(str.lower, exact) and name not in claimed)
        ]
        if len(matches) > 1:
            clash = " and ".join(f"'{header[k].strip()}'" for k in matches)
            raise DeriveError(
                f"{place}: the columns {clash} could each be {spellings[0]}; rename or remove one"
            )
        if matches:
            found[key] = matches[0]
    missing = [spellings[0] for key, spellings in wanted.items() if key not in found]
    if missing and (needs_all or not found):
        present = [name.strip() for name in header if name.strip()]
        raise DeriveError(
            f"{place}: there is no column for {', '.join(missing)}. The columns are "
            f"{', '.join(present[:_MOST_LISTED])}{', …' * bool(present[_MOST_LISTED:])}. "
            "Use those names in the formula, or say in the data which column is which symbol, "
            "as in x='height'."
        )
    return found


def header_of(path: Path, names: Collection[str]) -> list[str]:
    """The row that has the most of the names."""
    return _find_header(path, _text_of(path), names).header


def read_columns(path: Path, wanted: Wanted, needs_all: bool = True) -> dict[str, Column]:
    text = _text_of(path)
    layout = _find_header(path, text, [name for names in wanted.values() for name in names])
    positions = match_names(layout.header, wanted, path, needs_all)
    lines, cells, last = _cells(path, text, layout, list(positions.values()))
    if not lines:
        raise DeriveError(f"{path}: there are no rows below the header")
    names = [layout.header[k].strip() for k in positions.values()]
    summary = next(filter(None, (_SUMMARY.fullmatch(cell.strip()) for cell in last)), None)
    if summary:
        if not (summary[1] and _ends_in_totals(path, names, cells, lines)):
            raise DeriveError(
                f"{path}:{lines[-1]}: the row '{summary[0]}' looks like a summary, but does not "
                "hold the totals of the others. Delete it, or give it another label."
            )
        lines, cells = lines[:-1], [own[:-1] for own in cells]
    return dict(zip(positions, as_columns(path, names, cells, lines), strict=True))


def _ends_in_totals(
    path: Path, names: list[str], cells: list[list[str]], lines: Sequence[int]
) -> bool:
    """Not every column need have been added up."""
    filled = [[*own[:-1], own[-1].strip() or "0"] for own in cells]
    columns = zip(as_columns(path, names, filled, lines), cells, strict=True)
    added = [column.values for column, own in columns if own[-1].strip()]
    return bool(added and lines[1:]) and all(sum(own[:-1]) == own[-1] for own in added)


def _text_of(path: Path) -> str:
    if path.suffix.lower() in _NOT_TEXT:
        raise DeriveError(f"{path}: we read no {path.suffix} files; save the table as CSV")
    return read_pasted(path)


class _Layout(NamedTuple):
    delimiter: str
    line: int  # Of the header, counting from 1.
    header: list[str]


def _rows(path: Path, lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the number of lines read so far."""
    lines = map(str.strip, lines) if delimiter == " " else lines
    reader: Any = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if row and (row[0].strip() or "".join(row).strip()):
                yield reader.line_num, row
    except csv.Error as error:
        raise DeriveError(f"{path}: this is not a table that we can read: {error}") from None


def _find_header(path: Path, text: str, names: Collection[str]) -> _Layout:
    """The separator and the row that have the most of the names; under a title, the last such."""
    lines = text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]
    layouts = [
        _Layout(delimiter, number, row)
        for delimiter, (number, line) in product(" |\t,;", enumerate(lines, 1))
        for _, row in _rows(path, [line], delimiter)
    ]
    spellings = {plain_name(name).lower() for name in names}
    best, found = (1, False), None
    for layout in layouts:
        named = {plain_name(cell).lower() for cell in layout.header} & spellings
        is_comment = lines[layout.line - 1].startswith(_COMMENT)
        score = (len(named), not is_comment and not any(map(is_number, layout.header)))
        if score > best or (score == best and not (found and _repeats(found, layout))):
            best, found = score, layout
    return found or _likeliest_header(path, layouts)


def _repeats(first: _Layout, later: _Layout) -> bool:
    """A header that comes again is a fault in the data, not the start of them."""
    names = [sorted(cell.strip().lower() for cell in own.header) for own in (first, later)]
    return first.delimiter == later.delimiter and names[0] == names[1]


def _likeliest_header(path: Path, layouts: list[_Layout]) -> _Layout:
    """For a message: the widest row with no number that stands above a row of them."""
    data = max(layouts, key=lambda layout: sum(map(is_number, layout.header)), default=None)
    above = [
        layout
        for layout in layouts
        if data
        and layout.delimiter == data.delimiter
        and layout.line < data.line
        and not any(map(is_number, layout.header))
    ]
    if not above:
        raise DeriveError(f"{path}: there is no header row to name the columns")
    return max(above, key=lambda layout: len(layout.header))


def _cells(
    path: Path, text: str, layout: _Layout, positions: list[int]
) -> tuple[Sequence[int], list[list[str]], list[str]]:
    """The line of each row, the cells of each wanted column, and the whole of the last row."""
    body = islice(io.StringIO(text), layout.line, None)
    lines, width, last = array("L"), len(layout.header), list[str]()
    columns: list[tuple[int, list[str]]] = [(position, []) for position in positions]
    for count, row in _rows(path, body, layout.delimiter):
        if row[0].startswith(_COMMENT):
            continue
        if len(row) != width:
            if "".join(row[width:]).strip():
                hint = " With decimal commas, separate the columns with semicolons."
                raise DeriveError(
                    f"{path}:{layout.line + count}: this row has {len(row)} cells, but "
                    f"the header has {width}.{hint if layout.delimiter == ',' else ''}"
                )
            row += [""] * (width - len(row))
        lines.append(layout.line + count)
        last = row
        for position, cells in columns:
            cells.append(row[position])
    return lines, [cells for _, cells in columns], last
