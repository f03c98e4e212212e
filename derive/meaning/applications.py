"""Resolve functions and moments, and decide whether `n(x+1)` is a call or a product."""

from derive.errors import NotationError
from derive.meaning import binders
from derive.meaning.names import is_capital, is_word, letter_of
from derive.meaning.reader import BRACKETS, ROUND, Reader, bracket_of, is_operator, unscript
from derive.meaning.symbols import is_transpose_mark, name_of, raised
from derive.notation.latex import latex
from derive.notation.tree import NOTHING, Kind, Node, call, div, fn, listed, num, power, rational
from derive.notation.vocabulary import FUNCTIONS, MOMENT_NAMES

_USUALLY_FUNCTIONS = frozenset(
    ["f", "g", "h", "F", "G", "L", "J", "P", "\\ell", "\\Phi", "\\phi", "\\varphi", "\\psi"]
)
_SPECIAL = {(r"\Gamma", 1): "gamma", (r"\mathrm{B}", 2): "beta", ("B", 2): "beta"}
_INVERSES = {"sin": "arcsin", "cos": "arccos", "tan": "arctan"}
_CHOOSERS = ("max", "min", "sup", "inf", "arg", "argmax", "argmin")


def function_name(item: Node) -> str:
    core = unscript(item)[0]
    return core.text[8:-1] if core.kind == "sym" and core.text.startswith(r"\mathrm{") else ""


def starts_operator(item: Node) -> bool:
    """Whether an item ends the run of letters after `\\log` or a slash."""
    core = unscript(item)[0]
    return (
        (core.kind == "op" and core.text != r"\%")
        or function_name(item) in FUNCTIONS
        or (core.text != "E" and core.text in MOMENT_NAMES)
        or core.text == r"\mathrm{d}"
    )


def applied(reader: Reader, item: Node, rest: list[Node]) -> Node | None:
    """The item applied to what follows it, or None if it is a plain factor."""
    if not rest or rest[0].text in (r"\cdot", r"\times", "/", "*") and rest[0].kind == "op":
        return None
    word = function_name(item)
    if word in _CHOOSERS and (unscript(item)[1] is not NOTHING or word not in FUNCTIONS):
        return _optimum(reader, item, rest)
    if word == "lim":
        return binders.limit(reader, item, rest)
    if word in FUNCTIONS:
        return _function(reader, item, rest)
    core = unscript(item)[0]
    if core.kind == "sym" and core.text in MOMENT_NAMES and _is_moment(reader, core.text, rest[0]):
        return _moment(reader, item, rest)
    return _call(reader, item, rest)


def _optimum(reader: Reader, item: Node, rest: list[Node]) -> Node:
    lower = unscript(item)[1]
    parts = [reader.read_all(rest), *([] if lower is NOTHING else [opaque(reader, lower)])]
    rest.clear()
    return call(rf"\mathrm{{{function_name(item)}}}", *parts)


def _take_run(reader: Reader, rest: list[Node], ambiguity: str) -> Node:
    """The argument of an operator that was written with no brackets."""
    end = 1
    if starts_operator(rest[0]):
        stops = (
            k for k, item in enumerate(rest) if item.kind == "op" and item.text in (r"\cdot", "/")
        )
        end = (
            len(rest)
            if is_operator(rest[0], *binders.SUMS, *binders.INTEGRALS)
            else next(stops, len(rest))
        )
    else:
        first = end = (
            2 if rest[1:] and bracket_of(rest[1]) and applied(reader, rest[0], rest[1:2]) else 1
        )
        while end < len(rest) and not starts_operator(rest[end]):
            if bracket_of(rest[end]) and not _call(reader, rest[end - 1], rest[end : end + 1]):
                break
            end += 1
        if end > first and not reader.choose(ambiguity, True):
            end = first
    taken, rest[:end] = rest[: max(end, 1)], []
    return reader.read_all(taken)


def _arguments(reader: Reader, group: Node) -> list[Node]:
    inner = group.args[0]
    return [reader.read(part) for part in (inner.args if inner.kind == "list" else (inner,))]


def _after(reader: Reader, item: Node, value: Node) -> Node:
    """Apply the scripts that follow a bracket to the function's value."""
    if item.kind != "script":
        return value
    core, lower, upper, primes = unscript(item)
    value = _after(reader, core, value)
    if lower is not NOTHING:
        value = Node("call", (value, opaque(reader, lower)), "[#]_{#}")
    return raised(reader, value, upper, primes)


