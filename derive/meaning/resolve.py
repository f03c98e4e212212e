"""Syntax to meaning. An ambiguous formula has several readings, the likeliest first."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from derive.errors import NotationError
from derive.meaning import applications, binders, symbols
from derive.meaning.context import Context
from derive.meaning.dots import folded
from derive.meaning.names import is_word
from derive.meaning.reader import Reader, Survey, bracket_of, cover, is_operator, unscript
from derive.notation.parser import parse, unknown_command
from derive.notation.tidy import lex
from derive.notation.tree import (
    NOTHING,
    ONE,
    Node,
    add,
    div,
    fn,
    listed,
    moment,
    mul,
    num,
    power,
    transpose,
)
from derive.notation.vocabulary import OPERATORS

_TIMES = (r"\cdot", r"\times", "*")
_SLASHES = ("/", r"\div")
_MOST_READINGS = 12


def read(source: str, context: Context | None = None) -> Node:
    """The likeliest reading of some LaTeX."""
    return next(readings([parse(lex(source))], context or Context()))[0]


def readings(
    trees: Sequence[Node], context: Context, survey: Survey | None = None
) -> Iterator[list[Node]]:
    """Each distinct way to read the trees together. Only the first can raise."""
    return (reading for _, reading in readings_by_choice(trees, context, survey))


def readings_by_choice(
    trees: Sequence[Node], context: Context, survey: Survey | None = None
) -> Iterator[tuple[frozenset[str], list[Node]]]:
    """Each reading, after the ambiguities that it takes the other way."""
    survey = survey or Survey(trees)
    reader = Reader(context, survey, frozenset(), _resolve)
    seen = [[reader.read(tree) for tree in trees]]
    yield frozenset(), seen[0]
    choices = [frozenset(c) for n in (1, 2) for c in combinations(reader.ambiguities, n)]
    for toggled in choices[:_MOST_READINGS]:
        other = Reader(context, survey, toggled, _resolve)
        try:
            reading = [other.read(tree) for tree in trees]
        except NotationError:
            continue
        if reading not in seen:
            seen.append(reading)
            yield toggled, reading


def _resolve(reader: Reader, syntax: Node) -> Node:
    rule = _RULES.get(syntax.kind)
    node = rule(reader, syntax) if rule else syntax.map(reader.read)
    if node.span is None and node.args:
        node.span = syntax.span
    return node


def _terms(reader: Reader, syntax: Node) -> Node:
    terms: Sequence[Node] = binders.gather_integrands(syntax.args)
    if any(term.kind == "dots" or term.args[:1] and term.args[0].kind == "dots" for term in terms):
        closed = folded(r"\sum", terms) if any(term.kind == "dots" for term in terms) else None
        return reader.read(add(*closed)) if closed else _with_dots(reader, terms, " + ")
    return add(*binders.extend_reach(reader, [reader.read(term) for term in terms]))


def _with_dots(reader: Reader, parts: Sequence[Node], joint: str) -> Node:
    """A run of dots whose pattern we cannot tell is an unknown function of the terms shown."""
    shown = [reader.read(part) for part in parts if part.kind != "dots"]
    template = joint.join(r"\dots" if part.kind == "dots" else "#" for part in parts)
    return Node("call", tuple(shown), template)


def _product(reader: Reader, syntax: Node) -> Node:
    items = list(syntax.args) if syntax.kind == "seq" else [syntax]
    kinds = {item.kind for item in items}
    if "dots" in kinds:
        parts = [item for item in items if not is_operator(item, *OPERATORS)]
        joint = next(
            (f" {item.text} " for item in items if item.text in OPERATORS - {*_TIMES}), " "
        )
        closed = folded(r"\prod", parts) if joint == " " else None
        return reader.read_all(closed) if closed else _with_dots(reader, parts, joint)
    if "op" in kinds:
        items = binders.slashed_derivative(items)
    if len(items) == 2 and _is_mixed_number(*items) and reader.choose("mixed number", False):
        return add(*map(reader.read, items))
    if _has_unit(items) and reader.choose("unit", False):
        items.pop()
    found: list[Node] = []
    while items:
        item = items.pop(0)
        if item.kind != "op" or item.text not in OPERATORS:
            found += _factors(reader, item, items)
        elif not found or (not items and item.text not in _TIMES):
            raise NotationError(f"{item.text} needs something on each side", item.span)
        elif item.text == "*" and items and is_operator(items[0], "*"):
            raise NotationError("** is typeset as two stars; a power is written with ^", item.span)
        elif item.text in _SLASHES:
            found = [div(mul(*found), _divisor(reader, found[-1], items))]
        elif item.text not in _TIMES:
            return Node("call", (mul(*found), reader.read_all(items)), f"# {item.text} #")
        elif item.text == r"\cdot" and items and _is_dot_product(reader, found[-1], items[0]):
            found[-1] = transpose(found[-1])
    return mul(*found)


def _is_mixed_number(whole: Node, part: Node) -> bool:
    return whole.kind == "num" and part.kind == "frac" and all(a.kind == "num" for a in part.args)


def _has_unit(items: list[Node]) -> bool:
    """As in `1.75 \\text{ bits}`."""
    *amount, last = items
    is_number = [item.kind for item in amount] in (["num"], ["frac"])
    return is_number and (last.kind == "word" or is_word(last.text))


def _is_dot_product(reader: Reader, left: Node, right: Node) -> bool:
    def is_vector(node: Node) -> bool:
        shape = reader.context.shapes.get(node.text)
        return bool(
            shape
            and shape[1] == "1" != shape[0]
            or re.match(r"\\(mathbf|vec)\{\\?[a-z]", node.text)
        )

    name = symbols.name_of(reader, right)
    return (
        name is not None and is_vector(left) and is_vector(name) and unscript(right)[2] is NOTHING
    )


def _divisor(reader: Reader, before: Node, items: list[Node]) -> Node:
    """What a slash divides by: the letters that touch it, or only the first."""
    end = 1
    while end < len(items) and not applications.starts_operator(items[end]):
        end += 1
    if applications.starts_operator(items[0]) or end == 1:
        return mul(*_factors(reader, items.pop(0), items))
    last, following = items[0].span, items[1].span
    touching = bool(last and following and last[1] >= following[0])
    is_number = before.kind == items[0].kind == "num" and bool(bracket_of(items[1]))
    if not reader.choose("slash", touching and not is_number):
        return mul(*_factors(reader, items.pop(0), items))
    taken, items[:end] = items[:end], []
    return reader.read_all(taken)


def _factors(reader: Reader, item: Node, rest: list[Node]) -> list[Node]:
    """Resolve an item, taking from `rest` whatever it acts on."""
    core = item.args[0] if item.kind == "script" else item
    before = rest[:]
    if core.kind == "op":
        found = _operator(reader, item, rest)
    elif item.kind == "frac" and not item.text and binders.is_derivative(item):
        found = [binders.derivative(reader, item, rest)]
    elif rest and (value := applications.applied(reader, item, rest)):
        found = [value]
    else:
        return [_fraction(reader, item) if item.kind == "frac" else reader.read(item)]
    if found[0].span is None and found[0].args:
        found[0].span = cover([item, *before[: len(before) - len(rest)]])
    return found


def _operator(reader: Reader, item: Node, rest: list[Node]) -> list[Node]:
    core, lower, _, _ = unscript(item)
    if core.text in binders.SUMS:
        return binders.sum_or_product(reader, item, rest)
    if core.text in binders.INTEGRALS:
        return [binders.integral(reader, item, rest)]
    if core.text == r"\nabla" or (core.text == r"\partial" and lower is not NOTHING):
        return [binders.gradient(reader, item, rest)]
    if core.text == r"\%":
        ambiguity = "percent" if "100" in reader.survey.numbers else "bare percent"
        return [div(ONE, num(100)) if reader.choose(ambiguity, True) else ONE]
    if core.text in (r"\bigcup", r"\bigcap") and rest:
        parts = [reader.read_all(rest), *(applications.opaque(reader, p) for p in item.args[1:])]
        rest.clear()
        return [Node("call", tuple(parts), core.text + " #" * len(parts))]
    raise NotationError(f"{core.text} cannot stand here", item.span)


def _fraction(reader: Reader, syntax: Node) -> Node:
    top, bottom = (applications.opaque(reader, part) for part in syntax.args)
    return Node("fn" if syntax.text else "div", (top, bottom), syntax.text, span=syntax.span)


def _group(reader: Reader, group: Node) -> Node:
    inner = group.args[0]
    if inner is NOTHING:
        raise NotationError("these brackets are empty", group.span)
    if group.text == r"\langle":
        if inner.kind == "list" and len(inner.args) == 2:
            return mul(transpose(reader.read(inner.args[0])), reader.read(inner.args[1]))
        return moment("expect", applications.opaque(reader, inner))
    if group.text not in ("(", "[", r"\{", "{"):
        return symbols.bars(reader, group)
    if inner.kind in ("list", "rel"):
        is_matched = group.style == {"(": ")", "[": "]"}.get(group.text)
        if is_matched and set(inner.text.split()) == {","} and not inner.has("dots"):
            return Node("matrix", (listed(*map(reader.read, inner.args)),), style="tuple")
        content = applications.opaque(reader, inner)
        return Node(
            "call",
            content.args,
            rf"\left{group.text.replace('(', '[')}{content.text}\right{group.style}"
            if group.text != "{"
            else content.text,
        )
    if inner.kind == "matrix" and inner.style in ("array", "matrix") and group.text == r"\{":
        inner = inner.styled("cases")
    node = reader.read(inner)
    style = (
        group.text
        if node.kind in ("add", "mul", "neg", "div") and group.text != "{"
        else node.style
    )
    return Node(node.kind, node.args, node.text, style, group.span)


def _script(reader: Reader, syntax: Node) -> Node:
    core, lower, upper, primes = unscript(syntax)
    if core.kind == "op":
        return _product(reader, syntax)
    if core.kind == "group" and core.text == r"\langle" and applications.measured(reader, lower):
        value = applications.average(reader, reader.read(core.args[0]), lower)
        return symbols.raised(reader, value, upper, primes)
    return symbols.script(reader, syntax)


def _root(reader: Reader, syntax: Node) -> Node:
    radicand, *degree = map(reader.read, syntax.args)
    return power(radicand, div(ONE, degree[0])) if degree else fn("sqrt", radicand)


def _table(reader: Reader, syntax: Node) -> Node:
    rows = [[applications.opaque(reader, entry) for entry in row.args] for row in syntax.args]
    kinds = {entry.kind for row in syntax.args for entry in row.args}
    is_plain = (
        len({len(row) for row in rows}) == 1
        and "rel" not in kinds
        and not syntax.has("dots", "word")
    )
    if is_plain and "cases" not in syntax.style:
        table = syntax.with_args(listed(*row) for row in rows)
        return Node("det", (table,)) if syntax.style == "vmatrix" else table
    slots = r" \\ ".join(" & ".join("#" * len(row)) for row in rows)
    name = "cases" if "cases" in syntax.style else "pmatrix"
    entries = tuple(entry for row in rows for entry in row)
    return Node("call", entries, rf"\begin{{{name}}} {slots} \end{{{name}}}")


def _words(reader: Reader, syntax: Node) -> Node:
    words = re.sub(r"[^\w ]", "", syntax.text).replace("_", " ")
    return Node("call", (), rf"\text{{{words}}}")


def _unknown(reader: Reader, syntax: Node) -> Node:
    raise unknown_command(syntax)


_RULES: dict[str, Callable[[Reader, Node], Node]] = {
    "sym": symbols.letter,
    "num": lambda reader, syntax: syntax,
    "dots": lambda reader, syntax: Node("call", (), r"\dots"),
    "accent": symbols.accent,
    "script": _script,
    "add": _terms,
    "seq": _product,
    "frac": _product,
    "op": _product,
    "group": _group,
    "root": _root,
    "matrix": _table,
    "word": _words,
    "unknown": _unknown,
}
