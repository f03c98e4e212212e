"""Resolve letters, accents and scripts: names, indices, powers and transposes."""

import re

from derive.errors import NotationError
from derive.meaning.context import SCALAR
from derive.meaning.names import accented, is_word
from derive.meaning.reader import Reader, items_of, unscript
from derive.notation.parser import unknown_command
from derive.notation.tree import NOTHING, ZERO, Node, call, fn, power, sub, sym, symbols

_TRANSPOSE = (r"\top", r"\mathrm{T}", r"\mathsf{T}", r"\mathbf{T}")
_CONSTANTS = {"e": "e", r"\mathrm{e}": "e", r"\pi": r"\pi"}
_NO_INDEX = ("I", r"\mathbf{I}", r"\mathbf{1}", "1")


def letter(reader: Reader, node: Node) -> Node:
    constant = _CONSTANTS.get(node.text)
    context = reader.context
    if constant is None or node.text in reader.bound:
        return node
    if node.text in context.variables or node.text in context.shapes or node.text in context.random:
        return node
    is_constant = reader.choose(constant, not (node.text == "e" and reader.survey.has_error_term))
    return Node("const", (), constant, "", node.span) if is_constant else node


def accent(reader: Reader, node: Node) -> Node:
    inner = node.args[0] if node.args[0].kind == "sym" else reader.read(node.args[0])
    target = inner.args[0] if inner.kind == "pow" and node.text != r"\bar" else inner
    if target.kind in ("sym", "idx"):
        return accented(inner, node.text)
    return Node("call", (inner,), node.text + "{#}")


def name_of(reader: Reader, item: Node) -> Node | None:
    """The symbol or family member that an item names, subscript included and superscript not."""
    core, lower, _, _ = unscript(item)
    while core.kind == "group" and core.text == "{":
        core = core.args[0]
    if core.kind in ("accent", "script"):
        core = reader.read(core)
    elif core.kind == "num" and core.text == "1" and lower is not NOTHING:
        core = sym("1")
    if core.kind not in ("sym", "idx"):
        return None
    if lower is NOTHING:
        return core
    indices: list[Node] = []
    label = _label(reader, lower, indices, core.text not in _NO_INDEX)
    style = "," if lower.kind == "list" else ""
    return _named(f"{core.text}_{{{label}}}", [*core.args, *indices], style, item)


def _named(text: str, indices: list[Node], style: str, item: Node) -> Node:
    return Node("idx" if indices else "sym", tuple(indices), text, style, item.span)


def _label(reader: Reader, syntax: Node, indices: list[Node], may_index: bool = True) -> str:
    """The text of a subscript, with `#` for each running index, which joins `indices`."""
    kind, before = syntax.kind, len(indices)
    is_arithmetic = kind == "add" and all(
        len(part.text) == 1 or part.kind != "sym" for part in syntax.walk()
    )
    if may_index and (is_arithmetic or (kind == "sym" and reader.is_index(syntax.text))):
        indices.append(syntax if kind == "sym" else reader.read(syntax))
        return "#"
    if kind == "unknown":
        raise unknown_command(syntax)
    if kind == "word":
        return rf"\mathrm{{{re.sub('[^A-Za-z0-9]', '', syntax.text)}}}"
    if kind == "seq" and len(syntax.args) > 2:
        may_index &= all(reader.is_index(part.text) for part in syntax.args if part.kind == "sym")
    parts = [_label(reader, arg, indices, may_index) for arg in syntax.args]
    if kind == "seq":
        spaced = [part + " " * bool(re.search(r"\\[A-Za-z]+$", part)) for part in parts]
        return ",".join(parts) if len(indices) > before else "".join(spaced).strip()
    if kind in ("list", "rel") and parts:
        signs = [sign + " " * sign[-1].isalpha() for sign in syntax.text.split()]
        return "".join(part + sign for part, sign in zip(parts, [*signs, ""], strict=True))
    if kind == "script":
        scripts = zip("_^", parts[1:], strict=True)
        return (
            parts[0] + "".join(f"{mark}{{{part}}}" for mark, part in scripts if part) + syntax.text
        )
    if kind == "group":
        return parts[0] if syntax.text == "{" else f"{syntax.text}{parts[0]}{syntax.style}"
    if kind in ("accent", "frac"):
        return (syntax.text or r"\frac") + "".join(f"{{{part}}}" for part in parts)
    if kind == "neg":
        return "-" + parts[0]
    return "+".join(parts).replace("+-", "-") if parts else syntax.text


def script(reader: Reader, item: Node) -> Node:
    core, lower, upper, primes = unscript(item)
    if core.text == "0" and lower is not NOTHING:
        return ZERO
    base = _partial(reader, core, lower) or name_of(reader, item)
    if base is None:
        if lower is not NOTHING and core.kind == "group" and core.text in ("[", "(", r"\{"):
            evaluated = _evaluated(reader, core, lower, upper)
            if evaluated:
                return evaluated
        base = reader.read(core)
        if lower is not NOTHING:
            base = _subscripted(reader, base, lower)
    elif base.text in _CONSTANTS and not (primes or is_transpose_mark(upper) or upper.text == "T"):
        base = letter(reader, base)
    return raised(reader, base, upper, primes)


