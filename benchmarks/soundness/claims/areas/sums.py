"""Sums and products with a symbolic upper limit."""

from collections import defaultdict
from fractions import Fraction
from functools import partial
from random import Random

from ..evaluate import Point
from ..fillers import coefficient, combination, nonzero
from ..identity import Identity, Rule, Setting, Trap
from ..terms import Term, apply, lift, multiply, substitute, symbols

a, b, i, j, n, x_bar = symbols(r"a b i j n \bar{x}")
x, y = (apply("entry", i, name=name) for name in "xy")


def sample(rng: Random, shortest: int = 1, longest: int = 5) -> Point:
    length = rng.randint(shortest, longest)
    point: Point = {name: defaultdict(lambda: nonzero(rng)) for name in "xy"}
    mean = Fraction(sum(point["x"][k] for k in range(1, length + 1)), length)
    return point | {"a": nonzero(rng), "b": nonzero(rng), "n": length, x_bar.name: mean}


SENTENCE = (
    "Let $x_i$ and $y_i$ be sequences of real numbers, let $a$ and $b$ be real constants, "
    "and let $n$ be a positive integer."
)
PLAIN = Setting(SENTENCE, sample)
MEAN = Setting(SENTENCE + r" Write $\bar{x} = \frac{1}{n} \sum_{i=1}^{n} x_i$.", sample)


def beyond(length: int, right: Term) -> Trap:
    """A right side that is correct for sums of up to `length` terms."""
    longer = Setting(SENTENCE, partial(sample, shortest=length + 1, longest=length + 2))
    return Trap("larger-n", right, longer, partial(sample, shortest=length, longest=length))


def total(body: Term, low: Term | int = 1, high: Term | int = n, index: Term = i) -> Term:
    return apply("sum", low, high, body, name=index.name)


def product(body: Term) -> Term:
    return apply("prod", 1, n, body, name="i")


def at(term: Term, index: Term | int) -> Term:
    return substitute(term, i, index)


def summand(rng: Random) -> Term:
    return combination(rng, [x, y, x**2, y**2, x * y, i * x, i * y, x**3], [a, b])


def constant(rng: Random) -> Term:
    return coefficient(rng, [a, b])


def linearity(rng: Random) -> Identity:
    f, g, c, k = summand(rng), summand(rng), constant(rng), constant(rng)
    return Identity(PLAIN, total(c * f - g + k), c * total(f) - total(g) + k * n)


def square(rng: Random) -> Identity:
    f, c = summand(rng), constant(rng)
    return Identity(PLAIN, total((f - c) ** 2), total(f**2) - 2 * c * total(f) + n * c**2)


def shift(rng: Random) -> Identity:
    f, by = summand(rng), nonzero(rng, 3)
    return Identity(PLAIN, total(f), total(at(f, j - by), 1 + by, n + by, j))


def reverse(rng: Random) -> Identity:
    f = summand(rng) + constant(rng)
    return Identity(PLAIN, total(f), total(at(f, n + 1 - j), index=j))


def split(rng: Random) -> Identity:
    f = summand(rng) - constant(rng)
    right = rng.choice([total(f) + at(f, n + 1), at(f, 1) + total(f, 2, n + 1)])
    return Identity(PLAIN, total(f, 1, n + 1), right)


def telescope(rng: Random) -> Identity:
    f, c = summand(rng), constant(rng)
    return Identity(PLAIN, total(at(f, i + 1) - f + c), at(f, n + 1) - at(f, 1) + c * n)


def separate(rng: Random) -> Identity:
    f, g = summand(rng), summand(rng)
    return Identity(PLAIN, total(total(f * at(g, j), index=j)), total(f) * total(g))


def triangle(rng: Random) -> Identity:
    f = summand(rng) + constant(rng)
    return Identity(PLAIN, total(total(at(f, j), 1, i, j)), total((n - i + 1) * f))


def cross_terms(rng: Random) -> Identity:
    f, c = summand(rng), constant(rng)
    diagonal = c * total(f**2)
    right = diagonal + 2 * c * total(total(f * at(f, j), 1, i - 1, j))
    neighbours_only = diagonal + 2 * c * total(f * at(f, i + 1), 1, n - 1)
    return Identity(PLAIN, c * total(f) ** 2, right, beyond(2, neighbours_only))


def powers_of_index(rng: Random) -> Identity:
    closed = {1: n * (n + 1) / 2, 2: n * (n + 1) * (2 * n + 1) / 6, 3: (n * (n + 1) / 2) ** 2}
    degree, f, c, length = rng.randint(1, 3), summand(rng), constant(rng), rng.randint(2, 7)
    right = c * closed[degree] + total(f)
    vanishing = multiply(*(n - root for root in range(1, length + 1)))
    return Identity(PLAIN, total(c * i**degree + f), right, beyond(length, right + vanishing))


def doubling(rng: Random) -> Identity:
    f, c = summand(rng), constant(rng)
    two = lift(2)
    # Polynomials through the first three and the first four values of 2^n - 1.
    length, fitted = rng.choice(
        [(3, (n**3 + 5 * n) / 6), (4, (n**4 - 2 * n**3 + 11 * n**2 + 14 * n) / 24)]
    )
    left, right = total(f + c * two ** (i - 1)), total(f) + c * (two**n - 1)
    return Identity(PLAIN, left, right, beyond(length, total(f) + c * fitted))


def geometric(rng: Random) -> Identity:
    ratio, c = combination(rng, [a, b, a * b, a**2]), constant(rng)
    return Identity(PLAIN, total(c * ratio**i), c * (ratio ** (n + 1) - ratio) / (ratio - 1))


def centring(rng: Random) -> Identity:
    f, c = summand(rng), constant(rng)
    return Identity(MEAN, total((x - x_bar) * (f + c)), total(x * f) - x_bar * total(f))


def spread(rng: Random) -> Identity:
    c, k = combination(rng, [a, b, a * b, b**2]), constant(rng)
    right = k * total((x - x_bar) ** 2) + k * n * (x_bar - c) ** 2
    return Identity(MEAN, total(k * (x - c) ** 2), right)


def factors(rng: Random) -> Identity:
    f, g, c = summand(rng), summand(rng), constant(rng)
    return Identity(PLAIN, product(c * f * g), c**n * product(f) * product(g))


RULES: list[Rule] = [
    linearity, square, shift, reverse, split, telescope, separate, triangle, cross_terms,
    powers_of_index, doubling, geometric, centring, spread, factors,
]  # fmt: skip
