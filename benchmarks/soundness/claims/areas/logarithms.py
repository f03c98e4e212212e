"""Logarithms, exponentials, powers and roots."""

from collections import defaultdict
from functools import partial
from random import Random

from ..evaluate import Point
from ..fillers import coefficient, combination, nonzero
from ..identity import Identity, Rule, Setting, Trap
from ..scalars import mp
from ..terms import Term, apply, symbols

a, b, i, n, x, y = symbols("a b i n x y")
log, exp, sqrt, absolute = (partial(apply, op) for op in ("log", "exp", "sqrt", "abs"))


def positive_point(rng: Random) -> Point:
    # Eighths are exact in binary, so a polynomial that should vanish does.
    point: Point = {name: mp.mpf(rng.randint(1, 20)) / 8 for name in "xy"}
    return point | {name: mp.mpf(nonzero(rng, 12)) / 8 for name in "ab"}


def real_point(rng: Random) -> Point:
    return {name: mp.mpf(nonzero(rng, 20)) / 8 for name in "xy"}


def sequence_point(rng: Random) -> Point:
    point: Point = {name: defaultdict(lambda: rng.randint(1, 4)) for name in "xy"}
    return positive_point(rng) | point | {"n": rng.randint(1, 4)}


CONSTANTS = ", and let $a$ and $b$ be real constants."
POSITIVE = Setting("Let $x > 0$ and $y > 0$" + CONSTANTS, positive_point)
REAL = Setting("Let $x$ and $y$ be real numbers.", real_point)
SEQUENCES = Setting("Let $x_i > 0$ and $y_i > 0$ for every $i$" + CONSTANTS, sequence_point)


def positive(rng: Random, x: Term = x, y: Term = y) -> Term:
    """Positive whenever x and y are."""
    return combination(rng, [x, y, x * y, x**2, y**2, x**3], signed=False) + rng.choice((0, 1, 2))


def either_sign(rng: Random) -> Term:
    """Positive whenever x and y are, but negative somewhere else."""
    return combination(rng, [x, y, x * y, x**3, y**3, x**2 * y], signed=False)


def exponent(rng: Random) -> Term:
    return combination(rng, [a, b, x, y, a * x, b * y])


def needs_positive(right: Term, setting: Setting = REAL) -> Trap:
    return Trap("negative", right, setting, positive_point)


def log_of_product(rng: Random) -> Identity:
    p, q, c = positive(rng), positive(rng), coefficient(rng, [a, b])
    return Identity(POSITIVE, log(p**c * q), c * log(p) + log(q))


def log_of_quotient(rng: Random) -> Identity:
    p, q = positive(rng), positive(rng)
    return Identity(POSITIVE, log(sqrt(p) / q), log(p) / 2 - log(q))


def log_of_sum(rng: Random) -> Identity:
    p, q = positive(rng), positive(rng)
    return Identity(POSITIVE, log(p + q), log(p) + log(1 + q / p))


def log_of_exponential(rng: Random) -> Identity:
    p, t = positive(rng), exponent(rng)
    return Identity(POSITIVE, log(p * exp(-t)), log(p) - t)


def exponential_of_log(rng: Random) -> Identity:
    p, t, c = positive(rng), exponent(rng), coefficient(rng, [a, b])
    return Identity(POSITIVE, exp(t + c * log(p)), p**c * exp(t))


def log_sum_exp(rng: Random) -> Identity:
    s, t = exponent(rng), exponent(rng)
    return Identity(POSITIVE, log(exp(s) + exp(t)), s + log(1 + exp(t - s)))


def power_laws(rng: Random) -> Identity:
    p, q, c, k = positive(rng), positive(rng), coefficient(rng, [a, b]), rng.choice([a, b])
    return Identity(POSITIVE, (p * q) ** c / p**k, p ** (c - k) * q**c)


def log_likelihood(rng: Random) -> Identity:
    entries = [apply("entry", i, name=name) for name in "xy"]
    p, t, c = positive(rng, *entries), rng.choice(entries), coefficient(rng, [a, b])
    log_p, total = (apply("sum", 1, n, body, name="i") for body in (log(p), t))
    left = log(apply("prod", 1, n, p * exp(-c * t), name="i"))
    return Identity(SEQUENCES, left, log_p - c * total)


def root_of_square(rng: Random) -> Identity:
    t, p = either_sign(rng), rng.choice([x, y]) ** 2 + rng.randint(1, 9)
    return Identity(REAL, sqrt(t**2 * p), absolute(t) * sqrt(p), needs_positive(t * sqrt(p)))


def halved_logarithm(rng: Random) -> Identity:
    t, s = either_sign(rng), either_sign(rng)
    return Identity(REAL, exp(log(t**2) / 2) + s, absolute(t) + s, needs_positive(t + s))


def log_of_magnitude(rng: Random) -> Identity:
    t, c = either_sign(rng), coefficient(rng)
    k = rng.randint(1, 9)
    left = log((sqrt(t**2) + k) ** c)
    return Identity(REAL, left, c * log(absolute(t) + k), needs_positive(c * log(absolute(t + k))))


RULES: list[Rule] = [
    log_of_product, log_of_quotient, log_of_sum, log_of_exponential, exponential_of_log,
    log_sum_exp, power_laws, log_likelihood, root_of_square, halved_logarithm, log_of_magnitude,
]  # fmt: skip
