"""Formulas typed as in code or an email, respelled as the LaTeX that they stand for.

Nobody sees a problem typeset before it is solved, so TeX's reading of `x**2` or `sqrt(x)`, as a
product, would go unnoticed.
"""

import re
from collections.abc import Collection, Iterable

from derive.errors import NotationError
from derive.notation.vocabulary import BARE_WORDS, GREEK

AND = re.compile(r",?\s+and\s+|\\text\{\s*and\s*\}")
# Commands, names in a font, and labels in a subscript.
_AS_TYPED = r"\\(?:text|math|operatorname)[a-z]*\s*\{[^{}]*\}|\\log_|\\[A-Za-z]+|\\.|_\{[A-Za-z]+\}"
_WORD = re.compile(rf"{_AS_TYPED}|([A-Za-z][A-Za-z0-9]+)")
# With fewer letters it may be a product, as in 2*xyz.
_BESIDE_A_STAR = re.compile(r"(?<![\\\w])([A-Za-z]{4,})\s*\*|(?<![\^{])\*\s*([A-Za-z]{4,})")
# A word that is a command with no backslash. Two letters, such as pi, may be a product.
_COMMANDS = {
    "sum",
    "prod",
    "frac",
    "sqrt",
    "cdot",
    "infty",
    *(name[1:] for name in GREEK if name[3:]),
}
_AROUND = {"sqrt": (r"\sqrt{", "}"), "abs": (r"\left|", r"\right|"), "**": ("^{", "}")}
_BRACKET = re.compile(r"(?:(?<![A-Za-z])\\?(sqrt|abs)\s*|(?<![\^{])(\*\*)\s*)?\(|\)")
_STARS = re.compile(
    r"(?<![\^{*])\*\*\s*(-?(?:\d*\.?\d+|\\?[A-Za-z]\w*+(?:(?<=_)\{[^{}]*\})?+(?!\()))?"
)
_TOWER = re.compile(r"\*\*\s*(?:-?[\w.\\]+|\([^()]*\))\s*\*\*")
# Where TeX would raise one character, and leave a factor that nobody writes: x^10 as x times 0.
_LONG_SCRIPT = re.compile(
    rf"{_AS_TYPED}|(\^(?=-\d|\d?\.\d)|[_^](?=\d0|\d\d++(?![A-Za-z\\(^])))(-?\d*\.?\d+)"
)


def words_in(sources: Iterable[str]) -> set[str]:
    """The runs of letters and digits that could each be one name."""
    found = {match[1] for source in sources for match in _WORD.finditer(source) if match[1]}
    return found - set(BARE_WORDS)


def multiplied_words(sources: Collection[str]) -> set[str]:
    """Whoever writes `price*q` does not multiply by putting letters side by side."""
    starred = {a or b for source in sources for a, b in _BESIDE_A_STAR.findall(source)}
    return starred & words_in(sources) - _COMMANDS


def _symbol_for(name: str) -> str:
    """`beta1` is a Greek letter with a subscript, `x1` a Latin one, and `wage` a word."""
    stem = name.rstrip("0123456789")
    letter = "\\" + stem if "\\" + stem in GREEK else "" if stem[1:] else stem
    if not letter:
        return rf"\mathrm{{{name}}}"
    return letter + (f"_{{{name[len(stem) :]}}}" if name != stem else "")


def respelled(source: str, names: Collection[str]) -> str:
    """`names` are the runs of letters that the problem uses as one symbol each."""

    def word(match: re.Match[str]) -> str:
        if match[1] in names:
            return _symbol_for(match[1])
        return "\\" * (match[1] in _COMMANDS) + match[0]

    if _TOWER.search(source):
        raise NotationError("put brackets in this power of a power", None)
    source = _STARS.sub(_power, _with_braces(source))
    source = _LONG_SCRIPT.sub(lambda m: f"{m[1]}{{{m[2]}}}" if m[1] else m[0], source)
    return _WORD.sub(word, source).replace("==", "=").replace(" !=", r" \ne ")


def _power(stars: re.Match[str]) -> str:
    if not stars[1]:
        raise NotationError("put the exponent after ** in brackets", None)
    return f"^{{{stars[1]}}}"


def _with_braces(source: str) -> str:
    closers: list[str] = []

    def bracket(match: re.Match[str]) -> str:
        if match[0] == ")":
            return closers.pop() if closers else ")"
        opener, closer = _AROUND.get(match[1] or match[2], ("(", ")"))
        closers.append(closer)
        return opener

    return _BRACKET.sub(bracket, source)


def split_at_commas(text: str) -> list[str]:
    """Split at each comma or "and" that is outside all brackets."""
    parts, depth = [""], 0
    for char in AND.sub(",", text):
        depth += (char in "({[") - (char in ")}]")
        if char == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += char
    return [part.strip() for part in parts if part.strip()]
