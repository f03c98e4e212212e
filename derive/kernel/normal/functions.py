"""Named functions: each is written with exponentials, sines, cosines and factorials."""

import math
from collections.abc import Callable
from fractions import Fraction

from derive import limits
from derive.errors import LimitError
from derive.kernel.normal.poly import ONE, ZERO, Algebra, Poly, constant, product
from derive.kernel.normal.powers import cancelled, exp, magnitude, reciprocal
from derive.kernel.verdict import Unsupported


def pi(algebra: Algebra) -> Poly:
    return algebra.atom("constant", "pi").poly


def _is_backwards(angle: Poly) -> bool:
    return angle.terms[angle.leading] < 0


def cosine(algebra: Algebra, angle: Poly) -> Poly:
    if not angle:
        return ONE
    angle = -angle if _is_backwards(angle) else angle
    return algebra.atom("fn", "cos", (angle,), lambda new: cosine(algebra, new)).poly


def sine(algebra: Algebra, angle: Poly) -> Poly:
    if not angle or _is_backwards(angle):
        return -sine(algebra, -angle) if angle else ZERO
    atom = algebra.atom("fn", "sin", (angle,), lambda new: sine(algebra, new))
    atom.wrap = (2, ONE - cosine(algebra, angle) ** 2)
    return atom.poly


def gamma(algebra: Algebra, poly: Poly) -> Poly:
    """Written as a factorial with no whole number added, times what the shift takes out."""
    shift = math.floor(poly.offset - 1)
    if abs(shift) > limits.FACTORIAL or (abs(shift) > 30 and poly.number is None):
        raise LimitError(f"a factorial passes the limit of {limits.FACTORIAL:,}")
    core = poly - constant(shift + 1)
    if not core:
        if shift < 0:
            raise Unsupported("the factorial of a negative number")
        return constant(math.factorial(shift))
    if core.number == Fraction(1, 2):
        value = magnitude(algebra, pi(algebra), Fraction(1, 2)).times(Fraction(1, 2))
    else:
        value = algebra.atom("factorial", "", (core,), lambda new: gamma(algebra, new + ONE)).poly
    rising = [core + constant(k) for k in range(1, shift + 1)]
    falling = [reciprocal(core - constant(k)) for k in range(-shift)]
    return product([value, *rising, *falling])


def _hyperbolic(algebra: Algebra, x: Poly, sign: int) -> Poly:
    return (exp(algebra, x) + exp(algebra, -x).times(sign)).times(Fraction(1, 2))


_RULES: dict[str, Callable[..., Poly]] = {
    "exp": exp,
    "abs": magnitude,
    "sin": sine,
    "cos": cosine,
    "tan": lambda a, x: sine(a, x) * reciprocal(cosine(a, x)),
    "cot": lambda a, x: cosine(a, x) * reciprocal(sine(a, x)),
    "sec": lambda a, x: reciprocal(cosine(a, x)),
    "csc": lambda a, x: reciprocal(sine(a, x)),
    "sinh": lambda a, x: _hyperbolic(a, x, -1),
    "cosh": lambda a, x: _hyperbolic(a, x, 1),
    "tanh": lambda a, x: _hyperbolic(a, x, -1) * reciprocal(_hyperbolic(a, x, 1)),
    "gamma": gamma,
    "factorial": lambda a, x: gamma(a, x + ONE),
    "beta": lambda a, x, y: gamma(a, x) * gamma(a, y) * reciprocal(gamma(a, x + y)),
    "binom": lambda a, n, k: (
        gamma(a, n + ONE) * reciprocal(gamma(a, k + ONE)) * reciprocal(gamma(a, n - k + ONE))
    ),
}


def function(algebra: Algebra, name: str, args: list[Poly]) -> Poly:
    if name in _RULES:
        return _RULES[name](algebra, *args)
    return algebra.atom("fn", name, tuple(map(cancelled, args))).poly
