"""Resolve sums, products, integrals, limits and derivatives, and decide how far each reaches."""

from derive.errors import NotationError
from derive.meaning.names import undecorated
from derive.meaning.reader import Reader, bracket_of, cover, is_operator, items_of, unscript
from derive.notation.tree import (
    BINDERS,
    NOTHING,
    ONE,
    Kind,
    Node,
    add,
    call,
    div,
    factors,
    fresh,
    listed,
    mul,
    sub,
    substitute,
    sym,
    symbols,
)

SUMS = (r"\sum", r"\prod")
INTEGRALS = {r"\int": 1, r"\iint": 2, r"\iiint": 3}
_DIFFERENTIALS = ("d", r"\mathrm{d}", r"\partial")


def unknown_count() -> Node:
    """The number of terms in a sum whose limits are never given."""
    return sym("|i|")


def _operand(operator: Node, rest: list[Node]) -> list[Node]:
    """Take the rest of the product, up to a division by another sum."""
    end = len(rest)
    for k, item in enumerate(rest[:-1]):
        if is_operator(item, "/") and is_operator(rest[k + 1], *SUMS):
            end = k
            break
    taken, rest[:end] = rest[:end], []
    if not taken:
        raise NotationError("this operator has nothing to act on", operator.span)
    return taken


def sum_or_product(reader: Reader, item: Node, rest: list[Node]) -> list[Node]:
    core, lower, upper, _ = unscript(item)
    kind: Kind = "sum" if core.text == r"\sum" else "prod"
    operand = _operand(item, rest)
    first = lower.args[0] if lower.kind == "rel" and len(lower.args) == 2 else lower
    if first.kind in ("script", "group") and reader.read(first).kind != "sym":
        # We can follow only an index that is one symbol.
        return [Node("call", (reader.read(first), reader.read_all(operand)), core.text + "_{#} #")]
    specifications = _specifications(reader, lower, operand, item)
    with reader.binding(*(index.text for index, _ in specifications)):
        body = reader.read_all(operand)
    running = {index.text for index, _ in specifications}
    inside, outside = list(factors(body)), list[Node]()
    while inside[1:] and not inside[-1].names & running:
        trails = kind == "prod" and any(part.names & running for part in inside)
        if inside[-1].kind not in BINDERS and not (
            trails and _is_outside(reader, inside, running, operand)
        ):
            break
        outside.insert(0, inside.pop())
    body = mul(*inside) if outside else body
    for index, relation in reversed(specifications):
        body = _bind(reader, kind, index, relation, upper, body)
    return [body.styled("bare") if lower is NOTHING else body, *outside]


def _is_outside(reader: Reader, inside: list[Node], running: set[str], operand: list[Node]) -> bool:
    """Whether a product stops short of its last factor, as a likelihood does of its prior."""
    own = mul(*(part for part in inside if part.names & running)).names
    is_apart = not inside[-1].names <= own | {"e"} or any(part.has("call") for part in inside)
    if is_apart or operand[0].kind == "group":
        return reader.choose("product", False)
    is_set_off = any(is_operator(item, r"\cdot", r"\times") for item in operand)
    return is_set_off and reader.choose("short product", False)


def _specifications(
    reader: Reader, lower: Node, operand: list[Node], item: Node
) -> list[tuple[Node, Node]]:
    """Each index, with the relation that limits it, if any."""
    if lower is NOTHING:
        found = [
            part.text
            for node in operand
            for script in node.walk()
            if script.kind == "script"
            for part in (
                *script.args[1].walk(),
                *(script.args[2].args if script.args[2].kind == "group" else ()),
            )
            if part.kind == "sym"
            and part.text in tuple("ijktnlmsr")
            and part.text not in reader.bound
        ]
        known = [name for name in found if reader.is_index(name)]
        return [(sym((known or found or [*reader.context.ranges, "i"])[0]), NOTHING)]
    result: list[tuple[Node, Node]] = []
    for part in lower.args if lower.kind == "list" else (lower,):
        index = part.args[0] if part.kind == "rel" else part
        if part.kind == "rel" and len(part.args) == 3:
            index = part.args[1]
        if result and index == result[-1][0] and part.text == r"\ne":
            result[-1] = (index, listed(result[-1][1], part))
        elif index.kind == "seq" and all(piece.kind == "sym" for piece in index.args):
            result += [(piece, NOTHING) for piece in index.args]
        elif (variable := index if index.kind == "sym" else reader.read(index)).kind == "sym":
            result.append((variable, part if part.kind == "rel" else NOTHING))
        else:
            raise NotationError("we cannot tell the index of this sum", item.span)
    shared = result[-1][1]
    return [
        (index, own if own is not NOTHING or shared.text != "=" else shared)
        for index, own in result
    ]


