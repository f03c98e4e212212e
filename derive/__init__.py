"""Derive, check and teach the algebra of statistics, machine learning and economics."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from derive.api.checking import Report, check, check_text
    from derive.api.handouts import handout
    from derive.api.solving import Derivation, examples, expand, prove, solve
    from derive.errors import DeriveError

__version__ = "0.1.0"
__all__ = [
    "Derivation", "DeriveError", "Report",
    "check", "check_text", "examples", "expand", "handout", "prove", "solve",
]  # fmt: skip

# Each name is imported on first use, so that checking never loads the solver, nor help either.
_HOMES = {
    "DeriveError": "errors",
    "handout": "api.handouts",
    **dict.fromkeys(("Report", "check", "check_text"), "api.checking"),
    **dict.fromkeys(("Derivation", "examples", "expand", "prove", "solve"), "api.solving"),
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'derive' has no attribute {name!r}")
        return getattr(import_module(f"derive.{_HOMES[name]}"), name)
