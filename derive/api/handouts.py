"""Handouts, worksheets and their keys."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from os import PathLike
from pathlib import Path

from derive import files, limits
from derive.api.arguments import FilePath, Paths, files_to_write, one_of, whole_number
from derive.api.progress import tracked
from derive.api.solving import Derivation, solve
from derive.errors import DeriveError
from derive.notation.latex import latex
from derive.render import levels
from derive.render.document import Heading, Part, assembled, worked
from derive.render.formats import SUFFIXES, Press
from derive.solver import derivation as plain
from derive.solver.figures import figure_for
from derive.solver.input.problem import Problem
from derive.solver.mistakes import with_mistake
from derive.solver.variants import can_vary
from derive.solver.variants import variants as fresh_data

Exercise = tuple[Problem, plain.Derivation]


def handout(
    problems: Derivation | FilePath | Iterable[Derivation | FilePath],
    *paths: Paths,
    level: str = "worked",
    variants: int | None = None,
    seed: int = 0,
    title: str = "",
    course: str = "",
    author: str = "",
    date: str = "",
    template: FilePath | None = None,
) -> list[Path]:
    """Write the problems to each path, in the format of its suffix. Return every file written.

    `level` is worked, blanks, hints, bare or mistake; any but worked also writes NAME-key.EXT.
    `variants=N` writes NAME-1.EXT to NAME-N.EXT, each on its own data.
    """
    targets, press = files_to_write(paths, SUFFIXES), Press(template)
    level, seed = one_of(level, levels.LEVELS, "the level"), whole_number(seed, "seed")
    if variants is not None and not 1 <= whole_number(variants, "variants") <= limits.VARIANTS:
        raise DeriveError(f"variants: expected between 1 and {limits.VARIANTS}, not {variants}")
    solved = _solved(problems)
    texts = [str(text or "").strip() for text in (title, course, author, date)]
    contents: dict[Path, bytes] = {}
    sheets = tracked(_sheets(solved, variants, seed, level), variants or 1, "sheet")
    for number, exercises in enumerate(sheets, 1):
        parts = [
            _parts(*exercise, level, seed * limits.VARIANTS + number) for exercise in exercises
        ]
        variant = [f"Variant {number}"] if variants else []
        for is_key, side in enumerate(zip(*parts, strict=True)):
            heading = Heading._make([*texts, (*variant, *["Answer key"] * is_key)])
            document = assembled(
                heading, side, reveals=bool(is_key) or level in ("worked", "hints")
            )
            ending = f"-{number}" * bool(variants) + "-key" * is_key
            for target in targets:
                path = target.with_stem(target.stem + ending)
                if path in contents:
                    raise DeriveError(f"{path}: a sheet and a key would both have this name")
                contents |= press.files(document, path)
    inputs = [path for one in solved for path in one.problem.inputs]
    return files.write_all(contents, inputs + press.inputs)


def _solved(problems: Derivation | FilePath | Iterable[Derivation | FilePath]) -> list[Derivation]:
    given = [problems] if isinstance(problems, Derivation | str | PathLike) else list(problems)
    solved = [one if isinstance(one, Derivation) else solve(one) for one in given]
    if not solved:
        raise DeriveError("give at least one problem; `derive examples` lists the built-in ones")
    for one in solved:
        if one.outcome in ("undecided", "wrong"):
            cause = "the claim is false" if one.outcome == "wrong" else "the problem is undecided"
            raise DeriveError(
                f"{_name(one)}: {cause}, so there is no answer to hand out; "
                "`derive solve` shows why"
            )
    return solved


def _name(derivation: Derivation) -> str:
    problem = derivation.problem
    return problem.title or latex(problem.model or problem.formula)


def _sheets(
    solved: list[Derivation], count: int | None, seed: int, level: str
) -> Iterator[list[Exercise]]:
    """The exercises on each sheet. A problem that has no data to vary is the same on all."""
    if count is None:
        yield [(one.problem, one.work) for one in solved]
        return
    if count > 1 and level != "mistake" and not any(can_vary(one.problem) for one in solved):
        raise DeriveError("variants: these problems take no data, so every sheet would be the same")
    streams: list[Iterator[Exercise]] = [
        fresh_data(one.problem, one.work, f"{seed} {position}")
        if can_vary(one.problem)
        else repeat((one.problem, one.work))
        for position, one in enumerate(solved)
    ]
    for made in range(count):
        sheet = []
        for one, stream in zip(solved, streams, strict=True):
            if (exercise := next(stream, None)) is None:
                raise DeriveError(
                    f"{_name(one)}: only {made} different sets of small data were found that meet "
                    "its conditions; ask for fewer variants"
                )
            sheet.append(exercise)
        yield sheet


def _parts(problem: Problem, work: plain.Derivation, level: str, seed: int) -> tuple[Part, ...]:
    """What the student gets, and then the key if there is one."""
    answer = worked(work, figure_for(problem, work))
    if level == "worked":
        return (answer,)
    if level == "mistake":
        spoiled = with_mistake(problem, work, seed)
        return levels.with_slip(spoiled), levels.key_to_slip(spoiled, work, answer)
    return levels.worksheet(work, level), answer
