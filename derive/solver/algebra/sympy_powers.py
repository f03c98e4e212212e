"""Ways to arrange a SymPy product whose exponents are symbols."""

from typing import Any

import sympy


def _exponents(expression: Any) -> list[tuple[Any, Any]]:
    """The positive bases of a product of powers, each with its exponent."""
    if expression.is_Mul:
        return [pair for factor in expression.args for pair in _exponents(factor)]
    base, exponent = expression.as_base_exp()
    inner = _exponents(base) if exponent != 1 else []
    if not inner or not all(own.is_positive for own, _ in inner):
        return [(expression, sympy.Integer(1))]
    return [(own, power * exponent) for own, power in inner]


def _totals(product: Any) -> dict[Any, Any]:
    totals: dict[Any, Any] = {}
    for base, exponent in _exponents(product):
        totals[base] = sympy.factor(totals.get(base, 0) + exponent)
    return totals


def apart(product: Any) -> Any:
    """One power of each base."""
    return sympy.Mul(*(base**exponent for base, exponent in _totals(product).items()))


def nested(product: Any) -> Any:
    """With the exponents' common denominator outside."""
    totals = _totals(product)
    divisor, *others = {exponent.as_numer_denom()[1] for exponent in totals.values()}
    if others or not all(base.is_positive for base in totals):
        return product
    divisor = -divisor if divisor.as_coeff_Add()[0] < 0 else divisor
    inner = (base ** sympy.expand(sympy.cancel(e * divisor)) for base, e in totals.items())
    return sympy.Mul(*inner) ** (1 / divisor)


def grouped(product: Any) -> Any:
    """Bases with equal or opposite exponents in one bracket."""
    groups: dict[Any, Any] = {}
    for base, exponent in _totals(product).items():
        is_negative = (exponent.as_coeff_Add()[0] or exponent.as_coeff_Mul()[0]) < 0
        sign = -1 if is_negative else 1
        key = sympy.factor(sign * exponent)
        groups[key] = groups.get(key, 1) * base**sign
    return sympy.Mul(*(base**exponent for exponent, base in groups.items()))


def factored(expression: Any) -> Any:
    """Powers with symbolic exponents are set aside, since `factor` would split them."""
    held: dict[Any, Any] = {}  # A stand-in for each such power.
    changes = {}
    for own in sorted((p for p in expression.atoms(sympy.Pow) if not p.exp.is_Rational), key=str):
        # Powers of one symbol that differ by a whole number share a stand-in.
        like = (p for p in held if p.base == own.base and (own.exp - p.exp).is_Integer)
        model = next(like, own) if own.base.is_Symbol else own
        stand_in = held.setdefault(model, sympy.Dummy(positive=True))
        changes[own] = stand_in * own.base ** (own.exp - model.exp)
    result = sympy.factor(sympy.together(expression.xreplace(changes)))
    return sympy.powsimp(result.xreplace({dummy: p for p, dummy in held.items()}), deep=True)
