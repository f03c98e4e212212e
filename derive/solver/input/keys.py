"""The keys of a problem, from a file, from flags or from Python, with where each came from."""

import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from derive.errors import DeriveError, did_you_mean
from derive.solver.input.spelling import split_at_commas
from derive.solver.input.toml_file import pointer, read_toml

TASKS = ("minimize", "maximize", "fit", "prove", "expand")
TEXTS = (*TASKS, "title", "name", "meaning")
LISTS = ("over", "assume", "subject_to", "random")
KEYS = (*TEXTS, *LISTS, "shapes", "data")
FILE = "file"  # Under [data], it names the table that the other entries add to.
_SPELLINGS = {"minimise": "minimize", "maximise": "maximize", "subject-to": "subject_to"}
_DELIMITERS = re.compile(r"^(?:\$+|\\[(\[])|(?:\$+|\\[)\]])$")
# As in `f(x) = …`, where the left side only names the objective.
_NAMED = re.compile(r"(\\?[A-Za-z]+)\s*(?:\((?:[\w\\{}]+[,;]?\s*)++\)\s*)?:?=([^=]+)")
_NOT_PROBLEMS = {
    **dict.fromkeys((".csv", ".tsv"), "a table goes after --data"),
    **dict.fromkeys((".md", ".tex", ".ipynb", ".qmd", ".docx"), "notes go to `derive check`"),
}
_BUILT_IN = Path(__file__).parents[2] / "problems"
_CONTROL = {"\b": "b", "\t": "t", "\n": "n", "\f": "f", "\r": "r", "\a": "a", "\v": "v"}
_SWALLOWED = re.compile(
    r"[\b\f\a\v]|\t(?:heta|au|op|imes|ext|ilde|frac)|\r(?:ho|ight|Vert)|\n(?:u\b|abla|eq)"
)


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_BUILT_IN.glob("*.toml"))}


def find(source: str | Path) -> Path:
    """A built-in problem, or else a file."""
    path, known = Path(source), built_in()
    if isinstance(source, str) and source in known:
        return known[source]
    if path.suffix.lower() != ".toml" and not path.is_file():
        hint = did_you_mean(str(source), [*known, *map(str, Path().glob("*.toml"))]) or (
            " `derive examples` lists the built-in ones. A formula or a list of unknowns goes in "
            "quotes after its flag, as in --minimize 'x^2 + y^2' --over 'x, y'."
        )
        raise DeriveError(f"{source}: there is no such file or built-in problem.{hint}")
    if use := _NOT_PROBLEMS.get(path.suffix.lower()):
        raise DeriveError(f"{source}: a problem is a .toml file; {use}")
    return path