def _usual_range(reader: Reader, index: str) -> Node | None:
    if index in reader.survey.limits:
        return listed(*map(reader.read, reader.survey.limits[index]))
    return reader.context.ranges.get(index)


def _bind(reader: Reader, kind: Kind, index: Node, relation: Node, upper: Node, body: Node) -> Node:
    excluded = None
    if relation.kind == "list" and relation.args:
        relation, excluded = relation.args[0], reader.read(relation.args[1].args[1])
    elif relation.text == r"\ne":
        relation, excluded = NOTHING, reader.read(relation.args[1])
    usual = (excluded and _usual_range(reader, excluded.text)) or _usual_range(reader, index.text)
    low, high = usual.args if usual else (ONE, unknown_count())
    high = high if upper is NOTHING else reader.read(upper)
    if relation.text == "=":
        over = listed(reader.read(relation.args[1]), high)
    elif relation.text == r"\le \le":
        over = listed(reader.read(relation.args[0]), reader.read(relation.args[2]))
    elif relation.text == r"\in":
        over = reader.read(relation.args[1])
    elif relation is not NOTHING:
        others = [reader.read(side) for side in relation.args if side != index]
        over = Node("call", tuple(others), relation.text + " #" * len(others))
    elif (
        usual
        or upper is not NOTHING
        or any(index in part.args for part in body.walk() if part.kind == "idx")
    ):
        over = listed(low, high)
    else:
        over = Node("call", (), f"all {index.text}")
    whole = Node(kind, (index, over, body))
    if excluded is None:
        return whole
    return (sub if kind == "sum" else div)(whole, substitute(body, {index: excluded}))


def extend_reach(reader: Reader, terms: list[Node]) -> list[Node]:
    """In `\\sum_i a_i + b_i` the sum reaches over the last term that uses its index."""
    for k, term in enumerate(terms[:-1]):
        inner = term
        while inner.kind in ("neg", "mul"):
            inner = inner.args[-1]
        if inner.kind != "sum" or inner.args[0].text in reader.bound:
            continue
        index, over, body = inner.args
        users = [m for m in range(k + 1, len(terms)) if index.text in terms[m].names]
        if users and index.text not in term.names and reader.choose("reach", True):
            longer = inner.with_args((index, over, add(body, *terms[k + 1 : users[-1] + 1])))
            rest = extend_reach(reader, terms[users[-1] + 1 :])
            return [*terms[:k], _with_last(term, longer), *rest]
    return terms


def _with_last(term: Node, last: Node) -> Node:
    if term.kind in ("neg", "mul"):
        return term.with_args((*term.args[:-1], _with_last(term.args[-1], last)))
    return last


def _differential_at(items: list[Node], k: int) -> bool:
    return (
        items[k].kind == "sym"
        and items[k].text in _DIFFERENTIALS
        and k + 1 < len(items)
        and (
            items[k + 1].kind in ("sym", "script", "accent")
            or (items[k + 1].kind == "group" and (items[k].text != "d" or k + 2 == len(items)))
        )
        and items[k + 1].text not in _DIFFERENTIALS
    )


def _open_integrals(items: list[Node]) -> int:
    opened = sum(INTEGRALS.get(unscript(item)[0].text, 0) for item in items)
    return opened - sum(_differential_at(items, k) for k in range(len(items)))


