"""Print the table of docs/speed.md. Every figure is a ratio of CPU times from this one run.

It needs Linux or macOS, and `pip install '.[pdf,benchmark]'`.
"""

import argparse
import compileall
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import inputs

HERE = Path(__file__).resolve().parent
PAIRS = HERE.parent / "tests/checker/data/pairs.jsonl"
PROBLEMS = (HERE.parent / "tests/solver", HERE.parent / "derive/problems")
IMPORT_SYMPY = ["-c", "import sympy"]
_MAXRSS_PER_MIB = 2**20 if sys.platform == "darwin" else 2**10


class Cost(NamedTuple):
    cpu: float
    wall: float
    mebibytes: float
    output: bytes


class Row(NamedTuple):
    work: str
    seconds: float
    ratio: float
    against: str
    # The most that the ratio may be, or the least if it says "faster".
    target: float | None = None
    mebibytes: float | None = None
    memory_target: int = 500

    def __str__(self) -> str:
        is_speed_up = "faster" in self.against
        is_met = (self.mebibytes or 0) < self.memory_target and (
            self.target is None
            or (self.ratio >= self.target if is_speed_up else self.ratio <= self.target)
        )
        cells = (
            self.work,
            f"{self.seconds * 1000:,.{1 if self.seconds < 0.02 else 0}f} ms",
            f"{self.ratio:.{2 if self.ratio < 1 else 1}f}× {self.against}",
            f"{'≥' if is_speed_up else '≤'} {self.target:g}×" if self.target else "",
            f"{self.mebibytes:.0f} MiB" if self.mebibytes else "",
            "yes" * bool(self.target) if is_met else "**no**",
        )
        return f"| {' | '.join(cells)} |"


def derive(*words: object) -> list[str]:
    return ["-m", "derive", *map(str, words)]


def python(code: str) -> list[str]:
    return ["-c", f"import derive; {code}"]