class Keys:
    def __init__(self, source: str | Path | None, overrides: Mapping[str, Any]) -> None:
        self.path = None if source is None else find(source)
        self.lines, written = read_toml(self.path) if self.path else ([], {})
        self.overridden = set[str]()
        self.values = self._checked(written)
        given = {key: value for key, value in overrides.items() if value is not None}
        self.overridden = {_SPELLINGS.get(key, key) for key in given}
        if self.overridden & set(TASKS):
            self.values = {key: value for key, value in self.values.items() if key not in TASKS}
        self.values |= self._checked(given)
        for task in ("minimize", "maximize"):
            named = _NAMED.fullmatch(self.text(task))
            if named and named[1] not in self.items("over"):
                self.values = {"name": named[1], **self.values, task: named[2].strip()}

    def _checked(self, values: Mapping[str, Any]) -> dict[str, Any]:
        checked = {}
        for written, value in values.items():
            key = _SPELLINGS.get(written.lower(), written.lower())
            if key not in KEYS:
                hint = did_you_mean(key, KEYS) or f" The keys are {', '.join(KEYS)}."
                raise self.error(written, f"there is no such key.{hint}")
            if key in checked:
                raise self.error(written, "this key is given twice")
            if key in LISTS:
                items = value if isinstance(value, list | tuple) else [value]
                value = [self._as_text(key, item) for item in items]
            elif key in TEXTS:
                value = self._as_text(key, value)
            elif key == "shapes" and not isinstance(value, Mapping):
                raise self.error(key, "expected a table, such as X = 'n x p' under [shapes]")
            if isinstance(value, Mapping):
                if misplaced := [name for name in value if name in KEYS]:
                    raise self.error(misplaced[0], f"this key must stand above the [{key}] table")
                value = {self._as_text(key, name): item for name, item in value.items()}
            checked[key] = value
        return checked

    def _as_text(self, key: str, value: object) -> str:
        if type(value).__module__.startswith("sympy."):
            from derive.solver.input.from_sympy import as_latex

            return as_latex(value)
        if not isinstance(value, str):
            hint = "; in SymPy, write Eq(a, b) for a == b" * (key == "prove" and value is False)
            raise self.error(key, f"expected text in quotes, not {value!r}{hint}")
        if key not in ("title", "meaning") and (lost := _SWALLOWED.search(value)):
            letter = _CONTROL[lost[0][0]]
            kind = {"b": "a backspace", "t": "a tab"}.get(letter, "a control character")
            fix = "single quotes" if self._is_in_file(key) else "a raw string, r'...'"
            raise self.error(key, f"\\{letter} in double quotes is {kind}; use {fix}")
        return value if key in ("title", "meaning") else _DELIMITERS.sub("", value.strip())

    @property
    def task(self) -> str:
        tasks = [task for task in TASKS if task in self.values]
        if len(tasks) != 1:
            found = f", not {' and '.join(tasks)}" if tasks else ""
            raise DeriveError(
                f"{self.path or 'the problem'}: give one of {', '.join(TASKS)}{found}"
            )
        return tasks[0]

    def text(self, key: str) -> str:
        return str(self.values.get(key, ""))

    def texts(self, key: str) -> list[str]:
        return list(self.values.get(key, []))

    def items(self, key: str) -> list[str]:
        """Those of a list, of which one text may hold several."""
        return [item for text in self.texts(key) for item in split_at_commas(text)]

    def table(self, key: str) -> Mapping[str, Any]:
        return dict(self.values.get(key, {}))

    @property
    def data_entries(self) -> dict[str, Any]:
        """The values, or the names of columns, that are given symbol by symbol."""
        data = self.values.get("data")
        return {k: v for k, v in data.items() if k != FILE} if isinstance(data, Mapping) else {}

    @property
    def data_table(self) -> Any:
        """A data frame, the path of a CSV file, or None. A problem file's is found beside it."""
        data = self.values.get("data")
        table = data.get(FILE) if isinstance(data, Mapping) else data
        if table is None or hasattr(table, "columns"):
            return table
        if not isinstance(table, str | PathLike):
            raise self.error("data", "expected a table of values, or the name of a CSV file")
        return self.path.parent / table if self.path and self._is_in_file("data") else Path(table)

    @property
    def inputs(self) -> tuple[Path, ...]:
        return tuple(path for path in (self.path, self.data_table) if isinstance(path, Path))

    def _is_in_file(self, key: str) -> bool:
        return self.path is not None and key not in self.overridden

    def error(
        self, key: str, cause: str, source: str = "", span: tuple[int, int] | None = None
    ) -> DeriveError:
        """An error that names the file, line and key, and marks the part at fault."""
        place = key
        if self._is_in_file(key):
            starts = re.compile(rf"\s*\[?\s*{re.escape(key[:6])}", re.IGNORECASE)
            first = next((k for k, line in enumerate(self.lines) if starts.match(line)), None)
            holding = (
                k
                for k, line in enumerate(self.lines)
                if source and k >= (first or 0) and source in line
            )
            line = next(holding, first)
            place = f"{self.path}{'' if line is None else f':{line + 1}'}: {key}"
        return DeriveError(f"{place}: {cause}{pointer(source, span) if span else ''}")
