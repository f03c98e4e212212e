"""The named functions, each from the few that `numbers.function` evaluates."""

import math
from collections.abc import Callable
from fractions import Fraction

from derive.kernel.concrete import numbers
from derive.kernel.concrete.columns import Column
from derive.kernel.concrete.numbers import (
    Dual,
    Undefined,
    Value,
    compare,
    function,
    plain,
    plus,
    power,
    reciprocal,
)

_HALF = Fraction(1, 2)


def _absolute(x: Value) -> Value:
    if isinstance(x, Column):
        return Column(list(map(abs, x.values)), x.scale)
    if isinstance(x, Dual) and not plain(x):
        raise Undefined
    return -x if plain(x) < 0 else x


def _factorial(x: Value) -> Value:
    return function("gamma", x + 1)


def _hyperbolic(x: Value, sign: int) -> Value:
    return plus((function("exp", x), sign * function("exp", -x))) * _HALF


def _extreme(direction: int) -> Callable[..., Value]:
    def pick(*args: Value) -> Value:
        best = args[0]
        for arg in args[1:]:
            best = arg if compare(arg, best) == direction else best
        return best

    return pick


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "sqrt": lambda x: power(x, _HALF),
    "abs": _absolute,
    "tan": lambda x: function("sin", x) * reciprocal(function("cos", x)),
    "cot": lambda x: function("cos", x) * reciprocal(function("sin", x)),
    "sec": lambda x: reciprocal(function("cos", x)),
    "csc": lambda x: reciprocal(function("sin", x)),
    "sinh": lambda x: _hyperbolic(x, -1),
    "cosh": lambda x: _hyperbolic(x, 1),
    "tanh": lambda x: _hyperbolic(x, -1) * reciprocal(_hyperbolic(x, 1)),
    "arcsin": lambda x: function("asin", x),
    "arccos": lambda x: function("acos", x),
    "arctan": lambda x: function("atan", x),
    "factorial": _factorial,
    "binom": lambda n, k: _factorial(n) * reciprocal(_factorial(k) * _factorial(n + -k)),
    "beta": lambda a, b: (
        function("gamma", a) * function("gamma", b) * reciprocal(function("gamma", a + b))
    ),
    "digamma": lambda x: numbers.polygamma(0, x),
    "trigamma": lambda x: numbers.polygamma(1, x),
    "floor": lambda x: math.floor(plain(x)),
    "ceil": lambda x: math.ceil(plain(x)),
    "max": _extreme(1),
    "min": _extreme(-1),
}
