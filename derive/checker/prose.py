"""The words around each formula."""

import re
from dataclasses import dataclass
from functools import cached_property

from derive.checker import phrases
from derive.checker.scanners.source import Source

_MARKUP = re.compile(
    r"\]\([^()\s]*\)|\\(?:emph|text(?:bf|it|sl)|noindent|item|label\{[^{}]*\})|[\[\]⟦⟧⟪⟫]"
)
_SENTENCE_END = re.compile(
    r"(?<!i\.e)(?<!e\.g)(?<!i\.d)(?<!s\.t)(?<!r\.v)[.?!。](?=[}*]*(?:\s|$))|\n\n(?=[A-Z#*])"
)
_SPACING = re.compile(r"[\s~*{}>]+")
_REACH = 400


@dataclass(frozen=True)
class Cue:
    """How the text presents a formula."""

    lead: str = ""  # A key of `phrases.LEADS`.
    sentence: str = ""  # Its sentence so far.
    passage: str = ""  # The words since the last display.
    after: str = ""  # The rest of its sentence.
    remark: str = ""  # The next sentence, if that is about it.

    @cached_property
    def is_denied(self) -> bool:
        is_called_false = phrases.DENIAL.search(f"{self.sentence} {self.after} {self.remark}")
        return bool(is_called_false or phrases.OTHER_RULES.search(f"{self.passage} {self.after}"))

    @property
    def is_loose(self) -> bool:
        return bool(phrases.LOOSELY.search(f"{self.passage[-250:]} {self.after}"))

    @property
    def gives_a_reason(self) -> bool:
        """Whether it opens with a reason that may be a fact about the symbols."""
        reason = phrases.REASON.search(self.sentence)
        return reason is not None and not phrases.ALGEBRA.search(reason.group())

    @property
    def is_hypothetical(self) -> bool:
        return bool(phrases.HYPOTHESIS.search(self.sentence))

    @property
    def is_aside(self) -> bool:
        """As in "when λ = 0 we recover least squares": no formula follows from the hypothesis."""
        is_last = "⟦" not in self.after and "⟪" not in self.after
        return is_last and self.lead == "imposes" and self.is_hypothetical

    @cached_property
    def is_solving(self) -> bool:
        return bool(phrases.SOLVING.search(self.passage))


def lead_of(words: str) -> str:
    if not words:
        return ""
    found = [
        (m.end(), lead) for lead, pattern in phrases.LEADS.items() for m in pattern.finditer(words)
    ]
    leads = [lead for _, lead in sorted(found)]
    # In "suppose the response is", the verb concludes nothing.
    if (
        leads[-1:] == ["concludes"]
        and "imposes" in leads[-2:]
        and re.search(r"\b(?:is|are|have|given by)\W*$", words)
    ):
        return "imposes"
    return leads[-1] if leads else ""


class Prose:
    """A source's words, with `⟦k⟧` for inline formula number k and `⟪k⟫` for a display."""

    def __init__(self, source: Source) -> None:
        edges = [
            0,
            *(edge for formula in source.formulas for edge in formula.outer),
            len(source.text),
        ]
        # The text before each formula, and after the last.
        self.gaps = [source.visible[start:end] for start, end in zip(edges[::2], edges[1::2])]
        self.marks = [
            f"⟪{k}⟫" if formula.is_displayed else f"⟦{k}⟧"
            for k, formula in enumerate(source.formulas)
        ]
        self._ends = [
            source.visible[formula.start : formula.end].rstrip().endswith(".")
            for formula in source.formulas
        ]

    @cached_property
    def words(self) -> list[str]:
        """The gaps as plain words, with `¶` where a sentence ends."""
        plain = [
            _SPACING.sub(" ", _SENTENCE_END.sub("¶", _MARKUP.sub("", gap))) for gap in self.gaps
        ]
        return [("¶" if k and self._ends[k - 1] else "") + gap for k, gap in enumerate(plain)]

    def before(self, k: int) -> str:
        """The text back to the previous display."""
        text = self.words[k]
        while k and len(text) < _REACH and self.marks[k - 1][0] == "⟦":
            k -= 1
            text = self.words[k] + self.marks[k] + text
        return text[-_REACH:]

    def after(self, k: int) -> str:
        """The rest of the sentence."""
        text = self.words[k + 1]
        while "¶" not in text and len(text) < _REACH and k + 1 < len(self.marks):
            k += 1
            text += self.marks[k] + self.words[k + 1]
        return text.partition("¶")[0][:_REACH]

    def cue(self, k: int) -> Cue:
        passage = self.before(k)
        if not passage.strip(" ,¶") and k and self.marks[k - 1][0] == "⟪":
            return Cue("", "", self.before(k - 1), self.after(k))
        sentence = passage.rstrip(" ¶").rpartition("¶")[2]
        # In a finished sentence, a word such as "assume" belongs to the formula that follows it.
        is_finished = passage.rstrip().endswith("¶") and not phrases.SOLVING.search(sentence)
        lead = lead_of(sentence.rpartition("⟧")[2] if is_finished else sentence)
        rest, _, following = self.words[k + 1].partition("¶")
        remark = phrases.REFERS_BACK.match(following if rest.strip() else following or rest)
        return Cue(lead, sentence, passage, self.after(k), remark.group() if remark else "")

    def explanations(self, k: int) -> list[int]:
        """The formulas of a "where" clause after a formula, which must be read before it."""
        if not phrases.EXPLAINS.match(self.words[k + 1]):
            return []
        # After an inline formula, the sentence may well go on to something else.
        marks = r"[⟦⟪](\d+)" if self.marks[k][0] == "⟪" else r"^[^⟦]*⟦(\d+)⟧$"
        clause = (
            phrases.LEADS["concludes"].split(self.after(k))[0]
            if phrases.RESTRICTS.match(self.words[k + 1])
            else self.after(k)
        )
        return [int(number) for number in re.findall(marks, clause)]
