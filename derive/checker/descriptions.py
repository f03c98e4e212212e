"""Learn from sentences such as "let X and Y be independent random variables"."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache

from derive.checker import phrases
from derive.checker.properties import (
    AS_HINT,
    PAIRED,
    SINGLE,
    facts_about,
    facts_between,
    give_kinds,
    properties_in,
)
from derive.checker.prose import Prose
from derive.checker.reading import parsed
from derive.checker.scope import Scope
from derive.errors import DeriveError
from derive.meaning.context import Shape
from derive.meaning.facts import dimensions
from derive.meaning.names import as_member, stem_of
from derive.meaning.resolve import readings
from derive.notation.tidy import lex
from derive.notation.tree import (
    Node,
    moment,
    rel,
    sym,
)

_MOST_SUBJECTS = 6
_AND = re.compile(
    r"(?:, ?|,? ?and |,? and (?:the )?(?!let|that|hence|so|thus|then|if|for|with)\w+ | ?)"
)
_VERB = re.compile(
    r",? (?:(is|has|denotes|represents)|are|be|have|denote|being|whose|with|an?|the|both|all|"
    r"each|of full|depends)\b"
)
_NOUN_PHRASE = re.compile(
    r"(?:(?!(?:for|of|by|to|with|and|let|is|are|be|that|in|on|if|where|then|from|at|than|"
    r"consider|suppose|assume|take|recall|write|define)\b)"
    r"(?<![\w-])(?:[\w.-]+|⟦\d+⟧),? ){1,6}$",
    re.IGNORECASE,
)
_ENDS_ANOTHER = re.compile(r"⟧[^¶⟦]*, $")  # As in "let X be symmetric, P = …".
_CLAUSE_END = re.compile(
    r"[;:⟪]|, (?:so|then|we|and (?:let|that|the)|which|where|but|the)\b| (?:so|then|and let|"
    r"and (?:assume|suppose) that|such that|because)\b"
)
_OF_ANOTHER = re.compile(r" (?:of|for|in|from|on) (?:the|an?|this|each) .*?(?=, with |$)")
_OF_MANY = re.compile(r"(?<=sum) of |(?<=average|maximum|minimum|product) of ")
_ANEW = re.compile(r"(?:now,? let|for (?:all|any|every)(?: real)?) $", re.IGNORECASE)
_VALUE = re.compile(phrases.NUMBER_OR_MARK)
_MARK = re.compile(r"⟦(\d+)⟧")
_BEFORE_A_VALUE = re.compile(
    r"(?:mean|means|expectation|value|variances?|covariance|matrix|deviation|of|from|or|"
    r"either|with the \w+)(?: is| of)? $|"
    r"(?:independent of|uncorrelated with|function of|depends on)(?: [a-z]+){0,4} $|"
    r"(?:means|variances|deviations|expectations) (?:⟦\d+⟧(?:,? and |, ))+$"
)


class Descriptions:
    def __init__(self, prose: Prose, syntax_of: Callable[[int], Node | None]) -> None:
        self.prose = prose
        self.syntax_of = syntax_of
        # For each gap between formulas, the properties that we could tie to symbols.
        self.attributed: defaultdict[int, set[str]] = defaultdict(set)
        self._known_subjects: dict[int, list[Node]] = {}  # While one formula is described.
        # The subjects of one sentence share its description.
        self._properties_in = cache(properties_in)
        self._has_keyword = cache(
            lambda k: len(prose.gaps[k]) > 4 and bool(phrases.DESCRIBES.search(prose.words[k]))
        )

    def learn(self, k: int, scope: Scope, place: str) -> bool:
        """Apply what the text says of inline formula k, and say whether we understood any of it."""
        nearby = range(
            max(k - _MOST_SUBJECTS, 0), min(k + _MOST_SUBJECTS + 2, len(self.prose.gaps))
        )
        is_anew = bool(_ANEW.search(self.prose.words[k][-20:]))
        if not (is_anew or any(map(self._has_keyword, nearby))):
            return False
        self._known_subjects.clear()
        subjects = self._subjects(k, scope)
        if not subjects:
            return False
        group = self._group(k, scope)
        if phrases.PARTS_OF.search(self.prose.words[group[0]][-20:]):
            return False
        said = " ".join(self._description(k, group))
        words = said and phrases.QUALIFIED.sub("", phrases.NEGATION.sub("", said))
        found = self._properties_in(words)
        is_retracted = bool(words != said and self._properties_in(said) - found)
        if is_retracted or "arbitrary" in found or _ANEW.search(self.prose.words[group[0]][-20:]):
            for subject in subjects:
                scope.withdraw(subject.text)
        if phrases.QUALIFIED.search(said):
            scope.obscure.update(subject.text for subject in subjects)
        if not found and "⟦" not in words and not phrases.DESCRIBES.search(words):
            return False
        everyone = [s for m in group for s in self._subjects(m, scope)]
        others = everyone[: everyone.index(subjects[0])]
        give_kinds(subjects, found, self._size_in(words, scope), scope)
        if "independent" in found and everyone[1:]:
            scope.make_random(*(s.text for s in subjects if s.text not in scope.context.shapes))
        if dependence := phrases.DEPENDENCE.search(words):
            inputs = self._subjects(int(dependence[1][1:-1]), scope)
            scope.inputs |= {s.text: frozenset(i.text for i in inputs) for s in subjects}
        facts = [
            *(fact for subject in subjects for fact in facts_about(subject, found, scope)),
            *facts_between(subjects, others, found),
            *self._pairings(subjects, everyone, words, scope),
        ]
        used = {name for name in found & SINGLE.keys() if SINGLE[name](subjects[0]) in facts}
        if len(group) > 1 or subjects[1:] or subjects[0].kind == "idx":
            used |= found & {"independent", "uncorrelated"} and {"independent"}
        used |= {AS_HINT[name] for name in used & AS_HINT.keys()}
        used |= {"independent"} if any(fact.text == r"\perp" for fact in facts) else set()
        for gap in self._gaps_of(group, words):
            self.attributed[gap] |= used
        for fact in facts:
            scope.assume(fact, place)
        return bool(facts or found - {"constant", "arbitrary"} or "constant" in words)

    def _gaps_of(self, group: range, words: str) -> set[int]:
        """The gaps that a description was drawn from. It runs on over sizes and values."""
        marks = [int(number) for number in _MARK.findall(words)]
        return {group[0], group[-1] + 1, *marks, *(m + 1 for m in marks)}

    def _subjects(self, k: int, scope: Scope) -> list[Node]:
        if k not in self._known_subjects:
            self._known_subjects[k] = self._read_subjects(k, scope)
        return self._known_subjects[k]

    def _read_subjects(self, k: int, scope: Scope) -> list[Node]:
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
        # In "variables X and Y and constants a and b", each noun has its own symbols.
        nouns = (
            m for m in range(k, group[0], -1) if self.prose.words[m].strip(" ,") not in ("", "and")
        )
        first = next(nouns, group[0])
        text = self.prose.before(first)[-120:]
        before = None if _ENDS_ANOTHER.search(text) else _NOUN_PHRASE.search(text)
        if before and (k == first or re.search(r"s,? $", before.group())):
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
        after = _OF_MANY.split(after, maxsplit=1)[0]
        verb = _VERB.match(after)
        is_direct = not verb and bool(self._properties_in(" ".join(after.split()[:2])))
        if (verb and (not verb[1] or k == group[-1])) or (
            is_direct and after[:1] == " " and after[:4] != " and"
        ):
            # In "the mean of a random vector", the last words describe something else.
            is_whole = "independent" in after or phrases.DEPENDENCE.search(after)
            yield after if is_whole else _OF_ANOTHER.sub("", after, count=1)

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

    def _pairings(
        self, subjects: list[Node], everyone: list[Node], words: str, scope: Scope
    ) -> Iterator[Node]:
        named = [subject for subject in subjects if subject.kind in ("sym", "idx")]
        for name, pattern in phrases.PAIRINGS.items():
            match = pattern.search(words)
            if match is None:
                continue
            scope.make_random(*(subject.text for subject in named))
            values = [self._value(text, scope) for text in _VALUE.findall(match[1])]
            if " " in name:
                others = self._subjects(int(match[1][1:-1]), scope)
                yield from (PAIRED[name](subject, other) for subject in named for other in others)
            elif match.group().startswith("covariance ") and "matrix" not in words and everyone[1:]:
                if len(everyone) == 2 and everyone[1] in named and values[0]:
                    yield rel(moment("cov", *everyone), "=", values[0])
            else:
                # Several values are one each, in order.
                each = values if len(values) == len(everyone) else values[:1] * len(everyone)
                pairs = ((s, value) for s, value in zip(everyone, each) if s in named and value)
                yield from (PAIRED[name](subject, value) for subject, value in pairs)

    def _value(self, text: str, scope: Scope) -> Node | None:
        syntax = self.syntax_of(int(text[1:-1])) if text[0] == "⟦" else parsed(lex(text)).syntax
        return syntax and _read(syntax.args[0] if syntax.kind == "rel" else syntax, scope)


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
