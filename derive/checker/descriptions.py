"""Learn from sentences such as "let X and Y be independent random variables"."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations

from derive.checker import phrases
from derive.checker.prose import Prose
from derive.checker.scope import Scope
from derive.errors import DeriveError
from derive.meaning.context import MATRIX, SCALAR, SQUARE, VECTOR, Shape
from derive.meaning.facts import dimensions, full_rank, independent_draws, is_integer
from derive.meaning.names import IDENTITY, as_member, stem_of
from derive.meaning.resolve import readings
from derive.notation.tree import (
    NOTHING,
    ONE,
    ZERO,
    Kind,
    Node,
    joined,
    mul,
    power,
    rel,
    sym,
    transpose,
)

_MOST_SUBJECTS = 6
_FIRST_TWO: tuple[Kind, ...] = ("expect", "var")
_AND = re.compile(
    r"(?:, ?|,? ?and |,? and (?:the )?(?!let|that|hence|so|thus|then|if|for|with)\w+ | ?)"
)
_VERB = re.compile(
    r",? (?:(is|has|denotes|represents)|are|be|have|denote|being|whose|with|an?|the|both|all|"
    r"each|of full)\b"
)
_NOUN_PHRASE = re.compile(
    r"(?:(?!(?:for|of|by|to|with|and|let|is|are|be|that|in|on|if|where|then|from|at|than)\b)"
    r"(?<![\w-])(?:[\w.-]+|⟦\d+⟧),? ){1,6}$",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(
    r"[;:⟪]|, (?:so|then|we|and (?:let|that|the)|which|where|but|the)\b| (?:so|then|and let|"
    r"such that|because)\b"
)
_MARK = re.compile(r"⟦(\d+)⟧")
_BEFORE_A_VALUE = re.compile(
    r"(?:mean|means|expectation|value|variances?|covariance|matrix|deviation|of|from|or|"
    r"either|with the \w+|uncorrelated with)(?: is| of)? $"
)


class Descriptions:
    def __init__(self, prose: Prose, syntax_of: Callable[[int], Node | None]) -> None:
        self.prose = prose
        self.syntax_of = syntax_of
        self._has_keyword = cache(
            lambda k: len(prose.gaps[k]) > 4 and bool(phrases.DESCRIBES.search(prose.words[k]))
        )

    def learn(self, k: int, scope: Scope, place: str) -> bool:
        """Apply what the text says of inline formula k, and say whether we understood any of it."""
        nearby = range(
            max(k - _MOST_SUBJECTS, 0), min(k + _MOST_SUBJECTS + 2, len(self.prose.gaps))
        )
        if not any(map(self._has_keyword, nearby)):
            return False
        subjects = self._subjects(k, scope)
        if not subjects:
            return False
        group = self._group(k, scope)
        words = phrases.NEGATION.sub("", " ".join(self._description(k, group)))
        if not phrases.DESCRIBES.search(words) and "⟦" not in words:
            return False
        found = {name for name, pattern in phrases.PROPERTIES.items() if pattern.search(words)}
        others = [s for m in group if m < k for s in self._subjects(m, scope)]
        _give_kinds(subjects, found, self._size_in(words, scope), scope)
        facts = [
            *(fact for subject in subjects for fact in _facts_about(subject, found, scope)),
            *_facts_between(subjects, others, found),
            *self._pairings(subjects, words, scope),
        ]
        if (
            "independent" in found
            and len(group) == len(subjects) == 1
            and subjects[0].kind != "idx"
        ):
            scope.hints.add("independent")
        for fact in facts:
            scope.assume(fact, place)
        return bool(facts or found - {"constant"} or "constant" in words)

    def _subjects(self, k: int, scope: Scope) -> list[Node]:
        """What a formula is about: the names that it lists, or those left of its first sign."""
        syntax = self.syntax_of(k) if self.prose.marks[k][0] == "⟦" else None
        if syntax is None or _is_size(syntax):
            return []
        parts = syntax.args if syntax.kind == "list" else (syntax,)
        end = next((m + 1 for m, part in enumerate(parts) if part.kind == "rel"), len(parts))
        written = [part.args[0] if part.kind == "rel" else part for part in parts[:end]]
        named = [
            sym(part.text) if part.kind == "sym" else _read(part, scope)
            for part in written
            if part.kind != "dots"
        ]
        subjects = [
            node for node in named if node is not None and (node.names or node.kind == "call")
        ]
        if subjects and any(part.kind == "dots" for part in written):
            stem = stem_of(subjects[0].text)
            member = as_member(subjects[0], (f"{stem}_{{#}}", f"{stem}^{{(#)}}"))
            if member and len(member.args) == 1:
                last = as_member(subjects[-1], (member.text,))
                if last and last.args[0].kind == "sym" and "i" not in scope.context.ranges:
                    scope.set_range("i", Node("list", (member.args[0], last.args[0])))
                return [member.with_args([sym("i")])]
        return subjects

    def _group(self, k: int, scope: Scope) -> range:
        """The run of formulas around this one that only commas and "and" separate."""
        words, first, last = self.prose.words, k, k
        while (
            first
            and k - first < _MOST_SUBJECTS
            and _AND.fullmatch(words[first])
            and self._subjects(first - 1, scope)
        ):
            first -= 1
        while (
            last + 2 < len(words)
            and last - k < _MOST_SUBJECTS
            and _AND.fullmatch(words[last + 1])
            and self._subjects(last + 1, scope)
        ):
            last += 1
        return range(first, last + 1)

    def _description(self, k: int, group: range) -> Iterator[str]:
        before = _NOUN_PHRASE.search(self.prose.before(group[0])[-120:])
        if before and (k == group[0] or re.search(r"s,? $", before.group())):
            marks = [
                m for m in _MARK.finditer(before.group()) if not _is_size(self.syntax_of(int(m[1])))
            ]
            yield before.group()[marks[-1].end() if marks else 0 :]
        after = _CLAUSE_END.split(self.prose.after(group[-1]), maxsplit=1)[0]
        for mark in _MARK.finditer(after):
            if not (
                _is_size(self.syntax_of(int(mark[1])))
                or _BEFORE_A_VALUE.search(after[: mark.start()])
            ):
                after = re.sub(
                    r"(?:,| and| with| where| for)\b(?!.*(?:,| and| with)\b).*$",
                    "",
                    after[: mark.start()],
                )
                break
        verb = _VERB.match(after)
        is_direct = any(
            pattern.search(" ".join(after.split()[:2])) for pattern in phrases.PROPERTIES.values()
        )
        if (verb and (not verb[1] or k == group[-1])) or (
            is_direct and not verb and after[:1] == " " and after[:4] != " and"
        ):
            # In "the mean of a random vector", the last words describe something else.
            yield (
                re.split(r" (?:of|for|in|from|on) (?:the|an?|this|each) ", after, maxsplit=1)[0]
                if "independent" not in after
                else after
            )

    def _size_in(self, words: str, scope: Scope) -> Shape | None:
        for mark in _MARK.finditer(words):
            syntax = self.syntax_of(int(mark[1]))
            if syntax is not None and _is_size(syntax):
                try:
                    return dimensions(
                        syntax.args[0] if syntax.kind == "group" else syntax, scope.context
                    )
                except DeriveError:
                    return None
        return None

    def _pairings(self, subjects: list[Node], words: str, scope: Scope) -> Iterator[Node]:
        for name, pattern in phrases.PAIRINGS.items() if "⟦" in words else ():
            match = pattern.search(words)
            syntax = match and self.syntax_of(int(match[1]))
            values = self._subjects(int(match[1]), scope) if match and " " in name else []
            values = values or (
                [_read(syntax.args[0] if syntax.kind == "rel" else syntax, scope) or NOTHING]
                if syntax
                else []
            )
            for subject in subjects:
                for value in values:
                    if value is not NOTHING and subject.kind in ("sym", "idx"):
                        scope.make_random(subject.text)
                        yield _PAIRED[name](subject, value)


def _moment(kind: Kind, *bodies: Node) -> Node:
    return Node(kind, (*bodies, NOTHING))


_PAIRED: dict[str, Callable[[Node, Node], Node]] = {
    "mean": lambda x, value: rel(_moment("expect", x), "=", value),
    "variance": lambda x, value: rel(_moment("var", x), "=", value),
    "deviation": lambda x, value: rel(_moment("var", x), "=", power(value, 2)),
    "independent of": lambda x, other: rel(x, r"\perp", other),
    "uncorrelated with": lambda x, other: rel(_moment("cov", x, other), "=", ZERO),
}
_SINGLE: dict[str, Callable[[Node], Node]] = {
    "symmetric": lambda x: rel(transpose(x), "=", x),
    "definite": lambda x: rel(x, r"\succ", ZERO),
    "semidefinite": lambda x: rel(x, r"\succeq", ZERO),
    "idempotent": lambda x: rel(mul(x, x), "=", x),
    "orthogonal": lambda x: rel(mul(transpose(x), x), "=", sym("I")),
    "positive": lambda x: rel(x, ">", ZERO),
    "non-negative": lambda x: rel(x, r"\ge", ZERO),
    "non-zero": lambda x: rel(x, r"\ne", ZERO),
    "integer": is_integer,
    "binary": lambda x: joined("or", (rel(x, "=", value) for value in (ZERO, ONE))),
    "zero mean": lambda x: rel(_moment("expect", x), "=", ZERO),
    "unit variance": lambda x: rel(_moment("var", x), "=", ONE),
}
_OF_MATRICES = ("symmetric", "definite", "semidefinite", "idempotent", "orthogonal")
_OF_NUMBERS = ("positive", "non-negative", "integer", "binary", "unit variance")


def _read(syntax: Node, scope: Scope) -> Node | None:
    try:
        return next(readings([syntax], scope.context))[0]
    except DeriveError:
        return None


def _is_size(syntax: Node | None) -> bool:
    syntax = syntax.args[0] if syntax and syntax.kind == "group" else syntax
    return bool(
        syntax and syntax.kind == "seq" and any(item.text == r"\times" for item in syntax.args)
    )


def _give_kinds(subjects: list[Node], found: set[str], size: Shape | None, scope: Scope) -> None:
    shapes = {
        "square": SQUARE,
        "matrix": MATRIX,
        "row": ("1", "?"),
        "vector": VECTOR,
        "scalar": SCALAR,
    }
    shape = size or next((shape for name, shape in shapes.items() if name in found), None)
    if shape in (MATRIX, None) and found & {*_OF_MATRICES} - {"orthogonal", "symmetric"}:
        shape = SQUARE
    for name in (
        s.text
        for s in subjects
        if s.kind in ("sym", "idx") and not (shape and IDENTITY.fullmatch(s.text))
    ):
        known = scope.context.shapes.get(name)
        if shape and (
            size or known is None or [s == "1" for s in known] != [s == "1" for s in shape]
        ):
            scope.declare(name, shape)
        if found & {"random", "zero mean", "uncorrelated", "identical"}:
            scope.make_random(name)
        elif "constant" in found:
            scope.make_constant(name)
        if "distributed" in found:
            scope.obscure.add(name)
        if "function" in found and name not in scope.context.functions and not shape:
            scope.make_function(name, ())
        elif found & {"constant", "scalar", "positive", "integer"}:
            scope.make_plain(name)
        if "any sign" in found and not found & {"positive", "non-negative"}:
            scope.hints.add("any sign")


def _facts_about(subject: Node, found: set[str], scope: Scope) -> Iterator[Node]:
    is_named = subject.kind in ("sym", "idx")
    shape = scope.context.shapes.get(subject.text, SCALAR)
    if (
        "symmetric" in found
        and is_named
        and subject.text not in scope.context.shapes
        and "random" not in found
    ):
        shape = scope.guessed_shapes.get(
            subject.text, SQUARE if "function" not in found else SCALAR
        )
    for name, fact in _SINGLE.items():
        is_apt = (
            "1" not in shape if name in _OF_MATRICES else shape == SCALAR or name not in _OF_NUMBERS
        )
        if (
            name in found
            and "function" not in found
            and (is_apt if is_named else name in ("positive", "definite"))
        ):
            yield fact(subject)
    if "full rank" in found and is_named:
        yield full_rank(subject, scope.context)


def _facts_between(subjects: list[Node], others: list[Node], found: set[str]) -> Iterator[Node]:
    named = [s for s in (*others, *subjects) if s.kind in ("sym", "idx")]
    pairs = [(a, b) for a, b in combinations(named, 2) if b in subjects and a.text != b.text]
    if "independent" in found:
        yield from (rel(a, r"\perp", b) for a, b in pairs)
        for family in (s for s in subjects if s.kind == "idx"):
            yield from independent_draws(family, "identical" in found)
    if "uncorrelated" in found:
        yield from (_PAIRED["uncorrelated with"](a, b) for a, b in pairs)
    if "identical" in found:
        for a, b in pairs[:3]:
            yield from (rel(_moment(kind, b), "=", _moment(kind, a)) for kind in _FIRST_TWO)
