"""Check a text, or files and folders."""

import os
import signal
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from derive import files
from derive.checker.page import check_document
from derive.checker.report import FileReport
from derive.checker.scanners.documents import FORMATS, open_document, scan
from derive.checker.scanners.preamble import macros_from
from derive.errors import DeriveError
from derive.process import collect_rarely

_SKIPPED_FOLDERS = (
    "node_modules",
    "__pycache__",
    "venv",
    "site-packages",
    "_build",
    "_site",
    "_book",
)
# Less text than this is checked sooner than worker processes can start.
_WORTH_WORKERS = 30_000


def check_source(
    text: str, format: str = "markdown", *, name: str = "<text>", preamble: Sequence[Path] = ()
) -> FileReport:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return check_document(scan(text, format, None, preamble), name)


def documents_in(paths: Sequence[Path]) -> list[Path]:
    found: list[Path] = []
    for path in paths:
        if path.is_dir():
            found += _under(path)
        else:
            found.append(path)
            if not path.exists():
                files.read_bytes(path)
    return list(dict.fromkeys(found))


def _under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _SKIPPED_FOLDERS)
        for name in sorted(names):
            if Path(name).suffix.lower() in FORMATS and not name.startswith((".", "~$")):
                yield Path(parent, name)


def check_files(
    paths: Sequence[Path], *, preamble: Sequence[Path] = (), workers: int | None = None
) -> Iterator[FileReport]:
    macros_from(preamble)
    check = partial(_check_file, preamble=preamble)
    workers = min(workers or os.cpu_count() or 1, len(paths))
    if workers < 2 or sum(path.stat().st_size for path in paths if path.is_file()) < _WORTH_WORKERS:
        yield from map(check, paths)
        return
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, initializer=_start_worker)
    try:
        yield from pool.map(check, paths)
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    collect_rarely()


def _check_file(path: Path, preamble: Sequence[Path]) -> FileReport:
    try:
        return check_document(open_document(path, preamble), str(path))
    except DeriveError as error:
        return FileReport(str(path), error=str(error).removeprefix(f"{path}: "))
    except Exception as error:  # A fault of ours must not cost the other files.
        return FileReport(
            str(path), error=f"our checker failed ({error!r}); please report this file"
        )
