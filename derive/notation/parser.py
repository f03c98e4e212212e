"""Tokens to a syntax tree: what stands beside, above and inside what.

The parser does not decide what anything means. `\\sum`, `\\log` and `f` are all items of a `seq`.
"""

from typing import NoReturn

from derive import limits
from derive.errors import NotationError, did_you_mean
from derive.notation import vocabulary as known
from derive.notation.tidy import PROSE, is_letter
from derive.notation.tokens import Token
from derive.notation.tree import NOTHING, Kind, Node

_END = ""
_BARS = ("|", r"\|")
_SEPARATORS = frozenset({",", ";", ":", r"\mid", "\\\\", *_BARS})
_SIGNS: dict[str, Kind | None] = {"+": None, "-": "neg", r"\pm": "pm", r"\mp": "pm"}
_OUTCOMES = {"+": "positive", "-": "negative"}
_SCRIPTS = frozenset("_^'!")
_INFIX = (r"\over", r"\choose")
_MARKS = frozenset({"*", "+", "-", r"\top", r"\prime", r"\dagger", r"\bullet", r"\cdot", r"\perp"})
_STOPS = frozenset(
    {_END, "&", ".", r"\end", *_SIGNS, *_INFIX, *_SEPARATORS - set(_BARS)}
    | {*known.CLOSERS, *known.RELATIONS, *known.CONNECTIVES}
)


def parse(tokens: list[Token]) -> Node:
    """Parse all of the tokens, or raise a `NotationError` that points at where we stopped."""
    return _Parser(tokens).formula()


