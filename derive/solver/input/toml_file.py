"""Read a problem file, and explain what TOML objects to."""

import re
import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Any

from derive.errors import DeriveError
from derive.files import read_pasted


def read_toml(path: Path) -> tuple[list[str], dict[str, Any]]:
    """The file's lines and its values."""
    text = read_pasted(path)
    lines = text.split("\n")
    try:
        return lines, tomllib.loads(text, parse_float=Decimal)
    except (tomllib.TOMLDecodeError, RecursionError, ValueError) as error:
        place = re.search(r" \(at line (\d+), column (\d+)\)", str(error))
        if not place:
            raise DeriveError(f"{path}: this is not valid TOML: {error}") from None
        line, column = lines[int(place[1]) - 1], int(place[2])
        cause = str(error).replace(place[0], "")
        raise DeriveError(
            f"{path}:{place[1]}:{column}: {cause}.{_hint(line)}"
            + pointer(line, (column - 1, column))
        ) from None


def pointer(source: str, span: tuple[int, int]) -> str:
    """Two lines to end a message: the source, and a mark under the span."""
    start = max(0, span[0] - 60)
    shown = re.sub(r"\s", " ", source[start : span[0] + 80])
    return f"\n    {shown}\n    {' ' * (span[0] - start)}{'^' * max(1, min(span[1] - span[0], 80))}"


def _hint(line: str) -> str:
    if re.search("[‘’“”]", line):
        return " Use straight quotes, not curly ones."
    if '"' in line and "\\" in line:
        return " In double quotes a backslash starts an escape; use single quotes."
    if line.count("'") > 2 or re.search(r"=\s*'[^']*'[^\s#]", line):
        return " A prime ends a string in single quotes; use ''' at both ends, or write ^T."
    if line.lstrip().startswith("\\"):
        return " Put a key that has a backslash in single quotes."
    return " Formulas go in single quotes." if "=" in line and "'" not in line else ""
