"""Solve, prove and expand."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from derive import files
from derive.api.arguments import FilePath, Paths, files_to_write, format_name, one_of
from derive.errors import DeriveError, did_you_mean
from derive.notation.latex import latex
from derive.render import record
from derive.render.document import single
from derive.render.formats import FORMATS, SUFFIXES, Press
from derive.solver import derivation as plain
from derive.solver.input.building import build
from derive.solver.input.keys import Keys, built_in
from derive.solver.input.problem import Problem
from derive.solver.input.table import plain_name
from derive.solver.run import run

_PRINTED = ("text", "latex", "markdown", "html", "json")


class ByUnknown(Mapping[str, Any]):
    """Keyed as the unknowns were spelled. `beta_1` or a SymPy symbol also finds `\\beta_1`."""

    def __init__(self, entries: dict[str, Any]) -> None:
        self._entries = entries

    def __getitem__(self, key: object) -> Any:
        names = {plain_name(name): name for name in self._entries}
        spelled = key if key in self._entries else names.get(plain_name(str(key)), key)
        return self._entries[str(spelled)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return repr(self._entries)


class Derivation:
    """The steps from a problem to its outcome. It displays itself in a notebook."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.work: plain.Derivation = run(problem)

    @property
    def outcome(self) -> str:
        """What was shown, such as unique, no-optimum, proved, wrong or undecided."""
        return self.work.outcome

    @property
    def conditions(self) -> list[str]:
        """What the general result needs, in LaTeX."""
        return list(map(latex, self.work.conditions))

    @property
    def steps(self) -> list[record.Step]:
        return record.steps(self.work)

    @property
    def counterexample(self) -> dict[str, str] | None:
        return self.work.counterexample

    @property
    def summary(self) -> str:
        """The outcome and the count of each verdict, in one line."""
        return single(self.work).summary

    @cached_property
    def solution(self) -> Mapping[str, Any]:
        """The general formula for each unknown, as a SymPy expression."""
        from derive.solver.algebra.export import to_sympy

        formulas = self.work.solution.items()
        return ByUnknown({name: to_sympy(node, self.work.context) for name, node in formulas})

    @property
    def values(self) -> Mapping[str, Any]:
        """Each unknown on the data: a Fraction where it is exact, else a float, or a list."""
        return ByUnknown({name: record.numbers(v) for name, v in self.work.values.items()})

    def render(
        self, format: str = "text", *, fragment: bool = False, template: FilePath | None = None
    ) -> str:
        """As text, latex, markdown, html or json."""
        format = one_of(format_name(format), _PRINTED, "the format", " For others, save a file.")
        if format == "json":
            return record.as_json(self.work)
        return Press(template, fragment).source(single(self.work), FORMATS[format])

    def save(
        self, *paths: Paths, fragment: bool = False, template: FilePath | None = None
    ) -> list[Path]:
        """Write each file in the format that its suffix names, and return their paths."""
        press, contents = Press(template, fragment), dict[Path, bytes]()
        for path, suffix in files_to_write(paths, (*SUFFIXES, ".json")).items():
            if suffix == ".json":
                contents[path] = files.encode(record.as_json(self.work))
            else:
                contents |= press.files(single(self.work), path)
        return files.write_all(contents, [*self.problem.inputs, *press.inputs])

    def __repr__(self) -> str:
        return self.render().rstrip()

    def _repr_markdown_(self) -> str:
        return self.render("markdown")


def solve(problem: FilePath | None = None, /, **keys: Any) -> Derivation:
    """Derive the answer to a built-in problem, a problem file, or a problem given by its keys.

    The keys are those of a problem file (minimize, maximize, fit, over, subject_to, assume,
    random, shapes, data, name, title, meaning), and replace the file's own.
    Formulas are LaTeX strings or SymPy expressions.
    """
    if problem is not None and not isinstance(problem, str | PathLike):
        raise DeriveError("give a problem's name or file, or a key such as minimize=...")
    source = Path(problem) if isinstance(problem, PathLike) else problem
    return Derivation(build(Keys(source, keys)))


def _is_named(given: object) -> bool:
    """Whether it names a problem, perhaps with a slip, and so is no formula."""
    if not isinstance(given, str):
        return isinstance(given, PathLike)
    is_near = re.fullmatch("[a-z]{5,}(-[a-z]+)+", given) and did_you_mean(given, built_in())
    return given in built_in() or given.lower().endswith(".toml") or bool(is_near)


def _identity(task: str, given: Any, keys: dict[str, Any]) -> Derivation:
    if _is_named(given):
        return solve(given, **keys)
    return solve(**{**keys, task: given})


def prove(claim: Any, /, **keys: Any) -> Derivation:
    """Derive one side of a claim from the other, or find a counterexample."""
    return _identity("prove", claim, keys)


def expand(formula: Any, /, **keys: Any) -> Derivation:
    """Apply the rules of sums, moments, derivatives and matrices until none is left."""
    return _identity("expand", formula, keys)


def examples() -> dict[str, str]:
    """The title of each built-in problem, by name."""
    return {name: Keys(name, {}).text("title") for name in built_in()}


def example_file(name: str) -> str:
    known = built_in()
    if name not in known:
        related = " or ".join(other for other in known if name in other)
        hint = f" Did you mean {related}?" if related else did_you_mean(name, known)
        hint = hint or " `derive examples` lists them."
        raise DeriveError(f"{name}: there is no such built-in problem.{hint}")
    return files.read_text(known[name])