class _Parser:
    def __init__(self, tokens: list[Token]) -> None:
        end = tokens[-1].end if tokens else 0
        self.tokens = [token for token in tokens if token.text != r"\quad"]
        texts = [token.text for token in tokens]
        if texts.count(r"\lvert") != texts.count(r"\rvert"):
            # A lone one is the bar of a condition or of an evaluation.
            sided = (r"\lvert", r"\rvert")
            self.tokens = [t._replace(text="|") if t.text in sided else t for t in self.tokens]
        self.tokens += [Token(_END, end, end)] * 4
        self.position = 0
        self.depth = 0
        self.open_bar = ""

    @property
    def ahead(self) -> str:
        return self.tokens[self.position].text

    def take(self) -> Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def node(
        self, kind: Kind, args: list[Node], first: int, text: str = "", style: str = ""
    ) -> Node:
        span = (self.tokens[first].start, self.tokens[self.position - 1].end)
        return Node(kind, tuple(args), text, style, span)

    def fail(self, message: str, token: Token | None = None) -> NoReturn:
        token = token or self.tokens[self.position]
        raise NotationError(message, (token.start, token.end))

    def formula(self) -> Node:
        tree = self.items()
        if self.ahead in known.CLOSERS:
            self.fail(f"this {self.ahead} closes nothing; remove it or add its opening bracket")
        if self.ahead != _END:
            self.fail(f"{self.ahead} cannot stand here")
        return tree

    def items(self) -> Node:
        first = self.position
        items, separators = [self.relation()], []
        while self.ahead in _SEPARATORS and self.ahead != self.open_bar:
            separator = self.bar() if self.ahead in _BARS else self.take().text
            if separator == self.ahead == r"\mid":
                separator = self.take().text and r"\|"
            if self.ahead in known.CLOSERS and separator in ",;":
                break
            separators.append({r"\mid": "|", "\\\\": ","}.get(separator, separator))
            items.append(self.relation())
        if self.ahead in _INFIX:
            is_fraction = self.take().text == r"\over"
            parts = [items[0], self.relation()]
            return self.node("frac", parts, first, "" if is_fraction else "binom")
        return self.node("list", items, first, " ".join(separators)) if separators else items[0]

    def relation(self) -> Node:
        first = self.position
        sides, signs = [self.terms()], []
        while self.ahead in known.RELATIONS or self.ahead in known.CONNECTIVES:
            signs.append(self.take().text)
            sides.append(self.terms())
        return self.node("rel", sides, first, " ".join(signs)) if signs else sides[0]

    def terms(self) -> Node:
        first = self.position
        terms = [self.signed()]
        while self.ahead in _SIGNS:
            terms.append(self.signed())
        return self.node("add", terms, first) if len(terms) > 1 else terms[0]

    def signed(self) -> Node:
        first = self.position
        if self.ahead in _OUTCOMES and self.is_lone_sign():
            word = _OUTCOMES[self.take().text]
            return self.node("word", [], first, word)
        while self.ahead in _SIGNS:
            self.position += 1
        signs = self.tokens[first : self.position]
        term = self.sequence()
        for sign in signs[: -limits.NESTING : -1]:
            if kind := _SIGNS[sign.text]:
                term = self.node(kind, [term], first, "-" if sign.text == r"\mp" else "")
        return term

    def is_lone_sign(self) -> bool:
        """As the result of a test is in P(D | +) and P(+ | D)."""
        before, _, after = (self.tokens[self.position + k].text for k in (-1, 0, 1))
        if after == ")":
            return before in ("(", "|", r"\mid")
        is_bar = after == r"\mid" or (after == "|" and not self.bar_opens(self.position + 1))
        return before == "(" and is_bar

    def sequence(self) -> Node:
        first = self.position
        items: list[Node] = []
        while True:
            text = self.ahead
            wants_operand = not items or items[-1].kind == "op"
            if text == "-" and items and _awaits_operand(items[-1]):
                start = self.position
                self.take()
                items.append(self.node("neg", [self.scripted()], start))
            elif text == "|" and items and self.is_evaluation_bar():
                body = self.node("seq", items, first) if items[1:] else items[0]
                self.take()
                items = [self.scripts(self.node("group", [body], first, "["), first)]
            elif text in _STOPS or (
                text in _BARS and not wants_operand and not self.bar_opens(self.position)
            ):
                break
            elif text in (r"\cup", r"\cap") and self.tokens[self.position + 1].text == "_":
                first_token = self.position
                self.take()
                items.append(
                    self.scripts(self.node("op", [], first_token, rf"\big{text[1:]}"), first_token)
                )
            elif text in known.OPERATORS:
                self.take()
                items.append(self.node("op", [], self.position - 1, text))
            else:
                items.append(self.scripted())
        if not items:
            found = f"before {self.ahead}" if self.ahead else "at the end"
            self.fail(f"a term is missing {found}")
        return self.node("seq", items, first) if len(items) > 1 else items[0]

    def is_evaluation_bar(self) -> bool:
        return not self.open_bar and self.tokens[self.position + 1].text in ("_", "^")

    def bar_at(self, position: int) -> str:
        """Two bars that touch are one double bar, unless they close and open absolute values."""
        this, following = self.tokens[position : position + 2]
        touching = this.text == following.text == "|" and this.end == following.start
        return r"\|" if touching and self.open_bar != "|" else this.text

    def bar(self) -> str:
        text = self.bar_at(self.position)
        self.position += 1 if self.ahead == text else 2
        return text

    def bar_opens(self, position: int) -> bool:
        """After an operand, a bar opens a pair only if its partner follows in the same bracket."""
        bar = self.bar_at(position)
        if bar == self.open_bar:
            return False
        count = depth = 0
        while depth >= 0 and (text := self.tokens[position].text) != _END:
            depth += (text in known.OPENERS) - (text in known.CLOSERS)
            found = self.bar_at(position)
            count += depth == 0 and found == bar
            position += 1 if found == text else 2
        return count % 2 == 0

    def scripted(self) -> Node:
        first = self.position
        base = self.primary()
        return self.scripts(base, first) if self.ahead in _SCRIPTS else base

    def scripts(self, base: Node, first: int) -> Node:
        """A script is (base, subscript, superscript), with its primes as the text."""
        lower = upper = NOTHING
        primes = ""
        for _ in range(limits.NESTING):
            text = self.ahead
            if text == "_" and lower is NOTHING:
                self.take()
                lower = self.argument()
            elif text == "^" and upper is NOTHING:
                self.take()
                upper = self.argument()
            elif text == "'" and upper is NOTHING:
                primes += self.take().text
            elif lower is not NOTHING or upper is not NOTHING or primes:
                base = self.node("script", [base, lower, upper], first, primes)
                lower, upper, primes = NOTHING, NOTHING, ""
            elif text == "!":
                self.take()
                base = self.node("fn", [base], first, "factorial")
            else:
                return base
        self.fail(f"the formula passes the limit of {limits.NESTING} levels of nesting")

    def argument(self) -> Node:
        token = self.tokens[self.position]
        if len(token.text) > 1 and token.text[0].isdigit():
            self.tokens[self.position] = Token(token.text[1:], token.start + 1, token.end)
            return Node("num", (), token.text[0], "", (token.start, token.start + 1))
        marks = self.tokens[self.position + 1 : self.position + 4]
        if token.text in _MARKS:
            self.take()
            return self.node("op", [], self.position - 1, token.text)
        if token.text == "{" and marks[0].text in _MARKS and marks[1].text == "}":
            self.position += 3
            return self.node("op", [], self.position - 3, marks[0].text)
        if token.text == "{" and [mark.text for mark in marks] == [".", ".", "}"]:
            self.position += 4
            return self.node("word", [], self.position - 4, "all")
        if token.text in _STOPS:
            self.fail(f"{self.tokens[self.position - 1].text} needs an argument in braces")
        argument = self.primary()
        return argument.args[0] if argument.kind == "group" and argument.text == "{" else argument

    def primary(self) -> Node:
        self.depth += 1
        if self.depth > limits.NESTING:
            self.fail(f"the formula passes the limit of {limits.NESTING} levels of nesting")
        tree = self.atom()
        self.depth -= 1
        return tree

    def atom(self) -> Node:
        first = self.position
        if self.ahead in _BARS:
            return self.between_bars()
        if self.ahead == _END:
            self.fail("a term is missing at the end")
        token = self.take()
        text = token.text
        span = (token.start, token.end)
        if is_letter(text) or (text[-1:] == "}" and text[1:] and text != r"\}"):
            return Node("sym", (), text, "", span)
        if text[0].isdigit() or (text[0] == "." and text[1:].isdigit()):
            return self.number(token)
        if text in known.OPENERS:
            return self.group(token, first)
        if text in (r"\frac", r"\binom"):
            parts = [self.argument(), self.argument()]
            return self.node("frac", parts, first, "" if text == r"\frac" else "binom")
        if text == r"\sqrt":
            degree = [self.primary().args[0]] if self.ahead == "[" else []
            return self.node("root", [self.argument(), *degree], first)
        if text in known.ACCENTS:
            return self.node("accent", [self.argument()], first, text)
        if text in known.BIG_OPERATORS or text in (r"\%", r"\bullet"):
            return Node("op", (), text, "", span)
        if text == r"\begin":
            return self.table(token, first)
        if text in (r"\infty", r"\dots"):
            return Node("const" if text == r"\infty" else "dots", (), text, "", span)
        if text in (PROSE, r"\emptyset", r"\varnothing"):
            return Node("word", (), token.style or text, "", span)
        if text[0] == "\\" and text[1:].isalpha():
            return self.unknown(token, first)
        self.fail(f"{text} cannot stand here", token)

    def number(self, token: Token) -> Node:
        digits = token.text
        head, *groups = digits.split("{,}")
        thousands = head != "0" and all(len(group.split(".")[0]) == 3 for group in groups)
        digits = digits.replace("{,}", "" if thousands else ".")
        if digits.count(".") > 1 or len(digits) > 4000 or not digits.isascii():
            self.fail(f"{token.text[:20]} is not a number that we can read", token)
        text = "0" + digits if digits[0] == "." else digits
        return Node("num", (), text, "", (token.start, token.end))

    def group(self, opener: Token, first: int) -> Node:
        outer, self.open_bar = self.open_bar, ""
        content = NOTHING if self.ahead in known.CLOSERS else self.items()
        self.position += self.ahead == "."
        self.open_bar = outer
        closer = self.ahead
        # Intervals, and careless authors, close a round bracket with a square one.
        mixed = opener.text in "([" and closer in (")", "]")
        if closer != known.OPENERS[opener.text] and not mixed:
            self.fail(
                f"this {opener.text} is never closed; add {known.OPENERS[opener.text]}", opener
            )
        self.take()
        text = {r"\lvert": "|", r"\lVert": r"\|"}.get(opener.text, opener.text)
        return self.node("group", [content], first, text, closer)

    def between_bars(self) -> Node:
        first = self.position
        outer, self.open_bar = self.open_bar, ""
        bar = self.open_bar = self.bar()
        content = self.terms()
        if self.ahead not in _BARS or self.bar() != bar:
            self.fail(f"this {bar} is never closed", self.tokens[first])
        self.open_bar = outer
        return self.node("group", [content], first, bar)

    def table(self, begin: Token, first: int) -> Node:
        outer, self.open_bar = self.open_bar, ""
        rows: list[list[Node]] = [[]]
        while self.ahead != r"\end":
            if self.ahead == _END:
                self.fail(rf"this {begin.style} is never closed; add \end{{{begin.style}}}", begin)
            if self.ahead in ("&", "\\\\", ",", "."):
                rows += [[]] if self.take().text == "\\\\" else []
            else:
                rows[-1].append(self.relation())
        self.take()
        self.open_bar = outer
        lists = [Node("list", tuple(row)) for row in rows if row]
        return self.node("matrix", lists, first, style=begin.style)

    def unknown(self, command: Token, first: int) -> Node:
        """An unknown command and its braced arguments, so that one odd macro loses nothing else."""
        arguments = []
        while self.ahead == "{":
            arguments.append(self.primary())
        return self.node("unknown", arguments, first, command.text)


def _awaits_operand(item: Node) -> bool:
    core = item.args[0] if item.kind == "script" else item
    return core.kind == "op" and (core.text in known.OPERATORS or core.text in known.BIG_OPERATORS)


def unknown_command(node: Node) -> NotationError:
    commands = [*known.GREEK, *known.OPERATOR_COMMANDS, *known.BIG_OPERATORS, *known.FONTS]
    hint = did_you_mean(node.text, [*commands, *known.ACCENTS, r"\frac", r"\sqrt"])
    return NotationError(f"{node.text} is not a command that we know.{hint}", node.span)
