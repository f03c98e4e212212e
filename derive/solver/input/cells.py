"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from itertools import count
from math import gcd
from pathlib import Path

from derive.errors import DeriveError
from derive.kernel.concrete.columns import Column

Ratio = tuple[int, int]
_MAY_BE_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,.])\d{3}(?:\1\d{3})*")
_PLAIN = re.compile(r"(?:-?[0-9]{1,30}(?:\.[0-9]{1,30})?\n)*+")
_CURRENCY = re.compile("[$€£¥₹]")
_NEGATIVE = re.compile(r"\((.+)\)|(.+)-")
_TRUTH = {"true": "1", "false": "0"}
# Not all of Unicode's compatibility forms: those would turn 10² into 102.
_AS_ASCII = {ord("−"): "-"} | {0xFEE0 + ord(char): char for char in "0123456789+-.,"}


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


def is_number(value: object) -> bool:
    try:
        ratio(str(value))
    except ValueError:
        return False
    return True


def as_columns(
    path: Path, names: Sequence[str], cells: Sequence[list[str]], lines: Sequence[int]
) -> list[Column]:
    """The columns of one file share a decimal mark. `lines` has the line of each row."""
    plain = list(map(_plain_column, cells))
    if all(plain):
        return list(filter(None, plain))
    bare = list(map(_bare, cells))
    mark = _decimal_mark(path, bare, lines)
    return [
        _column(path, name, list(zip(lines, written, own)), mark)
        for name, written, own in zip(names, cells, bare, strict=True)
    ]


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


def _bare(cells: list[str]) -> list[str]:
    """With a leading minus for a negative, and without the column's one currency sign."""
    currency = _CURRENCY.search("".join(cells))
    found = []
    for cell in cells:
        text = cell.translate(_AS_ASCII).replace(currency[0] if currency else "", "", 1).strip()
        negative = _NEGATIVE.fullmatch(text)
        text = "-" + (negative[1] or negative[2]).strip() if negative else text
        found.append(_TRUTH.get(text.lower(), text))
    return found


def _decimal_mark(path: Path, columns: list[list[str]], lines: Sequence[int]) -> str:
    """A comma is a decimal mark if some cell cannot be read otherwise, and the same for a point."""
    if not any("," in "".join(column) for column in columns):
        return "."
    every = [pair for column in columns for pair in zip(lines, column)]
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


def _column(path: Path, name: str, rows: list[tuple[int, str, str]], mark: str) -> Column:
    """Each row is its line, its cell as written, and its cell made bare."""
    group = re.escape("," if mark == "." else ".")
    grouped = re.compile(rf"[-+]?\d{{1,3}}(?:[{group} '’\u202f]\d{{3}})+(?:{re.escape(mark)}\d+)?")
    values: list[Ratio] = []
    for line, written, text in rows:
        text = re.sub(rf"[^-+\d{mark}]", "", text) if grouped.fullmatch(text) else text
        try:
            values.append(ratio(text.replace(mark, ".")))
        except ValueError:
            fault = _fault(written.strip(), is_first=not values)
            raise DeriveError(f"{path}:{line}: column {name} has {fault}") from None
    return Column.of(values)


def _fault(cell: str, is_first: bool) -> str:
    if cell.endswith("%"):
        return f"'{cell}'. Write it with no per cent sign, as 5% may stand for 5 or for 0.05."
    cause = f"'{cell}', which is not a number" if cell else "no value"
    units = " A row of units must be deleted too." * is_first
    return f"{cause}. Put a number there, or delete the row.{units}"
