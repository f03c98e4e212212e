"""Read assumptions as people write them: `a, b > 0`, `p \\in (0,1)`, or a shape."""

from dataclasses import replace

from derive.errors import NotationError
from derive.meaning.context import SCALAR, Context, Shape
from derive.meaning.distributions import consequences
from derive.meaning.reader import is_operator, items_of, sequence, unscript
from derive.meaning.resolve import readings
from derive.notation.latex import latex
from derive.notation.tree import (
    INFINITY,
    NOTHING,
    ONE,
    ZERO,
    Node,
    joined,
    mul,
    rel,
    sym,
    transpose,
)

INTEGERS = sym(r"\mathbb{Z}")
_REALS = (r"\mathbb{R}", r"\mathbf{R}", r"\mathrm{R}", "R", r"\mathcal{R}")
_SIGNS = {
    "<",
    ">",
    "=",
    r"\le",
    r"\ge",
    r"\ne",
    r"\succ",
    r"\succeq",
    r"\prec",
    r"\preceq",
    r"\perp",
    r"\sim",
}


def is_integer(subject: Node) -> Node:
    return rel(subject, r"\in", INTEGERS)


def independent_draws(family: Node, identical: bool) -> list[Node]:
    """The members of a family are independent, and perhaps have one distribution."""
    other = family.with_args(sym("j" if index.text != "j" else "k") for index in family.args)
    return [rel(family, r"\perp", other), *([rel(family, r"\sim", other)] if identical else [])]


def assume(context: Context, syntax: Node) -> Context:
    """The context with an assumption added."""
    subjects: list[Node] = []
    parts = syntax.args if syntax.kind == "list" else (syntax,)
    for position, part in enumerate(parts):
        if part.kind != "rel":
            subjects.append(part)
            continue
        sides, signs = list(part.args), part.text.split()
        # In `0 < p, q < 1` the list is in the middle.
        if (
            position
            and parts[position - 1].kind == "rel"
            and parts[position - 1].args[0].kind == "num"
            and sides[-1].kind == "num"
        ):
            earlier = parts[position - 1]
            context = _relate(context, earlier.args[0], earlier.text.split()[0], sides[0])
            subjects.append(earlier.args[-1])
        for subject in subjects:
            context = _relate(context, subject, signs[0], sides[1])
        subjects = []
        for k, sign in enumerate(signs):
            context = _relate(context, sides[k], sign, sides[k + 1])
    if subjects:
        raise NotationError("an assumption needs a relation, as in x > 0", subjects[0].span)
    return context


def _read(context: Context, syntax: Node) -> Node:
    return next(readings([syntax], context))[0]


def _relate(context: Context, left: Node, sign: str, right: Node) -> Context:
    subject = sym(left.text) if left.kind == "sym" else _read(context, left)
    if sign == r"\in":
        return _member(context, subject, right)
    if sign not in _SIGNS:
        raise NotationError(f"we cannot assume a relation with {sign}", right.span)
    other = _read(context, right)
    if sign == r"\sim" and other.text != subject.text:
        context = replace(context, random=context.random | {subject.text})
        return context.assuming(*consequences(subject, other))
    if subject.text == r"\mathrm{rank}(#)" and sign == "=":
        return context.assuming(full_rank(subject.args[0], context, latex(other)))
    return context.assuming(rel(subject, sign, other))


def full_rank(matrix: Node, context: Context, rank: str = "") -> Node:
    rows, columns = context.shapes.get(matrix.text, ("?", "?"))
    if rank == rows != columns:
        return rel(mul(matrix, transpose(matrix)), r"\succ", ZERO)
    if rank and rank != columns and not columns.startswith("?"):
        raise NotationError(
            f"we can assume only full rank, and {latex(matrix)} has {columns} columns", matrix.span
        )
    return rel(mul(transpose(matrix), matrix), r"\succ", ZERO)


def _member(context: Context, subject: Node, space: Node) -> Context:
    core, lower, upper, _ = unscript(space)
    if core.kind == "group" and core.args[0].kind == "list" and space is core:
        members = core.args[0].args
        if core.text == r"\{" and any(member.kind == "dots" for member in members):
            ends = [
                (sign, end)
                for sign, end in ((r"\ge", members[0]), (r"\le", members[-1]))
                if end.kind != "dots"
            ]
            return context.assuming(
                is_integer(subject), *(rel(subject, s, _read(context, e)) for s, e in ends)
            )
        values = [_read(context, member) for member in members]
        if core.text == r"\{":
            return context.assuming(joined("or", (rel(subject, "=", value) for value in values)))
        if len(values) == 2:
            signs = (r"\ge" if core.text == "[" else ">", r"\le" if core.style == "]" else "<")
            pairs = zip(signs, values, strict=True)
            return context.assuming(
                *(rel(subject, s, end) for s, end in pairs if not end.contains(INFINITY))
            )
    positive = any(part.text == "+" for part in (*lower.walk(), upper)) or lower.text == ">"
    if core.text in (r"\mathbb{N}", r"\mathbb{Z}"):
        bound = (
            [rel(subject, r"\ge", ONE if positive else ZERO)]
            if positive or "N" in core.text
            else []
        )
        return context.assuming(is_integer(subject), *bound)
    if core.text not in _REALS:
        raise NotationError("we read intervals, finite sets, ℕ, ℤ and powers of ℝ here", space.span)
    shape = SCALAR if upper is NOTHING or upper.kind == "op" else dimensions(upper, context)
    context = replace(context, shapes={**context.shapes, subject.text: shape})
    return context.assuming(rel(subject, ">", ZERO)) if positive and shape == SCALAR else context


def dimensions(syntax: Node, context: Context) -> Shape:
    """The shape that `n \\times p` or `n` gives."""
    parts: list[list[Node]] = [[]]
    for item in items_of(syntax):
        if is_operator(item, r"\times"):
            parts.append([])
        else:
            parts[-1].append(item)
    if len(parts) > 2 or not all(parts):
        raise NotationError("a shape is one size, or two with a times sign between", syntax.span)
    sizes = [_read(context, sequence(part)) for part in parts]
    rows, *columns = [size.text if size.kind in ("sym", "num") else "?" for size in sizes]
    return rows, columns[0] if columns else "1"
