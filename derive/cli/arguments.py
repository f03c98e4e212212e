"""The commands and their flags. It imports nothing heavy, so that help is instant."""

import re
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from typing import NoReturn

from derive import __version__
from derive.api.arguments import format_name, one_of
from derive.errors import DeriveError, did_you_mean

_EXAMPLES = r"""examples:
  derive solve least-squares
  derive solve --minimize 'E[(Y-m)^2]' --over m -o steps.tex
  derive prove '\operatorname{Var}(aX+b) = a^2\operatorname{Var}(X)'
  derive check notes.tex chapters/
  derive handout least-squares ridge -o week3.pdf --level blanks --variants 4

exit status:
  0  an answer was established, or no step is wrong
  1  a wrong step, a false claim, or an undecided problem
  2  unusable input"""
_SUFFIXES = ".tex, .pdf, .html, .md, .ipynb, .docx or .txt"

# The keys of a problem file: the flag's placeholder, its help, and whether it may be repeated.
KEYS = {
    "minimize": ("FORMULA", "the objective to minimise, in LaTeX", False),
    "maximize": ("FORMULA", "the objective to maximise", False),
    "fit": ("MODEL", "a model to fit by least squares, such as 'y_i = a + b x_i'", False),
    "prove": ("CLAIM", "an identity or inequality to prove", False),
    "expand": ("FORMULA", "an expression to expand", False),
    "over": ("UNKNOWNS", "the unknowns, separated by commas", True),
    "subject_to": ("EQUATION", "an equality constraint", True),
    "assume": ("FACT", r"a fact, such as '\lambda > 0' or 'X \perp Y'", True),
    "random": ("SYMBOLS", "what is random (default: the capitals inside E, Var and Cov)", True),
    "shapes": ("NAME=SIZE", "the size of a vector or matrix, such as 'X=n x p'", True),
    "data": ("DATA", "a CSV file, a column as in x=height, or values as in x=2,3,2", True),
    "name": ("SYMBOL", "what the objective is called", False),
    "title": ("TEXT", "the title", False),
    "meaning": ("TEXT", "a closing sentence on what the result means", False),
}
_LEVELS = ("worked", "blanks", "hints", "bare", "mistake")
_TASKS = ("minimize", "maximize", "fit", "prove", "expand")
_FOR_OBJECTIVES = (*_TASKS, "over", "subject_to", "name", "data")


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise DeriveError(f"{message}\n`{self.prog} --help` lists the arguments.")

    @property
    def flags(self) -> list[str]:
        return re.findall(r"--[a-z-]+", self.format_usage())


def parse(arguments: Sequence[str]) -> Namespace:
    main, commands = _parsers()
    name, *rest = arguments or ["help"]
    if name == "help" or name.startswith("-"):
        main.parse_known_args([*rest[:1], "--help"] if name == "help" else [name])
    command = commands[one_of(name, commands, "the command")]
    # A formula may start with a minus sign. With a space in front, argparse sees no flag in it.
    words = [" " + word if re.match(r"-[^-oh]|-h\W", word) else word for word in rest]
    options, unused = command.parse_known_intermixed_args(words, Namespace(command=name))
    if unused:
        command.error(_unexpected(unused[0].strip(), command, commands))
    return options


def _unexpected(word: str, command: _Parser, commands: dict[str, _Parser]) -> str:
    if not word.startswith("--"):
        return (
            f"{word}: this is one argument too many. Put a formula in single quotes, "
            "a table after --data, and a file to write after -o."
        )
    flag = word.partition("=")[0]
    if owner := next((other for other in commands.values() if flag in other.flags), None):
        return f"{flag}: this is a flag of `{owner.prog}`."
    # Compared with their dashes, all flags look alike.
    near = [own for own in command.flags if did_you_mean(flag[2:], [own[2:]])]
    return f"{flag}: there is no such flag.{did_you_mean(flag, near)}"