def _function(reader: Reader, item: Node, rest: list[Node]) -> Node:
    _, lower, upper, _ = unscript(item)
    word = function_name(item)
    name = FUNCTIONS[word]
    if name in _INVERSES and upper.kind == "neg":
        name, word, upper = _INVERSES[name], "", NOTHING
    elif upper.kind == "neg" and upper.args[0].text == "1" and name != "det":
        return call(rf"\mathrm{{{name}}}^{{-1}}", reader.read(rest.pop(0)))
    group = bracket_of(rest[0])
    scripted = NOTHING
    if group is None:
        args = [_take_run(reader, rest, "argument")]
    elif (
        name == "log"
        and rest[0].kind == "script"
        and reader.choose("log power", rational(unscript(rest[0])[2]) != 2)
    ):
        args = [reader.read(rest.pop(0))]
    elif (
        name in ("log", "trace", "det")
        and rest[1:]
        and not starts_operator(rest[1])
        and not _is_simple(group.args[0])
        and reader.choose("long argument", False)
    ):
        args = [reader.read_all(rest)]
        rest.clear()
    else:
        args, scripted = _arguments(reader, group), rest.pop(0)
    if not args:
        raise NotationError("this function has no argument", item.span)
    if name in ("trace", "det") and len(args) == 1:
        value = Node("trace" if name == "trace" else "det", tuple(args))
    elif name in ("rank", "diag") or (len(args) > 1) != (name in ("max", "min")):
        value = call(rf"\mathrm{{{name}}}", *args)
    else:
        value = Node("fn", tuple(args), name, word)
    if name == "log":
        value = _in_base(reader, value, lower, word)
    return raised(reader, _after(reader, scripted, value), upper, "")


def _in_base(reader: Reader, value: Node, lower: Node, word: str) -> Node:
    if lower is not NOTHING:
        return div(value, fn("log", reader.read(lower)))
    if word == "log":
        for base in (10, 2):
            if not value.names and reader.choose(f"base {base}", False):
                return div(value, fn("log", num(base)))
    return value


def _is_moment(reader: Reader, name: str, following: Node) -> bool:
    group = bracket_of(following)
    is_function = name in reader.context.functions and not (group and group.text == "[")
    if is_function or name in reader.context.shapes:
        return False
    if name != "E":
        return True
    if group is None:
        core = unscript(following)[0]
        return (
            (core.text in tuple("XYZ") or (reader.survey.has_moments and core.text.isupper()))
            and "E" not in reader.context.variables
            and reader.choose("E", True)
        )
    return group.text != "(" or reader.choose("E", "E" not in reader.context.variables)


def _moment(reader: Reader, item: Node, rest: list[Node]) -> Node:
    core, lower, upper, _ = unscript(item)
    kind: Kind = {"expect": "expect", "var": "var", "cov": "cov"}[MOMENT_NAMES[core.text]]  # type: ignore[assignment]
    group, scripted, given = bracket_of(rest[0]), NOTHING, list[Node]()
    if group is None:
        bodies = [_take_run(reader, rest, "argument")]
    elif group.args[0] is NOTHING:
        raise NotationError("these brackets are empty", group.span)
    elif (
        group.text == "("
        and rest[1:]
        and bracket_of(rest[1], ROUND)
        and kind == "expect"
        and group.args[0].kind == "add"
        and reader.choose("moment product", True)
    ):
        bodies = [reader.read_all(rest[:2])]
        del rest[:2]
    else:
        scripted, inner = rest.pop(0), group.args[0]
        parts = inner.args if inner.kind == "list" else (inner,)
        separators = inner.text.split() if inner.kind == "list" else []
        count = separators.index("|") + 1 if "|" in separators else len(parts)
        bodies = [reader.read(part) for part in parts[:count]]
        given = [opaque(reader, part) for part in parts[count:]]
    exponent = unscript(scripted)[2]
    is_raised_sum = exponent.kind == "num" and bodies[0].kind == "add"
    if kind == "expect" and is_raised_sum and not given and reader.choose("moment power", True):
        bodies, scripted = [power(bodies[0], exponent)], NOTHING
    if kind == "cov" and len(bodies) == 1:
        kind = "var"
    style = f"{_spelling(core.text)} {group.text if group else '['}"
    variables = measured(reader, lower)
    if len(bodies) != 1 + (kind == "cov") or any(part.kind not in ("sym", "idx") for part in given):
        value = Node(
            "call",
            (*bodies, *given),
            f"{core.text}({','.join('#' * len(bodies))}{'|#' * len(given)})",
        )
    elif variables and kind == "expect" and not given:
        value = average(reader, bodies[0], lower)
    elif lower is not NOTHING and len(reader.survey.expectations) > 1:
        value = Node(
            "call",
            (opaque(reader, lower), *bodies, *given),
            f"{core.text}_{{#}}(#{'|#' * (len(bodies) + len(given) - 1)})",
        )
    else:
        value = Node(kind, (*bodies, listed(*given)), style=style)
    return raised(reader, _after(reader, scripted, value), upper, "")


def _spelling(name: str) -> str:
    return name.replace("mathrm", "operatorname") if len(letter_of(name)) > 1 else name