def _partial(reader: Reader, core: Node, lower: Node) -> Node | None:
    """Once f(x, y) is defined, f_x and f_{xy} are its derivatives."""
    parameters, variables = reader.context.functions.get(core.text, ()), items_of(lower)
    is_marked = all(v in parameters and not reader.is_index(v.text) for v in variables)
    if len(parameters) < 2 or not is_marked or not reader.choose("partial", True):
        return None
    result = call(core.text, *parameters)
    for variable in variables:
        result = Node("deriv", (result, variable))
    return result


def is_transpose_mark(upper: Node) -> bool:
    return upper.kind in ("op", "sym") and upper.text in _TRANSPOSE


def raised(reader: Reader, base: Node, upper: Node, primes: str) -> Node:
    """Apply primes and a superscript to something already resolved."""
    if upper.text == r"\prime":
        upper, primes = NOTHING, primes + "'"
    for _ in primes:
        base = _primed(reader, base)
    if upper is NOTHING:
        return base
    if _is_transpose(reader, base, upper):
        return Node("transpose", (base,), style=upper.text)
    if upper.kind == "neg" and _is_transpose(reader, base, upper.args[0], False):
        return Node("transpose", (power(base, -1),))
    if _is_label(reader, base, upper):
        indices: list[Node] = []
        label = _label(reader, upper.args[0] if upper.kind == "group" else upper, indices)
        label = f"({label})" if upper.kind == "group" else label
        if base.kind in ("sym", "idx"):
            return _named(f"{base.text}^{{{label}}}", [*base.args, *indices], base.style, base)
        return Node("call", (base, *indices), f"{{#}}^{{{label}}}")
    return power(base, reader.read(upper))


def _has_matrix(reader: Reader, base: Node) -> bool:
    shapes = reader.context.shapes
    return base.has("matrix", "transpose") or any(
        shapes.get(name, SCALAR) != SCALAR or name.startswith(r"\mathbf") for name in base.names
    )


def _primed(reader: Reader, base: Node) -> Node:
    is_name = base.kind in ("sym", "idx")
    if _has_matrix(reader, base) or reader.choose("prime", not is_name):
        return Node("transpose", (base,), style="'")
    return Node(base.kind, base.args, base.text + "'") if is_name else Node("call", (base,), "{#}'")


def _is_transpose(reader: Reader, base: Node, upper: Node, by_default: bool = True) -> bool:
    if is_transpose_mark(upper):
        return True
    if upper.kind != "sym" or upper.text not in ("T", "t") or base.kind in ("num", "const"):
        return False
    if _has_matrix(reader, base):
        return not reader.is_plain(upper.text) or upper.text == "T"
    return upper.text == "T" and reader.choose("T", by_default and not reader.is_plain("T"))


def _is_label(reader: Reader, base: Node, upper: Node) -> bool:
    if upper.kind in ("op", "word") or (upper.kind == "sym" and is_word(upper.text)):
        return True
    if upper.kind != "group" or upper.text not in ("(", "[") or base.kind not in ("sym", "idx"):
        return False
    inner = upper.args[0]
    if inner.kind in ("sym", "num"):
        return True
    is_step = inner.kind == "add" and len(inner.args) == 2 and inner.args[0].text in tuple("ijklt")
    return is_step and reader.choose("iterate", True)


def _subscripted(reader: Reader, base: Node, lower: Node) -> Node:
    if base.kind == "fn" and base.text == "norm":
        if lower.text in ("2", "F", r"\mathrm{F}"):
            return base
        return Node("call", base.args, rf"\|#\|_{{{_label(reader, lower, [], False)}}}")
    if lower.kind == "op" and lower.text == "+":
        return fn("max", base, ZERO)
    indices = lower.args if lower.kind == "list" else items_of(lower)
    if any(index.kind == "op" for index in indices):
        return Node("call", (base,), f"[#]_{{{_label(reader, lower, [], False)}}}")
    slots = ",".join("#" * len(indices))
    return Node("call", (base, *map(reader.read, indices)), f"[#]_{{{slots}}}")


def _evaluated(reader: Reader, group: Node, lower: Node, upper: Node) -> Node | None:
    """`[F]_a^b` and `[F]_{x=a}`."""
    is_named = lower.kind == "rel" and lower.text == "="
    if not is_named and (upper is NOTHING or group.text != "[" or is_transpose_mark(upper)):
        return None
    body = reader.read(group)
    if is_named:
        variable, lower = reader.read(lower.args[0]), lower.args[1]
        if variable.kind not in ("sym", "idx"):
            return call(r"\mathrm{at}", body, variable, reader.read(lower))
    else:
        present = symbols(body)
        likely = [
            *reader.survey.integrated,
            sym("x"),
            sym("t"),
            *(present if len(present) == 1 else ()),
        ]
        variable = next((choice for choice in likely if choice in present), NOTHING)
        if variable is NOTHING:
            raise NotationError("we cannot tell which variable takes these limits", group.span)

    def at(point: Node) -> Node:
        value = reader.read(point.args[1] if point.kind == "rel" else point)
        if value.contains(Node("const", (), r"\infty")):
            return Node("limit", (variable, value, body))
        return Node("at", (body, variable, value))

    return at(lower) if upper is NOTHING else sub(at(upper), at(lower))


def bars(reader: Reader, group: Node) -> Node:
    names = {"|": "abs", r"\|": "norm", r"\lfloor": "floor", r"\lceil": "ceil"}
    return fn(names[group.text], reader.read(group.args[0]))
