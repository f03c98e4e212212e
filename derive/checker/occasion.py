"""Where a statement stands on the page, and what that says about it."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from derive.checker import phrases
from derive.checker.prose import Cue, lead_of
from derive.checker.statements import Statement
from derive.kernel.setting import ORDER

FORWARDS = (r"\implies", r"\iff", r"\to")
ROW = "\\\\"
_LISTING = (",", r"\quad")
_BOUND_TOKENS = 8
_QUALIFYING = ("for", "if", "when", "at", "as", "mod", "(mod")


@dataclass
class Occasion:
    statement: Statement
    cue: Cue
    place: str
    formula: int
    is_displayed: bool
    # Its neighbours in the same formula.
    before: list[Statement] = field(default_factory=list)
    after: list[Statement] = field(default_factory=list)
    is_stated_result: bool = False

    @cached_property
    def is_imposed(self) -> bool:
        """Whether the text lays the statement down, and does not claim it."""
        statement, cue = self.statement, self.cue
        lead = lead_of(statement.words) or (
            "concludes" if statement.joint in FORWARDS else cue.lead
        )
        if self.before and not statement.words and statement.joint == ROW and cue.is_solving:
            return False
        if lead != "concludes" and not self.before and phrases.SETS_TO_ZERO.search(cue.sentence):
            return True
        is_qualifier = lead == "qualifies" and (bool(statement.words) or not self.is_displayed)
        return statement.joint == ":" or lead == "imposes" or is_qualifier

    @cached_property
    def is_quiet(self) -> bool:
        """Whether the statement may be false as it stands, and the author knows it."""
        return (
            self.cue.is_denied
            or bool(self.statement.subjects)
            or any(map(_names_a_point, self.after[:1]))
        )

    @property
    def is_alternative(self) -> bool:
        return bool(self.before) and _is_alternative(self.before[-1], self.statement)

    @property
    def alternatives(self) -> list[Statement]:
        """The other roots in `x = 1 or x = 2` and `x = 1, x = 2`."""
        found = []
        for other in self.after:
            if len(other.signs) != 1 or not _is_alternative(self.statement, other):
                break
            found.append(other)
        return found

    @property
    def conditions(self) -> list[Statement]:
        """The bounds that trail an equation, as in `… = 1/(1 − r), |r| < 1`."""
        is_equation = any(sign.text == "=" for sign in self.statement.signs)
        return list(takewhile(_is_a_bound, self.after)) if is_equation else []

    @property
    def is_in_a_list(self) -> bool:
        is_row = self.statement.joint == ROW and not self.statement.words
        return not is_row or (len(self.before) > 1 and self.before[-1].joint in _LISTING)


def _is_alternative(first: Statement, second: Statement) -> bool:
    subjects = [[token.text for token in statement.sides[0]] for statement in (first, second)]
    return second.words == "or" or (second.joint in _LISTING and subjects[0] == subjects[1])


def _is_a_bound(remark: Statement) -> bool:
    is_aside = remark.joint not in (ROW, *FORWARDS) and lead_of(remark.words) != "concludes"
    is_short = sum(map(len, remark.sides)) <= _BOUND_TOKENS and all(remark.sides)
    return (
        is_aside and is_short and {s.text for s in remark.signs} <= {*ORDER} and bool(remark.signs)
    )


def _names_a_point(remark: Statement) -> bool:
    """As in "… for x = 0" or "… as n → ∞"."""
    signs = [sign.text for sign in remark.signs[:1]]
    is_point = signs in (["="], [r"\to"]) and not remark.tail
    return is_point and remark.words.lower().startswith(_QUALIFYING)
