"""Read text as people save it, and write files whole or not at all."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from derive import limits
from derive.errors import DeriveError, did_you_mean


def check_size(size: int, place: object) -> None:
    if size > limits.FILE_BYTES:
        raise DeriveError(f"{place}: the file passes the limit of {limits.FILE_BYTES:,} bytes")


def read_bytes(path: Path) -> bytes:
    try:
        check_size(path.stat().st_size, path)
        return path.read_bytes()
    except FileNotFoundError:
        nearby = os.listdir(path.parent) if path.parent.is_dir() else []
        raise DeriveError(
            f"{path}: there is no such file.{did_you_mean(path.name, nearby)}"
        ) from None
    except OSError as error:
        raise DeriveError(f"{path}: cannot read it: {error.strerror}") from None


def decode(content: bytes, place: object) -> str:
    """The text, with Unix line ends and no byte-order mark."""
    from charset_normalizer import from_bytes

    encodings = ["utf_8", "utf_16", "cp1252"]
    readings = from_bytes(content, cp_isolation=encodings, threshold=1.0, steps=1, chunk_size=10**7)
    # By our order, not the library's score: any UTF-8 can be read as Windows-1252, and may win.
    best = min(readings, key=lambda reading: encodings.index(reading.encoding), default=None)
    if best is None:
        raise DeriveError(f"{place}: this is not text in UTF-8, UTF-16 or Windows-1252")
    return str(best).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def read_pasted(path: Path) -> str:
    """Text that may have been copied from a page: with no Markdown fence or no-break spaces."""
    text = read_text(path).replace("\u00a0", " ")
    if not text.strip():
        raise DeriveError(f"{path}: the file is empty")
    fenced = re.fullmatch(r"(\s*)```\w* *(\n.*\n)```\s*", text, re.DOTALL)
    return fenced[1] + fenced[2] if fenced else text


def encode(text: str) -> bytes:
    """As UTF-8. A file name that is not valid text, say, gets a question mark."""
    return text.encode(errors="replace")


def write_all(contents: Mapping[Path, bytes], inputs: Iterable[Path] = ()) -> list[Path]:
    """No file is replaced until every one is safely written beside its place."""
    import tempfile

    sources = [source for source in inputs if source.exists()]
    try:
        for path in contents:
            if path.is_dir():
                raise DeriveError(f"{path}: this is a folder; give a file name")
            if path.exists() and any(path.samefile(source) for source in sources):
                raise DeriveError(f"{path}: this is one of the inputs; choose another name")
        with ExitStack() as cleanup:
            folders: dict[Path, Path] = {}
            drafts = {}
            for path, content in contents.items():
                target = path.resolve()
                if target.parent not in folders:
                    target.parent.mkdir(parents=True, exist_ok=True)
                    scratch = tempfile.TemporaryDirectory(prefix=".derive-", dir=target.parent)
                    folders[target.parent] = Path(cleanup.enter_context(scratch))
                drafts[target] = draft = folders[target.parent] / target.name
                draft.write_bytes(content)
                if target.exists():
                    draft.chmod(target.stat().st_mode)
            for path, draft in drafts.items():
                draft.replace(path)
    except OSError as error:
        raise DeriveError(f"{path}: cannot write it: {error.strerror}") from None
    return list(contents)
