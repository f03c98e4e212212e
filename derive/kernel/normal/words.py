"""Matrices as non-commuting words: transposes, inverses, traces and determinants."""

from derive.kernel.normal.poly import ONE, Algebra, Atom, Poly, Word, product, term, total
from derive.kernel.normal.powers import reciprocal
from derive.kernel.verdict import Unsupported
from derive.meaning.context import Shape


def shape_of(word: Word) -> Shape:
    return word[0].shape[0], word[-1].shape[1]


def spelled(word: Word) -> Poly:
    return Poly({((), word): 1})


def reduced(poly: Poly) -> Poly:
    """With inner products made scalars, and inverses and known products cancelled."""
    parts = []
    for (powers, word), coefficient in poly.terms.items():
        simpler = (
            _simplify(word) if len(word) > 1 or (word and word[0].algebra.word_rules) else None
        )
        rest = Poly({(powers, () if simpler is not None else word): coefficient})
        parts.append(rest if simpler is None else rest * reduced(simpler))
    return total(parts)


def _simplify(word: Word) -> Poly | None:
    start = None
    for k, letter in enumerate(word):
        if letter.shape[0] == "1":
            start = k
        if letter.shape[1] == "1" and start is not None:
            return trace(spelled(word[start : k + 1])) * spelled(word[:start] + word[k + 1 :])
    return _cancel(word)


def _cancel(word: Word) -> Poly | None:
    algebra = word[0].algebra
    algebra.spend(1)
    for k, letter in enumerate(word):
        for pattern, value in algebra.word_rules.items():
            if word[k : k + len(pattern)] == pattern:
                return spelled(word[:k]) * value * spelled(word[k + len(pattern) :])
        if letter.kind != "inverse":
            continue
        lead = letter.args[0].leading[1]
        others = Poly({m: c for m, c in letter.args[0].terms.items() if m[1] != lead})
        size = len(lead)
        if word[k + 1 : k + 1 + size] == lead:
            return spelled(word[:k]) * (ONE - letter.poly * others) * spelled(word[k + 1 + size :])
        if k >= size and word[k - size : k] == lead:
            return spelled(word[: k - size]) * (ONE - others * letter.poly) * spelled(word[k + 1 :])
    return None


def transpose(poly: Poly) -> Poly:
    return total(
        product([Poly({(powers, ()): coefficient}), *map(_transposed, reversed(word))])
        for (powers, word), coefficient in poly.terms.items()
    )


def _transposed(letter: Atom) -> Poly:
    if letter.kind == "transpose":
        return letter.args[0]
    if letter.kind == "symbol" and letter.name in letter.algebra.setting.symmetric:
        return letter.poly
    if letter.kind in ("inverse", "expect", "sum", "int", "mean"):
        return letter.make(transpose(letter.args[0]), *letter.args[1:])
    return letter.algebra.atom("transpose", "", (letter.poly,), transpose, letter.shape[::-1]).poly


def trace(poly: Poly, size: Poly | None = None) -> Poly:
    """The trace, which is also the value of an inner product. `size` is that of the identity."""
    parts = []
    for (powers, word), coefficient in poly.terms.items():
        if not word and size is None:
            raise Unsupported("the trace of an identity matrix of unknown size")
        value = _trace_of(word) if word or size is None else size
        parts.append(Poly({(powers, ()): coefficient}) * value)
    return total(parts)


def dimension(algebra: Algebra, name: str) -> Poly:
    return ONE.times(int(name)) if name.isdigit() else algebra.symbol(name).poly


def _trace_of(word: Word) -> Poly:
    algebra = word[0].algebra
    rows = [k for k, letter in enumerate(word) if letter.shape[0] == "1"]
    rotations = [word[k:] + word[:k] for k in rows or range(len(word))]
    if len(rows) > 1:
        return reduced(spelled(rotations[0]))
    for rotation in rotations:
        simpler = _cancel(rotation)
        if simpler is not None:
            return trace(simpler, dimension(algebra, rotation[0].shape[0]))
    mirror = transpose(spelled(rotations[0]))
    if len(mirror.terms) == 1:
        (((powers, other), coefficient),) = mirror.terms.items()
        if coefficient == 1 and not powers:
            rotations += [other[k:] + other[:k] for k in ([0] if rows else range(len(other)))]
    size = dimension(algebra, min(rotations)[0].shape[0])

    def make(inner: Poly) -> Poly:
        return trace(inner, size)

    return algebra.atom("trace", "", (spelled(min(rotations)),), make).poly


def _lead_and_scale(poly: Poly) -> tuple[Word, Poly]:
    if not poly:
        raise Unsupported("the inverse of zero")
    lead = poly.leading[1]
    return lead, Poly({(p, ()): c for (p, word), c in poly.terms.items() if word == lead})


def _square_runs(word: Word) -> list[Word]:
    runs, start = [], 0
    for k, letter in enumerate(word):
        if word[start].shape[0] == letter.shape[1]:
            runs.append(word[start : k + 1])
            start = k + 1
    return runs if start == len(word) else [word]


def _normalised(poly: Poly) -> tuple[Poly, list[Poly]]:
    """A scalar, and square factors whose leading words have coefficient one."""
    lead, scale = _lead_and_scale(poly)
    if all(word == lead for _, word in poly.terms):
        return scale, [spelled(run) for run in _square_runs(lead)]
    others = Poly({m: c for m, c in poly.terms.items() if m[1] != lead})
    return scale, [spelled(lead) + others * reciprocal(scale)]


def inverse(poly: Poly) -> Poly:
    scale, squares = _normalised(poly)
    return reduced(product([reciprocal(scale), *map(_inverse_of, reversed(squares))]))


def _inverse_of(square: Poly) -> Poly:
    letter, lead = square.atom, square.leading[1]
    if letter is not None and letter.kind == "inverse":
        return letter.args[0]
    return lead[0].algebra.atom("inverse", "", (square,), inverse, shape_of(lead)).poly


def determinant(poly: Poly) -> tuple[Poly, Poly]:
    """A scalar to be raised to the matrix's size, and the determinant of the rest."""
    scale, squares = _normalised(poly)
    return scale, product(map(_determinant_of, squares))


def _determinant_of(square: Poly) -> Poly:
    letter = square.atom
    if letter is not None and letter.kind in ("inverse", "transpose"):
        inner = _determinant_of(letter.args[0])
        return reciprocal(inner) if letter.kind == "inverse" else inner

    def make(inner: Poly) -> Poly:
        scale, value = determinant(inner)
        if scale != ONE:
            raise Unsupported("a substitution that rescales a determinant")
        return value

    return term(1, [(square.leading[1][0].algebra.atom("det", "", (square,), make), 1)])
