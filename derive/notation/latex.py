"""Print a resolved tree as LaTeX that reads back as the same tree."""

import re
from collections.abc import Callable

from derive.notation.tree import BINDERS, NOTHING, ONE, Node, rational
from derive.notation.vocabulary import GREEK, OPERATOR_COMMANDS

_CLOSER = {"(": ")", "[": "]", r"\{": r"\}", "|": "|", r"\lVert": r"\rVert", r"\langle": r"\rangle"}
_TALL = frozenset({"div", "sum", "prod", "int", "matrix", "deriv"})
_TIGHT = frozenset({"num", "sym", "idx", "const", "matrix", "call", "identity", "ones"})
_MOMENT = {"expect": r"\mathbb{E}", "var": r"\operatorname{Var}", "cov": r"\operatorname{Cov}"}
_NAMED = {"gamma": r"\Gamma", "beta": r"\mathrm{B}", "trace": "tr"}
_ONE_CHARACTER = re.compile(r"([_^])\{([A-Za-z0-9*])\}")


class Latex:
    """Decides where brackets go. A subclass changes how the pieces are written."""

    def show(self, node: Node) -> str:
        method: Callable[[Node], str] = getattr(self, "_" + node.kind)
        return method(node)

    # How the pieces are written.

    def name(self, text: str) -> str:
        text = _ONE_CHARACTER.sub(r"\1\2", text)
        return re.sub(r"\\mathbf(?=\{(\\\w+)\})", _bold, text) if r"\mathbf" in text else text

    def command(self, word: str) -> str:
        return self.name("\\" + word)

    def operator(self, word: str) -> str:
        if word.startswith("\\"):
            return word
        return "\\" + word if "\\" + word in OPERATOR_COMMANDS else rf"\operatorname{{{word}}}"

    def bracket(self, inner: str, opener: str, tall: bool) -> str:
        left, right = (r"\left", r"\right") if tall else ("", "")
        gap = " " if opener[-1].isalpha() else ""
        return f"{left}{opener}{gap}{inner}{gap}{right}{_CLOSER[opener]}"

    def script(self, base: str, mark: str, text: str) -> str:
        return f"{base}{mark}{text if len(text) == 1 else '{' + text + '}'}"

    def fraction(self, top: str, bottom: str, node: Node) -> str:
        return rf"\frac{{{top}}}{{{bottom}}}"

    def root(self, arg: Node) -> str:
        return rf"\sqrt{{{self.show(arg)}}}"

    def beside(self, left: str, right: str) -> str:
        after_number = re.search(r"(?<![_^\w])[\d.]+$", left)
        return left + right if after_number or right[0] in "([" else f"{left} {right}"

    def table(self, rows: list[list[str]], style: str) -> str:
        body = r" \\ ".join(" & ".join(row) for row in rows)
        return rf"\begin{{{style}}} {body} \end{{{style}}}"

    def words(self, text: str) -> str:
        return rf"\quad\text{{{text}}}\quad"

    def binomial(self, node: Node) -> str:
        return rf"\binom{{{self.show(node.args[0])}}}{{{self.show(node.args[1])}}}"

    # Where the brackets go.

    def wrapped(self, node: Node, opener: str = "") -> str:
        opener = opener or (node.style if node.style in ("[", r"\{") else "(")
        return self.bracket(self.show(node), opener, is_tall(node))

    def base(self, node: Node) -> str:
        """The base of a power or a transpose."""
        return self.show(node) if is_tight(node) else self.wrapped(node)

    def factor(self, node: Node, is_last: bool) -> str:
        if needs_brackets(node, is_last):
            return self.wrapped(node)
        if not is_last and node.kind == "fn" and _is_prefix_function(node):
            return self.applied(node.style or node.text, node.args)
        return self.show(node)

    def term(self, node: Node) -> str:
        """What follows a sign or an operator such as a sum."""
        return self.wrapped(node) if node.kind in ("add", "neg", "pm") else self.show(node)

    def exponent(self, node: Node) -> str:
        if node.kind == "neg":
            return "-" + (self.exponent if node.args[0].kind == "div" else self.term)(node.args[0])
        if node.kind == "div" and all(arg.kind in ("num", "sym") for arg in node.args):
            return "/".join(map(self.show, node.args))
        return self.show(node)

    def applied(self, word: str, args: tuple[Node, ...]) -> str:
        inner = ", ".join(map(self.show, args))
        return self.operator(word) + self.bracket(inner, "(", any(map(is_tall, args)))

    def times(self, left: str, right: str, factor: Node) -> str:
        while factor.kind in ("pow", "mul") or (factor.kind == "fn" and factor.text == "factorial"):
            factor = factor.args[0]
        if factor.kind == "num" or (factor.kind == "div" and rational(factor) is not None):
            return f"{left} {self.command('cdot')} {right}"
        return self.beside(left, right)

    def big_operator(self, node: Node) -> str:
        variable, over, _ = node.args
        head = self.command(node.kind)
        if node.style == "bare" or (node.kind == "int" and over == NOTHING):
            return head
        start = "" if node.kind == "int" else self.show(variable)
        if over.text.startswith("all "):
            return self.script(head, "_", start)
        if over.kind != "list":
            member = f"{start} {self.command('in')} " if start else ""
            return self.script(head, "_", member + self.show(over))
        low, high = map(self.show, over.args)
        if high.startswith("|"):
            return self.script(head, "_", start)
        return self.script(self.script(head, "_", f"{start}={low}" if start else low), "^", high)

    def moment_head(self, node: Node) -> tuple[str, str]:
        """The operator's name and its opening bracket."""
        name, _, opener = node.style.rpartition(" ")
        return self.name(name or _MOMENT[node.kind]), opener or "(["[node.kind == "expect"]

    def _num(self, node: Node) -> str:
        return node.text

    def _sym(self, node: Node) -> str:
        return self.name(node.text)

    _const = _dots = _sym

    def _identity(self, node: Node) -> str:
        return "I"

    def _ones(self, node: Node) -> str:
        return self.name(r"\mathbf{1}")

    def _idx(self, node: Node) -> str:
        template = node.text
        if node.style != "," and all(len(arg.text) == 1 for arg in node.args):
            template = re.sub(r"(?<=[a-z]),(?=#)", " ", template).replace(",", "")
        return self.name(_fill(template, [_compact(self.show(arg)) for arg in node.args]))

    def _call(self, node: Node) -> str:
        head, opener, slots = node.text.partition("(")
        shown = [self.show(arg) for arg in node.args]
        if not opener or not slots.endswith(")"):
            return self.name(_fill(node.text, shown))
        count = head.count("#")
        slots = slots[:-1].replace(",", ", ").replace(";", "; ")
        slots = re.sub(r"(?<!\\)\|", lambda _: f" {self.command('mid')} ", slots)
        inner = self.bracket(_fill(slots, shown[count:]), "(", any(map(is_tall, node.args)))
        return self.name(_fill(head, shown[:count])) + inner

    def _add(self, node: Node) -> str:
        first, *rest = node.args
        parts = [self.wrapped(first) if first.kind == "add" else self.show(first)]
        return " ".join(parts + [self.signed(term) for term in rest])

    def signed(self, term: Node) -> str:
        if term.kind in ("neg", "pm"):
            return f"{self._sign(term)} {self.term(term.args[0])}"
        return f"+ {self.term(term)}"

    def _sign(self, node: Node) -> str:
        return self.name("-" if node.kind == "neg" else r"\mp" if node.text else r"\pm")

    def _neg(self, node: Node) -> str:
        return self._sign(node) + " " * (node.kind == "pm") + self.term(node.args[0])

    _pm = _neg

    def _mul(self, node: Node) -> str:
        last = len(node.args) - 1
        text = self.factor(node.args[0], False)
        for k, factor in enumerate(node.args[1:], 1):
            text = self.times(text, self.factor(factor, k == last), factor)
        return text

    def _div(self, node: Node) -> str:
        return self.fraction(self.show(node.args[0]), self.show(node.args[1]), node)

    def _pow(self, node: Node) -> str:
        return self.script(self.base(node.args[0]), "^", self.exponent(node.args[1]))

    def _inverse(self, node: Node) -> str:
        return self.script(self.base(node.args[0]), "^", "-1")

    def _transpose(self, node: Node) -> str:
        base = self.base(node.args[0])
        if node.style == "'":
            return base + "'"
        mark = self.name(node.style if node.style.strip("([\\{") else r"\top")
        return f"{base}^{mark}" if mark == r"\top" else self.script(base, "^", mark)

    def _fn(self, node: Node) -> str:
        name, arg = node.text, node.args[0]
        if name == "sqrt":
            return self.root(arg)
        if name in ("abs", "norm"):
            # Bars inside bars are told apart by their size.
            is_large = is_tall(arg) or any(node.text == "abs" for node in arg.walk())
            return self.bracket(self.show(arg), "|" if name == "abs" else r"\lVert", is_large)
        if name == "factorial":
            return self.base(arg) + "!"
        if name == "binom":
            return self.binomial(node)
        word = node.style if node.style.isalpha() else _NAMED.get(name, name)
        if _is_prefix_function(node):
            return f"{self.operator(word)} {self.show(arg)}"
        return self.applied(word, node.args)

    def _trace(self, node: Node) -> str:
        if node.kind == "det" and node.args[0].kind in ("sym", "matrix"):
            return f"{self.operator('det')} {self.show(node.args[0])}"
        return self.applied(_NAMED.get(node.kind, node.kind), node.args)

    _det = _trace

    def _sum(self, node: Node) -> str:
        return f"{self.big_operator(node)} {self.term(node.args[2])}"

    _prod = _sum

    def _int(self, node: Node) -> str:
        return self._sum(node) + self.name(r"\,d") + self.show(node.args[0])

    def _mean(self, node: Node) -> str:
        body = self.bracket(self.show(node.args[2]), r"\langle", is_tall(node.args[2]))
        return self.script(body, "_", self.show(node.args[1]))

    def _limit(self, node: Node) -> str:
        variable, point, body = node.args
        approach = f"{self.show(variable)} {self.command('to')} {self.show(point)}"
        return f"{self.script(self.operator('lim'), '_', approach)} {self.term(body)}"

    def _deriv(self, node: Node) -> str:
        body, variables = node, []
        while body.kind == "deriv" and body.style == node.style:
            variables.append(body.args[1])
            body = body.args[0]
        order = str(len(variables))
        if node.style == "'" and body.kind == "call":
            head, _, slots = body.text.partition("(")
            primes = "'" * len(variables)
            return self.show(Node("call", body.args, f"{head}{primes}({slots}"))
        if node.style == "nabla" and len(set(variables)) == 1:
            head = self.script(self.name(r"\nabla"), "_", self.show(variables[0]))
            return f"{self.script(head, '^', order) if variables[1:] else head} {self.term(body)}"
        d = "d" if node.style == "d" else self.name(r"\partial ")
        top = self.script(d.strip(), "^", order) + " " if variables[1:] else d
        bottom = self.name(r"\,").join(d + self.show(variable) for variable in variables)
        if variables[1:] and len(set(variables)) == 1:
            bottom = d + self.script(self.base(variables[0]), "^", order)
        if body.kind in ("sym", "idx", "call"):
            return self.fraction(top + self.show(body), bottom, ONE)
        # Without brackets, a reader may take only the first factor to be differentiated.
        operand = self.wrapped(body) if body.kind == "mul" else self.term(body)
        return f"{self.fraction(top.strip(), bottom, ONE)} {operand}"

    def _at(self, node: Node) -> str:
        body, variable, value = node.args
        core = body
        while core.kind == "deriv" and core.style == "'" and core.args[1] == variable:
            core = core.args[0]
        if core is not body and core.kind == "call":
            shown = self.show(body)
            return shown[: shown.rindex("'") + 1] + self.wrapped(value, "(")
        place = f"{self.show(variable)}={self.show(value)}"
        return self.script(self.wrapped(body, "["), "_", place)

    def _expect(self, node: Node) -> str:
        *bodies, given = node.args
        head, opener = self.moment_head(node)
        inner = ", ".join(map(self.show, bodies))
        if given.args:
            inner += f" {self.command('mid')} {', '.join(map(self.show, given.args))}"
        return head + self.bracket(inner, opener, any(map(is_tall, bodies)))

    _var = _cov = _expect

    def _matrix(self, node: Node) -> str:
        if node.style == "tuple":
            return self.wrapped(node.args[0], "(")
        rows = [[self.show(entry) for entry in row.args] for row in node.args]
        return self.table(rows, "bmatrix" if node.style == "bmatrix" else "pmatrix")

    def _rel(self, node: Node) -> str:
        parts = [self.show(node.args[0])]
        for sign, side in zip(node.text.split(), node.args[1:], strict=True):
            parts += [self.name(sign), self.show(side)]
        return " ".join(parts)

    def _list(self, node: Node) -> str:
        return ", ".join(map(self.show, node.args))

    def _and(self, node: Node) -> str:
        return self.name(r", \qquad ").join(map(self.show, node.args))

    def _or(self, node: Node) -> str:
        return f" {self.words('or')} ".join(map(self.show, node.args))

    def _implies(self, node: Node) -> str:
        return f" {self.command('implies')} ".join(map(self.show, node.args))


