"""Walk through a document, formula by formula."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache

from derive.checker import phrases
from derive.checker.acronyms import with_acronyms
from derive.checker.argument import Argument
from derive.checker.descriptions import Descriptions
from derive.checker.directives import is_ignored
from derive.checker.goal import Finding
from derive.checker.learning import assume_written
from derive.checker.memory import Known
from derive.checker.occasion import Occasion
from derive.checker.prose import Cue, Prose
from derive.checker.reading import parsed
from derive.checker.records import record, unread_formula
from derive.checker.report import CheckedStep, FileReport
from derive.checker.scanners.documents import Document
from derive.checker.scanners.source import Directive, Source
from derive.checker.scope import Scope
from derive.checker.statements import statements_of
from derive.errors import DeriveError
from derive.notation.macros import Macro
from derive.notation.parser import parse
from derive.notation.tidy import is_letter, lex
from derive.notation.tokens import Token
from derive.notation.tree import Node

_UNKNOWN = re.compile(r"(\\[A-Za-z@]+) is not a command")
_MOST_NAMED = 12


def check_document(document: Document, path: str) -> FileReport:
    page = _Page(path, dict(document.macros))
    for source in document.sources:
        _Sheet(page, source).read()
    page.settle_results()
    steps = sorted(page.steps, key=lambda step: (step.cell or 0, step.line, step.column))
    return FileReport(path, tuple(steps), notes=(*page.notes, *_missing_macros(steps)))


def _missing_macros(steps: list[CheckedStep]) -> Iterator[str]:
    found = (_UNKNOWN.match(step.message) for step in steps if step.verdict == "unread")
    names = list(dict.fromkeys(match[1] for match in found if match))
    if names:
        more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
        yield (
            f"we found no definition of {', '.join(names[:_MOST_NAMED])}{more}; "
            "name the file that defines them with --preamble FILE"
        )


def _hints_in(words: str) -> set[str]:
    return {hint for hint, pattern in phrases.HINTS.items() if words and pattern.search(words)}


@dataclass
class _Page:
    """What lasts from one notebook cell to the next."""

    path: str
    macros: dict[str, Macro]
    steps: list[CheckedStep] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    argument: Argument = field(default_factory=lambda: Argument(Scope()))
    opening: Scope | None = None  # What was known before the first exercise or chapter.
    part: str = ""  # "theorem", "claims" or nothing.
    # A theorem's claims must not vouch for their own proof, so they are judged after it.
    results: list[tuple[Source, int, Occasion]] = field(default_factory=list)
    formulas: int = 0

    def read_prose(self, gap: str) -> None:
        is_heading = bool(phrases.HEADING.search(gap))
        starts_theorem = phrases.THEOREM.search(gap)
        if starts_theorem or is_heading or phrases.END_OF_PROOF.search(gap):
            self.settle_results()
            self.part = "theorem" if starts_theorem else ""
        if phrases.FRESH_START.search(gap):
            self.opening = self.opening or self.argument.scope
            self.argument = Argument(self.opening.copy())
        if is_heading:
            self.argument.scope.start_section()
        if self.argument.scope.hypotheses and phrases.IN_GENERAL.search(gap):
            self.argument.scope.drop_hypotheses()
        if phrases.PROOF.search(gap, starts_theorem.end() if starts_theorem else 0):
            self.part = ""
        elif self.part and phrases.CLAIMS.search(gap):
            self.part = "claims"

    def settle_results(self) -> None:
        results, self.results = self.results, []
        for source, formula, occasion in results:
            self.argument.premise = self.argument.last = None
            self.follow(source, formula, occasion)

    def follow(self, source: Source, formula: int, occasion: Occasion) -> None:
        for link in self.argument.follow(occasion):
            if source.directives and is_ignored(source, formula, link.sign.start):
                link.finding = Finding("given", "a comment says to skip it")
            self.steps.append(record(link, source, self.path))


class _Sheet:
    """One file or cell."""

    def __init__(self, page: _Page, source: Source) -> None:
        self.page, self.source = page, source
        self.prose = Prose(source)
        self.tokens_of = cache(self._tokens_of)
        self.syntax_of = cache(self._syntax_of)
        self.descriptions = Descriptions(self.prose, self.syntax_of)
        self.directives = source.directives[::-1]
        self.definitions = source.definitions[::-1]
        self.unhinted: list[int] = []  # Gaps that wait for the description of the next formula.

    def read(self) -> None:
        done: set[int] = set()
        for k, formula in enumerate(self.source.formulas):
            self._read_prose(k, formula.start)
            for m in [*self.prose.explanations(k), k]:
                if m not in done:
                    with self._under_any_if(m):
                        self._read_formula(m, is_explanation=m != k)
                    done.add(m)
            self._take_hints()
        self._read_prose(len(self.source.formulas), len(self.source.text))
        self._take_hints()

    @contextmanager
    def _under_any_if(self, k: int) -> Iterator[None]:
        """Note what a formula adds under an "if", since that does not last."""
        scope = self.page.argument.scope
        facts, count = list(scope.facts), len(scope.memory.knowns)
        yield
        added: list[Node | Known] = [
            *(f for f in scope.facts if f not in facts),
            *scope.memory.knowns[count:],
        ]
        if added and not self.source.formulas[k].is_displayed:
            cue = self.prose.cue(k)
            if cue.is_aside:
                scope.withdrawn.update(added)
            elif cue.is_hypothetical:
                scope.hypotheses += added

    def _read_prose(self, k: int, end: int) -> None:
        gap = self.prose.gaps[k]
        if len(gap) > 3:
            self.page.read_prose(gap)
            self.unhinted.append(k)
        while self.definitions and self.definitions[-1].span[0] < end:
            definition = self.definitions.pop()
            self.page.macros[definition.name] = definition.macro
        while self.directives and self.directives[-1].position < end:
            self._obey(self.directives.pop())

    def _take_hints(self) -> None:
        """A word that was found to describe some symbols grants nothing about the others."""
        scope = self.page.argument.scope
        for k in self.unhinted:
            words = phrases.NEGATION.sub("", self.prose.words[k])
            if phrases.ANY_HINT.search(words):
                scope.old_hints |= _hints_in(" ".join(phrases.QUALIFIED.findall(words)))
                granted = _hints_in(phrases.QUALIFIED.sub("", words))
                scope.hints |= granted - self.descriptions.attributed[k]
        self.unhinted.clear()

    def _obey(self, directive: Directive) -> None:
        line = self.source.line_of(directive.position)
        if directive.verb == "assume":
            try:
                syntax = parse(lex(directive.argument, self.page.macros))
                assume_written(syntax, self.page.argument.scope, f"line {line}")
            except DeriveError as error:
                self.page.notes.append(f"line {line}: we cannot read this assumption: {error}")

    def _tokens_of(self, k: int) -> list[Token] | DeriveError:
        formula = self.source.formulas[k]
        try:
            return lex(self.source.visible, self.page.macros, (formula.start, formula.end))
        except DeriveError as error:
            return error

    def _syntax_of(self, k: int) -> Node | None:
        tokens = self.tokens_of(k)
        if isinstance(tokens, DeriveError) or len(tokens) > 80:
            return None
        return parsed(tokens[:-1] if tokens and tokens[-1].text in ",.;" else tokens).syntax

    def _read_formula(self, k: int, is_explanation: bool) -> None:
        page, source, tokens = self.page, self.source, self.tokens_of(k)
        formula, scope = source.formulas[k], page.argument.scope
        if isinstance(tokens, DeriveError):
            page.steps += unread_formula(formula, tokens, source, page.path)
            return
        page.formulas += 1
        statements = statements_of(with_acronyms(tokens, scope))
        if not formula.is_displayed:
            is_described = self.descriptions.learn(k, scope, self._place(formula.start))
            if not is_described and not any(statement.signs for statement in statements):
                scope.mentioned.update(token.text for token in tokens if is_letter(token.text))
            if len(tokens) == 1:
                scope.seen.add(tokens[0].text)
                return
        self._take_hints()
        cue = self.prose.cue(k)
        is_result = not is_explanation and self._states_a_result(k, cue)
        for m, statement in enumerate(statements):
            place = self._place(statement.signs[0].start if statement.signs else formula.start)
            before, after = statements[max(0, m - 3) : m], statements[m + 1 : m + 5]
            occasion = Occasion(
                statement, cue, place, page.formulas, formula.is_displayed, before, after
            )
            is_equation = [sign.text for sign in statement.signs[:1]] == ["="]
            if is_result and is_equation and not statement.words and statement.joint != ":":
                occasion.is_stated_result = True
                page.results.append((source, k, occasion))
            else:
                page.follow(source, k, occasion)

    def _states_a_result(self, k: int, cue: Cue) -> bool:
        """In a theorem, that is what comes after "then", or else last before the proof."""
        if not self.page.part or cue.lead in ("imposes", "qualifies"):
            return False
        gaps = self.prose.gaps[k + 1 : k + 2 + len(self.prose.explanations(k))]
        is_last = cue.lead == "concludes" and any(map(phrases.PROOF.search, gaps))
        return self.page.part == "claims" or is_last

    def _place(self, position: int) -> str:
        line = f"line {self.source.line_of(position)}"
        return f"cell {self.source.cell} {line}" if self.source.cell else line