def _parsers() -> tuple[_Parser, dict[str, _Parser]]:
    main = _Parser(
        prog="derive",
        description="Write derivations step by step, check the algebra in notes, make handouts.",
        epilog=_EXAMPLES,
        formatter_class=RawDescriptionHelpFormatter,
    )
    main.add_argument("--version", action="version", version=f"derive {__version__}")
    commands = main.add_subparsers(metavar="COMMAND")
    for name, summary, add_arguments in (
        ("solve", "derive the optimum of an objective", _solve),
        ("prove", "prove an identity, or give a counterexample", _identity),
        ("expand", "expand an expression, one rule at a time", _identity),
        ("check", "find the wrong steps in documents", _check),
        ("handout", "make a handout, or worksheets with their keys", _handout),
        ("examples", "list the built-in problems, or print one's file", _examples),
    ):
        add_arguments(
            commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        )
    return main, commands.choices


def _keys(command: ArgumentParser, without: Sequence[str] = ()) -> None:
    group = command.add_argument_group(
        "the problem (each flag replaces that key of a problem file)"
    )
    for key, (placeholder, text, repeats) in KEYS.items():
        if key not in without:
            flag = "--" + key.replace("_", "-")
            group.add_argument(
                *dict.fromkeys((flag, flag.replace("ize", "ise"))),
                metavar=placeholder,
                help=text + "; may be repeated" * repeats,
                action="append" if repeats else "store",
            )


def _template(command: ArgumentParser) -> None:
    command.add_argument("--template", metavar="DIR", help="a folder of templates to use first")


def _files(command: ArgumentParser, text: str, required: bool = False) -> None:
    command.add_argument(
        "-o", "--output", metavar="FILE", action="append", default=[], required=required, help=text
    )


def _format(command: ArgumentParser, choices: Sequence[str]) -> None:
    command.add_argument(
        "--format",
        choices=choices,
        type=lambda word: one_of(format_name(word), choices, "--format", " For a file, use -o."),
        help="for standard output",
    )


def _outputs(command: ArgumentParser) -> None:
    _files(command, f"write .json, {_SUFFIXES}; may be repeated")
    _format(command, ("text", "latex", "markdown", "html", "json"))
    command.add_argument("--fragment", action="store_true", help=r"LaTeX to \input: no preamble")
    _template(command)


def _solve(command: ArgumentParser) -> None:
    command.add_argument("problem", nargs="?", help="a built-in problem's name, or a .toml file")
    _outputs(command)
    _keys(command)


def _identity(command: ArgumentParser) -> None:
    command.add_argument("formula", help="in LaTeX; or a built-in problem's name, or a .toml file")
    _outputs(command)
    _keys(command, without=_FOR_OBJECTIVES)


def _check(command: ArgumentParser) -> None:
    add = command.add_argument
    add("paths", nargs="+", metavar="PATH", help="a document, a folder, or - for standard input")
    _format(command, ("text", "json", "github", "sarif", "html"))
    _files(command, "also write a report: .html for marking, .json, .sarif or .txt")
    add("--all", action="store_true", help="show every step, not only the wrong ones")
    add("--strict", action="store_true", help="also fail on steps that are undecided or unread")
    add("--preamble", metavar="FILE", action="append", default=[], help="read macros from here")
    add("--allow-empty", action="store_true", help="do not fail when there is no mathematics")
    add("--workers", metavar="N", type=int, help="how many processes to use (default: all cores)")
    _template(command)


def _handout(command: ArgumentParser) -> None:
    add = command.add_argument
    add("problems", nargs="*", metavar="PROBLEM", help="a built-in problem's name, or a .toml file")
    _files(command, f"write {_SUFFIXES}; may be repeated", required=True)
    add(
        "--level",
        choices=_LEVELS,
        type=lambda word: one_of(word, _LEVELS, "--level"),
        default="worked",
        help="what the student sees; any level but worked also writes NAME-key.EXT",
    )
    add("--variants", metavar="N", type=int, help="write NAME-1.EXT to NAME-N.EXT, on fresh data")
    add("--seed", metavar="S", type=int, default=0, help="the same seed gives the same sheets")
    for field in ("course", "author", "date"):
        add(f"--{field}", metavar="TEXT", default="", help="shown under the title")
    _template(command)
    _keys(command)


def _examples(command: ArgumentParser) -> None:
    command.add_argument("name", nargs="?", help="print this problem's file, to copy and change")