def gather_integrands(terms: tuple[Node, ...]) -> tuple[Node, ...]:
    """In `\\int x + 1 \\, dx` the integrand runs on to the differential."""
    for k, term in enumerate(terms):
        items = items_of(term)
        if (
            term.kind != "seq"
            or not is_operator(items[0], *INTEGRALS)
            or _open_integrals(items) < 1
        ):
            continue
        for m in range(k + 1, len(terms)):
            negated = terms[m].kind == "neg"
            tail = items_of(terms[m].args[0] if negated else terms[m])
            if (
                len(tail) > 2
                and _open_integrals(tail) < 0
                and _differential_at(tail, len(tail) - 2)
            ):
                last = Node("seq", tuple(tail[:-2]))
                parts = (
                    Node("seq", tuple(items[1:])),
                    *terms[k + 1 : m],
                    Node("neg", (last,)) if negated else last,
                )
                whole = Node("seq", (items[0], Node("group", (add(*parts),), "("), *tail[-2:]))
                return (*terms[:k], whole, *gather_integrands(terms[m + 1 :]))
    return terms


def integral(reader: Reader, item: Node, rest: list[Node]) -> Node:
    core, lower, upper, _ = unscript(item)
    if rest and rest[0].kind == "frac":
        top = items_of(rest[0].args[0])
        if len(top) > 1 and _differential_at(top, len(top) - 2):
            rest[:1] = [
                rest[0].with_args((Node("seq", (*top[:-2], ONE)), rest[0].args[1])),
                *top[-2:],
            ]
    if INTEGRALS[core.text] > 1:
        rest[:0] = [Node("op", (), r"\int")] * (INTEGRALS[core.text] - 1)
    ends = (
        k for k in range(len(rest)) if _differential_at(rest, k) and _open_integrals(rest[:k]) == 0
    )
    end = next(ends, None)
    if end is None:
        raise NotationError("this integral has no differential, such as dx", item.span)
    written, variable = rest[:end], rest[end + 1]
    del rest[: end + 2]
    variable = variable if variable.kind == "sym" else reader.read(variable)
    body = reader.read_all(written) if written else ONE
    limits = [reader.read(limit) for limit in (lower, upper) if limit is not NOTHING]
    over = limits[0] if len(limits) == 1 else listed(*limits)
    if variable.kind != "sym":
        return call(r"\int", variable, body, *limits)
    return Node("int", (variable, over, body))


def limit(reader: Reader, item: Node, rest: list[Node]) -> Node:
    lower = unscript(item)[1]
    if lower.kind == "list" and lower.args:
        names = [part for part in lower.walk() if part.kind in ("sym", "num")]
        return call(r"\mathrm{lim}", reader.read_all(_operand(item, rest)), *names)
    if lower.kind != "rel" or lower.text != r"\to" or lower.args[0].kind != "sym":
        raise NotationError(r"a limit needs a subscript such as x \to 0", item.span)
    body = reader.read_all(_operand(item, rest))
    return Node("limit", (lower.args[0], reader.read(lower.args[1]), body))


def _is_differential(item: Node) -> bool:
    core, lower, _, _ = unscript(item)
    return core.kind in ("sym", "op") and core.text in _DIFFERENTIALS and lower is NOTHING


def is_derivative(fraction: Node) -> bool:
    top, bottom = map(items_of, fraction.args)
    is_ratio = any(is_operator(item, "/") for item in bottom)  # Of two slashed derivatives.
    return (
        _is_differential(top[0])
        and _is_differential(bottom[0])
        and len(bottom) > 1
        and not is_ratio
    )


def _unbraced_differential(item: Node) -> list[Node]:
    inner = items_of(item.args[0]) if item.kind == "group" and item.text == "{" else [item]
    return inner if _is_differential(inner[0]) else [item]


def slashed_derivative(items: list[Node]) -> list[Node]:
    """Write `\\partial f / \\partial x` as a fraction."""
    if any(is_operator(item, "/") for item in items):
        items = [part for item in items for part in _unbraced_differential(item)]
    for k, item in enumerate(items[:-2]):
        if is_operator(item, "/") and _is_differential(items[k + 1]):
            start = next((m for m in range(k - 1, -1, -1) if _is_differential(items[m])), None)
            if start is not None:
                parts = (
                    Node("seq", tuple(items[start:k])),
                    Node("seq", tuple(items[k + 1 : k + 3])),
                )
                fraction = Node("frac", parts, span=cover(items[start : k + 3]))
                return [*items[:start], fraction, *slashed_derivative(items[k + 3 :])]
    return items