class Bench:
    def __init__(self, scratch: Path, repeats: int) -> None:
        self.scratch, self.repeats = scratch, repeats

    def once(self, arguments: list[str], statuses: tuple[int, ...] = (0,)) -> Cost:
        """A new process, with the time of its children counted in."""
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            start = time.perf_counter()
            process = subprocess.Popen(
                [sys.executable, *arguments], cwd=self.scratch, stdout=output, stderr=errors
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            errors.seek(0)
            if process.returncode not in statuses:
                sys.exit(f"{arguments} ended with {process.returncode}: {errors.read().decode()}")
            cpu = usage.ru_utime + usage.ru_stime
            return Cost(cpu, wall, usage.ru_maxrss / _MAXRSS_PER_MIB, output.read())

    def compared(
        self,
        work: str,
        arguments: list[str],
        target: float | None = None,
        memory_target: int = 500,
        usual: list[str] = IMPORT_SYMPY,
    ) -> Row:
        """The two take turns, so that a busy moment slows both."""
        turns = [(self.once(arguments), self.once(usual)) for _ in range(self.repeats)]
        own, other = (median(cost.cpu for cost in costs) for costs in zip(*turns))
        memory = max(cost.mebibytes for cost, _ in turns)
        against = "`import sympy`" if usual is IMPORT_SYMPY else "a tenth the size"
        return Row(work, own, own / other, against, target, memory, memory_target)

    def commands(self) -> Iterator[Row]:
        for words, *targets in (
            ("--help", 0.3),
            ("solve least-squares --format latex", 1.6, 100),
            ("prove sample-variance",),
            ("expand Var(aX+bY)",),
            ("handout least-squares -o one.pdf", 5),
            ("handout least-squares -o one.docx",),
            ("handout least-squares -o one.html",),
            ("handout least-squares -o many.pdf --level blanks --variants 30", 40),
        ):
            yield self.compared(f"`derive {words}`", derive(*str(words).split()), *targets)
        inputs.notes(self.scratch / "notes.md", 40)
        yield self.compared("`derive check` on 40 steps", derive("check", "notes.md"))
        for code in (
            'derive.solve("least-squares").save("one.tex")',
            'derive.solve("least-squares").solution',
            'derive.check("notes.md")',
            'derive.handout("least-squares", "one.pdf")',
        ):
            yield self.compared(f"`{code}`", python(code))

    def problems(self) -> Iterator[Row]:
        paths = [path for folder in PROBLEMS for path in sorted(folder.rglob("*.toml"))]
        costs = {path: self.once(derive("solve", path), (0, 1)) for path in paths}
        ranked = sorted(paths, key=lambda path: costs[path].cpu)
        for rank, path in (("Median", ranked[len(ranked) // 2]), ("Slowest", ranked[-1])):
            work = f"{rank} of {len(paths)} problems ({path.stem})"
            row = self.compared(work, derive("solve", path), 4, 200)
            peak = max(cost.mebibytes for cost in costs.values())
            yield row._replace(mebibytes=peak) if path == ranked[-1] else row

    def sizes(self) -> Iterator[Row]:
        def fit(rows: int) -> list[str]:
            data = inputs.line_data(self.scratch / f"{rows}.csv", rows)
            return derive("solve", "least-squares", "--data", data)

        def steps(count: int) -> list[str]:
            return derive("check", inputs.notes(self.scratch / f"{count}.md", count))

        def documents(count: int) -> list[str]:
            return derive("check", inputs.folder(self.scratch / f"{count} files", count))

        ten = inputs.regression(self.scratch / "ten.toml", 10)
        yield self.compared("Least squares with 10 predictors", derive("solve", ten), 4)
        usual = fit(100_000)
        yield self.compared("A line fitted to 100,000 CSV rows", usual, 6)
        yield self.compared("1,000,000 CSV rows", fit(1_000_000), 12, usual=usual)
        yield self.compared("2,000 steps in one document", steps(2000), 12, usual=steps(200))
        yield self.compared("200 files of 12 steps", documents(200), 12, usual=documents(20))

    def checking(self, book: Path | None, signs: int | None) -> Iterator[Row]:
        command = [str(HERE / "pairs.py"), str(PAIRS)]
        runs = [json.loads(self.once(command).output) for _ in range(self.repeats)]
        own, peer = (
            [median(times) for times in zip(*(run[name] for run in runs))]
            for name in ("derive", "math-verify")
        )
        faster, work = "faster than math-verify", f"`check_text` on {len(own)} pairs"
        yield Row(f"{work}, median", median(own), median(peer) / median(own), faster, 20)
        yield Row(f"{work}, total", sum(own), sum(peer) / sum(own), faster, 10)
        if book:
            cost = self.once(derive("check", book.resolve(), "--format", "json"), (0, 1))
            signs = signs or sum(json.loads(cost.output)["counts"].values())
            each = cost.cpu / signs
            work = f"`derive check` on the book, for each of {signs:,} signs"
            yield Row(work, each, mean(peer) / each, f"{faster}'s mean", 10, cost.mebibytes)
            yield Row("The whole book", cost.cpu, cost.cpu / cost.wall, "its wall time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", nargs="?", type=Path, help="a folder of real documents to check")
    parser.add_argument("--signs", type=int, help="its displayed signs (default: every step found)")
    parser.add_argument("--repeats", type=int, default=5, help="runs behind each median")
    parser.add_argument("--only", choices=("commands", "problems", "sizes", "checking"))
    options = parser.parse_args()
    # As pip does for SymPy. An editable install may have no bytecode.
    compileall.compile_dir(str(files("derive")), quiet=1)
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores\n")
    print("| Work | CPU time | Ratio | Target | Peak memory | Met |\n|---|--:|---|--:|--:|---|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options.repeats)
        groups = {
            "commands": bench.commands(),
            "problems": bench.problems(),
            "sizes": bench.sizes(),
            "checking": bench.checking(options.book, options.signs),
        }
        for name in [options.only] if options.only else groups:
            for row in groups[name]:
                print(row, flush=True)


if __name__ == "__main__":
    main()
