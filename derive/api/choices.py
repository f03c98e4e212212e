"""Arguments that must be one of a few words."""

from collections.abc import Collection
from os import PathLike
from pathlib import Path

from derive.errors import DeriveError, did_you_mean

FilePath = str | PathLike[str]


def one_of(word: str, choices: Collection[str], what: str) -> str:
    if word not in choices:
        hint = did_you_mean(str(word), choices)
        raise DeriveError(f"{what} is one of {', '.join(choices)}, not {word!r}.{hint}")
    return word


def suffix(path: Path, known: Collection[str]) -> str:
    """The suffix of a file to be written, which picks its format."""
    return one_of(path.suffix.lower(), known, f"{path}: the suffix picks the format, and")
