"""Read `--data` and `--shapes`, which are tables in a problem file."""

import json
import re
from collections.abc import Sequence

from derive.errors import DeriveError

_BEFORE_A_NAME = re.compile(r"[,;\s]+(?=[^,;\s=]+\s*=)")
_ENTRY = re.compile(r"[^\[\],\s][^\[\],]*")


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


def data(texts: Sequence[str]) -> dict[str, object]:
    """The values by name, and under `file` the table's name if there is one."""
    paths = [text for text in texts if "=" not in text or text.lower().endswith((".csv", ".tsv"))]
    if paths[1:]:
        raise DeriveError(f"--data {paths[1]}: give one file, and values such as x=2,3,2")
    table = assignments("--data", [text for text in texts if text not in paths], "x=2,3,2")
    values = {name: _entries(name, value) for name, value in table.items()}
    return values | ({"file": paths[0]} if paths else {})


def _entries(name: str, text: str) -> object:
    """A number, a column's name, or nested lists of them. Each is kept as text, and so exact."""
    spaced = ",".join(text.split()) if re.fullmatch(r"[-+./\d\s]+", text) else text
    listed = f"[{spaced}]" if "," in spaced and not spaced.startswith("[") else spaced
    try:
        return json.loads(_ENTRY.sub(lambda entry: json.dumps(entry[0].strip("'\" ")), listed))
    except (ValueError, RecursionError):
        raise DeriveError(
            f"--data {name}: expected a number, a list such as 2,3,2, or rows such as [[1,2],[1,3]]"
        ) from None
