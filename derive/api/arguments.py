"""Check the arguments that several functions share."""

from collections.abc import Collection, Iterable
from numbers import Integral
from os import PathLike
from pathlib import Path

from derive.errors import DeriveError, did_you_mean

FilePath = str | PathLike[str]
Paths = FilePath | Iterable[FilePath]
_BY_SUFFIX = {"tex": "latex", "md": "markdown", "txt": "text", "ipynb": "notebook"}


def one_of(word: str, choices: Collection[str], what: str, otherwise: str = "") -> str:
    """`otherwise` is the hint for a word that is close to no choice."""
    if word not in choices:
        hint = did_you_mean(str(word), choices) or otherwise
        raise DeriveError(f"{what} is one of {', '.join(choices)}, not {word!r}.{hint}")
    return word


def format_name(word: str) -> str:
    """A format may also be called by its suffix."""
    return _BY_SUFFIX.get(word, word)


def whole_number(value: object, what: str) -> int:
    if not isinstance(value, Integral):
        raise DeriveError(f"{what}: expected a whole number, not {value!r}")
    return int(value)


def listed_paths(*groups: Paths) -> list[Path]:
    """Each argument is one path or several."""
    paths = []
    for group in groups:
        several = group if isinstance(group, Iterable) and not isinstance(group, str) else [group]
        for path in several:
            if not isinstance(path, str | PathLike):
                raise DeriveError(f"expected a file's name, not {type(path).__name__}")
            paths.append(Path(path))
    return paths


def files_to_write(groups: Iterable[Paths], known: Collection[str]) -> dict[Path, str]:
    """The suffix of each, which picks its format."""
    targets = {path: path.suffix.lower() for path in listed_paths(*groups)}
    for path, suffix in targets.items():
        if suffix not in known:
            raise DeriveError(f"{path}: the suffix picks the format; use one of {', '.join(known)}")
    if not targets:
        raise DeriveError(f"give a file to write, with one of the suffixes {', '.join(known)}")
    return targets
