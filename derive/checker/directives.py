"""Which steps a `derive: ignore` comment skips."""

from derive.checker.scanners.source import Source


def is_ignored(source: Source, formula: int, position: int) -> bool:
    """A comment skips the signs on its own line, or, on a line of its own, what comes next."""
    line = source.line_of(position)
    start, _, is_displayed, outer = source.formulas[formula]
    previous = source.formulas[formula - 1].outer[1] if formula else 0
    for comment in (d.position for d in source.directives if d.verb == "ignore"):
        own = source.line_of(comment)
        is_alone = not source.visible[comment - source.column_of(comment) + 1 : comment].strip()
        if is_alone:
            skips = previous <= comment < start or own + 1 == line
        else:
            skips = own == line or (is_displayed and own in map(source.line_of, outer))
        if skips:
            return True
    return False
