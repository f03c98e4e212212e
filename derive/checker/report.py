"""What a check found, as plain data."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

StepVerdict = Literal["proved", "tested", "wrong", "given", "undecided", "unread"]
VERDICTS: tuple[StepVerdict, ...] = get_args(StepVerdict)


class Excerpt(NamedTuple):
    """A source line, and the part `text[start:end]` of it that a message is about."""

    line: int
    text: str
    start: int
    end: int


@dataclass(frozen=True)
class CheckedStep:
    """One relation sign. `line` and `column` are the sign's, counted from 1."""

    path: str
    line: int
    column: int
    end_line: int
    cell: int | None
    verdict: StepVerdict
    message: str
    excerpt: Excerpt
    # The step in standard LaTeX, with the document's macros expanded. Empty when unread.
    latex: str = ""
    conditions: tuple[str, ...] = ()
    counterexample: dict[str, str] | None = None
    # What the left and the right side come to at the counterexample.
    sides: tuple[str, ...] = ()
    suggestion: str | None = None


@dataclass(frozen=True)
class FileReport:
    path: str
    steps: tuple[CheckedStep, ...] = ()
    # Why the file was not checked: it could not be read, or it holds no mathematics.
    error: str | None = None
    # What is said once for the whole file, such as which macros are missing.
    notes: tuple[str, ...] = ()

    @property
    def wrong(self) -> list[CheckedStep]:
        return [step for step in self.steps if step.verdict == "wrong"]

    @property
    def counts(self) -> dict[StepVerdict, int]:
        found = Counter(step.verdict for step in self.steps)
        return {verdict: found[verdict] for verdict in VERDICTS}


@dataclass(frozen=True)
class Report:
    files: tuple[FileReport, ...]

    @property
    def steps(self) -> list[CheckedStep]:
        return [step for file in self.files for step in file.steps]

    @property
    def wrong(self) -> list[CheckedStep]:
        return [step for file in self.files for step in file.wrong]

    @property
    def counts(self) -> dict[StepVerdict, int]:
        return FileReport("", tuple(self.steps)).counts
