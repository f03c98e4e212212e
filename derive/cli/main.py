"""Run a command, and turn every way in which it can end into an exit status."""

import io
import os
import sys
from collections.abc import Sequence

from derive.cli.arguments import parse
from derive.errors import DeriveError
from derive.process import collect_rarely

UNUSABLE, INTERNAL, INTERRUPTED, PIPE_CLOSED = 2, 3, 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    collect_rarely()
    try:
        options = parse(sys.argv[1:] if arguments is None else arguments)
        from derive.cli.commands import COMMANDS

        status = COMMANDS[options.command](options)
        sys.stdout.flush()
        return status
    except DeriveError as error:
        print(f"derive: {error}", file=sys.stderr)
        return UNUSABLE
    except KeyboardInterrupt:
        print("derive: interrupted", file=sys.stderr)
        return INTERRUPTED
    except OSError as error:
        # Python flushes once more as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return PIPE_CLOSED
        print(
            f"derive: {error.filename or 'input or output'}: {error.strerror or error}",
            file=sys.stderr,
        )
        return UNUSABLE
    except Exception as error:
        # Left alone it would exit with 1, which says that the user's mathematics is wrong.
        if os.environ.get("DERIVE_TRACEBACK"):
            raise
        print(
            f"derive: internal error: {error!r}\n"
            "The fault is in derive. Set DERIVE_TRACEBACK=1 to see where.",
            file=sys.stderr,
        )
        return INTERNAL
