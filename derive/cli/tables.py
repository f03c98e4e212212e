"""Read `--data` and `--shapes`, which are tables in a problem file."""

import json
import re
from collections.abc import Sequence

from derive.errors import DeriveError

_BEFORE_A_NAME = re.compile(r"[,;\s]+(?=[^,;\s=]+\s*=)")


def assignments(flag: str, texts: Sequence[str], example: str) -> dict[str, str]:
    table: dict[str, str] = {}
    for entry in (entry for text in texts for entry in _BEFORE_A_NAME.split(text.strip())):
        name, _, value = map(str.strip, entry.partition("="))
        if not name or not value:
            raise DeriveError(f"{flag} {entry}: expected a name and a value, as in {example}")
        if name in table:
            raise DeriveError(f"{flag} {entry}: {name} is given twice")
        table[name] = value
    return table


def data(texts: Sequence[str]) -> str | dict[str, object]:
    """One file's name, or the values by name."""
    if len(texts) == 1 and ("=" not in texts[0] or texts[0].lower().endswith((".csv", ".tsv"))):
        return texts[0]
    table = assignments("--data", texts, "x=2,3,2; a CSV file must be the only --data")
    return {name: _numbers(name, value) for name, value in table.items()}


def _numbers(name: str, text: str) -> object:
    """A number or nested lists of them, each kept as text so that it stays exact."""
    listed = f"[{text}]" if "," in text and not text.startswith("[") else text
    try:
        return json.loads(re.sub(r"[^\[\],\s]+", lambda number: json.dumps(number[0]), listed))
    except (ValueError, RecursionError):
        raise DeriveError(
            f"--data {name}: expected a number, a list such as 2,3,2, or rows such as [[1,2],[1,3]]"
        ) from None