def derivative(reader: Reader, fraction: Node, rest: list[Node]) -> Node:
    top, bottom = map(items_of, fraction.args)
    order = unscript(top[0])[2].text or "1"
    groups: list[list[Node]] = []
    for item in bottom:
        # The d of ∂f/∂d is a variable.
        if _is_differential(item) and not (groups and not groups[-1]):
            groups.append([])
        else:
            groups[-1].append(item)
    if not all(groups):
        raise NotationError("a variable is missing from this derivative", fraction.span)
    variables = [reader.read_all(group) for group in groups]
    body = reader.read_all(top[1:]) if top[1:] else _differentiated(reader, fraction, rest)
    if order not in tuple("123456"):
        return call(rf"\partial^{{{order}}}", body, *variables)
    if int(order) > len(variables):
        variables = [
            copy
            for variable in variables
            for copy in (
                [variable.args[0]] * int(variable.args[1].text)
                if variable.kind == "pow" and variable.args[1].text in tuple("23456")
                else [variable] * (int(order) if len(variables) == 1 else 1)
            )
        ]
    style = "" if unscript(top[0])[0].text == r"\partial" else "d"
    return _derivatives(reader, body, variables, style)


def _differentiated(reader: Reader, operator: Node, rest: list[Node]) -> Node:
    if len(rest) > 1 and bracket_of(rest[0]) and reader.choose("operand", False):
        return reader.read(rest.pop(0))
    return reader.read_all(_operand(operator, rest))


def gradient(reader: Reader, item: Node, rest: list[Node]) -> Node:
    core, lower, upper, _ = unscript(item)
    body = _differentiated(reader, item, rest)
    if lower is not NOTHING:
        variables = [reader.read(lower)]
    else:
        name = body.text.partition("(")[0]
        variables = list(
            reader.context.functions.get(name, body.args if body.kind == "call" else ())
        )
    if len(variables) != 1 or variables[0].kind == "call" or upper.text not in ("", "2"):
        return call(core.text + (f"^{{{upper.text}}}" if upper.text else ""), body, *variables)
    return _derivatives(reader, body, variables * (2 if upper.text else 1), "nabla")


def _at_parameters(
    body: Node, parameters: tuple[Node, ...], variables: list[Node]
) -> tuple[Node, Node, Node] | None:
    """The derivative of f(a) in x is that of f(x), at a: the call, the parameter and its value."""
    for k, (parameter, value) in enumerate(zip(parameters, body.args, strict=True)):
        if parameter in variables and parameter.kind == "sym" and parameter.text not in body.names:
            return (
                body.with_args((*body.args[:k], parameter, *body.args[k + 1 :])),
                parameter,
                value,
            )
    return None


def _derivatives(reader: Reader, body: Node, variables: list[Node], style: str) -> Node:
    variables = [
        sym(v.text) if v.kind == "const" else v.args[0] if v.kind == "transpose" else v
        for v in variables
    ]
    if not all(len(symbols(variable)) == 1 or variable.kind == "idx" for variable in variables):
        return call(r"\partial", body, *variables)
    # The derivative of g(\hat\beta) in \beta is taken first, and then evaluated at the hat.
    points: dict[Node, Node] = {}
    name = body.text.partition("(")[0]
    parameters = reader.context.functions.get(name, ()) if body.kind == "call" else ()
    if len(parameters) == len(body.args) and (moved := _at_parameters(body, parameters, variables)):
        inner = _derivatives(reader, moved[0], variables, style)
        return Node("at", (inner, *moved[1:]))
    for variable in variables:
        plain = variable if variable.kind == "idx" else symbols(variable)[0]
        if body.kind == "call" and plain.text not in body.names:
            points |= {s: plain for s in symbols(body) if undecorated(s.text) == plain.text}
    body = substitute(body, points)
    for variable in reversed(variables):
        body = Node("deriv", (body, variable), style=style)
    for point, plain in points.items():
        body = Node("at", (body, plain, point))
    shapes = reader.context.shapes
    if any(variable.text in shapes for variable in variables) and reader.choose("layout", False):
        return Node("transpose", (body,))
    return body


def primed_call(head: Node, argument: Node, order: int) -> Node:
    """`f'(u)`: the derivative of f, evaluated at u."""
    variable = argument if argument.kind == "sym" else fresh(argument.names | head.names, "u", "v")
    result = Node("call", (*head.args, variable), head.text + "(#)")
    for _ in range(order):
        result = Node("deriv", (result, variable), style="'")
    return result if variable is argument else Node("at", (result, variable, argument))
