"""The keys of a problem, from a file, from flags or from Python, with where each came from."""

import re
import tomllib
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from derive.errors import DeriveError, did_you_mean
from derive.files import read_text

TASKS = ("minimize", "maximize", "fit", "prove", "expand")
TEXTS = (*TASKS, "title", "name", "meaning")
LISTS = ("over", "assume", "subject_to", "random")
KEYS = (*TEXTS, *LISTS, "shapes", "data")
_SPELLINGS = {"minimise": "minimize", "maximise": "maximize", "subject-to": "subject_to"}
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
    if not path.suffix and not path.exists():
        hint = did_you_mean(str(source), known) or " `derive examples` lists the built-in ones."
        raise DeriveError(f"{source}: there is no such file or built-in problem.{hint}")
    return path


class Keys:
    def __init__(self, source: str | Path | None, overrides: Mapping[str, Any]) -> None:
        self.path = None if source is None else find(source)
        self.lines = read_text(self.path).split("\n") if self.path else []
        self.overridden = set[str]()
        self.values = self._checked(self._from_file())
        given = {key: value for key, value in overrides.items() if value is not None}
        self.overridden = {_SPELLINGS.get(key, key) for key in given}
        if self.overridden & set(TASKS):
            self.values = {key: value for key, value in self.values.items() if key not in TASKS}
        self.values |= self._checked(given)

    def _from_file(self) -> dict[str, Any]:
        try:
            return tomllib.loads("\n".join(self.lines), parse_float=Decimal)
        except (tomllib.TOMLDecodeError, RecursionError, ValueError) as error:
            place = re.search(r" \(at line (\d+), column (\d+)\)", str(error))
            if not place:
                raise DeriveError(f"{self.path}: this is not valid TOML: {error}") from None
            line, column = self.lines[int(place[1]) - 1], int(place[2])
            cause = str(error).replace(place[0], "")
            raise DeriveError(
                f"{self.path}:{place[1]}:{column}: {cause}.{_toml_hint(line)}"
                + _pointer(line, (column - 1, column))
            ) from None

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
            raise self.error(key, f"expected text in quotes, not {value!r}")
        if key not in ("title", "meaning") and (lost := _SWALLOWED.search(value)):
            letter = _CONTROL[lost[0][0]]
            kind = {"b": "a backspace", "t": "a tab"}.get(letter, "a control character")
            fix = (
                "single quotes"
                if self.path and key not in self.overridden
                else "a raw string, r'...'"
            )
            raise self.error(key, f"\\{letter} in double quotes is {kind}; use {fix}")
        return value if key in ("title", "meaning") else value.strip().strip("$")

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

    def table(self, key: str) -> Mapping[str, Any]:
        return dict(self.values.get(key, {}))

    def data_names(self) -> list[str]:
        data = self.values.get("data")
        return list(data) if isinstance(data, Mapping) else []

    def single_values(self) -> list[str]:
        """The names of the data that are one number each."""
        data = self.values.get("data", {})
        return [name for name in self.data_names() if isinstance(data[name], int | float | Decimal)]

    @property
    def data_path(self) -> Path | None:
        """A file named in a problem file is found beside it."""
        data = self.values.get("data")
        if not isinstance(data, str | Path):
            return None
        return (
            self.path.parent / data if self.path and "data" not in self.overridden else Path(data)
        )

    @property
    def inputs(self) -> tuple[Path, ...]:
        return tuple(path for path in (self.path, self.data_path) if path)

    def error(
        self, key: str, cause: str, source: str = "", span: tuple[int, int] | None = None
    ) -> DeriveError:
        """An error that names the file, line and key, and marks the part at fault."""
        place = key
        if self.path and key not in self.overridden:
            starts = re.compile(rf"\s*\[?\s*{re.escape(key[:6])}", re.IGNORECASE)
            first = next((k for k, line in enumerate(self.lines) if starts.match(line)), None)
            holding = (
                k
                for k, line in enumerate(self.lines)
                if source and k >= (first or 0) and source in line
            )
            line = next(holding, first)
            place = f"{self.path}{'' if line is None else f':{line + 1}'}: {key}"
        return DeriveError(f"{place}: {cause}{_pointer(source, span) if span else ''}")


def _pointer(source: str, span: tuple[int, int]) -> str:
    start = max(0, span[0] - 60)
    shown = re.sub(r"\s", " ", source[start : span[0] + 80])
    return f"\n    {shown}\n    {' ' * (span[0] - start)}{'^' * max(1, min(span[1] - span[0], 80))}"


def _toml_hint(line: str) -> str:
    if "\u00a0" in line:
        return " This line has a non-breaking space; type an ordinary one."
    if line.startswith("```"):
        return " Remove this Markdown fence."
    if re.search("[‘’“”]", line):
        return " Use straight quotes, not curly ones."
    if '"' in line and "\\" in line:
        return " In double quotes a backslash starts an escape; use single quotes."
    if line.count("'") > 2 or re.search(r"=\s*'[^']*'[^\s#]", line):
        return " A prime ends a string in single quotes; use ''' at both ends, or write ^T."
    if line.lstrip().startswith("\\"):
        return " Put a key that has a backslash in single quotes."
    return " Formulas go in single quotes." if "=" in line and "'" not in line else ""