def _bold(match: re.Match[str]) -> str:
    return r"\boldsymbol" if match.group(1) in GREEK else r"\mathbf"


def _fill(template: str, parts: list[str]) -> str:
    pieces = template.split("#")
    return "".join(piece + part for piece, part in zip(pieces, [*parts, ""], strict=True))


def _compact(text: str) -> str:
    return re.sub(r" ([-+−]) ", r"\1", text)


def _is_prefix_function(node: Node) -> bool:
    """`\\log x` needs no brackets."""
    arg = node.args[0]
    if arg.kind == "pow" and arg.args[1].kind == "num":
        arg = arg.args[0]
    return node.text in ("log", "sin", "cos", "tan") and arg.kind in ("sym", "idx", "num", "call")


def is_tall(node: Node) -> bool:
    if node.kind == "pow":
        return is_tall(node.args[0])
    return node.kind in _TALL and node.style != "'" or any(map(is_tall, node.args))


def is_tight(node: Node) -> bool:
    """Whether a superscript can follow with no brackets."""
    if node.kind == "fn":
        return node.text in ("abs", "norm", "gamma", "binom")
    if node.kind in ("var", "cov"):
        return True
    if node.kind in ("sym", "idx"):
        return "^" not in node.text and "'" not in node.text
    return node.kind in _TIGHT


def needs_brackets(factor: Node, is_last: bool) -> bool:
    if factor.kind in ("add", "neg", "pm", "mul"):
        return True
    reaches_right = (
        (factor.kind == "det" and factor.args[0].kind in ("sym", "matrix"))
        or factor.kind in BINDERS - {"int", "mean"}
        or (factor.kind == "deriv" and factor.args[0].kind not in ("sym", "idx", "call"))
    )
    return reaches_right and not is_last


latex = Latex().show
