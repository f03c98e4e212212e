"""What each command does. Each returns its exit status."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import derive
from derive.cli import tables
from derive.cli.arguments import KEYS
from derive.errors import DeriveError


def _problem_keys(options: Namespace) -> dict[str, Any]:
    keys = {key: value for key in KEYS if (value := getattr(options, key, None)) is not None}
    if "data" in keys:
        keys["data"] = tables.data(keys["data"])
    if "shapes" in keys:
        keys["shapes"] = tables.assignments("--shapes", keys["shapes"], "'X=n x p'")
    return keys


def _announce(paths: Sequence[Path]) -> None:
    names = [str(path) for path in paths]
    listed = (
        ", ".join(names) if len(names) < 7 else f"{len(names)} files: {names[0]} to {names[-1]}"
    )
    print(f"Wrote {listed}", file=sys.stderr)


def _present(derivation: "derive.Derivation", options: Namespace) -> int:
    style = {"fragment": options.fragment, "template": options.template}
    if options.format or not options.output:
        format = options.format or ("latex" if options.fragment else "text")
        sys.stdout.write(derivation.render(format, **style))
    if options.output:
        _announce(derivation.save(*options.output, **style))
        print(derivation.summary, file=sys.stderr)
    return int(derivation.outcome in ("undecided", "wrong"))


def solve(options: Namespace) -> int:
    keys = _problem_keys(options)
    if options.problem is None and not keys:
        raise DeriveError(
            "give a problem: a name from `derive examples`, a .toml file, "
            "or flags such as --minimize 'E[(Y-m)^2]' --over m"
        )
    return _present(derive.solve(options.problem, **keys), options)


def prove(options: Namespace) -> int:
    return _present(derive.prove(options.formula, **_problem_keys(options)), options)


def expand(options: Namespace) -> int:
    return _present(derive.expand(options.formula, **_problem_keys(options)), options)


def handout(options: Namespace) -> int:
    keys = _problem_keys(options)
    title = keys.pop("title", "")
    sources = options.problems or [None] * bool(keys)
    written = derive.handout(
        [derive.solve(source, **keys) for source in sources],
        *options.output,
        level=options.level,
        variants=options.variants,
        seed=options.seed,
        title=title,
        course=options.course,
        author=options.author,
        date=options.date,
        template=options.template,
    )
    _announce(written)
    return 0


def examples(options: Namespace) -> int:
    from derive.api.solving import example_file

    if options.name is not None:
        sys.stdout.write(example_file(options.name))
        return 0
    titles = derive.examples()
    width = max(map(len, titles))
    print("\n".join(f"{name:{width}}  {title}" for name, title in titles.items()))
    return 0


def check(options: Namespace) -> int:
    from derive.api.checking import check_stream, merged

    paths = [path for path in options.paths if path != "-"]
    reports = []
    if paths:
        reports.append(derive.check(*paths, preamble=options.preamble, workers=options.workers))
    if "-" in options.paths:
        reports.append(check_stream(sys.stdin.buffer, preamble=options.preamble))
    report = merged(reports)
    show = "all" if options.all else "unconfirmed" if options.strict else "wrong"
    has_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    if options.output:
        _announce(report.save(*options.output, show=show, template=options.template))
    format = options.format or "text"
    sys.stdout.write(report.render(format, show=show, colour=has_colour, template=options.template))
    if any(file.error for file in report.files) or not (report.steps or options.allow_empty):
        return 2
    return int(bool(report.wrong or (options.strict and report.unconfirmed)))


COMMANDS: dict[str, Callable[[Namespace], int]] = {
    command.__name__: command for command in (solve, prove, expand, check, handout, examples)
}
