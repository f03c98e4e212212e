"""Macros that are defined in other files: inputs, packages, a parent file or a Quarto project."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from derive import files, limits
from derive.checker.scanners.latex import visible_part
from derive.errors import DeriveError
from derive.notation.macros import Macro, definitions_in, read_definitions

_LOADS = re.compile(
    r"\\(input|include|subfile|usepackage|RequirePackage|documentclass)\s*(?:\[([^\]]*)\])?\s*"
    r"\{([^{}]+)\}|\\input\s+([\w./-]+)"
)
_SUFFIXES = {"usepackage": ".sty", "RequirePackage": ".sty", "documentclass": ".cls"}
_ROOT = re.compile(r"%\s*!\s*TEX\s+root\s*=\s*(\S.*?)\s*$", re.I | re.M)
_NAMED_FILE = re.compile(r"[\w./-]+\.(?:tex|sty|html|qmd|md)\b")
_INCLUDE = re.compile(r"\{\{<\s*include\s+(\S+)\s*>\}\}")
_PROJECTS = ("_quarto.yml", "_metadata.yml", "_output.yml", "_config.yml", "myst.yml")
_LEVELS_UP = 3


def macros_from(paths: Iterable[Path]) -> dict[str, Macro]:
    """From files that the user named, so one that cannot be read is an error."""
    macros: dict[str, Macro] = {}
    for path in paths:
        text = visible_part(files.read_text(path)).visible
        macros |= _Loader().load(_loaded_by(text, [path.parent])) | read_definitions(text)
    return macros


def macros_around(path: Path, visible: str, is_latex: bool) -> dict[str, Macro]:
    path = path.absolute()
    if not is_latex:
        return _Loader().load(_project_files(path, visible))
    parents = [] if r"\begin{document}" in visible else _parents(path)
    folders = [path.parent, *(parent.parent for parent in parents)]
    return _Loader(path).load([*parents, *_loaded_by(visible, folders)])


class _Loader:
    def __init__(self, *skipped: Path) -> None:
        self.seen = {path.resolve() for path in skipped}

    def load(self, paths: Iterable[Path], folders: tuple[Path, ...] = ()) -> dict[str, Macro]:
        macros: dict[str, Macro] = {}
        for path in paths:
            if len(self.seen) >= limits.INCLUDED_FILES or path.resolve() in self.seen:
                continue
            self.seen.add(path.resolve())
            text = _text_of(path)
            text = visible_part(text).visible if path.suffix not in (".html", ".yml") else text
            here = (*folders, path.parent)
            macros |= self.load(_loaded_by(text, here), here) | read_definitions(text)
        return macros


def _text_of(path: Path) -> str:
    """A file that cannot be read defines nothing, and its macros are then reported missing."""
    with suppress(DeriveError):
        return files.read_text(path)
    return ""


def _existing(name: str, suffix: str, folders: Iterable[Path]) -> list[Path]:
    candidates = (folder / (name.strip() + end) for folder in folders for end in (suffix, ""))
    with suppress(OSError, ValueError):
        return list(islice(filter(Path.is_file, candidates), 1))
    return []


def _loaded_by(text: str, folders: Iterable[Path]) -> Iterator[Path]:
    for command, option, names, bare in _LOADS.findall(text):
        names = option if names == "subfiles" else names or bare
        for name in names.split(","):
            yield from _existing(name, _SUFFIXES.get(command, ".tex"), folders)


def _parents(path: Path) -> list[Path]:
    """The main file that this one names, or else one nearby that loads it."""
    named = _ROOT.search(_text_of(path)[:2000])
    if named and (found := _existing(named[1], ".tex", [path.parent])):
        return found
    loads_it = re.compile(rf"\\(?:input|include|subfile)\s*\{{[^{{}}]*\b{re.escape(path.stem)}\b")
    for folder in path.parents[:_LEVELS_UP]:
        for other in sorted(folder.glob("*.tex"))[: limits.INCLUDED_FILES]:
            if other != path and loads_it.search(_text_of(other)):
                return [other]
    # With no main file in sight, a neighbour that does little but define macros is our best guess.
    nearby = sorted(path.parent.glob("*.tex")) + sorted(path.parent.glob("*.sty"))
    return [
        other for other in nearby[: limits.INCLUDED_FILES] if other != path and _only_defines(other)
    ]


def _only_defines(path: Path) -> bool:
    text = visible_part(_text_of(path)).visible
    defined = sum(end - start for _, _, (start, end) in definitions_in(text))
    return defined > len("".join(text.split())) / 2


def _project_files(path: Path, visible: str) -> Iterator[Path]:
    front_matter = visible.partition("\n---")[0] if visible.startswith("---") else ""
    for name in [*_INCLUDE.findall(visible), *_NAMED_FILE.findall(front_matter)]:
        yield from _existing(name, "", [path.parent])
    for folder in reversed(path.parents[:_LEVELS_UP]):
        for project in filter(Path.is_file, (folder / name for name in _PROJECTS)):
            yield project
            for name in _NAMED_FILE.findall(_text_of(project)):
                if not name.endswith("md") or Path(name).name.startswith("_"):
                    yield from _existing(name, "", [folder])
