"""A progress bar for long runs."""

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def tracked(items: Iterable[T], total: int, unit: str) -> Iterable[T]:
    """The items. On a terminal, a bar appears if they take more than a moment."""
    if total < 2 or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, total=total, unit=unit, delay=0.3, leave=False)
