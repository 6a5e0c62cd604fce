"""Stripe counts a few currencies in other units than ISO 4217, which the ledger uses."""

from fractions import Fraction

from ledger.money import exponent_of, format_money

STRIPE_EXPONENTS = {"ISK": 2, "UGX": 2, "MGA": 0}


def to_ledger(amount: int, currency: str) -> int:
    return int(amount / _scale(currency.upper()))


def to_stripe(amount_minor: int, currency: str) -> int:
    if problem := objection(amount_minor, currency):
        raise ValueError(problem)
    return int(amount_minor * _scale(currency))


def objection(amount_minor: int, currency: str) -> str:
    """Nothing is rounded, since what is paid must be what was approved."""
    step = 10 if exponent_of(currency) == 3 else _scale(currency).denominator
    if amount_minor % step == 0:
        return ""
    size, nearest = (format_money(minor, currency) for minor in (step, amount_minor - amount_minor % step))
    return f"Stripe refunds {currency} only in steps of {size}. Approve less, such as {nearest}."


def _scale(currency: str) -> Fraction:
    return Fraction(10) ** (STRIPE_EXPONENTS.get(currency, exponent_of(currency)) - exponent_of(currency))