def measured(reader: Reader, measure: Node) -> list[Node]:
    """The variables that a subscript such as `p(x|y)` or `x \\sim p` averages over."""
    if measure.kind == "rel" and measure.text == r"\sim":
        found = [measure.args[0]]
    elif measure.kind == "seq" and (group := bracket_of(measure.args[-1], ROUND)):
        inner = group.args[0]
        separators = [*inner.text.split(), "|"] if inner.kind == "list" else ["|"]
        count = next(k for k, separator in enumerate(separators) if separator != ",") + 1
        found = list(inner.args[:count]) if inner.kind == "list" else [inner]
    else:
        return []
    variables = [reader.read(part) for part in found]
    return variables if all(variable.kind == "sym" for variable in variables) else []


def average(reader: Reader, body: Node, measure: Node) -> Node:
    variables = measured(reader, measure)
    density = opaque(reader, measure)
    others = tuple(arg for arg in density.args if arg not in variables and arg.kind != "call")
    for position, variable in reversed(list(enumerate(variables))):
        label = latex(density).replace("(", "[").replace(")", "]") + " #" * (len(others) + position)
        body = Node("mean", (variable, Node("call", (*others, *variables[:position]), label), body))
    return body


def _call(reader: Reader, item: Node, rest: list[Node]) -> Node | None:
    group = bracket_of(rest[0])
    if group is None or unscript(item)[0].kind not in ("sym", "accent", "group"):
        return None
    _, _, upper, primes = unscript(item)
    head = name_of(reader, item)
    if head is None or head.text[0] == "1" or is_transpose_mark(upper) or upper.text == "T":
        return None
    inner = group.args[0]
    parts = inner.args if inner.kind == "list" else (inner,)
    if head.text == "e" and upper is not NOTHING:
        return None
    # In `a(x^*)^2` the brackets are there for the power.
    is_bracketed_for_power = rest[0].kind == inner.kind == "script" and (
        inner.args[2] is not NOTHING or bool(inner.text)
    )
    if (
        is_bracketed_for_power
        and head.text not in reader.context.functions
        and not reader.choose(head.text, False)
    ):
        return None
    if not _is_call(reader, head, group, bool(primes), upper):
        return None
    args = [opaque(reader, part) for part in parts]
    scripted = rest.pop(0)
    if upper.kind != "num" and upper is not NOTHING:
        marked = raised(reader, head, upper, "")
        head = marked if marked.kind in ("sym", "idx") else Node("sym", (), latex(marked))
        upper = NOTHING
    special = _SPECIAL.get((head.text, len(args)))
    if special and head.text not in reader.context.functions and ";" not in inner.text:
        value = fn(special, *args)
    elif primes and len(args) == 1:
        value = binders.primed_call(head, args[0], len(primes))
    else:
        slots = (
            "#" + "".join(sign + "#" for sign in inner.text.split())
            if inner.kind == "list"
            else "#"
        )
        value = Node("call", (*head.args, *args), f"{head.text}{primes}({slots if args else ''})")
    return raised(reader, _after(reader, scripted, value), upper, "")


def _is_call(reader: Reader, head: Node, group: Node, primed: bool, upper: Node) -> bool:
    name, inner = head.text, group.args[0]
    if inner.kind in ("list", "rel") or (is_word(name) and name not in reader.context.variables):
        return (
            not reader.is_plain(name)
            or inner.kind in ("list", "rel")
            or reader.choose(name, _is_simple(inner))
        )
    if group.text not in (BRACKETS if name.startswith((r"\math", "P")) else ROUND):
        return False
    if name in reader.context.functions:
        return not reader.is_plain(name) or reader.choose(name, _is_simple(inner))
    if name in reader.context.shapes and not _is_simple(inner):
        return False
    if upper.kind == "num" and not _is_simple(inner):
        return False
    if (
        name in (r"\Gamma", r"\Delta")
        and name not in reader.context.variables
        or name.startswith((r"\mathcal", r"\mathbb", r"\mathrm"))
        and name not in (r"\mathrm{e}", *reader.context.variables)
    ):
        return True
    if _is_simple(inner):
        return reader.choose(
            name,
            not reader.is_plain(name)
            if inner.kind == "num"
            else name not in reader.context.variables or name not in reader.survey.plain,
        )
    if (
        reader.is_plain(name)
        or name in ("e", r"\pi")
        or any(part.text == name for part in inner.walk())
    ):
        return False
    usual = letter_of(name) in _USUALLY_FUNCTIONS or (primed and not is_capital(name))
    usual |= name in reader.survey.called
    return reader.choose(
        name, usual or inner.has("op") and inner.kind == "seq" and not inner.has("add", "frac")
    )


def _is_simple(inner: Node) -> bool:
    """Nobody brackets a lone symbol in order to multiply by it."""
    if inner.kind == "script" and inner.args[2].kind != "num":
        inner = inner.args[0]
    return inner.kind in ("sym", "num", "accent", "word")


def opaque(reader: Reader, syntax: Node) -> Node:
    """Resolve an argument, which may be an event such as `X = x`, or a list."""
    if syntax.kind not in ("rel", "list") or syntax is NOTHING:
        return reader.read(syntax)
    template = "#" + "".join(f" {sign} #" for sign in syntax.text.split())
    return Node("call", tuple(opaque(reader, part) for part in syntax.args), template)
